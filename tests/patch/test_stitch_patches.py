"""`Patches.stitch`, against a loop over every value of every output."""

import collections
import functools
import itertools
import tracemalloc
from unittest import mock

import hypothesis
import numpy as np
import pytest
import scipy.signal
from hypothesis import strategies as st

import tf_sliding as tfs
from support import patch_cases
from support.files import FilesTestCase
from support.patch_geometries import patch_geometries
from tf_sliding._data.columns import column
from tf_sliding._indexed.stitching import totals

IMAGE = np.arange(20.0).reshape(4, 5)
AXIS_WEIGHTS = {
    "hann": lambda n: scipy.signal.windows.hann(2 * n + 1)[1::2],
    "gaussian": lambda n: scipy.signal.windows.gaussian(n, n / 8).clip(0.001),
}


def by_loop(case, positions, outputs, reduce, weights):
    """`outputs` have the axes with a size first, and at their full length."""
    sizes, found = weights.shape, collections.defaultdict(list)
    for (item, *corner), output in zip(positions, outputs, strict=True):
        for place in np.ndindex(sizes):
            target = np.add(corner, place)
            if weights[place] and (target < case.extents(item)).all():
                distance = np.square(place - np.subtract(sizes, 1) / 2).sum()
                found[item, *target].append((output[place], weights[place], distance))
    results = [
        np.full((*case.extents(i), *outputs.shape[1 + len(sizes) :]), -7.0)
        for i in range(len(case.items))
    ]
    for (item, *target), entries in found.items():
        values, factors, distances = map(np.array, zip(*entries, strict=True))
        results[item][tuple(target)] = {
            "mean": np.average(values, 0, factors),
            "sum": np.tensordot(factors, values, 1),
            "min": values.min(0),
            "max": values.max(0),
            "nearest": values[distances.argmin()],
        }[reduce]
    return results


@pytest.mark.sanitized
class StitchTest(FilesTestCase):
    @hypothesis.given(
        st.data(),
        st.sampled_from(["mean", "sum", "min", "max", "nearest"]),
        st.sampled_from([None, "hann", "gaussian", "given"]),
        st.sampled_from([1, 2**16]),
    )
    def test_random_cases(self, data, reduce, name, block_rows):
        case = data.draw(patch_cases.cases(self.folder, most_fields=1))
        count = 1 + len(case.positions()) // 20
        dataset, positions = (
            case.dataset().part(index=0, count=count),
            case.positions()[::count],
        )
        rng, sizes = np.random.default_rng(0), [n for n in case.size if n]
        weights, given = np.ones(sizes), name if reduce in ("mean", "sum") else None
        if given == "given":
            weights = given = np.asfortranarray(rng.integers(3, size=sizes))
        elif given:
            weights = functools.reduce(
                np.multiply.outer, map(AXIS_WEIGHTS[name], sizes)
            )
        is_one_value = data.draw(st.sampled_from([False, False, True]))
        shape = [
            (1 if is_one_value else n) if n else data.draw(st.integers(1, 2))
            for n in (*case.size, None)
        ]
        dtype = data.draw(st.sampled_from([np.float32, np.float64]))
        outputs = rng.random((len(positions), *shape), dtype)
        front = range(len(sizes))
        full = np.moveaxis(outputs, np.add(case.axes, 1), np.add(front, 1))
        full = np.broadcast_to(full, (len(full), *sizes, *full.shape[1 + len(sizes) :]))

        batches = np.array_split(outputs, data.draw(st.integers(1, 4)))
        with mock.patch.object(column, "BLOCK_ROWS", block_rows):
            found = dataset.stitch(iter(batches), reduce=reduce, weights=given, fill=-7)
        self.assertIsInstance(found, list if case.is_list else np.ndarray)
        expected = by_loop(case, positions, full, reduce, weights)
        for result, wanted in zip(
            found if case.is_list else [found], expected, strict=True
        ):
            self.assertAllClose(result, np.moveaxis(wanted, front, case.axes))

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(st.data())
    def test_the_patches_give_back_their_items(self, data):
        case = data.draw(patch_cases.cases(self.folder, most_fields=1))
        case.shifts = np.minimum(case.shifts, [n for n in case.size if n])
        case.cover, case.pad, case.dtypes, case.is_list = True, 1, {}, True
        dataset = case.dataset()
        for arguments in ({"reduce": "nearest"}, {"weights": "gaussian"}):
            found = dataset.stitch(dataset.batch(50), **arguments)
            for result, item in zip(found, case.items, strict=True):
                self.assertAllClose(result, item["b"].astype(result.dtype))

    @hypothesis.given(patch_geometries(), st.data())
    def test_resized_patches_give_back_a_resized_item(self, geometry, data):
        shape, arguments = geometry
        ups, downs = ([data.draw(st.integers(1, 3)) for _ in shape] for _ in range(2))
        arguments["shift"] = np.minimum(arguments["shift"], arguments["size"])
        if arguments["cover"] is not True:
            arguments["cover"] = "pad"
        else:
            downs = [1] * len(shape)
        for name in ("size", "shift", "margin"):
            arguments[name] = (np.transpose(arguments[name]) * downs).T.tolist()

        def resized(array, first_axis):
            for axis, (up, down) in enumerate(zip(ups, downs, strict=True), first_axis):
                array = array.take(range(0, array.shape[axis], down), axis)
                array = array.repeat(up, axis)
            return array

        item = np.random.default_rng(0).random((*shape, 2))
        tiles, scale = tfs.patches(item, **arguments), np.divide(ups, downs)
        lengths = -(-np.multiply(shape, ups) // downs)
        expected = resized(item, 0)[*map(slice, lengths)]
        inner = tfs.patches(item, **arguments | {"margin": 0})
        for source, how in [(tiles, {"weights": "hann"}), (inner, {"reduce": "max"})]:
            outputs = (resized(batch, 1) for batch in source.numpy_batches(50))
            self.assertAllClose(tiles.stitch(outputs, scale=scale, **how), expected)

    def test_a_full_grid_of_float32_gives_the_rounded_result_of_float64(self):
        rng = np.random.default_rng(0)
        for shape, size, shift, cover, scale in [
            ((41, 18, 23), (6, 4, 5), (2, 3, 4), True, 1),
            ((41, 18, 23), (6, 4, 5), (4, 5, 3), "pad", (1, 2, 1)),
            ((20, 3), (4, 5), 3, "pad", 1),
            ((0, 0), (4, 5), 3, True, 1),
        ]:
            items = [np.zeros(shape), np.zeros(np.add(shape, 2))]
            tiles = tfs.patches(items, size, shift=shift, cover=cover, pad=0)
            for each, weights in itertools.product(
                [np.multiply(size, scale), [*np.ones_like(size), 2]], [None, "hann"]
            ):
                outputs = rng.random((len(tiles), *each), np.float32)
                how = {"weights": weights, "scale": scale, "fill": -7}
                with mock.patch.object(column, "BLOCK_ROWS", 999):
                    found = tiles.stitch(outputs, **how)
                wide = tiles.stitch(outputs.astype(float), **how)
                for result, wanted in zip(found, wide, strict=True):
                    np.testing.assert_array_max_ulp(result, wanted.astype(np.float32))

    def test_ones_give_ones_from_all_patches_or_some(self):
        tiles = tfs.patches(np.zeros((20, 20)), (8, 8), shift=3)
        for each, dtype in itertools.product(
            [tiles, tiles.part(index=0, count=2)], [np.float32, np.float64]
        ):
            found = each.stitch(np.ones((len(each), 8, 8), dtype), weights="hann")
            self.assertAllEqual(found, np.ones((20, 20)))

    def test_threads_give_the_same_bits(self):
        tiles = tfs.patches(np.zeros((40, 30)), (8, 8), shift=3, cover="pad", pad=0)
        outputs = np.random.default_rng(0).random((len(tiles), 8, 8), np.float32)
        for values in (outputs, outputs[:, :1, :1]):
            alone = tiles.stitch(values, weights="hann")
            with mock.patch.object(totals, "_VALUES_PER_THREAD", 1):
                self.assertAllEqual(tiles.stitch(values, weights="hann"), alone)

    def test_what_scale_refuses(self):
        tiles = tfs.patches(np.zeros(8), 4, shift=4, margin=1, pad=0)
        for length, scale, cause in [
            (1, 1 / 3, "`size` is 4, .* 1/3"),
            (3, 1 / 2, "a `margin` is 1, .* 1/2"),
            (5, 2, r"\(8,\), with \(12,\) if .* \(1,\).* \(5,\) for each"),
            (4, 0, "`scale` must lie"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                tiles.stitch(np.ones((2, length)), scale=scale)
        self.assertAllEqual(tiles.stitch(np.eye(2), scale=1 / 2), [1, 0, 0, 1])

    def test_a_vector_gives_only_the_axes_with_a_size(self):
        tiles = tfs.patches(np.zeros((3, 2, 4, 5)), (None, 2, 2), shift=2)
        found = tiles.stitch(np.array([True, False]), reduce="max")
        self.assertAllEqual(found, [[True, True, False, False]] * 2)

    def test_files_are_written_with_memory_that_does_not_grow(self):
        def peak(depth):
            volume = np.random.default_rng(0).random((depth, 40, 50), np.float32)
            tiles = tfs.patches([self.npy(volume)], (16, 16, 16), shift=12, cover=True)
            out = np.memmap(self.new_path(""), np.float32, "w+", shape=volume.shape)
            tracemalloc.start()
            (found,) = tiles.stitch(tiles.batch(32), weights="hann", out=[out])
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            self.assertIs(found, out)
            self.assertTrue(np.allclose(out, volume))
            return most

        self.assertLess(peak(1500), 1.2 * peak(300))

    def test_an_end_that_shift_passes_over(self):
        tiles = tfs.patches(IMAGE, (2, 2), shift=2)
        with self.assertRaisesRegex(ValueError, "last 1 of the 5 places on axis 1"):
            tiles.stitch(np.ones(4))
        for some, arguments, reached in [
            (tiles, {"fill": np.nan}, 16),
            (tiles.where(centers=IMAGE > 6), {}, 12),
            (tiles.part(index=0, count=2), {}, 8),
            (tfs.patches(IMAGE, (1, 1), shift=3), {}, 4),
            (tfs.patches(IMAGE, (2, 2), shift=2, cover=True), {}, 20),
        ]:
            found = some.stitch(some.batch(3), **arguments)
            self.assertEqual((found == IMAGE).sum(), reached)
            self.assertEqual(np.isnan(found).sum(), 20 - reached)

    def test_out_may_lie_beside_a_mapped_item_but_not_on_it(self):
        both = np.load(self.npy(np.stack([IMAGE, 0 * IMAGE], -1)), "r+")
        tiles = tfs.patches(both[..., 0], (2, 2))
        with self.assertRaisesRegex(ValueError, "overlaps the rows of a file"):
            tiles.stitch(tiles.batch(3), out=both[..., 0])
        tiles.stitch(tiles.batch(3), out=both[..., 1])
        self.assertAllEqual(both, np.stack([IMAGE, IMAGE], -1))

    def test_refusals(self):
        tiles, ones = tfs.patches([IMAGE, IMAGE], (4, 4)), np.ones((4, 4, 4))
        for outputs, arguments, error, cause in [
            (ones[:, :3], {}, ValueError, r"\(4, 4\).* \(3, 4\) for each patch"),
            (ones[:, None], {}, ValueError, r"\(4, 4\).*\(1, 1\).*\(1, 4, 4\) for"),
            (ones.astype(int), {}, ValueError, "2 outputs reach one row"),
            (ones, {"out": [IMAGE.copy()] * 2}, ValueError, "`out` of another item"),
            (ones[:, 0], {}, ValueError, r"\(4, 4\).* \(4,\) for each patch"),
            (
                [ones[:2], ones[2:, :3]],
                {},
                ValueError,
                r"patches of item 1.* \(3, 4\) for each",
            ),
            ([ones[:2], ones[2:, ..., None]], {}, ValueError, r"a later one .* \(1,\)"),
            (ones[:3], {}, ValueError, "4 windows, but 3 outputs"),
            ([ones[:3]], {}, ValueError, "4 windows, but 3 outputs"),
            ([ones, ones[:1]], {}, ValueError, "4 windows, but 5 outputs"),
            ({"y": ones}, {}, TypeError, "got a dict"),
            (
                ones,
                {"weights": np.ones(4)},
                ValueError,
                r"place in \(4, 4\), got shape \(4,\)",
            ),
            (ones, {"out": IMAGE.copy()}, ValueError, "`out` must be a list"),
            (
                ones,
                {"out": [IMAGE.copy(), IMAGE.T]},
                ValueError,
                r"item 1, .*\(4, 5\), but `out` .*\(5, 4\)",
            ),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                tiles.stitch(outputs, **arguments)
