"""Reads the sources, has their rows sorted, and writes the new file."""

import os
import pathlib
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
import tqdm

from tf_sliding._data.conversion import column_types, engine, listing, text_times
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
    files = listing.find(source, target)
    # Beside the target, so that moving the finished file there is one step.
    with tempfile.TemporaryDirectory(
        prefix=".converting-", dir=target.parent
    ) as scratch:
        spill = str(pathlib.Path(scratch, "spill").absolute())
        rows = _Rows([Reader(file, spill) for file in files], keys, time, kept)
        batches = _with_progress(rows.batches(), "Reading")
        if rows.criteria:
            batches = _with_progress(
                engine.sort(batches, rows.criteria, f"{spill}-sort"), "Writing"
            )
        partial = pathlib.Path(scratch, "partial")
        with partial.open("wb") as file:
            with pa.ipc.new_file(file, rows.schema) as writer:
                count = 0
                for columns in batches:
                    places = np.arange(count, count := count + len(columns[0]))
                    moved = rows.criteria and not np.array_equal(columns[-1], places)
                    notes = {arrow_files.REORDERED: b"true" if moved else b"false"}
                    writer.write_batch(_as_batch(columns, rows.schema), notes)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


class _Rows:
    """The rows of all files, with one type for each column."""

    def __init__(
        self, readers: list[Reader], keys: list[Any], time: Any, kept: list[Any] | None
    ) -> None:
        self._readers, self._time = readers, time
        self._sorted_by = [*keys, *([] if time is None else [time])]
        every = [name for reader in readers for name in reader.fields]
        every = list(filter(arrow_files.is_named, every))
        self._names = list(
            dict.fromkeys([*(every if kept is None else kept), *self._sorted_by])
        )
        if not self._names:
            raise ValueError("`columns` must keep a column, but it is empty.")
        for reader in readers:
            for name in self._names:
                if name not in reader.fields:
                    raise ValueError(
                        f"{reader.file.path} has no column {name!r}. Its columns are: "
                        f"{', '.join(map(repr, reader.fields))}."
                    )
        fields = [column_types.common_field(name, readers) for name in self._names]
        self._types = list(map(column_types.stored_type, fields))
        self.criteria = list(map(self._names.index, self._sorted_by))

        # Times with offsets stay text, as no Arrow type holds an offset for each row.
        # They are sorted by one more column, which is not written.
        self._has_offsets: bool | None = None
        if time is not None and fields[self.criteria[-1]].type == pa.large_string():
            first = next(self._checked(offsets_known=False), None)
            self._has_offsets = bool(first and first[-1])
            if self._has_offsets:
                self.criteria[-1] = len(fields)
            else:
                fields[self.criteria[-1]] = pa.field(time, text_times.NAIVE)
        self.schema = pa.schema(fields)

    def batches(self) -> Iterator[list[Any]]:
        """Yields the columns of some rows at a time."""
        return self._checked(offsets_known=True)

    def _checked(self, offsets_known: bool) -> Iterator[list[Any]]:
        for reader in self._readers:
            first_row = 0
            for table in reader.tables(self._names):
                try:
                    columns = self._converted(table, reader)
                    if not offsets_known:
                        texts = columns[self._names.index(self._time)]
                        columns = [text_times.has_offsets(self._time, texts)]
                    elif self._has_offsets is not None:
                        self._parse_times(columns, self._has_offsets)
                except (ValueError, pa.ArrowException) as error:
                    counting = (
                        f", counting from its row {first_row}" if first_row else ""
                    )
                    raise ValueError(
                        f"In {reader.file.path}{counting}: {error}"
                    ) from error
                first_row += len(table[self._names[0]])
                yield columns

    def _converted(self, table: dict[str, Any], reader: Reader) -> list[Any]:
        columns = list(map(column_types.converted, table.values(), self._types))
        for name in self._sorted_by:
            column = columns[self._names.index(name)]
            if (
                row := pa.compute.index(column.is_null(nan_is_null=True), True).as_py()
            ) >= 0:
                raise ValueError(
                    f"Column {name!r} has no value in row {row}. Every row needs its "
                    "key and time: drop or fill it."
                )
            was_rounded = reader.file.kind == "csv" or table[name].type != column.type
            if pa.types.is_float64(column.type) and was_rounded:
                largest = pa.compute.max(pa.compute.abs(column)).as_py()
                if largest >= 2**53:
                    raise ValueError(
                        f"Column {name!r} becomes float64, which cannot tell numbers "
                        "as "
                        f"large as {largest} from their neighbours. Write it as int64 "
                        "or as text."
                    )
        return columns

    def _parse_times(self, columns: list[Any], has_offsets: bool) -> None:
        index = self._names.index(self._time)
        parsed = text_times.parse(self._time, columns[index], has_offsets)
        if has_offsets:
            columns.append(parsed)
        else:
            columns[index] = parsed


def _as_batch(columns: list[Any], schema: Any) -> Any:
    # There may be more columns, which only served the sort.
    arrays = [
        _viewed(column, field.type)
        for column, field in zip(columns, schema, strict=False)
    ]
    return pa.record_batch(arrays, schema=schema)


def _with_progress(batches: Iterator[list[Any]], title: str) -> Iterator[list[Any]]:
    with tqdm.tqdm(
        desc=title, unit=" rows", unit_scale=True, disable=None, delay=_QUIET_SECONDS
    ) as bar:
        for columns in batches:
            bar.update(len(columns[0]))
            yield columns


def _viewed(column: Any, kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType) and column.type != kind:
        return kind.wrap_array(column.view(kind.storage_type))
    return column if column.type == kind else column.view(kind)
