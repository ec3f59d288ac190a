"""Opens the items of `patches`, and checks that they fit the size and each other."""

import dataclasses
import os
import pathlib
import stat
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._data.files import memmaps, numpy_files, opening, wav_files
from tf_sliding._data.files.stored import File
from tf_sliding._indexed.stitching.reduction import is_number
from tf_sliding._patches.grid import Sliding
from tf_sliding._patches.lazy.arrays import LazyArray, is_lazy, unmasked


@dataclasses.dataclass(frozen=True)
class Values:
    """One field of one item. In a file, its first value is at `position`."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    array: Array | None = None
    file: File | None = None
    position: int = 0
    strides: tuple[int, ...] = ()
    sample_rate: int | None = None
    lazy: LazyArray | None = None


# By field. An item that is no dict has the one field `None`.
Item = dict[Any, Values]


def open_all(items: list[dict[Any, Any]], sliding: Sliding) -> list[Item]:
    """Returns items that have all axes of `size`, and differ only in extent."""
    if not items:
        raise ValueError("`items` is empty. If it comes from a pattern, check that.")
    fields = opening.find_files("items", items)
    opened = []
    for index, item in enumerate(fields):
        if not item or item.keys() != fields[0].keys():
            raise ValueError(
                f"All items need the same fields, and at least one, but item {index} "
                f"has {_field_list(item)}, and item 0 has {_field_list(fields[0])}."
            )
        opened.append({name: _open(item[name], label(index, name)) for name in item})
        _check_axes(opened[-1], index, sliding)
        _check_alike(opened[-1], index, opened[0], sliding)
    wav_files.check_rates(values for item in opened for values in item.values())
    return opened


def measure(items: list[Item], sliding: Sliding) -> tuple[Array, dict[Any, Array]]:
    """Returns the items' extents, and the axes along which each field is constant."""
    names = [name for name, values in items[0].items() if values.shape]
    lengths = np.array(
        [
            [[item[name].shape[axis] for axis in sliding.axes] for item in items]
            for name in names
        ]
    )
    constant = (lengths == 1).all(axis=1)
    constant &= ~constant.all(axis=0)
    longest = constant.argmin(axis=0)  # For each axis, a field that is not constant.
    extents = np.take_along_axis(lengths, longest[None, None], 0)[0]
    for field, index, axis in np.argwhere((lengths != extents) & ~constant[:, None]):
        name, other = names[field], names[longest[axis]]
        raise ValueError(
            "The fields of an item must agree on the axes that have a size, or have "
            f"length 1 there in all items, but {label(index, name)} has shape "
            f"{items[index][name].shape}, and {other!r} has "
            f"{items[index][other].shape}."
        )
    return extents, dict(zip(names, constant, strict=True))


def label(index: int, field: Any) -> str:
    """Names one field of one item, for messages."""
    return f"item {index}" if field is None else f"field {field!r} of item {index}"


def _field_list(item: Mapping[Any, Any]) -> str:
    return "no names" if list(item) == [None] else str(list(item))


def _open(value: Any, name: str) -> Values:
    if isinstance(value, str | bytes | os.PathLike):
        return _map(_from_path(opening.local_path(value), name), name)
    if isinstance(value, memmaps.View):
        value, memmap = value
        if not np.ma.isMaskedArray(value) and memmap.equals_file:
            return _map(memmap.fields(value, ()), name)
    if is_lazy(value):
        lazy = LazyArray(value, name)
        _check_dtype(lazy.dtype, name)
        return Values(lazy.shape, lazy.dtype, lazy=lazy)
    is_array = hasattr(value, "__array__") or isinstance(value, int | float | complex)
    if not is_array or tf.is_symbolic_tensor(value):
        raise TypeError(
            "An item is an array, the path of an .npy or WAV file, or a dict of those, "
            f"but {name} is a {type(value).__name__}."
        )
    array = np.asanyarray(value)
    _check_dtype(array.dtype, name)
    return Values(array.shape, array.dtype.newbyteorder("="), unmasked(array, name))


def _from_path(path: pathlib.Path, name: str) -> Any:
    if stat.S_ISREG(path.stat().st_mode):
        with path.open("rb") as file:
            beginning = file.read(12)
        if beginning.startswith(np.lib.format.MAGIC_PREFIX):
            return numpy_files.from_npy(path, ())
        if beginning.endswith(b"WAVE"):
            return wav_files.from_wav(path, ())
    raise ValueError(
        f"{path}, which is {name}, is not an .npy or WAV file. Read it with its own "
        "library, and pass the array, or a np.memmap of its values."
    )


def _map(field: Any, name: str) -> Values:
    if isinstance(field, dict):
        raise TypeError(
            f"There are records in {name}, with the fields {list(field)}. Pass a dict "
            "with an array for each."
        )
    array = field.values
    _check_dtype(array.dtype, f"{name}, {field.file.path},")
    if not array.dtype.isnative:  # The kernel reads patches in its own byte order.
        return Values(array.shape, array.dtype.newbyteorder(), array)
    place = (field.file, field.position, array.strides)
    return Values(array.shape, array.dtype, None, *place, field.sample_rate)


def _check_dtype(dtype: np.dtype[Any], name: str) -> None:
    if not is_number(dtype):
        raise TypeError(
            "Patches hold booleans, or numbers of a type that TensorFlow has, but "
            f"{name} holds {dtype}."
        )


def _check_axes(item: Item, index: int, sliding: Sliding) -> None:
    size, has_axes = sliding.size, any(values.shape for values in item.values())
    for name, values in item.items():
        if len(values.shape) < len(size) and (values.shape or not has_axes):
            raise ValueError(
                f"`size` is {size}, which has {len(size)} axes, but "
                f"{label(index, name)} has only the shape {values.shape}. If it lacks "
                "an axis of channels, or is constant along one, add one of length 1."
            )


def _check_alike(item: Item, index: int, first: Item, sliding: Sliding) -> None:
    for name, values in item.items():
        found, wanted = (
            sliding.with_sizes(each.shape, sliding.sizes)
            for each in (values, first[name])
        )
        if found != wanted:
            raise ValueError(
                "Items may differ only on the axes that have a size, but "
                f"{label(index, name)} has shape {values.shape}, and "
                f"{label(0, name)} has {first[name].shape}."
            )
        if values.dtype != first[name].dtype:
            raise ValueError(
                f"Items need one type, but {label(index, name)} is {values.dtype}, and "
                f"{label(0, name)} is {first[name].dtype}. If their values are on one "
                "scale, convert each array: np.asarray(array, 'float32')"
            )
