"""Reads a column from a NumPy array, of values or of Python objects."""

import dataclasses
import datetime
import decimal
import numbers
import uuid
from collections.abc import Callable, Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array, Column, Origin, blocks


def from_array(origin: Origin, values: Array) -> Column:
    """Reads an array of any type, masked or not."""
    name = origin.name
    if values.ndim == 0:
        raise ValueError(f"Column {name} needs an axis of rows, got {values!r}.")
    if np.ma.is_masked(values):
        missing = np.ma.getmaskarray(values)
        present = np.asarray(values)[~missing]
        return with_holes(from_array(origin.without(missing), present), missing)
    values = np.asarray(values)
    kind = values.dtype.kind
    if kind == "O" or hasattr(values.dtype, "na_object"):
        return _from_objects_or_holes(origin, values.astype(object, copy=False))
    if kind in "SUT":
        return from_labels(origin, values)
    if kind == "M" and np.datetime_data(values.dtype)[0] in "YM":
        values = values.astype("datetime64[D]")  # Months differ in length.
    if kind == "V" and values.dtype != tf.bfloat16.as_numpy_dtype:
        raise _unreadable(origin, values)
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    # NaN and NaT spread to the minimum, which takes no memory to find.
    if kind in "biu" or not values.size or (least := values.min()) == least:
        return Column(name, values)
    return Column(name, values, _by_row(values != values))


def from_objects(origin: Origin, values: Array) -> Column:
    """Reads Python objects of one kind, none of them missing."""
    kinds = set(map(type, values.flat))

    def all_are(kind: Any) -> bool:
        return all(issubclass(each, kind) for each in kinds)

    if all_are(str) or all_are(bytes) or all_are(uuid.UUID):
        return from_labels(origin, values)
    if all_are(datetime.date):
        nanoseconds = (getattr(value, "nanosecond", 0) for value in values.flat)
        return with_nanoseconds(_from_datetimes(origin, values), nanoseconds)
    if all_are(datetime.timedelta):
        durations = Column(origin.name, values.astype("timedelta64[us]"))
        nanoseconds = (getattr(value, "nanoseconds", 0) for value in values.flat)
        return with_nanoseconds(durations, nanoseconds)
    if (pandas := nw.dependencies.get_pandas()) and all_are(pandas.Period):
        beginnings = np.frompyfunc(pandas.Period.to_timestamp, 1, 1)(values)
        return dataclasses.replace(from_objects(origin, beginnings), periods=True)
    if all_are(decimal.Decimal):
        floats = from_array(origin, values.astype(np.float64))
        return dataclasses.replace(floats, unrounded=values)
    if all_are(numbers.Number | np.generic | list | np.ndarray):
        return _from_numbers_or_rows(origin, values, kinds)
    raise _unreadable(origin, values)


def from_labels(origin: Origin, entries: Array) -> Column:
    """Numbers the distinct entries, looking up only those unlike the one before."""
    codes = np.empty(entries.size, np.min_scalar_type(entries.size))
    found: dict[Any, int] = {}
    for block, target in zip(blocks(entries.reshape(-1)), blocks(codes), strict=True):
        heads = np.flatnonzero(np.append(True, block[1:] != block[:-1]))
        head_codes = [found.setdefault(v, len(found)) for v in block[heads].tolist()]
        target[:] = np.repeat(head_codes, np.diff(heads, append=len(block)))
    try:
        labels = sorted(found)
    except TypeError as error:
        raise _unreadable(origin, np.fromiter(found, object)[codes]) from error
    # Codes of up to 16 bits are sorted in linear time.
    narrow = np.min_scalar_type(len(labels))
    ranks = np.argsort([found[label] for label in labels]).astype(narrow)
    return Column(origin.name, ranks[codes].reshape(entries.shape), labels=labels)


def with_nanoseconds(column: Column, nanoseconds: Iterable[int]) -> Column:
    """Adds to each time its part below a microsecond, which `datetime` lacks."""
    extra = np.fromiter(nanoseconds, np.int64).reshape(column.values.shape)
    most_microseconds = np.iinfo(np.int64).max // 1000
    if not extra.any() or abs(column.values.view(np.int64)).max() >= most_microseconds:
        return column
    parts, wall_clock = extra.view("timedelta64[ns]"), column.wall_clock
    finer = (lambda: wall_clock() + parts) if wall_clock else None
    return dataclasses.replace(column, values=column.values + parts, wall_clock=finer)


def with_holes(present: Column, missing: Array) -> Column:
    """Spreads the entries that are present over all rows."""
    shape = missing.shape + present.values.shape[1:]
    values = np.zeros(shape, present.values.dtype)
    if values.dtype.kind in "fc":
        values.fill(np.nan)
    values[~missing] = present.values
    if present.missing is not None:
        missing = missing.copy()
        missing[~missing] = present.missing
    column = Column(present.name, values, _by_row(missing), present.labels)
    if (wall_clock := present.wall_clock) is None:
        return column
    return dataclasses.replace(
        column,
        wall_clock=lambda: with_holes(Column("", wall_clock()), missing).values,
        zone=present.zone,
    )


class MixedZonesError(ValueError):
    """Some times have a zone and some have none, so their order is unknown."""

    def __init__(
        self, origin: Origin, zoned: Array, entry: Callable[[int], Any]
    ) -> None:
        other = int((zoned != zoned[0]).argmax())
        super().__init__(
            f"Column {origin.name} mixes times with and without a zone: "
            f"{origin.has(0, entry(0))}, and {origin.has(other, entry(other))}. "
            "Give them all a zone, or none."
        )
        self.zoned = zoned


def _from_objects_or_holes(origin: Origin, values: Array) -> Column:
    missing = np.fromiter(map(_is_missing, values.flat), bool).reshape(values.shape)
    if not missing.any():
        return from_objects(origin, values)
    present = from_objects(origin.without(missing), values[~missing])
    # Among numbers, as to NumPy, a NaN makes floats of them all.
    if (
        present.labels is None
        and present.values.dtype.kind in "biu"
        and any(isinstance(v, float) for v in values[missing])
    ):
        present = Column(origin.name, present.values.astype(np.float64))
    return with_holes(present, missing)


def _from_numbers_or_rows(origin: Origin, values: Array, kinds: set[type]) -> Column:
    try:
        array = _stacked(values.tolist(), kinds)
    except ValueError as error:
        raise _uneven(origin.flattened(values.shape), values.ravel()) from error
    if array.ndim > values.ndim:
        column = from_array(origin, array)
        if array.dtype.kind != "f":
            return column
        return dataclasses.replace(column, members=lambda: _members(origin, values))
    if array.dtype.kind == "f" and any(issubclass(k, numbers.Integral) for k in kinds):
        return dataclasses.replace(from_array(origin, array), unrounded=values)
    if array.dtype != object:
        return from_array(origin, array)
    if kinds != {int}:
        raise _unreadable(origin, values)
    index = int(abs(values).argmax())
    raise TypeError(
        f"Column {origin.name} holds {values.flat[index]} in row "
        f"{origin.flattened(values.shape).row_of(index)}, which does not fit 64 bits. "
        "Convert the column to text or to floats."
    )


def _stacked(rows: list[Any], kinds: set[type]) -> Array:
    """Returns `np.array(rows)`, but keeps masks, and makes no text of a NaN."""
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
        return np.ma.stack(rows)
    if list in kinds:
        objects = np.array(rows, object)
        if any(issubclass(k, str | bytes) for k in set(map(type, objects.flat))):
            return objects
    return np.array(rows)


def _members(origin: Origin, rows: Array) -> list[Column]:
    members = np.array(rows.tolist(), object).reshape(len(rows), -1).T
    return [from_objects(origin, member) for member in members]


def _from_datetimes(origin: Origin, values: Array) -> Column:
    offsets = [
        value.utcoffset() if isinstance(value, datetime.datetime) else None
        for value in values.flat
    ]
    zoned = np.array([offset is not None for offset in offsets])
    if not zoned.any():
        return Column(origin.name, values.astype("datetime64[us]"))
    if not zoned.all():
        flat = origin.flattened(values.shape)
        raise MixedZonesError(flat, zoned, lambda index: str(values.flat[index]))
    naive = [value.replace(tzinfo=None) for value in values.flat]
    wall = np.array(naive, "datetime64[us]").reshape(values.shape)
    utc = wall - np.array(offsets, "timedelta64[us]").reshape(values.shape)
    zone = values.flat[0].tzinfo
    is_shared = all(value.tzinfo is zone for value in values.flat)
    return Column(
        origin.name, utc, wall_clock=lambda: wall, zone=zone if is_shared else None
    )


def _by_row(missing: Array) -> Array | None:
    if not missing.any():
        return None
    return np.asarray(missing.any(axis=tuple(range(1, missing.ndim))))


def _is_missing(value: Any) -> bool:
    if isinstance(value, list | np.ndarray):
        return value is np.ma.masked
    # NaN and NaT differ from themselves, and pandas' NA will not say.
    equal = value == value
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def _uneven(origin: Origin, rows: Array) -> ValueError:
    shapes = [np.array(row, object).shape for row in rows]
    other = next((i for i, shape in enumerate(shapes) if shape != shapes[0]), 0)
    return ValueError(
        f"The rows of column {origin.name} differ in shape: {origin.has(0, rows[0])}, "
        f"and {origin.has(other, rows[other])}. If each is a row, pad them to one "
        "shape. If each is a whole series, join them, and pass key='key'. "
        'See "Other formats and types" in docs/files.md.'
    )


def _unreadable(origin: Origin, values: Array) -> TypeError:
    kinds = list(map(type, values.flat))
    names = sorted({kind.__name__ for kind in kinds})
    odd = next((i for i, kind in enumerate(kinds) if kind is not kinds[0]), 0)
    return TypeError(
        f"Column {origin.name} must hold numbers, text or times, all of one kind, but "
        f"holds {' and '.join(names)}: "
        f"{origin.flattened(values.shape).has(odd, values.flat[odd])}. "
        "Convert the column to one of those types."
    )
