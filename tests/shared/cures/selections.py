"""Cures for selections."""

import numpy as np

import tf_sliding as tfs
from shared.cures.base import last_code, value_of
from support.elements import Dataset, read
from tf_sliding import at


def cure_offsets(test):
    offsets = [range(-1, 0), [1]]
    code = last_code(test.drawn_by("must be flat", at, ..., offsets))
    select = at(..., value_of(code, offsets=offsets))
    test.assert_gives([[0, 2]], tfs.from_table, np.arange(3), select)
    test.drawn_by("such as a range", at, "a", slice(3))


def cure_lists_of_fields(test):
    table = {"a": [1, 2], "b": [3, 4], "name": ["x", "y"]}
    test.drawn_by("a list is several", tfs.from_table, table, at(("a", "b"), 0))
    test.assert_gives([[1, 3], [2, 4]], tfs.from_table, table, at(["a", "b"], 0))
    test.drawn_by(
        "Select 'name' with an `at` of its own",
        tfs.from_table,
        table,
        at(["a", "name"], 0),
    )
    select = (at("a", 0), at("name", 0))
    test.assertEqual(read(tfs.from_table(table, select)), [(1, b"x"), (2, b"y")])


def cure_short_runs(test):
    table = {"k": [0, 0, 0, 1], "x": range(4), "y": range(4)}
    history = at("x", [-1, 0], pad=0)
    test.drawn_by(
        "give `pad=` to the offsets 1 to 2 of 'y'. If you pad targets, leave the "
        "pads out of the loss with `mask`.$",
        tfs.from_table,
        table,
        (history, at("y", [1, 2])),
        key="k",
    )
    windows = tfs.from_table(table, (history, at("y", [1, 2], pad=0)), key="k")
    test.assertEqual(read(windows)[-1], ([0, 3], [0, 0]))


def cure_a_list_that_would_round(test):
    table = {"id": np.array([2**53 + 1]), "x": np.array([0.5])}
    rows = Dataset.from_tensor_slices(table)
    for make in (
        lambda select: tfs.from_table(table, select),
        lambda select: rows.apply(tfs.windows(select)),
    ):
        test.drawn_by("an `at` of its own", make, at(["id", "x"], 0))
        test.assertEqual(read(make((at("id", 0), at("x", 0)))), [(2**53 + 1, 0.5)])
