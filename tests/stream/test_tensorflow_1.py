"""What programs for `tf.contrib` rely on, in sessions and in eager mode."""

import pathlib

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import read
from tf_sliding import sliding

v1 = tf.compat.v1
slide = sliding.sliding_window_batch

COMPONENTS = (np.arange(7), np.arange(7)[:, None] * [1, 2, 3], np.arange(7) * 37.0)
# Count, size, shift and stride.
CASES = [
    (20, 14, 7, 1), (20, 17, 9, 1), (20, 14, 14, 1), (20, 10, 14, 1), (20, 4, 14, 2),
    (20, 2, 1, 6), (20, 4, 7, 2), (1, 10, 4, 1), (0, 8, 4, 1),
]  # fmt: skip


def squared_windows(count, size, shift, stride, api=v1):
    rows = api.data.Dataset.from_tensor_slices(COMPONENTS)
    rows = rows.map(lambda *row: tuple(tf.square(x) for x in row)).repeat(count)
    return rows.apply(slide(size, window_shift=shift, window_stride=stride))


def drain(session, element):
    found = []
    while True:
        try:
            found.append(session.run(element))
        except tf.errors.OutOfRangeError:
            return found


def one_value(i):
    return tf.SparseTensor([[0]], i * [1], [1])


def many_values(i):
    return tf.SparseTensor(tf.range(i)[:, None], tf.fill([i], i), [i])


class TensorFlow1Test(tf.test.TestCase):
    def in_both_modes(self, make):
        """Yields the elements of `make(Dataset)`, eagerly and from a session."""
        yield list(make(tf.data.Dataset))
        with tf.Graph().as_default(), v1.Session() as session:
            iterator = v1.data.make_initializable_iterator(make(v1.data.Dataset))
            session.run(iterator.initializer)
            found = drain(session, iterator.get_next())
        yield found

    def assert_squares(self, found, count, size, shift, stride):
        self.assertLen(
            found, max((7 * count - ((size - 1) * stride + 1)) // shift + 1, 0)
        )
        for k, window in enumerate(found):
            rows = (k * shift + np.arange(size) * stride) % 7
            for component, values in zip(COMPONENTS, window, strict=True):
                self.assertAllEqual(values, component[rows] ** 2)

    def assert_sparse(self, make, expected):
        """`expected` holds each window's dense shape, indices and values."""
        for found in self.in_both_modes(make):
            self.assertLen(found, len(expected))
            for window, (shape, indices, values) in zip(found, expected, strict=True):
                self.assertAllEqual(window.dense_shape, shape)
                self.assertAllEqual(window.indices, indices)
                self.assertAllEqual(window.values, values)

    def test_placeholders_and_one_iterator_for_all_cases(self):
        with tf.Graph().as_default(), v1.Session() as session:
            numbers = [v1.placeholder(tf.int64, []) for _ in range(4)]
            iterator = v1.data.make_initializable_iterator(squared_windows(*numbers))
            element = iterator.get_next()
            self.assertEqual(
                [x.shape.as_list() for x in element], [[None], [None, 3], [None]]
            )
            for case in CASES:
                session.run(iterator.initializer, dict(zip(numbers, case, strict=True)))
                self.assert_squares(drain(session, element), *case)
            for name, case in {
                "size": (14, 0, 3, 1),
                "shift": (14, 3, 0, 1),
                "stride": (14, 3, 3, 0),
            }.items():
                with self.assertRaisesRegex(
                    tf.errors.InvalidArgumentError, f"window_{name}.*0"
                ):
                    session.run(
                        iterator.initializer, dict(zip(numbers, case, strict=True))
                    )

    def test_the_same_cases_eagerly(self):
        for case in CASES:
            self.assert_squares(list(squared_windows(*case, api=tf)), *case)

    def test_a_constant_zero_fails_only_at_initialisation(self):
        with tf.Graph().as_default(), v1.Session() as session:
            iterator = v1.data.make_initializable_iterator(squared_windows(1, 0, 1, 1))
            with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "window_size"):
                session.run(iterator.initializer)

    def test_the_shape_function_checks_ranks(self):
        with tf.Graph().as_default():
            rows = tf.data.experimental.to_variant(tf.data.Dataset.range(3))
            with self.assertRaisesRegex(ValueError, "rank(.|\n)*window_shift"):
                tfs._runtime.loader.ops().slide_dataset(
                    rows,
                    2,
                    [1, 1],
                    1,
                    [],
                    [],
                    [],
                    np.float64(1),
                    1,
                    False,
                    [tf.int64],
                    [[2]],
                )

    def test_sparse_rows(self):
        indices = [[i, 0] for i in range(5)]
        expected = [([5, 1], indices, range(0, 5)), ([5, 1], indices, range(3, 8))]
        for transform in (slide(window_size=5, window_shift=3), slide(5, 3)):
            self.assert_sparse(
                lambda d, t=transform: d.range(10).map(one_value).apply(t), expected
            )

    def test_sparse_rows_of_different_shapes(self):
        expected = []
        for first in (0, 3):
            indices = [[j, k] for j in range(5) for k in range(first + j)]
            expected.append(([5, first + 4], indices, [first + j for j, _ in indices]))
        self.assert_sparse(
            lambda d: d.range(10).map(many_values).apply(slide(5, 3)), expected
        )

    def test_sparse_windows_of_windows(self):
        indices = [[i, j, 0] for i in range(3) for j in range(4)]
        self.assert_sparse(
            lambda d: d.range(10).map(one_value).apply(slide(4, 2)).apply(slide(3, 1)),
            [
                ([3, 4, 1], indices, [0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7]),
                ([3, 4, 1], indices, [2, 3, 4, 5, 4, 5, 6, 7, 6, 7, 8, 9]),
            ],
        )

    def test_the_shape_error(self):
        def make(dataset):
            rows = [[1.0] * 3, [2.0] * 3, [3.0] * 4]
            return dataset.from_generator(
                lambda: rows, output_signature=tf.TensorSpec([None])
            ).apply(slide(3))

        def raises():
            return self.assertRaisesWithPredicateMatch(
                tf.errors.InvalidArgumentError,
                lambda error: (
                    "Cannot batch tensors with different shapes in component 0. First "
                    "element had shape [3] and element 2 had shape [4]."
                    in error.message
                ),
            )

        with raises():
            read(make(tf.data.Dataset))
        with tf.Graph().as_default(), v1.Session() as session, raises():
            session.run(
                v1.data.make_one_shot_iterator(make(v1.data.Dataset)).get_next()
            )

    def test_one_shot_iterators_and_other_functions(self):
        with tf.Graph().as_default(), v1.Session() as session:
            select = tfs.at(..., [-1, 0], pad=0)
            for dataset in (
                v1.data.Dataset.range(1, 4).apply(tfs.windows(select)).batch(2),
                tf.data.Dataset.range(1, 4).apply(tfs.windows(select)).batch(2),
                tfs.from_table(np.arange(1, 4), select).batch(2),
            ):
                element = v1.data.make_one_shot_iterator(dataset).get_next()
                self.assertEqual(
                    [x.tolist() for x in drain(session, element)],
                    [[[0, 1], [1, 2]], [[2, 3]]],
                )

    def test_video_frames_from_a_record_file(self):
        path = str(pathlib.Path(self.get_temp_dir(), "frames.tfrecord"))
        with tf.io.TFRecordWriter(path) as writer:
            for i in range(80):
                writer.write(np.full(256 * 256, i, np.uint8).tobytes())

        with tf.Graph().as_default(), v1.Session() as session:
            file_name = v1.placeholder(tf.string, [])
            frames = v1.data.TFRecordDataset(file_name).map(
                lambda record: tf.reshape(
                    tf.io.decode_raw(record, tf.uint8), [256, 256, 1]
                )
            )
            clips = frames.apply(slide(6, stride=6)).batch(6, drop_remainder=True)
            iterator = v1.data.make_initializable_iterator(
                clips.shuffle(500).repeat(2), shared_name="clips"
            )
            element = iterator.get_next()
            self.assertEqual(element.shape, [6, 6, 256, 256, 1])
            session.run(iterator.initializer, {file_name: path})
            found = sorted(drain(session, element), key=np.min)
        for batch, first in zip(found, (0, 0, 36, 36), strict=True):
            numbers = np.arange(first, first + 36).reshape(6, 6, 1, 1, 1)
            self.assertAllEqual(batch, np.broadcast_to(numbers, batch.shape))
