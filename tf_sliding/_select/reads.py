"""Resolves a `select` against a row's fields, into the reads that the ops take."""

import dataclasses
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.fields import Field, Fields
from tf_sliding._runtime import tf_private
from tf_sliding._select import conversion, padding
from tf_sliding._select.at import At, Mask
from tf_sliding._select.offsets import Offsets, check_span, reach


@dataclasses.dataclass(frozen=True)
class Read:
    """One leaf of the output: some fields at some offsets. A mask has no fields."""

    fields: tuple[Field, ...]
    stacked: bool
    row_spec: tf.TypeSpec
    offsets: Offsets
    pad: Any = None
    pad_side: str = "both"
    # If the values are converted, the type of one row of each field.
    converted_from: tuple[tf.TensorSpec, ...] = ()
    is_static: bool = False

    @property
    def spec(self) -> tf.TypeSpec:
        """The type of this leaf in a window."""
        if not self.offsets.adds_axis:
            return self.row_spec
        return tf_private.batch_spec(self.row_spec, self.offsets.size)

    @property
    def pad_mode(self) -> str:
        """The ops' word for `pad`."""
        if self.pad is None:
            return "none"
        return "edge" if isinstance(self.pad, str) else "value"

    @property
    def required_reach(self) -> tuple[int, int]:
        """The least and the greatest of 0 and the offsets that are not padded."""
        lowest, highest = reach([self.offsets] if self.fields else [])
        if self.pad is None:
            return lowest, highest
        side = self.pad_side
        return lowest * (side == "after"), highest * (side == "before")


class Selection:
    """A `select` whose fields are found and checked.

    `spec_of` gives the type of one row of a field. `why_text` may say why a field
    is text, for the message if it is listed among numbers. `static_spec_of` gives the
    type of a whole field, where `static` is allowed, and `static_fields` are those
    fields if they are not among the others. `holds_times` says whether a field's
    int64 values are times.
    """

    def __init__(
        self,
        select: Any,
        fields: Fields,
        spec_of: Callable[[Field], tf.TypeSpec],
        why_text: Callable[[Field], str] = lambda field: "",
        static_spec_of: Callable[[Field], tf.TypeSpec] | None = None,
        static_fields: Fields | None = None,
        holds_times: Callable[[Field], bool] = lambda field: False,
    ) -> None:
        self._holds_times = holds_times
        self._why_text = why_text
        self._row_fields = fields
        self._static_fields = static_fields or fields
        self._spec_of = spec_of
        self._static_spec_of = static_spec_of
        nest = self._resolve(select)
        self.reads: list[Read] = tf_private.flatten(nest)
        if not any(tf_private.component_specs(read.spec) for read in self.reads):
            raise ValueError(f"`select` selects no tensor: {select!r}.")
        check_span(read.offsets for read in self.reads)
        self.fields = {field for read in self.reads for field in read.fields}
        self.element_spec = tf_private.map_structure(lambda read: read.spec, nest)

    def op_arguments(
        self, components_of: Callable[[Read], list[int] | list[list[int]]]
    ) -> dict[str, Any]:
        """Returns the ops' arguments for these reads.

        `components_of` gives, for each tensor of a read's output, the component
        or the list of components that it is made from.
        """
        components, reads, pad_values = [], [], []
        for read in self.reads:
            for component in components_of(read) if read.fields else [[]]:
                components.append(tf.constant(component, tf.int64))
                reads.append(read)
            if read.pad_mode == "value":
                name = " and ".join(map(str, read.fields))
                pad_values += padding.pad_values(read.pad, read.row_spec, name)
        return {
            "read_components": components,
            "read_offsets": [read.offsets.as_input() for read in reads],
            "pad_modes": [read.pad_mode for read in reads],
            "pad_sides": [read.pad_side for read in reads],
            "pad_values": pad_values,
            "converts": [bool(read.converted_from) for read in reads],
            "check_lists": True,
        }

    def _resolve(self, select: Any) -> Any:
        if isinstance(select, Mask):
            return Read((), False, tf.TensorSpec([], tf.bool), select.offsets)
        if isinstance(select, At) and not select.is_static:
            return self._resolve_at(select, self._row_fields, self._spec_of)
        if isinstance(select, At):
            if self._static_spec_of is None:
                raise ValueError(
                    f"`static({select.field!r})` needs `windows` with chunked='runs'. "
                    "Pass that if each element is a whole clip or episode. In "
                    "`from_files`, it selects a value of `per_file`. If each "
                    f"row has its own value, use `at({select.field!r}, 0)`."
                )
            return self._resolve_at(select, self._static_fields, self._static_spec_of)
        if isinstance(select, Mapping):
            kind = OrderedDict if isinstance(select, OrderedDict) else dict
            return kind((key, self._resolve(value)) for key, value in select.items())
        if isinstance(select, list | tuple):
            return getattr(select, "_make", tuple)(map(self._resolve, select))
        raise TypeError(
            "`select` must be a nest of `at(field, offsets)`, `mask(offsets)` and "
            f"`static(field)`, but holds {select!r}."
        )

    def _resolve_at(
        self, at: At, fields: Fields, spec_of: Callable[[Field], tf.TypeSpec]
    ) -> Any:
        stacked = isinstance(at.field, list)
        found = [fields.find(name) for name in (at.field if stacked else [at.field])]

        def read(*leaves: Field) -> Read:
            specs = {field: spec_of(field) for field in leaves}
            if at.dtype is not None:
                for field, own in specs.items():
                    conversion.check(
                        str(field), own, at.dtype, holds_times=self._holds_times(field)
                    )
            spec = specs[leaves[0]]
            if stacked:
                spec = self._stacked_spec(specs, len(leaves), at.dtype)
            stored = tuple(specs[field] for field in leaves)
            if at.dtype is None or all(each.dtype == at.dtype for each in stored):
                stored = ()
            else:
                spec = tf.TensorSpec(spec.shape, at.dtype)
            pad = at.pad, at.pad_side
            return Read(leaves, stacked, spec, at.offsets, *pad, stored, at.is_static)

        try:
            for nest in found[1:]:
                tf.nest.assert_same_structure(found[0], nest)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The fields of the list {at.field!r} are nests of different forms."
            ) from error
        return tf_private.map_structure(read, *found)

    def _stacked_spec(
        self, specs: dict[Field, tf.TypeSpec], lanes: int, dtype: tf.DType | None
    ) -> tf.TensorSpec:
        shape = tf.TensorShape(None)
        for field, spec in specs.items():
            if not isinstance(spec, tf.TensorSpec):
                raise TypeError(
                    f"A list stacks only dense fields, but {field} is a {spec}."
                )
            if not shape.is_compatible_with(spec.shape):
                found = ", ".join(f"{f} is {s.shape}" for f, s in specs.items())
                raise ValueError(
                    f"The fields of a list must have one shape, but {found}."
                )
            shape = shape.merge_with(spec.shape)
        dtype = dtype or _common_dtype({spec.dtype for spec in specs.values()})
        if dtype is None:
            found = ", ".join(f"{f} is {s.dtype.name}" for f, s in specs.items())
            raise TypeError(
                "The fields of a list must be all text, or numbers with a common "
                f"dtype, but {found}."
                + "".join(
                    self._why_text(f) for f, s in specs.items() if s.dtype == tf.string
                )
            )
        return tf.TensorSpec(shape.concatenate([lanes]), dtype)


def _common_dtype(dtypes: set[tf.DType]) -> tf.DType | None:
    if dtypes == {tf.string}:
        return tf.string
    if not all(
        d.is_bool or d.is_integer or d.is_floating or d.is_complex for d in dtypes
    ):
        return None
    try:
        return tf.as_dtype(np.result_type(*(dtype.as_numpy_dtype for dtype in dtypes)))
    except TypeError:
        return None
