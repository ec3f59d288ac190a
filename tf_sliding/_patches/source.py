"""Items that are ready for the op, and the patches chosen of them."""

import dataclasses
import warnings
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._indexed import draw_weights
from tf_sliding._indexed.orders import Order
from tf_sliding._patches import fields, items
from tf_sliding._patches.choice import Choice
from tf_sliding._patches.grid import Grid, Sliding
from tf_sliding._runtime import loader, op_inputs, tf_private
from tf_sliding._runtime.op_inputs import Vector, unused


@dataclasses.dataclass(frozen=True, eq=False)
class PatchSource:
    """What a `Patches` holds. Each method returns a changed copy."""

    arguments: fields.ItemArguments
    element_spec: Any
    choice: Choice
    listed: Vector = dataclasses.field(
        default_factory=unused
    )  # The choice for the op, unless it is a range.
    order: Order = dataclasses.field(default_factory=Order)

    @classmethod
    def of(cls, given: Any, sliding: Sliding, pad: Any, dtype: Any) -> "PatchSource":
        """Returns all patches, in order."""
        is_list = isinstance(given, list | tuple)
        opened = items.open_all(
            list(given) if is_list else [given], sliding.axes, sliding.size
        )
        shapes = [next(iter(item.values())).shape for item in opened]
        extents = [[shape[axis] for axis in sliding.axes] for shape in shapes]
        grid = Grid(sliding, np.array(extents, np.int64), pad is not None)
        if pad is None:
            _report_short_items(grid, shapes)
        choice = Choice(grid, range(grid.bounds[-1]), is_list)
        return cls(*fields.prepare(opened, grid, pad, dtype), choice)

    @property
    def num_windows(self) -> int:
        """The number of patches that are chosen."""
        return len(self.choice.numbers)

    @property
    def in_files(self) -> bool:
        """Whether the op maps files."""
        return bool(self.arguments.file_paths.shape[0])

    def choosing(self, choice: Choice) -> "PatchSource":
        """Returns other patches of the same items."""
        if isinstance(choice.numbers, range):
            return dataclasses.replace(self, choice=choice)
        (listed,) = op_inputs.as_tensors([choice.numbers])
        if (view := tf_private.view_of(listed)) is not None:
            choice = dataclasses.replace(choice, numbers=view)
        return dataclasses.replace(self, choice=choice, listed=listed)

    def ordering(self, order: Order) -> "PatchSource":
        """Returns the same patches in another order."""
        return dataclasses.replace(self, order=order)

    def keeping_part(self, index: int, count: int) -> "PatchSource":
        """Returns every `count`th patch."""
        return self.choosing(self.choice.part(index, count))

    def sampled(
        self, draws: int, per_item: Any, weights: Any, seed: Any, epoch: Any
    ) -> "PatchSource":
        """Returns `draws` independent draws for each epoch."""
        mix = None
        if isinstance(per_item, list | tuple | np.ndarray):
            mix = draw_weights.mixture(
                "per_item", list(per_item), len(self.choice.grid.extents), "items"
            )
        elif not isinstance(per_item, bool | np.bool_):
            raise TypeError(
                "`per_item` must be True or False, or a list with a weight for each "
                f"item, got {per_item!r}."
            )
        source, of_patches = self, None
        if weights is not None:
            choice, of_patches = self.choice.weighted(weights)
            if self.num_windows and not len(choice.numbers):
                raise ValueError(
                    f"There is no patch to draw from: all {self.num_windows} have a "
                    "weight "
                    "of 0 at their centre."
                )
            source = self.choosing(choice)
        ends = source.choice.item_bounds()[1:]
        if mix is None and not per_item:
            ends = ends[-1:]
        inputs = draw_weights.inputs("per_item", ends, mix, of_patches)
        return source.ordering(self.order.sampled(draws, seed, epoch, **inputs))

    def call_op(self, **common: Any) -> tf.Tensor:
        """Returns the op's dataset."""
        sliding, numbers = self.choice.grid.sliding, self.choice.numbers
        first, step = (
            (numbers.start, numbers.step) if isinstance(numbers, range) else (0, 0)
        )
        return loader.ops().slide_patch_dataset(
            sized_axes=sliding.axes,
            shifts=sliding.shifts,
            cover=sliding.cover,
            listed=self.listed,
            first=first,
            step=step,
            part=self.order.part_calls,
            **vars(self.arguments) | vars(self.order.arguments),
            **common,
        )


def _report_short_items(grid: Grid, shapes: list[tuple[int, ...]]) -> None:
    short = np.flatnonzero((grid.extents < grid.sliding.sizes).any(axis=1))
    if not len(short):
        return
    message = (
        f"{len(short)} of {len(shapes)} items are smaller than a patch, and so have "
        f"none. The first is item {short[0]}, of shape {shapes[short[0]]}, where "
        "`size` is "
        f"{grid.sliding.size}. To fill them up, pass pad=0 or another number."
    )
    if grid.sliding.cover:
        raise ValueError(f"`cover` needs a patch of every item. {message}")
    warnings.warn(message, stacklevel=4)
