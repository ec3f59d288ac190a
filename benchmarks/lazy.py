"""Patches of compressed arrays that are larger than `memory`, beside their peers.

TensorStore gets all reads of a batch at once, and its cache is not checked against the
disk again. xbatcher has our grid of patches. Writing the stores takes half a minute,
so the runs share them, and `--stores` keeps them.
"""

import dataclasses
import itertools
import pathlib
import tempfile
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import tensorstore
import xarray
import xbatcher
import zarr

import tf_sliding as tfs
from benchmarks import memory, report, timing
from benchmarks.timing import Effort

BATCH = 32
STEPS, SIDE = 2880, 256
CHUNKS, SIZE, SHIFT = (24, 128, 128), (6, 32, 32), (3, 16, 16)
DIMS = ("time", "lat", "lon")


class Counted:
    """An array that counts the chunks which its slices touch."""

    def __init__(self, array: Any) -> None:
        self.shape, self.dtype, self.chunks = array.shape, array.dtype, array.chunks
        self._array = array
        self.reads = np.zeros(-(-np.array(self.shape) // self.chunks))

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        spans = (range(n)[part] for part, n in zip(box, self.shape, strict=True))
        touched = (
            slice(span.start // n, -(-span.stop // n))
            for span, n in zip(spans, self.chunks, strict=True)
        )
        self.reads[*touched] += 1
        return self._array[box]


class Positions:
    """An array whose values are their own flat indices. It notes where slices begin."""

    dtype, chunks = np.dtype("int32"), CHUNKS

    def __init__(self, shape: tuple[int, int, int]) -> None:
        self.shape, self.begins = shape, []

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        parts = zip(self.shape, (*box, slice(None), slice(None)), strict=False)
        t, y, x = np.ix_(*(np.arange(n, dtype=self.dtype)[part] for n, part in parts))
        if t.size:
            self.begins.append((t.min(), y.min(), x.min()))
        return ((t * SIDE + y) * SIDE + x).astype(self.dtype, copy=False)


def _steps(effort: Effort) -> int:
    return STEPS if effort.scale == 1 else 96


def _budget(effort: Effort, share: float) -> int:
    """Returns a share of the array's bytes. A quick run's small array needs more."""
    return int((share if effort.scale == 1 else 0.75) * _steps(effort) * SIDE**2 * 4)


def _stores(effort: Effort) -> tuple[pathlib.Path, pathlib.Path]:
    """Returns a Zarr store and an HDF5 file of a smooth field with noise."""
    folder, steps = effort.stores, _steps(effort)
    group, hdf5 = (folder / f"{steps}.{kind}" for kind in ("zarr", "h5"))
    if not hdf5.exists():
        t, y, x = np.ogrid[:steps, :SIDE, :SIDE]
        field = np.random.default_rng(0).standard_normal((steps, SIDE, SIDE), "f4")
        field *= 0.1
        field += np.sin(t / 20)
        field += np.sin(y / 20) * np.cos(x / 30)
        zarr.open_group(group, mode="w").create_array(
            "v", data=field, chunks=CHUNKS, dimension_names=DIMS
        )
        with h5py.File(unfinished := folder / "unfinished.h5", "w") as file:
            file.create_dataset("v", data=field, chunks=CHUNKS, compression="gzip")
        unfinished.rename(hdf5)
    return group / "v", hdf5


def _patches(array: Any, budget: int) -> tfs.Patches:
    return tfs.patches(array, SIZE, shift=SHIFT, memory=budget)


def _epoch(patches: tfs.Patches) -> int:
    return sum(map(len, patches.shuffled().numpy_batches(BATCH)))


def _shuffled(
    array: Any, whole: np.ndarray, budget: int, effort: Effort
) -> list[float]:
    """Returns patches a second, their share of the limit, and reads of each chunk."""
    counted, in_memory = Counted(array), _patches(whole, budget)
    lazy = _patches(counted, budget)
    for found, wanted in zip(
        *(itertools.islice(each.numpy_batches(BATCH), 9) for each in (lazy, in_memory)),
        strict=True,
    ):
        np.testing.assert_array_equal(found, wanted)
    counted.reads[...] = 0
    works = {
        "ours": lambda: np.testing.assert_equal(_epoch(lazy), len(in_memory)),
        "read": lambda: array[...],
        "epoch": lambda: _epoch(in_memory),
    }
    seconds = timing.median_seconds(works, effort)
    return [
        len(lazy) / seconds["ours"],
        (seconds["read"] + seconds["epoch"]) / seconds["ours"],
        counted.reads.mean() / effort.turns,
    ]


def _peer_rates(
    store: pathlib.Path, whole: np.ndarray, budget: int, effort: Effort
) -> dict[str, float]:
    """Returns the patches a second of peers, which take as long for each patch."""
    corners = _patches(whole, budget).positions()[:, 1:]
    order = iter(np.random.default_rng(0).permutation(len(corners)).tolist())
    array = zarr.open_array(store)
    cached = tensorstore.open(
        {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(store)}},
        context=tensorstore.Context({"cache_pool": {"total_bytes_limit": budget}}),
        recheck_cached_data="open",
    ).result()
    # xarray slices faster without dask. Listing the patches is not timed.
    tiles = xbatcher.BatchGenerator(
        xarray.open_zarr(store.parent, chunks=None, consolidated=False)["v"],
        dict(zip(DIMS, SIZE, strict=True)),
        dict(zip(DIMS, np.subtract(SIZE, SHIFT).tolist(), strict=True)),
    )

    def box(number: int) -> tuple[slice, ...]:
        return tuple(map(slice, corners[number], corners[number] + SIZE))

    def read_at_once(numbers: list[int]) -> list[np.ndarray]:
        return [each.result() for each in [cached[box(i)].read() for i in numbers]]

    def next_batches(read: Callable[..., list[np.ndarray]], count: int) -> None:
        for _ in range(count):
            numbers = list(itertools.islice(order, BATCH))
            last = np.stack(read(numbers))[-1]
            np.testing.assert_array_equal(last, whole[box(numbers[-1])])

    peers = {
        "slicing for each patch": lambda numbers: [array[box(i)] for i in numbers],
        "TensorStore, with a cache as large as `memory`": read_at_once,
        "xbatcher": lambda numbers: [tiles[i].values for i in numbers],
    }
    count = max(1, int(6 * effort.scale))
    next_batches(read_at_once, count)  # Fills the cache.
    works = {
        name: lambda read=read: next_batches(read, count)
        for name, read in peers.items()
    }
    seconds = timing.median_seconds(works, effort)
    return {name: count * BATCH / each for name, each in seconds.items()}


def _stitching_share(
    store: pathlib.Path, whole: np.ndarray, budget: int, effort: Effort
) -> float:
    """Returns the speed of predicting from one store into another, over its limit."""
    array = zarr.open_array(store)

    def predict(patches: tfs.Patches, out: Any = None) -> None:
        patches.stitch(patches.numpy_batches(BATCH), out=out)

    lazy, in_memory = _patches(array, budget), _patches(whole, budget)
    with tempfile.TemporaryDirectory() as folder:
        out, copy = (
            zarr.create_array(
                pathlib.Path(folder, name), shape=whole.shape, dtype="f4", chunks=CHUNKS
            )
            for name in ("out", "copy")
        )
        works = {
            "ours": lambda: predict(lazy, out),
            "copy": lambda: copy.set_basic_selection(..., array[...]),
            "in memory": lambda: predict(in_memory),
        }
        seconds = timing.median_seconds(works, effort)
        np.testing.assert_allclose(out[-30:], whole[-30:], 1e-6)
    return (seconds["copy"] + seconds["in memory"]) / seconds["ours"]


def _mixing(budget: int, steps: int) -> list[str | float]:
    """Returns the number of blocks, and how many blocks and chunks a batch draws on."""
    array = Positions((steps, SIDE, SIDE))
    batches = _patches(array, budget).shuffled().numpy_batches(BATCH)
    firsts = [batch[:, 0, 0, 0].copy() for batch in batches][:-1]
    corners = np.unravel_index(firsts, array.shape)
    # A corner belongs to the last block that begins at or before it.
    begins = [np.unique(axis) for axis in np.transpose(array.begins)]
    blocks = [
        np.searchsorted(*pair, "right") for pair in zip(begins, corners, strict=True)
    ]
    chunks = [axis // n for axis, n in zip(corners, CHUNKS, strict=True)]
    keys = (np.ravel_multi_index(each, array.shape) for each in (blocks, chunks))
    distinct = (np.mean([len(set(batch)) for batch in each.tolist()]) for each in keys)
    return [f"{budget / 2**20:.0f} MiB", str(len(array.begins)), *distinct]


def _growth(store: pathlib.Path, budget: int) -> int:
    _epoch(_patches(np.zeros(SIZE), budget))  # Starts the runtime.
    return memory.peak_of(lambda: _epoch(_patches(zarr.open_array(store), budget)))


def run(effort: Effort, pages: report.Pages) -> None:
    effort = dataclasses.replace(effort, turns=1)  # One pass takes seconds.
    store, hdf5 = _stores(effort)
    whole, budget = zarr.open_array(store)[...], _budget(effort, 1 / 4)
    rate, share, reads = _shuffled(zarr.open_array(store), whole, budget, effort)
    pages.ratio("lazy", "a shuffled epoch from Zarr", "its limit", share)
    for peer, peer_rate in _peer_rates(store, whole, budget, effort).items():
        pages.ratio("lazy", "the same", peer, rate / peer_rate)
    with h5py.File(hdf5) as file:
        _, share, hdf5_reads = _shuffled(file["v"], whole, budget, effort)
    pages.ratio("lazy", "a shuffled epoch from HDF5 with gzip", "its limit", share)
    pages.ratio(
        "lazy",
        "`stitch` from Zarr into Zarr",
        "one copy of the store, plus the job in memory",
        _stitching_share(store, whole, budget, effort),
    )
    pages.text(
        "lazy reads",
        "A shuffled epoch decodes each chunk {reads} times on average.",
        reads=[reads, hdf5_reads],
    )


def run_memory(effort: Effort, pages: report.Pages) -> None:
    budget = _budget(effort, 1 / 20)
    job = _stores(effort)[0], budget
    growth = (
        memory.in_new_process(_growth, *job) if effort.scale == 1 else _growth(*job)
    )
    memory.add_line(
        pages,
        f"an epoch of the lazy array, with {budget / 2**20:.0f} MiB of `memory`",
        growth,
    )


def run_mixing(effort: Effort, pages: report.Pages) -> None:
    budgets = {_budget(effort, share) for share in (1 / 80, 1 / 20, 1 / 4, 1 / 2)}
    pages.table(
        "lazy mixing",
        ["`memory`", "blocks", "blocks in a batch", "chunks in a batch"],
        [_mixing(budget, _steps(effort)) for budget in sorted(budgets)],
    )
