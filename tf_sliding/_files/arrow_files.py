"""Opens an uncompressed Arrow IPC file. Only this and `arrow_fields` need PyArrow."""

import contextlib
import os
import pathlib
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tf_sliding._columns import extensions
from tf_sliding._files import arrow_fields, foreign
from tf_sliding._files.stored import File, StoredField

# What pandas calls an index that has no name, and so is no field.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def fields(path: pathlib.Path) -> dict[str, StoredField]:
    """Returns the file's columns, as views of a map of it."""
    table = _MappedTable(path)
    names = table.schema.names
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(
            f"Several columns of {path} are called {twice!r}. Rename them."
        )
    stored = {
        name: arrow_fields.ArrowField(table, index)
        for index, name in enumerate(names)
        if not _UNNAMED_INDEX.fullmatch(name)
    }
    return {**dict(_range_indexes(table)), **stored}


class _MappedTable:
    """A file's record batches, of which only the columns in use are kept."""

    def __init__(self, path: pathlib.Path) -> None:
        with pa.memory_map(os.fsencode(path)) as source:
            content = source.read_buffer()
        self.address: int = content.address
        self.num_rows = 0
        self.wanted: set[int] = set()
        self._columns: dict[int, Any] = {}
        # All that lies between the batches' values says how to read them.
        bounds = [0]
        with _explaining(path):
            self._reader = pa.ipc.open_file(content)
            for batch in self._batches():
                self.num_rows += batch.num_rows
                bounds += _extent(batch, content, path)
        bounds.append(content.size)
        self.schema = self._reader.schema
        headers = zip(bounds[::2], bounds[1::2], strict=True)
        self.file = File.of(
            path, memoryview(content), ((a, b) for a, b in headers if a < b)
        )

    def column(self, index: int) -> Any:
        """Returns one column, and loads all that are wanted along with it."""
        if index not in self._columns:
            indexes = sorted((self.wanted | {index}) - self._columns.keys())
            batches = [batch.select(indexes) for batch in self._batches()]
            for place, each in enumerate(indexes):
                chunks = [batch.column(place) for batch in batches]
                field = self.schema.field(each)
                with _explaining(self.file.path):
                    for chunk in chunks:
                        extensions.check_periods(chunk, field)
                        chunk.validate()
                self._columns[each] = pa.chunked_array(chunks, field.type)
        return self._columns[index]

    def _batches(self) -> Iterator[Any]:
        # One by one, so that no more than one is ever decompressed.
        return map(self._reader.get_batch, range(self._reader.num_record_batches))


@contextlib.contextmanager
def _explaining(path: pathlib.Path) -> Iterator[None]:
    try:
        yield
    except pa.ArrowNotImplementedError as error:
        raise ValueError(
            f"{path} has a column of a type that PyArrow cannot read ({error}), which "
            "keeps it from reading the others. Leave that column out. If it is one of "
            "Polars' 128-bit integers: "
            "polars.read_ipc(path).cast({polars.Int128: polars.Int64})"
            ".write_ipc('new.arrow', compression='uncompressed')"
        ) from error
    except (pa.ArrowException, OSError) as error:
        raise ValueError(
            f"PyArrow cannot read {path} ({error}). It is cut short or damaged, so "
            "write or copy it again."
        ) from error


def _extent(batch: Any, content: Any, path: pathlib.Path) -> list[int]:
    """Returns where the values of a batch begin and end in the file, if it has any."""
    buffers = [b for column in batch.columns for b in column.buffers() if b and b.size]
    if not buffers:
        return []
    begin = min(b.address for b in buffers) - content.address
    end = max(b.address + b.size for b in buffers) - content.address
    if begin >= 0 and end <= content.size:
        return [begin, end]
    raise ValueError(
        f"{path} is compressed, as `DataFrame.to_feather` makes it by default, or "
        "big-endian. So it cannot be mapped. Convert it: "
        + foreign.WRITE_ARROW.format("pyarrow.feather.read_table(path)")
    )


def _range_indexes(table: _MappedTable) -> Iterator[tuple[str, StoredField]]:
    """Yields a named pandas index that is evenly spaced, and so was not stored."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index.get("name") is not None:
            values = range(index["start"], index["stop"], index["step"])
            # A table keeps this note when it is sliced.
            if len(values) == table.num_rows:
                name = index["name"]
                yield name, arrow_fields.RangeField(repr(name), table.file, values)
