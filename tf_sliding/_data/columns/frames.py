"""Finds the columns of a table, of whichever library, without reading them."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping, Set, Sized
from typing import Any, NoReturn

import narwhals.stable.v2 as nw
import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import extensions, series
from tf_sliding._data.columns.column import Column
from tf_sliding._data.fields import Field, Fields


@dataclasses.dataclass(frozen=True)
class _Unread:
    get: Callable[[], Any]
    num_rows: int
    index: Any
    mapped_bytes: int  # Its size if it is a memmap, and otherwise 0.

    @property
    def is_numeric(self) -> bool:
        """Whether its type shows that, with no value read."""
        with contextlib.suppress(ValueError):  # Several columns have its name.
            dtype = getattr(self.get(), "dtype", None)
            return getattr(dtype, "kind", "O") in "biufc"
        return False


class Frame:
    """A table's fields, and the way to read each."""

    def __init__(self, table: Any) -> None:
        # The labels of the rows, if the table is made of pandas objects.
        self.index: Any = None
        if (own := _frame_columns(table)) is not None:
            self.fields = self._with_index(table, own, own)
        elif nw.dependencies.is_pandas_series(table):
            field = _field(lambda: table, table)
            self.fields = self._with_index(table, {table.name: field}, field)
        else:
            first = table[0] if isinstance(table, list) and table else None
            advice = ""
            if isinstance(first, Mapping):
                advice = " For a list of records, pass: pd.DataFrame(table)"
            self.fields = Fields(_array_columns(table), advice=advice)
            self._check_indexes()
        lengths = {field.value.num_rows: field for field in self.fields.leaves}
        if len(lengths) > 1:
            found = " and ".join(f"{field} has {n}" for n, field in lengths.items())
            raise ValueError(f"All columns need the same number of rows, but {found}.")
        self.num_rows = next(iter(lengths), 0)

    def read(self, field: Field) -> Column:
        """Reads a column. Nothing is cached, so that only one is copied at a time."""
        return series.read(name_of(field), field.value.get())

    def read_head(self, field: Field, count: int) -> Column:
        """Reads the first rows of a column."""
        data = field.value.get()
        return series.read(name_of(field), getattr(data, "iloc", data)[:count])

    @functools.cached_property
    def unnamed_levels(self) -> list[Field]:
        """The levels of a pandas index that are no fields."""
        fields = {field.path for field in self.fields.leaves}
        return [
            dataclasses.replace(field, path=("index" if name is None else name,))
            for name, field in _levels(self.index)
            if name is None or (name,) not in fields
        ]

    def _with_index(self, table: Any, own: dict[Any, Field], whole_row: Any) -> Fields:
        index = self.index = index_of(table)
        if index is None:
            return Fields(own, whole_row)
        levels = {name: field for name, field in _levels(index) if name is not None}
        advice = ""
        if index.name is None and index.inferred_type in series.TIME_KINDS:
            advice = (
                " The index is a field too once it has a name: pass "
                "`table.rename_axis('time')` and `time='time'`, say."
            )
        return Fields(levels | own, whole_row, advice)

    def _check_indexes(self) -> None:
        distinct: dict[Field, Any] = {}
        for field in self.fields.leaves:
            index = field.value.index
            if index is None or any(map(index.equals, distinct.values())):
                continue
            for other, other_index in distinct.items():
                if difference := reordering(other_index, index):
                    raise ValueError(
                        f"Column {field} has the index of {other} in another order: "
                        f"{difference}. Columns are joined by position, so align them "
                        "first, as `pd.DataFrame(table)` does."
                    )
            distinct[field] = index
        self.index = next(iter(distinct.values()), None)


def _levels(index: Any) -> list[tuple[Any, Field]]:
    return [
        (name, _field(functools.partial(index.get_level_values, level), index))
        for level, name in enumerate(() if index is None else index.names)
    ]


def name_of(field: Field) -> str:
    """Returns what messages call the column of `field`."""
    return str(field) if field.path else "`...`"


def reordering(index: Any, other: Any) -> str | None:
    """Says where they first differ, if two pandas indexes differ only in order."""
    if index is None or other is None or index.equals(other):
        return None
    if (len(index), index.nlevels) != (len(other), other.nlevels):
        return None
    if not (index.isin(other).all() and other.isin(index).all()):
        return None
    differs = np.asarray(
        index.unique().get_indexer(index) != index.unique().get_indexer(other)
    )
    if not differs.any():
        return None
    row = int(differs.argmax())
    return f"row {row} is labelled {other[row]}, not {index[row]}"


def index_of(data: Any) -> Any:
    """Returns the index of a pandas frame or series, and otherwise None."""
    is_frame = nw.dependencies.is_pandas_like_dataframe(data)
    is_series = nw.dependencies.is_pandas_like_series(data)
    return data.index if is_frame or is_series else None


def _frame_columns(table: Any) -> dict[Any, Field] | None:
    """Goes by position where names may repeat, which narwhals refuses."""
    pyarrow = nw.dependencies.get_pyarrow()
    if nw.dependencies.is_pandas_like_dataframe(table):
        return _by_name(table.columns, lambda i: table.iloc[:, i], table)
    if pyarrow and isinstance(table, pyarrow.Table | pyarrow.RecordBatch):
        return _by_name(
            table.schema.names,
            lambda i: extensions.with_periods(table.column(i), table.field(i)),
            table,
        )
    frame = nw.from_native(table, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("`table` must be in memory. Call `collect()` on a lazy one.")
    if not isinstance(frame, nw.DataFrame):
        return None
    names = frame.columns
    return _by_name(
        names, lambda i: frame.get_column(names[i]).to_native(), range(len(frame))
    )


def _by_name(names: Any, get: Callable[[int], Any], rows: Sized) -> dict[Any, Field]:
    def refuse(name: Any) -> NoReturn:
        raise ValueError(
            f"Several columns are called {name!r}. Rename or drop all but one."
        )

    fields: dict[Any, Field] = {}
    for position, name in enumerate(names):
        read = (
            functools.partial(refuse, name)
            if name in fields
            else functools.partial(get, position)
        )
        fields[name] = _field(read, rows)
    return fields


def _field(get: Callable[[], Any], rows: Sized) -> Field:
    mapped = rows.nbytes if isinstance(rows, np.memmap) and rows.filename else 0
    return Field(_Unread(get, len(rows), index_of(rows), mapped))


def _array_columns(table: Any) -> Any:
    if isinstance(table, Mapping):
        return {name: _array_columns(value) for name, value in table.items()}
    if isinstance(table, tuple) and not any(map(np.isscalar, table)):
        return getattr(table, "_make", tuple)(map(_array_columns, table))
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _array_columns({name: table[name] for name in table.dtype.names})
    series.refuse_symbolic("`table`, or a column of it,", table)
    # `np.ndim` would convert a series, and make Polars text as wide as its longest.
    has_rows = isinstance(table, Sized) and getattr(table, "ndim", 1) != 0
    if isinstance(table, tf.data.Dataset):
        raise TypeError(
            "`table` is a tf.data.Dataset. Use `dataset.apply(windows(select))`."
        )
    if not has_rows or isinstance(table, str | bytes | Set):
        raise TypeError(
            "`table` must be a pandas, Polars or PyArrow table, an array or a dict "
            f"of arrays, but holds {table!r}."
        )
    if isinstance(table, list | tuple):
        # NumPy alone would turn a None or NaN among texts into the text "nan".
        return _field(lambda: np.fromiter(table, object), table)
    return _field(lambda: table, table)
