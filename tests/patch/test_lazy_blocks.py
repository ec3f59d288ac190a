"""Patches of arrays that are read in blocks, against those of the arrays in memory."""

import collections
import re
import warnings

import hypothesis
import numpy as np
import polars as pl
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support.lazy_arrays import Chunked

GRID = np.arange(240 * 16 * 16, dtype=np.int32).reshape(240, 16, 16)


def lazy_grid(memory=GRID.nbytes // 4):
    array = Chunked(GRID, (4, 8, 8))
    return array, tfs.patches(array, (2, 4, 4), shift=(1, 2, 2), memory=memory)


def corners(patches, batch=64):
    return np.concatenate([x[:, 0, 0, 0] for x in patches.numpy_batches(batch)])


def first_corners(dataset, count):
    return next(iter(dataset.batch(count))).numpy()[:, 0, 0, 0].tolist()


def listed(patches, batch):
    """Returns the bytes of each patch, with all its fields."""
    return [
        b"".join(field.tobytes() for field in patch)
        for fields in patches.numpy_batches(batch)
        for patch in zip(*tf.nest.flatten(fields), strict=True)
    ]


@st.composite
def calls(draw):
    """Returns items, the same with lazy fields, and the other arguments."""
    size = draw(
        st.lists(st.none() | st.integers(1, 4), min_size=1, max_size=3).filter(any)
    )
    sized = [n for n in size if n]
    pad = draw(st.sampled_from([None, -1, "edge", "reflect", "reflect"]))
    most = 0 if pad is None else 4
    arguments = {
        "size": size,
        "pad": pad,
        "shift": [draw(st.integers(1, 5)) for _ in sized],
        "margin": [draw(st.tuples(*[st.integers(0, most)] * 2)) for _ in sized],
        "cover": draw(st.sampled_from([False, True, "pad"][: 3 if pad else 2])),
        "dtype": {"a": draw(st.sampled_from([None, "float64"]))},
    }
    constant = [draw(st.booleans()) for _ in size]
    random = np.random.default_rng(draw(st.integers(0, 9)))
    items, lazy_items = [], []
    for index in range(draw(st.integers(1, 3))):
        longest = {1: 60, 2: 16, 3: 8}[len(sized)]
        shape = [random.integers(1 if pad else n, longest) if n else 2 for n in size]
        item = {
            "a": random.integers(0, 2**30, shape).astype(">i4"),
            "b": random.random([*np.where(constant, 1, shape), 2]),
            "class": np.int8(index),
        }
        items.append(item)
        lazy_items.append(dict(item))
        for name in draw(st.sampled_from(["a", "ab", "b", ""][: 4 if index else 2])):
            chunks = st.none() | st.tuples(*[st.integers(1, 6)] * item[name].ndim)
            lazy_items[-1][name] = Chunked(item[name], draw(chunks))
    return items, lazy_items, arguments


class SameAsInMemoryTest(tf.test.TestCase):
    @hypothesis.given(calls(), st.sampled_from([1, 2, 5, 12, 40]), st.integers(1, 70))
    def test_any_call(self, call, times_least, batch):
        items, lazy_items, arguments = call
        least = 1
        try:
            tfs.patches(lazy_items, memory=least, **arguments)
        except ValueError as error:
            least = int(re.search(r"memory=(\d+)", str(error))[1])
        lazy = tfs.patches(lazy_items, memory=least * times_least, **arguments)
        plain = tfs.patches(items, **arguments)
        expected = listed(plain, batch)
        self.assertEqual(listed(lazy, batch), expected)
        self.assertEqual(sorted(listed(lazy.shuffled(), batch)), sorted(expected))
        parts = [lazy.part(index=i, count=3).shuffled() for i in range(3)]
        self.assertLessEqual(np.ptp([len(part) for part in parts]), 1)
        found = [patch for part in parts for patch in listed(part, batch)]
        self.assertEqual(sorted(found), sorted(expected))

        sized = tuple(slice(None) if n else 0 for n in arguments["size"])
        weights = [item["a"][sized] % 3 for item in items]
        flags = [each > 0 for each in weights]
        self.assertEqual(
            listed(lazy.where(centers=list(map(Chunked, flags))), batch),
            listed(plain.where(centers=flags), batch),
        )
        self.assertAllEqual(
            lazy.where(any=list(map(Chunked, flags)), share=0.6).positions(),
            plain.where(any=flags, share=0.6).positions(),
        )
        if any(each.any() for each in flags):
            drawn = lazy.sample(50, weights=list(map(Chunked, weights)), seed=1)
            self.assertEqual(
                sorted(listed(drawn, batch)),
                sorted(listed(plain.sample(50, weights=weights, seed=1), batch)),
            )

    def test_a_mapped_field_beside_a_lazy_one(self):
        np.save(path := f"{self.get_temp_dir()}/labels.npy", -GRID)
        item = {"lazy": Chunked(GRID, (4, 8, 8)), "mapped": path}
        patches = tfs.patches(item, (2, 4, 4), shift=4, memory="40 KiB").shuffled()
        for batch in patches.batch(500):
            self.assertAllEqual(batch["lazy"], -batch["mapped"])

    def test_a_mirror_reaches_beyond_the_only_patch(self):
        arguments = {"shift": 9, "margin": [(6, 0)], "pad": "reflect", "memory": 56}
        patches = tfs.patches(Chunked(np.arange(9)), 1, **arguments)
        self.assertAllEqual(list(patches), [[6, 5, 4, 3, 2, 1, 0]])

    def test_what_is_in_memory_already_is_not_lazy(self):
        for line in (pl.Series([1, 2]), tf.constant([1, 2])):
            self.assertAllEqual(list(tfs.patches(line, 2, memory=1)), [[1, 2]])

    def test_masked_floats_become_nan(self):
        array = Chunked(np.ma.masked_equal(np.arange(4.0), 2), (1,))
        for memory in (16, 1000):
            (batch,) = tfs.patches(array, 1, memory=memory).numpy_batches(4)
            self.assertAllEqual(batch[:, 0], [0, 1, np.nan, 3])


class ReadsTest(tf.test.TestCase):
    def test_an_array_that_fits_is_read_once(self):
        array, patches = lazy_grid(memory=GRID.nbytes)
        for _ in range(2):
            corners(patches.shuffled(every=2))
        self.assertAllEqual(np.unique(array.decodes), [1])

    def test_an_epoch_stays_within_memory_and_decodes_few_times(self):
        for order in (lambda x: x, lambda x: x.shuffled(), lambda x: x.sample(9000)):
            array, patches = lazy_grid()
            self.assertEqual(array.decodes.sum(), 0)
            corners(order(patches))
            self.assertBetween(array.peak, 1, GRID.nbytes // 4)
            self.assertLessEqual(array.decodes.max(), 2)

    def test_the_least_memory_is_enough(self):
        least = 5 * 10 * 10 * 4  # A chunk, and the rest of its last patches.
        with self.assertRaisesRegex(ValueError, f"memory={least},"):
            lazy_grid(least - 1)
        array, patches = lazy_grid(least)
        self.assertLen(set(corners(patches.shuffled())), len(patches))
        self.assertLessEqual(array.peak, least)

    def test_a_part_reads_its_own_chunks(self):
        array, patches = lazy_grid()
        corners(patches.part(index=1, count=4).shuffled())
        self.assertBetween(
            np.count_nonzero(array.decodes) / array.decodes.size, 0.25, 0.3
        )

    def test_endless_reads_nothing_before_its_start(self):
        array, patches = lazy_grid()
        first_corners(patches.endless(start=5 * len(patches) - 100), 10)
        self.assertEqual(array.decodes[:50].sum(), 0)

    def test_lazy_flags_are_decoded_few_times(self):
        flags = Chunked(np.ones((64, 300, 300), bool), (32, 100, 100))
        patches = tfs.patches(
            np.zeros(flags.shape, np.int8), (2, 50, 50), shift=(1, 50, 50)
        )
        self.assertLen(patches.where(all=flags), len(patches))
        self.assertLessEqual(flags.decodes.max(), 2)


class OrdersTest(tf.test.TestCase):
    def test_a_batch_mixes_many_blocks(self):
        blocks = corners(lazy_grid()[1].shuffled()) // GRID[:4].size
        counts = [len(set(blocks[i : i + 64])) for i in range(0, len(blocks) - 64, 64)]
        self.assertGreaterEqual(np.median(counts), 8)
        self.assertLess(abs(np.corrcoef(blocks, range(len(blocks)))[0, 1]), 0.5)

    def test_the_order_depends_on_seed_and_epoch_alone(self):
        patches = lazy_grid()[1]
        shuffled = patches.shuffled(1)
        first, second = corners(shuffled, 7), corners(shuffled, 1000)
        self.assertNotAllEqual(first, second)
        self.assertNotAllEqual(first, corners(patches.shuffled(2)))
        again = lazy_grid()[1].shuffled(1, epoch=1)
        self.assertEqual(first_corners(again, len(second)), second.tolist())

        sequence = [*first, *second][len(first) - 50 :]
        resumed = shuffled.endless(start=len(first) - 50)
        self.assertEqual(first_corners(resumed, 3000), sequence[:3000])
        dealt = resumed.part(index=1, count=3)
        self.assertEqual(first_corners(dealt, 1000), sequence[1:3000:3])

    def test_the_rules_of_epochs_hold(self):
        shuffled = lazy_grid()[1].shuffled()
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "skip"):
            next(iter(shuffled.map(tf.negative).skip(1)))

    def test_a_pipeline_outlives_its_patches(self):
        @tf.function
        def count():
            return lazy_grid()[1].batch(99).reduce(0, lambda n, x: n + tf.shape(x)[0])

        iterator = iter(lazy_grid()[1].batch(5000).prefetch(1))
        self.assertEqual(sum(map(len, iterator)), 239 * 7 * 7)
        self.assertEqual([int(count()), int(count())], [239 * 7 * 7] * 2)

    def test_keras_reads_the_array_in_each_epoch(self):
        array, patches = lazy_grid()
        model = tf.keras.Sequential([tf.keras.layers.Dense(4)])
        model.compile("sgd", "mae")
        pairs = patches.shuffled().batch(2000).map(lambda x: (x / 99999, x / 99999))
        with warnings.catch_warnings(action="ignore"):
            model.fit(pairs, epochs=2, verbose=0)
        self.assertEqual(model.optimizer.iterations, 2 * 6)
        self.assertGreaterEqual(array.decodes.min(), 2)

    def test_a_strategy_reads_each_patch_once(self):
        patches = lazy_grid()[1]
        strategy = tf.distribute.MirroredStrategy(["CPU:0"])
        batches = strategy.experimental_distribute_dataset(
            patches.shuffled(1).batch(999)
        )
        seen = collections.Counter(n for x in batches for n in x.numpy()[:, 0, 0, 0])
        self.assertEqual(seen, collections.Counter(corners(patches)))


class RefusalsTest(tf.test.TestCase):
    def test_what_would_leave_the_process(self):
        patches, folder = lazy_grid()[1].shuffled().batch(4), self.get_temp_dir()
        module = tf.Module()
        module.patches = patches
        dispatcher = tf.data.experimental.service.DispatchServer()
        for call in (
            lambda: tf.train.Checkpoint(iterator=iter(patches)).save(f"{folder}/a"),
            lambda: tf.saved_model.save(module, f"{folder}/b"),
            lambda: tf.data.experimental.service.register_dataset(
                dispatcher.target, patches
            ),
        ):
            with self.assertRaisesRegex(
                tf.errors.OpError, r"endless\(start=\).*`part`"
            ):
                call()

    def test_a_memory_that_is_no_size(self):
        for memory in ("plenty", 0, -1, None, 1.5):
            with self.assertRaisesRegex((TypeError, ValueError), "`memory`"):
                lazy_grid(memory)
