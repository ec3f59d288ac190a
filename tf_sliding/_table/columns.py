"""Reads one column, however it is held, into NumPy."""

import dataclasses
import datetime
import decimal
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import numpy.typing as npt
import tensorflow as tf

Array = npt.NDArray[Any]

# Work on this many rows at a time, so that temporary arrays stay small.
BLOCK_ROWS = 1 << 16


@dataclasses.dataclass(frozen=True)
class Column:
    """A column whose `values` sort as its entries do."""

    name: str
    # Numbers, booleans, durations, times in UTC, or indices into `labels`.
    values: Array
    # For each row, whether it lacks a value. None if no row does.
    missing: Array | None = None
    # The distinct texts or categories, in order.
    labels: list[Any] | None = None
    # For times in a zone, returns what its clocks showed.
    wall_clock: Callable[[], Array] | None = None
    # The decimals or integers that `values` holds as floats, and so may round.
    unrounded: Array | None = None
    # For rows whose members `values` holds in one type, returns each in its own.
    members: Callable[[], list["Column"]] | None = None

    def identities(self) -> list[Array]:
        """Returns vectors that together sort and tie exactly as the rows do."""
        if self.members:
            return [each for member in self.members() for each in member.identities()]
        values = self.values
        if self.unrounded is not None:
            blocks = _blocks(self.unrounded.ravel())
            values = _from_labels(self.name, values.shape, blocks).values
        return list(values.reshape(len(values), -1).T)

    def entry(self, row: int) -> str:
        """Returns one entry, for a message."""
        value = self.values[row]
        return (
            repr(self.labels[value]) if self.labels and not value.ndim else str(value)
        )

    def booleans(self, role: str, num_rows: int) -> Array:
        """Returns one boolean for each row, for the argument `role`."""
        values = self.values
        self.refuse_missing(f"`{role}` must be true or false for every row.")
        if values.size and (values.dtype != bool or self.labels is not None):
            found = "text" if self.labels is not None else values.dtype
            raise TypeError(f"`{role}` must be boolean, but {self.name} is {found}.")
        if len(values) != num_rows or values.size != num_rows:
            raise ValueError(
                f"`{role}` needs one boolean for each of the {num_rows} rows, got "
                f"shape {values.shape}."
            )
        return values.reshape(num_rows).astype(bool, copy=False)

    def refuse_missing(self, advice: str) -> None:
        """Raises if any row lacks a value."""
        if self.missing is not None:
            row = int(self.missing.argmax())
            raise ValueError(f"Column {self.name} has no value in row {row}. {advice}")


def read(name: str, data: Any) -> Column:
    """Reads a pandas, Polars or PyArrow series, or anything that NumPy can."""
    pandas = nw.dependencies.get_pandas()
    if pandas and isinstance(data, pandas.Index | pandas.api.extensions.ExtensionArray):
        # NumPy would drop their zones, and round integers that have gaps.
        data = pandas.Series(data, copy=False)
    series = nw.from_native(data, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_series(name, series)
    if np.ma.is_masked(data):
        missing = np.ma.getmaskarray(data)
        return _with_holes(_from_array(name, data.compressed()), missing)
    return _from_array(name, np.asarray(data))


def from_objects(name: str, values: Array) -> Column:
    """Reads Python objects of one kind, none of them missing."""
    kinds = set(map(type, values.flat))

    def all_are(kind: Any) -> bool:
        return all(issubclass(each, kind) for each in kinds)

    if all_are(str) or all_are(bytes):
        return _from_labels(name, values.shape, _blocks(values.ravel()))
    if all_are(datetime.date):
        nanoseconds = (getattr(value, "nanosecond", 0) for value in values.flat)
        return with_nanoseconds(_from_datetimes(name, values), nanoseconds)
    if all_are(datetime.timedelta):
        durations = Column(name, values.astype("timedelta64[us]"))
        nanoseconds = (getattr(value, "nanoseconds", 0) for value in values.flat)
        return with_nanoseconds(durations, nanoseconds)
    if all_are(decimal.Decimal):
        return _rounded(name, values.astype(np.float64), values)
    if all_are(numbers.Number | np.generic | list | np.ndarray):
        try:
            array = np.array(values.tolist())
        except ValueError as error:
            raise ValueError(f"The rows of column {name} differ in shape.") from error
        has_integers = any(issubclass(kind, numbers.Integral) for kind in kinds)
        if array.dtype.kind == "f" and array.shape == values.shape and has_integers:
            return _rounded(name, array, values)
        if array.dtype.kind == "f" and array.ndim > values.ndim:
            return dataclasses.replace(
                _from_array(name, array), members=lambda: _list_members(name, values)
            )
        if array.dtype != object or array.ndim > values.ndim:
            return _from_array(name, array)
        if all_are(int):
            raise TypeError(
                f"Column {name} holds {max(values.flat, key=abs)}, which does not "
                "fit 64 bits. Convert the column to text or to floats."
            )
    raise _unreadable(name, kinds)


def with_nanoseconds(column: Column, nanoseconds: Iterable[int]) -> Column:
    """Adds to each time its part below a microsecond, which `datetime` lacks."""
    extra = np.fromiter(nanoseconds, np.int64).reshape(column.values.shape)
    most_microseconds = np.iinfo(np.int64).max // 1000
    if not extra.any() or abs(column.values.view(np.int64)).max() >= most_microseconds:
        return column
    parts, wall_clock = extra.view("timedelta64[ns]"), column.wall_clock
    return Column(
        column.name,
        column.values + parts,
        wall_clock=(lambda: wall_clock() + parts) if wall_clock else None,
    )


def _rounded(name: str, floats: Array, unrounded: Array) -> Column:
    return dataclasses.replace(_from_array(name, floats), unrounded=unrounded)


def _list_members(name: str, rows: Array) -> list[Column]:
    members = np.array(rows.tolist(), object).reshape(len(rows), -1).T
    return [from_objects(name, member) for member in members]


def _from_series(name: str, series: nw.Series[Any]) -> Column:
    if series.dtype.is_float():
        return _from_array(name, series.to_numpy())
    if series.null_count():
        present = _from_series(name, series.drop_nulls())
        return _with_holes(present, series.is_null().to_numpy())
    if series.dtype in (nw.String, nw.Categorical, nw.Enum):
        blocks = (block.to_numpy() for block in _blocks(series))
        return _from_labels(name, series.shape, blocks)
    column = _from_array(name, series.to_numpy())
    if isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone:
        return dataclasses.replace(
            column, wall_clock=lambda: series.dt.replace_time_zone(None).to_numpy()
        )
    if isinstance(series.dtype, nw.Struct):
        names = [field.name for field in series.dtype.fields]
        return dataclasses.replace(
            column,
            members=lambda: [_from_series(name, series.struct.field(n)) for n in names],
        )
    return column


def _from_array(name: str, values: Array) -> Column:
    if values.ndim == 0:
        raise ValueError(f"Column {name} needs an axis of rows, got {values!r}.")
    kind = values.dtype.kind
    if kind in "SUT":
        return _from_labels(name, values.shape, _blocks(values.ravel()))
    if kind == "O":
        missing = np.fromiter(map(_is_missing, values.flat), bool).reshape(values.shape)
        if missing.any():
            present = from_objects(name, values[~missing])
            # Among numbers, as to NumPy, a NaN makes floats of them all.
            if (
                present.labels is None
                and present.values.dtype.kind in "biu"
                and any(isinstance(v, float) for v in values[missing])
            ):
                present = Column(name, present.values.astype(np.float64))
            return _with_holes(present, missing)
        return from_objects(name, values)
    if kind == "M" and np.datetime_data(values.dtype)[0] in "YM":
        values = values.astype("datetime64[D]")  # Months differ in length.
    if kind == "V" and values.dtype != tf.bfloat16.as_numpy_dtype:
        raise _unreadable(name, {values.dtype.type})
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    # NaN and NaT spread to the minimum, which takes no memory to find.
    if kind in "biu" or not values.size or (least := values.min()) == least:
        return Column(name, values)
    return Column(name, values, _by_row(values != values))


def _from_labels(name: str, shape: tuple[int, ...], blocks: Iterable[Array]) -> Column:
    """Numbers the distinct entries, looking up only those unlike the one before."""
    size = int(np.prod(shape))
    codes = np.empty(size, np.min_scalar_type(size))
    found: dict[Any, int] = {}
    done = 0
    for block in blocks:
        heads = np.flatnonzero(np.append(True, block[1:] != block[:-1]))
        head_codes = [found.setdefault(v, len(found)) for v in block[heads].tolist()]
        lengths = np.diff(heads, append=len(block))
        codes[done : done + len(block)] = np.repeat(head_codes, lengths)
        done += len(block)
    try:
        labels = sorted(found)
    except TypeError as error:
        raise _unreadable(name, set(map(type, found))) from error
    ranks = np.argsort([found[label] for label in labels]).astype(codes.dtype)
    for block in _blocks(codes):
        block[:] = ranks[block]
    return Column(name, codes.reshape(shape), labels=labels)


def _from_datetimes(name: str, values: Array) -> Column:
    offsets = [
        value.utcoffset() if isinstance(value, datetime.datetime) else None
        for value in values.flat
    ]
    zoned = np.array([offset is not None for offset in offsets])
    if not zoned.any():
        return Column(name, values.astype("datetime64[us]"))
    if not zoned.all():
        raise MixedZonesError(name, zoned, lambda row: str(values.flat[row]))
    naive = [value.replace(tzinfo=None) for value in values.flat]
    wall = np.array(naive, "datetime64[us]").reshape(values.shape)
    utc = wall - np.array(offsets, "timedelta64[us]").reshape(values.shape)
    return Column(name, utc, wall_clock=lambda: wall)


class MixedZonesError(ValueError):
    """Some times have a zone and some have none, so their order is unknown."""

    def __init__(self, name: str, zoned: Array, entry: Callable[[int], str]) -> None:
        row = int((zoned != zoned[0]).argmax())
        super().__init__(
            f"Column {name} mixes times with and without a zone: row 0 is "
            f"{entry(0)}, and row {row} is {entry(row)}."
        )
        self.zoned = zoned


def _with_holes(present: Column, missing: Array) -> Column:
    """Spreads the entries that are present over all rows."""
    shape = missing.shape + present.values.shape[1:]
    values = np.zeros(shape, present.values.dtype)
    if values.dtype.kind in "fc":
        values.fill(np.nan)
    values[~missing] = present.values
    if present.missing is not None:
        missing = missing.copy()
        missing[~missing] = present.missing
    return Column(present.name, values, _by_row(missing), present.labels)


def _by_row(missing: Array) -> Array | None:
    if not missing.any():
        return None
    return (
        missing
        if missing.ndim == 1
        else np.asarray(missing.reshape(len(missing), -1).any(axis=1))
    )


def _is_missing(value: Any) -> bool:
    if isinstance(value, list | np.ndarray):
        return False
    # NaN and NaT differ from themselves, and pandas' NA will not say.
    equal = value == value
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)


def _blocks(rows: Any) -> Iterator[Any]:
    return (rows[i : i + BLOCK_ROWS] for i in range(0, len(rows), BLOCK_ROWS))


def _unreadable(name: str, kinds: set[type]) -> TypeError:
    return TypeError(
        f"Column {name} must hold numbers, text or times, all of one kind, but "
        f"holds {' and '.join(sorted(kind.__name__ for kind in kinds))}."
    )
