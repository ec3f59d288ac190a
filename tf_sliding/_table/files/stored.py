"""One field of one table on disk: how to read a block of it, and where it lies."""

import abc
import dataclasses
import enum
import pathlib
from collections.abc import Iterator
from typing import NamedTuple

import tensorflow as tf

from tf_sliding._table.columns import Array, Column

# Enough to tell one layout from another, and little to keep for each file.
_MOST_HEADER_BYTES = 1024


@dataclasses.dataclass(frozen=True)
class File:
    """A file, and what it must still be when a process maps it."""

    path: pathlib.Path
    size: int
    header: bytes

    @classmethod
    def at(cls, path: pathlib.Path, header_bytes: int) -> "File":
        """Returns the file as it is now."""
        with path.open("rb") as file:
            header = file.read(min(header_bytes, _MOST_HEADER_BYTES))
        return cls(path, path.stat().st_size, header)


class Encoding(enum.IntEnum):
    """How values are stored, as cc/core/piece.h numbers it."""

    PLAIN = 0
    BITS = 1
    TICKS_64 = 2
    TICKS_32 = 3


class Piece(NamedTuple):
    """Some evenly spaced rows, as cc/ops/slide_ops.cc documents them."""

    rows: int
    position: int
    step: int
    encoding: Encoding = Encoding.PLAIN
    tick: int = 1


class StoredField(abc.ABC):
    """It keeps a descriptor open, so few may be alive at once."""

    def __init__(self, name: str, file: File, num_rows: int) -> None:
        self.name = name
        self.file = file
        self.num_rows = num_rows

    @abc.abstractmethod
    def read(self, rows: slice) -> Column:
        """Reads a block of a field that marks runs."""

    @abc.abstractmethod
    def row_spec(self) -> tf.TensorSpec:
        """Returns the type of a row in a window, or says why it cannot be selected."""

    @abc.abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """Yields where the rows of a field that can be selected lie."""

    @abc.abstractmethod
    def missing(self, rows: slice) -> Array | None:
        """Marks the rows of a block that lack a value, if any does."""

    def first_null(self) -> int | None:
        """Returns the first row for which the file holds no value, not even NaN."""
        return None

    def unselectable(self, kind: object, cure: str) -> ValueError:
        """Returns the error for a type that the kernel cannot copy."""
        return ValueError(
            f"Column {self.name} of {self.file.path} is {kind}, but a field that is "
            f"selected from a file must be numbers, booleans or times of a fixed "
            f"shape. {cure}"
        )
