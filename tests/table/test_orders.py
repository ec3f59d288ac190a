"""`endless`, `shuffled(every=)`, weights in `per_series`, and `lanes`."""

import datetime

import hypothesis
import keras
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import choices, model, saved_state
from support.elements import read, with_options
from support.files import FilesTestCase
from support.processes import run_child
from support.tables import warnings_of
from tf_sliding import at

ORDERS = [
    lambda windows, epoch: windows,
    lambda windows, epoch: windows.shuffled(1, epoch=epoch),
    lambda windows, epoch: windows.shuffled(1, epoch=epoch, every=2),
    lambda windows, epoch: windows.sample(3, seed=1, epoch=epoch),
    lambda windows, epoch: windows.part(index=1, count=2).shuffled(1, epoch=epoch),
]


def numbers(count):
    return tfs.from_table(np.arange(count), at(..., 0))


def first(count, windows):
    return next(iter(windows.batch(count))).numpy()


class OrdersTestCase(FilesTestCase):
    def assert_drawn_as(self, draws, weights):
        """Fails if the draws are unlikely under these weights, or outside them."""
        counts, weights = np.bincount(draws, minlength=len(weights)), np.array(weights)
        self.assertFalse(counts[weights == 0].any())
        expected = weights[weights > 0] / weights.sum() * len(draws)
        self.assertGreater(
            scipy.stats.chisquare(counts[weights > 0], expected).pvalue, 1e-3
        )


@pytest.mark.sanitized
class EndlessTest(OrdersTestCase):
    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(
        st.sampled_from(ORDERS),
        st.integers(2, 9),
        st.sampled_from([0, 1, 7, 10**15]),
        st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3)), max_size=2),
    )
    def test_it_is_the_epochs_one_after_another(self, order, count, start, parts):
        windows = order(numbers(count), 4)
        first_epoch, skipped = divmod(start, len(windows))
        epochs = order(numbers(count), 4 + first_epoch)
        expected = first(90, epochs.repeat())[skipped:].tolist()
        read(windows)  # This epoch does not count.
        endless = windows.endless(start=start)
        for index, hosts in parts:
            endless = endless.part(index=index % hosts, count=hosts)
            expected = expected[index % hosts :: hosts]
        batches = endless.batch(3)
        for _ in range(2):
            self.assertEqual(np.ravel(read(batches.take(3))).tolist(), expected[:9])

    def test_it_has_no_length(self):
        batches = numbers(3).endless().batch(5000)
        self.assertEqual(batches.cardinality(), tf.data.INFINITE_CARDINALITY)
        with self.assertRaisesRegex(TypeError, "infinite"):
            len(batches)
        self.assertAllEqual(next(iter(batches.skip(2))), np.arange(10_000, 15_000) % 3)

    def test_the_largest_arguments_do_not_overflow(self):
        most = 2**60
        part = numbers(7).endless(start=most).part(index=most - 1, count=most)
        self.assertAllEqual(
            first(20, part), [((i + 2) * most - 1) % 7 for i in range(20)]
        )
        with self.assertRaisesRegex(ValueError, "`count` must be from 1 to 1,"):
            part.part(index=0, count=2)

    def test_in_a_graph(self):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            windows = numbers(6)
            for dataset, expected in [
                (windows.endless(start=5).batch(2), [5, 0]),
                (windows.shuffled(every=6).batch(9).map(tf.size), 1),
                (windows.lanes(2), ([0, 3], [True, True])),
            ]:
                self.assertAllEqual(
                    session.run(dataset.take(1).get_single_element()), expected
                )

    def test_a_checkpoint_of_another_order_is_refused(self):
        windows = tfs.from_table({"k": [0, 0, 1, 1]}, at("k", 0), key="k")
        for one, other, cause in [
            (windows.endless(), windows.endless(start=1), "start=0 .* start=1"),
            (windows.endless(), windows.endless().part(index=0, count=2), "count=2"),
            (
                windows.shuffled().endless(),
                windows.shuffled(epoch=1).endless(),
                "epoch=1",
            ),
            (windows.shuffled(), windows.shuffled(every=2), "every=2"),
            (
                *(windows.sample(2, per_series={0: 1, 1: w}) for w in (1, 2)),
                "weights of series",
            ),
            (windows.lanes(1), windows.lanes(2), "lanes=1 .* lanes=2"),
        ]:
            state = saved_state.save(iter(with_options(one, optimize=False)))
            with self.assertRaisesRegex(tf.errors.FailedPreconditionError, cause):
                saved_state.restore(with_options(other, optimize=False), state)

    def test_mistakes(self):
        windows = numbers(5)
        endless, half = windows.endless(), windows.part(index=0, count=2)
        for cause, mistake in [
            ("`start` must be from 0.*-1", lambda: windows.endless(start=-1)),
            ("there is none", windows.where(anchors=[False] * 5).endless),
            ("`where` cannot follow `endless`", endless.where),
            ("`last` cannot follow `endless`", endless.last),
            ("`shuffled` cannot follow `endless`", endless.shuffled),
            ("`endless` cannot follow `endless`", endless.endless),
            ("`positions` cannot follow `endless`", endless.positions),
            ("`sample` cannot follow `endless`", lambda: endless.sample(1)),
            ("`lanes` cannot follow `endless`", lambda: endless.lanes(1)),
            ("`stitch` cannot follow `endless`", lambda: endless.stitch(np.ones(5), 0)),
            (
                "`part` cannot follow.*endless",
                lambda: windows.shuffled().part(index=0, count=2),
            ),
            ("`every` is 6, but there are only 5", lambda: windows.shuffled(every=6)),
            ("`every` must be from 1", lambda: windows.shuffled(every=0)),
            ("cannot follow `part`.*endless", lambda: half.shuffled(every=2)),
            (
                "cannot follow `part`",
                lambda: windows.part(index=0, count=1).shuffled(every=2),
            ),
            ("6 lanes need as many windows, but there are 5", lambda: windows.lanes(6)),
            ("`n` must be at least 1", lambda: windows.lanes(0)),
            ("`lanes` cannot follow `part`", lambda: half.lanes(1)),
            ("`lanes` cannot follow `shuffle", lambda: windows.sample(2).lanes(1)),
        ]:
            with self.assertRaisesRegex(ValueError, cause):
                mistake()


class HostsTest(FilesTestCase):
    def test_two_hosts_then_four_then_three_see_what_one_would(self):
        path = self.npy(np.arange(50))
        unbroken = tfs.from_files(path, at(..., 0)).shuffled(seed=3).repeat().batch(24)
        self.assertEqual(
            run_child("hosts.py", path), list(map(sorted, read(unbroken.take(12))))
        )


@pytest.mark.sanitized
class EveryTest(OrdersTestCase):
    def test_the_first_window_and_the_order_are_drawn_evenly(self):
        epochs = first(3 * 7000, numbers(18).shuffled(2, every=5).endless()).reshape(
            -1, 3
        )
        phases = epochs.min(axis=1)
        self.assertAllEqual(np.sort(epochs), phases[:, None] + [0, 5, 10])
        self.assert_drawn_as(phases, [1] * 8)
        self.assert_drawn_as(phases[:-1:2] * 8 + phases[1::2], [1] * 64)
        self.assert_drawn_as(phases * 3 + epochs.argmin(axis=1), [1] * 24)
        by_seed = [
            first(1, numbers(4).shuffled(seed, every=4))[0] for seed in range(12)
        ]
        self.assertGreater(len(set(by_seed)), 2)

    def test_it_counts_the_windows_that_are_left(self):
        kept = np.flatnonzero(np.arange(30) % 3)
        blocks = numbers(30).where(anchors=np.arange(30) % 3 > 0).shuffled(every=4)
        self.assertLen(blocks, 5)
        self.assertIn(sorted(read(blocks)), [kept[i::4].tolist() for i in range(4)])


@pytest.mark.sanitized
class MixtureTest(OrdersTestCase):
    def test_keys_come_by_their_weights_and_their_windows_evenly(self):
        keys = np.array(list("bbbbbbaacdd"))
        table = {"k": keys, "v": np.arange(11), "start": np.arange(11) == 1}
        mix = {"a": 3, "b": 1.5, "c": 9, "d": 0}
        windows = tfs.from_table(table, at("v", 0), key="k", start="start").where(
            anchors=keys != "c"
        )
        draws = first(20_000, windows.sample(20_000, per_series=mix))
        self.assert_drawn_as(draws, [1] * 6 + [6, 6, 0, 0, 0])
        weights = [0] * 4 + [1, 2, 10, 0, 1, 1, 1]
        draws = first(
            20_000, windows.sample(20_000, per_series=pd.Series(mix), weights=weights)
        )
        self.assert_drawn_as(draws, [0] * 4 + [1, 2, 6, 0, 0, 0, 0])

    def test_files_by_their_place_or_their_key(self):
        parts = [np.arange(2), np.arange(0), np.arange(2, 6)]
        windows = tfs.from_files(list(map(self.npy, parts)), at(..., 0))
        draws = first(9000, windows.sample(9000, per_series=[1, 5, 4]))
        self.assert_drawn_as(draws, [1, 1, 2, 2, 2, 2])
        files = [
            self.records({"k": np.where(v < 2, b"x", v.astype("S1")), "v": v})
            for v in parts
        ]
        windows = tfs.from_files(files, at("v", 0), key="k")
        draws = first(
            9000,
            windows.sample(9000, per_series={"x": 2, "2": 0, "3": 1, "4": 2, b"5": 3}),
        )
        self.assert_drawn_as(draws, [1, 1, 0, 1, 2, 3])

    def test_keys_of_every_kind(self):
        days = pd.date_range("2024", periods=2, tz="Asia/Tokyo")
        for column, names in [
            (np.array([2**63, 2**63 + 1], np.uint64), [2**63, 2**63 + 1]),
            (pd.Categorical(["b", "a"], ["a", "b", "unused"]), ["b", "a"]),
            (days, list(days)),
            (
                np.array([0, 1], "M8[D]"),
                [datetime.date(1970, 1, 1), np.datetime64(24, "h")],
            ),
            (
                pd.period_range("2024", periods=2, freq="M"),
                [pd.Period("2024-01"), pd.Period("2024-02")],
            ),
        ]:
            table = {"k": column, "site": [7, 7], "v": [0, 1]}
            for key, wrap in [
                ("k", lambda name: name),
                (["site", "k"], lambda name: (7, name)),
            ]:
                windows = tfs.from_table(table, at("v", 0), key=key)
                mix = {wrap(names[0]): 0, wrap(names[1]): 1}
                self.assertAllEqual(
                    first(9, windows.sample(9, per_series=mix)), [1] * 9
                )

    def test_mistakes(self):
        keyed = tfs.from_table({"k": ["a", "b"]}, at("k", 0), key="k")
        files = tfs.from_files([self.npy([0])] * 2, at(..., 0))
        with warnings_of():
            split = tfs.from_files([self.npy([0])] * 2, at(..., 0), key=..., join=False)
        for error, cause, windows, per_series in [
            (ValueError, "no weight for the key 'b'", keyed, {"a": 1}),
            (
                ValueError,
                r"weight for 'c', but the keys are \['a', 'b'\]",
                keyed,
                {"a": 1, "b": 1, "c": 1},
            ),
            (ValueError, "one is -1", keyed, {"a": 1, "b": -1}),
            (ValueError, "one is nan", files, [1, np.nan]),
            (ValueError, "gives 0 to its series", files, [0, 0]),
            (ValueError, r"each of the 2 series, got shape \(3,\)", files, [1, 1, 1]),
            (ValueError, "there is a `key`", keyed, [1, 1]),
            (ValueError, "there is no `key`", files, {0: 1, 1: 1}),
            (ValueError, "there is no `key`", numbers(2), [1]),
            (ValueError, "several series", split, {0: 1}),
            (TypeError, "must hold numbers", keyed, {"a": "1", "b": "2"}),
            (TypeError, "must be True or False", keyed, 1),
        ]:
            with self.assertRaisesRegex(error, cause):
                windows.sample(1, per_series=per_series)


class LanesTest(tf.test.TestCase):
    @pytest.mark.sanitized
    @hypothesis.given(choices.chosen(), st.integers(1, 4))
    def test_against_the_model(self, choose, count):
        windows, plain, _ = choose()
        hypothesis.assume(count <= len(windows) and not plain.is_part)
        length, expected = len(windows) // count, []
        for j in range(length):
            values, starts = [], []
            for number in range(j, count * length, length):
                (_, run, anchor), (_, other, earlier) = (
                    plain.windows[number],
                    plain.windows[number - 1],
                )
                values.append(plain.case.window(run, anchor))
                starts.append(
                    not (
                        j
                        and run is other
                        and anchor - earlier == plain.case.arguments["shift"]
                    )
                )
            expected.append((model.batches(values, count)[0], starts))
        lanes = windows.lanes(count)
        self.assertLen(lanes, length)
        self.assertEqual(read(lanes), expected)

    @pytest.mark.sanitized
    def test_many_lanes(self):
        lanes = numbers(10_001).lanes(5000)
        self.assertEqual([spec.shape for spec in lanes.element_spec], [[5000]] * 2)
        _, (values, is_start) = lanes.as_numpy_iterator()
        self.assertAllEqual(values, range(1, 10_000, 2))
        self.assertFalse(is_start.any())

    def test_a_recurrent_model_gives_the_outputs_of_each_whole_stretch(self):
        rng = np.random.default_rng(0)
        table = {"row": np.arange(70), "x": rng.normal(size=(70, 2)).astype(np.float32)}
        table["k"] = np.searchsorted([12, 21, 50], table["row"], side="right")
        select = (at("x", range(3)), at("row", range(3)))
        windows = tfs.from_table(table, select, key="k", shift=3).where(
            rows=table["row"] != 31
        )
        layer = keras.layers.GRU(4, return_sequences=True, return_state=True)
        state, stretches, open_stretches = tf.zeros([3, 4]), [], {}
        for (inputs, rows), is_start in windows.lanes(3):
            outputs, state = layer(
                inputs, initial_state=tf.where(is_start[:, None], 0.0, state)
            )
            for lane in range(3):
                if is_start[lane]:
                    open_stretches[lane] = []
                    stretches.append(open_stretches[lane])
                open_stretches[lane].append((rows[lane], outputs[lane]))
        firsts = []
        for stretch in stretches:
            rows, outputs = map(np.concatenate, zip(*stretch, strict=True))
            self.assertAllClose(
                outputs,
                layer(table["x"][None, rows[0] : rows[-1] + 1])[0][0],
                atol=1e-5,
            )
            firsts.append(rows[0])
        # Each series, each lane, and the rows after the window that was dropped.
        self.assertCountEqual(firsts, [0, 12, 21, 33, 45, 50])
