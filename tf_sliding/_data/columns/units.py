"""The units of NumPy's times."""

from typing import Any

import numpy as np

SECOND = 10**9
DAY = 86_400 * SECOND
# By NumPy's names for them.
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "m": 60 * SECOND}
NANOSECONDS |= {"h": 3600 * SECOND, "D": DAY, "W": 7 * DAY}


def tick(dtype: np.dtype[Any]) -> int:
    """Returns the nanoseconds in one unit of a NumPy time or duration."""
    unit, count = np.datetime_data(dtype)
    if unit not in NANOSECONDS:
        raise ValueError(f"Times need a unit from ns to weeks, got {dtype}.")
    return NANOSECONDS[unit] * count
