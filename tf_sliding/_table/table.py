"""A table that is ready for the op: its rows, and the windows chosen of them."""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._indexed import draw_weights
from tf_sliding._indexed.orders import Order
from tf_sliding._runtime import op_inputs, tf_private
from tf_sliding._table import op
from tf_sliding._table.choice import anchors, mixture
from tf_sliding._table.choice.choice import Choice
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

    @property
    def num_windows(self) -> int:
        """The number of windows that are chosen."""
        return len(self.choice.anchors)

    @property
    def in_files(self) -> bool:
        """Whether the op maps files."""
        return self.arguments.rows.files.in_files

    def check_whole_series(self, role: str) -> None:
        """Refuses what would take each file's rows of a key for a series."""
        if self.split_key:
            raise ValueError(
                f"{self.split_key}, so {role} would treat it as several series. Join "
                "the files, or pass only one of them."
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

    def keeping_part(self, index: int, count: int) -> "Table":
        """Returns every `count`th window."""
        return self.choosing(self.choice.part(index, count))

    def call_op(self, **common: Any) -> tf.Tensor:
        """Returns the op's dataset."""
        return self.arguments.call(self.order, **common)

    def shuffled(self, seed: Any) -> "Table":
        """Returns the windows in the orders of `shuffle=True`."""
        return self.ordering(self.order.shuffled(self.num_windows, seed, 0, 1))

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
        chosen, of_windows = self.choice.anchors, None
        if (of_rows := self.per_row.weights(weights)) is not None and len(chosen):
            of_windows = np.concatenate(
                [of_rows[rows] for rows in chosen.blocks()], dtype=np.float64
            )
        group_ends = (
            np.array([len(chosen)])
            if ends is None or not len(chosen)
            else chosen.count_below(ends)
        )
        inputs = draw_weights.inputs("per_series", group_ends, mix, of_windows)
        return self.ordering(self.order.sampled(draws, seed, epoch, **inputs))


def _for_the_op(choice: Choice) -> tuple[Choice, op.AnchorArguments]:
    """Returns the op's anchors, and a choice that shares their memory if it can."""
    if isinstance(choice.anchors, anchors.Spaced):
        (firsts,) = op_inputs.as_tensors([choice.anchors.firsts])
        return choice, op.AnchorArguments(
            firsts, choice.anchors.step, choice.anchors.overshoot
        )
    assert isinstance(choice.anchors, anchors.Listed)
    (rows,) = op_inputs.as_tensors([choice.anchors.all_rows])
    if (view := tf_private.view_of(rows)) is not None:
        choice = dataclasses.replace(choice, anchors=anchors.Listed(view))
    return choice, op.AnchorArguments(rows)
