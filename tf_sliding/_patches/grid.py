"""Where the patches of some items lie, numbered as cc/core/geometry/grid.h does."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._indexed.orders import MOST
from tf_sliding._runtime import validate


@dataclasses.dataclass(frozen=True)
class Sliding:
    """The axes that have a size, with the size and the shift of each."""

    size: tuple[int | None, ...]  # As it was given.
    axes: tuple[int, ...]
    sizes: tuple[int, ...]
    shifts: tuple[int, ...]
    cover: bool

    @classmethod
    def parse(cls, size: Any, shift: Any, cover: Any) -> "Sliding":
        """Checks the arguments of `patches`."""
        size = tuple(
            n if n is None else validate.bounded(n, "size", 1, validate.MAX_SPAN)
            for n in (size if _is_sequence(size) else [size])
        )
        axes = tuple(axis for axis, n in enumerate(size) if n is not None)
        if not axes:
            raise ValueError(
                f"`size` needs a number for at least one axis, got {size}."
            )
        shifts = list(shift) if _is_sequence(shift) else [shift] * len(axes)
        if len(shifts) != len(axes):
            raise ValueError(
                "`shift` is one integer, or one for each axis that has a size. `size` "
                f"is {size}, so that is {len(axes)}, but got {shift!r}."
            )
        return cls(
            size,
            axes,
            tuple(size[axis] for axis in axes),
            tuple(min(validate.positive(n, "shift"), MOST) for n in shifts),
            validate.flag(cover, "cover"),
        )

    def with_sizes(self, shape: tuple[int, ...], sizes: Any) -> tuple[int, ...]:
        """Returns `shape` with `sizes` on the axes that have one."""
        replaced = dict(zip(self.axes, map(int, sizes), strict=True))
        return tuple(replaced.get(axis, n) for axis, n in enumerate(shape))


@dataclasses.dataclass(frozen=True, eq=False)
class Grid:
    """`extents` has a line for each item, and a column for each axis with a size."""

    sliding: Sliding
    extents: Array
    pads: bool

    @functools.cached_property
    def counts(self) -> Array:
        """Like `extents`, the number of corners."""
        last, shifts = self.extents - self.sliding.sizes, self.sliding.shifts
        steps = -(-last // shifts) if self.sliding.cover else last // shifts
        return np.where(last >= 0, steps + 1, self.pads & (self.extents > 0))

    @functools.cached_property
    def bounds(self) -> Array:
        """The number of each item's first patch, and then that of all patches."""
        each = [math.prod(counts) for counts in self.counts.tolist()]
        if sum(each) > MOST:
            raise ValueError(
                f"There would be {sum(each)} patches, and the limit is {MOST}."
            )
        return np.cumsum([0, *each])

    def corners(self, item: Any, axis: int, indexes: Array) -> Array:
        """Returns the corners that have these indexes on one axis."""
        last = np.maximum(self.extents[item, axis] - self.sliding.sizes[axis], 0)
        corners: Array = np.minimum(indexes * self.sliding.shifts[axis], last)
        return corners

    def centres(self, item: int, axis: int, indexes: Array) -> Array:
        """Returns likewise their centres, or the last element if that comes first."""
        centres = self.corners(item, axis, indexes) + self.sliding.sizes[axis] // 2
        inside: Array = np.minimum(centres, self.extents[item, axis] - 1)
        return inside

    def positions(self, patches: Array) -> Array:
        """Returns a line for each of these numbers: its item, and its corner."""
        lines = np.empty((len(patches), 1 + len(self.sliding.axes)), np.int64)
        lines[:, 0] = items = np.searchsorted(self.bounds, patches, "right") - 1
        rest = patches - self.bounds[items]
        for axis in reversed(range(len(self.sliding.axes))):
            rest, indexes = np.divmod(rest, self.counts[items, axis])
            lines[:, 1 + axis] = self.corners(items, axis, indexes)
        return lines


def _is_sequence(value: Any) -> bool:
    return (
        isinstance(value, list | tuple | range | tf.TensorShape) or np.ndim(value) > 0
    )
