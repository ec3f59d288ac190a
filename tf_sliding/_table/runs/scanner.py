"""The one rule for where series and runs begin, in memory and in files."""

import numpy as np

from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.fields import Fields
from tf_sliding._data.times import gaps, lookback
from tf_sliding._data.times.gap_finder import GapFinder
from tf_sliding._runtime import validate
from tf_sliding._table.runs.layout import Boundaries, Layout, Sorting, Sources


class TimeNotIncreasingError(ValueError):
    """Within a series, `row` follows the row `earlier`, and its time is no later."""

    def __init__(self, time: Column, earlier: int, row: int, advice: str) -> None:
        super().__init__(
            f"Column {time.name} must increase within a series, but row {row} has "
            f"{time.entry(row)}, and row {earlier} before it has "
            f"{time.entry(earlier)}. {advice}"
        )
        self.time, self.row, self.advice = time, row, advice


class RunScanner:
    """Takes sorted rows, some at a time. `sort_advice` is for times that go back."""

    def __init__(
        self, fields: Fields, boundaries: Boundaries, sort_advice: str
    ) -> None:
        self.keys = fields.find_all(boundaries.key)
        self.time = fields.find_one(validate.time_field(boundaries.time), "time")
        self.start = fields.find_one(boundaries.start, "start")
        self._boundaries = boundaries
        self._sort_advice = sort_advice
        self._gaps = GapFinder(boundaries.max_gap)
        self._series_ends = [np.empty(0, np.int64)]
        self._run_ends = [np.empty(0, np.int64)]
        # Under a `lookback`: the sorted times of the current table, where it begins
        # among the places and among `_run_ends`, and the history of earlier tables.
        self._times: list[Column] = []
        self._table_begin = (0, 0)
        self._histories: list[Array] = []

    def scan(
        self,
        keys: list[Array],
        start: Array | None,
        time: Column | None,
        sorting: Sorting,
        first_place: int = 0,
    ) -> Array:
        """Looks at each step of these rows, and marks where the `keys` change."""
        key_changes = np.zeros(sorting.num_rows - 1, bool)
        rule, stalls = None, []
        if time and self._boundaries.has_gaps:
            rule = gaps.rule(time, self._boundaries.max_gap)
        is_stalled = np.less if self._boundaries.allow_ties else np.less_equal
        for steps in Sorting(len(key_changes)).blocks():
            rows = slice(steps.start, steps.stop + 1)
            for values in keys:
                key = sorting.take(values, rows)
                key_changes[steps] |= key[1:] != key[:-1]
            ends = key_changes[steps].copy()
            if start is not None:
                ends |= sorting.take(start, rows)[1:]
            second_place = first_place + rows.start + 1
            self._series_ends.append(second_place + np.flatnonzero(ends))
            if time:
                times = sorting.take(time.values, rows)
                stalled = is_stalled(times[1:], times[:-1]) & ~ends
                stalls.append(rows.start + 1 + np.flatnonzero(stalled))
            if time and rule:
                readings = [sorting.take(each, rows) for each in rule.times]
                ends |= self._gaps.find(time, rule, readings, ends)
            self._run_ends.append(second_place + np.flatnonzero(ends))
        if time and any(map(len, stalls)):
            raise self._not_increasing(time, sorting, np.concatenate(stalls))
        if time and self._boundaries.lookback is not None:
            # A later block begins with the last row of the one before.
            values = sorting.take(time.values)[bool(self._times) :]
            self._times.append(Column(time.name, values))
        return key_changes

    def end_series(self, place: int) -> None:
        """Ends the last series before `place`, as a table or a file ends."""
        self._series_ends.append(np.array([place]))
        self._run_ends.append(np.array([place]))
        if self._times:
            first_place, first_run = self._table_begin
            values = np.concatenate([each.values for each in self._times])
            time = Column(self._times[0].name, values)
            ends = np.concatenate(self._run_ends[first_run:]) - first_place
            self._times.clear()
            self._histories.append(
                lookback.history(time, ends, self._boundaries.lookback)
            )
            self._table_begin = (place, len(self._run_ends))

    def layout(self, sorting: Sorting, sources: Sources) -> Layout:
        """Returns all that was found, and warns if `max_gap` seems too tight."""
        self._gaps.warn_of_doubts()
        return Layout(
            sorting,
            np.concatenate(self._run_ends),
            np.concatenate(self._series_ends),
            sources,
            np.concatenate(self._histories) if self._histories else None,
        )

    def _not_increasing(
        self, time: Column, sorting: Sorting, places: Array
    ) -> Exception:
        place = places[sorting.row(places).argmin()]
        earlier, row = sorting.row(place - 1), sorting.row(place)
        advice = self._sort_advice
        if time.values[earlier] == time.values[row]:
            advice = (
                "If the row is a duplicate, drop it. To keep equal times in the order "
                "given, pass allow_ties=True."
            )
        if not self.keys:
            advice = (
                "If the table holds several series, name the column that tells them "
                f"apart with key=. {advice}"
            )
        return TimeNotIncreasingError(time, earlier, row, advice)
