"""Sees a dataset as the rows that its elements hold."""

from typing import Any, Literal

import numpy as np
import tensorflow as tf

from tf_sliding._data.fields import Field, Fields
from tf_sliding._runtime import tf_private

_UNKNOWN_ROWS = -1


Chunked = bool | Literal["runs"]


def input_elements(chunked: Any) -> str:
    """Returns the op's word for what `chunked` says an input element is."""
    if isinstance(chunked, bool | np.bool_):
        return "chunks" if chunked else "rows"
    if isinstance(chunked, str) and chunked == "runs":
        return "runs"
    raise ValueError(f"`chunked` must be False, True or 'runs', got {chunked!r}.")


class Stream:
    """The op's input. A field is looked at only once something uses it."""

    def __init__(self, dataset: tf.data.Dataset, input_elements: str) -> None:
        if not isinstance(dataset, tf.data.Dataset):
            raise TypeError(f"Expected a tf.data.Dataset, got {type(dataset)}.")
        self.dataset = dataset
        self.input_elements = input_elements
        self.chunk_rows = _UNKNOWN_ROWS
        self.fields = Fields.of_spec(dataset.element_spec)
        self.static_fields: set[Field] = set()
        self._row_fields: set[Field] = set()

    def use_rows(self, field: Field) -> tf.TypeSpec:
        """Returns the type of one row of `field`."""
        field.check_batchable()
        self._row_fields.add(field)
        if self.input_elements == "rows":
            return field.value
        if _shape_of(field).rank == 0:
            advice = "Repeat it for each row of its chunk."
            if self.input_elements == "runs":
                advice = "Select it with `static`, in `windows`, and only so."
            raise ValueError(
                f"With `chunked`, every field needs a first axis of rows, but "
                f"{field} is a scalar. {advice}"
            )
        return tf_private.unbatch_spec(field.value)

    def use_static(self, field: Field) -> tf.TypeSpec:
        """Returns the type of `field`, which has one value for each element."""
        field.check_batchable()
        self.static_fields.add(field)
        return field.value

    def reencode_rows(self) -> None:
        """Gives each sparse or ragged row one variant. `batch` leaves it many."""
        if self.input_elements == "rows":
            packed = type(self.dataset.element_spec) is tuple
            self.dataset = self.dataset.map(lambda *row: row if packed else row[0])

    def split_chunks(self) -> None:
        """Readies chunks for the op, once all their fields' uses are known."""
        if self.input_elements == "rows":
            return
        self._check_static()
        leaves = self.fields.leaves if self._row_fields else self._use_any_rows()
        lengths = {
            shape[0]: field
            for field in leaves
            if field in self._row_fields
            and (shape := _shape_of(field)).rank
            and shape[0] is not None
        }
        if len(lengths) > 1:
            found = " and ".join(f"{field} has {n}" for n, field in lengths.items())
            raise ValueError(
                f"With `chunked`, all fields need the same number of rows, but {found}."
            )
        self.chunk_rows = next(iter(lengths), _UNKNOWN_ROWS)
        # Even for a field that nothing uses: stored checkpoints hold this `map`.
        if any(map(_is_encoded, leaves)):
            has_rows = [field in self._row_fields for field in leaves]
            self.dataset = tf_private.encode_row_by_row(self.dataset, has_rows)

    def _use_any_rows(self) -> list[Field]:
        """Finds the rows for masks alone, and returns the fields that are left."""
        leaves = self.fields.leaves
        with_rows = list(filter(_may_have_rows, leaves)) or leaves
        for field in with_rows:
            self.use_rows(field)
        if with_rows[:1] == leaves[:1]:
            return leaves
        # The kernel counts the rows of the first field.
        self.dataset = tf_private.only_field(self.dataset, with_rows[0].index)
        return with_rows[:1]

    def _check_static(self) -> None:
        for field in self.static_fields & self._row_fields:
            raise ValueError(
                f"{field} is both `static`, with one value for each element, and used "
                "as a field that has rows. It can be only one of them."
            )
        if self.static_fields and not self._row_fields:
            raise ValueError(
                "`select` has `static` fields, but none that says how many rows an "
                "element has. Select one with `at`."
            )


def _shape_of(field: Field) -> tf.TensorShape:
    return tf.TensorShape(getattr(field.value, "shape", None))


def _may_have_rows(field: Field) -> bool:
    return tf_private.is_batchable(field.value) and _shape_of(field).rank != 0


def _is_encoded(field: Field) -> bool:
    return tf_private.is_batchable(field.value) and any(
        spec.dtype == tf.variant for spec in tf_private.component_specs(field.value)
    )
