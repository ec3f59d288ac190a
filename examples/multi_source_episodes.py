"""Mixes windows from several sources of episodes, and yields NumPy batches.

The TFRecord files are synthetic: robots that walk at random, one step a record.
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
STEP = {
    "is_first": tf.io.FixedLenFeature([], tf.int64),
    "state": tf.io.FixedLenFeature([2], tf.float32),
    "action": tf.io.FixedLenFeature([2], tf.float32),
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
                for step in range(len(episode["state"])):
                    example = tf.train.Example()
                    example.features.feature["is_first"].int64_list.value.append(
                        int(step == 0)
                    )
                    for field, values in episode.items():
                        example.features.feature[field].float_list.value.extend(
                            values[step]
                        )
                    writer.write(example.SerializeToString())


def source_windows(path: pathlib.Path, source: int) -> tf.data.Dataset:
    """Returns a window for every step, padded where it would leave its episode."""

    def parse(records: tf.Tensor) -> dict[str, tf.Tensor]:
        steps = tf.io.parse_example(records, STEP)
        return steps | {
            "is_first": steps["is_first"] > 0,
            "source": tf.fill(tf.shape(records), source),
        }

    select = {
        "states": tfs.at("state", HISTORY, pad="edge"),
        "state_mask": tfs.mask(HISTORY),
        "actions": tfs.at("action", FUTURE, pad=0),
        "action_mask": tfs.mask(FUTURE),
        "source": tfs.at("source", 0),
    }
    # Parsing many records at once is faster, and episodes may cross those chunks.
    chunks = tf.data.TFRecordDataset(str(path)).batch(16).map(parse)
    return chunks.apply(tfs.windows(select, start="is_first", chunked=True))


def batches(folder: pathlib.Path) -> Iterator[dict[str, np.ndarray]]:
    """Returns endless batches, in which each source has its share."""
    sources = [
        source_windows(folder / f"{name}.tfrecord", source)
        .shuffle(256, seed=0)
        .repeat()
        for source, name in enumerate(SOURCES)
    ]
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
    counts = np.bincount(np.concatenate([batch["source"] for batch in drawn]))
    for name, count in zip(SOURCES, counts, strict=True):
        print(f"{name}: {count / counts.sum():.0%} of the windows")


if __name__ == "__main__":
    main()
