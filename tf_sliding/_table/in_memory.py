"""Turns a table in memory into the op's arguments: its rows, runs and anchors."""

import warnings
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._selection.reads import Selection
from tf_sliding._table import anchors as table_anchors
from tf_sliding._table import columns, op, packing, runs, source
from tf_sliding._table.columns import Array
from tf_sliding._table.survey import Survey


def prepare(
    rows: source.Source,
    select: Any,
    boundaries: runs.Boundaries,
    *,
    shift: int,
    anchors: Any,
    period: Any,
    dropna: bool,
) -> tuple[op.TableArguments, Any]:
    """Returns the arguments for the windows in table order, and a window's type."""
    survey = Survey(rows)
    selection = Selection(select, rows.fields, survey.spec_of)
    # Reads of the same fields share one copy.
    packs = {(r.fields, r.stacked): r.row_spec for r in selection.reads if r.fields}
    reads = selection.op_arguments(lambda r: [list(packs).index((r.fields, r.stacked))])

    order, run_ends = runs.find(rows, boundaries)
    filters = _position_filters(selection, order, anchors, period)
    if dropna:
        filters += survey.missing_filters(selection, order)
    else:
        survey.report_missing()
    anchor_rows = table_anchors.find(
        run_ends, selection.required_reach(), shift, filters
    )
    del filters
    if rows.num_rows and not len(anchor_rows):
        _warn_of_no_windows(selection, run_ends)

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


def _position_filters(
    selection: Selection, order: runs.Order, anchors: Any, period: Any
) -> list[table_anchors.Filter]:
    filters = []
    for role, flags in {"anchors": anchors, "period": period}.items():
        if flags is None:
            continue
        column = columns.read(f"`{role}`", flags)
        barred = ~order.take(column.booleans(role, order.num_rows))
        filters.append(table_anchors.Filter(barred))
        filters += [
            table_anchors.Filter(
                barred, table_anchors.positive(r.offsets), r.pad_mode == "edge"
            )
            for r in selection.reads
            if role == "period" and r.fields
        ]
    return filters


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
