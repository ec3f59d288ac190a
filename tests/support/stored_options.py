"""Pipelines with `with_options` before `batch`, and their checkpoints at each position.

Version 0.1.0 wrote the sample, with TensorFlow's own `batch`. Never rewrite it.
"""

import json

import numpy as np

import tf_sliding as tfs
from support import ROOT, pipelines, saved_state
from support.elements import Dataset, outcomes, with_options

SAMPLE = ROOT / "tests" / "stored" / "batch_after_options.npz"

# The table has a short last batch, and the patches have none.
_WINDOWS = {
    "table": lambda: tfs.from_table(np.arange(6), tfs.at(..., [0, 1])).shuffled(1),
    "patches": lambda: tfs.patches(np.arange(7), (2,)).shuffled(1),
    "stream": lambda: Dataset.range(7).apply(
        pipelines.slide(3, shuffle_rows=5, seed=1)
    ),
}
NAMES = [*_WINDOWS, "symbolic"]


def make(name):
    windows = _WINDOWS["table" if name == "symbolic" else name]()
    return with_options(windows, name == "symbolic", optimize=False).batch(3).repeat(2)


def write():
    sample = {}
    for name in NAMES:
        batches = outcomes(make(name))
        sample[name] = json.dumps(batches)
        iterator = iter(make(name))
        for position in range(len(batches) + 2):
            state = saved_state.save(iterator)
            sample[f"{name} {position}"] = np.frombuffer(state, np.uint8)
            outcomes(iterator, 1)
    with SAMPLE.open("xb") as file:
        np.savez_compressed(file, **sample)


if __name__ == "__main__":
    write()
