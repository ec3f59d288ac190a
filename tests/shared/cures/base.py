"""Draws a message, and reads the code that it suggests."""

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
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import soundfile
import tensorflow as tf

import tf_sliding as tfs
from support import ROOT
from support.elements import read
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
SECTION = "Other formats and types"
_TEXT = (ROOT / "docs/files.md").read_text().split(f"## {SECTION}")[1].split("\n## ")[0]
RECIPES = dict(re.findall(r"^\| (.*?) \| `(.*)` \|$", _TEXT, re.M))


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


class Cures(FilesTestCase):
    """What a case is given. `messages` gathers the messages and recipes that it met."""

    def drawn_by(self, cause, call, *arguments, **keywords):
        """Returns the error or the warning of a call, or of reading its result."""
        with (
            self.assertRaisesRegex(
                (TypeError, ValueError, RuntimeError, UserWarning, tf.errors.OpError),
                cause,
            ) as caught,
            warnings.catch_warnings(action="error", category=UserWarning),
        ):
            read(call(*arguments, **keywords))
        self.messages.append(str(caught.exception))
        return self.messages[-1]

    def assert_gives(self, expected, call, *arguments, **keywords):
        with warnings.catch_warnings(action="error", category=UserWarning):
            self.assertAllEqual(read(call(*arguments, **keywords)), expected)

    def assert_converts(self, files, cause, expected, field=..., recipe=None, **names):
        """Runs a recipe, or the line that ends the message, and reads the new file."""
        message = self.drawn_by(cause, tfs.from_files, files, at(field, 0))
        if recipe:
            self.run_recipe(recipe, message, path=files, **names)
        else:
            value_of(last_code(message), path=files, **names)
        (converted,) = self.folder.glob("new.*")
        self.assert_gives(expected, tfs.from_files, converted, at(field, 0), time=False)
        converted.unlink()

    def run_recipe(self, words, message, **names):
        """Runs the manual's recipe whose title has `words`. Returns its variables."""
        self.assertIn(f'"{SECTION}" in docs/files.md', message)
        (code,) = [code for title, code in RECIPES.items() if words in title]
        self.messages.append(code)
        exec(
            _TEXT.split("```")[1].removeprefix("python") + code,
            names := MODULES | names,
        )
        return names

    def written(self, write, suffix=""):
        write(path := self.new_path(suffix))
        return path
