"""`convert_to_arrow` gives the windows of `from_table`."""

import contextlib
import datetime
import decimal
import io
import itertools
import json
import signal
from unittest import mock

import datasets
import duckdb
import hypothesis
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
from hypothesis import strategies as st

import tf_sliding as tfs
from support.elements import read
from support.files import FilesTestCase
from support.processes import running_child
from support.tables import quietly, warnings_of
from tf_sliding import at
from tf_sliding._data.conversion import engine, writing

WRITERS = {
    "pandas": lambda frame, path: frame.to_parquet(path),
    "polars": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "pyarrow": lambda frame, path: pyarrow.parquet.write_table(
        pa.table(frame), path, row_group_size=3
    ),
    "feather": lambda frame, path: frame.to_feather(path),
    "csv": lambda frame, path: frame.drop(columns="list").to_csv(path, index=False),
}


def random_frame(seed, zone, time_as_text):
    rng, count = np.random.default_rng(seed), 40
    days = pd.date_range(
        "2024-02-20", periods=50, tz=zone, unit=str(rng.choice(["s", "us", "ns"]))
    )
    frame = pd.DataFrame(
        {
            "key": pd.Categorical(rng.choice(["b", "é", "A", "a b"], count)),
            "time": rng.choice(days, count),
            "row": range(count),
            "float": rng.choice([0.1, -2.5, 1e-300, np.nan], count),
            "whole": pd.array(rng.choice([2**62 + 1, 7, 8, 9, None], count), "Int64"),
            "flag": rng.random(count) < 0.5,
            "list": [
                None if rng.random() < 0.1 else [i / 2, None, 1.0] for i in range(count)
            ],
        }
    )
    frame["month"] = frame["time"].dt.month.astype(int)
    return frame.astype({"time": str}) if time_as_text else frame


class ConvertTestCase(FilesTestCase):
    def converted(self, source, **arguments):
        path = self.new_path(".arrow")
        self.assertEqual(tfs.convert_to_arrow(source, str(path), **arguments), path)
        return path

    def columns_of(self, source, **arguments):
        return pyarrow.feather.read_table(
            self.converted(source, **arguments)
        ).to_pydict()

    def parquet(self, columns):
        pyarrow.parquet.write_table(
            pa.table(columns), path := self.new_path(".parquet")
        )
        return path

    def csv(self, text, name=None):
        path = self.folder / name if name else self.new_path(".csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


class SameWindowsTest(ConvertTestCase):
    def written(self, frame, writer, layout, seed):
        suffix = ".csv" if writer == "csv" else ""
        if layout == "one file":
            WRITERS[writer](frame, path := self.new_path(suffix))
            return path
        if layout == "cut":
            cuts = [0, *sorted(frame["row"].sample(3, random_state=seed)), len(frame)]
            paths = [self.new_path(suffix) for _ in cuts[1:]]
            for path, (begin, end) in zip(paths, itertools.pairwise(cuts), strict=True):
                WRITERS[writer](frame[begin:end], path)
            return paths
        paths, folder = [], self.new_path("")
        for month, rows in frame.groupby("month"):
            path = folder / f"{month}{suffix}"
            if layout == "hive":
                path, rows = (
                    folder / f"month={month}" / f"0{suffix}",
                    rows.drop(columns="month"),
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            WRITERS[writer](rows, path)
            paths.append(path)
        return paths if layout == "list" else folder

    @hypothesis.settings(max_examples=hypothesis.settings().max_examples // 2)
    @hypothesis.given(
        st.integers(0, 999),
        st.sampled_from([None, "Europe/London", "America/New_York"]),
        st.booleans(),
        st.sampled_from(list(WRITERS)),
        st.sampled_from(["one file", "cut", "list", "folder", "hive"]),
        st.sampled_from(["3D", "0M"]),
    )
    def test_one_random_table(self, seed, zone, time_as_text, writer, layout, max_gap):
        frame = random_frame(seed, zone, time_as_text)
        series = {"key": "key", "time": "time"}
        with mock.patch.object(engine, "BATCH_BYTES", 99):
            path = self.converted(self.written(frame, writer, layout, seed), **series)
        fields = ["row", "float", "whole", "flag", "month"]
        if writer != "csv":
            fields += ["list"] if time_as_text else ["list", "time"]
        select = [at(field, [0, 1], pad="edge") for field in fields]
        arguments = series | {
            "max_gap": max_gap,
            "allow_ties": True,
            "dropna": ["whole"],
        }
        with warnings_of():
            found = tfs.from_files(path, select, **arguments)
        expected = quietly(frame, select, **arguments)
        for one, other in zip(
            *(next(w.batch(99).as_numpy_iterator()) for w in (found, expected)),
            strict=True,
        ):
            np.testing.assert_array_equal(one, other, strict=True)

    def test_utc_offsets_in_text_survive_and_decide_the_order(self):
        source = self.csv(
            "t,v\n2023-04-01T00:00+01:00,2\n2023-02-01T00:00Z,1\n2023-05-01T00:00+01:00,4\n2023-04-30T23:30-01:00,5\n"
        )
        path = self.converted(source, time="t")
        self.assertEqual(
            read(tfs.from_files(path, at("v", [0, 1]), time="t", max_gap="1M")),
            [[2, 4], [4, 5]],
        )

    def test_a_cell_that_is_no_number_is_named(self):
        path = self.converted(self.csv("a,b\n1.5,n/a\n-2e3,1.0\n,#N/A\n#DIV/0!,2\n"))
        self.assertAllEqual(
            read(tfs.from_files(path, at("b", 0))), [np.nan, 1, np.nan, 2]
        )
        with self.assertRaisesRegex(ValueError, "Row 3 has '#DIV/0!'. If the column"):
            tfs.from_files(path, at("a", 0))

    def test_no_line_of_a_csv_file_is_passed_over(self):
        found = self.columns_of(self.csv("tag,v\na,1\n#b,2\nc,3\nd,4\n"))
        self.assertEqual(found["tag"], ["a", "#b", "c", "d"])
        with self.assertRaisesRegex(ValueError, "as csv|no column 'a'"):
            self.converted(self.csv("a,b\n1,2\n3,4,5\n6,7,8\n9,1,2\n"), columns=["a"])

    def test_types_that_the_engine_lacks(self):
        tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(
            np.arange(8.0).reshape(2, 2, 2)
        )
        table = pa.table(
            {
                "t": pa.array([2, 1], pa.timestamp("ns", "Asia/Tokyo")),
                "half": np.float16([0.1, 0.2]),
                "large": np.uint64([2**64 - 1, 0]),
                "span": np.array([5, 6], "m8[ns]"),
                "day": np.array([5, 6], "M8[D]"),
                "price": [decimal.Decimal("0.57"), decimal.Decimal("1234567.89")],
                "period": pa.array(pd.period_range("2024", periods=2, freq="Q")),
                "tensor": tensors,
                "record": [{"a": "x", "A": [1]}, {"a": None, "A": []}],
                "nothing": [None, None],
            }
        )
        pyarrow.feather.write_feather(table, source := self.new_path(""))
        path = self.converted(source, time="t")
        select = [at(name, 0) for name in table.column_names[:8]]
        self.assertEqual(
            read(tfs.from_files(path, select, time="t")),
            read(tfs.from_table(table, select, time="t")),
        )
        new = pyarrow.feather.read_table(path)
        self.assertEqual(new["t"].type, table["t"].type)
        self.assertEqual(new["record"].to_pylist(), table["record"].to_pylist()[::-1])

    def test_types_come_from_all_rows_of_all_files(self):
        late = self.csv("a,b\n" + "1,\n" * 30_000 + "0.5,\n")
        found = self.columns_of(
            [
                late,
                self.csv("b;a\n2.5;3\n"),
                self.parquet({"a": np.int8([4]), "b": [None]}),
            ]
        )
        self.assertAllEqual(found["a"][-3:], [0.5, 3, 4])
        self.assertAllEqual(found["b"][-3:], [np.nan, 2.5, np.nan])

    def test_times_become_floats_only_while_they_stay_apart(self):
        def sources(key):
            yield self.csv(f"k,v\n{key},1\n0.5,2\n")
            yield [self.parquet({"k": [key]}), self.parquet({"k": [0.5]})]

        for sign in (1, -1):
            for source in sources(key := sign * (2**53 - 1)):
                self.assertCountEqual(
                    self.columns_of(source, time="k")["k"], [key, 0.5]
                )
            for source in sources(sign * (2**53 + 1)):
                with self.assertRaisesRegex(ValueError, "'k' becomes float64"):
                    self.converted(source, time="k")

    def test_with_no_key_or_time_the_order_stays(self):
        files = [
            self.parquet({"k": [1, 0], "v": [v, v + 1], "other": ["a", "b"]})
            for v in (5, 1)
        ]
        self.assertEqual(self.columns_of(files, columns=["v"]), {"v": [5, 6, 1, 2]})
        self.assertEqual(
            self.columns_of(files, columns=["v"], key="k"),
            {"v": [6, 2, 5, 1], "k": [0, 0, 1, 1]},
        )

    def test_a_pandas_index_and_no_rows(self):
        frame = pd.DataFrame({"v": [7, 8]}, pd.RangeIndex(4, 0, -2, name="step"))
        frame.to_parquet(source := self.new_path(""))
        self.assertEqual(
            self.columns_of(source, time="step"), {"step": [2, 4], "v": [8, 7]}
        )
        empty = self.parquet({"t": pa.array([], pa.string())})
        self.assertEqual(self.columns_of(empty, time="t"), {"t": []})

    def test_partitions_and_other_files_of_a_folder(self):
        for name in (
            "id=07/site=a%2Fb/x.csv",
            "id=7/site=__HIVE_DEFAULT_PARTITION__/x.csv",
            "_SUCCESS",
            ".hidden/x.csv",
            "info.json",
            "notes.txt",
        ):
            self.csv("v\n1\n", f"data/{name}")
        with self.assertWarnsRegex(UserWarning, "1 files .* left out.*notes.txt"):
            found = self.columns_of(self.folder / "data")
        self.assertEqual(found, {"id": ["07", "7"], "site": ["a/b", None], "v": [1, 1]})

    def test_paths_and_names_stay_text(self):
        name = "x\"; DROP TABLE source; -- 'a.b'"
        folder = self.folder / "it's $(a) [b] * ?; --"
        self.csv("v\n9\n", f"{folder.name}/ab.csv")
        frame = pd.DataFrame({name: [2, 1], "c0": [3, 4]})
        for write, file in [
            (frame.to_parquet, "a'b"),
            (lambda p: frame.to_csv(p, index=False), "a*.csv"),
        ]:
            write(folder / file)
            path = tfs.convert_to_arrow(
                folder / file, folder / "new ' \".arrow", key=name
            )
            self.assertEqual(
                pyarrow.feather.read_table(path).to_pydict(),
                {name: [1, 2], "c0": [4, 3]},
            )


class SourcesTest(ConvertTestCase):
    def test_any_arrow_stream(self):
        table = pa.table({"k": ["b", "a", "b"], "v": [1, 2, 3]})
        query = duckdb.from_arrow(table)
        for source in (
            table.to_reader(1),
            table.to_pandas(),
            pl.from_arrow(table),
            query,
        ):
            found = self.columns_of(source, key="k")
            self.assertEqual(found, {"k": ["a", "b", "b"], "v": [2, 1, 3]})

    def test_an_unnamed_index_of_dates_still_shows_the_order(self):
        frame = pd.DataFrame({"v": [0, 1, 2]}, pd.date_range("2024", periods=3))
        rows = tfs.from_files(self.converted(frame), at(..., 0))
        self.assertEqual(read(rows), [{"v": 0}, {"v": 1}, {"v": 2}])
        with self.assertRaisesRegex(ValueError, "No `time`"):
            tfs.from_files(self.converted(frame[::-1]), at(..., 0))

    def test_blocks_are_merged_stably(self):
        keys = np.random.default_rng(0).integers(9, size=999)
        with mock.patch.object(engine, "BATCH_BYTES", 99):
            found = self.columns_of(pa.table({"k": keys, "v": range(999)}), key="k")
        self.assertAllEqual(found["v"], np.argsort(keys, kind="stable"))

    def test_video_frames_are_sorted(self):
        frames = np.random.default_rng(0).integers(
            256, size=(2, 480, 640, 3), dtype="u1"
        )
        column = pa.FixedShapeTensorArray.from_numpy_ndarray(frames)
        path = self.converted(pa.table({"t": [1, 0], "frame": column}), time="t")
        (found,) = tfs.from_files(path, at("frame", [0, 1]))
        self.assertAllEqual(found, frames[::-1])

    def test_a_hugging_face_folder_after_a_map(self):
        dataset, folder = datasets.Dataset.from_dict({"v": range(4)}), self.folder / "a"
        datasets.DatasetDict(train=dataset).save_to_disk(
            folder, num_shards={"train": 2}
        )
        datasets.load_from_disk(folder).map(lambda row: {"v": -row["v"]})
        self.assertNotEmpty(list(folder.glob("train/cache-*.arrow")))
        for files in (folder / "train", self.converted(folder / "train")):
            windows = tfs.from_files(files, at("v", [0, 1]))
            self.assertEqual(read(windows), [[0, 1], [1, 2], [2, 3]])
        for call in (self.converted, lambda f: tfs.from_files(f, at("v", 0))):
            with self.assertRaisesRegex(ValueError, "splits .'train'"):
                call(folder)

    def test_each_file_of_a_folder_is_read_once_and_in_order(self):
        for name, value in [("_a", 0), ("m=-1/x", 1), ("m=2/x", 2), ("m=10/x", 3)]:
            path = self.csv("", f"data/{name}.parquet")
            self.parquet({"v": [value]}).replace(path)
        (folder := self.folder / "data").joinpath("latest").symlink_to("m=2")
        self.assertEqual(self.columns_of(folder)["v"], [0, 1, 2, 3])
        for number in (2, 10):
            self.parquet({"v": [number]}).replace(folder / f"part.{number}.parquet")
        with self.assertRaisesRegex(ValueError, "'part.10.parquet' comes before"):
            self.converted(folder)
        self.assertEqual(self.columns_of(folder, time="v")["v"], [0, 1, 2, 2, 3, 10])
        (folder / "b.orc").write_text("ORC")
        with self.assertRaisesRegex(ValueError, "b.orc is not Parquet"):
            self.converted(folder, time="v")

    def test_partitions_keep_their_keys_and_invent_no_index(self):
        frame = pd.DataFrame({"id": ["007", "008"], "v": [1, 2]}).rename_axis("step")
        frame.to_parquet(folder := self.folder / "a", partition_cols=["id"])
        self.assertEqual(self.columns_of(folder, key="id"), frame.to_dict("list"))

    def test_int96_times_keep_their_range_and_their_digits(self):
        far = pa.array([datetime.datetime(9999, 12, 31)])
        for times in (far, pa.array([1], pa.timestamp("ns"))):
            table, path = pa.table({"t": times}), self.new_path(".parquet")
            pyarrow.parquet.write_table(
                table, path, use_deprecated_int96_timestamps=True, store_schema=False
            )
            self.assertEqual(pyarrow.feather.read_table(self.converted(path)), table)

    def test_a_stream_that_is_cut_or_doubled_is_refused(self):
        table, path = pa.table({"v": range(9)}), self.new_path(".arrow")
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table)
        whole = path.read_bytes()
        for content in (whole * 2, *(whole[:-cut] for cut in range(9, 200, 7))):
            path.write_bytes(content)
            with self.assertRaisesRegex(ValueError, "Cannot read"):
                self.converted(path)

    def test_later_columns_and_other_names_of_utc(self):
        first, second = (
            {"t": pa.array([0], pa.timestamp("ms", zone))}
            for zone in ("UTC", "Etc/UTC")
        )
        files = [self.parquet(first), self.parquet(second | {"v": [1]})]
        self.assertEqual(self.columns_of(files, time="t")["v"], [None, 1])
        self.assertEqual(self.columns_of(files, columns=["v"]), {"v": [None, 1]})

    def test_a_union_and_an_empty_batch(self):
        union = pa.UnionArray.from_sparse(
            pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]
        )
        batch = pa.record_batch({"t": [1, 0], "u": union})
        with pa.ipc.new_file(path := self.new_path(".arrow"), batch.schema) as writer:
            writer.write_batch(batch[:0])
            writer.write_batch(batch)
        self.assertEqual(self.columns_of(path, time="t"), {"t": [0, 1], "u": ["b", 1]})
        self.assertEqual(read(tfs.from_files(path, at("t", 0))), [1, 0])

    def test_decimal_times_are_not_rounded(self):
        times = [decimal.Decimal("0.1" + "0" * 19 + last) for last in "01"]
        self.assertEqual(
            self.columns_of(pa.table({"t": times[:1]}), time="t"), {"t": [0.1]}
        )
        with self.assertRaisesRegex(ValueError, "'t' becomes float64"):
            self.converted(pa.table({"t": times}), time="t")


class FailureTest(ConvertTestCase):
    def test_each_refusal_names_its_cause_and_leaves_the_old_file(self):
        good = self.parquet({"k": [1], "t": ["2024-01-01"]})
        (broken := self.new_path(".parquet")).write_bytes(good.read_bytes()[:-9])
        (empty := self.new_path("")).mkdir()
        (target := self.new_path(".arrow")).write_text("old")
        for cause, source, arguments in [
            ("has no column 'x'. Its columns are: 'k', 't'", good, {"key": "x"}),
            ("'t' has no value", [good, self.parquet({"k": [1]})], {"time": "t"}),
            (
                "'k' is string in .* but int64 in",
                [good, self.parquet({"k": ["a"]})],
                {"columns": ["k"]},
            ),
            (
                "UTC.* in .* but",
                [
                    self.parquet({"t": pa.array([0], pa.timestamp("ms", z))})
                    for z in (None, "UTC")
                ],
                {},
            ),
            (f"Cannot read {broken} as parquet", [good, broken], {}),
            ("no Parquet, CSV or Arrow file", empty, {}),
            (
                r"\.csv: Column 'k' has no value in row 1",
                [good, self.csv("k,t\n1,a\n,b\n")],
                {"key": "k"},
            ),
            (
                "'01/02/2024' in row 1, which is not ISO",
                self.csv("t\n2024-01-01\n01/02/2024\n"),
                {"time": "t"},
            ),
            (
                "with and without a zone",
                [good, self.csv("k,t\n1,2024-01-01T00:00Z\n")],
                {"time": "t"},
            ),
            (
                "cannot tell numbers",
                self.csv(f"k\n{2**63}\n{2**63 + 1}\n"),
                {"time": "k"},
            ),
            ("must keep a column", good, {"columns": []}),
            ("must name one column", good, {"time": ["k", "t"]}),
            ("is the source", target, {}),
            ("or lies in it", self.folder, {}),
        ]:
            before = set(self.folder.iterdir())
            with self.assertRaisesRegex(ValueError, cause), warnings_of():
                tfs.convert_to_arrow(source, target, **arguments)
            self.assertEqual(
                (target.read_text(), set(self.folder.iterdir())), ("old", before)
            )
        with self.assertRaisesRegex(FileNotFoundError, "absent"):
            self.converted(self.folder / "absent")

    def test_a_full_disk_and_a_kill_leave_the_old_file(self):
        source = self.parquet({"k": np.arange(10**5)})
        (target := self.new_path(".arrow")).write_text("old")
        with running_child("convert.py", source, target) as child:
            self.assertEqual(
                json.loads(child.stdout.readline()),
                ["File too large", [source.name, target.name]],
            )
            self.assertEqual(child.wait(), -signal.SIGXFSZ)
        self.assertEqual(target.read_text(), "old")

    def test_progress_shows_only_on_a_terminal(self):
        source = self.parquet({"k": [1, 2]})
        self.enterContext(mock.patch.object(writing, "_QUIET_SECONDS", 0))
        for is_terminal in (False, True):
            with contextlib.redirect_stderr(io.StringIO()) as shown:
                shown.isatty = lambda answer=is_terminal: answer
                self.converted(source, key="k")
            self.assertEqual("Writing: 2.00 rows" in shown.getvalue(), is_terminal)
