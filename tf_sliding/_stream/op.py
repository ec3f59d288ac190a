"""Calls `SlideDataset` or `SlideShuffleDataset`."""

import math
from typing import Any

import tensorflow as tf

from tf_sliding._indexed import orders
from tf_sliding._runtime import fused_batch, loader, tf_private, validate
from tf_sliding._stream.source import Stream

# These make each row a window. Inputs, unlike attributes, have no defaults in the op.
_DEFAULT_INPUTS = {
    **dict.fromkeys(("window_size", "window_shift", "window_stride"), 1),
    **dict.fromkeys(("read_components", "read_offsets", "pad_values"), ()),
    "max_gap": math.inf,
}


def parse_shuffle(shuffle_rows: Any, seed: Any, epoch: Any) -> dict[str, Any]:
    """Returns the further arguments of `SlideShuffleDataset`, if it is asked for."""
    epochs = orders.epoch_arguments(seed, epoch)
    if tf.is_tensor(seed) and (seed.shape.rank or tf.get_static_value(seed) is None):
        seed = validate.int64_scalar(seed, "seed")
    else:
        seed = validate.seed(seed)
    if shuffle_rows is None:
        return {}
    rows = validate.positive(shuffle_rows, "shuffle_rows")
    return {"shuffle_rows": rows, "seed": seed, "check_process": True, **epochs}


class StreamWindows(fused_batch.WindowDataset):
    """The windows of a stream. cc/ops/slide_ops.cc documents the `arguments`."""

    def __init__(
        self, stream: Stream, element_spec: Any, name: str | None, **arguments: Any
    ) -> None:
        stream.split_chunks()
        self._stream = stream
        self._arguments: dict[str, Any] = _DEFAULT_INPUTS | arguments
        self._reorders = arguments.get("check_epochs", False)
        # Short windows differ in shape, so the kernel never batches them.
        self._fuses = arguments.get("drop_remainder", True)
        super().__init__([stream.dataset], element_spec, name, lazy=False)

    def _call_op(self, batched: bool = False, **common: Any) -> tf.Tensor:
        stream, arguments = self._stream, self._arguments | common
        gap = arguments.pop("max_gap")
        op = loader.ops().slide_dataset
        if "shuffle_rows" in arguments:
            op = loader.ops().slide_shuffle_dataset
            arguments["epoch_source"] = self._epoch_source(batched)
        return op(
            input_dataset=tf_private.variant_of(stream.dataset),
            input_elements=stream.input_elements,
            chunk_rows=stream.chunk_rows,
            workers_differ=tf_private.workers_differ(stream.dataset),
            max_gap=tf.constant(gap, tf.int64 if isinstance(gap, int) else tf.float64),
            batched=batched,
            **arguments,
        )
