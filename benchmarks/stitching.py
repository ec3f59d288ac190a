"""`stitch` beside the NumPy that users would write, and its memory."""

import itertools
import tracemalloc

import numpy as np

import tf_sliding as tfs
from benchmarks import memory, report, timing
from benchmarks.timing import Effort

STEPS = range(64)


def _windows(count: int, steps: range = STEPS) -> tfs.TableWindows:
    return tfs.from_table(np.zeros(count + steps[-1], np.int8), tfs.at(..., steps))


def _by_bincount(windows: tfs.TableWindows, outputs: np.ndarray) -> np.ndarray:
    rows = windows.positions(STEPS).ravel()
    return np.bincount(rows, outputs.ravel()) / np.bincount(rows)


def _bytes_beyond_the_result(count: int) -> int:
    windows, batch = _windows(count), np.ones((1000, len(STEPS)), np.float32)
    batches = itertools.repeat(batch, count // len(batch))
    tracemalloc.start()  # It sees NumPy's arrays, and the C++ loop allocates nothing.
    result = windows.stitch(batches, STEPS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - result.nbytes


def run(effort: Effort, pages: report.Pages) -> None:
    count = int(10**6 * effort.scale)
    windows = _windows(count)
    outputs = np.random.default_rng(0).random((count, len(STEPS)), np.float32)
    np.testing.assert_allclose(
        windows.stitch(outputs, STEPS), _by_bincount(windows, outputs), 1e-6
    )
    batches = np.array_split(outputs, count // timing.BATCH)
    scores, long = outputs[:, 0].copy(), range(4096)
    long_windows = _windows(count, long)
    seconds = timing.median_seconds(
        {
            "NumPy": lambda: _by_bincount(windows, outputs),
            "`stitch`": lambda: windows.stitch(outputs, STEPS),
            "`stitch`, from batches of 256": lambda: windows.stitch(batches, STEPS),
            "reading the outputs once": outputs.max,
            "one score for each window": lambda: windows.stitch(scores, STEPS),
            "the same, for 4,096 rows": lambda: long_windows.stitch(scores, long),
        },
        effort,
    )
    lines = [[name, 1000 * s, seconds["NumPy"] / s] for name, s in seconds.items()]
    pages.table("stitching", ["way", "ms", "times as fast as NumPy"], lines)
    pages.ratio(
        "patch jobs",
        "`TableWindows.stitch`, a million windows of 64 in batches of 256",
        "`positions` and two `np.bincount`",
        seconds["NumPy"] / seconds["`stitch`, from batches of 256"],
    )


def run_memory(effort: Effort, pages: report.Pages) -> None:
    memory.add_line(
        pages,
        "`TableWindows.stitch` of ten million windows, beyond the result",
        _bytes_beyond_the_result(int(10**7 * effort.scale)),
    )
