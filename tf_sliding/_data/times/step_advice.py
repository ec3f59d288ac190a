"""Says how the steps of a series differ, and which `max_gap` would suit them."""

import dataclasses
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import BLOCK_ROWS, Array, Column
from tf_sliding._data.times import equal_steps, gaps
from tf_sliding._data.times.timeline import Timeline

# NumPy's name for a unit, that of `max_gap`, and the word.
_UNITS = [
    ("D", "D", "day"),
    ("h", "h", "hour"),
    ("m", "min", "minute"),
    ("s", "s", "second"),
    ("ms", "ms", "millisecond"),
    ("us", "us", "microsecond"),
    ("ns", "ns", "nanosecond"),
]


@dataclasses.dataclass(frozen=True)
class _Sample:
    """Some steps of one series, by one measure."""

    measure: equal_steps.Measure
    # The places before and after each step.
    places: Array
    lengths: Array
    slack: Array

    @property
    def usual(self) -> float:
        return float(np.quantile(self.lengths, 0.5, method="lower"))

    def fit(self) -> float:
        return float((self.lengths == self.usual).mean() * (self.lengths > 0).all())

    def first_other(self) -> int:
        distances = abs(self.lengths - self.usual)
        # Rather a hole than the jitter before it, and rather jitter than rounding.
        for least in (self.usual / 2, self.slack):
            if (distances > least).any():
                return int((distances > least).argmax())
        return int(distances.argmax())


def explain(
    timeline: Timeline, fault: int, name_rows: Callable[[int, int], str]
) -> str:
    """Returns the message for the series whose step at the place `fault` differs."""
    time, sample = _sample(timeline, fault)
    in_months = sample.measure is equal_steps.in_months
    other = sample.first_other()
    usual, found = (
        _in_words(length, time, in_months)
        for length in (sample.usual, sample.lengths[other])
    )
    candidates = _candidates(sample.usual, time, in_months)
    cuts = {max_gap: _count_gaps(timeline, max_gap) for max_gap in candidates}
    max_gap = min(cuts, key=cuts.__getitem__)
    total = sum(int(steps.within.sum()) for steps in timeline)
    holidays = ""
    if max_gap == "B" and cuts[max_gap]:
        longest = max(
            equal_steps.on_the_wall_clock(steps.time)[steps.within].max(initial=0)
            for steps in timeline
        )
        holidays = (
            " If those are holidays, pass the longest step, "
            f"max_gap='{math.ceil(longest / units.DAY)}D', which cuts none."
        )
    return (
        f"The steps of {time.name} are not equal. Most are {usual}, but "
        f"{name_rows(*sample.places[:, other])} are {found} apart. Pass "
        f"max_gap={max_gap!r} to end windows at longer steps, which cuts "
        f"{cuts[max_gap]} of all {total} steps.{holidays} Or pass max_gap=math.inf to "
        "let windows cross any step."
    )


def _sample(timeline: Timeline, fault: int) -> tuple[Column, _Sample]:
    """Returns the block of `fault`, and the steps near it by their best measure."""
    series = timeline.series_of(fault)
    reached = itertools.takewhile(lambda s: s.places[0] < fault + BLOCK_ROWS, timeline)
    near = [
        (steps, steps.moves & (timeline.series_of(steps.places[1:]) == series))
        for steps in reached
        if steps.places[-1] > fault - BLOCK_ROWS
    ]
    time = next(steps.time for steps, _ in near if steps.places[-1] > fault)

    def measured(measure: equal_steps.Measure) -> Array:
        return np.concatenate([measure(steps.time)[chosen] for steps, chosen in near])

    places = np.hstack([[s.places[:-1][c], s.places[1:][c]] for s, c in near])
    slack = measured(lambda t: gaps.rounding(t.values[:-1], t.values[1:]))
    measures = [equal_steps.elapsed, equal_steps.on_the_wall_clock]
    if time.values.dtype.kind == "M":
        measures.insert(0, equal_steps.in_months)
    samples = (_Sample(each, places, measured(each), slack) for each in measures)
    return time, max(samples, key=_Sample.fit)


def _candidates(usual: float, time: Column, in_months: bool) -> list[Any]:
    """Returns the usual step, and what would allow for jitter or for weekends."""
    kind = time.values.dtype.kind
    if in_months:
        return [f"{usual:.0f}M"]
    if kind in "iu":
        return [int(usual), int(1.5 * usual)]
    if kind == "f":
        return [float(f"{length:.4g}") for length in (usual, 1.5 * usual)]
    tick = max(tick for tick in units.NANOSECONDS.values() if tick <= usual)
    rounded = float(f"{usual / tick:.2g}") * tick
    counts = map(_in_largest_unit, (usual, 1.5 * rounded))
    candidates = [f"{count}{unit}" for count, unit, _ in counts]
    is_daily = kind == "M" and abs(usual / units.DAY - 1) < 0.05
    if is_daily and np.is_busday(time.local().astype("M8[D]")).all():
        candidates.append("B")
    return candidates


def _count_gaps(timeline: Timeline, max_gap: Any) -> int:
    rules = ((gaps.rule(steps.time, max_gap), steps.within) for steps in timeline)
    return sum(int((rule.find(rule.times) & within).sum()) for rule, within in rules)


def _in_words(length: float, time: Column, in_months: bool) -> str:
    kind = time.values.dtype.kind
    if kind not in "mM":
        return str(time.values.dtype.type(length) if kind == "f" else int(length))
    count, word = int(length), "month"
    if not in_months:
        count, _, word = _in_largest_unit(length)
    return f"{count} {word}{'' if count == 1 else 's'}"


def _in_largest_unit(nanoseconds: float) -> tuple[int, str, str]:
    whole = round(nanoseconds)
    return next(
        (whole // units.NANOSECONDS[name], unit, word)
        for name, unit, word in _UNITS
        if whole % units.NANOSECONDS[name] == 0
    )
