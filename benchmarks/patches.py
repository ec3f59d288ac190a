"""Sampled patches beside their peers, their stitching, and their memory.

The NumPy loop stacks slices at corners that were drawn beforehand, and `tf.slice` runs
once for each patch in a parallel `map`.
"""

import itertools
import pathlib
import tempfile
from collections.abc import Iterator

import numpy as np
import scipy.ndimage
import tensorflow as tf
import xarray
import xbatcher

import tf_sliding as tfs
from benchmarks import bare, memory, report, timing
from benchmarks.timing import Contender, Effort

BATCH = 16
CUBE = (32, 32, 32)


def _box(corner: list[int], size: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(i, i + n) for i, n in zip(corner, size, strict=True))


def _corners(array: np.ndarray, size: tuple[int, ...], count: int) -> np.ndarray:
    """Returns those of `sample`, whose draws depend only on the number of patches."""
    counts = np.subtract(array.shape[: len(size)], size) + 1
    lines = [np.arange(n, dtype=np.int32) for n in counts]
    # Arrays that hold each element's index on one axis, read one element at a time.
    with tempfile.TemporaryDirectory() as folder:
        fields = {}
        for axis, line in enumerate(lines):
            np.save(path := pathlib.Path(folder, f"{axis}.npy"), line)
            strides = 4 * (np.arange(len(size)) == axis)
            whole = np.load(path, "r")
            fields[axis] = np.ndarray(counts, np.int32, whole, 0, strides)
        draws = tfs.patches(fields, [1] * len(size)).sample(count).batch(count)
        found = draws.get_single_element()
    return np.stack([np.ravel(found[axis]) for axis in fields], 1)


def _speeds(array: np.ndarray, size: tuple[int, ...], effort: Effort) -> list[float]:
    count = BATCH * max(1, int(64 * effort.scale))
    corners = _corners(array, size, count)
    plain = np.asarray(array)  # Slicing a memmap costs more.
    boxes = [_box(corner, size) for corner in corners.tolist()]

    def numpy_loop() -> Iterator[np.ndarray]:
        for first in range(0, count, BATCH):
            yield np.stack([plain[box] for box in boxes[first : first + BATCH]])

    labelled = xarray.DataArray(plain)
    sizes = dict(zip(labelled.dims, (*size, *plain.shape[len(size) :]), strict=True))
    # Its list of all patches at shift 1 would not fit in memory, so it gets a grid.
    tiles = xbatcher.BatchGenerator(labelled, sizes)
    picks = np.random.default_rng(0).integers(len(tiles), size=(count // BATCH, BATCH))

    def xbatcher_loop() -> Iterator[np.ndarray]:
        for batch in picks.tolist():
            yield np.stack([tiles[i].data for i in batch])

    tensor, shape = tf.constant(plain), list(sizes.values())
    begins = np.pad(corners, [(0, 0), (0, plain.ndim - len(size))])
    sliced = tf.data.Dataset.from_tensor_slices(begins).map(
        lambda begin: tf.slice(tensor, begin, shape), tf.data.AUTOTUNE
    )
    # Each pass reads the first epoch again, as the peers do.
    endless = tfs.patches(array, size).sample(count).endless()
    ours = endless.batch(BATCH).take(count // BATCH)

    def in_python() -> Iterator[np.ndarray]:
        return itertools.islice(endless.numpy_batches(BATCH), count // BATCH)

    entries = {
        "ours": Contender(ours, count, BATCH),
        "ours in Python": Contender(in_python, count, BATCH),
        "NumPy": Contender(numpy_loop, count, BATCH),
        "tf.slice": Contender(sliced.batch(BATCH), count, BATCH),
        "bare": bare.patch_contenders(array, size, corners, BATCH),
    }
    if effort.checks:
        timing.check_equal(entries)
    rates = timing.rates(
        entries | {"xbatcher": Contender(xbatcher_loop, count, BATCH)}, effort
    )
    return [
        *(rates["ours"] / rates[name] for name in ("tf.slice", "bare")),
        *(rates["ours in Python"] / rates[name] for name in ("NumPy", "xbatcher")),
    ]


def _margin_ratio(volume: np.ndarray, effort: Effort) -> float:
    """Returns the speed of cubes with a reflected margin, over that of larger ones."""
    batches = max(1, int(64 * effort.scale))
    kinds = {
        "margin": tfs.patches(volume, CUBE, margin=8, pad="reflect"),
        "plain": tfs.patches(volume, (48, 48, 48)),
    }
    entries = {
        name: Contender(
            patches.shuffled().endless().batch(BATCH).take(batches),
            batches * BATCH,
            BATCH,
        )
        for name, patches in kinds.items()
    }
    rates = timing.rates(entries, effort)
    return rates["margin"] / rates["plain"]


def _blend_in_numpy(
    shape: tuple[int, ...], corners: list[list[int]], outputs: np.ndarray
) -> np.ndarray:
    line = np.exp(-(((np.arange(32) - 15.5) / 4) ** 2) / 2).clip(0.001)
    weights = np.einsum("i,j,k", line, line, line).astype(np.float32)
    total, norm = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for corner, output in zip(corners, outputs, strict=True):
        total[box := _box(corner, CUBE)] += weights * output
        norm[box] += weights
    return np.divide(total, norm, out=total)


def _stitching_gain(volume: np.ndarray, effort: Effort) -> float:
    tiles = tfs.patches(volume, CUBE, shift=16, cover=True)
    outputs = tiles.batch(len(tiles)).get_single_element().numpy()
    corners = tiles.positions()[:, 1:].tolist()
    works = {
        "ours": lambda: tiles.stitch(outputs, weights="gaussian"),
        "NumPy": lambda: _blend_in_numpy(volume.shape, corners, outputs),
    }
    np.testing.assert_allclose(works["ours"](), works["NumPy"](), 1e-4)
    seconds = timing.median_seconds(works, effort)
    return seconds["NumPy"] / seconds["ours"]


def _choosing_gain(flags: np.ndarray, side: int, effort: Effort) -> float:
    patches = tfs.patches(flags, (side,) * 3)
    works = {
        "ours": lambda: patches.where(any=flags),
        "SciPy": lambda: scipy.ndimage.maximum_filter(flags, side),
    }
    centres = (slice(side // 2, 1 - side // 2),) * 3
    np.testing.assert_equal(len(works["ours"]()), works["SciPy"]()[centres].sum())
    seconds = timing.median_seconds(works, effort)
    return seconds["SciPy"] / seconds["ours"]


def _anonymous_bytes(side: int) -> tuple[int, int]:
    """Returns the memory for reading a large file shuffled, and for sparse weights."""
    list(
        tfs.patches(np.zeros(CUBE), CUBE).sample(9).batch(BATCH)
    )  # Starts the runtime.
    with tempfile.TemporaryDirectory() as folder:
        shape = (2 * side,) * 3
        volume = np.memmap(pathlib.Path(folder, "volume"), np.float32, "w+", 0, shape)
        before = memory.resident_bytes("RssAnon")
        batches = iter(tfs.patches(volume, CUBE).shuffled().batch(BATCH))
        for _ in itertools.islice(batches, side // 16):
            reading = memory.resident_bytes("RssAnon") - before
        flags = np.ones((side,) * 3, bool)
        for plane in flags:
            plane[...] = np.random.default_rng().random(plane.shape) < 0.01
        patches = tfs.patches(volume[:side, :side, :side], CUBE)
        return reading, memory.peak_of(lambda: patches.sample(9, weights=flags))


def _choosing_bytes(side: int) -> tuple[int, int]:
    """Returns the memory for `where(any=)`, and the number of patches that it keeps."""
    flags = np.zeros((side,) * 3, bool)
    flags.flat[np.random.default_rng(0).integers(side**3, size=side**3 // 10**5)] = True
    patches, kept = tfs.patches(flags, CUBE), []
    peak = memory.peak_of(lambda: kept.append(patches.where(any=flags)))
    return peak, len(kept[0])


def run(effort: Effort, pages: report.Pages) -> None:
    is_quick, rng = effort.scale < 1, np.random.default_rng(0)
    volume = rng.random((48 if is_quick else 256,) * 3, np.float32)
    side = 300 if is_quick else 8192
    image = rng.integers(256, size=(side, side, 3), dtype=np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "grid.npy")
        np.save(path, rng.random((24 if is_quick else 1000, 180, 360), np.float32))
        lines = [
            ["volume", *_speeds(volume, CUBE, effort)],
            ["image", *_speeds(image, (256, 256), effort)],
            ["grid on disk", *_speeds(np.load(path, "r"), (12, 32, 32), effort)],
        ]
    header = ["patches", "`tf.slice`", "bare copy"]
    pages.table(
        "patches", [*header, "in Python: NumPy loop", "in Python: xbatcher"], lines
    )

    pages.ratio(
        "patch jobs",
        '32³ of the volume with `margin=8, pad="reflect"`, shuffled',
        "48³ with no margin",
        _margin_ratio(volume, effort),
    )
    flags, sides = volume > 0.99999, (4, 16) if is_quick else (16, 64)
    pages.ratio(
        "patch jobs",
        "`where(any=)`, 16³ and 64³ of the volume",
        "SciPy's `maximum_filter`",
        [_choosing_gain(flags, side, effort) for side in sides],
    )
    pages.ratio(
        "patch jobs",
        "`Patches.stitch`, 32³ at shift 16, Gaussian",
        "a NumPy loop that adds weighted slices",
        _stitching_gain(volume, effort),
    )


def run_memory(effort: Effort, pages: report.Pages) -> None:
    (reading, weights), (choosing, kept) = (
        memory.in_new_process(job, 512) if effort.scale == 1 else job(64)
        for job in (_anonymous_bytes, _choosing_bytes)
    )
    job = f"`where(any=)` on 512³ flags, which keeps {kept:,} patches"
    memory.add_line(pages, job, choosing)
    pages.text(
        "patch memory",
        "Shuffled patches at shift 1 of a mapped 4 GiB take {reading} MiB of anonymous "
        "memory. `sample` with 512³ flags, 1% of them true, takes {weights} MiB.",
        reading=reading / 2**20,
        weights=weights / 2**20,
    )
