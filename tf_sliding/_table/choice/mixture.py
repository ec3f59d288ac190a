"""Reads the arguments of `sample`, which weigh rows, keys or files."""

import datetime
from typing import Any

import numpy as np

from tf_sliding._data.columns import series
from tf_sliding._data.columns.column import Array, shortened
from tf_sliding._indexed import draw_weights
from tf_sliding._runtime.op_inputs import Vector
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.runs.layout import Sources


def draw_inputs(
    choice: TableChoice, per_series: Any, of_rows: Array | None
) -> dict[str, Vector]:
    """Returns the op's inputs for draws, given a weight for each sorted row or none."""
    layout, chosen, mix, of_windows = choice.layout, choice.anchors, None, None
    is_flag = isinstance(per_series, bool | np.bool_)
    group_ends = np.array([len(chosen)])
    if not is_flag or per_series:
        layout.sources.check_whole_series("`per_series`")
        mix = None if is_flag else _weights_of(layout.sources, per_series)
        if len(chosen):
            ends = layout.series_ends if is_flag else layout.sources.ends
            group_ends = chosen.count_below(ends)
    if of_rows is not None and len(chosen):
        of_windows = np.concatenate(
            [of_rows[rows] for rows in chosen.blocks()], dtype=np.float64
        )
    return draw_weights.inputs("per_series", group_ends, mix, of_windows)


def _weights_of(sources: Sources, per_series: Any) -> Array:
    """Returns one finite weight, not negative, for each of the sources."""
    by_key = hasattr(per_series, "items")
    if not by_key and not isinstance(per_series, list | tuple | np.ndarray):
        raise TypeError(
            "`per_series` must be True or False, a dict with a weight for each key, or "
            f"a list with one for each file, got {per_series!r}."
        )
    if by_key != (sources.keys is not None) or not (by_key or sources.are_files):
        raise ValueError(
            "With a `key`, the weights of `per_series` are a dict by key. For files "
            "that have no `key` and are not joined, they are a list with one for each "
            f"file. Here there is {'a' if sources.keys else 'no'} `key`, and they are "
            f"{shortened(per_series)}."
        )
    given = _by_key(sources.keys(), per_series) if sources.keys else list(per_series)
    return draw_weights.mixture("per_series", given, len(sources.ends), "series")


def _by_key(keys: list[tuple[Any, ...]], per_series: Any) -> list[Any]:
    given = {_comparable(key): (key, weight) for key, weight in per_series.items()}
    known = {_comparable(key): key if len(key) > 1 else key[0] for key in keys}
    for identity, (key, _) in given.items():
        if identity not in known:
            raise ValueError(
                f"`per_series` has a weight for {key!r}, but the keys are "
                f"{shortened(list(known.values()))}."
            )
    for identity, key in known.items():
        if identity not in given:
            raise ValueError(
                f"`per_series` has no weight for the key {key!r}. Give 0 to a key that "
                "is not to be drawn."
            )
    return [given[_comparable(key)][1] for key in keys]


def _comparable(key: Any) -> tuple[Any, ...]:
    """Returns a key's parts as `Column.hashables` does, and text and bytes alike."""
    parts = []
    for part in key if isinstance(key, tuple) else (key,):
        is_time = isinstance(
            part, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64
        )
        if is_time or hasattr(part, "to_timestamp"):
            ((part,),) = series.read("`per_series`", np.array([part])).hashables([0])
        parts.append(part.encode() if isinstance(part, str) else part)
    return tuple(parts)
