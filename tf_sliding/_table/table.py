"""The one way from a table, wherever its rows lie, to `SlideTableDatasetV2`."""

import dataclasses
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._data.fields import Field
from tf_sliding._indexed.source import WindowSource, one_copy
from tf_sliding._runtime import loader, op_inputs, validate
from tf_sliding._select.reads import Selection
from tf_sliding._table import missing
from tf_sliding._table.choice.anchors import Listed, Spaced
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs.layout import Boundaries, Layout


class Storage(Protocol):
    """A table's rows in memory or on disk, and what a window reads of them."""

    selection: Selection

    def scan(self, boundaries: Boundaries) -> tuple[Layout, dict[Field, Array]]:
        """Returns the runs, and marks the rows that lack a field of `dropna`."""

    def report(self, choice: TableChoice) -> None:
        """Refuses or warns of what is wrong with these windows."""

    def pack(self, layout: Layout) -> tuple[list[Any], dict[str, Any], PerRow]:
        """Returns the op's components, reads and files, and the reader of flags."""


@dataclasses.dataclass(eq=False)
class Table(WindowSource):
    """What a `TableWindows` holds."""

    # The op's arguments for the one copy of the rows, their runs and the reads.
    arguments: dict[str, Any]
    choice: TableChoice
    per_row: PerRow
    shift: int

    def __post_init__(self) -> None:
        chosen = self.choice.anchors
        self._chosen: dict[str, Any] = {}
        if isinstance(chosen, Spaced):
            (self._chosen["anchors"],) = op_inputs.as_tensors([chosen.firsts])
            self._chosen["anchor_step"] = chosen.step
            self._chosen["anchor_overshoot"] = chosen.overshoot
        else:
            assert isinstance(chosen, Listed)
            self._chosen["anchors"], rows = one_copy(chosen.all_rows)
            self.choice = dataclasses.replace(self.choice, anchors=Listed(rows))

    def __len__(self) -> int:
        return len(self.choice.anchors)

    def part(self, index: int, count: int) -> "Table":
        return dataclasses.replace(self, choice=self.choice.part(index, count))

    def call_op(self, **common: Any) -> tf.Tensor:
        arguments = self.arguments | self._chosen | common
        return loader.ops().slide_table_dataset_v2(in_files=self.in_files, **arguments)


def prepare(storage: Storage, boundaries: Boundaries, shift: Any, cover: Any) -> Table:
    """Returns all windows, in table order."""
    shift, cover = validate.positive(shift, "shift"), validate.cover(cover)
    selection = storage.selection
    layout, holes = storage.scan(boundaries)
    choice = TableChoice.of_all(layout, selection, shift, cover)
    if holes:
        choice = choice.without_incomplete(
            missing.mark_incomplete(holes, selection, layout)
        )
    storage.report(choice)
    components, arguments, per_row = storage.pack(layout)
    history = np.empty(0, np.uint8) if layout.history is None else layout.history
    *tensors, run_ends, history = op_inputs.as_tensors(
        [*components, layout.run_ends, history]
    )
    arguments |= {"components": tensors, "run_ends": run_ends, "history": history}
    in_files = "file_set_id" in arguments
    return Table(selection.element_spec, in_files, arguments, choice, per_row, shift)
