"""`from_files`: windows of tables on disk, which are never loaded."""

import os
import pathlib
from typing import Any

from tf_sliding._data.files import hugging_face
from tf_sliding._indexed.orders import Order
from tf_sliding._runtime import tf_private
from tf_sliding._table.on_disk import FileStorage
from tf_sliding._table.runs.layout import Boundaries
from tf_sliding._table.table import prepare
from tf_sliding._table.windows import TableWindows


@tf_private.not_converted
def from_files(
    files: Any,
    select: Any,
    *,
    shift: int = 1,
    cover: bool | str = False,
    key: Any = None,
    time: Any = None,
    max_gap: Any = None,
    lookback: Any = None,
    start: Any = None,
    allow_ties: bool = False,
    dropna: bool | list[Any] = False,
    join: bool | None = None,
    per_file: Any = None,
    name: str | None = None,
) -> TableWindows:
    """Makes the windows of `from_table` from memory-mapped files of any size.

    Windows come in file order, and rows are never sorted. Opening reads the headers,
    `key`, `time` or else the date columns, `start` and the fields of `dropna`. It reads
    nothing else, so NaN passes with no warning. A graph holds absolute paths, not rows.

    >>> np.save("tokens.npy", np.arange(5, dtype=np.uint16))
    >>> dataset = tfs.from_files("tokens.npy", tfs.at(..., range(3)))
    >>> next(iter(dataset.batch(8))).numpy().tolist()
    [[0, 1, 2], [1, 2, 3], [2, 3, 4]]

    Args:
      files: One table, or a list of tables with the same fields. A table is the path
        of an `.npy` file, a WAV file, or an uncompressed Arrow file or stream; a
        `np.memmap` or any view of one, which is how a raw file gets its type and shape;
        or a dict from field names to such paths or memmaps of one length. Positions
        count through the list. A folder from Hugging Face's `save_to_disk` stands for
        its shards, which are joined by default.
      select: Any nest of `at`, `mask` and `static`. `at` takes numbers, booleans or
        times of a fixed shape. Times come out as int64 nanoseconds since 1970 in UTC.
      shift: The number of rows from one anchor to the next.
      cover: As for `from_table`.
      key: A field, or a list of them, which may be text. The rows of one key must lie
        together.
      time: As for `from_table`. It must increase within a key.
      max_gap: As for `from_table`.
      lookback: As for `from_table`.
      start: A boolean field. A run starts wherever it is true.
      allow_ties: Whether rows of one series may have equal times.
      dropna: As for `from_table`. A null in a selected Arrow field needs it.
      join: With `True`, the tables are consecutive parts of one, so windows cross from
        one into the next. With `False`, each begins a series; if several then have one
        key, `last` and `per_series` are refused. `None` is `False`, but raises if a
        key or the times seem to go on in another table.
      per_file: A dict from names to one value for each table: a number, text or an
        array of a fixed shape. `static` selects such a value, and `...` leaves it out.
      name: A name for the tf.data operation.

    Returns:
      A dataset, with methods to choose among its windows and to shuffle them.

    Raises:
      ValueError: For a file that cannot be mapped, with the way to convert it. For rows
        out of order, with the file and the first such row. For WAV files of different
        sample rates, a name in `per_file` that is a column, or more than 50,000 files.
        Otherwise as `from_table`.
      OSError: If a file is missing or cannot be read.
      TypeError: If `files` or a field's type does not fit its use.
      tf.errors.OpError: Later, if a file is written to or replaced. In another
        process, only if it is missing or has another size or header.
    """
    if isinstance(files, str | bytes | os.PathLike) and (
        shards := hugging_face.shards(pathlib.Path(os.fsdecode(files)))
    ):
        files, join = shards, True if join is None else join
    boundaries = Boundaries(key, time, max_gap, start, allow_ties, lookback, join)
    if join and per_file is not None:
        raise ValueError(
            "`per_file` cannot go with joined files, since a window may span several. "
            "Write its values as a column."
        )
    storage = FileStorage(files, select, dropna, per_file)
    return TableWindows(prepare(storage, boundaries, shift, cover), Order(), name)
