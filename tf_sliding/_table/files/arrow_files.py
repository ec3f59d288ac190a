"""Fields in uncompressed Arrow IPC files. Only this module needs PyArrow."""

import itertools
import math
import os
import pathlib
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tf_sliding._table import clocks, columns, series
from tf_sliding._table.columns import Array, Column
from tf_sliding._table.files import stored
from tf_sliding._table.files.stored import Encoding, File, Piece

# What pandas calls an index that has no name, and so is no field.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def fields(path: pathlib.Path) -> dict[str, stored.StoredField]:
    """Returns the file's columns, as views of a map of it."""
    with pa.memory_map(os.fsencode(path)) as source:
        content = source.read_buffer()
    try:
        reader = pa.ipc.open_file(content)
        # One by one, so that no more than one is ever decompressed.
        batches = [
            _mapped(reader.get_batch(i), content, path)
            for i in range(reader.num_record_batches)
        ]
    except (pa.ArrowException, OSError) as error:
        raise ValueError(
            f"PyArrow cannot read {path} ({error}). It is cut short or damaged, so "
            "write or copy it again."
        ) from error
    table = pa.Table.from_batches(batches, reader.schema)
    names = table.schema.names
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(
            f"Several columns of {path} are called {twice!r}. Rename them."
        )
    places = [b.address - content.address for x in batches[:1] for b in _buffers(x)]
    file = File.at(path, min(places, default=0))
    return {
        name: _ArrowField(repr(name), file, table[name], content.address)
        for name in names
        if not _UNNAMED_INDEX.fullmatch(name)
    }


def _buffers(batch: Any) -> Iterator[Any]:
    return (b for column in batch.columns for b in column.buffers() if b and b.size)


def _mapped(batch: Any, content: Any, path: pathlib.Path) -> Any:
    batch.validate()
    if all(0 <= b.address - content.address < content.size for b in _buffers(batch)):
        return batch
    raise ValueError(
        f"{path} is compressed, as `DataFrame.to_feather` makes it by default, or "
        "big-endian. So it cannot be mapped. Convert it: pyarrow.feather.write_feather("
        "pyarrow.feather.read_table(path), 'new.arrow', compression='uncompressed')"
    )


class _ArrowField(stored.StoredField):
    def __init__(self, name: str, file: File, column: Any, origin: int) -> None:
        super().__init__(name, file, len(column))
        self._column = column
        self._origin = origin  # The address of the file's first byte.

    def read(self, rows: slice) -> Column:
        block = self._column[rows]
        if getattr(block.type, "extension_name", None) == "pandas.period":
            block = block.to_pandas()
        return series.read(self.name, block)

    def row_spec(self) -> tf.TensorSpec:
        shape, kind = _shape_and_kind(self._column.type)
        if _tick(kind):
            return tf.TensorSpec(shape, tf.int64)
        types = pa.types
        if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
            return tf.TensorSpec(shape, kind.to_pandas_dtype())
        raise self.unselectable(
            self._column.type,
            "Cast it before writing, as with column.cast(pa.float64()) or, for lists "
            "of one length n, column.cast(pa.list_(pa.float32(), n)). Give text a "
            "number, as column.dictionary_encode() does.",
        )

    def pieces(self) -> Iterator[Piece]:
        shape, kind = _shape_and_kind(self._column.type)
        tick = _tick(kind) or 1
        encoding, size = Encoding.PLAIN, kind.bit_width // 8
        if pa.types.is_boolean(kind):
            encoding, size = Encoding.BITS, 1
        elif tick > 1:
            encoding = Encoding.TICKS_32 if size == 4 else Encoding.TICKS_64
        for chunk in filter(len, self._column.chunks):
            *_, values = _levels(chunk)
            begin = values.buffers()[1].address - self._origin if len(values) else 0
            begin *= 8 if encoding == Encoding.BITS else 1
            position = begin + values.offset * size
            yield Piece(len(chunk), position, math.prod(shape) * size, encoding, tick)

    def missing(self, rows: slice) -> Array | None:
        chunks = list(filter(len, self._column[rows].chunks))
        missing = np.concatenate([_holes(chunk, with_nan=True) for chunk in chunks])
        return missing if missing.any() else None

    def first_null(self) -> int | None:
        chunks = self._column.chunks
        begins = itertools.accumulate(map(len, chunks), initial=0)
        for begin, chunk in zip(begins, chunks, strict=False):
            if not any(level.null_count for level in _levels(chunk)):
                continue
            for index, block in enumerate(columns.blocks(chunk)):
                if (nulls := _holes(block, with_nan=False)).any():
                    return begin + index * columns.BLOCK_ROWS + int(nulls.argmax())
        return None


def _shape_and_kind(kind: Any) -> tuple[list[int], Any]:
    """Returns the shape of a row, and the type of its values."""
    if isinstance(kind, pa.FixedShapeTensorType):
        in_order = list(range(len(kind.shape)))
        if kind.permutation in (None, in_order):
            return list(kind.shape), kind.value_type
    if not pa.types.is_fixed_size_list(kind):
        return [], kind
    shape, values = _shape_and_kind(kind.value_type)
    return [kind.list_size, *shape], values


def _tick(kind: Any) -> int | None:
    """Returns the nanoseconds in the unit of a time or a duration."""
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return clocks.NANOSECONDS[kind.unit]
    if pa.types.is_date(kind):
        return clocks.NANOSECONDS["D" if pa.types.is_date32(kind) else "ms"]
    return None


def _levels(array: Any) -> Iterator[Any]:
    """Yields an array of rows, then that of their members, down to their values."""
    array = getattr(array, "storage", array)
    yield array
    if pa.types.is_fixed_size_list(array.type):
        size = array.type.list_size
        yield from _levels(array.values.slice(array.offset * size, len(array) * size))


def _holes(array: Any, *, with_nan: bool) -> Array:
    holes = np.zeros(len(array), bool)
    for level in _levels(array):
        if with_nan and pa.types.is_floating(level.type):
            lacking = np.isnan(level.to_numpy(zero_copy_only=False))
        elif level.null_count:
            lacking = level.is_null().to_numpy(zero_copy_only=False)
        else:
            continue
        holes |= lacking.reshape(len(array), -1).any(axis=1)
    return holes
