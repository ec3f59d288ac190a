"""Trains a tiny 3-D model on patches of a brain scan, and predicts a whole volume.

The scan is a functional MRI that comes with nibabel. It has two moments: one to train
on, and one to predict. The task is to find the head under heavy noise, and the labels
come from a threshold on the scan before the noise was added.
"""

import pathlib

import keras
import matplotlib.pyplot as plt
import nibabel
import numpy as np
import scipy.ndimage
import tensorflow as tf

import tf_sliding as tfs

SCAN = pathlib.Path(nibabel.__file__).parent / "tests" / "data" / "example4d.nii.gz"
SIZE = (16, 16, 8)
PLOT = "volume_patches.png"


def load(moment: int) -> dict[str, np.ndarray]:
    """Returns a noisy image and its label, each with a last axis of one channel."""
    clean = nibabel.load(SCAN).get_fdata(dtype=np.float32)[..., moment, None] / 500
    noise = np.random.default_rng(moment).normal(0, 0.7, clean.shape)
    return {"image": (clean + noise).astype(np.float32), "label": clean > 0.4}


def near_the_foreground(scan: dict[str, np.ndarray]) -> tf.data.Dataset:
    """Returns batches of patches whose centres lie in the head, or close to it."""
    is_near = scipy.ndimage.binary_dilation(scan["label"][..., 0], iterations=8)
    patches = tfs.patches(scan, SIZE, dtype={"label": "float32"})
    batches = patches.sample(480, weights=is_near).batch(8)
    return batches.map(lambda patch: (patch["image"], patch["label"]))


def predict(model: keras.Model, image: np.ndarray) -> np.ndarray:
    """Blends overlapping predictions. The Gaussian favours the middle of each patch."""
    tiles = tfs.patches(image, SIZE, shift=(8, 8, 4), cover=True)
    return tiles.stitch(map(model, tiles.batch(128)), weights="gaussian")


def dice(found: np.ndarray, label: np.ndarray) -> float:
    return 2 * (found & label).sum() / (found.sum() + label.sum())


def main() -> None:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input([*SIZE, 1]),
            keras.layers.Conv3D(4, 3, padding="same", activation="relu"),
            keras.layers.Conv3D(1, 1, activation="sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.05), "binary_crossentropy")
    model.fit(near_the_foreground(load(0)), shuffle=False, verbose=0)

    scan = load(1)
    prediction = predict(model, scan["image"])
    print(f"Predicted a volume of shape {prediction.shape}.")
    print(f"Dice of the model: {dice(prediction > 0.5, scan['label']):.2f}")
    print(f"Dice of a threshold: {dice(scan['image'] > 0.4, scan['label']):.2f}")

    figure, axes = plt.subplots(1, 2, figsize=(9, 4))
    volumes = {"A noisy slice": scan["image"], "Its prediction": prediction}
    for axis, (title, volume) in zip(axes, volumes.items(), strict=True):
        axis.imshow(volume[:, :, 12, 0].T, cmap="gray", origin="lower")
        axis.set(title=title, xticks=[], yticks=[])
    figure.savefig(PLOT)


if __name__ == "__main__":
    main()
