"""Recognises lazy arrays, finds their chunks, and reads boxes of them."""

import functools
import math
import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from narwhals.dependencies import is_into_series

from tf_sliding._data.columns.column import Array

# h5py and netCDF4 must not be used from two threads at once.
LOCK = threading.RLock()
# A child has no reading thread that could release it.
os.register_at_fork(
    before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
)

_SLAB_BYTES = 2**24


def is_lazy(value: Any) -> bool:
    """Returns whether `value` can be sliced, and may not be in memory."""
    # The arrays of PyTorch and JAX have `__dlpack__`.
    in_memory = isinstance(value, np.generic) or hasattr(value, "__dlpack__")
    if in_memory or tf.is_tensor(value) or is_into_series(value):
        return False
    can_slice = hasattr(value, "dtype") and hasattr(value, "__getitem__")
    return can_slice and len(getattr(value, "shape", ())) > 0


def chunks_of(array: Any) -> tuple[int, ...]:
    """Returns the shape of the chunks, or ones if there are none."""
    if hasattr(array, "chunking"):  # netCDF4
        chunks = array.chunking()
    elif hasattr(array, "chunk_layout"):  # TensorStore
        chunks = array.chunk_layout.read_chunk.shape
    else:
        chunks = getattr(array, "chunks", None)
    if not isinstance(chunks, list | tuple):
        return (1,) * len(array.shape)
    # dask lists every chunk.
    return tuple(max(1, int(np.max(n or 1))) for n in chunks)


def unmasked(values: Any, name: str) -> Array:
    """Returns an array with NaN for masked values."""
    if not np.ma.is_masked(values):
        return np.asarray(values)
    if values.dtype.kind not in "fc":
        raise ValueError(
            f"There are masked values in {name}, and {values.dtype} has no NaN. "
            "Pass array.astype('float32') for NaN, or fill them: array.filled(0)"
        )
    return np.asarray(np.ma.filled(values, np.nan))


class LazyArray:
    """The user's `array`, which messages call `name`."""

    def __init__(self, array: Any, name: str) -> None:
        self.array, self.name = array, name
        with LOCK:
            self.shape = tuple(map(int, array.shape))
            self.chunks = chunks_of(array)
            # A scaled array's own `dtype` may be that of its packed integers.
            nothing = np.asarray(array[(slice(0, 0),) * len(self.shape)])
        self.dtype = nothing.dtype.newbyteorder("=")
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize

    def read(self, box: tuple[slice, ...]) -> Array:
        """Returns the values in `box`, which may leave out the last axes."""
        with LOCK:
            values = np.asanyarray(self.array[box])
        # The kernel trusts this shape.
        lengths = (each.stop - each.start for each in box)
        if values.shape != (wanted := (*lengths, *self.shape[len(box) :])):
            raise ValueError(
                f"A slice of {self.name} has shape {values.shape}, and not {wanted}. "
                "If the array has changed, call `patches` again."
            )
        values = unmasked(values, self.name)
        return values.astype(self.dtype, order="C", casting="safe", copy=False)

    def slab(self, row: int) -> Array:
        """Returns `slab_rows` rows from `row` on, or as many as there are."""
        return self.read((slice(row, min(row + self.slab_rows, self.shape[0])),))

    @functools.cached_property
    def slab_rows(self) -> int:
        """A good length to read along the first axis, in whole chunks."""
        layer = self.chunks[0] * math.prod(self.shape[1:]) * self.dtype.itemsize
        return self.chunks[0] * max(1, _SLAB_BYTES // max(1, layer))


class Rows:
    """Serves short slices of the first axis from a `cached` `LazyArray.slab`."""

    def __init__(self, lazy: LazyArray, cached: Callable[..., Array]) -> None:
        self.shape, self.dtype = lazy.shape, lazy.dtype
        self._step, self._slab = lazy.slab_rows, functools.partial(cached, lazy)

    def __getitem__(self, rows: slice) -> Array:
        firsts = range(rows.start - rows.start % self._step, rows.stop, self._step)
        return np.concatenate(
            [self._slab(i)[max(0, rows.start - i) : rows.stop - i] for i in firsts]
        )
