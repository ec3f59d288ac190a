"""Time and peak memory against the rows, the window's size and the keys.

The base is windows of 32 rows of 16 bytes, under one key. A table's time includes its
set-up. Its epoch is shuffled, so each window costs more once the table outgrows the
processor's cache. Peak memory is the rise in resident memory, in a new process.
"""

import pathlib
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
import tensorflow as tf
import zarr

import tf_sliding as tfs
from benchmarks import memory, report, timing
from benchmarks.timing import BATCH, Effort

FIELDS = ["a", "b", "c", "d"]
ROW_BYTES = 4 * len(FIELDS)


def make_frame(rows: int, keys: int, text_keys: bool = False) -> pd.DataFrame:
    numbers = np.arange(rows) * keys // rows
    names = np.array([f"station {i:07}" for i in range(keys)])
    values = np.random.default_rng(0).random((len(FIELDS), rows), np.float32)
    return pd.DataFrame(
        {
            "key": pd.Series(names)[numbers].array if text_keys else numbers,
            "time": (np.arange(rows) - np.searchsorted(numbers, numbers)).astype(
                "M8[h]"
            ),
            **dict(zip(FIELDS, values, strict=True)),
        }
    )


def _table(frame: pd.DataFrame, size: int) -> tf.data.Dataset:
    select = tfs.at(FIELDS, range(size))
    return tfs.from_table(
        frame, select, key="key", time="time", max_gap="1h"
    ).shuffled()


def _job(form: str, rows: int, size: int, keys: int) -> Callable[[], object]:
    """Returns one whole pass, a table's set-up included."""
    if form == "table":
        frame = make_frame(rows, keys)
        return lambda: timing.drain(_table(frame, size).batch(BATCH))()
    # A short cycle of rows, so that the input's own memory does not grow.
    cycle = min(rows, 100_000)
    columns = {
        "key": np.arange(cycle) // (rows // keys),
        "x": np.ones((cycle, len(FIELDS)), np.float32),
    }
    chunked = form == "chunks"
    source = (
        tf.data.Dataset.from_tensors if chunked else tf.data.Dataset.from_tensor_slices
    )(columns)
    # The rows are repeated, and so their keys are reused.
    slide = tfs.windows(
        tfs.at("x", range(size)), key="key", open_keys=1, chunked=chunked
    )
    return timing.drain(source.repeat(rows // cycle).apply(slide).batch(BATCH))


def _peak_bytes(form: str, rows: int, size: int, keys: int) -> int:
    """Returns how far a job raises this process's resident memory."""
    _job(form, 1000, 2, 1)()  # Loads the library, and starts the runtime.
    return memory.peak_of(_job(form, rows, size, keys))


def _run_growth(effort: Effort, pages: report.Pages) -> None:
    lines = []
    for form, base_rows in {"rows": 200_000, "chunks": 10**7, "table": 10**6}.items():
        rows = int(base_rows * effort.scale)
        cases = {
            "base": (form, rows, 32, 1),
            "10 times the rows": (form, 10 * rows, 32, 1),
            "10 times the size": (form, rows, 320, 1),
            "a key every 100 rows": (form, rows, 32, rows // 100),
        }
        jobs = {name: _job(*case) for name, case in cases.items()}
        seconds = timing.median_seconds(jobs, effort)
        for name, case in cases.items():
            ratio = seconds[name] / seconds["base"]
            # Each process takes seconds to start, so a quick run starts one.
            skipped = effort.scale < 1 and len(lines) > 0
            peak = (
                ""
                if skipped
                else report.number(memory.in_new_process(_peak_bytes, *case) / 2**20)
            )
            lines.append(
                [
                    form,
                    name,
                    f"{case[1]:,}",
                    report.number(1000 * seconds[name]),
                    ratio,
                    peak,
                ]
            )
    pages.table(
        "growth",
        ["input", "case", "rows", "ms", "times the base", "peak MiB"],
        lines,
    )


def _run_set_up(effort: Effort, pages: report.Pages) -> None:
    rows, keys, size = int(10**7 * effort.scale), 1000, 32
    lines = []
    for kind, text_keys in {"integers": False, "text": True}.items():
        frame = make_frame(rows, keys, text_keys)
        seconds = timing.median_seconds(
            {
                "ours": lambda frame=frame: _table(frame, size),
                "sort": lambda frame=frame: frame.sort_values(["key", "time"]),
            },
            effort,
        )
        ratio = report.number(seconds["ours"] / seconds["sort"])
        lines.append(
            [
                f"set-up with keys of {kind}",
                f"{seconds['ours']:.2f} s",
                f"{ratio} times pandas' sort",
            ]
        )
    peak = memory.in_new_process(_peak_bytes, "table", rows, size, keys)
    extra = (peak - rows * ROW_BYTES) / (rows - keys * (size - 1))
    per_window = report.number(extra)
    lines.append(
        [
            "peak memory of set-up and an epoch",
            f"{peak / 2**20:.0f} MiB",
            f"one copy of the fields and {per_window} bytes a window",
        ]
    )
    pages.table(
        "set-up",
        ["measure", "value", "which is"],
        lines,
    )


def _opener(kind: str, count: int, folder: str) -> Callable[[], tf.data.Dataset]:
    """Returns a function that opens `count` rows, columns, chunks or files."""
    if kind == "rows":
        frame, select = make_frame(count, 100), tfs.at(FIELDS, range(32))
        return lambda: tfs.from_table(frame, select, key="key", time="time")
    if kind == "columns":
        frame = pd.DataFrame(np.ones((1000, count), np.float32)).add_prefix("v")
        return lambda: tfs.from_table(frame, tfs.at(list(frame), range(32)))
    if kind == "chunks":
        values = np.ones((8 * count, 64, 64), np.float32)
        array = zarr.create_array({}, data=values, chunks=(8, 64, 64))
        return lambda: tfs.patches(array, (4, 32, 32), shift=(2, 16, 16), memory=2**22)
    files = [pathlib.Path(folder, f"{i} of {count}.npy") for i in range(count)]
    for path in files:
        np.save(path, np.ones(1000, np.float32))
    return lambda: tfs.from_files(files, tfs.at(..., range(32)))


def run_tenfold(effort: Effort, pages: report.Pages) -> None:
    """Times a set-up and one epoch in order, on some data and on ten times as much."""

    def job(opener: Callable[[], tf.data.Dataset]) -> Callable[[], object]:
        return lambda: sum(1 for _ in opener().numpy_batches(BATCH))

    counts, ratios = {"rows": 400_000, "columns": 100, "chunks": 50, "files": 100}, {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, count in counts.items():
            few = max(1, int(count * effort.scale))
            jobs = {n: job(_opener(kind, n, folder)) for n in (few, 10 * few)}
            small, large = timing.median_seconds(jobs, effort).values()
            ratios[kind] = large / small
    pages.text(
        "tenfold",
        "With ten times the rows, opening and one epoch in order take {rows} times as "
        "long. That factor is {columns} for columns, {chunks} for a lazy array's "
        "chunks, and {files} for files.",
        **ratios,
    )


def run(effort: Effort, pages: report.Pages) -> None:
    _run_growth(effort, pages)
    _run_set_up(effort, pages)
