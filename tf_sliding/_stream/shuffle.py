"""The arguments `shuffle_rows` and `seed`, which both stream functions have."""

import dataclasses
from typing import Any

import tensorflow as tf

from tf_sliding import _arguments


@dataclasses.dataclass(frozen=True)
class Shuffle:
    """How many rows to hold, and the seed: a number, or a tensor of a graph."""

    shuffle_rows: int
    seed: int | tf.Tensor


def parse(shuffle_rows: Any, seed: Any) -> Shuffle | None:
    """Returns the shuffle that is asked for, if any."""
    if tf.is_tensor(seed) and (seed.shape.rank or tf.get_static_value(seed) is None):
        seed = _arguments.int64_scalar(seed, "seed")
    else:
        seed = _arguments.seed(seed)
    if shuffle_rows is None:
        return None
    return Shuffle(_arguments.positive(shuffle_rows, "shuffle_rows"), seed)
