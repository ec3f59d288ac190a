"""The columns of an Arrow file, as the kernel and the scan for runs read them."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf

from tf_sliding._data.columns import extensions, series, units
from tf_sliding._data.columns.column import Array, Column, blocks, shortened
from tf_sliding._data.files import arrow_lists, foreign
from tf_sliding._data.files.stored import Encoding, File, Kind, Piece, StoredField

_NUMBER = r"^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$"


class RangeField(StoredField):
    """A pandas index of which the file holds only the first value and the step."""

    is_implied = True

    def __init__(self, name: str, file: File, values: range) -> None:
        super().__init__(name, file, len(values))
        self._values = values

    def read(self, rows: slice) -> Column:
        part = self._values[rows]
        return Column(self.name, np.arange(len(part)) * part.step + part.start)

    def row_spec(self) -> tf.TensorSpec:
        return tf.TensorSpec([], tf.int64)

    def pieces(self) -> Iterator[Piece]:
        values = self._values
        yield Piece(len(values), 0, 0, Encoding.ROW_NUMBER, values.step, values.start)


class ArrowField(StoredField):
    """Column `index` of a table that `arrow_files` has mapped."""

    def __init__(self, table: Any, index: int, *, is_implied: bool) -> None:
        self._field = table.schema.field(index)
        super().__init__(repr(self._field.name), table.file, table.num_rows)
        self.is_implied, self.was_reordered = is_implied, table.was_reordered
        self._table = table
        self._index = index
        self._kind = arrow_lists.value_type(self._field.type)

    @property
    def _column(self) -> Any:
        return self._table.column(self._index)

    @functools.cached_property
    def _shape(self) -> list[int] | None:
        return arrow_lists.row_shape(self._field.type, lambda: self._column)

    def will_use(self) -> None:
        self._table.wanted.add(self._index)

    def read(self, rows: slice) -> Column:
        block = extensions.with_periods(self._column[rows], self._field)
        return series.read(self.name, block)

    def row_spec(self) -> tf.TensorSpec:
        if self._shape is not None:
            if self._time_encoding():
                return tf.TensorSpec(self._shape, tf.int64)
            if _is_number(self._kind) and not extensions.period_frequency(self._field):
                return tf.TensorSpec(self._shape, self._kind.to_pandas_dtype())
        raise self.unselectable(self._field.type, self._cure())

    def pieces(self) -> Iterator[Piece]:
        shape, kind = self._shape or [], self._kind
        encoding = self._time_encoding() or (Encoding.PLAIN, 1, 0)
        size, places_per_byte = kind.bit_width // 8, 1
        if pa.types.is_boolean(kind):
            encoding, size, places_per_byte = (Encoding.BITS, 1, 0), 1, 8
        for chunk in filter(len, self._column.chunks):
            *_, values = arrow_lists.levels(chunk)
            begin = values.buffers()[1].address - self._table.address if values else 0
            position = begin * places_per_byte + values.offset * size
            yield Piece(len(chunk), position, math.prod(shape) * size, *encoding)

    def kind(self) -> Kind:
        types = pa.types
        kind = self._kind.value_type if types.is_dictionary(self._kind) else self._kind
        is_date = types.is_timestamp(kind) or types.is_date(kind)
        if is_date or extensions.period_frequency(self._field):
            return "dates"
        if types.is_duration(kind):
            return "durations"
        return "text" if _is_text(kind) else "numbers"

    def as_pandas(self, pandas: Any) -> Any:
        column = extensions.with_periods(self._column, self._field)
        if isinstance(column, pa.ChunkedArray):
            column = column.to_pandas(date_as_object=False)
        return pandas.Series(column)

    def missing(self, rows: slice) -> Array | None:
        missing = _holes(self._column[rows], with_nan=True)
        return missing if missing.any() else None

    def first_null(self) -> int | None:
        chunks = map(arrow_lists.levels, self._column.chunks)
        if any(level.null_count for levels in chunks for level in levels):
            for rows in blocks(range(self.num_rows)):
                nulls = _holes(self._column[rows.start : rows.stop], with_nan=False)
                if nulls.any():
                    return int(rows[nulls.argmax()])
        return None

    def _time_encoding(self) -> tuple[Encoding, int, int] | None:
        """Returns the encoding, the tick and the origin of a field of times."""
        kind = self._kind
        if frequency := extensions.period_frequency(self._field):
            is_plain = not pa.types.is_dictionary(getattr(kind, "storage_type", kind))
            return _period_encoding(frequency) if is_plain else None
        if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
            return Encoding.TICKS_64, units.NANOSECONDS[kind.unit], 0
        if pa.types.is_date32(kind):
            return Encoding.TICKS_32, units.DAY, 0
        if pa.types.is_date64(kind):
            return Encoding.TICKS_64, units.NANOSECONDS["ms"], 0
        return None

    def _cure(self) -> str:
        if extensions.period_frequency(self._field):
            return f"Write these periods as times. {foreign.RECIPE}"
        kind = self._field.type
        values = kind.value_type if pa.types.is_dictionary(kind) else None
        if pa.types.is_decimal(self._kind) or (
            values and (_is_number(values) or pa.types.is_temporal(values))
        ):
            return f"Convert it: {foreign.CONVERT}"
        if self._shape is None and not isinstance(kind, pa.FixedShapeTensorType):
            return (
                "Its lists differ in length, so pad them. If only the missing ones "
                f"differ, convert it: {foreign.CONVERT}"
            )
        if values is None and _is_text(kind) and "string" in str(kind):
            return self._first_word() + foreign.RECIPE
        if values or _is_text(kind) or isinstance(kind, pa.FixedShapeTensorType):
            return foreign.RECIPE
        return "Write it as such."

    def _first_word(self) -> str:
        """Names the text that may have kept a CSV column from being numbers."""
        for rows in blocks(range(self.num_rows)):
            texts = self._column[rows.start : rows.stop].cast(pa.large_string())
            index = pc.index(pc.match_substring_regex(texts, _NUMBER), False).as_py()
            if index >= 0:
                return (
                    f"Row {rows.start + index} has {shortened(texts[index].as_py())}. "
                    "If the column should be numbers, correct that in its source. "
                )
        return ""


def _period_encoding(frequency: str) -> tuple[Encoding, int, int] | None:
    """Returns how the number of a period gives its beginning, if evenly."""
    beginnings = extensions.periods(np.arange(8), frequency).to_timestamp().to_numpy()
    encoding, numbers = Encoding.TICKS_64, beginnings.astype("M8[ns]").view(np.int64)
    if numbers[1] - numbers[0] >= 28 * units.DAY:
        encoding, numbers = Encoding.MONTHS, beginnings.astype("M8[M]").view(np.int64)
    (tick, *others) = np.unique(np.diff(numbers)).tolist()
    return None if others else (encoding, tick, int(numbers[0]))


def _is_number(kind: Any) -> bool:
    types = pa.types
    return any(f(kind) for f in (types.is_integer, types.is_floating, types.is_boolean))


def _is_text(kind: Any) -> bool:
    return not kind.num_fields and ("string" in str(kind) or "binary" in str(kind))


def _holes(column: Any, *, with_nan: bool) -> Array:
    have_nan = (pa.types.is_floating, pa.types.is_timestamp, pa.types.is_duration)
    parts = []
    for chunk in filter(len, column.chunks):
        parts.append(holes := np.zeros(len(chunk), bool))
        for level in arrow_lists.levels(chunk):
            if with_nan and any(is_kind(level.type) for is_kind in have_nan):
                lacking = np.isnan(level.to_numpy(zero_copy_only=False))
            elif level.null_count:
                lacking = level.is_null().to_numpy(zero_copy_only=False)
            else:
                continue
            holes |= lacking.reshape(len(chunk), -1).any(axis=1)
    return np.concatenate(parts)
