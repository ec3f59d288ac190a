"""A fused `batch` against the stock one."""

import pathlib
import tempfile

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import saved_state
from support.elements import (
    Dataset,
    failing_at,
    outcomes,
    plain,
    read,
    stock_batch,
    with_options,
)


def nodes_of(dataset):
    return tf.compat.v1.GraphDef.FromString(dataset._as_serialized_graph().numpy()).node


def is_fused(dataset):
    return not any("BatchDataset" in node.op for node in nodes_of(dataset))


def options(threads, deterministic=None):
    made = tf.data.Options()
    made.threading.private_threadpool_size = threads
    if deterministic is not None:
        made.deterministic = deterministic
    return made


def shuffled():
    return tfs.from_table(np.arange(10), tfs.at(..., [0, 1])).shuffled(1)


@pytest.mark.sanitized
class BatchTest(tf.test.TestCase):
    def assert_like_stock(self, windows, *args, **kwargs):
        fused, stock = (
            windows.batch(*args, **kwargs),
            stock_batch(windows, *args, **kwargs),
        )
        self.assertTrue(is_fused(fused))
        self.assertFalse(is_fused(stock))
        self.assertEqual(fused.element_spec, stock.element_spec)
        self.assertEqual(fused.cardinality(), stock.cardinality())
        self.assertEqual(outcomes(fused, messages=True), outcomes(stock, messages=True))

    @hypothesis.given(
        st.lists(
            st.tuples(*[st.sampled_from([1, 1, 1, 1, 2])] * 2), min_size=1, max_size=14
        ),
        st.sets(st.integers(0, 13), max_size=2),
        st.integers(1, 3),
        st.integers(1, 4),
        st.integers(1, 5),
        st.booleans(),
    )
    def test_changing_shapes_and_errors(self, widths, lost, size, shift, batch, drop):
        rows = Dataset.from_tensor_slices(widths).enumerate()
        rows = rows.map(lambda i, w: (tf.fill([w[0]], i), tf.fill([w[1]], -i)))
        windows = failing_at(rows, lost).apply(tfs.sliding_window_batch(size, shift))
        fused, stock = windows.batch(batch, drop), stock_batch(windows, batch, drop)

        def causes(dataset):
            # The rest of an upstream error names the iterators that it crossed.
            found = outcomes(dataset, messages=True)
            return ["lost" if "lost row" in x else x for x in found]

        self.assertEqual(causes(fused), causes(stock))

    def test_every_source_and_argument(self):
        sparse = Dataset.range(9).map(
            lambda i: (tf.SparseTensor([[i]], [i], [9]), tf.ragged.range([i]))
        )
        for windows in (
            Dataset.range(9).apply(tfs.sliding_window_batch(3)),
            sparse.apply(tfs.sliding_window_batch(2)),
            Dataset.range(9).apply(
                tfs.windows({"x": tfs.at(..., 1, pad=0), "m": tfs.mask(1)})
            ),
            tfs.from_table(np.arange(9), tfs.at(..., range(3))),
        ):
            self.assert_like_stock(windows, 4)
            self.assert_like_stock(windows, 4, drop_remainder=True)
            self.assert_like_stock(
                windows, tf.constant(100, tf.int64), tf.constant(True)
            )
            self.assert_like_stock(
                windows, 3, num_parallel_calls=tf.data.AUTOTUNE, deterministic=True
            )
            with self.assertRaisesRegex(
                tf.errors.InvalidArgumentError, "Batch size must be greater than zero"
            ):
                windows.batch(0)

    def test_random_access(self):
        for windows in (
            Dataset.range(9).apply(tfs.windows(tfs.at(..., [-3, 2], pad=-1), shift=2)),
            tfs.from_table(np.arange(9), tfs.at(..., range(3))),
        ):
            batches = windows.batch(2)
            found = [
                plain(tf.data.experimental.at(batches, i)) for i in range(len(batches))
            ]
            self.assertEqual(found, read(stock_batch(windows, 2)))

    def test_batches_that_grow_and_are_shared_among_threads(self):
        values = np.arange(3000 * 200, dtype=np.int32).reshape(3000, 200)
        windows = (
            Dataset.from_tensor_slices(values)
            .batch(50)
            .apply(tfs.sliding_window_batch(20, chunked="runs"))
        )
        expected = np.stack(list(windows))
        for size in (1500, 2**62):
            self.assertAllEqual(np.concatenate(list(windows.batch(size))), expected)

    def test_a_threaded_copy_that_ends_in_a_short_task(self):
        rows = np.random.default_rng(0).random((1030, 25), np.float32)
        batch = tfs.from_table(rows, tfs.at(..., range(22))).batch(1009)
        expected = rows[np.arange(1009)[:, None] + np.arange(22)]
        self.assertAllEqual(next(iter(batch)), expected)

    def test_large_windows_are_shared_among_threads(self):
        values = np.arange(40 * 30_001, dtype=np.int32).reshape(40, -1)
        offsets = [*range(-4, 3), 9, 7, 5, 5]
        select = (tfs.at(..., offsets, pad="edge"), tfs.at(..., offsets, pad=-1))
        rows = np.arange(40)[:, None] + offsets
        edged = values[rows.clip(0, 39)]
        filled = np.where((rows == rows.clip(0, 39))[..., None], edged, -1)
        for windows in (
            Dataset.from_tensor_slices(values).apply(tfs.windows(select)),
            tfs.from_table(values, select),
        ):
            # The larger batch is written past the cache.
            for size in (1, 40):
                found = [
                    np.concatenate(x) for x in zip(*windows.batch(size), strict=True)
                ]
                self.assertTrue(
                    np.array_equal(found[0], edged) and np.array_equal(found[1], filled)
                )

    def test_short_windows_and_batches_of_batches_use_stock_batch(self):
        rows = Dataset.range(7)
        short = rows.apply(tfs.sliding_window_batch(3, 2, drop_remainder=False))
        self.assertEqual(outcomes(short.batch(2)), [[[0, 1, 2], [2, 3, 4]], "error"])
        self.assertEqual(read(short.padded_batch(2))[1], [[4, 5, 6], [6, 0, 0]])
        twice = rows.apply(tfs.sliding_window_batch(1, 2)).batch(2).batch(2)
        self.assertEqual(read(twice), [[[[0], [2]], [[4], [6]]]])


class BatchAfterOptionsTest(tf.test.TestCase):
    def test_every_source_is_fused_and_keeps_its_orders(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        np.save(path := pathlib.Path(folder, "rows.npy"), np.arange(9))
        for make in (
            shuffled,
            lambda: tfs.from_files(path, tfs.at(..., [0, 1])).shuffled(1),
            lambda: tfs.patches(np.arange(9), (3,)).sample(7, seed=1),
            lambda: Dataset.range(9).apply(
                tfs.sliding_window_batch(3, shuffle_rows=5, seed=1)
            ),
        ):
            for drop in (False, True):
                fused = make().with_options(options(2)).batch(4, drop)
                stock = stock_batch(make(), 4, drop)
                self.assertTrue(is_fused(fused))
                self.assertEqual(fused.element_spec, stock.element_spec)
                self.assertEqual(len(fused), len(stock))
                self.assertEqual(
                    read(fused.repeat(2).repeat(2)), read(stock.repeat(2).repeat(2))
                )

    def test_later_options_win_and_changes_after_the_call_do_not_count(self):
        def make():
            rows = Dataset.range(9).with_options(options(1, deterministic=False))
            windows = rows.apply(tfs.sliding_window_batch(3)).with_options(options(2))
            windows = windows.with_options(last := options(3))
            last.threading.private_threadpool_size = 4
            return windows.batch(2)

        for batches in (make(), tf.function(make, autograph=False)()):
            self.assertTrue(is_fused(batches))
            self.assertEqual(batches.options(), options(3, deterministic=False))

    def test_names_are_kept(self):
        windows = Dataset.range(9).apply(tfs.sliding_window_batch(3, name="first"))
        windows = windows.with_options(options(2), name="second")
        for name in (None, "third"):
            names = {
                n.op: n.attr["metadata"].s
                for n in nodes_of(windows.batch(2, name=name))
            }
            self.assertIn((name or "first").encode(), names["SlideDataset"])
            self.assertIn(b"second", names["OptionsDataset"])

    def test_the_rules_of_orders_hold(self):
        windows = shuffled().with_options(options(2))
        batches = windows.batch(2)
        with self.assertRaisesRegex(ValueError, "`skip` follows"):
            batches.skip(1)
        windows.shard(2, 0)
        with self.assertRaisesRegex(ValueError, "index 0 and now 1"):
            batches.shard(2, 1)
        for cause, dataset in (
            ("`skip` follows", batches.prefetch(1).skip(1)),
            ("Two inputs of a `zip`", Dataset.zip(batches, windows.batch(2))),
            ("no batch axis", windows.rebatch(1)),
        ):
            with self.assertRaisesRegex(tf.errors.FailedPreconditionError, cause):
                read(dataset)
        self.assertLen(read(batches.rebatch(1)), 9)
        self.assertLen(read(batches.shard(2, 0)), 3)
        self.assertLen(read(batches.repeat(2).skip(1)), 9)

    def test_a_checkpoint_from_inside_a_batch(self):
        # A stock `batch` is left there by an error.
        stock = iter(stock_batch(with_options(shuffled(), optimize=False), 2))
        state = saved_state.edited(saved_state.save(stock), {"position": np.int64(3)})
        fused = with_options(shuffled(), optimize=False).batch(2)
        self.assertAllEqual(
            np.concatenate(read(saved_state.restore(fused, state))),
            read(shuffled())[3:],
        )

    def test_what_the_kernel_cannot_batch_is_left_to_stock_batch(self):
        short = Dataset.range(7).apply(
            tfs.sliding_window_batch(3, drop_remainder=False)
        )
        for windows, calls in (
            (short, None),
            (shuffled().batch(3), None),
            (shuffled(), 2),
        ):
            batches = windows.with_options(options(2)).batch(
                1, num_parallel_calls=calls
            )
            self.assertFalse(is_fused(batches))
            self.assertEqual(batches.options(), options(2))
