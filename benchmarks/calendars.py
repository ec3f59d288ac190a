"""What a calendar gap, and `dropna` over scattered offsets, add to a table's set-up.

Tables have 10,000,000 rows in order. Each gap is set against hourly rows under "1h",
and against a tenth of the rows. Memory is the peak of NumPy's arrays.
"""

import dataclasses
import functools
import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd

import tf_sliding as tfs
from benchmarks import report, timing
from benchmarks.timing import Effort

ROWS, KEYS = 10**7, 10**4
# Each kind of table: its frequency, the rows of a series, its zone and its gap.
CASES = {
    '`"1D"`': ("D", 5000, None, "1D"),
    '`"1D"`, in a zone': ("D", 5000, "America/New_York", "1D"),
    '`"1B"`': ("B", 5000, None, "1B"),
    '`"1M"`': ("MS", 500, None, "1M"),
    '`"1M"`, in a zone': ("MS", 500, "America/New_York", "1M"),
    "`CustomBusinessDay`": ("B", 5000, None, pd.offsets.CDay(holidays=["2000-12-25"])),
}


def _frame(rows: int, freq: str, length: int, zone: str | None) -> pd.DataFrame:
    times = pd.date_range("1985-01-01", periods=length, freq=freq, tz=zone)
    numbers = np.arange(rows)
    return pd.DataFrame(
        {
            "key": numbers // length,
            "time": times[numbers % length],
            "v": np.ones(rows, np.float32),
        }
    )


def _set_up(frame: pd.DataFrame, max_gap: object) -> Callable[[], object]:
    return functools.partial(
        tfs.from_table,
        frame,
        tfs.at("v", range(32)),
        key="key",
        time="time",
        max_gap=max_gap,
    )


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _run_gaps(effort: Effort, pages: report.Pages) -> None:
    rows, lines = int(ROWS * effort.scale), []
    for name, (freq, length, zone, max_gap) in CASES.items():
        # Hourly rows, since "1h" would cut the others into runs of one row.
        works = {
            "hours": _set_up(_frame(rows, "h", length, zone), "1h"),
            "all": _set_up(_frame(rows, freq, length, zone), max_gap),
            "tenth": _set_up(_frame(rows // 10, freq, length, zone), max_gap),
        }
        seconds = timing.median_seconds(works, effort)
        lines.append(
            [
                name,
                1000 * seconds["all"],
                seconds["all"] / seconds["hours"],
                seconds["all"] / seconds["tenth"],
                _peak_bytes(works["all"]) / _peak_bytes(works["tenth"]),
            ]
        )
    header = [
        "`max_gap`",
        "ms",
        'times `"1h"`',
        "times a tenth of the rows",
        "memory, likewise",
    ]
    pages.table("calendars", header, lines)


def run_checks(effort: Effort, pages: report.Pages) -> None:
    numbers = np.arange(int(ROWS * effort.scale))
    hours = pd.Timestamp("2020") + pd.to_timedelta(numbers // KEYS, unit="h")
    values = np.ones(len(numbers), np.float32)
    frame = pd.DataFrame({"key": numbers % KEYS, "time": hours, "v": values})
    make = functools.partial(tfs.from_table, frame, tfs.at("v", [0, 1]), key="key")
    works = {
        "steps": functools.partial(make, time="time"),
        "gap": functools.partial(make, time="time", max_gap="1h"),
        "dates": make,
        "none": functools.partial(make, time=False),
    }
    seconds = timing.median_seconds(works, effort)
    pages.ratio(
        "opening",
        "a `time` whose steps are checked",
        "the same with `max_gap`",
        seconds["gap"] / seconds["steps"],
    )
    pages.ratio(
        "opening",
        "no `time`, so that its dates are checked",
        "`time=False`",
        seconds["none"] / seconds["dates"],
    )
    _run_keys(frame, dataclasses.replace(effort, turns=min(effort.turns, 2)), pages)


def _run_keys(frame: pd.DataFrame, effort: Effort, pages: report.Pages) -> None:
    names = pd.Series([f"station {i}" for i in range(KEYS)])
    for kind, dtype in {
        "text in Arrow": "string[pyarrow]",
        "text as Python objects": object,
        "categories": "category",
    }.items():
        table = frame.assign(
            key=names.astype(dtype).take(frame.key).set_axis(frame.index)
        )
        select = tfs.at("v", 0)
        works = {
            "ours": functools.partial(
                tfs.from_table, table, select, key="key", time="time"
            ),
            "sort": functools.partial(table.sort_values, ["key", "time"]),
        }
        if effort.checks and dtype == "category":
            np.testing.assert_array_equal(
                works["ours"]().positions(0), works["sort"]().index
            )
        ours, sort = timing.median_seconds(works, effort).values()
        pages.ratio("opening", f"keys of {kind}", "`sort_values`", sort / ours)


def _run_holes(effort: Effort, pages: report.Pages) -> None:
    rows = int(ROWS * effort.scale)
    rng = np.random.default_rng(0)
    select = tfs.at(..., rng.choice(2000, 200, replace=False))
    works = {}
    for holes in (0, rows // 10**5, rows // 10**3):
        values = np.ones(rows, np.float32)
        values[rng.choice(rows, holes, replace=False)] = np.nan
        works[holes] = functools.partial(tfs.from_table, values, select, dropna=True)
    seconds = timing.median_seconds(works, effort)
    pages.table(
        "holes", ["holes", "ms"], [[f"{n:,}", 1000 * s] for n, s in seconds.items()]
    )


def run(effort: Effort, pages: report.Pages) -> None:
    _run_gaps(effort, pages)
    _run_holes(effort, pages)
