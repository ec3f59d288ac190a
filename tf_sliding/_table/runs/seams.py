"""Tells whether the times of one file go on in the next."""

import dataclasses

import numpy as np

from tf_sliding._data.times import equal_steps, gaps, times
from tf_sliding._data.times.timeline import Steps, Timeline
from tf_sliding._table.runs.layout import Boundaries


def first_crossed(
    timeline: Timeline, seams: list[int], boundaries: Boundaries
) -> tuple[int, int] | None:
    """Returns the rows around the first of `seams` that a series seems to cross."""
    if not seams:
        return None
    ends = np.setdiff1d(timeline.series_ends, seams)
    try:
        for steps in dataclasses.replace(timeline, series_ends=ends):
            # A block lies in one file, but for the row before it.
            files = timeline.series_of(steps.places[:2])
            if files[0] != files[-1] and _goes_on(steps, boundaries):
                return steps.places[0], steps.places[1]
    except times.UnlikeTimesError:
        pass
    return None


def _goes_on(steps: Steps, boundaries: Boundaries) -> bool:
    """Whether the first step goes forward, and is no gap."""
    time = steps.time
    if not (steps.within[0] and time.values[1] > time.values[0]):
        return False
    if boundaries.has_gaps:
        rule = gaps.rule(times.take(time, slice(2)), boundaries.max_gap)
        return not rule.find(rule.times)[0]
    if not boundaries.needs_equal_steps or not steps.moves[1:].any():
        return True
    # With no `max_gap`, a gap is a step longer than the series' own.
    rows = np.array([0, 1, steps.moves[1:].argmax() + 2])
    three = times.take(time, rows)
    seam, usual = equal_steps.elapsed(three)
    timeline = Timeline(lambda: iter([three]), np.array([3]))
    return seam < usual or equal_steps.first_fault(timeline) is None
