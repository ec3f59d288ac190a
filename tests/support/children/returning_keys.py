"""Windows rows of several keys, so that the test can read the kernel's log."""

import sys

import numpy as np

import tf_sliding as tfs
from support.elements import Dataset

rows = np.arange(600)
for name, (keys, open_keys, start) in {
    "enough open keys": (3, 3, None),
    "one key too many": (3, 2, None),
    "far too many": (100, 4, None),
    "each turn starts anew": (3, 2, 1),
    "keys are reused": (3, 1, None),
}.items():
    print(f"case {name}", file=sys.stderr, flush=True)
    slide = tfs.windows(tfs.at(0, [0, 1]), key=0, start=start, open_keys=open_keys)
    log = Dataset.from_tensor_slices((rows // 2 % keys, rows % 2 == 0))
    list(log.apply(slide).batch(1000).repeat(2))
