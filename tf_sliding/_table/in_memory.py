"""Readies a table in memory for the op."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import frames
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.fields import Field
from tf_sliding._select.reads import Read, Selection
from tf_sliding._table import missing, notices, packing
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs.in_memory import MemoryRuns
from tf_sliding._table.runs.layout import Boundaries, Layout
from tf_sliding._table.table import FileArguments


class MemoryStorage:
    """A `Storage` that copies the selected fields, in the order of the sorted rows."""

    def __init__(self, table: Any, select: Any, dropna: Any) -> None:
        self._rows = rows = frames.Frame(table)
        self._specs: dict[Field, tf.TensorSpec] = {}
        self._time_fields: set[Field] = set()
        self._missing: dict[Field, Array] = {}
        self.selection = selection = Selection(
            select,
            rows.fields,
            self._inspect,
            lambda field: _why_text(field, rows.read(field)),
            holds_times=self._time_fields.__contains__,
        )
        self._dropna = missing.fields_to_drop(dropna, rows.fields, selection)
        self._warns_of_nan = dropna is False or dropna is np.False_
        selected = {field for read in selection.reads for field in read.fields}
        notices.warn_of_copied_files(sum(f.value.mapped_bytes for f in selected))
        # Reads of the same fields share one copy.
        self._packs = {k: s for r in selection.reads for k, s in _packs_of(r).items()}
        self.reads = selection.op_arguments(self._components_of)
        self._runs = MemoryRuns(rows)

    def scan(self, boundaries: Boundaries) -> tuple[Layout, dict[Field, Array]]:
        layout = self._runs.scan(boundaries)
        self._runs.check(boundaries, layout)
        return layout, {f: m for f, m in self._missing.items() if f in self._dropna}

    def report(self, choice: TableChoice) -> None:
        kept = {f: m for f, m in self._missing.items() if f not in self._dropna}
        missing.report(
            kept, self._specs, self.selection, choice, warn=self._warns_of_nan
        )
        notices.warn_of_absent_series(choice, self.selection, self._runs.describe)

    def pack(self, layout: Layout) -> tuple[list[Any], FileArguments, PerRow]:
        del self._runs  # Let go of the key and the time before the fields take memory.
        components = [
            packing.pack(map(self._rows.read, fields), spec, stacked, layout.sorting)
            for (fields, stacked), spec in self._packs.items()
        ]
        return components, FileArguments(), PerRow(layout.sorting, self._rows.index)

    def _inspect(self, field: Field) -> tf.TensorSpec:
        """Reads a selected field once, and returns the type of one row."""
        if field not in self._specs:
            column = self._rows.read(field)
            self._specs[field] = packing.row_spec(column)
            if column.values.dtype.kind in "mM":
                self._time_fields.add(field)
            if column.missing is not None:
                self._missing[field] = column.missing
        return self._specs[field]

    def _components_of(self, read: Read) -> list[int] | list[list[int]]:
        packs = list(self._packs)
        if _converts_each_field(read):
            return [[packs.index(((field,), False)) for field in read.fields]]
        return [packs.index((read.fields, read.stacked))]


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


def _why_text(field: Field, column: Column) -> str:
    """Points at the first entry that is no number, as after reading a CSV."""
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


def _is_number(label: Any) -> bool:
    try:
        float(label)
    except (TypeError, ValueError):
        return False
    return True
