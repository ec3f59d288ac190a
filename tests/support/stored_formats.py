"""The pipelines whose checkpoints, graphs and SavedModels are kept in `stored`.

In `tests`, `python -m support.stored_formats FOLDER` adds the samples that `FOLDERS`
lists for it. Never rewrite a folder that exists: every later release must open it.
"""

import contextlib
import json
import sys

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support import ROOT, pipelines
from support.elements import Dataset, outcomes, stock_batch, with_options
from support.pipelines import (
    KEYED,
    PADDED,
    RUNS,
    chosen,
    in_turns,
    labelled,
    recent,
    sampled,
)

STORED = ROOT / "tests" / "stored"
SAVED_AFTER = 2
_FLAGS = np.arange(20) % 7 > 0

_MAKERS = {
    "plain": lambda: Dataset.range(20).apply(tfs.sliding_window_batch(3, 2, None, 2)),
    "stream": lambda: (
        Dataset.from_tensors(KEYED)
        .apply(tfs.windows(PADDED, chunked=True, **RUNS))
        .batch(2)
    ),
    "table": lambda: (
        tfs.from_table(KEYED, PADDED, **RUNS).shuffled(1).batch(5).repeat(2)
    ),
    # A large table is shuffled with fewer rounds than a small one.
    "large_table": lambda: (
        tfs.from_table(np.arange(5000).astype(np.int8), tfs.at(..., 0))
        .shuffled(-1)
        .batch(8)
        .take(6)
    ),
    "chosen": lambda: chosen().shuffled(1, epoch=3).batch(3).repeat(2),
    "sampled": lambda: sampled().batch(2).repeat(2),
    "nested": lambda: stock_batch(chosen().shuffled(1), 3).repeat(2).repeat(2),
    "ties": lambda: Dataset.from_tensor_slices([1, 1, 2, 2, 2, 3]).apply(
        tfs.windows(tfs.at(..., [0, 1]), time=..., allow_ties=True)
    ),
    # This path is absolute, and yet the same wherever the folder is.
    "files": lambda: (
        tfs.from_files(["/proc/self/cwd/rows.npy"] * 2, PADDED, time="t", max_gap=0.1)
        .shuffled(1)
        .batch(3)
    ),
    "shuffled": lambda: (
        Dataset.range(13)
        .apply(tfs.sliding_window_batch(3, shuffle_rows=5, seed=1))
        .batch(2)
        .repeat(2)
    ),
    "open_keys": in_turns,
    "shuffled_keys": lambda: in_turns(shuffle_rows=7),
    "static": lambda: labelled(shuffle_rows=4),
    "lookback": recent,
    "lookback_shuffled": lambda: recent(True, open_keys=2, shuffle_rows=5, seed=1),
    "lookback_table": lambda: recent("table", shift=2, cover=True).shuffled(1),
    "mixed": lambda: pipelines.mixed().repeat(2),
    "endless": pipelines.endless,
    "lanes": pipelines.lanes,
    "checked_files": lambda: (
        tfs.from_files(
            ["/proc/self/cwd/rows.npy"] * 2, tfs.at("v", [0, 1], dtype="int8")
        )
        .part(index=1, count=2)
        .shuffled(1)
    ),
    "patches": lambda: pipelines.tiles().shuffled(1).batch(4).repeat(2),
    "drawn_patches": pipelines.drawn_tiles,
    "mapped_patches": lambda: tfs.patches("/proc/self/cwd/image.npy", (None, 2)),
    "per_file": lambda: tfs.from_files(
        ["/proc/self/cwd/rows.npy"] * 2,
        (tfs.at("v", [0, 1]), tfs.static("label")),
        per_file={"label": ["a", "b"]},
    ).batch(3),
    # Version 0.1.0 wrote these two with `where(targets=_FLAGS)`. They are the calls
    # that the changelog gives for the same windows.
    "labels_from_0": lambda: (
        tfs.from_table(np.arange(20), (tfs.at(..., [-2, -1]), tfs.at(..., range(3))))
        .where(rows=_FLAGS, offsets=range(1, 3))
        .shuffled(1)
    ),
    "only_history": lambda: (
        tfs.from_table(np.arange(20), tfs.at(..., range(-2, 1)))
        .where(anchors=_FLAGS)
        .shuffled(1)
    ),
}
NAMES = list(_MAKERS)
FOLDERS = {
    "format_1": ["plain", "stream", "table", "large_table"],
    "format_1_choices": ["chosen", "sampled", "nested", "ties"],
    "format_1_files": ["files"],
    "format_2": ["shuffled", "open_keys", "shuffled_keys", "static"],
    "format_3": ["lookback", "lookback_shuffled", "lookback_table", "checked_files"],
    "format_3_orders": ["mixed", "endless", "lanes", "per_file"],
    "format_3_patches": ["patches", "drawn_patches", "mapped_patches"],
    "format_3_targets": ["labels_from_0", "only_history"],
}


def make(name):
    # What optimisation adds to a pipeline varies with the release of TensorFlow.
    return with_options(_MAKERS[name](), optimize=False)


def as_json(elements):
    return json.loads(json.dumps(outcomes(elements), default=bytes.decode))


def write(folder):
    folder.mkdir(parents=True)
    module = tf.Module()
    for name in FOLDERS[folder.name]:
        (folder / f"{name}.json").write_text(json.dumps(as_json(make(name))) + "\n")
        (folder / f"{name}.graph").write_bytes(
            make(name)._as_serialized_graph().numpy()
        )
        iterator = iter(make(name))
        outcomes(iterator, SAVED_AFTER)
        tf.train.Checkpoint(iterator=iterator).write(str(folder / name))
        setattr(
            module, name, tf.function(lambda name=name: make(name), input_signature=[])
        )
    tf.saved_model.save(module, str(folder / "saved_model"))


if __name__ == "__main__":
    with contextlib.chdir(STORED):
        write(STORED / sys.argv[1])
