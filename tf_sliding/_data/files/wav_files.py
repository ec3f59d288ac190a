"""The samples of a WAV file, whose format SciPy reads."""

import io
import math
import mmap
import pathlib
import struct
from collections.abc import Iterable
from typing import Any

from tf_sliding._data.files import foreign, numpy_files
from tf_sliding._runtime import optional


def from_wav(path: pathlib.Path, field: tuple[Any, ...]) -> Any:
    """Returns the file's one field."""
    wavfile = optional.require("scipy.io.wavfile", "A WAV file")
    file = numpy_files.map_file(path)
    try:
        chunk, size = _find_samples(file)
        # SciPy cannot map a file with no samples or no length, so it gets no samples.
        content = b"WAVEfmt " + struct.pack("<I", len(chunk)) + chunk + b"data\0\0\0\0"
        rate, no_rows = wavfile.read(
            io.BytesIO(b"RIFF" + struct.pack("<I", len(content)) + content)
        )
        (row_bytes,) = struct.unpack_from("<H", chunk, 12)
        if row_bytes != no_rows.itemsize * math.prod(no_rows.shape[1:]):
            raise ValueError("Its samples are of another width")
    except (ValueError, struct.error, ZeroDivisionError) as error:
        raise ValueError(
            f"{path} is a WAV file that cannot be mapped: {str(error).rstrip('.')}. "
            "Only plain samples of 8, 16, 32 or 64 bits can, and only if the file is "
            f"whole. {foreign.RECIPE}"
        ) from error
    shape = (size // row_bytes, *no_rows.shape[1:])
    stored = numpy_files.after_header(path, file, shape, no_rows.dtype, field)
    stored.sample_rate = rate
    return stored


def check_rates(fields: Iterable[Any]) -> None:
    """Refuses fields with a `file` and a `sample_rate`, unless the rates agree."""
    sounds = [field for field in fields if field.sample_rate]
    for sound in sounds:
        if sound.sample_rate != sounds[0].sample_rate:
            raise ValueError(
                f"{sound.file.path} has {sound.sample_rate} samples a second, but "
                f"{sounds[0].file.path} has {sounds[0].sample_rate}. Resample them "
                "to one rate."
            )


def _find_samples(file: mmap.mmap) -> tuple[bytes, int]:
    """Goes to the first sample. Returns the format chunk, and the samples' bytes."""
    kind, riff_bytes = struct.unpack("<4sI4x", file.read(12))
    if kind == b"RIFX":
        raise ValueError("Its samples are big-endian")
    chunks = {}
    while (header := struct.unpack("<4sI", file.read(8)))[0] != b"data":
        name, size = header
        chunks[name] = file.read(size + size % 2)[:size]
    size, rest = header[1], len(file) - file.tell()
    if kind == b"RF64":
        riff_bytes, size = struct.unpack_from("<QQ", chunks.get(b"ds64", b""))
    # A writer to a pipe cannot go back, so it leaves 0, or a number near a limit.
    is_near_limit = size == 2**32 - 1 or 2**31 - 2**16 <= size <= 2**31
    if (size == 0 or is_near_limit) and riff_bytes + 8 != len(file):
        size = rest
    if size > rest:
        raise ValueError(f"It is cut short, with {rest} of {size} bytes of samples")
    return chunks.get(b"fmt ", b""), size
