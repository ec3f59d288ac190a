"""Some consecutive rows, into which cc/core/copying/stitch.cc combines outputs."""

import ctypes
import math
import os
from collections.abc import Callable
from concurrent import futures
from typing import Any

import numpy as np

from tf_sliding._data.columns import column
from tf_sliding._indexed.stitching.reduction import Reduction
from tf_sliding._runtime import loader
from tf_sliding._runtime.op_inputs import Array

_REDUCE_CODES = {"mean": 0, "sum": 0, "min": 1, "max": 2, "nearest": 3}
# The types of the values that the loop takes, in the order of its `StitchTypes`.
_VALUE_TYPES = [np.dtype(name) for name in ("float32", "float64", "int64", "uint64")]
# Fewer values are not worth starting a thread.
_VALUES_PER_THREAD = 2**20
_MOST_THREADS = min(os.cpu_count() or 1, 8)


class Totals:
    """An array of `shape`: some rows, each like a row of the result."""

    def __init__(
        self,
        reduction: Reduction,
        shape: tuple[int, ...],
        outputs_dtype: np.dtype[Any],
        *sums: Array,
    ) -> None:
        """Given two `sums`, takes their outer product for each row's total weight."""
        self._reduction = reduction
        self._outputs_dtype = outputs_dtype
        self._dtype = dtype = reduction.result_dtype(outputs_dtype)
        # The loop takes a complex number for two floats.
        self._value_dtype = dtype
        if dtype.kind in "biu":
            self._value_dtype = np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
        wide = {"f": np.float64, "c": np.complex128}.get(dtype.kind, self._value_dtype)
        self._totals = np.zeros(shape, wide)
        self._sums = sums
        self._reached = np.zeros(0 if sums else shape[0])
        self._used = 0  # The later rows are all 0.
        # The same sums in floats show whether the integers have wrapped around. No row
        # gets enough narrower ones for that.
        self._estimates = None
        if (reduction.reduce, dtype.kind, outputs_dtype.itemsize) == ("sum", "i", 8):
            self._estimates = Totals(reduction, shape, np.dtype(float))

    def add(
        self, outputs: Array, ranges: Array, anchors: Array, begins: Array, ends: Array
    ) -> None:
        """Adds outputs of shape (windows, offsets or 1, *row). See `StitchJob`."""
        if self._estimates:
            self._estimates.add(outputs, ranges, anchors, begins, ends)
        values = np.require(outputs, self._value_dtype, ["C", "A"])
        width = math.prod(values.shape[2:]) * (2 if values.dtype.kind == "c" else 1)
        first = max(int(begins.min()), 0)
        last = min(int(ends.max()), len(self._totals))
        self._used = max(self._used, last)

        def add_to(begin: int, end: int) -> None:
            job: list[Any] = [  # The members of `StitchJob`, which all have 8 bytes.
                _REDUCE_CODES[self._reduction.reduce],
                _VALUE_TYPES.index(values.real.dtype),
                # It may reach no other rows than these, whatever it is given.
                len(values), anchors, np.maximum(begins, begin), np.minimum(ends, end),
                len(ranges), ranges, self._reduction.weights,
                width, values.shape[1], values,
                self._totals, 0 if self._sums else self._reached,
            ]  # fmt: skip
            members = (x.ctypes.data if isinstance(x, np.ndarray) else x for x in job)
            loader.functions().TfSlidingStitch((ctypes.c_int64 * len(job))(*members))

        _in_threads(add_to, first, last, values.size)

    def pop(self, count: int) -> Array:
        """Returns the results of the first `count` rows. The others move up."""
        results = np.empty((count, *self._totals.shape[1:]), self._dtype)
        unit = len(self._sums[1]) if self._sums else 1

        def finish(begin: int, end: int) -> None:
            # A block stays in the cache from its division until it is cleared.
            for block in column.blocks(range(begin, end), results[:unit].size * 2):
                rows = slice(block.start * unit, block.stop * unit)
                reached = self._reached[rows]
                if self._sums:
                    reached = np.outer(self._sums[0][block], self._sums[1]).ravel()
                self._finish(self._totals[rows], reached, results[rows])
                self._totals[rows], self._reached[rows] = 0, 0

        _in_threads(finish, 0, count // unit, results.size)
        if self._sums:
            self._sums = (self._sums[0][count // unit :], self._sums[1])
        left = max(0, self._used - count)
        for each in (self._totals, self._reached):
            each[:left] = each[count : count + left]
            each[max(count, left) : count + left] = 0
        self._used = left
        if self._estimates:
            estimates = self._estimates.pop(count)
            # A sum that has wrapped around is off by a multiple of 2**64.
            if (wrapped := abs(estimates - results) > 2.0**63).any():
                raise ValueError(
                    f"The outputs for one row add up to {estimates[wrapped][0]:.4g}, "
                    "which int64 cannot hold. Convert them first: outputs.astype(float)"
                )
        return results

    def _finish(self, totals: Array, reached: Array, results: Array) -> None:
        """Writes the results of some rows."""
        if self._reduction.is_default and self._outputs_dtype.kind in "biu":
            self._refuse_overlap(reached)
        with np.errstate(all="ignore"):
            if self._reduction.reduce == "mean":
                weights = reached.reshape(-1, *[1] * (totals.ndim - 1))
                np.divide(totals, weights, out=results)
            else:
                results[...] = totals
        if not reached.min():
            results[reached == 0] = self._reduction.fill_as(self._dtype)

    def _refuse_overlap(self, reached: Array) -> None:
        # All weights are equal.
        if (count := reached.max() / self._reduction.weights.flat[0]) > 1:
            raise ValueError(
                f"{count:.0f} outputs reach one row, and they are "
                f"{self._outputs_dtype}. The mean of class numbers would be another "
                "class, so pass reduce='nearest' for those, or reduce='mean' for "
                "amounts."
            )


def _in_threads(
    work: Callable[[int, int], None], begin: int, end: int, size: int
) -> None:
    """Calls `work` for stretches of the rows. No result depends on their number."""
    count = min(size // _VALUES_PER_THREAD, _MOST_THREADS)
    if count < 2:
        work(begin, end)
        return
    edges = [begin + (end - begin) * i // count for i in range(count + 1)]
    with futures.ThreadPoolExecutor(count - 1) as pool:
        others = pool.map(work, edges[1:-1], edges[2:])
        work(*edges[:2])
        list(others)
