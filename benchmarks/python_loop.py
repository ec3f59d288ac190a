"""Batches as a Python loop receives them, beside the peers that are made for that.

`numpy_batches` calls the kernel's reader directly, with no TensorFlow op.
`as_numpy_iterator` is our own `batch`, read through TensorFlow. grain runs Python code
for each window. Those two are far behind, and are timed at one batch size only.
"""

import functools
import itertools
import pathlib
import tempfile
from collections.abc import Iterator

import grain
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

import tf_sliding as tfs
from benchmarks import report, timing
from benchmarks.timing import Contender, Effort
from benchmarks.workloads import MAIN, WORKLOADS

BLOCK = 1024
NUMPY, SIZES = "NumPy indexing", (32, 256)


def _indexing(view: np.ndarray, size: int) -> Iterator[np.ndarray]:
    order = np.random.default_rng().permutation(len(view))
    for first in range(0, len(order), size):
        yield view[order[first : first + size]]


def _grain(view: np.ndarray, size: int) -> Iterator[np.ndarray]:
    batches = grain.MapDataset.source(view).shuffle(seed=0).batch(size)
    # Its threads only slow a source that is in memory.
    options = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    return iter(batches.to_iter_dataset(options))


def _gains(
    rows: np.ndarray, length: int, shift: int, size: int, effort: Effort
) -> dict[str, float]:
    """Returns how many times as fast as each other way `numpy_batches` is."""

    def contenders(rows: np.ndarray) -> dict[str, Contender]:
        make = tfs.from_files if isinstance(rows, np.memmap) else tfs.from_table
        windows = make(rows, tfs.at(..., range(length)), shift=shift).shuffled()
        view = np.moveaxis(sliding_window_view(rows, length, axis=0), -1, 1)[::shift]
        loops = {
            "ours": functools.partial(windows.numpy_batches, size),
            NUMPY: functools.partial(_indexing, view, size),
        }
        made = {name: Contender(x, len(view), size) for name, x in loops.items()}
        if size == SIZES[0]:
            through_tensorflow = windows.batch(size).as_numpy_iterator
            made["`as_numpy_iterator`"] = Contender(through_tensorflow, len(view), size)
            few = view[:4096]  # It takes as long for each, however many there are.
            made["grain"] = Contender(lambda: _grain(few, size), len(few), size)
        return made

    sample = rows[: length + 299 * shift]
    if effort.checks:
        timing.check_equal(contenders(sample), shuffled=True)
    rates = timing.rates(contenders(rows if effort.scale == 1 else sample), effort)
    return {
        name: rates["ours"] / rate for name, rate in rates.items() if name != "ours"
    }


def _small_table_seconds(effort: Effort) -> dict[str, float]:
    hours = pd.date_range("2024", periods=48, freq="h")
    table = pd.DataFrame(itertools.product(hours, "abc"), columns=["time", "key"])
    table["value"] = np.arange(len(table), dtype=np.float32)

    def ours() -> np.ndarray:
        select = tfs.at("value", range(-23, 1))
        latest = tfs.from_table(table, select, key="key", time="time").last()
        return next(latest.numpy_batches(3))

    def pandas() -> np.ndarray:
        latest = table.sort_values(["key", "time"]).groupby("key").tail(24)
        return latest["value"].to_numpy().reshape(3, 24)

    np.testing.assert_equal(ours(), pandas())
    rates = timing.rates(
        {f.__name__: Contender(lambda f=f: [f()], 1) for f in (ours, pandas)}, effort
    )
    return {name: 1 / rate for name, rate in rates.items()}


def run(effort: Effort, pages: report.Pages) -> None:
    with tempfile.TemporaryDirectory() as folder:
        count = max(300 * BLOCK, int(2**26 * effort.scale**2))
        path = pathlib.Path(folder, "tokens.npy")
        np.save(
            path, np.random.default_rng(0).integers(2**16, size=count, dtype=np.uint16)
        )
        cases = {
            name: (w.data, w.size, w.shift)
            for name, w in WORKLOADS.items()
            if name in MAIN
        }
        cases["tokens"] = (np.load(path, "r"), BLOCK, BLOCK)
        gains = {
            size: [_gains(*case, size, effort) for case in cases.values()]
            for size in SIZES
        }
    lines = [
        [peer, str(size), *(case[peer] for case in each)]
        for peer in gains[SIZES[0]][0]
        for size, each in gains.items()
        if peer in each[0]
    ]
    pages.table("python", ["against", "batch", *cases], lines)
    pages.text(
        "python headline",
        "**In a Python loop,** shuffled batches come {gains} times as fast as from "
        "NumPy indexing.",
        gains=[case[NUMPY] for each in gains.values() for case in each],
    )

    seconds = _small_table_seconds(effort)
    pages.text(
        "small table",
        "**Setting up a tiny table.** The latest windows of a table of 144 rows take "
        "{ms} ms, which is {share} of the speed of pandas' sort, `groupby` and `tail`. "
        "The time goes into creating TensorFlow's op, and checking keys, times and "
        "types.",
        ms=1000 * seconds["ours"],
        share=seconds["pandas"] / seconds["ours"],
    )
