"""Under `tf.distribute`, each batched window reaches one replica, whole."""

import collections
import contextlib
import functools
import importlib.util
import json
import pathlib
import tempfile
import unittest

import numpy as np
import tensorflow as tf
from tensorflow.python.data.experimental.ops.distribute import compute_batch_size

import tf_sliding as tfs
from support.elements import Dataset, stock_batch
from support.processes import free_ports, run_child, running_child

RIGHT, TWICE, BROKEN, UNEVEN = "right", "each twice", "broken", "lost and repeated"
NO_SEED = "shuffled with no seed.*Give `list_files`"
# The pipelines of the manual, by the names in children/shapes.py.
SHAPES = {
    "table": RIGHT,
    "stream": RIGHT,
    "stream by file": "unshardable|SlideDataset",
    "each file": RIGHT,
    "each file by data": UNEVEN,
    "each file by data, cured": RIGHT,
    "all files": NO_SEED,
    "all files, cured": RIGHT,
    "all files, not sharded": TWICE,
    "shuffled stream": RIGHT,
    "shuffled stream by file": "unshardable|SlideShuffleDataset",
    "shuffled stream, no seed": NO_SEED,
    "each file shuffled": RIGHT,
    "each chunk": BROKEN,
    "each chunk, cured": RIGHT,
    "stock shuffle": UNEVEN,
    "stock shuffle, cured": RIGHT,
    "no batch": "`batch",
    "shard": RIGHT,
    "shard, own seeds": UNEVEN,
    "part, own seeds": RIGHT,
    "a look": RIGHT,
    "one more call": RIGHT,
    "second iterator": RIGHT,
    "global seeds": "seed=10",
    "global seeds, cured": RIGHT,
    "initial_epoch": UNEVEN,
    "initial_epoch, cured": RIGHT,
}


def on_two_workers(script, *arguments):
    """Returns the JSON that each prints."""
    cluster = {"worker": [f"localhost:{port}" for port in free_ports(2)]}
    configs = [
        json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        for index in range(2)
    ]
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(running_child(script, *arguments, TF_CONFIG=config))
            for config in configs
        ]
        return [json.loads(worker.stdout.readline()) for worker in workers]


def verdict(shares, expected):
    if errors := [share for share in shares if isinstance(share, str)]:
        return errors[0] if len(errors) == len(shares) else "refused by one alone"
    counts = collections.Counter(tuple(w) for share in shares for w in share)
    if set(counts) - expected:
        return BROKEN
    if set(counts) == expected and all(shares):
        return {(1,): RIGHT, (2,): TWICE}.get(tuple(set(counts.values())), UNEVEN)
    return UNEVEN


class DistributeTest(tf.test.TestCase):
    def assert_each_window_once(self, *processes):
        self.assertLen(processes[0], 48)
        for results in zip(*processes, strict=True):
            name, windows, _ = results[0]
            replicas = [replica for _, _, local in results for replica in local]
            self.assertEqual(
                [bool(replica) for replica in replicas], [True, True], name
            )
            found = sorted(window for replica in replicas for window in replica)
            self.assertEqual(
                found, [list(range(i, i + 4)) for i in range(windows)], name
            )

    def test_mirrored_on_two_logical_cpus(self):
        self.assert_each_window_once(run_child("distribute.py"))

    def test_multi_worker_in_two_processes(self):
        self.assert_each_window_once(*on_two_workers("distribute.py"))

    def test_each_shape_of_the_manual(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        expected = set()
        for first in range(0, 1200, 100):
            np.savetxt(
                pathlib.Path(folder, f"{first:04}.txt"), range(first, first + 12), "%d"
            )
            expected |= {(i, i + 1, i + 2) for i in range(first, first + 10)}
        first, second = on_two_workers("shapes.py", folder)
        self.assertCountEqual(first, SHAPES)
        for name, outcome in SHAPES.items():
            for shares in zip(first[name], second[name], strict=True):
                with self.subTest(name):
                    self.assertRegex(verdict(shares, expected), outcome)

    def test_a_remote_default_device(self):
        (port,) = free_ports(1)
        with running_child("remote.py", "serve", port) as server:
            self.assertEqual(server.stdout.readline(), "ready\n")
            found = run_child("remote.py", "connect", port)
        self.assertIn("/job:worker", found.pop("default device"))
        self.assertLen(found, 8)
        for name, windows in found.items():
            self.assertEqual(
                sorted(windows), [[i, i + 1, i + 2] for i in range(1, 5)], name
            )

    def test_the_batch_size_that_keras_distribution_asks_for(self):
        for windows in (
            tfs.from_table(np.arange(30), tfs.at(..., range(3))),
            Dataset.range(30).apply(tfs.sliding_window_batch(3)),
        ):
            self.assertEqual(compute_batch_size(windows.batch(8)), -1)
            self.assertEqual(compute_batch_size(windows.batch(8, True)), 8)
            self.assertEqual(compute_batch_size(stock_batch(windows, 8)), 8)

    @unittest.skipUnless(importlib.util.find_spec("jax"), "JAX is not installed.")
    def test_a_jax_model_under_keras_distribution(self):
        (port,) = free_ports(1)
        child = functools.partial(
            running_child, "keras_distribution.py", port, KERAS_BACKEND="jax"
        )
        with child(0) as first, child(1) as second:
            for process in (first, second):
                # JAX's collectives log to the same stream.
                line = next(x for x in process.stdout if x.startswith('["'))
                kept, dropped, stock = json.loads(line)
                self.assertRegex(kept, "batch size of the input dataset is unknown")
                self.assertEqual((dropped, stock), (3, 7))
