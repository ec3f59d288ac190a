"""Where the patches of some items lie, numbered as cc/core/geometry/grid.h does."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._indexed.orders import MOST
from tf_sliding._runtime import validate


class Sliding:
    """The `axes` that have a size, with the inner size, shift and margins of each."""

    def __init__(
        self, size: Any, shift: Any, cover: Any, margin: Any, dims: tuple[Any, ...] = ()
    ) -> None:
        """Checks the arguments of `patches`. `dims` are those of the first item."""
        self.by_name = isinstance(size, Mapping)
        if self.by_name:
            dims, size = tuple(size), tuple(size.values())
        self.size = size = tuple(
            n if n is None else validate.bounded(n, "size", 1, validate.MAX_SPAN)
            for n in (size if _is_sequence(size) else [size])
        )
        self.axes = tuple(axis for axis, n in enumerate(size) if n is not None)
        if not self.axes:
            raise ValueError(
                f"`size` needs a number for at least one axis, got {size}."
            )
        self.sizes: tuple[int, ...] = tuple(size[axis] for axis in self.axes)
        self.dims = dims[: len(size)]  # Empty unless the items name their axes.
        self.sized_dims = [dim for i, dim in enumerate(self.dims) if i in self.axes]
        shifts = self.per_axis("shift", shift, 1)
        self.shifts = tuple(min(validate.positive(n, "shift"), MOST) for n in shifts)
        self.margins = tuple(map(_margins, self.per_axis("margin", margin, 0)))
        self.cover = validate.cover(cover)

    @property
    def outer_sizes(self) -> tuple[int, ...]:
        """The sizes with their margins."""
        return tuple(n + sum(m) for n, m in zip(self.sizes, self.margins, strict=True))

    def per_axis(self, role: str, given: Any, default: Any) -> list[Any]:
        """Returns an entry for each axis with a size. A dict may leave some out."""
        if isinstance(given, Mapping):
            if unknown := [dim for dim in given if dim not in self.sized_dims]:
                raise ValueError(
                    f"`{role}` names {unknown[0]!r}, but the named dimensions that "
                    f"have a size are {self.sized_dims}."
                )
            return [given.get(dim, default) for dim in self.sized_dims]
        entries = list(given) if _is_sequence(given) else [given] * len(self.axes)
        if len(entries) != len(self.axes):
            raise ValueError(
                f"`{role}` is one number, or one for each axis that has a size. `size` "
                f"is {self.size}, so that is {len(self.axes)}, but got {given!r}."
            )
        return entries

    def with_sizes(self, shape: tuple[Any, ...], sizes: Any) -> tuple[int, ...]:
        """Returns `shape` with `sizes` on the axes that have one."""
        replaced = dict(zip(self.axes, map(int, sizes), strict=True))
        return tuple(replaced.get(axis, n) for axis, n in enumerate(shape))


@dataclasses.dataclass(frozen=True, eq=False)
class Grid:
    """`extents` has a line for each item, and a column for each axis with a size."""

    sliding: Sliding
    extents: Array
    pads: bool
    # For each item, its xarray coordinates on those axes, or None.
    coords: tuple[Any, ...] = ()

    @functools.cached_property
    def counts(self) -> Array:
        """Like `extents`, the number of corners."""
        last, shifts = self.extents - self.sliding.sizes, self.sliding.shifts
        steps = -(-last // shifts) if self.sliding.cover else last // shifts
        if self.sliding.cover == "pad":
            steps = np.minimum(steps, (self.extents - 1) // shifts)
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
        if self.sliding.cover == "pad":
            return indexes * self.sliding.shifts[axis]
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


def _margins(entry: Any) -> tuple[int, int]:
    pair = list(entry) if _is_sequence(entry) else [entry, entry]
    if len(pair) != 2:
        raise ValueError(
            f"An axis's `margin` is an integer or (before, after), got {entry!r}."
        )
    before, after = (validate.bounded(n, "margin", 0, validate.MAX_SPAN) for n in pair)
    return before, after


def _is_sequence(value: Any) -> bool:
    return (
        isinstance(value, list | tuple | range | tf.TensorShape) or np.ndim(value) > 0
    )
