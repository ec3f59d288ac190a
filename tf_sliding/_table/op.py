"""The arguments of `SlideTableDataset`, and the call of it."""

import dataclasses
from collections.abc import Sequence

import tensorflow as tf

from tf_sliding import _dataset, _loader, _tf_private
from tf_sliding._selection.reads import ReadArguments

NO_ENTRY = -1


@dataclasses.dataclass(frozen=True)
class FileArguments:
    """Where the rows lie on disk. By default, they are in the components."""

    paths_and_headers: tf.Tensor | None = None
    sizes: tf.Tensor | None = None
    pieces: tf.Tensor | None = None


@dataclasses.dataclass(frozen=True)
class RowArguments:
    """A table's one copy of the rows, and what a window reads of them."""

    components: Sequence[tf.Tensor]
    run_ends: tf.Tensor
    reads: ReadArguments
    files: FileArguments = FileArguments()


@dataclasses.dataclass(frozen=True)
class AnchorArguments:
    """All anchors or, with a `step`, the first of each run."""

    rows: tf.Tensor
    step: int = 0


@dataclasses.dataclass(frozen=True)
class OrderArguments:
    """The order of an epoch. By default, table order."""

    shuffle: bool = False
    seed: int = 0
    first_epoch: int = 0
    draws: int = 0
    group_ends: tf.Tensor | None = None
    ticket_ends: tf.Tensor | None = None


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
    table = list(rows.components)

    def entry(vector: tf.Tensor | None) -> int:
        if vector is None:
            return NO_ENTRY
        table.append(vector)
        return len(table) - 1

    entries = {
        "group_ends_entry": entry(order.group_ends),
        "ticket_ends_entry": entry(order.ticket_ends),
        "files_entry": entry(rows.files.paths_and_headers),
        "file_sizes_entry": entry(rows.files.sizes),
        "pieces_entry": entry(rows.files.pieces),
    }
    return _loader.ops().slide_table_dataset(
        table=table,
        run_ends=rows.run_ends,
        read_components=rows.reads.components,
        read_offsets=rows.reads.offsets,
        pad_modes=rows.reads.pad_modes,
        pad_values=rows.reads.pad_values,
        anchors=arguments.anchors.rows,
        anchor_step=arguments.anchors.step,
        shuffle=order.shuffle,
        seed=order.seed,
        first_epoch=order.first_epoch,
        draws=order.draws,
        **entries,
        epoch_source=epoch_source,
        batched=batching.batched,
        batch_size=batching.size,
        drop_short_batch=batching.drop_short,
        output_types=outputs.types,
        output_shapes=outputs.shapes,
        metadata=outputs.metadata,
    )
