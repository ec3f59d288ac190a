"""Rows that are pulled one by one: appended to a page, or read during a copy."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support import saved_state
from support.elements import Dataset, failing_at, with_options
from tf_sliding import at

slide = tfs.sliding_window_batch
SIZE, BATCH = 64, 60  # With rows of 1 KiB, a batch is copied in several goes.
LONG = 1000  # Such windows take longer to copy than a `map` takes for a row.


def _wide(count, keys=None):
    """Returns rows that come quicker than their windows are copied."""
    rows = tf.range(count)[:, None] + tf.range(256)
    fields = rows if keys is None else (keys, rows)
    # `take` hides the tensors, which the kernel would otherwise read in place.
    return Dataset.from_tensor_slices(fields).take(count)


def _on_threads(dataset):
    options = tf.data.Options()
    options.threading.private_threadpool_size = 3
    return dataset.with_options(options)


def _batches_and_errors(dataset):
    iterator = iter(dataset)
    while True:
        try:
            yield next(iterator).numpy()
        except StopIteration:
            return
        except tf.errors.InvalidArgumentError as error:
            yield error.message


@pytest.mark.sanitized
class AppendedRowsTest(tf.test.TestCase):
    def test_a_row_of_another_shape_is_not_taken_for_the_last(self):
        for odd, stacked in itertools.product(([3, 2], [6], [2, 3, 1]), (False, True)):
            shapes = tf.ragged.constant([[2, 3]] * 9 + [odd] + [[2, 3]] * 2)
            rows = Dataset.from_tensor_slices(shapes).enumerate()
            rows = rows.map(lambda i, shape: (tf.fill(shape, i),) * 2)
            windows = rows.apply(tfs.windows(at([0, 1] if stacked else 0, [0, 1])))
            found = list(_batches_and_errors(windows))
            failed = [i for i, window in enumerate(found) if isinstance(window, str)]
            self.assertEqual(failed, [8, 9])
            self.assertRegex(found[8], "different shapes")
            self.assertAllEqual(found[10].reshape(2, -1).max(1), [10, 11])

    def test_a_list_is_stacked_and_promoted_over_many_pages(self):
        small = np.arange(3000, dtype=np.int16).reshape(-1, 2)
        large = np.random.default_rng(0).random((1500, 2))
        rows = Dataset.from_tensor_slices((small, large)).take(1500)
        select = (at([1, 0], range(3)), at(0, 5))
        inputs, targets = next(iter(rows.apply(tfs.windows(select)).batch(1495)))
        starts = np.arange(1495)[:, None]
        self.assertAllEqual(inputs, np.stack([large, small], -1)[starts + np.arange(3)])
        self.assertAllEqual(targets, small[5:])


@pytest.mark.sanitized
class ReadingDuringACopyTest(tf.test.TestCase):
    def assert_windows(self, batches, starts, size=SIZE):
        """`starts` has, for each batch, the first row of each window."""
        self.assertEqual([len(batch) for batch in batches], list(map(len, starts)))
        for batch, firsts in zip(batches, starts, strict=True):
            numbers = np.add.outer(np.array(firsts, np.int32), np.arange(size))
            self.assertTrue((batch == np.add.outer(numbers, np.arange(256))).all())

    def batched(self, starts):
        return [starts[i : i + BATCH] for i in range(0, len(starts), BATCH)]

    def test_windows_are_whole_and_in_order(self):
        for shift in (1, 7):
            windows = _wide(1500).apply(slide(SIZE, shift)).batch(BATCH)
            self.assert_windows(
                list(_on_threads(windows).as_numpy_iterator()),
                self.batched(range(0, 1500 - SIZE + 1, shift)),
            )

    def test_large_rows_may_arrive_while_their_neighbours_are_copied(self):
        # Each such row is a block of its own, so the list of blocks keeps moving.
        values = tf.range(700)[:, None] + tf.zeros(2**14, tf.int32)
        rows = Dataset.from_tensor_slices(values).take(700)
        batches = _on_threads(rows.apply(slide(4)).batch(300))
        for _ in range(5):
            found = [batch.numpy()[..., ::4096] for batch in batches]
            expected = np.arange(697)[:, None, None] + np.arange(4)[:, None]
            self.assertTrue((np.concatenate(found) == expected).all())

    def test_a_run_may_end_meanwhile(self):
        rows = _wide(2000, keys=tf.range(2000) // 200)
        windows = rows.apply(tfs.windows(at(1, range(SIZE)), key=0)).batch(BATCH)
        self.assert_windows(
            list(_on_threads(windows).as_numpy_iterator()),
            self.batched([i for i in range(2000) if i % 200 + SIZE <= 200]),
        )

    def test_a_lost_row_costs_its_batch_as_on_one_thread(self):
        windows = failing_at(_wide(2200), [1160]).apply(slide(LONG)).batch(BATCH)
        first, second, error, *rest = _batches_and_errors(_on_threads(windows))
        self.assertRegex(error, "lost row")
        self.assert_windows(
            [first, second, *rest],
            self.batched(range(2 * BATCH)) + self.batched(range(1161, 2200 - LONG + 1)),
            size=LONG,
        )

    def test_no_row_is_read_before_its_batch_is_asked_for(self):
        pulled = tf.Variable(0)
        rows = _wide(2000).map(lambda row: row + 0 * pulled.assign_add(1))
        options = tf.data.Options()
        options.experimental_optimization.apply_default_optimizations = False
        windows = rows.apply(slide(LONG)).batch(BATCH).with_options(options)
        counts = [int(pulled) for _ in _on_threads(windows).take(4)]
        self.assertEqual(counts, [LONG - 1 + BATCH * i for i in range(1, 5)])

    def test_a_checkpoint_resumes_after_such_a_batch(self):
        for symbolic in (False, True):
            windows = _on_threads(_wide(400).apply(slide(SIZE)).batch(BATCH))
            windows = with_options(windows, symbolic=symbolic)
            iterator = iter(windows)
            for _ in range(3):
                next(iterator)
            resumed = saved_state.restore(windows, saved_state.save(iterator))
            self.assert_windows(
                [batch.numpy() for batch in resumed],
                self.batched(range(3 * BATCH, 400 - SIZE + 1)),
            )
