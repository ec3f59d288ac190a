"""`where`, `last`, `part`, `shuffled` and `positions`."""

import itertools
import tracemalloc

import hypothesis
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import choices, model
from support.elements import read
from support.tables import warnings_of
from tf_sliding import at

NAN = float("nan")
PAIRS = at("v", [0, 1])


@pytest.mark.sanitized
class ChainTest(tf.test.TestCase):
    @hypothesis.settings(max_examples=3 * hypothesis.settings().max_examples)
    @hypothesis.given(choices.chosen(), st.integers(0, 999))
    def test_against_the_model(self, choose, seed):
        windows, plain, ids = choose()
        case = plain.case
        expected = [case.window(run, anchor) for _, run, anchor in plain.windows]
        self.assertLen(windows, len(expected))
        self.assertEqual(ids[windows.positions()].tolist(), plain.ids())
        self.assertEqual(read(windows.batch(3)), model.batches(expected, 3))
        self.assertCountEqual(read(windows.shuffled(seed)), expected)
        self.assertLen(plain.whole, len(case.windows()))
        if expected:
            for window in read(windows.sample(4, per_series=True, weights=ids)):
                self.assertIn(window, expected)


class ChoosingTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        tf.random.set_seed(None)

    def test_the_table_of_the_manual(self):
        v = np.arange(10)
        forecasts = tfs.from_table(v, (at(..., [-1, 0]), at(..., [1, 2, 3])))
        self.assertIsInstance(forecasts, tfs.TableWindows)
        self.assertEqual(read(forecasts.where(targets=v >= 7)), [([5, 6], [7, 8, 9])])
        two = tfs.from_table(
            {"k": list("AAAAAABBB"), "v": [*range(6), 50, 51, 52]}, PAIRS, key="k"
        )
        self.assertEqual(read(two.last(2, shift=2)), [[2, 3], [4, 5], [51, 52]])
        self.assertEqual(
            read(tfs.from_table(v, at(..., range(3))).last(None, shift=3)),
            [[1, 2, 3], [4, 5, 6], [7, 8, 9]],
        )
        self.assertEqual(
            read(tfs.from_table({"v": v[:6]}, PAIRS).part(index=1, count=2)),
            [[1, 2], [3, 4]],
        )
        mixed = {"k": list("BABA"), "t": [2, 2, 1, 1], "v": range(4)}
        positions = tfs.from_table(mixed, PAIRS, key="k", time="t").positions([0, 1])
        self.assertEqual(
            (positions.tolist(), positions.dtype), ([[3, 1], [2, 0]], np.int64)
        )

    def test_rows_and_covering(self):
        v = np.arange(9)
        around = tfs.from_table(v, at(..., [-1, 0, 1]))
        self.assertEqual(
            read(around.where(rows=~np.isin(v, [3, 4]))),
            [[0, 1, 2], [5, 6, 7], [6, 7, 8]],
        )
        ahead = tfs.from_table(v[:6], at(..., range(3)))
        self.assertEqual(
            read(ahead.where(rows=v[:6] < 4, offsets=[1])),
            [[0, 1, 2], [1, 2, 3], [2, 3, 4]],
        )
        with self.assertRaisesRegex(ValueError, r"needs `rows`.*\[1\]"):
            ahead.where(anchors=v[:6] < 4, offsets=[1])
        for shift, anchors in [(4, [0, 4, 6]), (3, [0, 3, 6]), (2**70, [0, 6])]:
            covered = tfs.from_table(
                np.arange(10), at(..., range(4)), shift=shift, cover=True
            )
            self.assertEqual(read(covered), [list(range(a, a + 4)) for a in anchors])

    def test_a_padded_cover_ends_at_the_first_window_that_reaches_the_end(self):
        keys = np.repeat(np.arange(9), np.arange(1, 10))
        table = {"key": keys, "v": np.arange(len(keys))}
        select = (at("v", range(-1, 4), pad=(None, -1)), at("v", 1))
        for shift in (1, 2, 3, 4, 2**70):
            anchors = []
            for rows in (table["v"][keys == key].tolist() for key in range(9)):
                for anchor in rows[1:-1:shift]:
                    anchors.append(anchor)
                    if anchor + 3 >= rows[-1]:
                        break
            with self.assertWarnsRegex(UserWarning, "too short"):
                windows = tfs.from_table(
                    table, select, key="key", shift=shift, cover="pad"
                )
            for some, expected in [
                (windows, anchors),
                (windows.part(index=1, count=3), anchors[1::3]),
            ]:
                self.assertEqual(some.positions(0).tolist(), expected)
                self.assertEqual([w[1] for w, _ in some.as_numpy_iterator()], expected)

    def test_a_split_forecasts_its_first_row(self):
        # The sizes of the ETTh1 benchmark's validation split, at a horizon of 96.
        hours = np.arange(14_400)
        windows = tfs.from_table(hours, (at(..., range(-95, 1)), at(..., range(1, 97))))
        flags = (hours >= 8640) & (hours < 11_520)
        self.assertLen(windows.where(targets=flags), 2785)
        self.assertLen(windows.where(anchors=flags, targets=flags), 2784)

    def test_which_offsets_are_targets(self):
        v = np.arange(10)
        for offsets, first_anchor in [
            ([[-2, -1], range(3)], 5),
            ([[-1, 0], [2, 0]], 5),
            ([[-1, 0], 0], 5),
            ([0, [1, 2]], 4),
            ([range(-1, 3)], 4),
        ]:
            windows = tfs.from_table(v, tuple(at(..., each) for each in offsets))
            self.assertEqual(windows.where(targets=v >= 5).positions()[0], first_anchor)
        for offsets in ([-1, 0], [-2, -1]):
            windows = tfs.from_table(v, at(..., offsets))
            with self.assertRaisesRegex(ValueError, "no targets"):
                windows.where(targets=v >= 5)
            both = windows.where(anchors=v >= 5, targets=v < 8)
            self.assertEqual(both.positions().tolist(), [5, 6, 7])

    def test_many_blocks_of_windows(self):
        rows = np.arange(300_000)
        keys = np.sqrt(rows).astype(int) // 3
        windows = tfs.from_table({"k": keys, "v": rows}, PAIRS, key="k")
        flags = rows % 1000 != 7
        expected = pd.Series(
            rows[:-1][(keys[1:] == keys[:-1]) & flags[1:] & flags[:-1]]
        )
        chosen = windows.where(targets=flags)
        self.assertAllEqual(chosen.positions(), expected)
        lasts = expected.groupby(keys[expected]).transform("max")
        aligned = expected[(lasts - expected) % 7 == 0]
        self.assertAllEqual(chosen.last(None, shift=7).positions(), aligned)
        self.assertAllEqual(
            chosen.last(9, shift=7).positions(), aligned.groupby(keys[aligned]).tail(9)
        )
        part = windows.part(index=2, count=3).part(index=1, count=2)
        self.assertAllEqual(
            part.batch(len(part)).get_single_element()[:, 0], windows.positions()[5::6]
        )

    def test_last_passes_over_a_dropped_window(self):
        v = np.arange(400)
        windows = tfs.from_table(v, at(..., 0))
        self.assertEqual(
            read(windows.where(anchors=v != 397).last(2, shift=2)), [395, 399]
        )
        rare = (v % 2 == 0) | np.isin(v, [1, 399])
        self.assertEqual(read(windows.where(anchors=rare).last(2, shift=2)), [1, 399])

    def test_last_warns_of_a_stale_window(self):
        table = {
            "k": np.repeat(list("ABCD"), 5),
            "t": [0, 1, 2, 3, 9] + [0, 1, 2, 3, 4] * 2 + [0, 1, 5, 6, 7],
            "v": [1] * 9 + [NAN] + [1, NAN, 1, 1, 1] + [1] * 5,
        }
        windows = tfs.from_table(
            table, PAIRS, key="k", time="t", max_gap=1, dropna=True
        )
        early = np.array(table["t"]) < 3
        for chosen, count in [
            (windows, 2),
            (windows.part(index=0, count=5), 2),
            (windows.where(targets=early), 1),
            (windows.where(anchors=table["k"] > "B"), 0),
        ]:
            with warnings_of() as found:
                chosen.last().last()
            self.assertLen(found, bool(count))
            if count:
                self.assertIn(f"latest window of {count} of 4 series", found[0])

    def test_each_way_to_an_epoch_gives_its_order(self):
        rows, select = np.arange(50), at(..., 0)
        shuffled = tfs.from_table(rows, select).shuffled(3, epoch=0)
        epochs = [read(shuffled) for _ in range(4)]
        windows = tfs.from_table(rows, select)
        self.assertEqual(read(windows.shuffled(3).repeat(2)), epochs[0] + epochs[1])
        resumed = windows.shuffled(3, epoch=2)
        self.assertEqual(int(tf.data.experimental.at(resumed, 0)), epochs[2][0])
        self.assertEqual([read(resumed), read(resumed.batch(50))[0]], epochs[2:])
        self.assertEqual(read(windows), rows.tolist())

    def test_parts_with_one_seed_do_not_move_in_step(self):
        windows = tfs.from_table(np.arange(2000), at(..., 0))
        for order in (lambda w: w.shuffled(0), lambda w: w.sample(1000, seed=0)):
            first, second = (
                read(order(windows.part(index=i, count=2))) for i in (0, 1)
            )
            self.assertLess(abs(np.corrcoef(first, second)[0, 1]), 0.13)

    def test_windows_take_no_memory(self):
        rows = np.zeros(4_000_000, np.int8)
        tracemalloc.start()
        windows = (
            tfs.from_table(rows, at(..., range(9))).part(index=1, count=2).sample(9)
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, 4 * len(rows))
        self.assertLess(len(windows._as_serialized_graph().numpy()), len(rows) + 9999)

    def test_in_a_graph_and_inside_a_function(self):
        v = np.arange(9)

        def chain(windows):
            chosen = windows.where(targets=v > 2).last(4).part(index=0, count=2)
            return (
                chosen.sample(6, weights=v, per_series=True, seed=1)
                .batch(6)
                .get_single_element()
            )

        def make():
            return tfs.from_table({"v": v}, PAIRS)

        outside = make()
        expected = chain(outside)
        with self.assertNoLogs("tensorflow", "WARNING"):
            self.assertAllEqual(tf.function(lambda: chain(outside))(), expected)
            self.assertAllEqual(tf.function(lambda: chain(make()))(), expected)
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            self.assertAllEqual(session.run(chain(make())), expected)

    def test_mistakes(self):
        frame = pd.DataFrame({"v": range(4)})
        windows = tfs.from_table(frame, PAIRS)
        backwards = frame.v.iloc[::-1]
        for error, message, method, arguments in [
            (
                ValueError,
                r"each of the 4 rows, got shape \(1,\)",
                "where",
                {"targets": [True]},
            ),
            (TypeError, "`anchors` must be boolean", "where", {"anchors": frame.v}),
            (ValueError, "each of the 4 rows", "where", {"targets": [True]}),
            (ValueError, "no value in row 1", "where", {"anchors": [True, None] * 2}),
            (
                ValueError,
                "`targets`.*another order",
                "where",
                {"targets": backwards > 1},
            ),
            (ValueError, "`n` must be from 1.*got 0", "last", {"n": 0}),
            (ValueError, "`shift` must be at least 1", "last", {"shift": 0}),
            (
                ValueError,
                "`index` must be from 0 to 1, got 2",
                "part",
                {"index": 2, "count": 2},
            ),
            (ValueError, "`count` must be from 1", "part", {"index": 0, "count": 0}),
            (ValueError, "`epoch` must be from 0.*got -1", "shuffled", {"epoch": -1}),
            (
                ValueError,
                "Offset 2 .* anchor is row 2",
                "positions",
                {"offsets": [0, 2]},
            ),
            (ValueError, "Offset -1 .* anchor is row 0", "positions", {"offsets": -1}),
            (TypeError, "`n` must be an integer", "sample", {"n": 2.5}),
            *(
                (error, message, "sample", {"n": 1, "weights": weights})
                for error, message, weights in [
                    (ValueError, "has -1 in row 2", [1, 1, -1, 1]),
                    (ValueError, "has inf in row 0", [np.inf, 1, 1, 1]),
                    (ValueError, "no value in row 1.*finite", [1, NAN, 1, 1]),
                    (ValueError, "all 3 have a weight of 0", [0, 0, 0, 1]),
                    (ValueError, "each of the 4 rows", [1]),
                    (ValueError, "`weights`.*another order", backwards),
                    (TypeError, "must be numbers.*'a'", list("abcd")),
                ]
            ),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                getattr(windows, method)(**arguments)
        with self.assertRaisesRegex(ValueError, "no window to draw"):
            windows.where(anchors=frame.v < 0).sample(1)

    def test_ordering_comes_last(self):
        windows = tfs.from_table(np.arange(4), at(..., 0))
        ordered = [windows.shuffled(), windows.sample(2)]
        calls = dict.fromkeys(["where", "last", "shuffled", "positions"], ())
        calls |= {"part": {"index": 0, "count": 1}, "sample": {"n": 1}}
        for dataset, (method, arguments) in itertools.product(ordered, calls.items()):
            with self.assertRaisesRegex(ValueError, f"`{method}`.*ordering comes last"):
                getattr(dataset, method)(**dict(arguments))

    def test_extreme_counts(self):
        windows = tfs.from_table(np.arange(9), at(..., 0), shift=2)
        self.assertEqual(
            read(windows.part(index=3, count=2**60).part(index=0, count=2**60)), [6]
        )
        self.assertEmpty(read(windows.part(index=2**59, count=2**60)))
        self.assertEqual(read(windows.last(2**60, shift=2**70)), [8])
        self.assertLen(read(windows.sample(2**60, epoch=2**60).batch(2).take(1))[0], 2)


class PaddedTargetsTest(tf.test.TestCase):
    def test_the_anchor_stands_in_while_the_nearest_target_is_padding(self):
        windows = tfs.from_table(np.arange(6), at(..., [3, 4], pad=-1))
        # From row 3 on there is no real target, so each anchor decides for itself.
        for barred, kept in [
            (3, [1, 2, 4, 5]),
            (4, [2, 3, 5]),
            (2, [0, 1, 2, 3, 4, 5]),
        ]:
            chosen = windows.where(targets=np.arange(6) != barred)
            self.assertEqual(chosen.positions().tolist(), kept)

    def test_a_padded_target_ends_with_its_run_and_not_with_its_series(self):
        table = {"t": [0, 1, 2, 10, 11], "v": range(5)}
        for pad, barred, kept in [
            (0, 3, [0, 1, 2, 3, 4]),
            ("edge", 3, [0, 1, 2, 3, 4]),
            ("edge", 2, [0, 3, 4]),
        ]:
            windows = tfs.from_table(table, at("v", [1], pad=pad), time="t", max_gap=1)
            chosen = windows.where(targets=np.arange(5) != barred)
            self.assertEqual(chosen.positions().tolist(), kept, pad)
