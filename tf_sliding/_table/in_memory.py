"""Turns a table in memory into the op's arguments: its rows, runs and anchors."""

import warnings
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._selection.reads import Selection
from tf_sliding._table import anchors as table_anchors
from tf_sliding._table import op, packing, readers, runs, series, source, survey
from tf_sliding._table.columns import Array, Column


def prepare(
    rows: source.Source,
    select: Any,
    boundaries: runs.Boundaries,
    *,
    shift: int,
    anchors: Any,
    period: Any,
    dropna: Any,
) -> tuple[op.TableArguments, Any]:
    """Returns the arguments for the windows in table order, and a window's type."""
    surveyed = survey.Survey(rows)
    selection = Selection(select, rows.fields, surveyed.spec_of, surveyed.why_text)
    dropna_fields = survey.fields_to_drop(dropna, rows, selection)
    # Reads of the same fields share one copy.
    packs = {(r.fields, r.stacked): r.row_spec for r in selection.reads if r.fields}
    reads = selection.op_arguments(lambda r: [list(packs).index((r.fields, r.stacked))])

    layout, keys = runs.find(rows, boundaries)
    order, run_ends = layout.order, layout.run_ends

    dropped = np.zeros(rows.num_rows, bool)
    surveyed.mark_incomplete(dropna_fields, selection, layout, dropped)
    if anchors is not None:
        dropped |= ~_sorted_flags("anchors", anchors, rows, order)
    if period is not None:
        outside = ~_sorted_flags("period", period, rows, order)
        dropped |= outside
        marked = readers.MarkedRows(outside, run_ends)
        for read in selection.reads:
            if read.fields:
                marked.mark_readers(readers.Footprint.of(read).ahead(), dropped)
    anchor_rows = table_anchors.find(
        run_ends, selection.required_reach(), shift, dropped
    )
    surveyed.report_missing(
        dropna_fields,
        selection,
        layout,
        anchor_rows,
        warn=dropna is False or dropna is np.False_,
    )
    if len(anchor_rows):
        _warn_of_short_series(selection, layout, keys)
    elif rows.num_rows:
        _warn_of_no_windows(selection, run_ends)
    del dropped, keys

    # The kernel reads host memory, whatever device is the default.
    with tf.device("CPU:0"):
        if tf.executing_eagerly():
            # Let go of NumPy's copy before the fields take their memory.
            anchor_rows = tf.constant(anchor_rows)
        values = [
            packing.pack(map(rows.read, fields), spec, stacked, order)
            for (fields, stacked), spec in packs.items()
        ]
        *tensors, anchor_tensor, ends_tensor = packing.as_tensors(
            [*values, anchor_rows, run_ends]
        )
    arguments = op.TableArguments(tensors, ends_tensor, anchor_tensor, reads)
    return arguments, selection.element_spec


def _sorted_flags(
    role: str, flags: Any, rows: source.Source, order: runs.Order
) -> Array:
    if difference := source.reordering(rows.index, source.index_of(flags)):
        warnings.warn(
            f"`{role}` has the table's index in another order: {difference}. Flags go "
            "by position, so align them first: `flags.reindex(table.index)`.",
            stacklevel=4,
        )
    return order.take(series.read(f"`{role}`", flags).booleans(role, order.num_rows))


def _warn_of_short_series(
    selection: Selection, layout: runs.Layout, keys: list[Column]
) -> None:
    lowest, highest = selection.required_reach()
    needed = highest - lowest + 1
    begins = np.append(0, layout.series_ends[:-1])
    first_runs = np.searchsorted(layout.run_ends, begins, side="right")
    longest = np.maximum.reduceat(np.diff(layout.run_ends, prepend=0), first_runs)
    short = np.flatnonzero(longest < needed)
    if not len(short):
        return
    row = layout.order.row(begins[short[0]])
    key = "".join(f" has {column.name} {column.entry(row)} and" for column in keys)
    warnings.warn(
        f"{len(short)} of {len(begins)} series are too short for any window, which "
        f"needs {needed} rows with no gap. The first{key} begins in row {row}; its "
        f"longest run has {longest[short[0]]}. Pad the selection to keep them, or "
        "drop them from the table.",
        stacklevel=4,
    )


def _warn_of_no_windows(selection: Selection, run_ends: Array) -> None:
    lowest, highest = selection.required_reach()
    needed, longest = highest - lowest + 1, np.diff(run_ends, prepend=0).max()
    cause = (
        "Check `key` and `max_gap`, or pad."
        if longest < needed
        else "`dropna`, `anchors` or `period` dropped them all."
    )
    warnings.warn(
        f"The table has {run_ends[-1]} rows but no windows. A window needs {needed} "
        f"rows, and the longest run has {longest}. {cause}",
        stacklevel=4,
    )
