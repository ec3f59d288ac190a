"""The files that one call of an op reads."""

import os
import uuid

import numpy as np
import tensorflow as tf

from tf_sliding._data.files.stored import File
from tf_sliding._runtime import op_inputs


def new_id() -> str:
    """Returns a `file_set_id` for the files of one call of a public function."""
    return uuid.uuid4().hex


class FileList:
    """Numbers files in the order in which they are first used."""

    def __init__(self) -> None:
        self._numbers: dict[File, int] = {}

    def number_of(self, file: File) -> int:
        """Returns the number of a file, which it adds if it is new."""
        return self._numbers.setdefault(file, len(self._numbers))

    def inputs(self) -> list[tf.Tensor]:
        """Returns the op's `file_paths`, `file_sizes` and `file_checksums`."""
        checksums = [
            number
            for file, index in self._numbers.items()
            for checksum in file.checksums
            for number in (index, *checksum)
        ]
        return op_inputs.as_tensors(
            [
                np.array([os.fsencode(file.path) for file in self._numbers], object),
                np.array([file.size for file in self._numbers], np.int64),
                np.array(checksums, np.int64),
            ]
        )
