"""The time and the memory of `convert_to_arrow`, at two sizes."""

import pathlib
import tempfile
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet

import tf_sliding as tfs
from benchmarks import memory, report
from benchmarks.timing import Effort

ROW_BYTES, KEYS, MONTHS = 64, 1000, 12


def _write_months(folder: pathlib.Path, num_bytes: float) -> None:
    rng, rows = np.random.default_rng(0), int(num_bytes) // ROW_BYTES // MONTHS
    values = {f"v{i}": rng.random(rows) for i in range(6)}
    for month in range(MONTHS):
        numbers = month * rows + np.arange(rows)
        marks = {"key": numbers % KEYS, "time": (numbers // KEYS).astype("M8[s]")}
        pyarrow.parquet.write_table(
            pa.table(marks | values),
            folder / f"{month:02}.parquet",
            use_dictionary=False,
            compression="none",
        )


def _convert(source: pathlib.Path) -> tuple[float, int]:
    began = time.perf_counter()
    peak = memory.peak_of(
        lambda: tfs.convert_to_arrow(
            source, source.with_suffix(".arrow"), key="key", time="time"
        )
    )
    return time.perf_counter() - began, peak


def run(effort: Effort, pages: report.Pages) -> None:
    lines = []
    for gibibytes in (0.4, 4):
        with tempfile.TemporaryDirectory() as folder:
            (source := pathlib.Path(folder, "months")).mkdir()
            _write_months(source, gibibytes * 2**30 * effort.scale**2)
            is_quick = effort.scale < 1
            seconds, peak = (
                _convert(source)
                if is_quick
                else memory.in_new_process(_convert, source)
            )
        lines.append([f"{gibibytes} GiB", seconds, peak / 2**20])
    pages.table("conversion", ["rows", "seconds", "peak MiB"], lines)
