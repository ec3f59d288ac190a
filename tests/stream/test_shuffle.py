"""`shuffle_rows`: the same windows, in orders of the stated quality."""

import collections
import itertools

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model, saved_state
from support.elements import (
    ERROR,
    Dataset,
    failing_at,
    outcomes,
    read,
    rows_or_chunks,
    stock_batch,
    with_options,
)
from tf_sliding import at

slide = tfs.sliding_window_batch


def shuffled(count, rows, size=1, **arguments):
    slider = tfs.windows(
        (at(..., 0), at(..., size - 1)), chunked=True, shuffle_rows=rows, **arguments
    )
    return Dataset.from_tensors(np.arange(count)).apply(slider)


def anchors(batches):
    return np.concatenate([batch[0] for batch in batches]).tolist()


@pytest.mark.sanitized
class SameWindowsTest(tf.test.TestCase):
    @hypothesis.given(
        model.cases(),
        st.sampled_from([1, 2, 3, 5, 9, 30, 2**70]),
        st.sampled_from([False, True, "runs"]),
        st.lists(st.integers(0, 9), max_size=4),
        st.integers(1, 5),
    )
    def test_against_the_model(self, case, rows, chunked, lengths, batch):
        def make(chunked):
            return rows_or_chunks(case.columns(), chunked, lengths).apply(
                tfs.windows(
                    case.select(),
                    chunked=chunked,
                    shuffle_rows=rows,
                    seed=1,
                    **case.arguments,
                )
            )

        cuts = {end + 1 for end in itertools.accumulate(lengths) if chunked == "runs"}
        found = read(make(chunked))
        self.assertCountEqual(found, case.windows(cuts))
        # The order depends on the rows, and not on how they are chunked or batched.
        twin = make(chunked if chunked == "runs" else not chunked)
        self.assertEqual(read(twin.batch(batch)), model.batches(found, batch))

    def test_sparse_ragged_and_changing_rows(self):
        encoded = Dataset.range(20).map(
            lambda i: (tf.SparseTensor([[i]], [i], [20]), tf.ragged.range([i, 1]))
        )
        growing = Dataset.range(20).map(lambda i: tf.fill([i // 4], i))
        for rows, arguments in [
            (encoded, {}),
            (encoded.batch(3), {"chunked": True}),
            (growing, {"window_shift": 2}),
        ]:
            expected = read(rows.apply(slide(2, **arguments)))
            found = read(rows.apply(slide(2, shuffle_rows=7, **arguments)))
            self.assertCountEqual(found, expected)
            self.assertNotEqual(found, expected)

    def test_all_earlier_windows_come_before_an_error(self):
        for rows in (2, 5, 100):
            windows = failing_at(Dataset.range(14), [8]).apply(
                tfs.windows(at(..., [0, 1], pad=-1), shuffle_rows=rows)
            )
            found = outcomes(windows)
            self.assertEqual(
                sorted(found[:8]), [*([i, i + 1] for i in range(7)), [7, -1]]
            )
            self.assertEqual(found[8], ERROR)
            self.assertEqual([w[0] for w in sorted(found[9:])], [9, 10, 11, 12, 13])

    def test_length_fusion_and_an_endless_input(self):
        windows = Dataset.range(20).apply(slide(9, shuffle_rows=2))
        self.assertEqual((len(windows), len(windows.batch(5))), (12, 3))
        self.assertNotIn(
            b"BatchDataset", windows.batch(5)._as_serialized_graph().numpy()
        )
        endless = Dataset.range(5).repeat().apply(slide(2, shuffle_rows=50))
        self.assertEqual(endless.cardinality(), tf.data.INFINITE_CARDINALITY)
        self.assertLen(read(endless.take(200)), 200)

    def test_bad_arguments(self):
        for error, cause, arguments in [
            (
                ValueError,
                "`shuffle_rows` must be at least 1, got 0",
                {"shuffle_rows": 0},
            ),
            (
                TypeError,
                "`shuffle_rows` must be an integer, got True",
                {"shuffle_rows": True},
            ),
            (
                TypeError,
                "`shuffle_rows` must be an integer, got 1.5",
                {"shuffle_rows": 1.5},
            ),
            (TypeError, "`seed` must be an integer", {"seed": tf.constant(0.5)}),
            (ValueError, "`seed` must be a scalar", {"seed": tf.constant([1, 2])}),
            (ValueError, "drop_remainder=False", {"drop_remainder": False}),
        ]:
            with self.assertRaisesRegex(error, cause):
                slide(2, **{"shuffle_rows": 9} | arguments)
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "shuffle_rows"):
            tf.data.experimental.at(Dataset.range(9).apply(slide(2, shuffle_rows=9)), 0)


class OrderTest(tf.test.TestCase):
    def test_all_orders_are_equally_likely_if_the_buffer_covers_the_input(self):
        # The last window is padded, and so is ready only once the input has ended.
        slider = tfs.windows(at(..., [0, 1], pad=-1), shuffle_rows=4)
        epochs = Dataset.range(4).apply(slider).batch(4).repeat(4800).batch(4800)
        counts = collections.Counter(
            map(bytes, next(epochs.as_numpy_iterator())[..., 0].astype(np.uint8))
        )
        self.assertLen(counts, 24)
        # Chance exceeds this once in a thousand, with 23 degrees of freedom.
        self.assertLess(sum((n - 200) ** 2 / 200 for n in counts.values()), 49.8)

    def test_successive_windows_lie_a_quarter_of_the_buffer_apart(self):
        for rows, size in [(8, 1), (100, 90), (100, 300), (10_000, 32)]:
            found = anchors(shuffled(50_000, rows, size).batch(4096))
            self.assertEqual(sorted(found), list(range(50_001 - size)))
            self.assertBetween(abs(np.diff(found)).mean(), rows / 4, rows / 2)

    def test_each_filling_has_its_own_order(self):
        fillings = np.reshape(anchors(shuffled(2000, 20).batch(99)), (100, 20)) % 20
        self.assertLen(np.unique(fillings, axis=0), 100)

    def test_seeds_and_epochs_are_those_of_a_table(self):
        def orders(windows):
            return [
                anchors(each)
                for each in (
                    windows.batch(7),
                    windows.batch(7).repeat(2),
                    stock_batch(windows, 7).prefetch(1),
                    windows.batch(7).take(1),
                )
            ]

        self.addCleanup(tf.random.set_seed, None)
        for seed, global_seed in [
            (None, None),
            (5, None),
            (None, 9),
            (tf.constant(-3), 9),
        ]:
            tf.random.set_seed(global_seed)
            table = tfs.from_table(np.arange(30), (at(..., 0),)).shuffled(seed, epoch=0)
            self.assertEqual(orders(shuffled(30, 30, seed=seed)), orders(table))

    def test_a_seed_tensor_gives_files_a_new_order_in_each_epoch(self):
        def epochs(seed_of):
            seeds = Dataset.random(0, rerandomize_each_iteration=True)
            windows = Dataset.zip(Dataset.range(2), seeds).interleave(
                lambda _, seed: shuffled(20, 20, seed=seed_of(seed)).batch(20), 2
            )
            return {tuple(anchors([batch])) for batch in windows.repeat(3)}

        self.assertLen(epochs(lambda seed: seed), 6)
        self.assertLen(epochs(lambda seed: 1), 1)


@pytest.mark.sanitized
class SymbolicCheckpointTest(tf.test.TestCase):
    def test_large_rows_are_saved_in_few_blocks(self):
        # Each block is saved again after every element, so they set the pace.
        for width in (4096, 4100, 16_000):
            rows = Dataset.range(400).map(
                lambda i, width=width: tf.fill([width], tf.cast(i % 251, tf.uint8))
            )
            windows = rows.apply(tfs.sliding_window_batch(2, shuffle_rows=400))
            iterator = iter(with_options(windows, symbolic=True, optimize=False))
            before, after = next(iterator).numpy().astype(int)
            self.assertAllEqual(after, (before + 1) % 251)
            saved = saved_state.entries(saved_state.save(iterator))
            self.assertLess(
                saved["shuffle.column[0].blocks"], 400 * width / 100_000 + 9
            )
