"""The arguments of `SlideTableDataset`, and the call of it."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_sliding import _dataset, _loader, _tf_private
from tf_sliding._selection.reads import ReadArguments


@dataclasses.dataclass(frozen=True)
class TableArguments:
    """What cc/ops/slide_ops.cc documents, less the batching and the outputs."""

    table: Sequence[tf.Tensor]
    run_ends: tf.Tensor
    anchors: tf.Tensor
    reads: ReadArguments
    shuffle: bool = False
    seed: int = 0


class TableDataset(_dataset.WindowDataset):
    """Windows of a table, which count epochs together with their batches."""

    def __init__(
        self, arguments: TableArguments, element_spec: Any, name: str | None
    ) -> None:
        self._arguments = arguments
        super().__init__([], element_spec, name)

    def _call_op(
        self, batching: _dataset.Batching, outputs: _tf_private.Outputs
    ) -> tf.Tensor:
        arguments = self._arguments
        return _loader.ops().slide_table_dataset(
            table=arguments.table,
            run_ends=arguments.run_ends,
            anchors=arguments.anchors,
            read_components=arguments.reads.components,
            read_offsets=arguments.reads.offsets,
            pad_modes=arguments.reads.pad_modes,
            pad_values=arguments.reads.pad_values,
            shuffle=arguments.shuffle,
            seed=arguments.seed,
            epoch_source=[_tf_private.variant_of(self)] if batching.batched else [],
            batched=batching.batched,
            batch_size=batching.size,
            drop_short_batch=batching.drop_short,
            output_types=outputs.types,
            output_shapes=outputs.shapes,
            metadata=outputs.metadata,
        )
