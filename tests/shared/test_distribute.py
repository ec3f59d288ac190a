"""Under `tf.distribute`, each batched window reaches one replica, whole."""

import contextlib
import json

import tensorflow as tf

from support.processes import free_ports, run_child, running_child


class DistributeTest(tf.test.TestCase):
    def assert_each_window_once(self, *processes):
        self.assertLen(processes[0], 36)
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
        cluster = {"worker": [f"localhost:{port}" for port in free_ports(2)]}
        with contextlib.ExitStack() as stack:
            workers = [
                stack.enter_context(
                    running_child(
                        "distribute.py",
                        TF_CONFIG=json.dumps(
                            {
                                "cluster": cluster,
                                "task": {"type": "worker", "index": index},
                            }
                        ),
                    )
                )
                for index in range(2)
            ]
            outputs = [json.loads(worker.stdout.readline()) for worker in workers]
        self.assert_each_window_once(*outputs)
