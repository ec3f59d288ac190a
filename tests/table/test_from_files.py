"""`from_files` gives the windows of `from_table`, whoever wrote the files."""

import contextlib
import decimal
import json
import os
import pathlib
import resource
import warnings
from unittest import mock

import hypothesis
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
import weather
from hypothesis import strategies as st

import tf_sliding as tfs
from support import model, saved_state
from support.elements import outcomes, read, with_options
from support.files import FilesTestCase, sparse_file
from support.processes import only_on_linux, run_child
from support.tables import quietly, warnings_of
from tf_sliding import at
from tf_sliding._data.columns import column as column_module

TYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16 M8[D] M8[s] M8[ms] M8[ns] m8[us]"


def quiet_files(*args, **kwargs):
    with warnings.catch_warnings(action="ignore"):
        return tfs.from_files(*args, **kwargs)


def whole(dataset):
    return read(dataset.batch(10**6))


@pytest.mark.sanitized
class SameWindowsTest(FilesTestCase):
    @hypothesis.given(
        model.cases(),
        st.lists(st.integers(0, 30), max_size=3),
        st.integers(2, 9),
        st.data(),
    )
    def test_equals_from_table(self, case, cuts, block, data):
        stand_ins = {"text": "time", ("text", "name"): ["key", "start", "id"]}
        case.reads = [
            (
                stand_ins.get(
                    tuple(field) if isinstance(field, list) else field, field
                ),
                offsets,
                pad,
            )
            for field, offsets, pad in case.reads
        ]
        table = case.columns()
        table["name"] = table["name"].astype("S7")
        del table["text"]
        bounds = [0, *sorted(cuts), 30]
        files = []
        for rows in map(slice, bounds, bounds[1:]):
            forms = self.in_every_form(
                {name: v[rows] for name, v in table.items()}, block
            )
            files.append(data.draw(st.sampled_from(list(forms))))
        with mock.patch.object(column_module, "BLOCK_ROWS", block):
            found = quiet_files(files, case.select(), join=False, **case.arguments)

        expected = case.windows(cuts={cut + 1 for cut in cuts})
        self.assertLen(found, len(expected))
        self.assertEqual(read(found.batch(4)), model.batches(expected, 4))
        begins = np.isin(table["id"] - 1, cuts) | (
            table["start"] & bool(case.arguments["start"])
        )
        twin = quietly(
            table | {"begins": begins},
            case.select(),
            **case.arguments | {"start": "begins"},
        )
        self.assertEqual(found.element_spec, twin.element_spec)
        self.assertAllEqual(found.positions(), twin.positions())
        flags = table["id"] % 5 > 0
        self.assertEqual(
            *(
                whole(w.where(anchors=flags, targets=flags).shuffled(3))
                for w in (found, twin)
            )
        )

    def test_every_type_alone_and_in_a_list(self):
        numbers = np.random.default_rng(0).integers(0, 100, (11, 2, 3))
        for dtype in TYPES.split():
            values = (numbers % 2 if dtype == "?" else numbers).astype(dtype)
            table = {
                "one": values[:, 0, 0],
                "many": values,
                "small": numbers.astype("i1"),
            }
            select = (
                at("one", [2, 0, 1]),
                at("many", range(-2, 3, 2), pad="edge"),
                at(["small", "many"], range(1, -3, -1), pad=0),
            )
            expected = tfs.from_table(table, select, time=False)
            for files in self.in_every_form(table):
                found = tfs.from_files(files, select, time=False)
                self.assertEqual(found.element_spec, expected.element_spec, dtype)
                self.assertEqual(whole(found), whole(expected), dtype)

    def test_large_rows_and_batches_of_a_list(self):
        rng = np.random.default_rng(0)
        for shape, size in [((60, 1300), 9), ((1500,), 700)]:
            table = {"a": rng.random(shape, np.float32), "b": rng.random(shape) < 0.5}
            expected = np.lib.stride_tricks.sliding_window_view(
                np.stack([*table.values()], -1), size, 0
            )
            found = tfs.from_files(self.arrow(table, 1000), at(["a", "b"], range(size)))
            self.assertAllEqual(
                next(iter(found.batch(999))), np.moveaxis(expected, -1, 1)
            )

    def test_lists_of_many_columns(self):
        rng = np.random.default_rng(0)
        for dtype, lanes, shape, size in [
            ("f4", 14, (), 120),
            ("f8", 37, (), 150),  # Batches that go past the cache.
            ("f8", 300, (), 20),  # Likewise, with rows too wide for a piece.
            ("u1", 3, (5,), 7),
            ("c16", 2, (), 3),
        ]:
            values = rng.integers(0, 100, (400, *shape, lanes)).astype(dtype)
            table = {str(i): values[..., i] for i in range(lanes)}
            table["1"] = table["1"].real.astype("u1")
            files = [{name: self.npy(v) for name, v in table.items()}]
            files.append(files[0] if dtype == "c16" else self.arrow(table, 170))
            found = tfs.from_files(files, at(list(table), range(size)))
            expected = np.concatenate([values] * 2)[found.positions(range(size))]
            self.assertAllEqual(next(iter(found.batch(999))), expected)

    def test_a_list_of_fields_whose_pieces_differ(self):
        values = np.arange(120, dtype=np.float32).reshape(40, 3)
        files = {
            str(i): self.arrow({"v": values[:, i]}, rows)
            for i, rows in enumerate([9, 8, 9])
        }
        found = tfs.from_files(files, at([(n, "v") for n in files], range(20)))
        self.assertEqual(whole(found), [values[found.positions(range(20))].tolist()])

    def test_real_data_as_each_library_writes_it(self):
        frame = weather.load()[::3].sort_values(["origin", "time_hour"])
        frame["time_hour"] = pd.to_datetime(frame["time_hour"])
        frame = frame[frame.index % 50 != 1][
            ["origin", "time_hour", "temp", "humid", "pressure"]
        ]
        select = (
            at(["temp", "pressure"], range(-3, 1)),
            at("time_hour", 1),
            at("humid", 1),
        )
        runs = {"key": "origin", "time": "time_hour", "max_gap": "3h", "dropna": True}
        expected = tfs.from_table(frame, select, **runs)
        self.assertBetween(len(expected), 1000, len(frame) - 1000)
        arrow = pa.Table.from_pandas(frame)
        for write in [
            lambda path: frame.to_feather(
                path, compression="uncompressed", chunksize=999
            ),
            lambda path: frame.astype({"origin": "category"}).to_feather(
                path, compression="uncompressed"
            ),
            pl.from_arrow(arrow).write_ipc,
            pl.from_arrow(arrow).cast({"origin": pl.Categorical}).write_ipc,
            lambda path: (
                pl.from_arrow(arrow).lazy().sink_ipc(path, compression="uncompressed")
            ),
        ]:
            write(path := self.new_path(".feather"))
            found = tfs.from_files(path, select, **runs)
            self.assertEqual(whole(found), whole(expected))
            for choose in (
                lambda w: w.part(index=1, count=3).last(2, shift=3),
                lambda w: w.sample(50, per_series=True, seed=0),
            ):
                with warnings.catch_warnings(action="ignore"):
                    self.assertEqual(whole(choose(found)), whole(choose(expected)))

    def test_keys_and_times_of_other_kinds(self):
        months = ["2020-01", "2020-02", "2020-04", "2020-05"] * 2
        big = decimal.Decimal(2**60)
        for key, time in [
            (["b"] * 4 + ["a"] * 4, months),
            ([big] * 4 + [big + 1] * 4, pd.PeriodIndex(months, freq="M")),
            (
                pd.to_datetime(["2001"] * 4 + ["2002"] * 4),
                pd.to_datetime(months).tz_localize("Asia/Tokyo"),
            ),
            (
                [[1, 2]] * 4 + [[1, 3]] * 4,
                pd.to_datetime(months).date,
            ),
        ]:
            path = self.new_path(".arrow")
            pd.DataFrame({"k": key, "t": time, "v": range(8)}).to_feather(
                path, compression="uncompressed"
            )
            found = tfs.from_files(
                path, at("v", [0, 1]), key="k", time="t", max_gap="1M"
            )
            self.assertEqual(read(found), [[0, 1], [2, 3], [4, 5], [6, 7]])

    def test_tensors_and_arrays(self):
        values = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
        pl.DataFrame({"v": values}).write_ipc(polars := self.new_path(".arrow"))
        tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(values)
        pa.ipc.new_file(
            path := self.new_path(".arrow"), pa.schema({"v": tensors.type})
        ).close()
        with pa.ipc.new_file(
            full := self.new_path(".arrow"), pa.schema({"v": tensors.type})
        ) as writer:
            writer.write_table(pa.table({"v": tensors}), 3)
        self.assertEqual(
            read(tfs.from_files([polars, path, full], at("v", 0))), values.tolist() * 2
        )

    def test_files_may_differ_in_their_unit_of_time(self):
        days = np.array([1, 2], "M8[D]")
        files = [
            self.arrow({"t": days.astype(f"M8[{unit}]")}) for unit in ("D", "s", "ns")
        ]
        self.assertEqual(
            read(tfs.from_files(files, at("t", [0, 1]))),
            [days.astype("M8[ns]").tolist()] * 3,
        )

    def test_missing_values(self):
        pairs = pa.array(
            [[0, 0], [1, 1], [2, None], [3, 3], [4, 4], [5, 5], [6, 6]],
            pa.list_(pa.int8(), 2),
        )
        floats = np.array([0, 1, 2, 3, 4, np.nan, 6])
        path = self.arrow({"p": pairs, "f": floats}, 2)
        select = (at("p", [0, 1]), at("f", 0))
        for dropna, anchors in [(True, [0, 3, 4]), (["p"], [0, 3, 4, 5])]:
            self.assertAllEqual(
                tfs.from_files(path, select, dropna=dropna).positions(), anchors
            )
        for dropna in (False, ["f"]):
            with self.assertRaisesRegex(
                ValueError, rf"'p' of {path} has no value in row 2.*dropna"
            ):
                tfs.from_files(path, select, dropna=dropna)
        with warnings_of() as messages:
            self.assertLen(tfs.from_files(self.npy(floats), at(..., 0)), 7)
        self.assertEmpty(messages)
        self.assertLen(
            tfs.from_files([self.npy(floats)] * 2, at(..., 0), dropna=True), 12
        )


class SeriesTest(FilesTestCase):
    def keyed(self, keys, times=None):
        return self.arrow({"k": list(keys), "t": times or list(range(len(keys)))}, 2)

    def test_rows_out_of_order_are_named(self):
        self.enterContext(mock.patch.object(column_module, "BLOCK_ROWS", 2))
        for path, cause in [
            (self.keyed("aabbba"), "key 'k' 'a' comes back in row 5 of {}"),
            (
                self.keyed("aaaaa", [1, 2, 3, 4, 0]),
                "row 4 of {} has 0, after 4. .*never sorted",
            ),
            (
                self.keyed("aaaa", [1, 2, 3, 3]),
                "row 3 of {} has 3, after 3. .*allow_ties",
            ),
            (self.keyed(["a", "a", "a", None]), "'k' of {} has no value in row 3"),
            (
                self.keyed("aaa", ["2020-01", "2020-02", "3/4/20"]),
                "In {}, counting from its row 1: .*'3/4/20' in row 1",
            ),
        ]:
            with self.assertRaisesRegex(ValueError, cause.format(path)):
                tfs.from_files([self.keyed("zz"), path], tfs.mask(0), key="k", time="t")
        tied = tfs.from_files(
            self.keyed("aa", [3, 3]), at("t", [0, 1]), time="t", allow_ties=True
        )
        self.assertEqual(read(tied), [[3, 3]])

    def test_a_key_in_several_files(self):
        files = [self.keyed("aabb"), self.keyed("bbcc")]
        cause = f"'b' is in {files[0]} and in {files[1]}.*lost"
        with self.assertRaisesRegex(ValueError, cause):
            tfs.from_files(files, at("t", [0, 1]), key="k")
        windows = tfs.from_files(files, at("t", [0, 1]), key="k", join=False)
        self.assertAllEqual(windows.positions(), [0, 2, 4, 6])
        self.assertLen(windows.sample(3), 3)
        with self.assertRaisesRegex(ValueError, "'b' is in .* `last`"):
            windows.part(index=0, count=2).last()
        with self.assertRaisesRegex(ValueError, "'b' is in .* `per_series`"):
            windows.sample(3, per_series=True)

    def test_a_short_series_is_named_with_its_file(self):
        files = [self.keyed("aa"), self.keyed(""), self.keyed("bbc")]
        with self.assertWarnsRegex(
            UserWarning, f"1 of 3 .* row 2 of {files[2]}, with 'k' 'c'"
        ):
            tfs.from_files(files, at("t", [0, 1]), key="k")


class ScaleTest(FilesTestCase):
    def test_positions_past_32_bits(self):
        rows = 2**33 + 5
        tokens = sparse_file(
            self.new_path(".bin"), np.uint16, rows, {2**32: [7, 8], rows - 2: [5, 6]}
        )
        windows = tfs.from_files([tokens[2**32 :], tokens], at(..., [0, 1]))
        self.assertLen(windows, 2 * rows - 2**32 - 2)
        self.assertEqual(read(windows.take(1)), [[7, 8]])
        self.assertEqual(read(windows.last()), [[5, 6]] * 2)
        self.assertAllEqual(
            windows.last().positions(1), [2**32 + 4, 2 * rows - 2**32 - 1]
        )

        plain = with_options(windows.shuffled().batch(2), optimize=False)
        iterator = iter(plain)
        next(iterator)
        state = saved_state.save(iterator)
        self.assertLess(len(state), 4000)
        self.assertEqual(saved_state.entries(state)["position"], 2)
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "another part"):
            saved_state.restore(
                with_options(
                    windows.part(index=0, count=2).shuffled().batch(2), optimize=False
                ),
                state,
            )

        module = tf.Module()
        module.dataset = windows.last()
        module.last = tf.function(lambda: module.dataset, input_signature=[])
        tf.saved_model.save(module, str(self.folder / "model"))
        self.assertEqual(
            run_child(
                "saved_model.py", json.dumps({str(self.folder / "model"): ["last"]})
            ),
            {"last": [[5, 6]] * 2},
        )

    def test_a_checkpoint_follows_files_that_were_moved(self):
        def batches(path):
            return tfs.from_files(path, at(..., [0, 1])).shuffled().batch(3)

        path = self.npy(np.arange(20))
        iterator = iter(batches(path))
        next(iterator)
        state = saved_state.save(iterator)
        restored = saved_state.restore(
            batches(path.rename(self.folder / "moved")), state
        )
        self.assertEqual(outcomes(restored), outcomes(iterator))

    def test_ten_thousand_files_with_few_descriptors(self):
        files = [self.npy(np.array([i, -i], np.int16)) for i in range(10_000)]
        tables = [self.arrow({"v": np.array([i])}) for i in range(1100)]
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        windows = tfs.from_files(files, at(..., [0, 1]))
        # Were maps not shared, these would be more than a process may have.
        parts = [windows.part(index=i, count=8) for i in range(8)]
        self.assertEqual(whole(parts[3]), [[[i, -i] for i in range(3, 10_000, 8)]])
        self.assertEqual(whole(tfs.from_files(tables, at("v", 0))), [list(range(1100))])
        with self.assertRaisesRegex(ValueError, "50001 files, and at most 50000"):
            tfs.from_files(list(map(str, range(50_001))), at(..., 0))

    @only_on_linux
    def test_any_path_and_no_write(self):
        for name in [
            "a b",
            'it\'s "so"',
            "$(x);*",
            "данные 数据",
            os.fsdecode(b"\xe9"),
        ]:
            for source in (
                self.records({"v": np.arange(2)}),
                self.arrow({"v": np.arange(2)}),
            ):
                path = source.rename(self.folder / f"{name}{source.suffix}")
                path.chmod(0o444)
                before = path.stat().st_mtime_ns, path.read_bytes()
                with contextlib.chdir(self.folder):
                    windows = tfs.from_files(path.name, at("v", [0, 1]))
                self.assertEqual(read(windows), [[0, 1]])
                self.assertEqual((path.stat().st_mtime_ns, path.read_bytes()), before)
                with pathlib.Path("/proc/self/maps").open("rb") as maps:
                    modes = {
                        line.split()[1] for line in maps if os.fsencode(path) in line
                    }
                self.assertEqual({mode[:2] for mode in modes}, {b"r-"})
                graph = windows._as_serialized_graph()
                path.unlink()
                if not name.isprintable():
                    continue  # TensorFlow cannot raise a message that is not UTF-8.
                with self.assertRaisesRegex(
                    tf.errors.NotFoundError, f"{self.folder}.*No such file"
                ):
                    tf.raw_ops.DatasetFromGraph(graph_def=graph)

    def test_from_table_points_to_from_files(self):
        tokens = sparse_file(self.new_path(".bin"), np.int64, 2**24, {})
        with self.assertWarnsRegex(UserWarning, "128 MiB of a memmap.*`from_files`"):
            tfs.from_table(tokens, at(..., 0))
        with warnings_of() as messages:
            tfs.from_table(tokens[:1000], at(..., 0))
        self.assertEmpty(messages)
