"""`from_table`: windows of a table in memory, each reached directly."""

import functools
import warnings
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding import _arguments, _dataset, _fields, _loader, _selection, _tf_private
from tf_sliding._table import anchors as table_anchors
from tf_sliding._table import columns, packing, runs, source
from tf_sliding._table.columns import Array


@_tf_private.not_converted
def from_table(
    table: Any,
    select: Any,
    *,
    shift: int = 1,
    key: Any = None,
    time: Any = None,
    max_gap: Any = None,
    start: Any = None,
    anchors: Any = None,
    period: Any = None,
    dropna: bool = False,
    shuffle: bool = False,
    seed: int | None = None,
    name: str | None = None,
) -> tf.data.Dataset:
    """Makes the windows that `windows` would give over a table's sorted rows.

    Rows are sorted, stably, by `key` and then by `time`. The selected fields are
    copied once, and each window is read from that copy when it is asked for. So
    `len` is exact, and a shuffle is drawn over all windows.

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
      key: A field, or a list of them. The rows of one key are one series.
      time: A field of numbers, dates, datetimes or ISO 8601 text.
      max_gap: A run starts wherever `time` advances by more than this. For a
        numeric time, a number. Otherwise a timedelta, or an integer with one of
        `ns us ms s min h D`, such as `"1h"`. `D` compares wall clocks in the
        column's zone, so a day of 25 hours is no gap.
      start: A boolean field. A run starts wherever it is true. Times may then
        begin again, so rows are sorted by `key` alone.
      anchors: One boolean for each row, by its position in `table`. Keeps the
        windows whose anchor is true.
      period: Booleans likewise. Keeps the windows whose anchor is true, and every
        row that they read at a positive offset. History may lie outside.
      dropna: Whether to drop the windows that would hold a missing value.
      shuffle: Whether each epoch visits the windows in an order that depends only
        on the seed and the epoch. Each new iterator or repetition is a new epoch.
      seed: Defaults to TensorFlow's global seed if that is set, and else to 0, so
        that all workers agree.
      name: A name for the tf.data operation.

    Returns:
      A dataset. Calling `batch` directly on it has the kernel write whole batches.

    Raises:
      ValueError: For a mistake in the arguments, as in `windows`. For a missing
        key or time, a repeated key and time, or text that is not ISO 8601. Without
        `dropna`, for a missing value that is not a float; missing floats stay NaN,
        with a warning. In graph mode, for a table over 2 GiB.
      TypeError: If a field's type does not fit its use.
    """
    shift = _arguments.shift(shift)
    dropna = _arguments.flag(dropna, "dropna")
    shuffle = _arguments.flag(shuffle, "shuffle")
    seed = _seed(seed)
    _arguments.check_gap_has_time(time, max_gap)

    rows = source.Source(table)
    survey = _Survey(rows)
    selection = _selection.Selection(select, rows.fields, survey.spec_of)
    # Reads of the same fields share one copy.
    packs = {(r.fields, r.stacked): r.row_spec for r in selection.reads if r.fields}
    reads = selection.op_arguments(lambda r: [list(packs).index((r.fields, r.stacked))])

    order, run_ends = _find_runs(rows, key, time, max_gap, start)
    filters = _position_filters(selection, order, anchors, period)
    if dropna:
        filters += survey.missing_filters(selection, order)
    else:
        survey.report_missing()
    anchor_rows = table_anchors.find(
        run_ends, selection.required_reach(), shift, filters
    )
    del filters
    if rows.num_rows and not len(anchor_rows):
        _warn_of_no_windows(selection, run_ends)

    # The kernel reads host memory, whatever device is the default.
    with tf.device("CPU:0"):
        if tf.executing_eagerly():
            # Let go of NumPy's copy before the fields take their memory.
            anchor_rows = tf.constant(anchor_rows)
        values = [
            packing.pack(map(rows.read, fields), spec, stacked, order)
            for (fields, stacked), spec in packs.items()
        ]
        *tensors, anchor_tensor, ends_tensor = packing.as_tensors(
            [*values, anchor_rows, run_ends]
        )
    op = functools.partial(
        _loader.ops().slide_table_dataset,
        table=tensors,
        anchors=anchor_tensor,
        run_ends=ends_tensor,
        shuffle=shuffle,
        seed=seed,
        epoch_source=[],
        **reads,
    )
    return _dataset.TableDataset(op, [], selection.element_spec, name)


class _Survey:
    """The types of the selected fields, and where their values are missing."""

    def __init__(self, rows: source.Source) -> None:
        self._rows = rows
        self._specs: dict[_fields.Field, tf.TensorSpec] = {}
        self._missing: dict[_fields.Field, Array] = {}

    def spec_of(self, field: _fields.Field) -> tf.TensorSpec:
        if field not in self._specs:
            column = self._rows.read(field)
            self._specs[field] = packing.row_spec(column)
            if column.missing is not None:
                self._missing[field] = column.missing
        return self._specs[field]

    def missing_filters(
        self, selection: _selection.Selection, order: runs.Order
    ) -> list[table_anchors.Filter]:
        filters = []
        for read in selection.reads:
            found = [self._missing[f] for f in read.fields if f in self._missing]
            if found:
                barred = order.take(functools.reduce(np.logical_or, found))
                edges = read.pad_mode == "edge"
                filters.append(table_anchors.Filter(barred, read.offsets.ranges, edges))
        return filters

    def report_missing(self) -> None:
        counts = []
        for field, missing in self._missing.items():
            dtype = self._specs[field].dtype
            if not (dtype.is_floating or dtype.is_complex):
                self._rows.read(field).refuse_missing(
                    f"Its type, {dtype.name}, has no NaN: fill it, or pass dropna=True."
                )
            counts.append(f"{field} in {np.count_nonzero(missing)}")
        if counts:
            warnings.warn(
                f"Missing values stay NaN in the windows: {', '.join(counts)} of "
                f"{self._rows.num_rows} rows. Pass dropna=True to drop those windows.",
                stacklevel=3,
            )


def _seed(seed: Any) -> int:
    if seed is None:
        seed = _tf_private.global_seed() or 0
    return (_arguments.integer(seed, "seed") + 2**63) % 2**64 - 2**63


def _find_runs(
    rows: source.Source, key: Any, time: Any, max_gap: Any, start: Any
) -> tuple[runs.Order, Array]:
    key_fields = rows.fields.find_all(key)
    time_field = rows.fields.find_one(time, "time")
    start_field = rows.fields.find_one(start, "start")
    # An empty column's type is an accident, so there is nothing to check.
    if not rows.num_rows:
        return runs.Order(0), np.empty(0, np.int64)
    return runs.find(
        rows.num_rows,
        [rows.read(field) for field in key_fields],
        rows.read(time_field) if time_field else None,
        max_gap,
        _booleans(rows.read(start_field), "start", rows.num_rows)
        if start_field
        else None,
    )


def _position_filters(
    selection: _selection.Selection, order: runs.Order, anchors: Any, period: Any
) -> list[table_anchors.Filter]:
    filters = []
    for role, flags in {"anchors": anchors, "period": period}.items():
        if flags is None:
            continue
        column = columns.read(f"`{role}`", flags)
        barred = ~order.take(_booleans(column, role, order.num_rows))
        filters.append(table_anchors.Filter(barred))
        filters += [
            table_anchors.Filter(
                barred, table_anchors.positive(r.offsets), r.pad_mode == "edge"
            )
            for r in selection.reads
            if role == "period" and r.fields
        ]
    return filters


def _booleans(column: columns.Column, role: str, num_rows: int) -> Array:
    values = column.values
    column.refuse_missing(f"`{role}` must be true or false for every row.")
    if values.size and (values.dtype != bool or column.labels is not None):
        found = "text" if column.labels is not None else values.dtype
        raise TypeError(f"`{role}` must be boolean, but {column.name} is {found}.")
    if len(values) != num_rows or values.size != num_rows:
        raise ValueError(
            f"`{role}` needs one boolean for each of the {num_rows} rows, got shape "
            f"{values.shape}."
        )
    return values.reshape(num_rows).astype(bool, copy=False)


def _warn_of_no_windows(selection: _selection.Selection, run_ends: Array) -> None:
    lowest, highest = selection.required_reach()
    needed, longest = highest - lowest + 1, np.diff(run_ends, prepend=0).max()
    cause = (
        "Check `key` and `max_gap`, or pad."
        if longest < needed
        else "`dropna`, `anchors` or `period` dropped them all."
    )
    warnings.warn(
        f"The table has {run_ends[-1]} rows but no windows. A window needs {needed} "
        f"rows, and the longest run has {longest}. {cause}",
        stacklevel=3,
    )
