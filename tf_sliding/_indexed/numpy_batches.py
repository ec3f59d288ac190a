"""Hands batches to Python with no TensorFlow op for each.

The kernel's reader writes straight into NumPy arrays. One call of it fetches many
small batches, and the user gets views of that fetch.
"""

import ctypes
import functools
import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._runtime import loader, tf_private
from tf_sliding._runtime.op_inputs import Array

# A call costs little beside this much. With more, less would stay in the cache.
_FETCH_BYTES = 2**21
# Tiny batches gain nothing from more.
_MOST_BATCHES_PER_FETCH = 1024
# One being written, one that the user holds, and one that a framework still reads.
_KEPT_BUFFERS = 3
_ALIGNMENT = 64


class _FetchCall(ctypes.Structure):
    """`FetchCall` of cc/kernels/indexed/direct_reader_op.cc."""

    _fields_ = (
        ("reader", ctypes.c_void_p),
        ("outputs", ctypes.c_void_p),
        ("message", ctypes.c_char * 8192),
    )


def read(windows: tf.data.Dataset, size: int, drop_remainder: bool) -> Iterator[Any]:
    """Returns a new epoch of `windows`, which is a table or patches, in batches."""
    specs = tf_private.flatten(windows.element_spec)
    # Only TensorFlow can hand over text, or reach a dataset on another host.
    if any(s.dtype == tf.string for s in specs) or not tf_private.is_local(windows):
        batches = windows.batch(size, drop_remainder).as_numpy_iterator()
        return map(functools.partial(tf_private.map_structure, np.array), batches)
    return _Batches(windows, size, drop_remainder)


class _Batches(Iterator[Any]):
    """Cuts fetches into batches. As with a dataset, it goes on after an error."""

    def __init__(self, windows: tf.data.Dataset, size: int, drop: bool) -> None:
        self._specs = tf_private.flatten(windows.element_spec)
        self._size = size
        window_bytes = sum(map(_bytes_of, self._specs))
        batches = _FETCH_BYTES // max(1, size * window_bytes)
        fetch_size = size * min(max(batches, 1), _MOST_BATCHES_PER_FETCH)
        self._owner, address, length = tf_private.open_reader(
            windows, size, fetch_size, drop
        )
        self._capacity = min(fetch_size, length)
        self._call = _FetchCall(address)
        fetch = loader.functions()["TfSlidingFetch"]
        fetch.restype = ctypes.c_int64
        self._fetches = iter(functools.partial(fetch, ctypes.byref(self._call)), None)
        # A buffer that is filled but not yet cut, if any, and its number of windows.
        self._pending: list[tuple[_Buffer, int]] = []
        self._pack = _packer(windows.element_spec, itertools.count())
        self._buffers: list[_Buffer] = []
        self._ready: Iterator[Any] = iter(())
        self._lock = threading.Lock()

    def __next__(self) -> Any:
        while True:
            ready = self._ready
            for batch in ready:
                return batch
            with self._lock:
                # Another thread may have fetched while this one waited.
                if self._ready is ready:
                    self._refill()

    def _refill(self) -> None:
        """Makes the next batches ready. It can be called again after Ctrl-C."""
        if not self._pending:
            buffer = self._unused_buffer()
            self._call.outputs = buffer.address
            # One call fetches and stores, since an interrupt may follow any call.
            self._pending.extend(zip([buffer], self._fetches, strict=False))
        buffer, count = self._pending[0]
        if count < 0:
            message = self._call.message.decode(errors="replace")
            error = tf_private.error_of(-count, message)
            self._pending = []
            raise error
        if count == 0:
            self._buffers, self._pending, self._capacity = [], [], 0
            raise StopIteration
        parts = [_cut(array, count, self._size) for array in buffer.arrays]
        # Packing may run Python code, as a named tuple's does. So it is done here,
        # where no other thread can take a leaf from the middle of a batch.
        self._ready, self._pending = iter(list(self._pack(parts))), []

    def _unused_buffer(self) -> "_Buffer":
        for buffer in self._buffers:
            if buffer.is_unused():
                return buffer
        del self._buffers[: 1 - _KEPT_BUFFERS]
        self._buffers.append(_Buffer(self._specs, self._capacity))
        return self._buffers[-1]


class _Buffer:
    """The arrays of one fetch. Reusing them spares the system's work for new memory."""

    def __init__(self, specs: list[tf.TensorSpec], capacity: int) -> None:
        sizes = [capacity * _bytes_of(spec) for spec in specs]
        try:
            self._blocks = [np.empty(size + _ALIGNMENT, np.uint8) for size in sizes]
        except (MemoryError, ValueError) as error:
            raise tf.errors.ResourceExhaustedError(
                None, None, f"Out of memory for {sum(sizes)} bytes of windows."
            ) from error
        self.arrays: list[Array] = []
        self._outputs = np.empty((len(specs), 2), np.int64)
        for index, spec in enumerate(specs):
            start = self._blocks[index].ctypes.data
            offset = -start % _ALIGNMENT
            shape, dtype = (capacity, *spec.shape), spec.dtype.as_numpy_dtype
            self.arrays.append(np.ndarray(shape, dtype, self._blocks[index], offset))
            self._outputs[index] = start + offset, sizes[index]
        self.address = self._outputs.ctypes.data
        self._owners = self._blocks + self.arrays
        self._own_references = self._references()

    def is_unused(self) -> bool:
        """Returns whether no view is left. Each refers to its array or its block."""
        return self._references() == self._own_references

    def _references(self) -> int:
        return sum(map(sys.getrefcount, self._owners))


def _bytes_of(spec: tf.TensorSpec) -> int:
    return int(spec.shape.num_elements() * spec.dtype.size)


def _cut(array: Array, count: int, size: int) -> Iterator[Array]:
    """Returns the batches among the first `count` windows, each as a new view."""
    if count <= size:
        return iter((array[:count],))
    batches, rest = divmod(count, size)
    whole: Iterable[Array] = array[: count - rest].reshape(
        batches, size, *array.shape[1:]
    )
    return (
        itertools.chain(whole, [array[count - rest : count]]) if rest else iter(whole)
    )


_Packer = Callable[[list[Iterator[Array]]], Iterator[Any]]


def _packer(nest: Any, leaves: Iterator[int]) -> _Packer:
    """Returns a function from an iterator for each leaf to an iterator of nests.

    That iterator avoids Python code, which would take longer than a small batch.
    """
    if not isinstance(nest, Mapping | tuple):
        index = next(leaves)
        return lambda parts: parts[index]
    if not nest:
        return lambda parts: itertools.repeat(nest)
    if isinstance(nest, Mapping):
        # tf.data numbers the leaves of a dict in the order of its sorted keys.
        by_key = {key: _packer(nest[key], leaves) for key in sorted(nest)}
        values, keys = _zipper([by_key[key] for key in nest]), tuple(nest)
        return lambda parts: map(
            type(nest), map(zip, itertools.repeat(keys), values(parts))
        )
    values = _zipper([_packer(each, leaves) for each in nest])
    if hasattr(nest, "_fields"):
        return lambda parts: itertools.starmap(type(nest), values(parts))
    return values


def _zipper(packers: list[_Packer]) -> _Packer:
    return lambda parts: zip(*[pack(parts) for pack in packers], strict=False)
