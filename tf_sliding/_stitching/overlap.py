"""Refuses an `out` whose bytes `stitch` still has to read, in memory or in a file."""

import collections
import dataclasses
import mmap
import os
import pathlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tf_sliding._stitching.reduction import Array

# A device and an inode, which all names of a file share. None stands for memory.
FileId = tuple[int, int] | None


def file_id(path: Any) -> FileId:
    """Identifies a file, unless it has lost its name."""
    try:
        status = pathlib.Path(os.fsdecode(path)).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


@dataclasses.dataclass(frozen=True)
class Region:
    """The bytes of an array whose first value is at `position`."""

    file: FileId
    position: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """Lets `np.shares_memory` compare regions. It reads no value."""
        return {
            "version": 3,
            "data": (self.position + 1, True),  # NumPy refuses the address 0.
            "shape": self.shape,
            "strides": self.strides,
            "typestr": f"|V{self.itemsize}",
        }

    def bounds(self) -> tuple[int, int]:
        """Returns the first byte, and the one after the last."""
        spans = [(n - 1) * s for n, s in zip(self.shape, self.strides, strict=True)]
        return (
            self.position + sum(span for span in spans if span < 0),
            self.position + sum(span for span in spans if span > 0) + self.itemsize,
        )


class Written:
    """The bytes of the arrays that were given as `out`."""

    def __init__(self, outs: Iterable[Any], sources: Iterable[Region]) -> None:
        """Refuses `outs` that overlap each other, or the files that windows read."""
        self._regions: dict[FileId, list[Region]] = collections.defaultdict(list)
        for out in outs:
            if isinstance(out, np.ndarray):
                for region in _regions(out, is_written=True):
                    self._regions[region.file].append(region)
        self._bounds = {
            file: np.array([region.bounds() for region in regions]).T
            for file, regions in self._regions.items()
        }
        for regions in self._regions.values():
            self._refuse(regions, "the `out` of another item")
        if any(self._regions):
            in_files = (region for region in sources if region.file)
            self._refuse(in_files, "the rows of a file that the windows are read from")

    def check(self, outputs: Any) -> None:
        """Refuses outputs that would be overwritten."""
        if self._regions and isinstance(outputs, np.ndarray):
            self._refuse(_regions(outputs, is_written=False), "the outputs")

    def _refuse(self, regions: Iterable[Region], what: str) -> None:
        if any(map(self._overlaps, regions)):
            raise ValueError(
                f"`out` overlaps {what}, so writing the result would destroy values "
                "that are still needed. Pass a new array, or a memmap of a new file."
            )

    def _overlaps(self, region: Region) -> bool:
        if region.file not in self._bounds:
            return False
        (begin, end), (begins, ends) = region.bounds(), self._bounds[region.file]
        near = np.flatnonzero((begins < end) & (begin < ends))
        others = (self._regions[region.file][i] for i in near)
        return any(
            other is not region and np.shares_memory(other, region) for other in others
        )


def _regions(array: Array, *, is_written: bool) -> Iterator[Region]:
    """Yields an array's bytes in memory and, if it views a memmap, in its file."""
    region = Region(None, array.ctypes.data, array.shape, array.strides, array.itemsize)
    yield region
    whole: Any = array
    while not isinstance(base := getattr(whole, "base", None), mmap.mmap | None):
        whole = base
    # What is written to a copy-on-write map never reaches its file.
    if not getattr(whole, "filename", None) or (is_written and whole.mode == "c"):
        return
    if file := file_id(whole.filename):
        position = whole.offset + region.position - whole.ctypes.data
        yield dataclasses.replace(region, file=file, position=position)
