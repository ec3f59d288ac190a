"""Windows a year of hourly weather at one airport, and times it.

The data is from the Iowa Environmental Mesonet; see `weather.py`.
"""

import time

import numpy as np
import tensorflow as tf
import weather

import tf_sliding as tfs

HOURS, BATCH = 24, 256


def timed(batches: tf.data.Dataset) -> tuple[np.ndarray, float]:
    """Returns all windows, and the best of three times to loop over them."""
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        found = list(batches)
        seconds.append(time.perf_counter() - began)
    return np.concatenate(found), min(seconds)


def main() -> None:
    table = weather.load()
    values = table.loc[table["origin"] == "JFK", ["temp", "dewp", "humid"]].to_numpy(
        np.float32
    )
    rows = tf.data.Dataset.from_tensor_slices(values)
    print(f"JFK airport in 2013: {len(rows):,} rows of shape {rows.element_spec.shape}")

    windows = rows.apply(tfs.sliding_window_batch(HOURS))
    print(f"{len(windows):,} windows of shape {windows.element_spec.shape}")

    nested = rows.window(HOURS, shift=1, drop_remainder=True)
    idiom = nested.flat_map(lambda window: window.batch(HOURS))
    expected, idiom_seconds = timed(idiom.batch(BATCH))
    print(f"{'window().flat_map()':24}{1000 * idiom_seconds:7.1f} ms")

    # Data that is in memory can skip the cost of each row.
    one_chunk = tf.data.Dataset.from_tensors(values)
    chunked = one_chunk.apply(tfs.sliding_window_batch(HOURS, chunked=True))
    for name, dataset in {
        "sliding_window_batch": windows,
        "with chunked=True": chunked,
    }.items():
        found, seconds = timed(dataset.batch(BATCH))
        np.testing.assert_array_equal(found, expected)
        gain = idiom_seconds / seconds
        print(f"{name:24}{1000 * seconds:7.1f} ms: equal, and {gain:.0f} times as fast")


if __name__ == "__main__":
    main()
