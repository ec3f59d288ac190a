"""Arrow's lists, as rows that have a shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from tf_sliding._data.columns.column import blocks


def is_list(kind: Any) -> bool:
    """Returns whether `kind` is a list whose values lie in order."""
    types = pa.types
    return bool(
        types.is_list(kind)
        or types.is_large_list(kind)
        or types.is_fixed_size_list(kind)
    )


def levels(array: Any) -> Iterator[Any]:
    """Yields an array of rows, then that of their members, down to their values."""
    array = getattr(array, "storage", array)
    yield array
    if pa.types.is_fixed_size_list(array.type):
        size = array.type.list_size
        yield from levels(array.values.slice(array.offset * size, len(array) * size))
    elif is_list(array.type):
        begin, end = (array.offsets[i].as_py() for i in (0, -1)) if array else (0, 0)
        yield from levels(array.values[begin:end])


def value_type(kind: Any) -> Any:
    """Returns the type of the innermost values."""
    inner = getattr(kind, "storage_type", kind)
    return value_type(inner.value_type) if is_list(inner) else kind


def row_shape(kind: Any, column: Any) -> list[int] | None:
    """Returns the shape that all rows of `column()` have, or None if they differ."""
    if isinstance(kind, pa.FixedShapeTensorType):
        is_in_order = kind.permutation in (None, list(range(len(kind.shape))))
        return list(kind.shape) if is_in_order else None
    shape: list[int] = []
    while is_list(kind := getattr(kind, "storage_type", kind)):
        if pa.types.is_fixed_size_list(kind):
            lengths = {kind.list_size}
        else:
            lists = (list(levels(chunk))[len(shape)] for chunk in column().chunks)
            lengths = {length for each in lists for length in _end_lengths(each)}
        if len(lengths) > 1:
            return None
        shape.append(max(lengths, default=0))
        kind = kind.value_type
    return shape


def _end_lengths(lists: Any) -> Iterator[int]:
    """Yields the least and the greatest length in each block, a null's included."""
    for block in blocks(lists):
        lengths = np.diff(block.offsets.to_numpy())
        yield from (int(lengths.min()), int(lengths.max()))
