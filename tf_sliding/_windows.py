"""`windows`: selections over a stream, within its runs."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_sliding import _arguments, _fields, _padding, _selection, _stream, _tf_private

# What the fields that mark runs must be, in words and as a test of their dtype.
_ROLES: dict[str, tuple[str, Callable[[tf.DType], bool]]] = {
    "key": ("dense", lambda dtype: dtype not in (tf.variant, tf.resource)),
    "time": (
        "an integer or a float",
        lambda dtype: dtype.is_integer or dtype.is_floating,
    ),
    "start": ("boolean", lambda dtype: dtype.is_bool),
}


@_tf_private.not_converted
def windows(
    select: Any,
    *,
    shift: int = 1,
    key: Any = None,
    time: Any = None,
    max_gap: float | None = None,
    start: Any = None,
    chunked: _arguments.Chunked = False,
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
        step may exceed it by two units in the last place of the larger time.
      start: A boolean field. A run starts wherever it is true.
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
    gap = _arguments.numeric_gap(max_gap)
    input_elements = _arguments.input_elements(chunked)

    @_tf_private.not_converted
    def apply(dataset: tf.data.Dataset) -> tf.data.Dataset:
        stream = _stream.Stream(dataset, input_elements)
        fields = _fields.Fields.of_spec(stream.row_spec)
        selection = _selection.Selection(select, fields, _batchable_spec)
        counts = (
            len(_tf_private.component_specs(field.value)) for field in fields.leaves
        )
        firsts = [0, *itertools.accumulate(counts)]

        def components_of(read: _selection.Read) -> list[int] | list[list[int]]:
            if read.stacked:
                return [[firsts[field.index] for field in read.fields]]
            index = read.fields[0].index
            return list(range(firsts[index], firsts[index + 1]))

        def component_for(role: str, field: _fields.Field | None) -> int:
            return -1 if field is None else firsts[_checked(role, field).index]

        reads = selection.op_arguments(components_of)
        # The kernel puts a pad in the place of a row, so they must travel alike.
        if any(
            read.pad_mode == "value" and _padding.may_travel_in_parts(read.row_spec)
            for read in selection.reads
        ):
            stream.reencode_rows()
        return stream.slide(
            selection.element_spec,
            name,
            window_shift=shift,
            key_components=[component_for("key", f) for f in fields.find_all(key)],
            time_component=component_for("time", fields.find_one(time, "time")),
            start_component=component_for("start", fields.find_one(start, "start")),
            max_gap=tf.constant(gap, tf.int64 if isinstance(gap, int) else tf.float64),
            **reads,
        )

    return apply


def _batchable_spec(field: _fields.Field) -> tf.TypeSpec:
    field.check_batchable()
    return field.value


def _checked(role: str, field: _fields.Field) -> _fields.Field:
    spec = field.value
    needed, fits = _ROLES[role]
    if not isinstance(spec, tf.TensorSpec) or not fits(spec.dtype):
        found = spec.dtype.name if isinstance(spec, tf.TensorSpec) else f"a {spec}"
        raise TypeError(f"`{role}` must be {needed}, but {field} is {found}.")
    if role != "key" and spec.shape.num_elements() not in (1, None):
        raise ValueError(
            f"`{role}` must be one value a row, but {field} has shape {spec.shape}."
        )
    return field
