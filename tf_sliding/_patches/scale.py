"""A grid at the resolution of a model's outputs, and the shapes that those may have."""

from fractions import Fraction
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array
from tf_sliding._patches.grid import Grid


class Scaled:
    """The sizes of a grid's patches, and its items' extents, times `scale`."""

    def __init__(self, grid: Grid, scale: Any) -> None:
        self._sliding = sliding = grid.sliding
        self._scales = list(map(_fraction, sliding.per_axis("scale", scale, 1)))
        self._ratios = np.array([s.as_integer_ratio() for s in self._scales]).T
        self.sizes = tuple(self._whole("`size`", sliding.sizes).tolist())
        self.extents = self.up(grid.extents)
        # Other corners are multiples of the second.
        lasts, items = np.maximum(grid.counts - 1, 0), slice(None)
        cure = " Make the patches with cover='pad', and a `shift` that comes to one."
        for indexes in (np.minimum(lasts, 1), lasts):
            each = [grid.corners(items, *column) for column in enumerate(indexes.T)]
            self.last_corners = self._whole("a corner", np.stack(each, 1), cure)

    def up(self, lengths: Any) -> Array:
        """Returns lengths, one for each axis, times `scale` and rounded up."""
        scaled: Array = -(-self._ratios[0] * lengths // self._ratios[1])
        return scaled

    def inner(self, batch: Array, item: int) -> Array:
        """Returns outputs of shape (patches, *sizes or ones, *other axes)."""
        sliding, ones = self._sliding, (1,) * len(self.sizes)
        if batch.ndim == 1:
            return batch.reshape(len(batch), *ones)
        shape, befores = batch.shape[1:], np.zeros_like(ones)
        found = tuple(shape[axis] for axis in sliding.axes if axis < len(shape))
        if found not in (self.sizes, ones):
            outer = tuple(self.up(sliding.outer_sizes).tolist())
            if found != outer:
                inner, whole, one = (
                    sliding.with_sizes(sliding.size, n)
                    for n in (self.sizes, outer, ones)
                )
                raise ValueError(
                    f"An output's shape must begin with {inner}, "
                    + f"with {whole} if it has the margins, " * (whole != inner)
                    + f"or with {one} if it stands for the whole patch. But the "
                    f"patches of item {item} have outputs of shape {batch.shape}, "
                    f"which is {shape} for each patch. For another resolution, pass "
                    "`scale`. If their channels come first, move that axis to where a "
                    "patch has its channels, or to the end."
                )
            befores, _ = self._whole("a `margin`", np.transpose(sliding.margins))
        batch = np.moveaxis(batch, np.add(sliding.axes, 1), range(1, 1 + len(ones)))
        return batch[:, *map(slice, befores, befores + self.sizes)]

    def _whole(self, what: str, lengths: Any, cure: str = "") -> Array:
        for *line, axis in np.argwhere(self._ratios[0] * lengths % self._ratios[1]):
            raise ValueError(
                f"On axis {self._sliding.axes[axis]}, {what} is "
                f"{np.asarray(lengths)[*line, axis]}, which times a `scale` of "
                f"{self._scales[axis]} is not a whole number.{cure}"
            )
        return self.up(lengths)


def _fraction(scale: Any) -> Fraction:
    if isinstance(scale, str | bool | None) or not 2**-20 <= scale <= 2**20:
        raise ValueError(f"`scale` must lie between 2**-20 and 2**20, got {scale!r}.")
    # The float 1 / 3 stands for a third.
    return Fraction(float(scale)).limit_denominator(2**20)
