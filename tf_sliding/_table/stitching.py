"""Puts the outputs of a table's windows onto its rows."""

import itertools
from typing import Any

import numpy as np

from tf_sliding._columns import column
from tf_sliding._columns.column import Array
from tf_sliding._selection.offsets import Offsets
from tf_sliding._stitching import outputs as model_outputs
from tf_sliding._stitching.reduction import Reduction
from tf_sliding._stitching.stitcher import Stitcher
from tf_sliding._table.choice.choice import Choice


def stitch(
    choice: Choice,
    outputs: Any,
    offsets: Offsets,
    *,
    reduce: Any,
    weights: Any,
    fill: Any,
    out: Any,
) -> Array:
    """Returns one entry for each row of the table as given."""
    reduction = Reduction.parse(reduce, weights, fill, (offsets.size,))
    if (reduce == "nearest" or isinstance(weights, str)) and (
        np.diff(offsets.values) <= 0
    ).any():
        raise ValueError(
            "'nearest' and named weights depend on the order of the offsets, so those "
            f"must increase, but they are {column.shortened(offsets.values.tolist())}."
        )
    batches = model_outputs.batches(outputs, len(choice.anchors))
    shaped = (
        _with_offset_axis(batch, offsets)
        for batch in batches
        if len(batch) or not len(choice.anchors)
    )
    first = next(shaped, None)
    if first is None:  # With no window and no batch, only `out` can give a type.
        like = np.empty(0) if out is None else np.asarray(out)
        first = np.empty((0, 1, *like.shape[1:]), like.dtype)
    row_shape, dtype = first.shape[2:], first.dtype
    shape = (choice.layout.sorting.num_rows, *row_shape)
    result = model_outputs.result_array(
        out, shape, reduction.result_dtype(dtype), "the table"
    )
    stitcher = Stitcher(_Rows(choice, offsets, reduction.weights, result), reduction)
    stitcher.add(first)
    del first
    for batch in shaped:
        model_outputs.check_alike((row_shape, dtype), (batch.shape[2:], batch.dtype))
        stitcher.add(batch)
    stitcher.finish()
    return result


class _Rows:
    """The sorted rows, as a `Target`."""

    rows_at_once = 1

    def __init__(
        self, choice: Choice, offsets: Offsets, weights: Array, result: Array
    ) -> None:
        self._choice = choice
        self.result = result
        self.num_rows, self.row_shape = len(result), result.shape[1:]
        self.ranges = _weighted_ranges(offsets, weights)
        self.reach = (offsets.lowest, offsets.highest)

    def anchors(self, windows: Array) -> Array:
        return self._choice.anchors.rows(windows)

    def bounds(self, anchors: Array) -> tuple[Array, Array]:
        return self._choice.layout.run_bounds(anchors)

    def write(self, first_row: int, rows: Array) -> None:
        places = slice(first_row, first_row + len(rows))
        given = self._choice.layout.sorting.rows
        self.result[places if given is None else given[places]] = rows


def _with_offset_axis(batch: Array, offsets: Offsets) -> Array:
    if not offsets.adds_axis or batch.ndim == 1:
        return batch[:, None]
    if batch.shape[1] in (1, offsets.size):
        return batch
    raise ValueError(
        f"There are {offsets.size} offsets, so axis 1 of the outputs must have that "
        f"length, or 1. But a batch has shape {batch.shape}. If each window has one "
        "vector for all its offsets, pass outputs[:, None]."
    )


def _weighted_ranges(offsets: Offsets, weights: Array) -> Array:
    """Returns the offsets whose weight is not 0, as lines of `IndexedRange`."""
    lines = []
    firsts = itertools.accumulate(map(len, offsets.ranges), initial=0)
    for part, first in zip(offsets.ranges, firsts, strict=False):
        counts = weights[first : first + len(part)] > 0
        edges = np.flatnonzero(np.diff(counts, prepend=False, append=False)).tolist()
        step = part.step if len(part) > 1 else 1
        for begin, end in zip(edges[::2], edges[1::2], strict=True):
            lines.append((part[begin], end - begin, step, first + begin))
    return np.array(lines, np.int64)
