"""One column of a table, in NumPy, whichever library it came from."""

import dataclasses
import datetime
import reprlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

from tf_sliding._data.columns import units

Array = npt.NDArray[Any]

# Work on this many rows at a time, so that temporary arrays stay small.
BLOCK_ROWS = 1 << 16


@dataclasses.dataclass(frozen=True)
class Column:
    """A column whose `values` sort as its entries do."""

    name: str
    # Numbers, booleans, durations, times in UTC, or indices into `labels`.
    values: Array
    # For each row, whether it lacks a value. None if no row does.
    missing: Array | None = None
    # The distinct texts or categories, in order.
    labels: list[Any] | None = None
    # For times in a zone, returns what its clocks showed.
    wall_clock: Callable[[], Array] | None = None
    # The rules of that zone, unless each time only states its own UTC offset.
    zone: datetime.tzinfo | None = None
    # Whether each time is the beginning of a pandas `Period`.
    periods: bool = False
    # The decimals or integers that `values` holds as floats, and so may round.
    unrounded: Array | None = None
    # For rows whose members `values` holds in one type, returns each in its own.
    members: Callable[[], list["Column"]] | None = None

    def local(self) -> Array:
        """Returns times as the clocks of their zone showed them."""
        return self.wall_clock() if self.wall_clock else self.values

    def identities(self) -> list[Array]:
        """Returns vectors that together sort and tie exactly as the rows do."""
        if self.members:
            return [each for member in self.members() for each in member.identities()]
        values = self.values
        if self.unrounded is not None:
            values = np.unique(self.unrounded, return_inverse=True)[1]
        return list(values.reshape(len(self.values), -1).T)

    def at(self, rows: Array) -> "Column":
        """Returns some rows of a key, and keeps none of the others alive."""
        members = [member.at(rows) for member in self.members()] if self.members else []
        return Column(
            self.name,
            self.values[rows],
            labels=self.labels,
            unrounded=None if self.unrounded is None else self.unrounded[rows],
            members=members.copy if members else None,
        )

    def hashables(self, rows: Any) -> list[list[Any]]:
        """Returns the `identities` of some rows, to compare with another column's."""
        if self.members:
            return [part for each in self.members() for part in each.hashables(rows)]
        values = self.values if self.unrounded is None else self.unrounded
        parts = values.reshape(len(values), -1)[rows].T
        if self.labels is not None:
            return [[self.labels[code] for code in part] for part in parts.tolist()]
        if parts.dtype.kind in "mM":
            parts = parts.view(np.int64).astype(object) * units.tick(parts.dtype)
        return list(parts.tolist())

    def entry(self, row: int) -> str:
        """Returns one entry, for a message."""
        value = self.values[row]
        if self.labels and not value.ndim:
            return shortened(self.labels[value])
        return str(value)

    def booleans(self, role: str, num_rows: int) -> Array:
        """Returns one boolean for each row, for the argument `role`."""
        values = self.values
        self.refuse_missing(f"`{role}` must be true or false for every row.")
        if values.size and (values.dtype != bool or self.labels is not None):
            found = "text" if self.labels is not None else values.dtype
            raise TypeError(
                f"`{role}` must be boolean, but {self.name} is {found}: row 0 has "
                f"{self.entry(0)}. {self._flag_advice(num_rows)}"
            )
        if len(values) != num_rows or values.size != num_rows:
            raise ValueError(
                f"`{role}` needs one boolean for each of the {num_rows} rows, got "
                f"shape {values.shape}."
            )
        return values.reshape(num_rows).astype(bool, copy=False)

    def _flag_advice(self, num_rows: int) -> str:
        values = self.values
        is_integer = self.labels is None and values.dtype.kind in "iu"
        if is_integer and len(values) != num_rows:
            return (
                "If these are the numbers of rows, as scikit-learn gives a fold, "
                f"pass np.isin(np.arange({num_rows}), indices)."
            )
        return "Compare it with a value, as in `values == 1`."

    def refuse_missing(self, advice: str) -> None:
        """Raises if any row lacks a value."""
        if self.missing is not None:
            raise no_value(self.name, int(self.missing.argmax()), advice)


@dataclasses.dataclass(frozen=True)
class Origin:
    """Where some entries come from, so that a message can name their rows."""

    name: str
    row_of: Callable[[int], int] = int

    def without(self, missing: Array) -> "Origin":
        """Returns the origin of the entries that `values[~missing]` leaves."""
        return Origin(self.name, lambda i: self.row_of(int(np.nonzero(~missing)[0][i])))

    def flattened(self, shape: tuple[int, ...]) -> "Origin":
        """Returns the origin of the entries of `values.ravel()`."""
        return Origin(self.name, lambda i: self.row_of(i // int(np.prod(shape[1:]))))

    def has(self, index: int, value: Any) -> str:
        """Returns a phrase such as "row 3 has 'a'"."""
        return f"row {self.row_of(index)} has {shortened(value)}"


def no_value(name: str, row: int, advice: str) -> ValueError:
    """Returns the error for a missing value."""
    return ValueError(f"Column {name} has no value in row {row}. {advice}")


def shortened(value: Any) -> str:
    """Returns `repr(value)`, cut to fit a message."""
    printer = reprlib.Repr()
    printer.maxstring = printer.maxother = 80
    return printer.repr(value)


def blocks(rows: Any, row_size: int = 1) -> Iterator[Any]:
    """Yields slices of an array, a series or a range, fewer if its rows are wide."""
    count = max(1, BLOCK_ROWS // max(1, row_size))
    return (rows[i : i + count] for i in range(0, len(rows), count))
