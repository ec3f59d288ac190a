"""`from_table`: windows of a table in memory, each reached directly."""

from typing import Any

from tf_sliding._indexed.orders import Order
from tf_sliding._runtime import tf_private
from tf_sliding._table.in_memory import MemoryStorage
from tf_sliding._table.runs.layout import Boundaries
from tf_sliding._table.table import prepare
from tf_sliding._table.windows import TableWindows


@tf_private.not_converted
def from_table(
    table: Any,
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
    name: str | None = None,
) -> TableWindows:
    """Makes the windows that `windows` would give over a table's sorted rows.

    Rows are sorted, stably, by `key` and then by `time`. The selected fields are
    copied once, and each window is read from that copy when it is asked for. So
    `len` is exact, and a shuffle is drawn over all windows. For a `np.memmap`, or
    anything else that is larger than memory, use `from_files`.

    >>> table = {
    ...     "shop": ["B", "A", "A", "B", "A"],
    ...     "day": [1, 3, 1, 2, 2],
    ...     "sales": [70, 3, 1, 80, 2],
    ... }
    >>> dataset = tfs.from_table(table, tfs.at("sales", [0, 1]), key="shop", time="day")
    >>> next(iter(dataset.batch(8))).numpy().tolist()
    [[1, 2], [2, 3], [70, 80]]

    Args:
      table: A pandas, Polars or PyArrow table, a dict of arrays, or one array
        whose first axis is time. A level of a pandas index may be named as a
        field. The table is never modified.
      select: Any nest of `at` and `mask`. Times come out as int64 nanoseconds
        since 1970 in UTC, and text and categories as `tf.string`.
      shift: The number of rows from one anchor to the next.
      cover: Whether each run also gets its last possible window, if `shift` passes
        over it. So no row at the end of a run is left out. `"pad"` is for a
        `select` that is padded at the end: a run keeps its windows up to the first
        that reaches its last row.
      key: A field, or a list of them. The rows of one key are one series.
      time: A field of numbers, dates, datetimes, pandas periods, or ISO 8601 text,
        which may be as short as `1949-01`. With no `time`, the rows stay in their
        order, and if the table has date columns, one of them must increase in equal
        steps. `False` says that the rows are right as they are.
      max_gap: A run starts wherever `time` advances by more than this. With neither
        this nor `lookback`, the steps of each series must be equal. For a
        numeric time, a number. Otherwise a timedelta, a pandas offset, or a count
        and one of `ns us ms s min h D B W M Q Y`, such as `"1h"`. From `D` on, they
        follow the calendar in the column's zone, so a day of 25 hours is no gap.
        `math.inf` says that no step is a gap.
      lookback: Limits history by `time`. Rows that are more than this older than the
        anchor count as lying before the run, so they are padded and masked. A window
        that needs one of them unpadded is dropped. For a numeric time, a number.
        Otherwise elapsed time: a timedelta, or a count and one of
        `ns us ms s min h D W`, where `D` is 24 hours.
      start: A boolean field. A run starts wherever it is true. Times may then
        begin again, so rows are sorted by `key` alone.
      allow_ties: Whether rows of one series may have equal times. They stay in the
        order given.
      dropna: Whether to drop the windows that would hold a missing value. Or a
        list of selected fields: only their missing values drop a window, and other
        floats stay NaN with no warning.
      name: A name for the tf.data operation.

    Returns:
      A dataset, with methods to choose among its windows. Calling `batch` directly
      on it is fastest, as each value is then copied only once.

    Raises:
      ValueError: For a mistake in the arguments, as in `windows`. For a missing
        key or time, a repeated key and time without `allow_ties`, or text that is
        not ISO 8601. For uneven steps or dates that no argument explains.
        For a missing value in a window, unless it is a float; those stay
        NaN, with a warning. In graph mode, for a table over 2 GiB.
      TypeError: If a field's type does not fit its use.
    """
    boundaries = Boundaries(key, time, max_gap, start, allow_ties, lookback)
    storage = MemoryStorage(table, select, dropna)
    return TableWindows(prepare(storage, boundaries, shift, cover), Order(), name)
