"""Input errors, cancellation and threads."""

import concurrent.futures
import itertools
import threading

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support import model
from support.elements import (
    ERROR,
    Dataset,
    failing_at,
    outcomes,
    read,
    stock_batch,
    with_options,
)
from tf_sliding import at

slide = tfs.sliding_window_batch
v1 = tf.compat.v1


class InputErrorTest(tf.test.TestCase):
    def test_no_window_spans_a_lost_row(self):
        windows = failing_at(Dataset.range(8), [3]).apply(slide(3))
        self.assertEqual(outcomes(windows), [[0, 1, 2], ERROR, [4, 5, 6], [5, 6, 7]])
        self.assertEqual(
            read(windows.ignore_errors()), [[0, 1, 2], [4, 5, 6], [5, 6, 7]]
        )
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "lost row"):
            read(windows)

    def test_an_error_at_every_position(self):
        selections = [
            [("id", range(3), None)],
            [("id", [-1, 0, 2], -7), (None, [1], None)],
            [("id", [0, 2], "edge"), ("id", -1, None)],
        ]
        for length, lost in [
            *((1, [i]) for i in range(9)),
            (1, [3, 4]),
            (3, [0]),
            (3, [1]),
            (3, [2]),
        ]:
            rows = Dataset.range(9).map(lambda i: {"id": i})
            source = failing_at(rows if length == 1 else rows.batch(length), lost)
            for reads, shift in itertools.product(selections, (1, 2, 5)):
                expected = []
                for is_lost, ids in itertools.groupby(
                    range(9), lambda i, n=length, lost=lost: i // n in lost
                ):
                    case = model.Case([{"id": i} for i in ids], reads, {"shift": shift})
                    expected += [ERROR] * len(lost) if is_lost else case.windows()
                windows = source.apply(
                    tfs.windows(case.select(), shift=shift, chunked=length > 1)
                )
                self.assertEqual(outcomes(windows), expected)
                self.assertEqual(
                    read(windows.ignore_errors()), [w for w in expected if w != ERROR]
                )
                self.assertEqual(
                    outcomes(windows.batch(2)), outcomes(stock_batch(windows, 2))
                )

    def test_short_windows_come_before_the_error(self):
        windows = failing_at(Dataset.range(5), [3]).apply(
            slide(2, 2, drop_remainder=False)
        )
        self.assertEqual(outcomes(windows), [[0, 1], [2], ERROR, [4]])

    def test_a_row_whose_own_work_is_cancelled_is_lost(self):
        closed = tf.queue.FIFOQueue(1, tf.int64)
        closed.close()

        def cancel_once(i):
            if i == 2:
                closed.enqueue(i)
            return i

        rows = Dataset.range(7).map(cancel_once)
        iterator = iter(rows.apply(slide(3)))
        with self.assertRaises(tf.errors.CancelledError):
            next(iterator)
        self.assertEqual(outcomes(iterator), [[3, 4, 5], [4, 5, 6]])


def endless_work():
    """Yields datasets whose second element, at the latest, never comes."""
    zeros = Dataset.from_tensors(tf.zeros([0])).repeat()
    yield zeros.apply(slide(2**31 - 1))
    yield zeros.apply(slide(1, 2**62))
    yield zeros.apply(slide(1, chunked=True))
    yield zeros.apply(slide(1)).batch(2**62)
    yield Dataset.counter().apply(tfs.windows(at(..., [0, 1]), key=...))


class ConcurrencyTest(tf.test.TestCase):
    def assert_returns(self, work):
        """Fails, rather than hangs, if `work` does not return."""
        done = threading.Event()
        threading.Thread(target=lambda: (work(), done.set()), daemon=True).start()
        self.assertTrue(done.wait(60))

    def test_a_timeout_stops_an_endless_fill_or_skip(self):
        def work():
            with tf.Graph().as_default(), v1.Session() as session:
                for dataset in endless_work():
                    iterator = v1.data.make_initializable_iterator(dataset.skip(1))
                    session.run(iterator.initializer)
                    with self.assertRaises(tf.errors.DeadlineExceededError):
                        session.run(
                            iterator.get_next(),
                            options=v1.RunOptions(timeout_in_ms=100),
                        )

        self.assert_returns(work)

    def test_our_own_cancellation_loses_no_row(self):
        far = 3_000_000
        with tf.Graph().as_default(), v1.Session() as session:
            windows = Dataset.range(far + 2).apply(slide(2, window_stride=far))
            iterator = v1.data.make_initializable_iterator(
                with_options(windows, optimize=False)
            )
            window, handle = iterator.get_next(), iterator._iterator_resource
            session.run(iterator.initializer)
            with self.assertRaises(tf.errors.DeadlineExceededError):
                session.run(window, options=v1.RunOptions(timeout_in_ms=20))
            # A cancelled iterator stays so, but its state lives on.
            state = tf.raw_ops.SerializeIterator(resource_handle=handle)
            session.run(
                tf.raw_ops.DeserializeIterator(resource_handle=handle, serialized=state)
            )
            self.assertAllEqual(session.run(window), [0, far])
            self.assertAllEqual(session.run(window), [1, far + 1])

    def test_deleting_an_iterator_stops_an_endless_fill_or_skip(self):
        def work():
            for dataset in endless_work():
                first = Dataset.from_tensors(0)
                iterator = iter(first.concatenate(dataset.map(lambda _: 1)).prefetch(3))
                # By now the prefetch thread has gone on to the windows.
                next(iterator)
                threading.Event().wait(0.1)
                del iterator

        self.assert_returns(work)

    def test_threads_on_one_iterator_get_each_window_once(self):
        options = tf.data.Options()
        options.autotune.enabled = False  # Or one prefetch thread makes all calls.
        for windows in (
            Dataset.range(2002).apply(slide(3)),
            tfs.from_table(np.arange(2002), at(..., range(3))).shuffled(0, epoch=0),
        ):
            iterator = iter(windows.batch(2).with_options(options))
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                shares = list(pool.map(outcomes, [iterator] * 4))
            found = sorted(w for share in shares for batch in share for w in batch)
            self.assertEqual(found, [[i, i + 1, i + 2] for i in range(2000)])
