"""`windows`, `at` and `mask`."""

import collections
import itertools

import hypothesis
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import weather
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model
from support.elements import ERROR, Dataset, outcomes, plain, read, rows_or_chunks
from tf_sliding import at, mask

Pair = collections.namedtuple("Pair", "first second")


class Reading(tf.experimental.BatchableExtensionType):
    value: tf.Tensor
    notes: tf.RaggedTensor


def windows_of(columns, select, **arguments):
    return read(
        Dataset.from_tensor_slices(columns).apply(tfs.windows(select, **arguments))
    )


@pytest.mark.sanitized
class WindowsTest(tf.test.TestCase):
    def assert_windows(self, columns, select, expected, **arguments):
        """Checks the columns as rows, and as chunks of several lengths."""
        rows = Dataset.from_tensor_slices(columns)
        self.assertEqual(
            outcomes(rows.apply(tfs.windows(select, **arguments))), expected
        )
        for length in (1, 2, 1000):
            chunked = tfs.windows(select, chunked=True, **arguments)
            self.assertEqual(outcomes(rows.batch(length).apply(chunked)), expected)

    def test_inputs_and_targets(self):
        select = (at(..., [-1, 0]), at(..., [1, 2]))
        self.assert_windows(
            np.arange(10, 15), select, [([10, 11], [12, 13]), ([11, 12], [13, 14])]
        )

    def test_key(self):
        columns = {"v": [1, 2, 3, 70, 80], "k": list("AAABB")}
        self.assert_windows(
            columns, at("v", range(2)), [[1, 2], [2, 3], [70, 80]], key="k"
        )

    def test_gap(self):
        expected = [[10, 11], [11, 12], [17, 18]]
        self.assert_windows(
            {"t": [10, 11, 12, 17, 18]},
            at("t", range(2)),
            expected,
            time="t",
            max_gap=1,
        )

    def test_zero_padding_and_mask(self):
        select = (at(..., range(-2, 1), pad=0), mask(range(-2, 1)))
        self.assert_windows(
            [6, 7],
            select,
            [([0, 0, 6], [False, False, True]), ([0, 6, 7], [False, True, True])],
        )

    def test_edge_padding(self):
        self.assert_windows(
            [2, 4, 8],
            at(..., [-1, 0, 1], pad="edge"),
            [[2, 2, 4], [2, 4, 8], [4, 8, 8]],
        )

    def test_the_shift_starts_afresh(self):
        columns = {"v": [0, 1, 2, 3, 4, 50, 51, 52, 53], "k": list("AAAAABBBB")}
        self.assert_windows(
            columns,
            at("v", range(2)),
            [[0, 1], [2, 3], [50, 51], [52, 53]],
            key="k",
            shift=2,
        )

    @hypothesis.settings(max_examples=3 * hypothesis.settings().max_examples)
    @hypothesis.given(
        model.cases(),
        st.sampled_from([False, True, "runs"]),
        st.lists(st.integers(0, 9), max_size=6),
        st.none() | st.tuples(st.integers(1, 7), st.booleans()),
    )
    def test_against_the_model(self, case, chunked, lengths, batching):
        source = rows_or_chunks(case.columns(), chunked, lengths)
        dataset = source.apply(
            tfs.windows(case.select(), chunked=chunked, **case.arguments)
        )
        cuts = [end + 1 for end in itertools.accumulate(lengths)]
        expected = case.windows(cuts if chunked == "runs" else ())
        if batching:
            dataset, expected = (
                dataset.batch(*batching),
                model.batches(expected, *batching),
            )
        self.assertEqual(read(dataset), expected)

        splits = any(case.arguments.get(name) for name in ("key", "start", "max_gap"))
        lengths_allowed = [len(expected)] + [tf.data.UNKNOWN_CARDINALITY] * bool(
            splits or chunked
        )
        self.assertIn(dataset.cardinality(), lengths_allowed)
        if expected and not (splits or chunked or case.arguments.get("time")):
            self.assertEqual(
                plain(tf.data.experimental.at(dataset, len(expected) - 1)), expected[-1]
            )

    def test_the_weather_table(self):
        table = weather.load()
        seconds = pd.to_datetime(table["time_hour"]).dt.as_unit("s").astype("int64")
        rows = Dataset.from_tensor_slices(
            {"origin": table["origin"].tolist(), "time": seconds.to_numpy()}
        )
        select = [at(..., range(-23, 1)), at(..., range(1, 7))]
        for source, chunked in [(rows, False), (rows.batch(1000), True)]:
            slide = tfs.windows(
                select, key="origin", time="time", max_gap=3600, chunked=chunked
            )
            inputs, targets = source.apply(slide).batch(30_000).get_single_element()
            origins, times = (
                np.hstack([inputs[f], targets[f]]) for f in ("origin", "time")
            )
            self.assertEqual(times.shape, (24_890, 30))
            self.assertTrue((origins == origins[:, :1]).all())
            self.assertTrue((np.diff(times) == 3600).all())

    def test_paths_nests_and_static_shapes(self):
        columns = {
            "seen": {"state": np.eye(3), "pair": Pair([1, 2, 3], [4, 5, 6])},
            "done": ([7, 8, 9],),
        }
        select = {
            "state": at(("seen", "state"), [0, 1]),
            "pair": at(("seen", "pair"), 2),
            "list": [at(("seen", "pair", "second"), 0), at(("seen", "pair", -2), [0])],
            "named": Pair(at(("done", 0), np.array([2, 0])), mask(tf.constant([3]))),
        }
        dataset = Dataset.from_tensor_slices(columns).apply(tfs.windows(select))
        expected = {
            "state": [[1, 0, 0], [0, 1, 0]],
            "pair": Pair(3, 6),
            "list": (4, [1]),
            "named": Pair([9, 7], [False]),
        }
        self.assertEqual(read(dataset), [expected])
        shapes = [spec.shape for spec in tf.nest.flatten(dataset.element_spec)]
        self.assertEqual(
            shapes, [x.shape for x in tf.nest.flatten(next(iter(dataset)))]
        )

    def test_lists_are_promoted_as_numpy_would(self):
        kinds = [
            "?",
            "i1",
            "i2",
            "i4",
            "i8",
            "u1",
            "u2",
            "u4",
            "u8",
            "f2",
            "f4",
            "f8",
            "c8",
            "c16",
        ]
        columns = {kind: np.array([[1, 0], [100, 3]]).astype(kind) for kind in kinds}
        pairs = list(itertools.product(kinds, repeat=2))
        rows = Dataset.from_tensor_slices(columns)
        found = rows.apply(
            tfs.windows([at(list(pair), [0, 1]) for pair in pairs])
        ).get_single_element()
        for (a, b), window in zip(pairs, found, strict=True):
            expected = np.stack([columns[a], columns[b]], axis=-1)
            self.assertEqual(window.dtype, expected.dtype)
            self.assertAllEqual(window, expected)

    def test_a_list_over_a_long_chunk(self):
        values = np.arange(50_000)
        slide = tfs.windows(at([1, 0], range(3)), chunked=True)
        found = np.concatenate(
            list(Dataset.from_tensors((values, values / 2)).apply(slide).batch(999))
        )
        windows = np.lib.stride_tricks.sliding_window_view(values, 3)
        self.assertAllEqual(found, np.stack([windows / 2, windows], -1))

    def test_pads_of_every_kind(self):
        for values, pad, filled in [
            ([b"a"], b"?" * 50, b"?" * 50),
            ([b"a"], 0, b""),
            ([True], 0, False),
            ([False], True, True),
            ([1.0], -np.inf, -np.inf),
            ([1], np.int8(-3), -3),
            ([1], 2.0, 2),
            ([1j], 2j, 2j),
            (np.array([1], np.uint64), 2**64 - 1, 2**64 - 1),
            (tf.ones([1], tf.bfloat16), 0.5, 0.5),
            ([[[1, 2, 3]]], 9, [[9, 9, 9]]),
        ]:
            self.assertEqual(windows_of(values, at(..., [-1], pad=pad)), [[filled]])

    def test_padding_rows_of_unknown_shape(self):
        rows = Dataset.range(1, 3).map(lambda i: tf.fill([i], i))
        found = read(
            rows.apply(tfs.windows((at(..., [-5, 0], pad=9), at(..., 7, pad=8))))
        )
        self.assertEqual(found, [([[9], [1]], [8]), ([[9, 9], [2, 2]], [8, 8])])

    def test_sparse_and_ragged_padding(self):
        values = np.arange(1, 13).reshape(3, 2, 2)
        expected = np.pad(values, [(1, 0), (0, 0), (0, 0)])
        expected = [expected[i : i + 2].tolist() for i in range(3)]
        sparse = Dataset.from_tensor_slices(values).map(tf.sparse.from_dense)
        # After `batch`, a row travels as several variants.
        rebatched = sparse.unbatch().batch(2)
        for source, chunked in [
            (sparse, False),
            (rebatched, False),
            (sparse.batch(2), True),
        ]:
            windows = source.apply(
                tfs.windows(at(..., [-1, 0], pad=0), chunked=chunked)
            )
            self.assertEqual(read(windows.map(tf.sparse.to_dense)), expected)

        ragged = Dataset.from_tensor_slices(tf.ragged.constant([[1], [2, 3]]))
        select = (
            at(..., [-1, 0], pad=0),
            at(..., [0, 1], pad="edge"),
            at(..., -1, pad=0),
        )
        self.assertEqual(
            read(ragged.apply(tfs.windows(select))),
            [([[], [1]], [[1], [2, 3]], []), ([[1], [2, 3]], [[2, 3], [2, 3]], [1])],
        )
        self.assertEqual(
            read(ragged.batch(2).apply(tfs.windows(select[0]))), [[[], [[1], [2, 3]]]]
        )

    def test_extension_type_padding(self):
        rows = Dataset.range(1, 2).map(lambda i: Reading(i, tf.ragged.range([i, 2])))
        (window,) = rows.apply(tfs.windows(at(..., [-1, 0], pad=0)))
        self.assertEqual(
            plain((window.value, window.notes)), ([0, 1], [[[], []], [[0], [0, 1]]])
        )

    def test_large_rows_at_a_stride_below_the_shift(self):
        rows = Dataset.range(14).map(lambda i: tf.fill([600], i))
        windows = rows.apply(tfs.windows(at(..., range(0, 5, 2)), shift=4))
        self.assertEqual(
            read(windows.map(lambda x: x[:, 0])), [[0, 2, 4], [4, 6, 8], [8, 10, 12]]
        )

    def test_two_large_rows_nearer_than_the_shift(self):
        rows = Dataset.range(11).map(lambda i: tf.fill([600], i))
        windows = rows.apply(tfs.windows(at(..., [0, 2]), shift=4))
        self.assertEqual(
            read(windows.map(lambda x: x[:, 0])), [[0, 2], [4, 6], [8, 10]]
        )

    def test_offsets_that_turn_back(self):
        self.assert_windows(
            np.arange(4), at(..., [0, 1, 2, 1, 0]), [[0, 1, 2, 1, 0], [1, 2, 3, 2, 1]]
        )

    def test_keys_of_any_dtype(self):
        for keys in (
            [0.0, -0.0, np.nan, np.nan],
            [True, True, False, False],
            [[1, 2], [1, 2], [1, 3], [1, 3]],
            [1j, 1j, 2j, 2j],
            [b"x" * 50] * 2 + [b"x" * 49 + b"y"] * 2,
            tf.constant([1, 1, 2, 2], tf.float16),
            tf.constant([1, 1, 2, 2], tf.qint8),
        ):
            self.assert_windows(
                {"k": keys, "v": range(4)}, at("v", [0, 1]), [[0, 1], [2, 3]], key="k"
            )

    def test_keys_of_different_shapes_differ(self):
        lengths = Dataset.from_tensor_slices([2, 2, 1, 1, 3, 3]).enumerate()
        rows = lengths.map(lambda i, n: {"k": tf.zeros([n], tf.int32), "v": i})
        self.assertEqual(
            read(rows.apply(tfs.windows(at("v", [0, 1]), key="k"))),
            [[0, 1], [2, 3], [4, 5]],
        )

    def test_float_steps_may_be_off_by_rounding(self):
        for dtype in (np.float32, np.float64):
            times = np.delete(np.arange(-300, 300) * 0.1, 400).astype(dtype)
            self.assertLen(
                windows_of(times, at(..., [0, 1]), time=..., max_gap=0.1), 597
            )

    def test_integer_times_are_exact(self):
        times = np.array([-(2**63), 2**63 - 3, 2**63 - 1])
        self.assert_windows(
            times, at(..., [0, 1]), [times[1:].tolist()], time=..., max_gap=2**63 - 1
        )
        self.assert_windows(times, at(..., [0, 1]), [], time=..., max_gap=1.5)

    def test_a_time_that_does_not_increase_ends_the_run(self):
        self.assert_windows(
            [1, 2, 2, 3], at(..., [0, 1]), [[1, 2], ERROR, [2, 3]], time=...
        )
        for times, message in [
            ([5, 3], "5 is followed by 3"),
            (np.array([1e9 + 0.25, np.nan]), "1000000000.25 is followed by nan"),
        ]:
            with self.assertRaisesRegex(tf.errors.InvalidArgumentError, message):
                windows_of(times, at(..., 0), time=...)
        columns = {"t": [1, 2, 1, 2], "first": [False, False, True, False]}
        self.assert_windows(
            columns, at("t", [0, 1]), [[1, 2]] * 2, time="t", start="first"
        )

    def test_an_endless_input(self):
        rows = Dataset.counter().map(lambda i: {"k": i // 3, "v": i})
        self.assertEqual(
            read(rows.apply(tfs.windows(at("v", [0, 2]), key="k")).take(2)),
            [[0, 2], [3, 5]],
        )
        padded = rows.apply(tfs.windows(at("v", [0, 2], pad=0), key="k"))
        self.assertEqual(padded.cardinality(), tf.data.INFINITE_CARDINALITY)

    def test_a_field_that_is_not_selected_may_be_anything(self):
        rows = Dataset.range(3).map(lambda i: {"nested": Dataset.range(i), "v": i})
        self.assertEqual(read(rows.apply(tfs.windows(at("v", [0, 2])))), [[0, 2]])


class MistakesTest(tf.test.TestCase):
    def test_each_is_named_by_apply(self):
        rows = Dataset.from_tensors(
            {
                "n": np.uint8(1),
                "x": 1.0,
                "s": "a",
                "v": [1, 2],
                "deep": {"b": True},
                "sparse": tf.SparseTensor([[0]], [1], [1]),
            }
        )
        n = at("n", 0)
        for error, message, make in [
            (
                ValueError,
                r"no field 'm'.*\('deep', 'b'\), 'n', 's'",
                lambda: tfs.windows(at("m", 0)),
            ),
            (
                ValueError,
                r"no field \('deep', 'c'\)",
                lambda: tfs.windows(n, key=("deep", "c")),
            ),
            (ValueError, "must not be empty", lambda: at("n", range(3, 1))),
            (ValueError, "must not be empty", lambda: mask([])),
            (ValueError, "empty list", lambda: at([], 0)),
            (TypeError, "integer, got 0.5", lambda: at("n", [0, 0.5])),
            (TypeError, "integer, got True", lambda: at("n", True)),
            (TypeError, "sequence", lambda: at("n", {1, 2})),
            (TypeError, "nest of `at", lambda: tfs.windows({"a": "n"})),
            (ValueError, "selects no tensor", lambda: tfs.windows(())),
            (ValueError, "needs `time`", lambda: tfs.windows(n, max_gap=1)),
            (
                ValueError,
                "at least 0, got -1",
                lambda: tfs.windows(n, time="n", max_gap=-1),
            ),
            (TypeError, "got '1h'", lambda: tfs.windows(n, time="n", max_gap="1h")),
            (ValueError, "at least 1, got 0", lambda: tfs.windows(n, shift=0)),
            (ValueError, "only mode", lambda: at("s", 0, pad="zero")),
            (TypeError, "`pad` must be", lambda: at("v", 0, pad=[1, 2])),
            (
                ValueError,
                "pad=-1 does not fit 'n'.*uint8",
                lambda: tfs.windows(at("n", 0, pad=-1)),
            ),
            (
                ValueError,
                "pad=0.5 does not fit",
                lambda: tfs.windows(at("v", 0, pad=0.5)),
            ),
            (
                ValueError,
                "pad=nan does not fit",
                lambda: tfs.windows(at("v", 0, pad=np.nan)),
            ),
            (ValueError, "does not fit 'x'", lambda: tfs.windows(at("x", 0, pad=1e40))),
            (ValueError, "does not fit 'x'", lambda: tfs.windows(at("x", 0, pad=b"1"))),
            (ValueError, "does not fit 's'", lambda: tfs.windows(at("s", 0, pad=1))),
            (
                ValueError,
                "pad=2 does not fit",
                lambda: tfs.windows(at("deep", 0, pad=2)),
            ),
            (
                ValueError,
                "does not fit 'sparse'",
                lambda: tfs.windows(at("sparse", 0, pad=1)),
            ),
            (
                TypeError,
                "`start` must be boolean, but 'n' is uint8",
                lambda: tfs.windows(n, start="n"),
            ),
            (TypeError, "`time` must be .* string", lambda: tfs.windows(n, time="s")),
            (ValueError, "`time` must be one value", lambda: tfs.windows(n, time="v")),
            (
                ValueError,
                "`time` must name one field",
                lambda: tfs.windows(n, time=["n", "x"]),
            ),
            (TypeError, "`key` must be dense", lambda: tfs.windows(n, key="sparse")),
            (ValueError, "one shape", lambda: tfs.windows(at(["n", "v"], 0))),
            (TypeError, "all text", lambda: tfs.windows(at(["n", "s"], 0))),
            (TypeError, "only dense", lambda: tfs.windows(at(["n", "sparse"], 0))),
            (
                tf.errors.InvalidArgumentError,
                "span at most",
                lambda: at("n", range(2**70)),
            ),
            (
                tf.errors.InvalidArgumentError,
                "span at most",
                lambda: tfs.windows([at("n", -(2**30)), mask(2**30)]),
            ),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                rows.apply(make())
