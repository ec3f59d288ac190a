"""Finds the runs of a table, and refuses those that rest on a forgotten argument."""

import abc
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Column
from tf_sliding._data.fields import Field, Fields
from tf_sliding._data.times import date_columns, equal_steps, step_advice, times
from tf_sliding._data.times.timeline import Timeline
from tf_sliding._data.times.times import Parser
from tf_sliding._runtime import validate
from tf_sliding._table.runs.layout import Boundaries, Layout


class RunFinder(abc.ABC):
    """What a table in memory and tables in files have in common."""

    fields: Fields

    @abc.abstractmethod
    def scan(self, boundaries: Boundaries) -> Layout:
        """Returns the runs that these arguments give, with no look at the steps."""

    @abc.abstractmethod
    def date_fields(self) -> list[date_columns.Reading]:
        """Returns the date columns, those that are cheap to read first."""

    @abc.abstractmethod
    def times(self, field: Field, layout: Layout, parse: Parser) -> Iterator[Column]:
        """Yields the times in `field`, for all sorted rows in blocks."""

    @abc.abstractmethod
    def name_rows(self, layout: Layout, first: int, second: int) -> str:
        """Returns a phrase such as "rows 41 and 42", for two places."""

    def check(self, boundaries: Boundaries, layout: Layout) -> Timeline | None:
        """Refuses uneven steps. Returns the times that order the rows, if any do."""
        time = self.fields.find_one(validate.time_field(boundaries.time), "time")
        if time is None:
            checks = boundaries.time is None and layout.sorting.num_rows
            return self._check_dates(boundaries, layout) if checks else None
        timeline = self._timeline(time, layout, times.parse)
        checks = boundaries.needs_equal_steps
        if checks and (fault := equal_steps.first_fault(timeline)) is not None:
            name_rows = functools.partial(self.name_rows, layout)
            raise ValueError(step_advice.explain(timeline, fault, name_rows))
        return timeline

    def refusal_of(self, boundaries: Boundaries) -> Exception | None:
        """Returns the error that other arguments would meet, for a message."""
        try:
            self.check(boundaries, self.scan(boundaries))
        except (TypeError, ValueError) as error:
            return error
        return None

    def _timeline(self, field: Field, layout: Layout, parse: Parser) -> Timeline:
        return Timeline(lambda: self.times(field, layout, parse), layout.series_ends)

    def _check_dates(self, boundaries: Boundaries, layout: Layout) -> Timeline | None:
        faults = {}
        for field, parse in self.date_fields():
            timeline = self._timeline(field, layout, parse)
            try:
                if not any(steps.moves.any() for steps in timeline):
                    continue
                if (fault := equal_steps.first_fault(timeline, strict=True)) is None:
                    return timeline
                faults[field] = self._describe(timeline, layout, fault)
            except ValueError:  # Its refusal as a `time` will say why.
                faults[field] = f"The dates of {field} cannot be compared."
        if not faults:
            return None
        refusals = {
            field: self.refusal_of(dataclasses.replace(boundaries, time=field))
            for field in faults
        }
        field = min(refusals, key=lambda field: refusals[field] is not None)
        cure = f"pass time={field if field.path else '...'}"
        if field not in self.fields.leaves:
            naming = "table.rename_axis('time')"
            cure = f"name the index's dates, as with {naming}, and pass time='time'"
        more = f", and settle this too: {refusals[field]}" if refusals[field] else "."
        raise ValueError(
            "No `time` is given, and no date column says that the rows are in order. "
            f"{faults[field]} If the rows are right as they are, pass time=False. "
            f"Otherwise {cure}{more}"
        )

    def _describe(self, timeline: Timeline, layout: Layout, fault: int) -> str:
        steps = next(steps for steps in timeline if steps.places[-1] > fault)
        first = int(steps.places.searchsorted(fault))
        pair = times.take(steps.time, slice(first, first + 2))
        before, after = np.datetime_as_string(pair.local(), "auto")
        return (
            f"Column {pair.name} does not increase in equal steps: "
            f"{self.name_rows(layout, fault, steps.places[first + 1])} have {before} "
            f"and {after}."
        )


def keys_at(keys: list[Column], rows: Any) -> list[tuple[Any, ...]]:
    """Returns the key of each of some rows, as a tuple of its parts."""
    parts = [part for key in keys for part in key.hashables(rows)]
    return list(zip(*parts, strict=True))


def with_keys(keys: list[Column], row: int) -> str:
    """Returns a phrase such as ", with 'shop' 'A'"."""
    return "".join(f", with {key.name} {key.entry(row)}" for key in keys)
