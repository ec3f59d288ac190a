"""Cures for choosing and ordering windows."""

import warnings

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import FRAME, PAIRS, argument, found, value_of
from support.elements import read
from tf_sliding import at


def cure_flags_and_weights(test):
    table = FRAME.assign(w=[0, 0, 1])
    windows = tfs.from_table(table, at("v", 0))
    indices = np.array([0, 2])
    message = test.drawn_by("numbers of rows", windows.where, anchors=indices)
    flags = value_of(found(r"np\.isin.*\)", message), indices=indices)
    test.assert_gives([0.5, 2.5], windows.where, anchors=flags)
    message = test.drawn_by("Compare", windows.where, anchors=table["w"])
    flags = value_of(found("values == 1", message), values=table["w"])
    test.assert_gives([2.5], windows.where, anchors=flags)
    message = test.drawn_by("another order", windows.where, anchors=flags[::-1])
    flags = value_of("f" + found(r"\.reindex.*\)", message), f=flags[::-1], table=table)
    test.assert_gives([2.5], windows.where, anchors=flags)
    message = test.drawn_by("not a name", windows.sample, 2, weights="w")
    weights = value_of(found(r"table\[.*\]", message), table=table)
    test.assert_gives([2.5, 2.5], windows.sample, 2, weights=weights)


def cure_epochs_and_the_global_seed(test):
    days = tfs.from_table(np.arange(9), at(..., 0))
    test.drawn_by("`epoch=`", days.shuffled(1).skip, 2)
    test.assert_gives(read(days.shuffled(1))[2:], days.shuffled(1, epoch=0).skip, 2)
    tf.random.set_seed(7)
    sequence, half = days.shuffled().endless(), {"index": 0, "count": 2}
    tf.random.set_seed(None)
    seed = argument("seed", test.drawn_by("global seed", sequence.part, **half))
    cured = days.shuffled(**seed).endless().part(**half)
    test.assert_gives(read(sequence.take(6))[::2], cured.take, 3)


def cure_the_order_of_methods(test):
    table = {"t": [0, 1, 5], "v": [7, 8, 9]}
    windows = tfs.from_table(table, PAIRS, time="t", max_gap=1)
    test.drawn_by("ordering comes last", windows.shuffled().where, anchors=[True] * 3)
    test.assert_gives([[7, 8]], windows.where(anchors=[True] * 3).shuffled)
    days, half = tfs.from_table(np.arange(4), at(..., 0)), {"index": 0, "count": 2}
    for message, every in [
        (test.drawn_by("among hosts", days.shuffled().part, **half), 1),
        (test.drawn_by("overlap", days.part(**half).shuffled, every=2), 2),
    ]:
        code = "windows" + found(r"\.endless.*\)", message)
        cured = value_of(code, windows=days.shuffled(every=every), **half)
        test.assertEqual(read(cured.take(1)), read(days.shuffled(every=every))[:1])
    call = found(r"\w+\(\)", test.drawn_by("latest window", windows.last))
    with warnings.catch_warnings(action="ignore"):
        test.assertEqual(value_of(f"last.{call}", last=windows.last()), [0])


def cure_a_zip_of_one_order(test):
    days = tfs.from_table(np.arange(9), at(..., 0))
    mixed = days.shuffled(1)
    test.drawn_by("its own `seed=`", tf.data.Dataset.zip, mixed, mixed)
    test.assertCountEqual(
        read(mixed.map(lambda day: (day, day))), [(i, i) for i in range(9)]
    )
    test.assertLen(read(tf.data.Dataset.zip(mixed, days.shuffled(2))), 9)


def cure_windows_with_no_batch_axis(test):
    pairs = tfs.from_table(np.arange(3), at(..., [0, 1]))
    test.drawn_by("Call `batch` first", pairs.rebatch, 1)
    test.assert_gives([[[0, 1]], [[1, 2]]], pairs.batch(2).rebatch, 1)


def cure_lanes_of_a_part(test):
    days = tfs.from_table(np.arange(4), at(..., 0))
    test.drawn_by("with `where`", days.part(index=0, count=2).lanes, 2)
    ((own, _),) = read(days.where(anchors=np.arange(4) < 2).lanes(2))
    test.assertEqual(own, [0, 1])


def cure_numpy_batches_in_a_graph(test):
    with tf.Graph().as_default():
        days = tfs.from_table(np.arange(4), at(..., 0))
        test.drawn_by("use `batch`", days.numpy_batches, 2)
        first = tf.compat.v1.data.make_initializable_iterator(days.batch(2))
        with tf.compat.v1.Session() as session:
            session.run(first.initializer)
            test.assertAllEqual(session.run(first.get_next()), [0, 1])
