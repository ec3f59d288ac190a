"""A table that is ready for the op: its rows, and the windows chosen of them."""

import dataclasses
from typing import Any

import numpy as np

from tf_sliding import _tf_private
from tf_sliding._orders import Order
from tf_sliding._table import op, packing
from tf_sliding._table.choice import anchors, mixture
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
    shift: int
    order: Order = dataclasses.field(default_factory=Order)
    # Names a key that several files have, if there is one.
    split_key: str | None = None

    @classmethod
    def of(
        cls,
        rows: op.RowArguments,
        element_spec: Any,
        choice: Choice,
        per_row: PerRow,
        shift: int,
    ) -> "Table":
        """Returns the chosen windows, in table order."""
        choice, chosen = _for_the_op(choice)
        return cls(
            op.TableArguments(rows, chosen), element_spec, choice, per_row, shift
        )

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
        arguments = dataclasses.replace(self.arguments, anchors=chosen)
        return dataclasses.replace(self, arguments=arguments, choice=choice)

    def ordering(self, order: Order) -> "Table":
        """Returns the same windows in another order."""
        return dataclasses.replace(self, order=order)

    def part(self, index: int, count: int) -> "Table":
        """Returns every `count`th window, whose orders are its own."""
        table = self.ordering(self.order.of_part(index, count))
        if count == 1 or self.order.is_endless:
            return table
        return table.choosing(self.choice.part(index, count))

    def shuffled(self, seed: Any, epoch: Any = 0, every: Any = 1) -> "Table":
        """Returns the windows in a new order for each epoch."""
        return self.ordering(
            self.order.shuffled(len(self.choice.anchors), seed, epoch, every)
        )

    def sampled(
        self, draws: int, per_series: Any, weights: Any, seed: Any, epoch: Any
    ) -> "Table":
        """Returns `draws` independent draws for each epoch."""
        layout, mix = self.choice.layout, None
        if per_series is not False and per_series is not np.False_:
            self.check_whole_series("`per_series`")
        if isinstance(per_series, bool | np.bool_):
            ends = layout.series_ends if per_series else None
        else:
            ends, mix = (
                layout.sources.ends,
                mixture.weights_of(layout.sources, per_series),
            )
        vectors = cumulative(self.choice, ends, mix, self.per_row.weights(weights))
        tensors = packing.as_tensors(list(vectors.values()))
        return self.ordering(
            self.order.sampled(
                draws, seed, epoch, **dict(zip(vectors, tensors, strict=True))
            )
        )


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
