"""Decides the type of each new column, and converts values to it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute

from tf_sliding._data.columns import extensions
from tf_sliding._data.conversion.reading import Reader
from tf_sliding._data.files import arrow_lists

_TEXTS = (pa.string(), pa.string_view())
_BYTES = (pa.binary(), pa.binary_view())


def common_field(name: str, readers: list[Reader]) -> Any:
    """Returns the field that holds the values of column `name` of all files."""
    common, holder = None, readers[0]
    for reader in readers:
        field = _simplified_field(reader.fields[name])
        if _is_empty_text(reader, name, readers):
            field = field.with_type(pa.null())
        try:
            if common is None or pa.types.is_null(common.type):
                common, holder = field, reader
            elif not pa.types.is_null(field.type):
                common = _joined(common, field)
        except pa.ArrowException as error:
            raise ValueError(
                f"Column {name!r} is {reader.fields[name].type} in {reader.file.path}, "
                f"but {holder.fields[name].type} in {holder.file.path}. Write it with "
                "one type."
            ) from error
    assert common is not None
    if not pa.types.is_large_list(common.type):
        return common
    columns = (table[name] for reader in readers for table in reader.tables([name]))
    return common.with_type(_with_fixed_sizes(common.type, columns))


def stored_type(field: Any) -> Any:
    """Returns the type of a field's values, without their meaning as an extension."""
    return getattr(field.type, "storage_type", field.type)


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


def _decoded(column: Any) -> Any:
    column = getattr(column, "storage", column)
    if not pa.types.is_dictionary(column.type):
        return column
    values = _decoded(column.dictionary)
    values = (
        values
        if pa.types.is_decimal(values.type)
        else values.cast(_simplified(values.type))
    )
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


def _is_empty_text(reader: Reader, name: str, readers: list[Reader]) -> bool:
    """Returns whether a CSV has no value in a column that others give a type."""
    kind = reader.fields[name].type
    return (
        reader.file.kind == "csv"
        and kind == pa.string()
        and any(other.fields[name].type != kind for other in readers)
        and all(t[name].null_count == len(t[name]) for t in reader.tables([name]))
    )


def _with_fixed_sizes(kind: Any, columns: Iterable[Any]) -> Any:
    """Returns fixed-size lists if, at each depth, all lists have one length."""
    lengths: list[set[int]] = []
    for column in map(_decoded, columns):
        depth = 0
        while arrow_lists.is_list(column.type):
            lengths += [set()] * (depth == len(lengths))
            ends = pa.compute.min_max(pa.compute.list_value_length(column)).as_py()
            lengths[depth] |= set(ends.values()) - {None}
            column, depth = column.flatten(), depth + 1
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
        flat.reshape(len(each), -1)[each.is_null().to_numpy(zero_copy_only=False)] = (
            np.nan
        )
    column = pa.array(flat)
    for each in reversed(lists):
        column = pa.FixedSizeListArray.from_arrays(column, each.type.list_size)
    return column
