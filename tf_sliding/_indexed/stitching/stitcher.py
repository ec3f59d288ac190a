"""Combines the outputs of windows that come in order, and writes finished rows.

Only the rows around the latest window are unfinished, so only those take memory.
"""

import math
from typing import Any, Protocol

import numpy as np

from tf_sliding._data.columns import column
from tf_sliding._indexed.stitching.reduction import Reduction
from tf_sliding._indexed.stitching.totals import Totals
from tf_sliding._runtime.op_inputs import Array


class Target(Protocol):
    """A result as a sequence of rows, and where the windows lie among them."""

    num_rows: int
    row_shape: tuple[int, ...]
    # Rows are written in multiples of this number.
    rows_at_once: int
    # The offsets that count, as lines of `IndexedRange` in cc/core/copying/stitch.h.
    ranges: Array
    # The least and the greatest offset.
    reach: tuple[int, int]

    def anchors(self, windows: Array) -> Array:
        """Returns the rows of some windows, which increase with their numbers."""

    def bounds(self, anchors: Array) -> tuple[Array | int, Array | int]:
        """Returns the first row that each or all may reach, and the end of those."""

    def write(self, first_row: int, rows: Array) -> None:
        """Puts some finished rows into the result."""


class Stitcher:
    """Takes the outputs of a target's windows, which are `dtype`, in order."""

    def __init__(
        self, target: Target, reduction: Reduction, dtype: np.dtype[Any], *sums: Array
    ) -> None:
        self._target, self._dtype = target, dtype
        self._row_size = max(1, math.prod(target.row_shape))
        # With room for two spans, the rows move up only now and then.
        span = target.reach[1] - target.reach[0] + target.rows_at_once
        wanted = 2 * span + column.BLOCK_ROWS // self._row_size
        self._capacity = min(wanted - wanted % target.rows_at_once, target.num_rows)
        shape = (self._capacity, *target.row_shape)
        self._totals = Totals(reduction, shape, dtype, *sums)
        self._first_row = 0  # That of the totals.
        self._num_windows = 0
        self._waiting, self._num_waiting = np.empty(0), 0

    def add(self, batch: Array) -> None:
        """Takes outputs of shape (windows, offsets or 1, *row). Small ones wait."""
        if (batch.shape[2:], batch.dtype) != (self._target.row_shape, self._dtype):
            raise ValueError(
                f"The first batch gave each row {self._dtype} of shape "
                f"{self._target.row_shape}, but a later one gives {batch.dtype} of "
                f"shape {batch.shape[2:]}."
            )
        if not 0 < batch.size < column.BLOCK_ROWS:
            self._add_waiting()
            self._add(batch)
            return
        if self._waiting.shape[1:] != batch.shape[1:]:
            self._add_waiting()
            count = 4 * column.BLOCK_ROWS // (batch.shape[1] * self._row_size)
            self._waiting = np.empty((count, *batch.shape[1:]), self._dtype)
        if self._num_waiting + len(batch) > len(self._waiting):
            self._add_waiting()
        self._waiting[self._num_waiting : self._num_waiting + len(batch)] = batch
        self._num_waiting += len(batch)

    def finish(self) -> None:
        """Writes the results of all rows that are left."""
        self._add_waiting()
        self._finish_below(self._target.num_rows)

    def _add_waiting(self) -> None:
        if self._num_waiting:
            self._add(self._waiting[: self._num_waiting])
        self._num_waiting = 0

    def _add(self, batch: Array) -> None:
        ranges, (low, high) = self._target.ranges, self._target.reach
        for outputs in column.blocks(batch, batch.shape[1] * self._row_size // 64):
            numbers = np.arange(self._num_windows, self._num_windows + len(outputs))
            self._num_windows += len(outputs)
            anchors = self._target.anchors(numbers)
            while len(anchors):
                count = self._make_room(anchors)
                begins, ends = self._target.bounds(anchors[:count])
                rows = anchors[:count] - self._first_row
                begins = np.maximum(begins - self._first_row, rows + low)
                ends = np.minimum(ends - self._first_row, rows + (high + 1))
                self._totals.add(outputs[:count], ranges, rows, begins, ends)
                anchors, outputs = anchors[count:], outputs[count:]

    def _finish_below(self, end: int) -> None:
        """Writes the results of the rows up to `end`."""
        end -= end % self._target.rows_at_once
        while (count := min(end - self._first_row, self._capacity)) > 0:
            self._target.write(self._first_row, self._totals.pop(count))
            self._first_row += count

    def _make_room(self, anchors: Array) -> int:
        """Returns how many of these windows the totals have rows for, at least one."""
        num_rows, (low, high) = self._target.num_rows, self._target.reach
        if min(anchors[0] + high, num_rows - 1) >= self._first_row + self._capacity:
            self._finish_below(min(int(anchors[0]) + low, num_rows))
        end = self._first_row + self._capacity
        return int(anchors.searchsorted(end - high)) if end < num_rows else len(anchors)
