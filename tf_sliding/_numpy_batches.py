"""Hands batches to Python with no call of TensorFlow for each.

One call fetches many batches, and the user gets views of that fetch.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy.typing as npt
import tensorflow as tf

from tf_sliding import _tf_private

# A call costs little beside this much, and it still stays in the processor's cache.
_FETCH_BYTES = 2**22
# Tiny batches gain nothing from more.
_MOST_BATCHES_PER_FETCH = 1024


def batches_per_fetch(window_spec: Any, batch_size: int) -> int:
    """Returns how many batches of such windows one call is to fetch."""
    specs = _tf_private.flatten(window_spec)
    if any(spec.dtype == tf.string for spec in specs):
        return 1  # Text may have any size.
    window_bytes = sum(
        int(spec.shape.num_elements() * spec.dtype.size) for spec in specs
    )
    count = _FETCH_BYTES // max(1, batch_size * window_bytes)
    return min(max(count, 1), _MOST_BATCHES_PER_FETCH)


class NumpyBatches(Iterator[Any]):
    """Cuts `fetches` into batches. As with a dataset, it goes on after an error."""

    def __init__(self, fetches: tf.data.Dataset, batch_size: int) -> None:
        # A prefetch would write each fetch into another core's cache.
        options = tf.data.Options()
        options.autotune.enabled = False
        options.experimental_optimization.apply_default_optimizations = False
        self._fetch: Callable[[], list[npt.NDArray[Any]]] = _tf_private.array_reader(
            fetches.with_options(options)
        )
        self._spec = fetches.element_spec
        self._batch_size = batch_size
        self._ready: Iterator[Any] = iter(())

    def __next__(self) -> Any:
        while True:
            for batch in self._ready:
                return batch
            try:
                arrays = self._fetch()
            except tf.errors.OutOfRangeError:
                raise StopIteration from None
            parts = [self._cut(array) for array in arrays]
            self._ready = _zipped(_tf_private.pack_sequence_as(self._spec, parts))

    def _cut(self, array: npt.NDArray[Any]) -> Iterator[npt.NDArray[Any]]:
        count, rest = divmod(len(array), self._batch_size)
        whole = array[: len(array) - rest]
        batches = (
            whole.reshape(count, self._batch_size, *array.shape[1:]) if count else ()
        )
        return itertools.chain(batches, [array[-rest:]] if rest else ())


def _zipped(nest: Any) -> Iterator[Any]:
    """Turns a nest of iterators into an iterator of nests, with no loop in Python."""
    if not isinstance(nest, Mapping | tuple):
        leaf: Iterator[Any] = nest
        return leaf
    if not nest:
        return itertools.repeat(nest)
    if isinstance(nest, Mapping):
        values = _zipped(tuple(nest.values()))
        return map(type(nest), map(zip, itertools.repeat(tuple(nest)), values))
    values = zip(*map(_zipped, nest), strict=False)
    return itertools.starmap(type(nest), values) if hasattr(nest, "_fields") else values
