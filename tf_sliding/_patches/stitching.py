"""Puts the outputs of patches back into arrays that have their items' extents.

In row-major order, an item is a sequence of rows, and a patch is some offsets from its
corner. So the stitcher of rows does the work.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns import column
from tf_sliding._data.columns.column import Array
from tf_sliding._indexed.stitching import outputs as model_outputs
from tf_sliding._indexed.stitching.overlap import Region, Written, file_id
from tf_sliding._indexed.stitching.reduction import Reduction, passed_over
from tf_sliding._indexed.stitching.stitcher import Stitcher
from tf_sliding._patches import stored_out
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.grid import Grid
from tf_sliding._patches.scale import Scaled
from tf_sliding._patches.source import PatchSource


def stitch(
    source: PatchSource,
    outputs: Any,
    reduce: Any,
    weights: Any,
    fill: Any,
    out: Any,
    scale: Any,
) -> Array | list[Array]:
    """Returns an array for each item, in a list if the items were."""
    choice = source.choice
    grid, sliding = choice.grid, choice.grid.sliding
    scaled = Scaled(grid, scale)
    # The rest of a patch is padding in every item.
    inside = np.clip(scaled.extents.max(axis=0), 1, scaled.sizes).tolist()
    places = [np.arange(n) for n in inside]
    reduction = Reduction(reduce, weights, fill, scaled.sizes, places)
    if fill is None and not choice.is_chosen:
        _refuse_uncovered(grid)
    outs: list[Any] = (
        [None] * len(grid.extents) if out is None else choice.for_each_item("out", out)
    )
    stored_out.refuse_overlap(outs, [x.lazy.array for x in source.stored if x.lazy])
    mapped = (
        Region(file_id(x.file.path), x.position, x.shape, x.strides, x.dtype.itemsize)
        for x in source.stored
        if x.file
    )
    written = Written(outs, mapped)
    batches = model_outputs.batches(outputs, len(choice.numbers), written)
    first = next(batches, None)
    if first is None:  # With no patch and no batch, only `out` can give a type.
        like = np.empty(()) if out is None else outs[0]
        like = like if hasattr(like, "chunks") else np.asarray(like)
        first = np.empty((0, *sliding.with_sizes(like.shape, scaled.sizes)), like.dtype)
    bounds = choice.item_bounds().tolist()
    first_item = bounds.count(0) - 1
    # A vector of outputs has no other axes.
    axes = sliding.axes if first.ndim > 1 else tuple(range(len(sliding.axes)))
    scaled.inner(first, first_item)  # Refuses a shape that does not fit.
    dtype = first.dtype
    results = []
    for item, extents in enumerate(scaled.extents.tolist()):
        shape = sliding.with_sizes(first.shape[1:], extents) or tuple(extents)
        wanted = (shape, reduction.result_dtype(dtype), f"item {item}")
        results.append(model_outputs.result_array(outs[item], *wanted, stored=True))

    parts = _cut(itertools.chain([first], batches), bounds[1:])
    del first
    is_separable = reduction.reduce == "mean" and isinstance(weights, str | None)
    for item, result in enumerate(results):
        moved = (
            np.moveaxis(result, axes, range(len(axes)))
            if isinstance(result, np.ndarray)
            else stored_out.SlabWriter(result, axes)
        )
        target = _ItemTarget(choice, scaled, item, moved, reduction.weights)
        # Sums by axis are rounded otherwise than the totals, which float64 would show.
        by_axis = is_separable and result.dtype == np.float32 and not choice.is_chosen
        sums = target.weight_sums(item, reduction.weights) if by_axis else ()
        stitcher = Stitcher(target, reduction, dtype, *sums)
        while (part := next(parts)) is not None:
            for block in _as_offsets(scaled.inner(part, item), inside):
                stitcher.add(block)
        stitcher.finish()
    return results if choice.is_list else results[0]


class _ItemTarget:
    """One item's result, with the axes that have a size first, as a `Target`."""

    def __init__(
        self, choice: PatchChoice, scaled: Scaled, item: int, out: Any, weights: Array
    ) -> None:
        self._choice, self._scaled, self._out = choice, scaled, out
        self._first_place = choice.count_below(choice.grid.bounds[item])
        self._extents = scaled.extents[item].tolist()
        inside = np.minimum(self._extents, weights.shape)
        # Lines have room for a patch that overhangs, or it would reach the next line.
        self._padded = np.maximum(self._extents, scaled.last_corners[item] + inside)
        extents = [self._extents[0], *self._padded[1:].tolist()]
        self._strides = np.array(
            [math.prod(extents[i + 1 :]) for i in range(len(extents))]
        )
        self.num_rows, self.row_shape = math.prod(extents), out.shape[len(extents) :]
        self.rows_at_once = max(1, int(self._strides[0]))
        self.reach = (0, max(0, int((inside - 1) @ self._strides)))
        counts = np.zeros(weights.shape, bool)
        box = tuple(map(slice, inside))
        counts[box] = weights[box] > 0
        self.ranges = _ranges(counts, self._strides)

    def weight_sums(self, item: int, weights: Array) -> tuple[Array, ...]:
        """Adds up a full grid's separable weights, on the first axis and the others."""
        if max(self._extents) ** 2 > 8 * self.num_rows:
            return ()  # The sums of so long an axis would cost more than they save.
        grid, sums = self._choice.grid, []
        for axis, length in enumerate([self._extents[0], *self._padded[1:]]):
            corners = grid.corners(item, axis, np.arange(grid.counts[item, axis]))
            corners = self._scaled.up(corners[:, None])[:, axis]
            counts = np.bincount(corners, minlength=length + 1)
            line = weights.swapaxes(axis, -1).flat[: weights.shape[axis]]
            sums.append(np.convolve(counts, line / line[0])[:length])
        return sums[0], functools.reduce(np.outer, sums[1:], weights.flat[0]).ravel()

    def anchors(self, windows: Array) -> Array:
        numbers = self._choice.numbers_at(self._first_place + windows)
        corners = self._choice.grid.positions(numbers)[:, 1:]
        anchors: Array = self._scaled.up(corners) @ self._strides
        return anchors

    def bounds(self, anchors: Array) -> tuple[int, int]:
        return 0, self.num_rows

    def write(self, first_row: int, rows: Array) -> None:
        first, count = first_row // self.rows_at_once, len(rows) // self.rows_at_once
        rows = rows.reshape(count, *self._padded[1:], *self.row_shape)
        self._out[first : first + count] = rows[:, *map(slice, self._extents[1:])]


def _refuse_uncovered(grid: Grid) -> None:
    """Raises if `cover` would add a corner on an axis whose patches leave no holes."""
    sliding = grid.sliding
    if sliding.cover:
        return
    skipped = np.maximum(grid.extents - sliding.sizes, 0) % sliding.shifts
    skipped *= np.less_equal(sliding.shifts, sliding.sizes)
    skipped *= grid.counts.all(axis=1, keepdims=True)
    if skipped.any():
        item, axis = np.argwhere(skipped)[0]
        raise passed_over(
            f"the last {skipped[item, axis]} of the {grid.extents[item, axis]} places "
            f"on axis {sliding.axes[axis]} of item {item}"
        )


def _ranges(counts: Array, strides: Array) -> Array:
    """Returns the true stretches along the last axis, as lines of `IndexedRange`."""
    edges = np.argwhere(np.diff(counts, prepend=False, append=False))
    begins, ends = edges[::2], edges[1::2]
    indexes = np.ravel_multi_index(tuple(begins.T), counts.shape)
    lengths = (ends - begins)[:, -1]
    return np.stack([begins @ strides, lengths, np.ones_like(lengths), indexes], 1)


def _cut(batches: Iterable[Array], ends: list[int]) -> Iterator[Array | None]:
    """Yields parts of the batches, and None at each of the `ends`."""
    position, passed = 0, 0
    for batch in batches:
        while len(batch):
            if position == ends[passed]:
                passed += 1
                yield None
                continue
            part, batch = np.split(batch, [ends[passed] - position])
            position += len(part)
            yield part
    yield from [None] * (len(ends) - passed)


def _as_offsets(batch: Array, inside: list[int]) -> Iterator[Array]:
    """Yields blocks of shape (patches, offsets or 1, *other axes)."""
    count = len(inside)
    batch = batch[:, *map(slice, inside)]
    sizes, row_shape = batch.shape[1 : 1 + count], batch.shape[1 + count :]
    # Flattening may have to copy.
    for block in column.blocks(batch, batch[:1].size // 64):
        yield block.reshape(len(block), math.prod(sizes), *row_shape)
