"""Cures for patches."""

import numpy as np

import tf_sliding as tfs
from shared.cures.base import argument


def cure_items_that_are_smaller_than_a_patch(test):
    message = test.drawn_by("smaller than a patch", tfs.patches, np.ones(1), 2)
    test.assert_gives([[1, 0]], tfs.patches, np.ones(1), 2, **argument("pad", message))
