"""`from_table`: windows of a table in memory, each reached directly."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import frames
from tf_sliding._data.columns.column import Array, Column
from tf_sliding._data.fields import Field
from tf_sliding._indexed.orders import Order
from tf_sliding._runtime import tf_private, warning
from tf_sliding._runtime.op_inputs import unused
from tf_sliding._select.reads import Read, Selection
from tf_sliding._table import missing, notices, packing
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs.in_memory import MemoryRuns
from tf_sliding._table.runs.layout import Boundaries, Layout
from tf_sliding._table.table import prepare
from tf_sliding._table.windows import TableWindows

_LARGE_FILE_BYTES = 100 * 2**20
_NO_FILES = {"file_paths": unused(object)} | dict.fromkeys(
    ("file_sizes", "file_checksums", "pieces", "row_strides", "table_ends"), unused()
)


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

    Rows are sorted, stably, by `key` and then by `time`. The selected fields are copied
    once, and each window is read from that copy when it is asked for.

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
      shift: As for `windows`.
      cover: Whether each run also gets its last possible window, if `shift` passes over
        it. `"pad"` is for a `select` that is padded at the end: a run keeps its windows
        up to the first that reaches its last row.
      key: A field, or a list of them. The rows of one key are one series.
      time: A field of numbers, dates, datetimes, pandas periods, or ISO 8601 text. Its
        steps are checked as in `windows`. With no `time`, the rows stay in their order,
        and if the table has date columns, one of them must increase in equal steps.
        `False` says that the rows are right as they are.
      max_gap: As for `windows`. For dates, it is a timedelta, a pandas offset, or a
        count and one of `ns us ms s min h D B W M Q Y`, such as `"1h"`. From `D` on,
        they follow the calendar in the column's zone.
      lookback: As for `windows`. For dates, it is elapsed time: a timedelta, or a count
        and one of `ns us ms s min h D W`, with `D` as 24 hours.
      start: A boolean field. A run starts wherever it is true. Times may then
        begin again, so rows are sorted by `key` alone.
      allow_ties: Whether rows of one series may have equal times. They stay in the
        order given.
      dropna: Whether to drop the windows that would hold a missing value. With a list
        of selected fields, only their missing values drop a window, and other floats
        stay NaN. With `False`, missing floats stay NaN with a warning.
      name: A name for the tf.data operation.

    Returns:
      A `TableWindows`.

    Raises:
      ValueError: If the rows break a rule above, a key or a time is missing, or a
        window holds a missing value that is not a float.
    """
    boundaries = Boundaries(key, time, max_gap, start, allow_ties, lookback)
    storage = _MemoryStorage(table, select, dropna)
    return TableWindows(prepare(storage, boundaries, shift, cover), Order(), name)


class _MemoryStorage:
    """A `Storage` that copies the selected fields, in the order of the sorted rows."""

    def __init__(self, table: Any, select: Any, dropna: Any) -> None:
        self._rows = rows = frames.Frame(table)
        self._specs: dict[Field, tf.TensorSpec] = {}
        self._time_fields: set[Field] = set()
        self._missing: dict[Field, Array] = {}
        self.selection = selection = Selection(
            select,
            rows.fields,
            self._inspect,
            lambda field: _why_text(field, rows.read(field)),
            holds_times=self._time_fields.__contains__,
        )
        self._dropna = missing.fields_to_drop(dropna, rows.fields, selection)
        self._warns_of_nan = dropna is False or dropna is np.False_
        mapped = sum(field.value.mapped_bytes for field in selection.fields)
        if mapped >= _LARGE_FILE_BYTES:
            warning.warn(
                f"`from_table` copies {mapped // 2**20} MiB of a memmap into memory. "
                "`from_files` takes the memmap too, and reads each window from the "
                "file."
            )
        # Reads of the same fields share one copy.
        self._packs = {k: s for r in selection.reads for k, s in _packs_of(r)}
        self._components = {pack: i for i, pack in enumerate(self._packs)}
        self._arguments = _NO_FILES | selection.op_arguments(self._components_of)
        self._runs = MemoryRuns(rows)

    def scan(self, boundaries: Boundaries) -> tuple[Layout, dict[Field, Array]]:
        layout = self._runs.scan(boundaries)
        self._runs.check(boundaries, layout)
        return layout, {f: m for f, m in self._missing.items() if f in self._dropna}

    def report(self, choice: TableChoice) -> None:
        kept = {f: m for f, m in self._missing.items() if f not in self._dropna}
        missing.report(
            kept, self._specs, self.selection, choice, warn=self._warns_of_nan
        )
        notices.warn_of_absent_series(choice, self.selection, self._runs.describe)

    def pack(self, layout: Layout) -> tuple[list[Any], dict[str, Any], PerRow]:
        del self._runs  # Let go of the key and the time before the fields take memory.
        components = [
            packing.pack(map(self._rows.read, fields), spec, stacked, layout.sorting)
            for (fields, stacked), spec in self._packs.items()
        ]
        return components, self._arguments, PerRow(layout.sorting, self._rows.index)

    def _inspect(self, field: Field) -> tf.TensorSpec:
        """Reads a selected field once, and returns the type of one row."""
        if field not in self._specs:
            column = self._rows.read(field)
            self._specs[field] = packing.row_spec(column)
            if column.values.dtype.kind in "mM":
                self._time_fields.add(field)
            if column.missing is not None:
                self._missing[field] = column.missing
        return self._specs[field]

    def _components_of(self, read: Read) -> list[int] | list[list[int]]:
        components = [self._components[pack] for pack, _ in _packs_of(read)]
        return [components] if len(components) > 1 else components


def _packs_of(read: Read) -> list[tuple[tuple[tuple[Field, ...], bool], tf.TensorSpec]]:
    """Returns the fields and stacking of each copy that `read` needs, and its type."""
    # By way of a common type, the values of a list could be rounded twice.
    if len({spec.dtype for spec in read.converted_from}) > 1:
        specs = zip(read.fields, read.converted_from, strict=True)
        return [(((field,), False), spec) for field, spec in specs]
    stored = (*read.converted_from, read.row_spec)[0]
    spec = tf.TensorSpec(read.row_spec.shape, stored.dtype)
    return [((read.fields, read.stacked), spec)] if read.fields else []


def _why_text(field: Field, column: Column) -> str:
    """Points at the first entry that is no number, as after reading a CSV."""
    is_word = np.array([not _is_number(label) for label in column.labels or [0]])
    words = np.asarray(
        is_word[column.values].any(axis=tuple(range(1, column.values.ndim)))
    )
    present = np.ones_like(words) if column.missing is None else ~column.missing
    words &= present
    if not words.any():
        return f" Convert {field} to numbers."
    if (words == present).all():
        return f" Select {field} with an `at` of its own."
    row = int(words.argmax())
    return (
        f" Row {row} of {field} has {column.entry(row)}. Fix this value, then "
        "convert the column to numbers."
    )


def _is_number(label: Any) -> bool:
    try:
        float(label)
    except (TypeError, ValueError):
        return False
    return True
