"""Prints how far some jobs raise the peak of resident memory, in MiB."""

import json
import pathlib
import re
import sys

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset
from tf_sliding import at


def resident(field):
    status = pathlib.Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def peak_of(job):
    pathlib.Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    job()
    return resident("VmHWM") - before


def drain(dataset):
    return lambda: list(dataset.ignore_errors().skip(2**30))


def streams():
    """Each job but the last has at least 400 MiB flow through it."""
    small = Dataset.from_tensors(tf.zeros([1000])).repeat(120_000)
    large = Dataset.range(500).map(lambda i: {"i": i, "frame": tf.fill([2**17], i)})
    text = large.map(lambda row: tf.io.serialize_tensor(row["frame"]))
    # One window, and then a batch that waits while runs too short go by.
    sparse_runs = large.map(lambda row: row | {"i": tf.maximum(row["i"], 1)})
    datasets = {
        "a long run": small.apply(tfs.sliding_window_batch(4)).batch(16),
        "rows between windows": large.apply(tfs.sliding_window_batch(2, 240)),
        "rows within a stride": large.apply(
            tfs.sliding_window_batch(3, 200, None, 200)
        ),
        "a field not selected": large.apply(tfs.windows(at("i", range(490)))),
        "long strings": text.apply(tfs.sliding_window_batch(2)),
        "a waiting batch": sparse_runs.apply(
            tfs.windows(at("frame", [0, 1]), key="i")
        ).batch(4),
        "endless new keys": Dataset.range(400)
        .map(
            lambda i: (tf.range(1000, dtype=tf.int64) + 1000 * i, tf.zeros([1000, 270]))
        )
        .apply(tfs.windows(at(1, [0, 1]), key=0, open_keys=1000, chunked=True)),
        "a key for each chunk": large.map(
            lambda row: (
                tf.fill([2**7], row["i"]),
                tf.range(2**7),
                tf.reshape(row["frame"], [2**7, -1]),
            )
        ).apply(
            tfs.windows(at(2, [0, 1]), key=0, time=1, open_keys=2**60, chunked=True)
        ),
        "a shuffle": small.apply(
            tfs.sliding_window_batch(4, shuffle_rows=10_000, epoch=0)
        ),
        "an absurd shuffle": small.take(9).apply(
            tfs.sliding_window_batch(4, shuffle_rows=2**60, epoch=0)
        ),
    }
    drain(datasets["long strings"].take(2))()
    return {name: peak_of(drain(dataset)) for name, dataset in datasets.items()}


def refusal(job):
    try:
        job()
    except (ValueError, tf.errors.OpError) as error:
        return str(error)
    return "not refused"


def large_table():
    rows = 2**21 + 1000
    values = np.broadcast_to(np.arange(rows, dtype=np.int32)[:, None], (rows, 256))
    found = {}

    def use():
        dataset = tfs.from_table(values, at(..., [0, 1]))
        batches = dataset.batch(1000).map(lambda x: x[-1, :, -1]).prefetch(1)
        found["last"] = (
            batches.skip(len(batches) - 1).get_single_element().numpy().tolist()
        )
        found["first"] = next(iter(batches)).numpy().tolist()
        found["serialised"] = refusal(dataset._as_serialized_graph)

    found["peak"] = peak_of(use)
    with tf.Graph().as_default():
        found["in a graph"] = refusal(lambda: tfs.from_table(values, at(..., 0)))
    return found


if __name__ == "__main__":
    print(json.dumps({"streams": streams, "table": large_table}[sys.argv[1]]()))
