"""`at(dtype=)` converts as NumPy does, alike in streams, tables and files."""

import itertools

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support.elements import ERROR, Dataset, outcomes, read
from support.files import FilesTestCase
from tf_sliding import at

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype(each) for each in (tf.bfloat16.as_numpy_dtype, "f2", "f4", "f8")]
BOOL = np.dtype(bool)


def hard_values(dtype):
    """Returns values that are rounded wrongly by way of any other type."""
    if dtype in FLOATS:
        ties = [
            1 + 2**-11 + 2**-40,
            1 + 3 * 2**-11 - 2**-40,
            2**-25 + 2**-60,
            65519.999,
        ]
        values = np.array([0, -0.0, np.inf, np.nan, 1e300, 1e-300, 1e-40, 0.1, *ties])
        return np.append(values, -values).astype(dtype)
    ties = [2**60 + 2**36 + 1, 2**63 + 2**39 + 1, 2**24 + 1, 2049, 257, 1, 0, 2**64 - 1]
    return np.array([*ties, 2**63, 2**31, 2**15, 2**7] * 2, np.uint64)[:24].astype(
        dtype
    )


def stream(table, select, chunked=False):
    rows = Dataset.from_tensors(table) if chunked else Dataset.from_tensor_slices(table)
    return rows.apply(tfs.windows(select, chunked=chunked))


@pytest.mark.sanitized
class DtypeTest(FilesTestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(np.errstate(all="ignore"))

    def in_every_way(self, table, select):
        yield stream(table, select)
        yield stream(table, select, chunked=True)
        yield tfs.from_table(table, select, dropna=[])
        for step in (1, 2):
            yield tfs.from_files(
                {k: self.memmap(v, step) for k, v in table.items()}, select
            )

    def assert_same(self, found, expected):
        self.assertEqual(found.dtype, expected.dtype)
        # By way of text, which tells -0 from 0 and lets NaN equal itself.
        self.assertEqual(
            *(str(np.array(each.tolist()).tolist()) for each in (found, expected))
        )

    def test_every_pair_of_types(self):
        table = {d.name: hard_values(d) for d in (BOOL, *INTEGERS, *FLOATS)}
        pairs = list(itertools.product(table, FLOATS))
        for source, target in itertools.product([BOOL, *INTEGERS], INTEGERS):
            ends = [
                (0, 1) if d == BOOL else (np.iinfo(d).min, np.iinfo(d).max)
                for d in (source, target)
            ]
            fitting = [max(ends[0][0], ends[1][0]), min(ends[0][1], ends[1][1])]
            table[name := f"{source} as {target}"] = np.array(fitting * 12, source)
            pairs.append((name, target))
        select = [at(name, range(24), dtype=target) for name, target in pairs]
        for windows in self.in_every_way(table, select):
            (found,) = windows.as_numpy_iterator()
            for values, (name, target) in zip(found, pairs, strict=True):
                self.assert_same(values, table[name].astype(target))

    def test_an_integer_that_does_not_fit_is_named(self):
        for source, target in itertools.permutations(INTEGERS, 2):
            own, wanted = np.iinfo(source), np.iinfo(target)
            for value in {wanted.min - 1, wanted.max + 1}:
                if own.min <= value <= own.max:
                    values = np.array([1] * 40 + [value], source)
                    windows = tfs.from_table(values, at(..., range(41), dtype=target))
                    with self.assertRaisesRegex(
                        tf.errors.InvalidArgumentError,
                        f"value {value} does not fit.*{target}",
                    ):
                        tf.data.experimental.at(windows, 0)

    def test_only_the_windows_that_read_such_a_value_fail(self):
        table = {"v": np.array([1, 300, 3, 4, 5])}
        for windows in self.in_every_way(table, at("v", [0, 2], dtype="int8")):
            self.assertEqual(outcomes(windows), [[1, 3], ERROR, [3, 5]])

    def test_each_field_of_a_list_is_converted_directly(self):
        table = {name: hard_values(np.dtype(name)) for name in ("i8", "u8", "f2", "?")}
        table |= {"small": np.arange(24, dtype=np.uint64), "twin": -table["i8"]}
        lists = [
            (["i8", "u8", "f2", "?", "i8"], "f4"),
            (["small", "i8"], "i8"),
            (["i8", "twin"], "f4"),
            (["?"], "i1"),
        ]
        select = [at(names, range(24), dtype=dtype) for names, dtype in lists]
        for windows in self.in_every_way(table, select):
            (found,) = windows.as_numpy_iterator()
            for values, (names, dtype) in zip(found, lists, strict=True):
                self.assert_same(
                    values, np.stack([table[n].astype(dtype) for n in names], -1)
                )

    def test_a_list_never_rounds_an_integer(self):
        for value in map(np.array, (2**53 + 1, -(2**53) - 1, 2**63 - 1, 2**64 - 1)):
            table = {"id": np.array([1, 2, value], value.dtype), "x": np.ones(3, "f4")}
            select, cause = at(["x", "id"], 0), f"would round the value {value}"
            pulled = Dataset.from_tensor_slices(table).take(3)
            for windows in (
                stream(table, select, chunked=True),
                pulled.apply(tfs.windows(select)),
                tfs.from_files({k: self.npy(v) for k, v in table.items()}, select),
            ):
                with self.assertRaisesRegex(tf.errors.InvalidArgumentError, cause):
                    read(windows)
            with self.assertRaisesRegex(ValueError, f"{cause} in row 2 of column 'id'"):
                tfs.from_table(table, select)
        for windows in self.in_every_way(table, (at("x", 0), at("id", 0))):
            self.assertEqual(read(windows)[-1], (1, 2**64 - 1))

    def test_a_list_never_rounds_a_time(self):
        table = {"t": np.array([2**60 + 1], "M8[ns]"), "x": np.ones(1)}
        select = at(["t", "x"], 0)
        with self.assertRaisesRegex(ValueError, "would round the value 2006-"):
            tfs.from_table(table, select)
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, str(2**60 + 1)):
            read(tfs.from_files({k: self.npy(v) for k, v in table.items()}, select))

    def test_a_list_keeps_large_integers_and_small_floats_that_fit(self):
        table = {"id": np.array([2**53 + 2, -(2**63)]), "x": np.full(2, 1e-40, "f4")}
        expected = np.stack(list(table.values()), -1).tolist()
        for windows in self.in_every_way(table, at(["id", "x"], 0)):
            self.assertEqual(read(windows), expected)

    def test_wide_rows_strides_and_pads_in_a_threaded_copy(self):
        rng = np.random.default_rng(0)
        table = {"a": rng.integers(256, size=(40, 9000), dtype=np.uint8)}
        table["b"] = table["a"].astype(np.int16) - 300
        offsets = np.array([-2, 0, 2, 3, 4, 1])
        select = (
            at(["a", "b"], offsets, pad=0.5, dtype="f4"),
            at("b", offsets, pad="edge", dtype="i4"),
        )
        rows = np.arange(40)[:, None] + offsets
        both = np.stack(list(table.values()), -1)[rows.clip(0, 39)].astype("f4")
        edged = both[..., 1].astype("i4")
        both[(rows < 0) | (rows > 39)] = 0.5
        for windows in self.in_every_way(table, select):
            (found,) = windows.batch(40).as_numpy_iterator()
            self.assertTrue(
                np.array_equal(found[0], both) and np.array_equal(found[1], edged)
            )

    def test_rows_that_change_their_shape(self):
        sizes = Dataset.from_tensor_slices(([1, 2, 2], [1, 2, 3]))
        rows = sizes.map(lambda a, b: (tf.ones([a], tf.int8), tf.zeros([b], tf.half)))
        windows = rows.apply(tfs.windows(at([0, 1], 0, dtype=float)))
        self.assertEqual(outcomes(windows), [[[1, 0]], [[1, 0]] * 2, ERROR])

    def test_bad_types(self):
        frame = pd.DataFrame(
            {"i": [1], "f": [0.5], "text": ["a"], "c": [1j], "t": pd.to_datetime([0])}
        )
        for field, dtype, cause in [
            ("f", "int64", "'f' to int64, as it holds float64"),
            (["i", "f"], "int8", "'f' to int8"),
            ("i", bool, "'i' to bool"),
            ("text", "float32", "holds text"),
            ("c", "float32", "holds complex128"),
            ("t", "int64", "holds times"),
            *(
                ("i", each, "`dtype` must be a type of floats")
                for each in (str, "complex64", tf.string, "real", 3)
            ),
        ]:
            with self.assertRaisesRegex(TypeError, cause):
                tfs.from_table(frame, at(field, 0, dtype=dtype))
        for files in (
            self.feather(frame[["t"]]),
            {"t": self.npy(frame["t"].to_numpy())},
        ):
            with self.assertRaisesRegex(TypeError, "holds times"):
                tfs.from_files(files, at("t", 0, dtype="float64"))
        with self.assertRaisesRegex(TypeError, "RaggedTensorSpec"):
            stream(
                tf.ragged.constant([[[1]]], ragged_rank=2), at(..., 0, dtype="float32")
            )
        with self.assertRaisesRegex(
            ValueError, "pad=300 does not fit 'i', which is int8"
        ):
            tfs.from_table(frame, at("i", 1, pad=300, dtype="int8"))
        self.assertEqual(
            read(tfs.from_table(frame, at("i", 1, pad=0.5, dtype=tf.half))), [0.5]
        )
