"""Sorts a table in memory, and finds its runs."""

import ctypes
import functools
from collections.abc import Iterator

import numpy as np

from tf_sliding._data.columns import frames
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.fields import Field
from tf_sliding._data.times import date_columns, times
from tf_sliding._data.times.times import Parser
from tf_sliding._runtime import loader
from tf_sliding._table.runs.finder import RunFinder, keys_at, with_keys
from tf_sliding._table.runs.layout import Boundaries, Layout, Sorting, Sources
from tf_sliding._table.runs.scanner import RunScanner

_SORT = "Sort the rows, or mark where times begin again with `start`."


class MemoryRuns(RunFinder):
    """It keeps the key and the time, so let go of it before the fields are copied."""

    def __init__(self, rows: frames.Frame) -> None:
        self._rows, self.fields = rows, rows.fields
        self._keys: list[Column] = []
        self._times: dict[tuple[Field, Parser], Column] = {}

    def scan(self, boundaries: Boundaries) -> Layout:
        rows, scanner = self._rows, RunScanner(self.fields, boundaries, _SORT)
        # An empty column's type is an accident, so there is nothing to check.
        if not rows.num_rows:
            return scanner.layout(Sorting(0), Sources(np.empty(0, np.int64)))

        self._keys = keys = [rows.read(field) for field in scanner.keys]
        for key in keys:
            key.refuse_missing("Every row needs a key: drop or fill it.")
        key_values = [values for key in keys for values in key.identities()]
        time = self._read_times(scanner.time, times.parse) if scanner.time else None
        start = None
        if scanner.start:
            start = rows.read(scanner.start).booleans("start", rows.num_rows)
        # With a `start`, times may begin again, so they say nothing of the order.
        by_time = [time.values] if time and start is None else []
        sorting = _sort(rows.num_rows, key_values + by_time)
        key_changes = scanner.scan(key_values, start, time, sorting)
        scanner.end_series(rows.num_rows)
        ends = np.append(np.flatnonzero(key_changes) + 1, rows.num_rows)
        lasts = [key.at(sorting.row(ends - 1)) for key in keys]
        distinct = functools.partial(keys_at, lasts, slice(None))
        return scanner.layout(sorting, Sources(ends, distinct if keys else None))

    def date_fields(self) -> list[date_columns.Reading]:
        rows = self._rows
        fields = [*self.fields.leaves, *rows.unnamed_levels]
        fields = [field for field in fields if not field.value.is_numeric]
        return date_columns.find(fields, rows.read_head, rows.num_rows)

    def times(self, field: Field, layout: Layout, parse: Parser) -> Iterator[Column]:
        for places in layout.sorting.blocks():
            time = self._read_times(field, parse)
            yield times.take(time, layout.sorting.row(places))

    def name_rows(self, layout: Layout, first: int, second: int) -> str:
        return f"rows {layout.sorting.row(first)} and {layout.sorting.row(second)}"

    def describe(self, row: int) -> str:
        """Returns a phrase for one row, with its key."""
        return f"row {row}{with_keys(self._keys, row)}"

    def _read_times(self, field: Field, parse: Parser) -> Column:
        if (field, parse) not in self._times:
            self._times = {(field, parse): parse(self._rows.read(field))}
        return self._times[field, parse]


def _sort(num_rows: int, criteria: list[Array]) -> Sorting:
    tied = np.ones(num_rows - 1, bool)
    for values in criteria:
        if (tied & (values[1:] < values[:-1])).any():
            # A stable sort keeps what ascends already, as the times of a log do.
            ascends = (criteria[-1][1:] >= criteria[-1][:-1]).all()
            order = _stable_order(criteria[:-1] if ascends else criteria)
            # They are kept, for flags and positions.
            narrow = np.min_scalar_type(num_rows)
            return Sorting(num_rows, order.astype(narrow, copy=False))
        tied &= values[1:] == values[:-1]
    return Sorting(num_rows)


def _stable_order(criteria: list[Array]) -> Array:
    count = len(criteria[0])
    if len(criteria) > 1 or criteria[0].dtype != np.uint16 or count >= 2**32:
        return np.lexsort(criteria[::-1])
    # NumPy would take two passes over such codes, with indexes of twice the size.
    codes, order = criteria[0].copy(), np.empty(count, np.uint32)
    scratch = np.zeros(2**16 + 1, np.uint32)
    sort = loader.functions().TfSlidingSortCodes
    sort(codes.ctypes, ctypes.c_uint32(count), scratch.ctypes, order.ctypes)
    return order
