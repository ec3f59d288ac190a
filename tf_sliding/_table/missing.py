"""Finds the windows that would hold a missing value."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import frames
from tf_sliding._data.columns.column import Array, no_value
from tf_sliding._data.fields import Field, Fields, is_list
from tf_sliding._runtime import warning
from tf_sliding._select.reads import Selection
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.choice.footprints import Footprint, MarkedRows
from tf_sliding._table.runs.layout import Layout


def fields_to_drop(dropna: Any, known: Fields, selection: Selection) -> set[Field]:
    """Returns the fields whose missing values drop a window."""
    if isinstance(dropna, bool | np.bool_):
        return selection.fields if dropna else set()
    if not is_list(dropna):
        raise TypeError(
            f"`dropna` must be True or False, or a list of fields, got {dropna!r}."
        )
    fields = known.find_all(dropna)
    for field in fields:
        if field not in selection.fields:
            raise ValueError(
                f"`dropna` names {field}, which is not selected, so no window holds "
                "its missing values. Select it, or leave it out."
            )
    return set(fields)


def report(
    field_marks: dict[Field, Array],
    specs: dict[Field, tf.TensorSpec],
    selection: Selection,
    choice: TableChoice,
    *,
    warn: bool,
) -> None:
    """Refuses a missing value in a window, or if it is a float, may warn of it."""
    found = {}
    for field, marks in field_marks.items():
        dtype = specs[field].dtype
        has_nan = dtype.is_floating or dtype.is_complex
        if has_nan and not warn:
            continue
        if (row := _first_in_a_window(marks, field, selection, choice)) is None:
            continue
        if not has_nan:
            cure = f"Its type, {dtype.name}, has no NaN: fill it, or pass dropna=True."
            raise no_value(frames.name_of(field), row, cure)
        found[field] = row
    if found:
        counts = ", ".join(f"{f} in {np.count_nonzero(field_marks[f])}" for f in found)
        field, row = next(iter(found.items()))
        warning.warn(
            f"Missing values stay NaN in the windows: {counts} of "
            f"{choice.layout.sorting.num_rows} rows, as {field} is in row {row}. Pass "
            "dropna=True to drop those windows, or dropna=[] to keep them."
        )


def _first_in_a_window(
    marks: Array, field: Field, selection: Selection, choice: TableChoice
) -> int | None:
    holes = _holes(marks, choice.layout)
    for footprint in _footprints(field, selection):
        reads_a_hole = np.zeros(len(marks), bool)
        holes.mark_readers(footprint, reads_a_hole)
        for block in choice.anchors.blocks():
            if len(found := block[reads_a_hole[block]]):
                place = holes.first_read(footprint, int(found[0]))
                return int(choice.layout.sorting.row(place))
    return None


def mark_incomplete(
    missing: dict[Field, Array], selection: Selection, layout: Layout
) -> Array:
    """Marks each sorted row whose window would read a row that `missing` marks."""
    incomplete = np.zeros(layout.sorting.num_rows, bool)
    for field, marks in missing.items():
        holes = _holes(marks, layout)
        for footprint in _footprints(field, selection):
            holes.mark_readers(footprint, incomplete)
    return incomplete


def _holes(missing: Array, layout: Layout) -> MarkedRows:
    return MarkedRows(layout.sorting.take(missing), layout.run_ends, layout.history)


def _footprints(field: Field, selection: Selection) -> list[Footprint]:
    return [Footprint.of(read) for read in selection.reads if field in read.fields]
