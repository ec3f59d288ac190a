"""Puts the outputs of a table's windows onto its rows."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_sliding._data.columns import column
from tf_sliding._data.columns.column import Array
from tf_sliding._data.files.stored import Encoding, Piece
from tf_sliding._indexed.stitching import outputs as model_outputs
from tf_sliding._indexed.stitching.overlap import Region, Written, file_id
from tf_sliding._indexed.stitching.reduction import Reduction, passed_over
from tf_sliding._indexed.stitching.stitcher import Stitcher
from tf_sliding._select.offsets import Offsets
from tf_sliding._table.choice.anchors import begins_of
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.table import Table


def stitch(
    table: Table,
    outputs: Any,
    offsets: Offsets,
    reduce: Any,
    weights: Any,
    fill: Any,
    out: Any,
) -> Array:
    """Returns one entry for each row of the table as given."""
    choice = table.choice
    longest_run = int(np.diff(choice.layout.run_ends, prepend=0).max(initial=0))
    near, places = offsets.near(longest_run)  # The others reach no row.
    reduction = Reduction(reduce, weights, fill, (offsets.size,), [places])
    if (reduce == "nearest" or isinstance(weights, str)) and not offsets.increase:
        shown = list(itertools.islice(itertools.chain(*offsets.ranges), 10))
        raise ValueError(
            "'nearest' and named weights depend on the order of the offsets, so those "
            f"must increase, but they are {column.shortened(shown)}."
        )
    if fill is None:
        _refuse_uncovered(choice, offsets)
    written = Written([out], _mapped_rows(table))
    batches = model_outputs.batches(outputs, len(choice.anchors), written)
    shaped = (_with_offset_axis(batch, offsets, places) for batch in batches)
    first = next(shaped, None)
    if first is None:  # With no window and no batch, only `out` can give a type.
        like = np.empty(0) if out is None else np.asarray(out)
        first = np.empty((0, 1, *like.shape[1:]), like.dtype)
    shape = (choice.layout.sorting.num_rows, *first.shape[2:])
    dtype = reduction.result_dtype(first.dtype)
    result = model_outputs.result_array(out, shape, dtype, "the table", stored=False)
    target = _TableTarget(choice, near, reduction.weights, result)
    stitcher = Stitcher(target, reduction, first.dtype)
    stitcher.add(first)
    del first
    for batch in shaped:
        stitcher.add(batch)
    stitcher.finish()
    return result


class _TableTarget:
    """The sorted rows, as a `Target`."""

    rows_at_once = 1

    def __init__(
        self, choice: TableChoice, offsets: Offsets, weights: Array, result: Array
    ) -> None:
        self._choice = choice
        self._result = result
        self.num_rows, self.row_shape = len(result), result.shape[1:]
        self.ranges = _weighted_ranges(offsets, weights)
        self.reach = (offsets.lowest, offsets.highest)

    def anchors(self, windows: Array) -> Array:
        return self._choice.anchors.rows(windows)

    def bounds(self, anchors: Array) -> tuple[Array, Array]:
        return self._choice.layout.run_bounds(anchors)

    def write(self, first_row: int, rows: Array) -> None:
        places = slice(first_row, first_row + len(rows))
        given = self._choice.layout.sorting.rows
        self._result[places if given is None else given[places]] = rows


def _refuse_uncovered(choice: TableChoice, offsets: Offsets) -> None:
    """Raises if `cover` would let the outputs reach further into some run."""
    spaced = choice.unchosen
    if spaced is None or spaced.overshoot:
        return
    if spaced.step > offsets.highest - offsets.lowest + 1:
        return  # Rows are left out all along.
    lasts = spaced.limits - 1
    skipped = (lasts - spaced.firsts) % spaced.step
    # The last row that the outputs would reach with `cover`, and the last without.
    covered = np.minimum(lasts + offsets.highest, spaced.run_ends - 1)
    reached = np.maximum(
        lasts - skipped + offsets.highest, begins_of(spaced.run_ends) - 1
    )
    if (is_short := (spaced.firsts <= lasts) & (reached < covered)).any():
        row = choice.layout.sorting.row(covered[is_short][0])
        raise passed_over(
            f"the end of {is_short.sum()} of {len(lasts)} runs, such as row {row}"
        )


def _mapped_rows(table: Table) -> Iterator[Region]:
    """Yields the bytes of the files that the op reads."""
    if not table.in_files:
        return
    paths, sizes, pieces, strides = (
        tf.get_static_value(table.arguments[name]).tolist()
        for name in ("file_paths", "file_sizes", "pieces", "row_strides")
    )
    files = list(map(file_id, paths))
    for component, file, *numbers, first in np.reshape(pieces, (-1, 9)).tolist():
        piece, values = Piece(*numbers), table.arguments["components"][component]
        if piece.encoding not in (Encoding.PLAIN, Encoding.TICKS_64):
            # Its values have another size in the file, so all of that is kept safe.
            yield Region(files[file], 0, (sizes[file],), (1,), 1)
            continue
        shape, itemsize = tuple(values.shape[1:]), values.dtype.size
        if first < 0:
            shape, itemsize = (), itemsize * math.prod(shape)
        steps = (piece.step, *strides[first : first + len(shape)])
        yield Region(files[file], piece.position, (piece.rows, *shape), steps, itemsize)


def _with_offset_axis(batch: Array, offsets: Offsets, places: Array) -> Array:
    """Returns outputs of shape (windows, places or 1, *row)."""
    if not offsets.adds_axis or batch.ndim == 1:
        return batch[:, None]
    if batch.shape[1] == 1:
        return batch
    if batch.shape[1] == offsets.size:
        return batch if len(places) == offsets.size else batch[:, places]
    raise ValueError(
        f"There are {offsets.size} offsets, so axis 1 of the outputs must have that "
        f"length, or 1. But a batch has shape {batch.shape}. If each window has one "
        "vector for all its offsets, pass outputs[:, None]."
    )


def _weighted_ranges(offsets: Offsets, weights: Array) -> Array:
    """Returns the offsets whose weight is not 0, as lines of `IndexedRange`."""
    lines = []
    firsts = itertools.accumulate(map(len, offsets.ranges), initial=0)
    for part, first in zip(offsets.ranges, firsts, strict=False):
        counts = weights[first : first + len(part)] > 0
        edges = np.flatnonzero(np.diff(counts, prepend=False, append=False)).tolist()
        step = part.step if len(part) > 1 else 1
        for begin, end in zip(edges[::2], edges[1::2], strict=True):
            lines.append((part[begin], end - begin, step, first + begin))
    return np.array(lines, np.int64)
