"""Trains a next-token model from a file of tokens, stops, and resumes.

The text is the language reference that comes with Python (PSF licence).
"""

import collections
import pathlib
import re
import tempfile
from pydoc_data import topics

import keras
import numpy as np
import tensorflow as tf

import tf_sliding as tfs

VOCABULARY, CONTEXT, BATCH, STEPS = 1000, 32, 32, 30


def write_tokens(path: pathlib.Path) -> None:
    """Numbers the commonest words from 1 on, and the others 0."""
    words = re.findall(r"\w+|[.,]", " ".join(topics.topics.values()).lower())
    common = collections.Counter(words).most_common(VOCABULARY - 1)
    numbers = {word: number for number, (word, _) in enumerate(common, 1)}
    np.array([numbers.get(word, 0) for word in words], np.uint16).tofile(path)


def batches(
    path: pathlib.Path, step: int, host: int = 0, hosts: int = 1
) -> tf.data.Dataset:
    """Returns one host's batches from `step` on: tokens, and those that follow them."""
    select = (
        tfs.at(..., range(CONTEXT), dtype="int32"),
        tfs.at(..., range(1, CONTEXT + 1), dtype="int32"),
    )
    windows = tfs.from_files(np.memmap(path, np.uint16, "r"), select)
    # The blocks of an epoch do not overlap, and each epoch cuts them elsewhere.
    sequence = windows.shuffled(seed=0, every=CONTEXT).endless(start=step * BATCH)
    return sequence.part(index=host, count=hosts).batch(BATCH // hosts)


def build_model() -> keras.Model:
    model = keras.Sequential(
        [
            keras.Input((CONTEXT,), dtype="int32"),
            keras.layers.Embedding(VOCABULARY, 32),
            keras.layers.Conv1D(64, 4, padding="causal", activation="relu"),
            keras.layers.Dense(VOCABULARY, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.optimizer.build(model.trainable_variables)
    return model


def train(path: pathlib.Path, folder: pathlib.Path, steps: int) -> list[float]:
    """Goes on from the checkpoint in `folder`, if any, and returns each step's loss."""
    model = build_model()
    variables = [each.value for each in (*model.weights, *model.optimizer.variables)]
    checkpoint = tf.train.Checkpoint(variables=variables)
    manager = tf.train.CheckpointManager(checkpoint, str(folder), max_to_keep=1)
    manager.restore_or_initialize()
    losses = []
    # The step count is all that the input needs, on any number of hosts.
    for inputs, targets in batches(path, int(model.optimizer.iterations)).take(steps):
        model.reset_metrics()
        losses.append(float(model.train_on_batch(inputs, targets)))
    manager.save()
    return losses


def main() -> None:
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        path = folder / "tokens.bin"
        write_tokens(path)
        print(f"Wrote {path.stat().st_size // 2:,} tokens.")
        for title in ("Began", "Resumed"):
            losses = train(path, folder / "checkpoint", STEPS)
            print(f"{title} at loss {losses[0]:.2f}, and stopped at {losses[-1]:.2f}.")


if __name__ == "__main__":
    main()
