"""The arguments of `SlideDataset` and `SlideShuffleDataset`, and their call."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_sliding._indexed import orders
from tf_sliding._runtime import fused_batch, loader, tf_private, validate
from tf_sliding._select.reads import ReadArguments
from tf_sliding._stream.source import Stream

NO_COMPONENT = -1


@dataclasses.dataclass(frozen=True)
class Shuffle:
    """The further arguments of `SlideShuffleDataset`."""

    shuffle_rows: int
    seed: int | tf.Tensor
    first_epoch: int
    check_epochs: bool
    global_seed: str
    check_process: bool = True


def parse_shuffle(shuffle_rows: Any, seed: Any, epoch: Any) -> Shuffle | None:
    """Returns the shuffle that is asked for, if any."""
    epochs = orders.epoch_arguments(seed, epoch)
    if tf.is_tensor(seed) and (seed.shape.rank or tf.get_static_value(seed) is None):
        seed = validate.int64_scalar(seed, "seed")
    else:
        seed = validate.seed(seed)
    if shuffle_rows is None:
        return None
    return Shuffle(validate.positive(shuffle_rows, "shuffle_rows"), seed, **epochs)


@dataclasses.dataclass(frozen=True)
class SlideArguments:
    """What cc/ops/slide_ops.cc documents, less the batching and the outputs."""

    stream: Stream
    window_size: tf.Tensor | int = 1
    window_shift: tf.Tensor | int = 1
    window_stride: tf.Tensor | int = 1
    drop_remainder: bool = True
    reads: ReadArguments = dataclasses.field(default_factory=ReadArguments)
    key_components: Sequence[int] = ()
    time_component: int = NO_COMPONENT
    start_component: int = NO_COMPONENT
    max_gap: int | float = math.inf
    lookback: str = ""
    allow_ties: bool = False
    open_keys: int = 1
    check_batch: bool = False
    check_steps: bool = False
    check_keys: bool = False
    static_components: Sequence[int] = ()
    shuffle: Shuffle | None = None


class StreamWindows(fused_batch.WindowDataset):
    """The windows of a stream."""

    def __init__(
        self, arguments: SlideArguments, element_spec: Any, name: str | None
    ) -> None:
        self._arguments = arguments
        self._reorders = bool(arguments.shuffle and arguments.shuffle.check_epochs)
        # Short windows differ in shape, so the kernel never batches them.
        super().__init__(
            [arguments.stream.dataset],
            element_spec,
            name,
            fuses=arguments.drop_remainder,
        )

    def _call_op(self, batched: bool = False, **common: Any) -> tf.Tensor:
        inputs = dict(vars(self._arguments))
        stream, reads, shuffle, gap = map(
            inputs.pop, ("stream", "reads", "shuffle", "max_gap")
        )
        op = loader.ops().slide_dataset
        if shuffle:
            op = loader.ops().slide_shuffle_dataset
            inputs |= vars(shuffle) | {"epoch_source": self._epoch_source(batched)}
        return op(
            input_dataset=tf_private.variant_of(stream.dataset),
            input_elements=stream.input_elements,
            chunk_rows=stream.chunk_rows,
            workers_differ=tf_private.workers_differ(stream.dataset),
            max_gap=tf.constant(gap, tf.int64 if isinstance(gap, int) else tf.float64),
            batched=batched,
            **inputs | vars(reads) | common,
        )
