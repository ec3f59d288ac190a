"""One use of each feature, with NumPy alone. Each way of installing must pass it."""

import pathlib
import tempfile

import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

import tf_sliding as tfs

VALUES = np.arange(200.0)
WINDOWS = sliding_window_view(VALUES, 4)


def joined(batches):
    return np.concatenate(list(batches))


class MainJobTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.table = tfs.from_table(VALUES, tfs.at(..., range(4)))

    def test_a_stream(self):
        rows = tf.data.Dataset.from_tensor_slices(VALUES)
        windows = rows.apply(tfs.sliding_window_batch(4))
        self.assertAllEqual(joined(windows.batch(32)), WINDOWS)

    def test_a_table_there_and_back(self):
        self.assertAllEqual(joined(self.table.numpy_batches(32)), WINDOWS)
        self.assertAllEqual(self.table.stitch(self.table.batch(32), range(4)), VALUES)

    def test_lookback_and_purging(self):
        table = {"v": [0, 1, 2, 3], "t": [0, 6, 12, 13]}
        select = tfs.at("v", range(-2, 1), pad=-1, dtype="float32")
        recent = tfs.from_table(table, select, time="t", lookback=7)
        kept = recent.where(rows=np.array([False, True, True, True]))
        self.assertAllEqual(joined(kept.batch(2)), [[-1, 1, 2], [1, 2, 3]])

    def test_resuming_from_a_step_count_and_from_a_checkpoint(self):
        shuffled = self.table.shuffled(1)
        iterator = iter(shuffled.endless().batch(8))
        next(iterator)
        checkpoint = tf.train.Checkpoint(iterator=iterator)
        path = checkpoint.write(str(self.folder / "state"))
        second = next(iterator)
        checkpoint.read(path)
        self.assertAllEqual(next(iterator), second)
        self.assertAllEqual(next(shuffled.endless(start=8).numpy_batches(8)), second)

    def test_files(self):
        np.save(path := self.folder / "rows.npy", VALUES)
        select = tfs.at(..., range(4)), tfs.static("label")
        files = tfs.from_files([path], select, per_file={"label": [7]})
        windows, labels = next(files.numpy_batches(999))
        self.assertAllEqual(windows, WINDOWS)
        self.assertAllEqual(labels, [7] * len(WINDOWS))

    def test_patches_there_and_back(self):
        image = VALUES.reshape(10, 20)
        tiles = tfs.patches(image, (4, 4), shift=3, cover=True)
        self.assertAllClose(tiles.stitch(tiles.batch(5), weights="gaussian"), image)

    def test_errors_cross_the_library_s_border(self):
        too_large = tfs.from_table([300], tfs.at(..., 0, dtype="int8"))
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "300"):
            next(too_large.numpy_batches(1))
        backwards = tf.data.Dataset.from_tensor_slices([0.3, 0.1])
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, r"0\.3 .* 0\.1\."):
            list(backwards.apply(tfs.windows(tfs.at(..., [0, 1]), time=...)))


if __name__ == "__main__":
    tf.test.main()
