"""Finds the anchors whose windows read certain rows.

The work starts from those rows, so its time follows their number, and neither the
table's length nor a range's.
"""

import dataclasses
import functools
from collections.abc import Iterable

import numpy as np

from tf_sliding._data.columns.column import Array, blocks
from tf_sliding._select.offsets import Offsets
from tf_sliding._select.reads import Read

# From this mean length on, a loop over slices beats listing their rows.
_LONG_STRETCH = 64


@dataclasses.dataclass(frozen=True)
class Footprint:
    """The rows that a window reads, as increasing ranges of offsets."""

    ranges: tuple[range, ...]
    # What an offset outside the run reads, in the ops' words.
    pad_mode: str
    pad_side: str = "both"

    @classmethod
    def of(cls, read: Read) -> "Footprint":
        """Returns all that `read` yields."""
        return cls(cls.at(read.offsets).ranges, read.pad_mode, read.pad_side)

    @classmethod
    def at(cls, offsets: Offsets) -> "Footprint":
        """Returns the rows at `offsets`, where they lie inside the run."""
        return cls(tuple(map(_ascending, offsets.ranges)), "value")

    @classmethod
    def merged(cls, footprints: Iterable["Footprint"]) -> list["Footprint"]:
        """Returns the same rows in fewer ranges, as each range costs a pass."""
        by_pad: dict[tuple[str, str], list[range]] = {}
        for each in footprints:
            by_pad.setdefault((each.pad_mode, each.pad_side), []).extend(each.ranges)
        return [cls(_joined(ranges), *pad) for pad, ranges in by_pad.items()]

    @property
    def reach(self) -> tuple[int, int]:
        """The least and the greatest offset."""
        return min(r[0] for r in self.ranges), max(r[-1] for r in self.ranges)

    def ahead(self) -> "Footprint":
        """Returns the part at offsets above 0."""
        tails = (part[max(0, -part[0] // part.step + 1) :] for part in self.ranges)
        pad_mode = "none" if self.pad_side == "before" else self.pad_mode
        return Footprint(tuple(_ascending(t) for t in tails if t), pad_mode)

    def within(self, offsets: Offsets) -> "Footprint":
        """Returns the part at `offsets`."""
        own = np.concatenate([np.arange(r.start, r.stop, r.step) for r in self.ranges])
        shared = np.intersect1d(own, offsets.values)
        ranges = Offsets.parse(shared).ranges if len(shared) else ()
        return dataclasses.replace(self, ranges=ranges)


class MarkedRows:
    """Some of a table's sorted rows, given by one boolean for each."""

    def __init__(
        self, marked: Array, run_ends: Array, history: Array | None = None
    ) -> None:
        self._history = history  # As in a `Layout`.
        self._marked = marked
        self._bounds = np.append(0, run_ends)

    def mark_readers(self, footprint: Footprint, readers: Array) -> None:
        """Sets `readers` at each row from which `footprint` reads a marked one."""
        for offsets in footprint.ranges:
            # Under a lookback, a window may see one row of a stretch and not the next.
            is_whole = offsets.step == 1 and (self._history is None or offsets[-1] >= 0)
            firsts, lasts = self._stretches if is_whole else [self._rows] * 2
            for block in zip(blocks(firsts), blocks(lasts), strict=True):
                self._mark_within_runs(*block, offsets, readers)
        if footprint.pad_mode == "edge" and footprint.ranges:
            begins, ends = self._bounds[:-1], self._bounds[1:]
            lowest, highest = footprint.reach
            if self._history is None:
                runs = self._marked[begins]
                limits = np.minimum(begins - lowest, ends)
                _fill(readers, begins[runs], limits[runs] - 1, 1)
            elif lowest < 0:
                readers |= (self._history < -lowest) & self._marked[self._first_young]
            runs = self._marked[ends - 1]
            _fill(readers, np.maximum(ends - highest, begins)[runs], ends[runs] - 1, 1)

    def first_read(self, footprint: Footprint, anchor: int) -> int:
        """Returns a marked row that `anchor` reads, given that there is one."""
        run = np.searchsorted(self._bounds, anchor, side="right")
        begin, end = self._bounds[run - 1 : run + 1].tolist()
        if self._history is not None:
            begin = anchor - int(self._history[anchor])
        for row in np.flatnonzero(self._marked[begin:end]) + begin:
            offset = int(row) - anchor
            for offsets in footprint.ranges:
                past_edge = (row == begin and offsets[0] < offset) or (
                    row == end - 1 and offsets[-1] > offset
                )
                if offset in offsets or (footprint.pad_mode == "edge" and past_edge):
                    return int(row)
        raise AssertionError(f"The window at {anchor} reads no marked row.")

    @functools.cached_property
    def _first_young(self) -> Array:
        """For each anchor, the first row that it may read. They never decrease."""
        assert self._history is not None
        rows: Array = np.arange(len(self._marked)) - self._history
        return rows

    @functools.cached_property
    def _rows(self) -> Array:
        return np.flatnonzero(self._marked)

    @functools.cached_property
    def _stretches(self) -> list[Array]:
        """The first and the last rows of each marked stretch within a run."""
        marked = self._marked
        joined = np.zeros(len(marked) + 1, bool)
        np.logical_and(marked[:-1], marked[1:], out=joined[1:-1])
        joined[self._bounds] = False
        return [np.flatnonzero(marked > side) for side in (joined[:-1], joined[1:])]

    def _mark_within_runs(
        self, firsts: Array, lasts: Array, offsets: range, readers: Array
    ) -> None:
        step = offsets.step
        runs = np.searchsorted(self._bounds, firsts, side="right")
        begins, ends = self._bounds[runs - 1], self._bounds[runs]
        if self._history is not None:
            ends = np.searchsorted(self._first_young, lasts, side="right")
        lows, highs = firsts - offsets[-1], np.minimum(lasts - offsets[0], ends - 1)
        lows = np.maximum(lows, begins + (lows - begins) % step)
        # Readers overlap only if they are a multiple of `step` apart. Put those side
        # by side, and let each stretch begin where the one before it ended.
        order = np.argsort(lows % step, kind="stable")
        lows, highs = lows[order], highs[order]
        highs -= (highs - lows) % step
        overlaps = (lows[1:] <= highs[:-1]) & (np.diff(lows) % step == 0)
        lows[1:][overlaps] = highs[:-1][overlaps] + step
        _fill(readers, lows, highs, step)


def _joined(ranges: list[range]) -> tuple[range, ...]:
    solid: list[range] = []
    for each in sorted((r for r in ranges if r.step == 1), key=lambda r: r.start):
        if solid and each.start <= solid[-1].stop:
            solid[-1] = range(solid[-1].start, max(solid[-1].stop, each.stop))
        else:
            solid.append(each)
    return (*solid, *dict.fromkeys(r for r in ranges if r.step != 1))


def _ascending(offsets: range) -> range:
    if len(offsets) == 1:
        return range(offsets[0], offsets[0] + 1)
    return offsets if offsets.step > 0 else offsets[::-1]


def _fill(flags: Array, lows: Array, highs: Array, step: int) -> None:
    """Sets every `step`th flag from each low up to its high."""
    lows, highs = lows[lows <= highs], highs[lows <= highs]
    counts = (highs - lows) // step + 1
    total = int(counts.sum())
    if total >= _LONG_STRETCH * len(counts):
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
            flags[low : high + 1 : step] = True
    else:
        before = np.cumsum(counts) - counts
        flags[np.repeat(lows - before * step, counts) + np.arange(total) * step] = True
