"""Names the format of a file that cannot be mapped, and says how to convert it."""

import pathlib

# Enough to reach every signature below.
BEGINNING_BYTES = 1024

CONVERT = "tfs.convert_to_arrow(path, 'new.arrow')"
JOIN = (
    "To join and sort Parquet, CSV or Arrow files, convert them all at once, with "
    "`tfs.convert_to_arrow(paths, 'new.arrow', key=key, time=time)`."
)
RECIPE = 'To convert it, see "Other formats and types" in docs/files.md.'
PATCHES = "`patches` reads it where it lies, once it is opened"
_NETCDF = f"{PATCHES}. xarray also unpacks NetCDF's values: xarray.open_dataset(path)"
_RESAVE = "Read it with its own library, and save the values as an .npy file."

# Each format has a cure, and signatures with the positions at which they lie.
_FORMATS = {
    "Parquet": (f"{JOIN} Convert it: {CONVERT}", [(0, b"PAR1")]),
    "Feather version 1": (RECIPE, [(0, b"FEA1")]),
    "an .npz or another archive": (RECIPE, [(0, b"PK\3\4")]),
    "compressed with gzip": (RECIPE, [(0, b"\x1f\x8b\x08")]),
    # The second is as MATLAB writes it.
    "an HDF5 or NetCDF file": (
        f"{_NETCDF}. For other HDF5 files: h5py.File(path)[name]",
        [(0, b"\x89HDF"), (512, b"\x89HDF")],
    ),
    "a NIfTI volume": (RECIPE, [(344, b"n+1\0"), (4, b"n+2\0")]),
    "compressed": (_RESAVE, [(0, b"BZh"), (0, b"\xfd7zXZ"), (0, b"\x28\xb5\x2f\xfd")]),
    "encoded audio": (
        _RESAVE,
        [(0, b"fLaC"), (0, b"OggS"), (0, b"ID3\3"), (0, b"ID3\4"), (8, b"AIF")],
    ),
    "an image": (_RESAVE, [(0, b"\x89PNG"), (0, b"\xff\xd8\xff"), (128, b"DICM")]),
    "a TIFF image": (_RESAVE, [(0, b"II*\0"), (0, b"MM\0*")]),
    "a video": (_RESAVE, [(4, b"ftyp"), (8, b"AVI "), (0, b"\x1a\x45\xdf\xa3")]),
    "a NetCDF file": (_NETCDF, [(0, b"CDF\1"), (0, b"CDF\2"), (0, b"CDF\5")]),
    "a MATLAB file": (_RESAVE, [(0, b"MATLAB")]),
    "a pickle": (_RESAVE, [(0, b"\x80\4\x95"), (0, b"\x80\5\x95")]),
    "an SQLite database": (_RESAVE, [(0, b"SQLite format")]),
}


def refusal(path: pathlib.Path, beginning: bytes) -> ValueError:
    """Returns the error for a file that is no `.npy`, WAV or Arrow file."""
    if not beginning:
        return ValueError(
            f"{path} is empty, with not even a header. Write it again, or leave it out."
        )
    for kind, (cure, signatures) in _FORMATS.items():
        if any(beginning.startswith(each, position) for position, each in signatures):
            return ValueError(f"{path} is {kind}, and cannot be mapped. {cure}")
    if all(byte >= ord(" ") or byte in b"\t\r\n" for byte in beginning):
        return ValueError(
            f"{path} looks like text, and cannot be mapped. If it is meant as raw "
            "bytes, pass np.memmap(path, 'uint8', 'r'). "
            f"{JOIN} If it is CSV, convert it: {CONVERT}"
        )
    return ValueError(
        f"{path} is not an .npy, WAV or Arrow file: it begins with "
        f"{beginning[:8]!r}. If it has a header, read it with its own library. Only if "
        "it is raw binary, with nothing but values, give its type: "
        "np.memmap(path, dtype, 'r')"
    )
