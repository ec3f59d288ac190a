"""Cures for streams."""

import math
import re

import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import PAIRS, argument, found, value_of
from support.elements import Dataset, read
from tf_sliding import at


def slid(rows, *arguments, **keywords):
    return rows.apply(tfs.windows(*arguments, **keywords))


def cure_unequal_steps_of_a_stream(test):
    for times, steps, firsts in [
        ([0, 60, 120, 300, 360], "of 60, .* from 120 to 300 is 180", [0, 1, 3]),
        ([0, 5, 6, 7, 8], "of 5, .* from 5 to 6 is 1", [1, 2, 3]),
        ([0, 0.1, 0.21, 0.3, 0.5], "of 0.1, .* to 0.21 is 0.11", [0, 1, 2]),
    ]:
        rows = Dataset.from_tensor_slices({"t": times, "v": range(5)})
        message = test.drawn_by(steps, slid, rows, PAIRS, time="t")
        for index, expected in [(0, firsts), (1, range(4))]:
            gap = re.findall(r"max_gap=(\S+)", message)[index]
            cure = {"time": "t", "max_gap": value_of(gap, math=math)}
            test.assert_gives([[i, i + 1] for i in expected], slid, rows, PAIRS, **cure)


def cure_keys_that_return(test):
    log = Dataset.from_tensor_slices({"k": list("ABAB"), "v": [1, 7, 2, 8]})
    message = test.drawn_by('key "A" returns', slid, log, PAIRS, key="k")
    cure = argument("open_keys", message, 0)
    test.assert_gives([[1, 2], [7, 8]], slid, log, PAIRS, key="k", **cure)

    twice = Dataset.from_tensor_slices({"k": [0, 0, 1], "v": [1, 2, 7]}).repeat(2)
    message = test.drawn_by("key 0 returns", slid, twice, PAIRS, key="k")
    cure = argument("open_keys", message, 1)
    test.assert_gives([[1, 2]] * 2, slid, twice, PAIRS, key="k", **cure)


def cure_nested_datasets(test):
    episodes = Dataset.range(2, 4).map(
        lambda n: {"steps": Dataset.range(n).map(lambda i: {"v": i})}
    )
    test.drawn_by("inside `flat_map`", slid, episodes, at(("steps", "v"), 0))
    cured = episodes.flat_map(lambda episode: slid(episode["steps"], PAIRS))
    test.assertEqual(read(cured), [[0, 1], [0, 1], [1, 2]])


def cure_static_without_runs(test):
    clips = Dataset.from_tensors({"v": [1, 2], "label": 7})
    select = (PAIRS, tfs.static("label"))
    message = test.drawn_by("Pass that", slid, clips, select)
    test.assertEqual(
        read(slid(clips, select, **argument("chunked", message))), [([1, 2], 7)]
    )
    test.assert_gives([7], slid, clips, value_of(found(r"at\('.*\)", message)))


def cure_open_keys_in_runs(test):
    log = Dataset.from_tensors({"k": [0, 1, 0], "v": [1, 7, 2]})
    keys = {"key": "k", "open_keys": 2}
    message = test.drawn_by("continues past", slid, log, PAIRS, chunked="runs", **keys)
    test.assert_gives(
        [[1, 2]], slid, log, PAIRS, **keys, **argument("chunked", message)
    )


def cure_pads_of_ragged_rows(test):
    ragged = Dataset.from_tensors(tf.ragged.constant([[1]]))
    message = test.drawn_by("does not fit", slid, ragged, at(..., [1], pad=5))
    for index, expected in [(-2, [[[[1]]]]), (-1, [[[[]]]])]:
        select = at(..., [1], **argument("pad", message, index))
        test.assertEqual(read(slid(ragged, select)), expected)


def cure_short_windows_in_a_shuffle(test):
    test.drawn_by(
        "Pad them",
        tfs.sliding_window_batch,
        2,
        drop_remainder=False,
        shuffle_rows=9,
    )
    padded = slid(Dataset.range(2), at(..., range(2), pad=-1), shuffle_rows=9)
    test.assertCountEqual(read(padded), [[0, 1], [1, -1]])


def cure_fields_with_and_without_rows(test):
    clips = Dataset.from_tensors({"v": [1, 2], "label": 7})
    label, runs = tfs.static("label"), {"chunked": "runs"}
    test.drawn_by("with `static`", slid, clips, (PAIRS, at("label", 0)), **runs)
    test.drawn_by("Select one with `at`", slid, clips, label, **runs)
    test.assertEqual(read(slid(clips, (PAIRS, label), **runs)), [([1, 2], 7)])
