"""Chooses how large blocks are, from the chunks and `memory`."""

import dataclasses
import functools
import math

import numpy as np

from tf_sliding._patches.grid import Grid
from tf_sliding._patches.lazy.arrays import LazyArray
from tf_sliding._patches.lazy.blocks import Tiling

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
        least = {i: self._bytes(i, self._least_lengths(i)) for i in self._items()}
        if (most := max(least.values(), default=0)) > self.memory:
            raise ValueError(
                f"`memory` is {self.memory} bytes, but the patches of one chunk of "
                f"item {max(least, key=least.__getitem__)} read {most}. Pass at least "
                f"memory={most}, and {SLOTS} times that for a good shuffle."
            )

    @functools.cached_property
    def for_mixing(self) -> Tiling:
        """The blocks for a random order."""
        return self._tile(in_order=False)

    @functools.cached_property
    def in_order(self) -> Tiling:
        """Blocks whose patches are consecutive."""
        return self._tile(in_order=True)

    def _tile(self, in_order: bool) -> Tiling:
        lengths, most = np.ones_like(self.grid.counts), 1
        for item in self._items():
            lengths[item] = each = self._lengths(item, in_order)
            most = max(most, self._bytes(item, each))
        slots = self.memory // most
        return Tiling(self.grid, lengths, min(slots, 2) if in_order else slots)

    def _items(self) -> list[int]:
        return [item for item, counts in enumerate(self.grid.counts) if counts.all()]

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
