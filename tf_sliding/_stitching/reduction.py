"""The rules of `reduce`, `weights` and `fill`, and the type of the result."""

import dataclasses
import functools
from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf

Array = npt.NDArray[Any]

_REDUCES = ("mean", "sum", "min", "max", "nearest")
_BFLOAT16 = np.dtype(tf.bfloat16.as_numpy_dtype)


@dataclasses.dataclass(frozen=True, eq=False)
class Reduction:
    """How the values that reach one row become its result."""

    reduce: str
    is_weighted: bool
    # For each position in a window. Under "nearest", the highest wins.
    weights: Array
    fill: Any

    @classmethod
    def parse(
        cls, reduce: Any, weights: Any, fill: Any, shape: tuple[int, ...]
    ) -> "Reduction":
        """Checks the arguments, for windows whose positions have `shape`."""
        if not isinstance(reduce, str) or reduce not in _REDUCES:
            raise ValueError(f"`reduce` must be one of {_REDUCES}, got {reduce!r}.")
        if weights is not None and reduce not in ("mean", "sum"):
            raise ValueError(
                f"`weights` go with 'mean' and 'sum', but `reduce` is {reduce!r}."
            )
        if np.ndim(fill) or not _is_number(np.asarray(fill).dtype):
            raise TypeError(f"`fill` must be one number, got {fill!r}.")
        if reduce == "nearest":
            # The squares of the distances, which are exact, taken from a larger number.
            each = (n**2 - (2 * np.arange(n) - (n - 1.0)) ** 2 for n in shape)
            values = functools.reduce(np.add.outer, each)
        elif isinstance(weights, str):
            each = (_named_weights(weights, n) for n in shape)
            values = functools.reduce(np.multiply.outer, each)
        else:
            values = np.ones(shape) if weights is None else _checked(weights, shape)
        if reduce == "mean" and values.any():
            # By a power of two, which is exact, so that no total overflows.
            values = np.ldexp(values, -np.frexp(values.max())[1])
        return cls(reduce, weights is not None, values, fill)

    def result_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        """Returns the type of the result, for outputs of `dtype`."""
        if not _is_number(dtype) or (
            dtype.kind == "c" and self.reduce in ("min", "max")
        ):
            raise TypeError(
                f"To take the {self.reduce!r} of outputs, they must be booleans or "
                "numbers of at most 64 bits, and real unless they are added, but "
                f"they are {dtype}."
            )
        if dtype.kind not in "biu":
            return (
                np.dtype(np.float32) if dtype.itemsize == 2 else dtype.newbyteorder("=")
            )
        if self.reduce == "mean" or self.is_weighted:
            return np.dtype(np.float64)
        return np.dtype(np.int64) if self.reduce == "sum" else dtype.newbyteorder("=")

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


def _is_number(dtype: np.dtype[Any]) -> bool:
    return dtype == _BFLOAT16 or (dtype.kind in "biufc" and dtype.char not in "gG")


def _named_weights(name: str, size: int) -> Array:
    index = np.arange(size)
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
    return values.astype(np.float64, order="C")
