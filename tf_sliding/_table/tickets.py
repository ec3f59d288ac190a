"""Turns the arguments of `sample` into the tickets that the kernel draws."""

import numpy as np

from tf_sliding._table import anchors
from tf_sliding._table.choice import Choice
from tf_sliding._table.columns import Array

# Whole numbers add up alike on every machine, as floats need not.
_MOST_TICKETS = 2**62


def deal(
    choice: Choice, per_series: bool, weights: Array | None
) -> tuple[Array, Array | None]:
    """Returns where the tickets of each group end and, with weights, of each window.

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

    shares = np.concatenate(
        [weights[rows] for rows in choice.anchors.blocks()], dtype=np.float64
    )
    heaviest = np.maximum.reduceat(shares, anchors.begins_of(group_ends))
    if not heaviest.any():
        raise ValueError(
            f"There is no window to draw from: all {count} have a weight of 0."
        )
    shares /= np.repeat(
        np.where(heaviest > 0, heaviest, 1), np.diff(group_ends, prepend=0)
    )
    shares *= _MOST_TICKETS // count
    ticket_ends = np.ceil(shares, out=shares).astype(np.int64)
    np.cumsum(ticket_ends, out=ticket_ends)
    return _distinct(ticket_ends[group_ends - 1]), ticket_ends


def _distinct(ends: Array) -> Array:
    """Leaves out the groups that are empty."""
    return ends.compress(np.diff(ends, prepend=0) > 0)
