"""The other ways to make a workload's windows, each as its expert would."""

from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf

from benchmarks import paths
from benchmarks.timing import BATCH, Contender
from benchmarks.workloads import Workload

Dataset = tf.data.Dataset
SHUFFLE_BUFFER = 10_000


def idiom(w: Workload) -> Dataset:
    nested = w.stream().window(w.size, w.shift, drop_remainder=True)
    return nested.flat_map(lambda window: window.batch(w.size))


def raw(w: Workload) -> Dataset:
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


def keras_shuffled(w: Workload) -> list[Contender]:
    """Keras's helper as it comes, and with autotuning off, which can be faster."""
    batches = keras.utils.timeseries_dataset_from_array(
        w.data, None, w.size, w.shift, batch_size=BATCH, shuffle=True, seed=0
    )
    untuned = tf.data.Options()
    untuned.autotune.enabled = False
    return [w.contender(batches), w.contender(batches.with_options(untuned))]


def gather_shuffled(w: Workload, size: int = BATCH) -> list[Contender]:
    """One shuffle of all starts for each epoch, and one `tf.gather` a batch."""
    data, offsets = tf.constant(w.data), tf.range(w.size)
    whole = w.windows // size * size

    def batches_of_starts(_: tf.Tensor) -> Dataset:
        starts = tf.random.shuffle(tf.range(w.windows) * w.shift)
        full = Dataset.from_tensor_slices(tf.reshape(starts[:whole], [-1, size]))
        rest = Dataset.from_tensors(starts[whole:]).take(w.windows - whole)
        return full.concatenate(rest)

    starts = Dataset.range(1).flat_map(batches_of_starts)
    return [
        Contender(
            starts.map(lambda s: tf.gather(data, s[:, None] + offsets), calls),
            w.windows,
            size,
        )
        for calls in (None, tf.data.AUTOTUNE)
    ]


def stock_shuffle(w: Workload) -> Dataset:
    return paths.chunks(w).shuffle(SHUFFLE_BUFFER, seed=0).batch(BATCH)


def frames(w: Workload) -> Dataset:
    """All windows as one element, by `tf.signal.frame`."""
    signal = Dataset.from_tensors(w.data)
    return signal.map(lambda x: tf.signal.frame(x, w.size, w.shift, axis=0))


def memmap_loop(
    rows: np.memmap, size: int, draw: Callable[[], np.ndarray]
) -> list[Contender]:
    """NumPy stacking slices of a file, as language-model trainers do.

    `draw` gives the starts of a new epoch.
    """

    def contender(source: np.ndarray) -> Contender:
        def batches() -> Iterator[np.ndarray]:
            starts = draw()
            for first in range(0, len(starts), BATCH):
                some = starts[first : first + BATCH].tolist()
                yield np.stack([source[start : start + size] for start in some])

        return Contender(batches, len(draw()), BATCH)

    # Slices of a plain view spare the subclass's hooks.
    return [contender(rows), contender(np.asarray(rows))]
