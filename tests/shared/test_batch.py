"""A fused `batch` against the stock one."""

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import Dataset, failing_at, outcomes, plain, read, stock_batch


def is_fused(dataset):
    graph = tf.compat.v1.GraphDef.FromString(dataset._as_serialized_graph().numpy())
    return not any("BatchDataset" in node.op for node in graph.node)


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
