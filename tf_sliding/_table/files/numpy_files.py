"""Fields in `.npy` files and in the files behind a `np.memmap`."""

import mmap
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._selection.fields import Field
from tf_sliding._table import clocks, series, source
from tf_sliding._table.columns import Array, Column
from tf_sliding._table.files import stored
from tf_sliding._table.files.stored import Encoding, File, Piece


def from_npy(path: pathlib.Path, field: tuple[Any, ...]) -> Any:
    """Returns the file's one field, or a dict of those of a structured array."""
    try:
        array = np.load(path, mmap_mode="r")
    except (ValueError, OverflowError) as error:
        cure = "It is cut short or damaged, so write or copy it again."
        if "objects" in str(error):
            cure = (
                "Give them one type: "
                "np.save('new.npy', np.load(path, allow_pickle=True).astype('float32'))"
            )
        raise ValueError(f"NumPy cannot map {path} ({error}). {cure}") from error
    return _fields(array, File.at(path, array.offset), array.offset, field)


def from_memmap(array: Array, field: tuple[Any, ...]) -> Any:
    """Returns likewise the fields of a memmap, or of a view of one."""
    whole: Any = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if not isinstance(whole.base, mmap.mmap) or not getattr(whole, "filename", None):
        raise ValueError(
            f"An array of shape {array.shape} is in memory, or in a file with no name. "
            "Use `from_table`, or save it: np.save('rows.npy', array)"
        )
    file = File.at(pathlib.Path(whole.filename), 0)
    if whole.mode == "c":
        raise ValueError(
            f"The memmap of {file.path} is copy-on-write, so it may differ from its "
            "file. Open it with mode='r'."
        )
    if whole.base.size() != file.size:
        raise ValueError(
            f"{file.path} has {file.size} bytes, but the file behind its memmap has "
            f"{whole.base.size()}. It was replaced, so open it again."
        )
    if whole.offset + whole.nbytes > file.size:
        raise ValueError(
            f"{file.path} has {file.size} bytes, too few for its memmap of shape "
            f"{whole.shape}. It was cut short, so write or copy it again."
        )
    position = whole.offset + array.ctypes.data - whole.ctypes.data
    return _fields(array, file, position, field)


def _fields(array: Array, file: File, position: int, field: tuple[Any, ...]) -> Any:
    if array.ndim == 0:
        raise ValueError(f"{file.path} needs an axis of rows, but holds one value.")
    if np.ma.isMaskedArray(array):
        raise ValueError(
            f"The array of {file.path} has a mask, which is not in the file. Save it "
            "with NaN instead: np.save('new.npy', array.filled(np.nan))"
        )
    if (members := array.dtype.fields) is None:
        name = source.name_of(Field(None, path=field))
        return _NumpyField(name, file, np.asarray(array), position)
    return {
        name: _fields(array[name], file, position + members[name][1], (*field, name))
        for name in array.dtype.names or ()
    }


class _NumpyField(stored.StoredField):
    def __init__(self, name: str, file: File, values: Array, position: int) -> None:
        super().__init__(name, file, len(values))
        self._values = values
        self._position = position

    def read(self, rows: slice) -> Column:
        return series.read(self.name, self._values[rows])

    def row_spec(self) -> tf.TensorSpec:
        dtype = self._values.dtype
        if not self._values[:1].flags.c_contiguous:
            raise self._needs(
                "in Fortran order, or has gaps within a row",
                "np.ascontiguousarray(array)",
            )
        if not dtype.isnative:
            raise self._needs("big-endian", "array.astype(array.dtype.newbyteorder())")
        shape = self._values.shape[1:]
        if dtype.kind in "mM":
            if np.datetime_data(dtype)[0] not in clocks.NANOSECONDS:
                raise self._needs(str(dtype), f"array.astype('{dtype.kind}8[s]')")
            return tf.TensorSpec(shape, tf.int64)
        if dtype.kind in "SU":
            raise self._needs("text", "np.searchsorted(np.unique(array), array)")
        if dtype.char in "gG" or not (
            dtype.kind in "biufc" or dtype == tf.bfloat16.as_numpy_dtype
        ):
            raise self._needs(str(dtype), "array.astype('float64')")
        return tf.TensorSpec(shape, dtype)

    def pieces(self) -> Iterator[Piece]:
        piece = Piece(self.num_rows, self._position, self._values.strides[0])
        dtype = self._values.dtype
        if dtype.kind in "mM" and (tick := clocks.tick(dtype)) > 1:
            piece = piece._replace(encoding=Encoding.TICKS_64, tick=tick)
        yield piece

    def missing(self, rows: slice) -> Array | None:
        return self.read(rows).missing

    def _needs(self, kind: str, converted: str) -> ValueError:
        return self.unselectable(kind, f"Convert it: np.save('new.npy', {converted})")
