"""`stitch` and `positions(outside=)`."""

import itertools
import math
import warnings
from unittest import mock

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import choices, model
from support.files import FilesTestCase
from support.processes import only_on_linux, run_child
from support.tables import quietly
from tf_sliding import at
from tf_sliding._columns import column

REDUCES = ["mean", "sum", "min", "max", "nearest"]


def covering():
    return tfs.from_table(np.arange(10), at(..., range(4)), shift=4, cover=True)


def by_a_plain_loop(ids_of_windows, outputs, reduce, weights):
    """Returns the result for each id that is reached. -1 is no id."""
    size, arrivals = len(weights), {}
    for ids, values in zip(ids_of_windows, outputs, strict=True):
        for i, (row, value) in enumerate(zip(ids, values, strict=True)):
            if row >= 0 and weights[i] > 0:
                arrivals.setdefault(row, []).append(
                    (value, weights[i], abs(i - (size - 1) / 2))
                )
    results = {}
    for row, found in arrivals.items():
        values, shares, distances = zip(*found, strict=True)
        results[row] = {
            "mean": np.average(values, 0, shares),
            "sum": np.dot(shares, values),
            "min": np.min(values, 0),
            "max": np.max(values, 0),
            "nearest": values[np.argmin(distances)],
        }[reduce]
    return results


@pytest.mark.sanitized
class StitchTest(FilesTestCase):
    @hypothesis.settings(max_examples=2 * hypothesis.settings().max_examples)
    @hypothesis.given(
        choices.chosen(), model.OFFSETS.map(model.as_list), st.integers(0, 999)
    )
    def test_against_a_plain_loop(self, choose, offsets, seed):
        rng = np.random.default_rng(seed)
        windows, plain, ids = choose()
        ids_of_windows = []
        for _, run, anchor in plain.windows:
            young, place = plain.case.visible(run, anchor)
            rows = (place + offset for offset in offsets)
            ids_of_windows.append(
                [young[r]["id"] if 0 <= r < len(young) else -1 for r in rows]
            )
        positions = windows.positions(offsets, outside=-1)
        self.assertEqual(np.append(ids, -1)[positions].tolist(), ids_of_windows)

        increases = all(a < b for a, b in itertools.pairwise(offsets))
        for reduce in REDUCES if increases else REDUCES[:-1]:
            shape = (len(windows), rng.choice([1, len(offsets)]), rng.integers(1, 3))
            outputs = rng.choice([np.nan, *range(-20, 20)], shape).astype(
                rng.choice(["f4", "f8"])
            )
            weights = None
            if reduce in ("mean", "sum") and rng.random() < 0.7:
                weights = rng.integers(4, size=len(offsets)) / 2
            batches = np.array_split(outputs, rng.integers(1, 4))
            # In small blocks, rows are finished while windows still come.
            with mock.patch.object(column, "BLOCK_ROWS", int(rng.choice([2, 999]))):
                found = windows.stitch(
                    batches, offsets, reduce=reduce, weights=weights, fill=99
                )
            whole = np.broadcast_to(outputs, (shape[0], len(offsets), shape[2]))
            shares = np.ones(len(offsets)) if weights is None else weights
            expected = by_a_plain_loop(ids_of_windows, whole, reduce, shares)
            rows = [expected.get(i, [99] * shape[2]) for i in ids]
            np.testing.assert_allclose(
                found, np.reshape(rows, (len(ids), shape[2])), 1e-6, 1e-6
            )

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(
        model.with_limits(model.cases()),
        st.sampled_from([None, 0, "edge"]),
        st.booleans(),
    )
    def test_the_windows_themselves_give_back_the_column(self, case, pad, on_disk):
        offsets, columns = range(-2, 3), case.columns()
        case.arguments["cover"], case.reads = True, [("id", offsets, pad)]
        reached = {
            i
            for run in case.runs()
            for a in case.anchors(run)
            for i in case.ids_read(run, a)
        }
        expected = np.where(
            np.isin(columns["id"], list(reached))[:, None], columns["pair"], np.nan
        )
        select = at("pair", offsets, pad=pad)
        windows = quietly(columns, select, **case.arguments)
        if on_disk and reached:
            path = self.records(
                {
                    k: v.astype(bytes) if v.dtype == object else v
                    for k, v in columns.items()
                }
            )
            with warnings.catch_warnings(action="ignore"):
                windows = tfs.from_files(path, select, **case.arguments)
        batches = list(windows.batch(4).as_numpy_iterator()) or np.empty(
            (0, 5, 2), np.float32
        )
        for arguments in [
            *(
                {"weights": each}
                for each in (
                    None,
                    "hann",
                    "gaussian",
                    [1e308, 1e308, 3e300, 1e290, 1e308],
                )
            ),
            *({"reduce": each} for each in ("min", "max", "nearest")),
        ]:
            np.testing.assert_array_equal(
                windows.stitch(batches, offsets, **arguments), expected, strict=True
            )

    def test_the_table_of_the_manual(self):
        outputs = np.array([0, 1, 2])
        for reduce, expected in [
            ("mean", [0, 0, 0, 0, 1, 1, 1.5, 1.5, 2, 2]),
            ("nearest", [0, 0, 0, 0, 1, 1, 1, 2, 2, 2]),
        ]:
            self.assertEqual(
                covering().stitch(outputs, range(4), reduce=reduce).tolist(), expected
            )

    def test_the_named_weights(self):
        one = tfs.from_table(np.arange(16), at(..., range(16)))
        for name, weight in [
            ("hann", lambda i: math.sin(math.pi * (i + 0.5) / 16) ** 2),
            ("gaussian", lambda i: max(math.exp(-(((i - 7.5) / 2) ** 2) / 2), 0.001)),
        ]:
            found = one.stitch(np.ones(1), range(16), reduce="sum", weights=name)
            self.assertAllClose(found, list(map(weight, range(16))), atol=1e-15)

    def test_the_type_of_the_result(self):
        big = 2**63 - 1
        for values, dtype, arguments, result, overlap in [
            ([1, 3, 4], "i1", {}, "f8", 3.5),
            ([1, 100, 100], "i1", {"reduce": "sum"}, "i8", 200),
            ([1, 1, 1], "?", {"reduce": "sum"}, "i8", 2),
            ([1, 3, 4], "u2", {"reduce": "sum", "weights": [1] * 4}, "f8", 7),
            ([0, 0, 1], "?", {"reduce": "max"}, "?", True),
            ([0, big, big - 1], "i8", {"reduce": "min"}, "i8", big - 1),
            ([0, 2 * big, 1], "u8", {"reduce": "max"}, "u8", 2 * big),
            ([1, 60000, 60000], "f2", {"reduce": "sum"}, "f4", 120_000),
            ([1, 3, 4], tf.bfloat16.as_numpy_dtype, {"reduce": "min"}, "f4", 3),
            ([1, 3, 4], ">f4", {}, "f4", 3.5),
            ([1, 3j, 4], "c8", {}, "c8", 2 + 1.5j),
        ]:
            found = covering().stitch(np.array(values, dtype), range(4), **arguments)
            self.assertEqual(
                (found.dtype, found[6].item()), (np.dtype(result), overlap)
            )

    def test_every_kind_of_outputs(self):
        windows, expected = covering(), list(range(10))
        whole = next(iter(windows.batch(3)))
        for outputs in (
            whole,
            np.asfortranarray(whole),
            windows.batch(2),
            [whole.numpy().tolist()],
            iter([whole[:0], whole]),
        ):
            self.assertEqual(windows.stitch(outputs, range(4)).tolist(), expected)
        found = windows.stitch(whole, 3, fill=-1)
        self.assertEqual(found[:, 0].tolist(), [-1, -1, -1, 0, -1, -1, -1, 4, -1, 6])
        none = windows.where(anchors=np.zeros(10, bool))
        self.assertAllEqual(none.stitch(none.batch(2), range(4)), [np.nan] * 10)
        for far in (-(10**6), 10**6):
            self.assertAllEqual(windows.stitch(np.ones(3), far), [np.nan] * 10)

    def test_out_is_written_and_returned(self):
        out = np.zeros((10, 2))[::-1, 0]
        self.assertIs(covering().stitch(covering().batch(1), range(4), out=out), out)
        self.assertEqual(out.tolist(), list(range(10)))

    def test_bad_arguments(self):
        good, frozen = np.zeros((3, 4)), np.broadcast_to(0.0, 10)
        for error, cause, outputs, arguments in [
            (ValueError, "3 windows, but 2 outputs", good[:2], {}),
            (ValueError, "3 windows, but 2 outputs", [good[:1]] * 2, {}),
            (ValueError, "3 windows, but 9 outputs", [good] * 3, {}),
            (ValueError, "3 windows, but at least", itertools.repeat(good), {}),
            (ValueError, r"4 offsets.*shape \(3, 2\)", good[:, :2], {}),
            (
                ValueError,
                r"shape \(\), but a later one .* \(1,\)",
                [good[:1], good[1:, :, None]],
                {},
            ),
            (
                ValueError,
                "float64 .* later one gives int64",
                [good[:1], good[1:].astype(int)],
                {},
            ),
            (ValueError, "first axis of windows", [0, 1, 2], {}),
            (ValueError, "masked", np.ma.masked_equal(good, 0), {}),
            (TypeError, "got a dict", {"a": good}, {}),
            (TypeError, "got a dict of them", [{"a": good}], {}),
            (TypeError, "got a tuple of them", [(good, good, good)], {}),
            (TypeError, "they are <U1", np.array(list("abc")), {}),
            (TypeError, "they are complex128", good + 0j, {"reduce": "max"}),
            (ValueError, "got 'median'", good, {"reduce": "median"}),
            (
                ValueError,
                "`reduce` is 'max'",
                good,
                {"reduce": "max", "weights": "hann"},
            ),
            (ValueError, "got 'hamming'", good, {"weights": "hamming"}),
            (ValueError, r"4 offsets, got shape \(2,\)", good, {"weights": [1, 1]}),
            (ValueError, "number 1 is -1", good, {"weights": [1, -1, 1, 1]}),
            (ValueError, "number 0 is inf", good, {"weights": [np.inf] * 4}),
            (TypeError, "must be numbers", good, {"weights": list("abcd")}),
            (
                ValueError,
                "must increase",
                good,
                {"weights": "hann", "offsets": [3, 2, 1, 0]},
            ),
            (
                ValueError,
                "must increase",
                good,
                {"reduce": "nearest", "offsets": [0, 0, 1, 2]},
            ),
            (TypeError, "`fill` must be one number", good, {"fill": None}),
            (
                ValueError,
                "uint8.*-1",
                good.astype("u1"),
                {"offsets": 0, "reduce": "max", "fill": -1},
            ),
            (
                ValueError,
                "float32.*1e",
                good.astype("f4"),
                {"offsets": 0, "fill": 1e99},
            ),
            (
                ValueError,
                r"float64 of shape \(10,\), but `out` is float32",
                good,
                {"out": np.zeros(10, "f4")},
            ),
            (
                ValueError,
                r"`out` is float64 of shape \(9,\)",
                good,
                {"out": np.zeros(9)},
            ),
            (ValueError, "read-only", good, {"out": frozen}),
            (TypeError, "got a list", good, {"out": [0.0] * 10}),
        ]:
            with self.assertRaisesRegex(error, cause):
                covering().stitch(outputs, **{"offsets": range(4)} | arguments)
        for windows in (covering().shuffled(), covering().sample(3)):
            with self.assertRaisesRegex(ValueError, "`stitch` cannot follow"):
                windows.stitch(good, range(4))


class MemoryTest(FilesTestCase):
    @only_on_linux
    def test_a_file_larger_than_the_memory_cap_goes_into_another(self):
        found = run_child("stitch.py", self.folder)
        self.assertEqual(
            found, {"whole copy": "MemoryError", "marks": [2, 4, 6], "sum": 12}
        )
