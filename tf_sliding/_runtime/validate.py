"""Checks of the arguments that several functions share."""

import operator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._runtime import tf_private

# The kernel has these two as well, and a test holds them equal.
MAX_SPAN = 2**31 - 1  # The most rows that a window may span.
MAX_GRAPH_BYTES = 2**31 - 2**24  # What is left of a protocol buffer's 2 GiB.
INT64_MAX = 2**63 - 1


def known_value(value: Any) -> Any:
    """Returns the value of a tensor if that is known, and anything else as it is."""
    known = tf.get_static_value(value) if tf.is_tensor(value) else None
    return value if known is None else known


def integer(value: Any, name: str) -> int:
    """Returns a Python, NumPy or eager integer as an `int`."""
    value = known_value(value)
    try:
        if not isinstance(value, bool | np.bool_):
            return operator.index(value)
    except TypeError:
        pass
    raise TypeError(f"`{name}` must be an integer, got {value!r}.")


def int64_scalar(value: Any, name: str) -> tf.Tensor:
    """Returns an integer or an integer tensor as an op's int64 input."""
    if tf.is_tensor(value):
        if not value.dtype.is_integer:
            raise TypeError(f"`{name}` must be an integer, got {value!r}.")
        if value.shape.rank not in (0, None):
            raise ValueError(f"`{name}` must be a scalar, got shape {value.shape}.")
        if tf.get_static_value(value) is None:
            return tf.cast(value, tf.int64)
    number = integer(value, name)
    if abs(number) > INT64_MAX:
        message = f"`{name}` must fit an int64, got {number}."
        raise tf_private.error_of(tf.errors.INVALID_ARGUMENT, message)
    return tf.constant(number, tf.int64, name=name)


def positive(value: Any, name: str) -> int:
    """Returns a count of rows or keys, as an int64."""
    number = integer(value, name)
    if number < 1:
        raise ValueError(f"`{name}` must be at least 1, got {number}.")
    # No input has that many, so every larger count gives the same windows.
    return min(number, INT64_MAX)


def bounded(value: Any, name: str, least: int, most: int) -> int:
    """Returns an integer from `least` to `most`."""
    number = integer(value, name)
    if not least <= number <= most:
        raise ValueError(f"`{name}` must be from {least} to {most}, got {number}.")
    return number


def flag(value: Any, name: str) -> bool:
    """Returns a boolean, and refuses what is merely truthy."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"`{name}` must be True or False, got {value!r}.")
    return bool(value)


def cover(value: Any) -> bool | str:
    """Returns True, False or "pad"."""
    if not isinstance(value, bool | np.bool_) and str(value) != "pad":
        raise TypeError(f"`cover` must be True, False or 'pad', got {value!r}.")
    return value if isinstance(value, str) else bool(value)


def time_field(time: Any) -> Any:
    """Returns None for `time=False`, which must not pass for the position 0."""
    return None if time is False or time is np.False_ else time


def check_limits_have_time(time: Any, **limits: Any) -> None:
    """Refuses a `max_gap` or a `lookback` with nothing to apply it to."""
    for name, limit in limits.items():
        if limit is not None and time_field(time) is None:
            raise ValueError(f"`{name}={limit!r}` needs `time`, the field to measure.")


def numeric_limit(limit: Any, name: str, reason: str) -> int | float:
    """Returns a `max_gap` or a `lookback` for a numeric time. None is infinity."""
    if limit is None:
        return float("inf")
    number = np.asarray(tf.get_static_value(limit) if tf.is_tensor(limit) else limit)
    if number.ndim != 0 or number.dtype.kind not in "iuf":
        raise TypeError(
            f"{reason}, so `{name}` must be one too, in the same unit, but got "
            f"{limit!r}. A length with a unit needs a column of dates, in `from_table`."
        )
    if not number >= 0:
        raise ValueError(f"`{name}` must be at least 0, got {limit!r}.")
    is_int64 = number.dtype.kind != "f" and int(number) <= INT64_MAX
    return int(number) if is_int64 else float(number)


def seed(value: Any) -> int:
    """Returns a seed as an int64. None is TensorFlow's global seed, or else 0."""
    if value is None:
        value = tf_private.global_seed() or 0
    return (integer(value, "seed") + 2**63) % 2**64 - 2**63
