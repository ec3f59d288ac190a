"""The time and the memory of `convert_to_arrow`, on narrow rows and on wide ones.

The rows go through the disk, so a slow disk makes it slower.
"""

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


def _write_frames(folder: pathlib.Path, num_bytes: float) -> None:
    rng, size = np.random.default_rng(0), 2**20
    frame = pa.FixedSizeListArray.from_arrays(
        rng.integers(256, size=size, dtype="u1"), size
    )
    schema = pa.schema({"key": pa.int64(), "time": pa.int64(), "frame": frame.type})
    with pa.ipc.new_file(folder / "frames.arrow", schema) as writer:
        for row in rng.permutation(max(2, int(num_bytes) // size)):
            writer.write_batch(
                pa.record_batch([[row % 8], [row], frame], schema=schema)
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
    for gibibytes, width, write in [
        (0.4, "64 bytes", _write_months),
        (4, "64 bytes", _write_months),
        (4, "1 MiB", _write_frames),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            (source := pathlib.Path(folder, "months")).mkdir()
            write(source, gibibytes * 2**30 * effort.scale**2)
            is_quick = effort.scale < 1
            seconds, peak = (
                _convert(source)
                if is_quick
                else memory.in_new_process(_convert, source)
            )
        lines.append([f"{gibibytes} GiB, of {width} each", seconds, peak / 2**20])
    pages.table("conversions", ["rows", "seconds", "peak MiB"], lines)
    pages.text(
        "conversion",
        "In one run, `convert_to_arrow` sorted 4 GiB of rows of 1 MiB each with a peak "
        "of {peak} MiB.",
        peak=lines[-1][-1],
    )
