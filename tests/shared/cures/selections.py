"""Cures for selections."""

import numpy as np

import tf_sliding as tfs
from shared.cures.base import Cures, last_code, value_of
from support.elements import read
from tf_sliding import at


class SelectionCures(Cures):
    def cure_selections(self):
        offsets = [range(-1, 0), [1]]
        code = last_code(self.drawn_by("must be flat", at, ..., offsets))
        select = at(..., value_of(code, offsets=offsets))
        self.assert_gives([[0, 2]], tfs.from_table, np.arange(3), select)
        self.drawn_by("such as a range", at, "a", slice(3))

        table = {"a": [1, 2], "b": [3, 4], "name": ["x", "y"]}
        self.drawn_by("a list is several", tfs.from_table, table, at(("a", "b"), 0))
        self.assert_gives([[1, 3], [2, 4]], tfs.from_table, table, at(["a", "b"], 0))
        self.drawn_by(
            "Select 'name' with an `at` of its own",
            tfs.from_table,
            table,
            at(["a", "name"], 0),
        )
        select = (at("a", 0), at("name", 0))
        self.assertEqual(read(tfs.from_table(table, select)), [(1, b"x"), (2, b"y")])

        table = {"k": [0, 0, 0, 1], "x": range(4), "y": range(4)}
        history = at("x", [-1, 0], pad=0)
        self.drawn_by(
            "give `pad=` to the offsets 1 to 2 of 'y'. If you pad targets, leave the "
            "pads out of the loss with `mask`.$",
            tfs.from_table,
            table,
            (history, at("y", [1, 2])),
            key="k",
        )
        windows = tfs.from_table(table, (history, at("y", [1, 2], pad=0)), key="k")
        self.assertEqual(read(windows)[-1], ([0, 3], [0, 0]))
