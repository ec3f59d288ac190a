"""A forgotten `max_gap`, `time` or `key` is an error, and no right table is one."""

import math
import re
from unittest import mock

import hypothesis
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import read
from support.files import FilesTestCase
from support.tables import in_every_library, quietly
from tf_sliding import at
from tf_sliding._data.columns import column

PAIRS = at("v", [0, 1])
HOURS = pd.date_range("2024-03-29", periods=96, freq="h", tz="Europe/Paris")
DAYS = pd.date_range("2024-03-25", periods=12, tz="Europe/Paris")


def table(times, **columns):
    return pd.DataFrame({"t": times, "v": np.arange(len(times)), **columns})


def suggested(message):
    """Returns each `max_gap` of a message."""
    return [eval(text) for text in re.findall(r"max_gap=('\w+'|[\w.]*\w)", message)]


class Case(FilesTestCase):
    def makers(self, frame):
        """Yields the table's windows in memory and on disk, given the arguments."""
        path = self.feather(frame)
        yield lambda **arguments: tfs.from_table(frame, PAIRS, **arguments)
        yield lambda **arguments: tfs.from_files(path, PAIRS, **arguments)

    def refusal(self, cause, make, *given, **arguments):
        with self.assertRaisesRegex(ValueError, cause) as caught:
            make(*given, **arguments)
        return str(caught.exception)


class ForgottenMaxGapTest(Case):
    def test_even_steps_pass_with_time_and_without(self):
        for times in [
            HOURS,
            DAYS,
            DAYS.date,
            DAYS.strftime("%Y-%m-%d"),
            [day.isoformat() for day in DAYS],
            pd.date_range("2023-11-30", periods=9, freq="ME"),
            pd.date_range("2019", periods=9, freq="QS", tz="Asia/Tokyo"),
            pd.period_range("1999", periods=9, freq="Y"),
            pd.timedelta_range(0, periods=9, freq="7ms"),
            np.arange(5000, dtype=np.float32) / 10,
            np.arange(-100, 100) * 0.1,
            np.array([-120, 0, 120], np.int8),
            np.array([-(2**63), -1, 2**63 - 2]),
        ]:
            for make in self.makers(table(times)):
                with self.subTest(times=times[:2]):
                    self.assertLen(make(time="t"), len(times) - 1)
                    self.assertLen(make(), len(times) - 1)

    def test_each_series_has_a_step_and_a_measure_of_its_own(self):
        months = pd.date_range("2024", periods=5, freq="MS", tz="Europe/Paris")
        parts = [HOURS, DAYS, months, HOURS[::2]]
        keys = np.repeat(range(4), list(map(len, parts)))
        frame = table(parts[0].append(parts[1:]), k=keys)
        for make in self.makers(frame):
            self.assertLen(make(key="k", time="t"), len(frame) - 4)
            self.assertLen(make(key="k"), len(frame) - 4)

    def test_ties_are_passed_over(self):
        for make in self.makers(table([1, 1, 3, 3, 3, 5])):
            self.assertLen(make(time="t", allow_ties=True), 5)

    def test_lookback_needs_no_equal_steps(self):
        for make in self.makers(table([1, 2, 9])):
            self.assertLen(make(time="t", lookback=3), 2)

    def test_the_suggested_gap_ends_windows_at_the_holes_alone(self):
        months = pd.date_range("2020", periods=9, freq="ME")
        jitter = pd.to_timedelta([0, 3, -2, 4, 0, -5, 1, 2, -1], unit="ms")
        for times, max_gap, words in [
            (HOURS, "1h", "Most are 1 hour, but rows 4 and 5.* are 2 hours apart"),
            (DAYS, "1D", "Most are 1 day, but rows 4 and 5.* are 2 days apart"),
            (months, "1M", "Most are 1 month, but rows 4 and 5.* are 2 months apart"),
            (np.arange(9) * 5, 5, "Most are 5, but rows 4 and 5.* are 10 apart"),
            (np.arange(50, dtype=np.float32) / 10, 0.1, "rows 4 and 5"),
            (HOURS[:9] + jitter, "90min", "rows 4 and 5"),
            (
                np.arange(9) + jitter.total_seconds(),
                pytest.approx(1.5, 0.01),
                "rows 4 and 5",
            ),
        ]:
            frame = table(times).drop(index=5).reset_index(drop=True)
            whole = [[a, b] for a, b in zip(frame.v, frame.v[1:], strict=False)]
            for make in self.makers(frame):
                message = self.refusal(words, make, time="t")
                self.assertIn(f"cuts 1 of all {len(whole)} steps", message)
                gap, any_step = suggested(message)
                self.assertEqual(gap, max_gap)
                self.assertEqual(any_step, math.inf)
                cut = [pair for pair in whole if pair != [4, 6]]
                self.assertEqual(read(make(time="t", max_gap=gap)), cut)
                self.assertEqual(read(make(time="t", max_gap=any_step)), whole)

    def test_trading_days_get_the_longest_step_too(self):
        days = pd.bdate_range("2024-01-01", periods=60)
        make = next(self.makers(table(days)))
        message = self.refusal("cuts 0 of all 59", make, time="t")
        self.assertEqual(suggested(message), ["B", math.inf])
        make = next(self.makers(table(days.delete([10, 40]))))
        message = self.refusal("cuts 2 of all 57", make, time="t")
        self.assertEqual(suggested(message), ["B", "4D", math.inf])
        self.assertLen(make(time="t", max_gap="B"), 55)
        self.assertLen(make(time="t", max_gap="4D"), 57)

    @hypothesis.given(
        st.lists(st.lists(st.sampled_from([0, 2, 2, 2, 3]), max_size=7), min_size=1),
        st.integers(2, 5),
    )
    def test_steps_across_blocks(self, steps_by_series, block_rows):
        times = [np.cumsum([0, *steps]) for steps in steps_by_series]
        keys = np.repeat(range(len(times)), list(map(len, times)))
        rows = {"t": np.concatenate(times), "k": keys, "v": keys}
        arguments = {"key": "k", "time": "t", "allow_ties": True}
        with mock.patch.object(column, "BLOCK_ROWS", block_rows):
            if all(len(set(steps) - {0}) < 2 for steps in steps_by_series):
                self.assertLen(quietly(rows, at("v", 0), **arguments), len(keys))
            else:
                self.refusal("not equal", quietly, rows, at("v", 0), **arguments)


class ForgottenTimeTest(Case):
    def test_the_newest_row_first_in_any_library(self):
        texts = DAYS.strftime("%Y-%m-%d")
        for times in (DAYS, DAYS.date, texts, pd.Categorical(texts)):
            for rows in in_every_library(table(times)[::-1]):
                cause = "rows 0 and 1 have 2024-04-05.* Otherwise pass time='t'.$"
                self.refusal(cause, tfs.from_table, rows, PAIRS)
                self.assertEqual(read(tfs.from_table(rows, PAIRS, time="t"))[0], [0, 1])
                as_given = tfs.from_table(rows, PAIRS, time=False)
                self.assertEqual(read(as_given)[0], [11, 10])

    def test_a_file_in_the_wrong_order_is_told_to_convert(self):
        path = self.feather(table(DAYS)[::-1])
        self.refusal("time='t'.*convert_to_arrow", tfs.from_files, path, PAIRS)
        self.assertLen(tfs.from_files(path, PAIRS, time=False), 11)

    def test_series_that_take_turns_are_told_of_key_first(self):
        frame = table(DAYS[:3].repeat(2), shop=list("ABABAB"))
        for arguments in ({}, {"time": "t"}):
            self.refusal("key=.*allow_ties", tfs.from_table, frame, PAIRS, **arguments)
        windows = tfs.from_table(frame, PAIRS, key="shop")
        self.assertEqual(read(windows), [[0, 2], [2, 4], [1, 3], [3, 5]])

    def test_holes_are_told_of_max_gap(self):
        for make in self.makers(table(HOURS.delete(7))):
            message = self.refusal("rows 6 and 7.*time='t', and.*max_gap='1h'", make)
            self.assertLen(make(time="t", max_gap=suggested(message)[0]), 93)

    def test_an_index_counts(self):
        frame = pd.DataFrame({"v": range(12)}, DAYS)[::-1]
        self.refusal("rename_axis", tfs.from_table, frame, PAIRS)
        self.refusal("rename_axis", tfs.from_table, frame["v"], at(..., 0))
        self.refusal("rename_axis", tfs.from_table, {"v": frame["v"]}, PAIRS)
        self.refusal("time='day'", tfs.from_table, frame.rename_axis("day"), PAIRS)
        self.refusal("time='__index", tfs.from_files, self.feather(frame), PAIRS)
        self.assertLen(tfs.from_table(frame[::-1], PAIRS), 11)

    def test_other_date_columns_raise_no_alarm(self):
        unordered = DAYS[[3, 1, 2, 0]]
        for frame in [
            table(DAYS[:4], born=unordered),
            table(unordered, day=DAYS[:4].strftime("%Y-%m-%d")),
            table(DAYS[[5, 5, 5, 5]]),
            table(DAYS[:4].where([True, False, True, True])),
            table(DAYS[[0, 9, 1, 2]].where([True, False, True, True])),
            table([None, "2024-01", "2024-02", "2024-03"]),
            table(unordered.strftime("%Y%m%d")),
            table(["2024-01-05", "2024-01-01", "soon", "2024-01-02"]),
            table(unordered - DAYS[0]),
        ]:
            for make in self.makers(frame):
                self.assertLen(make(), 3)
        for make in self.makers(table(DAYS[[5, 5, 1, 1]], k=[0, 0, 1, 1])):
            self.assertLen(make(key="k"), 2)
        unreadable = table([object(), 1, "a", [2]])
        self.assertLen(tfs.from_table(unreadable, PAIRS), 3)

    def test_text_is_judged_by_its_first_hundred_values(self):
        texts = list(pd.date_range("2020", periods=101).strftime("%Y-%m-%d")[::-1])
        late = {"t": [None] * 500 + texts[:100] + ["unknown"], "v": range(601)}
        for rows in (late, pd.DataFrame(late), pl.DataFrame(late)):
            self.refusal("rows 500 and 501", tfs.from_table, rows, PAIRS)
        self.assertLen(tfs.from_table(table([*texts[:99], "unknown"]), PAIRS), 99)

    def test_dates_as_people_spell_them(self):
        days = pd.date_range("2024-04-25", periods=40)
        for spelling in ("%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d %H:%M", "%b %d, %Y"):
            texts = list(days.strftime(spelling))
            self.assertLen(tfs.from_table(table(texts), PAIRS), 39)
            rows = table(texts[::-1])
            for make in self.makers(rows):
                cause = "have 2024-06-03 and 2024-06-02.*time=False.*with its format"
                self.refusal(cause, make)
                self.assertLen(make(time=False), 39)
            rows["t"] = pd.to_datetime(rows["t"], format=spelling)
            self.assertEqual(read(tfs.from_table(rows, PAIRS, time="t"))[0], [39, 38])

    def test_either_order_of_day_and_month_may_show_that_the_rows_are_right(self):
        for texts in (
            ["30/01/2024", "31/01/2024", "01/02/2024"],
            ["01/11/2023", "01/12/2023", "01/01/2024"],  # Months, with the day first.
            ["11/01/2023", "12/01/2023", "01/01/2024"],
        ):
            self.assertLen(tfs.from_table(table(texts), PAIRS), 2)
            self.refusal("No `time`", tfs.from_table, table(texts[::-1]), PAIRS)
        for texts in (["2025", "2024", "2020"], ["1.14.2024", "13.2.2024", "1.1.2024"]):
            self.assertLen(tfs.from_table(table(texts), PAIRS), 2)

    def test_dates_that_cannot_be_compared(self):
        rows = table(["2024-01-01T00:00Z", "2024-01-02"])
        self.refusal("time=False.*without a zone", tfs.from_table, rows, PAIRS)

    def test_false_is_not_the_first_field(self):
        rows = ([3, 1, 2], [0, 1, 2])
        self.assertEqual(read(tfs.from_table(rows, at(1, 0), time=False)), [0, 1, 2])
        self.assertEqual(read(tfs.from_table(rows, at(1, 0), time=0)), [1, 2, 0])


class FlagsForFilesTest(Case):
    def test_a_sorted_copy_takes_flags_only_as_a_function(self):
        frame = table(DAYS[:6].repeat(2), k=[0, 1] * 6)
        frame.to_parquet(source := self.new_path(".parquet"))
        series = {"key": "k", "time": "t"}
        path = tfs.convert_to_arrow(source, self.new_path(".arrow"), **series)
        windows = tfs.from_files(path, PAIRS, **series)
        is_late = frame["t"] >= DAYS[4]
        self.refusal("sorted the rows", windows.where, targets=is_late)
        self.refusal("sorted the rows", windows.sample, 3, weights=is_late * 1.0)
        expected = tfs.from_table(frame, PAIRS, **series).where(targets=is_late)
        late = windows.where(targets=lambda t: t["t"] >= DAYS[4])
        self.assertEqual(read(late), read(expected))
        draws = windows.sample(3, weights=lambda t: t["v"] == 5)
        self.assertEqual(read(draws), [[5, 7]] * 3)

        in_order = tfs.convert_to_arrow(source, self.new_path(".arrow"), time="t")
        windows = tfs.from_files(in_order, at("v", 0), time=False)
        self.assertEqual(read(windows.where(anchors=is_late)), [8, 9, 10, 11])

    def test_a_function_gets_the_columns_of_all_files(self):
        files = [self.npy(np.arange(a, b)) for a, b in [(0, 3), (3, 3), (3, 6)]]
        windows = tfs.from_files(files, at(..., 0))
        self.assertEqual(read(windows.where(anchors=lambda t: t[...] > 3)), [4, 5])
        with self.assertRaisesRegex(KeyError, "no column 'v'"):
            windows.where(anchors=lambda t: t["v"] > 3)
        with self.assertRaisesRegex(TypeError, "only for files"):
            tfs.from_table([1], at(..., 0)).where(anchors=lambda t: t[...] > 3)

    def test_a_field_has_one_kind_in_all_files(self):
        first, *others = (
            self.npy(np.ones(2, kind)) for kind in ("M8[s]", "i8", "m8[s]")
        )
        for other in others:
            cause = f"in {other}, but dates in {first}"
            self.refusal(cause, tfs.from_files, [first, other], at(..., 0), time=False)
