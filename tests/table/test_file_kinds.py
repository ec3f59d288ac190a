"""Arrow streams, lists, any strides, WAV files and `per_file`."""

import contextlib
import os
import re
import struct
import sys
from unittest import mock

import datasets
import h5py
import hypothesis
import nibabel
import numpy as np
import pyarrow as pa
import pytest
import scipy.io.wavfile
import soundfile
import tensorflow as tf
from hypothesis import strategies as st

import tf_sliding as tfs
from support import ROOT, saved_state
from support.arrays import views
from support.elements import read, with_options
from support.files import FilesTestCase
from tf_sliding import at, static


class KindsTestCase(FilesTestCase):
    def stream(self, columns, batch_rows=2):
        table, path = pa.table(columns), self.new_path(".arrow")
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table, batch_rows)
        return path

    def wav(self, samples, rate=8000, path=None):
        scipy.io.wavfile.write(path := path or self.new_path(".wav"), rate, samples)
        return path

    def assert_rows(self, files, rows, field=...):
        windows = tfs.from_files(files, at(field, [0, 1]))
        (found,) = windows.batch(len(rows)).as_numpy_iterator()
        np.testing.assert_array_equal(
            found, np.stack([rows[:-1], rows[1:]], 1), strict=True
        )


@pytest.mark.sanitized
class StridesTest(KindsTestCase):
    @hypothesis.given(
        views(st.lists(st.sampled_from([1, 2, 3, 20]), min_size=1, max_size=4)),
        st.sampled_from(["u1", "i2", "f4", "f8", "c16", "?", "M8[s]"]),
        st.sampled_from([range(-1, 18), range(3, -3, -2), [0]]),
    )
    def test_any_view_gives_the_windows_of_its_copy(self, make_view, dtype, offsets):
        view = make_view(self.folder, dtype)
        select = [at("v", offsets, pad="edge"), at(["v", "v"], offsets, pad=0)]
        if dtype in ("u1", "?"):
            select.append(at("v", offsets, pad=0, dtype="float32"))
        found, expected = (
            next(windows.shuffled().batch(99).as_numpy_iterator())
            for windows in (
                tfs.from_files({"v": view}, select, time=False),
                tfs.from_table({"v": np.array(view)}, select, time=False),
            )
        )
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_array_equal(one, other, strict=True)

    def test_fortran_order_and_channels_first(self):
        for shape in [(300, 16), (40, 30, 20)]:
            rows = np.random.default_rng(0).random(shape, np.float32)
            self.assert_rows(self.npy(np.asfortranarray(rows)), rows)
            self.assert_rows(view := np.load(self.npy(rows.T.copy()), "r").T, rows)
            self.assert_rows({"v": view}, np.stack([rows] * 2, -1), ["v", "v"])

    def test_big_endian_numbers(self):
        for dtype in ("i2", "u4", "f2", "f8", "c8", "c16"):
            rows = np.arange(18).reshape(6, 3) * (1 + 2j * ("c" in dtype))
            rows = (rows if "c" in dtype else rows.real).astype(dtype)
            for stored in (rows, np.asfortranarray(rows)):
                path = self.npy(stored.astype(f">{dtype}"))
                self.assert_rows(path, rows)
            both = {"big": path, "little": self.npy(rows)}
            self.assert_rows(both, np.stack([rows] * 2, -1), list(both))

    def test_a_copy_on_write_map_is_read_from_its_file_while_equal(self):
        sound = np.arange(2**20, dtype=np.int32).reshape(-1, 2)
        _, mapped = scipy.io.wavfile.read(self.wav(sound), mmap=True)
        self.assert_rows(mapped[-9:], sound[-9:])
        self.assertTrue(tfs.patches(mapped, (2,))._source.in_files)
        mapped[-1, -1] = -1
        self.assertAllEqual(read(tfs.patches(mapped[-2:], (2,))), [mapped[-2:]])
        with self.assertRaisesRegex(ValueError, "differs from its file"):
            tfs.from_files(mapped[-9:], at(..., 0))

    def test_slices_of_one_memmap_are_one_file(self):
        rows = np.arange(12).reshape(6, 2)
        slices = list(np.load(self.npy(rows), "r"))
        with mock.patch("tf_sliding._data.files.opening.MAX_FILES", 1):
            self.assertAllEqual(read(tfs.from_files(slices, at(..., [0, 1]))), rows)
            self.assertAllEqual(read(tfs.patches(slices, (2,))), rows)

    def test_the_hdf5_recipe_behind_an_external_link(self):
        rows = np.arange(20.0).reshape(10, 2)
        with h5py.File(other := self.new_path(".h5"), "w") as file:
            file["v"] = rows
        manual = (ROOT / "docs" / "files.md").read_text()
        recipe = re.search(r'with h5py.File\("run.h5"\) as file:\n(    .*\n)+', manual)
        with contextlib.chdir(self.folder):
            with h5py.File("run.h5", "w") as file:
                file["signal"] = h5py.ExternalLink(other.name, "v")
            exec(recipe[0], names := {"h5py": h5py, "np": np})
            self.assert_rows(names["rows"], rows)

    def test_as_nibabel_and_h5py_write_them(self):
        volume = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
        for order in "<>":
            header = nibabel.Nifti1Header(endianness=order)
            image = nibabel.Nifti1Image(volume, np.eye(4), header, dtype=np.int16)
            image.to_filename(path := self.new_path(".nii"))
            stored = nibabel.load(path).dataobj.get_unscaled()
            self.assertEqual(stored.dtype, f"{order}i2")
            self.assert_rows(stored, volume)
            self.assertAllEqual(read(tfs.patches(stored, volume.shape)), [volume])
        with h5py.File(path := self.new_path(".h5"), "w") as file:
            offset = file.create_dataset("v", data=volume).id.get_offset()
        self.assert_rows(
            np.memmap(path, volume.dtype, "r", offset, volume.shape), volume
        )


class ArrowTest(KindsTestCase):
    def test_as_hugging_face_saves_it(self):
        states = np.arange(48, dtype=np.float32).reshape(8, 2, 3)
        columns = {
            "episode": [0] * 4 + [1] * 4,
            "text": list("abcdefgh"),
            "flags": (states[:, 0] > 9).tolist(),
            "grid": states,
        }
        features = {
            "episode": datasets.ClassLabel(2),
            "text": datasets.Value("string"),
            "flags": datasets.Sequence(datasets.Value("bool")),
            "grid": datasets.Array2D((2, 3), "float32"),
        }
        dataset = datasets.Dataset.from_dict(columns, datasets.Features(features))
        dataset.save_to_disk(str(folder := self.folder / "saved"), num_shards=2)
        select = (at("grid", range(4)), at("flags", 3))
        expected = [
            (states[i : i + 4].tolist(), columns["flags"][i + 3]) for i in (0, 4)
        ]
        joined = tfs.convert_to_arrow(folder, self.new_path(".arrow"))
        for files in (sorted(folder.glob("data-*.arrow")), joined):
            self.assertEqual(
                read(tfs.from_files(files, select, key="episode")), expected
            )

    @pytest.mark.sanitized
    def test_lists_of_one_length(self):
        values = np.arange(30).reshape(5, 3, 2)
        for kind in (
            pa.list_(pa.list_(pa.int64())),
            pa.large_list(pa.list_(pa.int64(), 2)),
        ):
            column = pa.array([[], *values.tolist()], kind)[1:]
            self.assert_rows(self.stream({"v": column}), values, "v")
            self.assert_rows(self.arrow({"v": column}), values, "v")
        holed = self.stream({"v": [[1, 2], [3, None], [5, 6]]})
        self.assertEqual(
            read(tfs.from_files(holed, at("v", 0), dropna=True)), [[1, 2], [5, 6]]
        )
        for uneven in ([[1], [2], [3, 4]], [[1, 2], [3], [4, 5, 6]], [[[1], [2, 3]]]):
            with self.assertRaisesRegex(ValueError, "differ in length"):
                tfs.from_files(self.stream({"v": uneven}), at("v", 0))

    def test_a_stream_that_is_cut_short(self):
        path = self.stream({"v": range(4)})
        os.truncate(path, path.stat().st_size - 8)
        with self.assertRaisesRegex(ValueError, "end mark.* 4 rows"):
            tfs.from_files(path, at("v", 0))
        os.truncate(path, path.stat().st_size - 1)
        with self.assertRaisesRegex(ValueError, "cut short"):
            tfs.from_files(path, at("v", 0))

    def test_two_streams_in_one_file(self):
        path = self.stream({"v": range(4)})
        path.write_bytes(2 * path.read_bytes())
        with self.assertRaisesRegex(ValueError, "follow the end of its first stream"):
            tfs.from_files(path, at("v", 0))


class WavTest(KindsTestCase):
    def test_a_stereo_file_with_no_samples(self):
        sound = np.arange(18, dtype=np.int16).reshape(9, 2)
        self.assert_rows([self.wav(sound[:0]), self.wav(sound)], sound)

    def test_a_header_with_no_length(self):
        sound = np.arange(18, dtype=np.int16).reshape(9, 2)
        content = bytearray(self.wav(sound).read_bytes())
        for riff, data in [(0, 0), (36, 0), (2**32 - 1,) * 2, (0x7FFFF024, 0x7FFFF000)]:
            struct.pack_into("<I", content, 4, riff)
            struct.pack_into("<I", content, 40, data)
            (path := self.new_path(".wav")).write_bytes(content)
            self.assert_rows(path, sound)

    def test_other_chunks_are_no_samples(self):
        for rows in (0, 9):
            sound = np.arange(2 * rows, dtype=np.int16).reshape(rows, 2)
            plain, note = self.wav(sound).read_bytes(), b"note\3\0\0\0abc\0"
            content = plain[8:36] + note + plain[36:] + note
            path = self.new_path(".wav")
            path.write_bytes(b"RIFF" + struct.pack("<I", len(content)) + content)
            self.assertEqual(read(tfs.from_files(path, at(..., 0))), sound.tolist())

    def test_extensible_and_64_bit_headers(self):
        sound = np.arange(27, dtype=np.int16).reshape(9, 3)
        for kind in ("WAVEX", "RF64"):
            soundfile.write(path := self.new_path(".wav"), sound, 8000, format=kind)
            self.assert_rows(path, sound)

    def test_rows_are_those_of_scipy(self):
        for dtype in ("u1", "i2", "i4", "f4", "f8"):
            for shape in [(9,), (9, 2)]:
                path = self.wav(np.arange(np.prod(shape), dtype=dtype).reshape(shape))
                self.assert_rows(path, scipy.io.wavfile.read(path)[1])

    def test_empty_damaged_and_unlike_files(self):
        sound = np.arange(9, dtype=np.int16)
        whole, empty, other = (
            self.wav(sound),
            self.wav(sound[:0]),
            self.wav(sound, 44100),
        )
        self.assertLen(tfs.from_files([empty, whole], at(..., 0)), 9)
        for files in ([whole, other], {"a": whole, "b": other}):
            with self.assertRaisesRegex(
                ValueError, f"{other} has 44100 .* {whole} has 8000"
            ):
                tfs.from_files(files, at(..., 0))
        for size in (50, 30, 12):
            os.truncate(whole, size)
            with self.assertRaisesRegex(
                ValueError, f"{whole} is a WAV file that cannot"
            ):
                tfs.from_files(whole, at(..., 0))

    def test_a_missing_library_is_named_with_its_install_command(self):
        wav, arrow = self.wav(np.zeros(9, np.int16)), self.stream({"v": [1]})
        for module, call in [
            ("scipy.io.wavfile", lambda: tfs.from_files(wav, at(..., 0))),
            ("pyarrow", lambda: tfs.from_files(arrow, at(..., 0))),
            ("duckdb", lambda: tfs.convert_to_arrow(arrow, self.new_path(""))),
        ]:
            with (
                mock.patch.dict(sys.modules, {module: None}),
                self.assertRaisesRegex(
                    ImportError, rf'{module}.*pip install "\.\[files\]"'
                ),
            ):
                call()


@pytest.mark.sanitized
class EveryKindTest(KindsTestCase):
    def kinds(self, rows):
        yield self.wav(rows), ...
        yield self.stream({"v": pa.array(list(rows))}), "v"
        yield self.npy(np.asfortranarray(rows)), ...

    def test_the_methods_of_a_table(self):
        rows = np.arange(40, dtype=np.int16).reshape(20, 2)
        for path, field in self.kinds(rows):
            select = at(field, range(3))
            windows = tfs.from_files(path, select, shift=2, cover=True)
            table = tfs.from_table(rows, at(..., range(3)), shift=2, cover=True)
            for method in (
                lambda w: w.where(rows=rows[:, 0] != 8).last(3).sample(5),
                lambda w: (
                    w.shuffled(1, every=2).endless().part(index=1, count=2).take(7)
                ),
                lambda w: w.lanes(2),
            ):
                self.assertEqual(read(method(windows)), read(method(table)))
            found = windows.stitch(windows.batch(4), range(3), reduce="mean")
            self.assertAllEqual(found, rows)

    def test_another_header_is_noticed(self):
        rows = np.zeros((4, 4), np.int32)
        pairs = zip(self.kinds(rows), self.kinds(rows.view(np.float32)), strict=True)
        for (path, field), (other, _) in pairs:
            windows = tfs.from_files(path, at(field, 0))
            if path.suffix == ".wav":
                other = self.wav(rows, 16000)
            if other.stat().st_size != path.stat().st_size:
                other = self.stream({"w": pa.array(list(rows))})
            other.replace(path)
            with self.assertRaisesRegex(
                tf.errors.FailedPreconditionError, "another header"
            ):
                read(windows)


@pytest.mark.sanitized
class PerFileTest(KindsTestCase):
    def setUp(self):
        super().setUp()
        self.files = [
            self.arrow({"t": np.array(t, int)}) for t in ([0, 1, 5, 6], [], [3, 4])
        ]
        self.values = {
            "who": ["Ada" * 20, "nobody", "Bo"],
            "age": (36, 0, 7),
            "place": np.arange(6.0).reshape(3, 2),
        }

    def windows(self, select, **arguments):
        return tfs.from_files(self.files, select, per_file=self.values, **arguments)

    def test_each_window_has_the_values_of_its_file(self):
        select = (
            at(..., [-1, 0], pad=-1),
            static("who"),
            static("place"),
            static(["age", "age"]),
        )
        first, last = (b"Ada" * 20, [0, 1], [36, 36]), (b"Bo", [4, 5], [7, 7])
        pairs = [[-1, 0], [0, 1], [-1, 5], [5, 6], [-1, 3], [3, 4]]
        expected = [
            ({"t": p}, *(first if i < 4 else last)) for i, p in enumerate(pairs)
        ]
        for limit in ("max_gap", "lookback"):
            windows = self.windows(select, time="t", **{limit: 1})
            self.assertEqual(read(windows), expected)
            self.assertCountEqual(read(windows.shuffled().batch(4).unbatch()), expected)
        plain = with_options(self.windows(static("age")), optimize=False)
        next(iterator := iter(plain))
        self.assertEqual(
            read(saved_state.restore(plain, saved_state.save(iterator))),
            [36] * 3 + [7] * 2,
        )

    def test_they_are_no_rows(self):
        windows = self.windows((at("t", 1), static("age")), dropna=True)
        self.assertEqual(
            windows.where(rows=np.arange(6) > 0).positions().tolist(), [0, 1, 2, 4]
        )

    def test_mistakes(self):
        for error, cause, select, per_file in [
            (ValueError, "'t', which is a column too", at("t", 0), {"t": [1, 2, 3]}),
            (ValueError, "each of the 3 tables, got 2", at("t", 0), {"a": [1, 2]}),
            (ValueError, "no value in row 1", static("a"), {"a": ["x", None, "y"]}),
            (ValueError, "differ in shape", static("a"), {"a": [[1], [1], [1, 2]]}),
            (ValueError, "no field 'a'.*use `static`", at("a", 0), {"a": [1, 2, 3]}),
            (
                ValueError,
                "no field 't'.*only the values",
                static("t"),
                {"a": [1, 2, 3]},
            ),
            (ValueError, "a value of `per_file`", static("t"), None),
            (TypeError, "needs a list of values", at("t", 0), {"a": "xyz"}),
            (TypeError, "must be a dict", at("t", 0), [1, 2, 3]),
        ]:
            with self.assertRaisesRegex(error, cause):
                tfs.from_files(self.files, select, per_file=per_file)
