"""Each cure that a message suggests is run on the input that drew it.

The code comes from the message itself. One test checks that no message is left out.
"""

import ast
import contextlib
import gzip
import pathlib
import re
import shutil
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
from support.elements import Dataset, read
from support.files import FilesTestCase
from tf_sliding import at

MODULES = {
    "gzip": gzip, "h5py": h5py, "nibabel": nibabel, "np": np, "pandas": pd,
    "pathlib": pathlib, "pd": pd, "polars": pl, "pyarrow": pyarrow, "shutil": shutil,
    "soundfile": soundfile, "tf": tf, "tfs": tfs, "at": at, "windows": tfs.windows,
}  # fmt: skip
VALUES = np.arange(6.0).reshape(3, 2)
FRAME = pd.DataFrame({"v": [0.5, 1.5, 2.5]})
PAIRS = at("v", [0, 1])

# Text in the source that looks like a call, an index or a keyword argument.
CODE = re.compile(r"[a-z]\(|[a-z]\[|[a-z]=")
# Such text that only repeats what the user passed, or is no message.
NO_CURES = re.compile(
    r"`?(max_gap|open_keys|pad|shuffle_rows)=|part\(index=|, count=|.*Got stride="
    r"| and window_shift=|`select` must be a nest.*|\\d.*|\.\*\\.*|(?s:SELECT .*)"
)
# Their cures are shell commands, which tests/package/test_loader.py covers.
BUILD_MODULES = ("__main__.py", "_compile.py", "_loader.py", "_platform.py")


def texts_with_code():
    for path in pathlib.Path(tfs.__path__[0]).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes if path.name not in BUILD_MODULES else ():
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and node not in docstrings:
                for text in node.value.split("{}"):
                    if CODE.search(text) and not NO_CURES.fullmatch(text):
                        yield text


def last_code(message):
    """Returns the longest end of a message that follows a colon and is Python."""
    for colon in re.finditer(": ", message):
        with contextlib.suppress(SyntaxError):
            ast.parse(code := message[colon.end() :])
            return code
    raise AssertionError(f"No code ends: {message}")


def value_of(code, **names):
    return eval(code, MODULES | names)


def found(pattern, message):
    return re.search(pattern, message)[0]


def argument(name, message, index=-1):
    """Returns a keyword argument that a message gives."""
    values = re.findall(rf"\b{name}=('\w+'|\[\]|-?\w+(?:\.\d+)?)", message)
    return {name: ast.literal_eval(values[index])}


class CuresTest(FilesTestCase):
    def test_every_cure_works_and_none_is_left_out(self):
        self.enterContext(contextlib.chdir(self.folder))
        self.messages = []
        for name in dir(self):
            if name.startswith("cure_"):
                with self.subTest(name):
                    getattr(self, name)()
        drawn = "\n".join(self.messages)
        self.assertEmpty([text for text in texts_with_code() if text not in drawn])

    def drawn_by(self, cause, call, *arguments, **keywords):
        """Returns the error or the warning of a call, or of reading its result."""
        with (
            self.assertRaisesRegex(
                (TypeError, ValueError, UserWarning, tf.errors.OpError), cause
            ) as caught,
            warnings.catch_warnings(action="error", category=UserWarning),
        ):
            read(call(*arguments, **keywords))
        self.messages.append(str(caught.exception))
        return self.messages[-1]

    def assert_gives(self, expected, call, *arguments, **keywords):
        with warnings.catch_warnings(action="error", category=UserWarning):
            self.assertAllEqual(read(call(*arguments, **keywords)), expected)

    def assert_converts(self, files, cause, expected, field=..., **names):
        """Runs the line that ends the message, and reads the file that it writes."""
        message = self.drawn_by(cause, tfs.from_files, files, at(field, 0))
        exec(last_code(message), MODULES | {"path": files} | names)
        (converted,) = self.folder.glob("new.*")
        self.assert_gives(expected, tfs.from_files, converted, at(field, 0))
        converted.unlink()

    def written(self, write, suffix=""):
        write(path := self.new_path(suffix))
        return path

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

    def cure_series_that_span_files(self):
        months = [
            pd.DataFrame({"k": 0, "t": [t + 1, t], "v": [t + 1, t]}) for t in (2, 0)
        ]
        series = {"key": "k", "time": "t"}
        for paths, cause in [
            ([self.written(month.to_parquet) for month in months], "is Parquet"),
            ([self.written(month.to_csv) for month in months], "like text"),
            ([self.written(month.to_feather) for month in months], "is compressed"),
            ([self.feather(month) for month in months], "must increase"),
            ([self.feather(month[::-1]) for month in months], "never span files"),
        ]:
            message = self.drawn_by(cause, tfs.from_files, paths, PAIRS, **series)
            joined = value_of(
                found(r"tfs\.convert_to_arrow\(paths.*?\)", message),
                paths=paths,
                **series,
            )
            self.assert_gives(
                [[0, 1], [1, 2], [2, 3]], tfs.from_files, joined, PAIRS, **series
            )
            joined.unlink()
        holed = self.feather(pd.DataFrame({"v": [1, None]}))
        self.assert_converts(holed, "A null", [1, np.nan], "v")

    def cure_numpy_types(self):
        whole = VALUES.astype(int)
        for array, cause, expected in [
            (whole.astype(object) + 2**60, "objects", whole + 2**60),
            (VALUES.astype(">f4"), "big-endian", VALUES),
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
        message = self.drawn_by(
            "copy-on-write", tfs.from_files, np.load("rows.npy", "c"), at(..., 0)
        )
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

    def cure_a_list_of_records(self):
        records = FRAME.to_dict("records")
        message = self.drawn_by("no field 'v'", tfs.from_table, records, at("v", 0))
        table = value_of(last_code(message), table=records)
        self.assert_gives(FRAME["v"], tfs.from_table, table, at("v", 0))

    def cure_missing_values_and_ties(self):
        holed = pd.DataFrame({"v": [1, None, 3]})
        times = self.npy(np.array([1, "NaT", 3], "M8[ns]"))
        for make, table, cause in [
            (tfs.from_table, holed, "stay NaN"),
            (tfs.from_table, holed.astype("Int64"), "has no NaN"),
            (tfs.from_files, self.feather(holed), "A null"),
            (tfs.from_files, {"v": times}, "missing time"),
        ]:
            message = self.drawn_by(cause, make, table, at("v", 0))
            self.assert_gives(
                [1, 3], make, table, at("v", 0), **argument("dropna", message, 0)
            )
        message = self.drawn_by("stay NaN", tfs.from_table, holed, at("v", 0))
        self.assert_gives(
            holed["v"], tfs.from_table, holed, at("v", 0), **argument("dropna", message)
        )

        def stream(table, select, **arguments):
            return Dataset.from_tensor_slices(table).apply(
                tfs.windows(select, **arguments)
            )

        tied = {"t": np.array([1, 1]), "v": np.array([7, 8])}
        for make, table in [
            (tfs.from_table, tied),
            (tfs.from_files, self.arrow(tied)),
            (stream, tied),
        ]:
            message = self.drawn_by("must increase", make, table, PAIRS, time="t")
            cure = argument("allow_ties", message)
            self.assert_gives([[7, 8]], make, table, PAIRS, time="t", **cure)

    def cure_items_that_are_smaller_than_a_patch(self):
        message = self.drawn_by("smaller than a patch", tfs.patches, np.ones(1), 2)
        self.assert_gives(
            [[1, 0]], tfs.patches, np.ones(1), 2, **argument("pad", message)
        )

    def cure_gaps(self):
        def pairs(times, max_gap):
            table = {"t": times, "v": range(len(times))}
            return tfs.from_table(table, PAIRS, time="t", max_gap=max_gap)

        every_pair = [[i, i + 1] for i in range(9)]
        tenths = (np.arange(10, dtype=np.float32) / 10).tolist()
        message = self.drawn_by("less than 5%", pairs, tenths, 0.1)
        self.assert_gives(every_pair, pairs, tenths, **argument("max_gap", message))
        for zone in ("America/New_York", "Asia/Tokyo"):
            local = pd.Series(pd.bdate_range("2024-10-28", periods=10, tz=zone))
            for times in (local.dt.tz_convert("UTC"), local.dt.tz_convert(None)):
                code = found(
                    r"pandas\..*?zone\)", self.drawn_by("zone", pairs, times, "B")
                )
                times = value_of(code, table={"t": times}, zone=zone)
                self.assert_gives(every_pair, pairs, times, "B")
        days = pd.date_range("2024", periods=10)
        message = self.drawn_by("weekends", pairs, days, "B")
        self.assert_gives(every_pair, pairs, days, **argument("max_gap", message))

    def cure_tables_in_other_shapes(self):
        series = [[1, 2, 3], [7, 8]]
        for table, field in [(series, ...), (pd.DataFrame({"v": series}), "v")]:
            message = self.drawn_by("whole series", tfs.from_table, table, at(field, 0))
            joined = value_of(last_code(message), series=series)
            self.assert_gives(
                [[1, 2], [2, 3], [7, 8]],
                tfs.from_table,
                joined,
                at("value", [0, 1]),
                **argument("key", message),
            )

        lazy = pl.from_pandas(FRAME).lazy()
        call = found(
            r"\w+\(\)", self.drawn_by("in memory", tfs.from_table, lazy, at("v", 0))
        )
        self.assert_gives(
            FRAME["v"], tfs.from_table, value_of(f"lazy.{call}", lazy=lazy), at("v", 0)
        )

        dated = FRAME.set_index(pd.date_range("2024", periods=3)[::-1])
        message = self.drawn_by("no field", tfs.from_table, dated, at("v", 0), time="t")
        named = value_of(found(r"table\..*?\)", message), table=dated)
        self.assert_gives(
            FRAME["v"][::-1],
            tfs.from_table,
            named,
            at("v", 0),
            **argument("time", message),
        )

        table = {"u": FRAME["v"], "v": FRAME["v"][::-1]}
        message = self.drawn_by("another order", tfs.from_table, table, at("v", 0))
        aligned = value_of(found(r"pd\..*\)", message), table=table)
        self.assert_gives(FRAME["v"], tfs.from_table, aligned, at("v", 0))

    def cure_streams_that_are_taken_for_tables(self):
        rows, select = Dataset.range(3), at(..., [0, 1])
        code = found(
            r"dataset\..*\)",
            self.drawn_by("is a tf.data", tfs.from_table, rows, select),
        )
        self.assert_gives([[0, 1], [1, 2]], value_of, code, dataset=rows, select=select)

        for table, select in [
            (tf.range(3), at(..., [0, 1])),
            ({"v": tf.range(3)}, PAIRS),
        ]:
            traced = tf.function(
                lambda table, select=select: tfs.from_table(table, select)
            )
            code = last_code(self.drawn_by("symbolic tensor", traced, table).strip())
            cured = tf.function(
                lambda t, c=code, s=select: value_of(c, table=t, select=s),
                autograph=False,
            )
            self.assert_gives([[0, 1], [1, 2]], cured, table)

    def cure_flags_and_weights(self):
        table = FRAME.assign(w=[0, 0, 1])
        windows = tfs.from_table(table, at("v", 0))
        indices = np.array([0, 2])
        message = self.drawn_by("numbers of rows", windows.where, anchors=indices)
        flags = value_of(found(r"np\.isin.*\)", message), indices=indices)
        self.assert_gives([0.5, 2.5], windows.where, anchors=flags)
        message = self.drawn_by("Compare", windows.where, anchors=table["w"])
        flags = value_of(found("values == 1", message), values=table["w"])
        self.assert_gives([2.5], windows.where, anchors=flags)
        message = self.drawn_by("another order", windows.where, anchors=flags[::-1])
        flags = value_of(
            "f" + found(r"\.reindex.*\)", message), f=flags[::-1], table=table
        )
        self.assert_gives([2.5], windows.where, anchors=flags)
        message = self.drawn_by("not a name", windows.sample, 2, weights="w")
        weights = value_of(found(r"table\[.*\]", message), table=table)
        self.assert_gives([2.5, 2.5], windows.sample, 2, weights=weights)

    def cure_the_order_of_methods(self):
        table = {"t": [0, 1, 5], "v": [7, 8, 9]}
        windows = tfs.from_table(table, PAIRS, time="t", max_gap=1)
        self.drawn_by(
            "ordering comes last", windows.shuffled().where, anchors=[True] * 3
        )
        self.assert_gives([[7, 8]], windows.where(anchors=[True] * 3).shuffled)
        days, half = tfs.from_table(np.arange(4), at(..., 0)), {"index": 0, "count": 2}
        for message, every in [
            (self.drawn_by("among hosts", days.shuffled().part, **half), 1),
            (self.drawn_by("overlap", days.part(**half).shuffled, every=2), 2),
        ]:
            code = "windows" + found(r"\.endless.*\)", message)
            cured = value_of(code, windows=days.shuffled(every=every), **half)
            self.assertEqual(read(cured.take(1)), read(days.shuffled(every=every))[:1])
        call = found(r"\w+\(\)", self.drawn_by("latest window", windows.last))
        with warnings.catch_warnings(action="ignore"):
            self.assertEqual(value_of(f"last.{call}", last=windows.last()), [0])

    def cure_positions_and_stitching(self):
        windows = tfs.from_table(np.arange(3), at(..., [0, 1]))
        message = self.drawn_by("no position", windows.positions, 2)
        self.assertEqual(
            windows.positions(2, **argument("outside", message)).tolist(), [2, -1]
        )
        message = self.drawn_by(
            "cannot hold", windows.stitch, np.array([7, 8]), 0, reduce="max"
        )
        stitched = windows.stitch(
            np.array([7, 8]), 0, reduce="max", **argument("fill", message)
        )
        self.assertEqual(stitched.tolist(), [7, 8, 0])
        outputs = np.array([[0, 0, 2], [0, 0, 4]])
        message = self.drawn_by("one vector", windows.stitch, outputs, [0, 1])
        cured = value_of(found(r"outputs\[.*\]", message), outputs=outputs)
        self.assertEqual(windows.stitch(cured, [0, 1])[:, 2].tolist(), [2, 3, 4])

    def cure_selections(self):
        offsets = [range(-1, 0), [1]]
        code = last_code(self.drawn_by("must be flat", at, ..., offsets))
        select = at(..., value_of(code, offsets=offsets))
        self.assert_gives([[0, 2]], tfs.from_table, np.arange(3), select)
        self.drawn_by("such as a range", at, "a", slice(3))

        table = {"a": [1, 2], "b": [3, 4], "name": ["x", "y"]}
        self.drawn_by("a list is several", tfs.from_table, table, at(("a", "b"), 0))
        self.assert_gives([[1, 3], [2, 4]], tfs.from_table, table, at(["a", "b"], 0))
        self.drawn_by(
            "Select 'name' with an `at` of its own",
            tfs.from_table,
            table,
            at(["a", "name"], 0),
        )
        select = (at("a", 0), at("name", 0))
        self.assertEqual(read(tfs.from_table(table, select)), [(1, b"x"), (2, b"y")])

        table = {"k": [0, 0, 0, 1], "x": range(4), "y": range(4)}
        history = at("x", [-1, 0], pad=0)
        self.drawn_by(
            "give `pad=` to the offsets 1 to 2 of 'y'. If you pad targets, leave the "
            "pads out of the loss with `mask`.$",
            tfs.from_table,
            table,
            (history, at("y", [1, 2])),
            key="k",
        )
        windows = tfs.from_table(table, (history, at("y", [1, 2], pad=0)), key="k")
        self.assertEqual(read(windows)[-1], ([0, 3], [0, 0]))

    def cure_streams(self):
        def slid(rows, *arguments, **keywords):
            return rows.apply(tfs.windows(*arguments, **keywords))

        episodes = Dataset.range(2, 4).map(
            lambda n: {"steps": Dataset.range(n).map(lambda i: {"v": i})}
        )
        message = self.drawn_by("nested dataset", slid, episodes, at(("steps", "v"), 0))
        with warnings.catch_warnings(action="ignore"):  # AutoGraph finds no source.
            cured = value_of(last_code(message), dataset=episodes, select=PAIRS)
        self.assertEqual(read(cured), [[0, 1], [0, 1], [1, 2]])

        clips = Dataset.from_tensors({"v": [1, 2], "label": 7})
        select = (PAIRS, tfs.static("label"))
        message = self.drawn_by("Pass that", slid, clips, select)
        self.assertEqual(
            read(slid(clips, select, **argument("chunked", message))), [([1, 2], 7)]
        )
        self.assert_gives([7], slid, clips, value_of(found(r"at\('.*\)", message)))

        log = Dataset.from_tensors({"k": [0, 1, 0], "v": [1, 7, 2]})
        keys = {"key": "k", "open_keys": 2}
        message = self.drawn_by(
            "continues past", slid, log, PAIRS, chunked="runs", **keys
        )
        self.assert_gives(
            [[1, 2]], slid, log, PAIRS, **keys, **argument("chunked", message)
        )

        ragged = Dataset.from_tensors(tf.ragged.constant([[1]]))
        message = self.drawn_by("does not fit", slid, ragged, at(..., [1], pad=5))
        for index, expected in [(-2, [[[[1]]]]), (-1, [[[[]]]])]:
            select = at(..., [1], **argument("pad", message, index))
            self.assertEqual(read(slid(ragged, select)), expected)

        self.drawn_by(
            "Pad them",
            tfs.sliding_window_batch,
            2,
            drop_remainder=False,
            shuffle_rows=9,
        )
        padded = slid(Dataset.range(2), at(..., range(2), pad=-1), shuffle_rows=9)
        self.assertCountEqual(read(padded), [[0, 1], [1, -1]])
