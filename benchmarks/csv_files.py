"""`convert_to_arrow` on many small CSV files, and on thousands of columns."""

import functools
import pathlib
import tempfile

import duckdb
import numpy as np
import pandas as pd

import tf_sliding as tfs
from benchmarks import report, timing

FILES, ROWS, COLUMNS = 500, 100, (1000, 4000)
PEER = "one DuckDB query that only reads and sorts"


def _write(folder: pathlib.Path, files: int, columns: int) -> list[str]:
    rng, paths = np.random.default_rng(0), []
    for file in range(files):
        frame = pd.DataFrame(rng.random((ROWS, columns)).round(4)).add_prefix("v")
        frame.insert(0, "time", np.datetime64("2024-01-01") + file)
        frame.insert(0, "key", [f"shop {i}" for i in range(ROWS)])
        paths.append(str(folder / f"{file:03}.csv"))
        frame.to_csv(paths[-1], index=False)
    return paths


def _query(paths: list[str]) -> object:
    with duckdb.connect() as connection:
        return connection.read_csv(paths).order("key, time").to_arrow_table()


def _gain(files: int, columns: int, effort: timing.Effort) -> float:
    with tempfile.TemporaryDirectory() as name:
        paths = _write(folder := pathlib.Path(name), files, columns)
        convert = functools.partial(
            tfs.convert_to_arrow, paths, folder / "new", key="key", time="time"
        )
        works = {"ours": convert, "DuckDB": functools.partial(_query, paths)}
        ours, peer = timing.median_seconds(works, effort).values()
    return peer / ours


def run(effort: timing.Effort, pages: report.Pages) -> None:
    job = f"`convert_to_arrow`, {FILES} CSV files of {ROWS} rows"
    pages.ratio("file jobs", job, PEER, _gain(int(FILES * effort.scale), 3, effort))


def run_wide(effort: timing.Effort, pages: report.Pages) -> None:
    for columns in COLUMNS:
        gain = _gain(1, int(columns * effort.scale), effort)
        pages.ratio("wide csv", f"one CSV file of {columns:,} columns", PEER, gain)
