"""`sliding_window_batch` in eager mode."""

import collections

import hypothesis
import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import Dataset, idiom, in_chunks, outcomes, plain, read
from tf_sliding import sliding

slide = tfs.sliding_window_batch
Point = collections.namedtuple("Point", "x y")
small = st.integers(1, 6)


class Measured(tf.experimental.BatchableExtensionType):
    value: tf.Tensor
    valid: tf.Tensor


def expected_windows(values, size, shift, stride, drop_remainder=True):
    found = [values[i::stride][:size] for i in range(0, len(values), shift)]
    return [window for window in found if len(window) == size or not drop_remainder]


def generated(rows, shape):
    return Dataset.from_generator(
        lambda: rows, output_signature=tf.TensorSpec(shape, tf.int32)
    )


class ValuesTest(tf.test.TestCase):
    @hypothesis.given(
        st.integers(0, 25), small, st.integers(1, 12), small, st.booleans()
    )
    def test_values_length_and_random_access(self, count, size, shift, stride, drop):
        rows = Dataset.range(count)
        windows = rows.apply(slide(size, None, shift, stride, drop_remainder=drop))
        expected = expected_windows(list(range(count)), size, shift, stride, drop)
        self.assertEqual(read(windows), expected)
        self.assertEqual(read(idiom(rows, size, shift, stride, drop)), expected)
        self.assertLen(windows, len(expected))
        for index, window in enumerate(expected):
            self.assertEqual(plain(tf.data.experimental.at(windows, index)), window)
        with self.assertRaises(tf.errors.OutOfRangeError):
            tf.data.experimental.at(windows, len(expected))

    @hypothesis.given(
        st.lists(st.integers(0, 9), max_size=6),
        small,
        small,
        small,
        st.booleans(),
        st.sampled_from([1, 700]),
    )
    def test_chunks(self, lengths, size, shift, stride, drop, width):
        values = np.arange(30 * width).reshape(30, width)
        chunks = in_chunks(values, lengths)
        for chunked, runs in {True: [values.tolist()], "runs": read(chunks)}.items():
            windows = chunks.apply(
                slide(size, shift, None, stride, drop_remainder=drop, chunked=chunked)
            )
            expected = [
                w
                for run in runs
                for w in expected_windows(run, size, shift, stride, drop)
            ]
            self.assertEqual(read(windows), expected)

    def test_long_streams_cross_pages(self):
        for width, size, shift, stride in [
            (1, 50, 7, 1),
            (300, 150, 11, 2),
            (1100, 3, 4, 2),
        ]:
            values = np.arange(
                40_000 * 3 // (width // 10 + 3) * width, dtype=np.int32
            ).reshape(-1, width)
            view = np.lib.stride_tricks.sliding_window_view(
                values, (size - 1) * stride + 1, axis=0
            )
            expected = np.moveaxis(view, -1, 1)[::shift, ::stride]
            rows = Dataset.from_tensor_slices(values)
            for source, chunked in [
                (rows, False),
                (rows.batch(3), True),
                (rows.batch(2000), True),
            ]:
                batches = source.apply(
                    slide(size, shift, None, stride, chunked=chunked)
                ).batch(64)
                self.assertAllEqual(np.concatenate(list(batches)), expected)

    def test_every_dtype(self):
        for dtype in [
            "bool",
            "int8",
            "int16",
            "int32",
            "int64",
            "uint8",
            "uint16",
            "uint32",
            "uint64",
            "float16",
            "bfloat16",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ]:
            rows = Dataset.from_tensor_slices(tf.cast([3, 0, 1, 2, 0, 5], dtype))
            self.assertEqual(
                read(rows.apply(slide(2, window_stride=2))), read(idiom(rows, 2, 1, 2))
            )

    def test_long_strings_stay_intact(self):
        for length in (40, 5000):
            texts = [bytes([65 + i]) * length for i in range(8)]
            rows = Dataset.from_tensor_slices(texts)
            for _ in range(2):
                self.assertEqual(
                    read(rows.apply(slide(3))), expected_windows(texts, 3, 1, 1)
                )
            self.assertEqual(read(rows), texts)

    def test_nests(self):
        rows = Dataset.range(3).map(
            lambda i: {"p": Point(i, -i), "none": None, "t": (i * 2,)}
        )
        windows = read(rows.apply(slide(3)))
        self.assertEqual(
            windows,
            [{"p": Point([0, 1, 2], [0, -1, -2]), "none": None, "t": ([0, 2, 4],)}],
        )
        self.assertIsInstance(windows[0]["p"], Point)

    def test_extension_types(self):
        rows = Dataset.range(3).map(lambda i: Measured(i, i > 0))
        for source, chunked in [(rows, False), (rows.batch(2), True)]:
            found = [
                plain((w.value, w.valid))
                for w in source.apply(slide(2, chunked=chunked))
            ]
            self.assertEqual(found, [([0, 1], [False, True]), ([1, 2], [True, True])])

    def test_sparse_and_ragged_rows_and_chunks(self):
        rows = Dataset.range(1, 8).map(
            lambda i: (tf.SparseTensor([[i]], [i], [9]), tf.ragged.range([i, 1]))
        )
        expected = read(idiom(rows, 3, 2))
        self.assertEqual(read(rows.apply(slide(3, 2))), expected)
        # `batch` and `map` encode a chunk in different ways.
        for chunks in (rows.batch(2), rows.batch(2).map(lambda s, r: (s, r + 0))):
            self.assertEqual(read(chunks.apply(slide(3, 2, chunked=True))), expected)

    def test_empty_sparse_and_ragged_chunks(self):
        dense = in_chunks(np.arange(1, 9).reshape(4, 2), [0, 3, 0])
        for encode in (tf.sparse.from_dense, tf.RaggedTensor.from_tensor):
            chunks = dense.map(encode)
            self.assertEqual(
                read(chunks.apply(slide(2, chunked=True))),
                read(idiom(chunks.unbatch(), 2)),
            )

    def test_rows_without_values(self):
        windows = Dataset.from_tensor_slices(tf.zeros([4, 0])).apply(slide(3)).batch(5)
        self.assertEqual([w.shape for w in windows], [(2, 3, 0)])

    def test_only_a_window_that_mixes_shapes_fails(self):
        rows = generated([[1], [2], [3, 3], [4, 4], [5]], [None])
        self.assertEqual(read(rows.apply(slide(2, 2))), [[[1], [2]], [[3, 3], [4, 4]]])
        self.assertEqual(
            outcomes(rows.apply(slide(2))),
            [[[1], [2]], "error", [[3, 3], [4, 4]], "error"],
        )
        # A row that the stride steps over may have any shape.
        rows = generated([[1], [2, 2], [3]], [None])
        self.assertEqual(read(rows.apply(slide(2, window_stride=2))), [[[1], [3]]])

    def test_windows_own_their_memory(self):
        for width in (16, 20_000):
            values = np.zeros((6, width), np.float32)
            for source, chunked in [
                (Dataset.from_tensor_slices(values), False),
                (Dataset.from_tensors(values), True),
            ]:
                for size in (1, 3):
                    kept = []
                    for window in source.apply(slide(size, chunked=chunked)):
                        self.assertFalse(window.numpy().any())
                        window._numpy()[...] = len(kept) + 1
                        kept.append(window)
                    self.assertEqual(
                        [np.unique(w).tolist() for w in kept],
                        [[i + 1] for i in range(7 - size)],
                    )
                self.assertFalse(np.any(read(source)))

    def test_inside_flat_map_interleave_and_functions(self):
        def windows_of(count):
            return Dataset.range(count).apply(slide(count - 1))

        counts = Dataset.range(2, 4)
        self.assertEqual(read(counts.flat_map(windows_of)), [[0], [1], [0, 1], [1, 2]])
        self.assertEqual(
            read(counts.interleave(windows_of, 2, num_parallel_calls=2)),
            [[0], [0, 1], [1], [1, 2]],
        )

        @tf.function
        def total(count):
            return (
                windows_of(count)
                .batch(2)
                .reduce(np.int64(0), lambda s, w: s + tf.reduce_sum(w))
            )

        self.assertEqual(total(tf.constant(4, tf.int64)), 9)

    def test_options_and_name_are_kept(self):
        options = tf.data.Options()
        options.deterministic = False
        windows = Dataset.range(4).with_options(options).apply(slide(2, name="mine"))
        for dataset in (windows, windows.batch(2)):
            self.assertIs(dataset.options().deterministic, False)
            self.assertIn(b"mine", dataset._as_serialized_graph().numpy())


class SpecTest(tf.test.TestCase):
    def test_static_shapes(self):
        rows = Dataset.from_tensor_slices(tf.zeros([5, 2]))
        for size in (3, np.int32(3), tf.constant(3), np.array(3)):
            self.assertEqual(rows.apply(slide(size)).element_spec.shape, [3, 2])
        self.assertEqual(
            rows.apply(slide(3, drop_remainder=False)).element_spec.shape, [None, 2]
        )
        self.assertEqual(rows.apply(slide(tf.Variable(3))).element_spec.shape[1:], [2])
        self.assertEqual(
            rows.batch(2).apply(slide(3, chunked=True)).element_spec.shape, [3, 2]
        )
        self.assertIsNone(generated([], None).apply(slide(3)).element_spec.shape.rank)

    def test_cardinality(self):
        infinite, unknown = tf.data.INFINITE_CARDINALITY, tf.data.UNKNOWN_CARDINALITY
        rows = Dataset.range(12)
        even, uneven = rows.batch(4, drop_remainder=True), rows.batch(5)
        for source, size, chunked, expected in [
            (rows.repeat(), 3, False, infinite),
            (rows.filter(lambda i: i > 0), 3, False, unknown),
            (even, 3, True, 10),
            (even, 3, "runs", 6),
            (even.repeat(), 5, True, infinite),
            (even.repeat(), 5, "runs", 0),
            (uneven, 3, True, unknown),
            (uneven.repeat(), 3, True, unknown),
            (uneven.take(0), 3, True, 0),
            (Dataset.from_tensors(tf.zeros([0])).repeat(), 1, True, 0),
        ]:
            self.assertEqual(
                source.apply(slide(size, chunked=chunked)).cardinality(), expected
            )

    def test_chunks_have_no_random_access(self):
        windows = Dataset.from_tensors([1, 2, 3]).apply(slide(2, chunked=True))
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "in order"):
            tf.data.experimental.at(windows, 0)


class ArgumentsTest(tf.test.TestCase):
    def test_public_names(self):
        self.assertIs(sliding.sliding_window_batch, slide)
        self.assertCountEqual(
            [name for name in vars(tfs) if not name.startswith("_")],
            [
                "Patches",
                "TableWindows",
                "convert_to_arrow",
                "patches",
                "at",
                "from_files",
                "from_table",
                "load",
                "mask",
                "sliding",
                "sliding_window_batch",
                "static",
                "windows",
            ],
        )

    def test_numbers_below_one_are_named(self):
        for name in ("window_size", "window_shift", "window_stride"):
            for value in (0, -2):
                with self.assertRaisesRegex(
                    tf.errors.InvalidArgumentError, f"{name} .* got {value}"
                ):
                    Dataset.range(3).apply(slide(**{"window_size": 1, name: value}))

    def test_mistakes_at_the_call(self):
        with self.assertRaisesRegex(ValueError, "only one"):
            slide(1, stride=1, window_shift=1)
        for chunked in ("yes", 1, None):
            with self.assertRaisesRegex(ValueError, "`chunked`"):
                slide(1, chunked=chunked)
        for size in (2.0, np.float32(2), tf.constant(2.0), "2", True):
            with self.assertRaisesRegex(TypeError, "`window_size` must be an integer"):
                Dataset.range(3).apply(slide(size))

    def test_what_cannot_be_batched_is_named(self):
        for make in (
            Dataset.range,
            tf.experimental.Optional.from_value,
            lambda i: tf.TensorArray(tf.int64, 1).write(0, i),
        ):
            rows = Dataset.range(3).map(
                lambda i, make=make: {"good": i, "bad": make(i)}
            )
            with self.assertRaisesRegex(TypeError, "'bad'"):
                rows.apply(slide(2))

    def test_chunks_need_one_number_of_rows(self):
        with self.assertRaisesRegex(ValueError, "'id' is a scalar"):
            Dataset.from_tensors({"id": 1, "x": [1]}).apply(slide(1, chunked=True))
        with self.assertRaisesRegex(ValueError, "0 has 1 and 1 has 2"):
            Dataset.from_tensors(([1], [1, 2])).apply(slide(1, chunked=True))
        uneven = Dataset.zip(generated([[1]], [None]), generated([[1, 2]], [None]))
        with self.assertRaisesRegex(
            tf.errors.InvalidArgumentError, "has 1 and component 1 has 2"
        ):
            read(uneven.apply(slide(1, chunked=True)))
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "got a scalar"):
            read(generated([1], None).apply(slide(1, chunked=True)))
