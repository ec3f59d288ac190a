"""`windows`: selections over a stream, within its runs."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_sliding import _arguments, _tf_private
from tf_sliding._stream import components, op, source


@_tf_private.not_converted
def windows(
    select: Any,
    *,
    shift: int = 1,
    key: Any = None,
    time: Any = None,
    max_gap: float | None = None,
    start: Any = None,
    allow_ties: bool = False,
    chunked: source.Chunked = False,
    name: str | None = None,
) -> Callable[[tf.data.Dataset], tf.data.Dataset]:
    """Reads a selection at each anchor row, and never across the end of a run.

    With `lo` and `hi` the least and greatest of 0 and all unpadded offsets, a run
    of `n` rows has the anchors `range(-lo, n - hi, shift)`. The input is read
    once, in order, and may be endless.

    >>> rows = tf.data.Dataset.from_tensor_slices(
    ...     {"station": ["A", "A", "A", "A", "B", "B", "B"], "v": [1, 2, 3, 4, 7, 8, 9]}
    ... )
    >>> select = (tfs.at("v", [-1, 0]), tfs.at("v", 1))
    >>> for inputs, target in rows.apply(tfs.windows(select, key="station")):
    ...     print(inputs.numpy(), target.numpy())
    [1 2] 3
    [2 3] 4
    [7 8] 9

    Args:
      select: Any nest of `at` and `mask`. An element has the same nest, with
        lists as tuples.
      shift: The number of rows from one anchor to the next.
      key: A field, or a list of them. A run starts wherever one changes.
      time: A numeric field that must increase within a run.
      max_gap: A run starts wherever `time` advances by more than this. A float
        step may exceed it by two units in the last place of the larger time, but
        never by more than half.
      start: A boolean field. A run starts wherever it is true.
      allow_ties: Whether a row may have the time of the row before it.
      chunked: If true, each element is a chunk of consecutive rows along axis 0,
        which is far faster than row by row. If `"runs"`, a run also starts with
        each chunk.
      name: A name for the tf.data operation.

    Returns:
      A function for `tf.data.Dataset.apply`. Calling `batch` directly on the
      result has the kernel write whole batches.

    Raises:
      ValueError: For an unknown field, a pad that does not fit, `max_gap` without
        `time`, or a shift below 1.
      TypeError: If a field's type does not fit its use.
      tf.errors.InvalidArgumentError: While iterating, if `time` does not increase
        within a run.
    """
    shift = _arguments.shift(shift)
    _arguments.check_gap_has_time(time, max_gap)
    gap = _arguments.numeric_gap(
        max_gap, "In `windows`, `time` is a number, such as seconds since 1970"
    )
    allow_ties = _arguments.flag(allow_ties, "allow_ties")
    input_elements = source.input_elements(chunked)

    @_tf_private.not_converted
    def apply(dataset: tf.data.Dataset) -> tf.data.Dataset:
        stream = source.Stream(dataset, input_elements)
        row = components.Components(stream)
        selection, reads = row.select(select)
        arguments = op.SlideArguments(
            stream,
            window_shift=shift,
            reads=reads,
            key_components=row.keys(key),
            time_component=row.single("time", time),
            start_component=row.single("start", start),
            max_gap=gap,
            allow_ties=allow_ties,
        )
        return op.StreamWindows(arguments, selection.element_spec, name)

    return apply
