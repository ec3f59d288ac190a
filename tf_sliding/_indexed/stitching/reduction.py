"""The rules of `reduce`, `weights` and `fill`, and the type of the result."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._runtime.op_inputs import Array

_REDUCES = ("mean", "sum", "min", "max", "nearest")
_BFLOAT16 = np.dtype(tf.bfloat16.as_numpy_dtype)


class Reduction:
    """How the values that reach one row become its result."""

    def __init__(
        self,
        reduce: Any,
        weights: Any,
        fill: Any,
        shape: tuple[int, ...],
        places: Sequence[Array],
    ) -> None:
        """Checks the arguments, for windows of `shape`.

        `places` has, for each axis, the indexes that can reach a row. A padded window
        may be far larger than the result, so only those get a weight.
        """
        # Whether it is the mean only because neither `reduce` nor `weights` was given.
        self.is_default = reduce is None and weights is None
        reduce = "mean" if reduce is None else reduce
        fill = np.nan if fill is None else fill
        if not isinstance(reduce, str) or reduce not in _REDUCES:
            raise ValueError(f"`reduce` must be one of {_REDUCES}, got {reduce!r}.")
        if weights is not None and reduce not in ("mean", "sum"):
            raise ValueError(
                f"`weights` go with 'mean' and 'sum', but `reduce` is {reduce!r}."
            )
        if np.ndim(fill) or not is_number(np.asarray(fill).dtype):
            raise TypeError(f"`fill` must be one number, got {fill!r}.")
        axes = zip(places, shape, strict=True)
        if reduce == "nearest":
            # The squares of the distances, which are exact, taken from a larger number.
            each = ((2 * index - (n - 1)) ** 2 for index, n in axes)
            squares = functools.reduce(np.add.outer, each)
            values = squares.max() - squares + 1.0
        elif isinstance(weights, str):
            each = (_named_weights(weights, index, n) for index, n in axes)
            values = functools.reduce(np.multiply.outer, each)
        elif weights is None:
            values = np.ones([len(index) for index in places])
        else:
            values = _checked(weights, shape)[np.ix_(*places)]
            values = values.astype(np.float64, order="C")
        if reduce == "mean" and values.any():
            # By a power of two, which is exact, so that no total overflows.
            values = np.ldexp(values, -np.frexp(values.max())[1])
        self.reduce, self.is_weighted, self.fill = reduce, weights is not None, fill
        self.weights: Array = values  # Under "nearest", the highest wins.

    def result_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        """Returns the type of the result, for outputs of `dtype`."""
        if not is_number(dtype) or (
            dtype.kind == "c" and self.reduce in ("min", "max")
        ):
            raise TypeError(
                f"To take the {self.reduce!r} of outputs, they must be booleans or "
                "numbers of at most 64 bits, and real unless they are added, but "
                f"they are {dtype}."
            )
        native = dtype.newbyteorder("=")
        if dtype.kind not in "biu":
            return np.dtype(np.float32) if dtype.itemsize == 2 else native
        if self.reduce == "mean" or self.is_weighted:
            return np.dtype(np.float64)
        return np.dtype(np.int64) if self.reduce == "sum" else native

    def fill_as(self, dtype: np.dtype[Any]) -> Array:
        """Returns `fill` as a `dtype`, unless that would do more than round a float."""
        fill = np.asarray(self.fill)
        with np.errstate(all="ignore"):
            value: Array = (fill if dtype.kind == "c" else fill.real).astype(dtype)
        if dtype.kind in "biu":
            fits = value.item() == fill.item()
        else:
            fits = np.isfinite(value) == np.isfinite(fill) and (
                dtype.kind == "c" or not fill.imag
            )
        if fits:
            return value
        raise ValueError(
            f"Some rows are reached by no window, and the result is {dtype}, which "
            f"cannot hold their `fill`, {self.fill!r}. Pass one that it can, such as "
            "fill=0."
        )


def passed_over(end: str) -> ValueError:
    """Returns the error for a `shift` that left the end of a run or an axis out."""
    return ValueError(
        f"`shift` passes over {end}, so the result has no value there. Make the "
        "windows with cover=True, or pass fill=np.nan to `stitch` to leave it so."
    )


def is_number(dtype: np.dtype[Any]) -> bool:
    """Returns whether it is boolean, or a type of number that TensorFlow has."""
    return dtype == _BFLOAT16 or (dtype.kind in "biufc" and dtype.char not in "gG")


def _named_weights(name: str, index: Array, size: int) -> Array:
    if name == "hann":
        return np.sin(np.pi * (index + 0.5) / size) ** 2
    if name == "gaussian":
        deviations = (index - (size - 1) / 2) / (size / 8)
        weights: Array = np.maximum(np.exp(-(deviations**2) / 2), 0.001)
        return weights
    raise ValueError(f"The named `weights` are 'hann' and 'gaussian', got {name!r}.")


def _checked(weights: Any, shape: tuple[int, ...]) -> Array:
    values = np.atleast_1d(weights)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"`weights` must be numbers or a name, got {values.dtype}.")
    if values.shape != shape:
        each = f"of the {shape[0]} offsets" if len(shape) == 1 else f"place in {shape}"
        raise ValueError(
            f"`weights` needs one number for each {each}, got shape {values.shape}."
        )
    if not (fits := (values >= 0) & np.isfinite(values)).all():
        index = int(fits.argmin())
        raise ValueError(
            f"`weights` must be finite and not negative, but number {index} is "
            f"{values.flat[index]}."
        )
    return values
