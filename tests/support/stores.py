"""Writes arrays with the real libraries, and opens them as their users do."""

import h5py
import netCDF4
import nibabel
import numpy as np
import xarray
import zarr

CHUNKS = (8, 16, 16)
DIMS = ("time", "lat", "lon")


def in_zarr(path, values, **arguments):
    zarr.create_array(path, data=values, chunks=CHUNKS, **arguments)
    return zarr.open_array(path, mode="r")


def in_hdf5(path, values, **arguments):
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=values, **arguments)
    return h5py.File(path)["v"]


def in_netcdf(path, values):
    """Packs halves into int16, with a fill value for NaN."""
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip(DIMS, values.shape, strict=True):
            file.createDimension(name, length)
        variable = file.createVariable(
            "v", "i2", DIMS, compression="zlib", chunksizes=CHUNKS, fill_value=-32767
        )
        variable.scale_factor, variable.add_offset = np.float32([0.5, 100])
        variable[:] = np.ma.array(np.nan_to_num(values), mask=np.isnan(values))
    return netCDF4.Dataset(path)["v"]


def in_xarray(path, values, **arguments):
    in_netcdf(path, values).group().close()
    return xarray.open_dataset(path, **arguments)["v"]


def in_nifti(path, values):
    """Stores halves as int16, with a slope."""
    image = nibabel.Nifti1Image((2 * values).astype(np.int16), np.eye(4))
    image.header.set_slope_inter(0.5, 0)
    image.to_filename(path := path.with_suffix(".nii.gz"))
    return nibabel.load(path).dataobj
