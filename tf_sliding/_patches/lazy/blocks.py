"""Divides patches into blocks: boxes of neighbours that are read together."""

from typing import Any

import numpy as np

from tf_sliding._data.columns import column
from tf_sliding._data.columns.column import Array
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.grid import Grid, Sliding


class Block:
    """The chosen patches of one block, as runs of consecutive places in the choice."""

    def __init__(
        self, choice: PatchChoice, item: int, first: Array, end: Array
    ) -> None:
        self.item, self._choice = item, choice
        indexes = np.ix_(*map(np.arange, first[:-1], end[:-1]), first[-1:])
        counts = choice.grid.counts[self.item]
        numbers: Any = np.ravel_multi_index(indexes, counts).ravel()
        numbers += choice.grid.bounds[self.item]
        self._begins = choice.count_below(numbers)
        lengths = choice.count_below(numbers + end[-1] - first[-1]) - self._begins
        self._totals = np.append(0, np.cumsum(lengths))

    def __len__(self) -> int:
        return int(self._totals[-1])

    def numbers(self, indexes: Array) -> Array:
        """Returns the numbers of some of its patches."""
        runs = np.searchsorted(self._totals, indexes, "right") - 1
        places = self._begins[runs] + indexes - self._totals[runs]
        return self._choice.numbers_at(places)

    def box(self) -> tuple[Array, Array]:
        """Returns where its patches begin and end to read, on the axes with a size."""
        grid, totals = self._choice.grid, np.unique(self._totals)
        outermost = self.numbers(np.append(totals[:-1], totals[1:] - 1))
        starts = grid.positions(outermost)[:, 1:] - np.array(grid.sliding.margins)[:, 0]
        begin, end = starts.min(0), starts.max(0) + grid.sliding.outer_sizes
        extents = grid.extents[self.item]
        # Padding may mirror more of the item than the patches cover.
        low, high = np.minimum(begin, 2 * extents - end - 1), np.maximum(end, 1 - begin)
        return np.maximum(low, 0), np.minimum(high, extents)


class Tiling:
    """Blocks that lie `lengths` apart in each item. `slots` of them may be held."""

    def __init__(self, grid: Grid, lengths: Array, slots: int) -> None:
        self._grid, self._lengths, self.slots = grid, lengths, slots
        counts = (grid.counts - 1) * grid.sliding.shifts // lengths + 1
        # Blocks are numbered as patches of size 1 would be.
        ones = Sliding([1] * lengths.shape[1], 1, False, 0)
        self._blocks = Grid(ones, counts, False)

    def block(self, choice: PatchChoice, number: int) -> Block:
        """Returns one block's share of the chosen patches."""
        return Block(choice, *(each[0] for each in self._boxes(np.array([number]))))

    def count(self, choice: PatchChoice) -> Array:
        """Returns the length of each block."""
        grid = self._grid
        lengths: Array = np.zeros(self._blocks.bounds[-1], np.int64)
        if not isinstance(choice.numbers, range):
            for numbers in column.blocks(choice.numbers):
                lines, shifts = grid.positions(numbers), grid.sliding.shifts
                # The corner that `cover` adds counts as the next one of the grid.
                items, corners = lines[:, 0], -(-lines[:, 1:] // shifts) * shifts
                indexes = corners // self._lengths[items]
                np.add.at(lengths, _numbers(self._blocks, items, indexes), 1)
            return lengths
        items, firsts, ends = self._boxes(np.arange(len(lengths)))
        begin, end = _numbers(grid, items, firsts), _numbers(grid, items, ends - 1) + 1
        between = choice.count_below(end) - choice.count_below(begin)
        lengths[:] = (ends - firsts).prod(axis=1) * (between > 0)
        for number in np.flatnonzero((between > 0) & (between < end - begin)).tolist():
            lengths[number] = len(self.block(choice, number))
        return lengths

    def _boxes(self, numbers: Array) -> tuple[Array, Array, Array]:
        """Returns items, and the indexes at which the blocks' patches begin and end."""
        lines, shifts = self._blocks.positions(numbers), self._grid.sliding.shifts
        items, lengths = lines[:, 0], self._lengths[lines[:, 0]]
        firsts, ends = (-(-(lines[:, 1:] + i) * lengths // shifts) for i in (0, 1))
        return items, firsts, np.minimum(ends, self._grid.counts[items])


def _numbers(grid: Grid, items: Array, indexes: Array) -> Array:
    numbers: Array = np.zeros_like(items)
    for counts, index in zip(grid.counts[items].T, indexes.T, strict=True):
        numbers = numbers * counts + index
    numbers += grid.bounds[items]
    return numbers
