"""What the README and the manual say of other tools is so."""

import keras
import numpy as np
import tensorflow as tf

from support.elements import Dataset, idiom, read

helper = keras.utils.timeseries_dataset_from_array


class PeersTest(tf.test.TestCase):
    def test_keras_permutes_once_and_then_stirs_a_buffer(self):
        dataset = helper(np.arange(2000), None, 1, batch_size=4, shuffle=True, seed=1)
        first, second = (np.concatenate(read(dataset)).ravel() for _ in range(2))
        self.assertGreater(abs(first - np.arange(2000)).mean(), 500)
        self.assertBetween(abs(first.argsort() - second.argsort()).mean(), 1, 64)

    def test_keras_reads_nothing_outside_its_indices(self):
        dataset = helper(np.arange(10), None, 3, start_index=4, end_index=8)
        self.assertEqual(read(dataset), [[[4, 5, 6], [5, 6, 7]]])

    def test_which_peers_keep_the_length(self):
        self.assertLen(helper(np.arange(10), None, 3, batch_size=4), 2)
        self.assertEqual(
            idiom(Dataset.range(10), 3).cardinality(), tf.data.UNKNOWN_CARDINALITY
        )

    def test_how_peers_pad(self):
        short = idiom(Dataset.range(3), 2, drop_remainder=False)
        self.assertEqual(read(short), [[0, 1], [1, 2], [2]])
        frames = tf.signal.frame([0, 1, 2], 2, 1, pad_end=True, pad_value=9)
        self.assertAllEqual(frames, [[0, 1], [1, 2], [2, 9]])
