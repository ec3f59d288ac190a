"""The samples of a WAV file, whose header SciPy reads."""

import pathlib
import struct
import warnings
from typing import Any

from tf_sliding import _optional
from tf_sliding._files import numpy_files

_REWRITE = "soundfile.write('new.wav', *soundfile.read(path), subtype='FLOAT')"


def from_wav(path: pathlib.Path, field: tuple[Any, ...]) -> Any:
    """Returns the file's one field."""
    wavfile = _optional.require("scipy.io.wavfile", "A WAV file")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Chunk \(non-data\) not understood")
            rate, samples = wavfile.read(path, mmap=True)
        if not samples.dtype.isnative:
            raise ValueError("Its samples are big-endian.")
    except (ValueError, struct.error, UnboundLocalError) as error:
        raise ValueError(
            f"{path} is a WAV file that cannot be mapped: {str(error).rstrip('.')}. "
            "Only plain samples of 8, 16, 32 or 64 bits can. Unless the file is "
            f"damaged, write it again as floats from -1 to 1: {_REWRITE}"
        ) from error
    stored = numpy_files.after_header(
        path, samples.offset, samples.shape, samples.dtype, field
    )
    stored.sample_rate = rate
    return stored
