"""Collects where the selected fields lie in each table, and where they have holes."""

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array, blocks, no_value
from tf_sliding._data.fields import Field
from tf_sliding._data.files import foreign
from tf_sliding._data.files.listing import FileList
from tf_sliding._data.files.opening import FileTable
from tf_sliding._data.files.stored import StoredField
from tf_sliding._runtime import op_inputs
from tf_sliding._table import op


class PieceList:
    """The selected fields are the op's components, in the order of `specs`."""

    def __init__(self, specs: dict[Field, tf.TensorSpec], dropna: set[Field]) -> None:
        self._specs = specs
        self._dropna = dropna
        self._files = FileList()
        self._pieces: list[int] = []
        self._strides: list[int] = []
        # For each field, the first row and the marks of each block that has a hole.
        self._holes: dict[Field, list[tuple[int, Array]]] = {}

    def add(self, table: FileTable, first_row: int) -> None:
        """Takes a table that has rows."""
        for component, (field, spec) in enumerate(self._specs.items()):
            stored = table.stored[field.path]
            if (found := stored.row_spec()) != spec:
                raise _differs(stored, found, field.value, spec)
            if stored.kind() != field.value.kind():
                raise ValueError(
                    f"Column {stored.name} holds {stored.kind()} in "
                    f"{stored.file.path}, but {field.value.kind()} in "
                    f"{field.value.file.path}. Write it with one type."
                )
            if field in self._dropna:
                self._find_holes(field, stored, first_row)
            elif (row := stored.first_null()) is not None:
                raise no_value(
                    f"{stored.name} of {stored.file.path}",
                    row,
                    "A null, which is how pandas writes NaN, cannot be copied: fill "
                    "it, or pass dropna=True. If the column holds floats, this turns "
                    "its nulls into NaN: "
                    f"{foreign.CONVERT}",
                )
            file = self._files.number_of(stored.file)
            for piece in stored.pieces():
                *numbers, strides = piece
                self._pieces += (
                    component,
                    file,
                    *numbers,
                    len(self._strides) if strides else -1,
                )
                self._strides += strides

    def missing(self, num_rows: int) -> dict[Field, Array]:
        """Marks, for each field of `dropna` that has any, the rows with no value."""
        missing = {field: np.zeros(num_rows, bool) for field in self._holes}
        for field, holes in self._holes.items():
            for first_row, marks in holes:
                missing[field][first_row : first_row + len(marks)] = marks
        return missing

    def arguments(self) -> tuple[list[Array], op.FileArguments]:
        """Returns the op's components, which have no rows, and its files."""
        components = [
            np.empty((0, *spec.shape), spec.dtype.as_numpy_dtype)
            for spec in self._specs.values()
        ]
        paths, sizes, checksums = self._files.inputs()
        pieces, strides = op_inputs.as_tensors(
            [np.array(self._pieces, np.int64), np.array(self._strides, np.int64)]
        )
        return components, op.FileArguments(
            True, paths, sizes, checksums, pieces, strides
        )

    def _find_holes(self, field: Field, stored: StoredField, first_row: int) -> None:
        row_size = self._specs[field].shape.num_elements()
        for rows in blocks(range(stored.num_rows), row_size // 16):
            if (marks := stored.missing(slice(rows.start, rows.stop))) is not None:
                self._holes.setdefault(field, []).append(
                    (first_row + rows.start, marks)
                )


def _differs(
    field: StoredField, spec: tf.TensorSpec, first: StoredField, wanted: tf.TensorSpec
) -> ValueError:
    cure = "Write it with one type."
    if spec.shape != wanted.shape:
        cure = (
            "The first axis of a file counts its rows. All other axes must agree, such "
            "as the channels of WAV files. If time is another axis of an array, pass "
            "it with that axis first: "
            "np.moveaxis(np.load(path, 'r'), axis, 0)"
        )
    return ValueError(
        f"Column {field.name} has rows that are {spec.dtype.name} of shape "
        f"{spec.shape} in {field.file.path}, but {wanted.dtype.name} of shape "
        f"{wanted.shape} in {first.file.path}. {cure}"
    )
