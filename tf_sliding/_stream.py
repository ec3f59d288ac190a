"""Calls `SlideDataset`, for `sliding_window_batch` and `windows`."""

import functools
from typing import Any

import tensorflow as tf

from tf_sliding import _dataset, _fields, _loader, _tf_private

_UNKNOWN_ROWS = -1


class Stream:
    """A dataset, seen as the rows that its elements hold."""

    def __init__(self, dataset: tf.data.Dataset, input_elements: str) -> None:
        if not isinstance(dataset, tf.data.Dataset):
            raise TypeError(f"Expected a tf.data.Dataset, got {type(dataset)}.")
        self._dataset = dataset
        self._input_elements = input_elements
        self._chunk_rows = _UNKNOWN_ROWS
        self.row_spec = dataset.element_spec
        if input_elements != "rows":
            self._split_chunks()

    def reencode_rows(self) -> None:
        """Gives each sparse or ragged row one variant. `batch` leaves it many."""
        if self._input_elements == "rows":
            packed = type(self.row_spec) is tuple
            self._dataset = self._dataset.map(lambda *row: row if packed else row[0])

    def slide(
        self, element_spec: Any, name: str | None, **arguments: Any
    ) -> tf.data.Dataset:
        """Returns the windows. `arguments` are the op's, where they differ."""
        defaults = {
            "window_size": 1,
            "window_stride": 1,
            "read_components": [],
            "read_offsets": [],
            "pad_values": [],
            "max_gap": tf.constant(float("inf"), tf.float64),
        }
        op = functools.partial(
            _loader.ops().slide_dataset,
            _tf_private.variant_of(self._dataset),
            input_elements=self._input_elements,
            chunk_rows=self._chunk_rows,
            **(defaults | arguments),
        )
        # Short windows differ in shape, so the kernel never batches them.
        fuses = arguments.get("drop_remainder", True)
        return _dataset.WindowDataset(
            op, [self._dataset], element_spec, name, fuses=fuses
        )

    def _split_chunks(self) -> None:
        lengths = {}
        encoded = False
        for field in _fields.Fields.of_spec(self.row_spec).leaves:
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
        self._chunk_rows = next(iter(lengths), _UNKNOWN_ROWS)
        self.row_spec = _tf_private.map_structure(
            _tf_private.unbatch_spec, self.row_spec
        )
        if encoded:
            self._dataset = _tf_private.encode_row_by_row(self._dataset)
