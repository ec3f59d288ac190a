"""One of two workers. Prints what it gets from each pipeline of docs/sharding.md."""

import itertools
import json
import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset

strategy = tf.distribute.MultiWorkerMirroredStrategy()
worker = strategy.cluster_resolver.task_id
folder = pathlib.Path(sys.argv[1])
pattern = str(folder / "*.txt")
paths = sorted(map(str, folder.glob("*.txt")))
slide = tfs.sliding_window_batch(3)
MIXED = {"shuffle_rows": 30, "open_keys": 2}


def read(path):
    return tf.data.TextLineDataset(path).map(
        lambda x: tf.strings.to_number(x, tf.int64)
    )


def table():
    rows = np.concatenate([np.loadtxt(path, np.int64) for path in paths])
    return tfs.from_table(
        {"v": rows, "file": rows // 100}, tfs.at("v", range(3)), key="file"
    )


def by_key(rows, **arguments):
    keyed = rows.map(lambda value: {"v": value, "file": value // 100})
    return keyed.apply(tfs.windows(tfs.at("v", range(3)), key="file", **arguments))


def each_file(seed, slide=slide):
    files = Dataset.list_files(pattern, seed=seed)
    return files.interleave(lambda path: read(path).apply(slide), 2)


def all_files(seed, **arguments):
    return by_key(Dataset.list_files(pattern, seed=seed).flat_map(read), **arguments)


def each_chunk():
    chunks = read(paths).batch(12)
    chunked = tfs.sliding_window_batch(3, chunked=True)
    return chunks.interleave(lambda x: Dataset.from_tensors(x).apply(chunked), 2)


def windows_of(batches):
    local = (part for x in batches for part in strategy.experimental_local_results(x))
    return [window for batch in local for window in batch.numpy().tolist()]


def distributed(dataset, policy="AUTO"):
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = (
        tf.data.experimental.AutoShardPolicy[policy]
    )
    try:
        return windows_of(
            strategy.experimental_distribute_dataset(dataset.with_options(options))
        )
    except tf.errors.OpError as error:
        return error.message


def batched(make, *policies):
    return [distributed(make().batch(8), policy) for policy in policies]


def unbatched():
    try:
        return windows_of(strategy.experimental_distribute_dataset(table()))
    except tf.errors.OpError as error:
        return error.message


def from_function(make):
    return windows_of(
        strategy.distribute_datasets_from_function(
            lambda context: make(context.input_pipeline_id).batch(4)
        )
    )


def after_a_look(windows):
    batches = windows.batch(8)
    if worker:
        next(iter(batches))
    return distributed(batches)


def after_one_more_call():
    windows = table()
    if worker:
        windows.shuffled()
    return distributed(windows.shuffled().batch(8))


def second_iterator():
    batches = table().shuffled().repeat().shard(2, worker).batch(4).prefetch(2)
    # One host has reached the third pass, and the other is still in the first.
    list(itertools.islice(batches, 40 if worker else 1))
    return windows_of(itertools.islice(batches, 15))


def with_own_global_seed(make):
    tf.random.set_seed(10 + worker)
    try:
        return distributed(make().batch(8))
    finally:
        tf.random.set_seed(None)


def keras_epoch(windows, epoch):
    """Returns the windows that `fit` trains on, as the first of a resumed job."""
    seen = []

    class Recorder(keras.Model):
        def call(self, x):
            return x

        def train_step(self, batch):
            seen.extend(batch.numpy().tolist())
            return {"loss": tf.zeros([])}

    model = Recorder()
    model.compile(run_eagerly=True)
    model.fit(
        windows.batch(8),
        initial_epoch=epoch,
        epochs=epoch + 1,
        shuffle=False,
        verbose=0,
    )
    return seen


def resumed_halfway(resumed):
    """Gives half of epoch 2 to a worker that ran on, and half to one that resumed."""
    if worker:
        return keras_epoch(resumed, 2)[60:]
    return windows_of(table().shuffled().repeat(3).batch(8))[240:300]


SHAPES = {
    "table": lambda: batched(lambda: table().shuffled(), "AUTO", "DATA"),
    "stream": lambda: batched(lambda: by_key(read(paths)), "AUTO", "DATA"),
    "stream by file": lambda: batched(lambda: by_key(read(paths)), "FILE"),
    "each file": lambda: batched(lambda: each_file(None), "AUTO", "FILE"),
    "each file by data": lambda: batched(lambda: each_file(None), "DATA"),
    "each file by data, cured": lambda: batched(lambda: each_file(1), "DATA"),
    "all files": lambda: batched(lambda: all_files(None), "AUTO", "DATA"),
    "all files, cured": lambda: batched(lambda: all_files(1), "AUTO", "DATA"),
    "all files, not sharded": lambda: batched(lambda: all_files(None), "OFF"),
    "shuffled stream": lambda: batched(lambda: all_files(1, **MIXED), "AUTO", "DATA"),
    "shuffled stream by file": lambda: batched(lambda: all_files(1, **MIXED), "FILE"),
    "shuffled stream, no seed": lambda: batched(
        lambda: all_files(None, **MIXED), "AUTO"
    ),
    "each file shuffled": lambda: batched(
        lambda: each_file(None, tfs.sliding_window_batch(3, shuffle_rows=5)),
        "AUTO",
        "FILE",
    ),
    "each chunk": lambda: batched(each_chunk, "AUTO", "FILE"),
    "each chunk, cured": lambda: batched(each_chunk, "DATA"),
    "stock shuffle": lambda: batched(lambda: table().shuffle(200), "AUTO", "DATA"),
    "stock shuffle, cured": lambda: batched(lambda: table().shuffle(200, 1), "AUTO"),
    "no batch": lambda: [unbatched()],
    "shard": lambda: [from_function(lambda i: table().shuffled().shard(2, i))],
    "shard, own seeds": lambda: [
        from_function(lambda i: table().shuffled(i).shard(2, i))
    ],
    "part, own seeds": lambda: [
        from_function(lambda i: table().part(index=i, count=2).shuffled(i, epoch=i))
    ],
    "a look": lambda: [
        after_a_look(table().shuffled()),
        after_a_look(by_key(read(paths), **MIXED)),
    ],
    "one more call": lambda: [after_one_more_call()],
    "second iterator": lambda: [second_iterator()],
    "global seeds": lambda: [
        with_own_global_seed(lambda: table().shuffled()),
        with_own_global_seed(lambda: by_key(read(paths), **MIXED)),
    ],
    "global seeds, cured": lambda: [
        with_own_global_seed(lambda: table().shuffled(seed=10)),
        with_own_global_seed(lambda: by_key(read(paths), seed=10, **MIXED)),
    ],
    "initial_epoch, cured": lambda: [resumed_halfway(table().shuffled(epoch=2))],
    "initial_epoch": lambda: [resumed_halfway(table().shuffled())],
}
print(json.dumps({name: run() for name, run in SHAPES.items()}), flush=True)
