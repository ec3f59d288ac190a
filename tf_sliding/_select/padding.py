"""Turns the `pad` of an `at` into the tensors that the kernel fills with."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._runtime import tf_private


def pad_values(pad: Any, spec: tf.TypeSpec, field_name: str) -> list[tf.Tensor]:
    """Returns one tensor for each component of a row of `spec`."""
    if isinstance(spec, tf.TensorSpec):
        scalar = _scalar(pad, spec.dtype)
        if scalar is None:
            raise ValueError(
                f"pad={pad!r} does not fit {field_name}, which is {spec.dtype.name}."
            )
        return [scalar]
    if not tf_private.component_specs(spec):
        return []
    if isinstance(spec, tf.SparseTensorSpec | tf.RaggedTensorSpec):
        if pad != 0 or spec.shape.rank is None:
            raise ValueError(
                f"pad={pad!r} does not fit {field_name}, a {spec}. Sparse and ragged "
                "rows take pad='edge' or, if their rank is known, pad=0."
            )
        # A default-constructed variant would not decode, so encode an empty row.
        return tf_private.encode(spec, _empty_row(spec))
    return [
        value
        for part in tf_private.encoding_specs(spec)
        for value in pad_values(pad, part, field_name)
    ]


def may_travel_in_parts(spec: tf.TypeSpec) -> bool:
    """Returns whether a row may be many variants, as `batch` leaves it."""
    if isinstance(spec, tf.SparseTensorSpec):
        return bool(spec.shape.rank >= 2)
    if isinstance(spec, tf.RaggedTensorSpec):
        return bool(spec.ragged_rank >= 1)
    components = tf_private.component_specs(spec)
    return any(component.dtype == tf.variant for component in components)


def _scalar(pad: Any, dtype: tf.DType) -> tf.Tensor | None:
    """Returns `pad` as a `dtype`, unless that would do more than round a float."""
    if dtype == tf.string:
        is_text = isinstance(pad, bytes)
        return tf.constant(pad if is_text else b"") if is_text or pad == 0 else None
    if isinstance(pad, bytes) or dtype in (tf.variant, tf.resource):
        return None
    try:
        with np.errstate(all="ignore"):
            value = np.array(pad, dtype.as_numpy_dtype)
            if dtype.is_floating or dtype.is_complex:
                fits = np.isfinite(value) == np.isfinite(complex(pad))
            else:
                number = value.item()[0] if value.dtype.names else value.item()
                fits = int(number) == pad
    except (OverflowError, TypeError, ValueError):
        return None
    return tf.constant(value, dtype) if fits else None


def _empty_row(spec: tf.SparseTensorSpec | tf.RaggedTensorSpec) -> Any:
    shape = [size or 0 for size in spec.shape]
    if isinstance(spec, tf.SparseTensorSpec):
        indices = tf.zeros([0, len(shape)], tf.int64)
        return tf.SparseTensor(indices, tf.zeros([0], spec.dtype), shape)
    zeros = tf.zeros(shape, spec.dtype)
    if spec.ragged_rank == 0:
        return zeros
    return tf.RaggedTensor.from_tensor(
        zeros, ragged_rank=spec.ragged_rank, row_splits_dtype=spec.row_splits_dtype
    )
