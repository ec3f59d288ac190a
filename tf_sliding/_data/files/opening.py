"""Opens one table of `files` as what it is, or says what would convert it."""

import os
import pathlib
import re
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tf_sliding._data.fields import Field, Fields
from tf_sliding._data.files import foreign, memmaps, numpy_files, wav_files
from tf_sliding._data.files.stored import StoredField
from tf_sliding._runtime import optional

MAX_FILES = 50_000  # The kernel has it too.

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+:/")


class FileTable:
    """The fields of one table, by their paths in a row."""

    def __init__(self, table: Any) -> None:
        nest = map_leaves(Field, _open(table, ()))
        self.fields = Fields(nest, _without_implied(nest))
        self.stored: dict[tuple[Any, ...], StoredField] = {
            field.path: field.value for field in self.fields.leaves
        }
        if not self.stored:
            raise ValueError(f"A table needs a field, but {table!r} has none.")
        first, *others = self.stored.values()
        self.path, self.num_rows = first.file.path, first.num_rows
        for other in others:
            if other.num_rows != first.num_rows:
                raise ValueError(
                    f"All fields of a table need the same number of rows, but "
                    f"{self.path} has {first.num_rows} and {other.file.path} has "
                    f"{other.num_rows}."
                )

    def use_like(self, first: "FileTable", used: Iterable[Field]) -> None:
        """Readies the fields in use. Refuses other fields than the first table's."""
        paths = {field.path for field in used}
        known = first.stored | self.stored
        if any(
            path in paths or not known[path].is_implied
            for path in self.stored.keys() ^ first.stored.keys()
        ):
            found, wanted = (
                ", ".join(field.name for field in table.stored.values())
                for table in (self, first)
            )
            raise ValueError(
                f"All tables need the same fields, but {self.path} has {found}, and "
                f"{first.path} has {wanted}."
            )
        wav_files.check_rates([*first.stored.values(), *self.stored.values()])
        for path in paths:
            self.stored[path].will_use()


def list_tables(files: Any) -> Sequence[Any]:
    """Returns the tables of `files`, unopened, unless there are none or too many."""
    tables = files if isinstance(files, list | tuple) else [files]
    if not tables:
        raise ValueError("`files` is empty. If it comes from a pattern, check that.")
    return find_files("files", tables)


def find_files(role: str, tables: Sequence[Any]) -> list[Any]:
    """Returns `tables` with a `View` for each memmap. Refuses too many files."""
    known: dict[int, memmaps.Memmap] = {}
    paths = set()

    def find(value: Any) -> Any:
        if isinstance(value, str | bytes | os.PathLike):
            paths.add(os.fsdecode(value))
        return memmaps.as_view(value, known)

    found = [map_leaves(find, table) for table in tables]
    paths.update(str(memmap.path) for memmap in known.values())
    if len(paths) > MAX_FILES:
        raise ValueError(
            f"`{role}` names {len(paths)} files, and at most {MAX_FILES} can be "
            "mapped. Join small ones. In a table, a `key` keeps their series apart."
        )
    return found


def local_path(path: str | bytes | os.PathLike[Any]) -> pathlib.Path:
    """Returns a path as an absolute one, unless it is a URL."""
    name = os.fsdecode(path)
    absolute = pathlib.Path(name).absolute()
    if _URL.match(name) and not absolute.exists():
        raise ValueError(
            f"{name} is a URL, and only a local file can be mapped. Mount its store, "
            "or copy it: tf.io.gfile.copy(url, path)"
        )
    return absolute


def map_leaves(function: Callable[[Any], Any], table: Any) -> Any:
    """Applies `function` to all that is no mapping, at any depth of a table."""
    if isinstance(table, Mapping):
        return {name: map_leaves(function, each) for name, each in table.items()}
    return function(table)


def _without_implied(nest: Any) -> Any:
    if not isinstance(nest, dict):
        return nest
    return {
        name: _without_implied(each)
        for name, each in nest.items()
        if isinstance(each, dict) or not each.value.is_implied
    }


def _open(table: Any, field: tuple[Any, ...]) -> Any:
    if isinstance(table, Mapping):
        return {name: _open(each, (*field, name)) for name, each in table.items()}
    if isinstance(table, memmaps.View):
        return table.memmap.fields(table.array, field)
    if isinstance(table, np.ndarray):
        raise ValueError(
            f"An array of shape {table.shape} is in memory, or in a file with no name. "
            "Use `from_table`, or save it: np.save('rows.npy', array)"
        )
    if not isinstance(table, str | bytes | os.PathLike):
        raise TypeError(
            "`files` must be a path, a np.memmap or a dict of those, or a list of "
            f"such tables, but holds a {type(table).__name__}. Put several paths "
            "into a list, and sort those that come from a pattern. For a table in "
            "memory, use `from_table`, and for a Zarr or h5py array, `patches`."
        )
    path = local_path(table)
    if any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup")):
        raise ValueError(f"{path} is a Zarr store. {foreign.PATCHES}: zarr.open(path)")
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError(
            f"{path} is not a regular file. {foreign.JOIN} That takes a folder too. To "
            "map a folder's files, list them: "
            "sorted(pathlib.Path(folder).glob('*.npy'))"
        )
    with path.open("rb") as file:
        beginning = file.read(foreign.BEGINNING_BYTES)
    if beginning.startswith(np.lib.format.MAGIC_PREFIX):
        return numpy_files.from_npy(path, field)
    if beginning[8:12] == b"WAVE":
        return wav_files.from_wav(path, field)
    if beginning.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        optional.require("pyarrow", "An Arrow file")
        from tf_sliding._data.files import arrow_files

        return arrow_files.fields(path)
    raise foreign.refusal(path, beginning)
