"""Writes tables to disk in each form that `from_files` takes."""

import pathlib
import tempfile

import numpy as np
import pyarrow as pa
import tensorflow as tf


class FilesTestCase(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self._count = 0

    def new_path(self, suffix):
        self._count += 1
        return self.folder / f"{self._count}{suffix}"

    def npy(self, values):
        path = self.new_path(".npy")
        np.save(path, values)
        return path

    def memmap(self, values, step=1):
        """Returns a slice of a raw file whose rows are not aligned."""
        margin = np.zeros((2, *values.shape[1:]), values.dtype)
        rows = np.concatenate(
            [margin, np.repeat(values[:: np.sign(step)], abs(step), 0), margin]
        )
        path = self.new_path(".bin")
        path.write_bytes(b"odd" + rows.astype(values.dtype).tobytes())
        return np.memmap(path, values.dtype, "r", 3, rows.shape)[2:-2][::step]

    def records(self, columns):
        kinds = [(name, v.dtype, v.shape[1:]) for name, v in columns.items()]
        records = np.empty(len(next(iter(columns.values()))), kinds)
        for name, values in columns.items():
            records[name] = values
        return self.npy(records)

    def arrow(self, columns, batch_rows=None):
        table = pa.table({name: as_arrow(values) for name, values in columns.items()})
        path = self.new_path(".arrow")
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_batch(pa.RecordBatch.from_pylist([], table.schema))
            writer.write_table(table, batch_rows)
        return path

    def feather(self, frame):
        frame.to_feather(path := self.new_path(".arrow"), compression="uncompressed")
        return path

    def in_every_form(self, columns, batch_rows=3):
        yield {name: self.npy(values) for name, values in columns.items()}
        for step in (1, 2, -1):
            yield {name: self.memmap(values, step) for name, values in columns.items()}
        yield self.records(columns)
        if all(values.dtype.kind != "c" for values in columns.values()):
            yield self.arrow(columns, batch_rows)


def as_arrow(values):
    if not isinstance(values, np.ndarray):
        return values
    array = pa.array(values.ravel())
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def sparse_file(path, dtype, rows, values):
    """Returns a memmap of zeros that take no room, but for `values` by row."""
    with path.open("wb") as file:
        file.truncate(rows * np.dtype(dtype).itemsize)
        for row, value in values.items():
            file.seek(row * np.dtype(dtype).itemsize)
            file.write(np.array(value, dtype).tobytes())
    return np.memmap(path, dtype, "r")
