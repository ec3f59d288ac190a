"""Cures for positions and stitching."""

import numpy as np

import tf_sliding as tfs
from shared.cures.base import argument, found, last_code, value_of
from tf_sliding import at


def cure_positions_and_stitching(test):
    windows = tfs.from_table(np.arange(3), at(..., [0, 1]))
    message = test.drawn_by("no position", windows.positions, 2)
    test.assertEqual(
        windows.positions(2, **argument("outside", message)).tolist(), [2, -1]
    )
    message = test.drawn_by(
        "cannot hold", windows.stitch, np.array([7, 8]), 0, reduce="max"
    )
    stitched = windows.stitch(
        np.array([7, 8]), 0, reduce="max", **argument("fill", message)
    )
    test.assertEqual(stitched.tolist(), [7, 8, 0])
    outputs = np.array([[0, 0, 2.0], [0, 0, 4]])
    message = test.drawn_by("one vector", windows.stitch, outputs, [0, 1])
    cured = value_of(found(r"outputs\[.*\]", message), outputs=outputs)
    test.assertEqual(windows.stitch(cured, [0, 1])[:, 2].tolist(), [2, 3, 4])


def cure_the_defaults_of_stitch(test):
    rows, steps = np.arange(5.0), [0, 1]
    windows = tfs.from_table(rows, at(..., steps), shift=2)
    message = test.drawn_by("passes over", windows.stitch, windows.batch(2), steps)
    fill = value_of(found(r"(?<=fill=)np\.\w+", message))
    test.assertAllEqual(
        windows.stitch(windows.batch(2), steps, fill=fill), [0, 1, 2, 3, np.nan]
    )
    windows = tfs.from_table(
        rows, at(..., steps), shift=2, **argument("cover", message)
    )
    test.assertAllEqual(windows.stitch(windows.batch(2), steps), rows)
    classes = np.array([0, 0, 2])
    message = test.drawn_by("class numbers", windows.stitch, classes, steps)
    for index, expected in enumerate([[0, 0, 0, 0, 2], [0, 0, 0, 1, 2]]):
        cure = argument("reduce", message, index)
        test.assertAllEqual(windows.stitch(classes, steps, **cure), expected)
    outputs = np.full(3, 2**62)
    message = test.drawn_by("add up", windows.stitch, outputs, steps, reduce="sum")
    cured = value_of(last_code(message), outputs=outputs)
    test.assertEqual(windows.stitch(cured, steps, reduce="sum")[3], 2.0**63)


def cure_windows_with_no_targets(test):
    rows = np.arange(4)
    windows, flags = tfs.from_table(rows, at(..., [-1, 0])), rows >= 2
    message = test.drawn_by("no targets", windows.where, targets=flags)
    for name, expected in [("rows", [[2, 3]]), ("anchors", [[1, 2], [2, 3]])]:
        cure = value_of(f"dict({found(name + '=flags', message)})", flags=flags)
        test.assert_gives(expected, windows.where, **cure)


def cure_outputs_at_another_resolution(test):
    item = np.arange(5.0)
    tiles = tfs.patches(item, 2, shift=2, cover=True)
    test.drawn_by("another resolution", tiles.stitch, np.ones((3, 4)))
    test.assertAllEqual(tiles.stitch(np.ones((3, 4)), scale=2), np.ones(10))
    message = test.drawn_by("a corner is 3", tiles.stitch, item[:3], scale=1 / 2)
    tiles = tfs.patches(item, 2, shift=2, pad=0, **argument("cover", message))
    test.assertAllEqual(tiles.stitch(item[:3], scale=1 / 2), item[:3])


def cure_a_padded_cover_with_no_padding(test):
    rows, steps, padded = np.arange(5), range(4), {"shift": 2, "cover": "pad"}
    message = test.drawn_by(
        "at the end", tfs.from_table, rows, at(..., steps), **padded
    )
    select = at(..., steps, pad=value_of(found(r"(?<=pad=)\(.*?\)", message)))
    expected = [[0, 1, 2, 3], [2, 3, 4, 0]]
    test.assert_gives(expected, tfs.from_table, rows, select, **padded)
    cured = padded | argument("cover", message)
    expected = [[0, 1, 2, 3], [1, 2, 3, 4]]
    test.assert_gives(expected, tfs.from_table, rows, at(..., steps), **cured)
