"""Turns the arguments of `sample` into the kernel's whole-number weights."""

import numpy as np

from tf_sliding._columns.column import Array
from tf_sliding._table.choice import anchors
from tf_sliding._table.choice.choice import Choice

# Whole numbers add up alike on every machine, as floats need not.
_MOST_TOTAL = 2**62


def cumulative(
    choice: Choice, per_series: bool, weights: Array | None
) -> tuple[Array, Array | None]:
    """Returns the total weight up to the end of each group, and of each window if any.

    `weights` has one for each sorted row.
    """
    count = len(choice.anchors)
    if not count:
        raise ValueError(
            "There is no window to draw from: the table or its filters leave none."
        )
    group_ends = _distinct(choice.series_ends()) if per_series else np.array([count])
    if weights is None:
        return group_ends, None

    scaled = np.concatenate(
        [weights[rows] for rows in choice.anchors.blocks()], dtype=np.float64
    )
    heaviest = np.maximum.reduceat(scaled, anchors.begins_of(group_ends))
    if not heaviest.any():
        raise ValueError(
            f"There is no window to draw from: all {count} have a weight of 0."
        )
    scaled /= np.repeat(
        np.where(heaviest > 0, heaviest, 1), np.diff(group_ends, prepend=0)
    )
    scaled *= _MOST_TOTAL // count
    totals = np.ceil(scaled, out=scaled).astype(np.int64)
    np.cumsum(totals, out=totals)
    return _distinct(totals[group_ends - 1]), totals


def _distinct(ends: Array) -> Array:
    """Leaves out the groups that are empty."""
    return ends.compress(np.diff(ends, prepend=0) > 0)
