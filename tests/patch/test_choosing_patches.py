"""Filters, draws and orders of patches."""

import tracemalloc
from unittest import mock

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import patch_cases
from support.elements import read
from support.files import FilesTestCase
from support.patch_geometries import patch_geometries
from tf_sliding._data.columns import column

ITEMS = [
    np.arange(4).reshape(2, 2),
    np.zeros((0, 2), int),
    np.arange(4, 16).reshape(3, 4),
]


def shares(draws):
    values = np.ravel(draws.batch(len(draws)).get_single_element())
    return np.bincount(values, minlength=16) / len(values)


@pytest.mark.sanitized
class ChoosingTest(FilesTestCase):
    @hypothesis.given(st.data(), st.lists(st.sampled_from([0, 1, 2, 3]), max_size=3))
    def test_random_chains(self, data, steps):
        case = data.draw(patch_cases.cases(self.folder, most_fields=1))
        dataset, positions = case.dataset(), case.positions()
        rng, half = (
            np.random.default_rng(len(positions)),
            [n // 2 for n in case.size if n],
        )

        def at_centre(arrays, item, *corner):
            last = np.subtract(arrays[item].shape, 1)
            return arrays[item][tuple(np.minimum(np.add(corner, half), last))]

        def random_arrays():
            return [
                rng.integers(3, size=case.extents(i)) for i in range(len(case.items))
            ]

        for count in steps:
            if count > 1:
                dataset, positions = (
                    dataset.part(index=1, count=count),
                    positions[1::count],
                )
            else:
                flags = [array > 0 for array in random_arrays()]
                dataset = dataset.where(centers=case.as_given(flags))
                positions = [p for p in positions if at_centre(flags, *p)]
        self.assertEqual(list(map(tuple, dataset.positions())), positions)

        def contents(patches):
            return [np.asarray(patch).tobytes() for patch in patches]

        def in_batches(dataset):
            return contents(
                patch for batch in dataset.batch(999) for patch in batch.numpy()
            )

        self.assertEqual(in_batches(dataset), contents(case.patches(positions, "b")))

    @hypothesis.given(
        patch_geometries(),
        st.sampled_from([1, 2**16]),
        st.sampled_from([None, 0.3, 0.5]),
    )
    def test_content_against_loops(self, geometry, block_rows, share):
        shape, arguments = geometry
        sizes, margins = arguments["size"], arguments["margin"]
        patches = tfs.patches(np.arange(np.prod(shape)).reshape(shape), **arguments)
        corners = patches.positions()[:, 1:]
        rng = np.random.default_rng(len(corners))
        rare, land = rng.random(shape) < 0.3, rng.random(shape[1:]) < 0.9
        weights = rng.integers(1, 4, shape) * rare
        weights[(-1,) * len(shape)] = 2

        def read_by(corner, flags):
            axes = zip(corner, sizes, margins, strict=True)
            box = (slice(max(0, c - b), c + n + a) for c, n, (b, a) in axes)
            return np.broadcast_to(flags, shape)[*box]

        centres = np.minimum(corners + np.array(sizes) // 2, np.subtract(shape, 1))
        expected = np.zeros(len(corners))
        for place in np.ndindex(shape):
            nearest = abs(centres - place).sum(1).argmin()
            expected[nearest] = max(expected[nearest], weights[place])
        has_any = np.array(
            [read_by(c, rare).mean() >= (share or 1e-9) for c in corners]
        )
        has_all = np.array([read_by(c, land).all() for c in corners])
        with mock.patch.object(column, "BLOCK_ROWS", block_rows):
            for chosen, kept in [
                (patches.where(any=rare, share=share), has_any),
                (patches.where(all=land), has_all),
                (patches.where(any=rare, all=land, share=share), has_any & has_all),
            ]:
                self.assertAllEqual(chosen.positions()[:, 1:], corners[kept])
            draws = patches.sample(200, weights=weights, seed=1)
        # A table with these weights makes the same draws.
        table = tfs.from_table(np.flatnonzero(expected), tfs.at(..., 0))
        drawn = table.sample(200, weights=expected[expected > 0], seed=1)
        all_patches, found, numbers = (
            each.batch(9999).get_single_element().numpy()
            for each in (patches, draws, drawn)
        )
        self.assertAllEqual(found, all_patches[numbers])

    def test_counts_beyond_a_byte(self):
        flags = np.arange(1000) != 700
        kept = tfs.patches(flags, 256).where(all=flags).positions()[:, 1]
        self.assertAllEqual(kept, [*range(445), *range(701, 745)])

    def test_orders_are_those_of_a_table(self):
        patches = tfs.patches(np.arange(60).reshape(6, 10), (1, 1))
        table = tfs.from_table(np.arange(60).reshape(60, 1), tfs.at(..., [0]))
        for order in (
            lambda x: x.shuffled(3, epoch=2, every=7).batch(3).repeat(2),
            lambda x: x.part(index=1, count=4).shuffled(3),
            lambda x: (
                x.sample(9, seed=1)
                .endless(start=10**15)
                .part(index=1, count=2)
                .take(20)
            ),
        ):
            self.assertEqual(read(order(patches)), read(order(table)))
        self.assertIsInstance(
            patches.shuffled(1).endless().part(index=0, count=2), tfs.Patches
        )


class SamplingTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        self.pixels = tfs.patches(ITEMS, (1, 1), pad=0)

    def test_shares(self):
        values, is_first = np.arange(16), np.arange(16) < 4
        within = np.where(is_first, values / 6, values / 114)
        for arguments, expected in [
            ({}, np.full(16, 1 / 16)),
            ({"per_item": True}, np.where(is_first, 1 / 8, 1 / 24)),
            ({"per_item": [3, 5, 1]}, np.where(is_first, 3 / 16, 1 / 48)),
            ({"weights": ITEMS}, values / 120),
            ({"weights": [x % 2 == 1 for x in ITEMS]}, values % 2 / 8),
            ({"weights": ITEMS, "per_item": True}, within / 2),
            ({"weights": ITEMS, "per_item": (0, 1, 1)}, within * ~is_first),
        ]:
            found = shares(self.pixels.sample(100_000, **arguments))
            self.assertAllClose(found, expected, atol=0.005)
            self.assertAllEqual(found > 0, expected > 0)

    def test_flags_list_only_the_patches_that_they_keep(self):
        volume = np.zeros((200, 200, 200), np.uint8)
        flags, patches = volume > 0, tfs.patches(volume, (8, 8, 8))
        flags[::20, ::20] = True
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertLen(patches.where(centers=flags), 9 * 9 * 193)
        patches.where(any=flags, share=0.5)
        patches.sample(9, weights=flags)
        self.assertLess(tracemalloc.get_traced_memory()[1], flags.nbytes / 2)

    def test_refusals(self):
        pixels, flags = self.pixels, [x > 0 for x in ITEMS]
        for call, error, cause in [
            (
                lambda: pixels.where(centers=[*flags[:2], flags[2].T]),
                ValueError,
                r"`centers` has shape \(4, 3\) for item 2, .*\(3, 4\)",
            ),
            (
                lambda: pixels.sample(1, weights=ITEMS[::-1]),
                ValueError,
                r"`weights` has shape \(3, 4\) for item 0, .*\(2, 2\)",
            ),
            (
                lambda: pixels.where(centers=flags[0]),
                ValueError,
                "each of the 3 items, but got a ndarray",
            ),
            (lambda: pixels.where(centers=flags[:2]), ValueError, "3 items, but got 2"),
            (lambda: pixels.where(all=flags, share=1), ValueError, "no flags in `any`"),
            (lambda: pixels.where(any=flags, share=5), ValueError, "0 and 1, got 5"),
            (
                lambda: pixels.where(any=[np.ones(3, bool)] * 3),
                ValueError,
                r"\(3,\) for item 0, .*\(2, 2\), or one that broadcasts",
            ),
            (lambda: pixels.where(centers=ITEMS), TypeError, "item 0 are int64"),
            (
                lambda: pixels.sample(1, weights=[x - 1 for x in ITEMS]),
                ValueError,
                "item 0 hold -1",
            ),
            (
                lambda: pixels.sample(1, weights=[x * np.nan for x in ITEMS]),
                ValueError,
                "hold nan",
            ),
            (
                lambda: pixels.sample(1, weights=[x * 0 for x in ITEMS]),
                ValueError,
                "all 16 have a weight of 0",
            ),
            (
                lambda: pixels.sample(1, per_item=[1, 1]),
                ValueError,
                "each of the 3 items",
            ),
            (
                lambda: pixels.sample(1, per_item=[0, 1, 0]),
                ValueError,
                "`per_item` gives 0",
            ),
            (lambda: pixels.sample(1, per_item="yes"), TypeError, "`per_item` must be"),
            (
                lambda: pixels.part(index=20, count=30).sample(1),
                ValueError,
                "no window to draw",
            ),
            (
                lambda: pixels.shuffled().where(centers=flags),
                ValueError,
                "ordering comes last",
            ),
            (lambda: pixels.sample(1).positions(), ValueError, "ordering comes last"),
            (
                lambda: pixels.endless().stitch([]),
                ValueError,
                "cannot follow `endless`",
            ),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                call()
