"""Reads a column from pandas, Polars or PyArrow, or else through NumPy."""

import bisect
import contextlib
import dataclasses
import datetime
import itertools
import zoneinfo
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import arrays, extensions, units
from tf_sliding._data.columns.column import Array, Column, Origin, blocks

# pandas' names for the kinds of index, or of categories, that are times.
TIME_KINDS = ("date", "datetime", "datetime64", "timedelta", "timedelta64", "period")
# No zone has changed its clocks and changed them back in less.
_SECONDS_BETWEEN_PROBES = 4 * 86_400
# What `datetime` can hold, with room for a probe and an offset on either side.
_PROBED = np.array(["0001-01-09", "9999-12-21"], "datetime64[s]").view(np.int64)


def read(name: str, data: Any) -> Column:
    """Reads a pandas, Polars or PyArrow series, or anything that NumPy can."""
    refuse_symbolic(name, data)
    origin = Origin(name)
    pandas, pyarrow = nw.dependencies.get_pandas(), nw.dependencies.get_pyarrow()
    if pandas and isinstance(
        data, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        # Such a column is a plain array, and narwhals would cost more than reading it.
        if isinstance(data.dtype, np.dtype) and data.dtype.kind in "biufmM":
            return arrays.from_array(origin, data.to_numpy())
        # NumPy would drop their zones, and round integers that have gaps.
        data = pandas.Series(data, copy=False)
        categories = getattr(data.dtype, "categories", None)
        if categories is not None and categories.inferred_type in TIME_KINDS:
            data = data.astype(categories.dtype)
        if isinstance(data.dtype, pandas.PeriodDtype):
            return dataclasses.replace(read(name, data.dt.to_timestamp()), periods=True)
        if isinstance(data.array, pandas.arrays.ArrowExtensionArray):
            data = pyarrow.array(data)
        elif pyarrow and pandas.api.types.infer_dtype(data, skipna=False) == "string":
            with contextlib.suppress(UnicodeEncodeError):  # As for a lone surrogate.
                data = pyarrow.array(data, pyarrow.large_string())
    if nw.dependencies.is_polars_series(data) and hasattr(data.dtype, "ext_name"):
        table = data.to_frame().to_arrow()
        return read(name, extensions.with_periods(table[0], table.field(0)))
    if pyarrow and isinstance(data, pyarrow.Array | pyarrow.ChunkedArray):
        field = pyarrow.field(name, data.type)
        if extensions.period_frequency(field):
            return read(name, extensions.with_periods(data, field))
        if isinstance(data.type, pyarrow.FixedShapeTensorType):
            flat = read(name, data.cast(data.type.storage_type))
            tensors = extensions.as_tensors(flat.values, data.type)
            return dataclasses.replace(flat, values=tensors)
        data = _plain_arrow(pyarrow.chunked_array(data), pyarrow)
    series = nw.from_native(data, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_series(origin, series)
    return arrays.from_array(origin, np.asanyarray(data))


def refuse_symbolic(name: str, data: Any) -> None:
    """Refuses a tensor of a graph, whose values are not known yet."""
    if tf.is_symbolic_tensor(data):
        raise TypeError(
            f"{name} is a symbolic tensor, as inside a tf.function, but a table is "
            "sorted and counted at the call, which needs its values. Build the table "
            "outside the function, or apply `windows` to a stream of its rows: "
            "tf.data.Dataset.from_tensor_slices(table)"
        )


def _plain_arrow(array: Any, pyarrow: Any) -> Any:
    """Decodes the types that Arrow's own functions, or narwhals, take amiss."""
    views = {
        pyarrow.string(): pyarrow.large_string(),  # Its dictionary may exceed 2 GiB.
        pyarrow.string_view(): pyarrow.large_string(),
        pyarrow.binary_view(): pyarrow.large_binary(),
    }
    if not pyarrow.types.is_dictionary(array.type):
        plain = next((to for view, to in views.items() if array.type == view), None)
        return array.cast(plain) if plain else array
    values = array.type.value_type
    if pyarrow.types.is_temporal(values):
        return array.cast(values)
    # Polars' indices are unsigned, which older releases of PyArrow cannot read.
    return array.cast(pyarrow.dictionary(pyarrow.int64(), views.get(values, values)))


def _from_series(origin: Origin, series: nw.Series[Any]) -> Column:
    if series.dtype.is_float():
        return arrays.from_array(origin, series.to_numpy())
    if series.null_count():
        missing = series.is_null().to_numpy()
        present = _from_series(origin.without(missing), series.drop_nulls())
        return arrays.with_holes(present, missing)
    if series.dtype in (nw.String, nw.Categorical, nw.Enum):
        # Below, the error for entries that cannot be sorted names the right row.
        with contextlib.suppress(TypeError):
            if series.dtype != nw.String or not series.implementation.is_pandas_like():
                return _from_labels(origin, series.to_native())
        # NumPy's own text is as wide as its longest entry, and drops a last NUL.
        return arrays.from_labels(origin, np.asarray(series.to_native(), object))
    column = arrays.from_array(origin, series.to_numpy())
    if isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone:
        zone = _zone(series.to_native(), series.dtype.time_zone)

        def wall_clock() -> Array:
            if zone is None:
                return series.dt.replace_time_zone(None).to_numpy()
            return _in_zone(column.values, zone)

        return dataclasses.replace(column, wall_clock=wall_clock, zone=zone)
    if isinstance(series.dtype, nw.Struct):
        names = [field.name for field in series.dtype.fields]
        return dataclasses.replace(
            column,
            members=lambda: [
                _from_series(origin, series.struct.field(n)) for n in names
            ],
        )
    return column


def _from_labels(origin: Origin, native: Any) -> Column:
    """Makes Python objects only of the distinct entries that the rows have."""
    if nw.dependencies.is_polars_series(native):
        distinct = np.asarray((texts := native.cast(str)).unique(), object)
        codes = texts.cast(nw.dependencies.get_polars().Enum(distinct)).to_physical()
    elif nw.dependencies.is_pyarrow_chunked_array(native):
        encoded = native.dictionary_encode().combine_chunks()
        codes, distinct = encoded.indices, encoded.dictionary
    else:
        codes, distinct = native.array.codes, native.array.categories
    ranks = np.zeros(len(distinct), np.min_scalar_type(len(distinct)))
    ranks[np.asarray(codes)] = 1  # Marks those in use, to begin with.
    used = np.flatnonzero(ranks)
    column = arrays.from_labels(origin, np.asarray(distinct.take(used), object))
    ranks[used] = column.values
    return dataclasses.replace(column, values=ranks[np.asarray(codes)])


def _zone(native: Any, name: str) -> datetime.tzinfo | None:
    """Returns the rules of a column's zone, or None if only its library has them."""
    # A fixed offset of pandas may have any name, even that of another zone.
    own = getattr(getattr(native, "dtype", None), "tz", None)
    if isinstance(own, datetime.timezone):
        return own
    try:
        if name.startswith(("+", "-")):
            # Older releases of PyArrow write such a zone, but cannot apply it.
            return datetime.datetime.strptime(name, "%z").tzinfo
        # Each library's rules for a named zone end in some year, Arrow's in 2037.
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):  # As for "UTC+01:00".
        return own if isinstance(own, datetime.tzinfo) else None


def _in_zone(utc: Array, zone: datetime.tzinfo) -> Array:
    """Returns the wall clock at each of some times, in seconds or a finer unit."""
    ticks, per_second = utc.view(np.int64), units.SECOND // units.tick(utc.dtype)
    first, last = np.clip(np.array([ticks.min(), ticks.max()]) // per_second, *_PROBED)
    changes, offsets = (
        np.array(seconds, np.int64) * per_second
        for seconds in _clock_changes(zone, int(first), int(last))
    )
    wall = ticks.copy()
    for block in blocks(wall):
        block += offsets[np.searchsorted(changes, block, side="right")]
    return wall.view(utc.dtype)


def _clock_changes(
    zone: datetime.tzinfo, first: int, last: int
) -> tuple[list[int], list[int]]:
    """Returns the seconds at which the clocks change, and the offsets around them."""

    def offset(second: int) -> datetime.timedelta:
        moment = datetime.datetime.fromtimestamp(second, zone)
        return moment.utcoffset() or datetime.timedelta()

    changes, offsets = [], [offset(first)]
    probes = [*range(first, last, _SECONDS_BETWEEN_PROBES), last]
    for before, after in itertools.pairwise(probes):
        while offset(after) != offsets[-1]:
            before += bisect.bisect_left(
                range(before, after), True, key=lambda s: offset(s) != offsets[-1]
            )
            changes.append(before)
            offsets.append(offset(before))
    return changes, [int(each.total_seconds()) for each in offsets]
