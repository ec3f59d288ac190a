"""The columns of some tables on disk, as a function for flags gets them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tf_sliding._data.files import opening
from tf_sliding._runtime import optional


class FileColumns(Mapping[Any, Any]):
    """Reads a column through all tables, as a pandas Series, when it is asked for."""

    def __init__(self, tables: Iterable[Any], paths: Iterable[tuple[Any, ...]]) -> None:
        self._tables = [opening.map_leaves(_absolute, table) for table in tables]
        self._paths = {
            path[0] if len(path) == 1 else path or ...: path for path in paths
        }

    def __getitem__(self, name: Any) -> Any:
        if name not in self._paths:
            raise KeyError(f"The files have no column {name!r}, only {list(self)}.")
        pandas = optional.require("pandas", "A function for flags or weights")
        parts = [
            table.stored[self._paths[name]].as_pandas(pandas)
            for table in map(opening.FileTable, self._tables)
            if table.num_rows
        ]
        return pandas.concat(parts or [pandas.Series()], ignore_index=True).rename(name)

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[Any]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _absolute(leaf: Any) -> Any:
    is_path = isinstance(leaf, str | bytes | os.PathLike)
    return opening.local_path(leaf) if is_path else leaf
