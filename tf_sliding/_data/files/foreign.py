"""Names the format of a file that cannot be mapped, and says how to convert it."""

import pathlib

# Enough to reach every signature below.
BEGINNING_BYTES = 1024

WRITE_ARROW = (
    "pyarrow.feather.write_feather({}, 'new.arrow', compression='uncompressed')"
)

CONVERT = "tfs.convert_to_arrow(path, 'new.arrow')"
JOIN = (
    "To join and sort Parquet, CSV or Arrow files, convert them all at once, with "
    "`tfs.convert_to_arrow(paths, 'new.arrow', key=key, time=time)`."
)

_HDF5 = ("an HDF5 file", "np.save('new.npy', h5py.File(path)[name][()])")
_NIFTI = (
    "a NIfTI volume",
    "np.save('new.npy', nibabel.load(path).get_fdata())",
)
# By where its signature lies and what it is: a format, and the line that converts it.
_FORMATS: dict[tuple[int, bytes], tuple[str, str | None]] = {
    (0, b"PAR1"): ("Parquet", CONVERT),
    (0, b"FEA1"): (
        "Feather version 1",
        WRITE_ARROW.format("pyarrow.feather.read_table(path)"),
    ),
    (0, b"PK\3\4"): (
        "an .npz or another archive",
        "np.save('new.npy', np.load(path)[name])",
    ),
    (0, b"\x1f\x8b\x08"): (
        "compressed with gzip",
        "with open('new.bin', 'wb') as new: shutil.copyfileobj(gzip.open(path), new)",
    ),
    (0, b"\x89HDF"): _HDF5,
    (512, b"\x89HDF"): _HDF5,  # As MATLAB writes it.
    (344, b"n+1\0"): _NIFTI,
    (4, b"n+2\0"): _NIFTI,
}
# Formats that have no one line, with their signatures.
_OTHERS = {
    "compressed": [(0, b"BZh"), (0, b"\xfd7zXZ"), (0, b"\x28\xb5\x2f\xfd")],
    "encoded audio": [
        (0, b"fLaC"),
        (0, b"OggS"),
        (0, b"ID3\3"),
        (0, b"ID3\4"),
        (8, b"AIF"),
    ],
    "an image": [(0, b"\x89PNG"), (0, b"\xff\xd8\xff"), (128, b"DICM")],
    "a TIFF image": [(0, b"II*\0"), (0, b"MM\0*")],
    "a video": [(4, b"ftyp"), (8, b"AVI "), (0, b"\x1a\x45\xdf\xa3")],
    "a netCDF file": [(0, b"CDF\1"), (0, b"CDF\2"), (0, b"CDF\5")],
    "a MATLAB file": [(0, b"MATLAB")],
    "a pickle": [(0, b"\x80\4\x95"), (0, b"\x80\5\x95")],
    "an SQLite database": [(0, b"SQLite format")],
}
_FORMATS |= {each: (kind, None) for kind, some in _OTHERS.items() for each in some}


def refusal(path: pathlib.Path, beginning: bytes) -> ValueError:
    """Returns the error for a file that is no `.npy`, WAV or Arrow file."""
    if not beginning:
        return ValueError(
            f"{path} is empty, with not even a header. Write it again, or leave it out."
        )
    for (position, signature), (kind, line) in _FORMATS.items():
        if beginning.startswith(signature, position):
            cure = "Read it with its own library, and save the values as an .npy file."
            return ValueError(
                f"{path} is {kind}, and cannot be mapped. "
                + (f"{JOIN} " if line == CONVERT else "")
                + (f"Convert it: {line}" if line else cure)
            )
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
