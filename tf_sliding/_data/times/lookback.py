"""Counts, for each row, the rows before it that are within `lookback`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import Array, Column, blocks
from tf_sliding._data.times import gaps, max_gap
from tf_sliding._runtime import validate

# Marks the pairs of an earlier and a later time that lie too far apart.
_TooOld = Callable[[Array, Array], Array]


def history(time: Column, run_ends: Array, lookback: Any) -> Array:
    """Returns those counts, in the narrowest type. Times increase within each run."""
    values, too_old = _rule(time, lookback)
    bounds = np.append(0, run_ends)
    counts = []
    for block in blocks(range(len(values))):
        rows = np.arange(block.start, block.stop)
        begins = bounds[np.searchsorted(bounds, rows, side="right") - 1]
        # No window reaches further back than its span.
        begins = np.maximum(begins, rows - validate.MAX_SPAN)
        found = rows - _first_young(values, rows, begins, too_old)
        counts.append(found.astype(np.min_scalar_type(found.max())))
    return np.concatenate(counts)


def _rule(time: Column, lookback: Any) -> tuple[Array, _TooOld]:
    values = time.values
    if values.dtype.kind in "mM":
        nanoseconds = max_gap.parse_lookback(lookback, time)
        limit: float = nanoseconds // units.tick(values.dtype)
        values = values.view(np.int64)
    else:
        limit = validate.numeric_limit(lookback, "lookback", f"{time.name} is a number")
    if values.dtype.kind == "f":
        return values, functools.partial(gaps.floats_exceed, limit=limit)
    # Unsigned, as the step between two int64 times may not fit one.
    longest = np.uint64(min(limit, gaps.LONGEST_STEP))
    if values.itemsize < 8:
        values = values.astype(np.int64)
    return values.view(np.uint64), lambda before, after: after - before > longest


def _first_young(values: Array, rows: Array, begins: Array, too_old: _TooOld) -> Array:
    """Searches back from all rows at once, with strides that double and then halve."""
    now, first = values[rows[0] : rows[-1] + 1], rows.copy()

    def go_back(stride: int) -> bool:
        candidates = np.maximum(first - stride, begins)
        moves = (candidates < first) & ~too_old(values.take(candidates), now)
        np.copyto(first, candidates, where=moves)
        return bool(moves.any())

    stride = 1
    while go_back(stride):
        stride *= 2
    while stride := stride // 2:
        go_back(stride)
    return first
