"""Patches of arrays that real libraries store, and `stitch` into such arrays."""

import functools
import http.server
import importlib.util
import os
import threading
from unittest import mock

import dask.array
import h5py
import numpy as np
import xarray
import zarr
from absl.testing import parameterized

import tf_sliding as tfs
from support import stores
from support.files import FilesTestCase
from support.processes import only_on_linux, run_child
from support.stores import CHUNKS, DIMS

WHOLE = np.arange(40 * 32 * 24, dtype=np.float32).reshape(40, 32, 24) / 2
HOLED = np.where(WHOLE % 97 == 50, np.nan, WHOLE)  # Its first value is no hole.
SIZE, SHIFT = (4, 8, 8), (3, 6, 8)
SMALL = WHOLE.nbytes * 3 // 4


def of_a_loop(values):
    views = np.lib.stride_tricks.sliding_window_view(values, SIZE)
    return views[tuple(slice(None, None, n) for n in SHIFT)].reshape(-1, *SIZE)


def joined(patches):
    return np.concatenate(list(patches.numpy_batches(50)))


class StoresTestCase(FilesTestCase, parameterized.TestCase):
    def assert_patches(self, array, values):
        expected = of_a_loop(values)
        for memory in (SMALL, "1MiB"):
            patches = tfs.patches(array, SIZE, shift=SHIFT, memory=memory)
            self.assertAllEqual(joined(patches), expected)
        patches = tfs.patches(array, SIZE, shift=SHIFT, memory=SMALL)
        found = np.concatenate(list(patches.shuffled().batch(50)))
        order = np.nanmax(found, axis=(1, 2, 3)).argsort()
        self.assertAllEqual(found[order], expected)
        self.assertNotAllEqual(order, range(len(order)))


class ReadingTest(StoresTestCase):
    @parameterized.named_parameters(
        ("zarr", stores.in_zarr, HOLED, {}),
        ("zarr_2", stores.in_zarr, WHOLE, {"zarr_format": 2}),
        ("zarr_in_shards", stores.in_zarr, WHOLE, {"shards": (16, 32, 32)}),
        ("hdf5", stores.in_hdf5, WHOLE, {"chunks": CHUNKS, "compression": "gzip"}),
        ("big_endian_hdf5_with_no_chunks", stores.in_hdf5, WHOLE, {"dtype": ">f4"}),
        ("packed_netcdf", stores.in_netcdf, HOLED, {}),
        ("xarray", stores.in_xarray, HOLED, {}),
        ("xarray_over_dask", stores.in_xarray, HOLED, {"chunks": {}}),
        ("scaled_nifti", stores.in_nifti, WHOLE, {}),
    )
    def test_a_patch_holds_what_slicing_gives(self, store, values, arguments):
        self.assert_patches(store(self.new_path(""), values, **arguments), values)

    def test_a_dataset_by_its_dimensions_with_lazy_flags(self):
        grid = xarray.Dataset(
            {"v": (DIMS, WHOLE), "is_sea": (("lon", "lat"), WHOLE[0].T < 200)}
        )
        grid.chunk(time=8, lat=16).to_zarr(
            path := self.new_path(""), consolidated=False
        )
        stored = xarray.open_zarr(path, consolidated=False)
        size, shift = (dict(zip(DIMS, each, strict=True)) for each in (SIZE, SHIFT))
        patches = tfs.patches(stored, size, shift=shift, memory=SMALL)
        (found,) = patches.where(all=stored["is_sea"]).numpy_batches(999)
        is_sea = of_a_loop(np.broadcast_to(WHOLE[0] < 200, WHOLE.shape))
        self.assertAllEqual(found["v"], of_a_loop(WHOLE)[is_sea.all(axis=(1, 2, 3))])
        self.assertTrue(found["is_sea"].all())

    @only_on_linux
    def test_an_array_of_twenty_times_the_memory_under_a_cap(self):
        found = run_child("large_store.py", self.new_path(""))
        self.assertEqual(found["counts"], [found["patches"]] * 2)
        self.assertLess(found["growth"], 1.25 * found["memory"] + 200 * 2**20)


class Recording:
    """A stored array that notes the shapes which are written to it."""

    def __init__(self, array):
        self.shape, self.dtype, self.chunks = array.shape, array.dtype, array.chunks
        self.array, self.shapes = array, []

    def __setitem__(self, box, values):
        self.shapes.append(values.shape)
        self.array[box] = values


class StitchingTest(StoresTestCase):
    def new_zarr(self, shape=WHOLE.shape, chunks=(7, 16, 16), dtype="f4"):
        path = self.new_path("")
        return zarr.create_array(path, shape=shape, chunks=chunks, dtype=dtype)

    def stitch(self, items, out, size=SIZE, shift=SHIFT):
        tiles = tfs.patches(items, size, shift=shift, cover=True, memory=SMALL)
        return tiles.stitch(tiles.numpy_batches(9), out=out)

    def test_from_a_store_into_zarr_and_hdf5(self):
        file = self.enterContext(h5py.File(self.new_path(".h5"), "w"))
        source = file.create_dataset("source", data=WHOLE, chunks=CHUNKS)
        for out in (
            self.new_zarr(),
            file.create_dataset("chunked", WHOLE.shape, "f4", compression="gzip"),
            file.create_dataset("plain", WHOLE.shape, "f4"),
        ):
            self.assertIs(self.stitch(source, out), out)
            self.assertAllEqual(out[...], WHOLE)

    def test_each_chunk_is_written_once(self):
        # Small totals, so that the lines are finished a few at a time.
        self.enterContext(mock.patch("tf_sliding._data.columns.column.BLOCK_ROWS", 64))
        for size, shapes in [
            (SIZE, [(7, 32, 24)] * 5 + [(5, 32, 24)]),
            ((None, 3, 8), [(40, 16, 24)] * 2),
        ]:
            self.stitch(WHOLE, out := Recording(self.new_zarr()), size, 2)
            self.assertEqual(out.shapes, shapes)
            self.assertAllEqual(out.array[...], WHOLE)

    def test_chunks_too_thick_to_hold_are_written_in_parts(self):
        out = Recording(self.new_zarr(chunks=(40, 16, 16)))
        with mock.patch(
            "tf_sliding._patches.stored_out._MOST_BYTES", WHOLE.nbytes // 4
        ):
            self.stitch(WHOLE, out)
        self.assertEqual(out.shapes, [(10, 32, 24)] * 4)
        self.assertAllEqual(out.array[...], WHOLE)

    def test_a_source_is_refused_by_any_handle(self):
        group = self.new_path("")
        xarray.Dataset({"v": (DIMS, WHOLE), "w": (DIMS, 0 * WHOLE)}).to_zarr(
            group, consolidated=False, encoding={"v": {"chunks": CHUNKS}}
        )
        labelled = xarray.open_zarr(group, consolidated=False)
        array = zarr.open_array(group / "v")
        file = self.enterContext(h5py.File(self.new_path(".h5"), "w"))
        file["link"] = file.create_dataset("v", data=WHOLE, chunks=CHUNKS)
        for source, out in [
            (array, array),
            (array, zarr.open_array(os.path.relpath(group / "v"))),
            (labelled["v"], array),
            (labelled[["v"]], array),
            (xarray.open_zarr(group, consolidated=False, chunks=None)["v"], array),
            (dask.array.from_zarr(array) + 1, array),
            (file["v"], file["link"]),
            ([WHOLE, WHOLE], [array, zarr.open_array(group / "v")]),
        ]:
            for memory in (SMALL, "1GiB"):
                tiles = tfs.patches(source, SIZE, shift=4, memory=memory)
                with self.assertRaisesRegex(ValueError, "would be destroyed"):
                    tiles.stitch(np.ones(len(tiles), "f4"), out=out)
        beside = self.stitch(labelled["v"], zarr.open_array(group / "w"))
        self.assertAllEqual(beside[...], WHOLE)

    def test_an_out_that_does_not_fit(self):
        with self.assertRaisesRegex(ValueError, "float32 of shape.*`out` is int8"):
            self.stitch(WHOLE, self.new_zarr(dtype="i1"))
        for out in (dask.array.zeros_like(WHOLE), xarray.DataArray(0 * WHOLE)):
            with self.assertRaisesRegex(TypeError, "NumPy, Zarr or h5py"):
                self.stitch(WHOLE, out)


class OtherStoresTest(StoresTestCase):
    def require(self, name):
        if not importlib.util.find_spec(name):
            self.skipTest(f"{name} is not installed: run `nox -s stores`.")
        return importlib.import_module(name)

    def test_tensorstore(self):
        tensorstore = self.require("tensorstore")
        stores.in_zarr(path := self.new_path(""), HOLED)
        spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}
        self.assert_patches(tensorstore.open(spec).result(), HOLED)

    def test_zarr_over_http(self):
        self.require("aiohttp")
        stores.in_zarr(path := self.new_path(""), WHOLE)
        is_down = threading.Event()

        class Handler(http.server.SimpleHTTPRequestHandler):
            def do_GET(self):
                return self.send_error(503) if is_down.is_set() else super().do_GET()

            def log_message(self, *arguments):
                pass

        class Server(http.server.ThreadingHTTPServer):
            request_queue_size = 64  # Zarr asks for many chunks at once.

        handler = functools.partial(Handler, directory=path)
        server = self.enterContext(Server(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        array = zarr.open_array(f"http://127.0.0.1:{server.server_port}", mode="r")
        self.assert_patches(array, WHOLE)

        patches = tfs.patches(array, SIZE, shift=SHIFT, memory=SMALL)
        is_down.set()
        with self.assertRaisesRegex(Exception, "503"):
            joined(patches)
