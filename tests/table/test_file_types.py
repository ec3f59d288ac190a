"""Types and layouts whose stored values are not yet what they mean."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tf_sliding as tfs
from support.elements import read
from support.files import FilesTestCase
from support.processes import run_child
from tf_sliding import at

FREQUENCIES = ["M", "2M", "Q-MAR", "Y-JUN", "W-WED", "D", "h", "ns"]


def nanoseconds(periods):
    return pd.PeriodIndex(periods).to_timestamp().as_unit("ns").asi8.tolist()


class PeriodsTest(FilesTestCase):
    def setUp(self):
        super().setUp()
        days = ["1699-12-31", "1969-12-31", "2020-02-29", "2020-03-31", "2100-03-01"]
        self.frame = pd.DataFrame(
            {f: pd.PeriodIndex(days, freq=f) for f in FREQUENCIES}
        )
        self.frame["v"] = range(5)
        # Older releases of PyArrow cannot convert pandas' categories of periods.
        codes = pa.array(range(5), pa.int8())
        months = pa.DictionaryArray.from_arrays(codes, pa.array(self.frame["M"]))
        self.table = pa.table(self.frame).append_column("categories", months)
        self.path = self.new_path(".arrow")
        with pa.ipc.new_file(self.path, self.table.schema) as writer:
            writer.write_table(self.table)

    def test_in_a_process_that_did_not_write_them(self):
        found = run_child("periods.py", self.path, *FREQUENCIES, fresh=True)
        self.assertEqual(found.pop("pairs"), [[[2, 3]]] * 4)
        self.assertEqual(
            found, {f: [nanoseconds(self.frame[f])] * 3 for f in FREQUENCIES}
        )

    def test_once_pandas_has_registered_its_types(self):
        arrow = self.table
        for make, table in [
            (tfs.from_files, self.path),
            (tfs.from_table, arrow),
            (tfs.from_table, dict(zip(arrow.column_names, arrow.columns, strict=True))),
        ]:
            for name in FREQUENCIES:
                self.assertEqual(
                    read(make(table, at(name, 0), time=False)),
                    nanoseconds(self.frame[name]),
                )
            for time in ("M", "categories"):
                pairs = make(table, at("v", [0, 1]), time=time, max_gap="1M")
                self.assertEqual(read(pairs), [[2, 3]])
        misread = pa.ipc.open_file(self.path).read_all()
        with self.assertRaisesRegex(ValueError, "categories of periods"):
            tfs.from_table(misread, at("v", 0), time="categories")

    def test_categories_whose_indices_are_as_wide_as_periods(self):
        months = pa.array(pd.PeriodIndex(["2020-05", "2020-02", "2020-01"], freq="M"))
        times = pa.DictionaryArray.from_arrays(pa.array([2, 1, 0]), months)
        table = pa.table({"t": times, "v": range(3)})
        with pa.ipc.new_file(path := self.new_path(".arrow"), table.schema) as writer:
            writer.write_table(table)
        converted = tfs.convert_to_arrow(path, self.new_path(".arrow"), time="t")
        for make, source in [
            (tfs.from_table, table),
            (tfs.from_files, path),
            (tfs.from_files, converted),
        ]:
            pairs = make(source, at("v", [0, 1]), time="t", max_gap="1M")
            self.assertEqual(read(pairs), [[0, 1]])

    @pytest.mark.sanitized
    def test_every_month_that_fits(self):
        months = pd.period_range("1677-10", "2262-04", freq="M")
        windows = tfs.from_files(self.feather(pd.DataFrame({"m": months})), at("m", 0))
        self.assertEqual(read(windows.batch(len(months))), [nanoseconds(months)])

    def test_a_missing_period(self):
        frame = pd.DataFrame({"p": pd.PeriodIndex(["2020-01", None], freq="M")})
        for make, table in [
            (tfs.from_files, self.feather(frame)),
            (tfs.from_table, pa.table(frame)),
        ]:
            with self.assertRaisesRegex(ValueError, "no value in row 1"):
                make(table, at("p", 0))
            self.assertEqual(
                read(make(table, at("p", 0), dropna=True)), nanoseconds(frame["p"][:1])
            )


class LayoutsTest(FilesTestCase):
    def test_arrow_tensors_keep_their_shape_and_axis_order(self):
        stored = np.arange(48).reshape(2, 2, 3, 4)
        for axes in itertools.permutations((1, 2, 3)):
            values = stored.transpose(0, *axes)
            flat = pa.FixedSizeListArray.from_arrays(stored.ravel(), 24)
            # The format's own definition: axis i is the stored axis permutation[i].
            kind = pa.fixed_shape_tensor(
                pa.int64(), (2, 3, 4), permutation=[a - 1 for a in axes]
            )
            table = pa.table({"x": pa.ExtensionArray.from_storage(kind, flat)})
            self.assertEqual(read(tfs.from_table(table, at("x", 0))), values.tolist())
        for values in (
            stored[:, 0, :2, :3].copy(),
            stored[:, 0].copy().transpose(0, 2, 1),
        ):
            tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(values)
            table = pa.table(
                {"x": pa.chunked_array([tensors, tensors.take([None, 0])])}
            )
            expected = tensors.to_numpy_ndarray()[[0, 1, 0]].tolist()
            for form in (
                table,
                pl.from_arrow(table),
                table.to_pandas(types_mapper=pd.ArrowDtype),
            ):
                self.assertEqual(
                    read(tfs.from_table(form, at("x", 0), dropna=True)), expected
                )

    @pytest.mark.filterwarnings("ignore:Stored array in format 3")
    def test_long_and_unicode_headers(self):
        for prefix in ("field", "温度"):
            path = self.records({f"{prefix} {i}": np.arange(3) + i for i in range(600)})
            self.assertEqual(
                read(tfs.from_files(path, at(f"{prefix} 599", 0))), [599, 600, 601]
            )

    @pytest.mark.sanitized
    def test_a_pandas_index_that_is_not_stored(self):
        def holding(steps):
            return self.feather(
                pd.DataFrame({"v": [7, 8, 9]}, steps).rename_axis("step")
            )

        ranged, listed = holding(pd.RangeIndex(10, 16, 2)), holding([0, 2, 5])
        select = (at("step", [0, 1]), at("v", 0))
        self.assertEqual(
            read(tfs.from_files([ranged, listed], select, time="step", max_gap=2)),
            [([10, 12], 7), ([12, 14], 8), ([0, 2], 7)],
        )
        unnamed = self.feather(pd.DataFrame({"v": [1]}))
        whole_rows = read(tfs.from_files([ranged, unnamed], at(..., 0)))
        self.assertEqual(whole_rows, [{"v": v} for v in (7, 8, 9, 1)])
        with self.assertRaisesRegex(ValueError, "the same fields"):
            tfs.from_files([ranged, unnamed], at("step", 0))

    @pytest.mark.sanitized
    def test_rows_with_no_values(self):
        for shape in [(9, 0), (9, 2, 0)]:
            windows = tfs.from_files(self.npy(np.zeros(shape)), at(..., [0, 1]))
            self.assertEqual(next(iter(windows.batch(9))).shape, (8, 2, *shape[1:]))

    def test_memory_follows_the_selected_columns(self):
        def peak(num_columns):
            path = self.arrow({str(i): np.arange(200) for i in range(num_columns)}, 1)
            tracemalloc.start()
            try:
                self.assertLen(tfs.from_files(path, at("0", 0)), 200)
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

        peak(1)  # The first call imports modules.
        self.assertLess(peak(100), 2 * peak(1))
