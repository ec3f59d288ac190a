"""What a user sees: a Python loop and `model.fit`, on the weather table."""

import functools

import keras
import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from benchmarks import report, timing
from benchmarks.timing import BATCH, Contender, Effort
from examples import weather

FIELDS = ["temp", "dewp", "humid"]
HISTORY, HORIZON = 24, 6


def _pipelines(data: np.ndarray) -> dict[str, tf.data.Dataset]:
    """Returns equal batches by each way. The peers know nothing of runs."""
    span = HISTORY + HORIZON
    columns = dict(zip(FIELDS, data.T, strict=True))
    select = (
        tfs.at(FIELDS, range(1 - HISTORY, 1)),
        tfs.at("temp", range(1, HORIZON + 1)),
    )

    def split(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return batch[:, :HISTORY], batch[:, HISTORY:, 0]

    rows = tf.data.Dataset.from_tensor_slices
    nested = rows(data).window(span, 1, drop_remainder=True)
    helper = keras.utils.timeseries_dataset_from_array(
        data, None, span, batch_size=BATCH
    )
    return {
        "from_table": tfs.from_table(columns, select).batch(BATCH),
        "windows, rows": rows(columns).apply(tfs.windows(select)).batch(BATCH),
        "idiom": nested.flat_map(lambda w: w.batch(span)).batch(BATCH).map(split),
        "keras": helper.map(split),
    }


def _fit(layer: keras.Layer, batches: tf.data.Dataset) -> functools.partial:
    model = keras.Sequential(
        [keras.Input((HISTORY, len(FIELDS))), layer, keras.layers.Dense(HORIZON)]
    )
    model.compile("adam", "mse")
    epoch = functools.partial(model.fit, batches, shuffle=False, verbose=0)
    epoch()  # Traces the training step.
    return epoch


def run(effort: Effort, pages: report.Pages) -> None:
    data = weather.load()[FIELDS].dropna().to_numpy(np.float32)
    data = data[: int(len(data) * effort.scale)]
    windows = len(data) - HISTORY - HORIZON + 1
    # With the length known, Keras treats every pipeline alike.
    known = tf.data.experimental.assert_cardinality(-(-windows // BATCH))
    pipelines = {name: p.apply(known) for name, p in _pipelines(data).items()}
    timing.check_equal({k: Contender(p, windows, BATCH) for k, p in pipelines.items()})
    jobs = {
        "Python loop": lambda p: lambda: sum(1 for _ in p),
        "fit, linear model": lambda p: _fit(keras.layers.Flatten(), p),
        "fit, LSTM of 32": lambda p: _fit(keras.layers.LSTM(32), p),
    }
    # The release of a tuned iterator may wait as long as its epoch took, and `fit`
    # cannot be timed without it. So the faster of autotuning on and off counts.
    untuned = tf.data.Options()
    untuned.autotune.enabled = False
    lines = []
    for job, make in jobs.items():
        seconds = timing.median_seconds(
            {
                (name, is_tuned): make(p if is_tuned else p.with_options(untuned))
                for name, p in pipelines.items()
                for is_tuned in (True, False)
            },
            effort,
        )
        best = [min(seconds[name, True], seconds[name, False]) for name in pipelines]
        lines.append([job, *(1000 * each for each in best)])
    pages.table(
        "training",
        ["job", *pipelines],
        lines,
    )
