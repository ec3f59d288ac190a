"""Which windows of a table are left, and the ways to narrow them down."""

import dataclasses

import numpy as np

from tf_sliding._data.columns.column import Array, blocks
from tf_sliding._runtime import warning
from tf_sliding._select.offsets import Offsets
from tf_sliding._select.reads import Selection
from tf_sliding._table.choice import anchors
from tf_sliding._table.choice.anchors import Anchors, Spaced
from tf_sliding._table.choice.footprints import Footprint, MarkedRows
from tf_sliding._table.runs.layout import Layout

# An offset that lies outside every run.
_NEVER = 2**62


@dataclasses.dataclass(frozen=True, eq=False)
class TableChoice:
    """Some of a table's windows. It refers to neither the table nor its values."""

    layout: Layout
    reach: tuple[int, int]  # The least and greatest offsets that must be in the run.
    reads: list[Footprint]  # One for each `at`.
    anchors: Anchors
    # The rows that would be anchors too, but for a time gap, `lookback` or `dropna`.
    lost: tuple[Anchors, ...]
    # All that `shift` gave, until `where`, `last` or `part` chooses among them.
    unchosen: Spaced | None

    @classmethod
    def of_all(
        cls, layout: Layout, selection: Selection, shift: int, cover: bool | str
    ) -> "TableChoice":
        """Returns every window of the runs that the lookback leaves."""
        lows, highs = zip(*(r.required_reach for r in selection.reads), strict=True)
        reach = min(lows), max(highs)
        with_fields = [read for read in selection.reads if read.fields]
        highest = max((read.offsets.highest for read in with_fields), default=0)
        if cover == "pad" and highest <= reach[1]:
            raise ValueError(
                "cover='pad' needs windows that are padded at the end, but no padded "
                f"offset lies above {reach[1]}. Give pad=(None, 0) to `at`, or pass "
                "cover=True."
            )
        padded = highest - reach[1] if cover == "pad" else 0
        spaced = anchors.of_runs(layout.run_ends, reach, shift, cover is True, padded)
        reads = [Footprint.of(read) for read in with_fields if not read.is_static]
        lost = (_across_gaps(layout, reach),)
        choice = cls(layout, reach, reads, spaced, lost, unchosen=spaced)
        if layout.history is None or not reach[0]:
            return choice
        return choice.without_incomplete(layout.history < -reach[0])

    def without_incomplete(self, incomplete: Array) -> "TableChoice":
        """Drops the anchors at which `incomplete` is true, and notes their loss."""
        lost = anchors.Listed(self.anchors.without(~incomplete))
        if not len(lost):
            return self
        kept = anchors.Listed(self.anchors.without(incomplete))
        return dataclasses.replace(self, anchors=kept, lost=(*self.lost, lost))

    def where(
        self,
        at_anchor: Array | None,
        at_targets: Array | None,
        at_rows: Array | None,
        offsets: Offsets | None,
    ) -> "TableChoice":
        """Keeps the windows that pass some flags, one for each sorted row."""
        if at_anchor is None and at_targets is None and at_rows is None:
            return self
        num_rows = self.layout.sorting.num_rows
        dropped = np.zeros(num_rows, bool) if at_anchor is None else ~at_anchor
        if at_targets is not None:
            reaches = [read.reach for read in self.reads]
            is_history = all(lowest < 0 and highest <= 0 for lowest, highest in reaches)
            if at_anchor is None and reaches and is_history:
                raise ValueError(
                    "These windows have no targets, since every `at` has negative "
                    "offsets and no positive one. Pass rows=flags to test every row "
                    "that a window reads, or anchors=flags to test only its anchor."
                )
            # Labels and actions often begin at the anchor. A lone 0 is history.
            if any(lowest == 0 < highest for lowest, highest in reaches):
                dropped |= ~at_targets
            self._mark(~at_targets, [read.ahead() for read in self.reads], dropped)
        if at_rows is not None and offsets is None:
            self._mark(~at_rows, self.reads, dropped)
        elif at_rows is not None and offsets is not None:
            edges = [r.within(offsets) for r in self.reads if r.pad_mode == "edge"]
            self._mark(~at_rows, [Footprint.at(offsets), *edges], dropped)
        kept, *lost = (
            anchors.Listed(each.without(dropped)) for each in (self.anchors, *self.lost)
        )
        return dataclasses.replace(self, anchors=kept, lost=tuple(lost), unchosen=None)

    def part(self, index: int, count: int) -> "TableChoice":
        """Keeps the windows `index, index + count, ...`."""
        # An earlier loss would pass for the latest, beside a part's last window.
        return dataclasses.replace(
            self,
            anchors=self.anchors.part(index, count),
            lost=(anchors.Listed(self._latest_lost()),),
            unchosen=None,
        )

    def last(self, count: int, shift: int) -> "TableChoice":
        """Keeps `count` windows a series, at multiples of `shift` from its last."""
        if len(stale := self._latest_lost()):
            warning.warn(
                "A time gap, `lookback` or `dropna` dropped the latest window of "
                f"{len(stale)} of {len(self.layout.series_ends)} series, so `last` "
                "gives an earlier one, or none. The first of them would have had its "
                f"anchor in row {self.layout.sorting.row(stale[0])}. Fill in the "
                "missing rows or values, or look at `positions()`."
            )
        ends = np.unique(self.anchors.count_below(self.layout.series_ends))
        ends = ends[ends > 0]
        begins = anchors.begins_of(ends)
        # Only dropped windows make it worth looking further back than this.
        depth = count * shift
        while True:
            firsts = np.maximum(ends - min(depth, len(self.anchors)), begins)
            rows = self._aligned(firsts, ends, shift)
            row_ends = np.searchsorted(rows, self.anchors.rows(ends - 1), side="right")
            row_begins = anchors.begins_of(row_ends)
            if ((row_ends - row_begins >= count) | (firsts == begins)).all():
                break
            depth *= 8
        if (row_ends - row_begins > count).any():
            latest = anchors.between(np.maximum(row_ends - count, row_begins), row_ends)
            rows = anchors.joined(map(rows.take, latest.blocks()), len(latest))
        return dataclasses.replace(
            self, anchors=anchors.Listed(rows), lost=(), unchosen=None
        )

    def positions(self, offsets: Offsets, outside: int | None) -> Array:
        """Returns, for each window, the rows of the table as given at `offsets`."""
        if self.reach[0] <= offsets.lowest and offsets.highest <= self.reach[1]:
            outside = None
        elif outside is None:
            self._refuse_outside(offsets)
        positions = np.empty((len(self.anchors), offsets.size), np.int64)
        # With no window, the offsets alone might take gigabytes.
        steps = offsets.values if len(positions) else np.arange(0)
        given = self.layout.sorting.rows
        for numbers in blocks(range(len(positions)), len(steps) // 16):
            rows = self.anchors.rows(np.arange(numbers.start, numbers.stop))
            places = positions[numbers.start : numbers.stop]
            np.add.outer(rows, steps, out=places)
            if outside is not None:
                begins, ends = self.layout.run_bounds(rows)
                is_outside = (places < begins[:, None]) | (places >= ends[:, None])
            if given is not None:
                places[:] = given.take(places, mode="clip")
            if outside is not None:
                places[is_outside] = outside
        return positions if offsets.adds_axis else positions.reshape(-1)

    def _mark(self, barred: Array, tested: list[Footprint], dropped: Array) -> None:
        """Marks the windows that read a barred row, or read none and are barred."""
        layout = self.layout
        tested = Footprint.merged(each for each in tested if each.ranges)
        # A window that needs no padding lies in its run anyway. By series, the flags
        # also reach the windows that gaps have cost.
        by_series = MarkedRows(barred, layout.series_ends)
        by_run = MarkedRows(barred, layout.run_ends, layout.history)
        for footprint in tested:
            marked = by_series if footprint.pad_mode == "none" else by_run
            marked.mark_readers(footprint, dropped)

        if not tested:
            dropped |= barred
            return
        if any(f.pad_mode != "value" or any(0 in r for r in f.ranges) for f in tested):
            return
        # The anchor stands in if the nearest offset on each side is outside the run.
        ranges = [part for footprint in tested for part in footprint.ranges]
        behind = (range(r.start, min(r.stop, 0), r.step) for r in ranges)
        before = max((r[-1] for r in behind if r), default=-_NEVER)
        after = min((r[0] for f in tested for r in f.ahead().ranges), default=_NEVER)
        for block in blocks(range(len(barred))):
            rows = block.start + np.flatnonzero(barred[block.start : block.stop])
            begins, ends = layout.run_bounds(rows)
            dropped[rows] |= (rows + before < begins) & (rows + after >= ends)

    def _aligned(self, firsts: Array, ends: Array, shift: int) -> Array:
        """Lists the windows a multiple of `shift` from the last of their stretch."""
        lasts = self.anchors.rows(ends - 1)

        def aligned(numbers: Array) -> Array:
            rows = self.anchors.rows(numbers)
            if shift == 1:
                return rows
            first, last = np.searchsorted(ends, numbers[[0, -1]], side="right")
            bounds = np.searchsorted(numbers, ends[first : last + 1])
            lengths = np.diff(bounds, prepend=0)
            distances = np.repeat(lasts[first : last + 1], lengths) - rows
            # Several times as fast as the remainder.
            return rows.compress(distances // shift * shift == distances)

        numbers = anchors.between(firsts, ends)
        return anchors.joined(map(aligned, numbers.blocks()), len(numbers))

    def _latest_lost(self) -> Array:
        """Returns the last lost anchor of each series that has no later window."""
        lost = np.full(len(self.layout.series_ends), -1)
        for each in self.lost:
            np.maximum(lost, self._last_of_series(each), out=lost)
        return lost.compress(lost > self._last_of_series(self.anchors))

    def _last_of_series(self, some: Anchors) -> Array:
        ends = some.count_below(self.layout.series_ends)
        has_any = ends > anchors.begins_of(ends)
        lasts = np.full(len(ends), -1)
        lasts[has_any] = some.rows(ends[has_any] - 1)
        return lasts

    def _refuse_outside(self, offsets: Offsets) -> None:
        for rows in self.anchors.blocks():
            begins, ends = self.layout.run_bounds(rows)
            is_early = rows + offsets.lowest < begins
            if (leaves := is_early | (rows + offsets.highest >= ends)).any():
                first = leaves.argmax()
                offset = offsets.lowest if is_early[first] else offsets.highest
                raise ValueError(
                    f"Offset {offset} lies outside the run of the window whose anchor "
                    f"is row {self.layout.sorting.row(rows[first])}, so it has no "
                    "position. To get a number in its place, pass outside=-1."
                )


def _across_gaps(layout: Layout, reach: tuple[int, int]) -> Anchors:
    """Returns the rows from which `reach` fits their series, but crosses a gap."""
    gaps = np.setdiff1d(layout.run_ends, layout.series_ends, assume_unique=True)
    series = np.searchsorted(layout.series_ends, gaps)
    begins = anchors.begins_of(layout.series_ends)[series]
    ends = layout.series_ends[series]
    lowest, highest = reach
    limits = np.clip(np.minimum(gaps - lowest, ends - highest), begins, ends)
    firsts = np.maximum(gaps - highest, begins - lowest)
    return anchors.between(np.maximum(firsts, anchors.begins_of(limits)), limits)
