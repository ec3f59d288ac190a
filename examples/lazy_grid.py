"""Trains on patches of a Zarr store, and stitches the prediction into another store.

The store holds made-up hourly temperatures, both true and as a noisy sensor saw them.
It is four times as large as the `memory` that `patches` may use, and is never loaded.
"""

import pathlib
import tempfile

import keras
import numpy as np
import zarr

import tf_sliding as tfs

HOURS, SIDE, DAY = 240, 128, 24
SIZE = (4, 32, 32)
MEMORY = 2 * HOURS * SIDE * SIDE  # In bytes: a quarter of two fields of float32.


def new_array(path: pathlib.Path) -> zarr.Array:
    shape = (HOURS, SIDE, SIDE)
    return zarr.create_array(path, shape=shape, chunks=(DAY, 64, 64), dtype="float32")


def write_store(folder: pathlib.Path) -> dict[str, zarr.Array]:
    """Writes a day at a time, as one would for a grid that is larger than memory."""
    grid = {name: new_array(folder / name) for name in ("noisy", "true")}
    rng = np.random.default_rng(0)
    for first in range(0, HOURS, DAY):
        hour, y, x = np.ogrid[first : first + DAY, :SIDE, :SIDE]
        true = np.sin(hour / 8 + x / 15) * np.cos(y / 20)
        grid["true"][first : first + DAY] = true
        grid["noisy"][first : first + DAY] = rng.normal(true, 0.5)
    return grid


def train(grid: dict[str, zarr.Array]) -> keras.Model:
    """Returns a denoiser, which takes the hours of a patch as its channels."""
    model = keras.Sequential(
        [
            keras.Input(SIZE),
            keras.layers.Permute((2, 3, 1)),
            keras.layers.Conv2D(SIZE[0], 3, padding="same"),
            keras.layers.Permute((3, 1, 2)),
        ]
    )
    model.compile(keras.optimizers.Adam(0.02), "mse")
    patches = tfs.patches(grid, SIZE, shift=(4, 24, 24), memory=MEMORY)
    batches = patches.shuffled().batch(16)
    pairs = batches.map(lambda patch: (patch["noisy"], patch["true"]))
    model.fit(pairs, shuffle=False, verbose=0)
    return model


def predict(model: keras.Model, noisy: zarr.Array, out: zarr.Array) -> None:
    """Blends overlapping predictions, and writes each chunk once it is finished."""
    tiles = tfs.patches(noisy, SIZE, shift=(4, 24, 24), cover=True, memory=MEMORY)
    tiles.stitch(map(model, tiles.batch(64)), weights="gaussian", out=out)


def main() -> None:
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        grid = write_store(folder)
        prediction = new_array(folder / "prediction")
        predict(train(grid), grid["noisy"], prediction)
        for title, array in {"sensor": grid["noisy"], "model": prediction}.items():
            error = np.abs(array[-DAY:] - grid["true"][-DAY:]).mean()
            print(f"Error of the {title} on the last day: {error:.2f}")


if __name__ == "__main__":
    main()
