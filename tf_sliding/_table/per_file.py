"""The values that `per_file` gives to each table, which `static` selects."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tf_sliding._data.columns import frames
from tf_sliding._data.fields import Field, Fields
from tf_sliding._select.reads import Read
from tf_sliding._table import packing
from tf_sliding._table.runs.layout import Sorting


class PerFile:
    """A small table of its own, with one row for each of the `num_tables`."""

    def __init__(self, per_file: Any, num_tables: int, columns: Fields) -> None:
        if not isinstance(per_file, Mapping):
            raise TypeError(
                "`per_file` must be a dict from names to lists of values, got "
                f"{per_file!r}."
            )
        taken = {field.path[0] for field in columns.leaves if field.path}
        for name, values in per_file.items():
            if name in taken:
                raise ValueError(
                    f"`per_file` names {name!r}, which is a column too. Rename it."
                )
            is_one_value = isinstance(values, str | bytes | Mapping)
            if is_one_value or not hasattr(values, "__len__"):
                raise TypeError(
                    f"`per_file` needs a list of values for {name!r}, got {values!r}."
                )
            if len(values) != num_tables:
                raise ValueError(
                    f"`per_file` needs one value of {name!r} for each of the "
                    f"{num_tables} tables, got {len(values)}."
                )
        lists = {k: list(v) if isinstance(v, tuple) else v for k, v in per_file.items()}
        self._values = frames.Frame(lists)
        self.fields = self._values.fields
        self.fields.advice = " `static` selects only the values of `per_file`."
        columns.advice += " To select a value of `per_file`, use `static`."

    def spec_of(self, field: Field) -> tf.TensorSpec:
        """Returns the type of one table's value."""
        column = self._values.read(field)
        if column.values.dtype.kind not in "fc":
            column.refuse_missing("In `per_file`, each table needs a value.")
        return packing.row_spec(column)

    def pack(self, read: Read) -> Any:
        """Returns the values that `read` selects, stacked if it is a list."""
        columns = map(self._values.read, read.fields)
        as_given = Sorting(self._values.num_rows)
        return packing.pack(columns, read.row_spec, read.stacked, as_given)
