"""The kernel trusts no argument and no checkpoint, as they may come from anywhere."""

import contextlib

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import saved_state
from support.elements import outcomes, read, with_options
from support.files import FilesTestCase
from tf_sliding._runtime import loader

MOST = 2**63 - 1
ARGUMENTS = {
    "values": [np.arange(6, dtype=np.int16)], "extents": [2, 3],
    "layouts": [-1, 0, 6, 2],
    "file_paths": [], "file_sizes": [], "file_checksums": [], "pad_values": [],
    "listed": [], "sized_axes": [0, 1], "shifts": [1, 1], "seed": 0, "group_ends": [],
    "group_weights": [], "cumulative_weights": [], "endless_start": 0,
    "epoch_source": [], "batch_size": 1, "drop_short_batch": False,
    "output_types": [tf.int16], "output_shapes": [[2, 2]],
}  # fmt: skip
EXTREMES = st.sampled_from(
    [-MOST - 1, -(2**32), -2, -1, 0, 1, 2, 3, 6, 2**32, 2**62, MOST]
)


def raw(**changes):
    arguments = ARGUMENTS | changes
    specs = tuple(tf.TensorSpec(None, dtype) for dtype in arguments["output_types"])
    variant = loader.ops().slide_patch_dataset(**arguments)
    return with_options(
        tf.data.experimental.from_variant(variant, specs), optimize=False
    )


@pytest.mark.sanitized
class PatchOpTest(FilesTestCase):
    def test_the_arguments_that_the_others_change(self):
        self.assertEqual(read(raw()), [([[0, 1], [3, 4]],), ([[1, 2], [4, 5]],)])
        self.assertEqual(
            read(raw(layouts=[-1, 10, -6, -2], first=1)), [([[4, 3], [1, 0]],)]
        )

    def test_arguments_that_do_not_fit(self):
        (path := self.new_path("")).write_bytes(bytes(11))
        file = {"file_paths": [str(path)], "file_sizes": [11]}
        pads = {"pad_values": [np.int16(0)]}
        for changes, cause in [
            ({"layouts": [-1, 2, 6, 2]}, "12 bytes of its tensor do not hold"),
            ({"layouts": [-1, 0, -6, 2]}, "do not hold"),
            ({"layouts": [-1, 0, MOST, MOST]}, "do not hold"),
            ({"extents": [2, 4]}, "do not hold"),
            (
                file | {"layouts": [0, 0, 6, 2]},
                f"11 bytes of .*{path.name} do not hold",
            ),
            (file | {"layouts": [1, 0, 6, 2]}, "names file 1"),
            ({"layouts": [-1, 0, 6]}, "needs 4 numbers"),
            ({"extents": [2, -3]}, "not negative"),
            ({"extents": [2]}, "1 extents"),
            (
                {"extents": [MOST, MOST], "layouts": [-1, 0, 0, 0]},
                "more than .* patches",
            ),
            ({"margins": [0, 1, 0, 0]}, "need pad_values"),
            ({"cover_pads": True}, "need pad_values"),
            (pads | {"margins": [0, 1]}, "two margins"),
            (pads | {"margins": [1, 1, 0, 0]}, "beyond its margins"),
            (pads | {"margins": [MOST, MOST, 0, 0]}, "beyond its margins"),
            (pads | {"margins": [-1, 0, 0, 0]}, "margins -1 and 0"),
            ({"pad_modes": ["edge"] * 2}, "2 modes"),
            ({"shifts": [1]}, "1 shifts"),
            ({"shifts": [1, 0]}, "positive shift"),
            ({"sized_axes": [1, 0]}, "must increase"),
            ({"sized_axes": [0, 2]}, "needs from 3"),
            ({"output_shapes": [[2, None]]}, "static shape"),
            ({"output_shapes": [None]}, "static shape"),
            ({"output_shapes": [[2, 0]]}, "positive size"),
            ({"output_shapes": [[2**30, 2**30]]}, "at most"),
            ({"output_shapes": [[1] * 65]}, "to 64 axes"),
            ({"output_shapes": [[2, 2]] * 2}, "2 shapes"),
            ({"batched": True}, "needs from 2"),
            ({"output_types": [tf.string]}, "cannot become"),
            ({"output_types": [tf.string], "values": [[b"a"] * 6]}, "cannot become"),
            ({"pad_values": [0.5]}, "must be one such value"),
            ({"pad_values": [np.zeros(0, np.int16)]}, "must be one such value"),
            ({"pad_values": [np.int16(0)] * 2}, "2 pads"),
            ({"step": 0, "listed": [2]}, "to below 2"),
            ({"step": 0, "listed": [1, 0]}, "must increase"),
            ({"first": -1}, "must not be negative"),
            ({"draws": 1, "group_ends": [3]}, "total weight, 2"),
            (
                {
                    "epoch_source": [
                        tf.data.experimental.to_variant(
                            tfs.from_table([1], tfs.at(..., 0))
                        )
                    ]
                },
                "must be one SlidePatchDataset",
            ),
        ]:
            with (
                self.subTest(cause),
                self.assertRaisesRegex(tf.errors.InvalidArgumentError, cause),
            ):
                read(raw(**changes))

    def test_a_batch_that_no_memory_holds(self):
        with self.assertRaisesRegex(tf.errors.ResourceExhaustedError, "No tensor can"):
            read(tfs.patches(np.zeros(3), 2).endless().batch(2**60))

    @hypothesis.settings(max_examples=3 * hypothesis.settings().max_examples)
    @hypothesis.given(
        st.dictionaries(st.integers(0, 9), EXTREMES, min_size=1, max_size=3),
        st.booleans(),
        st.booleans(),
        st.sampled_from(["value", "edge", "reflect"]),
    )
    def test_extreme_numbers_give_an_error_or_the_tensors_values(
        self, edits, cover, pads, mode
    ):
        numbers = [
            edits.get(i, n) for i, n in enumerate([2, 3, -1, 0, 6, 2, 1, 1, 0, 1])
        ]
        with contextlib.suppress(tf.errors.InvalidArgumentError):
            dataset = raw(
                values=[np.full(6, 0x0707, np.int16)],
                extents=np.array(numbers[:2]),
                layouts=np.array(numbers[2:6]),
                shifts=numbers[6:8],
                first=numbers[8],
                step=numbers[9],
                cover=cover,
                cover_pads=pads and mode != "value",
                margins=[1, 0, 0, 1] * (pads and mode != "value"),
                pad_modes=[mode],
                pad_values=[np.int16(0x0707)] * pads,
                shuffle=True,
            )
            self.assertContainsSubset(np.ravel(read(dataset.take(3))), [0x0707])

    def test_checkpoints_of_other_patches_and_damaged_ones(self):
        image = np.arange(36).reshape(6, 6)

        def make(item=image, size=(2, 2), flags=image > 7, **arguments):
            dataset = tfs.patches(item, size, **arguments).where(
                centers=flags.reshape(item.shape)
            )
            return with_options(dataset.shuffled(1).batch(2), optimize=False)

        outcomes(iterator := iter(make()), 1)
        state = saved_state.save(iterator)
        self.assertEqual(
            outcomes(saved_state.restore(make(), state)), outcomes(iterator)
        )
        for other, cause in [
            (make(size=(2, 3)), "patch=int64 2,2 .* patch=int64 2,3"),
            (make(shift=2), "shift=1,1 .* shift=2,2"),
            (make(flags=image != 8), "a difference in its patches"),
            (make(image.reshape(4, 9)), "windows=|its extents"),
        ]:
            with self.assertRaisesRegex(tf.errors.FailedPreconditionError, cause):
                saved_state.restore(other, state)
        for key in ("position", "end", "epoch", "format_version", "arguments"):
            for value in (None, np.int64(-1), np.int64(MOST), b"text"):
                with self.assertRaises(tf.errors.OpError):
                    saved_state.restore(make(), saved_state.edited(state, {key: value}))

    def test_shape_inference(self):
        with self.assertRaisesRegex(ValueError, "rank 1 .* layouts"):
            tf.function(lambda: raw(layouts=[[-1, 0, 6, 2]])).get_concrete_function()
