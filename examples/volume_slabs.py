"""One slab for every slice of CT volumes of different depths.

The NIfTI files are synthetic: a dense ball in noisy soft tissue.
"""

import pathlib
import tempfile
from collections.abc import Iterator

import nibabel
import numpy as np
import tensorflow as tf

import tf_sliding as tfs

DEPTHS = [9, 1, 16]
SIDE = 48
HOUNSFIELD_RANGE = (-200, 400)


def write_volumes(folder: pathlib.Path) -> None:
    rng = np.random.default_rng(0)
    for index, depth in enumerate(DEPTHS):
        x, y, z = np.ogrid[:SIDE, :SIDE, :depth]
        ball = (x - 20) ** 2 + (y - 26) ** 2 + (3 * (z - depth // 2)) ** 2 < 150
        scan = rng.normal(np.where(ball, 400, -100), 200).astype(np.int16)
        for kind, voxels in {"scan": scan, "label": ball.astype(np.uint8)}.items():
            nibabel.save(
                nibabel.Nifti1Image(voxels, np.eye(4)),
                folder / f"{kind}_{index}.nii.gz",
            )


def read_volumes(folder: pathlib.Path) -> Iterator[dict[str, np.ndarray]]:
    """Yields each volume with its slices along the first axis."""
    for index in range(len(DEPTHS)):
        scan, label = (
            np.moveaxis(
                nibabel.load(folder / f"{kind}_{index}.nii.gz").get_fdata(), -1, 0
            )
            for kind in ("scan", "label")
        )
        yield {
            "scan": np.clip(scan, *HOUNSFIELD_RANGE),
            "label": label,
            "volume": np.full(len(scan), index),
        }


def slabs(folder: pathlib.Path) -> tf.data.Dataset:
    """Returns each slice between its neighbours, with its label and its volume."""
    signature = {
        "scan": tf.TensorSpec([None, SIDE, SIDE], tf.float32),
        "label": tf.TensorSpec([None, SIDE, SIDE], tf.uint8),
        "volume": tf.TensorSpec([None], tf.int64),
    }
    volumes = tf.data.Dataset.from_generator(
        lambda: read_volumes(folder), output_signature=signature
    )
    select = (
        tfs.at("scan", [-1, 0, 1], pad="edge"),
        tfs.at("label", 0),
        tfs.at("volume", 0),
    )
    return volumes.apply(tfs.windows(select, chunked="runs"))


def segment(slab_batch: tf.Tensor) -> tf.Tensor:
    """Stands in for a network: smooths across each slab, and takes a threshold."""
    smooth = tf.nn.avg_pool2d(
        tf.reduce_mean(slab_batch, axis=1)[..., None], 3, 1, "SAME"
    )
    return smooth[..., 0] > 130


def predict_volumes(folder: pathlib.Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns each volume's prediction and label, stacked back as in the files."""
    batches = (
        slabs(folder)
        .batch(8)
        .map(lambda slab, label, volume: (segment(slab), label, volume))
    )
    predictions, labels, volumes = map(np.concatenate, zip(*batches, strict=True))
    return [
        (
            np.moveaxis(predictions[volumes == index], 0, -1),
            np.moveaxis(labels[volumes == index], 0, -1),
        )
        for index in np.unique(volumes)
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_volumes(pathlib.Path(folder))
        print(f"Wrote synthetic volumes of depths {DEPTHS}.")
        for prediction, label in predict_volumes(pathlib.Path(folder)):
            dice = 2 * (prediction & label).sum() / (prediction.sum() + label.sum())
            print(
                f"Predicted a volume of shape {prediction.shape}, Dice score {dice:.2f}"
            )


if __name__ == "__main__":
    main()
