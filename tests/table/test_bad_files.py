"""Files that cannot be read are named, with the cause and the cure."""

import gzip
import os
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support.elements import read
from support.files import FilesTestCase
from support.processes import only_on_linux
from tf_sliding import at
from tf_sliding._runtime import loader

VALUES = np.arange(600.0).reshape(200, 3)
FRAME = pd.DataFrame({"v": np.zeros(200)})


class OpeningTest(FilesTestCase):
    def written(self, write, suffix=""):
        write(path := self.new_path(suffix))
        return path

    def message_for(self, files, **arguments):
        with self.assertRaises(ValueError) as caught:
            tfs.from_files(files, at(..., 0), **arguments)
        return str(caught.exception)

    def test_damaged_and_foreign_files(self):
        def holding(content):
            return self.written(lambda path: path.write_bytes(content))

        npy, arrow = (
            self.npy(VALUES).read_bytes(),
            self.arrow({"v": VALUES}).read_bytes(),
        )
        for path, cause in [
            *(
                (holding(whole[:end]), "cut short")
                for whole in (npy, arrow)
                for end in (7, 40, 999, -1)
            ),
            (holding(b""), "is empty"),
            (holding(VALUES.tobytes()), r"If it has a header.*raw binary.*np\.memmap"),
            (holding(gzip.compress(npy)), "gzip"),
            (holding(b"fLaC" + bytes(99)), "is encoded audio.*its own library"),
            (self.written(FRAME.to_pickle), "is a pickle"),
            (self.npy(np.float32(1)), "axis of rows"),
            (self.arrow({"v": ["a"]}), "is string"),
            (self.arrow({"v": [[1], [2, 3]]}), "is list<.*differ in length"),
            (self.folder, "not a regular file"),
            (self.written(os.mkfifo), "not a regular file"),
            ("gs://bucket/rows.npy", "is a URL"),
        ]:
            self.assertRegex(
                self.message_for(path), f"(?s){re.escape(str(path))}.*{cause}"
            )
        with self.assertRaisesRegex(FileNotFoundError, "absent.npy"):
            tfs.from_files(self.folder / "absent.npy", at(..., 0))

    def test_tables_that_do_not_fit_together(self):
        one, two, floats = (self.npy(v) for v in ([1], [1, 2], [1.0]))
        for files, cause in [
            ([], "is empty"),
            ({}, "needs a field"),
            ({"a": one, "b": two}, f"{one} has 1 and {two} has 2"),
            ([{"a": one}, {"b": two}], f"{two} has 'b', and {one} has 'a'"),
            ([one, floats], f"float64 .* in {floats}, but int64 .* in {one}"),
        ]:
            self.assertRegex(self.message_for(files), cause)
        with self.assertRaisesRegex(TypeError, "DataFrame.*`from_table`"):
            tfs.from_files(FRAME, at(..., 0))

    @only_on_linux
    def test_a_memmap_whose_file_was_replaced_by_one_of_its_size(self):
        for keep_old in (False, True):
            path = self.npy(VALUES)
            rows = np.load(path, "r")
            if keep_old:
                path.rename(self.new_path(".old"))
            self.npy(VALUES + 1).replace(path)
            fresh = np.load(path, "r")
            self.assertRegex(self.message_for(rows), f"{path} .* was replaced")
            self.assertEqual(read(tfs.from_files(fresh[:1], at(..., 0))), [[1, 2, 3]])

    def test_a_memmap_by_way_of_a_link(self):
        (link := self.new_path(".npy")).symlink_to(self.npy(VALUES))
        rows = np.load(str(link), "r")
        self.assertEqual(read(tfs.from_files(rows[:1], at(..., 0))), [[0, 1, 2]])

    def test_memmaps_that_are_not_their_files(self):
        rows, replaced, cut = (np.load(self.npy(VALUES), "r") for _ in range(3))
        self.npy(VALUES[1:]).replace(replaced.filename)
        os.truncate(cut.filename, 999)
        for array, cause in [
            (VALUES, "in memory"),
            (rows.copy(), "in memory"),
            (rows[[0, 2]], "in memory"),
            (replaced, "replaced"),
            (cut, "cut short"),
        ]:
            self.assertRegex(self.message_for(array), cause)
        self.assertEqual(
            read(tfs.from_files(np.asarray(rows)[5:7, 1], at(..., 0))), [16, 19]
        )


@pytest.mark.sanitized
class KernelTest(FilesTestCase):
    def test_a_missing_time_is_an_error_unless_it_is_dropped(self):
        for unit in ("ns", "s", "D"):
            times = np.array(["2000", "NaT", "2002"], f"M8[{unit}]")
            for path in (self.npy(times), self.npy(times - times[0])):
                with self.assertRaisesRegex(
                    tf.errors.InvalidArgumentError, f"{path} has a missing time"
                ):
                    read(tfs.from_files(path, at(..., 0)))
                kept = read(tfs.from_files(path, at(..., 0), dropna=True))
                self.assertEqual(
                    kept, pd.Index(np.load(path)[::2]).as_unit("ns").asi8.tolist()
                )
        # Arrow has nulls, but can hold NumPy's number for NaT all the same.
        path = self.arrow({"t": pa.array([1, -(2**63)]).cast(pa.timestamp("ns"))})
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "missing time"):
            read(tfs.from_files(path, at("t", 0)))
        self.assertEqual(read(tfs.from_files(path, at("t", 0), dropna=True)), [1])

    def test_any_byte_but_zero_is_true(self):
        flags = self.memmap(np.array([0, 1, 255, 2], np.uint8)).view(bool)
        table = {"b": flags, "f": self.memmap(np.zeros(4))}
        select = (at(["b", "f"], range(4)), at("b", range(4)))
        for make in (tfs.from_files, tfs.from_table):
            ((stacked, alone),) = make(table, select).as_numpy_iterator()
            self.assertEqual(stacked[:, 0].tolist(), [0, 1, 1, 1])
            self.assertEqual(alone.view(np.uint8).tolist(), [0, 1, 1, 1])

    def test_a_time_that_does_not_fit(self):
        path = self.npy(np.array(["2000", "2300"], "M8[D]"))
        with self.assertRaisesRegex(
            tf.errors.InvalidArgumentError, f"{path} has a time.*positions 1 and 1"
        ):
            read(tfs.from_files(path, at(..., 0)))

    def test_a_threaded_copy_names_the_first_time_that_does_not_fit(self):
        days = np.zeros(4096, "M8[D]")
        # One late in the first thread's share, and one early in the second's.
        days[[1900, 2100]] = "2300"
        windows = tfs.from_files(self.npy(days), at(..., range(128)), time=False)
        with self.assertRaisesRegex(
            tf.errors.InvalidArgumentError, "positions 1773 and 1900"
        ):
            next(iter(windows.batch(4096)))

    def test_a_graph_is_checked_against_the_files(self):
        path = self.new_path(".bin")
        path.write_bytes(bytes(range(8)))

        def windows(
            piece, example=(0,), dtype=np.uint8, names=((str(path), ""),), entry=3
        ):
            table = [
                np.empty(example, dtype),
                tf.constant(names),
                np.array([8]),
                np.array(piece),
            ]
            variant = loader.ops().slide_table_dataset(
                table=table, anchors=[3], run_ends=[4], read_components=[0],
                read_offsets=[0], pad_modes=["none"], pad_values=[], seed=0,
                epoch_source=[], batch_size=1, drop_short_batch=False, files_entry=1,
                file_sizes_entry=2, pieces_entry=entry, output_types=[dtype],
                output_shapes=[None],
            )  # fmt: skip
            return read(
                tf.data.experimental.from_variant(variant, tf.TensorSpec(None, dtype))
            )

        good = [0, 0, 4, 1, 2, 0, 1]
        self.assertEqual(windows(good), [7])
        self.assertEqual(windows([0, 0, 4, 60, 1, 1, 1], dtype=bool), [False])
        most = 2**63 - 1
        for cause, piece, changes in [
            ("do not hold 4 rows", [0, 0, 4, 2, 2, 0, 1], {}),
            ("do not hold 4 rows", [0, 0, 4, -1, 1, 0, 1], {}),
            ("do not hold 4 rows", [0, 0, 4, 2, -1, 0, 1], {}),
            ("do not hold 4 rows", [0, 0, 4, most, most, 0, 1], {}),
            ("do not hold 4 rows", [0, 0, 4, 61, 1, 1, 1], {"dtype": bool}),
            ("do not hold 4 rows", good, {"example": (0, 2)}),
            ("do not hold 0 rows", [0, 0, 0, 0, 0, 0, 1], {}),
            (f"do not hold {most} rows", [0, 0, most, 0, 0, 0, 1], {}),
            ("has 3 rows .* needs 4", [0, 0, 3, 1, 2, 0, 1], {}),
            ("cannot have encoding 1", [0, 0, 4, 0, 1, 1, 1], {}),
            ("cannot have encoding 2", [0, 0, 4, 0, 1, 2, 1], {}),
            ("cannot have encoding 9", [0, 0, 4, 0, 1, 9, 1], {}),
            ("component 1 and file 0", [1, *good[1:]], {}),
            ("component 0 and file -1", [0, -1, *good[2:]], {}),
            ("7 numbers for each", good[1:], {}),
            ("7 numbers for each", good, {"entry": -1}),
            ("a path and a header", good, {"names": [str(path)]}),
            ("NUL", good, {"names": [[f"{path}\0", ""]]}),
        ]:
            with self.assertRaisesRegex(tf.errors.InvalidArgumentError, cause):
                windows(piece, **changes)

    def test_checksums_are_checked_against_the_files(self):
        path = self.new_path(".bin")
        path.write_bytes(b"123456789")

        def windows(
            checksums,
            sizes=(9,),
            piece=(0, 0, 4, 0, 0, 5, 3, 10, -1),
            strides=(),
            row=(),
        ):
            variant = loader.ops().slide_table_dataset_v2(
                components=[np.empty((0, *row), np.int64)], anchors=[3], run_ends=[4],
                history=np.empty(0, np.uint8), in_files=True,
                file_paths=[str(path)], file_sizes=sizes,
                file_checksums=checksums, pieces=piece, read_components=[0],
                read_offsets=[0], pad_modes=["none"], pad_values=[], seed=0,
                group_weights=[], endless_start=0, row_strides=strides, table_ends=[],
                group_ends=[], cumulative_weights=[], epoch_source=[], batch_size=1,
                drop_short_batch=False, output_types=[tf.int64], output_shapes=[None],
            )  # fmt: skip
            spec = tf.TensorSpec(None, tf.int64)
            return read(tf.data.experimental.from_variant(variant, spec))

        check = 0xCBF43926  # The published check value of CRC-32.
        self.assertEqual(windows([0, 0, 9, check]), [19])
        for cause, *arguments in [
            ("another header", [0, 0, 8, check]),
            ("another header", [0, 0, 2**63 - 1, check]),
            ("of file 1", [1, 0, 9, check]),
            ("from -1 to 9", [0, -1, 9, check]),
            ("from 9 to 0", [0, 9, 0, check]),
            ("and 3 numbers", [0, 0, 9]),
            ("1 paths, 2 sizes", [], [9, 9]),
            ("9 numbers for each", [], [9], [0] * 7),
            ("does not fit int64", [], [9], [0, 0, 4, 0, 0, 5, 2**62, 0, -1]),
            ("does not fit int64", [], [9], [0, 0, 4, 0, 0, 4, 1, 0, -1]),
            (
                "from number 1 on, but there are 1",
                [],
                [9],
                [0, 0, 4, 0, 0, 0, 1, 0, 1],
                [0],
                [2],
            ),
            *(
                ("do not hold 4 rows", [], [9], [0, 0, 4, 0, 0, 0, 1, 0, 0], [s], [2])
                for s in (2, -1, 2**63 - 1)
            ),
        ]:
            with self.assertRaisesRegex(tf.errors.OpError, cause):
                windows(*arguments)
