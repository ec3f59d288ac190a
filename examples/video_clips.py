"""Clips from TFRecords of video frames: a TensorFlow 1 program, then today's way.

The videos are synthetic: a bright square that drifts across the frame, at a height
that is the video's label.
"""

import pathlib
import tempfile
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from tf_sliding import sliding  # Was: from tensorflow.contrib.data.python.ops ...

VIDEO_LENGTHS = [20, 15, 31, 12]


def make_frame(video: int, index: int) -> np.ndarray:
    frame = np.zeros((256, 256, 1), np.uint8)
    top, left = 10 + 50 * video, 6 * index
    frame[top : top + 48, left : left + 48] = 255
    return frame


def write_videos(folder: pathlib.Path) -> str:
    path = str(folder / "videos.tfrecord")
    with tf.io.TFRecordWriter(path) as writer:
        for video, length in enumerate(VIDEO_LENGTHS):
            for index in range(length):
                example = tf.train.Example()
                example.features.feature["video"].int64_list.value.append(video)
                example.features.feature["image"].bytes_list.value.append(
                    make_frame(video, index).tobytes()
                )
                writer.write(example.SerializeToString())
    return path


def parse(record: tf.Tensor) -> dict[str, tf.Tensor]:
    features = {
        "video": tf.io.FixedLenFeature([], tf.int64),
        "image": tf.io.FixedLenFeature([], tf.string),
    }
    row = tf.io.parse_single_example(record, features)
    pixels = tf.reshape(tf.io.decode_raw(row["image"], tf.uint8), [256, 256, 1])
    return {"video": row["video"], "image": tf.cast(pixels, tf.float32) / 255}


def tensorflow_1_batches(path: str) -> list[np.ndarray]:
    """Runs the old program. It knows no videos, so some clips join two."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        file_name = v1.placeholder(tf.string, [])
        dataset = v1.data.TFRecordDataset(file_name).map(lambda r: parse(r)["image"])
        dataset = dataset.apply(sliding.sliding_window_batch(6, stride=6))
        dataset = dataset.batch(4, drop_remainder=True).shuffle(500).repeat(2)
        iterator = v1.data.make_initializable_iterator(dataset)
        next_batch = iterator.get_next()

        session.run(iterator.initializer, {file_name: path})
        batches = []
        while True:
            try:
                batches.append(session.run(next_batch))
            except tf.errors.OutOfRangeError:
                return batches


def clips(path: str, shuffle_rows: int | None = None) -> tf.data.Dataset:
    """Returns four frames and the two that follow, all of one video."""
    select = (tfs.at("image", range(-3, 1)), tfs.at("image", [1, 2]))
    frames = tf.data.TFRecordDataset(path).map(parse, tf.data.AUTOTUNE)
    return frames.apply(tfs.windows(select, key="video", shuffle_rows=shuffle_rows))


def labelled_clips() -> tf.data.Dataset:
    """Returns clips of whole videos, each with its video's one label."""

    def videos() -> Iterator[dict[str, object]]:
        for video, length in enumerate(VIDEO_LENGTHS):
            frames = np.stack([make_frame(video, i) for i in range(length)])
            yield {"frames": frames, "label": video}

    spec = {
        "frames": tf.TensorSpec([None, 256, 256, 1], tf.uint8),
        "label": tf.TensorSpec([], tf.int64),
    }
    select = (tfs.at("frames", range(6)), tfs.static("label"))
    slide = tfs.windows(select, shift=3, chunked="runs", shuffle_rows=100)
    return tf.data.Dataset.from_generator(videos, output_signature=spec).apply(slide)


def build_model() -> keras.Model:
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((4, 256, 256, 1)),
            layers.AveragePooling3D((1, 8, 8)),
            layers.ConvLSTM2D(8, 3, padding="same"),
            layers.Conv2D(2, 3, padding="same", activation="sigmoid"),
            layers.UpSampling2D(8),
            layers.Permute((3, 1, 2)),
            layers.Reshape((2, 256, 256, 1)),
        ]
    )
    model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy")
    return model


def main() -> None:
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        path = write_videos(pathlib.Path(folder))
        print(f"Wrote {len(VIDEO_LENGTHS)} synthetic videos.")
        batches = tensorflow_1_batches(path)
        print(f"TensorFlow 1: {len(batches)} batches of shape {batches[0].shape}")

        model = build_model()
        for step, (frames, following) in enumerate(
            clips(path, shuffle_rows=64).batch(4).take(8)
        ):
            loss = model.train_on_batch(frames, following)
            print(f"Step {step}: {frames.shape} -> {following.shape}, loss {loss:.3f}")

    frames, labels = next(iter(labelled_clips().batch(8)))
    print(f"Labelled clips of shape {frames.shape}: {labels.numpy()}")


if __name__ == "__main__":
    main()
