"""Runs a `tf.distribute.Server`, or prints the windows made with it as the default."""

import json
import sys

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset, read

role, port = sys.argv[1:]
cluster = tf.train.ClusterSpec({"worker": [f"localhost:{port}"]})
tfs.load()
if role == "serve":
    server = tf.distribute.Server(cluster, "worker", 0, protocol="grpc")
    print("ready", flush=True)
    server.join()

tf.config.experimental_connect_to_cluster(
    tf.distribute.cluster_resolver.SimpleClusterResolver(
        cluster, master=f"localhost:{port}", rpc_layer="grpc"
    )
)
rows = np.arange(1.0, 7)
select = tfs.at(..., range(3))
columns = {"t": [5, 4, 3, 2, 1, 0], "v": rows[::-1], "text": list("654321")}
datasets = {
    "array": tfs.from_table(rows, select),
    "tensor": tfs.from_table(tf.constant(rows), select),
    "shuffled": tfs.from_table(rows, select).shuffled(0, epoch=0).batch(3).unbatch(),
    "list": tfs.from_table(columns, tfs.at(["v", "t"], range(3)), time="t").map(
        lambda window: window[:, 0]
    ),
    "text": tfs.from_table(columns, tfs.at("text", range(3)), time="t").map(
        tf.strings.to_number
    ),
    "stream": Dataset.from_tensor_slices(rows).apply(tfs.sliding_window_batch(3)),
}
found = {name: read(dataset) for name, dataset in datasets.items()}
found["numpy"] = next(datasets["array"].numpy_batches(9)).tolist()
with tf.device("/job:worker/task:0"):
    found["in a scope"] = read(tfs.from_table(rows, select))
print(json.dumps(found | {"default device": tf.zeros(1).device}))
