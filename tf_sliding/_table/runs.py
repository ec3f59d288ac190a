"""Puts a table's rows in order, and finds its runs."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._table import columns, gap_finder, gaps, source, times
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

    def steps(self) -> Iterator[tuple[slice, slice]]:
        """Yields the places but 0 in blocks, each alone and with the one before it."""
        for block in self.blocks():
            begin = max(block.start, 1)
            yield slice(begin, block.stop), slice(begin - 1, block.stop)

    def neighbours(self, values: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Yields places, the entries before them, and their own. Leaves out 0."""
        for places, with_previous in self.steps():
            entries = self.take(values, with_previous)
            yield places, entries[:-1], entries[1:]

    def row(self, place: int) -> int:
        """Returns the row of the table at one place."""
        return int(place if self.rows is None else self.rows[place])


@dataclasses.dataclass(frozen=True)
class Boundaries:
    """The arguments that say where runs start, as the user gave them."""

    key: Any
    time: Any
    max_gap: Any
    start: Any
    allow_ties: bool


@dataclasses.dataclass(frozen=True)
class Layout:
    """How a table's rows fall into series, and those into runs."""

    order: Order
    # For each run and each series, the place after its last row.
    run_ends: Array
    series_ends: Array


def find(rows: source.Source, boundaries: Boundaries) -> tuple[Layout, list[Column]]:
    """Returns the layout of the sorted rows, and the columns of the key."""
    key_fields = rows.fields.find_all(boundaries.key)
    time_field = rows.fields.find_one(boundaries.time, "time")
    start_field = rows.fields.find_one(boundaries.start, "start")
    num_rows = rows.num_rows
    # An empty column's type is an accident, so there is nothing to check.
    if not num_rows:
        return Layout(Order(0), np.empty(0, np.int64), np.empty(0, np.int64)), []

    keys = [rows.read(field) for field in key_fields]
    for key in keys:
        key.refuse_missing("Every row needs a key: drop or fill it.")
    key_values = [values for key in keys for values in key.identities()]
    time = times.parse(rows.read(time_field)) if time_field else None
    # With a `start`, times may begin again, so they say nothing of the order.
    by_time = [time.values] if time and not start_field else []
    order = _sort(num_rows, key_values + by_time)

    starts = np.zeros(num_rows, bool)
    if start_field:
        starts |= order.take(rows.read(start_field).booleans("start", num_rows))
    for values in key_values:
        for places, before, after in order.neighbours(values):
            starts[places] |= before != after
    series_ends = _ends(starts)

    if time:
        _check_increasing(order, time, starts, boundaries)
    if time and boundaries.max_gap is not None:
        rule = gaps.rule(time, boundaries.max_gap)
        finder = gap_finder.GapFinder(boundaries.max_gap)
        for places, with_previous in order.steps():
            readings = [order.take(t, with_previous) for t in rule.times]
            starts[places] |= finder.find(rule, readings, starts[places])
        finder.warn_of_doubts(stacklevel=5)
    return Layout(order, _ends(starts), series_ends), keys


def _ends(starts: Array) -> Array:
    return np.append(np.flatnonzero(starts[1:]) + 1, len(starts))


def _sort(num_rows: int, criteria: list[Array]) -> Order:
    as_given = Order(num_rows)
    tied = np.ones(num_rows, bool)
    for values in criteria:
        for places, before, after in as_given.neighbours(values):
            if (tied[places] & (after < before)).any():
                rows = np.lexsort(criteria[::-1])
                # They are kept, for flags and positions.
                return Order(num_rows, rows.astype(np.min_scalar_type(num_rows)))
            tied[places] &= after == before
    return as_given


def _check_increasing(
    order: Order, time: Column, starts: Array, boundaries: Boundaries
) -> None:
    stalls = np.less if boundaries.allow_ties else np.less_equal
    stalled = np.zeros(order.num_rows, bool)
    for block, before, after in order.neighbours(time.values):
        stalled[block] = stalls(after, before) & ~starts[block]
    places = np.flatnonzero(stalled)
    if not len(places):
        return
    place = places[0 if order.rows is None else order.rows[places].argmin()]
    earlier, row = order.row(place - 1), order.row(place)
    advice = "Sort the rows, or mark where times begin again with `start`."
    if time.values[earlier] == time.values[row]:
        advice = "To keep equal times in the order given, pass allow_ties=True."
    if boundaries.key is None:
        advice += " If the table holds several series, name their `key`."
    raise ValueError(
        f"Column {time.name} must increase within a series, but row {row} has "
        f"{time.entry(row)}, and row {earlier} before it has {time.entry(earlier)}. "
        + advice
    )
