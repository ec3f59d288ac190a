"""A column of times over all series, read a block at a time."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.times import times


@dataclasses.dataclass(frozen=True)
class Steps:
    """Some successive rows that have a time, and the steps between them."""

    places: Array
    time: Column
    # Marks the steps that stay within a series.
    within: Array

    @functools.cached_property
    def moves(self) -> Array:
        """Marks those of them that are no ties."""
        moves: Array = self.within & (self.time.values[1:] != self.time.values[:-1])
        return moves


@dataclasses.dataclass(frozen=True)
class Timeline:
    """Yields each step of each series once, and can do so again."""

    # Yields the times of all sorted rows.
    blocks: Callable[[], Iterator[Column]]
    # For each series, the place after its last row.
    series_ends: Array

    def series_of(self, places: Any) -> Any:
        """Returns the number of the series at some places."""
        return np.searchsorted(self.series_ends, places, side="right")

    def __iter__(self) -> Iterator[Steps]:
        end, last = 0, None
        for time in self.blocks():
            places = np.arange(end, end := end + len(time.values))
            if time.missing is not None:
                places, time = places[~time.missing], times.take(time, ~time.missing)
            if not len(places):
                continue
            first, final = self.series_of(places[[0, -1]])
            before, last = last, (places[-1], times.take(time, slice(-1, None)))
            if before and self.series_of(before[0]) == first:
                places = np.append(before[0], places)
                time = times.concatenate(before[1], time)
            within = np.ones(len(places) - 1, bool)
            within[np.searchsorted(places, self.series_ends[first:final]) - 1] = False
            yield Steps(places, time, within)
