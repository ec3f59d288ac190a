"""Lays the items' fields out for the op, and gives each its type and its pad."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._data.files.listing import FileList, new_id
from tf_sliding._patches.grid import Grid
from tf_sliding._patches.items import Item, Values
from tf_sliding._patches.lazy.tiling import LazyItems
from tf_sliding._runtime import op_inputs, tf_private
from tf_sliding._select import conversion, padding


@dataclasses.dataclass(frozen=True)
class ItemArguments:
    """By their names in cc/ops/slide_ops.cc."""

    values: list[tf.Tensor]
    file_paths: tf.Tensor
    file_sizes: tf.Tensor
    file_checksums: tf.Tensor
    extents: tf.Tensor
    layouts: tf.Tensor
    pad_values: list[tf.Tensor]
    pad_modes: list[str]
    file_set_id: str


def prepare(
    items: list[Item],
    grid: Grid,
    constant: dict[Any, Array],
    pad: Any,
    dtype: Any,
    memory: int,
) -> tuple[ItemArguments, Any, LazyItems | None]:
    """Returns the op's arguments, the type of a patch, and what is read in blocks."""
    first = items[0]
    # The op's outputs come in the order in which tf.data flattens a dict.
    order = tf_private.flatten({name: i for i, name in enumerate(first)})
    names = [list(first)[i] for i in order]
    pads, dtypes = _by_field("pad", pad, names), _by_field("dtype", dtype, names)
    specs = {}
    for name, each in first.items():
        is_constant = constant.get(name, np.True_)
        sizes = np.where(is_constant, 1, grid.sliding.outer_sizes)
        spec = tf.TensorSpec(grid.sliding.with_sizes(each.shape, sizes), each.dtype)
        specs[name] = _converted(name, spec, dtypes[name])
        if is_constant.all():  # It is never padded, so it needs no pad that fits.
            pads[name] = 0
    modes = [pads[name] if isinstance(pads[name], str) else "value" for name in names]
    pad_values = [_pad(name, pads[name], specs[name]) for name in names if grid.pads]
    lazy = [[item[name].lazy for name in names] for item in items]
    in_blocks = None
    if sum(each.nbytes for item in lazy for each in item if each) > memory:
        in_blocks = LazyItems(grid, lazy, [len(first[n].shape) for n in names], memory)
    files = FileList()
    values, layouts = zip(
        *(
            _lay_out([item[name] for item in items], files, not in_blocks)
            for name in names
        ),
        strict=True,
    )
    *tensors, extents, flat_layouts = op_inputs.as_tensors(
        [*values, grid.extents.ravel(), np.hstack(layouts).ravel()]
    )
    paths, sizes, checksums = files.inputs()
    file_set_id = new_id() if paths.shape[0] else ""
    arguments = ItemArguments(
        tensors,
        paths,
        sizes,
        checksums,
        extents,
        flat_layouts,
        pad_values,
        modes,
        file_set_id,
    )
    return arguments, specs[None] if names == [None] else specs, in_blocks


def _by_field(role: str, given: Any, names: list[Any]) -> dict[Any, Any]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, given)
    if unknown := [name for name in given if name not in names]:
        fields = "have no fields" if names == [None] else f"have the fields {names}"
        raise ValueError(f"`{role}` names {unknown[0]!r}, but the items {fields}.")
    return {name: given.get(name) for name in names}


def _label(name: Any) -> str:
    return "an item" if name is None else f"field {name!r}"


def _converted(name: Any, spec: tf.TensorSpec, dtype: Any) -> tf.TensorSpec:
    if (dtype := conversion.parse(dtype)) is None:
        return spec
    conversion.check(_label(name), spec, dtype, holds_times=False)
    return tf.TensorSpec(spec.shape, dtype)


def _pad(name: Any, pad: Any, spec: tf.TensorSpec) -> tf.Tensor:
    pad = pad.item() if isinstance(pad, np.generic) else pad
    if isinstance(pad, str) and pad in ("edge", "reflect"):
        pad = 0
    if not isinstance(pad, int | float | complex):
        raise TypeError(
            "`pad` is one number, 'edge' or 'reflect', or a dict with one for every "
            f"field, but for {_label(name)} it is {pad!r}."
        )
    return padding.pad_values(pad, spec, _label(name))[0]


def _lay_out(
    field: list[Values], files: FileList, reads_lazy: bool
) -> tuple[Array | tf.Tensor, Array]:
    """Returns one copy of the items in memory, and their lines of `layouts`."""
    dtype = field[0].dtype
    total = sum(
        math.prod(each.shape) if reads_lazy or not each.lazy else 1
        for each in field
        if each.file is None
    )
    result, memory = op_inputs.to_fill((total,), tf.as_dtype(dtype))
    lines, used = [], 0
    for each in field:
        if each.file is not None:
            lines.append((files.number_of(each.file), each.position, *each.strides))
            continue
        if each.lazy and not reads_lazy:  # One value stands in for it.
            lines.append((-1, 0, *[0] * len(each.shape)))
            continue
        target = memory[used : used + math.prod(each.shape)].reshape(each.shape)
        if each.lazy:
            for row in range(0, len(target), each.lazy.slab_rows):
                target[row : row + each.lazy.slab_rows] = each.lazy.slab(row)
        else:
            target[...] = each.array
        lines.append((-1, used * dtype.itemsize, *target.strides))
        used += target.size
    layouts = np.array(lines, np.int64)
    # A field that is constant along an axis has its values at every index there.
    layouts[:, 2:] *= np.not_equal([each.shape for each in field], 1)
    return result, layouts
