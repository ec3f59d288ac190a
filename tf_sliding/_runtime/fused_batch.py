"""The dataset that every public function returns."""

import abc
import functools
from typing import Any

import tensorflow as tf

from tf_sliding._runtime import tf_private, validate


class EpochDataset(tf_private.OpDataset):
    """Windows or their batches. It refuses calls that would mix two epochs."""

    # Whether each iterator has a new order, and the caller has named no epoch.
    _reorders = False

    @tf_private.not_converted
    def skip(self, count: Any, name: str | None = None) -> tf.data.Dataset:
        """As `tf.data.Dataset.skip`, but refuses an order that changes by the epoch."""
        known = tf.get_static_value(count)
        if self._reorders and known is not None and known > 0:
            raise ValueError(
                "`skip` follows shuffled or sampled windows, which have a new order in "
                "each epoch, so `take` and `skip` would overlap. For a split, use "
                "`where` before the shuffle, or split a stream's rows before its "
                "windows. To resume within an epoch, pass its number as `epoch=`."
            )
        return super().skip(count, name)

    @tf_private.not_converted
    def shard(
        self, num_shards: Any, index: Any, name: str | None = None
    ) -> tf.data.Dataset:
        """As `tf.data.Dataset.shard`, but an order that changes takes one index."""
        shard = super().shard(num_shards, index, name)
        known = tf.get_static_value(index)
        if self._reorders and known is not None:
            if others := self._shard_indices - {int(known)}:
                raise ValueError(
                    f"`shard` got the index {min(others)} and now {known}, on shuffled "
                    "or sampled windows. Each shard would be cut from another order, "
                    "so they would overlap. Divide the windows before the shuffle, "
                    "with `where` or `part`, or divide a stream's rows."
                )
            self._shard_indices.add(int(known))
        return shard

    @functools.cached_property
    def _shard_indices(self) -> set[int]:
        """What `shard` was given, which windows share with their batches."""
        return set()


class WindowDataset(EpochDataset):
    """Windows from one of the ops, whose `batch` has the kernel write batches."""

    def __init__(
        self,
        inputs: list[tf.data.Dataset],
        element_spec: Any,
        name: str | None,
        *,
        fuses: bool = True,
        lazy: bool = False,
    ) -> None:
        self._fuses = fuses
        super().__init__(
            functools.partial(self._call_op, batch_size=1, drop_short_batch=False),
            inputs,
            element_spec,
            name,
            lazy=lazy,
        )

    @abc.abstractmethod
    def _call_op(self, batched: bool = False, **common: Any) -> tf.Tensor:
        """Returns the op's dataset, given the arguments that all ops have."""

    def _epoch_source(self, batched: bool) -> list[tf.Tensor]:
        """Batches count their epochs together with the windows."""
        return [tf_private.variant_of(self)] if batched else []

    @tf_private.not_converted
    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> tf.data.Dataset:
        """As `tf.data.Dataset.batch`, but each value is copied only once."""
        self._check_process()
        if not self._fuses or _needs_stock_check(num_parallel_calls, deterministic):
            return super().batch(
                batch_size, drop_remainder, num_parallel_calls, deterministic, name
            )
        size = tf.convert_to_tensor(batch_size, tf.int64, name="batch_size")
        drop = tf.convert_to_tensor(drop_remainder, tf.bool, name="drop_remainder")
        known_size = static_size(size, validate.INT64_MAX)
        axis = known_size if tf.get_static_value(drop) else None
        batches = EpochDataset(
            functools.partial(
                self._call_op, batched=True, batch_size=size, drop_short_batch=drop
            ),
            self._inputs(),
            with_first_axis(self.element_spec, axis),
            name or self._name,
        )
        batches._reorders = self._reorders
        batches._shard_indices = self._shard_indices
        return batches


def with_first_axis(spec: Any, size: int | None) -> Any:
    """Returns a nest of specs, each with a new first axis."""
    return tf_private.map_structure(lambda s: tf_private.batch_spec(s, size), spec)


def static_size(size: tf.Tensor, most: int) -> int | None:
    """Returns a size for a static shape. The kernel reports one that is invalid."""
    value = tf.get_static_value(size)
    is_valid = value is not None and value.ndim == 0 and 0 < value <= most
    return int(value) if is_valid else None


def _needs_stock_check(num_parallel_calls: Any, deterministic: bool | None) -> bool:
    """Returns whether stock `batch` might warn of these arguments, or refuse them."""
    if num_parallel_calls is None:
        return deterministic is not None
    calls = tf.get_static_value(tf.convert_to_tensor(num_parallel_calls, tf.int64))
    return calls is None or not (calls > 0 or calls == tf.data.AUTOTUNE)
