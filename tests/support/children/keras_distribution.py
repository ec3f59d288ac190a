"""One of two JAX processes. Prints how many steps `fit` takes, or its refusal."""

import json
import sys

import jax
import numpy as np

port, index = sys.argv[1], int(sys.argv[2])
jax.distributed.initialize(f"localhost:{port}", 2, index)

import keras  # noqa: E402

import tf_sliding as tfs  # noqa: E402
from support.elements import stock_batch  # noqa: E402

keras.utils.set_random_seed(0)
keras.distribution.set_distribution(keras.distribution.DataParallel())
windows = tfs.from_table(
    np.arange(31, dtype=np.float32), (tfs.at(..., range(3)), tfs.at(..., [3]))
).shuffled(seed=1)


def steps(batches):
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(1)])
    model.compile("adam", "mse")
    try:
        model.fit(batches, shuffle=False, verbose=0)
    except ValueError as error:
        return str(error)
    return int(model.optimizer.iterations)


found = [windows.batch(8), windows.batch(8, True), stock_batch(windows, 4)]
print(json.dumps([steps(batches) for batches in found]), flush=True)
