"""Finds fields, as users name them, in the nest of a row."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._runtime import tf_private


@dataclasses.dataclass(eq=False)
class Field:
    """One leaf of a row."""

    value: Any  # Its spec in a stream, or its column in a table.
    index: int = 0
    path: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return _name(self.path) if self.path else "the row"

    def check_batchable(self) -> None:
        """Refuses a spec whose values cannot be stacked into a window."""
        if not tf_private.is_batchable(self.value):
            raise TypeError(
                f"Cannot make windows of {self}: values of {self.value} "
                "cannot be batched."
            )


class Fields:
    """The leaves of a row, by any of their names.

    `root` is a nest of `Field`. `whole_row` is what `...` stands for, if that is
    less than all of it. `advice` ends the message for a name that is unknown.
    """

    def __init__(self, root: Any, whole_row: Any = None, advice: str = "") -> None:
        self.advice = advice
        self._root = root
        self._whole_row = root if whole_row is None else whole_row
        paths = dict(_walk(root, ()))
        for path, field in paths.items():
            field.path = path
        self.leaves = sorted(paths.values(), key=lambda field: field.index)

    @classmethod
    def of_spec(cls, row_spec: Any) -> "Fields":
        """Returns the fields of a stream, numbered as tf.data flattens them."""
        leaves = [Field(spec, i) for i, spec in enumerate(tf_private.flatten(row_spec))]
        return cls(tf_private.pack_sequence_as(row_spec, leaves))

    def find(self, name: Any) -> Any:
        """Returns the field called `name`: a `Field`, or a nest of them."""
        if isinstance(name, Field):
            return name
        if name is Ellipsis:
            return self._whole_row
        # A tuple is a path, unless the row has that very tuple as a key.
        paths = [(name,), name] if isinstance(name, tuple) else [(name,)]
        for path in paths:
            node = self._root
            for step in path:
                if isinstance(getattr(node, "value", None), tf.data.DatasetSpec):
                    raise ValueError(
                        f"Cannot select from {node}, which is a nested dataset. Apply "
                        "`windows` to that dataset inside `flat_map`, and name its "
                        "fields directly in `select`."
                    )
                node = _child(node, step)
            if node is not None:
                return node
        known = ", ".join(_name(field.path) for field in self.leaves if field.path)
        raise ValueError(
            f"The rows have no field {name!r}. "
            + (f"Their fields are: {known}." if known else "Name a whole row as `...`.")
            + (" A tuple is a path, and a list is several." if paths[1:] else "")
            + self.advice
        )

    def find_all(self, names: Any) -> list[Field]:
        """Returns the leaves of a field, of a list of fields, or of None."""
        if names is None:
            return []
        return [
            leaf
            for name in (names if is_list(names) else [names])
            for leaf in tf_private.flatten(self.find(name))
        ]

    def find_one(self, name: Any, role: str) -> Field | None:
        """Returns the single leaf that the argument `role` names, if any."""
        leaves = self.find_all(name)
        if name is not None and len(leaves) != 1:
            raise ValueError(
                f"`{role}` must name one field, but {name!r} has {len(leaves)}."
            )
        return leaves[0] if leaves else None


def is_list(names: Any) -> bool:
    """Returns whether `names` is several: a list, an array or a pandas index."""
    return isinstance(names, list) or getattr(names, "ndim", 0) == 1


def _name(path: tuple[Any, ...]) -> str:
    return repr(path[0] if len(path) == 1 else path)


def _children(node: Any) -> Mapping[Any, Any]:
    if isinstance(node, Mapping):
        return node
    if isinstance(node, tuple):
        return dict(zip(getattr(node, "_fields", range(len(node))), node, strict=True))
    # Classes that TensorFlow treats as nests, such as those of `attrs`.
    if attributes := getattr(node, "__attrs_attrs__", None):
        return {each.name: getattr(node, each.name) for each in attributes}
    return {} if isinstance(node, Field) else getattr(node, "__dict__", {})


def _child(node: Any, step: Any) -> Any:
    if isinstance(node, tuple) and isinstance(step, int | np.integer):
        return node[step] if -len(node) <= step < len(node) else None
    try:
        return _children(node).get(step)
    except TypeError:  # Not hashable, so not a key.
        return None


def _walk(node: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Field]]:
    if isinstance(node, Field):
        yield path, node
    for step, child in _children(node).items():
        yield from _walk(child, (*path, step))
