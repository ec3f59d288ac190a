"""Reads a time column of ISO 8601 text, for sorting and for the new file."""

import contextlib
from typing import Any

import pyarrow as pa

from tf_sliding._data.columns import series
from tf_sliding._data.times import times

NAIVE = pa.timestamp("ns")


def has_offsets(name: str, texts: Any) -> bool:
    """Returns whether the first of some times has a UTC offset."""
    return times.parse(series.read(repr(name), texts[:1])).wall_clock is not None


def parse(name: str, texts: Any, with_offsets: bool) -> Any:
    """Returns the times, in UTC if they have offsets, as all must or none."""
    # Arrow reads the usual spellings in bulk. The rest, and all errors, are left to the
    # parser of `from_table`. Years out of range would wrap around as nanoseconds.
    if not texts.null_count:
        with contextlib.suppress(pa.ArrowInvalid):
            zone = "UTC" if with_offsets else None
            return texts.cast(pa.timestamp("us", zone)).cast(NAIVE)
    column = times.parse(series.read(repr(name), texts))
    if (column.wall_clock is not None) != with_offsets:
        raise ValueError(
            f"Column {name!r} mixes times with and without a zone: row 0 has "
            f"{texts[0].as_py()!r}, unlike the first file's first row. Give them all a "
            "zone, or none."
        )
    return pa.array(column.values).cast(NAIVE)
