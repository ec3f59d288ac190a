"""What an array of flags or weights says about each patch of its item.

Each function yields blocks of a value for each patch, in order. It reads the array by
slices of the first axis, in a time that does not depend on the size of a patch.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns import column
from tf_sliding._data.columns.column import Array
from tf_sliding._patches.grid import Grid


def at_centres(grid: Grid, item: int, array: Any) -> Iterator[Array]:
    """Yields the value at each patch's centre."""
    first, *later = _centres(grid, item)
    for block in _blocks(grid, item):
        rows = first[block]
        values = np.asarray(array[rows[0] : rows[-1] + 1])
        for axis, centres in enumerate([rows - rows[0], *later]):
            values = values.take(centres, axis)
        yield values


def largest(grid: Grid, item: int, array: Any) -> Iterator[Array]:
    """Yields the largest value of the elements that are nearest to each centre."""
    first, *later = (
        np.r_[0, (centres[:-1] + centres[1:]) // 2 + 1, extent]
        for centres, extent in zip(_centres(grid, item), array.shape, strict=True)
    )
    for block in _blocks(grid, item):
        rows = first[block.start : block.stop + 1]
        values = np.asarray(array[rows[0] : rows[-1]])
        for axis, edges in enumerate([rows - rows[0], *later]):
            values = _largest_between(values, edges, axis)
        yield values


def holds_share(grid: Grid, item: int, flags: Any, share: float) -> Iterator[Array]:
    """Yields whether some, and at least `share`, of what a patch reads is flagged."""
    sliding, spans = grid.sliding, []
    for axis, count in enumerate(grid.counts[item]):
        begins = grid.corners(item, axis, np.arange(count)) - sliding.margins[axis][0]
        span = [begins, begins + sliding.outer_sizes[axis]]
        spans.append(np.clip(span, 0, flags.shape[axis]))
    # Running sums may wrap around, since their differences fit.
    most = math.prod(map(min, sliding.outer_sizes, flags.shape))
    dtype = np.min_scalar_type(most)
    below = (
        _sums_below(flags, map(e.__getitem__, _blocks(grid, item)), dtype)
        for e in spans[0]
    )
    for block, before, after in zip(_blocks(grid, item), *below, strict=True):
        counts, read = after - before, np.diff(spans[0][:, block], axis=0)[0]
        for axis, (begins, ends) in enumerate(spans[1:], 1):
            sums = np.insert(counts.cumsum(axis, dtype), 0, 0, axis)
            counts = sums.take(ends, axis) - sums.take(begins, axis)
            read = np.multiply.outer(read, ends - begins)
        yield counts / read >= share if share else counts > 0


def _blocks(grid: Grid, item: int) -> Iterator[slice]:
    """Yields stretches of the corners on the first axis."""
    step = grid.sliding.shifts[0] * math.prod(grid.extents[item, 1:].tolist())
    for indexes in column.blocks(range(grid.counts[item, 0]), step):
        yield slice(indexes.start, indexes.stop)


def _centres(grid: Grid, item: int) -> list[Array]:
    counts = enumerate(grid.counts[item])
    return [grid.centres(item, axis, np.arange(count)) for axis, count in counts]


def _largest_between(values: Array, edges: Array, axis: int) -> Array:
    if (np.diff(edges)[1:-1] > 1).any():
        return np.maximum.reduceat(values, edges[:-1], axis)
    # That is slow for single elements, which all but the ends are at a shift of 1.
    result = values.take(edges[:-1], axis)
    leading: Any = (slice(None),) * axis
    for i in {0, len(edges) - 2}:
        result[*leading, i] = values[*leading, edges[i] : edges[i + 1]].max(axis)
    return result


def _sums_below(flags: Any, blocks: Iterator[Array], dtype: Any) -> Iterator[Array]:
    """Yields `flags[:end].sum(0)` for each end of each block. The ends never fall."""
    sums, done = np.zeros((1, *flags.shape[1:]), dtype), 0
    for ends in blocks:
        sums = sums[-1:]
        for rows in column.blocks(range(done, ends[0]), sums.size):
            sums = sums + np.asarray(flags[rows.start : rows.stop]).sum(0, dtype)
        if (done := ends[-1]) > ends[0]:
            sums = np.concatenate([sums, flags[ends[0] : done]]).cumsum(0, dtype)
        yield sums[ends - ends[0]]
