"""The order of an epoch, as the ops take it, and the rules for combining orders."""

import dataclasses
import hashlib
import itertools
import uuid
from collections.abc import Iterator
from typing import Any

from tf_sliding._runtime import tf_private, validate
from tf_sliding._runtime.op_inputs import Vector, unused

# Far beyond any real count of windows or epochs, and safe to add to.
MOST = 2**60

_ENDLESS_PART = "`.endless().part(index=index, count=count)`."
# Table order. The attributes that are left out have their defaults in the ops.
_TABLE_ORDER: dict[str, Any] = {
    **dict.fromkeys(("seed", "draws", "endless_start", "endless_step"), 0),
    **dict.fromkeys(("shuffle", "check_epochs"), False),
    **dict.fromkeys(("group_ends", "group_weights", "cumulative_weights"), unused()),
}


def epoch_arguments(seed: Any, epoch: Any) -> dict[str, Any]:
    """Returns what every op with epochs must know of `seed` and `epoch`."""
    borrowed = tf_private.global_seed() if seed is None else None
    first = 0 if epoch is None else validate.bounded(epoch, "epoch", 0, MOST)
    return {
        "first_epoch": first,
        "check_epochs": epoch is None,
        "global_seed": "" if borrowed is None else str(borrowed),
    }


@dataclasses.dataclass(frozen=True, eq=False)
class Order:
    """How some windows are visited. Each method returns a changed copy."""

    # By their names in cc/ops/slide_ops.cc.
    arguments: dict[str, Any] = dataclasses.field(default_factory=_TABLE_ORDER.copy)
    # The `(index, count)` of each `part` that chose the windows.
    parts: tuple[tuple[int, int], ...] = ()
    # All orders of one table share these two.
    table_id: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)
    seedless_calls: Iterator[int] = dataclasses.field(default_factory=itertools.count)

    @property
    def is_endless(self) -> bool:
        """Whether the epochs are joined."""
        return bool(self.arguments["endless_step"])

    def check_unordered(self, method: str) -> None:
        """Refuses a method that needs the windows in table order."""
        if self.is_endless:
            raise ValueError(
                f"`{method}` cannot follow `endless`, which only `part` and `batch` "
                "can. Choose and order the windows before it."
            )
        if self.arguments["shuffle"] or self.arguments["draws"]:
            advice = "Call it on the windows in table order."
            if method == "part":
                advice += f" To deal one shuffle out among hosts, use {_ENDLESS_PART}"
            raise ValueError(
                f"`{method}` cannot follow `shuffled` or `sample`: ordering comes "
                f"last. {advice}"
            )

    def of_part(self, index: int, count: int) -> "Order":
        """Returns the order of one part of the windows, or of an endless sequence."""
        if not self.is_endless:
            return dataclasses.replace(self, parts=(*self.parts, (index, count)))
        if count > 1 and (seed := self.arguments.get("global_seed")):
            raise ValueError(
                "`part` deals these windows out among workers, but their order rests "
                "on the global seed, which may differ between workers. Pass the same "
                f"seed on all of them, such as `seed={seed}`."
            )
        start, step = self.arguments["endless_start"], self.arguments["endless_step"]
        validate.bounded(count, "count", 1, MOST // step)
        return self._with(endless_start=start + index * step, endless_step=step * count)

    def shuffled(self, num_windows: int, seed: Any, epoch: Any, every: Any) -> "Order":
        """Returns a new order for each epoch."""
        every = validate.bounded(every, "every", 1, MOST)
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

    def sampled(
        self, draws: int, seed: Any, epoch: Any, weights: dict[str, Vector]
    ) -> "Order":
        """Returns `draws` independent draws for each epoch."""
        return self._seeded(seed, epoch, draws=draws, **weights)

    def endless(self, num_windows: int, start: Any) -> "Order":
        """Returns all epochs as one sequence, from its window `start` on."""
        if self.is_endless:
            self.check_unordered("endless")
        if not num_windows:
            raise ValueError("`endless` needs a window to repeat, but there is none.")
        # Every iterator of every such call gives one sequence.
        return self._with(
            endless_start=validate.bounded(start, "start", 0, MOST),
            endless_step=1,
            check_epochs=False,
            earlier_orders=0,
            table_id="",
        )

    def _seeded(self, seed: Any, epoch: Any, **changes: Any) -> "Order":
        changes |= epoch_arguments(seed, epoch)
        if seed is None and epoch is None:
            # This moves the epochs and not the seed, which a checkpoint would compare.
            changes["earlier_orders"] = next(self.seedless_calls)
            changes["table_id"] = self.table_id
        seed = validate.seed(seed)
        # Hosts with one seed must not read neighbouring windows in step. The seed is
        # among a checkpoint's arguments, so this must not change.
        for index, count in self.parts:
            if count > 1:
                digest = hashlib.sha256(f"{seed} {index} {count}".encode()).digest()
                seed = validate.seed(int.from_bytes(digest[:8], "little"))
        return self._with(seed=seed, **changes)

    def _with(self, **changes: Any) -> "Order":
        return dataclasses.replace(self, arguments=self.arguments | changes)
