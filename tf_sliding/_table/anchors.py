"""Lists the anchors of a sorted table, less those that a filter drops."""

import dataclasses

import numpy as np

from tf_sliding._selection.offsets import Offsets
from tf_sliding._table import columns
from tf_sliding._table.columns import Array


@dataclasses.dataclass(frozen=True)
class Filter:
    """Drops each window that reads a `barred` row at one of the offsets."""

    barred: Array
    ranges: tuple[range, ...] = (range(1),)
    # Whether an offset outside the run reads the run's first or last row.
    reads_edges: bool = False


def find(
    run_ends: Array, reach: tuple[int, int], shift: int, filters: list[Filter]
) -> Array:
    """Returns the anchors `range(-lowest, n - highest, shift)` of each run."""
    lowest, highest = reach
    run_begins = run_ends - np.diff(run_ends, prepend=0)
    counts = np.maximum(
        (run_ends - run_begins - 1 - (highest - lowest)) // shift + 1, 0
    )
    count_ends = np.cumsum(counts)
    total = int(counts.sum())
    # Pages that the filters leave unwritten take no memory.
    anchors = np.empty(total, np.int64)
    kept = 0
    for first in range(0, total, columns.BLOCK_ROWS):
        numbers = np.arange(first, min(first + columns.BLOCK_ROWS, total))
        runs = np.searchsorted(count_ends, numbers, side="right")
        begins, ends = run_begins[runs], run_ends[runs]
        block = begins - lowest + (numbers - count_ends[runs] + counts[runs]) * shift
        dropped = np.zeros(len(block), bool)
        for each in filters:
            for offsets in each.ranges:
                dropped |= _reads_barred(each, offsets, block, begins, ends)
        block = block[~dropped]
        anchors[kept : kept + len(block)] = block
        kept += len(block)
    return anchors[:kept]


def positive(offsets: Offsets) -> tuple[range, ...]:
    """Returns the offsets above 0."""
    parts = (_ascending(part) for part in offsets.ranges)
    tails = (part[max(0, -part[0] // part.step + 1) :] for part in parts)
    return tuple(tail for tail in tails if tail)


def _ascending(offsets: range) -> range:
    if len(offsets) == 1:
        return range(offsets[0], offsets[0] + 1)
    return offsets if offsets.step > 0 else offsets[::-1]


def _reads_barred(
    rule: Filter, offsets: range, anchors: Array, begins: Array, ends: Array
) -> Array:
    """Tests each anchor in time that does not depend on the number of offsets."""
    offsets = _ascending(offsets)
    step = offsets.step
    first, last = anchors + offsets[0], anchors + offsets[-1]
    found = np.zeros(len(anchors), bool)
    if rule.reads_edges:
        found |= (first < begins) & rule.barred[begins]
        found |= (last >= ends) & rule.barred[ends - 1]
    first = np.where(first < begins, begins + (first - begins) % step, first)
    last = np.minimum(last, ends - 1)

    # Sorted by their remainder first, the rows of one range are neighbours.
    origin = int(first.min())
    barred = np.flatnonzero(rule.barred[origin : max(origin, last.max() + 1)])
    if not len(barred):
        return found
    length = int(barred[-1]) // step + 1
    ranks = np.sort(barred % step * length + barred // step)
    base = (first - origin) % step * length
    least = base + (first - origin) // step
    most = least + (last - first) // step
    upto = np.searchsorted(ranks, np.minimum(most, base + length - 1), side="right")
    found |= upto > np.searchsorted(ranks, least)
    return found
