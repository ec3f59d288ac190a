"""Items that are ready for the op, and the patches chosen of them."""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._indexed.source import WindowSource, one_copy
from tf_sliding._patches import fields, items
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.grid import Grid, Sliding
from tf_sliding._runtime import loader, warning
from tf_sliding._runtime.op_inputs import unused


@dataclasses.dataclass(eq=False)
class PatchSource(WindowSource):
    """What a `Patches` holds."""

    arguments: fields.ItemArguments
    choice: PatchChoice

    def __post_init__(self) -> None:
        numbers = self.choice.numbers
        self._chosen: dict[str, Any]
        if isinstance(numbers, range):
            self._chosen = {
                "listed": unused(),
                "first": numbers.start,
                "step": numbers.step,
            }
        else:
            listed, numbers = one_copy(numbers)
            self.choice = dataclasses.replace(self.choice, numbers=numbers)
            self._chosen = {"listed": listed, "first": 0, "step": 0}

    def __len__(self) -> int:
        return len(self.choice.numbers)

    def part(self, index: int, count: int) -> "PatchSource":
        return dataclasses.replace(self, choice=self.choice.part(index, count))

    def call_op(self, **common: Any) -> tf.Tensor:
        sliding = self.choice.grid.sliding
        return loader.ops().slide_patch_dataset(
            sized_axes=sliding.axes,
            shifts=sliding.shifts,
            cover=bool(sliding.cover),
            **vars(self.arguments) | self._chosen | common,
        )


def prepare(given: Any, sliding: Sliding, pad: Any, dtype: Any) -> PatchSource:
    """Returns all patches of the items."""
    is_list = isinstance(given, list | tuple)
    opened = items.open_all(list(given) if is_list else [given], sliding)
    shapes = [next(iter(item.values())).shape for item in opened]
    extents = [[shape[axis] for axis in sliding.axes] for shape in shapes]
    grid = Grid(sliding, np.array(extents, np.int64), pad is not None)
    if pad is None:
        _report_short_items(grid, shapes)
    choice = PatchChoice(grid, range(grid.bounds[-1]), is_list)
    arguments, spec = fields.prepare(opened, grid, pad, dtype)
    return PatchSource(spec, bool(arguments.file_paths.shape[0]), arguments, choice)


def _report_short_items(grid: Grid, shapes: list[tuple[int, ...]]) -> None:
    short = np.flatnonzero((grid.extents < grid.sliding.sizes).any(axis=1))
    if not len(short):
        return
    message = (
        f"{len(short)} of {len(shapes)} items are smaller than a patch, and so have "
        f"none. The first is item {short[0]}, of shape {shapes[short[0]]}, where "
        f"`size` is {grid.sliding.size}. To fill them up, pass pad=0 or another number."
    )
    if grid.sliding.cover:
        raise ValueError(f"`cover` needs a patch of every item. {message}")
    warning.warn(message)
