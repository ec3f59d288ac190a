"""Makes the one copy of a table's selected fields that the kernel reads."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import Array, Column, blocks
from tf_sliding._runtime import op_inputs, validate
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
    result, packed = op_inputs.to_fill((sorting.num_rows, *spec.shape), spec.dtype)
    for lane, column in enumerate(fields):
        target = packed[..., lane] if stacked else packed
        values = _as_selected(column)
        is_wide_integer = values.dtype.kind in "iu" and values.itemsize == 8
        if is_wide_integer and target.dtype.kind in "fc":
            _check_promotion(column, values, spec.dtype)
        for places in sorting.blocks(values[:1].size):
            target[places] = sorting.take(values, places)
    return result


def _check_promotion(column: Column, values: Array, dtype: tf.DType) -> None:
    """Refuses 64-bit integers that a list of floats would round."""
    for rows in blocks(range(len(values)), values[:1].size):
        block = values[rows.start : rows.stop]
        floats = block.astype(np.float64)
        # The largest integers round to a float that their type cannot hold.
        floats[floats >= np.iinfo(block.dtype).max] = 0
        if (rounded := floats.astype(block.dtype) != block).any():
            row = rows.start + int(np.argwhere(rounded)[0][0])
            raise ValueError(
                f"A list of fields is stacked as {dtype.name}, which would round the "
                f"value {column.entry(row)} in row {row} of column {column.name}. "
                "Select that field with an `at` of its own."
            )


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
    too_far = (abs(ticks) > validate.INT64_MAX // factor) & ~np.isnat(column.values)
    if too_far.any():
        row = int(np.argwhere(too_far)[0][0])
        raise ValueError(
            f"Column {column.name} has {column.entry(row)} in row {row}, which does "
            "not fit int64 nanoseconds. Convert it to a number beforehand."
        )
    return ticks if factor == 1 else ticks * factor
