"""Reads a table's time column, and finds the gaps in it."""

import dataclasses
import datetime
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_sliding import _arguments
from tf_sliding._table import columns
from tf_sliding._table.columns import Array, Column

_DURATION = re.compile(r"([0-9]+) ?(ns|us|ms|s|min|h|D)")
_BELOW_MICROSECOND = re.compile(r"[.,][0-9]{6}([0-9]{1,3})")
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9}
_NANOSECONDS |= {"h": 3600 * 10**9, "D": 86400 * 10**9, "W": 7 * 86400 * 10**9}


@dataclasses.dataclass(frozen=True)
class GapRule:
    """Times for each row, and the test of the steps between them."""

    times: Array
    is_gap: Callable[[Array, Array], Array]


def parse(column: Column) -> Column:
    """Returns a `time` column as numbers, durations or times."""
    column.refuse_missing("Every row needs a time.")
    if column.values.size != len(column.values):
        raise ValueError(
            f"`time` must be one value in each row, but {column.name} has shape "
            f"{column.values.shape[1:]}."
        )
    column = dataclasses.replace(column, values=_whole_if_rounded(column).reshape(-1))
    if column.labels is not None:
        column = _parse_labels(column, column.labels)
    if column.values.dtype.kind not in "iufmM":
        raise TypeError(
            f"`time` must be numbers, dates or ISO 8601 text, but {column.name} is "
            f"{column.values.dtype}."
        )
    return column


def gap_rule(time: Column, max_gap: Any) -> GapRule:
    """Returns how to tell whether a step of `time` exceeds `max_gap`."""
    times = time.values
    if times.dtype.kind == "f":
        return GapRule(times, _float_gaps(_arguments.numeric_gap(max_gap)))
    if times.dtype.kind in "iu":
        limit = _arguments.numeric_gap(max_gap)
        return GapRule(times, _integer_gaps(int(min(limit, 2**64 - 1))))
    nanoseconds = _duration(max_gap, time.name)
    if time.wall_clock and isinstance(max_gap, str) and max_gap.endswith("D"):
        times = time.wall_clock()
    return GapRule(times, _integer_gaps(nanoseconds // tick(times.dtype)))


def tick(dtype: np.dtype[Any]) -> int:
    """Returns the nanoseconds in one unit of a NumPy time or duration."""
    unit, count = np.datetime_data(dtype)
    if unit not in _NANOSECONDS:
        raise ValueError(f"Times need a unit from ns to weeks, got {dtype}.")
    return _NANOSECONDS[unit] * count


def _whole_if_rounded(column: Column) -> Array:
    """Returns whole decimals as int64 where they are too large for a float."""
    if column.unrounded is None or not 2**53 <= abs(column.values).max() < 2**63:
        return column.values
    whole = column.unrounded.astype(np.int64)
    return whole if (whole == column.unrounded).all() else column.values


def _parse_labels(column: Column, labels: list[Any]) -> Column:
    """Parses each distinct entry once."""
    parsed = np.fromiter(map(_parse_iso, labels), object, len(labels))
    invalid = np.array([value is None for value in parsed])
    if invalid.any():
        row = int(invalid[column.values].argmax())
        raise ValueError(
            f"Column {column.name} has {column.entry(row)} in row {row}, which is not "
            "ISO 8601, as '2013-01-31T06:00:00Z' is. Other dates may have the day "
            "or the month first, so parse them with their format beforehand."
        )
    try:
        distinct = columns.from_objects(column.name, parsed)
    except columns.MixedZonesError as error:
        zoned = error.zoned[column.values]
        raise columns.MixedZonesError(column.name, zoned, column.entry) from None
    distinct = columns.with_nanoseconds(distinct, map(_written_nanoseconds, labels))
    wall_clock = distinct.wall_clock
    return Column(
        column.name,
        distinct.values[column.values],
        wall_clock=(lambda: wall_clock()[column.values]) if wall_clock else None,
    )


def _parse_iso(label: Any) -> Any:
    if not isinstance(label, str | bytes):
        return label
    try:
        text = label.decode() if isinstance(label, bytes) else label
        return datetime.datetime.fromisoformat(text)
    except ValueError:
        return None


def _written_nanoseconds(label: Any) -> int:
    text = label.decode() if isinstance(label, bytes) else label
    match = isinstance(text, str) and _BELOW_MICROSECOND.search(text)
    return int(match[1].ljust(3, "0")) if match else 0


def _duration(max_gap: Any, time_name: str) -> int:
    if isinstance(max_gap, str) and (match := _DURATION.fullmatch(max_gap)):
        nanoseconds = int(match[1]) * _NANOSECONDS[match[2].replace("min", "m")]
    elif isinstance(max_gap, datetime.timedelta):
        # pandas' subclass has nanoseconds too.
        microseconds = max_gap // datetime.timedelta(microseconds=1)
        nanoseconds = 1000 * microseconds + getattr(max_gap, "nanoseconds", 0)
    elif isinstance(max_gap, np.timedelta64):
        nanoseconds = int(max_gap.astype(np.int64)) * tick(max_gap.dtype)
    else:
        raise ValueError(
            f"{time_name} holds times, so `max_gap` needs a unit: give a timedelta, or "
            f"an integer with one of ns, us, ms, s, min, h and D, such as '1h'. Got "
            f"{max_gap!r}."
        )
    if nanoseconds < 0:
        raise ValueError(f"`max_gap` must be at least 0, got {max_gap!r}.")
    return nanoseconds


def _integer_gaps(limit: int) -> Callable[[Array, Array], Array]:
    def is_gap(before: Array, after: Array) -> Array:
        # Unsigned, as the step between two int64 times may not fit one. A wall
        # clock may also go back.
        steps = after.astype(np.uint64) - before.astype(np.uint64)
        return (after > before) & (steps > np.uint64(min(limit, 2**64 - 1)))

    return is_gap


def _float_gaps(limit: float) -> Callable[[Array, Array], Array]:
    def is_gap(before: Array, after: Array) -> Array:
        # The rule of `IsGap` in cc/core/boundaries.h. A test holds them equal.
        with np.errstate(all="ignore"):
            steps = after.astype(np.float64) - before.astype(np.float64)
            unit = np.spacing(np.maximum(abs(before), abs(after))).astype(np.float64)
            gaps: Array = steps > limit + 2 * np.nan_to_num(unit, posinf=0)
        return gaps

    return is_gap
