"""Turns the arguments of `sample` into the kernel's whole-number weights."""

import numpy as np

from tf_sliding._columns.column import Array
from tf_sliding._table.choice import anchors
from tf_sliding._table.choice.choice import Choice

# Whole numbers add up alike on every machine, as floats need not.
_MOST_TOTAL = 2**62


def cumulative(
    choice: Choice, ends: Array | None, mix: Array | None, weights: Array | None
) -> dict[str, Array]:
    """Returns the op's `group_ends`, `group_weights` and `cumulative_weights`.

    `ends` are the rows at which groups end, and `mix` has a weight for each group.
    `weights` has one for each sorted row. Each may be None.
    """
    count = len(choice.anchors)
    if not count:
        raise ValueError(
            "There is no window to draw from: the table or its filters leave none."
        )
    group_ends = np.array([count]) if ends is None else choice.anchors.count_below(ends)
    totals = np.empty(0, np.int64)
    if weights is not None:
        of_windows = [weights[rows] for rows in choice.anchors.blocks()]
        totals = _totals(
            np.concatenate(of_windows, dtype=np.float64),
            group_ends[_is_new(group_ends)],
        )
        group_ends = np.where(group_ends > 0, totals[group_ends - 1], 0)
    if mix is None:
        if not group_ends[-1]:
            raise ValueError(
                f"There is no window to draw from: all {count} have a weight of 0."
            )
        return {
            "group_ends": group_ends[_is_new(group_ends)],
            "cumulative_weights": totals,
        }

    # The kernel's groups lie end to end, so one that is never drawn stays among them.
    mix, group_ends = (each[_is_new(group_ends)] for each in (mix, group_ends))
    if not mix.any():
        raise ValueError(
            f"There is no window to draw from: each of the {count} has a weight of 0, "
            "or `per_series` gives 0 to its series."
        )
    return {
        "group_ends": group_ends,
        "group_weights": _totals(mix, np.array([len(mix)])),
        "cumulative_weights": totals,
    }


def _totals(weights: Array, group_ends: Array) -> Array:
    """Scales weights within each group, rounds them up, and adds them up."""
    heaviest = np.maximum.reduceat(weights, anchors.begins_of(group_ends))
    weights /= np.repeat(
        np.where(heaviest > 0, heaviest, 1), np.diff(group_ends, prepend=0)
    )
    weights *= _MOST_TOTAL // len(weights)
    totals = np.ceil(weights, out=weights).astype(np.int64)
    return np.cumsum(totals, out=totals)


def _is_new(ends: Array) -> Array:
    """Marks the groups that are not empty."""
    return np.diff(ends, prepend=0) > 0
