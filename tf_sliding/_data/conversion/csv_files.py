"""Reads all CSV files of a source together, so that a column has one type in all."""

import contextlib
import csv
import functools
import glob
import itertools
import pathlib
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tf_sliding._data.conversion import csv_cells, csv_layout, engine
from tf_sliding._runtime import warning

# Numbers stand for the names, which DuckDB would change if they differ only in case.
_READ = """SELECT *, file_index::BIGINT FROM read_csv($paths, columns = $columns,
  delim = $separator, skip = $skip, header = false, quote = '"', escape = '"',
  auto_detect = false, hive_partitioning = false, buffer_size = 4194304)"""


class CsvFiles:
    """The rows of some files. They wait as text in `scratch` until all types are known.

    Attributes:
      schema: The columns of all the files.
    """

    def __init__(
        self,
        paths: list[pathlib.Path],
        keys: list[str],
        time: Any,
        scratch: pathlib.Path,
    ) -> None:
        self._paths = paths
        self._named = {*keys, *([] if time is None else [time])}
        self._spool = scratch / "csv-cells"
        # For each file, how many rows of all files come before its first row, and how
        # many before its empty last rows.
        self._starts = np.full(len(paths), np.iinfo(np.int64).max)
        self._ends = np.zeros(len(paths), np.int64)
        layouts = self._layouts()
        names = list(dict.fromkeys(n for layout, _ in layouts for n in layout.names))
        self._columns = [csv_cells.Column(n, n in keys, n == time) for n in names]
        schema = pa.schema([("", pa.string())] * len(names) + [("", pa.int64())])
        with engine.connect(str(scratch / "csv"), len(names)) as db:
            texts = (t for each in layouts for t in self._texts(*each, names, db))
            engine.store(self._spool, schema, self._surveyed(texts, schema))
        with _naming(paths):
            self.schema = pa.schema(column.field() for column in self._columns)

    def warn_of_empty_cells(self, names: list[str]) -> None:
        """Counts those that become NaN in the named columns."""
        rows = (self._ends - self._starts).clip(0).sum()
        if empty := [
            f"{rows - column.filled} in {column.name!r}"
            for column, kind in zip(self._columns, self.schema.types, strict=True)
            if kind == pa.float64() and column.filled < rows and column.name in names
        ]:
            counts = ", ".join(empty[:20])
            warning.warn(f"Empty cells of {_some(self._paths)} become NaN: {counts}.")

    def batches(self) -> Iterator[tuple[int, Any]]:
        """Yields the number of a file and some of its rows, with all columns."""
        count = 0
        with self._spool.open("rb") as spool:
            for texts in pa.ipc.open_stream(spool):
                numbers = np.arange(count, count := count + len(texts))
                kept = texts.filter(numbers < self._ends[texts.columns[-1].to_numpy()])
                *cells, files = kept.columns
                values = map(csv_cells.Column.read, self._columns, cells)
                batch = pa.record_batch(list(values), schema=self.schema)
                runs = np.unique(files, return_index=True, return_counts=True)
                for file, first, length in zip(*runs, strict=True):
                    yield int(file), batch.slice(first, length)

    def _layouts(self) -> list[tuple[csv_layout.Layout, list[int]]]:
        """Returns each layout with the files, one after another, that have it."""
        layouts: list[csv_layout.Layout] = []
        for path in self._paths:
            with _naming([path]):
                last = layouts[-1] if layouts else None
                layouts.append(csv_layout.find(path, self._named, last))
                if path.suffix == ".zst":
                    # DuckDB does not notice that such a file is cut short.
                    with pa.input_stream(path) as stream:
                        while stream.read(2**20):
                            pass
        runs = itertools.groupby(range(len(layouts)), layouts.__getitem__)
        return [(layout, list(files)) for layout, files in runs]

    def _texts(
        self, layout: csv_layout.Layout, files: list[int], names: list[str], db: Any
    ) -> Iterator[list[Any]]:
        """Yields the cells of all columns, and then the number of each row's file."""
        paths, own = [self._paths[file] for file in files], layout.names
        is_spaced = any(name.startswith(" ") for name in layout.top[-1])
        arguments = {
            "paths": [glob.escape(str(path.absolute())) for path in paths],
            "columns": {f"c{i}": "VARCHAR" for i in range(len(own))},
            "separator": layout.separator,
            "skip": len(layout.top),
        }
        rows = max(engine.rows_per_batch(16 * len(names)), 2048)
        with _naming(paths):
            reader = db.sql(_READ, params=arguments).to_arrow_reader(rows)
            # DuckDB ends a batch with each file.
            for batch in map(pa.Table.from_batches, engine.grouped(reader, len, rows)):
                *cells, numbers = (column.combine_chunks() for column in batch.columns)
                cells = list(map(csv_cells.trimmed, cells)) if is_spaced else cells
                found = dict(zip(own, cells, strict=True))
                absent = pa.nulls(len(batch), pa.string())
                cells = [found.get(name, absent) for name in names]
                yield [*cells, pc.add(numbers, files[0])]

    def _surveyed(self, batches: Iterator[list[Any]], schema: Any) -> Iterator[Any]:
        """Shows all cells to their columns, and notes where each file's rows lie."""
        count = 0
        for columns in batches:
            batch = pa.record_batch(columns, schema=schema)
            filled = functools.reduce(pc.or_, map(pc.is_valid, columns[:-1]))
            if self._named:
                batch, filled = batch.filter(filled), filled.filter(filled)
            *cells, files = batch.columns
            numbers = np.arange(count, count := count + len(batch))
            np.minimum.at(self._starts, files.to_numpy(), numbers)
            ends = (numbers + 1) * np.asarray(filled)
            np.maximum.at(self._ends, files.to_numpy(), ends)
            for column, texts in zip(self._columns, cells, strict=True):
                column.see(texts)
            yield batch


def _some(paths: list[pathlib.Path]) -> str:
    return f"{paths[0]}{' and the files after it' * (len(paths) > 1)}"


@contextlib.contextmanager
def _naming(paths: list[pathlib.Path]) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except (ValueError, OSError, csv.Error, duckdb.Error) as error:
        # DuckDB goes on to list its options, and the file among them.
        cause, _, options = str(error).partition("\nPossible ")
        paths = [p for p in paths if f"= {p.absolute()}\n" in options] or paths
        if "state machine" in cause:
            cause = "It mixes kinds of line ends, or has a stray quote"
        if isinstance(error, UnicodeError):
            cause = f"Its encoding is not UTF-8, as it must be: {error}"
        raise ValueError(
            f"Cannot read {_some(paths)} as csv. {' '.join(cause.split()[:80])}. "
            "Mend it, or pass as `source` a reader with the option that it needs, such "
            "as `header`, `date_format` or `null_padding`: "
            "duckdb.read_csv(path)"
        ) from error
