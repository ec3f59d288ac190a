"""A forgotten `max_gap` or `open_keys` is an error, and right programs draw none."""

import math

import numpy as np
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support import saved_state
from support.elements import ERROR, Dataset, in_chunks, outcomes, read, with_options
from tf_sliding import at


def pairs(chunked=False, arguments=None, **columns):
    """Returns pairs of row numbers. A column's name is the argument that it is for."""
    rows = {name: np.asarray(values) for name, values in columns.items()}
    rows["row"] = np.arange(len(next(iter(columns.values()))))
    source = in_chunks(rows, [2, 1]) if chunked else Dataset.from_tensor_slices(rows)
    roles = {name: name for name in columns} | (arguments or {})
    return source.apply(tfs.windows(at("row", [0, 1]), chunked=chunked, **roles))


@pytest.mark.sanitized
class ChecksTest(tf.test.TestCase):
    def assert_firsts(self, expected, arguments=None, **columns):
        """Compares the first row of each pair, for rows and for chunks."""
        for chunked in (False, True):
            found = outcomes(pairs(chunked, arguments, **columns))
            self.assertEqual([x if x == ERROR else x[0] for x in found], expected)

    def test_no_window_crosses_a_step_that_differs(self):
        for dtype in ("i1", "u8", "i8", "f2", "f4", "f8"):
            times = np.array([0, 2, 4, 8, 11, 14, 15], dtype)
            self.assert_firsts([0, 1, ERROR, 3, 4, ERROR], time=times)
            self.assert_firsts([*range(6)], {"max_gap": math.inf}, time=times)
        self.assert_firsts([*range(6)], {"lookback": 9}, time=times)
        self.assert_firsts([*range(6)], {"time": False}, time=times)
        with self.assertRaisesRegex(ValueError, "needs `time`"):
            tfs.windows(at(..., 0), time=False, max_gap=1)

    def test_each_run_has_a_step_of_its_own(self):
        times = [0, 1, 2, 10, 15, 20]
        self.assert_firsts([0, 1, 3, 4], time=times, key=[0, 0, 0, 1, 1, 1])
        self.assert_firsts([0, 1, 3, 4], time=times, start=np.arange(6) == 3)

    def test_steps_of_keys_that_take_turns(self):
        rows = Dataset.from_tensor_slices(([0, 1] * 4, [0, 10, 1, 15, 2, 20, 4, 25]))
        slide = tfs.windows(at(1, [0, 1]), key=0, time=1, open_keys=2)
        self.assertEqual(
            outcomes(rows.apply(slide)), [[0, 1], [10, 15], [1, 2], [15, 20], ERROR]
        )

    def test_ties_and_rounding_are_no_other_step(self):
        self.assert_firsts([*range(5)], {"allow_ties": True}, time=[0, 0, 3, 3, 6, 9])
        for dtype in ("f4", "f8"):
            times = (np.arange(-3000, 3000) / 30).astype(dtype)
            self.assertLen(read(pairs(time=times).batch(6000))[0], 5999)

    def test_a_key_that_returns_is_refused_once(self):
        for keys in ([5, 5, 6, 6, 5, 5], [b"a", b"a", b"b", b"b", b"a", b"a"]):
            self.assert_firsts([0, 2, ERROR, 4], key=keys)
            self.assert_firsts([0, 2, 4], {"open_keys": 1}, key=keys)

    def test_parallel_environments_are_refused(self):
        self.assert_firsts([ERROR] * 2, key=[0, 1, 0, 1], start=np.arange(4) < 2)

    def test_a_key_may_return_where_a_run_starts_anyway(self):
        keys = [5, 5, 6, 6, 5, 5]
        self.assert_firsts([0, 2, 4], key=keys, start=np.arange(6) == 4)
        self.assertEqual(read(pairs("runs", key=keys)), [[0, 1], [4, 5]])

    def test_a_gap_closes_no_key(self):
        self.assert_firsts(
            [1, 3], {"max_gap": 1}, key=[0, 1, 1, 1, 1], time=[0, 0, 1, 5, 6]
        )

    def test_many_closed_keys_are_remembered(self):
        keys = np.append(np.arange(200_000), 199_999 - 65_536)
        (message,) = outcomes(pairs(True, key=keys), messages=True)
        self.assertIn(f"The key {keys[-1]} returns", message)

    def test_a_checkpoint_does_not_depend_on_the_checks(self):
        columns = {"key": [0, 0, 0, 1, 1], "time": range(5)}
        checked, unchecked = (
            with_options(pairs(False, arguments, **columns))
            for arguments in ({}, {"max_gap": math.inf, "open_keys": 1})
        )
        next(iterator := iter(checked))
        restored = saved_state.restore(unchecked, saved_state.save(iterator))
        self.assertEqual(outcomes(restored), [[1, 2], [3, 4]])
