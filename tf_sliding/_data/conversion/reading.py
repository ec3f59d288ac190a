"""Reads the source files, a small batch at a time."""

import contextlib
import heapq
import mmap
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from tf_sliding._data.conversion import engine
from tf_sliding._data.conversion.csv_files import CsvFiles
from tf_sliding._data.conversion.listing import SourceFile
from tf_sliding._data.files import arrow_files


class Reader:
    """All files, with the columns that their folders and a pandas index imply.

    Attributes:
      csv: The CSV files among them, if any.
      fields: For each column, its different fields, each with a file that has it.
    """

    def __init__(
        self, files: list[SourceFile], keys: list[Any], time: Any, scratch: pathlib.Path
    ) -> None:
        self._files = files
        self._csv_numbers = [i for i, file in enumerate(files) if file.kind == "csv"]
        paths = [files[i].path for i in self._csv_numbers]
        self.csv = CsvFiles(paths, keys, time, scratch) if paths else None
        self._ranges: dict[int, dict[str, range]] = {}
        self.fields: dict[str, list[tuple[Any, SourceFile]]] = {}
        for number, file in enumerate(files):
            own = {
                n: pa.field(n, pa.scalar(v).type) for n, v in file.partition.items()
            } | self._stored_fields(number)
            for name, field in own.items():
                known = self.fields.setdefault(name, [])
                if not any(field.equals(f, check_metadata=True) for f, _ in known):
                    known.append((field, file))

    def batches(self, names: list[str]) -> Iterator[tuple[SourceFile, int, Any]]:
        """Yields a file, a row's number in it, and the named columns from there on."""
        texts = self.csv.batches() if self.csv else ()
        batches = heapq.merge(
            ((self._csv_numbers[i], batch) for i, batch in texts),
            (
                (i, batch)
                for i in self._ranges
                for batch in _read(self._files[i], names)
            ),
            key=lambda pair: pair[0],
        )
        counts = [0] * len(self._files)
        for number, batch in batches:
            file, first, rows = self._files[number], counts[number], len(batch)
            counts[number] += rows
            columns = {n: pa.repeat(v, rows) for n, v in file.partition.items()}
            for name, index in self._ranges.get(number, {}).items():
                columns[name] = np.arange(rows) * index.step + index[first]
            columns.update(zip(batch.schema.names, batch.columns, strict=True))
            chosen = [columns[n] if n in columns else pa.nulls(rows) for n in names]
            yield file, first, pa.record_batch(chosen, names)

    def _stored_fields(self, number: int) -> dict[str, Any]:
        file = self._files[number]
        if self.csv and file.kind == "csv":
            return {field.name: field for field in self.csv.schema}
        with _opened(file, []) as (schema, batches):
            ranges = arrow_files.range_indexes(schema)
            rows = sum(map(len, batches)) if ranges else 0
        # Each partition of a frame has the note of the whole frame's index.
        self._ranges[number] = {n: r for n, r in ranges.items() if len(r) == rows}
        fields = {field.name: field for field in schema}
        if twice := [n for n in fields if schema.get_field_index(n) < 0]:
            raise ValueError(f"Several columns of {file.name} are called {twice[0]!r}.")
        return {n: pa.field(n, pa.int64()) for n in self._ranges[number]} | fields


def _read(file: SourceFile, names: list[str]) -> Iterator[Any]:
    with _opened(file, names) as (_, batches):
        yield from batches


@contextlib.contextmanager
def _opened(file: SourceFile, names: list[str]) -> Iterator[tuple[Any, Iterator[Any]]]:
    """Gives a file's schema, and batches that have at least its named columns."""
    with file.path.open("rb") as content:
        try:
            is_parquet = file.kind == "parquet"
            yield _parquet(content, names) if is_parquet else _arrow(content)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise ValueError(
                f"Cannot read {file.name} as {file.kind}: {error}"
            ) from error


def _arrow(content: Any) -> tuple[Any, Iterator[Any]]:
    mapped = mmap.mmap(content.fileno(), 0, access=mmap.ACCESS_READ)
    schema, batches = arrow_files.open_batches(pa.py_buffer(mapped))

    def slices() -> Iterator[Any]:
        # PyArrow crashes on the size of an empty union.
        for batch in (batch for batch, _ in batches if len(batch)):
            rows = engine.rows_per_batch(batch.nbytes // len(batch))
            for first in range(0, len(batch), rows):
                yield batch.slice(first, rows)
                mapped.madvise(mmap.MADV_DONTNEED)

    return schema, slices()


def _parquet(content: Any, names: list[str]) -> tuple[Any, Iterator[Any]]:
    options = {"buffer_size": 2**20, "pre_buffer": False}
    file = pa.parquet.ParquetFile(content, **options)
    if old := [c.path for c in file.schema if c.physical_type == "INT96"]:
        # These times wrap around if nanoseconds cannot hold them.
        coarse = pa.parquet.ParquetFile(
            content, coerce_int96_timestamp_unit="us", **options
        )
        try:
            for batch in coarse.iter_batches(columns=old):
                batch.cast(pa.schema(map(file.schema_arrow.field, batch.schema.names)))
        except pa.ArrowException:
            file = coarse
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    rows = engine.rows_per_batch(max(map(_row_bytes, groups), default=1))
    # A name with a dot would be taken for a path into a struct.
    some = None if any("." in name for name in names) else names
    return file.schema_arrow, file.iter_batches(rows, columns=some, use_threads=False)


def _row_bytes(group: Any) -> int:
    values = sum(group.column(i).num_values for i in range(group.num_columns))
    return int(max(group.total_byte_size, 8 * values) // max(group.num_rows, 1))
