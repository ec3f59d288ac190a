"""DuckDB, held to a bounded memory, and the sort that it does."""

import itertools
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

_BATCH_BYTES = 8 * 2**20
# Each thread needs a part of this memory. What does not fit goes to disk.
_MEMORY, _MOST_THREADS = "640MB", 4


def connect(scratch: str) -> Any:
    """Returns a database that spills into the folder `scratch`."""
    settings: dict[str, Any] = {
        "memory_limit": _MEMORY,
        "threads": min(pa.cpu_count(), _MOST_THREADS),
        "temp_directory": scratch,
        "autoinstall_known_extensions": False,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    return connection


def rows_per_batch(row_bytes: int) -> int:
    """Returns how many rows to handle at once."""
    return max(1, _BATCH_BYTES // max(row_bytes, 8))


def sort(
    batches: Iterator[list[Any]], criteria: list[int], scratch: str
) -> Iterator[list[Any]]:
    """Sorts lists of columns, stably, by some of them. Adds the rows' old numbers."""
    if (first := next(batches, None)) is None:
        return
    types = [column.type for column in first]
    # Numbers stand for the names, so that no text of the user's becomes SQL.
    names = [f"c{i}" for i in range(len(types) + 1)]
    stream = _Stream(itertools.chain([first], batches), names, types)
    rows = rows_per_batch(sum(column.nbytes for column in first) // len(first[0]))
    order = ", ".join(names[i] for i in [*criteria, -1])
    with connect(scratch) as connection:
        connection.register("source", stream)
        try:
            query = f"SELECT {', '.join(names)} FROM source ORDER BY {order}"
            for batch in connection.sql(query).to_arrow_reader(rows):
                yield list(map(_restored, batch.columns, [*types, pa.int64()]))
        except (duckdb.Error, pa.ArrowException) as error:
            raise stream.error or OSError(
                f"The sort in {scratch} failed: {error}"
            ) from error


class _Stream:
    """Numbers the rows, and keeps the error that DuckDB would turn into text."""

    def __init__(
        self, batches: Iterator[list[Any]], names: list[str], types: list[Any]
    ) -> None:
        self._batches = batches
        self._schema = pa.schema(
            zip(names, [*map(_plain, types), pa.int64()], strict=True)
        )
        self.error: BaseException | None = None

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        reader = pa.RecordBatchReader.from_batches(self._schema, self._numbered())
        return reader.__arrow_c_stream__(requested_schema)

    def _numbered(self) -> Iterator[Any]:
        count = 0
        try:
            for columns in self._batches:
                numbers = np.arange(count, count := count + len(columns[0]))
                plain = [column.view(_plain(column.type)) for column in columns]
                yield pa.record_batch([*plain, pa.array(numbers)], schema=self._schema)
        except (Exception, KeyboardInterrupt) as error:
            self.error = error
            raise


def _plain(kind: Any) -> Any:
    """Returns a type of the same layout that DuckDB hands back unchanged."""
    types = pa.types
    if types.is_temporal(kind) and kind.bit_width <= 64:
        return pa.int64() if kind.bit_width == 64 else pa.int32()
    if types.is_float16(kind):
        return pa.uint16()
    if types.is_fixed_size_list(kind):
        return pa.list_(_plain(kind.value_type), kind.list_size)
    if types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    if types.is_struct(kind):
        return pa.struct((f"f{i}", _plain(field.type)) for i, field in enumerate(kind))
    return kind


def _restored(column: Any, kind: Any) -> Any:
    return (
        pa.nulls(len(column))
        if pa.types.is_null(kind)
        else column.cast(_plain(kind)).view(kind)
    )
