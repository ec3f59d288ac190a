"""The arguments of `SlideTableDatasetV2`, by their names there, and the call of it."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.files import listing
from tf_sliding._indexed.orders import Order
from tf_sliding._runtime import loader, op_inputs
from tf_sliding._runtime.op_inputs import Vector, unused
from tf_sliding._select.reads import ReadArguments
from tf_sliding._table.runs.layout import Layout


@dataclasses.dataclass(frozen=True)
class FileArguments:
    """Where the rows lie on disk. By default, they are in the components."""

    in_files: bool = False
    file_paths: Vector = dataclasses.field(default_factory=lambda: unused(object))
    file_sizes: Vector = dataclasses.field(default_factory=unused)
    file_checksums: Vector = dataclasses.field(default_factory=unused)
    pieces: Vector = dataclasses.field(default_factory=unused)
    row_strides: Vector = dataclasses.field(default_factory=unused)
    static_components: Sequence[int] = ()
    table_ends: Vector = dataclasses.field(default_factory=unused)
    file_set_id: str = dataclasses.field(default_factory=listing.new_id)


@dataclasses.dataclass(frozen=True)
class RowArguments:
    """A table's one copy of the rows, and what a window reads of them."""

    components: Sequence[tf.Tensor]
    run_ends: tf.Tensor
    history: tf.Tensor
    reads: ReadArguments
    files: FileArguments

    @classmethod
    def of(
        cls,
        components: list[Any],
        layout: Layout,
        reads: ReadArguments,
        files: FileArguments | None = None,
    ) -> "RowArguments":
        """Makes tensors of the components and of the runs."""
        history = np.empty(0, np.uint8) if layout.history is None else layout.history
        *tensors, run_ends, history = op_inputs.as_tensors(
            [*components, layout.run_ends, history]
        )
        files = files or FileArguments(file_set_id="")
        return cls(tensors, run_ends, history, reads, files)


@dataclasses.dataclass(frozen=True)
class AnchorArguments:
    """All anchors or, with an `anchor_step`, the first of each run."""

    anchors: tf.Tensor
    anchor_step: int = 0
    anchor_overshoot: int = 0


@dataclasses.dataclass(frozen=True)
class TableArguments:
    """What cc/ops/slide_ops.cc documents, less the order, batching and outputs."""

    rows: RowArguments
    anchors: AnchorArguments

    def call(self, order: Order, **common: Any) -> tf.Tensor:
        """Returns the op's dataset."""
        rows = self.rows
        return loader.ops().slide_table_dataset_v2(
            components=rows.components,
            run_ends=rows.run_ends,
            history=rows.history,
            part=order.part_calls,
            **vars(rows.reads)
            | vars(rows.files)
            | vars(self.anchors)
            | vars(order.arguments),
            **common,
        )
