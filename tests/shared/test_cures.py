"""The mistakes that a newcomer makes are answered with the cure."""

import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset
from tf_sliding import at

TABLE = {"a": [1, 2], "b": [3, 4]}


class MistakesTest(tf.test.TestCase):
    def test_each_message_gives_the_cure(self):
        rows = Dataset.from_tensor_slices(TABLE)
        for error, cure, mistake in [
            (TypeError, r"apply\(windows", lambda: tfs.from_table(rows, at("a", 0))),
            (TypeError, "such as a range", lambda: at("a", slice(3))),
            (
                ValueError,
                "a list is several",
                lambda: tfs.from_table(TABLE, at(("a", "b"), 0)),
            ),
            (
                ValueError,
                r"table\['b'\]",
                lambda: tfs.from_table(TABLE, at("a", 0)).sample(1, weights="b"),
            ),
            (
                ValueError,
                "chunked='runs'. Pass that",
                lambda: rows.apply(tfs.windows(tfs.static("a"))),
            ),
        ]:
            with self.assertRaisesRegex(error, cure):
                mistake()

    def test_a_gap_that_is_not_a_number_is_refused_at_once(self):
        rule = {"time": "a", "max_gap": float("nan")}
        with self.assertRaisesRegex(ValueError, "at least 0, got nan"):
            tfs.windows(at("b", 0), **rule)
        with self.assertRaisesRegex(ValueError, "at least 0, got nan"):
            tfs.from_table(TABLE, at("b", 0), **rule)
