"""`at`, `mask` and `static`, the leaves of a selection."""

import dataclasses
import numbers
from typing import Any

import numpy as np

from tf_sliding._data.fields import is_list
from tf_sliding._runtime import tf_private
from tf_sliding._select import conversion
from tf_sliding._select.offsets import Offsets


@dataclasses.dataclass(frozen=True)
class At:
    """What `at` and `static` return."""

    field: Any
    offsets: Offsets
    pad: Any
    pad_side: str = "both"  # Or "before", or "after".
    dtype: Any = None
    is_static: bool = False


@dataclasses.dataclass(frozen=True)
class Mask:
    """What `mask` returns."""

    offsets: Offsets


@tf_private.not_converted
def at(field: Any, offsets: Any, *, pad: Any = None, dtype: Any = None) -> At:
    """Selects a field at some offsets from the anchor row.

    >>> rows = tf.data.Dataset.from_tensor_slices([2, 4, 8])
    >>> for window in rows.apply(tfs.windows(tfs.at(..., [-1, 0, 1], pad="edge"))):
    ...     print(window.numpy())
    [2 2 4]
    [2 4 8]
    [4 8 8]

    Args:
      field: A dict key, a position, `...` for the whole row, or a tuple that is a
        path into a nest. A field that is itself a nest is read leaf by leaf. A
        list of fields is stacked on a new last axis: they have one shape, and are
        all text or all numeric, promoted as NumPy would.
      offsets: A sequence of integers in any order, which adds a first axis, or
        one integer, which adds none. Offsets count rows, never time.
      pad: What stands for an offset outside the run. With `None`, there is no
        such window. `"edge"` repeats the run's first or last row. A number, a
        boolean or `bytes` fills, and `0` is each type's zero: `b""`, `False`, or
        an empty sparse or ragged row. A pair `(before, after)`, of which one is
        `None`, pads at one end of the run only.
      dtype: The type to convert to during the copy. Any number or boolean may become
        a float, rounded as by NumPy's `astype`. A boolean or an integer may become an
        integer. Nothing is scaled. Each field of a list is converted directly, and
        `pad` is a value of the new type.

    Returns:
      A leaf for the `select` of `windows`, `from_table` or `from_files`.

    Raises:
      ValueError: If `offsets` or a list of fields is empty.
      TypeError: If the field cannot become a `dtype`: floats never become integers, and
        text, times and complex numbers are refused.
      tf.errors.InvalidArgumentError: If the offsets span more than `2**31 - 1`
        rows. While iterating, if an integer does not fit `dtype`.
    """
    field, side = _checked(field), "both"
    if isinstance(pad, tuple):
        if len(pad) != 2 or not any(each is None for each in pad):
            raise ValueError(
                f"A pair for `pad` pads one end of the run, so it is (before, None) or "
                f"(None, after), but got {pad!r}. One value alone pads both ends."
            )
        side, pad = ("after", pad[1]) if pad[0] is None else ("before", pad[0])
    if pad is None:
        side = "both"
    if isinstance(pad, np.generic):
        pad = pad.item()
    if isinstance(pad, str) and pad != "edge":
        raise ValueError(
            f"The only mode of `pad` is 'edge', got {pad!r}. To fill with that text, "
            f"pass bytes: {pad.encode()!r}."
        )
    if not isinstance(pad, str | bytes | numbers.Complex | None):
        raise TypeError(
            "`pad` must be None, 'edge', a number, a boolean or bytes, or a tuple of "
            f"one of those and None, got {pad!r}."
        )
    return At(field, Offsets.parse(offsets), pad, side, conversion.parse(dtype))


@tf_private.not_converted
def mask(offsets: Any) -> Mask:
    """Selects booleans that are true where an offset is inside the run.

    >>> rows = tf.data.Dataset.from_tensor_slices([6, 7])
    >>> select = (tfs.at(..., range(-2, 1), pad=0), tfs.mask(range(-2, 1)))
    >>> for values, is_real in rows.apply(tfs.windows(select)):
    ...     print(values.numpy(), is_real.numpy())
    [0 0 6] [False False  True]
    [0 6 7] [False  True  True]

    Args:
      offsets: As for `at`. They do not limit which rows are anchors.
    """
    return Mask(Offsets.parse(offsets))


@tf_private.not_converted
def static(field: Any) -> At:
    """Selects a field that has one value for a whole element, such as a clip's label.

    It is for `windows` with `chunked="runs"`. The field has no axis of rows. It is held
    once, and comes once in each window. In `from_files`, it selects a value of
    `per_file`. For a field in which each row has its own value, use `at(field, 0)`.

    >>> clips = tf.data.Dataset.from_tensors({"frames": [1, 2, 3], "label": "cat"})
    >>> select = (tfs.at("frames", [0, 1]), tfs.static("label"))
    >>> for frames, label in clips.apply(tfs.windows(select, chunked="runs")):
    ...     print(frames.numpy(), label.numpy())
    [1 2] b'cat'
    [2 3] b'cat'

    Args:
      field: As for `at`.
    """
    return At(_checked(field), Offsets.parse(0), None, is_static=True)


def _checked(field: Any) -> Any:
    if not is_list(field):
        return field
    if not len(field):
        raise ValueError("`field` must not be an empty list.")
    return list(field)
