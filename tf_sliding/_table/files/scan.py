"""Finds the runs of tables on disk, a block at a time. Nothing is sorted."""

import contextlib
import pathlib
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from tf_sliding._selection.fields import Field, Fields
from tf_sliding._table import clocks, columns, gap_finder, gaps, notices, runs, times
from tf_sliding._table.columns import Array, Column
from tf_sliding._table.files.opening import FileTable
from tf_sliding._table.files.stored import StoredField

_SORT = "Files are never sorted, so write the rows in order of key and time."


class Scan:
    """Takes the tables one after another, and numbers their rows through."""

    def __init__(self, fields: Fields, boundaries: runs.Boundaries) -> None:
        self._boundaries = boundaries
        self._keys = fields.find_all(boundaries.key)
        self._time = fields.find_one(boundaries.time, "time")
        self._start = fields.find_one(boundaries.start, "start")
        self.fields = [*self._keys, *filter(None, (self._time, self._start))]
        self.gaps = gap_finder.GapFinder(boundaries.max_gap)
        self._series_begins: list[Array] = []
        self._run_begins: list[Array] = []
        # For each key, the first row and the file of the latest table that has it.
        self._homes: dict[Hashable, tuple[int, pathlib.Path]] = {}
        self.num_rows = 0
        # Names the first key that several tables have.
        self.split_key: str | None = None

    def add(self, table: FileTable) -> None:
        """Reads the fields that mark runs, of a table that has rows."""
        self._series_begins.append(np.array([self.num_rows]))
        self._run_begins.append(np.array([self.num_rows]))
        if self._keys or self._time or self._start:
            for rows in columns.blocks(range(table.num_rows)):
                # With the row before it, a block holds each of its steps.
                self._add_block(table, slice(max(rows.start - 1, 0), rows.stop))
        self.num_rows += table.num_rows

    def layout(self) -> runs.Layout:
        """Returns the runs and the series of all tables."""
        run_ends, series_ends = (
            np.concatenate([*begins, [self.num_rows]], dtype=np.int64)[1:]
            for begins in (self._run_begins, self._series_begins)
        )
        return runs.Layout(runs.Order(self.num_rows), run_ends, series_ends)

    def describe(self, table: FileTable, row: int) -> str:
        """Returns a phrase for one row of `table`, with its key."""
        keys = [table.stored[key.path].read(slice(row, row + 1)) for key in self._keys]
        return f"row {row} of {table.path}{notices.with_keys(keys, 0)}"

    def _add_block(self, table: FileTable, rows: slice) -> None:
        def stored(field: Field) -> StoredField:
            return table.stored[field.path]

        count = rows.stop - rows.start
        keys = [_complete(stored(key), rows) for key in self._keys]
        starts = np.zeros(count, bool)
        starts[0] = rows.start == 0
        for values in (values for key in keys for values in key.identities()):
            starts[1:] |= values[1:] != values[:-1]
        if keys:
            self._check_keys_are_new(table, keys, np.flatnonzero(starts), rows.start)
        if self._start:
            start = _complete(stored(self._start), rows)
            with _naming(stored(self._start), rows):
                starts |= start.booleans("start", count)

        second_row = self.num_rows + rows.start + 1
        self._series_begins.append(second_row + np.flatnonzero(starts[1:]))
        if self._time:
            starts[1:] |= self._find_gaps(stored(self._time), rows, starts)
        self._run_begins.append(second_row + np.flatnonzero(starts[1:]))

    def _check_keys_are_new(
        self, table: FileTable, keys: list[Column], heads: Array, first_row: int
    ) -> None:
        parts = [part for key in keys for part in _hashables(key, heads)]
        here = (self.num_rows, table.path)
        for head, *identity in zip(heads.tolist(), *parts, strict=True):
            home = self._homes.get(tuple(identity))
            self._homes[tuple(identity)] = here
            if home is None or (self.split_key and home != here):
                continue
            named = " and ".join(f"{key.name} {key.entry(head)}" for key in keys)
            if home == here:
                raise ValueError(
                    f"The key {named} comes back in row {first_row + head} of "
                    f"{table.path}. {_SORT}"
                )
            self.split_key = f"The key {named} is in {home[1]} and in {table.path}"

    def _find_gaps(self, field: StoredField, rows: slice, starts: Array) -> Array:
        boundaries = self._boundaries
        time = _complete(field, rows)
        with _naming(field, rows):
            time = times.parse(time)
        before, after = time.values[:-1], time.values[1:]
        stalled = after < before if boundaries.allow_ties else after <= before
        if len(steps := np.flatnonzero(stalled & ~starts[1:])):
            step = int(steps[0])
            advice = _SORT
            if before[step] == after[step]:
                advice = "To keep equal times, pass allow_ties=True."
            if not self._keys:
                advice += " If the file holds several series, name their `key`."
            raise ValueError(
                f"Column {time.name} must increase within a series, but row "
                f"{rows.start + step + 1} of {field.file.path} has "
                f"{time.entry(step + 1)}, after {time.entry(step)}. {advice}"
            )
        if boundaries.max_gap is None:
            return np.zeros(len(after), bool)
        with _naming(field, rows):
            rule = gaps.rule(time, boundaries.max_gap)
        return self.gaps.find(rule, rule.times, starts[1:])


def _complete(field: StoredField, rows: slice) -> Column:
    with _naming(field, rows):
        column = field.read(rows)
    if column.missing is not None:
        raise columns.no_value(
            f"{field.name} of {field.file.path}",
            rows.start + int(column.missing.argmax()),
            "Every row needs its key, time and start: drop or fill it.",
        )
    return column


@contextlib.contextmanager
def _naming(field: StoredField, rows: slice) -> Iterator[None]:
    """Adds the file to an error about a block, which counts its rows from 0."""
    try:
        yield
    except (TypeError, ValueError) as error:
        counting = f", counting from its row {rows.start}" if rows.start else ""
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In {field.file.path}{counting}: {error}") from error


def _hashables(key: Column, rows: Array) -> list[list[Any]]:
    """Returns the parts of a key at some rows, as they compare with any block's."""
    if key.members:
        return [part for member in key.members() for part in _hashables(member, rows)]
    values = key.values if key.unrounded is None else key.unrounded
    parts = values.reshape(len(values), -1)[rows].T
    if key.labels is not None:
        return [[key.labels[code] for code in part] for part in parts.tolist()]
    if parts.dtype.kind in "mM":
        parts = parts.view(np.int64).astype(object) * clocks.tick(parts.dtype)
    return list(parts.tolist())
