"""Runs both ops from the library that Bazel built."""

import os
import pathlib

import tensorflow as tf

import tf_sliding as tfs


class LibraryTest(tf.test.TestCase):
    def test_both_ops_run_from_the_named_library(self):
        stream = tf.data.Dataset.range(4).apply(tfs.sliding_window_batch(3))
        table = tfs.from_table([0, 1, 2, 3], tfs.at(..., range(3)))
        for windows in (stream, table):
            self.assertAllEqual(
                windows.batch(2).get_single_element(), [[0, 1, 2], [1, 2, 3]]
            )
        library = pathlib.Path(os.environ["TF_SLIDING_LIBRARY"]).resolve()
        self.assertIn(str(library), pathlib.Path("/proc/self/maps").read_text())


if __name__ == "__main__":
    tf.test.main()
