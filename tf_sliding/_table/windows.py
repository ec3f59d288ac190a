"""`TableWindows`: the windows of a table, and the ways to choose among them."""

import dataclasses
import functools
from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf

from tf_sliding._indexed.orders import MOST
from tf_sliding._indexed.windows import IndexedWindows
from tf_sliding._runtime import fused_batch, tf_private, validate
from tf_sliding._select.offsets import Offsets
from tf_sliding._table import stitching
from tf_sliding._table.choice import mixture
from tf_sliding._table.table import Table


class TableWindows(IndexedWindows[Table]):
    """The dataset that `from_table` and `from_files` return, with more methods.

    A *series* is the rows of one key, cut wherever `start` is true or an unjoined file
    begins. *Table order* is the order of the unshuffled windows. Flags and weights have
    one value for each row, in the order of the table that you passed.

    For files, flags and weights may also be a function of a mapping from column names
    to pandas Series, such as `lambda t: t["time"] >= "2024"`. They must be a function
    if `convert_to_arrow` moved any row.

    The methods that choose or order windows return a new `TableWindows` that shares the
    rows. Ordering comes last: after `shuffled` or `sample`, only `endless` may follow,
    and after that only `part`.

    >>> days = np.arange(10)
    >>> windows = tfs.from_table(days, (tfs.at(..., [-1, 0]), tfs.at(..., [1, 2])))
    >>> windows.positions().tolist()
    [1, 2, 3, 4, 5, 6, 7]
    """

    @tf_private.not_converted
    def where(
        self,
        *,
        anchors: Any = None,
        targets: Any = None,
        rows: Any = None,
        offsets: Any = None,
    ) -> "TableWindows":
        """Keeps the windows whose anchor, targets or rows are all flagged.

        A window's *targets* are the rows whose values an `at` yields at positive
        offsets, the row that `pad="edge"` repeats included. If there are none, its
        anchor is tested. Offset 0 is a target too if it is the lowest of several in an
        `at`, as in labels at `range(6)`. A lone `at(field, 0)` beside positive offsets
        is history.

        >>> windows.where(targets=days >= 7).positions([1, 2]).tolist()
        [[7, 8], [8, 9]]

        Args:
          anchors: Flags, one boolean for each row, that must be true for the anchor.
          targets: Flags that must be true for every target. History may lie anywhere.
          rows: Flags that must be true for every row that the window reads, a row that
            `pad="edge"` repeats included. If it reads none, its anchor must be true.
          offsets: With `rows`, only the rows at these offsets are tested, where they
            lie inside the run or `pad="edge"` repeats a row for them.

        Raises:
          ValueError: If flags are a pandas Series that has the table's index in another
            order. If `targets` comes without `anchors`, and every `at` has negative
            offsets and no positive one.
        """
        table = self._unordered("where")
        if offsets is not None and rows is None:
            raise ValueError(
                f"`offsets` says which rows to test, so it needs `rows`, their flags. "
                f"Got only the offsets {offsets!r}."
            )
        choice = table.choice.where(
            table.per_row.flags("anchors", anchors),
            table.per_row.flags("targets", targets),
            table.per_row.flags("rows", rows),
            None if offsets is None else Offsets.parse(offsets),
        )
        return self._of(dataclasses.replace(table, choice=choice))

    @tf_private.not_converted
    def last(self, n: int | None = 1, *, shift: int = 1) -> "TableWindows":
        """Keeps the latest windows of each series, in table order.

        They are the last one that is left, and those whose anchors lie a multiple of
        `shift` rows before it. A dropped window is passed over, never replaced by a
        neighbour. It warns if a time gap, `lookback` or `dropna` dropped the latest
        window of a series.

        >>> windows.last(3, shift=2).positions().tolist()
        [3, 5, 7]

        Args:
          n: The most windows to keep of a series. With `None` there is no bound,
            which aligns the windows to the end.
          shift: The number of rows from one anchor to the next.
        """
        table = self._unordered("last")
        table.choice.layout.sources.check_whole_series("`last`")
        count = MOST if n is None else validate.bounded(n, "n", 1, MOST)
        choice = table.choice.last(count, validate.positive(shift, "shift"))
        return self._of(dataclasses.replace(table, choice=choice))

    @tf_private.not_converted
    def sample(
        self,
        n: int,
        *,
        per_series: Any = False,
        weights: Any = None,
        seed: int | None = None,
        epoch: int | None = None,
    ) -> "TableWindows":
        """Makes `n` independent draws in each epoch, with replacement.

        Draw `i` depends only on the seed, the epoch and `i`.

        Args:
          n: The number of draws in an epoch.
          per_series: Whether to first draw, equally, a series that has a window to
            draw. Otherwise long series come more often. A dict with a weight for each
            key draws a key by those weights, and then one of its windows. Files with no
            `key` take a list, with a weight for each file.
          weights: One number for each row, finite and not negative. A window has that
            of its anchor, and is never drawn with 0. With `per_series`, they apply
            within the series.
          seed: As for `shuffled`.
          epoch: As for `shuffled`.

        Raises:
          ValueError: If there is nothing to draw, or `per_series` has other keys than
            the table.
        """
        table = self._unordered("sample")
        n = validate.bounded(n, "n", 1, MOST)
        of_rows = table.per_row.weights(weights)
        inputs = mixture.draw_inputs(table.choice, per_series, of_rows)
        return self._of(table, self._order.sampled(n, seed, epoch, inputs))

    @tf_private.not_converted
    def lanes(self, n: int) -> tf.data.Dataset:
        """Makes batches for a stateful model, in which each lane goes on where it was.

        Give the table a `shift` as long as the inputs. Its `N` windows are cut into `n`
        consecutive parts of `N // n`, and the last `N % n` are left out. Batch `j`
        holds window `j` of each part.

        >>> pairs = tfs.from_table(np.arange(8), tfs.at(..., [0, 1]), shift=2)
        >>> for batch, is_start in pairs.lanes(2).as_numpy_iterator():
        ...     print(batch.tolist(), is_start.tolist())
        [[0, 1], [4, 5]] [True, True]
        [[2, 3], [6, 7]] [False, False]

        Args:
          n: The number of lanes, which is the batch size.

        Returns:
          A plain dataset of `(batch, is_start)`. Reset a lane's state where `is_start`
          is true. It is false only if the window's anchor lies exactly `shift` rows
          after that of the lane's previous window, in the same run.

        Raises:
          ValueError: If `n` exceeds the number of windows, or after `part`.
        """
        table = self._unordered("lanes")
        n, count = validate.positive(n, "n"), len(table)
        if n > count:
            raise ValueError(f"{n} lanes need as many windows, but there are {count}.")
        if self._order.parts:
            raise ValueError(
                "`lanes` cannot follow `part`, whose windows are not neighbours. Give "
                "each host its own series, with `where`."
            )
        call = functools.partial(
            self._call_op,
            batched=True,
            batch_size=n,
            drop_short_batch=True,
            lanes=n,
            lane_shift=table.shift,
        )
        spec = (
            fused_batch.with_first_axis(self.element_spec, n),
            tf.TensorSpec([n], tf.bool),
        )
        return tf_private.OpDataset(call, [], spec, self._name)

    @tf_private.not_converted
    def positions(
        self, offsets: Any = 0, *, outside: int | None = None
    ) -> npt.NDArray[np.int64]:
        """Says, for each window, which rows of the table as given lie at `offsets`.

        >>> windows.last().positions(range(-1, 3)).tolist()
        [[6, 7, 8, 9]]

        Args:
          offsets: As for `at`: one integer, or a sequence, which adds a last axis.
          outside: The number to give for an offset outside the window's run. With
            `None`, such an offset raises `ValueError`.

        Returns:
          An int64 array of positions, for `iloc`, with the windows in table order.
        """
        if outside is not None:
            most = validate.INT64_MAX
            outside = validate.bounded(outside, "outside", -most - 1, most)
        return self._unordered("positions").choice.positions(
            Offsets.parse(offsets), outside
        )

    @tf_private.not_converted
    def stitch(
        self,
        outputs: Any,
        offsets: Any,
        *,
        reduce: str | None = None,
        weights: Any = None,
        fill: Any = None,
        out: npt.NDArray[Any] | None = None,
    ) -> npt.NDArray[Any]:
        """Puts a model's outputs for the windows back onto the rows of the table.

        Offsets outside a window's run are ignored, so padding never reaches a row.

        >>> forecasts = np.array([targets for _, targets in windows], float)
        >>> windows.stitch(forecasts, [1, 2]).tolist()
        [nan, nan, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]

        Args:
          outputs: One array for all windows in table order, which is anything with
            `__array__`, or any other iterable of batches, which are consumed one at a
            time.
          offsets: The rows that the outputs belong to. For a sequence, axis 1 of the
            outputs has its length. If that axis has length 1, or the outputs are a
            vector, one value stands for all the offsets. For one integer there is no
            such axis. Further axes are kept.
          reduce: How the values that reach one row are combined: `"mean"`, `"sum"`,
            `"min"`, `"max"` or `"nearest"`. The last takes the value from the window in
            which the row is nearest to the middle of `offsets`, or from the earlier
            window in a tie. NaN spreads as in NumPy. `None` is the mean. But with no
            `weights`, it raises if two integers or booleans reach one row.
          weights: For `"mean"` and `"sum"`: one number for each offset, or `"hann"` or
            `"gaussian"`, which favour the middle and are never 0. A weight of 0 skips
            its value, even a NaN.
          fill: The result for a row that no window reaches with a weight above 0.
            `None` is NaN. But it raises if `shift` passed over the end of a run, where
            `cover=True` would give a value, unless `offsets` span less than `shift`, or
            `where`, `last` or `part` chose the windows.
          out: An array of exactly the result's shape and type, such as a `np.memmap`,
            to write and return. After an error it may be partly written.

        Returns:
          An array with one entry for each row, in the order of the table as given. It
          has the outputs' type. But integers and booleans give float64 for a mean or
          with weights, and int64 for a plain sum, and 16-bit floats give float32.

        Raises:
          ValueError: If `fill` or a sum does not fit the result's type, if `out`
            overlaps the outputs or the source, or if named weights or `"nearest"` meet
            offsets that do not increase.
        """
        table, offsets = self._unordered("stitch"), Offsets.parse(offsets)
        return stitching.stitch(table, outputs, offsets, reduce, weights, fill, out)
