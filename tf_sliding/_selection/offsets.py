"""A sequence of offsets, held as ranges."""

import dataclasses
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding import _arguments


@dataclasses.dataclass(frozen=True)
class Offsets:
    """Offsets from an anchor. One integer, unlike a sequence, adds no axis."""

    ranges: tuple[range, ...]
    adds_axis: bool

    @classmethod
    def parse(cls, offsets: Any) -> "Offsets":
        """Checks the `offsets` argument of `at` or `mask`."""
        if (
            tf.is_tensor(offsets)
            and (known := tf.get_static_value(offsets)) is not None
        ):
            offsets = known
        if isinstance(offsets, np.ndarray):
            offsets = offsets.tolist()
        if isinstance(offsets, str | bytes | Set | Mapping | slice) or tf.is_tensor(
            offsets
        ):
            raise TypeError(
                "`offsets` must be an integer or a sequence of them, such as a "
                f"range, got {offsets!r}."
            )
        if isinstance(offsets, range):
            ranges = [offsets] if offsets else []
        else:
            values = offsets if isinstance(offsets, Iterable) else [offsets]
            ranges = _as_ranges(_arguments.integer(v, "offsets") for v in values)
        if not ranges:
            raise ValueError(f"`offsets` must not be empty, got {offsets!r}.")
        parsed = cls(tuple(ranges), isinstance(offsets, Iterable))
        check_span([parsed])
        return parsed

    @property
    def size(self) -> int:
        """The number of offsets."""
        return sum(map(len, self.ranges))

    @property
    def lowest(self) -> int:
        """The least offset."""
        return min(min(part[0], part[-1]) for part in self.ranges)

    @property
    def highest(self) -> int:
        """The greatest offset."""
        return max(max(part[0], part[-1]) for part in self.ranges)

    def as_input(self) -> tf.Tensor:
        """Returns the offsets as the ops take them."""
        if not self.adds_axis:
            return tf.constant(self.lowest, tf.int64)
        lines = [(r[0], len(r), r.step if len(r) > 1 else 1) for r in self.ranges]
        return tf.constant(lines, tf.int64)


def reach(all_offsets: Iterable[Offsets]) -> tuple[int, int]:
    """Returns the least and the greatest of 0 and all these offsets."""
    ends = [0, *(end for each in all_offsets for end in (each.lowest, each.highest))]
    return min(ends), max(ends)


def check_span(all_offsets: Iterable[Offsets]) -> None:
    """Refuses offsets that lie too far apart, before anything is sized by them."""
    lowest, highest = reach(all_offsets)
    if highest - lowest >= _arguments.MAX_SPAN:
        raise _arguments.invalid_argument(
            f"A window may span at most {_arguments.MAX_SPAN} rows, but the offsets "
            f"reach from {lowest} to {highest}."
        )


def _as_ranges(values: Iterable[int]) -> list[range]:
    """Joins evenly spaced values, each range of which the kernel copies at once."""
    ranges: list[range] = []
    for value in values:
        if ranges:
            last = ranges[-1]
            step = value - last[-1]
            if step != 0 and (len(last) == 1 or step == last.step):
                ranges[-1] = range(last[0], value + step, step)
                continue
        ranges.append(range(value, value + 1))
    return ranges
