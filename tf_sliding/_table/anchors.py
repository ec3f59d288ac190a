"""Lists the anchors of a sorted table."""

import numpy as np

from tf_sliding._table import columns
from tf_sliding._table.columns import Array


def find(run_ends: Array, reach: tuple[int, int], shift: int, dropped: Array) -> Array:
    """Returns `range(-lowest, n - highest, shift)` of each run, less the `dropped`."""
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
        block = (
            run_begins[runs]
            - lowest
            + (numbers - count_ends[runs] + counts[runs]) * shift
        )
        block = block[~dropped[block]]
        anchors[kept : kept + len(block)] = block
        kept += len(block)
    return anchors[:kept]
