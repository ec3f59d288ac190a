"""Cures for files that cannot be read as they are."""

import copy
import gzip
import pickle
import re
import warnings

import duckdb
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
import xarray
import zarr

import tf_sliding as tfs
from shared.cures.base import FRAME, VALUES, argument, found, last_code, value_of
from support.elements import read
from support.processes import in_a_fork
from tf_sliding import at


def cure_tables_in_other_formats(test):
    test.enterContext(
        warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    )
    wide = pl.from_pandas(FRAME).with_columns(id=pl.lit(1, pl.Int128))
    for write, cause, recipe in [
        (FRAME.to_parquet, "is Parquet", None),
        (
            lambda p: pyarrow.feather.write_feather(pa.table(FRAME), p, version=1),
            "version 1",
            "Feather",
        ),
        (lambda p: FRAME.to_csv(p, index=False), "If it is CSV", None),
        (FRAME.to_feather, "is compressed", None),
        (lambda p: wide[["v"]].write_ipc(p, compression="zstd"), "is compressed", None),
        (
            lambda p: wide.write_ipc(p, compression="uncompressed"),
            "a type that PyArrow",
            "128-bit",
        ),
    ]:
        test.assert_converts(test.written(write), cause, FRAME["v"], "v", recipe)


def cure_csv_files_that_need_an_option(test):
    for content, cause, option, value, time in [
        (b"7,1\n8,2\n", "no header", "header", False, "column0"),
        (b"t,v\n02/01/2012,2\n01/01/2012,1\n", "ambig", "date_format", "%d/%m/%Y", "t"),
        (b"t,v,w\n7,1,a\n8,2\n", "Line: 3", "null_padding", True, "t"),
    ]:
        (path := test.new_path(".csv")).write_bytes(content)
        new = test.new_path(".arrow")
        message = test.drawn_by(cause, tfs.convert_to_arrow, path, new, time=time)
        test.assertIn(f"`{option}`", message)
        code = f"{last_code(message)[:-1]}, {option}={value!r})"
        reader = value_of(code, duckdb=duckdb, path=str(path))
        tfs.convert_to_arrow(reader, new, time=time)
        test.assertEqual(pyarrow.feather.read_table(new)[1].to_pylist(), [1, 2])


def cure_a_stream_with_no_end_mark(test):
    content = pa.BufferOutputStream()
    with pa.ipc.new_stream(content, pa.table(FRAME).schema) as writer:
        writer.write_table(pa.table(FRAME))
    path = test.written(lambda path: path.write_bytes(content.getvalue()[:-8]))
    test.assert_converts(path, "end mark", FRAME["v"], "v")


def cure_pickled_windows(test):
    windows = tfs.from_files(test.npy(VALUES), at(..., 0))
    for dataset in (windows, windows.batch(2), tfs.from_table(VALUES, at(..., 0))):
        message = test.drawn_by("cannot be pickled", pickle.dumps, dataset)
        test.assertEqual(read(copy.copy(dataset)), read(dataset))
    # With no workers, a DataLoader reads the dataset itself.
    test.assertEqual(argument("num_workers", message), {"num_workers": 0})


def cure_windows_from_before_a_fork(test):
    windows = tfs.from_table(np.arange(5), at(..., 0))
    test.messages.append(message := in_a_fork(lambda: read(windows)))
    calls = ".".join(re.findall(r"`(\w+\(.*?\))`", message))
    part = {"windows": windows, "index": 1, "count": 2, "epoch": 3}
    own = in_a_fork(lambda: read(value_of(f"windows.{calls}", **part)))
    test.assertCountEqual(own, [1, 3])


def cure_stores_that_patches_reads(test):
    def hdf5(path, **arguments):
        with h5py.File(path, "w", **arguments) as file:
            file["v"] = VALUES

    def packed(path, **arguments):
        encoding = {"v": {"dtype": "int16", "scale_factor": 0.5, "_FillValue": -1}}
        grid = xarray.Dataset({"v": (("y", "x"), VALUES)})
        grid.to_netcdf(path, encoding=encoding, **arguments)

    for write, opener in [
        (hdf5, "h5py"),
        (lambda p: hdf5(p, userblock_size=512), "h5py"),
        (packed, "xarray"),
        (lambda p: packed(p, format="NETCDF3_CLASSIC"), "xarray"),
        (lambda p: zarr.create_array(p, data=VALUES), "zarr"),
        (lambda p: zarr.create_array(p, data=VALUES, zarr_format=2), "zarr"),
    ]:
        path = test.written(write)
        message = test.drawn_by("`patches`", tfs.from_files, path, at(..., 0))
        code = re.search(rf"{opener}\.\w+\(path\)[^. ]*", message)[0]
        item = value_of(code, path=path, name="v", xarray=xarray, zarr=zarr)
        (patch,) = tf.nest.flatten(tfs.patches(item, (3, 2)).get_single_element())
        test.assertAllEqual(patch, VALUES)


def cure_arrays_in_other_formats(test):
    def nifti(kind):
        return lambda path: kind(VALUES, np.eye(4)).to_filename(path)

    packed = gzip.compress(test.npy(VALUES).read_bytes())
    for write, suffix, cause in [
        (lambda p: np.savez(p, v=VALUES), ".npz", ".npz"),
        (lambda p: p.write_bytes(packed), "", "gzip"),
        (nifti(nibabel.Nifti1Image), ".nii", "NIfTI"),
        (nifti(nibabel.Nifti2Image), ".nii", "NIfTI"),
    ]:
        test.assert_converts(
            test.written(write, suffix), cause, VALUES, recipe=cause, name="v"
        )


def cure_wav_files_that_cannot_be_mapped(test):
    for arguments in [
        {"subtype": "PCM_24"},
        {"subtype": "ULAW"},
        {"subtype": "MS_ADPCM"},
        {"subtype": "PCM_16", "endian": "BIG"},
    ]:
        soundfile.write(path := test.new_path(".wav"), VALUES / 8, 8000, **arguments)
        test.assert_converts(
            path, "cannot be mapped", soundfile.read(path)[0], recipe="WAV"
        )


def cure_numpy_types(test):
    whole = VALUES.astype(int)
    for array, cause, expected in [
        (whole.astype(">m8[ns]"), "big-endian", whole),
        (
            whole.astype("M8[M]"),
            r"datetime64\[M\]",
            whole.astype("M8[M]").astype("M8[ns]").view(int),
        ),
        ((1000 * whole).astype("m8[ps]"), r"timedelta64\[ps\]", whole),
        # On Apple's processors, a long double is a double.
        *[
            (VALUES.astype(np.longdouble), "float128", VALUES),
            (1j * VALUES.astype(np.longdouble), "complex256", 1j * VALUES),
        ]
        * hasattr(np, "float128"),
    ]:
        message = test.drawn_by(cause, tfs.from_files, test.npy(array), at(..., 0))
        path = test.npy(value_of(found(r"array\.astype.*\)", message), array=array))
        test.assert_gives(expected, tfs.from_files, path, at(..., 0), time=False)


def cure_objects_and_text(test):
    large, text = VALUES.astype(int) + 2**60, np.array(["b", "a", "b"])
    test.assert_converts(
        test.npy(large.astype(object)), "objects", large, recipe="pickled objects"
    )
    test.assert_converts(
        test.npy(text), "is text", [1, 0, 1], recipe="array of text", array=text
    )
    records = FRAME.assign(k="a").to_records()
    test.assert_converts(
        test.npy(records), "objects", FRAME["v"], "v", "pickled records"
    )


def cure_bfloat16(test):
    path = test.npy(VALUES.astype(tf.bfloat16.as_numpy_dtype))
    message = test.drawn_by("raw bytes", tfs.from_files, path, at(..., 0))
    rows = test.run_recipe("raw bytes", message, path=path)["rows"]
    test.assert_gives(VALUES, tfs.from_files, rows, at(..., 0))


def cure_arrow_types(test):
    tensors = np.arange(12).reshape(2, 2, 3).transpose(0, 2, 1)
    for column, cause, expected, recipe in [
        (pa.array(["b", "a", "b"]), "is string", [0, 1, 0], "Arrow text"),
        (
            pa.array(["b", "a", "b"], pa.string_view()),
            "is string_view",
            [0, 1, 0],
            "Arrow text",
        ),
        (
            pa.array(["b", "a", "b"]).dictionary_encode(),
            "is dictionary",
            [0, 1, 0],
            "categories",
        ),
        (pa.array([7, 5, 7]).dictionary_encode(), "is dictionary", [7, 5, 7], None),
        (
            pa.array([0.5, 1.5]).cast(pa.decimal128(3, 1)),
            "is decimal",
            [0.5, 1.5],
            None,
        ),
        (pa.array([[0.5], None]), "differ in length", [[0.5], [np.nan]], None),
        (
            pa.FixedShapeTensorArray.from_numpy_ndarray(tensors),
            "permutation",
            tensors,
            "permuted",
        ),
    ]:
        path = test.written(
            lambda p, c=column: pyarrow.feather.write_feather(
                pa.table({"u": np.zeros(len(c)), "v": c}),
                p,
                "uncompressed",
                chunksize=1,
            )
        )
        test.assert_converts(path, cause, expected, "v", recipe, name="v")


def cure_periods(test):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        days = pd.period_range("2024-05-02", periods=3, freq="B")
        path = test.feather(pd.DataFrame({"v": days}))
        test.assert_converts(
            path,
            "period",
            days.to_timestamp().as_unit("ns").asi8,
            "v",
            "periods",
            name="v",
        )


def cure_raw_files_and_memmaps(test):
    def opened(cause, files, pattern, **names):
        message = test.drawn_by(cause, tfs.from_files, files, at(..., 0))
        return value_of(found(pattern, message), path=files, **names)

    raw = test.written(VALUES.tofile)
    rows = opened("raw binary", raw, r"np\.memmap.*", dtype=float)
    test.assert_gives(VALUES.ravel(), tfs.from_files, rows, at(..., 0))
    text = test.written(lambda path: path.write_text("abc"))
    rows = opened("like text", text, r"np\.memmap.*?\)")
    test.assert_gives(list(b"abc"), tfs.from_files, rows, at(..., 0))

    opened("in memory", VALUES, r"np\.save.*", array=VALUES)
    test.assert_gives(VALUES, tfs.from_files, "rows.npy", at(..., 0))
    (changed := np.load("rows.npy", "c"))[:] = -VALUES
    message = test.drawn_by("copy-on-write", tfs.from_files, changed, at(..., 0))
    test.assert_gives(-VALUES, tfs.from_table, changed, at(..., 0))
    rows = np.lib.format.open_memmap("rows.npy", **argument("mode", message))
    test.assert_gives(VALUES, tfs.from_files, rows, at(..., 0))
    masked = np.ma.array(np.load(test.npy([1, 2]), "r"), mask=[True, False])
    test.assert_converts(
        masked, "has a mask", [np.nan, 2], recipe="masked", array=masked
    )


def cure_lists_of_files(test):
    (folder := test.folder / "folder").mkdir()
    url = test.npy(VALUES).as_uri()
    message = test.drawn_by("is a URL", tfs.from_files, url, at(..., 0))
    value_of(last_code(message), url=url, path=str(folder / "a.npy"))
    message = test.drawn_by("not a regular", tfs.from_files, folder, at(..., 0))
    paths = value_of(last_code(message), folder=folder)
    test.assert_gives(VALUES, tfs.from_files, paths, at(..., 0))

    recordings = [VALUES[:2].T.copy(), VALUES.T.copy()]
    paths = list(map(test.npy, recordings))
    message = test.drawn_by("axes must agree", tfs.from_files, paths, at(..., 0))
    paths = [value_of(last_code(message), path=path, axis=1) for path in paths]
    test.assert_gives([*VALUES[:2], *VALUES], tfs.from_files, paths, at(..., 0))


def cure_a_frame_that_is_taken_for_files(test):
    test.drawn_by("use `from_table`", tfs.from_files, FRAME, at("v", 0))
    test.assert_gives(FRAME["v"], tfs.from_table, FRAME, at("v", 0))


def cure_a_pipeline_from_before_a_fork(test):
    windows = tfs.from_table(np.arange(4), at(..., 0))
    pipeline = windows.shuffled(0).map(tf.negative)
    test.messages.append(message := in_a_fork(lambda: read(pipeline)))
    test.assertIn("give each a `part`", message)
    test.assertEqual(in_a_fork(lambda: read(windows.part(index=1, count=2))), [1, 3])
