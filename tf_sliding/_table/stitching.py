"""Puts the outputs of a table's windows onto its rows.

The windows come in order, so only the rows around the latest are unfinished.
"""

import itertools
import math
from typing import Any

import numpy as np

from tf_sliding._columns import column
from tf_sliding._columns.column import Array
from tf_sliding._selection.offsets import Offsets
from tf_sliding._stitching import outputs as model_outputs
from tf_sliding._stitching.reduction import Reduction
from tf_sliding._stitching.totals import Totals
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
    reduction = Reduction.parse(reduce, weights, fill, offsets.size)
    if (reduce == "nearest" or isinstance(weights, str)) and (
        np.diff(offsets.values) <= 0
    ).any():
        raise ValueError(
            "'nearest' and named weights go by the place among the offsets, so those "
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
    result = model_outputs.result_array(out, shape, reduction.result_dtype(dtype))
    stitcher = _Stitcher(choice, offsets, reduction, result)
    stitcher.add(first)
    del first
    for batch in shaped:
        if (batch.shape[2:], batch.dtype) != (row_shape, dtype):
            raise ValueError(
                f"The first batch gave each row {dtype} of shape {row_shape}, but a "
                f"later one gives {batch.dtype} of shape {batch.shape[2:]}."
            )
        stitcher.add(batch)
    stitcher.finish()
    return result


class _Stitcher:
    def __init__(
        self, choice: Choice, offsets: Offsets, reduction: Reduction, result: Array
    ) -> None:
        self._choice, self._offsets, self._reduction, self._result = (
            choice,
            offsets,
            reduction,
            result,
        )
        self._ranges = _weighted_ranges(offsets, reduction.weights)
        self._row_size = max(1, math.prod(result.shape[1:]))
        # With room for two spans, the rows move up only now and then.
        span = offsets.highest - offsets.lowest + 1
        self._capacity = min(
            2 * span + column.BLOCK_ROWS // self._row_size, len(result)
        )
        self._totals = Totals(reduction, self._capacity, result.shape[1:], result.dtype)
        self._first_row = 0  # That of the totals, among the sorted rows.
        self._num_windows = 0
        self._waiting: list[Array] = []
        self._waiting_values = 0

    def add(self, batch: Array) -> None:
        """Takes the outputs of the next windows. Small batches are handled together."""
        if batch.size >= column.BLOCK_ROWS:
            self._add_waiting()
            self._add(batch)
            return
        # Its maker may write the next batch into the same memory.
        self._waiting.append(batch.copy())
        self._waiting_values += max(batch.size, 1)
        if self._waiting_values >= 8 * column.BLOCK_ROWS:
            self._add_waiting()

    def finish(self) -> None:
        """Writes the results of all rows that are left."""
        self._add_waiting()
        self._finish_below(len(self._result))

    def _add_waiting(self) -> None:
        for _, alike in itertools.groupby(self._waiting, np.shape):
            self._add(np.concatenate(list(alike)))
        self._waiting, self._waiting_values = [], 0

    def _add(self, batch: Array) -> None:
        for outputs in column.blocks(batch, batch.shape[1] * self._row_size // 16):
            numbers = self._num_windows + np.arange(len(outputs))
            self._num_windows += len(outputs)
            anchors = self._choice.anchors.rows(numbers)
            while len(anchors):
                count = self._make_room(anchors)
                rows = (
                    anchors[:count],
                    *self._choice.layout.run_bounds(anchors[:count]),
                )
                self._totals.add(
                    outputs[:count], self._ranges, *(r - self._first_row for r in rows)
                )
                anchors, outputs = anchors[count:], outputs[count:]

    def _finish_below(self, end: int) -> None:
        """Writes the results of the sorted rows up to `end`."""
        given = self._choice.layout.sorting.rows
        while (count := min(end - self._first_row, self._capacity)) > 0:
            places = slice(self._first_row, self._first_row + count)
            self._result[places if given is None else given[places]] = self._totals.pop(
                count
            )
            self._first_row += count

    def _make_room(self, anchors: Array) -> int:
        """Returns how many of these windows the totals have rows for, at least one."""
        num_rows = len(self._result)
        lasts = np.minimum(anchors + self._offsets.highest, num_rows - 1)
        if lasts[0] >= self._first_row + self._capacity:
            self._finish_below(min(int(anchors[0]) + self._offsets.lowest, num_rows))
        return int(np.searchsorted(lasts, self._first_row + self._capacity))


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
