"""Reads the sources, has their rows sorted, and writes the new file."""

import itertools
import os
import pathlib
import tempfile
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import tqdm

from tf_sliding._data.conversion import column_types, engine, listing
from tf_sliding._data.conversion.reading import Reader
from tf_sliding._data.files import arrow_files

# A conversion that takes longer than this shows its progress, on a terminal.
_QUIET_SECONDS = 2


def convert(
    source: Any,
    target: pathlib.Path,
    keys: list[Any],
    time: Any,
    kept: list[Any] | None,
) -> None:
    """Does the work of `convert_to_arrow`."""
    # Beside the target, so that moving the finished file there is one step.
    with tempfile.TemporaryDirectory(prefix=".converting-", dir=target.parent) as name:
        scratch = pathlib.Path(name).absolute()
        files = listing.find(source, target, scratch, keys, time)
        rows = _UnifiedTable(Reader(files, keys, time, scratch), keys, time, kept)
        tables = _with_progress(rows.tables(), "Reading")
        if rows.criteria:
            tables = engine.sort(tables, rows.criteria, scratch)
            tables = _with_progress(tables, "Writing")
        try:
            _write(tables, rows.schema, bool(rows.criteria), scratch / "partial")
        except duckdb.Error as error:
            raise OSError(f"The sort in {scratch} failed: {error}") from error
        (scratch / "partial").replace(target)


def _write(
    tables: Iterator[Any], schema: Any, is_sorted: bool, path: pathlib.Path
) -> None:
    with path.open("wb") as file:
        with pa.ipc.new_file(file, schema) as writer:
            count = 0
            for batch in (batch for table in tables for batch in table.to_batches()):
                places = np.arange(count, count := count + len(batch))
                moved = is_sorted and not np.array_equal(batch.columns[-1], places)
                notes = {arrow_files.REORDERED: b"true" if moved else b"false"}
                # There may be more columns, which only served the sort.
                columns = list(map(_viewed, batch.columns, schema.types))
                writer.write_batch(pa.record_batch(columns, schema=schema), notes)
        file.flush()
        os.fsync(file.fileno())


class _UnifiedTable:
    """The rows of all files, with one type for each column."""

    def __init__(
        self, reader: Reader, keys: list[Any], time: Any, kept: list[Any] | None
    ) -> None:
        self._reader, self._time = reader, time
        sorted_by = [*keys, *([] if time is None else [time])]
        # An unnamed index of dates shows `from_files` whether the rows are in order.
        every = (
            name
            for name, ((field, _), *_) in reader.fields.items()
            if arrow_files.is_named(name) or pa.types.is_temporal(field.type)
        )
        names = list(dict.fromkeys([*(every if kept is None else kept), *sorted_by]))
        if not names:
            raise ValueError("`columns` must keep a column, but it is empty.")
        if absent := [name for name in names if name not in reader.fields]:
            raise ValueError(
                f"`source` has no column {absent[0]!r}. Its columns are: "
                f"{', '.join(map(repr, reader.fields))}."
            )
        if reader.csv:
            reader.csv.warn_of_empty_cells(names)
        fields = column_types.common_fields(names, reader)
        self._names = names
        self._types = [getattr(f.type, "storage_type", f.type) for f in fields]
        self._checked = list(map(names.index, sorted_by))
        self.criteria = self._checked.copy()

        # Times with offsets stay text, as no Arrow type holds an offset for each row.
        # They are sorted by one more column, which is not written.
        self._has_offsets: bool | None = None
        if time is not None and fields[self.criteria[-1]].type == pa.large_string():
            self._has_offsets = False
            for file, _, batch in reader.batches([time]):
                texts = column_types.converted(batch[0][:1], pa.large_string())
                try:
                    column_types.check_criterion(time, texts, texts, False)
                    self._has_offsets = column_types.has_offsets(time, texts)
                except ValueError as error:
                    raise ValueError(f"In {file.name}: {error}") from error
                break
            if self._has_offsets:
                self.criteria[-1] = len(fields)
            else:
                fields[self.criteria[-1]] = pa.field(time, column_types.NAIVE_TIME)
        self.schema = pa.schema(fields)

    def tables(self) -> Iterator[Any]:
        """Yields some rows at a time. Small files are converted together."""

        def size(each: Any) -> int:
            return int(each[-1].nbytes + 8 * len(each[-1]))

        batches = self._reader.batches(self._names)
        for _, alike in itertools.groupby(batches, lambda each: each[-1].schema):
            groups = engine.grouped(alike, size, engine.BATCH_BYTES // 2)
            yield from map(self._joined, groups)

    def _joined(self, group: list[Any]) -> Any:
        file, first, _ = group[0]
        try:
            table = pa.Table.from_batches(batch for _, _, batch in group)
            found = [column.combine_chunks() for column in table.columns]
            return self._converted(found, any(f.kind == "csv" for f, _, _ in group))
        except (ValueError, pa.ArrowException) as error:
            if len(group) > 1:  # One by one, to name the file at fault.
                return pa.concat_tables(self._joined([each]) for each in group)
            counting = f", counting from its row {first}" if first else ""
            raise ValueError(f"In {file.name}{counting}: {error}") from error

    def _converted(self, found: list[Any], was_text: bool) -> Any:
        columns = list(map(column_types.converted, found, self._types))
        for i in self._checked:
            column_types.check_criterion(self._names[i], found[i], columns[i], was_text)
        if self._has_offsets is not None:
            texts, place = columns[self._checked[-1]], self.criteria[-1]
            parsed = column_types.parse_times(self._time, texts, self._has_offsets)
            columns[place : place + 1] = [parsed]
        return pa.table(columns, list(map(str, range(len(columns)))))


def _with_progress(tables: Iterator[Any], title: str) -> Iterator[Any]:
    with tqdm.tqdm(
        desc=title, unit=" rows", unit_scale=True, disable=None, delay=_QUIET_SECONDS
    ) as bar:
        for table in tables:
            bar.update(len(table))
            yield table


def _viewed(column: Any, kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType) and column.type != kind:
        return kind.wrap_array(column.view(kind.storage_type))
    return column if column.type == kind else column.view(kind)
