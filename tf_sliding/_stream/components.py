"""Numbers a row's fields as the op does: by the tensors that they travel as."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_sliding._data.fields import Field
from tf_sliding._runtime import tf_private
from tf_sliding._select import padding
from tf_sliding._select.reads import Read, ReadArguments, Selection
from tf_sliding._stream import op
from tf_sliding._stream.source import Stream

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


class Components:
    """Turns the names of a stream's fields into the numbers of its components."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._fields = stream.fields
        counts = (
            len(tf_private.component_specs(field.value))
            for field in self._fields.leaves
        )
        self._firsts = [0, *itertools.accumulate(counts)]

    def select(self, select: Any) -> tuple[Selection, ReadArguments]:
        """Resolves `select`, and readies the stream for its pads."""
        stream = self._stream
        use_static = stream.use_static if stream.input_elements == "runs" else None
        selection = Selection(
            select, self._fields, stream.use_rows, static_spec_of=use_static
        )
        reads = selection.op_arguments(self._of_read)
        # The kernel puts a pad in the place of a row, so they must travel alike.
        if any(
            read.pad_mode == "value" and padding.may_travel_in_parts(read.row_spec)
            for read in selection.reads
        ):
            stream.reencode_rows()
        return selection, reads

    def keys(self, names: Any) -> list[int]:
        """Returns the components that `key` names."""
        return [self._of_role("key", field) for field in self._fields.find_all(names)]

    def single(self, role: str, name: Any) -> int:
        """Returns the component that `time` or `start` names, if any."""
        field = self._fields.find_one(name, role)
        return op.NO_COMPONENT if field is None else self._of_role(role, field)

    def statics(self) -> list[int]:
        """Returns the components that the selection takes for `static`."""
        return sorted(
            i for field in self._stream.static_fields for i in self._of_field(field)
        )

    def _of_role(self, role: str, field: Field) -> int:
        _check_role(role, field, self._stream.use_rows(field))
        return self._firsts[field.index]

    def _of_field(self, field: Field) -> list[int]:
        return list(range(self._firsts[field.index], self._firsts[field.index + 1]))

    def _of_read(self, read: Read) -> list[int] | list[list[int]]:
        if read.stacked:
            return [[self._firsts[field.index] for field in read.fields]]
        return self._of_field(read.fields[0])


def _check_role(role: str, field: Field, spec: tf.TypeSpec) -> None:
    needed, fits = _ROLES[role]
    if not isinstance(spec, tf.TensorSpec) or not fits(spec.dtype):
        found = spec.dtype.name if isinstance(spec, tf.TensorSpec) else f"a {spec}"
        advice = _TIME_ADVICE if role == "time" else ""
        raise TypeError(f"`{role}` must be {needed}, but {field} is {found}.{advice}")
    if role != "key" and spec.shape.num_elements() not in (1, None):
        raise ValueError(
            f"`{role}` must be one value a row, but {field} has shape {spec.shape}."
        )
