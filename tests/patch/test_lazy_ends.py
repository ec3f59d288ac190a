"""However a loop over lazy arrays ends, it ends cleanly."""

import time

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.lazy_arrays import Chunked, eventually, reading_threads
from support.processes import run_child

LOOPS = (
    lambda patches: patches.numpy_batches(2**15),
    lambda patches: iter(patches.batch(2**15).prefetch(2)),
)


def lazy_line(on_read):
    array = Chunked(np.arange(2**21), (2**15,), on_read)
    return array, tfs.patches(array, 1, memory="3MiB").shuffled()


class EndsTest(tf.test.TestCase):
    def test_a_failed_read_gives_its_cause_and_is_tried_again(self):
        def on_read():
            if is_down:
                raise OSError("The bucket is gone.")

        for loop in LOOPS:
            is_down, batches = True, loop(lazy_line(on_read)[1])
            with self.assertRaisesRegex(tf.errors.UnknownError, "OSError.*is gone"):
                next(batches)
            is_down, count = False, 0
            while count < 10:
                try:
                    count += len(np.unique(next(batches))) == 2**15
                except tf.errors.UnknownError:
                    self.assertEqual(count, 0)

    def test_an_array_that_shrank(self):
        array, patches = lazy_line(None)
        array._values = array._values[:-5]
        with self.assertRaisesRegex(tf.errors.UnknownError, "has changed"):
            list(patches.numpy_batches(2**15))

    def test_a_loop_that_is_left_frees_its_thread_and_blocks(self):
        for loop in LOOPS:
            array, patches = lazy_line(lambda: time.sleep(0.02))
            # The iterator is destroyed while this error is on its way.
            with self.assertRaises(ZeroDivisionError):
                for _ in loop(patches):
                    _ = 1 / 0
            self.assertTrue(
                eventually(lambda a=array: not (a.held or reading_threads()))
            )
            self.assertLess(array.decodes.mean(), 0.5)

    def test_an_iterator_at_its_end_holds_no_block(self):
        array, patches = lazy_line(None)
        iterator = iter(patches.batch(2**18))
        self.assertLen(list(iterator), 8)
        self.assertTrue(eventually(lambda: not array.held))

    def test_ctrl_c_during_a_read(self):
        self.assertEqual(run_child("lazy_ends.py", "interrupt"), 1000)

    def test_exit_during_a_read(self):
        self.assertEqual(run_child("lazy_ends.py", "exit", fresh=True), 100)
