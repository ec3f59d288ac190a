"""Three consecutive frames and the last one's mask, from a moving survey camera.

The PNG files are synthetic: a camera that pans over random terrain.
"""

import pathlib
import tempfile

import numpy as np
import PIL.Image
import tensorflow as tf

import tf_sliding as tfs

# For each sequence: its frames, and their height and width.
SEQUENCES = {"north": (7, 48, 64), "river": (2, 40, 40), "south": (9, 56, 72)}
CROP = 32


def write_survey(folder: pathlib.Path) -> None:
    rng = np.random.default_rng(0)
    for name, (length, height, width) in SEQUENCES.items():
        terrain = rng.integers(0, 248, (height, width + 4 * length, 3), np.uint8)
        (folder / name).mkdir()
        for index in range(length):
            noise = rng.integers(0, 8, (height, width, 3), np.uint8)
            view = terrain[:, 4 * index : 4 * index + width] + noise
            vegetation = (view[..., 1] > 128).astype(np.uint8)
            PIL.Image.fromarray(view).save(folder / name / f"{index:04}.image.png")
            PIL.Image.fromarray(vegetation).save(folder / name / f"{index:04}.mask.png")


def read_png(path: bytes) -> np.ndarray:
    with PIL.Image.open(path.decode()) as image:
        return np.atleast_3d(image)


def decode(row: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """Replaces the paths by pixels, whose shapes TensorFlow cannot know."""
    return row | {
        name: tf.numpy_function(read_png, [row[name]], tf.uint8)
        for name in ("image", "mask")
    }


def augment(frames: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Crops and flips the whole window alike, as one image of ten channels."""
    layers = tf.concat([frames[0], frames[1], frames[2], mask], axis=-1)
    layers = tf.image.random_crop(
        tf.ensure_shape(layers, [None, None, 10]), [CROP, CROP, 10]
    )
    *images, mask = tf.split(
        tf.image.random_flip_left_right(layers), [3, 3, 3, 1], axis=-1
    )
    return tf.stack(images), mask


def examples(folder: pathlib.Path) -> tf.data.Dataset:
    images = sorted(folder.glob("*/*.image.png"))
    files = {
        "sequence": [path.parent.name for path in images],
        "image": [str(path) for path in images],
        "mask": [
            str(path.with_name(path.name.replace("image", "mask"))) for path in images
        ],
    }
    select = (tfs.at("image", [-2, -1, 0]), tfs.at("mask", 0))
    return (
        tf.data.Dataset.from_tensor_slices(files)
        # Decoding comes first, so that each file is read once and not three times.
        .map(decode, tf.data.AUTOTUNE)
        .apply(tfs.windows(select, key="sequence"))
        .map(augment, tf.data.AUTOTUNE)
        .shuffle(64)
        .batch(4)
        .prefetch(tf.data.AUTOTUNE)
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_survey(pathlib.Path(folder))
        print(f"Wrote {len(SEQUENCES)} synthetic sequences.")
        for frames, masks in examples(pathlib.Path(folder)):
            print(f"frames {frames.shape}, masks {masks.shape}")


if __name__ == "__main__":
    main()
