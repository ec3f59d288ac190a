"""Pipelines that a new order in each epoch would spoil, and the nearest right ones."""

import numpy as np
import tensorflow as tf
from tensorflow.python.data.experimental.ops import distribute

import tf_sliding as tfs
from support import saved_state
from support.elements import Dataset, outcomes, read, with_options
from tf_sliding import at

ROWS = np.arange(30)
ALL = ROWS.tolist()
service = tf.data.experimental.service


def table():
    return tfs.from_table(ROWS, at(..., 0))


def shuffled(**arguments):
    return table().shuffled(**arguments)


def patches(**arguments):
    return tfs.patches(ROWS, (1,)).sample(30, **arguments)


def stream(**arguments):
    return Dataset.range(30).apply(
        tfs.windows(at(..., 0), shuffle_rows=30, **arguments)
    )


KINDS = (shuffled, patches, stream)


def same(x):
    return x


def rebatched(dataset, workers=1, index=0):
    """Does what `experimental_distribute_dataset` does for two replicas."""
    halves = distribute._LegacyRebatchDataset(dataset, 2).prefetch(1)
    return distribute._AutoShardDataset(halves, workers, index, 2)


class RulesTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        tf.random.set_seed(None)
        self.addCleanup(tf.random.set_seed, None)

    def assert_refused(self, cause, dataset):
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, cause):
            read(dataset)


class SkipTest(RulesTest):
    def test_a_skip_within_a_pass_is_refused(self):
        cause = "`where`.*stream's rows.*`epoch=`"
        for make in KINDS:
            for dataset in (make(), make(seed=1).batch(2)):
                with self.assertRaisesRegex(ValueError, cause):
                    dataset.skip(3)
            self.assert_refused(cause, make().map(same).batch(2).prefetch(1).skip(3))
        self.assert_refused(cause, shuffled().map(same).skip(3).repeat(2))

    def test_a_named_epoch_resumes(self):
        for make in KINDS:
            dataset = make()
            second = [read(dataset) for _ in range(2)][1]
            self.assertEqual(read(make(epoch=1).skip(3)), second[3:])

    def test_other_skips_work(self):
        first = read(shuffled())
        self.assertEqual(read(shuffled().skip(0)), first)
        self.assertEqual(read(table().skip(3)), ALL[3:])
        for outer in (
            lambda s: s.endless(),
            lambda s: s.repeat(2),
            lambda s: s.cache(),
            lambda s: Dataset.range(2).flat_map(lambda _: s),
            lambda s: Dataset.range(2).interleave(lambda _: s, 1),
        ):
            self.assertEqual(read(outer(shuffled()).skip(3).take(27)), first[3:])


class ZipTest(RulesTest):
    def test_one_order_twice_is_refused(self):
        cause = "one `map`.*`seed=`"
        for make in KINDS:
            s = make(seed=1)
            self.assert_refused(cause, Dataset.zip(s.map(same), s.batch(1).repeat(2)))
        self.assert_refused(cause, Dataset.zip(s.repeat(), s.repeat()).take(1))
        windows = table()
        for choose in (lambda: windows, lambda: windows.where(anchors=ROWS % 3 > 0)):
            self.assert_refused(
                cause, Dataset.zip(choose().shuffled(), choose().shuffled())
            )

    def test_seeds_make_pairs_match_or_differ(self):
        windows = table()
        for seed in (1, 2):
            pairs = Dataset.zip(windows.shuffled(1), windows.shuffled(seed))
            self.assertEqual(all(a == b for a, b in pairs), seed == 1)

    def test_other_zips_work(self):
        windows = table()
        s, endless = windows.shuffled(), windows.shuffled().endless()
        low, high = (
            windows.where(anchors=f).shuffled() for f in (ROWS < 15, ROWS > 14)
        )
        for pairs, count in (
            (s.enumerate(), 30),
            (s.concatenate(s).enumerate(), 60),
            (Dataset.sample_from_datasets([s, s]).enumerate(), 60),
            (Dataset.zip(s, shuffled(), windows), 30),
            (Dataset.zip(low, high), 15),
            (Dataset.zip(endless, endless).take(5), 5),
            (Dataset.zip(*[shuffled(epoch=0)] * 2), 30),
        ):
            self.assertLen(list(pairs), count)


class CountingTest(RulesTest):
    def test_each_call_with_no_seed_has_orders_of_its_own(self):
        def run(windows, order):
            calls = [order(windows) for _ in range(3)]
            return [str(read(each)) for each in calls for _ in range(2)]

        for make, order in (
            (table, lambda w, **seed: w.where(anchors=ROWS > 1).shuffled(**seed)),
            (lambda: tfs.patches(ROWS, (1,)), lambda w, **seed: w.sample(9, **seed)),
        ):
            orders = run(make(), order)
            self.assertLen(set(orders), 6)
            self.assertEqual(run(make(), order), orders)
            seeded = run(make(), lambda w, order=order: order(w, seed=0))
            self.assertEqual(seeded, orders[:2] * 3)

    def test_endless_ignores_earlier_calls(self):
        windows = table()
        first = read(windows.shuffled())
        self.assertEqual(read(windows.shuffled().endless().take(30)), first)

    def test_a_checkpoint_restores_after_any_number_of_calls(self):
        def make(calls, symbolic):
            windows = table()
            orders = [windows.shuffled() for _ in range(calls)]
            return with_options(orders[-1].batch(8).repeat(), symbolic)

        for saved, rebuilt, symbolic in ((1, 3, False), (3, 1, True)):
            iterator = iter(make(saved, symbolic))
            outcomes(iterator, 2)
            state = saved_state.save(iterator)
            restored = saved_state.restore(make(rebuilt, symbolic), state)
            self.assertEqual(outcomes(restored, 9), outcomes(iterator, 9))

    def test_an_iterator_that_is_never_read_takes_no_epoch(self):
        for make, symbolic in ((shuffled, False), (shuffled, True), (stream, False)):
            dataset = with_options(make().prefetch(1), symbolic)
            for epoch in range(3):
                iter(dataset)
                self.assertEqual(read(dataset), read(make(epoch=epoch)))

    def test_an_iterator_that_is_saved_unread_keeps_its_epoch(self):
        dataset = shuffled()
        iterator = iter(dataset)
        state = saved_state.save(iterator)
        read(dataset)
        restored = saved_state.restore(shuffled(), state)
        self.assertEqual(outcomes(restored), outcomes(iterator))


class DealtOutTest(RulesTest):
    def test_workers_agree_whatever_else_one_has_read(self):
        windows = table()
        windows.shuffled()
        for curious, other in ((windows.shuffled(), shuffled()), (stream(), stream())):
            next(iter(curious))
            shards = [curious.shard(2, 0), other.shard(2, 1)]
            for epoch in range(2):
                order = read(shuffled(epoch=epoch))
                self.assertEqual(list(map(read, shards)), [order[::2], order[1::2]])

    def test_workers_agree_however_far_they_read_ahead(self):
        def second_iterator(index, ahead):
            dataset = rebatched(shuffled().batch(30).repeat().prefetch(2), 2, index)
            return read(dataset.take(ahead)), read(dataset.take(2))

        (first, a), (_, b) = second_iterator(0, 9), second_iterator(1, 1)
        self.assertEqual(first[0], read(shuffled())[:15])
        for one, other in zip(a, b, strict=True):
            self.assertCountEqual(one + other, ALL)
            self.assertNotIn(one, first)

    def test_a_global_seed_is_refused(self):
        tf.random.set_seed(7)
        for make in KINDS:
            self.assert_refused("`seed=7`", make(epoch=0).shard(2, 0))
            self.assertEqual(read(make(seed=7).shard(2, 0)), read(make())[::2])
        self.assert_refused("`seed=7`", rebatched(shuffled().batch(2), 2))
        self.assertLen(read(rebatched(shuffled().batch(2))), 30)
        with self.assertRaisesRegex(ValueError, "`seed=7`"):
            shuffled().endless().part(index=0, count=2)
        self.assertEqual(
            read(shuffled(seed=7).endless().part(index=0, count=2).take(15)),
            read(shuffled().endless().part(index=0, count=1).take(30))[::2],
        )

    def test_windows_with_no_batch_are_not_cut(self):
        for windows in (
            tfs.from_table(ROWS, at(..., range(4))),
            tfs.patches(ROWS, (4,)),
            Dataset.range(30).apply(tfs.windows(at(..., range(4)))),
        ):
            self.assert_refused("`batch`", rebatched(windows.map(same).prefetch(1)))
            for batches in (windows.batch(2), windows.map(same).batch(2)):
                self.assertEqual(read(rebatched(batches))[1], [[1, 2, 3, 4]])
        meant = Dataset.range(30).apply(tfs.sliding_window_batch(4))
        self.assertEqual(read(rebatched(meant))[1], [2, 3])


class ServedTest(RulesTest):
    def test_draws_need_a_repeat_before_the_service(self):
        dispatcher = service.DispatchServer()
        worker = service.WorkerServer(
            service.WorkerConfig(dispatcher.target.split("://")[1])
        )
        self.addCleanup(dispatcher.stop)
        self.addCleanup(worker.stop)
        for policy in (service.ShardingPolicy.DYNAMIC, service.ShardingPolicy.OFF):
            serve = service.distribute(policy, dispatcher.target)
            for draws in (patches(), shuffled(every=2)):
                self.assert_refused("`repeat`.*`epoch=`", draws.apply(serve))
            for make in (
                lambda: patches().repeat(2),
                lambda: patches(epoch=1),
                shuffled,
            ):
                self.assertCountEqual(read(make().apply(serve)), read(make()))

    def test_draws_in_a_function_or_a_session_are_not_served(self):
        expected = sum(read(table().sample(9)))

        def total():
            return table().sample(9).reduce(np.int64(0), tf.add)

        self.assertEqual(tf.function(total)(), expected)
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            self.assertEqual(session.run(total()), expected)
