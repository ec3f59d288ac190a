"""Opens the items of `patches`, and checks that they fit the size and each other."""

import dataclasses
import os
import pathlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._data.files import memmaps, numpy_files, opening
from tf_sliding._data.files.stored import File
from tf_sliding._indexed.stitching.reduction import is_number
from tf_sliding._patches.grid import Sliding


@dataclasses.dataclass(frozen=True)
class Values:
    """One field of one item. In a file, its first value is at `position`."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    array: Array | None = None
    file: File | None = None
    position: int = 0
    strides: tuple[int, ...] = ()


# By field. An item that is no dict has the one field `None`.
Item = dict[Any, Values]


def open_all(items: list[Any], sliding: Sliding) -> list[Item]:
    """Returns items that have all axes of `size`, and differ only in extent."""
    if not items:
        raise ValueError("`items` is empty. If it comes from a pattern, check that.")
    fields = opening.find_files(
        "items", [item if isinstance(item, Mapping) else {None: item} for item in items]
    )
    opened = []
    for index, item in enumerate(fields):
        if not item or item.keys() != fields[0].keys():
            raise ValueError(
                f"All items need the same fields, and at least one, but item {index} "
                f"has {_field_list(item)}, and item 0 has {_field_list(fields[0])}."
            )
        opened.append({name: _open(item[name], label(index, name)) for name in item})
        _check_extents(opened[-1], index, sliding)
        _check_alike(opened[-1], index, opened[0], sliding)
    return opened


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
    if not hasattr(value, "__array__") or tf.is_symbolic_tensor(value):
        raise TypeError(
            "An item is an array, the path of an .npy file or a dict of those, but "
            f"{name} is a {type(value).__name__}."
        )
    if np.ma.is_masked(value):
        raise ValueError(f"There are masked values in {name}. Fill them, as with NaN.")
    array = np.asarray(value)
    _check_dtype(array.dtype, name)
    return Values(array.shape, array.dtype.newbyteorder("="), array)


def _from_path(path: pathlib.Path, name: str) -> Any:
    if not numpy_files.is_npy(path):
        raise ValueError(
            f"{path}, which is {name}, is not an .npy file. Read it with its own "
            "library, and pass the array, or a np.memmap of its values."
        )
    return numpy_files.from_npy(path, ())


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
    return Values(
        array.shape, array.dtype, None, field.file, field.position, array.strides
    )


def _check_dtype(dtype: np.dtype[Any], name: str) -> None:
    if not is_number(dtype):
        raise TypeError(
            "Patches hold booleans, or numbers of a type that TensorFlow has, but "
            f"{name} holds {dtype}."
        )


def _check_extents(item: Item, index: int, sliding: Sliding) -> None:
    size = sliding.size
    first_name, first = next(iter(item.items()))
    for name, values in item.items():
        if len(values.shape) < len(size):
            raise ValueError(
                f"`size` is {size}, which has {len(size)} axes, but "
                f"{label(index, name)} has only the shape {values.shape}. If it lacks "
                "an axis of channels, add one of length 1."
            )
        if any(values.shape[axis] != first.shape[axis] for axis in sliding.axes):
            raise ValueError(
                f"The fields of an item must agree on the axes that have a size, but "
                f"{label(index, name)} has shape {values.shape}, and {first_name!r} "
                f"has {first.shape}."
            )


def _check_alike(item: Item, index: int, first: Item, sliding: Sliding) -> None:
    for name, values in item.items():
        found, wanted = (
            (each.dtype, sliding.with_sizes(each.shape, sliding.sizes))
            for each in (values, first[name])
        )
        if found != wanted:
            raise ValueError(
                "Items may differ only on the axes that have a size, but "
                f"{label(index, name)} is {values.dtype} of shape {values.shape}, and "
                f"{label(0, name)} is {first[name].dtype} of shape {first[name].shape}."
            )
