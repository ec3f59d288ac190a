"""Readies a table in memory for the op."""

from typing import Any

import numpy as np

from tf_sliding._columns import frames
from tf_sliding._selection.reads import Selection
from tf_sliding._table import missing, notices, op, packing
from tf_sliding._table.choice.choice import Choice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs import in_memory as runs
from tf_sliding._table.runs.layout import Boundaries
from tf_sliding._table.table import Table


def prepare(
    rows: frames.Source,
    select: Any,
    boundaries: Boundaries,
    *,
    shift: int,
    anchors: Any,
    period: Any,
    dropna: Any,
) -> Table:
    """Returns the windows in table order."""
    inspector = missing.FieldInspector(rows)
    selection = Selection(select, rows.fields, inspector.spec_of, inspector.why_text)
    dropna_fields = missing.fields_to_drop(dropna, rows.fields, selection)
    selected = {field for read in selection.reads for field in read.fields}
    notices.warn_of_copied_files(sum(field.value.mapped_bytes for field in selected))
    # Reads of the same fields share one copy.
    packs = {(r.fields, r.stacked): r.row_spec for r in selection.reads if r.fields}
    reads = selection.op_arguments(lambda r: [list(packs).index((r.fields, r.stacked))])

    layout, keys = runs.find(rows, boundaries)
    per_row = PerRow(layout.sorting, rows.index)
    choice = Choice.of_all(layout, selection, shift)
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
    notices.warn_of_absent_series(
        choice, selection, lambda row: f"row {row}{notices.with_keys(keys, row)}"
    )
    # Let go of these before the fields take their memory.
    del incomplete, in_period
    keys.clear()

    values = [
        packing.pack(map(rows.read, fields), spec, stacked, layout.sorting)
        for (fields, stacked), spec in packs.items()
    ]
    *components, run_ends = packing.as_tensors([*values, layout.run_ends])
    return Table.of(
        op.RowArguments(components, run_ends, reads),
        selection.element_spec,
        choice,
        per_row,
    )
