"""Refuses an `out` whose bytes `stitch` still has to read, in memory or in a file."""

import dataclasses
import mmap
import os
import pathlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tf_sliding._runtime.op_inputs import Array

_MEMORY = 0


def file_id(path: Any) -> int:
    """Returns a number that all names of a file share, or -1 if it has none."""
    try:
        status = pathlib.Path(os.fsdecode(path)).stat()
    except OSError:
        return -1
    return hash((status.st_dev, status.st_ino))


@dataclasses.dataclass(frozen=True)
class Region:
    """The bytes of an array whose first value is at `position`."""

    file: int  # A `file_id`, or `_MEMORY`.
    position: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """Lets `np.shares_memory` compare regions. It reads no value."""
        return {
            "version": 3,
            "data": (self.position + 1, True),  # NumPy refuses the address 0.
            "shape": self.shape,
            "strides": self.strides,
            "typestr": f"|V{self.itemsize}",
        }

    def bounds(self) -> tuple[int, int]:
        """Returns the first byte, and the one after the last."""
        spans = [(n - 1) * s for n, s in zip(self.shape, self.strides, strict=True)]
        return (
            self.position + sum(span for span in spans if span < 0),
            self.position + sum(span for span in spans if span > 0) + self.itemsize,
        )


class Written:
    """The bytes of the arrays that were given as `out`."""

    def __init__(self, outs: Iterable[Any], sources: Iterable[Region]) -> None:
        """Refuses `outs` that overlap each other, or the files that windows read."""
        arrays = (out for out in outs if isinstance(out, np.ndarray))
        self._regions = [r for out in arrays for r in _regions(out, is_written=True)]
        self._files = np.array([region.file for region in self._regions])
        self._bounds = np.reshape([r.bounds() for r in self._regions], (-1, 2)).T
        self._refuse(self._regions, "the `out` of another item")
        if (self._files != _MEMORY).any():
            self._refuse(sources, "the rows of a file that the windows are read from")

    def check(self, outputs: Any) -> None:
        """Refuses outputs that would be overwritten."""
        if self._regions and isinstance(outputs, np.ndarray):
            self._refuse(_regions(outputs, is_written=False), "the outputs")

    def _refuse(self, regions: Iterable[Region], what: str) -> None:
        begins, ends = self._bounds
        for region in regions:
            begin, end = region.bounds()
            near = (begins < end) & (begin < ends) & (self._files == region.file)
            for out in (self._regions[i] for i in np.flatnonzero(near)):
                if out is not region and np.shares_memory(out, region):
                    raise ValueError(
                        f"`out` overlaps {what}, so the result would destroy values "
                        "that are still needed. Pass a new array, or a memmap of a new "
                        "file."
                    )


def _regions(array: Array, *, is_written: bool) -> Iterator[Region]:
    """Yields an array's bytes in memory and, if it views a memmap, in its file."""
    region = Region(
        _MEMORY, array.ctypes.data, array.shape, array.strides, array.itemsize
    )
    yield region
    whole: Any = array
    while not isinstance(base := getattr(whole, "base", None), mmap.mmap | None):
        whole = base
    # What is written to a copy-on-write map never reaches its file.
    if not getattr(whole, "filename", None) or (is_written and whole.mode == "c"):
        return
    if (file := file_id(whole.filename)) != -1:
        position = whole.offset + region.position - whole.ctypes.data
        yield dataclasses.replace(region, file=file, position=position)
