"""Warns of series that would vanish unseen, as they have no window."""

from collections.abc import Callable

import numpy as np

from tf_sliding._runtime import warning
from tf_sliding._select.reads import Selection
from tf_sliding._table.choice import anchors
from tf_sliding._table.choice.choice import TableChoice


def warn_of_absent_series(
    choice: TableChoice, selection: Selection, describe_row: Callable[[int], str]
) -> None:
    """Warns once: that there is no window, or else that some series are too short."""
    layout = choice.layout
    if not layout.sorting.num_rows:
        return
    needed = choice.reach[1] - choice.reach[0] + 1
    begins = anchors.begins_of(layout.series_ends)
    first_runs = np.searchsorted(layout.run_ends, begins, side="right")
    longest = np.maximum.reduceat(np.diff(layout.run_ends, prepend=0), first_runs)
    short = np.flatnonzero(longest < needed)
    if not len(choice.anchors):
        cause = (
            f"Check `key` and `max_gap`. {_pad_advice(selection)}"
            if longest.max() < needed
            else "`lookback` or `dropna` dropped them all."
        )
        message = (
            f"The table has {layout.sorting.num_rows} rows but no windows. A window "
            f"needs {needed} rows, and the longest run has {longest.max()}. {cause}"
        )
    elif len(short):
        message = (
            f"{len(short)} of {len(begins)} series are too short for any window, "
            f"which needs {needed} rows with no gap. The first begins in "
            f"{describe_row(layout.sorting.row(begins[short[0]]))}, and its longest "
            f"run has {longest[short[0]]}. {_pad_advice(selection)}"
        )
    else:
        return
    warning.warn(message)


def _pad_advice(selection: Selection) -> str:
    unpadded = " and ".join(
        f"the offsets {read.offsets.lowest} to {read.offsets.highest} of "
        + ", ".join(map(str, read.fields))
        for read in selection.reads
        if read.required_reach != (0, 0)
    )
    advice = f"To get windows from short runs, give `pad=` to {unpadded}."
    if any(read.required_reach[1] > 0 for read in selection.reads):
        advice += " If you pad targets, leave the pads out of the loss with `mask`."
    return advice
