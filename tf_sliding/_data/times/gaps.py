"""Finds the steps of a time column that are longer than `max_gap`."""

import dataclasses
import datetime
from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.times import max_gap as max_gaps
from tf_sliding._runtime import validate

_DAYS_IN_A_MONTH = 365.25 / 12
LONGEST_STEP = 2**64 - 1
# Longer than any calendar, and short enough for NumPy's arithmetic on days.
_MOST_DAYS = 10**12


@dataclasses.dataclass(frozen=True)
class GapRule:
    """One or two readings of each row's time, and the test of the steps."""

    times: list[Array]
    # Takes `n + 1` successive entries of each reading, and tests their `n` steps.
    find: Callable[[list[Array]], Array]
    # Returns about how long a step may be, from some entries of the first reading.
    allowed: Callable[[Array], Any]
    # If the rule passes over weekends, marks the entries that lie on one.
    on_weekend: Callable[[Array], Array] | None = None


def rule(time: Column, max_gap: Any) -> GapRule:
    """Returns how to tell whether a step of `time` exceeds `max_gap`."""
    values = time.values
    if values.dtype.kind in "fiu":
        limit = validate.numeric_limit(max_gap, "max_gap", f"{time.name} is a number")
        if values.dtype.kind == "f":
            return GapRule(
                [values],
                lambda t: floats_exceed(t[0][:-1], t[0][1:], limit),
                lambda _: limit,
            )
        return _fixed_rule([values], limit)

    gap = max_gaps.parse(max_gap, time)
    tick = units.tick(values.dtype)
    if gap.unit == "nanoseconds":
        return _fixed_rule([values.view(np.int64)], gap.count // tick)
    if units.DAY % tick:
        unit = np.datetime_data(values.dtype)[0].replace("W", "D")
        values = values.astype(f"{values.dtype.kind}8[{unit}]")
    # A day across a clock change is one by either reading, so both must be long.
    readings = [time.wall_clock(), values] if time.wall_clock else [values]
    calendar = _Calendar(readings)
    if gap.unit == "days":
        return _fixed_rule(calendar.ticks, gap.count * calendar.day)
    if gap.unit == "months":
        return calendar.month_rule(gap.count)
    if gap.unit == "business days":
        return calendar.business_rule(min(gap.count, _MOST_DAYS))
    return calendar.offset_rule(gap.offset, time.zone)


class _Calendar:
    """Rules that depend on the date. The first reading is the wall clock."""

    def __init__(self, readings: list[Array]) -> None:
        self._dtype = readings[-1].dtype
        self.ticks = [
            r.astype(self._dtype, copy=False).view(np.int64) for r in readings
        ]
        self.day = units.DAY // units.tick(self._dtype)

    def month_rule(self, count: int) -> GapRule:
        month = self._by_date(lambda dates: dates.astype("M8[M]").view(np.int64))
        return GapRule(
            self.ticks[:1],
            lambda times: np.diff(month(times[0])) > count,
            lambda _: min(count, _MOST_DAYS) * _DAYS_IN_A_MONTH * self.day,
        )

    def business_rule(self, count: int) -> GapRule:
        def allowed(dates: Array) -> Array:
            days = np.busday_offset(dates, count, roll="backward") - dates
            most = LONGEST_STEP // self.day
            return np.minimum(
                np.maximum(days.view(np.int64), 0).astype(np.uint64), np.uint64(most)
            ) * np.uint64(self.day)

        allowed_at = self._by_date(allowed)
        return GapRule(
            self.ticks,
            lambda times: _all_exceed(times, allowed_at(times[0][:-1])),
            allowed_at,
            self._on_weekend,
        )

    def offset_rule(self, offset: Any, zone: datetime.tzinfo | None) -> GapRule:
        """A step fits if `t[i + 1] <= t[i] + offset`, as pandas works that out."""
        pandas = nw.dependencies.get_pandas()
        allowed_at = self._allowed_on_the_wall_clock(offset)

        def find(times: list[Array]) -> Array:
            wall, utc = times[0], times[-1]
            allowed = allowed_at(wall[:-1])
            gaps = _all_exceed([wall], allowed)
            if zone is None:
                return gaps
            # Only across a clock change can the zone make a difference.
            steps = np.flatnonzero(np.diff(wall - utc))
            befores, places = np.unique(utc[steps], return_inverse=True)
            sums = self._added(offset, befores.view(self._dtype), zone)[places]
            gaps[steps] = np.where(
                np.isnat(sums),
                # The clocks skip that time, or show it twice. Either reading may fit.
                gaps[steps] & (utc[steps + 1] - utc[steps] > allowed[steps]),
                utc[steps + 1].view(self._dtype) > sums,
            )
            return gaps

        skips_weekends = type(offset) is pandas.offsets.BusinessDay
        return GapRule(
            self.ticks, find, allowed_at, self._on_weekend if skips_weekends else None
        )

    def _allowed_on_the_wall_clock(self, offset: Any) -> Callable[[Array], Array]:
        tick = np.diff(np.arange(2).view(self._dtype))

        def in_ticks(steps: Array) -> Array:
            ticks: Array = np.maximum(steps // tick, 0)
            return ticks.astype(np.uint64)

        def allowed_at(ticks: Array) -> Array:
            distinct, places = np.unique(ticks, return_inverse=True)
            times = distinct.view(self._dtype)
            return in_ticks(self._added(offset, times) - times)[places]

        if isinstance(offset, nw.dependencies.get_pandas().offsets.BusinessHour):
            return allowed_at
        # Most offsets move all of a day alike, or to one time, which spares work.
        dates = self._dates()
        evenings = dates + np.timedelta64(units.DAY // 1000 - 1, "us")
        sums, evening_sums = self._added(offset, dates), self._added(offset, evenings)
        if (sums - dates == evening_sums - evenings).all():
            return self._by_date(lambda _: in_ticks(sums - dates))
        if (sums == evening_sums).all():
            sum_at = self._by_date(lambda _: sums)
            return lambda ticks: in_ticks(sum_at(ticks) - ticks.view(self._dtype))
        return allowed_at

    @staticmethod
    def _added(offset: Any, times: Array, zone: datetime.tzinfo | None = None) -> Array:
        """Adds `offset` to each time. With a `zone`, they are in UTC, or NaT."""
        pandas = nw.dependencies.get_pandas()
        dtype = np.result_type(times.dtype, "M8[us]")
        index = pandas.DatetimeIndex(times.astype(dtype))

        def add(time: Any) -> Any:
            try:
                return (time + offset).asm8
            except Exception:  # pytz's errors share no narrower class with pandas'.
                if zone is None:
                    raise
                return np.datetime64("NaT", "us")

        # One by one, since a whole index ignores some arguments of some offsets.
        each = index.tz_localize("UTC").tz_convert(zone) if zone else index
        return np.array(list(map(add, each)), dtype)

    def _on_weekend(self, ticks: Array) -> Array:
        return ~np.is_busday((ticks // self.day).view("M8[D]"))

    def _dates(self) -> Array:
        """Returns the dates of the rows, or all from the first to the last if fewer."""
        wall = self.ticks[0]
        first, last = wall.min() // self.day, wall.max() // self.day
        if last - first < len(wall):
            return np.arange(first, last + 1).view("M8[D]")
        return np.unique(wall // self.day).view("M8[D]")

    def _by_date(self, function: Callable[[Array], Array]) -> Callable[[Array], Array]:
        """Works `function` out once for each date, and returns its look-up by time."""
        dates = self._dates()
        table, days = function(dates), dates.view(np.int64)
        if days[-1] - days[0] < len(days):
            return lambda ticks: table.take(ticks // self.day - days[0])
        return lambda ticks: table.take(np.searchsorted(days, ticks // self.day))


def _fixed_rule(readings: list[Array], limit: float) -> GapRule:
    longest = np.uint64(min(limit, LONGEST_STEP))
    return GapRule(
        readings, lambda times: _all_exceed(times, longest), lambda _: longest
    )


def _all_exceed(readings: list[Array], limit: Array | np.uint64) -> Array:
    gaps = np.ones(len(readings[0]) - 1, bool)
    for times in readings:
        # Unsigned, as the step between two int64 times may not fit one. A wall
        # clock may also go back.
        gaps &= (times[1:] > times[:-1]) & (np.diff(times.astype(np.uint64)) > limit)
    return gaps


def floats_exceed(before: Array, after: Array, limit: float) -> Array:
    """Marks the steps between floats that are too long, even allowing for rounding."""
    # The rule of `IsGap` in cc/core/geometry/boundaries.h. A test holds them equal.
    slack = np.minimum(rounding(before, after), limit / 2)
    gaps: Array = lengths(before, after) > limit + slack
    return gaps


def lengths(before: Array, after: Array) -> Array:
    """Returns the steps between numbers, or at most 0 for those that go back."""
    if before.dtype.kind == "f":
        with np.errstate(all="ignore"):
            return np.asarray(after.astype(np.float64) - before)
    # Floats would round large times, and an int64 may not hold their difference.
    forward: Array = np.subtract(after, before, dtype=np.uint64, casting="unsafe")
    forward[after < before] = 0
    return forward


def rounding(before: Array, after: Array) -> Array:
    """Returns how far off a step may be: for floats, two units in the last place."""
    if before.dtype.kind != "f":
        return np.zeros(len(before))
    with np.errstate(all="ignore"):
        unit: Array = np.spacing(np.maximum(abs(before), abs(after)))
    return 2 * np.nan_to_num(unit.astype(np.float64), posinf=0)
