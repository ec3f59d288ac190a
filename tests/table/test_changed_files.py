"""A file that changes under a dataset is an error. To a graph, a copy is none."""

import os
import shutil
import time

import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf

import tf_sliding as tfs
from support.elements import read, with_options
from support.files import FilesTestCase
from tf_sliding import at

VALUES = np.arange(600).reshape(200, 3)


def by_an_iterator(windows):
    return lambda: read(windows)


def by_index(windows):
    return lambda: tf.data.experimental.at(windows, len(windows) - 1)


def by_the_next_epoch(windows):
    # Nothing reads ahead, so each call is one whole epoch.
    epochs = iter(with_options(windows.batch(len(windows)).repeat(), optimize=False))
    return lambda: next(epochs)


def by_an_endless_order(windows):
    epochs = iter(with_options(windows.endless().batch(len(windows)), optimize=False))
    return lambda: next(epochs)


def replace_keeping_times(path):
    shutil.copy2(path, copy := path.with_suffix(".copy"))
    copy.replace(path)


@pytest.mark.sanitized
class ChangedFilesTest(FilesTestCase):
    def assert_noticed(self, write, change, cause, field=..., opened=lambda path: path):
        for reader in (by_an_iterator, by_index, by_the_next_epoch):
            for read_before in (False, True):
                path = write()
                reading = reader(tfs.from_files(opened(path), at(field, 0)))
                if read_before or reader is by_the_next_epoch:
                    reading()
                change(path)
                with self.assertRaisesRegex(
                    tf.errors.FailedPreconditionError, f"{path} {cause}"
                ):
                    reading()

    def test_an_npy_file_or_its_memmap(self):
        for change, cause in [
            (lambda p: os.truncate(p, 200), "has 200 bytes, but had 4928"),
            (lambda p: os.truncate(p, 0), "has 0 bytes"),
            (lambda p: np.save(p, VALUES.astype(float)), "has another header"),
            (lambda p: np.save(p, VALUES.reshape(300, 2)), "has another header"),
            (lambda p: np.save(p, np.zeros((201, 3))), "has 4952 bytes"),
            (lambda p: self.npy(VALUES[1:]).replace(p), "has 4904 bytes"),
            (lambda p: self.npy(VALUES.astype(float)).replace(p), "has another header"),
            (lambda p: np.save(p, -VALUES), "was written to or replaced"),
            (replace_keeping_times, "was written to or replaced"),
            (lambda p: (p.unlink(), os.mkfifo(p)), "is not a regular file"),
        ]:
            for opened in (str, lambda path: np.load(path, "r")):
                self.assert_noticed(
                    lambda: self.npy(VALUES), change, cause, ..., opened
                )

    def test_each_epoch_of_an_endless_order(self):
        reading = by_an_endless_order(
            tfs.from_files(path := self.npy(VALUES), at(..., 0))
        )
        reading()
        np.save(path, -VALUES)
        time.sleep(1)  # The least time between two checks.
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "written to"):
            reading()

    def test_patches_and_numpy_batches(self):
        path = self.npy(VALUES)
        both = [tfs.patches(path, (2, 2)), tfs.from_files(path, at(..., 0))]
        np.save(path, -VALUES)
        for windows in both:
            for reading in (
                lambda w: read(w.part(index=0, count=2).shuffled().batch(2)),
                lambda w: next(w.numpy_batches(2)),
            ):
                with self.assertRaisesRegex(
                    tf.errors.FailedPreconditionError, "written to"
                ):
                    reading(windows)
        self.assertAllEqual(read(tfs.from_files(path, at(..., 0))), -VALUES)

    def test_a_file_that_only_a_later_row_of_a_window_lies_in(self):
        halves = [self.npy(VALUES), self.npy(VALUES)]
        windows = tfs.from_files(halves, at(..., [0, 1]), join=True)
        os.truncate(halves[1], 0)
        self.assertAllEqual(tf.data.experimental.at(windows, 198), VALUES[198:])
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "has 0 bytes"):
            tf.data.experimental.at(windows, 199)

    def test_the_header_before_a_raw_memmap(self):
        def write(path=None, header=b"kind: a"):
            path = path or self.new_path(".bin")
            path.write_bytes(header + bytes(80))
            return path

        self.assert_noticed(
            write,
            lambda path: write(path, b"kind: b"),
            "has another header",
            opened=lambda path: np.memmap(path, np.int16, "r", 7),
        )

    def test_the_end_of_a_long_header(self):
        def records(kind):
            return self.records(
                {f"field {i}": VALUES[:2, 0] for i in range(99)}
                | {"v": VALUES[:2, 0].astype(kind)}
            )

        def table(unit):
            times = VALUES[:2, 0].astype(f"M8[{unit}]")
            return self.arrow(
                {"v": times} | {f"column {i}": times.view(int) for i in range(30)}
            )

        for write, before, after in [(records, int, float), (table, "us", "ms")]:
            self.assert_noticed(
                lambda write=write, before=before: write(before),
                lambda path, write=write, after=after: write(after).replace(path),
                "has another header",
                "v",
            )

    def test_the_header_of_a_later_record_batch(self):
        def write(first, second):
            texts = {"a": ["", first], "v": [1, 2], "b": ["", second]}
            return self.arrow({k: pa.array(v) for k, v in texts.items()}, batch_rows=1)

        # Only the place of "v" in the second batch differs.
        self.assert_noticed(
            lambda: write("x" * 64, ""),
            lambda path: write("", "x" * 64).replace(path),
            "has another header",
            "v",
        )

    def test_a_file_that_had_long_been_unchanged(self):
        path = self.npy(VALUES)
        time.sleep(3)  # From then on, its time of change is trusted.
        reading = by_index(tfs.from_files(path, at(..., 0)))
        reading()
        before = path.stat()
        np.save(path, VALUES.astype(float))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, "header"):
            reading()

    def test_by_index_only_the_files_that_are_read_count(self):
        first, second = self.npy(VALUES), self.npy(VALUES)
        windows = tfs.from_files([first, second], at(..., 0))
        self.assertAllEqual(tf.data.experimental.at(windows, 0), VALUES[0])
        os.truncate(first, 0)
        self.assertAllEqual(tf.data.experimental.at(windows, 200), VALUES[0])
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, str(first)):
            tf.data.experimental.at(windows, 199)

    def test_a_file_with_a_new_link_or_mode_or_with_no_name_is_read(self):
        windows = tfs.from_files(path := self.npy(VALUES), at(..., 0))
        self.new_path(".link").hardlink_to(path)
        path.chmod(0o400)
        self.assertAllEqual(read(windows), VALUES)
        path.unlink()
        # No method opens the file again.
        self.assertAllEqual(read(windows.last(2).batch(2)), [VALUES[-2:]])

    def test_a_graph_is_the_same_for_a_copy_and_reads_it(self):
        windows = tfs.from_files(path := self.npy(VALUES), at(..., 0))
        graph = windows._as_serialized_graph()
        replace_keeping_times(path)
        anew = tfs.from_files(path, at(..., 0))
        self.assertEqual(anew.fingerprint(), windows.fingerprint())
        variant = tf.raw_ops.DatasetFromGraph(graph_def=graph)
        loaded = tf.data.experimental.from_variant(variant, windows.element_spec)
        self.assertAllEqual(read(loaded), VALUES)
