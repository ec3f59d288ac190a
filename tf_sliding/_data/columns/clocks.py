"""What the clocks of a zone show."""

import bisect
import datetime
import itertools

import numpy as np

from tf_sliding._data.columns import units
from tf_sliding._data.columns.column import Array, blocks

# No zone has changed its clocks and changed them back in less.
_SECONDS_BETWEEN_PROBES = 4 * 86_400
# What `datetime` can hold, with room for a probe and an offset on either side.
_PROBED = np.array(["0001-01-09", "9999-12-21"], "datetime64[s]").view(np.int64)


def in_zone(utc: Array, zone: datetime.tzinfo) -> Array:
    """Returns the wall clock at each of some times, in seconds or a finer unit."""
    ticks, per_second = utc.view(np.int64), units.SECOND // units.tick(utc.dtype)
    first, last = np.clip(np.array([ticks.min(), ticks.max()]) // per_second, *_PROBED)
    changes, offsets = (
        np.array(seconds, np.int64) * per_second
        for seconds in _clock_changes(zone, int(first), int(last))
    )
    wall = ticks.copy()
    for block in blocks(wall):
        block += offsets[np.searchsorted(changes, block, side="right")]
    return wall.view(utc.dtype)


def _clock_changes(
    zone: datetime.tzinfo, first: int, last: int
) -> tuple[list[int], list[int]]:
    """Returns the seconds at which the clocks change, and the offsets around them."""

    def offset(second: int) -> datetime.timedelta:
        moment = datetime.datetime.fromtimestamp(second, zone)
        return moment.utcoffset() or datetime.timedelta()

    changes, offsets = [], [offset(first)]
    probes = [*range(first, last, _SECONDS_BETWEEN_PROBES), last]
    for before, after in itertools.pairwise(probes):
        while offset(after) != offsets[-1]:
            before += bisect.bisect_left(
                range(before, after), True, key=lambda s: offset(s) != offsets[-1]
            )
            changes.append(before)
            offsets.append(offset(before))
    return changes, [int(each.total_seconds()) for each in offsets]
