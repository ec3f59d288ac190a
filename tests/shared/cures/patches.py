"""Cures for patches."""

from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import argument, found, last_code, value_of
from support.lazy_arrays import Chunked
from tf_sliding._patches.lazy import bridge


def cure_items_that_are_smaller_than_a_patch(test):
    message = test.drawn_by("smaller than a patch", tfs.patches, np.ones(1), 2)
    test.assert_gives([[1, 0]], tfs.patches, np.ones(1), 2, **argument("pad", message))


def cure_a_margin_with_no_pad(test):
    line = np.array([1, 2])
    message = test.drawn_by("reach outside", tfs.patches, line, 2, margin=1)
    for index, expected in enumerate([[2, 1, 2, 1], [1, 1, 2, 2], [0, 1, 2, 0]]):
        pad = argument("pad", message, index)
        test.assert_gives([expected], tfs.patches, line, 2, margin=1, **pad)


def cure_a_tuple_of_arrays(test):
    image, label = items = np.ones(1), np.zeros(1)
    message = test.drawn_by("is a tuple", tfs.patches, items, 1)
    listed = value_of(found(r"list\(\w+\)", message), items=items)
    test.assert_gives([[1], [0]], tfs.patches, listed, 1)
    fields = value_of(found("{.*}", message), image=image, label=label)
    test.assert_gives([{"image": [1], "label": [0]}], tfs.patches, fields, 1)


def cure_masked_integers(test):
    array = np.ma.masked_equal([1, -9], -9)
    message = test.drawn_by("has no NaN", tfs.patches, array, 2)
    floats = value_of(found(r"array.astype\S+", message), array=array)
    test.assert_gives([[1, np.nan]], tfs.patches, floats, 2)
    test.assert_gives(
        [[1, 0]], tfs.patches, value_of(last_code(message), array=array), 2
    )


def cure_items_of_two_types(test):
    arrays = [np.int16([1, 2]), np.float64([0.5, 3])]
    message = test.drawn_by("item 1 is float64.*is int16", tfs.patches, arrays, 2)
    floats = [value_of(last_code(message), array=array) for array in arrays]
    test.assert_gives([[1, 2], [0.5, 3]], tfs.patches, floats, 2)


def cure_dimensions_in_another_order(test):
    grid = pytest.importorskip("xarray").DataArray([[1, 2]], dims=("y", "x"))
    test.drawn_by("dict by dimension", tfs.patches, [grid, grid.T], (1, 2))
    test.assert_gives([[[1, 2]]] * 2, tfs.patches, [grid, grid.T], {"y": 1, "x": 2})


def cure_a_hole_in_a_grids_times(test):
    days = np.array([0, 1, 5, 6], "M8[D]")
    item = pytest.importorskip("xarray").DataArray([0, 1, 5, 6], {"time": days})
    message = test.drawn_by("are not equal", tfs.patches, item, 2)
    parts = value_of(found(r"\[item.*\]\]", message), item=item)
    test.assert_gives([[0, 1], [5, 6]], tfs.patches, parts, 2)
    whole = value_of(last_code(message), item=item)
    test.assert_gives([[0, 1], [1, 5], [5, 6]], tfs.patches, whole, 2)


def cure_too_little_memory(test):
    array = Chunked(np.arange(4), (2,))
    message = test.drawn_by("of one chunk", tfs.patches, array, 2, memory=8)
    memory = argument("memory", message)
    test.assert_gives([[0, 1], [1, 2], [2, 3]], tfs.patches, array, 2, **memory)


def cure_a_memory_that_is_no_size(test):
    message = test.drawn_by("no size", tfs.patches, np.ones(1), 1, memory="much")
    test.assert_gives([[1]], tfs.patches, np.ones(1), 1, **argument("memory", message))


def cure_every_of_patches_in_blocks(test):
    array = Chunked(np.ones(4), (2,))
    patches = tfs.patches(array, 2, memory=24)
    test.drawn_by("larger `shift`", patches.shuffled, every=2)
    test.assert_gives([[1, 1]] * 2, patches.sample, 2)
    test.assert_gives([[1, 1]] * 2, tfs.patches(array, 2, shift=2, memory=24).shuffled)


def cure_a_checkpoint_of_patches_in_blocks(test):
    patches = tfs.patches(Chunked(np.arange(4), (2,)), 1, memory=16)
    checkpoint = tf.train.Checkpoint(iterator=iter(patches))
    test.drawn_by("read in blocks", checkpoint.save, str(test.new_path("")))
    test.assert_gives([[3], [0]], patches.endless(start=3).take, 2)
    test.assert_gives([[2], [3]], patches.part, index=1, count=2)


def cure_a_graph_with_the_lazy_arrays_of_another_process(test):
    with mock.patch.object(bridge, "register", return_value="elsewhere"):
        patches = tfs.patches(Chunked(np.arange(2), (1,)), 1, memory=8)
        test.drawn_by("of another process", iter, patches)
    test.assert_gives([[0], [1]], tfs.patches, Chunked(np.arange(2)), 1, memory=8)
