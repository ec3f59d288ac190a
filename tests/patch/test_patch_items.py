"""Items that are sounds, masked arrays or xarray's objects."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy.io import wavfile

import tf_sliding as tfs
from support.elements import read
from support.files import FilesTestCase

CUBE = np.arange(36.0).reshape(4, 3, 3)
HOURS = pd.date_range("2024", periods=4, freq="h")
SIZE = {"time": 2, "lat": 2, "lon": 3}


class ItemsTest(FilesTestCase):
    def test_wav_files(self):
        samples = np.arange(10, dtype=np.int16).reshape(5, 2)
        paths = [self.new_path(".wav") for _ in range(3)]
        for path, length, rate in zip(paths, (5, 0, 5), (8000, 8000, 16), strict=True):
            wavfile.write(path, rate, samples[:length])
        self.assertAllEqual(
            read(tfs.patches(paths[:2], 4, pad=0)), [samples[:4], samples[1:]]
        )
        with self.assertRaisesRegex(ValueError, "16 samples a second"):
            tfs.patches(paths, 4, pad=0)

    def test_masked_floats_become_nan(self):
        masked = np.ma.masked_equal([1.0, -32767], -32767)

        class Variable:  # As netCDF4 has it.
            def __array__(self, dtype=None, copy=None):
                return masked

        for item in (masked, Variable()):
            self.assertAllEqual(read(tfs.patches(item, 2)), [[1, np.nan]])
        self.assertEqual(read(tfs.patches(np.ma.masked_equal([1, 2], 0), 2)), [[1, 2]])

    def test_a_tuple_of_dicts_is_a_list(self):
        self.assertLen(tfs.patches(({"x": CUBE}, {"x": CUBE}), 4), 2)

    def test_a_field_is_constant_in_all_items_or_in_none(self):
        items = [{"x": CUBE, "y": CUBE}, {"x": CUBE, "y": CUBE[:1]}]
        with self.assertRaisesRegex(ValueError, r"'y' of item 1 has shape \(1, 3, 3\)"):
            tfs.patches(items, 2)


class XarrayTest(FilesTestCase):
    def setUp(self):
        super().setUp()
        self.xr = pytest.importorskip("xarray")
        self.grid = self.xr.DataArray(
            CUBE, {"time": HOURS, "lat": [30, 20, 10], "lon": [0, 1, 5]}
        )

    def test_variables_are_aligned_by_name(self):
        grid = self.grid
        land = grid.isel(time=0, drop=True)
        dataset = self.xr.Dataset({"u": grid, "v": grid.T, "land": land.T, "run": 7})
        plain = {"u": CUBE, "v": CUBE, "land": CUBE[:1], "run": 7}
        found = tfs.patches(dataset, SIZE, shift={"time": 2}, margin={"lon": 1}, pad=0)
        expected = tfs.patches(
            plain, (2, 2, 3), shift=(2, 1, 1), margin=(0, 0, 1), pad=0
        )
        self.assertEqual(read(found), read(expected))
        self.assertEqual(found.element_spec["land"].shape, (1, 2, 5))

    def test_the_other_dimensions_follow_those_of_the_first_item(self):
        found = tfs.patches([self.grid, self.grid.T], {"lon": 3})
        self.assertAllEqual(read(found), [CUBE.transpose(2, 0, 1)] * 2)

    def test_flags_are_aligned_by_name(self):
        flags = self.grid.isel(time=0, drop=True) == 7
        for size in (SIZE, (2, 2, 3)):
            patches = tfs.patches(self.grid, size)
            self.assertAllEqual(
                patches.where(centers=flags.T).positions(),
                [[0, time, 1, 0] for time in range(3)],
            )
        with self.assertRaisesRegex(ValueError, "item 0 and its `centers` differ"):
            patches.where(centers=flags.sortby("lat"))
        with self.assertRaisesRegex(ValueError, r"dimensions \('y', 'lon'\)"):
            patches.where(centers=flags.rename(lat="y"))

    def test_a_mapped_array_stays_in_its_file(self):
        mapped = self.grid.copy(data=np.load(path := self.npy(CUBE), "r"))
        patches = tfs.patches(mapped.T, SIZE)
        np.save(path, CUBE[:1])
        with self.assertRaisesRegex(tf.errors.FailedPreconditionError, path.name):
            read(patches)

    def test_refusals(self):
        grid = self.grid
        for item, arguments, cause in [
            ([grid, grid.T], {"size": (2, 2)}, r"item 1 has the dimensions \('lon'"),
            ({"u": grid, "v": grid.sortby("lat")}, {}, "fields of item 0 differ.*lat"),
            (grid, {"size": {"x": 2}}, r"names \['x'\].*\['lat', 'lon', 'time'\]"),
            (CUBE, {}, r"item 0 are \[\]"),
            (grid, {"shift": {"x": 2}}, "`shift` names 'x'"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                tfs.patches(item, **{"size": SIZE} | arguments)

    def assert_only_a_hole_is_refused(self, times):
        item = self.xr.DataArray(np.arange(len(times)), {"time": times})
        self.assertLen(tfs.patches(item, 2), len(times) - 1)
        holed = item.drop_isel(time=2)
        self.assertLen(tfs.patches(holed, 1), len(times) - 1)
        for arguments in ({"size": 2}, {"size": 1, "margin": 1, "pad": 0}):
            with self.assertRaisesRegex(ValueError, r"not equal.*\[:2, 2:\]"):
                tfs.patches(holed, **arguments)

    def test_steps_of_time(self):
        for times in (
            HOURS,
            HOURS[::-1],
            HOURS - HOURS[0],
            pd.date_range("2024", periods=5, freq="MS"),
            pd.date_range("2024-03-29", periods=5, tz="Europe/Berlin"),
        ):
            self.assert_only_a_hole_is_refused(times)

    def test_steps_in_a_climate_models_calendar(self):
        pytest.importorskip("cftime")
        for step in ("D", "MS"):
            self.assert_only_a_hole_is_refused(
                self.xr.date_range(
                    "2024-02-27", periods=5, freq=step, calendar="noleap"
                )
            )
