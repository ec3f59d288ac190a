"""Compiles the op library, and names it for what it fits.

`setup.py` and `configure.sh` run this file before the package is installed, so
it imports from the package only if it is itself imported.
"""

import concurrent.futures
import contextlib
import dataclasses
import hashlib
import os
import pathlib
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile

import tensorflow as tf

if __package__:
    from tf_sliding._build import releases, systems
else:
    sys.path.append(str(pathlib.Path(__file__).parent))
    import releases  # type: ignore[import-not-found, no-redef]
    import systems  # type: ignore[import-not-found, no-redef]

_INCLUDE = re.compile(r'^#include "cc/(.+)"', re.M)
# TensorFlow's headers take longer to read than most of our files take to compile.
# So a folder under `cc` is one unit, but small ones join another.
_UNITS = {
    "ops": "kernels/common",
    "kernels/element": "kernels/common",
    "kernels/unpublished": "kernels/stream",
    "kernels/files": "kernels/table",
    "kernels/indexed": "kernels/table",
    "kernels/patch": "kernels/table",
}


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
    system, release = systems.host(), _release()
    if release < releases.OLDEST or release[0] != releases.OLDEST[0]:
        raise CompileError(
            f"tf_sliding does not support TensorFlow {tf.__version__}. Install "
            f"one that it does: pip install 'tensorflow{releases.TESTED}'"
        )
    abi = [flag for flag in tf.sysconfig.get_compile_flags() if flag[:2] != "-I"]
    include_dirs = [pathlib.Path(tf.sysconfig.get_include())]
    libraries = [pathlib.Path(tf.sysconfig.get_lib(), system.framework)]
    if not (include_dirs[0] / "absl").is_dir():
        # conda-forge's build uses the Abseil and protobuf of its environment.
        prefix = pathlib.Path(sys.base_prefix)
        include_dirs.append(prefix / "include")
        for stem in ("libabsl_*", "libprotobuf"):
            found = prefix.glob(f"lib/{stem}{system.shared_suffix}")
            libraries += sorted({path.resolve() for path in found})
    is_untested = release > releases.NEWEST_TESTED
    return Flags(
        include_dirs=tuple(include_dirs),
        libraries=tuple(libraries),
        compile=(
            *abi,
            f"-DTF_SLIDING_TENSORFLOW={tf.__version__}",
            *(["-DTF_SLIDING_UNTESTED_TENSORFLOW"] if is_untested else []),
            # TensorFlow is built with NDEBUG, which changes classes in its
            # headers, but its published flags leave it out.
            "-DNDEBUG",
            "-O3",
            "-fPIC",
            # Arm would fuse a product with a sum, and so round a time gap otherwise.
            "-ffp-contract=off",
            "-fvisibility-inlines-hidden",
            *system.compile,
            "-Wall",
            "-Wextra",
        ),
        link=system.link,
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
    digest = _digest(source_dir, source_files(source_dir))
    return f"tf_sliding-{tf.__version__}-{digest}.so"


def compile_library(
    source_dir: pathlib.Path, target: pathlib.Path, *, keep_objects: bool = False
) -> None:
    """Compiles the library. `target` appears whole, or not at all.

    With `keep_objects`, they go to `.build` beside the sources. A later call then
    compiles only the units that have changed.
    """
    options = flags()
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    includes = [f"-isystem{path}" for path in options.include_dirs]
    command = [*compiler, *options.compile, f"-iquote{source_dir.parent}", *includes]

    with tempfile.TemporaryDirectory(dir=target.parent, prefix=target.name) as name:
        work = pathlib.Path(name)
        # One checkout may serve several environments.
        kept = source_dir.parent / ".build" / _digest(source_dir, [], command)

        def compile_unit(unit: str, paths: list[pathlib.Path]) -> pathlib.Path:
            stem = f"{unit}-{_digest(source_dir, _with_headers(source_dir, paths))}"
            source, result = work / f"{stem}.cc", work / f"{stem}.o"
            try:
                return pathlib.Path(shutil.copyfile(kept / result.name, result))
            except OSError:
                lines = (
                    f'#include "{p.relative_to(source_dir.parent)}"\n' for p in paths
                )
                source.write_text("".join(lines))
            _run([*command, "-c", source, "-o", result])
            if keep_objects:
                _keep(result, kept, replacing=f"{unit}-*")
            return result

        units = _units(source_dir)
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_unit, units, units.values()))
        inputs = [*objects, *options.libraries]
        _run([*compiler, "-shared", *options.link, *inputs, "-o", work / "library.so"])
        (work / "library.so").replace(target)


def _units(source_dir: pathlib.Path) -> dict[str, list[pathlib.Path]]:
    """Returns the files of each unit, the largest first so that it starts first."""
    units: dict[str, list[pathlib.Path]] = {}
    for path in source_files(source_dir):
        if path.suffix == ".cc":
            top, *below = path.relative_to(source_dir).parent.parts
            folder = "/".join([top, *below[:1]]) if top == "kernels" else top
            unit = _UNITS.get(folder, folder).replace("/", "_")
            units.setdefault(unit, []).append(path)
    return dict(
        sorted(units.items(), key=lambda unit: (unit[0] == "core", -len(unit[1])))
    )


def _with_headers(
    source_dir: pathlib.Path, paths: list[pathlib.Path]
) -> list[pathlib.Path]:
    found = list(paths)
    for path in found:
        included = (source_dir / name for name in _INCLUDE.findall(path.read_text()))
        found += [header for header in included if header not in found]
    return found


def _digest(source_dir: pathlib.Path, paths: list[pathlib.Path], *more: object) -> str:
    """Stands for these sources, and for the TensorFlow that they are built against."""
    options = flags()
    libraries = [path.name for path in options.libraries]
    build = (tf.version.GIT_VERSION, platform.machine(), libraries, more)
    digest = hashlib.sha256(repr((build, options.compile, options.link)).encode())
    for path in paths:
        digest.update(path.relative_to(source_dir).as_posix().encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _keep(compiled: pathlib.Path, folder: pathlib.Path, replacing: str) -> None:
    # This only saves time, so a checkout that is read-only does without.
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for outdated in folder.glob(replacing):
            outdated.unlink()
        partial = folder / f"{compiled.stem}.{os.getpid()}"
        pathlib.Path(shutil.copyfile(compiled, partial)).replace(folder / compiled.name)


def _run(arguments: list[object]) -> None:
    command = [str(argument) for argument in arguments]
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise NoCompilerError(
            f"The C++ compiler {command[0]!r} cannot be run. Install one "
            f"({systems.host().compiler_advice}), or name one in CXX."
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
    if _release() > releases.NEWEST_TESTED:
        return (
            "That release is newer than any it was tested with. Upgrade "
            f"tf_sliding, or: pip install 'tensorflow{releases.TESTED}'"
        )
    parts = "absl|google|tensorflow|tsl|xla"
    missing = rf"(?:fatal error: '?|undefined reference to .)({parts})\b"
    if found := re.search(missing, output):
        return (
            f"That installation lacks headers or symbols of `{found[1]}`. Install "
            "TensorFlow again: with pip, or from conda-forge with its "
            "libabseil and libprotobuf."
        )
    return "Install a C++17 compiler, such as g++ 11 or clang 15, or name one in CXX."


def _first_errors(output: str) -> str:
    # Later errors mostly follow from the first.
    first = re.search("error|undefined reference|Undefined symbols", output)
    begin = output.rfind("\n", 0, first.start() if first else 0) + 1
    return output[begin : begin + 4000]


def _release() -> tuple[int, ...]:
    return tuple(int(part) for part in tf.__version__.split(".")[:2])


def _main(source_dir: str, folder: str, mode: str) -> None:
    """Compiles the library into `folder`, for `setup.py`."""
    sources = pathlib.Path(source_dir)
    try:
        compile_library(
            sources,
            pathlib.Path(folder, library_name(sources)),
            keep_objects=mode == "editable",
        )
    except RuntimeError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
