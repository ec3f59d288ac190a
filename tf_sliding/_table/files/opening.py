"""Opens one table of `files` as what it is, or says what would convert it."""

import os
import pathlib
import re
import stat
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tf_sliding._selection.fields import Field, Fields
from tf_sliding._table.files import numpy_files
from tf_sliding._table.files.stored import StoredField

MAX_FILES = 50_000  # The kernel has it too.

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+:/")
_WRITE = "pyarrow.feather.write_feather({}, 'new.arrow', compression='uncompressed')"
# By the bytes that such files begin with: what they are, and what converts them.
_FOREIGN = {
    b"PAR1": ("Parquet", _WRITE.format("pyarrow.parquet.read_table(path)")),
    b"FEA1": ("Feather version 1", _WRITE.format("pyarrow.feather.read_table(path)")),
    b"PK\3\4": (
        "an .npz or another archive",
        "np.save('new.npy', np.load(path)[name])",
    ),
    b"\x1f\x8b\x08": ("compressed with gzip", "gunzip --keep FILE"),
    b"\xff\xff\xff\xff": (
        "an Arrow stream, not an Arrow file",
        _WRITE.format("pyarrow.ipc.open_stream(path).read_all()"),
    ),
}


class FileTable:
    """The fields of one table, by their paths in a row."""

    def __init__(self, table: Any) -> None:
        self.fields = Fields(_as_fields(_open(table, ())))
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

    def check_same_fields(self, first: "FileTable") -> None:
        """Refuses other fields than those of the first table."""
        if self.stored.keys() != first.stored.keys():
            found, wanted = (
                ", ".join(field.name for field in table.stored.values())
                for table in (self, first)
            )
            raise ValueError(
                f"All tables need the same fields, but {self.path} has {found}, and "
                f"{first.path} has {wanted}."
            )


def list_tables(files: Any) -> Sequence[Any]:
    """Returns the tables of `files`, unopened, unless there are none or too many."""
    tables = files if isinstance(files, list | tuple) else [files]
    if not tables:
        raise ValueError("`files` is empty. If it comes from a pattern, check that.")
    count = sum(len(table) if isinstance(table, Mapping) else 1 for table in tables)
    if count > MAX_FILES:
        raise ValueError(
            f"`files` names {count} files, and at most {MAX_FILES} can be mapped. Join "
            "small ones, with a `key` to keep their series apart."
        )
    return tables


def _as_fields(nest: Any) -> Any:
    if isinstance(nest, dict):
        return {name: _as_fields(each) for name, each in nest.items()}
    return Field(nest)


def _open(table: Any, field: tuple[Any, ...]) -> Any:
    if isinstance(table, Mapping):
        return {name: _open(each, (*field, name)) for name, each in table.items()}
    if isinstance(table, np.ndarray):
        return numpy_files.from_memmap(table, field)
    if not isinstance(table, str | bytes | os.PathLike):
        raise TypeError(
            "`files` must be a path, a np.memmap or a dict of those, or a list of "
            f"such tables, but holds a {type(table).__name__}. Sort the paths of a "
            "pattern into a list. For a table in memory, use `from_table`."
        )
    name = os.fsdecode(table)
    path = pathlib.Path(name).absolute()
    if _URL.match(name) and not path.exists():
        raise ValueError(
            f"{name} is a URL, and only a local file can be mapped. Mount its store, "
            "or copy it: tf.io.gfile.copy(url, path)"
        )
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError(
            f"{path} is not a regular file. For a folder, list its files: "
            "sorted(pathlib.Path(folder).glob('*.npy'))"
        )
    with path.open("rb") as file:
        beginning = file.read(8)
    if beginning.startswith(np.lib.format.MAGIC_PREFIX):
        return numpy_files.from_npy(path, field)
    if beginning.startswith(b"ARROW1"):
        # PyArrow is needed for nothing else, so it is no dependency.
        from tf_sliding._table.files import arrow_files

        return arrow_files.fields(path)
    raise _unmappable(path, beginning)


def _unmappable(path: pathlib.Path, beginning: bytes) -> ValueError:
    if not beginning:
        return ValueError(
            f"{path} is empty, with not even a header. Write it again, or leave it out."
        )
    for magic, (kind, line) in _FOREIGN.items():
        if beginning.startswith(magic):
            return ValueError(
                f"{path} is {kind}, and cannot be mapped. Convert it: {line}"
            )
    return ValueError(
        f"{path} is neither an .npy nor an Arrow file: it begins with {beginning!r}. "
        "If it is raw binary, give its type: np.memmap(path, dtype, 'r'). If it is "
        f"CSV, convert it: {_WRITE.format('pyarrow.csv.read_csv(path)')}"
    )
