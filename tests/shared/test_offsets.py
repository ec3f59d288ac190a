"""Offsets in any container become the ranges that stored checkpoints name."""

import itertools

import hypothesis
import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

from tf_sliding import at


class OffsetsTest(tf.test.TestCase):
    @hypothesis.given(st.lists(st.integers(-2, 2), max_size=12), st.integers(-3, 3))
    def test_each_range_takes_all_that_it_can(self, steps, first):
        values = np.cumsum([first, *steps])
        for offsets in (values, values.astype(np.int8), values.tolist(), iter(values)):
            ranges = at(..., offsets).offsets.ranges
            self.assertEqual([v for each in ranges for v in each], values.tolist())
            for one, following in itertools.pairwise(ranges):
                step = following[0] - one[-1]
                self.assertTrue(step == 0 if len(one) == 1 else step != one.step)

    def test_a_long_array_is_one_range(self):
        for values in (range(262_144), range(262_144, 0, -2)):
            for offsets in (np.array(values, np.uint32), list(values)):
                self.assertEqual(at(..., offsets).offsets.ranges, (values,))

    def test_values_that_would_wrap_around_are_refused(self):
        for offsets in (
            np.array([2**64 - 1], np.uint64),
            [-(2**63), 2**63 - 1],
            [2**70],
        ):
            with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "at most"):
                at(..., offsets)
