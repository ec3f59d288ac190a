"""Ties, holes, indexes and odd types: the right windows, or a message."""

import datetime
import itertools
import random
import tracemalloc
import uuid

import hypothesis
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import saved_state
from support.elements import Dataset, outcomes, read
from support.tables import in_every_library, pairs, quietly, warnings_of
from tf_sliding import at

NAN = float("nan")
PAIRS = at("v", [0, 1])


def complete(table, select=None):
    return read(tfs.from_table(table, select or at("v", 0), dropna=True))


class AnyFormTest(tf.test.TestCase):
    @hypothesis.given(
        st.lists(
            st.tuples(
                st.integers(0, 2), st.integers(0, 9), st.sampled_from([1, 1, 1, None])
            ),
            min_size=4,
            max_size=24,
        ),
        st.sampled_from([None, "UTC", "Europe/Berlin", "Asia/Kathmandu"]),
        st.sampled_from(["s", "ms", "us", "ns", "text"]),
        st.sampled_from(["int8", "uint64", "float32", "str", "category"]),
        st.sampled_from(["Int16", "Int64", "Float32", "float64", "object"]),
        st.booleans(),
    )
    def test_one_random_table(self, rows, zone, unit, key_type, value_type, allow_ties):
        rows = [(k, t, present and i + 1) for i, (k, t, present) in enumerate(rows)]
        ordered = sorted(rows, key=lambda row: row[:2])
        steps = [(a, b) for a, b in itertools.pairwise(ordered) if a[0] == b[0]]
        expected = [
            [a[2], b[2]] for a, b in steps if b[1] - a[1] <= 1 and a[2] and b[2]
        ]
        refused = not allow_ties and any(a[1] == b[1] for a, b in steps)

        keys, hours, values = zip(*rows, strict=True)
        # Across the night on which Berlin's clocks go back.
        times = pd.Timestamp("2024-10-26T20:00Z") + pd.to_timedelta(hours, "h")
        times = times.tz_convert(zone)
        frame = pd.DataFrame(
            {
                "k": pd.Series(keys).astype(key_type),
                "t": times.map(pd.Timestamp.isoformat)
                if unit == "text"
                else times.as_unit(unit),
                "v": pd.Series(values, dtype=object).astype(value_type),
            }
        )
        arguments = {"key": "k", "time": "t", "max_gap": "h", "allow_ties": allow_ties}
        for table in in_every_library(frame):
            if refused:
                with self.assertRaisesRegex(
                    ValueError, "'t' must increase.*allow_ties"
                ):
                    quietly(table, PAIRS, dropna=True, **arguments)
            else:
                self.assertEqual(
                    read(quietly(table, PAIRS, dropna=True, **arguments)), expected
                )

    def test_missing_values_that_hide_in_numpy(self):
        for na in (NAN, None):
            text = np.array(["a", na, "b"], object)
            if hasattr(np.dtypes, "StringDType"):  # From NumPy 2 on.
                text = text.astype(np.dtypes.StringDType(na_object=na))
            self.assertEqual(complete({"v": text}), [b"a", b"b"])
            self.assertEqual(complete({"v": [["a", "b"], ["c", na]]}), [[b"a", b"b"]])
            self.assertEqual(complete({"v": [[na, "b"], ["c", "d"]]}), [[b"c", b"d"]])
        masked = np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]])
        self.assertEqual(complete({"v": list(masked)}), [[3, 4]])
        self.assertEqual(complete({"v": list(masked[0])}), [1])

    def test_arrow_in_every_form(self):
        days = pd.date_range("2013-11-02", periods=3, tz="America/New_York")
        columns = {"t": pa.array(days), "v": pa.array([2**60 + 1, 2**60 + 3, None])}
        for table in (columns, pa.table(columns), pa.record_batch(columns)):
            windows = tfs.from_table(
                table, at("v", [0, 1]), time="t", max_gap="D", dropna=True
            )
            self.assertEqual(read(windows), [[2**60 + 1, 2**60 + 3]])
        text = pa.array(["a", None, "b"], pa.string_view())
        for column in (
            text,
            text.cast(pa.binary_view()),
            pa.DictionaryArray.from_arrays(
                [0, None, 1], pa.array("ab", pa.string_view())
            ),
            pd.Series(pd.arrays.ArrowExtensionArray(text)),
        ):
            self.assertEqual(complete({"v": column}), [b"a", b"b"])

    def test_keys_that_differ_by_a_nul_or_are_uuids(self):
        ids = [uuid.UUID(int=i) for i in (2, 2, 1, 1)]
        for keys in (["a\0", "a\0", "a", "a"], ids):
            table = {"k": keys, "t": [0, 1, 2, 3], "v": range(4)}
            arrow = pa.array([i.bytes for i in ids], pa.uuid()) if keys is ids else keys
            forms = [table, pd.DataFrame(table), pa.table(table | {"k": arrow})]
            for form in forms + [pl.DataFrame(table)] * (keys is not ids):
                self.assertEqual(pairs(form, 1), [[2, 3], [0, 1]])

    def test_categories_of_times_are_times(self):
        for unit in ("s", "ns"):
            times = pd.DatetimeIndex(["1970-01-02", None]).as_unit(unit)
            for values in (times, times.tz_localize("UTC"), times - pd.Timestamp(0)):
                for column in (
                    pd.Categorical(values),
                    pa.array(values).dictionary_encode(),
                ):
                    self.assertEqual(complete({"v": column}), [86_400 * 10**9])
        self.assertEqual(
            complete({"v": pd.Categorical([datetime.date(1970, 1, 1)])}), [0]
        )
        self.assertEqual(complete({"v": pd.Categorical([7])}), [b"7"])

    def test_names(self):
        names = ["k", "j", "t", "v", "x", "x"]
        frame = pd.DataFrame([[1, 1, 0, 5, 0, 0], [1, 1, 1, 6, 0, 0]], columns=names)
        arrow = pa.table(list(frame.to_numpy().T), names=names)
        for table in (frame, arrow):
            self.assertEqual(pairs(table, 1, key=frame.columns[:2]), [[5, 6]])
            with self.assertRaisesRegex(ValueError, "Several columns are called 'x'"):
                tfs.from_table(table, at(..., 0))
        unnamed = frame.set_axis(pd.date_range("2020", periods=2))
        for time in ("time", "index", unnamed.index):
            with self.assertRaisesRegex(ValueError, r"rename_axis\('time'\)"):
                tfs.from_table(unnamed, PAIRS, time=time)

    def test_one_long_text_does_not_widen_the_others(self):
        texts = ["x" * 50_000] + ["a"] * 5000
        for column in (pl.Series(texts), pa.array(texts), [[text] for text in texts]):
            tracemalloc.start()
            dataset = tfs.from_table({"v": column}, at("v", 0))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            self.assertLen(dataset, 5001)
            self.assertLess(peak, 20 * 2**20)

    def test_messages_name_the_row_past_any_holes(self):
        aware = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
        for values, message in [
            ([None, 1, None, "a"], "row 3 has 'a'. Convert"),
            (
                [None, [1], [1, 2]],
                r"row 1 has \[1\], and row 2 has \[1, 2\]. If each is a row, pad",
            ),
            ([None, 1, 2**70], f"{2**70} in row 2.* Convert"),
            (
                [None, aware, aware.replace(tzinfo=None)],
                "row 1 has .* row 2 has .* Give",
            ),
        ]:
            with self.assertRaisesRegex((TypeError, ValueError), f"'v'.*{message}"):
                complete({"v": values})

    def test_one_word_among_numbers_is_pointed_at(self):
        table = {"a": ["1.5", None, "#REF!", "x"], "b": range(4)}
        with self.assertRaisesRegex(TypeError, "Row 2 of 'a' has '#REF!'"):
            tfs.from_table(table, at(["a", "b"], 0))


class IndexTest(tf.test.TestCase):
    FRAME = pd.DataFrame({"k": list("ABAB"), "t": [0, 0, 1, 1], "v": [10, 20, 11, 21]})

    def test_flags_in_another_order_are_refused(self):
        flags = self.FRAME.sort_values("k")["t"] == 1
        for table in (self.FRAME, dict(self.FRAME)):
            windows = tfs.from_table(table, at("v", 0))
            with self.assertRaisesRegex(
                ValueError, "`anchors`.*another order: row 1 is labelled 2"
            ):
                windows.where(anchors=flags)
            self.assertEqual(read(windows.where(anchors=flags.sort_index())), [11, 21])
            for unaligned in (flags.set_axis(range(4, 8)), flags.array):
                self.assertEqual(read(windows.where(anchors=unaligned)), [20, 21])

    def test_series_in_different_orders_are_refused(self):
        for frame in (
            self.FRAME,
            self.FRAME.set_index(["k", "t"]),
            self.FRAME.set_index("k"),
        ):
            with self.assertRaisesRegex(ValueError, "'w' has the index of 'v'.*row 0"):
                tfs.from_table({"v": frame.v, "w": frame.v.iloc[::-1]}, PAIRS)
        # Other labels altogether are a shift, made on purpose.
        shifted = {"v": self.FRAME.v[:-1], "w": self.FRAME.v[1:]}
        self.assertEqual(read(tfs.from_table(shifted, at(["v", "w"], 0)))[0], [10, 20])


class TiesTest(tf.test.TestCase):
    def test_ties_keep_the_order_given(self):
        clicks = {"t": [1, 2, 2, 3], "v": [1, 9, 5, 3]}
        expected = [[1, 9], [9, 5], [5, 3]]
        rule = {"time": "t", "max_gap": 1}
        mixed = {
            name: [values[i] for i in (1, 3, 2, 0)] for name, values in clicks.items()
        }
        for table in (clicks, mixed):
            self.assertEqual(
                read(tfs.from_table(table, PAIRS, allow_ties=True, **rule)), expected
            )
        for chunked, rows in enumerate(
            [Dataset.from_tensor_slices, Dataset.from_tensors]
        ):
            rule["chunked"] = bool(chunked)
            slide = tfs.windows(PAIRS, allow_ties=True, **rule)
            self.assertEqual(read(rows(clicks).apply(slide)), expected)
            with self.assertRaisesRegex(
                tf.errors.InvalidArgumentError, "3 is followed by 2"
            ):
                read(rows(mixed).apply(slide))
            with self.assertRaisesRegex(
                tf.errors.InvalidArgumentError, "allow_ties=True"
            ):
                read(rows(clicks).apply(tfs.windows(PAIRS, **rule)))

    def test_a_stream_with_ties_resumes(self):
        rows = Dataset.from_tensor_slices([1, 1, 1, 2, 2])
        windows = rows.apply(tfs.windows(at(..., [0, 1]), time=..., allow_ties=True))
        iterator = iter(windows)
        next(iterator)
        restored = saved_state.restore(windows, saved_state.save(iterator))
        self.assertEqual(outcomes(restored), [[1, 1], [1, 2], [2, 2]])

    def test_a_stream_says_what_to_make_of_dates(self):
        rows = Dataset.from_tensor_slices(["2020-01-01"])
        for arguments in ({}, {"max_gap": "1h"}, {"max_gap": datetime.timedelta(1)}):
            with self.assertRaisesRegex(TypeError, "seconds since 1970.*from_table"):
                rows.apply(tfs.windows(at(..., 0), time=..., **arguments))


class HolesTest(tf.test.TestCase):
    def test_dropna_by_field(self):
        river = {
            "rain": [1, 2, 3, NAN, 5, 6],
            "flow": [10, NAN, 30, 40, 50, 60],
            "id": range(6),
        }
        select = (at("rain", [-1, 0]), at("flow", 0), at("id", 0))
        for dropna, expected in [
            (["rain"], [1, 2, 5]),
            (["flow"], [2, 3, 4, 5]),
            ([], [1, 2, 3, 4, 5]),
        ]:
            with warnings_of() as found:
                windows = tfs.from_table(river, select, dropna=dropna)
            self.assertEqual(([w[2] for w in read(windows)], found), (expected, []))
        with self.assertRaisesRegex(ValueError, "names 'flow', which is not selected"):
            tfs.from_table(river, select[0], dropna=["flow"])
        with self.assertRaisesRegex(TypeError, "list of fields, got 'rain'"):
            tfs.from_table(river, select, dropna="rain")
        with self.assertRaisesRegex(ValueError, "'id' has no value in row 2"):
            tfs.from_table(
                river | {"id": [None, 1, None, None, 4, 5]}, select, dropna=["rain"]
            )

    def test_holes_that_no_window_reads_pass_in_silence(self):
        for hole in (NAN, None):
            table = {"x": [1, 2, hole], "y": [hole, 5, 6]}
            with warnings_of() as found:
                windows = tfs.from_table(table, (at("x", 0), at("y", 1)))
            self.assertEqual((read(windows), found), ([(1, 5), (2, 6)], []))
        # Only the pad reads the last row.
        with self.assertRaisesRegex(ValueError, "'x' has no value in row 2"):
            tfs.from_table(table, at("x", 5, pad="edge"))

    def test_a_pad_that_repeats_a_hole_drops_its_window(self):
        table = {"v": [NAN, 1, 2, NAN], "id": range(4)}
        for offset, expected in [(1, [0, 1]), (-1, [2, 3])]:
            select = (at("id", 0), at("v", offset, pad="edge"))
            self.assertEqual([i for i, _ in complete(table, select)], expected)

    def test_many_scattered_offsets(self):
        rng = random.Random(0)
        offsets = rng.sample(range(3000), 200)
        values = np.arange(200_000.0)
        holes = rng.sample(range(len(values)), 50)
        values[holes] = NAN
        expected = set(range(len(values) - max(offsets)))
        expected -= {hole - offset for hole in holes for offset in offsets}
        table = {"v": values, "id": range(len(values))}
        windows = tfs.from_table(table, (at("id", 0), at("v", offsets)), dropna=True)
        found = np.concatenate([ids for ids, _ in windows.batch(4096)])
        self.assertAllEqual(found, sorted(expected))

    def test_short_series_warn_once(self):
        lengths = [2 if i % 15 == 3 else 5 for i in range(100)]
        keys = np.repeat([f"shop {i:02}" for i in range(100)], lengths)
        with warnings_of() as found:
            tfs.from_table({"k": keys[::-1]}, at("k", range(3)), key="k")
        self.assertLen(found, 1)
        self.assertRegex(
            found[0], "^7 of 100 series are too short.*'k' 'shop 03'.* has 2"
        )
        with warnings_of() as found:
            tfs.from_table({"k": keys}, at("k", range(2)), key="k")
            tfs.from_table({"k": keys}, at("k", range(3), pad=0), key="k")
            # A short run is no short series.
            tfs.from_table(
                np.array([1, 2, 3, 9]), at(..., range(3)), time=..., max_gap=1
            )
        self.assertEmpty(found)

    def test_a_checkpoint_among_corrected_windows_is_refused(self):
        times = (2**22 + np.array([0, 1, 2, 4, 5])).astype(np.float32)
        # The wider gap gives the windows that a misread gap of 1 gave.
        wrong, right = (
            tfs.from_table(times, at(..., [0, 1]), time=..., max_gap=g) for g in (2, 1)
        )
        with self.assertRaisesRegex(
            tf.errors.FailedPreconditionError,
            "windows=4 .* windows=3.*gaps or missing values differ",
        ):
            saved_state.restore(right, saved_state.save(iter(wrong)))
