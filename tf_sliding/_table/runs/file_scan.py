"""One pass over the keys, times and starts of tables on disk."""

import contextlib
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array, Column, blocks, no_value
from tf_sliding._data.fields import Fields
from tf_sliding._data.files.foreign import JOIN
from tf_sliding._data.files.opening import FileTable
from tf_sliding._data.files.stored import StoredField
from tf_sliding._data.times import times
from tf_sliding._table.runs.finder import keys_at
from tf_sliding._table.runs.layout import Boundaries, Layout, Sorting, Sources
from tf_sliding._table.runs.scanner import RunScanner, TimeNotIncreasingError

_SORT = f"Files are never sorted, so write the rows in order of key and time. {JOIN}"


class FileScan:
    """Takes the tables one after another, and numbers their rows through."""

    def __init__(self, fields: Fields, boundaries: Boundaries) -> None:
        self._scanner = scanner = RunScanner(fields, boundaries, _SORT)
        self._joins = bool(boundaries.join)
        self.keys = scanner.keys
        self.fields = [*scanner.keys, *filter(None, (scanner.time, scanner.start))]
        # For each key, the first row and the file of the latest table that has it.
        self._homes: dict[tuple[Any, ...], tuple[int, pathlib.Path]] = {}
        # The first row of each key or, with no key, of each table.
        self._source_begins: list[int] = []
        # The key and the time of the latest row.
        self._last: tuple[list[Any], Column | None] = ([], None)
        self.num_rows = 0
        self.first_rows: list[int] = []
        # The first rows of the tables that could continue the one before them.
        self.open_seams: list[int] = []
        # Phrases for the first key that several tables have, and for the first
        # such key that no `start` begins anew.
        self._split_key: str | None = None
        self.continued_key: str | None = None

    def add(self, table: FileTable) -> None:
        """Reads the fields that mark runs."""
        if not (self.keys or (self._joins and self.first_rows)):
            self._source_begins.append(self.num_rows)
        self.first_rows.append(self.num_rows)
        for rows in blocks(range(table.num_rows)):
            # With the row before it, a block holds each of its steps.
            self._add_block(table, slice(max(rows.start - 1, 0), rows.stop))
            if not self.fields:
                break
        self.num_rows += table.num_rows

    def layout(self) -> Layout:
        """Returns the runs and the series of all tables."""
        if self.num_rows:
            self._scanner.end_series(self.num_rows)
        ends = np.array([*self._source_begins, self.num_rows], np.int64)[1:]
        keys = list(self._homes).copy if self.keys else None
        sources = Sources(ends, keys, not self._joins, self._split_key)
        return self._scanner.layout(Sorting(self.num_rows), sources)

    def _add_block(self, table: FileTable, rows: slice) -> None:
        scanner = self._scanner
        place, count = self.num_rows + rows.start, rows.stop - rows.start
        keys = [_complete(table.stored[key.path], rows) for key in scanner.keys]
        start, time, path = None, None, table.path
        if scanner.start:
            column = _complete(field := table.stored[scanner.start.path], rows)
            with _naming(field.file.path, rows):
                start = column.booleans("start", count)
        if scanner.time:
            time = _complete(field := table.stored[scanner.time.path], rows)
            with _naming(path := field.file.path, rows):
                time = times.parse(time)
        identities = [values for key in keys for values in key.identities()]
        is_new = rows.start == 0
        if is_new and self.num_rows:
            starts = start is not None and start[0]
            is_new = self._cross_seam(path, keys_at(keys, [0]), starts, time)
        with _naming(path, rows):
            changes = scanner.scan(identities, start, time, Sorting(count), place)
        if keys:
            heads = np.flatnonzero(np.append(is_new, changes))
            self._check_keys_are_new(table, keys, start, heads, rows.start)
        self._last = keys_at(keys, [-1]), time and times.take(time, slice(-1, None))

    def _cross_seam(
        self, path: pathlib.Path, key: list[Any], starts: bool, time: Column | None
    ) -> bool:
        """Takes the step into a table, and returns whether its first key is new."""
        last_key, last_time = self._last
        is_joined = self._joins and key == last_key
        if not starts:
            self.open_seams.append(self.num_rows)
        if starts or not is_joined:
            self._scanner.end_series(self.num_rows)
        elif last_time and time:
            with _naming(path, slice(-1, 1)):
                pair = times.concatenate(last_time, times.take(time, slice(1)))
                self._scanner.scan([], None, pair, Sorting(2), self.num_rows - 1)
        return not is_joined

    def _check_keys_are_new(
        self,
        table: FileTable,
        keys: list[Column],
        start: Array | None,
        heads: Array,
        first_row: int,
    ) -> None:
        here = (self.num_rows, table.path)
        for head, identity in zip(heads.tolist(), keys_at(keys, heads), strict=True):
            self._source_begins.append(self.num_rows + first_row + head)
            home = self._homes.get(identity)
            self._homes[identity] = here
            if home is None or (self.continued_key and home != here):
                continue
            named = " and ".join(f"{key.name} {key.entry(head)}" for key in keys)
            if home == here or self._joins:
                raise ValueError(
                    f"The key {named} comes back in row {first_row + head} of "
                    f"{table.path}. {_SORT}"
                )
            phrase = f"The key {named} is in {home[1]} and in {table.path}"
            self._split_key = self._split_key or phrase
            if start is None or not start[head]:
                self.continued_key = phrase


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
        counting = f", counting from its row {rows.start}" if rows.start > 0 else ""
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In {path}{counting}: {error}") from error
