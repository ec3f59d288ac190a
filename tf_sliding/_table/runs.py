"""Puts a table's rows in order, and finds its runs."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._table import columns, source, times
from tf_sliding._table.columns import Array, Column


@dataclasses.dataclass(frozen=True)
class Order:
    """The sorted order of a table's rows."""

    num_rows: int
    # The row of the table at each place. None if the table is in order already.
    rows: Array | None = None

    def take(self, values: Array, places: slice = slice(None)) -> Array:
        """Returns the entries of a column that belong at `places`."""
        return values[places if self.rows is None else self.rows[places]]

    def blocks(self, row_size: int = 1) -> Iterator[slice]:
        """Yields all places, a block at a time."""
        rows = max(1, columns.BLOCK_ROWS // max(1, row_size))
        for begin in range(0, self.num_rows, rows):
            yield slice(begin, min(begin + rows, self.num_rows))

    def neighbours(self, values: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Yields places, the entries before them, and their own. Leaves out 0."""
        for block in self.blocks():
            begin = max(block.start, 1)
            entries = self.take(values, slice(begin - 1, block.stop))
            yield slice(begin, block.stop), entries[:-1], entries[1:]


@dataclasses.dataclass(frozen=True)
class Boundaries:
    """The arguments that say where runs start, as the user gave them."""

    key: Any
    time: Any
    max_gap: Any
    start: Any


def find(rows: source.Source, boundaries: Boundaries) -> tuple[Order, Array]:
    """Returns the order of the rows, and for each run the place after its last."""
    key_fields = rows.fields.find_all(boundaries.key)
    time_field = rows.fields.find_one(boundaries.time, "time")
    start_field = rows.fields.find_one(boundaries.start, "start")
    # An empty column's type is an accident, so there is nothing to check.
    if not rows.num_rows:
        return Order(0), np.empty(0, np.int64)
    return _find_in_columns(
        rows.num_rows,
        [rows.read(field) for field in key_fields],
        rows.read(time_field) if time_field else None,
        boundaries.max_gap,
        rows.read(start_field).booleans("start", rows.num_rows)
        if start_field
        else None,
    )


def _find_in_columns(
    num_rows: int,
    keys: list[Column],
    time: Column | None,
    max_gap: Any,
    start: Array | None,
) -> tuple[Order, Array]:
    for key in keys:
        key.refuse_missing("Every row needs a key.")
    time = time and times.parse(time)
    key_values = [values for key in keys for values in key.identities()]
    # With a `start`, times may begin again, so they say nothing of the order.
    by_time = [time.values] if time and start is None else []
    order = _sort(num_rows, key_values + by_time)

    starts = np.zeros(num_rows, bool) if start is None else order.take(start).copy()
    for values in key_values:
        for places, before, after in order.neighbours(values):
            starts[places] |= before != after
    if time:
        _check_increasing(order, time, starts, bool(keys))
    if time and max_gap is not None:
        rule = times.gap_rule(time, max_gap)
        for places, before, after in order.neighbours(rule.times):
            starts[places] |= rule.is_gap(before, after)
    starts[0] = False
    return order, np.append(np.flatnonzero(starts), num_rows)


def _sort(num_rows: int, criteria: list[Array]) -> Order:
    as_given = Order(num_rows)
    tied = np.ones(num_rows, bool)
    for values in criteria:
        for places, before, after in as_given.neighbours(values):
            if (tied[places] & (after < before)).any():
                return Order(num_rows, np.lexsort(criteria[::-1]))
            tied[places] &= after == before
    return as_given


def _check_increasing(order: Order, time: Column, starts: Array, keyed: bool) -> None:
    stalled = np.zeros(order.num_rows, bool)
    for block, before, after in order.neighbours(time.values):
        stalled[block] = (after <= before) & ~starts[block]
    places = np.flatnonzero(stalled)
    if not len(places):
        return
    rows = order.take(np.arange(order.num_rows))
    place = places[rows[places].argmin()]
    earlier, row = rows[place - 1], rows[place]
    advice = "" if keyed else " If the table holds several series, name their `key`."
    raise ValueError(
        f"Column {time.name} must increase within a series, but row {row} has "
        f"{time.entry(row)}, and row {earlier} before it has {time.entry(earlier)}."
        + advice
    )
