"""The methods that `TableWindows` and `Patches` share."""

from collections.abc import Iterator
from typing import Any, Generic, Self, TypeVar

import tensorflow as tf

from tf_sliding._indexed import numpy_batches
from tf_sliding._indexed.orders import MOST, Order
from tf_sliding._indexed.source import WindowSource
from tf_sliding._runtime import fused_batch, tf_private, validate

_Source = TypeVar("_Source", bound=WindowSource)


class IndexedWindows(fused_batch.WindowDataset, Generic[_Source]):
    """The windows of a source, which can be dealt out and put in any order."""

    def __init__(self, source: _Source, order: Order, name: str | None) -> None:
        self._source, self._order = source, order
        self._reorders = order.arguments["check_epochs"]
        # Files are mapped at once, so that they may then be renamed or deleted.
        super().__init__([], source.element_spec, name, lazy=not source.in_files)

    @tf_private.not_converted
    def part(self, *, index: int, count: int) -> Self:
        """Keeps the windows `index, index + count, ...` of table order.

        Those are one host's windows, whatever seed or epoch each host then uses. Parts
        may differ in length by one. Their orders and draws differ even with one seed.

        After `endless`, it deals out that sequence instead. All hosts then have equally
        many steps, and together read what one host would.

        Args:
          index: Which part to keep, from 0 to `count - 1`.
          count: The number of parts.

        Raises:
          ValueError: After `endless`, if the order rests on the global seed.
        """
        source = self._source if self._order.is_endless else self._unordered("part")
        count = validate.bounded(count, "count", 1, MOST)
        index = validate.bounded(index, "index", 0, count - 1)
        if count > 1 and not self._order.is_endless:
            source = source.part(index, count)
        return self._of(source, self._order.of_part(index, count))

    @tf_private.not_converted
    def shuffled(
        self, seed: int | None = None, *, epoch: int | None = None, every: int = 1
    ) -> Self:
        """Visits each window once in each epoch, in a new random order.

        Each repetition, and each new iterator that is read, is a new epoch.

        Args:
          seed: Defaults to TensorFlow's global seed if that is set, and else to 0. With
            neither `seed` nor `epoch`, each call on one table has orders of its own,
            and a rerun repeats them all. Windows that are dealt out among workers
            ignore earlier calls, and refuse a global seed.
          epoch: The number of the first epoch, for resuming a job. `None` starts at 0,
            and refuses what would take two epochs for one order, such as `skip`, or a
            `zip` of the windows with themselves. A number turns those checks off.
          every: With `N` windows, an epoch visits only `N // every` of them. They lie
            `every` apart in table order, from a first one that is drawn anew for each
            epoch.

        Raises:
          ValueError: If `every` exceeds the number of windows, or follows `part`.
        """
        source = self._unordered("shuffled")
        source.check_every(validate.integer(every, "every"))
        return self._of(source, self._order.shuffled(len(source), seed, epoch, every))

    @tf_private.not_converted
    def endless(self, *, start: int = 0) -> Self:
        """Joins all epochs into one infinite sequence, and begins anywhere in it.

        The first epoch is the one that `epoch=` names. Every iterator gives the same
        sequence, so a second `fit` begins at `start` again. Batches run on across the
        end of an epoch.

        Args:
          start: The number of windows to pass over, which takes no time.
        """
        return self._of(self._source, self._order.endless(len(self._source), start))

    @tf_private.not_converted
    def numpy_batches(self, n: int, *, drop_remainder: bool = False) -> Iterator[Any]:
        """Returns one epoch as batches of NumPy arrays, for a loop in Python.

        They have the values of `batch(n).as_numpy_iterator()`, are writable, and are
        never overwritten. Each call is a new epoch, except after `endless`.

        Args:
          n: The number of windows in a batch.
          drop_remainder: Whether to leave out a short last batch.

        Raises:
          RuntimeError: Inside a `tf.function` or a graph.
        """
        n = validate.positive(n, "n")
        drop_remainder = validate.flag(drop_remainder, "drop_remainder")
        if not tf.executing_eagerly():
            raise RuntimeError(
                "`numpy_batches` needs eager execution. In a graph, use `batch`."
            )
        return numpy_batches.read(self, n, drop_remainder)

    def _of(self, source: _Source, order: Order | None = None) -> Self:
        return type(self)(source, order or self._order, self._name)

    def _unordered(self, method: str) -> _Source:
        self._order.check_unordered(method)
        return self._source

    def _call_op(self, batched: bool = False, **common: Any) -> tf.Tensor:
        parts = (f"part(index={i}, count={n})" for i, n in self._order.parts if n > 1)
        return self._source.call_op(
            batched=batched,
            epoch_source=self._epoch_source(batched),
            check_batch=True,
            check_process=True,
            part=".".join(parts),  # For messages.
            **self._order.arguments,
            **common,
        )
