"""Sees a dataset as the rows that its elements hold."""

from typing import Any, Literal

import numpy as np
import tensorflow as tf

from tf_sliding import _tf_private
from tf_sliding._selection.fields import Fields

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
    """The op's input, and the type of one of its rows."""

    def __init__(self, dataset: tf.data.Dataset, input_elements: str) -> None:
        if not isinstance(dataset, tf.data.Dataset):
            raise TypeError(f"Expected a tf.data.Dataset, got {type(dataset)}.")
        self.dataset = dataset
        self.input_elements = input_elements
        self.chunk_rows = _UNKNOWN_ROWS
        self.row_spec = dataset.element_spec
        if input_elements != "rows":
            self._split_chunks()

    def reencode_rows(self) -> None:
        """Gives each sparse or ragged row one variant. `batch` leaves it many."""
        if self.input_elements == "rows":
            packed = type(self.row_spec) is tuple
            self.dataset = self.dataset.map(lambda *row: row if packed else row[0])

    def _split_chunks(self) -> None:
        lengths = {}
        encoded = False
        for field in Fields.of_spec(self.row_spec).leaves:
            field.check_batchable()
            components = _tf_private.component_specs(field.value)
            encoded |= any(spec.dtype == tf.variant for spec in components)
            shape = getattr(field.value, "shape", None)
            if shape is None or shape.rank is None:
                continue
            if shape.rank == 0:
                raise ValueError(
                    f"With `chunked`, every field needs a first axis of rows, but "
                    f"{field} is a scalar. Repeat it for each row of its chunk."
                )
            if shape[0] is not None:
                lengths[shape[0]] = field
        if len(lengths) > 1:
            found = " and ".join(f"{field} has {n}" for n, field in lengths.items())
            raise ValueError(
                f"With `chunked`, all fields need the same number of rows, but {found}."
            )
        self.chunk_rows = next(iter(lengths), _UNKNOWN_ROWS)
        self.row_spec = _tf_private.map_structure(
            _tf_private.unbatch_spec, self.row_spec
        )
        if encoded:
            self.dataset = _tf_private.encode_row_by_row(self.dataset)
