"""The arguments `shuffle_rows`, `seed` and `epoch` of both stream functions."""

import dataclasses
from typing import Any

import tensorflow as tf

from tf_sliding._indexed import orders
from tf_sliding._runtime import validate


@dataclasses.dataclass(frozen=True)
class Shuffle:
    """By their names in cc/ops/slide_ops.cc."""

    shuffle_rows: int
    seed: int | tf.Tensor
    first_epoch: int
    check_epochs: bool
    global_seed: str
    check_process: bool = True


def parse(shuffle_rows: Any, seed: Any, epoch: Any) -> Shuffle | None:
    """Returns the shuffle that is asked for, if any."""
    epochs = orders.epoch_arguments(seed, epoch)
    if tf.is_tensor(seed) and (seed.shape.rank or tf.get_static_value(seed) is None):
        seed = validate.int64_scalar(seed, "seed")
    else:
        seed = validate.seed(seed)
    if shuffle_rows is None:
        return None
    return Shuffle(validate.positive(shuffle_rows, "shuffle_rows"), seed, **epochs)
