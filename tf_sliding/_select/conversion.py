"""Which types a field may be converted to, as `FindConverter` in the kernel has it."""

from typing import Any

import numpy as np
import tensorflow as tf

_FLOATS = (tf.float16, tf.bfloat16, tf.float32, tf.float64)
_INTEGERS = tuple(tf.as_dtype(f"{u}int{n}") for u in ("", "u") for n in (8, 16, 32, 64))


def parse(dtype: Any) -> tf.DType | None:
    """Returns the `dtype` argument as a TensorFlow type."""
    if dtype is None:
        return None
    message = f"`dtype` must be a type of floats or integers, got {dtype!r}."
    try:
        # Python's own `float` and `int` mean what they do to NumPy.
        is_own = isinstance(dtype, tf.DType) or str(dtype) == "bfloat16"
        parsed = tf.as_dtype(dtype if is_own else np.dtype(dtype))
    except TypeError as error:
        raise TypeError(message) from error
    if parsed not in (*_FLOATS, *_INTEGERS, tf.bool):
        raise TypeError(message)
    return parsed


def check(name: str, spec: tf.TypeSpec, dtype: tf.DType, *, holds_times: bool) -> None:
    """Refuses to convert the rows of a field, unless they can become `dtype`."""
    if not isinstance(spec, tf.TensorSpec):
        found = f"a {spec}"
    elif holds_times:
        found = "times"
    elif (
        spec.dtype == dtype
        or (spec.dtype in (tf.bool, *_INTEGERS) and dtype != tf.bool)
        or (spec.dtype in _FLOATS and dtype in _FLOATS)
    ):
        return
    else:
        found = "text" if spec.dtype == tf.string else spec.dtype.name
    raise TypeError(
        f"Cannot convert {name} to {dtype.name}, as it holds {found}. Numbers and "
        "booleans can become floats, and integers and booleans can become integers."
    )
