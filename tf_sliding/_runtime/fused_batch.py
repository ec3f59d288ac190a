"""The dataset that every public function returns."""

import abc
import copy
import functools
from typing import Any, Self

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

    @tf_private.not_converted
    def with_options(self, options: Any, name: str | None = None) -> "EpochDataset":
        """As `tf.data.Dataset.with_options`. A `batch` after it stays fast."""
        return _WithOptions(self, options, name)._under_rules_of(self)

    @tf_private.not_converted
    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> tf.data.Dataset:
        """As `tf.data.Dataset.batch`, but each value of a window is copied once."""
        self._check_process()
        if not _needs_stock_check(num_parallel_calls, deterministic):
            is_parallel = num_parallel_calls is not None
            batches = self._fused(batch_size, drop_remainder, is_parallel, name)
            if batches is not None:
                return batches
        return super().batch(
            batch_size, drop_remainder, num_parallel_calls, deterministic, name
        )

    def _fused(
        self, size: Any, drop: Any, is_parallel: bool, name: str | None, **more: Any
    ) -> "EpochDataset | None":
        """Returns batches that the kernel writes, if it can."""
        return None

    def _under_rules_of(self, windows: "EpochDataset") -> Self:
        self._reorders, self._shard_indices = windows._reorders, windows._shard_indices
        return self

    @functools.cached_property
    def _shard_indices(self) -> set[int]:
        """What `shard` was given, which windows share with their batches."""
        return set()


class WindowDataset(EpochDataset):
    """Windows from one of the ops, whose `batch` has the kernel write batches."""

    _fuses = True

    def __init__(
        self, inputs: list[tf.data.Dataset], spec: Any, name: str | None, *, lazy: bool
    ) -> None:
        call = functools.partial(self._call_op, batch_size=1, drop_short_batch=False)
        super().__init__(call, inputs, spec, name, lazy=lazy)

    @abc.abstractmethod
    def _call_op(self, batched: bool = False, **common: Any) -> tf.Tensor:
        """Returns the op's dataset, given the arguments that all ops have."""

    def _epoch_source(self, batched: bool) -> list[tf.Tensor]:
        """Batches count their epochs together with the windows."""
        return [tf_private.variant_of(self)] if batched else []

    def _fused(
        self, size: Any, drop: Any, is_parallel: bool, name: str | None, **more: Any
    ) -> EpochDataset | None:
        if not self._fuses:
            return None
        size = tf.convert_to_tensor(size, tf.int64, name="batch_size")
        drop = tf.convert_to_tensor(drop, tf.bool, name="drop_remainder")
        known_size = static_size(size, validate.INT64_MAX)
        axis = known_size if tf.get_static_value(drop) else None
        call = functools.partial(
            self._call_op, batched=True, batch_size=size, drop_short_batch=drop, **more
        )
        spec = with_first_axis(self.element_spec, axis)
        batches = EpochDataset(call, self._inputs(), spec, name or self._name)
        return batches._under_rules_of(self)


class _WithOptions(EpochDataset):
    """A dataset with options, which `batch` moves on to the batches."""

    def __init__(self, inner: EpochDataset, options: Any, name: str | None) -> None:
        stock = tf.data.Dataset.with_options(inner, options, name)
        variant = tf_private.variant_of(stock)
        super().__init__(lambda **_: variant, [stock], inner.element_spec, name)
        # The caller may go on to change its options.
        self._inner, self._given = inner, copy.deepcopy(options)

    def _fused(
        self, size: Any, drop: Any, is_parallel: bool, name: str | None, **more: Any
    ) -> EpochDataset | None:
        # Stored checkpoints of such a pipeline hold a stock `batch`. The kernel can
        # stand in for that, but not for a parallel one, which holds whole batches.
        if is_parallel:
            return None
        batches = self._inner._fused(size, drop, False, name, as_stock_batch=True)
        if batches is None:
            return None
        return batches.with_options(self._given, self._name)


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
