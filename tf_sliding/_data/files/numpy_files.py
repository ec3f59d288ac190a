"""Fields that lie in a file as NumPy arrays do."""

import io
import math
import mmap
import pathlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import frames, series, units
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.fields import Field
from tf_sliding._data.files import foreign, stored
from tf_sliding._data.files.stored import Encoding, File, Piece

# NumPy's own limit is 10,000 bytes, which a few hundred fields exceed.
_MOST_NPY_HEADER_BYTES = 2**24
_KINDS: dict[str, stored.Kind] = {
    "M": "dates",
    "m": "durations",
    "S": "text",
    "U": "text",
}
_CUT_SHORT = "It is cut short or damaged, so write or copy it again."


def from_npy(path: pathlib.Path, field: tuple[Any, ...]) -> Any:
    """Returns the file's one field, or a dict of those of a structured array."""
    content = map_file(path)
    try:
        shape, is_fortran, dtype = _read_npy_header(content)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"NumPy cannot read {path} ({error}). {_CUT_SHORT}") from error
    if dtype.hasobject:
        raise ValueError(
            f"{path} holds pickled Python objects, which cannot be mapped. "
            + foreign.RECIPE
        )
    return after_header(path, content, shape, dtype, field, is_fortran)


def after_header(
    path: pathlib.Path,
    content: mmap.mmap,
    shape: tuple[int, ...],
    dtype: Any,
    field: tuple[Any, ...],
    is_fortran: bool = False,
) -> Any:
    """Returns the fields of the array that follows what was read of `content`."""
    position = content.tell()
    if not 0 <= math.prod(shape) * dtype.itemsize <= len(content) - position:
        raise ValueError(
            f"{path} has {len(content)} bytes, too few for {dtype} of shape {shape}. "
            + _CUT_SHORT
        )
    array = np.ndarray(
        shape, dtype, content, position, None, "F" if is_fortran else "C"
    )
    file = File.of(path, memoryview(content), [(0, position)])
    return fields_of(array, file, position, field)


def map_file(path: pathlib.Path) -> mmap.mmap:
    """Maps a whole file, read-only."""
    # `np.load` makes a shared map, which a FUSE mount with `direct_io` refuses.
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)


def _read_npy_header(file: Any) -> Any:
    """Returns the shape, whether it is in Fortran order, and the type."""
    npy = np.lib.format
    version = npy.read_magic(file)
    if version == (1, 0):
        return npy.read_array_header_1_0(file, _MOST_NPY_HEADER_BYTES)
    if version == (3, 0):
        # This is version 2 in UTF-8, for which NumPy has no public reader.
        text = file.read(int.from_bytes(file.read(4), "little")).decode()
        escaped = text.encode("ascii", "backslashreplace")
        file = io.BytesIO(len(escaped).to_bytes(4, "little") + escaped)
    elif version != (2, 0):
        raise ValueError(f"it has the unknown version {version}")
    return npy.read_array_header_2_0(file, _MOST_NPY_HEADER_BYTES)


def fields_of(array: Array, file: File, position: int, field: tuple[Any, ...]) -> Any:
    """Returns likewise the fields of an array that lies in `file` at `position`."""
    if array.ndim == 0:
        raise ValueError(f"{file.path} needs an axis of rows, but holds one value.")
    if np.ma.isMaskedArray(array):
        raise ValueError(
            f"The array of {file.path} has a mask, which is not in the file. "
            + foreign.RECIPE
        )
    if (members := array.dtype.fields) is None:
        name = frames.name_of(Field(None, path=field))
        return NumpyField(name, file, np.asarray(array), position)
    return {
        name: fields_of(array[name], file, position + members[name][1], (*field, name))
        for name in array.dtype.names or ()
    }


class NumpyField(stored.StoredField):
    """An array whose first value is at `position` in its file."""

    def __init__(self, name: str, file: File, values: Array, position: int) -> None:
        super().__init__(name, file, len(values))
        self.values = values
        self.position = position

    def read(self, rows: slice) -> Column:
        return series.read(self.name, self.values[rows])

    def row_spec(self) -> tf.TensorSpec:
        dtype = self.values.dtype
        shape = self.values.shape[1:]
        if dtype.kind in "mM":
            if not dtype.isnative:
                raise self._needs("big-endian", dtype.newbyteorder())
            if (unit := np.datetime_data(dtype)[0]) not in units.NANOSECONDS:
                unit = "s" if unit in "YM" else "ns"
                raise self._needs(dtype, f"{dtype.kind}8[{unit}]")
            return tf.TensorSpec(shape, tf.int64)
        if dtype.char in "gG":
            raise self._needs(dtype, "float64" if dtype.kind == "f" else "complex128")
        if dtype.kind in "SU":
            raise self.unselectable("text", foreign.RECIPE)
        if dtype.kind == "V" and dtype != tf.bfloat16.as_numpy_dtype:
            raise self.unselectable(f"raw bytes ({dtype.str})", foreign.RECIPE)
        return tf.TensorSpec(shape, dtype if dtype.isnative else dtype.newbyteorder())

    def kind(self) -> stored.Kind:
        return _KINDS.get(self.values.dtype.kind, "numbers")

    def as_pandas(self, pandas: Any) -> Any:
        values = self.values.astype(self.values.dtype.newbyteorder("="))
        return pandas.Series(values if values.ndim == 1 else list(values))

    def pieces(self) -> Iterator[Piece]:
        step = self.values.strides[0] if self.values.size else 0
        piece = Piece(self.num_rows, self.position, step)
        if not self.values[:1].flags.c_contiguous:
            piece = piece._replace(strides=self.values.strides[1:])
        if (dtype := self.values.dtype).kind in "mM":
            piece = piece._replace(encoding=Encoding.TICKS_64, tick=units.tick(dtype))
        elif not dtype.isnative:
            number_bytes = self.values.real.itemsize
            piece = piece._replace(encoding=Encoding.SWAPPED, tick=number_bytes)
        yield piece

    def _needs(self, kind: object, dtype: object) -> ValueError:
        return self.unselectable(kind, f"Save it again, as `array.astype('{dtype}')`.")
