"""A sequence of offsets, held as ranges."""

import bisect
import dataclasses
import functools
import itertools
import operator
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf

from tf_sliding._runtime import tf_private, validate


@dataclasses.dataclass(frozen=True)
class Offsets:
    """Offsets from an anchor. One integer, unlike a sequence, adds no axis."""

    ranges: tuple[range, ...]
    adds_axis: bool

    @classmethod
    def parse(cls, offsets: Any) -> "Offsets":
        """Checks the `offsets` argument of `at` or `mask`."""
        offsets = validate.known_value(offsets)
        if isinstance(offsets, np.ndarray) and not offsets.ndim:
            offsets = offsets.tolist()
        is_unfit = isinstance(offsets, str | bytes | Set | Mapping | slice)
        if is_unfit or tf.is_tensor(offsets):
            raise TypeError(
                "`offsets` must be an integer or a sequence of them, such as a "
                f"range, got {offsets!r}."
            )
        if isinstance(offsets, range):
            ranges = [offsets] if offsets else []
        else:
            values = offsets if isinstance(offsets, Iterable) else [offsets]
            ranges = _as_ranges(_as_integers(values))
        if not ranges:
            raise ValueError(f"`offsets` must not be empty, got {offsets!r}.")
        parsed = cls(tuple(ranges), isinstance(offsets, Iterable))
        check_span([parsed])
        return parsed

    @functools.cached_property
    def size(self) -> int:
        """The number of offsets."""
        return sum(map(len, self.ranges))

    @functools.cached_property
    def lowest(self) -> int:
        """The least offset."""
        return min(min(part[0], part[-1]) for part in self.ranges)

    @functools.cached_property
    def highest(self) -> int:
        """The greatest offset."""
        return max(max(part[0], part[-1]) for part in self.ranges)

    @property
    def values(self) -> npt.NDArray[np.int64]:
        """All offsets, in order."""
        return np.concatenate([np.arange(r.start, r.stop, r.step) for r in self.ranges])

    @property
    def increase(self) -> bool:
        """Whether each offset is greater than the one before."""
        return all(len(part) == 1 or part.step > 0 for part in self.ranges) and all(
            a[-1] < b[0] for a, b in itertools.pairwise(self.ranges)
        )

    def near(self, distance: int) -> tuple["Offsets", npt.NDArray[np.int64]]:
        """Returns those at most `distance` from 0, or else the first, with indexes."""
        ranges, indexes, first = [], [], 0
        for part in self.ranges:
            key = operator.pos if part.step > 0 else operator.neg
            begin = bisect.bisect_left(part, -distance, key=key)
            end = bisect.bisect_right(part, distance, key=key)
            if begin < end:
                ranges.append(part[begin:end])
                indexes.append(np.arange(first + begin, first + end))
            first += len(part)
        near = dataclasses.replace(self, ranges=tuple(ranges) or (self.ranges[0][:1],))
        return near, np.concatenate(indexes or [np.arange(1)])

    def as_input(self) -> tf.Tensor:
        """Returns the offsets as the ops take them."""
        if not self.adds_axis:
            return tf.constant(self.lowest, tf.int64)
        lines = [(r[0], len(r), r.step if len(r) > 1 else 1) for r in self.ranges]
        return tf.constant(np.array(lines, np.int64))


def reach(all_offsets: Iterable[Offsets]) -> tuple[int, int]:
    """Returns the least and the greatest of 0 and all these offsets."""
    ends = [0, *(end for each in all_offsets for end in (each.lowest, each.highest))]
    return min(ends), max(ends)


def check_span(all_offsets: Iterable[Offsets]) -> None:
    """Refuses offsets that lie too far apart, before anything is sized by them."""
    lowest, highest = reach(all_offsets)
    if highest - lowest >= validate.MAX_SPAN:
        raise tf_private.error_of(
            tf.errors.INVALID_ARGUMENT,
            f"A window may span at most {validate.MAX_SPAN} rows, but the offsets "
            f"reach from {lowest} to {highest}.",
        )


def _as_integers(values: Any) -> npt.NDArray[Any]:
    """Returns a vector of int64, or of Python integers if their steps may not fit."""
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    if not (is_vector and values.dtype.kind in "iu"):
        values = list(values)
        if set(map(type, values)) != {int}:
            values = list(map(_as_integer, values))
        values = np.array(values, object)
    fits = not len(values) or max(-int(values.min()), int(values.max())) < 2**62
    integers: npt.NDArray[Any] = values.astype(np.int64 if fits else object)
    return integers


def _as_integer(value: Any) -> int:
    if isinstance(value, range | list | tuple) or getattr(value, "ndim", 0) > 0:
        raise TypeError(
            f"`offsets` must be flat, but holds the sequence {value!r}. Use one `at` "
            "for each sequence, or join them: np.concatenate(offsets)"
        )
    return validate.integer(value, "offsets")


def _as_ranges(values: npt.NDArray[Any]) -> list[range]:
    """Joins evenly spaced values, each range of which the kernel copies at once.

    Checkpoints name these ranges, so each takes as many values as it can, in order.
    """
    steps = np.diff(values)
    # The indexes of the values at which the step changes, and of the last.
    turns = [*(np.flatnonzero(steps[1:] != steps[:-1]) + 1).tolist(), len(steps)]
    ranges, first = [], 0
    for turn in turns:
        while first < turn:
            value, step = int(values[first]), int(steps[first])
            count = turn - first + 1 if step else 1
            ranges.append(range(value, value + count * (step or 1), step or 1))
            first += count
    ranges += (range(value, value + 1) for value in values[first:].tolist())
    return ranges
