"""DuckDB, held to a bounded memory, and the sort that it does."""

import pathlib
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

_BATCH_BYTES, _BATCHES_IN_BLOCK = 8 * 2**20, 16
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
    tables: Iterator[Any], criteria: list[int], scratch: pathlib.Path
) -> Iterator[Any]:
    """Sorts rows, stably, by some columns. Adds their old numbers as a last column.

    DuckDB runs out of memory on wide rows, so it sees only the criteria. Each block of
    rows is sorted and stored. The order of all rows then says how to merge the blocks,
    each of which is read from front to back.
    """
    paths: list[pathlib.Path] = []
    count = 0
    widest = 64  # The merge needs some indices for each row, however narrow.
    with connect(str(scratch / "sort")) as db:
        for block in _blocks(tables):
            numbers = np.arange(first := count, count := count + len(block))
            widest = max(widest, block.nbytes // len(block))
            marks = _marks(block, criteria, numbers)
            order = _order(db, marks.to_reader(2**17)).to_arrow_table()[0].to_numpy()
            block = block.append_column("", [numbers]).take(order - first)
            paths.append(scratch / f"block-{len(paths)}")
            with paths[-1].open("wb") as f, pa.ipc.new_stream(f, block.schema) as out:
                out.write_table(block)
        if not paths:
            return
        every = (
            batch
            for index, block in enumerate(map(_mapped, paths))
            for batch in _marks(block, criteria, np.full(len(block), index)).to_batches(
                2**17
            )
        )
        homes = _order(db, pa.RecordBatchReader.from_batches(marks.schema, every))
        used = np.zeros(len(paths), np.int64)
        for batch in homes.to_arrow_reader(_BATCHES_IN_BLOCK * rows_per_batch(widest)):
            counts = np.bincount(home := batch[0].to_numpy(), minlength=len(paths))
            parts = [
                _mapped(paths[i]).slice(used[i], counts[i]) for i in counts.nonzero()[0]
            ]
            used += counts
            places = np.empty_like(home)
            places[np.argsort(home, kind="stable")] = np.arange(len(home))
            yield pa.concat_tables(parts).take(places)


def _blocks(tables: Iterator[Any]) -> Iterator[Any]:
    for first in tables:
        block, size = [first], first.nbytes
        while size < _BATCHES_IN_BLOCK * _BATCH_BYTES and (more := next(tables, None)):
            block.append(more)
            size += more.nbytes
        yield pa.concat_tables(block)


def _mapped(path: pathlib.Path) -> Any:
    """Maps a block anew, so that its pages leave memory with the table."""
    with pa.memory_map(bytes(path)) as file:
        return pa.ipc.open_stream(file).read_all()


def _marks(block: Any, criteria: list[int], last: Any) -> Any:
    """Returns the criteria, in types that DuckDB takes without a loss, and `last`."""
    columns = []
    for column in map(block.column, criteria):
        if pa.types.is_temporal(column.type):
            column = column.combine_chunks().view(f"int{column.type.bit_width}")
        columns.append(column.cast("f4") if column.type == pa.float16() else column)
    # Numbers stand for the names, so that no text of the user's becomes SQL.
    return pa.table([*columns, last], [f"c{i}" for i in range(len(columns) + 1)])


def _order(db: Any, marks: Any) -> Any:
    names = marks.schema.names
    rows = db.from_arrow(marks.__arrow_c_stream__())
    return rows.order(", ".join(names)).select(names[-1])
