"""`sliding_window_batch`: windows of whole rows, with the arguments of `tf.contrib`."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_sliding._runtime import fused_batch, tf_private, validate
from tf_sliding._stream import op, source


@tf_private.not_converted
def sliding_window_batch(
    window_size: Any,
    stride: Any = None,
    window_shift: Any = None,
    window_stride: Any = 1,
    *,
    drop_remainder: bool = True,
    chunked: source.Chunked = False,
    shuffle_rows: int | None = None,
    seed: Any = None,
    epoch: int | None = None,
    name: str | None = None,
) -> Callable[[tf.data.Dataset], tf.data.Dataset]:
    """Slides a window over the rows of a dataset.

    Window `k` stacks the rows `k * window_shift + j * window_stride`, for
    `j < window_size`, on a new first axis. A row is any nest of dense, sparse
    and ragged tensors.

    >>> rows = tf.data.Dataset.range(7)
    >>> for window in rows.apply(tfs.sliding_window_batch(3, window_shift=2)):
    ...     print(window.numpy())
    [0 1 2]
    [2 3 4]
    [4 5 6]

    Args:
      window_size: The number of rows in a window. Like the shift and the stride,
        an integer or a scalar integer tensor.
      stride: The old name of `window_shift`. It is not `window_stride`.
      window_shift: The number of rows from one window to the next. Defaults to 1.
      window_stride: The number of rows from one row of a window to the next.
      drop_remainder: If false, the short windows at the end are kept. They need
        `padded_batch`, and rule out `shuffle_rows`.
      chunked: As for `windows`.
      shuffle_rows: As for `windows`.
      seed: As for `windows`.
      epoch: As for `windows`.
      name: A name for the tf.data operation.

    Returns:
      As for `windows`.

    Raises:
      ValueError: If two arguments conflict.
      tf.errors.InvalidArgumentError: If a number is out of range, or a window mixes
        shapes.
    """
    if stride is not None and window_shift is not None:
        raise ValueError(
            "`stride` is the old name of `window_shift`, so give only one. "
            f"Got stride={stride!r} and window_shift={window_shift!r}."
        )
    shift = next(value for value in (stride, window_shift, 1) if value is not None)
    numbers = {
        "window_size": window_size,
        "window_shift": shift,
        "window_stride": window_stride,
    }
    for argument, value in numbers.items():
        if not tf.is_tensor(value):
            validate.integer(value, argument)
    drop_remainder = validate.flag(drop_remainder, "drop_remainder")
    input_elements = source.input_elements(chunked)
    order = op.parse_shuffle(shuffle_rows, seed, epoch)
    if order and not drop_remainder:
        raise ValueError(
            f"`shuffle_rows={shuffle_rows}` does not go with drop_remainder=False, "
            "whose short windows differ in shape. Pad them instead: "
            "`windows(at(..., pad=))`."
        )

    @tf_private.not_converted
    def apply(dataset: tf.data.Dataset) -> tf.data.Dataset:
        stream = source.Stream(dataset, input_elements)
        specs = list(map(stream.use_rows, stream.fields.leaves))
        row_spec = tf_private.pack_sequence_as(dataset.element_spec, specs)
        # Converted here, so that the constants belong to the dataset's graph.
        inputs = {k: validate.int64_scalar(v, k) for k, v in numbers.items()}
        size = fused_batch.static_size(inputs["window_size"], validate.MAX_SPAN)
        spec = fused_batch.with_first_axis(row_spec, size if drop_remainder else None)
        return op.StreamWindows(
            stream, spec, name, drop_remainder=drop_remainder, **inputs | order
        )

    return apply
