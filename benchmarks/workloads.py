"""The rows and windows that are measured."""

import dataclasses
import functools

import numpy as np
import tensorflow as tf

from benchmarks.timing import BATCH, Contender


@dataclasses.dataclass(frozen=True)
class Workload:
    row: tuple[int, ...]
    size: int
    shift: int
    rows: int

    @property
    def windows(self) -> int:
        return (self.rows - self.size) // self.shift + 1

    @functools.cached_property
    def data(self) -> np.ndarray:
        return np.random.default_rng(0).random((self.rows, *self.row), np.float32)

    def with_windows(self, windows: float) -> "Workload":
        """Returns the workload on just enough rows for that many windows."""
        rows = self.size + (max(int(windows), 2) - 1) * self.shift
        return dataclasses.replace(self, rows=rows)

    def stream(self) -> tf.data.Dataset:
        return tf.data.Dataset.from_tensor_slices(self.data)

    def opaque_stream(self) -> tf.data.Dataset:
        """Returns rows whose tensor the kernel cannot reach, as after any `map`."""
        return self.stream().take(self.rows)

    def contender(self, elements: object, batched: bool = True) -> Contender:
        return Contender(elements, self.windows, BATCH if batched else 1)


WORKLOADS = {
    "scalar": Workload((), 32, 1, 200_000),
    "sensors": Workload((14,), 120, 1, 100_000),
    "wide": Workload((321,), 168, 1, 12_000),
    "long": Workload((16,), 1024, 1, 20_000),
    "video, shift 1": Workload((256, 256, 1), 6, 1, 600),
    "video, shift 6": Workload((256, 256, 1), 6, 6, 600),
    "audio": Workload((), 400, 160, 400_000),
}


MAIN = ("scalar", "sensors", "wide", "long")
