"""`convert_to_arrow`: from tables in other forms to a file that can be mapped."""

import os
import pathlib
from typing import Any

from tf_sliding._data.fields import is_list
from tf_sliding._runtime import optional, tf_private, validate


@tf_private.not_converted
def convert_to_arrow(
    source: Any, path: Any, *, key: Any = None, time: Any = None, columns: Any = None
) -> pathlib.Path:
    """Writes Parquet, CSV or Arrow data as one Arrow file that `from_files` can map.

    Rows are sorted, stably, by `key` and then by `time`, in bounded memory. `positions`
    and `stitch` refer to the rows of the new file. Converting needs the extra `files`.

    >>> import pandas as pd
    >>> log = pd.DataFrame({"shop": ["B", "A", "A"], "day": [1, 2, 1], "n": [7, 2, 1]})
    >>> log.to_parquet("log.parquet")
    >>> series = {"key": "shop", "time": "day"}
    >>> path = tfs.convert_to_arrow("log.parquet", "log.arrow", **series)
    >>> [int(n) for n in tfs.from_files(path, tfs.at("n", 0), **series)]
    [1, 2, 7]

    Args:
      source: A Parquet, CSV or Arrow file; a folder of them, whose Hive partitions
        become columns; a folder from Hugging Face's `save_to_disk`; any object with
        `__arrow_c_stream__`, such as a DataFrame, a DuckDB relation or a PyArrow
        reader; or a list of these. A list is read in its order, and a folder in the
        order of its names and Hive values.
      path: The file to write. An older file there is replaced once the new one is
        whole.
      key: A column, or a list of them, to sort by first.
      time: A column to sort by next. For series that `start` marks, give none.
      columns: The columns to keep, besides `key` and `time`. By default, all.

    Returns:
      `path`.

    Raises:
      ValueError: If a source is unreadable or ambiguous, or `path` lies among the
        sources.
      OSError: If a source is missing, or the new file cannot be written.
    """
    for name in ("pyarrow", "duckdb", "tqdm"):
        optional.require(name, "`convert_to_arrow`")
    from tf_sliding._data.conversion import writing

    if is_list(time):
        raise ValueError(f"`time` must name one column, got {time!r}.")
    target = pathlib.Path(os.fsdecode(path))
    kept = None if columns is None else _as_list(columns)
    writing.convert(source, target, _as_list(key), validate.time_field(time), kept)
    return target


def _as_list(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if is_list(names) or isinstance(names, tuple) else [names]
