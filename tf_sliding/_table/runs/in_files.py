"""Finds the runs of tables on disk, a block at a time. Nothing is sorted."""

import bisect
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Column, blocks
from tf_sliding._data.fields import Field
from tf_sliding._data.files import foreign
from tf_sliding._data.files.opening import FileTable
from tf_sliding._data.times import date_columns, equal_steps, gaps, times
from tf_sliding._data.times.timeline import Steps, Timeline
from tf_sliding._data.times.times import Parser
from tf_sliding._table.runs.file_scan import FileScan
from tf_sliding._table.runs.finder import RunFinder, with_keys
from tf_sliding._table.runs.layout import Boundaries, Layout


class FileRuns(RunFinder):
    """Only the first table stays open, since each holds a descriptor."""

    def __init__(self, tables: Sequence[Any]) -> None:
        self._tables = tables
        # The types of a table with no rows are an accident.
        opened = enumerate(map(FileTable, tables))
        self._first_index, self.first = next(
            (each for each in opened if each[1].num_rows), None
        ) or (0, FileTable(tables[0]))
        self.fields = self.first.fields
        # The first row of each table, once they have been scanned.
        self.first_rows: list[int] = []
        self._keys: list[Field] = []

    def find(
        self, boundaries: Boundaries, visit: Callable[[FileTable, int], None]
    ) -> Layout:
        """Returns the runs. `visit` gets each open table, with its first row."""
        scan = self._scan(boundaries, visit)
        layout, self.first_rows = scan.layout(), scan.first_rows
        self._keys = scan.keys
        timeline = self.check(boundaries, layout)
        if boundaries.join is None:
            goes_on = scan.continued_key
            if timeline and not scan.keys:
                seam = _first_crossed(timeline, scan.open_seams, boundaries)
                goes_on = seam and (
                    "The times go on from one file to the next, in "
                    f"{self.name_rows(layout, *seam)}"
                )
            if goes_on:
                raise self._needs_join(goes_on, boundaries)
        return layout

    def scan(self, boundaries: Boundaries) -> Layout:
        return self._scan(boundaries, lambda *_: None).layout()

    def date_fields(self) -> list[date_columns.Reading]:
        return date_columns.find(
            (f for f in self.fields.leaves if f.value.kind() in ("dates", "text")),
            lambda field, count: field.value.read(slice(0, count)),
            self.first.num_rows,
        )

    def times(self, field: Field, layout: Layout, parse: Parser) -> Iterator[Column]:
        for table in map(self._open, range(len(self._tables))):
            stored = table.stored.get(field.path)
            for rows in blocks(range(table.num_rows)):
                yield parse(
                    stored.read(slice(rows.start, rows.stop))
                    if stored
                    else Column(str(field), np.empty(len(rows)))
                )

    def name_rows(self, layout: Layout, first: int, second: int) -> str:
        (table, row), (other, other_row) = map(self._locate, (first, second))
        if other_row - row == second - first:
            return f"rows {row} and {other_row} of {table.path}"
        return f"row {row} of {table.path} and row {other_row} of {other.path}"

    def describe(self, row: int) -> str:
        """Returns a phrase for one row, with its key."""
        table, row = self._locate(row)
        keys = [table.stored[key.path].read(slice(row, row + 1)) for key in self._keys]
        return f"row {row} of {table.path}{with_keys(keys, 0)}"

    def _scan(
        self, boundaries: Boundaries, visit: Callable[[FileTable, int], None]
    ) -> FileScan:
        scan = FileScan(self.fields, boundaries)
        for table in map(self._open, range(len(self._tables))):
            table.use_like(self.first, scan.fields)
            visit(table, scan.num_rows)
            scan.add(table)
        return scan

    def _open(self, index: int) -> FileTable:
        is_first = index == self._first_index
        return self.first if is_first else FileTable(self._tables[index])

    def _locate(self, row: int) -> tuple[FileTable, int]:
        index = bisect.bisect_right(self.first_rows, row) - 1
        return self._open(index), row - self.first_rows[index]

    def _needs_join(self, goes_on: str, boundaries: Boundaries) -> ValueError:
        cure = "To read the files as parts of one table, pass join=True."
        if error := self.refusal_of(dataclasses.replace(boundaries, join=True)):
            cure = f"They cannot be joined as they are: {error}"
            cure += "" if foreign.JOIN in cure else f" {foreign.JOIN}"
        return ValueError(
            f"{goes_on}, so the windows across the files would be lost. If each file "
            f"is a series of its own, pass join=False. {cure}"
        )


def _first_crossed(
    timeline: Timeline, seams: list[int], boundaries: Boundaries
) -> tuple[int, int] | None:
    """Returns the rows around the first of `seams` that a series seems to cross."""
    if not seams:
        return None
    ends = np.setdiff1d(timeline.series_ends, seams)
    try:
        for steps in dataclasses.replace(timeline, series_ends=ends):
            # A block lies in one file, but for the row before it.
            files = timeline.series_of(steps.places[:2])
            if files[0] != files[-1] and _goes_on(steps, boundaries):
                return steps.places[0], steps.places[1]
    except times.UnlikeTimesError:
        pass
    return None


def _goes_on(steps: Steps, boundaries: Boundaries) -> bool:
    """Whether the first step goes forward, and is no gap."""
    time = steps.time
    if not (steps.within[0] and time.values[1] > time.values[0]):
        return False
    if boundaries.has_gaps:
        rule = gaps.rule(times.take(time, slice(2)), boundaries.max_gap)
        return not rule.find(rule.times)[0]
    if not boundaries.needs_equal_steps or not steps.moves[1:].any():
        return True
    # With no `max_gap`, a gap is a step longer than the series' own.
    rows = np.array([0, 1, steps.moves[1:].argmax() + 2])
    three = times.take(time, rows)
    seam, usual = equal_steps.elapsed(three)
    timeline = Timeline(lambda: iter([three]), np.array([3]))
    return seam < usual or equal_steps.first_fault(timeline) is None
