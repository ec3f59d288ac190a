"""Tables as people hold them give the windows of a tidy one, or say why not."""

import datetime
import decimal
import warnings
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import tensorflow as tf

import tf_sliding as tfs
from support.elements import read
from support.tables import in_every_library, pairs
from tf_sliding import at

NEW_YORK = "America/New_York"
# Across the night on which New York's clocks go back, with a gap after row 4.
HOURS = pd.Timestamp("2013-11-03T03:00Z") + pd.to_timedelta(
    [0, 1, 2, 3, 4, 6, 7, 0, 1], "h"
)
TIDY = pd.DataFrame({"k": ["a"] * 7 + ["b"] * 2, "t": HOURS, "v": np.arange(9)})
EXPECTED = [[0, 1], [1, 2], [2, 3], [3, 4], [5, 6], [7, 8]]


class SameWindowsTest(tf.test.TestCase):
    def test_every_form_of_time(self):
        local = TIDY.t.dt.tz_convert(NEW_YORK)
        forms = [TIDY.t.dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")]
        forms += [
            local,
            TIDY.t.dt.tz_localize(None),
            TIDY.t.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
            TIDY.t.dt.strftime("%Y-%m-%d %H:%M"),
            local.map(pd.Timestamp.isoformat),
            local.map(pd.Timestamp.isoformat).astype("category"),
            TIDY.t - TIDY.t[0],
        ]
        for form in forms:
            for table in in_every_library(TIDY.assign(t=form).iloc[::-1]):
                with self.subTest(time=form.iloc[0], table=type(table)):
                    self.assertEqual(pairs(table), EXPECTED)

    def test_python_datetimes_in_a_repeated_hour(self):
        times = [
            t.to_pydatetime().astimezone(zoneinfo.ZoneInfo(NEW_YORK)) for t in HOURS
        ]
        self.assertEqual(pairs(TIDY.assign(t=pd.Series(times, dtype=object))), EXPECTED)

    def test_every_form_of_key(self):
        is_b = TIDY.k == "b"
        for form in (
            TIDY.k.astype(object),
            TIDY.k.astype(pd.CategoricalDtype(["z", "b", "a"], ordered=True)),
            is_b,
            is_b * 1.5,
            is_b * 8 + 2,
            (is_b * 8 + 2).astype("category"),
            is_b.map(
                {False: datetime.date(2020, 1, 1), True: datetime.date(2021, 1, 1)}
            ),
        ):
            shuffled = TIDY.assign(k=form).sample(frac=1, random_state=1)
            for table in in_every_library(shuffled):
                with self.subTest(key=form.dtype, table=type(table)):
                    self.assertEqual(pairs(table), EXPECTED)
        enum = pl.from_pandas(TIDY).with_columns(pl.col("k").cast(pl.Enum(["b", "a"])))
        self.assertEqual(pairs(enum), EXPECTED)
        self.assertEqual(pairs(TIDY.assign(j=0), key=["j", "k"]), EXPECTED)

    def test_keys_that_a_float_cannot_tell_apart(self):
        ids = [2**63 + (key == "b") for key in TIDY.k]
        decimals = TIDY.assign(k=[decimal.Decimal(each) for each in ids])
        for table in in_every_library(decimals.iloc[::-1]):
            with self.subTest(table=type(table)):
                self.assertEqual(pairs(table), EXPECTED)
        # With a negative number or a float among them, NumPy makes floats of all.
        for other in (-1, 0.5, np.int64(-1)):
            table = {"k": [*ids, other], "t": [*HOURS, HOURS[0]], "v": range(10)}
            with self.subTest(other=other):
                self.assertEqual(pairs(table), EXPECTED)
        with self.assertRaisesRegex(TypeError, f"'k' holds {2**70}.*64 bits"):
            pairs({"k": [1, 2**70], "t": HOURS[:2], "v": [0, 1]})

    def test_each_member_of_a_key_keeps_its_own_type(self):
        ids = [2**60 + (key == "b") for key in TIDY.k]
        frame = pl.from_pandas(TIDY).with_columns(id=pl.Series(ids)).reverse()
        for first, second in [
            (pl.col("id"), pl.lit(0.5)),
            (pl.col("id").cast(pl.UInt64), pl.lit(1, pl.Int64)),
            (pl.col("id").cast(pl.Datetime("ns")), pl.lit(1, pl.Datetime("ms"))),
        ]:
            with self.subTest(first=str(first), second=str(second)):
                table = frame.with_columns(k=pl.struct(a=first, b=second))
                self.assertEqual(pairs(table), EXPECTED)
        for rows in (
            [[each, 0.5] for each in ids],
            [[[-1], [each + 2**63]] for each in ids],
            [np.array([each], np.uint64 if each % 2 else np.int64) for each in ids],
        ):
            with self.subTest(key=rows[0]):
                self.assertEqual(pairs(TIDY.assign(k=rows).iloc[::-1]), EXPECTED)

    def test_times_keep_their_nanoseconds(self):
        ticks = 1_383_447_600_000_000_997 + np.array([0, 1, 2, 3, 4, 6, 7, 0, 1])
        stamps = pd.Series(pd.to_datetime(ticks, unit="ns", utc=True))
        local = stamps.dt.tz_convert(NEW_YORK)
        text = local.map(pd.Timestamp.isoformat)
        for form, gap in [
            (list(local), "1ns"),
            (list(stamps.dt.tz_localize(None)), "1ns"),
            (list(stamps - stamps[0]), "1ns"),
            (list(stamps - stamps[6]), "1ns"),
            (text, "1ns"),
            (text.str.encode("ascii"), "1ns"),
            (local.astype("category"), "1ns"),
            ([decimal.Decimal(int(tick)) for tick in ticks], 1),
        ]:
            with self.subTest(time=form[0]):
                table = {"k": TIDY.k, "t": form, "v": TIDY.v}
                self.assertEqual(pairs(table, gap), EXPECTED)
        selected = tfs.from_table({"t": list(local)}, at("t", 0), time=False)
        self.assertEqual(read(selected), ticks.tolist())

    def test_text_with_seven_digits_or_beyond_nanoseconds_range(self):
        tenths = [f"2020-01-01T00:00:00.000000{digit}" for digit in (1, 2, 4, 5)]
        table = {"t": tenths, "v": range(4)}
        self.assertEqual(pairs(table, "100ns", key=None), [[0, 1], [2, 3]])
        table = {"t": ["9999-12-31T23:59:59.9999999", tenths[0]], "v": [1, 0]}
        self.assertEqual(pairs(table, None, key=None), [[0, 1]])

    def test_every_form_of_gap(self):
        for gap in (
            "60min",
            "3600s",
            "7199999ms",
            datetime.timedelta(hours=1),
            pd.Timedelta("2h") - pd.Timedelta(1),
            np.timedelta64(1, "h"),
        ):
            self.assertEqual(pairs(TIDY, gap), EXPECTED)
        self.assertLen(pairs(TIDY, "2h"), 7)
        self.assertLen(pairs(TIDY, "9" * 30 + "D"), 7)

    def test_a_day_is_measured_by_the_wall_clock(self):
        days = pd.Series(pd.date_range("2013-11-02", periods=5, tz=NEW_YORK).delete(3))
        for form in (days, days.map(pd.Timestamp.isoformat), days.dt.date):
            for table in in_every_library(pd.DataFrame({"t": form, "v": range(4)})):
                self.assertEqual(pairs(table, "1D", None), [[0, 1], [1, 2]])
        self.assertEqual(pairs({"t": days, "v": range(4)}, "24h", None), [[0, 1]])
        months = np.array(["2013-01", "2013-02", "2013-03", "2013-05"], "M8[M]")
        self.assertEqual(
            pairs({"t": months, "v": range(4)}, "31D", None), [[0, 1], [1, 2]]
        )

    def test_float_times_follow_the_rule_of_windows(self):
        for dtype in (np.float16, np.float32, np.float64):
            unit = np.spacing(dtype(1))
            for excess, count in [(2, 1), (3, 0)]:
                table = {
                    "t": np.array([1, 1.5 + excess * float(unit)], dtype),
                    "v": [0, 1],
                }
                rows = tf.data.Dataset.from_tensor_slices(table)
                self.assertLen(
                    read(
                        rows.apply(tfs.windows(at("v", [0, 1]), time="t", max_gap=0.5))
                    ),
                    count,
                )
                with warnings.catch_warnings(action="ignore"):
                    self.assertLen(pairs(table, 0.5, None), count)

    def test_a_pandas_index(self):
        self.assertEqual(pairs(TIDY.set_index(["k", "t"]).iloc[::-1]), EXPECTED)
        self.assertEqual(pairs(TIDY.set_index("t").tz_convert(NEW_YORK)), EXPECTED)
        self.assertEqual(pairs(TIDY.set_axis([0] * 9)), EXPECTED)
        whole_rows = tfs.from_table(TIDY.set_index("t"), at(..., 0), time=False)
        self.assertEqual(read(whole_rows)[0], {"k": b"a", "v": 0})

    def test_other_pandas_objects(self):
        series = TIDY.set_index(["k", "t"])["v"].iloc[::-1]
        self.assertEqual(
            read(
                tfs.from_table(series, at(..., [0, 1]), key="k", time="t", max_gap="1h")
            ),
            EXPECTED,
        )
        self.assertEqual(
            pairs({"k": TIDY.k.array, "t": HOURS, "v": TIDY.index}), EXPECTED
        )
        exact = {"v": pd.array([2**60 + 1, None], "Int64")}
        self.assertEqual(
            read(tfs.from_table(exact, at("v", 0), dropna=True)), [2**60 + 1]
        )
        frame = pd.DataFrame({0: [1], "a": [2], ("b", "c"): [3]})
        self.assertEqual(read(tfs.from_table(frame, at(frame.columns, 0))), [[1, 2, 3]])

    def test_arrays(self):
        grid = np.arange(24).reshape(4, 6)
        for array in (
            grid[::-1, ::2],
            np.asfortranarray(grid),
            grid.astype(">i4"),
            grid.reshape(4, 2, 3),
            tf.constant(grid),
            grid.tolist(),
        ):
            rows = np.asarray(array).tolist()
            self.assertEqual(
                read(tfs.from_table(array, at(..., [0, 3]))), [[rows[0], rows[3]]]
            )
        records = np.array([(2, 0.5), (1, 1.5)], [("t", "i2"), ("v", "f4")])
        self.assertEqual(pairs(records, 1, None), [[1.5, 0.5]])
        self.assertEqual(
            read(tfs.from_table((grid, {"a": grid[:, 0]}), at((1, "a"), [0, 3]))),
            [[0, 18]],
        )
        self.assertEqual(
            read(tfs.from_table(pd.DataFrame(grid), at([5, 0], 3))), [[23, 18]]
        )

    def test_what_selected_columns_become(self):
        frame = pd.DataFrame(
            {
                "time": pd.to_datetime(["1970-01-01T01:00:01+01:00"]).as_unit("ms"),
                "date": [datetime.date(1970, 1, 2)],
                "span": pd.to_timedelta([2], "s"),
                "text": ["é" * 30],
                "kind": pd.Categorical(["x"]),
                "list": [[1, 2]],
                "money": [decimal.Decimal("1.25")],
                "flag": [True],
            }
        )
        expected = {
            "time": 10**9,
            "date": 86_400 * 10**9,
            "span": 2 * 10**9,
            "text": "é".encode() * 30,
            "kind": b"x",
            "list": [1, 2],
            "money": 1.25,
            "flag": True,
        }
        for table in in_every_library(frame):
            with self.subTest(table=type(table)):
                self.assertEqual(read(tfs.from_table(table, at(..., 0))), [expected])

    def test_missing_values_of_every_type(self):
        for values, dtype in [
            (pd.array([2**62 + 1, None], "Int64"), tf.int64),
            (pd.array([True, None], "boolean"), tf.bool),
            (pd.array(["a", None], "string"), tf.string),
            (pd.Categorical(["a", None]), tf.string),
            (pd.to_datetime(["2020-01-01", None]), tf.int64),
            (pd.array([1.5, None], "Float64"), tf.float64),
        ]:
            frame = pd.DataFrame({"v": values})
            complete = read(tfs.from_table(frame[:1], at("v", 0)))
            for table in in_every_library(frame):
                with self.subTest(dtype=values.dtype, table=type(table)):
                    dataset = tfs.from_table(table, at("v", 0), dropna=True)
                    self.assertEqual(
                        (read(dataset), dataset.element_spec.dtype), (complete, dtype)
                    )
                    if dtype.is_floating:
                        with self.assertWarnsRegex(UserWarning, "'v' in 1"):
                            self.assertTrue(
                                np.isnan(read(tfs.from_table(table, at("v", 0)))[1])
                            )
                    else:
                        with self.assertRaisesRegex(
                            ValueError, "'v' has no value in row 1"
                        ):
                            tfs.from_table(table, at("v", 0))

    def test_an_empty_table(self):
        for table in [
            *in_every_library(TIDY[:0]),
            pd.DataFrame(columns=["k", "t", "v"]),
        ]:
            with warnings.catch_warnings(action="error", category=UserWarning):
                self.assertEqual(pairs(table), [])


class RefusalsTest(tf.test.TestCase):
    def test_what_is_ambiguous_names_the_column_and_the_row(self):
        text = TIDY.t.dt.strftime("%Y-%m-%dT%H:%M")
        is_fourth = TIDY.index == 3
        for message, change in [
            (
                "'t' has '03/11/2013 06:00' in row 3",
                {"t": text.mask(is_fourth, "03/11/2013 06:00")},
            ),
            ("'t' mixes times .* row 3", {"t": text.mask(is_fourth, text + "Z")}),
            ("'t' has no value in row 3", {"t": TIDY.t.mask(is_fourth)}),
            ("'k' has no value in row 3", {"k": TIDY.k.mask(is_fourth)}),
            ("'k' has no value in row 3", {"k": np.where(is_fourth, np.nan, 1)}),
            (
                "'t' must increase .* row 3 has .* row 1 before",
                {"t": TIDY.t[[0, 1, 2, 1, 0, 5, 6, 7, 8]].array},
            ),
        ]:
            for table in in_every_library(TIDY.assign(**change)):
                with (
                    self.subTest(message, table=type(table)),
                    self.assertRaisesRegex(ValueError, message),
                ):
                    pairs(table)

    def test_mistakes(self):
        v = at("v", 0)
        for error, message, table, select, arguments in [
            (ValueError, "no field 'w'.*'k', 't', 'v'", TIDY, at("w", 0), {}),
            (ValueError, "apart with key=", TIDY, v, {"time": "t"}),
            (
                ValueError,
                "needs a unit.*3600",
                TIDY,
                v,
                {"key": "k", "time": "t", "max_gap": 3600},
            ),
            (
                ValueError,
                "needs a unit.*'1m'",
                TIDY,
                v,
                {"key": "k", "time": "t", "max_gap": "1m"},
            ),
            (TypeError, "is a number.*'1h'", TIDY, v, {"time": "v", "max_gap": "1h"}),
            (ValueError, "needs `time`", TIDY, v, {"max_gap": "1h"}),
            (TypeError, "`start` must be boolean", TIDY, v, {"start": "v"}),
            (ValueError, "'v' has 1 and 'w' has 2", {"v": [1], "w": [1, 2]}, v, {}),
            (TypeError, "holds int and str", {"v": [1, "a"]}, v, {}),
            (
                TypeError,
                "holds int and str",
                pd.DataFrame({"v": ["a"] * 200 + [1]}),
                v,
                {},
            ),
            (ValueError, "differ in shape", {"v": [[1], [1, 2]]}, v, {}),
            (
                ValueError,
                "row 1.*nanoseconds",
                {"v": np.array(["2000", "3000"], "M8[s]")},
                v,
                {},
            ),
            (TypeError, "collect", pl.from_pandas(TIDY).lazy(), v, {}),
            (TypeError, "'weather.csv'", "weather.csv", v, {}),
            (
                tf.errors.InvalidArgumentError,
                "span at most",
                TIDY,
                [at("v", -(2**30)), at("v", 2**30)],
                {},
            ),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                tfs.from_table(table, select, **arguments)
