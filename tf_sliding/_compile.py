"""Compiles the op library, and names it for what it fits.

`setup.py` and `configure.sh` run this file before the package is installed, so
it imports nothing from the package.
"""

import concurrent.futures
import dataclasses
import hashlib
import os
import pathlib
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile

import tensorflow as tf

_OLDEST_TENSORFLOW = (2, 16)
_NEWEST_TESTED_TENSORFLOW = (2, 22)


class CompileError(RuntimeError):
    """The library could not be compiled."""


class NoCompilerError(CompileError):
    """The compiler could not be started."""


@dataclasses.dataclass(frozen=True)
class Flags:
    """How to build against the installed TensorFlow."""

    include_dirs: tuple[pathlib.Path, ...]
    libraries: tuple[pathlib.Path, ...]
    compile: tuple[str, ...]
    link: tuple[str, ...]


def flags() -> Flags:
    """Returns the flags for the installed TensorFlow, with paths kept apart."""
    release = _release()
    if release < _OLDEST_TENSORFLOW or release[0] != _OLDEST_TENSORFLOW[0]:
        raise CompileError(
            f"tf_sliding does not support TensorFlow {tf.__version__}. Install "
            f"one that it does: pip install '{_supported_requirement()}'"
        )
    abi = [flag for flag in tf.sysconfig.get_compile_flags() if flag[:2] != "-I"]
    include_dirs = [pathlib.Path(tf.sysconfig.get_include())]
    libraries = [pathlib.Path(tf.sysconfig.get_lib(), "libtensorflow_framework.so.2")]
    if not (include_dirs[0] / "absl").is_dir():
        # conda-forge's build uses the Abseil and protobuf of its environment.
        prefix = pathlib.Path(sys.base_prefix)
        include_dirs.append(prefix / "include")
        for pattern in ("libabsl_*.so", "libprotobuf.so"):
            libraries += sorted(
                path.resolve() for path in prefix.glob(f"lib/{pattern}")
            )
    return Flags(
        include_dirs=tuple(include_dirs),
        libraries=tuple(libraries),
        compile=(
            *abi,
            f"-DTF_SLIDING_TENSORFLOW={tf.__version__}",
            # TensorFlow is built with NDEBUG, which changes classes in its
            # headers, but its published flags leave it out.
            "-DNDEBUG",
            "-O3",
            "-fPIC",
            # Lets our own functions be inlined, and calls the others directly.
            "-fno-semantic-interposition",
            "-fvisibility-inlines-hidden",
            "-fno-plt",
            "-Wall",
            "-Wextra",
        ),
        # A symbol that this release lacks fails the build, not the load.
        link=("-Wl,-z,defs", "-Wl,--as-needed", "-pthread"),
    )


def source_files(source_dir: pathlib.Path) -> list[pathlib.Path]:
    """Returns the files under a `cc` folder that go into the library."""
    return sorted(
        path
        for path in source_dir.rglob("*")
        if path.suffix in (".h", ".cc")
        and not path.is_relative_to(source_dir / "tests")
    )


def library_name(source_dir: pathlib.Path) -> str:
    """Returns a file name that differs whenever a library would not fit."""
    options = flags()
    digest = hashlib.sha256()
    libraries = [path.name for path in options.libraries]
    build = (tf.version.GIT_VERSION, sysconfig.get_platform(), libraries)
    digest.update(repr((build, options.compile, options.link)).encode())
    for path in source_files(source_dir):
        digest.update(path.relative_to(source_dir).as_posix().encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return f"tf_sliding-{tf.__version__}-{digest.hexdigest()[:16]}.so"


def compile_library(source_dir: pathlib.Path, target: pathlib.Path) -> None:
    """Compiles the library. `target` appears whole, or not at all."""
    options = flags()
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    # TensorFlow's headers cost more than our code, so each top folder is one unit.
    units: dict[str, str] = {}
    for path in source_files(source_dir):
        if path.suffix == ".cc":
            relative = path.relative_to(source_dir)
            folder = relative.parts[0]
            line = f'#include "cc/{relative.as_posix()}"\n'
            units[folder] = units.get(folder, "") + line

    with tempfile.TemporaryDirectory(dir=target.parent, prefix=target.name) as work:

        def compile_unit(folder: str) -> str:
            unit = pathlib.Path(work, f"{folder}.cc")
            unit.write_text(units[folder])
            includes = [
                f"-iquote{source_dir.parent}",
                *(f"-isystem{path}" for path in options.include_dirs),
            ]
            _run(
                [*compiler, *options.compile, *includes, "-c", unit, "-o", f"{unit}.o"]
            )
            return f"{unit}.o"

        with concurrent.futures.ThreadPoolExecutor() as pool:
            objects = list(pool.map(compile_unit, units))
        linked = pathlib.Path(work, "library.so")
        inputs = [*objects, *options.libraries]
        _run([*compiler, "-shared", *options.link, *inputs, "-o", linked])
        linked.replace(target)


def _run(arguments: list[object]) -> None:
    command = [str(argument) for argument in arguments]
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise NoCompilerError(
            f"The C++ compiler {command[0]!r} cannot be run. Install one (on "
            "Debian or Ubuntu: apt-get install g++), or name one in CXX."
        ) from error
    if result.returncode != 0:
        raise CompileError(
            f"tf_sliding did not compile for TensorFlow {tf.__version__}. "
            f"{_diagnose(result.returncode, result.stderr)}\n"
            f"{shlex.join(command)}\n{_first_errors(result.stderr)}"
        )


def _diagnose(status: int, output: str) -> str:
    """Returns the likely cause of a failed compile, and its cure."""
    if status < 0 or re.search("Killed|memory exhausted|out of memory", output):
        return "The compiler ran out of memory, or was killed. Give it 3 GB."
    if "No space left" in output:
        return "The disk is full. Make room, or move TF_SLIDING_CACHE and TMPDIR."
    if _release() > _NEWEST_TESTED_TENSORFLOW:
        return (
            "That release is newer than any it was tested with. Upgrade "
            f"tf_sliding, or: pip install '{_supported_requirement()}'"
        )
    parts = "absl|google|tensorflow|tsl|xla"
    missing = rf"(?:fatal error: '?|undefined reference to .)({parts})\b"
    if found := re.search(missing, output):
        return (
            f"That installation lacks headers or symbols of `{found[1]}`. Install "
            "TensorFlow again: with pip, or from conda-forge with its libabseil and "
            "libprotobuf."
        )
    return "Install a C++17 compiler, such as g++ 11 or later, or name one in CXX."


def _first_errors(output: str) -> str:
    # Later errors mostly follow from the first.
    begin = output.rfind("\n", 0, max(output.find("error"), 0)) + 1
    return output[begin : begin + 4000]


def _release() -> tuple[int, ...]:
    return tuple(int(part) for part in tf.__version__.split(".")[:2])


def _supported_requirement() -> str:
    major, oldest = _OLDEST_TENSORFLOW
    return f"tensorflow>={major}.{oldest},<{major}.{_NEWEST_TESTED_TENSORFLOW[1] + 1}"


def _main(source_dir: str, folder: str) -> None:
    """Compiles the library into `folder`, for `setup.py`."""
    sources = pathlib.Path(source_dir)
    try:
        compile_library(sources, pathlib.Path(folder, library_name(sources)))
    except CompileError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
