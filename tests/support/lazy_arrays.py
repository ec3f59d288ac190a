"""A lazy array that counts what is read of it."""

import threading
import time
import weakref

import numpy as np


class Chunked:
    """`decodes` counts for each chunk, and `peak` is the most bytes alive at once."""

    def __init__(self, values, chunks=None, on_read=None):
        self._values, self._on_read = values, on_read
        self.shape, self.dtype, self.chunks = values.shape, values.dtype, chunks
        self._chunks = chunks or (1,) * values.ndim
        self.decodes = np.zeros(-(-np.array(self.shape) // self._chunks), int)
        self._alive, self.peak = weakref.WeakValueDictionary(), 0

    @property
    def held(self):
        return sum(each.nbytes for each in list(self._alive.values()))

    def __getitem__(self, box):
        values = self._values[box].copy()
        if values.size:
            if self._on_read:
                self._on_read()
            touched = (
                slice(each.start // n, -(-each.stop // n))
                for each, n in zip(box, self._chunks, strict=False)
            )
            self.decodes[tuple(touched)] += 1
            self._alive[id(values)] = values
            self.peak = max(self.peak, self.held)
        return values


def reading_threads():
    return [each for each in threading.enumerate() if each.name == "tf_sliding"]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
