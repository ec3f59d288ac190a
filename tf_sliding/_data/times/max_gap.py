"""Reads the `max_gap` and the `lookback` of a column of dates or durations."""

import dataclasses
import datetime
import re
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import Column

Unit = Literal["nanoseconds", "days", "business days", "months", "offset"]

_TEXT = re.compile(r"(?:([0-9]+) ?)?([a-zA-Z]+)")
_ELAPSED = {
    "hours",
    "minutes",
    "seconds",
    "milliseconds",
    "microseconds",
    "nanoseconds",
}
# Minutes, months or milliseconds.
_AMBIGUOUS = ("m", "Ms", "mS")
# By their spelling in capitals, but for "ms", since "MS" is months.
_UNITS: dict[str, tuple[int, Unit]] = {
    **{
        name.upper(): (units.NANOSECONDS[name], "nanoseconds")
        for name in ("ns", "us", "s", "h")
    },
    "ms": (units.NANOSECONDS["ms"], "nanoseconds"),
    "MIN": (units.NANOSECONDS["m"], "nanoseconds"),
    "D": (1, "days"),
    "W": (7, "days"),
    "B": (1, "business days"),
    **{
        name + side: (months, "months")
        for name, months in {"M": 1, "Q": 3, "Y": 12}.items()
        for side in ("", "S", "E")
    },
}


@dataclasses.dataclass(frozen=True)
class MaxGap:
    """The longest step within a run."""

    count: int
    unit: Unit
    # The pandas offset, if that is the unit.
    offset: Any = None


def parse(max_gap: Any, time: Column) -> MaxGap:
    """Checks `max_gap`, and that it can measure `time`."""
    gap = _parse(max_gap, time.periods)
    if gap is None:
        raise ValueError(
            f"{time.name} holds times, so `max_gap` needs a unit: give a timedelta, a "
            "pandas offset, or an integer with one of ns, us, ms, s, min, h, D, B, W, "
            f"M, Q and Y, such as '1h'. Got {max_gap!r}."
        )
    if gap.count < 0:
        raise ValueError(f"`max_gap` must be at least 0, got {max_gap!r}.")
    if time.values.dtype.kind == "m" and gap.unit not in ("nanoseconds", "days"):
        raise ValueError(
            f"`max_gap={max_gap!r}` needs dates, but {time.name} holds durations: row "
            f"0 has {time.entry(0)}. Give a fixed length, such as '31D'."
        )
    return gap


def parse_lookback(lookback: Any, time: Column) -> int:
    """Returns `lookback` in nanoseconds."""
    length = _parse(lookback, False, "lookback")
    if length is None or length.unit not in ("nanoseconds", "days"):
        raise ValueError(
            f"{time.name} holds times, so `lookback` must be an elapsed time: a "
            "timedelta, or an integer with one of ns, us, ms, s, min, h, D and W, such "
            f"as '30D'. Months and business days vary in length. Got {lookback!r}."
        )
    if length.count < 0:
        raise ValueError(f"`lookback` must be at least 0, got {lookback!r}.")
    return length.count * (units.DAY if length.unit == "days" else 1)


def _parse(max_gap: Any, periods: bool, argument: str = "max_gap") -> MaxGap | None:
    if isinstance(max_gap, str):
        return _parse_text(max_gap, argument)
    if isinstance(max_gap, datetime.timedelta):
        # pandas' subclass has nanoseconds too.
        microseconds = max_gap // datetime.timedelta(microseconds=1)
        return MaxGap(
            1000 * microseconds + getattr(max_gap, "nanoseconds", 0), "nanoseconds"
        )
    if isinstance(max_gap, np.timedelta64):
        if np.datetime_data(max_gap.dtype)[0] in "YM":
            return MaxGap(int(max_gap.astype("m8[M]").astype(np.int64)), "months")
        return MaxGap(
            int(max_gap.astype(np.int64)) * units.tick(max_gap.dtype), "nanoseconds"
        )
    pandas = nw.dependencies.get_pandas()
    if pandas and isinstance(max_gap, pandas.offsets.BaseOffset):
        return _parse_offset(max_gap, pandas.offsets, periods)
    return None


def _parse_text(text: str, argument: str) -> MaxGap | None:
    if not (match := _TEXT.fullmatch(text)):
        return None
    count, name = int(match[1] or 1), match[2]
    if name in _AMBIGUOUS:
        raise ValueError(
            f"`{argument}` needs a unit that is not ambiguous, got {text!r}. Write "
            "'min' for minutes, 'M' for months and 'ms' for milliseconds."
        )
    one = _UNITS.get(name) or _UNITS.get(name.upper())
    return MaxGap(count * one[0], one[1]) if one else None


def _parse_offset(offset: Any, offsets: Any, periods: bool) -> MaxGap | None:
    # Before pandas 3, a day is a `Tick`, though a daily index follows the clocks.
    if isinstance(offset, offsets.Day):
        return MaxGap(offset.n, "days")
    if isinstance(offset, offsets.Tick):
        return MaxGap(offset.nanos, "nanoseconds")
    # pandas adds these as elapsed time, and every other offset to the wall clock.
    if (
        type(offset) is offsets.DateOffset
        and not offset.normalize
        and offset.kwds
        and offset.kwds.keys() <= _ELAPSED
    ):
        origin = nw.dependencies.get_pandas().Timestamp(0)
        return _parse((origin + offset) - origin, periods)
    # The `freq` of periods is named for their ends, and yet steps from one to the next.
    ends = {
        offsets.MonthEnd: "M",
        offsets.QuarterEnd: "Q",
        offsets.YearEnd: "Y",
        offsets.Week: "W",
    }
    if periods and type(offset) in ends:
        factor, unit = _UNITS[ends[type(offset)]]
        return MaxGap(offset.n * factor, unit)
    return MaxGap(offset.n, "offset", offset)
