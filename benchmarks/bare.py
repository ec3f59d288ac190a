"""Compiles and calls bare.cc, the limit that every path is set against.

The fastest of one thread or all, with cached or streaming stores, counts. The loop
fetches nothing ahead and calls `memcpy` for each line of a patch, so we can pass it.
"""

import ctypes
import dataclasses
import functools
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Iterator

import numpy as np

from benchmarks.timing import BATCH, Contender
from benchmarks.workloads import Workload


@functools.cache
def _library() -> ctypes.CDLL:
    source = pathlib.Path(__file__).with_suffix(".cc")
    flags = ["-std=c++17", "-O3", "-march=native", "-Wall", "-Wextra", "-Werror"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/bare.so"
        command = ["c++", *flags, "-fPIC", "-shared", "-pthread", source, "-o", library]
        subprocess.run(command, check=True)
        loops = ctypes.CDLL(library)
    array, number = np.ctypeslib.ndpointer(flags="C"), ctypes.c_int64
    loops.CopyBatches.argtypes = [array, array, *[number] * 3, array, *[number] * 3]
    loops.CopyPatches.argtypes = [array, array, *[number] * 7, array, *[number] * 2]
    return loops


@dataclasses.dataclass(frozen=True)
class _Loop:
    data: np.ndarray
    starts: np.ndarray
    batch: np.ndarray
    threads: int
    streaming: bool

    def copy(self, starts: np.ndarray, passes: int) -> None:
        windows = (self.data, starts, len(starts), self.batch[0].nbytes)
        _library().CopyBatches(
            *windows, len(self.batch), self.batch, passes, self.threads, self.streaming
        )

    def batches(self) -> Iterator[np.ndarray]:
        for first in range(0, len(self.starts), len(self.batch)):
            starts = self.starts[first : first + len(self.batch)]
            self.copy(starts, 1)
            yield self.batch[: len(starts)]


def _aligned(values: np.ndarray) -> np.ndarray:
    """Returns a copy that begins on a cache line, as a tensor does."""
    memory = np.empty(values.nbytes + 64, np.uint8)
    memory = memory[-memory.ctypes.data % 64 :][: values.nbytes]
    copy = memory.view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def contenders(
    w: Workload, shuffled: bool = False, size: int = BATCH
) -> list[Contender]:
    """Returns the loop on one thread and on all, with both kinds of store."""
    data = _aligned(w.data)
    starts = np.arange(w.windows) * w.shift * data[:1].nbytes
    if shuffled:
        np.random.default_rng(0).shuffle(starts)
    batch = _aligned(np.zeros((size, w.size, *w.row), data.dtype))
    loops = [
        _Loop(data, starts, batch, threads, streaming)
        for threads in sorted({1, len(os.sched_getaffinity(0))})
        for streaming in (False, True)
    ]
    return [
        Contender(x.batches, w.windows, size, functools.partial(x.copy, starts))
        for x in loops
    ]


def patch_contenders(
    array: np.ndarray, size: tuple[int, ...], corners: np.ndarray, batch_size: int
) -> list[Contender]:
    """Returns the loop over patches of two or three axes, on one thread and on all."""
    data = array if isinstance(array, np.memmap) else _aligned(array)
    strides = data.strides[: len(size)]
    starts = corners.astype(np.int64) @ strides
    batch = _aligned(
        np.zeros((batch_size, *size, *data.shape[len(size) :]), data.dtype)
    )
    planes = (size[0], strides[0]) if len(size) == 3 else (1, 0)
    layout = (*planes, size[-2], strides[-2], size[-1] * strides[-1], batch_size)

    def copy(threads: int, starts: np.ndarray, passes: int) -> None:
        _library().CopyPatches(
            data, starts, len(starts), *layout, batch, passes, threads
        )

    def batches(threads: int) -> Iterator[np.ndarray]:
        for some in starts.reshape(-1, batch_size):
            copy(threads, some, 1)
            yield batch

    return [
        Contender(
            functools.partial(batches, n),
            len(starts),
            batch_size,
            functools.partial(copy, n, starts),
        )
        for n in sorted({1, len(os.sched_getaffinity(0))})
    ]
