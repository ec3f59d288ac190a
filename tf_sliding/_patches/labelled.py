"""Aligns xarray's objects by name and coordinates, without ever importing xarray."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from tf_sliding._data.columns import series
from tf_sliding._data.columns.column import Column
from tf_sliding._data.times import equal_steps
from tf_sliding._data.times.timeline import Timeline
from tf_sliding._patches.grid import Grid, Sliding
from tf_sliding._patches.items import label


def dims(items: Any) -> tuple[Any, ...]:
    """Returns the dimensions of the first `DataArray` that has the most."""
    listed = items if isinstance(items, list | tuple) else [items]
    fields = (each for item in listed for each in _fields(item).values())
    return max((each.dims for each in fields if _is_named(each)), key=len, default=())


def unwrap(items: list[Any], sliding: Sliding) -> tuple[list[Any], Any]:
    """Returns each item as a dict with no `DataArray`, and its coordinates or None."""
    unwrapped, coords = list(map(_fields, items)), []
    others: dict[Any, tuple[Any, ...]] = {}  # By field, as the first item has them.
    for index, item in enumerate(unwrapped):
        named = {name: x for name, x in item.items() if _is_named(x) and x.dims}
        found = {dim for each in named.values() for dim in each.dims}
        if sliding.by_name and not found.issuperset(sliding.dims):
            raise ValueError(
                f"`size` names {list(sliding.dims)}, but the named dimensions of item "
                f"{index} are {sorted(found, key=str)}."
            )
        for name, each in named.items():
            leading = (
                sliding.dims if sliding.by_name else each.dims[: len(sliding.size)]
            )
            sized = [dim for i, dim in enumerate(leading) if i in sliding.axes]
            if sized != sliding.sized_dims:
                raise ValueError(
                    f"The axes that have a size are {sliding.sized_dims}, but "
                    f"{label(index, name)} has the dimensions {each.dims}. Give `size` "
                    "as a dict by dimension."
                )
            rest = others.setdefault(name, each.dims)
            rest = tuple(dim for dim in rest if dim in each.dims and dim not in leading)
            order = dict.fromkeys([*leading, *rest, *each.dims])
            item[name] = _arranged(each, tuple(order))
        coords.append(_coords(list(named.values()), index, sliding) if named else None)
    return unwrapped, tuple(coords)


def aligned(grid: Grid, item: int, role: str, given: Any) -> Any:
    """Returns a `DataArray` of flags or weights as an array like the item's extents."""
    if not _is_named(given) or grid.coords[item] is None:
        return given
    extents = dict(zip(grid.sliding.sized_dims, grid.extents[item], strict=True))
    if not set(given.dims) <= extents.keys():
        raise ValueError(
            f"`{role}` has the dimensions {given.dims} for item {item}, but those that "
            f"have a size are {list(extents)}."
        )
    _align([grid.coords[item], given], f"item {item} and its `{role}`")
    lacking = {dim: int(n) for dim, n in extents.items() if dim not in given.dims}
    if not lacking:
        return _arranged(given, tuple(extents))
    return given.expand_dims(lacking).transpose(*extents).values


def _arranged(array: Any, dims: tuple[Any, ...]) -> Any:
    """Returns the values with these dimensions, and length 1 on those that are new."""
    # Every public way to ask reads the values.
    if array.variable._in_memory:
        return array.variable.set_dims(dims).values
    return _LazyVariable(array.variable, dims)


class _LazyVariable:
    """Slices before it arranges, since xarray would read all to add a dimension."""

    def __init__(self, variable: Any, dims: tuple[Any, ...]) -> None:
        self._variable, self._dims, self.dtype = variable, dims, variable.dtype
        self.shape = tuple(variable.sizes.get(dim, 1) for dim in dims)
        chunks = variable.chunksizes or variable.encoding.get("preferred_chunks", {})
        self.chunks = tuple(chunks.get(dim, 1) for dim in dims)

    def __getitem__(self, box: tuple[slice, ...]) -> Any:
        slices = dict(zip(self._dims, box, strict=False))
        part = self._variable.isel(slices, missing_dims="ignore")
        return part.compute().set_dims(self._dims).values


def _fields(item: Any) -> dict[Any, Any]:
    return dict(item) if isinstance(item, Mapping) else {None: item}


def _is_named(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))


def _align(arrays: list[Any], what: str) -> None:
    try:
        sys.modules["xarray"].align(*arrays, join="exact", copy=False)
    except ValueError as error:
        raise ValueError(f"The coordinates of {what} differ: {error}") from error


def _coords(fields: list[Any], item: int, sliding: Sliding) -> Any:
    """Checks the coordinates of an item. Returns those of the axes with a size."""
    _align(fields, f"the fields of item {item}")
    coords = {}
    for dim, size in zip(sliding.sized_dims, sliding.outer_sizes, strict=True):
        if having := [each for each in fields if dim in each.indexes]:
            coords[dim] = having[0][dim]
            if size > 1:
                _check_steps(having[0].indexes[dim], dim, item)
    return sys.modules["xarray"].Dataset(coords=coords)


def _check_steps(index: Any, dim: Any, item: int) -> None:
    times = index[::-1] if index.is_monotonic_decreasing else index
    if isinstance(times, sys.modules["xarray"].CFTimeIndex):  # A model's own calendar.
        months = (12 * times.year + times.month).astype("M8[M]").astype("M8[s]")
        time = Column(dim, times.asi8.view("M8[us]"), wall_clock=lambda: months)
    elif times.dtype.kind in "mM":
        time = series.read(dim, times.to_series())
    else:
        return
    timeline = Timeline(lambda: iter([time]), np.array([len(times)]))
    if equal_steps.first_fault(timeline) is None:
        return
    cut = int(abs(np.diff(index.asi8)).argmax()) + 1
    raise ValueError(
        f"The steps of {dim!r} in item {item} are not equal, so patches would cross "
        f"holes. The longest is from {index[cut - 1]} to {index[cut]}. Cut the item at "
        f"each hole, as in [item.isel({{{dim!r}: part}}) for part in "
        f"np.s_[:{cut}, {cut}:]], or go on regardless: item.drop_vars({dim!r})"
    )
