"""Doubles a file of 256 MiB into another, with room for 96 MiB."""

import json
import pathlib
import re
import resource
import sys

import numpy as np

import tf_sliding as tfs
from support.files import sparse_file

ROWS, STEPS = 2**26 + 5, range(1024)
MARKS = {0: 1, ROWS // 2: 2, ROWS - 1: 3}

folder = pathlib.Path(sys.argv[1])
signal = sparse_file(folder / "in.bin", np.float32, ROWS, MARKS)
windows = tfs.from_files(signal, tfs.at(..., STEPS), shift=768, cover=True)
out = np.memmap(folder / "out.bin", np.float32, "w+", shape=ROWS)
batches = windows.batch(256).as_numpy_iterator()
first = next(batches)  # Starts the runtime's threads, whose stacks count.

# This limit is on private memory, and so leaves out the two files.
status = pathlib.Path("/proc/self/status").read_text()
cap = 1024 * int(re.search(r"VmData:\s*(\d+)", status)[1]) + 96 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
found = {}
try:
    np.array(signal)
except MemoryError:
    found["whole copy"] = "MemoryError"


def doubled():
    yield 2 * first
    for batch in batches:
        yield 2 * batch


windows.stitch(doubled(), STEPS, weights="hann", out=out)
print(json.dumps(found | {"marks": out[list(MARKS)].tolist(), "sum": float(out.sum())}))
