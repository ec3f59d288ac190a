"""Reads files and checkpoints under `faults.c`, and prints how each try ended."""

import ctypes
import itertools
import json
import mmap
import pathlib
import re
import sys

import numpy as np
import pyarrow as pa
import tensorflow as tf

import tf_sliding as tfs
from support import pipelines, saved_state
from support.elements import read, with_options

FOLDER = pathlib.Path(sys.argv[1])
FAULTS = ctypes.CDLL(str(FOLDER / "faults.so"))
ALLOCATIONS = ctypes.c_long.in_dll(FAULTS, "allocations")
FAILING = ctypes.c_long.in_dll(FAULTS, "failing_allocation")
NEVER = 2**40


def on_an_odd_file_system():
    arrays = [FOLDER / "a.npy", FOLDER / "b.npy"]
    for value, path in enumerate(arrays):
        np.save(path, [value])
    table = pa.table({"v": [7]})
    with pa.ipc.new_file(FOLDER / "c.arrow", table.schema) as writer:
        writer.write_table(table)
    is_odd = ctypes.c_int.in_dll(FAULTS, "odd_file_system")
    is_odd.value = 1
    found = read(tfs.from_files(arrays, tfs.at(..., 0)))
    found += read(tfs.from_files(FOLDER / "c.arrow", tfs.at("v", 0)))
    is_odd.value = 0
    return found


def announcements(windows, waits):
    """Returns the rows that each window reads, and those announced for it."""
    rows, found = [], []

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)
    def note(begin, size):
        pages = range(begin, begin + size, mmap.PAGESIZE)
        rows.extend(ctypes.c_int64.from_address(page).value for page in pages)

    listener = ctypes.c_void_p.in_dll(FAULTS, "on_announcement")
    listener.value = ctypes.cast(note, ctypes.c_void_p).value
    for index, window in enumerate(with_options(windows, optimize=False)):
        found.append([np.unique(window).tolist(), sorted(rows)])
        rows.clear()
        ctypes.c_long.in_dll(FAULTS, "major_faults").value += index in waits
    listener.value = None
    return found


def on_a_cold_disk():
    # Each row is a page that is filled with the row's number.
    shape = (50, mmap.PAGESIZE // 8)
    files = [np.memmap(FOLDER / f"{i}", np.int64, "w+", shape=shape) for i in range(4)]
    for index, file in enumerate(files):
        file[:] = 50 * index + np.arange(50)[:, None]
        file.flush()
    dense = tfs.from_files(files, tfs.at(..., range(-1, 2), pad="edge"))
    sparse = tfs.from_files(files, tfs.at(..., [0, 40]))
    always = range(200)
    return {
        "cold": announcements(dense.shuffled(1, epoch=0), always),
        "warm": announcements(dense.shuffled(1, epoch=0), []),
        "one wait": announcements(dense.shuffled(1, epoch=0), [40]),
        "in order": announcements(dense, always),
        "sparse": announcements(sparse.shuffled(1, epoch=0), always),
    }


def attempt(work, failing):
    """Returns how `work` ends if that allocation fails, and how many it made."""
    ALLOCATIONS.value, FAILING.value = 0, failing
    try:
        work()
        return "done", ALLOCATIONS.value
    except tf.errors.OpError as error:
        return type(error).__name__, ALLOCATIONS.value
    finally:
        FAILING.value = -1


def sweep(work, first):
    """Fails each allocation in turn, from `first` on, and returns the errors."""
    ends = (attempt(work, number)[0] for number in itertools.count(first))
    return sorted(set(itertools.takewhile(lambda end: end != "done", ends)))


def out_of_memory(dataset):
    iterator = iter(dataset)
    next(iterator)
    ends = {"save": sweep(lambda: saved_state.save(iterator), 0)}
    state = saved_state.save(iterator)

    def restore():
        tf.raw_ops.DeserializeIterator(
            resource_handle=iterator._iterator_resource,
            serialized=tf.io.parse_tensor(state, tf.variant),
        )

    # TensorFlow lets a constructor report nothing. Those allocations come first.
    starting = attempt(lambda: iter(dataset), NEVER)[1]
    ends["start"] = sweep(lambda: iter(dataset), starting - 1)
    ends["restore"] = sweep(restore, starting)
    return ends


tfs.load()
maps = pathlib.Path("/proc/self/maps").read_text()
code = re.search(r"^(\w+)-(\w+) r-x.*/tf_sliding[^/]*\.so$", maps, re.M)
for name, address in zip(("begin", "end"), code.groups(), strict=True):
    ctypes.c_void_p.in_dll(FAULTS, f"library_{name}").value = int(address, 16)
results = {"odd file system": on_an_odd_file_system(), "disk": on_a_cold_disk()}
for name, dataset in [
    ("table", pipelines.sampled()),
    ("stream", pipelines.in_turns(shuffle_rows=5)),
]:
    results[name] = out_of_memory(with_options(dataset, optimize=False))
print(json.dumps(results))
