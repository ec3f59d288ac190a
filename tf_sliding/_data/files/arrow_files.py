"""Opens an uncompressed Arrow file or stream."""

import contextlib
import os
import pathlib
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tf_sliding._data.columns import extensions
from tf_sliding._data.files import arrow_fields, foreign
from tf_sliding._data.files.stored import File, StoredField

# `convert_to_arrow` notes on each record batch whether the sort moved its rows. The
# schema is written before that is known.
REORDERED = b"tf_sliding:reordered"
# What pandas calls an index that has no name.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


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
        name: arrow_fields.ArrowField(table, index, is_implied=not is_named(name))
        for index, name in enumerate(names)
    }
    implied = {
        name: arrow_fields.RangeField(repr(name), table.file, values)
        for name, values in range_indexes(table.schema).items()
        # A table keeps this note when it is sliced.
        if len(values) == table.num_rows
    }
    return {**implied, **stored}


def is_named(name: str) -> bool:
    """Returns whether a column is more than a pandas index with no name."""
    return not _UNNAMED_INDEX.fullmatch(name)


def range_indexes(schema: Any) -> dict[str, range]:
    """Returns a named pandas index that is evenly spaced, and so was not stored."""
    return {
        index["name"]: range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index.get("name") is not None
    }


def open_batches(content: Any) -> tuple[Any, Iterator[Any]]:
    """Returns the schema of a file or a stream, and each batch with its notes."""
    schema, batches = _open_file_or_stream(content)
    for kind in schema.types:
        if getattr(kind, "extension_name", None) == extensions.PERIOD:
            # With pandas' type, PyArrow takes the indices of categories for periods.
            pa.unregister_extension_type(extensions.PERIOD)
            try:
                return _open_file_or_stream(content)
            finally:
                pa.register_extension_type(kind)
    return schema, batches


def _open_file_or_stream(content: Any) -> tuple[Any, Iterator[Any]]:
    if content[:6].to_pybytes() == b"ARROW1":
        file = pa.ipc.open_file(content)
        numbers = range(file.num_record_batches)
        return file.schema, map(file.get_batch_with_custom_metadata, numbers)
    stream = pa.ipc.open_stream(source := pa.BufferReader(content))

    def batches() -> Iterator[Any]:
        yield from stream.iter_batches_with_custom_metadata()
        if rest := content.size - source.tell():
            raise pa.ArrowInvalid(f"{rest} bytes follow the end of its first stream")

    return stream.schema, batches()


class _MappedTable:
    """A file's record batches, of which only the columns in use are kept."""

    def __init__(self, path: pathlib.Path) -> None:
        with pa.memory_map(os.fsencode(path)) as source:
            content = source.read_buffer()
        self._content = content
        self.address: int = content.address
        self.num_rows = 0
        self.was_reordered = False
        self.wanted: set[int] = set()
        self._columns: dict[int, Any] = {}
        # All that lies between the batches' values says how to read them.
        bounds = [0]
        with _explaining(path):
            self.schema, batches = open_batches(content)
            for batch, notes in batches:
                self.was_reordered |= bool(notes) and notes.get(REORDERED) == b"true"
                self.num_rows += batch.num_rows
                bounds += _extent(batch, content, path)
        bounds.append(content.size)
        if (
            content[:6].to_pybytes() != b"ARROW1"
            and content[content.size - 8 :].to_pybytes() != _END_OF_STREAM
        ):
            raise ValueError(
                f"The Arrow stream {path} lacks its end mark, so it may be cut short. "
                f"If its {self.num_rows} rows are all, convert it: {foreign.CONVERT}"
            )
        headers = zip(bounds[::2], bounds[1::2], strict=True)
        self.file = File.of(
            path, memoryview(content), ((a, b) for a, b in headers if a < b)
        )

    def column(self, index: int) -> Any:
        """Returns one column, and loads all that are wanted along with it."""
        if index not in self._columns:
            indexes = sorted((self.wanted | {index}) - self._columns.keys())
            batches = (b.select(indexes) for b, _ in open_batches(self._content)[1])
            schema = pa.schema(map(self.schema.field, indexes))
            with _explaining(self.file.path):
                table = pa.Table.from_batches(batches, schema)
                table.validate()
            self._columns.update(zip(indexes, table.columns, strict=True))
        return self._columns[index]


@contextlib.contextmanager
def _explaining(path: pathlib.Path) -> Iterator[None]:
    try:
        yield
    except pa.ArrowNotImplementedError as error:
        raise ValueError(
            f"{path} has a column of a type that PyArrow cannot read ({error}), which "
            "keeps it from reading the others. Leave that column out. If it is one of "
            f"Polars' 128-bit integers, make it narrower. {foreign.RECIPE}"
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
        f"big-endian. So it cannot be mapped. {foreign.JOIN} Convert it: "
        + foreign.CONVERT
    )
