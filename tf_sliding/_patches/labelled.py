"""Aligns xarray's objects by their names and coordinates. xarray is never imported."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from tf_sliding._patches.grid import Grid


def dims(items: Any) -> tuple[Any, ...]:
    """Returns the dimensions of the first item's field that has most, if named."""
    item = items[0] if isinstance(items, list) and items else items
    fields = item.values() if isinstance(item, Mapping) else [item]
    return max((each.dims for each in fields if _is_named(each)), key=len, default=())


def aligned(grid: Grid, item: int, role: str, given: Any) -> Any:
    """Returns a `DataArray` of flags or weights as an array of the item's extents."""
    if not _is_named(given) or not grid.sliding.dims:
        return given
    return np.asarray(given)


def _is_named(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))
