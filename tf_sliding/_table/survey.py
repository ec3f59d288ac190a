"""Finds the types of the selected fields, and where their values are missing."""

import functools
import warnings

import numpy as np
import tensorflow as tf

from tf_sliding._selection.fields import Field
from tf_sliding._selection.reads import Selection
from tf_sliding._table import anchors, packing, runs, source
from tf_sliding._table.columns import Array


class Survey:
    """Reads each selected field once, as a selection asks for its type."""

    def __init__(self, rows: source.Source) -> None:
        self._rows = rows
        self._specs: dict[Field, tf.TensorSpec] = {}
        self._missing: dict[Field, Array] = {}

    def spec_of(self, field: Field) -> tf.TensorSpec:
        """Returns the type of one row of `field`."""
        if field not in self._specs:
            column = self._rows.read(field)
            self._specs[field] = packing.row_spec(column)
            if column.missing is not None:
                self._missing[field] = column.missing
        return self._specs[field]

    def missing_filters(
        self, selection: Selection, order: runs.Order
    ) -> list[anchors.Filter]:
        """Returns the filters that drop each window with a missing value."""
        filters = []
        for read in selection.reads:
            found = [self._missing[f] for f in read.fields if f in self._missing]
            if found:
                barred = order.take(functools.reduce(np.logical_or, found))
                edges = read.pad_mode == "edge"
                filters.append(anchors.Filter(barred, read.offsets.ranges, edges))
        return filters

    def report_missing(self) -> None:
        """Warns of missing floats, and refuses any other missing value."""
        counts = []
        for field, missing in self._missing.items():
            dtype = self._specs[field].dtype
            if not (dtype.is_floating or dtype.is_complex):
                self._rows.read(field).refuse_missing(
                    f"Its type, {dtype.name}, has no NaN: fill it, or pass dropna=True."
                )
            counts.append(f"{field} in {np.count_nonzero(missing)}")
        if counts:
            warnings.warn(
                f"Missing values stay NaN in the windows: {', '.join(counts)} of "
                f"{self._rows.num_rows} rows. Pass dropna=True to drop those windows.",
                stacklevel=4,
            )
