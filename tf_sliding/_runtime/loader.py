"""Finds the op library that fits this TensorFlow, and loads it."""

import ctypes
import dataclasses
import functools
import os
import pathlib
import re
import shutil
import struct
import sys
import types

import filelock
import platformdirs
import tensorflow as tf

from tf_sliding._build import compiling, systems

_PACKAGE_DIR = pathlib.Path(__file__).resolve().parents[1]
_BUNDLED_DIR = _PACKAGE_DIR / "_lib"
_STAMP = re.compile(rb"tf_sliding library for TensorFlow ([^\0]+)\0")


class LoadError(RuntimeError):
    """No library that fits could be found, built or loaded."""


@dataclasses.dataclass(frozen=True)
class Library:
    """A library's file, and why it was chosen."""

    path: pathlib.Path
    origin: str


def load() -> None:
    """Registers the ops with TensorFlow.

    Building a dataset does this by itself. Call it in a process that only meets
    the ops in a graph: before `tf.saved_model.load`, and before starting a
    dispatcher or worker of the tf.data service.

    If the package holds no library for the installed TensorFlow, the first call
    compiles one into a per-user cache.

    Raises:
      RuntimeError: If there is no library that fits and none can be compiled.
    """
    ops()


@functools.cache
def ops() -> types.ModuleType:
    """Returns the module of generated op wrappers. Its `__file__` is the library."""
    path = ensure_library().path
    try:
        module: types.ModuleType = tf.load_op_library(str(path))
    except tf.errors.OpError as error:
        raise LoadError(
            f"{path} did not load in TensorFlow {tf.__version__}: {error.message}\n"
            "If it was built on another system, delete it and run: "
            "python -m tf_sliding build"
        ) from error
    module.__file__ = str(path)
    return module


@functools.cache
def functions() -> ctypes.CDLL:
    """Returns the library, for the functions that are no ops."""
    # Not looked for again, as the sources of an editable install may have changed.
    return ctypes.CDLL(ops().__file__)


def find_library() -> Library | None:
    """Returns the library to load, or None if one must be compiled first."""
    if named := os.environ.get("TF_SLIDING_LIBRARY"):
        path = pathlib.Path(named).resolve()
        if misfit := _misfit(path):
            raise LoadError(
                f"TF_SLIDING_LIBRARY names {path}, which {misfit}. Build it again "
                f"for TensorFlow {tf.__version__}, or unset the variable."
            )
        return Library(path, "named by TF_SLIDING_LIBRARY")
    name = compiling.library_name(source_dir())
    for folder, origin in ((_BUNDLED_DIR, "package"), (cache_dir(), "cache")):
        if not _misfit(folder / name):
            return Library(folder / name, f"from the {origin}")
    return None


def ensure_library() -> Library:
    """Returns the library to load, after compiling it if need be."""
    if library := find_library():
        return library
    path = cache_dir() / compiling.library_name(source_dir())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(f"{path}.lock"):
            # Another process may have compiled it while this one waited.
            if _misfit(path):
                _compile_into_cache(path)
    except OSError as error:
        raise LoadError(
            f"tf_sliding must compile its library for TensorFlow {tf.__version__}, "
            f"but cannot write to {path.parent} ({error}). Set TF_SLIDING_CACHE to "
            "a folder that you can write to."
        ) from error
    return Library(path, "from the cache")


def source_dir() -> pathlib.Path:
    """Returns the `cc` folder: a wheel's copy, or else the checkout's."""
    packaged = _PACKAGE_DIR / "cc"
    return packaged if packaged.is_dir() else _PACKAGE_DIR.parent / "cc"


def cache_dir() -> pathlib.Path:
    """Returns the folder for libraries that are compiled on first use."""
    root = os.environ.get("TF_SLIDING_CACHE") or platformdirs.user_cache_dir(
        "tf_sliding"
    )
    # One home folder may serve machines whose C libraries differ.
    return pathlib.Path(root).expanduser().resolve() / systems.cache_name()


def bundled_releases() -> list[str]:
    """Returns the TensorFlow releases that the package was built for."""
    names = (path.name for path in _BUNDLED_DIR.glob("tf_sliding-*.so"))
    return sorted(name.removeprefix("tf_sliding-").rpartition("-")[0] for name in names)


def _compile_into_cache(path: pathlib.Path) -> None:
    # With the lock held, any work folder is that of a compile that was killed.
    for leftover in path.parent.glob(f"{path.name}*/"):
        shutil.rmtree(leftover, ignore_errors=True)
    print(
        f"tf_sliding: compiling once for TensorFlow {tf.__version__}, into {path}",
        file=sys.stderr,
        flush=True,
    )
    try:
        is_checkout = source_dir().parent != _PACKAGE_DIR
        compiling.compile_library(source_dir(), path, keep_objects=is_checkout)
    except compiling.NoCompilerError as error:
        built_for = ", ".join(bundled_releases()) or "no release"
        raise LoadError(
            f"tf_sliding was built for TensorFlow {built_for}, and has no library "
            f"that fits TensorFlow {tf.__version__} and its present sources. {error} "
            "Then run: python -m tf_sliding build"
        ) from error


def _misfit(path: pathlib.Path) -> str | None:
    """Says why `path` must not be loaded. A bad load can end the process."""
    try:
        content = path.read_bytes()
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    stamp, system = _STAMP.search(content), systems.host()
    if not stamp:
        return "is not a whole tf_sliding library"
    if not content.startswith(system.magic):
        return "is damaged, or was built for another operating system"
    try:
        is_whole = len(content) >= system.promised_size(content)
    except (struct.error, OverflowError):
        is_whole = False
    if not is_whole:
        return "is cut short"
    release = stamp[1].decode(errors="replace")
    return None if release == tf.__version__ else f"was built for TensorFlow {release}"
