"""Chooses patches by what an array for each item says at their centres."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns import column
from tf_sliding._data.columns.column import Array
from tf_sliding._indexed import draw_weights
from tf_sliding._patches.grid import Grid


@dataclasses.dataclass(frozen=True, eq=False)
class PatchChoice:
    """Some patches of a grid. Their numbers increase, and a range takes no memory."""

    grid: Grid
    numbers: range | Array
    # Whether the items came as a list, and so whatever goes with them does.
    is_list: bool
    # Whether `where` or `part` has chosen among the patches.
    is_chosen: bool = False

    def numbers_at(self, places: Array) -> Array:
        """Returns the numbers of the patches that have these places in the choice."""
        if not isinstance(self.numbers, range):
            return self.numbers.take(places)
        numbers: Array = self.numbers.start + places * self.numbers.step
        return numbers

    def item_bounds(self) -> Array:
        """Returns the place of each item's first patch, and then the number of all."""
        if not isinstance(self.numbers, range):
            return np.searchsorted(self.numbers, self.grid.bounds)
        places = -((self.numbers.start - self.grid.bounds) // self.numbers.step)
        bounds: Array = np.clip(places, 0, len(self.numbers))
        return bounds

    def part(self, index: int, count: int) -> "PatchChoice":
        """Returns every `count`th patch."""
        numbers = self.numbers[index::count]
        if isinstance(numbers, range) and len(numbers) < 2:
            # Its step may have outgrown an int64.
            numbers = np.array(numbers, np.int64)
        return dataclasses.replace(self, numbers=numbers, is_chosen=True)

    def positions(self) -> Array:
        """Returns a line for each patch: its item, and its corner."""
        return self.grid.positions(self.numbers_at(np.arange(len(self.numbers))))

    def for_each_item(self, role: str, given: Any) -> list[Any]:
        """Returns an argument that has an entry for each item, as a list."""
        if not self.is_list:
            return [given]
        count = len(self.grid.extents)
        if not isinstance(given, list | tuple) or len(given) != count:
            found = f"a {type(given).__name__}"
            if isinstance(given, list | tuple):
                found = str(len(given))
            raise ValueError(
                f"`items` was a list, so `{role}` must be a list with an array for "
                f"each of the {count} items, but got {found}."
            )
        return list(given)

    def where(self, flags: Any) -> "PatchChoice":
        """Returns the patches whose centre is flagged."""
        arrays = self._arrays("centers", flags)
        for item, array in enumerate(arrays):
            if array.dtype != bool:
                raise TypeError(
                    f"`centers` must be booleans, but those of item {item} are "
                    f"{array.dtype}. Compare them with a value, such as 0."
                )
        return self._above_zero(arrays)[0]

    def weighted(self, weights: Any) -> tuple["PatchChoice", Array | None]:
        """Returns the patches with a weight above 0, and those unless all are equal."""
        arrays = self._arrays("weights", weights)
        for item, array in enumerate(arrays):
            _check_weights(item, array)
        choice, of_patches = self._above_zero(arrays)
        if len(self.numbers) and not len(choice.numbers):
            raise ValueError(
                f"There is no patch to draw from: all {len(self.numbers)} have a "
                "weight of 0 at their centre."
            )
        return choice, of_patches

    def mixture(self, per_item: Any) -> Array | None:
        """Returns the weight of each item, unless `per_item` is only a flag."""
        if isinstance(per_item, bool | np.bool_):
            return None
        if not isinstance(per_item, list | tuple | np.ndarray):
            raise TypeError(
                "`per_item` must be True or False, or a list with a weight for each "
                f"item, got {per_item!r}."
            )
        count = len(self.grid.extents)
        return draw_weights.mixture("per_item", list(per_item), count, "items")

    def _arrays(self, role: str, given: Any) -> list[Array]:
        arrays = []
        for item, each in enumerate(self.for_each_item(role, given)):
            wanted = tuple(self.grid.extents[item].tolist())
            if np.ma.is_masked(each):
                raise ValueError(
                    f"`{role}` has masked values for item {item}. Fill them."
                )
            if (array := np.asarray(each)).shape != wanted:
                raise ValueError(
                    f"`{role}` has shape {array.shape} for item {item}, but needs that "
                    f"of its axes with a size, {wanted}."
                )
            arrays.append(array)
        return arrays

    def _above_zero(self, arrays: list[Array]) -> tuple["PatchChoice", Array | None]:
        are_flags = all(array.dtype == bool for array in arrays)
        numbers, weights = [np.empty(0, np.int64)], [np.empty(0)]
        for item, array in enumerate(arrays):
            for first, values in _at_centres(self.grid, item, array):
                found = np.flatnonzero(values)
                found = found[self._holds(first + found)]
                numbers.append(first + found)
                if not are_flags:
                    weights.append(values.ravel()[found])
        choice = dataclasses.replace(
            self, numbers=np.concatenate(numbers), is_chosen=True
        )
        return choice, None if are_flags else np.concatenate(weights, dtype=np.float64)

    def _holds(self, numbers: Array) -> Array:
        held = self.numbers
        if not len(held):
            return np.zeros(len(numbers), bool)
        if isinstance(held, range):
            places = (numbers - held.start) // held.step
        else:
            places = np.searchsorted(held, numbers)
        holds: Array = self.numbers_at(places.clip(0, len(held) - 1)) == numbers
        return holds


def _at_centres(grid: Grid, item: int, array: Array) -> Iterator[tuple[int, Array]]:
    """Yields the number of a patch, and the values for it and some that follow."""
    first_count, *counts = grid.counts[item].tolist()
    if not (per_index := math.prod(counts)):
        return
    later = [grid.centres(item, axis, np.arange(n)) for axis, n in enumerate(counts, 1)]
    for indexes in column.blocks(range(first_count), array[:1].size):
        values = array
        centres = grid.centres(item, 0, np.arange(indexes.start, indexes.stop))
        for axis, each in enumerate([centres, *later]):
            values = values[(slice(None),) * axis + (_as_index(each),)]
        yield grid.bounds[item] + indexes.start * per_index, values


def _as_index(centres: Array) -> slice | Array:
    """Returns a slice if they are evenly spaced, as that copies nothing."""
    steps = np.diff(centres)
    if (steps != steps[:1]).any():
        return centres
    return slice(centres[0], centres[-1] + 1, steps[0] if len(steps) else 1)


def _check_weights(item: int, weights: Array) -> None:
    if weights.dtype.kind not in "biuf":
        raise TypeError(
            f"`weights` must be numbers, but those of item {item} are {weights.dtype}."
        )
    # A NaN spreads to both.
    for value in (weights.min(initial=0), weights.max(initial=0)):
        if not 0 <= value < np.inf:
            raise ValueError(
                f"`weights` must be finite and not negative, but those of item {item} "
                f"hold {value}."
            )
