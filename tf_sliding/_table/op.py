"""The arguments of `SlideTableDatasetV2`, and the call of it."""

import dataclasses
from collections.abc import Sequence
from typing import TypeAlias

import tensorflow as tf

from tf_sliding import _dataset, _loader, _tf_private
from tf_sliding._selection.reads import ReadArguments

# An input that is empty where it does not apply.
Vector: TypeAlias = tf.Tensor | Sequence[int]


@dataclasses.dataclass(frozen=True)
class FileArguments:
    """Where the rows lie on disk."""

    paths: tf.Tensor | Sequence[bytes] = ()
    sizes: Vector = ()
    checksums: Vector = ()
    pieces: Vector = ()


@dataclasses.dataclass(frozen=True)
class RowArguments:
    """A table's one copy of the rows, and what a window reads of them."""

    components: Sequence[tf.Tensor]
    run_ends: tf.Tensor
    reads: ReadArguments
    files: FileArguments | None = None


@dataclasses.dataclass(frozen=True)
class AnchorArguments:
    """All anchors or, with a `step`, the first of each run."""

    rows: tf.Tensor
    step: int = 0
    part: str = ""


@dataclasses.dataclass(frozen=True)
class OrderArguments:
    """The order of an epoch. By default, table order."""

    shuffle: bool = False
    seed: int = 0
    first_epoch: int = 0
    draws: int = 0
    group_ends: Vector = ()
    cumulative_weights: Vector = ()


@dataclasses.dataclass(frozen=True)
class TableArguments:
    """What cc/ops/slide_ops.cc documents, less the batching and the outputs."""

    rows: RowArguments
    anchors: AnchorArguments
    order: OrderArguments


def call(
    arguments: TableArguments,
    epoch_source: list[tf.Tensor],
    batching: _dataset.Batching,
    outputs: _tf_private.Outputs,
) -> tf.Tensor:
    """Returns the op's dataset."""
    rows, order = arguments.rows, arguments.order
    files = rows.files or FileArguments()
    return _loader.ops().slide_table_dataset_v2(
        components=rows.components,
        in_files=rows.files is not None,
        file_paths=files.paths,
        file_sizes=files.sizes,
        file_checksums=files.checksums,
        pieces=files.pieces,
        run_ends=rows.run_ends,
        read_components=rows.reads.components,
        read_offsets=rows.reads.offsets,
        pad_modes=rows.reads.pad_modes,
        pad_values=rows.reads.pad_values,
        anchors=arguments.anchors.rows,
        anchor_step=arguments.anchors.step,
        part=arguments.anchors.part,
        shuffle=order.shuffle,
        seed=order.seed,
        first_epoch=order.first_epoch,
        draws=order.draws,
        group_ends=order.group_ends,
        cumulative_weights=order.cumulative_weights,
        epoch_source=epoch_source,
        batched=batching.batched,
        batch_size=batching.size,
        drop_short_batch=batching.drop_short,
        output_types=outputs.types,
        output_shapes=outputs.shapes,
        metadata=outputs.metadata,
    )
