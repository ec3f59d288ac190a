"""A table's anchors, computed from its runs or listed. They number from 0."""

import abc
import dataclasses
import functools
from collections.abc import Iterable, Iterator

import numpy as np

from tf_sliding._data.columns.column import Array, blocks

# No run is that long, so every longer step gives the same anchors.
_LONGEST_STEP = 2**61


class Anchors(abc.ABC):
    """Rows of the sorted table, in increasing order."""

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def rows(self, numbers: Array) -> Array:
        """Returns the anchors that have these numbers, which increase."""

    @abc.abstractmethod
    def count_below(self, run_ends: Array) -> Array:
        """Returns the number of anchors before each of some ends of runs."""

    @abc.abstractmethod
    def part(self, index: int, count: int) -> "Anchors":
        """Returns the anchors `index, index + count, ...`."""

    def blocks(self) -> Iterator[Array]:
        """Yields all anchors, a block at a time."""
        for numbers in blocks(range(len(self))):
            yield self.rows(np.arange(numbers.start, numbers.stop))

    def without(self, dropped: Array) -> Array:
        """Lists the anchors at whose rows `dropped` is false."""
        return joined((rows[~dropped[rows]] for rows in self.blocks()), len(self))


@dataclasses.dataclass(frozen=True, eq=False)
class Listed(Anchors):
    """Anchors that take 8 bytes each."""

    all_rows: Array

    def __len__(self) -> int:
        return len(self.all_rows)

    def rows(self, numbers: Array) -> Array:
        return self.all_rows.take(numbers)

    def count_below(self, run_ends: Array) -> Array:
        return np.searchsorted(self.all_rows, run_ends)

    def part(self, index: int, count: int) -> Anchors:
        return Listed(self.all_rows[index::count])

    def blocks(self) -> Iterator[Array]:
        return blocks(self.all_rows)


@dataclasses.dataclass(frozen=True, eq=False)
class Spaced(Anchors):
    """For each run, the rows `range(first, limit, step)`.

    To cover a run, its limit lies `overshoot` rows too far, and an anchor among those
    rows is moved back to the last that fits. A negative one ends a run's anchors early.
    """

    firsts: Array
    limits: Array
    step: int
    run_ends: Array
    overshoot: int = 0

    def __len__(self) -> int:
        return int(self._counts_before[-1])

    def rows(self, numbers: Array) -> Array:
        if not len(numbers):
            return numbers
        before = self._counts_before
        first, last = np.searchsorted(before, numbers[[0, -1]], side="right") - 1
        lengths = np.diff(np.searchsorted(numbers, before[first : last + 2]))
        # The products may wrap around, but their sum does not.
        origins = self.firsts[first : last + 1] - before[first : last + 1] * self.step
        rows: Array = np.repeat(origins, lengths) + numbers * self.step
        if self.overshoot > 0:
            lasts = self.limits[first : last + 1] - self.overshoot - 1
            np.minimum(rows, np.repeat(lasts, lengths), out=rows)
        return rows

    def count_below(self, run_ends: Array) -> Array:
        runs = np.searchsorted(self.run_ends, run_ends, side="right")
        return self._counts_before[runs]

    def part(self, index: int, count: int) -> Anchors:
        before = self._counts_before
        skipped = np.minimum((index - before[:-1]) % count, np.diff(before))
        step = min(self.step * count, _LONGEST_STEP)
        return dataclasses.replace(
            self, firsts=self.firsts + skipped * self.step, step=step
        )

    @functools.cached_property
    def _counts_before(self) -> Array:
        counts = np.maximum((self.limits - self.firsts - 1) // self.step + 1, 0)
        return np.append(0, np.cumsum(counts))


def begins_of(ends: Array) -> Array:
    """Returns where each of some stretches begins, which lie end to end from 0."""
    return np.append(0, ends)[:-1]


def of_runs(
    run_ends: Array, reach: tuple[int, int], shift: int, cover: bool, padded: int
) -> Spaced:
    """Returns every `shift`th row of each run from which `reach` fits.

    If windows read `padded` rows beyond it, only one of them reaches a run's end.
    """
    firsts, limits = begins_of(run_ends) - reach[0], run_ends - reach[1]
    step = min(shift, _LONGEST_STEP)
    overshoot = step - 1 if cover else min(0, step - 1 - padded)
    moved = np.maximum(limits + overshoot, firsts + 1)
    limits = np.where(firsts < limits, moved, limits)
    return Spaced(firsts, limits, step, run_ends, overshoot)


def between(begins: Array, ends: Array) -> Anchors:
    """Returns all numbers of some stretches, which are in order and do not overlap."""
    return Spaced(begins, ends, 1, ends)


def joined(parts: Iterable[Array], most: int) -> Array:
    """Returns `np.concatenate(parts)`, without holding them all twice."""
    # Pages that stay unwritten take no memory.
    rows = np.empty(most, np.int64)
    count = 0
    for block in parts:
        rows[count : count + len(block)] = block
        count += len(block)
    return rows[:count]
