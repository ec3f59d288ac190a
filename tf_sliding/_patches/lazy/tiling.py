"""Divides patches into blocks: boxes of neighbours that are read together."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.grid import Grid
from tf_sliding._patches.lazy.arrays import LazyArray

# Eight blocks to mix, and one to read ahead.
SLOTS = 9
# Small blocks mix better. So a block stops growing once it is worth a call of the
# library, and its borders add few decodes to those of its own chunks.
_ENOUGH_BYTES = 2**22
_FEW_DECODES = 1.25


@dataclasses.dataclass(frozen=True, eq=False)
class LazyItems:
    """The fields that are read in blocks, and how they are divided."""

    grid: Grid
    # For each item, in the order of the op's outputs. Other fields are None.
    fields: list[list[LazyArray | None]]
    ranks: list[int]  # Of each field.
    memory: int

    def __post_init__(self) -> None:
        items = np.flatnonzero(np.diff(self.grid.bounds))
        least = {i: self._bytes(i, self._least_lengths(i)) for i in items}
        if (most := max(least.values(), default=0)) > self.memory:
            raise ValueError(
                f"`memory` is {self.memory} bytes, but the patches of one chunk of "
                f"item {max(least, key=least.__getitem__)} read {most}. Pass at least "
                f"memory={most}, and {SLOTS} times that for a good shuffle."
            )

    @functools.cached_property
    def for_mixing(self) -> tuple[Array, int]:
        """The blocks for a random order, and how many of them fit into `memory`."""
        return self._tile(in_order=False)

    @functools.cached_property
    def in_order(self) -> tuple[Array, int]:
        """Likewise, blocks whose patches are consecutive."""
        blocks, slots = self._tile(in_order=True)
        return blocks, min(slots, 2)

    def _tile(self, in_order: bool) -> tuple[Array, int]:
        """A block is its item, its first index on each axis, and those at its end."""
        blocks, most = [], 1
        for item in np.flatnonzero(np.diff(self.grid.bounds)):
            lengths = self._lengths(item, in_order)
            most = max(most, self._bytes(item, lengths))
            edges = []
            for n, shift, count in zip(
                lengths, self.grid.sliding.shifts, self.grid.counts[item], strict=True
            ):
                corners = np.arange(0, (count - 1) * shift + 1, n)
                edges.append(np.append(-(-corners // shift), count))
            firsts = np.meshgrid([item], *(e[:-1] for e in edges), indexing="ij")
            ends = np.meshgrid([item], *(e[1:] for e in edges), indexing="ij")
            lines = np.stack([*firsts, *ends[1:]], -1)
            blocks.append(lines.reshape(-1, lines.shape[-1]))
        return np.concatenate(blocks), self.memory // most

    def _lengths(self, item: int, in_order: bool) -> list[int]:
        """Returns the distance between blocks on each axis."""
        sliding, chunks = self.grid.sliding, self._chunks(item)
        lengths = list(sliding.shifts) if in_order else self._least_lengths(item)
        most = self.memory // (2 if in_order else SLOTS)
        last = ((self.grid.counts[item] - 1) * sliding.shifts).tolist()
        while axes := [a for a in reversed(range(len(last))) if lengths[a] <= last[a]]:
            # The chunks that a block touches, over those that are its own.
            decodes = {}
            for axis in axes:
                chunk, before = chunks[axis], sliding.margins[axis][0]
                rest = self._span(axis, lengths[axis]) - before
                touched = math.ceil(before / chunk) + math.ceil(rest / chunk)
                decodes[axis] = max(1, touched * chunk / lengths[axis])
            is_large = self._bytes(item, lengths) >= _ENOUGH_BYTES
            if is_large and math.prod(decodes.values()) <= _FEW_DECODES:
                break
            for axis in (
                axes[:1] if in_order else sorted(axes, key=lambda a: -decodes[a])
            ):
                n, chunk = lengths[axis], chunks[axis]
                grown = lengths.copy()
                grown[axis] = min(2 * n, (n // chunk * 5 // 4 + 1) * chunk)
                if self._bytes(item, grown) <= most:
                    lengths = grown
                    break
            else:
                break
        return lengths

    def _chunks(self, item: int) -> list[int]:
        chunks = [field.chunks for field in self.fields[item] if field]
        axes = self.grid.sliding.axes
        return [max((each[axis] for each in chunks), default=1) for axis in axes]

    def _least_lengths(self, item: int) -> list[int]:
        return list(map(max, self._chunks(item), self.grid.sliding.shifts))

    def _span(self, axis: int, length: int) -> int:
        shift = self.grid.sliding.shifts[axis]
        return (length - 1) // shift * shift + self.grid.sliding.outer_sizes[axis]

    def _bytes(self, item: int, lengths: list[int]) -> int:
        """Returns the most that a block with these lengths takes."""
        spans = [self._span(axis, n) for axis, n in enumerate(lengths)]
        return sum(
            field.dtype.itemsize
            * math.prod(
                map(min, field.shape, self.grid.sliding.with_sizes(field.shape, spans))
            )
            for field in self.fields[item]
            if field
        )


class Block:
    """The chosen patches of one block, as runs of consecutive places in the choice."""

    def __init__(self, choice: PatchChoice, line: Array) -> None:
        self.item, self._choice = int(line[0]), choice
        first, end = np.split(line[1:], 2)
        indexes = np.ix_(*map(range, first[:-1], end[:-1]), first[-1:])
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
        begin, end = (
            np.minimum(begin, 2 * extents - end - 1),
            np.maximum(end, 1 - begin),
        )
        return np.maximum(begin, 0), np.minimum(end, extents)


def count_patches(choice: PatchChoice, blocks: Array) -> Array:
    """Returns the length of each block. Only those that are partly chosen take time."""
    grid, items = choice.grid, blocks[:, 0]
    firsts, ends = np.split(blocks[:, 1:], 2, axis=1)
    outermost = np.zeros((2, len(blocks)), np.int64)
    for axis, counts in enumerate(grid.counts[items].T):
        outermost = outermost * counts + [firsts[:, axis], ends[:, axis] - 1]
    begin, end = outermost + grid.bounds[items] + [[0], [1]]
    between = choice.count_below(end) - choice.count_below(begin)
    is_whole = (between == end - begin) & isinstance(choice.numbers, range)
    lengths: Array = (ends - firsts).prod(axis=1) * is_whole
    for block in np.flatnonzero((between > 0) & ~is_whole):
        lengths[block] = len(Block(choice, blocks[block]))
    return lengths
