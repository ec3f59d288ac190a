"""Everything that this package needs from TensorFlow's private API."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, Self, TypeVar, cast

import tensorflow as tf
from tensorflow.python.autograph.impl import api as autograph
from tensorflow.python.data.ops import dataset_ops
from tensorflow.python.data.util import nest
from tensorflow.python.eager import context, execute
from tensorflow.python.framework import errors_impl, type_spec
from tensorflow.python.ops import gen_dataset_ops

# tf.data's own nests, in which a list is a leaf.
flatten: Callable[[Any], list[Any]] = nest.flatten
map_structure: Callable[..., Any] = nest.map_structure
pack_sequence_as: Callable[[Any, list[Any]], Any] = nest.pack_sequence_as


# Two variants of one dataset would count their epochs apart.
_MAKING_VARIANT = threading.RLock()

_Function = TypeVar("_Function", bound=Callable[..., Any])


def not_converted(function: _Function) -> _Function:
    """Keeps AutoGraph from rewriting `function` and all that it calls.

    The public decorator adds a frame, which misplaces warnings.
    """
    return cast(_Function, autograph.autograph_artifact(function))


class OpDataset(dataset_ops.DatasetV2):
    """A dataset made by one op. `from_variant` would lose its input's options.

    An eager dataset op takes over a millisecond, as TensorFlow never caches its kernel.
    So a `lazy` dataset calls it at first use, which a link in a chain never sees.
    """

    def __init__(
        self,
        make_variant: Callable[..., tf.Tensor],
        inputs: list[tf.data.Dataset],
        element_spec: Any,
        name: str | None,
        *,
        lazy: bool = False,
    ) -> None:
        self._input_list = inputs
        self._spec = element_spec
        self._name = name
        self._process = os.getpid()
        # The attributes that every dataset op has: its outputs and its metadata.
        if lazy and tf.executing_eagerly() and not context.context().device_name:
            self._make_variant = make_variant
            super().__init__(None)
        else:
            super().__init__(make_variant(**self._common_args))

    @property
    def _variant_tensor(self) -> tf.Tensor:
        # Each iterator, and each dataset that is built on this one, asks for this.
        self._check_process()
        return self._made_variant()

    def _check_process(self) -> None:
        if self._process != os.getpid():
            raise RuntimeError(
                "These windows were made before this process was forked. Each child "
                "would give all of them, in the same order in every epoch. For a "
                "DataLoader, pass num_workers=0. Otherwise give each child its own "
                "windows, by calling `part(index=index, count=count)` there, and then "
                "`shuffled(epoch=epoch)` if you shuffle. Build a stream in the child."
            )

    def cardinality(self) -> tf.Tensor:
        """As `tf.data.Dataset.cardinality`. A child process may ask for it too."""
        return gen_dataset_ops.dataset_cardinality(self._made_variant())

    def _made_variant(self) -> tf.Tensor:
        if self._variant_tensor_attr is None:  # type: ignore[has-type]
            # The first use may come inside a graph or a device scope.
            with _MAKING_VARIANT, context.eager_mode(), tf.device(None):
                if self._variant_tensor_attr is None:  # type: ignore[has-type]
                    self._variant_tensor_attr = self._make_variant(**self._common_args)
        return self._variant_tensor_attr

    def _inputs(self) -> list[tf.data.Dataset]:
        return self._input_list

    @property
    def element_spec(self) -> Any:
        """The type of an element."""
        return self._spec

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A tf.data.Dataset cannot be pickled, since it lives in TensorFlow's "
            "runtime. For a DataLoader, pass num_workers=0. Otherwise make the windows "
            "in the process that reads them."
        )

    def __copy__(self) -> Self:
        # A dataset never changes, and the default would go through `__reduce__`.
        return self


def variant_of(dataset: tf.data.Dataset) -> tf.Tensor:
    """Returns the tensor that stands for `dataset` as an op's input."""
    return dataset._variant_tensor


def is_batchable(spec: tf.TypeSpec) -> bool:
    """Returns whether values of `spec` can be stacked into one of a larger spec."""
    # A dataset's spec is batchable, but checkpointing a buffer of datasets
    # crashes TensorFlow before 2.22.
    if isinstance(spec, tf.data.DatasetSpec):
        return False
    return isinstance(spec, type_spec.BatchableTypeSpec)


def batch_spec(spec: tf.TypeSpec, size: int | None) -> tf.TypeSpec:
    """Returns `spec` with a new first axis."""
    return spec._batch(size)


def unbatch_spec(spec: tf.TypeSpec) -> tf.TypeSpec:
    """Returns `spec` without its first axis."""
    return spec._unbatch()


def component_specs(spec: tf.TypeSpec) -> list[tf.TensorSpec]:
    """Returns the specs of the tensors that a value travels as."""
    return list(spec._flat_tensor_specs)


def encode(spec: tf.TypeSpec, value: Any) -> list[tf.Tensor]:
    """Returns the tensors that `value` travels as."""
    return list(spec._to_tensor_list(value))


def encoding_specs(spec: tf.TypeSpec) -> list[tf.TypeSpec]:
    """Returns the specs of the parts of an extension type, in travelling order."""
    return list(tf.nest.flatten(spec.__batch_encoder__.encoding_specs(spec)))


def only_field(dataset: tf.data.Dataset, index: int) -> tf.data.Dataset:
    """Returns one field of each element, by its place among the flattened ones."""
    pick = not_converted(lambda *parts: _fields_of(dataset, parts)[index])
    return dataset.map(pick)


def _fields_of(dataset: tf.data.Dataset, parts: tuple[Any, ...]) -> list[Any]:
    """Returns the fields of an element, from the arguments that `map` passes."""
    element = parts if type(dataset.element_spec) is tuple else parts[0]
    return list(nest.flatten_up_to(dataset.element_spec, element))


def encode_row_by_row(chunks: tf.data.Dataset, has_rows: list[bool]) -> tf.data.Dataset:
    """Gives sparse and ragged chunks one variant per row; they may have one in all.

    The result has the same components, but no structure. `has_rows` says, for each
    field, whether it is such a chunk.
    """

    @not_converted
    def components(*parts: Any) -> tuple[tf.Tensor, ...]:
        specs = flatten(chunks.element_spec)
        fields = zip(specs, _fields_of(chunks, parts), has_rows, strict=True)
        return tuple(
            tensor
            for spec, value, by_row in fields
            for tensor in (
                spec._to_batched_tensor_list(value) if by_row else encode(spec, value)
            )
        )

    return chunks.map(components)


def new_tensor_with_view(
    shape: tuple[int, ...], dtype: tf.DType
) -> tuple[tf.Tensor, Any]:
    """Returns a new tensor on this host, and an array that writes to its memory."""
    # The array of a tensor on another host, as the default may be, is a copy.
    with _this_host():
        tensor = tf.zeros(shape, dtype)
    return tensor, tensor._numpy()


def view_of(tensor: tf.Tensor) -> Any:
    """Returns an eager tensor's values, with no copy if they are on this host."""
    return None if tf.is_symbolic_tensor(tensor) else tensor._numpy()


def is_local(dataset: tf.data.Dataset) -> bool:
    """Returns whether an eager dataset lives in this process."""
    with _this_host():
        return bool(variant_of(dataset).device == tf.constant(0).device)


def open_reader(
    dataset: tf.data.Dataset, batch_size: int, fetch_size: int, drop_short_batch: bool
) -> tuple[tf.Tensor, int, int]:
    """Returns what `_SlideOpenReader` does. Private ops get no generated wrapper."""
    with _this_host():
        sizes = [tf.constant(size, tf.int64) for size in (batch_size, fetch_size)]
        inputs = [variant_of(dataset), *sizes, tf.constant(drop_short_batch)]
        owner, address, length = execute.execute(
            b"_SlideOpenReader", 3, inputs, None, context.context()
        )
    return owner, int(address.numpy()), int(length.numpy())


def error_of(code: int, message: str) -> Exception:
    """Returns the exception that an op would raise for such a status."""
    kind = errors_impl.exception_type_from_error_code(code)
    return cast(Exception, kind(None, None, message))


@contextlib.contextmanager
def _this_host() -> Iterator[None]:
    with tf.device(None), tf.device("CPU:0"):
        yield


def workers_differ(dataset: tf.data.Dataset) -> bool:
    """Returns whether each worker of a strategy draws its own seed for `dataset`."""
    server = context.context()._collective_ops_server_def
    if not server or sum(len(job.tasks) for job in server.cluster.job) < 2:
        return False
    pending, seen = [dataset], set()
    while pending:
        each = pending.pop()
        # Two zeros are how a shuffle, or a stream of random numbers, has none.
        seeds = [getattr(each, name, None) for name in ("_seed", "_seed2")]
        if all(tf.is_tensor(s) and tf.get_static_value(s) == 0 for s in seeds):
            return True
        seen.add(id(each))
        pending += [part for part in each._inputs() if id(part) not in seen]
    return False


def global_seed() -> int | None:
    """Returns what `tf.random.set_seed` has set."""
    eager = tf.executing_eagerly()
    seed: int | None = (
        context.global_seed() if eager else tf.compat.v1.get_default_graph().seed
    )
    return seed
