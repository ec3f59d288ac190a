"""Finds the runs of tables on disk, a block at a time. Nothing is sorted."""

import contextlib
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._columns.column import Array, Column, blocks, no_value
from tf_sliding._files.foreign import JOIN
from tf_sliding._files.opening import FileTable
from tf_sliding._files.stored import StoredField
from tf_sliding._selection.fields import Fields
from tf_sliding._table import notices
from tf_sliding._table.runs.layout import Boundaries, Layout, Sorting, Sources
from tf_sliding._table.runs.scanner import Markers, RunScanner, TimeNotIncreasingError
from tf_sliding._time import times

_SORT = f"Files are never sorted, so write the rows in order of key and time. {JOIN}"


class FileScan:
    """Takes the tables one after another, and numbers their rows through."""

    def __init__(self, fields: Fields, boundaries: Boundaries) -> None:
        self._scanner = scanner = RunScanner(fields, boundaries, _SORT)
        self.fields = [*scanner.keys, *filter(None, (scanner.time, scanner.start))]
        # For each key, the first row and the file of the latest table that has it.
        self._homes: dict[tuple[Any, ...], tuple[int, pathlib.Path]] = {}
        # The first row of each key or, with no key, of each table.
        self._source_begins: list[int] = []
        self.num_rows = 0
        # Names the first key that several tables have.
        self.split_key: str | None = None

    def add(self, table: FileTable) -> None:
        """Reads the fields that mark runs."""
        if not self._scanner.keys:
            self._source_begins.append(self.num_rows)
        if not table.num_rows:
            return
        for rows in blocks(range(table.num_rows)) if self.fields else ():
            # With the row before it, a block holds each of its steps.
            self._add_block(table, slice(max(rows.start - 1, 0), rows.stop))
        self.num_rows += table.num_rows
        self._scanner.end_table(self.num_rows)

    def layout(self) -> Layout:
        """Returns the runs and the series of all tables."""
        ends = np.array([*self._source_begins, self.num_rows], np.int64)[1:]
        keys = list(self._homes).copy if self._scanner.keys else None
        return self._scanner.layout(Sorting(self.num_rows), Sources(ends, keys, True))

    def describe(self, table: FileTable, row: int) -> str:
        """Returns a phrase for one row of `table`, with its key."""
        keys = [
            table.stored[key.path].read(slice(row, row + 1))
            for key in self._scanner.keys
        ]
        return f"row {row} of {table.path}{notices.with_keys(keys, 0)}"

    def _add_block(self, table: FileTable, rows: slice) -> None:
        scanner, count = self._scanner, rows.stop - rows.start
        keys = [_complete(table.stored[key.path], rows) for key in scanner.keys]
        start, time, path = None, None, table.path
        if scanner.start:
            column = _complete(field := table.stored[scanner.start.path], rows)
            with _naming(field.file.path, rows):
                start = column.booleans("start", count)
        if scanner.time:
            time = _complete(field := table.stored[scanner.time.path], rows)
            path = field.file.path
        key_values = [values for key in keys for values in key.identities()]
        with _naming(path, rows):
            markers = Markers(key_values, start, time and times.parse(time))
            changes = scanner.scan(markers, Sorting(count), self.num_rows + rows.start)
        if keys:
            heads = np.flatnonzero(np.append(rows.start == 0, changes))
            self._check_keys_are_new(table, keys, heads, rows.start)

    def _check_keys_are_new(
        self, table: FileTable, keys: list[Column], heads: Array, first_row: int
    ) -> None:
        parts = [part for key in keys for part in key.hashables(heads)]
        here = (self.num_rows, table.path)
        for head, *identity in zip(heads.tolist(), *parts, strict=True):
            self._source_begins.append(self.num_rows + first_row + head)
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


def _complete(field: StoredField, rows: slice) -> Column:
    with _naming(field.file.path, rows):
        column = field.read(rows)
    if column.missing is not None:
        raise no_value(
            f"{field.name} of {field.file.path}",
            rows.start + int(column.missing.argmax()),
            "Every row needs its key, time and start: drop or fill it.",
        )
    return column


@contextlib.contextmanager
def _naming(path: pathlib.Path, rows: slice) -> Iterator[None]:
    """Adds the file to an error about a block, which counts its rows from 0."""
    try:
        yield
    except TimeNotIncreasingError as error:
        time, row = error.time, error.row
        raise ValueError(
            f"Column {time.name} must increase within a series, but row "
            f"{rows.start + row} of {path} has {time.entry(row)}, after "
            f"{time.entry(row - 1)}. {error.advice}"
        ) from None
    except (TypeError, ValueError) as error:
        counting = f", counting from its row {rows.start}" if rows.start else ""
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In {path}{counting}: {error}") from error
