"""Trains on random crops of labelled WAV files, and filters a long one with overlap.

The sounds are made up: noisy tones, labelled by whether they are high or low.
"""

import pathlib
import tempfile
from collections.abc import Callable

import keras
import numpy as np
import scipy.io.wavfile
import tensorflow as tf

import tf_sliding as tfs

RATE, FRAME, FULL_SCALE = 8000, 512, 2**15


def tone(pitch: float, count: int) -> np.ndarray:
    return 0.3 * np.sin(2 * np.pi * pitch * np.arange(count) / RATE)


def write_noisy(path: pathlib.Path, sound: np.ndarray, seed: int) -> pathlib.Path:
    noisy = sound + np.random.default_rng(seed).normal(0, 0.1, len(sound))
    scipy.io.wavfile.write(path, RATE, (noisy * FULL_SCALE).astype(np.int16))
    return path


def write_clips(folder: pathlib.Path) -> tuple[list[pathlib.Path], list[int]]:
    """Returns clips of 1.5 to 5 seconds, and for each whether it is high."""
    labels = [i % 2 for i in range(8)]
    paths = [
        write_noisy(
            folder / f"{i}.wav", tone(300 + 900 * label + 9 * i, (3 + i) * RATE // 2), i
        )
        for i, label in enumerate(labels)
    ]
    return paths, labels


def crops(paths: list[pathlib.Path], labels: list[int]) -> tf.data.Dataset:
    """Returns batches of one-second crops, equally often from each clip."""
    select = (tfs.at(..., range(RATE), dtype="float32"), tfs.static("is_high"))
    windows = tfs.from_files(paths, select, per_file={"is_high": labels})
    batches = windows.sample(640, per_series=True).batch(16)
    return batches.map(lambda sound, label: (sound / FULL_SCALE, label))


def process(path: pathlib.Path, model: Callable[[tf.Tensor], tf.Tensor]) -> np.ndarray:
    """Runs `model` on overlapping frames, and returns a signal as long as the file."""
    samples = range(FRAME)
    select = tfs.at(..., samples, dtype="float32")
    frames = tfs.from_files(path, select, shift=FRAME // 4, cover=True)
    outputs = (model(batch / FULL_SCALE) for batch in frames.batch(256))
    return frames.stitch(outputs, samples, weights="hann")


def keep_the_loudest_pitches(frames: tf.Tensor) -> tf.Tensor:
    spectra = tf.signal.rfft(frames)
    is_loud = abs(spectra) > 0.1 * tf.reduce_max(abs(spectra), -1, keepdims=True)
    return tf.signal.irfft(tf.where(is_loud, spectra, 0))


def main() -> None:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input([RATE]),
            keras.layers.Reshape([RATE, 1]),
            keras.layers.Conv1D(8, 16, strides=16, activation="relu"),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    model.compile(
        keras.optimizers.Adam(0.05), "binary_crossentropy", metrics=["accuracy"]
    )
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        history = model.fit(
            crops(*write_clips(folder)), epochs=2, shuffle=False, verbose=0
        ).history
        print(f"Accuracy on random crops: {history['accuracy'][-1]:.0%}")

        clean = tone(440, 60 * RATE + 123)
        path = write_noisy(folder / "long.wav", clean, seed=9)
        noisy = scipy.io.wavfile.read(path)[1] / FULL_SCALE
        filtered = process(path, keep_the_loudest_pitches)
    print(f"Filtered {len(filtered):,} of {len(clean):,} samples.")
    print(
        f"Noise before: {np.std(noisy - clean):.3f}, after: "
        f"{np.std(filtered - clean):.3f}"
    )


if __name__ == "__main__":
    main()
