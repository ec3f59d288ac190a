"""The checks on orders refuse no right pipeline, and each gets the right epochs."""

import functools

import keras
import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset, read
from support.files import FilesTestCase

service = tf.data.experimental.service
COUNT, BATCH = 24, 8
ROWS = np.arange(COUNT + 1)
PAIRS = [[i, i + 1] for i in range(COUNT)]


def table():
    return tfs.from_table(ROWS, tfs.at(..., [0, 1]))


def shuffled(**arguments):
    return table().shuffled(**arguments)


def sample(**arguments):
    return table().sample(COUNT, **arguments)


def patches(**arguments):
    return tfs.patches(ROWS, 2).shuffled(**arguments)


def stream(**arguments):
    slide = tfs.sliding_window_batch(2, shuffle_rows=COUNT, **arguments)
    return Dataset.from_tensor_slices(ROWS).apply(slide)


@functools.cache
def _epoch(make, epoch, seed):
    return read(make(seed=seed, epoch=epoch))


def epochs(make, *numbers, seed=None):
    """Returns the windows of these epochs, each from a dataset that begins there."""
    return [window for epoch in numbers for window in _epoch(make, epoch, seed)]


def unbatched(batches):
    return [window for batch in read(batches) for window in batch]


class Recorder(keras.Model):
    """Keeps the windows that it is trained and tested on."""

    def __init__(self):
        super().__init__()
        self.seen = {"train": (), "test": ()}
        self.compile(jit_compile=False)

    def call(self, batch):
        return batch

    def train_step(self, batch):
        return self.record("train", batch)

    def test_step(self, batch):
        return self.record("test", batch)

    def record(self, role, batch):
        def keep(windows):
            self.seen[role] += tuple(windows[:, 0].tolist())

        tf.numpy_function(keep, [batch], [])
        return {"loss": tf.zeros([])}

    def windows(self, role):
        return [[i, i + 1] for i in self.seen[role]]

    def train(self, batches, **arguments):
        self.fit(batches, shuffle=False, verbose=0, **arguments)
        return self.windows("train")


class KerasTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        tf.random.set_seed(None)

    def test_fit_and_its_validation_take_consecutive_epochs(self):
        for make in (shuffled, sample, stream):
            model, validation = Recorder(), make(seed=1).batch(BATCH)
            batches = make().batch(BATCH).prefetch(1)
            found = model.train(batches, epochs=3, validation_data=validation)
            self.assertEqual(found, epochs(make, 0, 1, 2))
            self.assertEqual(model.windows("test"), epochs(make, 0, 1, 2, seed=1))

    def test_steps_per_epoch(self):
        for make, windows in [
            (stream, stream().repeat()),
            (shuffled, shuffled().endless()),
        ]:
            found = Recorder().train(windows.batch(BATCH), epochs=3, steps_per_epoch=2)
            self.assertEqual(found, epochs(make, 0, 1))

    def test_initial_epoch(self):
        for make in (patches, stream):
            batches = make(epoch=2).batch(BATCH)
            found = Recorder().train(batches, initial_epoch=2, epochs=4)
            self.assertEqual(found, epochs(make, 2, 3))

    def test_evaluate_and_predict(self):
        model, batches = Recorder(), shuffled().batch(BATCH)
        model.evaluate(batches, verbose=0)
        self.assertEqual(model.windows("test"), epochs(shuffled, 0))
        self.assertAllEqual(model.predict(batches, verbose=0), epochs(shuffled, 1))

    def test_fit_under_a_mirrored_strategy(self):
        # A global seed is no fault if there is only one worker.
        keras.utils.set_random_seed(0)
        with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
            model = Recorder()
        found = model.train(shuffled().batch(BATCH), epochs=2)
        self.assertNotEqual(found[:COUNT], found[COUNT:])
        self.assertEqual([sorted(found[:COUNT]), sorted(found[COUNT:])], [PAIRS] * 2)


class TransformationsTest(FilesTestCase):
    def setUp(self):
        super().setUp()
        tf.random.set_seed(None)
        path = self.npy(ROWS)

        def files(**arguments):
            return tfs.from_files(path, tfs.at(..., [0, 1])).shuffled(**arguments)

        self.kinds = [shuffled, sample, files, patches, stream]

    def test_a_look_at_one_batch_takes_one_epoch(self):
        for make in self.kinds:
            batches = make().batch(BATCH)
            self.assertAllEqual(next(iter(batches)), epochs(make, 0)[:BATCH])
            self.assertEqual(unbatched(batches.take(1)), epochs(make, 1)[:BATCH])
            self.assertEqual(unbatched(batches), epochs(make, 2))

    def test_enumerate_and_a_zip_with_other_data(self):
        for make in self.kinds:
            windows = make()
            self.assertEqual(read(windows.enumerate()), [*enumerate(epochs(make, 0))])
            pairs = Dataset.zip(Dataset.range(COUNT + 5).skip(5), windows)
            self.assertEqual(read(pairs), [*enumerate(epochs(make, 1), 5)])

    def test_a_zip_of_two_seeds(self):
        windows = table()
        pairs = read(Dataset.zip(windows.shuffled(1), windows.shuffled(2)))
        for found, seed in zip(zip(*pairs, strict=True), (1, 2), strict=True):
            self.assertEqual(list(found), epochs(shuffled, 0, seed=seed))

    def test_a_zip_of_the_orders_of_two_tables(self):
        other = tfs.from_table(-ROWS, tfs.at(..., [0, 1])).shuffled()
        ours, others = zip(*read(Dataset.zip(shuffled(), other)), strict=True)
        self.assertEqual(list(ours), epochs(shuffled, 0))
        self.assertCountEqual(others, np.negative(PAIRS).tolist())

    def test_concatenate(self):
        for make in self.kinds:
            windows = make()
            self.assertEqual(read(windows.concatenate(windows)), epochs(make, 0, 1))

    def test_sample_from_datasets(self):
        for make in self.kinds:
            others = make(seed=1).map(tf.negative)
            found = read(Dataset.sample_from_datasets([make(), others], seed=1))
            self.assertEqual([w for w in found if w[1] > 0], epochs(make, 0))
            negated = [[-a, -b] for a, b in found if b < 0]
            self.assertEqual(negated, epochs(make, 0, seed=1))

    def test_sample_from_two_orders_of_one_table(self):
        windows = table()
        halves = [windows.where(anchors=f).shuffled() for f in (ROWS < 9, ROWS >= 9)]
        self.assertCountEqual(read(Dataset.sample_from_datasets(halves)), PAIRS)

    def test_a_skip_that_is_no_split(self):
        for make in (shuffled, stream):
            expected = epochs(make, 0, 1)[5:]
            self.assertEqual(read(make().repeat(2).skip(5)), expected)
            self.assertEqual(read(make(epoch=0).skip(5)), expected[:-COUNT])
        found = read(shuffled().endless().skip(5).take(COUNT))
        self.assertEqual(found, epochs(shuffled, 0, 1)[5:][:COUNT])

    def test_one_shard_in_each_process(self):
        for make in self.kinds:
            shards = [read(make().shard(2, index)) for index in range(2)]
            self.assertEqual(shards, [epochs(make, 0)[i::2] for i in range(2)])

    def test_only_a_second_index_is_refused(self):
        for make in self.kinds:
            windows = make()
            windows.batch(BATCH).shard(3, 1)
            self.assertEqual(read(windows.shard(3, 1)), epochs(make, 0)[1::3])
            for each in (windows, windows.batch(2)):
                with self.assertRaisesRegex(ValueError, "1 and now 2.*`where`.*`part`"):
                    each.shard(3, tf.constant(2, tf.int64))

    def test_shards_with_a_named_epoch(self):
        windows = shuffled(epoch=2)
        shards = [read(windows.shard(2, index)) for index in range(2)]
        self.assertEqual(shards, [epochs(shuffled, 2 + i)[i::2] for i in range(2)])

    def test_shards_of_an_order_that_does_not_change(self):
        for windows in (table(), shuffled().endless()):
            shards = [read(windows.shard(2, i).take(COUNT // 2)) for i in range(2)]
            self.assertCountEqual(shards[0] + shards[1], PAIRS)

    def test_the_service(self):
        dispatcher = service.DispatchServer()
        address = dispatcher.target.split("://")[1]
        worker = service.WorkerServer(service.WorkerConfig(address))
        self.addCleanup(dispatcher.stop)
        self.addCleanup(worker.stop)

        def served(windows, policy):
            distribute = service.distribute(policy, dispatcher.target)
            return read(windows.apply(distribute).take(2 * COUNT))

        for policy in (service.ShardingPolicy.OFF, service.ShardingPolicy.DYNAMIC):
            for windows, expected in [
                (shuffled(), epochs(shuffled, 0)),
                (sample(epoch=3), epochs(sample, 3)),
                (sample().repeat(2), epochs(sample, 0, 1)),
                (sample().endless(), epochs(sample, 0, 1)),
            ]:
                self.assertEqual(served(windows, policy), expected)
