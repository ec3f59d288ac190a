"""Finds time gaps block by block, and warns if `max_gap` seems set too tight."""

import math
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.times.gaps import GapRule, lengths
from tf_sliding._runtime import warning

# A step within this share of `max_gap` is close to it.
_CLOSE = 0.05
# Enough steps of a block to tell the usual one.
_SAMPLE_SIZE = 101


class GapFinder:
    """Applies the rule of one `max_gap` to all blocks of a table, or of its files."""

    def __init__(self, max_gap: Any) -> None:
        self._max_gap = max_gap
        self._name = ""
        self._kind = ""
        self._has_weekends = False
        self._least_excess = math.inf
        # For each block, the lengths of some steps, and what the rule allows them.
        self._samples: list[Array] = [np.empty((2, 0))]

    def find(
        self, time: Column, rule: GapRule, readings: list[Array], new_series: Array
    ) -> Array:
        """Tests the steps of a block. `new_series` marks those that do not count."""
        gaps = rule.find(readings) & ~new_series
        self._name, self._kind = time.name, time.values.dtype.kind
        sample = np.arange(0, len(gaps), len(gaps) // _SAMPLE_SIZE + 1)
        sample = sample[~new_series[sample]]
        steps = np.append(sample, np.flatnonzero(gaps))
        before, after = readings[0][steps], readings[0][steps + 1]
        measures = np.empty((2, len(steps)))
        with np.errstate(all="ignore"):
            measures[0], measures[1] = lengths(before, after), rule.allowed(before)
            excess = np.subtract(*measures[:, len(sample) :]).min(initial=math.inf)
        self._least_excess = min(self._least_excess, excess)
        self._samples.append(measures[:, : len(sample)].copy())
        if rule.on_weekend:
            self._has_weekends |= bool(rule.on_weekend(np.append(before, after)).any())
        return gaps

    def warn_of_doubts(self) -> None:
        """Warns once if windows may be lost to rounding, or to a missing zone."""
        zone_cure = (
            "If the column holds local times in UTC, give it their zone: "
            f"pandas.to_datetime(table[{self._name}], utc=True).dt.tz_convert(zone)."
        )
        if self._has_weekends:
            message = (
                f"max_gap={self._max_gap!r} passes over weekends, but {self._name} has "
                "rows on a Saturday or a Sunday, so gaps may be found in the wrong "
                f"places. {zone_cure} If the rows really include weekends, pass "
                "max_gap='1D'."
            )
        elif usual := self._usual_step_if_tight():
            cure = f"To allow for rounding and jitter, pass max_gap={1.5 * usual:.4g}."
            if self._kind in "mM":
                cure = "If the steps just vary, allow a longer gap."
            if self._kind == "M":
                cure = f"{zone_cure} {cure}"
            message = (
                f"The usual step of {self._name} is about as long as "
                f"max_gap={self._max_gap!r}, and some steps exceed it by less than "
                f"{_CLOSE:.0%}. They count as gaps, so the windows across them are "
                f"lost. {cure}"
            )
        else:
            return
        warning.warn(message)

    def _usual_step_if_tight(self) -> float | None:
        samples = np.concatenate(self._samples, axis=1)
        if self._least_excess == math.inf or not samples.size:
            return None
        step, allowed = np.median(samples, axis=1).tolist()
        margin = _CLOSE * allowed
        is_tight = abs(step - allowed) <= margin and self._least_excess < margin
        return float(step) if is_tight else None
