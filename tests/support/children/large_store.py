"""Reads a Zarr array of twenty times `memory`, under a cap that it would not fit."""

import json
import resource
import sys

import zarr

import tf_sliding as tfs
from support.children.memory import peak_of, resident

MEMORY = 24 * 2**20


def counts(steps):
    # Chunks that were never written cost no disk, and are as large once read.
    array = zarr.create_array(
        f"{sys.argv[1]}/{steps}",
        shape=(steps, 512, 512),
        chunks=(16, 128, 128),
        dtype="f4",
        fill_value=1,
    )
    patches = tfs.patches(array, (4, 32, 32), shift=(8, 64, 64), memory=MEMORY)
    found["patches"] = len(patches)
    found["counts"] = [
        sum(int(batch[:, 0, 0, 0].sum()) for batch in batches)
        for batches in (
            patches.shuffled().batch(64).as_numpy_iterator(),
            patches.numpy_batches(64),
        )
    ]


found = {"memory": MEMORY}
counts(64)  # Starts the threads, before memory is scarce.
cap = int(resident("VmData") * 2**20) + 10 * MEMORY
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
found["growth"] = peak_of(lambda: counts(20 * MEMORY // 2**20)) * 2**20
print(json.dumps(found))
