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
      dtype: The type to convert to during the copy, without scaling. Any number or
        boolean may become a float, and a boolean or an integer may become an integer.
        `pad` is a value of the new type. `None` keeps the type.

    Raises:
      TypeError: If the field cannot become a `dtype`.
      tf.errors.InvalidArgumentError: While iterating, if an integer does not fit
        `dtype`.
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

    Args:
      offsets: As for `at`. They do not limit which rows are anchors.
    """
    return Mask(Offsets.parse(offsets))


@tf_private.not_converted
def static(field: Any) -> At:
    """Selects a field that has one value for a whole element, such as a clip's label.

    In `windows` with `chunked="runs"`, it selects a field that has no axis of rows. In
    `from_files`, it selects a value of `per_file`.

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
