"""Margins, padding and constant fields, against plain loops over `np.pad`."""

import itertools

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import arrays, saved_state
from support.elements import outcomes, read, with_options
from support.files import FilesTestCase

service = tf.data.experimental.service
IMAGE = np.arange(35).reshape(5, 7)


def corners(extent, size, shift, cover):
    found = [0]
    while found[-1] + size < extent:
        corner = found[-1] + shift
        if corner + size > extent and cover is True:
            corner = extent - size
        if corner >= extent or (corner + size > extent and not cover):
            break
        found.append(corner)
    return found


def cut(array, corner, size, margins, pad, constant=()):
    """`corner` and `margins` are by axis."""
    widths, box = [(0, 0)] * array.ndim, [slice(None)] * array.ndim
    for axis in corner.keys() - constant:
        before, after = margins[axis]
        widths[axis] = (before, size[axis] + after)
        box[axis] = slice(corner[axis], corner[axis] + before + size[axis] + after)
    mode = {"mode": pad} if isinstance(pad, str) else {"constant_values": pad}
    return np.pad(array, widths, **mode)[tuple(box)]


def tiles():
    item = {"x": IMAGE, "row": IMAGE[:1], "class": 3}
    pads = {"x": "reflect", "row": -1}
    return tfs.patches(item, (2, 3), shift=2, cover="pad", margin=(1, (0, 2)), pad=pads)


@pytest.mark.sanitized
class MarginsTest(FilesTestCase):
    @hypothesis.given(st.data())
    def test_random_cases(self, data):
        draw, small = data.draw, st.integers(1, 4)
        size = draw(st.lists(st.none() | small, min_size=1, max_size=4).filter(any))
        axes = [axis for axis, n in enumerate(size) if n]
        shifts = {axis: draw(st.integers(1, 5)) for axis in axes}
        margins = {axis: draw(st.tuples(*[st.integers(0, 7)] * 2)) for axis in axes}
        cover = draw(st.sampled_from(["pad", False, True]))
        pads = {name: draw(st.sampled_from(["reflect", "edge", 101])) for name in "ab"}
        constant = {"a": set(), "b": draw(st.sets(st.sampled_from(axes)))}
        stored = draw(st.sampled_from(["uint8", "int16", "float64"]))
        dtype = draw(st.sampled_from([stored, "float32"]))
        others = draw(st.lists(small, min_size=len(size), max_size=len(size) + 1))
        items, expected = [], {"a": [], "b": [], "positions": []}
        for index in range(draw(st.integers(1, 2))):
            extents = {
                axis: draw(st.integers(1 + (axis in constant["b"]), 12 // len(axes)))
                for axis in axes
            }
            items.append(item := {})
            for name in "ab":
                own = extents | dict.fromkeys(constant[name], 1)
                shape = [own.get(axis, n) for axis, n in enumerate(others)]
                view = draw(arrays.views(st.just(shape)))(self.folder, stored)
                item[name] = view if draw(st.booleans()) else np.array(view)
            lines = [corners(extents[i], size[i], shifts[i], cover) for i in axes]
            for corner in itertools.product(*lines):
                expected["positions"].append([index, *corner])
                for name in "ab":
                    at = dict(zip(axes, corner, strict=True))
                    expected[name].append(
                        cut(item[name], at, size, margins, pads[name], constant[name])
                    )
        dataset = tfs.patches(
            items,
            size,
            shift=list(shifts.values()),
            cover=cover,
            margin=list(margins.values()),
            pad=pads,
            dtype=dtype,
        )
        self.assertAllEqual(dataset.positions(), expected["positions"])
        found = dataset.batch(10**4).get_single_element()
        for name in "ab":
            self.assertEqual(found[name].dtype, dtype)
            self.assertAllEqual(found[name], expected[name])

    def test_a_line(self):
        arguments = {"size": (2,), "shift": 2, "cover": "pad"}
        self.assertEqual(
            read(tfs.patches(np.arange(5), **arguments, pad=-1)),
            [[0, 1], [2, 3], [4, -1]],
        )
        self.assertEqual(
            read(tfs.patches(np.arange(5), **arguments, margin=1, pad="reflect")),
            [[1, 0, 1, 2], [1, 2, 3, 4], [3, 4, 3, 2]],
        )

    def test_patches_that_threads_share(self):
        volume = np.random.default_rng(0).random((70, 60, 90), np.float32)
        size, margins = (48,) * 3, [(20, 20)] * 3
        for pad in ("reflect", "edge", -1):
            dataset = tfs.patches(
                self.npy(volume), size, shift=48, cover="pad", margin=20, pad=pad
            )
            expected = [
                cut(volume, dict(enumerate(corner)), size, margins, pad)
                for corner in itertools.product([0, 48], repeat=3)
            ]
            self.assertAllEqual(dataset.batch(8).get_single_element(), expected)

    def test_constant_fields_beside_patches_of_length_one(self):
        item = {"x": IMAGE[:2, :2], "row": IMAGE[:1, :2], "class": np.uint8(3)}
        self.assertEqual(
            read(tfs.patches(item, (1, 2), pad=-1)),
            [{"x": [row], "row": [[0, 1]], "class": 3} for row in ([0, 1], [7, 8])],
        )

    def test_orders_and_graphs(self):
        every = list(map(str, read(tiles())))
        self.assertLen(set(every), 9)
        for dataset, expected in [
            (tiles().shuffled(1), every),
            (tiles().part(index=1, count=2), every[1::2]),
            (tiles().shuffled(1).endless().take(18), every * 2),
            (tf.function(lambda: tiles())(), every),
        ]:
            self.assertCountEqual(map(str, read(dataset)), expected)
        self.assertEqual(set(map(str, read(tiles().sample(200)))), set(every))

    def test_checkpoints(self):
        def make(size=2, margin=(1, 0), pad="edge", cover=True):
            dataset = tfs.patches(
                np.arange(9), size, shift=2, cover=cover, margin=[margin], pad=pad
            )
            return with_options(dataset.shuffled(1), optimize=False)

        outcomes(iterator := iter(make()), 2)
        state = saved_state.save(iterator)
        self.assertEqual(
            outcomes(saved_state.restore(make(), state)), outcomes(iterator)
        )
        for other, cause in [
            (make(margin=(0, 1)), "margin=1,0 .* margin=0,1"),
            (make(pad="reflect"), "pad=edge .* pad=reflect"),
            (make(cover="pad"), "cover=1 .* cover=pad"),
        ]:
            with self.assertRaisesRegex(tf.errors.FailedPreconditionError, cause):
                saved_state.restore(other, state)

    def test_the_service(self):
        dispatcher = service.DispatchServer()
        worker = service.WorkerServer(
            service.WorkerConfig(dispatcher.target.split("://")[1])
        )
        self.addCleanup(dispatcher.stop)
        self.addCleanup(worker.stop)
        serve = service.distribute(service.ShardingPolicy.DYNAMIC, dispatcher.target)
        self.assertCountEqual(read(tiles().shuffled(1).apply(serve)), read(tiles()))
