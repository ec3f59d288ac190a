"""Reads a model's outputs batch by batch, and checks the array for the result."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np

from tf_sliding._indexed.stitching.overlap import Written
from tf_sliding._runtime.op_inputs import Array

# An endless input must not be counted to its end.
_MOST_SURPLUS = 1000


def batches(outputs: Any, num_windows: int, written: Written) -> Iterator[Array]:
    """Yields arrays that together have one entry for each window, or else raises."""
    is_one_array = hasattr(outputs, "__array__")
    if isinstance(outputs, Mapping | str | bytes) or not (
        is_one_array or isinstance(outputs, Iterable)
    ):
        raise TypeError(
            "`outputs` must be one array, or an iterable of its batches, but got a "
            f"{type(outputs).__name__}. Stitch each output of a model by itself."
        )
    # A later batch could be overwritten before its turn.
    for batch in outputs if isinstance(outputs, list | tuple) else ():
        written.check(batch)
    count = 0
    for batch in map(_as_array, [outputs] if is_one_array else outputs):
        written.check(batch)
        count += len(batch)
        if count > 2 * num_windows + _MOST_SURPLUS and not is_one_array:
            raise _wrong_count(num_windows, f"at least {count}")
        # A wrong array is refused before anything is written.
        fits = count == num_windows or (count < num_windows and not is_one_array)
        if fits and (len(batch) or not num_windows):
            yield batch
    if count != num_windows:
        raise _wrong_count(num_windows, count)


def result_array(
    out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], of: str, *, stored: bool
) -> Array:
    """Returns `out`, which may be `stored`, if it fits. Makes an array for None."""
    if out is None:
        return np.empty(shape, dtype)
    # What is assigned to an array of dask or xarray never reaches its store.
    is_stored = stored and hasattr(out, "chunks") and not hasattr(out, "compute")
    if not (is_stored or isinstance(out, np.ndarray)):
        kinds = "NumPy, Zarr or h5py" if stored else "NumPy"
        raise TypeError(f"`out` must be a {kinds} array, got a {type(out).__name__}.")
    if (out.shape, out.dtype) != (shape, dtype):
        raise ValueError(
            f"For {of}, the result is {dtype} of shape {shape}, but `out` is "
            f"{out.dtype} of shape {out.shape}."
        )
    if not (is_stored or out.flags.writeable):
        raise ValueError("`out` is read-only. Open a memmap for writing.")
    return cast(Array, out)


def _as_array(batch: Any) -> Array:
    if type(batch) is np.ndarray and batch.ndim:
        return batch
    is_nest = isinstance(batch, tuple) and any(hasattr(x, "__array__") for x in batch)
    if isinstance(batch, Mapping) or is_nest:
        raise TypeError(
            f"A batch of outputs must be one array, but got a {type(batch).__name__} "
            "of them. Stitch each output of a model by itself."
        )
    if np.ma.is_masked(batch):
        raise ValueError("The outputs have masked values. Fill them, as with NaN.")
    array = np.asarray(batch)
    if not array.ndim:
        raise ValueError(
            f"A batch of outputs needs a first axis of windows, but got {batch!r}. A "
            "list holds batches, so pass the outputs of single windows as an array."
        )
    return array


def _wrong_count(num_windows: int, count: object) -> ValueError:
    return ValueError(
        f"There are {num_windows} windows, but {count} outputs. Give one for each "
        "window, in table order, and keep a short last batch."
    )
