"""Readies a table in memory for the op."""

from typing import Any

import numpy as np

from tf_sliding._selection.reads import Selection
from tf_sliding._table import notices, op, packing, runs, source, survey
from tf_sliding._table.choice import Choice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.table import Table


def prepare(
    rows: source.Source,
    select: Any,
    boundaries: runs.Boundaries,
    *,
    shift: int,
    anchors: Any,
    period: Any,
    dropna: Any,
) -> Table:
    """Returns the windows in table order."""
    surveyed = survey.Survey(rows)
    selection = Selection(select, rows.fields, surveyed.spec_of, surveyed.why_text)
    dropna_fields = survey.fields_to_drop(dropna, rows.fields, selection)
    selected = {field for read in selection.reads for field in read.fields}
    notices.warn_of_copied_files(sum(field.value.mapped_bytes for field in selected))
    # Reads of the same fields share one copy.
    packs = {(r.fields, r.stacked): r.row_spec for r in selection.reads if r.fields}
    reads = selection.op_arguments(lambda r: [list(packs).index((r.fields, r.stacked))])

    layout, keys = runs.find(rows, boundaries)
    per_row = PerRow(layout.order, rows.index)
    choice = Choice.of_all(layout, selection, shift)
    if (
        incomplete := surveyed.find_incomplete(dropna_fields, selection, layout)
    ) is not None:
        choice = choice.without_incomplete(incomplete)
    choice = choice.where(per_row.flags("anchors", anchors, strict=False), None)
    in_period = per_row.flags("period", period, strict=False)
    choice = choice.where(in_period, in_period)

    surveyed.report_missing(
        dropna_fields, selection, choice, warn=dropna is False or dropna is np.False_
    )
    notices.warn_of_absent_series(
        choice, selection, lambda row: f"row {row}{notices.with_keys(keys, row)}"
    )
    # Let go of these before the fields take their memory.
    del incomplete, in_period
    keys.clear()

    values = [
        packing.pack(map(rows.read, fields), spec, stacked, layout.order)
        for (fields, stacked), spec in packs.items()
    ]
    *components, run_ends = packing.as_tensors([*values, layout.run_ends])
    return Table.of(
        op.RowArguments(components, run_ends, reads),
        selection.element_spec,
        choice,
        per_row,
    )
