"""What `IndexedWindows` needs of a table, or of the items of patches."""

import abc
import dataclasses
from typing import Any, Self

import tensorflow as tf

from tf_sliding._runtime import op_inputs, tf_private
from tf_sliding._runtime.op_inputs import Array


@dataclasses.dataclass(eq=False)
class WindowSource(abc.ABC):
    """Data that is ready for an op, and the windows chosen of it. It never changes."""

    element_spec: Any
    in_files: bool

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def part(self, index: int, count: int) -> Self:
        """Returns the windows `index, index + count, ...`."""

    def check_every(self, every: int) -> None:  # noqa: B027
        """Refuses an `every` of `shuffled` that the data cannot serve."""

    @abc.abstractmethod
    def call_op(self, **common: Any) -> tf.Tensor:
        """Returns the op's dataset, given its order, batching and outputs."""


def one_copy(numbers: Array) -> tuple[tf.Tensor, Array]:
    """Returns an op's input, and an array that shares its memory if it can."""
    (tensor,) = op_inputs.as_tensors([numbers])
    view = tf_private.view_of(tensor)
    return tensor, numbers if view is None else view
