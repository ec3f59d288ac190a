"""Reads the arguments that have one value for each row of the table as given."""

import dataclasses
import pathlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tf_sliding._data.columns import frames, series
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._table.runs.layout import Sorting


@dataclasses.dataclass(frozen=True, eq=False)
class PerRow:
    """Checks flags and weights, and puts them in the order of the sorted rows."""

    sorting: Sorting
    # The table's pandas index, if it has one.
    index: Any
    # For files: what a function gets, and a file whose rows a conversion has moved.
    columns: Mapping[Any, Any] | None = None
    reordered: pathlib.Path | None = None

    def flags(self, role: str, flags: Any) -> Array | None:
        """Returns booleans."""
        if flags is None:
            return None
        column = self._read(role, flags)
        return self.sorting.take(column.booleans(role, self.sorting.num_rows))

    def weights(self, weights: Any) -> Array | None:
        """Returns numbers that are finite and not negative."""
        if weights is None:
            return None
        column = self._read("weights", weights)
        values, num_rows = column.values, self.sorting.num_rows
        advice = "Weights must be finite and not negative. Give 0 where none applies."
        if len(values) != num_rows or values.size != num_rows:
            raise ValueError(
                f"`weights` needs one number for each of the {num_rows} rows, got "
                f"shape {values.shape}."
            )
        column.refuse_missing(advice)
        if not num_rows:
            return np.empty(0)
        if values.dtype.kind not in "biuf" or column.labels is not None:
            raise TypeError(
                f"`weights` must be numbers, but row 0 has {column.entry(0)}."
            )
        values = values.reshape(num_rows)
        if not (fits := (values >= 0) & np.isfinite(values)).all():
            row = int(fits.argmin())
            raise ValueError(f"`weights` has {values[row]} in row {row}. {advice}")
        return self.sorting.take(values)

    def _read(self, role: str, values: Any) -> Column:
        if isinstance(values, str):
            raise ValueError(
                f"`{role}` needs one value for each row, not a name. Pass the column: "
                f"table[{values!r}]."
            )
        if callable(values):
            if self.columns is None:
                raise TypeError(
                    f"`{role}` may be a function only for files. For a table in "
                    "memory, pass its result."
                )
            values = values(self.columns)
        elif self.reordered:
            raise ValueError(
                f"`convert_to_arrow` sorted the rows of {self.reordered}, so `{role}` "
                "that were made from its source would mark other rows. Pass a function "
                f"of the file's columns, as in {role}=lambda t: t['time'] >= '2024'. "
                f"For an array that is in the new order, pass {role}=lambda t: flags."
            )
        if difference := frames.reordering(self.index, frames.index_of(values)):
            raise ValueError(
                f"`{role}` has the table's index in another order: {difference}. "
                "Values go by position, so align them first: `.reindex(table.index)`."
            )
        return series.read(f"`{role}`", values)
