"""A table that is ready for the op: its rows, and the windows chosen of them."""

import dataclasses
import hashlib
from typing import Any

from tf_sliding import _arguments, _tf_private
from tf_sliding._table import op, packing
from tf_sliding._table.choice import anchors
from tf_sliding._table.choice.choice import Choice
from tf_sliding._table.choice.weights import cumulative
from tf_sliding._table.per_row import PerRow


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """What a `TableWindows` holds. Each method returns a changed copy."""

    arguments: op.TableArguments
    element_spec: Any
    choice: Choice
    per_row: PerRow
    # The `(index, count)` of each `part` that led here.
    parts: tuple[tuple[int, int], ...] = ()
    # Names a key that several files have, if there is one.
    split_key: str | None = None

    @classmethod
    def of(
        cls, rows: op.RowArguments, element_spec: Any, choice: Choice, per_row: PerRow
    ) -> "Table":
        """Returns the chosen windows, in table order."""
        choice, chosen = _for_the_op(choice)
        return cls(
            op.TableArguments(rows, chosen, op.OrderArguments()),
            element_spec,
            choice,
            per_row,
        )

    @property
    def is_random(self) -> bool:
        """Whether the windows are shuffled or sampled."""
        return self.arguments.order.shuffle or self.arguments.order.draws > 0

    def check_whole_series(self, role: str) -> None:
        """Refuses what would take each file's rows of a key for a series."""
        if self.split_key:
            raise ValueError(
                f"{self.split_key}, so {role} would take it for several series. Write "
                "each key's rows to one file, or pass only one of the files."
            )

    def choosing(self, choice: Choice) -> "Table":
        """Returns other windows of the same rows."""
        if choice is self.choice:
            return self
        choice, chosen = _for_the_op(choice)
        calls = (f"part(index={index}, count={count})" for index, count in self.parts)
        chosen = dataclasses.replace(chosen, part=".".join(calls))
        arguments = dataclasses.replace(self.arguments, anchors=chosen)
        return dataclasses.replace(self, arguments=arguments, choice=choice)

    def part(self, index: int, count: int) -> "Table":
        """Returns every `count`th window, whose orders are its own."""
        if count == 1:
            return self
        table = dataclasses.replace(self, parts=(*self.parts, (index, count)))
        return table.choosing(self.choice.part(index, count))

    def shuffled(self, seed: int, epoch: int) -> "Table":
        """Returns the windows in a new order for each epoch."""
        return self._ordering(op.OrderArguments(True, self._own_seed(seed), epoch))

    def sampled(
        self, draws: int, per_series: bool, weights: Any, seed: int, epoch: int
    ) -> "Table":
        """Returns `draws` independent draws for each epoch."""
        if per_series:
            self.check_whole_series("`per_series`")
        groups, windows = cumulative(
            self.choice, per_series, self.per_row.weights(weights)
        )
        order = op.OrderArguments(
            seed=self._own_seed(seed),
            first_epoch=epoch,
            draws=draws,
            group_ends=packing.as_tensors([groups])[0],
            cumulative_weights=()
            if windows is None
            else packing.as_tensors([windows])[0],
        )
        return self._ordering(order)

    def _ordering(self, order: op.OrderArguments) -> "Table":
        return dataclasses.replace(
            self, arguments=dataclasses.replace(self.arguments, order=order)
        )

    def _own_seed(self, seed: int) -> int:
        """Keeps hosts with one seed from reading neighbouring windows in step."""
        # The seed is among a checkpoint's arguments, so this must not change.
        for index, count in self.parts:
            digest = hashlib.sha256(f"{seed} {index} {count}".encode()).digest()
            seed = _arguments.seed(int.from_bytes(digest[:8], "little"))
        return seed


def _for_the_op(choice: Choice) -> tuple[Choice, op.AnchorArguments]:
    """Returns the op's anchors, and a choice that shares their memory if it can."""
    if isinstance(choice.anchors, anchors.Spaced):
        (firsts,) = packing.as_tensors([choice.anchors.firsts])
        return choice, op.AnchorArguments(
            firsts, choice.anchors.step, choice.anchors.overshoot
        )
    assert isinstance(choice.anchors, anchors.Listed)
    (rows,) = packing.as_tensors([choice.anchors.all_rows])
    if (view := _tf_private.view_of(rows)) is not None:
        choice = dataclasses.replace(choice, anchors=anchors.Listed(view))
    return choice, op.AnchorArguments(rows)
