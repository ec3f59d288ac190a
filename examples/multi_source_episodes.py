"""Mixes windows from several sources of episodes, and yields NumPy batches.

The TFRecord files are synthetic: robots that walk at random, one episode a record.
"""

import pathlib
import tempfile
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

import tf_sliding as tfs

# For each source: its share of the mixture, and the lengths of its episodes.
SOURCES = {
    "arm": (0.5, [12, 1, 30, 9]),
    "rover": (0.3, [20, 17]),
    "drone": (0.2, [3, 2, 8]),
}
HISTORY, FUTURE = range(-2, 1), range(4)
EPISODE = {
    "robot": tf.io.FixedLenFeature([], tf.string),
    "state": tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
    "action": tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
}


def make_episodes(source: int, lengths: list[int]) -> list[dict[str, np.ndarray]]:
    rng = np.random.default_rng(source)
    actions = [rng.normal(size=(length, 2)).astype(np.float32) for length in lengths]
    return [
        {"action": action, "state": np.cumsum(action, axis=0)} for action in actions
    ]


def write_sources(folder: pathlib.Path) -> None:
    for source, (name, (_, lengths)) in enumerate(SOURCES.items()):
        with tf.io.TFRecordWriter(str(folder / f"{name}.tfrecord")) as writer:
            for episode in make_episodes(source, lengths):
                example = tf.train.Example()
                features = example.features.feature
                features["robot"].bytes_list.value.append(name.encode())
                for field, values in episode.items():
                    features[field].float_list.value.extend(values.ravel())
                writer.write(example.SerializeToString())


def source_windows(path: pathlib.Path) -> tf.data.Dataset:
    """Returns a window for every step, padded where it would leave its episode."""
    select = {
        "states": tfs.at("state", HISTORY, pad="edge"),
        "state_mask": tfs.mask(HISTORY),
        "actions": tfs.at("action", FUTURE, pad=0),
        "action_mask": tfs.mask(FUTURE),
        "robot": tfs.static("robot"),
    }
    episodes = tf.data.TFRecordDataset(str(path)).map(
        lambda record: tf.io.parse_single_example(record, EPISODE)
    )
    return episodes.apply(tfs.windows(select, chunked="runs", shuffle_rows=256))


def batches(folder: pathlib.Path) -> Iterator[dict[str, np.ndarray]]:
    """Returns endless batches, in which each source has its share."""
    sources = [source_windows(folder / f"{name}.tfrecord").repeat() for name in SOURCES]
    weights = [share for share, _ in SOURCES.values()]
    mixed = tf.data.Dataset.sample_from_datasets(sources, weights, seed=0)
    return mixed.batch(64).prefetch(2).as_numpy_iterator()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_sources(pathlib.Path(folder))
        print(f"Wrote {len(SOURCES)} synthetic sources.")
        stream = batches(pathlib.Path(folder))
        drawn = [next(stream) for _ in range(20)]
    for name, values in drawn[0].items():
        print(f"{name}: {values.dtype} {values.shape}")
    robots = np.concatenate([batch["robot"] for batch in drawn])
    for name in SOURCES:
        print(f"{name}: {np.mean(robots == name.encode()):.0%} of the windows")


if __name__ == "__main__":
    main()
