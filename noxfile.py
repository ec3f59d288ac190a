"""Builds the wheel, and runs the tests beside other releases and on other platforms."""

import os
import pathlib
import platform
import runpy
import shlex
import shutil
import sys
import tempfile

import nox

ROOT = pathlib.Path(__file__).resolve().parent
TESTED = runpy.run_path("tf_sliding/_build/releases.py")
RELEASES = [
    f"2.{n}" for n in range(TESTED["OLDEST"][1], TESTED["NEWEST_TESTED"][1] + 1)
]
DIST = ROOT / "dist"
MAIN_JOB = ROOT / "tests" / "package" / "main_job.py"
# The tests that rest on what TensorFlow does not promise.
INTERNALS = [
    "tests/stream/test_sliced_input.py",
    "tests/stream/test_static.py",
    "tests/stream/test_shuffle.py::OrderTest",
    "tests/stream/test_tensorflow_1.py",
    "tests/table/test_bad_files.py",
    "tests/table/test_epochs.py",
    "tests/shared/test_batch.py::BatchAfterOptionsTest",
    "tests/shared/test_checkpoints.py::RestoreTest",
    "tests/shared/test_epoch_rules.py",
    "tests/shared/test_numpy_batches.py",
    "tests/shared/test_right_pipelines.py",
    "tests/shared/test_stored_formats.py",
    "tests/shared/test_distribute.py::DistributeTest::test_each_shape_of_the_manual",
]
# The copy paths, the orders, and what was stored on x86-64.
EMULATED = [
    "tests/package/main_job.py",
    "tests/patch/test_patches.py::ValuesTest",
    "tests/shared/test_dtype.py",
    "tests/shared/test_numpy_batches.py",
    "tests/shared/test_stored_formats.py",
    "tests/shared/test_twin_rules.py",
    "tests/stream/test_pulled_rows.py",
    "tests/table/test_orders.py::EndlessTest",
    "tests/table/test_orders.py::EveryTest",
    "tests/table/test_sampling.py",
]

nox.options.default_venv_backend = "uv|virtualenv"


def _tensorflow(release: str) -> str:
    return f"tensorflow=={release}.*"


def _built_wheel(session: nox.Session) -> pathlib.Path:
    wheels = list(DIST.glob("*.whl"))
    if len(wheels) != 1:
        session.error("Run `nox -s wheel` first.")
    return wheels[0]


def _run_outside(session: nox.Session, *command: object, **options: object) -> object:
    """Runs Python where it cannot see the checkout, with an empty cache."""
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.env["TF_SLIDING_CACHE"] = folder
        return session.run("python", "-P", *command, **options)


def _use_a_compiler_for_old_systems(session: nox.Session, folder: pathlib.Path) -> None:
    target = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]
    packages = [f"gxx_impl_{target}=11", f"sysroot_{target}=2.17", "patchelf"]
    create = ["create", "--quiet", "--yes", "--prefix", folder, "-c", "conda-forge"]
    session.run("micromamba", *create, *packages, external=True)
    session.env["PATH"] = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])
    session.env["CXX"] = shlex.quote(str(ROOT / ".ci" / "manylinux_cxx"))


@nox.session
def wheel(session: nox.Session) -> None:
    """Builds into dist/ one wheel, with a library for each release of TensorFlow."""
    work = pathlib.Path(session.create_tmp()).resolve() / "work"
    for folder in (work, DIST):
        shutil.rmtree(folder, ignore_errors=True)
    libraries = work / "libraries"
    libraries.mkdir(parents=True)
    session.install("auditwheel", "build", "packaging", "setuptools>=77", "wheel")
    if sys.platform == "linux":
        _use_a_compiler_for_old_systems(session, work / "compiler")
    for release in RELEASES[:-1]:
        session.install(_tensorflow(release))
        session.run(
            "python", "-P", "tf_sliding/_build/compiling.py", "cc", libraries, "wheel"
        )

    # An ordinary wheel brings the last library, and the others join it.
    session.install(_tensorflow(RELEASES[-1]))
    session.run("python", "-m", "build", "--no-isolation", "--outdir", work)
    (single,) = work.glob("*.whl")
    session.run("wheel", "unpack", "--dest", work / "unpacked", single)
    (unpacked,) = (work / "unpacked").iterdir()
    shutil.copytree(libraries, unpacked / "tf_sliding" / "_lib", dirs_exist_ok=True)
    session.run("wheel", "pack", "--dest-dir", work, unpacked)
    if sys.platform == "linux":
        exclude = "--exclude=libtensorflow_framework.so.2"
        session.run("auditwheel", "repair", exclude, "--wheel-dir", DIST, single)
    else:
        DIST.mkdir()
        shutil.copy(single, DIST)


@nox.session
@nox.parametrize("release", RELEASES, ids=RELEASES)
def no_compiler(session: nox.Session, release: str) -> None:
    """Runs the main job from that wheel, with no compiler on the path."""
    session.install(_tensorflow(release), _built_wheel(session))
    _run_outside(session, MAIN_JOB, env={"PATH": "", "CXX": None})


@nox.session
@nox.parametrize("source", ["sdist", "git"], ids=["sdist", "git"])
def installs(session: nox.Session, source: str) -> None:
    """Runs the main job after pip has built from a source distribution or from git."""
    session.install("build", "pip", _tensorflow(RELEASES[-1]))
    address = f"git+{ROOT.as_uri()}"
    if source == "sdist":
        folder = pathlib.Path(session.create_tmp())
        session.run("python", "-m", "build", "--sdist", "--outdir", folder)
        (address,) = folder.glob("*.tar.gz")
    session.run("pip", "install", "--quiet", address)
    _run_outside(session, MAIN_JOB, env={"PATH": "", "CXX": None})


def _run_tests(session: nox.Session, *arguments: str) -> None:
    session.env["TF_SLIDING_CACHE"] = str(pathlib.Path(session.create_tmp()).resolve())
    # -P keeps the checkout's copy of the package off the path.
    session.run("python", "-P", "-m", "tf_sliding", "build")
    session.run("pytest", *arguments, *session.posargs)


def _install_for_tests(session: nox.Session, release: str) -> None:
    # These releases need NumPy 1, which the newest PyArrow refuses at import.
    pins = ["pyarrow<22"] if release in ("2.16", "2.17") else []
    session.install(_tensorflow(release), f"{_built_wheel(session)}[test]", *pins)


@nox.session
@nox.parametrize("release", RELEASES, ids=RELEASES)
def tests(session: nox.Session, release: str) -> None:
    """Runs the whole suite on the wheel, beside one TensorFlow."""
    _install_for_tests(session, release)
    _run_tests(session)


@nox.session(default=False)
@nox.parametrize("release", RELEASES, ids=RELEASES)
def internals(session: nox.Session, release: str) -> None:
    """Runs only the tests that another TensorFlow is most likely to break."""
    _install_for_tests(session, release)
    _run_tests(session, *INTERNALS)


@nox.session(python=["3.12", "3.13"], venv_backend="venv", reuse_venv=False)
def pythons(session: nox.Session) -> None:
    """Runs the whole suite on a later Python, after pip has built from source."""
    # With nothing installed and nothing pinned, pip chooses what it does for a user.
    session.install(".")
    # The tests' packages come later, as their bounds could hide one that we lack.
    _run_outside(session, MAIN_JOB, env={"PATH": "", "CXX": None})
    session.install("tf_sliding[test]")  # By name, so that it is not built again.
    _run_tests(session)


@nox.session
def arm(session: nox.Session) -> None:
    """Cross-compiles for Linux on Arm, and runs tests under emulation."""
    session.install("uv")
    tests = session.posargs or EMULATED
    brief = "--hypothesis-profile=brief"
    session.run(".ci/arm", session.create_tmp(), brief, *tests, external=True)


@nox.session
def macos(session: nox.Session) -> None:
    """Compiles and links against TensorFlow's macOS wheel. Nothing of it is run."""
    site = pathlib.Path(session.create_tmp()).resolve()
    tensorflow = _tensorflow(RELEASES[-1])
    session.install(tensorflow, "uv", "ziglang", "pytest", "pytest-xdist", "hypothesis")
    session.run("uv", "pip", "install", "--quiet", "--requirements", "pyproject.toml")
    foreign = ["--python-platform=aarch64-apple-darwin", "--no-deps", "--target", site]
    session.run("uv", "pip", "install", "--quiet", *foreign, tensorflow)
    compiler = "python -m ziglang c++ -target aarch64-macos.14.0 -Werror"
    variables = {"MACOS_SITE": str(site), "CXX": compiler}
    test = "tests/package/macos_library.py"
    session.run("python", "-m", "pytest", "-n", "0", test, env=variables)


@nox.session(venv_backend="micromamba", venv_params=["-c", "conda-forge"])
def workflow(session: nox.Session) -> None:
    """Checks the GitHub Actions workflow."""
    session.conda_install("actionlint", channel="conda-forge")
    session.run("actionlint")


@nox.session(
    python="3.12", venv_backend="micromamba", venv_params=["-c", "conda-forge"]
)
def conda(session: nox.Session) -> None:
    """Runs the whole suite after a pip install beside conda-forge's TensorFlow."""
    session.conda_install("tensorflow-cpu", channel="conda-forge")
    session.install(".[test]")
    script = "import importlib.metadata as m\n"
    script += "print(m.distribution('tensorflow').read_text('INSTALLER'))"
    if "conda" not in session.run("python", "-c", script, silent=True):
        session.error("pip replaced conda-forge's TensorFlow.")
    _run_tests(session)


@nox.session
def sanitizers(session: nox.Session) -> None:
    """Runs every test that reaches the kernels against a sanitized library."""
    session.install("-e", ".[test]")
    folders = [f"tests/{name}" for name in ("stream", "table", "shared")]
    # A sanitizer's own allocator defeats the caps, measures and faults of these.
    others = [f"--ignore=tests/shared/test_{n}.py" for n in ("limits", "system_faults")]
    session.run(".ci/sanitize", session.create_tmp(), *folders, *others, external=True)


@nox.session
def threads(session: nox.Session) -> None:
    """Reads rows while other threads copy, under ThreadSanitizer."""
    session.install("-e", ".[test]")
    tests = "tests/stream/test_pulled_rows.py"
    session.run(".ci/threads", session.create_tmp(), tests, external=True)


@nox.session
def stores(session: nox.Session) -> None:
    """Reads arrays through TensorStore, and from an HTTP server on this machine."""
    session.install("-e", ".[test]", "aiohttp", "fsspec", "tensorstore")
    session.run("python", "-c", "import aiohttp, fsspec, tensorstore")
    session.run("pytest", "-n", "0", "tests/patch/test_stores.py::OtherStoresTest")


@nox.session(venv_backend="virtualenv")
def frameworks(session: nox.Session) -> None:
    """Runs the tests that need another framework."""
    session.install("-e", ".[test]", "torch==2.13.0", "jax")
    session.run("python", "-c", "import jax, torch")
    files = [f"tests/shared/test_{name}.py" for name in ("distribute", "fork")]
    files += [f"tests/package/test_{name}.py" for name in ("changelog", "docs")]
    session.run("pytest", "-n", "0", *files, "-k", "torch or jax")
