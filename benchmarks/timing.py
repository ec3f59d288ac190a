"""Times contenders in one process, taking turns, so that their ratios hold."""

import dataclasses
import math
import statistics
import time
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import tensorflow as tf

BATCH = 256


@dataclasses.dataclass(frozen=True)
class Effort:
    """How long to measure. `scale` shrinks the data of a quick run."""

    seconds: float = 0.3
    turns: int = 5
    scale: float = 1.0


QUICK = Effort(seconds=0.002, turns=1, scale=0.02)


@dataclasses.dataclass(frozen=True)
class Contender:
    """One way to make `windows` windows, `per_element` at a time."""

    elements: tf.data.Dataset | Callable[[], Iterable[np.ndarray]]
    windows: int
    per_element: int = 1

    def output(self) -> list[np.ndarray]:
        """Returns all windows of one pass, as an array for each component."""
        is_dataset = isinstance(self.elements, tf.data.Dataset)
        elements = self.elements if is_dataset else self.elements()
        parts = [[np.array(x) for x in tf.nest.flatten(e)] for e in elements]
        join = np.stack if self.per_element == 1 else np.concatenate
        return [join(component) for component in zip(*parts, strict=True)]

    def prepare(self, windows: int) -> tuple[Callable[[], object], int]:
        """Returns a function that makes about `windows` windows, and how many."""
        passes = max(1, round(windows / self.windows))
        if not isinstance(self.elements, tf.data.Dataset):

            def loop() -> None:
                for _ in range(passes):
                    for _ in self.elements():
                        pass

            return loop, passes * self.windows
        if windows < self.windows / 2:
            count = math.ceil(windows / self.per_element)
            made = min(count * self.per_element, self.windows)
            return drain(self.elements.take(count)), made
        # `repeat` is one more op for each element, and a new iterator is a cost
        # for each pass. Take whichever is negligible.
        if passes > 10:
            return drain(self.elements.repeat(passes)), passes * self.windows
        one_pass = drain(self.elements)
        return lambda: [one_pass() for _ in range(passes)], passes * self.windows


def drain(dataset: tf.data.Dataset) -> Callable[[], object]:
    """Returns a function that reads `dataset` inside the runtime.

    A Python loop costs more for each element than most windows do.
    `ignore_errors` makes `skip` really produce each one.
    """
    drained = dataset.ignore_errors().skip(2**30)
    return lambda: list(drained)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(
    works: Mapping[str, Callable[[], object]], effort: Effort
) -> dict[str, float]:
    turns = [
        {name: seconds_of(work) for name, work in works.items()}
        for _ in range(effort.turns)
    ]
    return {name: statistics.median(turn[name] for turn in turns) for name in works}


def rates(contenders: Mapping[str, Contender], effort: Effort) -> dict[str, float]:
    """Returns each contender's windows a second."""
    runs = {name: _calibrated(c, effort.seconds) for name, c in contenders.items()}
    seconds = median_seconds({name: run for name, (run, _) in runs.items()}, effort)
    return {name: windows / seconds[name] for name, (_, windows) in runs.items()}


def check_equal(contenders: Mapping[str, Contender], shuffled: bool = False) -> None:
    """Fails unless all contenders give the same windows."""
    expected = None
    for name, contender in contenders.items():
        output = contender.output()
        np.testing.assert_equal(len(output[0]), contender.windows, name)
        if shuffled:
            output = [sorted(w.tobytes() for w in component) for component in output]
        expected = expected or output
        for found, wanted in zip(output, expected, strict=True):
            if not (found == wanted if shuffled else np.array_equal(found, wanted)):
                raise AssertionError(f"{name} gives other windows than the first.")


def _calibrated(
    contender: Contender, seconds: float
) -> tuple[Callable[[], object], int]:
    windows = 4 * contender.per_element
    while True:
        run, made = contender.prepare(windows)
        run()  # The first run also rewrites the pipeline's graph.
        elapsed = seconds_of(run)
        if elapsed >= seconds:
            return run, made
        windows = math.ceil(max(windows, made) * min(30, 1.3 * seconds / elapsed))
