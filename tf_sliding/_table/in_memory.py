"""Readies a table in memory for the op."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import frames
from tf_sliding._data.fields import Field
from tf_sliding._select.reads import Read, Selection
from tf_sliding._table import missing, notices, op, packing
from tf_sliding._table.choice.choice import Choice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs.in_memory import MemoryRuns
from tf_sliding._table.runs.layout import Boundaries
from tf_sliding._table.table import Table


def prepare(
    rows: frames.Frame,
    select: Any,
    boundaries: Boundaries,
    *,
    shift: int,
    cover: bool,
    anchors: Any,
    period: Any,
    dropna: Any,
) -> Table:
    """Returns the windows in table order."""
    inspector = missing.FieldInspector(rows)
    selection = Selection(
        select,
        rows.fields,
        inspector.spec_of,
        inspector.why_text,
        holds_times=inspector.time_fields.__contains__,
    )
    dropna_fields = missing.fields_to_drop(dropna, rows.fields, selection)
    selected = {field for read in selection.reads for field in read.fields}
    notices.warn_of_copied_files(sum(field.value.mapped_bytes for field in selected))
    # Reads of the same fields share one copy.
    packs = {k: spec for r in selection.reads for k, spec in _packs_of(r).items()}

    def components_of(read: Read) -> list[int] | list[list[int]]:
        if _converts_each_field(read):
            return [[list(packs).index(((field,), False)) for field in read.fields]]
        return [list(packs).index((read.fields, read.stacked))]

    reads = selection.op_arguments(components_of)

    runs = MemoryRuns(rows)
    layout = runs.scan(boundaries)
    runs.check(boundaries, layout)
    per_row = PerRow(layout.sorting, rows.index)
    choice = Choice.of_all(layout, selection, shift, cover)
    if (
        incomplete := inspector.find_incomplete(dropna_fields, selection, layout)
    ) is not None:
        choice = choice.without_incomplete(incomplete)
    choice = choice.where(per_row.flags("anchors", anchors, strict=False), None)
    in_period = per_row.flags("period", period, strict=False)
    choice = choice.where(in_period, in_period)

    inspector.report_missing(
        dropna_fields, selection, choice, warn=dropna is False or dropna is np.False_
    )
    notices.warn_of_absent_series(choice, selection, runs.describe)
    # Let go of these before the fields take their memory.
    del incomplete, in_period, runs

    values = [
        packing.pack(map(rows.read, fields), spec, stacked, layout.sorting)
        for (fields, stacked), spec in packs.items()
    ]
    rows_for_op = op.RowArguments.of(values, layout, reads)
    return Table.of(
        rows_for_op,
        selection.element_spec,
        choice,
        per_row,
        shift,
    )


def _converts_each_field(read: Read) -> bool:
    """By way of a common type, the values of a list could be rounded twice."""
    return len({spec.dtype for spec in read.converted_from}) > 1


def _packs_of(read: Read) -> dict[tuple[tuple[Field, ...], bool], tf.TensorSpec]:
    """Returns the type of each copy that `read` needs, by its fields and stacking."""
    if _converts_each_field(read):
        specs = zip(read.fields, read.converted_from, strict=True)
        return {((field,), False): spec for field, spec in specs}
    stored = (*read.converted_from, read.row_spec)[0]
    spec = tf.TensorSpec(read.row_spec.shape, stored.dtype)
    return {(read.fields, read.stacked): spec} if read.fields else {}
