"""Finds the file behind a `np.memmap`, once for all its views in one call."""

import functools
import mmap
import pathlib
from typing import Any, NamedTuple

import numpy as np

from tf_sliding._build import systems
from tf_sliding._data.columns.column import Array
from tf_sliding._data.files import numpy_files
from tf_sliding._data.files.stored import File

# What lies before a memmap may be a header, but also other arrays of any size.
_MOST_UNKNOWN_HEADER_BYTES = 2**16
_COMPARED_BYTES = 2**20


class Memmap:
    """A whole memmap of a file that has a name."""

    def __init__(self, whole: Any) -> None:
        self._whole = whole
        self.path = pathlib.Path(whole.filename)

    @functools.cached_property
    def equals_file(self) -> bool:
        """Whether its file has the same values, as with copy-on-write it need not."""
        whole = self._whole
        if whole.mode != "c":
            return True
        if not self.path.exists():
            return False
        own = np.asarray(whole).ravel("K").view(np.uint8)
        with self.path.open("rb") as file:
            file.seek(whole.offset)
            return all(
                file.read(len(block := own[i : i + _COMPARED_BYTES])) == block.tobytes()
                for i in range(0, len(own), _COMPARED_BYTES)
            )

    def fields(self, view: Array, field: tuple[Any, ...]) -> Any:
        """Returns a view's one field, or a dict of those of a structured array."""
        position = self._whole.offset + view.ctypes.data - self._whole.ctypes.data
        return numpy_files.fields_of(view, self._file, position, field)

    @functools.cached_property
    def _file(self) -> File:
        whole, path, size = self._whole, self.path, self.path.stat().st_size
        if not _maps_file_at(whole.base, path) or whole.base.size() != size:
            raise ValueError(
                f"{path} is no longer the file behind its memmap. It was replaced, so "
                "open it again."
            )
        if whole.offset + whole.nbytes > size:
            raise ValueError(
                f"{path} has {size} bytes, too few for its memmap of shape "
                f"{whole.shape}. It was cut short, so write or copy it again."
            )
        if not self.equals_file:
            raise ValueError(
                f"The memmap of {path} is copy-on-write, and differs from its file. "
                "Use `from_table` for its values, or open it with mode='r' for those "
                "of the file."
            )
        if not size:
            return File(path, size, ())
        content = numpy_files.map_file(path)
        header = min(whole.offset, size, _MOST_UNKNOWN_HEADER_BYTES)
        if content[:6] == np.lib.format.MAGIC_PREFIX:
            end = 10 if content[6:7] == b"\1" else 12
            header = min(end + int.from_bytes(content[8:end], "little"), size)
        return File.of(path, memoryview(content), [(0, header)])


class View(NamedTuple):
    """An array that lies in a memmap."""

    array: Array
    memmap: Memmap


def as_view(value: Any, known: dict[int, Memmap]) -> Any:
    """Returns a `View` if `value` is one. Views of one memmap share it in `known`."""
    whole = value
    while isinstance(whole, np.ndarray) and isinstance(whole.base, np.ndarray):
        whole = whole.base
    is_map = isinstance(whole, np.memmap) and isinstance(whole.base, mmap.mmap)
    if not is_map or not whole.filename:
        return value
    if id(whole) not in known:
        known[id(whole)] = Memmap(whole)
    return View(value, known[id(whole)])


def _maps_file_at(content: mmap.mmap, path: pathlib.Path) -> bool:
    """Returns false if the system says that `content` is a map of another file."""
    address = np.frombuffer(content, np.uint8).ctypes.data
    if (mapped := systems.mapped_path(address, len(content))) is None:
        return True
    # By name, as inode numbers need not be unique.
    if mapped.exists():
        return mapped.resolve() == path.resolve()
    return not mapped.name.endswith(" (deleted)")
