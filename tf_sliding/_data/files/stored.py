"""Files and their fields: how to read a block of one, and where an op finds it."""

import abc
import dataclasses
import enum
import os
import pathlib
import uuid
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns.column import Array, Column
from tf_sliding._runtime import op_inputs

Kind = Literal["numbers", "dates", "durations", "text"]


@dataclasses.dataclass(frozen=True)
class File:
    """A file, and what it must still be whenever the kernel reads it."""

    path: pathlib.Path
    size: int
    # For each header or schema: where it begins and ends, and its CRC-32.
    checksums: tuple[tuple[int, int, int], ...]

    @classmethod
    def of(
        cls,
        path: pathlib.Path,
        content: memoryview,
        headers: Iterable[tuple[int, int]],
    ) -> "File":
        """Describes the file whose `content` has headers between these positions."""
        checksums = ((a, b, zlib.crc32(content[a:b])) for a, b in headers)
        return cls(path, len(content), tuple(checksums))


class FileList:
    """Numbers the files of one call of a public function, as they are first used."""

    def __init__(self) -> None:
        self._numbers: dict[File, int] = {}

    def number_of(self, file: File) -> int:
        """Returns the number of a file, which it adds if it is new."""
        return self._numbers.setdefault(file, len(self._numbers))

    def op_arguments(self) -> dict[str, Any]:
        """Returns the op's inputs for the files, and a new id if there are any."""
        files = self._numbers
        checksums = [(files[file], *each) for file in files for each in file.checksums]
        vectors = {
            "file_paths": np.array([os.fsencode(file.path) for file in files], object),
            "file_sizes": np.array([file.size for file in files], np.int64),
            "file_checksums": np.array(checksums, np.int64).ravel(),
        }
        inputs = zip(vectors, op_inputs.as_tensors([*vectors.values()]), strict=True)
        return dict(inputs, file_set_id=uuid.uuid4().hex if files else "")


class Encoding(enum.IntEnum):
    """How values are stored, as cc/core/copying/piece.h numbers it."""

    PLAIN = 0
    BITS = 1
    TICKS_64 = 2
    TICKS_32 = 3
    MONTHS = 4
    ROW_NUMBER = 5
    SWAPPED = 7


class Piece(NamedTuple):
    """Some evenly spaced rows, as cc/ops/slide_ops.cc documents them."""

    rows: int
    position: int
    step: int
    encoding: Encoding = Encoding.PLAIN
    tick: int = 1
    origin: int = 0
    # The bytes between neighbours on each axis of a row, unless it is contiguous.
    strides: tuple[int, ...] = ()


class StoredField(abc.ABC):
    """It keeps a descriptor open, so few may be alive at once."""

    # Whether the field is only implied by the file, so that `...` leaves it out.
    is_implied = False
    # Whether `convert_to_arrow` moved any row as it wrote the file.
    was_reordered = False
    sample_rate: int | None = None

    def __init__(self, name: str, file: File, num_rows: int) -> None:
        self.name = name
        self.file = file
        self.num_rows = num_rows

    def will_use(self) -> None:  # noqa: B027
        """Says that this field will be read. A file loads all such fields at once."""

    @abc.abstractmethod
    def read(self, rows: slice) -> Column:
        """Reads a block of a field that marks runs."""

    @abc.abstractmethod
    def row_spec(self) -> tf.TensorSpec:
        """Returns the type of a row in a window, or says why it cannot be selected."""

    @abc.abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """Yields where the rows of a field that can be selected lie."""

    def kind(self) -> Kind:
        """Returns what the values mean, going by their type alone."""
        return "numbers"

    def holds_times(self) -> bool:
        """Returns whether the values are dates or durations."""
        return self.kind() in ("dates", "durations")

    def as_pandas(self, pandas: Any) -> Any:
        """Returns all rows as a pandas Series."""
        return pandas.Series(self.read(slice(None)).values)

    def missing(self, rows: slice) -> Array | None:
        """Marks the rows of a block that lack a value, if any does."""
        return self.read(rows).missing

    def first_null(self) -> int | None:
        """Returns the first row for which the file holds no value, not even NaN."""
        return None

    def unselectable(self, kind: object, cure: str) -> ValueError:
        """Returns the error for a type that the kernel cannot copy."""
        return ValueError(
            f"Column {self.name} of {self.file.path} is {kind}, but a field that is "
            "selected from a file must be numbers, booleans or times of a fixed shape. "
            + cure
        )
