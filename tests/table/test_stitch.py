"""`stitch` and `positions(outside=)`."""

import itertools
import math
import tracemalloc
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
from tf_sliding._data.columns import column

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
            ([1, 3, 4], "i1", {"reduce": "mean"}, "f8", 3.5),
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
            self.assertEqual(
                windows.stitch(outputs, range(4), reduce="mean").tolist(), expected
            )
        found = windows.stitch(whole, 3, fill=-1)
        self.assertEqual(found[:, 0].tolist(), [-1, -1, -1, 0, -1, -1, -1, 4, -1, 6])
        none = windows.where(anchors=np.zeros(10, bool))
        self.assertAllEqual(none.stitch(none.batch(2), range(4)), [np.nan] * 10)
        for far in (-(10**6), 10**6):
            self.assertAllEqual(windows.stitch(np.ones(3), far), [np.nan] * 10)

    def test_out_is_written_and_returned(self):
        out = np.zeros((10, 2))[::-1, 0]
        found = covering().stitch(covering().batch(1), range(4), reduce="mean", out=out)
        self.assertIs(found, out)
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
            (TypeError, "`fill` must be one number", good, {"fill": "nan"}),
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


class DefaultsTest(FilesTestCase):
    def test_one_score_for_each_window_reaches_only_its_rows(self):
        steps, starts = range(-3, 9), np.arange(90) % 37 == 0
        table = {"v": np.zeros(90), "start": starts}
        scores = np.random.default_rng(0).random((90, 1, 2))
        scores[20], scores[50] = np.nan, 1e30
        for shift in (1, 5):
            windows = tfs.from_table(
                table, at("v", steps, pad=0), start="start", shift=shift
            )
            rows, given = windows.positions(steps, outside=-1), scores[: len(windows)]
            expected = [given[(rows == row).any(1), 0].mean(0) for row in range(90)]
            self.assertAllClose(windows.stitch(given, steps), expected)

    def test_an_end_is_refused_just_where_cover_would_reach_further(self):
        for length, shift, pad, offsets in itertools.product(
            (5, 6, 7), (2, 3), (None, 0), (range(2), range(3), range(-1, 2))
        ):
            table, select = np.arange(length), at(..., range(3), pad=pad)
            plain, covered = (
                tfs.from_table(table, select, shift=shift, cover=cover)
                for cover in (False, True)
            )
            ends = [w.positions(offsets, outside=-1).max() for w in (plain, covered)]
            outputs = iter([np.ones(len(plain))])
            if ends[0] < ends[1] and len(offsets) >= shift:
                with self.assertRaisesRegex(ValueError, f"1 of 1 runs.*row {ends[1]}"):
                    plain.stitch(outputs, offsets)
                found = plain.stitch(
                    outputs, offsets, fill=np.nan
                )  # None was consumed.
            else:
                found = plain.stitch(outputs, offsets)
            self.assertEqual(np.flatnonzero(found == 1)[-1], ends[0])

    def test_chosen_windows_and_short_runs_leave_rows_out(self):
        rows, steps = np.arange(10), range(4)
        windows = tfs.from_table(rows, at(..., steps), shift=4)
        for chosen, reached in [
            (windows.where(anchors=rows > 0), [4, 5, 6, 7]),
            (windows.last(), [4, 5, 6, 7]),
            (windows.part(index=0, count=2), [0, 1, 2, 3]),
            (
                quietly({"v": rows, "k": rows // 8}, at("v", steps), shift=4, key="k"),
                range(8),
            ),
        ]:
            self.assertAllEqual(
                chosen.stitch(chosen.batch(2), steps),
                np.where(np.isin(rows, reached), rows, np.nan),
            )

    def test_integers_are_averaged_only_on_request(self):
        for classes in (np.array([0, 0, 2]), np.array([False, False, True])):
            with self.assertRaisesRegex(ValueError, f"2 outputs.*{classes.dtype}"):
                covering().stitch(classes, range(4))
            found = covering().stitch(classes, range(4), weights=[1] * 4)
            self.assertEqual(found[6], classes[2] / 2)
            found = covering().stitch(classes, range(2))
            self.assertAllEqual(found[4:8], np.repeat(classes[1:], 2))

    def test_a_sum_of_integers_is_exact_or_refused(self):
        def total(dtype, *values):
            outputs = np.array([0, *values], dtype)
            return covering().stitch(outputs, range(4), reduce="sum")[6]

        self.assertEqual(total("i8", 2**62, 2**62 - 1), 2**63 - 1)
        self.assertEqual(total("i8", -(2**62), -(2**62)), -(2**63))
        for case in [("i8", 2**62, 2**62), ("i8", -(2**63), -1), ("u8", 2**63, 0)]:
            with self.assertRaisesRegex(ValueError, "int64 cannot hold"):
                total(*case)

    def test_out_may_lie_beside_the_outputs_but_not_on_them(self):
        windows = tfs.from_table(np.arange(4), at(..., 0))
        both = np.arange(8.0).reshape(4, 2)
        path = self.npy(both)
        for one, other in [(both, both), (np.load(path, "r"), np.load(path, "r+"))]:
            outputs = one[:, 0]
            for given in (outputs, np.split(outputs, 2), iter([outputs])):
                with self.assertRaisesRegex(ValueError, "overlaps the outputs"):
                    windows.stitch(given, 0, out=other[::-1, 0])
            windows.stitch(outputs, 0, out=other[:, 1])
            self.assertAllEqual(one, [[0, 0], [2, 2], [4, 4], [6, 6]])

    def test_out_may_lie_beside_the_rows_of_a_file_but_not_on_them(self):
        path = self.records({"v": np.arange(4.0), "result": np.zeros(4)})
        windows = tfs.from_files(path, at("v", 0))
        (link := self.new_path(".npy")).hardlink_to(path)
        for name in (path, link):
            with self.assertRaisesRegex(ValueError, "overlaps the rows of a file"):
                windows.stitch(np.ones(4), 0, out=np.load(name, "r+")["v"])
        windows.stitch(np.ones(4), 0, out=np.load(path, "c")["v"])
        windows.stitch(windows.batch(3), 0, out=np.load(path, "r+")["result"])
        self.assertEqual(np.load(path).tolist(), [(i, i) for i in range(4)])


class MemoryTest(FilesTestCase):
    def test_offsets_beyond_the_rows_take_no_memory(self):
        rows, far = np.arange(5.0), range(10**8)
        windows = tfs.from_table(rows, at(..., 0))
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for offsets, arguments, expected in [
            (far, {}, rows / 2),
            (far[::-1], {"reduce": "sum"}, rows.cumsum()),
            (far, {"reduce": "nearest"}, [0] * 5),
            (far, {"weights": "gaussian"}, rows / 2),
        ]:
            self.assertAllClose(windows.stitch(rows, offsets, **arguments), expected)
        with self.assertRaisesRegex(ValueError, "Offset 99999999 lies outside"):
            windows.positions(far)
        none = windows.where(anchors=rows < 0)
        self.assertEqual(none.positions(far).shape, (0, 10**8))
        self.assertLess(tracemalloc.get_traced_memory()[1], 10**7)

    @only_on_linux
    def test_a_file_larger_than_the_memory_cap_goes_into_another(self):
        found = run_child("stitch.py", self.folder)
        self.assertEqual(
            found, {"whole copy": "MemoryError", "marks": [2, 4, 6], "sum": 12}
        )
