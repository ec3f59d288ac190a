"""Decides the type of each new column, and converts values to it."""

import contextlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute

from tf_sliding._data.columns import extensions, series
from tf_sliding._data.conversion.reading import Reader
from tf_sliding._data.files import arrow_lists
from tf_sliding._data.times import times

NAIVE_TIME = pa.timestamp("ns")
_UTC = ("Etc/UTC", "GMT", "Etc/GMT", "+00:00")
_TEXTS = (pa.string(), pa.string_view())
_BYTES = (pa.binary(), pa.binary_view())


def common_fields(names: list[str], reader: Reader) -> list[Any]:
    """Returns, for each name, the field that holds its values of all files."""
    fields = {name: _common_field(reader.fields[name]) for name in names}
    lists = [name for name in names if pa.types.is_large_list(fields[name].type)]
    lengths: dict[str, dict[int, set[int]]] = {name: {} for name in lists}
    for _, _, batch in reader.batches(lists) if lists else ():
        for name, column in zip(lists, batch.columns, strict=True):
            _note_lengths(_decoded(column), lengths[name])
    for name in lists:
        kind = _with_fixed_sizes(fields[name].type, list(lengths[name].values()))
        fields[name] = fields[name].with_type(kind)
    return list(fields.values())


def check_criterion(name: str, found: Any, column: Any, was_text: bool) -> None:
    """Refuses a key or a time that is missing, or that `converted` may have merged."""
    if (row := pa.compute.index(column.is_null(nan_is_null=True), True).as_py()) >= 0:
        raise ValueError(
            f"Column {name!r} has no value in row {row}. Every row needs its key and "
            "time: drop or fill it."
        )
    if column.type != pa.float64() or (found.type == column.type and not was_text):
        return
    is_rounded = pa.compute.greater_equal(pa.compute.abs(column), 2.0**53)
    if pa.types.is_decimal((found := _decoded(found)).type):
        back = column.cast(pa.string()).cast(pa.decimal256(76, found.type.scale))
        is_rounded = pa.compute.not_equal(back, found)
    if (row := pa.compute.index(is_rounded, True).as_py()) >= 0:
        raise ValueError(
            f"Column {name!r} becomes float64, which cannot tell numbers such as "
            f"{found[row]} from their neighbours. Write it as int64 or as text."
        )


def _common_field(found: list[tuple[Any, Any]]) -> Any:
    typed = [each for each in found if not pa.types.is_null(each[0].type)]
    (first, holder), *others = typed or found
    common = _simplified_field(first)
    for field, file in others:
        try:
            common = _joined(common, _simplified_field(field))
        except pa.ArrowException as error:
            raise ValueError(
                f"Column {field.name!r} is {field.type} in {file.name}, but "
                f"{first.type} in {holder.name}. Write it with one type."
            ) from error
    return common


def converted(column: Any, kind: Any) -> Any:
    """Returns `column` as the stored type `kind`, with NaN for a missing float."""
    if column.null_count == len(column):
        return _with_nan(pa.nulls(len(column), kind))
    column = _decoded(column)
    if pa.types.is_decimal(column.type):
        # Arrow's own cast is not always the nearest float.
        column = column.cast(pa.string())
    # Only for integers that join floats is a loss meant.
    rounds = pa.types.is_integer(column.type) and pa.types.is_floating(kind)
    return _with_nan(column.cast(kind, safe=not rounds))


def has_offsets(name: str, texts: Any) -> bool:
    """Returns whether the first of some times has a UTC offset."""
    return times.parse(series.read(repr(name), texts[:1])).wall_clock is not None


def parse_times(name: str, texts: Any, with_offsets: bool) -> Any:
    """Reads ISO 8601 text, in UTC if the times have offsets, as all must or none."""
    # Arrow reads the usual spellings in bulk. The rest, and all errors, are left to the
    # parser of `from_table`. Years out of range would wrap around as nanoseconds.
    if not texts.null_count:
        with contextlib.suppress(pa.ArrowInvalid):
            zone = "UTC" if with_offsets else None
            return texts.cast(pa.timestamp("us", zone)).cast(NAIVE_TIME)
    column = times.parse(series.read(repr(name), texts))
    if (column.wall_clock is not None) != with_offsets:
        raise ValueError(
            f"Column {name!r} mixes times with and without a zone: row 0 has "
            f"{texts[0].as_py()!r}, unlike the first file's first row. Give them all a "
            "zone, or none."
        )
    return pa.array(column.values).cast(NAIVE_TIME)


def _decoded(column: Any) -> Any:
    column = getattr(column, "storage", column)
    if not pa.types.is_dictionary(column.type):
        return column
    values = _decoded(column.dictionary)
    if not pa.types.is_decimal(values.type):
        values = values.cast(_simplified(values.type))
    return values.take(column.indices)


def _simplified_field(field: Any) -> Any:
    if frequency := extensions.period_frequency(field):
        return pa.field(
            field.name, pa.int64(), metadata=extensions.period_metadata(frequency)
        )
    is_tensor = isinstance(field.type, pa.FixedShapeTensorType)
    return pa.field(field.name, field.type if is_tensor else _simplified(field.type))


def _simplified(kind: Any) -> Any:
    """Returns one type for all the ways that files hold the same values."""
    kind, types = getattr(kind, "storage_type", kind), pa.types
    if types.is_dictionary(kind):
        return _simplified(kind.value_type)
    if types.is_decimal(kind):
        return pa.float64()
    if types.is_timestamp(kind) and kind.tz in _UTC:
        return pa.timestamp(kind.unit, "UTC")
    if kind in _TEXTS:
        return pa.large_string()
    if kind in _BYTES or types.is_fixed_size_binary(kind):
        return pa.large_binary()
    if arrow_lists.is_list(kind):
        return pa.large_list(_simplified(kind.value_type))
    if types.is_struct(kind):
        return pa.struct((field.name, _simplified(field.type)) for field in kind)
    return kind


def _joined(one: Any, other: Any) -> Any:
    if one.metadata != other.metadata:
        raise pa.ArrowTypeError("The periods differ.")
    schemas = [pa.schema([one]), pa.schema([other])]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0)


def _note_lengths(column: Any, lengths: dict[int, set[int]], depth: int = 0) -> None:
    if arrow_lists.is_list(column.type):
        ends = pa.compute.min_max(pa.compute.list_value_length(column)).as_py()
        lengths.setdefault(depth, set()).update(set(ends.values()) - {None})
        _note_lengths(column.flatten(), lengths, depth + 1)


def _with_fixed_sizes(kind: Any, lengths: list[set[int]]) -> Any:
    """Returns fixed-size lists if, at each depth, all lists have one length."""
    if any(len(each) != 1 or 0 in each for each in lengths):
        return kind
    for _ in lengths:
        kind = kind.value_type
    for (size,) in reversed(lengths):
        kind = pa.list_(kind, size)
    return kind


def _with_nan(column: Any) -> Any:
    *lists, values = arrow_lists.levels(column)
    is_regular = all(pa.types.is_fixed_size_list(each.type) for each in lists)
    has_nulls = any(each.null_count for each in (*lists, values))
    if not (pa.types.is_floating(values.type) and is_regular and has_nulls):
        return column
    flat = values.to_numpy(zero_copy_only=False, writable=True)
    for each in lists:
        flat.reshape(len(each), -1)[np.asarray(each.is_null())] = np.nan
    column = pa.array(flat)
    for each in reversed(lists):
        column = pa.FixedSizeListArray.from_arrays(column, each.type.list_size)
    return column
