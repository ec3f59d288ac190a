"""Makes the one copy of a table's selected fields that the kernel reads."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from tf_sliding import _arguments, _tf_private
from tf_sliding._columns import units
from tf_sliding._columns.column import Array, Column
from tf_sliding._table.runs.layout import Sorting


def row_spec(column: Column) -> tf.TensorSpec:
    """Returns the type of one row of `column` in a window."""
    dtype = column.values.dtype
    if column.labels is not None:
        return tf.TensorSpec(column.values.shape[1:], tf.string)
    try:
        return tf.TensorSpec(
            column.values.shape[1:], tf.int64 if dtype.kind in "mM" else dtype
        )
    except TypeError as error:
        raise TypeError(
            f"Column {column.name} is {dtype}, which TensorFlow lacks. Convert it."
        ) from error


def pack(
    fields: Iterable[Column], spec: tf.TensorSpec, stacked: bool, sorting: Sorting
) -> Array | tf.Tensor:
    """Returns the fields' rows in order, stacked on a last axis if asked."""
    shape = (sorting.num_rows, *spec.shape)
    if tf.executing_eagerly() and spec.dtype != tf.string:
        # TensorFlow copies any array that it is given, so fill its own memory.
        result, packed = _tf_private.new_tensor_with_view(shape, spec.dtype)
    else:
        result = packed = np.empty(shape, spec.dtype.as_numpy_dtype)
    for lane, column in enumerate(fields):
        target = packed[..., lane] if stacked else packed
        values = _as_selected(column)
        for places in sorting.blocks(values[:1].size):
            target[places] = sorting.take(values, places)
    return result


def as_tensors(arrays: list[Array | tf.Tensor]) -> list[tf.Tensor]:
    """Returns the op's inputs, unless they are too large for the current graph."""
    if not tf.executing_eagerly():
        size = sum(
            sum(map(len, a.flat)) if a.dtype == object else a.nbytes for a in arrays
        )
        if size > _arguments.MAX_GRAPH_BYTES:
            raise ValueError(
                f"This table takes {size} bytes, and a graph is limited to 2 GiB. "
                "Call from_table eagerly, outside any tf.function or session, or use "
                "from_files."
            )
    # The kernel reads host memory, whatever device is the default.
    with tf.device("CPU:0"):
        # `identity` moves a tensor to the default host, and is free if it is there.
        return [
            tf.identity(a) if tf.is_tensor(a) else tf.constant(a, tf.as_dtype(a.dtype))
            for a in arrays
        ]


def _as_selected(column: Column) -> Array:
    if column.labels is not None:
        texts = [v if isinstance(v, bytes) else str(v).encode() for v in column.labels]
        # A column with no value at all still indexes the first text.
        selected: Array = np.array([*texts, b""], object)[column.values]
        return selected
    if column.values.dtype == bool:
        # A view of other bytes may hold any, and TensorFlow needs 0 or 1.
        return column.values.view(np.uint8).astype(bool)
    if column.values.dtype.kind not in "mM":
        return column.values
    ticks = column.values.view(np.int64)
    factor = units.tick(column.values.dtype)
    too_far = (abs(ticks) > _arguments.INT64_MAX // factor) & ~np.isnat(column.values)
    if too_far.any():
        row = int(np.argwhere(too_far)[0][0])
        raise ValueError(
            f"Column {column.name} has {column.entry(row)} in row {row}, which does "
            "not fit int64 nanoseconds. Convert it to a number beforehand."
        )
    return ticks if factor == 1 else ticks * factor
