"""Prints the windows that each local replica gets from several pipelines."""

import json
import os

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset

Policy = tf.data.experimental.AutoShardPolicy

if "TF_CONFIG" in os.environ:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    # With sharding off, each worker reads everything, by definition.
    policies = [Policy.AUTO, Policy.DATA]
else:
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(
        cpu, [tf.config.LogicalDeviceConfiguration()] * 2
    )
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    policies = [Policy.AUTO, Policy.OFF]
    # One worker cannot disagree with itself, so the orders may rest on this.
    tf.random.set_seed(3)

select = tfs.at(..., range(4))
makers = {
    "stream": lambda rows: Dataset.range(rows).apply(tfs.sliding_window_batch(4)),
    "windows": lambda rows: (
        Dataset.range(rows).batch(5).apply(tfs.windows(select, chunked=True))
    ),
    "table": lambda rows: tfs.from_table(np.arange(rows), select).shuffled(),
    "shuffled stream": lambda rows: Dataset.range(rows).apply(
        tfs.sliding_window_batch(4, shuffle_rows=9)
    ),
}
results = []
for name, make in makers.items():
    for policy in policies:
        # Last batches of 1, 5 and 8 windows.
        for windows, drop in [(17, False), (21, False), (24, True)]:
            options = tf.data.Options()
            options.experimental_distribute.auto_shard_policy = policy
            batches = make(windows + 3).batch(8, drop).with_options(options)
            distributed = strategy.experimental_distribute_dataset(batches)
            for epoch in range(2):
                steps = [strategy.experimental_local_results(x) for x in distributed]
                replicas = [
                    [w for part in parts for w in part.numpy().tolist()]
                    for parts in zip(*steps, strict=True)
                ]
                results.append([f"{name} {policy.name} {epoch}", windows, replicas])
print(json.dumps(results), flush=True)
