"""A child process cannot read its parent's windows, but can make its own of them."""

import importlib.util
import unittest

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset, read
from support.processes import in_a_fork, only_on_linux, run_child

REFUSAL = "(?s)forked.*num_workers=0.*`part"


@only_on_linux
class ForkTest(tf.test.TestCase):
    def test_windows_from_before_the_fork_are_refused(self):
        table = tfs.from_table(np.arange(9), tfs.at(..., 0))
        shuffled, patches = table.shuffled(), tfs.patches(np.arange(9), 2).sample(4)
        stream = Dataset.range(9).apply(tfs.sliding_window_batch(2))
        batches = shuffled.batch(2)
        mapped, prefetched = batches.map(tf.negative), patches.prefetch(1)
        mixed = Dataset.range(9).apply(tfs.sliding_window_batch(2, shuffle_rows=4))
        taken = mixed.take(2)
        for index, use in enumerate(
            [
                lambda: read(table),
                lambda: read(batches),
                lambda: read(mapped),
                lambda: read(prefetched),
                lambda: read(taken),
                lambda: read(shuffled.take(1)),
                lambda: list(patches.numpy_batches(2)),
                lambda: read(stream.batch(2)),
            ]
        ):
            self.assertRegex(in_a_fork(use), REFUSAL, index)
        self.assertEqual(in_a_fork(lambda: len(shuffled)), 9)
        self.assertCountEqual(read(shuffled), range(9))

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed.")
    def test_a_torch_data_loader(self):
        found = run_child("data_loader.py", fresh=True)
        self.assertRegex(found["fork"], REFUSAL)
        self.assertRegex(found["spawn"], "cannot be pickled.*num_workers=0")
        for first, second in (found["no workers"], found["parts"]):
            self.assertNotEqual(first, second)
            self.assertEqual([sorted(first), sorted(second)], [list(range(30))] * 2)
