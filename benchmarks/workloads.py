"""The workloads, and every way to make their windows."""

import dataclasses
import functools
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from benchmarks.timing import BATCH, Contender


@dataclasses.dataclass(frozen=True)
class Workload:
    row: tuple[int, ...]
    size: int
    shift: int
    rows: int

    @property
    def windows(self) -> int:
        return (self.rows - self.size) // self.shift + 1

    @functools.cached_property
    def data(self) -> np.ndarray:
        return np.random.default_rng(0).random((self.rows, *self.row), np.float32)

    def with_windows(self, windows: float) -> "Workload":
        """Returns the workload on just enough rows for that many windows."""
        rows = self.size + (max(int(windows), 2) - 1) * self.shift
        return dataclasses.replace(self, rows=rows)

    def stream(self) -> tf.data.Dataset:
        return tf.data.Dataset.from_tensor_slices(self.data)

    def contender(self, elements: object, batched: bool = True) -> Contender:
        return Contender(elements, self.windows, BATCH if batched else 1)


WORKLOADS = {
    "scalar": Workload((), 32, 1, 200_000),
    "sensors": Workload((14,), 120, 1, 100_000),
    "wide": Workload((321,), 168, 1, 12_000),
    "long": Workload((16,), 1024, 1, 20_000),
    "video, shift 1": Workload((256, 256, 1), 6, 1, 600),
    "video, shift 6": Workload((256, 256, 1), 6, 6, 600),
    "audio": Workload((), 400, 160, 400_000),
}


def rows(w: Workload) -> tf.data.Dataset:
    return w.stream().apply(tfs.sliding_window_batch(w.size, window_shift=w.shift))


def chunks(w: Workload) -> tf.data.Dataset:
    slide = tfs.sliding_window_batch(w.size, window_shift=w.shift, chunked=True)
    return tf.data.Dataset.from_tensors(w.data).apply(slide)


def shuffled_table(w: Workload) -> tf.data.Dataset:
    select = tfs.at(..., range(w.size))
    return tfs.from_table(w.data, select, shift=w.shift, shuffle=True)


def idiom(w: Workload) -> tf.data.Dataset:
    nested = w.stream().window(w.size, w.shift, drop_remainder=True)
    return nested.flat_map(lambda window: window.batch(w.size))


def raw(w: Workload) -> tf.data.Dataset:
    """TensorFlow's old kernel, which it ships without a wrapper."""
    spec = tf.TensorSpec([w.size, *w.row], tf.float32)
    variant = tf.raw_ops.SlidingWindowDataset(
        input_dataset=tf.data.experimental.to_variant(w.stream()),
        window_size=w.size,
        window_shift=w.shift,
        window_stride=1,
        output_types=[spec.dtype],
        output_shapes=[spec.shape],
    )
    return tf.data.experimental.from_variant(variant, spec)


def keras_shuffled(w: Workload) -> tf.data.Dataset:
    return keras.utils.timeseries_dataset_from_array(
        w.data, None, w.size, w.shift, batch_size=BATCH, shuffle=True, seed=0
    )


def gather_shuffled(w: Workload) -> tf.data.Dataset:
    data, offsets = tf.constant(w.data), tf.range(w.size, dtype=tf.int64)
    starts = tf.data.Dataset.range(0, w.windows * w.shift, w.shift)
    return (
        starts.shuffle(w.windows, seed=0)
        .batch(BATCH)
        .map(lambda s: tf.gather(data, s[:, None] + offsets), tf.data.AUTOTUNE)
    )


def frames(w: Workload) -> tf.data.Dataset:
    """All windows as one element, by `tf.signal.frame`."""
    signal = tf.data.Dataset.from_tensors(w.data)
    return signal.map(lambda x: tf.signal.frame(x, w.size, w.shift, axis=0))


def copy(w: Workload, shuffled: bool = False) -> Contender:
    """NumPy copying the same batches, with no pipeline: the limit."""
    view = np.lib.stride_tricks.sliding_window_view(w.data, w.size, axis=0)
    view = np.moveaxis(view, -1, 1)[:: w.shift]
    order = np.random.default_rng(0).permutation(w.windows)
    buffer = np.empty((BATCH, *view.shape[1:]), np.float32)

    def batches() -> Iterator[np.ndarray]:
        for begin in range(0, w.windows, BATCH):
            if shuffled:
                yield view[order[begin : begin + BATCH]]
            else:
                source = view[begin : begin + BATCH]
                target = buffer[: len(source)]
                np.copyto(target, source)
                yield target

    return w.contender(batches)
