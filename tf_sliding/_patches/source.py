"""Items that are ready for the op, and the patches chosen of them."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._indexed.source import WindowSource, one_copy
from tf_sliding._patches import fields, items, labelled
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.grid import Grid, Sliding
from tf_sliding._patches.lazy import bridge
from tf_sliding._patches.lazy.reader import Job
from tf_sliding._patches.lazy.tiling import LazyItems
from tf_sliding._runtime import loader, warning
from tf_sliding._runtime.op_inputs import unused


@dataclasses.dataclass(eq=False)
class PatchSource(WindowSource):
    """What a `Patches` holds."""

    arguments: dict[str, Any]  # The op's, for the items.
    choice: PatchChoice
    stored: list[items.Values]  # The fields that are mapped or lazy.
    in_blocks: LazyItems | None  # None if the lazy ones were read at once.

    def __post_init__(self) -> None:
        numbers = self.choice.numbers
        self._chosen: dict[str, Any]
        if isinstance(numbers, range):
            self._chosen = {
                "listed": unused(),
                "first": numbers.start,
                "step": numbers.step,
                "end": min(numbers.stop, self.choice.grid.bounds[-1]),
            }
        else:
            listed = self.choice.listed
            listed, numbers = one_copy(numbers if listed is None else listed)
            self.choice = dataclasses.replace(self.choice, numbers=numbers)
            self._chosen = {"listed": listed, "first": 0, "step": 0}

    def __len__(self) -> int:
        return len(self.choice.numbers)

    def part(self, index: int, count: int) -> "PatchSource":
        choice = self.choice.part(index, count, neighbours=bool(self.in_blocks))
        return dataclasses.replace(self, choice=choice)

    def check_every(self, every: int) -> None:
        if self.in_blocks and every > 1:
            raise ValueError(
                f"`every` is {every}, but these patches are read in blocks, and each "
                "epoch would still read all of them. Pass a larger `shift` to "
                "`patches`, or use `sample`."
            )

    def call_op(self, **common: Any) -> tf.Tensor:
        grid, sliding = self.choice.grid, self.choice.grid.sliding
        if self.in_blocks:
            seed = common["seed"] if common["shuffle"] or common["draws"] else None
            job = Job(self.in_blocks, self.choice, seed, common["draws"])
            common["blocks_id"] = bridge.register(job)
        return loader.ops().slide_patch_dataset(
            sized_axes=sliding.axes,
            shifts=sliding.shifts,
            cover=bool(sliding.cover),
            cover_pads=sliding.cover == "pad",
            margins=np.ravel(sliding.margins).tolist() if grid.pads else [],
            **self.arguments | self._chosen | common,
        )


def prepare(
    given: Any, sliding: Sliding, pad: Any, dtype: Any, memory: int
) -> PatchSource:
    """Returns all patches of the items."""
    if pad is None and (sliding.cover == "pad" or np.any(sliding.margins)):
        raise ValueError(
            "With a `margin`, or a `cover` of 'pad', patches reach outside the item. "
            "Pass pad='reflect', pad='edge' or a number, such as pad=0."
        )
    if isinstance(given, tuple) and not all(isinstance(x, Mapping) for x in given):
        raise TypeError(
            "`items` is a tuple, which may mean several items or the fields of one. "
            "Pass list(items) for items, or a dict for fields: "
            "{'image': image, 'label': label}"
        )
    is_list = isinstance(given, list | tuple)
    arrays, coords = labelled.unwrap(list(given) if is_list else [given], sliding)
    opened = items.open_all(arrays, sliding)
    extents, constant = items.measure(opened, sliding)
    grid = Grid(sliding, extents, pad is not None, coords)
    if pad is None:
        _report_short_items(grid, opened)
    choice = PatchChoice(grid, range(grid.bounds[-1]), is_list)
    arguments, spec, blocks = fields.prepare(opened, grid, constant, pad, dtype, memory)
    stored = [x for item in opened for x in item.values() if x.file or x.lazy]
    in_files = any(each.file for each in stored)
    return PatchSource(spec, in_files, arguments, choice, stored, blocks)


def _report_short_items(grid: Grid, opened: list[items.Item]) -> None:
    short = np.flatnonzero((grid.extents < grid.sliding.sizes).any(axis=1))
    if not len(short):
        return
    shape = max((values.shape for values in opened[short[0]].values()), key=math.prod)
    message = (
        f"{len(short)} of {len(opened)} items are smaller than a patch, and so have "
        f"none. The first is item {short[0]}, of shape {shape}, where "
        f"`size` is {grid.sliding.size}. To fill them up, pass pad=0 or another number."
    )
    if grid.sliding.cover:
        raise ValueError(f"`cover` needs a patch of every item. {message}")
    warning.warn(message)
