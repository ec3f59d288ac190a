"""The patches that `patches` gives, and what it refuses."""

import warnings

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import tf_sliding as tfs
from support import patch_cases
from support.elements import read
from support.files import FilesTestCase, sparse_file

IMAGE = np.arange(20).reshape(4, 5)


@pytest.mark.sanitized
class ValuesTest(FilesTestCase):
    @hypothesis.given(st.data())
    def test_random_cases(self, data):
        case = data.draw(patch_cases.cases(self.folder))
        dataset, positions = case.dataset(), case.positions()
        self.assertLen(dataset, len(positions))
        self.assertEqual(list(map(tuple, dataset.positions())), positions)
        batches = list(dataset.batch(data.draw(st.sampled_from([7, 10**4]))))
        for name in case.items[0] if positions else ():
            spec, *parts = (
                x[name] if isinstance(x, dict) else x
                for x in (dataset.element_spec, *batches)
            )
            expected = np.stack(case.patches(positions, name))
            self.assertEqual(spec, tf.TensorSpec(expected.shape[1:], expected.dtype))
            self.assertEqual(np.concatenate(parts).tobytes(), expected.tobytes())

    def test_every_type_in_memory_and_on_disk(self):
        for dtype in patch_cases.TYPES:
            image = IMAGE.astype(dtype)
            dataset = tfs.patches([image, self.memmap(image, -1)], (2, 3)).batch(99)
            found = dataset.get_single_element().numpy()
            self.assertEqual(found.dtype, image.dtype)
            self.assertEqual(
                found.tobytes(), sliding_window_view(image, (2, 3)).tobytes() * 2
            )

    def test_copies_that_threads_share(self):
        volume = np.random.default_rng(0).integers(
            100, size=(90, 70, 300), dtype=np.int16
        )
        for item, size, dtype in [
            (volume, (64, 64, 256), None),
            (self.npy(np.asfortranarray(volume)), (100, 64, 40), "float32"),
            (volume[..., 0], (5, 200), "int64"),
        ]:
            shift = 1 if len(size) == 2 else (20, 5, 130)
            dataset = tfs.patches(item, size, shift=shift, pad=-1, dtype=dtype)
            whole = volume[..., 0] if len(size) == 2 else volume
            view = sliding_window_view(
                np.pad(whole, (0, 130), constant_values=-1), size
            )
            found = dataset.batch(999).get_single_element()
            self.assertTrue(
                np.array_equal(found, view[tuple(dataset.positions()[:, 1:].T)])
            )

    def test_more_patches_in_a_batch_than_are_listed_at_once(self):
        image = np.arange(10_000).reshape(100, 100)
        found = tfs.patches(image, (2, 1)).batch(10_000).get_single_element()
        self.assertAllEqual(found, sliding_window_view(image, (2, 1)).reshape(-1, 2, 1))

    def test_elements_and_patches_past_two_to_the_32(self):
        side = 70_000
        marks = {side * (side - 2) + side - 2: [1, 2], side * side - 2: [3, 4]}
        image = sparse_file(self.new_path(""), np.uint8, side**2, marks).reshape(
            side, side
        )
        dataset = tfs.patches(image, (2, 2))
        self.assertLen(dataset, (side - 1) ** 2)
        last = [[1, 2], [3, 4]]
        self.assertEqual(read(dataset.endless(start=len(dataset) - 1).take(1)), [last])
        self.assertAllEqual(tf.data.experimental.at(dataset, len(dataset) - 1), last)
        ends = dataset.part(index=0, count=len(dataset) - 1)
        self.assertAllEqual(ends.positions(), [[0, 0, 0], [0, side - 2, side - 2]])

    def test_arrays_as_people_hold_them(self):
        expected = read(tfs.patches(IMAGE, (2, 2)))
        changed = np.load(self.npy(IMAGE * 0), "c")
        changed[...] = IMAGE
        for item in (
            IMAGE.astype(">i8"),
            tf.constant(IMAGE),
            changed,
            str(self.npy(IMAGE)),
        ):
            self.assertEqual(read(tfs.patches(item, np.array([2, 2]))), expected)
        flags = self.memmap(np.array([0, 2, 255], np.uint8)).view(bool)
        found = tfs.patches(flags, 3).get_single_element().numpy()
        self.assertAllEqual(found.view(np.uint8), [0, 1, 1])

    def test_an_array_is_copied_and_a_file_is_not(self):
        image, mapped = IMAGE.copy(), np.load(self.npy(IMAGE), "r+")
        dataset = tfs.patches([image, mapped], (4, 5))
        image[0, 0] = 9
        self.assertAllEqual(read(dataset), [IMAGE, IMAGE])
        np.save(mapped.filename, image)
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "written to"):
            read(dataset)

    def test_axes_with_nothing_on_them(self):
        self.assertEmpty(read(tfs.patches(IMAGE[:0], (2, 2), pad=0, cover=True)))
        self.assertEqual(read(tfs.patches(IMAGE[:, :0], 3)), [[[], [], []]] * 2)

    def test_a_pad_for_each_field(self):
        item = {"x": np.array([0.5]), "y": np.array([True])}
        dataset = tfs.patches(item, 2, pad={"x": -1.5, "y": 7}, dtype={"y": "int8"})
        self.assertEqual(read(dataset), [{"x": [0.5, -1.5], "y": [1, 7]}])

    def test_inside_a_function(self):
        made = tf.function(lambda: tfs.patches(IMAGE, (2, 2)).where(centers=IMAGE > 17))
        self.assertEqual(read(made()), [[[12, 13], [17, 18]], [[13, 14], [18, 19]]])


class RefusalTest(FilesTestCase):
    def test_short_items_are_counted_in_one_warning(self):
        items = [IMAGE, IMAGE[:2], IMAGE[:, :1]]
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.assertLen(tfs.patches(items, (3, 3)), 6)
        (warning,) = (each for each in caught if each.category is UserWarning)
        self.assertRegex(
            str(warning.message), r"2 of 3 .* item 1, of shape \(2, 5\).*\(3, 3\)"
        )
        self.assertEqual(warning.filename, __file__)
        with self.assertRaisesRegex(ValueError, "`cover` needs a patch of every item"):
            tfs.patches(items, (3, 3), cover=True)

    def test_bad_arguments(self):
        pair = {"x": IMAGE, "y": IMAGE}
        (text := self.new_path(".png")).write_text("no array")
        for items, arguments, error, cause in [
            (
                [pair, pair | {"y": IMAGE[1:]}],
                {},
                ValueError,
                r"'y' of item 1 has shape \(3, 5\), and 'x' has \(4, 5\)",
            ),
            (
                [IMAGE, IMAGE[0]],
                {},
                ValueError,
                r"\(2, 2\).* item 1 has only the shape \(5,\)",
            ),
            (
                [IMAGE, IMAGE[..., None]],
                {},
                ValueError,
                r"item 1 .*\(4, 5, 1\), and item 0 .*\(4, 5\)",
            ),
            (
                [IMAGE, IMAGE * 1.0],
                {},
                ValueError,
                "item 1 is float64, and item 0 is int64",
            ),
            (
                [pair, IMAGE],
                {},
                ValueError,
                r"item 1 has no names, and item 0 has \['x', 'y'\]",
            ),
            ([], {}, ValueError, "is empty"),
            ({}, {}, ValueError, "at least one"),
            ([[1, 2]], {}, TypeError, "item 0 is a list"),
            (IMAGE.astype(str), {}, TypeError, "item 0 holds <U"),
            (self.npy(IMAGE.astype("M8[s]")), {}, TypeError, "npy, holds datetime64"),
            (self.records(pair), {}, TypeError, "records in item 0"),
            (np.ma.masked_equal(IMAGE, 3), {}, ValueError, "masked values in item 0"),
            (text, {}, ValueError, "png, which is item 0, is not an .npy"),
            (self.folder, {}, ValueError, "is not an .npy"),
            (self.new_path(".npy"), {}, FileNotFoundError, "npy"),
            (
                list(map(str, range(50_001))),
                {},
                ValueError,
                "`items` names 50001 files",
            ),
            (IMAGE, {"size": (None,)}, ValueError, "at least one axis"),
            (IMAGE, {"size": (2, 0)}, ValueError, "`size` must be from 1"),
            (IMAGE, {"size": (2, 1.5)}, TypeError, "`size` must be an integer"),
            (IMAGE, {"shift": (1, 1, 1)}, ValueError, "so that is 2, but got"),
            (IMAGE, {"shift": 0}, ValueError, "`shift` must be at least 1"),
            (IMAGE, {"cover": 1}, TypeError, "cover"),
            (
                IMAGE,
                {"pad": 0.5},
                ValueError,
                "pad=0.5 does not fit an item, which is int64",
            ),
            (IMAGE, {"pad": "wrap"}, TypeError, "`pad` is one number"),
            (IMAGE, {"margin": -1}, ValueError, "`margin` must be from 0"),
            (IMAGE, {"margin": (1, (1, 2, 3))}, ValueError, "or .before, after."),
            ([1, 2], {}, ValueError, r"item 0 has only the shape \(\)"),
            (pair, {"pad": {"x": 0}}, TypeError, "for field 'y' it is None"),
            (pair, {"dtype": {"z": float}}, ValueError, "`dtype` names 'z'"),
            (
                IMAGE * 1.0,
                {"dtype": "int32"},
                TypeError,
                "Cannot convert an item to int32",
            ),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                tfs.patches(items, **{"size": (2, 2)} | arguments)

    def test_a_value_that_does_not_fit_its_type(self):
        with self.assertRaisesRegex(
            tf.errors.InvalidArgumentError, "value 133 does not fit"
        ):
            read(tfs.patches(IMAGE * 7, (2, 2), dtype="int8"))

    def test_a_file_that_has_changed(self):
        dataset = tfs.patches([IMAGE, path := self.npy(IMAGE)], (4, 5))
        self.assertLen(read(dataset), 2)
        np.save(path, IMAGE[:1])
        self.assertAllEqual(tf.data.experimental.at(dataset, 0), IMAGE)
        for use in (read, lambda dataset: tf.data.experimental.at(dataset, 1)):
            with self.assertRaisesRegex(tf.errors.FailedPreconditionError, path.name):
                use(dataset)
