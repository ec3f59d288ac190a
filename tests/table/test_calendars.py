"""`max_gap` by the calendar, against pandas' own offsets."""

import datetime
import itertools

import hypothesis
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import Dataset, read
from support.tables import in_every_library, quietly
from tf_sliding import at

offsets = pd.offsets
NEW_YORK = "America/New_York"
ZONES = [
    None,
    "UTC",
    NEW_YORK,
    "America/Santiago",
    "Australia/Lord_Howe",
    "Africa/Cairo",
]
# Shortly before clock changes, a leap day and a year's end.
STARTS = ["2024-02-26", "2024-03-07", "2024-04-03", "2024-04-23", "2024-09-04"]
STARTS += ["2024-10-02", "2024-10-29", "1969-12-27", "2040-10-31"]
OFFSETS = [
    offsets.BDay(),
    offsets.BDay(normalize=True),
    offsets.BDay(offset=datetime.timedelta(hours=1)),
    offsets.BusinessHour(),
    offsets.BusinessHour(9),
    offsets.CustomBusinessDay(holidays=["2024-02-29", "2024-03-11"]),
    offsets.MonthBegin(),
    offsets.BMonthEnd(),
    offsets.Week(weekday=2),
    offsets.Week(),
    pd.DateOffset(),
    pd.DateOffset(hours=1),
    pd.DateOffset(2, hours=12),
    pd.DateOffset(days=1),
    pd.DateOffset(days=1, hours=1),
    pd.DateOffset(days=1, hour=9),
    pd.DateOffset(months=1),
]


def steps_kept(times, max_gap):
    table = {"t": times, "v": range(len(times))}
    return kept_in(table, max_gap)


def kept_in(table, max_gap):
    return [
        v for v, _ in read(quietly(table, at("v", [0, 1]), time="t", max_gap=max_gap))
    ]


def fits_by_either_clock(before, after, offset):
    wall = before.tz_localize(None)
    allowed = (wall + offset) - wall
    return min(after.tz_localize(None) - wall, after - before) <= allowed


def fits_for_pandas(before, after, offset):
    try:
        return after <= before + offset
    except ValueError:  # The clocks skip the sum, or show it twice.
        return fits_by_either_clock(before, after, offset)


@st.composite
def columns_of_times(draw, hours):
    steps = draw(st.lists(st.sampled_from(hours), min_size=3, max_size=12))
    first = pd.Timestamp(draw(st.sampled_from(STARTS)), tz="UTC")
    first += pd.Timedelta(hours=draw(st.integers(0, 23)))
    times = pd.Series(first + pd.to_timedelta(np.cumsum([0, *steps]), "h"))
    unit = draw(st.sampled_from(["s", "ms", "us", "ns"]))
    return times.dt.tz_convert(draw(st.sampled_from(ZONES))).dt.as_unit(unit)


class CalendarTest(tf.test.TestCase):
    def assert_kept(self, times, max_gap, expected):
        for table in in_every_library(
            pd.DataFrame({"t": times, "v": range(len(times))})
        ):
            self.assertEqual(kept_in(table, max_gap), expected, type(table))

    @hypothesis.given(
        columns_of_times(
            [1, 23, 24, 24, 25, 48, 71, 72, 73, 96, 167, 168, 169, 24 * 29]
        ),
        st.sampled_from(
            [
                ("D", pd.DateOffset(days=1)),
                ("3d", pd.DateOffset(days=3)),
                ("W", pd.DateOffset(weeks=1)),
                ("1B", offsets.BDay()),
                ("2b", offsets.BDay(2)),
                (offsets.Day(2), pd.DateOffset(days=2)),
            ]
        ),
    )
    def test_days_fit_by_either_clock(self, times, gaps):
        max_gap, offset = gaps
        steps = enumerate(itertools.pairwise(times))
        kept = [i for i, step in steps if fits_by_either_clock(*step, offset)]
        self.assert_kept(times, max_gap, kept)

    @hypothesis.given(
        columns_of_times([1, 1, 2, 17, 23, 24, 24, 25, 65, 71, 72, 73, 168, 24 * 29]),
        st.sampled_from(OFFSETS),
    )
    def test_offsets_against_pandas(self, times, offset):
        steps = enumerate(itertools.pairwise(times))
        kept = [i for i, step in steps if fits_for_pandas(*step, offset)]
        self.assert_kept(times, offset, kept)

    def test_each_offset_across_each_clock_change(self):
        for first in ("2024-03-08T14:00Z", "2024-11-01T14:00Z"):
            hours = pd.date_range(first, periods=84, freq="h").tz_convert(NEW_YORK)
            steps = list(itertools.combinations(hours[::2].union(hours[38:42]), 2))
            table = {
                "t": pd.DatetimeIndex([time for step in steps for time in step]),
                "k": np.arange(2 * len(steps)) // 2,
            }
            for offset in OFFSETS:
                windows = quietly(
                    table, at("k", [0, 1]), key="k", time="t", max_gap=offset
                )
                self.assertEqual(
                    (windows.positions() // 2).tolist(),
                    [
                        i
                        for i, step in enumerate(steps)
                        if fits_for_pandas(*step, offset)
                    ],
                    offset,
                )

    def test_an_hour_is_no_day(self):
        for texts, offset in [
            (
                ["2024-03-08T16:00-05:00", "2024-03-11T10:00-04:00"],
                offsets.BusinessHour(),
            ),
            (
                ["2024-11-03T01:00-04:00", "2024-11-03T02:00-05:00"],
                pd.DateOffset(hours=1),
            ),
        ]:
            self.assertEqual(steps_kept(texts, offset), [])
            self.assert_kept(
                pd.to_datetime(texts, utc=True).tz_convert(NEW_YORK), offset, []
            )

    def test_a_fixed_offset_may_have_any_name(self):
        days = pd.bdate_range("2024-07-01", periods=12) + pd.Timedelta(hours=23)
        for hours, name in [(1, "CET"), (8, "+08"), (-5, "Japan"), (2, "+03:00")]:
            zone = datetime.timezone(datetime.timedelta(hours=hours), name)
            times = days.tz_localize(zone)
            for column in (times, pd.Series(times), list(times), pd.Categorical(times)):
                self.assertEqual(steps_kept(column, "B"), list(range(11)), name)

    @hypothesis.given(
        columns_of_times(
            [1, 5, 24, 24 * 3, 24 * 28, 24 * 31, 24 * 59, 24 * 92, 24 * 380]
        ),
        st.sampled_from([("M", 1), ("2MS", 2), ("qe", 3), ("1Y", 12), ("0M", 0)]),
    )
    def test_months_against_pandas(self, times, gaps):
        max_gap, count = gaps
        months = times.dt.tz_localize(None).dt.to_period("M").array.asi8
        self.assert_kept(
            times, max_gap, np.flatnonzero(np.diff(months) <= count).tolist()
        )

    def test_a_month_begins_at_midnight_in_the_zone(self):
        for year in (2024, 2040):
            edge = pd.Timestamp(f"{year}-08-01", tz=NEW_YORK)
            times = edge + pd.to_timedelta([-2, -1, 0, 1], "s")
            self.assert_kept(times, "0M", [0, 2])

    def test_monthly_rows_in_every_form(self):
        text = ["2020-01", "2020-02", "2020-04", "2020-05"]
        periods = pd.PeriodIndex(text, freq="M")
        ends = pd.DatetimeIndex(text) + offsets.MonthEnd()
        for times in (
            text,
            ends,
            periods,
            list(periods),
            pd.Categorical(periods),
            np.array(text, "M8[M]"),
        ):
            for max_gap in ("1M", "MS", "me", np.timedelta64(1, "M")):
                self.assertEqual(steps_kept(times, max_gap), [0, 2])
        self.assertEqual(steps_kept(text, offsets.MonthBegin()), [0, 2])
        selected = tfs.from_table({"t": periods}, at("t", 0), time=False)
        self.assertEqual(read(selected)[0], pd.Timestamp("2020-01-01").value)

    def test_the_frequency_of_an_index_is_its_gap(self):
        indexes = [
            pd.period_range("2020-01-01", periods=6, freq=freq)
            for freq in ("h", "D", "W", "M", "2M", "Q", "Q-MAR", "Y")
        ]
        indexes += [
            pd.date_range("2020-10-28", periods=6, freq=freq, tz=NEW_YORK)
            for freq in ("90min", "D", "B", "W", "MS", "ME", "SME", "BQE", "YS", "bh")
        ]
        for index in indexes:
            with self.subTest(index.freqstr):
                self.assertEqual(steps_kept(index.delete(3), index.freq), [0, 1, 3])

    def test_a_weekend_is_no_gap(self):
        days = ["2024-05-02", "2024-05-03", "2024-05-06", "2024-05-08"]
        for times in (days, np.array(days, "M8[D]"), pl.Series(days).str.to_date()):
            self.assertEqual(steps_kept(times, "1B"), [0, 1])
            self.assertEqual(steps_kept(times, offsets.BDay()), [0, 1])

    def test_a_day_fits_by_either_clock(self):
        for times in (
            pd.date_range("2024-03-08", periods=5, tz="UTC").tz_convert(NEW_YORK),
            pd.date_range("2024-09-06", periods=5).tz_localize(
                "America/Santiago", nonexistent="shift_forward"
            ),
            pd.date_range("2040-11-02", periods=5, tz=NEW_YORK),
        ):
            self.assert_kept(times, "1D", [0, 1, 2, 3])

    def test_zones_with_no_name(self):
        zone = datetime.timezone(datetime.timedelta(hours=-5))
        times = pd.DatetimeIndex(["2024-01-31T23:00", "2024-02-01T01:00"], tz=zone)
        for column in (times, pa.array(times)):
            self.assertEqual(steps_kept(column, "0M"), [])

    def test_spellings(self):
        weeks = np.array([0, 1, 3], "M8[W]")
        for max_gap in (
            "1W",
            "w",
            "7d",
            "168H",
            "10080 MIN",
            "604800S",
            "604800000ms",
            "5B",
        ):
            self.assertEqual(steps_kept(weeks, max_gap), [0], max_gap)
        self.assertEqual(steps_kept(np.array([0, 1, 3], "M8[h]"), "h"), [0])
        self.assertEqual(steps_kept(np.array([0, 1, 3], "m8[W]"), "W"), [0])
        for unit in "BMW":
            self.assertEqual(steps_kept(weeks, "9" * 30 + unit), [0, 1])
        for times, max_gap, message in [
            *(
                (weeks, text, f"ambiguous, got '{text}'")
                for text in ("1m", "5Ms", "mS")
            ),
            (weeks, "W-SUN", "needs a unit.*'W-SUN'"),
            (weeks, offsets.MonthEnd(-1), "at least 0"),
            (weeks, pd.Timedelta(-1), "at least 0"),
            (weeks - weeks[0], "1M", "'t' holds durations"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                steps_kept(times, max_gap)

    def test_text_that_would_be_misread_is_refused(self):
        for text in (
            "2013-01-01T06:30.5",
            "2013-01-01T06.5",
            "2013-01-01T0630,5",
            "2013-01-01T06:30+01.5",
            "2013-01-31-05:00",
            "2013-01-31+05",
            "20130131123",
        ):
            with (
                self.subTest(text),
                self.assertRaisesRegex(
                    ValueError, "'t' has '2013.* in row 1, which is not"
                ),
            ):
                steps_kept(["2012-01-01", text], "1D")
        for text in ("20130131T0630", "2013-W05-4 06:30:00,0", "2013-01-31_06:30"):
            self.assertEqual(steps_kept(["2013-01-31T06:29", text], "1min"), [0])
            self.assertEqual(steps_kept(["2013-01-31T06:29", text], "59s"), [])

    def test_rounding_hides_no_missing_row(self):
        times = (2**22 + np.array([0, 1, 2, 4, 5])).astype(np.float32)
        self.assertEqual(steps_kept(times, 1), [0, 1, 3])
        slide = tfs.windows(at(..., [0, 1]), time=..., max_gap=1)
        self.assertLen(read(Dataset.from_tensor_slices(times).apply(slide)), 3)
