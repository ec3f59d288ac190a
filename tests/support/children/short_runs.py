"""Windows rows of several keys, so that the test can read the kernel's log."""

import sys

import numpy as np

import tf_sliding as tfs
from support.elements import Dataset

for name, keys in {
    "in turns": np.append(np.zeros(9), np.arange(6000) // 2 % 3 + 1),
    "at random": np.random.default_rng(0).integers(0, 3, 4000),
    "a few short": np.repeat(np.arange(3000), np.arange(3000) % 3 * 2 + 2),
    "all short": [1, 1, 1, 2],
    "some long": [1, 2, 2, 2, 2, 3],
}.items():
    print(f"case {name}", file=sys.stderr, flush=True)
    slide = tfs.windows(tfs.at(..., range(4), pad=0), key=...)
    list(Dataset.from_tensor_slices(keys).apply(slide).batch(1000).repeat(2))

for name, open_keys in {"enough open keys": 3, "one key too many": 2}.items():
    print(f"case {name}", file=sys.stderr, flush=True)
    slide = tfs.windows(tfs.at(..., [0, 1]), key=..., open_keys=open_keys)
    list(
        Dataset.from_tensor_slices(np.arange(600) // 2 % 3)
        .apply(slide)
        .batch(1000)
        .repeat(2)
    )
