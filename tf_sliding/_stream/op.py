"""The arguments of `SlideDataset` and `SlideShuffleDataset`, and their call."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_sliding import _dataset, _loader, _tf_private
from tf_sliding._selection.reads import ReadArguments
from tf_sliding._stream.shuffle import Shuffle
from tf_sliding._stream.source import Stream

NO_COMPONENT = -1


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
    allow_ties: bool = False
    open_keys: int = 1
    static_components: Sequence[int] = ()
    shuffle: Shuffle | None = None


class StreamWindows(_dataset.WindowDataset):
    """The windows of a stream."""

    def __init__(
        self, arguments: SlideArguments, element_spec: Any, name: str | None
    ) -> None:
        self._arguments = arguments
        # Short windows differ in shape, so the kernel never batches them.
        super().__init__(
            [arguments.stream.dataset],
            element_spec,
            name,
            fuses=arguments.drop_remainder,
        )

    def _call_op(
        self, batching: _dataset.Batching, outputs: _tf_private.Outputs
    ) -> tf.Tensor:
        arguments = self._arguments
        gap_dtype = tf.int64 if isinstance(arguments.max_gap, int) else tf.float64
        op, shuffle_inputs = _loader.ops().slide_dataset, {}
        if arguments.shuffle:
            op = _loader.ops().slide_shuffle_dataset
            shuffle_inputs = {
                "shuffle_rows": arguments.shuffle.rows,
                "seed": arguments.shuffle.seed,
                # Batches count their epochs together with the windows.
                "epoch_source": [_tf_private.variant_of(self)]
                if batching.batched
                else [],
            }
        return op(
            input_dataset=_tf_private.variant_of(arguments.stream.dataset),
            input_elements=arguments.stream.input_elements,
            chunk_rows=arguments.stream.chunk_rows,
            workers_differ=_workers_differ(arguments.stream.dataset),
            window_size=arguments.window_size,
            window_shift=arguments.window_shift,
            window_stride=arguments.window_stride,
            drop_remainder=arguments.drop_remainder,
            read_components=arguments.reads.components,
            read_offsets=arguments.reads.offsets,
            pad_modes=arguments.reads.pad_modes,
            pad_values=arguments.reads.pad_values,
            key_components=arguments.key_components,
            time_component=arguments.time_component,
            start_component=arguments.start_component,
            max_gap=tf.constant(arguments.max_gap, gap_dtype),
            allow_ties=arguments.allow_ties,
            open_keys=arguments.open_keys,
            static_components=arguments.static_components,
            batched=batching.batched,
            batch_size=batching.size,
            drop_short_batch=batching.drop_short,
            output_types=outputs.types,
            output_shapes=outputs.shapes,
            metadata=outputs.metadata,
            **shuffle_inputs,
        )


def _workers_differ(rows: tf.data.Dataset) -> bool:
    return _tf_private.count_workers() > 1 and _tf_private.has_unseeded_order(rows)
