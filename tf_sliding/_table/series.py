"""Reads a column from pandas, Polars or PyArrow, or else through NumPy."""

import dataclasses
import datetime
import zoneinfo
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from tf_sliding._table import arrays, clocks
from tf_sliding._table.columns import Array, Column, Origin

# pandas' names for the kinds of index, or of categories, that are times.
TIME_KINDS = ("date", "datetime", "datetime64", "timedelta", "timedelta64", "period")


def read(name: str, data: Any) -> Column:
    """Reads a pandas, Polars or PyArrow series, or anything that NumPy can."""
    origin = Origin(name)
    pandas, pyarrow = nw.dependencies.get_pandas(), nw.dependencies.get_pyarrow()
    if pandas and isinstance(
        data, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        # NumPy would drop their zones, and round integers that have gaps.
        data = _plain_pandas(pandas.Series(data, copy=False), pandas)
        if isinstance(data.dtype, pandas.PeriodDtype):
            return dataclasses.replace(read(name, data.dt.to_timestamp()), periods=True)
        if isinstance(data.dtype, pandas.ArrowDtype):
            data = pyarrow.array(data)
    if pyarrow and isinstance(data, pyarrow.Array | pyarrow.ChunkedArray):
        data = _plain_arrow(pyarrow.chunked_array(data), pyarrow)
    series = nw.from_native(data, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_series(origin, series)
    return arrays.from_array(origin, np.asanyarray(data))


def _plain_pandas(series: Any, pandas: Any) -> Any:
    if isinstance(series.dtype, pandas.CategoricalDtype):
        categories = series.dtype.categories
        if categories.inferred_type in TIME_KINDS:
            return series.astype(categories.dtype)
    return series


def _plain_arrow(array: Any, pyarrow: Any) -> Any:
    """Decodes the types that Arrow's own functions, or narwhals, take amiss."""
    views = {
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
        # NumPy's own text is as wide as its longest entry, and drops a last NUL.
        return arrays.from_labels(
            origin, series, lambda block: np.asarray(block.to_native(), object)
        )
    column = arrays.from_array(origin, series.to_numpy())
    if isinstance(series.dtype, nw.Datetime) and (zone := series.dtype.time_zone):
        return dataclasses.replace(
            column, wall_clock=lambda: _wall_clock(series, column.values, zone)
        )
    if isinstance(series.dtype, nw.Struct):
        names = [field.name for field in series.dtype.fields]
        return dataclasses.replace(
            column,
            members=lambda: [
                _from_series(origin, series.struct.field(n)) for n in names
            ],
        )
    return column


def _wall_clock(series: nw.Series[Any], utc: Array, zone: str) -> Array:
    if zone.startswith(("+", "-")):
        # Older releases of PyArrow write such a zone, but cannot apply it.
        offset = (
            datetime.datetime.strptime(zone, "%z").utcoffset() or datetime.timedelta()
        )
        return clocks.in_zone(utc, datetime.timezone(offset))
    # Each library's rules for a named zone end in some year, Arrow's in 2037.
    try:
        return clocks.in_zone(utc, zoneinfo.ZoneInfo(zone))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):  # As for "UTC+01:00".
        return series.dt.replace_time_zone(None).to_numpy()
