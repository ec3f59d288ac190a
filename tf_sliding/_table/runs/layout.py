"""How a table's rows are sorted, and how they fall into series and runs."""

import dataclasses
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array, blocks
from tf_sliding._runtime import validate


@dataclasses.dataclass(frozen=True)
class Sorting:
    """Which row of a table belongs at each place, once they are sorted."""

    num_rows: int
    # The row of the table at each place. None if the table is in order already.
    rows: Array | None = None

    def take(self, values: Array, places: slice = slice(None)) -> Array:
        """Returns the entries of a column that belong at `places`."""
        return np.asarray(values[self.row(places)])

    def blocks(self, row_size: int = 1) -> Iterator[slice]:
        """Yields all places, a block at a time."""
        return (slice(r.start, r.stop) for r in blocks(range(self.num_rows), row_size))

    def row(self, place: Any) -> Any:
        """Returns the row of the table at a place, or the rows at several."""
        return place if self.rows is None else self.rows[place].astype(np.intp)


@dataclasses.dataclass(frozen=True)
class Boundaries:
    """The arguments that say where runs start, as the user gave them."""

    key: Any
    time: Any
    max_gap: Any
    start: Any
    allow_ties: bool
    lookback: Any
    # For files: whether a series may go on in the next one. None if that is not said.
    join: bool | None = None

    def __post_init__(self) -> None:
        validate.check_limits_have_time(
            self.time, max_gap=self.max_gap, lookback=self.lookback
        )
        validate.flag(self.allow_ties, "allow_ties")
        if self.join is not None:
            validate.flag(self.join, "join")

    @property
    def needs_equal_steps(self) -> bool:
        """Whether nothing says what an uneven step means."""
        return self.max_gap is None and self.lookback is None

    @property
    def has_gaps(self) -> bool:
        """Whether a step can be too long."""
        is_infinite = isinstance(self.max_gap, numbers.Real) and self.max_gap == np.inf
        return self.max_gap is not None and not is_infinite


@dataclasses.dataclass(frozen=True)
class Sources:
    """What `per_series` can give weights to: the keys or, with no key, the files."""

    # For each, the place after its last row.
    ends: Array
    # Returns each one's key, as a tuple of its parts. None if there is no key.
    keys: Callable[[], list[tuple[Any, ...]]] | None = None
    are_files: bool = False
    # Names a key that several files have, if there is one.
    split_key: str | None = None

    def check_whole_series(self, role: str) -> None:
        """Refuses what would take each file's rows of a key for a series."""
        if self.split_key:
            raise ValueError(
                f"{self.split_key}, so {role} would treat it as several series. Join "
                "the files, or pass only one of them."
            )


@dataclasses.dataclass(frozen=True)
class Layout:
    """How a table's rows fall into series, and those into runs."""

    sorting: Sorting
    # For each run and each series, the place after its last row.
    run_ends: Array
    series_ends: Array
    sources: Sources
    # Under a `lookback`, how many rows before each place are young enough.
    history: Array | None = None

    def run_bounds(self, anchors: Array) -> tuple[Array, Array]:
        """Returns, for some windows, the first place they may read and the end."""
        run = np.searchsorted(self.run_ends, anchors, side="right")
        if self.history is not None:
            return anchors - self.history[anchors], self.run_ends[run]
        return np.where(run > 0, self.run_ends[run - 1], 0), self.run_ends[run]
