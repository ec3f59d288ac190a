"""Sorts a table in memory, and finds its runs."""

import functools
from typing import Any

import numpy as np

from tf_sliding._columns import frames
from tf_sliding._columns.column import Array, Column
from tf_sliding._table.runs.layout import Boundaries, Layout, Sorting, Sources
from tf_sliding._table.runs.scanner import Markers, RunScanner
from tf_sliding._time import times

_SORT = "Sort the rows, or mark where times begin again with `start`."


def find(rows: frames.Source, boundaries: Boundaries) -> tuple[Layout, list[Column]]:
    """Returns the layout of the sorted rows, and the columns of the key."""
    scanner = RunScanner(rows.fields, boundaries, _SORT)
    # An empty column's type is an accident, so there is nothing to check.
    if not rows.num_rows:
        return scanner.layout(Sorting(0), Sources(np.empty(0, np.int64))), []

    keys = [rows.read(field) for field in scanner.keys]
    for key in keys:
        key.refuse_missing("Every row needs a key: drop or fill it.")
    key_values = [values for key in keys for values in key.identities()]
    time = times.parse(rows.read(scanner.time)) if scanner.time else None
    start = None
    if scanner.start:
        start = rows.read(scanner.start).booleans("start", rows.num_rows)
    # With a `start`, times may begin again, so they say nothing of the order.
    by_time = [time.values] if time and start is None else []
    sorting = _sort(rows.num_rows, key_values + by_time)
    key_changes = scanner.scan(Markers(key_values, start, time), sorting)
    scanner.end_table(rows.num_rows)
    ends = np.append(np.flatnonzero(key_changes) + 1, rows.num_rows)
    last_rows = ends - 1 if sorting.rows is None else sorting.rows[ends - 1]
    distinct = functools.partial(_tuples, [key.at(last_rows) for key in keys])
    return scanner.layout(sorting, Sources(ends, distinct if keys else None)), keys


def _tuples(keys: list[Column]) -> list[tuple[Any, ...]]:
    rows = np.arange(len(keys[0].values))
    return list(
        zip(*(part for key in keys for part in key.hashables(rows)), strict=True)
    )


def _sort(num_rows: int, criteria: list[Array]) -> Sorting:
    as_given = Sorting(num_rows)
    tied = np.ones(num_rows - 1, bool)
    for values in criteria:
        for steps, rows in as_given.steps():
            before, after = values[rows][:-1], values[rows][1:]
            if (tied[steps] & (after < before)).any():
                order = np.lexsort(criteria[::-1])
                # They are kept, for flags and positions.
                return Sorting(num_rows, order.astype(np.min_scalar_type(num_rows)))
            tied[steps] &= after == before
    return as_given
