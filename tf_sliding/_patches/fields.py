"""Lays the items' fields out for the op, and gives each its type and its pad."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array
from tf_sliding._data.files.stored import FileList
from tf_sliding._patches.grid import Grid
from tf_sliding._patches.items import Item, Values
from tf_sliding._patches.lazy.tiling import LazyItems
from tf_sliding._runtime import op_inputs, tf_private
from tf_sliding._select import conversion, padding


def prepare(
    items: list[Item],
    grid: Grid,
    constant: dict[Any, Array],
    pad: Any,
    dtype: Any,
    memory: int,
) -> tuple[dict[str, Any], Any, LazyItems | None]:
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
        if (wanted := conversion.parse(dtypes[name])) is not None:
            conversion.check(_label(name), spec, wanted, holds_times=False)
            spec = tf.TensorSpec(spec.shape, wanted)
        specs[name] = spec
        if is_constant.all():  # It is never padded, so it needs no pad that fits.
            pads[name] = 0
    modes = [pads[name] if isinstance(pads[name], str) else "value" for name in names]
    pad_values = [_pad(name, pads[name], specs[name]) for name in names if grid.pads]
    lazy = [[item[name].lazy for name in names] for item in items]
    in_blocks = None
    if sum(each.nbytes for item in lazy for each in item if each) > memory:
        in_blocks = LazyItems(grid, lazy, [len(first[n].shape) for n in names], memory)
    files = FileList()
    laid_out = [_lay_out([x[n] for x in items], files, not in_blocks) for n in names]
    values, layouts = zip(*laid_out, strict=True)
    *tensors, extents, flat_layouts = op_inputs.as_tensors(
        [*values, grid.extents.ravel(), np.hstack(layouts).ravel()]
    )
    arguments = files.op_arguments() | {
        "values": tensors,
        "extents": extents,
        "layouts": flat_layouts,
        "pad_values": pad_values,
        "pad_modes": modes,
    }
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
