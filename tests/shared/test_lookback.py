"""`lookback` and pads at one end, alike in streams, tables and files."""

import datetime
import warnings
from unittest import mock

import hypothesis
import numpy as np
import pandas as pd
import polars as pl
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model, saved_state
from support.elements import (
    ERROR,
    Dataset,
    outcomes,
    read,
    rows_or_chunks,
    with_options,
)
from support.files import FilesTestCase
from support.tables import quietly, warnings_of
from tf_sliding import at
from tf_sliding._data.columns import column


def stream(table, select, **arguments):
    return Dataset.from_tensor_slices(table).apply(tfs.windows(select, **arguments))


@pytest.mark.sanitized
class SameWindowsTest(FilesTestCase):
    def in_every_way(self, table, select, **arguments):
        table = {name: np.asarray(values) for name, values in table.items()}
        with warnings.catch_warnings(action="ignore"):
            return [
                stream(table, select, **arguments),
                tfs.from_table(table, select, **arguments),
                tfs.from_files(self.records(table), select, **arguments),
            ]

    @hypothesis.given(
        model.with_limits(model.cases() | model.cases_in_turns()),
        st.booleans(),
        st.sampled_from([None, 4]),
        st.integers(1, 4),
    )
    def test_streams_against_the_model(self, case, chunked, shuffle_rows, batch):
        rows = rows_or_chunks(case.columns(), chunked, [3, 0, 7])
        slide = tfs.windows(
            case.select(),
            chunked=chunked,
            open_keys=1,
            shuffle_rows=shuffle_rows,
            **case.arguments,
        )
        windows, expected = rows.apply(slide), case.windows()
        self.assertIn(
            windows.cardinality(), (len(expected), tf.data.UNKNOWN_CARDINALITY)
        )
        if shuffle_rows:
            self.assertCountEqual(read(windows), expected)
        else:
            self.assertEqual(read(windows.batch(batch)), model.batches(expected, batch))

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 3)
    @hypothesis.given(model.with_limits(model.cases_in_turns()))
    def test_open_keys_give_each_key_the_windows_of_a_table(self, case):
        arguments = case.arguments | {"key": "key", "start": None}
        table = quietly(case.columns(), case.select(), **arguments)
        windows = stream(case.columns(), case.select(), open_keys=4, **arguments)
        self.assertCountEqual(read(windows), read(table))

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(model.with_limits(model.cases()), st.booleans())
    def test_files_in_small_blocks_against_the_model(self, case, cover):
        case.arguments["cover"] = cover
        hypothesis.assume(all("text" not in str(field) for field, _, _ in case.reads))
        hypothesis.assume(case.rows)
        columns = case.columns()
        columns = {
            k: v.astype(bytes) if v.dtype == object else v for k, v in columns.items()
        }
        with mock.patch.object(column, "BLOCK_ROWS", 4), warnings_of():
            windows = tfs.from_files(
                [self.records(columns)] * 2, case.select(), join=False, **case.arguments
            )
        self.assertEqual(read(windows.batch(5)), model.batches(2 * case.windows(), 5))

    def test_the_table_of_the_manual(self):
        table = {"t": [0, 6, 12, 13], "v": range(4)}
        for select, arguments, expected in [
            (
                at("v", range(-2, 1), pad=-1),
                {"lookback": 7},
                [[-1, -1, 0], [-1, 0, 1], [-1, 1, 2], [1, 2, 3]],
            ),
            (
                at("v", [-2, 0], pad="edge"),
                {"lookback": 6},
                [[0, 0], [0, 1], [1, 2], [2, 3]],
            ),
            (at("v", [-2, 0]), {"lookback": 7}, [[1, 3]]),
            (
                at("v", [-1, 0, 1], pad=("edge", None)),
                {},
                [[0, 0, 1], [0, 1, 2], [1, 2, 3]],
            ),
            (at("v", [-1, 0, 1], pad=(None, 9)), {}, [[0, 1, 2], [1, 2, 3], [2, 3, 9]]),
        ]:
            arguments |= {"time": "t", "max_gap": np.inf}
            for windows in self.in_every_way(table, select, **arguments):
                self.assertEqual(read(windows), expected)

    def test_times_of_every_type_up_to_their_limits(self):
        most, history = 2**63 - 1, tfs.mask([-2, -1])
        for times, lookback, counts in [
            (np.float32([0.1, 0.2, 0.3, 0.4, 0.7]), 0.2, [0, 1, 2, 2, 0]),
            (np.float16([-np.inf, 0, 1, np.inf]), 1, [0, 0, 1, 0]),
            (np.int8([-128, -1, 126, 127]), 127.9, [0, 1, 1, 1]),
            (np.uint64([0, most + 1, most + 2]), most + 1, [0, 1, 1]),
            (np.int64([-most, -1, 0, most - 1]), most - 1, [0, 1, 1, 1]),
            (np.int64([1, 1, 1, 2]), 0, [0, 1, 2, 0]),
            (np.int64([0, 5, 9]), np.inf, [0, 1, 2]),
        ]:
            arguments = {"time": "t", "lookback": lookback, "allow_ties": True}
            for windows in self.in_every_way({"t": times}, history, **arguments):
                self.assertEqual(np.sum(read(windows), 1).tolist(), counts, times)

    def test_static_values_outlive_the_rows_that_are_too_old(self):
        clips = Dataset.from_tensor_slices(
            {"t": [[0, 5, 6], [1, 2, 9]], "label": [7, 8]}
        )
        select = (at("t", [-1, 0], pad=-1), tfs.static("label"))
        expected = [
            ([-1, 0], 7),
            ([-1, 5], 7),
            ([5, 6], 7),
            ([-1, 1], 8),
            ([1, 2], 8),
            ([-1, 9], 8),
        ]
        for rows in (None, 4):
            slide = tfs.windows(
                select, time="t", lookback=1, chunked="runs", shuffle_rows=rows
            )
            self.assertCountEqual(read(clips.apply(slide)), expected)

    def test_an_error_costs_only_its_own_window(self):
        rows = Dataset.from_tensor_slices(([0, 9, 10, 11, 12], [1, 1, 1, 2, 2]))
        rows = rows.map(lambda time, size: (time, tf.zeros([size])))
        windows = rows.apply(tfs.windows(at(1, [-1, 0]), time=0, lookback=1))
        self.assertEqual(outcomes(windows), [[[0]] * 2, ERROR, [[0, 0]] * 2])

    def test_a_stream_holds_one_span_however_long_the_lookback(self):
        slide = tfs.windows(at(..., [-3, 0], pad=0), time=..., lookback=10**6)
        windows = with_options(Dataset.range(900).apply(slide), optimize=False)
        outcomes(iterator := iter(windows), 800)
        state = saved_state.save(iterator)
        saved = saved_state.entries(state)
        self.assertEqual(saved["format_version"], 3)
        self.assertEqual(sum(len(v) for k, v in saved.items() if ".rows[" in k), 2 * 3)
        empty = {"column[1].rows[0]": np.zeros((3, 0), np.int64)}
        with self.assertRaisesRegex(tf.errors.DataLossError, "not one value"):
            saved_state.restore(windows, saved_state.edited(state, empty))


class TableTest(FilesTestCase):
    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 3)
    @hypothesis.given(
        st.integers(0, 999),
        st.sampled_from(
            [
                ("7D", "168h"),
                ("1W", "168h"),
                ("36h", "36h"),
                (datetime.timedelta(days=2), "48h"),
            ]
        ),
        st.sampled_from(["s", "ms", "us", "ns"]),
    )
    def test_against_rolling_in_polars(self, seed, lengths, unit):
        rng = np.random.default_rng(seed)
        # They span a clock change, after which a day is still 24 hours.
        hours = np.sort(rng.choice(200, 60, replace=False)) * 6
        times = pd.Timestamp("2024-10-20", tz="America/New_York") + pd.to_timedelta(
            hours, "h"
        )
        frame = pd.DataFrame(
            {"k": rng.integers(2, size=60), "t": times.as_unit(unit), "v": range(1, 61)}
        )
        rolling = pl.from_pandas(frame).rolling(
            "t", period=lengths[1], closed="both", group_by="k"
        )
        expected = rolling.agg("v").sort("k", "t")["v"].to_list()
        select = at("v", range(-59, 1), pad=0)
        for make, table in [
            (tfs.from_table, frame.sample(frac=1, random_state=seed)),
            (tfs.from_files, self.feather(frame.sort_values(["k", "t"]))),
        ]:
            (found,) = read(
                make(table, select, key="k", time="t", lookback=lengths[0]).batch(60)
            )
            self.assertEqual([[v for v in window if v] for window in found], expected)

    def test_long_histories(self):
        for lookback in (255, 256, 70_000):
            windows = tfs.from_table(
                np.arange(70_100),
                tfs.mask([-lookback - 1, -lookback]),
                time=...,
                lookback=lookback,
            )
            self.assertEqual(read(windows.last()), [[False, True]])

    def test_dropna_and_positions_do_not_see_rows_that_are_too_old(self):
        table = {"t": [0, 1, 9, 10], "v": [1, np.nan, 3, 4]}
        for pad, expected in [
            (0, [[0, 0, 1], [0, 0, 3], [0, 3, 4]]),
            ("edge", [[1] * 3, [3] * 3, [3, 3, 4]]),
        ]:
            select = at("v", range(-2, 1), pad=pad)
            windows = tfs.from_table(table, select, time="t", lookback=2, dropna=True)
            self.assertEqual(read(windows), expected)
        self.assertEqual(windows.last().positions([-1, 0]).tolist(), [[2, 3]])
        with self.assertRaisesRegex(ValueError, "Offset -2 lies outside"):
            windows.last().positions(-2)
        edge_only = {"t": [0, 9, 10, 11], "v": [1, np.nan, 3, 4]}
        with warnings_of() as messages:
            tfs.from_table(
                edge_only,
                at("v", -3, pad="edge"),
                time="t",
                lookback=2,
            )
        self.assertIn("is in row 1", messages[0])

    def test_last_warns_of_a_latest_window_that_is_dropped(self):
        windows = tfs.from_table([0, 1, 9], at(..., [-1, 0]), time=..., lookback=1)
        with self.assertWarnsRegex(UserWarning, "`lookback`.* 1 of 1 series"):
            self.assertEqual(read(windows.last()), [[0, 1]])

    def test_a_checkpoint_of_another_lookback_is_refused(self):
        for make in (stream, tfs.from_table):
            one, other = (
                with_options(
                    make(np.arange(5), tfs.mask([-2]), time=..., lookback=n),
                    optimize=False,
                )
                for n in (1, 2)
            )
            with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "lookback"):
                saved_state.restore(other, saved_state.save(iter(one)))

    def test_bad_values(self):
        numbers, days = np.arange(3), np.arange(3).astype("M8[D]")
        for times, lookback, error, cause in [
            (numbers, -1, ValueError, "at least 0, got -1"),
            (numbers, np.nan, ValueError, "at least 0, got nan"),
            (numbers, "7D", TypeError, "`lookback` must be one too.*'7D'"),
            (days, datetime.timedelta(-1), ValueError, "at least 0"),
            (days, "5m", ValueError, "`lookback` needs a unit that is not ambiguous"),
            *(
                (days, n, ValueError, "an elapsed time")
                for n in (7, "1M", "2B", "1Y", pd.offsets.BDay())
            ),
        ]:
            for make, table in [
                (tfs.from_table, times),
                (tfs.from_files, self.npy(times)),
                (stream, times),
            ][: 3 if times is numbers else 2]:
                with self.assertRaisesRegex(error, cause):
                    make(table, at(..., 0), time=..., lookback=lookback)
        for make in (tfs.from_table, tfs.from_files, stream):
            with self.assertRaisesRegex(ValueError, "`lookback=1` needs `time`"):
                make(numbers, at(..., 0), lookback=1)
        for pad in [(0, 0), ("edge", 0), (None,), (0, None, None)]:
            with self.assertRaisesRegex(ValueError, r"\(before, None\)"):
                at(..., 1, pad=pad)
