"""Finds the types of the selected fields, and where their values are missing."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import frames
from tf_sliding._data.columns.column import Array, no_value
from tf_sliding._data.fields import Field, Fields, is_list
from tf_sliding._select.reads import Selection
from tf_sliding._table import packing
from tf_sliding._table.choice import footprints
from tf_sliding._table.choice.choice import Choice
from tf_sliding._table.runs.layout import Layout


def fields_to_drop(dropna: Any, known: Fields, selection: Selection) -> set[Field]:
    """Returns the fields whose missing values drop a window."""
    selected = {field for read in selection.reads for field in read.fields}
    if isinstance(dropna, bool | np.bool_):
        return selected if dropna else set()
    if not is_list(dropna):
        raise TypeError(
            f"`dropna` must be True or False, or a list of fields, got {dropna!r}."
        )
    fields = known.find_all(dropna)
    for field in fields:
        if field not in selected:
            raise ValueError(
                f"`dropna` names {field}, which is not selected, so no window holds "
                "its missing values. Select it, or leave it out."
            )
    return set(fields)


class FieldInspector:
    """Reads each selected field once, as a selection asks for its type."""

    def __init__(self, rows: frames.Frame) -> None:
        self._rows = rows
        self._specs: dict[Field, tf.TensorSpec] = {}
        self.time_fields: set[Field] = set()
        self._missing: dict[Field, Array] = {}

    def spec_of(self, field: Field) -> tf.TensorSpec:
        """Returns the type of one row of `field`."""
        if field not in self._specs:
            column = self._rows.read(field)
            self._specs[field] = packing.row_spec(column)
            if column.values.dtype.kind in "mM":
                self.time_fields.add(field)
            if column.missing is not None:
                self._missing[field] = column.missing
        return self._specs[field]

    def why_text(self, field: Field) -> str:
        """Points at the first entry that is no number, as after reading a CSV."""
        column = self._rows.read(field)
        is_word = np.array([not _is_number(label) for label in column.labels or [0]])
        words = np.asarray(
            is_word[column.values].any(axis=tuple(range(1, column.values.ndim)))
        )
        present = np.ones_like(words) if column.missing is None else ~column.missing
        words &= present
        if not words.any():
            return f" Convert {field} to numbers."
        if (words == present).all():
            return f" Select {field} with an `at` of its own."
        row = int(words.argmax())
        return (
            f" Row {row} of {field} has {column.entry(row)}. Fix this value, then "
            "convert the column to numbers."
        )

    def find_incomplete(
        self, fields: set[Field], selection: Selection, layout: Layout
    ) -> Array | None:
        """Marks each row whose window would lack a value of `fields`, if any does."""
        missing = {
            field: self._missing[field] for field in fields & self._missing.keys()
        }
        return mark_incomplete(missing, selection, layout) if missing else None

    def report_missing(
        self,
        dropped_fields: set[Field],
        selection: Selection,
        choice: Choice,
        *,
        warn: bool,
    ) -> None:
        """Refuses a missing value in a window, or if it is a float, may warn of it."""
        counts = []
        for field, missing in self._missing.items():
            dtype = self._specs[field].dtype
            has_nan = dtype.is_floating or dtype.is_complex
            if field in dropped_fields or (has_nan and not warn):
                continue
            row = self._first_missing_in_a_window(field, selection, choice)
            if row is not None and not has_nan:
                raise no_value(
                    frames.name_of(field),
                    row,
                    f"Its type, {dtype.name}, has no NaN: fill it, or pass "
                    "dropna=True.",
                )
            if row is not None:
                counts.append((f"{field} in {np.count_nonzero(missing)}", field, row))
        if counts:
            _, field, row = counts[0]
            warnings.warn(
                "Missing values stay NaN in the windows: "
                f"{', '.join(count for count, _, _ in counts)} of "
                f"{self._rows.num_rows} rows, as {field} is in row {row}. Pass "
                "dropna=True to drop those windows, or dropna=[] to keep them.",
                stacklevel=4,
            )

    def _first_missing_in_a_window(
        self, field: Field, selection: Selection, choice: Choice
    ) -> int | None:
        layout = choice.layout
        holes = _holes(self._missing[field], layout)
        for footprint in _footprints(field, selection):
            reads_a_hole = np.zeros(self._rows.num_rows, bool)
            holes.mark_readers(footprint, reads_a_hole)
            for block in choice.anchors.blocks():
                if len(found := block[reads_a_hole[block]]):
                    return layout.sorting.row(
                        holes.first_read(footprint, int(found[0]))
                    )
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


def _holes(missing: Array, layout: Layout) -> footprints.MarkedRows:
    return footprints.MarkedRows(
        layout.sorting.take(missing), layout.run_ends, layout.history
    )


def _footprints(field: Field, selection: Selection) -> Iterator[footprints.Footprint]:
    return (footprints.Footprint.of(r) for r in selection.reads if field in r.fields)


def _is_number(label: Any) -> bool:
    try:
        float(label)
    except (TypeError, ValueError):
        return False
    return True
