"""The order of one epoch over blocks.

The blocks pass through memory in groups. In each *stage* some groups are held, and then
the oldest makes way for the next. A block's patches are spread evenly over the stages
that hold it, and those of a stage are mixed.
"""

import ctypes
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.lazy.blocks import Block
from tf_sliding._patches.lazy.tiling import SLOTS, LazyItems
from tf_sliding._runtime import loader

# Enough to outweigh a call from the kernel.
_MOST_PATCHES = 2**16


class Epoch:
    """Visits each patch of `choice`, in table order if `seed` is None."""

    def __init__(
        self, items: LazyItems, choice: PatchChoice, seed: int | None, number: int
    ) -> None:
        self.number, self._choice, self._seed = number, choice, seed
        self._tiling = items.in_order if seed is None else items.for_mixing
        lengths, slots = self._tiling.count(choice), self._tiling.slots
        order = np.flatnonzero(lengths)
        order = order[self._permuted(np.arange(len(order)), len(order), 0)]
        self._order, self._lengths = order, lengths[order]
        self.reads_ahead = slots > 1
        self._group = max(1, slots // SLOTS)
        self._held = max(1, slots // self._group - 1)
        groups = np.arange(len(order)) // self._group
        stages = max(1, groups[-1] + 2 - self._held)
        self._first = np.maximum(groups + 1 - self._held, 0)
        self._lives = np.minimum(groups + 1, stages) - self._first
        # The position at which each stage begins, and then the number of all.
        starts = np.zeros(stages + self._held, np.int64)
        for age in range(self._held):
            after = self._first + age + 1
            np.add.at(starts, after, self._done(after) - self._done(after - 1))
        self._starts = starts.cumsum()

    def stage_at(self, position: int) -> int:
        """Returns the stage that a position lies in."""
        return int(np.searchsorted(self._starts, position, "right")) - 1

    def held(self, stage: int) -> range:
        """Returns the blocks of a stage, by their places in the epoch."""
        everything = range(len(self._order))
        return everything[stage * self._group : (stage + self._held) * self._group]

    def block(self, place: int) -> Block:
        """Returns the block that has this place in the epoch."""
        return self._tiling.block(self._choice, self._order[place])

    def patches(self, position: int, blocks: list[Block]) -> Array:
        """Returns some from `position` on, as a number and an index of `blocks`."""
        stage = self.stage_at(position)
        held, (begin, end) = self.held(stage), self._starts[stage : stage + 2]
        done = self._done(stage, held)
        totals = np.append(0, np.cumsum(self._done(stage + 1, held) - done))
        places = np.arange(position, min(end, position + _MOST_PATCHES)) - begin
        places = self._permuted(places, end - begin, -1 - stage)
        lines = np.empty((len(places), 2), np.int64)
        lines[:, 1] = np.searchsorted(totals, places, "right") - 1
        by_block = np.split(lines[:, 1].argsort(), np.bincount(lines[:, 1]).cumsum())
        for i, at in enumerate(by_block[:-1]):
            indexes = places[at] - totals[i] + done[i]
            indexes = self._permuted(indexes, len(blocks[i]), 1 + held[i])
            lines[at, 0] = blocks[i].numbers(indexes)
        return lines

    def _done(self, stage: Any, blocks: Any = slice(None)) -> Array:
        """Returns how many patches of some blocks come before a stage."""
        lives = self._lives[blocks]
        ages = np.clip(stage - self._first[blocks], 0, lives)
        done: Array = self._lengths[blocks] * ages // lives
        return done

    def _permuted(self, positions: Array, size: int, salt: int) -> Array:
        if self._seed is not None:
            call("TfSlidingPermute", size, self._seed, salt, self.number, on=positions)
        return positions


def call(name: str, *arguments: int, on: Array) -> None:
    """Has a function of cc/kernels/patch/block_source.cc change an int64 vector."""
    numbers = (*arguments, on.ctypes.data, len(on))
    getattr(loader.functions(), name)(*map(ctypes.c_int64, numbers))
