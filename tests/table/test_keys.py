"""Keys of text and categories put rows in the order that pandas gives them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import tensorflow as tf

import tf_sliding as tfs
from tf_sliding import at


def forms(keys):
    """Yields a column of text in each way that a library holds one."""
    texts = pd.Series(keys, dtype=object)
    backwards = sorted(set(texts.dropna()) | {"", "unused", "~"}, reverse=True)
    categories = texts.astype(pd.CategoricalDtype(backwards))
    half = len(keys) // 2
    halves = [pa.array(part, pa.string()) for part in (keys[:half], keys[half:])]
    yield texts
    yield from map(texts.astype, ["string[python]", "string[pyarrow]"])
    yield texts.astype(pd.ArrowDtype(pa.string()))
    yield categories
    yield categories.cat.as_ordered()
    yield pa.array(categories)
    yield pa.chunked_array(halves)
    yield pa.chunked_array([each.dictionary_encode() for each in halves])
    for dtype in (pl.String, pl.Categorical, pl.Enum(backwards)):
        yield pl.Series(keys, dtype=dtype)


def sorted_rows(column, time, select="row", **options):
    table = {"key": column, "time": time, "row": np.arange(len(time))}
    options = {"key": "key", "time": "time", "max_gap": np.inf} | options
    windows = tfs.from_table(table, at(select, 0), allow_ties=True, **options)
    return next(iter(windows.batch(len(time)))).numpy()


class KeysTest(tf.test.TestCase):
    def check(self, keys, time, columns):
        frame = pd.DataFrame({"key": pd.Series(keys, dtype=object), "time": time})
        by_time = frame.sort_values("time", kind="stable")
        expected = by_time.sort_values("key", kind="stable").index
        for number, column in enumerate(columns):
            with self.subTest(form=number, keys=len(set(keys))):
                self.assertAllEqual(sorted_rows(column, time), expected)

    def test_rows_in_order_of_time_or_not(self):
        rng = np.random.default_rng(0)
        for count in (3, 300):
            keys = [f"shop {i}" for i in rng.integers(count, size=2000)]
            ascending = np.arange(2000) // 700
            late_row = np.append(ascending[:-1], -1)
            for time in (ascending, late_row, ascending[::-1]):
                self.check(keys, time, forms(keys))

    def test_more_keys_than_16_bits_can_number(self):
        keys = [f"{i}" for i in np.random.default_rng(0).permutation(66_000)]
        keys += keys[:99]
        self.check(keys, np.arange(len(keys)), forms(keys))

    def test_keys_of_16_bits_at_both_ends_of_their_range(self):
        keys = np.array([65535, 0, 256, 65535, 255, 65534, 0, 256] * 2, np.uint16)
        self.check(keys[::2], np.arange(8), [keys[::2], keys[::2].astype(">u2")])
        self.check(keys, np.arange(16), [keys])

    def test_texts_that_c_strings_would_confuse(self):
        keys = ["a\0c", "a", "é", "a\0b", "a\0", "a", "z"]
        self.check(keys, np.arange(7), [pd.Series(keys, dtype=object), pl.Series(keys)])
        keys = ["\ud801", "\ud800", repr("\ud800"), "\ud801"]
        self.check(keys, np.arange(4), [pd.Series(keys, dtype=object)])

    def test_categories_of_numbers_go_by_value(self):
        column = pd.Categorical(keys := [10, 9, 10, 9], [11, 10, 9])
        self.check(keys, np.arange(4), [column, pa.array(column)])

    def test_a_missing_key_is_refused_but_a_selected_text_may_be_dropped(self):
        for keys, row in [(["b", "a", None, "b"], 2), ([None] * 4, 0)]:
            for column in forms(keys):
                with self.assertRaisesRegex(ValueError, f"no value in row {row}"):
                    sorted_rows(column, np.arange(4))
        for column in forms(["b", "a", None, "b"]):
            found = sorted_rows(column, np.arange(4), "key", key=None, dropna=True)
            self.assertAllEqual(found, [b"b", b"a", b"b"])

    def test_only_categories_in_use_must_be_of_one_kind(self):
        column = pd.Categorical(["b", "a", "b", 7], [7, "b", "a"])
        self.assertAllEqual(sorted_rows(column[:3], np.arange(3)), [1, 0, 2])
        with self.assertRaisesRegex(TypeError, "int and str: row 3 has 7"):
            sorted_rows(column, np.arange(4))
