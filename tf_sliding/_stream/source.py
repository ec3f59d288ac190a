"""Sees a dataset as the rows that its elements hold."""

import itertools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import tensorflow as tf

from tf_sliding._data.fields import Field, Fields
from tf_sliding._runtime import tf_private
from tf_sliding._select import padding
from tf_sliding._select.reads import Read, Selection

Chunked = bool | Literal["runs"]

_UNKNOWN_ROWS = -1
_NO_COMPONENT = -1
# What the fields that mark runs must be, in words and as a test of their dtype.
_ROLES: dict[str, tuple[str, Callable[[tf.DType], bool]]] = {
    "key": ("dense", lambda dtype: dtype not in (tf.variant, tf.resource)),
    "time": (
        "an integer or a float",
        lambda dtype: dtype.is_integer or dtype.is_floating,
    ),
    "start": ("boolean", lambda dtype: dtype.is_bool),
}
_TIME_ADVICE = (
    " Convert dates to a number, such as int64 seconds since 1970, and give `max_gap` "
    "in that unit. Or use `from_table`, which reads dates and ISO 8601 text."
)


def input_elements(chunked: Any) -> str:
    """Returns the op's word for what `chunked` says an input element is."""
    if isinstance(chunked, bool | np.bool_):
        return "chunks" if chunked else "rows"
    if isinstance(chunked, str) and chunked == "runs":
        return "runs"
    raise ValueError(f"`chunked` must be False, True or 'runs', got {chunked!r}.")


class Stream:
    """The op's input. A field is looked at only once something uses it.

    The op numbers a row's *components*, the tensors that its fields travel as.
    """

    def __init__(self, dataset: tf.data.Dataset, input_elements: str) -> None:
        if not isinstance(dataset, tf.data.Dataset):
            raise TypeError(f"Expected a tf.data.Dataset, got {type(dataset)}.")
        self.dataset = dataset
        self.input_elements = input_elements
        self.chunk_rows = _UNKNOWN_ROWS
        self.fields = Fields.of_spec(dataset.element_spec)
        self._static_fields: set[Field] = set()
        self._row_fields: set[Field] = set()
        counts = (len(tf_private.component_specs(f.value)) for f in self.fields.leaves)
        self._first_components = [0, *itertools.accumulate(counts)]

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

    def select(self, select: Any) -> tuple[Any, dict[str, Any]]:
        """Returns the type of a window, and the op's arguments for `select`."""
        use_static = self._use_static if self.input_elements == "runs" else None
        selection = Selection(
            select, self.fields, self.use_rows, static_spec_of=use_static
        )
        arguments = selection.op_arguments(self._components_of_read)
        arguments["static_components"] = sorted(
            i for field in self._static_fields for i in self._components_of(field)
        )
        # The kernel puts a pad in the place of a row, so they must travel alike.
        if self.input_elements == "rows" and any(
            read.pad_mode == "value" and padding.may_travel_in_parts(read.row_spec)
            for read in selection.reads
        ):
            # This gives each sparse or ragged row one variant. `batch` leaves it many.
            packed = type(self.dataset.element_spec) is tuple
            self.dataset = self.dataset.map(lambda *row: row if packed else row[0])
        return selection.element_spec, arguments

    def markers(self, key: Any, time: Any, start: Any) -> dict[str, Any]:
        """Returns the op's arguments for the fields that mark runs."""
        find_all, find_one = self.fields.find_all, self.fields.find_one
        return {
            "key_components": [self._marker("key", field) for field in find_all(key)],
            "time_component": self._marker("time", find_one(time, "time")),
            "start_component": self._marker("start", find_one(start, "start")),
        }

    def split_chunks(self) -> None:
        """Readies chunks for the op, once all their fields' uses are known."""
        if self.input_elements == "rows":
            return
        for field in self._static_fields & self._row_fields:
            raise ValueError(
                f"{field} is both `static`, with one value for each element, and used "
                "as a field that has rows. It can be only one of them."
            )
        if self._static_fields and not self._row_fields:
            raise ValueError(
                "`select` has `static` fields, but none that says how many rows an "
                "element has. Select one with `at`."
            )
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

    def _use_static(self, field: Field) -> tf.TypeSpec:
        field.check_batchable()
        self._static_fields.add(field)
        return field.value

    def _marker(self, role: str, field: Field | None) -> int:
        if field is None:
            return _NO_COMPONENT
        spec, (needed, fits) = self.use_rows(field), _ROLES[role]
        if not isinstance(spec, tf.TensorSpec) or not fits(spec.dtype):
            found = spec.dtype.name if isinstance(spec, tf.TensorSpec) else f"a {spec}"
            advice = _TIME_ADVICE if role == "time" else ""
            raise TypeError(
                f"`{role}` must be {needed}, but {field} is {found}.{advice}"
            )
        if role != "key" and spec.shape.num_elements() not in (1, None):
            raise ValueError(
                f"`{role}` must be one value a row, but {field} has shape {spec.shape}."
            )
        return self._first_components[field.index]

    def _components_of(self, field: Field) -> range:
        return range(*self._first_components[field.index : field.index + 2])

    def _components_of_read(self, read: Read) -> list[int] | list[list[int]]:
        components = [i for field in read.fields for i in self._components_of(field)]
        return [components] if read.stacked else components

    def _use_any_rows(self) -> list[Field]:
        """Finds the rows for masks alone, and returns the fields that are left."""
        leaves = self.fields.leaves
        batchable = (field for field in leaves if tf_private.is_batchable(field.value))
        with_rows = [f for f in batchable if _shape_of(f).rank != 0] or leaves
        for field in with_rows:
            self.use_rows(field)
        if with_rows[:1] == leaves[:1]:
            return leaves
        # The kernel counts the rows of the first field.
        self.dataset = tf_private.only_field(self.dataset, with_rows[0].index)
        return with_rows[:1]


def _shape_of(field: Field) -> tf.TensorShape:
    return tf.TensorShape(getattr(field.value, "shape", None))


def _is_encoded(field: Field) -> bool:
    return tf_private.is_batchable(field.value) and any(
        spec.dtype == tf.variant for spec in tf_private.component_specs(field.value)
    )
