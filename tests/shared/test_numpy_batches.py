"""`numpy_batches`, against `batch(n).as_numpy_iterator()`."""

import collections
import concurrent.futures
import contextlib
import gc
import itertools
import signal
import sys
import threading
import time
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support import pipelines
from support.files import FilesTestCase
from tf_sliding import at
from tf_sliding._indexed import numpy_batches
from tf_sliding._runtime import tf_private

Pair = collections.namedtuple("Pair", "inputs targets")
VALUES = np.arange(1000)


def nested():
    select = {
        "z": Pair(at(..., [-1, 0]), (at(..., 1),)),
        "a": collections.OrderedDict(y=tfs.mask([0, 9]), x=()),
    }
    return tfs.from_table(VALUES, select)


def described(batches):
    """Returns each batch with its types, or in its place the error."""
    found = []
    while True:
        try:
            batch = next(batches)
        except StopIteration:
            return found
        except tf.errors.InvalidArgumentError as error:
            batch = np.array(error.message.split("}} ")[-1].split(" [Op:")[0])
        found.append(
            repr(tf.nest.map_structure(lambda x: (x.dtype, x.tolist()), batch))
        )


@pytest.mark.sanitized
class NumpyBatchesTest(FilesTestCase):
    def assert_as_from_the_dataset(self, make, size):
        for drop, most in itertools.product([False, True], [3, 1024]):
            ours, stock = make(), make().batch(size, drop)
            options = tf.data.Options()
            options.autotune.enabled = False
            for _ in range(2):  # Each is a new epoch.
                with mock.patch.object(numpy_batches, "_MOST_BATCHES_PER_FETCH", most):
                    found = described(ours.numpy_batches(size, drop_remainder=drop))
                self.assertEqual(
                    found, described(stock.with_options(options).as_numpy_iterator())
                )

    def test_the_batches_of_the_dataset(self):
        path = self.npy(VALUES)
        for make, size in [
            (lambda: nested().shuffled(1), 64),
            (lambda: tfs.from_files(path, at(..., [0, 1])).sample(90), 10),
            (lambda: tfs.from_table(pipelines.KEYED, at(..., [0, 1])).shuffled(), 4),
            (lambda: pipelines.tiles().shuffled(), 4),
            (lambda: nested().where(anchors=VALUES < 0), 1),
            (nested, 2**40),
            (lambda: tfs.from_table(VALUES, at(..., 0, dtype=tf.bfloat16)), 300),
            (lambda: tfs.from_table((np.ones((9, 0)), VALUES[:9]), at(..., 0)), 2),
        ]:
            self.assert_as_from_the_dataset(make, size)

    def test_an_error_takes_the_place_of_its_own_batch_only(self):
        values = np.where(np.isin(VALUES[:95], [41, 47, 93]), 300, 1)
        for make in (
            lambda: tfs.from_table(values, at(..., 0, dtype="int8")),
            lambda: tfs.patches(values, 1, dtype="int8"),
        ):
            self.assertLen(
                [x for x in described(make().numpy_batches(4)) if "300" in x], 3
            )
            self.assert_as_from_the_dataset(make, 4)

    def test_an_endless_sequence_begins_anew_with_each_call(self):
        windows = tfs.from_table(VALUES, at(..., 0)).shuffled().endless(start=7)
        expected = list(windows.batch(300).take(9).as_numpy_iterator())
        for _ in range(2):
            self.assertAllEqual(
                list(itertools.islice(windows.numpy_batches(300), 9)), expected
            )

    def test_batches_belong_to_the_user(self):
        rows = np.arange(2**22)
        windows = tfs.from_table(rows, at(..., range(2**12)), shift=2**12)
        held = []
        for index, batch in enumerate(windows.numpy_batches(16)):
            batch += 1
            held += [batch] * (index % 21 == 0)
        self.assertAllEqual(np.reshape(held, (4, -1)), rows.reshape(64, -1)[::21] + 1)
        self.assertEqual(next(windows.numpy_batches(1))[0, 0], 0)

    def test_memory_is_reused_only_once_no_view_of_it_is_left(self):
        rows = np.arange(2**22)
        windows = tfs.from_table(rows, at(..., range(2**14)), shift=2**14)
        addresses = {batch.ctypes.data for batch in windows.numpy_batches(16)}
        self.assertLen(addresses, 2)
        for view in (lambda x: x.T[0], memoryview, lambda x: x.view(np.uint64)):
            held = [view(batch) for batch in windows.numpy_batches(16)]
            firsts = [np.ravel(each)[0] for each in held]
            self.assertAllEqual(firsts, rows[:: 2**18])

    def test_threads_that_share_an_iterator_get_each_batch_once(self):
        rows = np.arange(2**19)
        batches = tfs.from_table(rows, at(..., 0)).numpy_batches(16)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            parts = pool.map(lambda _: [b.copy() for b in batches], range(3))
            found = np.concatenate([batch for part in parts for batch in part])
        self.assertAllEqual(np.sort(found), rows)

    def test_threads_get_whole_batches_of_named_tuples(self):
        class Slow(Pair):
            def __new__(cls, *fields):
                time.sleep(1e-4)  # Lets another thread run.
                return super().__new__(cls, *fields)

        select = (Slow(at(..., 0), at(..., 0)), at(..., 0))
        batches = tfs.from_table(VALUES, select).numpy_batches(2)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            parts = list(pool.map(list, [batches] * 3))
        found = sorted([*a.inputs, *a.targets, *b] for part in parts for a, b in part)
        self.assertAllEqual(found, np.tile(VALUES.reshape(-1, 2), 3))

    def test_no_batch_is_lost_wherever_an_interrupt_arrives(self):
        windows = tfs.from_table(VALUES[:12], Pair(at(..., 0), at(..., 0)))
        self.enterContext(
            mock.patch.object(numpy_batches, "_MOST_BATCHES_PER_FETCH", 2)
        )

        def interrupt(frame, event, _):
            # Python looks for signals when a function begins, and after a call.
            is_ours = frame.f_code.co_filename == numpy_batches.__file__
            if is_ours and event in ("call", "c_return") and next(events) == 0:
                raise KeyboardInterrupt

        for moment in itertools.count():
            batches, events = windows.numpy_batches(2), itertools.count(-moment)
            found = [next(batches), next(batches)]
            with contextlib.suppress(KeyboardInterrupt):
                sys.setprofile(interrupt)
                found.append(batches.__next__())
            sys.setprofile(None)
            was_interrupted = len(found) == 2
            found += batches
            self.assertAllEqual(np.hstack(found), [VALUES[:12]] * 2, moment)
            if not was_interrupted:
                break
        self.assertGreater(moment, 10)

    def test_epochs_are_counted_together_with_the_dataset(self):
        mixed, plain = (tfs.from_table(VALUES, at(..., 0)).shuffled(5) for _ in "ab")
        for read in (mixed.numpy_batches, mixed.batch, mixed.numpy_batches):
            self.assertAllEqual(next(iter(read(50))), next(iter(plain.batch(50))))

    def test_a_table_is_first_used_in_a_graph_or_under_another_device(self):
        windows = tfs.from_table(VALUES, at(..., 0))
        self.assertEqual(tf.function(windows.cardinality)(), 1000)
        self.assertAllEqual(next(windows.numpy_batches(2)), [0, 1])
        with tf.device("GPU:0"):
            batches = windows.last(2).numpy_batches(2)
        self.assertAllEqual(next(batches), [998, 999])

    def test_the_kernel_reads_nothing_but_single_windows_of_numbers(self):
        windows = tfs.from_table(VALUES, at(..., 0))
        for dataset, size in [
            (tf.data.Dataset.range(3), 2),
            (windows.batch(2), 2),
            (windows.lanes(2), 2),
            (tfs.from_table(["a"], at(..., 0)), 2),
            (windows, 0),
            (windows, 3),
        ]:
            with self.assertRaisesRegex(
                tf.errors.InvalidArgumentError, "single windows|whole batches"
            ):
                tf_private.open_reader(dataset, size, 4, False)

    def test_other_threads_run_and_an_interrupt_arrives(self):
        # Python drops an interrupt that arrives in a collector's callback, and
        # Hypothesis installs one.
        self.addCleanup(gc.enable)
        gc.disable()
        # With so long an interval, a thread runs only if another gives the lock up.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        batches = (
            tfs.patches(np.zeros((600, 600)), (512, 512)).endless().numpy_batches(4)
        )
        may_interrupt = threading.Event()
        thread = threading.Thread(
            target=lambda: may_interrupt.wait() and signal.raise_signal(signal.SIGINT)
        )
        self.addCleanup(
            signal.signal,
            signal.SIGINT,
            signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        thread.start()
        self.addCleanup(thread.join)
        sys.setswitchinterval(1000)
        may_interrupt.set()
        with self.assertRaises(KeyboardInterrupt):
            collections.deque(itertools.islice(batches, 1000), 0)

    def test_refusals(self):
        with self.assertRaisesRegex(ValueError, "`n` must be at least 1, got 0"):
            nested().numpy_batches(0)
        with self.assertRaisesRegex(TypeError, "drop_remainder"):
            nested().numpy_batches(1, drop_remainder="no")
        with self.assertRaises(tf.errors.ResourceExhaustedError):
            next(nested().endless().numpy_batches(2**50))
        with self.assertRaisesRegex(RuntimeError, "eager"):
            tf.function(lambda: nested().numpy_batches(1))()
