"""Turns the arguments of `sample` into the kernel's whole-number weights."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array, blocks, shortened
from tf_sliding._runtime import op_inputs

# Whole numbers add up alike on every machine, as floats need not.
_MOST_TOTAL = 2**62


def mixture(role: str, given: list[Any], count: int, groups: str) -> Array:
    """Returns one finite weight, not negative, for each of `count` groups."""
    weights = np.array(given)
    if weights.shape != (count,):
        raise ValueError(
            f"`{role}` needs one weight for each of the {count} {groups}, got shape "
            f"{weights.shape}."
        )
    if weights.dtype.kind not in "biuf":
        raise TypeError(f"`{role}` must hold numbers, got {shortened(given)}.")
    if not (fits := (weights >= 0) & np.isfinite(weights)).all():
        raise ValueError(
            f"The weights of `{role}` must be finite and not negative, but one is "
            f"{weights[fits.argmin()]}."
        )
    return weights.astype(np.float64)


def inputs(
    role: str,
    group_ends: Array,
    mix: Array | None,
    weights: Array | None,
    storage: op_inputs.Vector | None = None,
) -> dict[str, tf.Tensor]:
    """Returns the op's `group_ends`, `group_weights` and `cumulative_weights`.

    `group_ends` counts the windows up to the end of each group. `mix`, which the
    argument `role` gave, may have a weight for each group. `weights` may have a float64
    for each window, and is used up. `storage` may be an int64 input that shares
    its memory.
    """
    if not (count := group_ends[-1]):
        raise ValueError(
            "There is no window to draw from: the data or its filters leave none."
        )
    totals = np.empty(0, np.int64)
    if weights is not None:
        totals = _totals(weights, group_ends[_is_new(group_ends)])
        group_ends = np.where(group_ends > 0, totals[group_ends - 1], 0)
    # The kernel's groups lie end to end, so one that is never drawn stays among them.
    has_any = _is_new(group_ends)
    cumulative = totals if storage is None else storage
    vectors = {"group_ends": group_ends[has_any], "cumulative_weights": cumulative}
    if mix is not None:
        if not (mix := mix[has_any]).any():
            raise ValueError(
                f"There is no window to draw from: each of the {count} has a weight of "
                f"0, or `{role}` gives 0 to its {role.removeprefix('per_')}."
            )
        vectors["group_weights"] = _totals(mix, np.array([len(mix)]))
    elif not has_any.any():
        raise ValueError(
            f"There is no window to draw from: all {count} have a weight of 0."
        )
    return dict(zip(vectors, op_inputs.as_tensors(list(vectors.values())), strict=True))


def _totals(weights: Array, group_ends: Array) -> Array:
    """Scales weights within each group, rounds them up, and adds them up in place."""
    heaviest = np.maximum.reduceat(weights, np.append(0, group_ends[:-1]))
    heaviest[heaviest == 0] = 1
    totals, total = weights.view(np.int64), 0
    for block in blocks(range(len(weights))):
        begin, end = block.start, block.stop
        first, last = np.searchsorted(group_ends, [begin, end - 1], "right")
        lengths = np.diff(group_ends[first:last], prepend=begin, append=end)
        shares = weights[begin:end] / np.repeat(heaviest[first : last + 1], lengths)
        whole = np.ceil(shares * (_MOST_TOTAL // len(weights))).astype(np.int64)
        totals[begin:end] = total + np.cumsum(whole)
        total = totals[end - 1]
    return totals


def _is_new(ends: Array) -> Array:
    """Marks the groups that are not empty."""
    return np.diff(ends, prepend=0) > 0
