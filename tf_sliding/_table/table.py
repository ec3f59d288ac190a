"""The one way from a table, wherever its rows lie, to `SlideTableDatasetV2`."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._data.fields import Field
from tf_sliding._indexed.source import WindowSource, one_copy
from tf_sliding._runtime import loader, op_inputs, validate
from tf_sliding._runtime.op_inputs import Vector, unused
from tf_sliding._select.reads import ReadArguments, Selection
from tf_sliding._table import missing
from tf_sliding._table.choice.anchors import Listed, Spaced
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs.layout import Boundaries, Layout


@dataclasses.dataclass(frozen=True)
class FileArguments:
    """Where the rows lie on disk, by the names in cc/ops/slide_ops.cc."""

    file_paths: Vector = dataclasses.field(default_factory=lambda: unused(object))
    file_sizes: Vector = dataclasses.field(default_factory=unused)
    file_checksums: Vector = dataclasses.field(default_factory=unused)
    pieces: Vector = dataclasses.field(default_factory=unused)
    row_strides: Vector = dataclasses.field(default_factory=unused)
    table_ends: Vector = dataclasses.field(default_factory=unused)
    static_components: Sequence[int] = ()
    file_set_id: str = ""


class Storage(Protocol):
    """A table's rows in memory or on disk, and what a window reads of them."""

    selection: Selection
    reads: ReadArguments

    def scan(self, boundaries: Boundaries) -> tuple[Layout, dict[Field, Array]]:
        """Returns the runs, and marks the rows that lack a field of `dropna`."""

    def report(self, choice: TableChoice) -> None:
        """Refuses or warns of what is wrong with these windows."""

    def pack(self, layout: Layout) -> tuple[list[Any], FileArguments, PerRow]:
        """Returns the op's components and files, and the reader of flags."""


@dataclasses.dataclass(eq=False)
class Table(WindowSource):
    """What a `TableWindows` holds."""

    # The op's arguments for the one copy of the rows, their runs and the reads.
    rows: dict[str, Any]
    files: FileArguments
    choice: TableChoice
    per_row: PerRow
    shift: int

    def __post_init__(self) -> None:
        chosen, step, overshoot = self.choice.anchors, 0, 0
        if isinstance(chosen, Spaced):
            (anchors,) = op_inputs.as_tensors([chosen.firsts])
            step, overshoot = chosen.step, chosen.overshoot
        else:
            assert isinstance(chosen, Listed)
            anchors, rows = one_copy(chosen.all_rows)
            self.choice = dataclasses.replace(self.choice, anchors=Listed(rows))
        self._chosen = {
            "anchors": anchors,
            "anchor_step": step,
            "anchor_overshoot": overshoot,
        }

    def __len__(self) -> int:
        return len(self.choice.anchors)

    def part(self, index: int, count: int) -> "Table":
        return dataclasses.replace(self, choice=self.choice.part(index, count))

    def call_op(self, **common: Any) -> tf.Tensor:
        arguments = self.rows | vars(self.files) | self._chosen | common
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
    components, files, per_row = storage.pack(layout)
    history = np.empty(0, np.uint8) if layout.history is None else layout.history
    *tensors, run_ends, history = op_inputs.as_tensors(
        [*components, layout.run_ends, history]
    )
    rows = {"components": tensors, "run_ends": run_ends, "history": history}
    rows |= vars(storage.reads)
    in_files = bool(files.file_set_id)
    return Table(selection.element_spec, in_files, rows, files, choice, per_row, shift)
