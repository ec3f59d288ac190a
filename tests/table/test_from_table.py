"""`from_table`: windows, filters and shuffling."""

import random

import hypothesis
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import weather
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model
from support.elements import Dataset, plain, read
from support.tables import quietly
from tf_sliding import at

FIELDS = ["temp", "dewp", "humid"]


def numbered(count, seed=None):
    return tfs.from_table(np.arange(count), at(..., 0)).shuffled(seed, epoch=0)


def order_of(dataset):
    return np.concatenate([np.ravel(x) for x in dataset]).tolist()


@pytest.mark.sanitized
class TableTest(tf.test.TestCase):
    @hypothesis.given(model.cases(), st.integers(1, 7), st.integers(0, 9))
    def test_equals_windows_over_the_ordered_rows(self, case, batch, seed):
        columns = case.columns()
        streamed = Dataset.from_tensor_slices(columns).apply(
            tfs.windows(case.select(), **case.arguments)
        )
        expected = read(streamed)
        self.assertEqual(expected, case.windows())
        if case.arguments.get("time") and not case.arguments["start"]:
            rows = np.random.default_rng(seed).permutation(len(case.rows))
            columns = {name: values[rows] for name, values in columns.items()}
        table = quietly(columns, case.select(), **case.arguments)
        self.assertEqual(table.element_spec, streamed.element_spec)
        self.assertLen(table, len(expected))
        self.assertEqual(read(table.batch(batch)), model.batches(expected, batch))
        shuffled = table.shuffled(seed)
        self.assertCountEqual(read(shuffled), expected)

    @hypothesis.settings(max_examples=3 * hypothesis.settings().max_examples)
    @hypothesis.given(model.cases(), st.integers(0, 1000))
    def test_filters_against_the_model(self, case, seed):
        rng = random.Random(seed)
        missing, no_anchor, outside = (
            {r["id"] for r in case.rows if rng.random() < 0.12} for _ in range(3)
        )
        # Only `id` has missing values.
        case.reads = [
            ("id" if field else None, offsets, pad)
            for field, offsets, pad in case.reads
        ]

        def is_kept(run, anchor):
            ids_read, ids_ahead = set(), {run[anchor]["id"]}
            for field, offsets, pad in case.reads:
                for offset in model.as_list(offsets) if field else []:
                    index = min(max(anchor + offset, 0), len(run) - 1)
                    if index == anchor + offset or pad == "edge":
                        ids_read.add(run[index]["id"])
                        ids_ahead.update([run[index]["id"]] * (offset > 0))
            return not (
                ids_read & missing
                or ids_ahead & outside
                or run[anchor]["id"] in no_anchor
            )

        expected = [
            case.window(run, a)
            for run in case.runs()
            for a in case.anchors(run)
            if is_kept(run, a)
        ]
        columns = case.columns()
        if case.arguments.get("time") and not case.arguments["start"]:
            columns = {name: values[::-1] for name, values in columns.items()}
        ids = columns["id"]
        columns["id"] = np.ma.array(ids, mask=np.isin(ids, list(missing)))
        table = quietly(columns, case.select(), dropna=True, **case.arguments)
        period = ~np.isin(ids, list(outside))
        table = table.where(anchors=~np.isin(ids, list(no_anchor)))
        table = table.where(anchors=period, targets=period)
        self.assertEqual(read(table), expected)

    def test_a_long_table_in_any_order(self):
        count = 150_000
        times = np.arange(count)
        values = np.where(times % 1009 == 0, np.nan, times)
        frame = pd.DataFrame(
            {
                "k": (times // 50_001).astype(str),
                "t": times + times // 65_536,
                "v": values,
            }
        )
        rows = np.arange(count - 6)[:, None] + [0, 3, 6]
        unbroken = [np.ptp(rows // length, axis=1) == 0 for length in (50_001, 65_536)]
        expected = values[
            rows[unbroken[0] & unbroken[1] & ~np.isnan(values[rows]).any(axis=1)]
        ]
        for table in (frame, frame.sample(frac=1, random_state=0)):
            dataset = tfs.from_table(
                table, at("v", [0, 3, 6]), key="k", time="t", max_gap=1, dropna=True
            )
            self.assertAllEqual(dataset.batch(count).get_single_element(), expected)

    def test_the_weather_table(self):
        table = weather.load()
        times = pd.to_datetime(table["time_hour"])
        runs = (times.groupby(table["origin"]).diff() != pd.Timedelta("1h")).cumsum()
        expected = np.stack(
            [
                run[i : i + 30]
                for _, part in table.groupby(runs)
                for run in [part[FIELDS].to_numpy()]
                for i in range(len(run) - 29)
            ]
        )
        complete = ~np.isnan(expected[:, :24]).any(axis=(1, 2)) & ~np.isnan(
            expected[:, 24:, 0]
        ).any(axis=1)
        select = (at(FIELDS, range(-23, 1)), at("temp", range(1, 7)))
        for dropna, count, wanted in [
            (False, 24_890, expected),
            (True, 24_881, expected[complete]),
        ]:
            dataset = quietly(
                table,
                select,
                key="origin",
                time="time_hour",
                max_gap="1h",
                dropna=dropna,
            )
            self.assertLen(dataset, count)
            inputs, targets = dataset.batch(count).get_single_element()
            self.assertAllEqual(inputs, wanted[:, :24])
            self.assertAllEqual(targets, wanted[:, 24:, 0])

    def test_a_period_shares_no_target(self):
        days = np.arange(10)
        select = (at(..., [-1, 0]), at(..., [1, 2]))
        windows = tfs.from_table(days, select)
        early, late = (
            windows.where(anchors=p, targets=p) for p in (days < 5, days >= 5)
        )
        self.assertEqual(read(early)[-1], ([1, 2], [3, 4]))
        self.assertEqual(read(late)[0], ([4, 5], [6, 7]))

    def test_with_a_start_times_may_begin_again(self):
        table = {
            "k": [2, 1, 1, 1, 1],
            "t": [0, 5, 6, 1, 2],
            "s": [False, False, False, True, False],
        }
        self.assertEqual(
            read(tfs.from_table(table, at("t", [0, 1]), key="k", time="t", start="s")),
            [[5, 6], [1, 2]],
        )
        with self.assertRaisesRegex(
            ValueError, "row 3 has 1, and row 2 before it has 6"
        ):
            tfs.from_table(
                table | {"s": [False] * 5}, at("t", 0), key="k", time="t", start="s"
            )

    def test_the_table_is_copied_and_not_modified(self):
        values = np.array([3.0, 1.0, 2.0])
        for time in (None, ...):
            source = values.copy()
            dataset = tfs.from_table(source, at(..., 0), time=time)
            self.assertAllEqual(source, values)
            source[:] = 0
            self.assertCountEqual(read(dataset), values)

    def test_warnings(self):
        table = {
            "a": [1, np.nan, np.nan],
            "b": [np.nan, 2, 3],
            "c": [np.nan] * 3,
            "k": [1, 1, 2],
        }
        with self.assertWarnsRegex(
            UserWarning, "'a' in 2, 'b' in 1 of 3 rows"
        ) as caught:
            tfs.from_table(table, at(["a", "b"], 0))
        self.assertEqual(caught.filename, __file__)
        with self.assertWarnsRegex(
            UserWarning, "needs 3 rows, and the longest run has 2"
        ):
            self.assertEmpty(read(tfs.from_table(table, at("k", range(3)), key="k")))
        with self.assertWarnsRegex(UserWarning, "dropped them all"):
            tfs.from_table(table, at("c", 0), dropna=True)

    def test_inside_a_function(self):
        outside = tfs.from_table(np.arange(2000), at(..., [0, 1]))

        @tf.function
        def last_batches():
            inside = tfs.from_table({"s": ["a", "b"]}, at("s", [0, 1]))
            return outside.batch(1998).skip(1).get_single_element(), inside.batch(
                2
            ).get_single_element()

        with self.assertNoLogs("tensorflow", "WARNING"):  # As of AutoGraph.
            found = last_batches()
        self.assertEqual(plain(found), ([[1998, 1999]], [[b"a", b"b"]]))


class ShuffleTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        tf.random.set_seed(None)

    def test_an_epoch_is_a_new_order_of_all_windows(self):
        count = 25_000
        batches = numbered(count).batch(1000)
        first, second = order_of(batches), order_of(batches)
        self.assertEqual(sorted(first), list(range(count)))
        self.assertEqual(sorted(second), list(range(count)))
        for a, b in [(first, range(count)), (first, second), (first[1:], first[:-1])]:
            self.assertLess(abs(np.corrcoef(a, b)[0, 1]), 4 / np.sqrt(count))

    def test_the_order_depends_only_on_the_seed_and_the_epoch(self):
        dataset = numbered(50, seed=3)
        epochs = [order_of(dataset) for _ in range(5)]
        self.assertLen(set(map(tuple, epochs)), 5)
        self.assertNotIn(order_of(numbered(50, seed=4)), epochs)
        self.assertEqual(
            [plain(tf.data.experimental.at(dataset, i)) for i in range(50)], epochs[0]
        )

        again = numbered(50, seed=3)
        self.assertEqual(order_of(again.batch(7).repeat(2)), epochs[0] + epochs[1])
        self.assertEqual(order_of(again.take(9)), epochs[2][:9])
        self.assertEqual(order_of(again.batch(3).prefetch(1)), epochs[3])
        self.assertEqual(order_of(again.skip(20)), epochs[4][20:])

    def test_a_dataset_rebuilt_from_its_graph_starts_again(self):
        dataset = numbered(50)
        first = order_of(dataset)
        variant = tf.raw_ops.DatasetFromGraph(graph_def=dataset._as_serialized_graph())
        self.assertEqual(
            order_of(tf.data.experimental.from_variant(variant, dataset.element_spec)),
            first,
        )

    def test_the_default_seed(self):
        self.assertEqual(order_of(numbered(50)), order_of(numbered(50, seed=0)))
        tf.random.set_seed(2**40)
        self.assertEqual(order_of(numbered(50)), order_of(numbered(50, seed=2**40)))
