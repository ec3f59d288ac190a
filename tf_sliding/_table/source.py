"""Finds the columns of a table, of whichever library, without reading them."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sized
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from tf_sliding._selection.fields import Field, Fields
from tf_sliding._table import columns


@dataclasses.dataclass(frozen=True)
class _Unread:
    get: Callable[[], Any]
    num_rows: int


class Source:
    """A table's fields, and the way to read each."""

    def __init__(self, table: Any) -> None:
        frame = nw.from_native(table, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise TypeError(
                "`table` must be in memory. Call `collect()` on a lazy one."
            )
        if isinstance(frame, nw.DataFrame):
            own = {
                name: _field(functools.partial(frame.get_column, name), frame)
                for name in frame.columns
            }
            self.fields = Fields(_index_levels(frame) | own, own)
        elif nw.dependencies.is_pandas_series(table):
            series = _field(lambda: table, table)
            levels = _index_levels(nw.from_native(table, series_only=True))
            self.fields = Fields(levels | {table.name: series}, series)
        else:
            self.fields = Fields(_array_columns(table))
        lengths = {field.value.num_rows: field for field in self.fields.leaves}
        if len(lengths) > 1:
            found = " and ".join(f"{field} has {n}" for n, field in lengths.items())
            raise ValueError(f"All columns need the same number of rows, but {found}.")
        self.num_rows = next(iter(lengths), 0)

    def read(self, field: Field) -> columns.Column:
        """Reads a column. Nothing is cached, so that only one is copied at a time."""
        return columns.read(str(field) if field.path else "`...`", field.value.get())


def _field(get: Callable[[], Any], rows: Sized) -> Field:
    return Field(_Unread(get, len(rows)))


def _index_levels(data: nw.DataFrame[Any] | nw.Series[Any]) -> dict[Any, Field]:
    index = nw.maybe_get_index(data)
    return (
        {
            name: _field(functools.partial(index.get_level_values, level), index)
            for level, name in enumerate(index.names)
            if name is not None
        }
        if index is not None
        else {}
    )


def _array_columns(table: Any) -> Any:
    if isinstance(table, Mapping):
        return {name: _array_columns(value) for name, value in table.items()}
    if isinstance(table, tuple) and not any(map(np.isscalar, table)):
        return getattr(table, "_make", tuple)(map(_array_columns, table))
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _array_columns({name: table[name] for name in table.dtype.names})
    if not isinstance(table, list | tuple | range) and not np.ndim(table):
        raise TypeError(
            "`table` must be a pandas, Polars or PyArrow table, an array or a dict "
            f"of arrays, but holds {table!r}."
        )
    if isinstance(table, list | tuple):
        # NumPy alone would turn a None or NaN among texts into the text "nan".
        return _field(lambda: np.fromiter(table, object), table)
    return _field(lambda: table, table)
