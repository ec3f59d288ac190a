"""A real dispatcher and two workers, each a process of its own."""

import collections
import contextlib
import pathlib
import tempfile
import time

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset, idiom, read
from support.files import sparse_file
from support.processes import free_ports, running_child

service = tf.data.experimental.service
DYNAMIC, OFF = service.ShardingPolicy.DYNAMIC, service.ShardingPolicy.OFF
DISPATCHER, WORKER = 0, 1
slide = tfs.sliding_window_batch


def table(count, seed=0):
    windows = tfs.from_table(np.arange(count + 2), tfs.at(..., range(3)))
    return windows.shuffled(seed, epoch=0)


def windows_at(starts):
    return [[i, i + 1, i + 2] for i in starts]


def series(count):
    return Dataset.range(count).interleave(
        lambda i: Dataset.range(100 * i, 100 * i + 12).apply(slide(3)), 2
    )


class ServiceTest(tf.test.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.processes = contextlib.ExitStack()
        cls.addClassCleanup(cls.processes.close)
        cls.journal = cls.processes.enter_context(tempfile.TemporaryDirectory())
        port, *worker_ports = free_ports(3)
        cls.address = f"localhost:{port}"
        cls.arguments = [
            ("dispatcher", port, cls.journal),
            *(("worker", each, cls.address) for each in worker_ports),
        ]
        cls.servers = [cls.start(index) for index in range(3)]

    @classmethod
    def start(cls, index):
        server = cls.processes.enter_context(
            running_child("service.py", *cls.arguments[index])
        )
        assert server.stdout.readline() == "ready\n"
        return server

    def restart(self, index):
        self.servers[index].kill()
        self.servers[index].wait()
        self.servers[index] = self.start(index)

    def served(self, dataset, sharding=DYNAMIC):
        return dataset.apply(
            service.distribute(
                sharding, f"grpc://{self.address}", max_outstanding_requests=4
            )
        )

    def test_blocks_mixtures_and_endless_orders_are_dealt_out(self):
        rows = {"k": np.arange(600) // 300, "v": np.arange(600)}
        select = tfs.at("v", range(3), dtype="int16")
        windows = tfs.from_table(
            rows, select, key="k", time="v", lookback=1, shift=2, cover=True
        )
        for order in (
            lambda: windows.shuffled(1, epoch=0, every=3),
            lambda: windows.sample(300, per_series={0: 1, 1: 4}, epoch=0),
        ):
            found = [w for batch in read(self.served(order().batch(8))) for w in batch]
            self.assertCountEqual(found, read(order()))
        # A split is 4,096 windows, and each worker begins with one of the first two.
        endless = windows.shuffled(1).endless(start=5).batch(512)
        found = read(self.served(endless).take(6))
        self.assertLen({str(batch) for batch in found}, 6)
        self.assertContainsSubset(map(str, found), map(str, read(endless.take(16))))
        with self.assertRaisesRegex(tf.errors.OpError, "`lanes` cannot be sharded"):
            read(self.served(windows.lanes(2)))

    def test_patches_are_dealt_out(self):
        image = np.arange(3000).reshape(50, 60)
        np.save(path := pathlib.Path(self.journal, "image.npy"), -image)
        patches = tfs.patches([image, path], (2, 3))
        for order in (
            lambda: patches.shuffled(1),
            lambda: patches.sample(900, weights=[image, image], epoch=0),
        ):
            self.assertCountEqual(
                map(str, read(self.served(order().batch(64)))),
                map(str, read(order().batch(64))),
            )

    def test_a_table_gives_each_window_once(self):
        for seed in (0, 5):
            self.assertEqual(
                sorted(read(self.served(table(1000, seed=seed)))),
                windows_at(range(1000)),
            )
            # The workers give the very batches of one process, in some order.
            found = read(self.served(table(5003, seed=seed).batch(8)))
            self.assertCountEqual(found, read(table(5003, seed=seed).batch(8)))
            self.assertEqual(
                sorted(w for batch in found for w in batch), windows_at(range(5003))
            )

    def test_repetitions_are_the_epochs_of_one_process(self):
        def make():
            return table(103).batch(4, drop_remainder=True).repeat(3)

        self.assertCountEqual(read(self.served(make())), read(make()))

    def test_chosen_windows_and_draws_are_dealt_out_as_any_others(self):
        rows = np.arange(3000)
        windows = tfs.from_table(rows, tfs.at(..., range(3))).where(
            targets=rows % 9 > 0
        )
        for make in (
            lambda: windows.last(500, shift=2).shuffled(1, epoch=4),
            lambda: windows.part(index=1, count=2).sample(900, weights=rows, epoch=2),
        ):
            self.assertEqual(
                sorted(read(self.served(make().batch(7).repeat(2)))),
                sorted(read(make().batch(7).repeat(2))),
            )

    def test_a_file_over_2_gib_is_dealt_out(self):
        # A dispatcher that restarts opens the files of its journal again.
        path = pathlib.Path(self.journal, "rows")
        shift, count = 2**19, 600
        marks = {i * shift: [i, i + 1, i + 2] for i in range(count)}
        rows = sparse_file(path, np.int64, count * shift, marks)
        self.assertGreater(rows.nbytes, 2**31)
        windows = tfs.from_files(rows, tfs.at(..., range(3)), shift=shift).shuffled()
        found = read(self.served(windows.batch(2)).unbatch())
        self.assertEqual(sorted(found), windows_at(range(count)))

    def test_sliding_inside_interleave_gives_each_window_once(self):
        expected = windows_at(100 * i + j for i in range(40) for j in range(10))
        self.assertEqual(sorted(read(self.served(series(40)))), expected)

    def test_sliding_over_a_stream_that_is_dealt_out_is_refused(self):
        rows = Dataset.range(100)
        for dataset in (
            rows.apply(slide(3)),
            rows.apply(tfs.windows(tfs.at(..., [0, 1]))).batch(2),
            rows.batch(10).apply(slide(3, chunked="runs")),
            rows.apply(slide(3, shuffle_rows=9)).batch(2),
            rows.apply(tfs.windows(tfs.at(..., [0, 1]), key=..., open_keys=2)),
        ):
            with self.assertRaisesRegex(
                tf.errors.FailedPreconditionError,
                "`interleave` or `flat_map`.*`from_table`",
            ):
                read(self.served(dataset))

    def test_the_idiom_joins_rows_that_are_not_neighbours(self):
        found = read(self.served(idiom(Dataset.range(3000), 3)))
        self.assertNotEqual(found, windows_at(window[0] for window in found))

    def test_without_sharding_each_worker_gives_all_windows(self):
        for dataset in (Dataset.range(52).apply(slide(3)), table(50)):
            self.assertEqual(
                sorted(read(self.served(dataset, OFF))),
                sorted(windows_at(range(50)) * 2),
            )

    def test_a_killed_worker_makes_no_window_wrong_or_repeated(self):
        for dataset, possible in [
            (table(40_000).batch(10), set(range(40_000))),
            (
                series(300).batch(1),
                {100 * i + j for i in range(300) for j in range(10)},
            ),
        ]:
            found = []
            for index, batch in enumerate(self.served(dataset)):
                found += batch.numpy().tolist()
                if index == 300:
                    # The service waits for a lost worker to return at its address.
                    self.restart(WORKER)
            starts = collections.Counter(window[0] for window in found)
            self.assertEqual(found, windows_at(window[0] for window in found))
            self.assertEqual(set(starts.values()), {1})
            self.assertContainsSubset(starts, possible)
            # Only what the dead worker held is lost.
            self.assertGreater(len(found), 0.9 * len(possible))

    def read_with_restarts(self, server):
        """Returns three passes of batches, with a restart in the middle of each."""
        found = []
        for batch in self.served(table(4000).batch(4).repeat(3)):
            found.append(batch.numpy().tolist())
            if len(found) % 1000 == 400:
                # A split that is journalled but not yet sent would be lost with any
                # source. So wait until the workers' buffers are full.
                time.sleep(1)
                self.restart(server)
        return found

    def test_a_restarted_dispatcher_loses_and_repeats_nothing(self):
        self.assertEqual(
            sorted(self.read_with_restarts(DISPATCHER)),
            sorted(read(table(4000).batch(4).repeat(3))),
        )

    def test_a_restarted_worker_joins_the_order_of_the_current_pass(self):
        found = [repr(batch) for batch in self.read_with_restarts(WORKER)]
        self.assertLen(set(found), len(found))
        self.assertContainsSubset(
            found, map(repr, read(table(4000).batch(4).repeat(3)))
        )
        self.assertGreater(len(found), 2700)
