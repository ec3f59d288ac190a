"""Reads columns of times, and cuts and joins what was read."""

import dataclasses
import datetime
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_sliding._data.columns import arrays
from tf_sliding._data.columns.column import Array, Column, Origin

_DATE = r"\d{4}-?(\d\d-?\d\d|W\d\d(-?\d)?)"
_CLOCK = r"\d\d(:?\d\d(:?\d\d([.,]\d+)?)?)?"
# What `fromisoformat` reads rightly. It would take a fraction of an hour or a minute
# for one of a second, and the zone of a date for its time of day.
_ISO_8601 = re.compile(rf"{_DATE}([^-+\d]{_CLOCK}( ?(Z|[-+]{_CLOCK}))?)?")
_YEAR_AND_MONTH = re.compile(r"\d{4}-\d\d")
_BELOW_MICROSECOND = re.compile(r"[.,][0-9]{6}([0-9]{1,3})")

Parser = Callable[[Column], Column]


class UnlikeTimesError(ValueError):
    """Two files hold times that cannot be compared."""


def parse(column: Column) -> Column:
    """Returns a `time` column as numbers, durations or times."""
    column.refuse_missing("Every row needs a time: drop or fill it.")
    if column.values.size != len(column.values):
        raise ValueError(
            f"`time` must be one value in each row, but {column.name} has shape "
            f"{column.values.shape[1:]}. Name one field."
        )
    column = dataclasses.replace(column, values=_whole_if_rounded(column).reshape(-1))
    if column.labels is not None:
        column = _parse_labels(column, column.labels)
    if column.values.dtype.kind not in "iufmM":
        raise TypeError(
            f"`time` must be numbers, dates or ISO 8601 text, but {column.name} is "
            f"{column.values.dtype}: row 0 has {column.entry(0)}. Convert it to one."
        )
    return column


def parse_dates(column: Column) -> Column:
    """Returns a date column as times. A row that holds no date counts as missing."""
    column = dataclasses.replace(column, values=column.values.ravel())
    if column.labels:
        return _parse_labels(column, column.labels, lenient=True)
    if column.values.dtype.kind == "M":
        return column
    return dataclasses.replace(column, missing=np.ones(len(column.values), bool))


def take(time: Column, rows: slice | Array) -> Column:
    """Returns some rows of a column of times."""
    return dataclasses.replace(
        time,
        values=time.values[rows],
        missing=None if time.missing is None else time.missing[rows],
        wall_clock=time.wall_clock and (lambda: time.local()[rows]),
    )


def concatenate(first: Column, second: Column) -> Column:
    """Joins two columns of times that have none missing."""
    if kind_of(first) != kind_of(second):
        raise UnlikeTimesError(
            f"Column {second.name} holds {kind_of(second)} in one file, but "
            f"{kind_of(first)} in the file before it. Write it with one type."
        )
    return dataclasses.replace(
        second,
        values=np.append(first.values, second.values),
        missing=None,
        wall_clock=second.wall_clock
        and (lambda: np.append(first.local(), second.local())),
    )


def kind_of(time: Column) -> str:
    """Returns a name that two columns share if their times can be compared."""
    kinds = {"M": "dates with a zone" if time.wall_clock else "dates", "m": "durations"}
    return kinds.get(time.values.dtype.kind, "numbers")


def _whole_if_rounded(column: Column) -> Array:
    """Returns whole decimals as int64 where they are too large for a float."""
    if column.unrounded is None or not 2**53 <= abs(column.values).max() < 2**63:
        return column.values
    whole = column.unrounded.astype(np.int64)
    return whole if (whole == column.unrounded).all() else column.values


def _parse_labels(column: Column, labels: list[Any], lenient: bool = False) -> Column:
    """Parses each distinct entry once."""
    parsed = np.fromiter(map(parse_iso, labels), object, len(labels))
    invalid = np.array([value is None for value in parsed])
    missing = column.missing
    if lenient and invalid.any():
        missing = invalid[column.values] | (False if missing is None else missing)
        parsed[invalid] = next(iter(parsed[~invalid]), datetime.datetime.min)
    elif invalid.any():
        row = int(invalid[column.values].argmax())
        raise ValueError(
            f"Column {column.name} has {column.entry(row)} in row {row}, which is not "
            "ISO 8601 as '2013-01', '2013-01-31' and '2013-01-31T06:00:00.5Z' are. "
            "Other text can be read in several ways, as with the day or the month "
            "first, so parse it with its format beforehand."
        )
    try:
        distinct = arrays.from_objects(Origin(column.name), parsed)
    except arrays.MixedZonesError as error:
        zoned = error.zoned[column.values]
        raise arrays.MixedZonesError(
            Origin(column.name), zoned, lambda row: labels[column.values[row]]
        ) from None
    distinct = arrays.with_nanoseconds(distinct, map(_written_nanoseconds, labels))
    wall_clock = distinct.wall_clock
    return Column(
        column.name,
        distinct.values[column.values],
        missing,
        wall_clock=(lambda: wall_clock()[column.values]) if wall_clock else None,
    )


def parse_iso(label: Any) -> Any:
    """Returns ISO 8601 text as a datetime, and None for any other text."""
    if not isinstance(label, str | bytes):
        return label
    try:
        text = label.decode() if isinstance(label, bytes) else label
        text += "-01" if _YEAR_AND_MONTH.fullmatch(text) else ""
        is_iso = _ISO_8601.fullmatch(text)
        return datetime.datetime.fromisoformat(text) if is_iso else None
    except ValueError:
        return None


def _written_nanoseconds(label: Any) -> int:
    text = label.decode() if isinstance(label, bytes) else label
    match = isinstance(text, str) and _BELOW_MICROSECOND.search(text)
    return int(match[1].ljust(3, "0")) if match else 0
