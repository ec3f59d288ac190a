"""Writes the result of `stitch` into a Zarr or h5py array."""

import gc
import math
import os
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array
from tf_sliding._patches.lazy import arrays

# A slab that is one chunk thick may be the whole result.
_MOST_BYTES = 2**28


class SlabWriter:
    """Takes finished lines of `axes[0]` in order, and writes whole chunks of them."""

    def __init__(self, out: Any, axes: tuple[int, ...]) -> None:
        self._out, self._axis = out, axes[0]
        shape = list(out.shape)
        chunk = (getattr(out, "shards", None) or out.chunks or shape)[self._axis]
        shape[self._axis] = 1
        fitting = _MOST_BYTES // max(1, math.prod(shape) * out.dtype.itemsize)
        shape[self._axis] = max(1, min(chunk, fitting))
        self._slab = np.empty(shape, out.dtype)
        self._lines = np.moveaxis(self._slab, axes, range(len(axes)))
        self.shape = self._lines.shape

    def __setitem__(self, place: slice, lines: Array) -> None:
        before, thickness = (slice(None),) * self._axis, len(self._lines)
        for first in range(place.start // thickness * thickness, place.stop, thickness):
            begin, end = max(first, place.start), min(first + thickness, place.stop)
            part = lines[begin - place.start : end - place.start]
            self._lines[begin - first : end - first] = part
            if end in (first + thickness, self._out.shape[self._axis]):
                with arrays.LOCK:
                    self._out[*before, first:end] = self._slab[*before, : end - first]


def refuse_overlap(outs: list[Any], sources: list[Any]) -> None:
    """Raises if a stored array is written twice, or both read and written."""
    written = [key for out in outs for key in _stored_in([out])]
    if len(set(written)) < len(written) or (
        written and _stored_in(sources) & {*written}
    ):
        raise ValueError(
            "`out` is an array that the patches are read from, or the `out` of "
            "another item, so values would be destroyed. Pass a new array."
        )


def _stored_in(wrappers: list[Any]) -> set[object]:
    """Returns a key for each Zarr or h5py array, which all its handles share."""
    keys: set[object] = set()
    left, seen = list(wrappers), set()
    while left:
        library = type(each := left.pop()).__module__.partition(".")[0]
        if library == "h5py":
            keys.add(hash(each))  # Of the file, and the address in it.
        elif library == "zarr" and hasattr(each, "store_path"):
            keys.add(os.path.realpath(str(each.store_path).removeprefix("file://")))
        # xarray and dask do not say what they read, but they refer to it.
        elif id(each) not in seen and (
            library in ("xarray", "dask", "tf_sliding") or type(each) in (dict, tuple)
        ):
            seen.add(id(each))
            left += gc.get_referents(each)
    return keys
