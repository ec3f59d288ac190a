"""Reads one source file, a small table at a time."""

import contextlib
import glob
import os
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet

from tf_sliding._data.conversion import engine
from tf_sliding._data.conversion.listing import SourceFile
from tf_sliding._data.files import arrow_files

# The types come from all rows. Dates stay text, as DuckDB would guess at 01/02/2024,
# and would drop UTC offsets. It must not guess that any line is a comment or a title.
_CSV = """SELECT * FROM read_csv(?, header = true, hive_partitioning = false,
  nullstr = ['', 'NA', 'N/A', 'n/a', '#N/A', 'NaN', 'nan', 'NULL', 'null'],
  sample_size = -1, comment = '', skip = 0,
  auto_type_candidates = ['BOOLEAN', 'BIGINT', 'DOUBLE', 'VARCHAR'])"""


class Reader:
    """One file, with the columns that its folders and a pandas index imply."""

    def __init__(self, file: SourceFile, scratch: str) -> None:
        self.file = file
        self._scratch = scratch
        with _naming(file), contextlib.closing(self._stored(None)) as tables:
            stored = next(tables).schema
        self._ranges = arrow_files.range_indexes(stored)
        if twice := [name for name in stored.names if stored.names.count(name) > 1]:
            raise ValueError(f"Several columns of {file.path} are called {twice[0]!r}.")
        implied = {
            name: pa.scalar(value).type for name, value in file.partition.items()
        }
        implied |= dict.fromkeys(self._ranges, pa.int64())
        self._stored_names = set(stored.names)
        self.fields = {name: pa.field(name, kind) for name, kind in implied.items()} | {
            field.name: field for field in stored
        }

    def tables(self, names: list[str]) -> Iterator[Any]:
        """Yields some columns of all rows."""
        first_row = 0
        with _naming(self.file):
            for table in self._stored([n for n in names if n in self._stored_names]):
                rows = slice(first_row, first_row := first_row + len(table))
                if len(table):
                    yield {
                        name: table[name].combine_chunks()
                        if name in self._stored_names
                        else self._implied(name, rows)
                        for name in names
                    }

    def _implied(self, name: str, rows: slice) -> Any:
        if (index := self._ranges.get(name)) is None:
            return pa.repeat(self.file.partition[name], rows.stop - rows.start)
        return pa.array(np.arange(rows.start, rows.stop) * index.step + index.start)

    def _stored(self, names: list[str] | None) -> Any:
        """Yields a table with no rows, and then the rows of at least these columns."""
        path = self.file.path
        if self.file.kind == "csv":
            with engine.connect(self._scratch) as connection:
                result = connection.sql(
                    _CSV, params=[glob.escape(str(path.absolute()))]
                )
                batches = result.to_arrow_reader(
                    engine.rows_per_batch(16 * len(result.description))
                )
                yield from _as_tables(batches.schema, batches)
        elif self.file.kind == "parquet":
            with path.open("rb") as content:
                parquet = pyarrow.parquet.ParquetFile(
                    content, buffer_size=2**20, pre_buffer=False
                )
                groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
                widths = (_decoded_bytes(g) // max(g.num_rows, 1) for g in groups)
                rows = engine.rows_per_batch(max(widths, default=1))
                # A name with a dot would be taken for a path into a struct.
                some = names if names and not any("." in n for n in names) else None
                batches = parquet.iter_batches(rows, columns=some, use_threads=False)
                yield from _as_tables(parquet.schema_arrow, batches)
        else:
            with pa.memory_map(os.fsencode(path)) as mapped:
                yield from _as_tables(*arrow_files.open_batches(mapped.read_buffer()))


def _decoded_bytes(group: Any) -> int:
    values = sum(group.column(i).num_values for i in range(group.num_columns))
    return int(max(group.total_byte_size, 8 * values))


def _as_tables(schema: Any, batches: Any) -> Iterator[Any]:
    yield pa.Table.from_batches([], schema)
    for batch in batches:
        rows = engine.rows_per_batch(batch.nbytes // max(len(batch), 1))
        for first in range(0, len(batch), rows):
            yield pa.Table.from_batches([batch.slice(first, rows)])


@contextlib.contextmanager
def _naming(file: SourceFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, duckdb.Error) as error:
        cause = " ".join(str(error).split()[:80])
        raise ValueError(f"Cannot read {file.path} as {file.kind}: {cause}") from error
