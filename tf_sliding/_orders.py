"""The order of an epoch, as the ops take it, and the rules for combining orders."""

import dataclasses
import hashlib
from typing import Any

from tf_sliding import _arguments
from tf_sliding._tensors import Vector, unused

# Far beyond any real count of windows or epochs, and safe to add to.
MOST = 2**60

_ENDLESS_PART = "`.endless().part(index=index, count=count)`."


@dataclasses.dataclass(frozen=True, eq=False)
class OrderArguments:
    """By their names in cc/ops/slide_ops.cc. The default is table order."""

    seed: int = 0
    first_epoch: int = 0
    shuffle: bool = False
    every: int = 1
    draws: int = 0
    group_ends: Vector = dataclasses.field(default_factory=unused)
    group_weights: Vector = dataclasses.field(default_factory=unused)
    cumulative_weights: Vector = dataclasses.field(default_factory=unused)
    endless_start: int = 0
    endless_step: int = 0


@dataclasses.dataclass(frozen=True, eq=False)
class Order:
    """How some windows are visited. Each method returns a changed copy."""

    arguments: OrderArguments = dataclasses.field(default_factory=OrderArguments)
    # The `(index, count)` of each `part` that chose the windows.
    parts: tuple[tuple[int, int], ...] = ()

    @property
    def is_endless(self) -> bool:
        """Whether the epochs are joined."""
        return self.arguments.endless_step > 0

    @property
    def part_calls(self) -> str:
        """The calls of `part` that matter, for messages."""
        return ".".join(f"part(index={i}, count={n})" for i, n in self.parts if n > 1)

    def check_unordered(self, method: str) -> None:
        """Refuses a method that needs the windows in table order."""
        if self.is_endless:
            raise ValueError(
                f"`{method}` cannot follow `endless`, which only `part` and `batch` "
                "can. Choose and order the windows before it."
            )
        if self.arguments.shuffle or self.arguments.draws:
            advice = "Call it on the windows in table order."
            if method == "part":
                advice += f" To deal one shuffle out among hosts, use {_ENDLESS_PART}"
            raise ValueError(
                f"`{method}` cannot follow `shuffle=True`, `shuffled` or `sample`: "
                f"ordering comes last. {advice}"
            )

    def of_part(self, index: int, count: int) -> "Order":
        """Returns the order of one part of the windows, or of an endless sequence."""
        if not self.is_endless:
            return dataclasses.replace(self, parts=(*self.parts, (index, count)))
        start, step = self.arguments.endless_start, self.arguments.endless_step
        _arguments.bounded(count, "count", 1, MOST // step)
        return self._with(endless_start=start + index * step, endless_step=step * count)

    def shuffled(self, num_windows: int, seed: Any, epoch: Any, every: Any) -> "Order":
        """Returns a new order for each epoch."""
        every = _arguments.bounded(every, "every", 1, MOST)
        if every > max(num_windows, 1):
            raise ValueError(
                f"`every` is {every}, but there are only {num_windows} windows, so an "
                "epoch would have none."
            )
        if every > 1 and self.parts:
            raise ValueError(
                "`every` cannot follow `part`, as the windows of two parts would "
                f"overlap. Shuffle all windows, and then use {_ENDLESS_PART}"
            )
        return self._seeded(seed, epoch, shuffle=True, every=every)

    def sampled(self, draws: int, seed: Any, epoch: Any, **weights: Vector) -> "Order":
        """Returns `draws` independent draws for each epoch."""
        return self._seeded(seed, epoch, draws=draws, **weights)

    def endless(self, num_windows: int, start: Any) -> "Order":
        """Returns all epochs as one sequence, from its window `start` on."""
        if self.is_endless:
            self.check_unordered("endless")
        if not num_windows:
            raise ValueError("`endless` needs a window to repeat, but there is none.")
        return self._with(
            endless_start=_arguments.bounded(start, "start", 0, MOST), endless_step=1
        )

    def _seeded(self, seed: Any, epoch: Any, **changes: Any) -> "Order":
        seed = _arguments.seed(seed)
        # Hosts with one seed must not read neighbouring windows in step. The seed is
        # among a checkpoint's arguments, so this must not change.
        for index, count in self.parts:
            if count > 1:
                digest = hashlib.sha256(f"{seed} {index} {count}".encode()).digest()
                seed = _arguments.seed(int.from_bytes(digest[:8], "little"))
        epoch = _arguments.bounded(epoch, "epoch", 0, MOST)
        return self._with(seed=seed, first_epoch=epoch, **changes)

    def _with(self, **changes: Any) -> "Order":
        arguments = dataclasses.replace(self.arguments, **changes)
        return dataclasses.replace(self, arguments=arguments)
