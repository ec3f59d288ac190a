"""Finds the separator and the header of a CSV file.

DuckDB's own detection is not used. After one line with too few or too many cells, it
reads the file as one column, or passes over the rows above that line.
"""

import csv
import dataclasses
import io
import itertools
import pathlib
import re
import statistics

import pyarrow as pa

_NUMBER_OR_DATE = re.compile(r"[-+.]?[0-9][-+\d.,:/ eETZ]*")
_HEAD_ROWS = 100


@dataclasses.dataclass(frozen=True)
class Layout:
    """What files must share to be read by one query."""

    separator: str
    top: list[list[str]]  # The rows down to the header, as they are written.

    @property
    def names(self) -> list[str]:
        """The names of the columns, with DuckDB's for those that have none."""
        header = self.top[-1]
        digits = len(str(len(header) - 1))
        return [name.strip() or f"column{i:0{digits}}" for i, name in enumerate(header)]


def find(path: pathlib.Path, named: set[str], last: Layout | None) -> Layout:
    """Returns a file's layout. The header is the first row that has what is `named`."""
    if last and _head(path, last.separator, len(last.top)) == last.top:
        return last
    heads = {separator: _head(path, separator, _HEAD_ROWS) for separator in ",;\t|"}
    if not any(heads[","]):
        raise ValueError("It is empty")
    separator = max(heads, key=lambda each: _evenness(heads[each]))
    rows, width = heads[separator], _evenness(heads[separator])[-1]
    cells = [[cell.strip() for cell in row] for row in rows]
    named = named - {folder.partition("=")[0] for folder in path.parts if "=" in folder}
    counts = [len(named.intersection(row)) for row in cells]
    header = counts.index(max(counts)) if any(counts) else _header(cells, width)
    layout = Layout(separator, rows[: header + 1])
    names = sorted(layout.names)
    if twice := [one for one, other in itertools.pairwise(names) if one == other]:
        raise ValueError(f"Several columns are called {twice[0]!r}")
    return layout


def _head(path: pathlib.Path, separator: str, count: int) -> list[list[str]]:
    # With a wrong separator, a line of thousands of cells is one long cell.
    limit = csv.field_size_limit(2**30)
    try:
        with io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", newline="") as lines:
            return list(csv.reader(itertools.islice(lines, count), delimiter=separator))
    finally:
        csv.field_size_limit(limit)


def _evenness(rows: list[list[str]]) -> tuple[bool, int, int]:
    """Returns whether rows are split, how many have the usual width, and that width."""
    widths = [len(row) for row in rows if row]
    width = statistics.mode(widths[len(widths) // 2 :])
    return width > 1, widths.count(width), width


def _header(rows: list[list[str]], width: int) -> int:
    """Returns the first row that is no title or comment, unless it holds data."""
    numbers = [
        {i for i, cell in enumerate(row) if _NUMBER_OR_DATE.fullmatch(cell)}
        for row in rows
    ]
    # A title fills only the first cell.
    filled = [i for i, row in enumerate(rows) if any(row[width > 1 :])] or [0]
    full = (i for i in filled if len(rows[i]) == width and rows[i][0][:1] != "#")
    header = next(full, filled[0])
    if numbers[header] or not any(numbers[header:]):
        header = filled[0]
    cells, numeric = rows[header], numbers[header]
    words = {i for i, cell in enumerate(cells) if cell} - numeric
    has_word_over_number = any(words & each for each in numbers[header:])
    # pandas calls columns 0, 1, 2 and so on.
    counts_up = [cell for cell in cells if cell] == list(map(str, range(len(numeric))))
    if numeric and not (has_word_over_number or counts_up):
        raise ValueError(f"It seems to have no header: it starts with {cells[:9]}")
    return header
