"""Work in bounded memory: sizes of batches, files in between, DuckDB and the sort."""

import pathlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

BATCH_BYTES, _BATCHES_IN_BLOCK = 8 * 2**20, 16
# Each thread needs a part of this memory. What does not fit goes to disk.
_MEMORY, _MOST_THREADS = 640 * 10**6, 4
# DuckDB reserves room for thousands of rows of each column, even if there are few.
_BYTES_PER_COLUMN = 2**20


def connect(scratch: str = "", columns: int = 0) -> Any:
    """Returns a database that spills into the folder `scratch`, if one is named."""
    settings: dict[str, Any] = {
        "memory_limit": f"{max(_MEMORY, columns * _BYTES_PER_COLUMN)}B",
        "threads": min(pa.cpu_count(), _MOST_THREADS),
        "temp_directory": scratch,
        "autoinstall_known_extensions": False,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    return connection


def rows_per_batch(row_bytes: int) -> int:
    """Returns how many rows to handle at once."""
    return max(1, BATCH_BYTES // max(row_bytes, 8))


def grouped(
    items: Iterable[Any], size: Callable[[Any], int], enough: int
) -> Iterator[list[Any]]:
    """Collects neighbours until their sizes add up to `enough`."""
    group, total = [], 0
    for item in items:
        group.append(item)
        if (total := total + size(item)) >= enough:
            yield group
            group, total = [], 0
    if group:
        yield group


def store(path: pathlib.Path, schema: Any, batches: Iterable[Any]) -> None:
    """Writes an Arrow stream."""
    with path.open("wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for batch in batches:
            writer.write(batch)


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
    blocks = grouped(tables, lambda t: t.nbytes, _BATCHES_IN_BLOCK * BATCH_BYTES)
    with connect(str(scratch / "sort")) as db:
        for block in map(pa.concat_tables, blocks):
            numbers = np.arange(first := count, count := count + len(block))
            widest = max(widest, block.nbytes // len(block))
            marks = _marks(block, criteria, numbers)
            order = _order(db, marks).to_arrow_table()[0].to_numpy()
            block = block.append_column("", [numbers]).take(order - first)
            paths.append(scratch / f"block-{len(paths)}")
            store(paths[-1], block.schema, [block])
        if not paths:
            return
        every = (
            batch
            for index, block in enumerate(map(_mapped, paths))
            for batch in _marks(block, criteria, np.full(len(block), index))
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
    names = [f"c{i}" for i in range(len(columns) + 1)]
    return pa.table([*columns, last], names).to_reader(2**17)


def _order(db: Any, marks: Any) -> Any:
    names = marks.schema.names
    rows = db.from_arrow(marks.__arrow_c_stream__())
    return rows.order(", ".join(names)).select(names[-1])
