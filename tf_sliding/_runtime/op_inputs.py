"""Turns NumPy arrays into the inputs of an op, with as few copies as it can."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import tensorflow as tf

from tf_sliding._runtime import tf_private, validate

Array = npt.NDArray[Any]
Vector: TypeAlias = tf.Tensor | Array


def unused(dtype: npt.DTypeLike = np.int64) -> Array:
    """Returns an input that does not apply. A tuple would slow an eager call."""
    return np.empty(0, dtype)


def to_fill(shape: tuple[int, ...], dtype: tf.DType) -> tuple[Array | tf.Tensor, Array]:
    """Returns something for `as_tensors`, and an array that writes its values."""
    if tf.executing_eagerly() and dtype != tf.string:
        # TensorFlow copies any array that it is given, so fill its own memory.
        return tf_private.new_tensor_with_view(shape, dtype)
    array = np.empty(shape, dtype.as_numpy_dtype)
    return array, array


def as_tensors(arrays: Sequence[Array | tf.Tensor]) -> list[tf.Tensor]:
    """Returns the op's inputs, unless they are too large for the current graph."""
    if not tf.executing_eagerly():
        size = sum(
            sum(map(len, a.flat)) if a.dtype == object else a.nbytes for a in arrays
        )
        if size > validate.MAX_GRAPH_BYTES:
            raise ValueError(
                f"This data takes {size} bytes, and a graph is limited to 2 GiB. "
                "Call from_table or patches eagerly, outside any tf.function or "
                "session, or read files, with from_files or patches."
            )
    # The kernel reads host memory, whatever device is the default.
    with tf.device("CPU:0"):
        # `identity` moves a tensor to the default host, and is free if it is there.
        return [
            tf.identity(a) if tf.is_tensor(a) else tf.constant(a, tf.as_dtype(a.dtype))
            for a in arrays
        ]
