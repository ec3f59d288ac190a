"""The rule that all steps of a series are equal, by one measure or another."""

from collections.abc import Callable

import numpy as np

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.times import gaps
from tf_sliding._data.times.timeline import Timeline

# Returns the length of each step, or at most 0 for one that does not go forward.
Measure = Callable[[Column], Array]


def elapsed(time: Column) -> Array:
    """Measures in nanoseconds, or in the column's own unit if it holds numbers."""
    values, tick = time.values, 1
    if values.dtype.kind in "mM":
        values, tick = values.view(np.int64), units.tick(values.dtype)
    return gaps.lengths(values[:-1], values[1:]) * float(tick)


def on_the_wall_clock(time: Column) -> Array:
    """Measures likewise, but a day across a clock change is one day."""
    return elapsed(Column(time.name, time.local()))


def in_months(time: Column) -> Array:
    """Measures dates in months, and ignores their days."""
    if time.values.dtype.kind != "M":
        return elapsed(time)
    return np.diff(time.local().astype("M8[M]").view(np.int64)).astype(np.float64)


def first_fault(timeline: Timeline, *, strict: bool = False) -> int | None:
    """Returns the place of a step that shows its series to be uneven, if any does.

    Ties are passed over, unless `strict`. Then rows may lack a time, and such a row
    may take up a step or not.
    """
    faults = np.zeros(len(timeline.series_ends), np.int64)
    suspects = np.arange(len(faults))
    for by_row in (False, True) if strict else (False,):
        for measure in (elapsed, on_the_wall_clock, in_months):
            if not len(suspects):
                return None
            found = _first_faults(timeline, measure, strict, by_row, suspects[-1])
            suspects = suspects[found[suspects] >= 0]
            # The measure that fits for longest is the one that was meant.
            faults = np.maximum(faults, found)
    return int(faults[suspects[0]]) if len(suspects) else None


def _first_faults(
    timeline: Timeline, measure: Measure, strict: bool, by_row: bool, last_series: int
) -> Array:
    """Returns, by series, where a step first differs from its first one, or -1."""
    faults = np.full(len(timeline.series_ends), -1)
    # The length of each series' first step, and its rounding.
    firsts = np.full((2, len(faults)), np.nan)
    for steps in timeline:
        lengths = measure(steps.time)
        if by_row:
            lengths /= np.diff(steps.places)
        counted = steps.within if strict else steps.moves
        # A step just like the one before it adds nothing, and most are.
        is_new = counted.copy()
        is_new[1:] &= (lengths[1:] != lengths[:-1]) | ~counted[:-1]
        new = np.flatnonzero(is_new)
        places, lengths, values = steps.places[new], lengths[new], steps.time.values
        slack = gaps.rounding(values[new], values[new + 1])
        series = timeline.series_of(places)
        heads = (np.diff(series, prepend=-1) > 0) & np.isnan(firsts[0, series])
        firsts[:, series[heads]] = lengths[heads], slack[heads]
        first, first_slack = firsts[:, series]
        with np.errstate(invalid="ignore"):
            differs = abs(lengths - first) > np.maximum(slack, first_slack)
        is_fault = (differs | (lengths <= 0)) & (faults[series] < 0)
        faulty, earliest = np.unique(series[is_fault], return_index=True)
        faults[faulty] = places[is_fault][earliest]
        if faults[last_series] >= 0:
            break
    return faults
