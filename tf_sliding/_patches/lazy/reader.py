"""Holds the blocks that one iterator needs, and reads the next ones ahead."""

import concurrent.futures
import dataclasses
import threading

import numpy as np

from tf_sliding._data.columns.column import Array
from tf_sliding._patches.choice import PatchChoice
from tf_sliding._patches.lazy.blocks import Block
from tf_sliding._patches.lazy.epoch import Epoch, call
from tf_sliding._patches.lazy.tiling import LazyItems

# Set when the process ends.
ENDING = threading.Event()

# The arrays of a block, and its line of `Visits::blocks`.
_Loaded = concurrent.futures.Future[tuple[list[Array], list[int]]]


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """What one call of the op reads."""

    items: LazyItems
    choice: PatchChoice
    seed: int | None  # None for table order.
    draws: int


class Reader:
    """Answers the kernel. Its thread lives only while there are blocks to read."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._epoch: Epoch | None = None
        self._blocks: dict[int, tuple[Block, _Loaded]] = {}

    def read(self, order: int, epoch: int, position: int) -> tuple[Array, Array]:
        """Returns the `patches` and `blocks` of a `Visits`."""
        if self._epoch is None or self._epoch.number != epoch:
            self.close()
            self._epoch = self._begin(order, epoch)
        stage = self._epoch.stage_at(position)
        held, ahead = map(self._epoch.held, (stage, stage + self._epoch.reads_ahead))
        self._keep(self._epoch, range(held.start, max(held.stop, ahead.stop)))
        patches = self._epoch.patches(position, [self._blocks[i][0] for i in held])
        return patches, np.array([self._wait_for(i) for i in held], np.int64)

    def close(self) -> None:
        """Frees all blocks, and begins no further read."""
        if self._epoch is not None:
            self._keep(self._epoch, range(0))

    def _begin(self, order: int, epoch: int) -> Epoch:
        choice = self._job.choice
        if self._job.draws:  # They are shuffled like a choice that repeats some.
            places = np.arange(self._job.draws)
            call("TfSlidingApplyOrder", order, epoch, on=places)
            places.sort()
            choice = dataclasses.replace(choice, numbers=choice.numbers_at(places))
        return Epoch(self._job.items, choice, self._job.seed, epoch)

    def _keep(self, epoch: Epoch, wanted: range) -> None:
        for place in self._blocks.keys() - wanted:
            self._blocks.pop(place)[1].cancel()
        new = {i: (epoch.block(i), _Loaded()) for i in wanted if i not in self._blocks}
        if new:
            work = (self._job.items, list(new.values()))
            # An executor would keep the process from ending while a read hangs.
            threading.Thread(None, _load_all, "tf_sliding", work, daemon=True).start()
        self._blocks |= new

    def _wait_for(self, place: int) -> list[int]:
        loaded = self._blocks[place][1]
        while not concurrent.futures.wait([loaded], 0.1).done:
            if ENDING.is_set():
                raise RuntimeError("The process is ending.")
        if loaded.exception():
            del self._blocks[place]  # So that the next batch tries again.
        return loaded.result()[1]


def _load_all(items: LazyItems, blocks: list[tuple[Block, _Loaded]]) -> None:
    while blocks and not ENDING.is_set():
        block, loaded = blocks.pop(0)
        if loaded.set_running_or_notify_cancel():
            try:
                loaded.set_result(_load(items, block))
            except BaseException as error:
                loaded.set_exception(error)


def _load(items: LazyItems, block: Block) -> tuple[list[Array], list[int]]:
    arrays, line = [], [block.item]
    spans = dict(zip(items.grid.sliding.axes, np.transpose(block.box()), strict=True))
    for field, rank in zip(items.fields[block.item], items.ranks, strict=True):
        if field is None:
            line += [0] * (2 + rank)
            continue
        box = tuple(
            slice(*spans[axis].tolist()) if axis in spans and n > 1 else slice(0, n)
            for axis, n in enumerate(field.shape)
        )
        arrays.append(values := field.read(box))
        # A field that is constant along an axis has its values at every index there.
        strides = np.where(np.equal(field.shape, 1), 0, values.strides)
        origin = values.ctypes.data - strides @ [each.start for each in box]
        line += [1, origin, *strides]
    return arrays, line
