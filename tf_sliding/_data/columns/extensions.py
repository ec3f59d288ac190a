"""Reads the Arrow extension types whose stored values are not what they mean."""

import json
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array

PERIOD = "pandas.period"


def period_frequency(field: Any) -> str | None:
    """Returns the frequency of an Arrow field that holds pandas periods."""
    # Categories have a type of values, as lists do, but no inner field.
    kind = field.type
    if not kind.num_fields:
        kind = getattr(kind, "value_type", kind)
    if getattr(kind, "extension_name", None) == PERIOD:
        return str(kind.freq)
    # Until pandas has registered its types, PyArrow shows them only here.
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def period_metadata(frequency: str) -> dict[str, str]:
    """Returns what marks a field of int64 as periods."""
    return {
        "ARROW:extension:name": PERIOD,
        "ARROW:extension:metadata": json.dumps({"freq": frequency}),
    }


def periods(ordinals: Array, frequency: str) -> Any:
    """Returns the pandas periods that have these numbers."""
    # Only data that pandas wrote comes here, so pandas is no dependency.
    import pandas as pd

    return pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(frequency))


def with_periods(column: Any, field: Any) -> Any:
    """Returns an Arrow column as pandas periods if it holds them, or else as it is."""
    if (frequency := period_frequency(field)) is None:
        return column
    ordinals = [np.empty(0, np.int64)]
    for chunk in getattr(column, "chunks", [column]):
        is_period = getattr(chunk.type, "extension_name", None) == PERIOD
        # Indices of categories, which PyArrow has taken for periods, are narrower.
        needed = 8 * (chunk.offset + len(chunk))
        if is_period and len(chunk) and chunk.buffers()[1].size < needed:
            raise ValueError(
                f"Column {field.name!r} holds categories of periods, which PyArrow "
                "misreads once pandas has registered its types. "
                "Write it as plain periods."
            )
        if hasattr(chunk, "dictionary"):
            chunk = chunk.dictionary_decode()
        stored = getattr(chunk, "storage", chunk).cast("int64")
        ordinals.append(stored.fill_null(np.iinfo(np.int64).min).to_numpy())
    return periods(np.concatenate(ordinals), frequency)


def as_tensors(flat_rows: Array, kind: Any) -> Array:
    """Gives the stored rows of a `fixed_shape_tensor` their shape and axis order."""
    if not flat_rows.size:
        flat_rows = np.zeros((len(flat_rows), *kind.shape), flat_rows.dtype)
    axes = kind.permutation or range(len(kind.shape))
    rows = flat_rows.reshape(len(flat_rows), *kind.shape)
    return rows.transpose(0, *(axis + 1 for axis in axes))
