"""Cures for choosing and ordering windows."""

import warnings

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import FRAME, PAIRS, Cures, argument, found, value_of
from support.elements import read
from tf_sliding import at


class ChoosingCures(Cures):
    def cure_flags_and_weights(self):
        table = FRAME.assign(w=[0, 0, 1])
        windows = tfs.from_table(table, at("v", 0))
        indices = np.array([0, 2])
        message = self.drawn_by("numbers of rows", windows.where, anchors=indices)
        flags = value_of(found(r"np\.isin.*\)", message), indices=indices)
        self.assert_gives([0.5, 2.5], windows.where, anchors=flags)
        message = self.drawn_by("Compare", windows.where, anchors=table["w"])
        flags = value_of(found("values == 1", message), values=table["w"])
        self.assert_gives([2.5], windows.where, anchors=flags)
        message = self.drawn_by("another order", windows.where, anchors=flags[::-1])
        flags = value_of(
            "f" + found(r"\.reindex.*\)", message), f=flags[::-1], table=table
        )
        self.assert_gives([2.5], windows.where, anchors=flags)
        message = self.drawn_by("not a name", windows.sample, 2, weights="w")
        weights = value_of(found(r"table\[.*\]", message), table=table)
        self.assert_gives([2.5, 2.5], windows.sample, 2, weights=weights)

    def cure_epochs_and_the_global_seed(self):
        days = tfs.from_table(np.arange(9), at(..., 0))
        self.drawn_by("`epoch=`", days.shuffled(1).skip, 2)
        self.assert_gives(read(days.shuffled(1))[2:], days.shuffled(1, epoch=0).skip, 2)
        tf.random.set_seed(7)
        sequence, half = days.shuffled().endless(), {"index": 0, "count": 2}
        tf.random.set_seed(None)
        seed = argument("seed", self.drawn_by("global seed", sequence.part, **half))
        cured = days.shuffled(**seed).endless().part(**half)
        self.assert_gives(read(sequence.take(6))[::2], cured.take, 3)

    def cure_the_order_of_methods(self):
        table = {"t": [0, 1, 5], "v": [7, 8, 9]}
        windows = tfs.from_table(table, PAIRS, time="t", max_gap=1)
        self.drawn_by(
            "ordering comes last", windows.shuffled().where, anchors=[True] * 3
        )
        self.assert_gives([[7, 8]], windows.where(anchors=[True] * 3).shuffled)
        days, half = tfs.from_table(np.arange(4), at(..., 0)), {"index": 0, "count": 2}
        for message, every in [
            (self.drawn_by("among hosts", days.shuffled().part, **half), 1),
            (self.drawn_by("overlap", days.part(**half).shuffled, every=2), 2),
        ]:
            code = "windows" + found(r"\.endless.*\)", message)
            cured = value_of(code, windows=days.shuffled(every=every), **half)
            self.assertEqual(read(cured.take(1)), read(days.shuffled(every=every))[:1])
        call = found(r"\w+\(\)", self.drawn_by("latest window", windows.last))
        with warnings.catch_warnings(action="ignore"):
            self.assertEqual(value_of(f"last.{call}", last=windows.last()), [0])
