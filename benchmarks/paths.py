"""Our ways to make a workload's windows."""

import tensorflow as tf

import tf_sliding as tfs
from benchmarks.workloads import Workload


def rows(w: Workload) -> tf.data.Dataset:
    return w.stream().apply(tfs.sliding_window_batch(w.size, window_shift=w.shift))


def opaque_rows(w: Workload) -> tf.data.Dataset:
    return w.opaque_stream().apply(
        tfs.sliding_window_batch(w.size, window_shift=w.shift)
    )


def chunks(w: Workload, shuffle_rows: int | None = None) -> tf.data.Dataset:
    slide = tfs.sliding_window_batch(
        w.size, window_shift=w.shift, chunked=True, shuffle_rows=shuffle_rows
    )
    return tf.data.Dataset.from_tensors(w.data).apply(slide)


def shuffled_table(w: Workload) -> tf.data.Dataset:
    select = tfs.at(..., range(w.size))
    return tfs.from_table(w.data, select, shift=w.shift).shuffled()
