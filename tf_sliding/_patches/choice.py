"""Chooses patches by what an array for each item says about them."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import column
from tf_sliding._data.columns.column import Array
from tf_sliding._indexed import draw_weights
from tf_sliding._patches import content, labelled
from tf_sliding._patches.grid import Grid
from tf_sliding._patches.lazy.arrays import LazyArray, Rows, is_lazy
from tf_sliding._runtime import op_inputs


@dataclasses.dataclass(frozen=True, eq=False)
class PatchChoice:
    """Some patches of a grid. Their numbers increase, and a range takes no memory."""

    grid: Grid
    numbers: range | Array
    # Whether the items came as a list, and so whatever goes with them does.
    is_list: bool
    # Whether `where` or `part` has chosen among the patches.
    is_chosen: bool = False
    # The op's input that shares the memory of `numbers`, if there is one.
    listed: Any = None

    def numbers_at(self, places: Array) -> Array:
        """Returns the numbers of the patches that have these places in the choice."""
        if not isinstance(self.numbers, range):
            return self.numbers.take(places)
        numbers: Array = self.numbers.start + places * self.numbers.step
        return numbers

    def item_bounds(self) -> Array:
        """Returns the place of each item's first patch, and then the number of all."""
        return self.count_below(self.grid.bounds)

    def part(self, index: int, count: int, neighbours: bool) -> "PatchChoice":
        """Returns every `count`th patch, or as many that are consecutive."""
        numbers = self.numbers[index::count]
        if neighbours:
            each, longer = divmod(len(self.numbers), count)
            numbers = self.numbers[index * each + min(index, longer) :][: len(numbers)]
        if isinstance(numbers, range) and len(numbers) < 2:
            # Its step may have outgrown an int64.
            numbers = np.array(numbers, np.int64)
        return PatchChoice(self.grid, numbers, self.is_list, True)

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

    def where(self, tests: dict[str, Any], share: Any) -> "PatchChoice":
        """Returns the patches that pass the flags for `centers`, `any` and `all`."""
        if share is not None and "any" not in tests:
            raise ValueError(f"`share` is {share!r}, but there are no flags in `any`.")
        if share is not None and not 0 <= share <= 1:
            raise ValueError(f"`share` must lie between 0 and 1, got {share!r}.")
        rules: dict[str, Callable[..., Iterator[Array]]] = {
            "centers": content.at_centres,
            "any": functools.partial(content.holds_share, share=share or 0),
            "all": functools.partial(content.holds_share, share=1),
        }
        each = [self._values(rules[r], self._arrays(r, x)) for r, x in tests.items()]
        return self._kept(*each) if each else self

    def to_draw(self, per_item: Any, weights: Any) -> tuple["PatchChoice", Any]:
        """Returns the patches with a weight above 0, and the op's inputs for draws."""
        if isinstance(per_item, list | tuple | np.ndarray):
            count = len(self.grid.extents)
            mix = draw_weights.mixture("per_item", list(per_item), count, "items")
        elif isinstance(per_item, bool | np.bool_):
            mix = None
        else:
            raise TypeError(
                "`per_item` must be True or False, or a list with a weight for each "
                f"item, got {per_item!r}."
            )
        arrays = [] if weights is None else self._arrays("weights", weights)
        choice = self._kept(self._values(content.largest, arrays)) if arrays else self
        if len(self.numbers) and not len(choice.numbers):
            raise ValueError(
                f"There is no patch to draw from: all {len(self.numbers)} have a "
                "weight of 0."
            )
        of_patches = storage = None
        if any(array.dtype != bool for array in arrays):  # Else they are all equal.
            storage, memory = op_inputs.to_fill((len(choice.numbers),), tf.int64)
            of_patches = memory.view(np.float64)
            for first, values in self._values(content.largest, arrays):
                places = slice(*choice.count_below(np.add(first, [0, len(values)])))
                of_patches[places] = values[np.asarray(choice.numbers[places]) - first]
        ends = choice.item_bounds()[1:]
        if mix is None and not per_item:
            ends = ends[-1:]
        return choice, draw_weights.inputs("per_item", ends, mix, of_patches, storage)

    def _arrays(self, role: str, given: Any) -> list[Any]:
        """Returns each item's flags or weights, as something that can be sliced."""
        # A patch's two ends move along an array apart, and either may span two slabs.
        arrays, slabs = [], functools.lru_cache(4)(LazyArray.slab)
        for item, each in enumerate(self.for_each_item(role, given)):
            wanted = tuple(self.grid.extents[item].tolist())
            array = labelled.aligned(self.grid, item, role, each)
            if np.ma.is_masked(array):
                raise ValueError(
                    f"`{role}` has masked values for item {item}. Fill them."
                )
            if is_lazy(array):
                lazy = LazyArray(array, f"`{role}` of item {item}")
                fits = lazy.shape == wanted
                array = (
                    Rows(lazy, slabs) if fits else lazy.read((slice(0, lazy.shape[0]),))
                )
            else:
                array = np.asarray(array)
            if array.shape != wanted and role in ("any", "all"):
                with contextlib.suppress(ValueError):
                    array = np.broadcast_to(array, wanted)
            if array.shape != wanted:
                raise ValueError(
                    f"`{role}` has shape {array.shape} for item {item}, but needs that "
                    f"of its axes with a size, {wanted}"
                    + ", or one that broadcasts to it" * (role in ("any", "all"))
                    + "."
                )
            if role == "weights":
                _check_weights(item, array)
            elif array.dtype != bool:
                raise TypeError(
                    f"`{role}` must be booleans, but those of item {item} are "
                    f"{array.dtype}. Compare them with a value, such as 0."
                )
            arrays.append(array)
        return arrays

    def _values(
        self, rule: Callable[..., Iterator[Array]], arrays: list[Any]
    ) -> Iterator[tuple[int, Array]]:
        """Yields the number of a patch, and the values for it and some that follow."""
        for item in np.flatnonzero(np.diff(self.item_bounds())):
            first = self.grid.bounds[item]
            for values in rule(self.grid, item, arrays[item]):
                yield first, values.ravel()
                first += values.size

    def _kept(self, *tests: Iterator[tuple[int, Array]]) -> "PatchChoice":
        """Returns the patches for which no test has the value 0."""
        # A bit for each patch, until the list can be made at its full length.
        blocks, count = [], 0
        for found in zip(*tests, strict=True):
            first = found[0][0]
            kept = np.all([values for _, values in found], axis=0)
            begin, end = self.count_below(np.add(first, [0, len(kept)]))
            if end - begin < len(kept):
                held = np.zeros_like(kept)
                held[self.numbers_at(np.arange(begin, end)) - first] = True
                kept &= held
            blocks.append((first, count, np.packbits(kept)))
            count += int(np.count_nonzero(kept))
        listed, numbers = op_inputs.to_fill((count,), tf.int64)
        for first, place, bits in blocks:
            places = np.flatnonzero(np.unpackbits(bits).view(bool))
            numbers[place : place + len(places)] = first + places
        return PatchChoice(self.grid, numbers, self.is_list, True, listed)

    def count_below(self, numbers: Array) -> Array:
        """Returns how many chosen patches come before each of these numbers."""
        if not isinstance(self.numbers, range):
            return np.searchsorted(self.numbers, numbers)
        places = -((self.numbers.start - numbers) // self.numbers.step)
        counts: Array = np.clip(places, 0, len(self.numbers))
        return counts


def _check_weights(item: int, weights: Any) -> None:
    if weights.dtype.kind not in "biuf":
        raise TypeError(
            f"`weights` must be numbers, but those of item {item} are {weights.dtype}."
        )
    for rows in column.blocks(range(weights.shape[0]), math.prod(weights.shape[1:])):
        block = np.asarray(weights[rows.start : rows.stop])
        # A NaN spreads to both.
        for value in (block.min(initial=0), block.max(initial=0)):
            if not 0 <= value < np.inf:
                raise ValueError(
                    "`weights` must be finite and not negative, but those of item "
                    f"{item} hold {value}."
                )
