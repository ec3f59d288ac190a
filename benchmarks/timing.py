"""Times contenders in one process, taking turns, so that their ratios hold.

Pipelines have TensorFlow's default options. Its autotuner slows any pipeline of small
elements, ours and the peers' alike.
"""

import dataclasses
import functools
import math
import pathlib
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import numpy as np
import tensorflow as tf

BATCH = 256
Key = TypeVar("Key")


@dataclasses.dataclass(frozen=True)
class Effort:
    """How long to measure: the median of `turns` turns of about `seconds`."""

    seconds: float = 0.3
    turns: int = 5
    # Shrinks the data of a quick run.
    scale: float = 1.0
    # Whether to make the slow checks of equal outputs, which one run of five does.
    checks: bool = True
    # A folder that all runs share, for data that is slow to write.
    stores: pathlib.Path | None = None


BRIEF = Effort(seconds=0.1, turns=3)  # For each of several runs.
QUICK = Effort(seconds=0.002, turns=1, scale=0.02)


@dataclasses.dataclass(frozen=True)
class Contender:
    """One way to make `windows` windows, `per_element` at a time."""

    elements: tf.data.Dataset | Callable[[], Iterable[np.ndarray]]
    windows: int
    per_element: int = 1
    # Makes a number of passes, where a Python loop over `elements` would slow it.
    run_passes: Callable[[int], object] | None = None

    def output(self) -> list[np.ndarray]:
        """Returns all windows of one pass, as an array for each component."""
        is_dataset = isinstance(self.elements, tf.data.Dataset)
        elements = self.elements if is_dataset else self.elements()
        parts = [[np.array(x) for x in tf.nest.flatten(e)] for e in elements]
        join = np.stack if self.per_element == 1 else np.concatenate
        return [join(component) for component in zip(*parts, strict=True)]

    def prepare(self, passes: int) -> Callable[[], object]:
        """Returns a function that makes whole passes, which alone are fair."""
        if self.run_passes:
            return functools.partial(self.run_passes, passes)
        if not isinstance(self.elements, tf.data.Dataset):
            return lambda: [sum(1 for _ in self.elements()) for _ in range(passes)]
        # `repeat` is one more op for each element, and a new iterator is a cost
        # for each pass. Take whichever is negligible.
        if passes > 10 or (passes > 1 and self.per_element > 1):
            return drain(self.elements.repeat(passes))
        one_pass = drain(self.elements)
        return lambda: [one_pass() for _ in range(passes)]


# A contender, or several ways to set one up, of which the fastest counts.
Entry = Contender | list[Contender]


def drain(dataset: tf.data.Dataset) -> Callable[[], object]:
    """Returns a function that reads `dataset` inside the runtime.

    A Python loop costs more for each element than most windows do.
    `ignore_errors` makes the skipping really produce each one. The function returns
    the spent iterator, for `seconds_of` to hold.
    """
    return skip_all(dataset.ignore_errors())


def skip_all(dataset: tf.data.Dataset) -> Callable[[], object]:
    """As `drain`, for a dataset whose last op has no faster way to skip."""
    # It skips as `skip` does, which shuffled windows refuse.
    drained = dataset.shard(2**30, 2**30 - 1)
    iter(drained)  # The first iterator rewrites the pipeline's graph.

    def read() -> object:
        iterator = iter(drained)
        list(iterator)
        return iterator

    return read


def seconds_of(work: Callable[[], object]) -> float:
    """Times `work`, but not the release of what it returns.

    An iterator's autotuner can miss the call to stop. Its release then waits for
    the next round of tuning, which may take as long as the iterator has lived.
    """
    began = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - began
    del result
    return seconds


def median_seconds(
    works: Mapping[Key, Callable[[], object]], effort: Effort
) -> dict[Key, float]:
    turns = [
        {name: seconds_of(work) for name, work in works.items()}
        for _ in range(effort.turns)
    ]
    return {name: statistics.median(turn[name] for turn in turns) for name in works}


def rates(entries: Mapping[str, Entry], effort: Effort) -> dict[str, float]:
    """Returns each entry's windows a second."""
    runs = {key: _calibrated(c, effort.seconds) for key, c in _each(entries)}
    seconds = median_seconds({key: run for key, (run, _) in runs.items()}, effort)
    best = dict.fromkeys(entries, 0.0)
    for key, (_, windows) in runs.items():
        best[key[0]] = max(best[key[0]], windows / seconds[key])
    return best


def check_equal(entries: Mapping[str, Entry], shuffled: bool = False) -> None:
    """Fails unless all contenders give the same windows."""
    expected = None
    for (name, _), contender in _each(entries):
        output = contender.output()
        np.testing.assert_equal(len(output[0]), contender.windows, name)
        if shuffled:
            output = [sorted(w.tobytes() for w in component) for component in output]
        expected = expected or output
        for found, wanted in zip(output, expected, strict=True):
            if not (found == wanted if shuffled else np.array_equal(found, wanted)):
                raise AssertionError(f"{name} gives other windows than the first.")


def _each(entries: Mapping[str, Entry]) -> Iterator[tuple[tuple[str, int], Contender]]:
    for name, entry in entries.items():
        for index, each in enumerate(entry if isinstance(entry, list) else [entry]):
            yield (name, index), each


def _calibrated(
    contender: Contender, seconds: float
) -> tuple[Callable[[], object], int]:
    """Returns a turn of whole passes that takes about `seconds`, and its windows."""
    passes, run = 1, contender.prepare(1)
    # The first pass warms the contender up, which only a long one hides.
    if (elapsed := seconds_of(run)) < 2 * seconds:
        elapsed = seconds_of(run)
    # A short trial is mostly the cost of starting, so it predicts too few passes.
    while elapsed < seconds / 5:
        passes = math.ceil(passes * seconds / 3 / elapsed)
        elapsed = seconds_of(run := contender.prepare(passes))
    if elapsed < seconds:
        passes = math.ceil(passes * seconds / elapsed)
        run = contender.prepare(passes)
    return run, passes * contender.windows
