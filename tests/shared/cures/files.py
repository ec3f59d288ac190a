"""Cures for files that cannot be read as they are."""

import copy
import gzip
import pickle
import re
import warnings

import h5py
import nibabel
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import soundfile
import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import FRAME, VALUES, Cures, argument, found, last_code, value_of
from support.elements import read
from support.processes import in_a_fork
from tf_sliding import at


class FileCures(Cures):
    def cure_tables_in_other_formats(self):
        self.enterContext(
            warnings.catch_warnings(action="ignore", category=DeprecationWarning)
        )
        wide = pl.from_pandas(FRAME).with_columns(id=pl.lit(1, pl.Int128))
        for write, cause in [
            (FRAME.to_parquet, "is Parquet"),
            (
                lambda p: pyarrow.feather.write_feather(pa.table(FRAME), p, version=1),
                "version 1",
            ),
            (lambda p: FRAME.to_csv(p, index=False), "If it is CSV"),
            (FRAME.to_feather, "is compressed"),
            (lambda p: wide[["v"]].write_ipc(p, compression="zstd"), "is compressed"),
            (
                lambda p: wide.write_ipc(p, compression="uncompressed"),
                "a type that PyArrow",
            ),
        ]:
            self.assert_converts(self.written(write), cause, FRAME["v"], "v")

    def cure_a_stream_with_no_end_mark(self):
        content = pa.BufferOutputStream()
        with pa.ipc.new_stream(content, pa.table(FRAME).schema) as writer:
            writer.write_table(pa.table(FRAME))
        path = self.written(lambda path: path.write_bytes(content.getvalue()[:-8]))
        self.assert_converts(path, "end mark", FRAME["v"], "v")

    def cure_pickled_windows(self):
        windows = tfs.from_files(self.npy(VALUES), at(..., 0))
        for dataset in (windows, windows.batch(2), tfs.from_table(VALUES, at(..., 0))):
            message = self.drawn_by("cannot be pickled", pickle.dumps, dataset)
            self.assertEqual(read(copy.copy(dataset)), read(dataset))
        # With no workers, a DataLoader reads the dataset itself.
        self.assertEqual(argument("num_workers", message), {"num_workers": 0})

    def cure_windows_from_before_a_fork(self):
        windows = tfs.from_table(np.arange(5), at(..., 0))
        self.messages.append(message := in_a_fork(lambda: read(windows)))
        calls = ".".join(re.findall(r"`(\w+\(.*?\))`", message))
        part = {"windows": windows, "index": 1, "count": 2, "epoch": 3}
        own = in_a_fork(lambda: read(value_of(f"windows.{calls}", **part)))
        self.assertCountEqual(own, [1, 3])

    def cure_arrays_in_other_formats(self):
        def hdf5(path, **arguments):
            with h5py.File(path, "w", **arguments) as file:
                file["v"] = VALUES

        def nifti(kind):
            return lambda path: kind(VALUES, np.eye(4)).to_filename(path)

        packed = gzip.compress(self.npy(VALUES).read_bytes())
        for write, suffix, cause in [
            (lambda p: np.savez(p, v=VALUES), ".npz", "an .npz"),
            (lambda p: p.write_bytes(packed), "", "gzip"),
            (hdf5, "", "an HDF5 file"),
            (lambda p: hdf5(p, userblock_size=512), "", "an HDF5 file"),
            (nifti(nibabel.Nifti1Image), ".nii", "a NIfTI volume"),
            (nifti(nibabel.Nifti2Image), ".nii", "a NIfTI volume"),
        ]:
            self.assert_converts(self.written(write, suffix), cause, VALUES, name="v")

    def cure_wav_files_that_cannot_be_mapped(self):
        for arguments in [
            {"subtype": "PCM_24"},
            {"subtype": "ULAW"},
            {"subtype": "MS_ADPCM"},
            {"subtype": "PCM_16", "endian": "BIG"},
        ]:
            soundfile.write(
                path := self.new_path(".wav"), VALUES / 8, 8000, **arguments
            )
            self.assert_converts(path, "cannot be mapped", soundfile.read(path)[0])

    def cure_numpy_types(self):
        whole = VALUES.astype(int)
        for array, cause, expected in [
            (whole.astype(object) + 2**60, "objects", whole + 2**60),
            (whole.astype(">m8[ns]"), "big-endian", whole),
            (
                whole.astype("M8[M]"),
                r"datetime64\[M\]",
                whole.astype("M8[M]").astype("M8[ns]").view(int),
            ),
            ((1000 * whole).astype("m8[ps]"), r"timedelta64\[ps\]", whole),
            (np.array(["b", "a", "b"]), "is text", [1, 0, 1]),
            # On Apple's processors, a long double is a double.
            *[
                (VALUES.astype(np.longdouble), "float128", VALUES),
                (1j * VALUES.astype(np.longdouble), "complex256", 1j * VALUES),
            ]
            * hasattr(np, "float128"),
        ]:
            self.assert_converts(self.npy(array), cause, expected, array=array)
        records = FRAME.assign(k="a").to_records()
        self.assert_converts(self.npy(records), "objects", FRAME["v"], "v")

        path = self.npy(VALUES.astype(tf.bfloat16.as_numpy_dtype))
        code = last_code(self.drawn_by("raw bytes", tfs.from_files, path, at(..., 0)))
        self.assert_gives(VALUES, tfs.from_files, value_of(code, path=path), at(..., 0))

    def cure_arrow_types(self):
        tensors = np.arange(12).reshape(2, 2, 3).transpose(0, 2, 1)
        for column, cause, expected in [
            (pa.array(["b", "a", "b"]), "is string", [0, 1, 0]),
            (pa.array(["b", "a", "b"], pa.string_view()), "is string_view", [0, 1, 0]),
            (pa.array(["b", "a", "b"]).dictionary_encode(), "is dictionary", [0, 1, 0]),
            (pa.array([7, 5, 7]).dictionary_encode(), "is dictionary", [7, 5, 7]),
            (pa.array([0.5, 1.5]).cast(pa.decimal128(3, 1)), "is decimal", [0.5, 1.5]),
            (pa.array([[0.5], None]), "differ in length", [[0.5], [np.nan]]),
            (
                pa.FixedShapeTensorArray.from_numpy_ndarray(tensors),
                "permutation",
                tensors,
            ),
        ]:
            path = self.written(
                lambda p, c=column: pyarrow.feather.write_feather(
                    pa.table({"u": np.zeros(len(c)), "v": c}),
                    p,
                    "uncompressed",
                    chunksize=1,
                )
            )
            self.assert_converts(path, cause, expected, "v")
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            days = pd.period_range("2024-05-02", periods=3, freq="B")
            path = self.feather(pd.DataFrame({"v": days}))
            self.assert_converts(
                path, "period", days.to_timestamp().as_unit("ns").asi8, "v"
            )

    def cure_raw_files_and_memmaps(self):
        def opened(cause, files, pattern, **names):
            message = self.drawn_by(cause, tfs.from_files, files, at(..., 0))
            return value_of(found(pattern, message), path=files, **names)

        raw = self.written(VALUES.tofile)
        rows = opened("raw binary", raw, r"np\.memmap.*", dtype=float)
        self.assert_gives(VALUES.ravel(), tfs.from_files, rows, at(..., 0))
        text = self.written(lambda path: path.write_text("abc"))
        rows = opened("like text", text, r"np\.memmap.*?\)")
        self.assert_gives(list(b"abc"), tfs.from_files, rows, at(..., 0))

        opened("in memory", VALUES, r"np\.save.*", array=VALUES)
        self.assert_gives(VALUES, tfs.from_files, "rows.npy", at(..., 0))
        (changed := np.load("rows.npy", "c"))[:] = -VALUES
        message = self.drawn_by("copy-on-write", tfs.from_files, changed, at(..., 0))
        self.assert_gives(-VALUES, tfs.from_table, changed, at(..., 0))
        rows = np.lib.format.open_memmap("rows.npy", **argument("mode", message))
        self.assert_gives(VALUES, tfs.from_files, rows, at(..., 0))
        masked = np.ma.array(np.load(self.npy([1, 2]), "r"), mask=[True, False])
        self.assert_converts(masked, "has a mask", [np.nan, 2], array=masked)

    def cure_lists_of_files(self):
        (folder := self.folder / "folder").mkdir()
        url = self.npy(VALUES).as_uri()
        message = self.drawn_by("is a URL", tfs.from_files, url, at(..., 0))
        value_of(last_code(message), url=url, path=str(folder / "a.npy"))
        message = self.drawn_by("not a regular", tfs.from_files, folder, at(..., 0))
        paths = value_of(last_code(message), folder=folder)
        self.assert_gives(VALUES, tfs.from_files, paths, at(..., 0))

        recordings = [VALUES[:2].T.copy(), VALUES.T.copy()]
        paths = list(map(self.npy, recordings))
        message = self.drawn_by("axes must agree", tfs.from_files, paths, at(..., 0))
        paths = [value_of(last_code(message), path=path, axis=1) for path in paths]
        self.assert_gives([*VALUES[:2], *VALUES], tfs.from_files, paths, at(..., 0))
