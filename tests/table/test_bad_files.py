"""Files that cannot be read are named, with the cause and the cure."""

import gzip
import os
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support.elements import read, with_options
from support.files import FilesTestCase
from tf_sliding import _loader, at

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

    def test_the_line_that_is_given_converts_the_file(self):
        def stream(path):
            with pa.ipc.new_stream(path, pa.schema({"v": pa.float64()})) as writer:
                writer.write_table(pa.table(FRAME))

        self.addCleanup(os.chdir, self.folder.cwd())
        os.chdir(self.folder)
        for path, cause in [
            (self.written(FRAME.to_parquet), "is Parquet"),
            (self.written(lambda p: FRAME.to_csv(p, index=False)), "If it is CSV"),
            (self.written(FRAME.to_feather), "is compressed"),
            (
                self.written(
                    lambda p: pl.from_pandas(FRAME).write_ipc(p, compression="zstd")
                ),
                "is compressed",
            ),
            (self.written(stream), "Arrow stream"),
            (self.written(lambda p: np.savez(p, v=VALUES), ".npz"), "npz"),
            (self.npy(VALUES.astype(object)), "objects"),
            (self.npy(np.asfortranarray(VALUES)), "Fortran order"),
            (self.npy(VALUES.astype(">f4")), "big-endian"),
            (self.npy(VALUES.astype("M8[M]")), r"datetime64\[M\]"),
            (self.npy(VALUES.astype(str)), "is text"),
            (self.npy(VALUES.astype(np.longdouble)), "float128"),
        ]:
            message = self.message_for(path)
            self.assertIn(str(path), message)
            self.assertRegex(message, cause)
            names = {"np": np, "pyarrow": pyarrow, "path": path, "name": "v"}
            if path.suffix == ".npy":
                names["array"] = np.load(path, allow_pickle=True)
            line = message.rpartition(": ")[2]
            exec(line, names)
            (converted,) = self.folder.glob("new.*")
            self.assertLen(tfs.from_files(converted, at(..., 0)), 200, line)
            converted.unlink()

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
            (holding(VALUES.tobytes()), r"raw binary.*np\.memmap"),
            (holding(gzip.compress(npy)), "gzip"),
            (self.npy(np.float32(1)), "axis of rows"),
            (self.arrow({"v": ["a"]}), "is string"),
            (self.arrow({"v": [[1], [2]]}), r"is list<.*pa\.list_"),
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

    def test_memmaps_that_are_not_their_files(self):
        rows, replaced, cut = (np.load(self.npy(VALUES), "r") for _ in range(3))
        self.npy(VALUES[1:]).replace(replaced.filename)
        os.truncate(cut.filename, 999)
        for array, cause in [
            (VALUES, "in memory"),
            (rows.copy(), "in memory"),
            (rows[[0, 2]], "in memory"),
            (rows[:, ::2], "gaps within a row"),
            (np.load(rows.filename, "c"), "copy-on-write"),
            (replaced, "replaced"),
            (cut, "cut short"),
        ]:
            self.assertRegex(self.message_for(array), cause)
        self.assertEqual(
            read(tfs.from_files(np.asarray(rows)[5:7, 1], at(..., 0))), [16, 19]
        )


@pytest.mark.sanitized
class KernelTest(FilesTestCase):
    def test_a_file_that_changes_after_the_call(self):
        for change, cause in [
            (lambda path: os.truncate(path, 200), "has 200 bytes, but had 4928"),
            (lambda path: self.npy(VALUES[1:]).replace(path), "has 4904 bytes"),
            (
                lambda path: self.npy(VALUES.astype(np.int64)).replace(path),
                "has another header",
            ),
            (lambda path: (path.unlink(), os.mkfifo(path)), "is not a regular file"),
        ]:
            path = self.npy(VALUES)
            windows = tfs.from_files(path, at(..., 0))
            change(path)
            with self.assertRaisesRegex(
                tf.errors.FailedPreconditionError, f"{path} {cause}"
            ):
                read(windows.batch(2))

    def test_a_file_that_is_cut_short_between_epochs(self):
        path = self.npy(VALUES)
        iterator = iter(
            with_options(
                tfs.from_files(path, at(..., 0)).batch(200).repeat(), optimize=False
            )
        )
        next(iterator)
        os.truncate(path, 0)
        with self.assertRaisesRegex(
            tf.errors.FailedPreconditionError, f"{path} has 0 bytes"
        ):
            next(iterator)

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
        windows = tfs.from_files(self.npy(days), at(..., range(128)))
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
            variant = _loader.ops().slide_table_dataset(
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
