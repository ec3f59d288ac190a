"""`windows`: selections over a stream, within its runs."""

import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_sliding._data.fields import is_list
from tf_sliding._runtime import tf_private, validate
from tf_sliding._stream import op, source


@tf_private.not_converted
def windows(
    select: Any,
    *,
    shift: int = 1,
    key: Any = None,
    time: Any = None,
    max_gap: float | None = None,
    lookback: float | None = None,
    start: Any = None,
    open_keys: int | None = None,
    allow_ties: bool = False,
    chunked: source.Chunked = False,
    shuffle_rows: int | None = None,
    seed: Any = None,
    epoch: int | None = None,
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
      select: Any nest of `at`, `mask` and `static`. An element has the same nest,
        with lists as tuples.
      shift: The number of rows from one anchor to the next.
      key: A field, or a list of them. A run starts wherever one changes.
      time: A numeric field that must increase within a run. With neither `max_gap` nor
        `lookback`, it must do so in equal steps. `False` is the same as `None`.
      max_gap: A run starts wherever `time` advances by more than this. A float
        step may exceed it by two units in the last place of the larger time, but
        never by more than half. `math.inf` says that no step is a gap.
      lookback: Limits history by `time`. Rows that are more than this older than the
        anchor count as lying before the run, so they are padded and masked. A window
        that needs one of them unpadded is dropped. Floats have the tolerance of
        `max_gap`.
      start: A boolean field. A run starts wherever it is true.
      open_keys: The number of keys that may take turns, each with a run of its own.
        When another key arrives, the least recently seen key is closed. `None` keeps
        one key open, and refuses a closed key that returns, unless that row has `start`
        set or `chunked` is `"runs"`. Pass 1 if keys are reused for new series.
      allow_ties: Whether a row may have the time of the row before it.
      chunked: If true, each element is a chunk of consecutive rows along axis 0. If
        `"runs"`, a run also starts with each chunk. Fields that nothing names may have
        any shape and type.
      shuffle_rows: If given, about this many rows are held, and the windows among them
        come in a random order. Each window comes once in each epoch.
      seed: An integer, or a scalar integer tensor. Defaults to TensorFlow's global seed
        if that is set, and else to 0.
      epoch: As for `TableWindows.shuffled`.
      name: A name for the tf.data operation.

    Returns:
      A function for `tf.data.Dataset.apply`.

    Raises:
      ValueError: For an unknown field, or arguments that conflict.
      TypeError: If a field's type does not fit its use.
      tf.errors.InvalidArgumentError: While iterating, if the rows break a rule above.
    """
    shift = validate.positive(shift, "shift")
    time = validate.time_field(time)
    validate.check_limits_have_time(time, max_gap=max_gap, lookback=lookback)
    reason = "In `windows`, `time` is a number, such as seconds since 1970"
    gap = validate.numeric_limit(max_gap, "max_gap", reason)
    oldest = validate.numeric_limit(lookback, "lookback", reason)
    allow_ties = validate.flag(allow_ties, "allow_ties")
    input_elements = source.input_elements(chunked)
    check_keys = open_keys is None and input_elements != "runs"
    most_keys = 1 if open_keys is None else validate.positive(open_keys, "open_keys")
    if most_keys > 1 and (key is None or (is_list(key) and not len(key))):
        raise ValueError(
            f"`open_keys={open_keys}` needs `key`, the field that takes turns."
        )
    if most_keys > 1 and input_elements == "runs":
        raise ValueError(
            f"`open_keys={open_keys}` does not go with chunked='runs', under which no "
            "run continues past its element. Pass chunked=True."
        )
    order = op.parse_shuffle(shuffle_rows, seed, epoch)

    @tf_private.not_converted
    def apply(dataset: tf.data.Dataset) -> tf.data.Dataset:
        stream = source.Stream(dataset, input_elements)
        element_spec, reads = stream.select(select)
        markers = stream.markers(key, time, start)
        return op.StreamWindows(
            stream,
            element_spec,
            name,
            window_shift=shift,
            open_keys=most_keys,
            check_batch=True,
            check_steps=max_gap is None and lookback is None,
            check_keys=check_keys and bool(markers["key_components"]),
            max_gap=gap,
            lookback="" if math.isinf(oldest) else repr(oldest),
            allow_ties=allow_ties,
            **reads | markers | order,
        )

    return apply
