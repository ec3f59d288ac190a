"""Runs the tests beside each supported TensorFlow and Python."""

import pathlib
import runpy
import shutil

import nox

TESTED = runpy.run_path("tf_sliding/_releases.py")
RELEASES = [
    f"2.{n}" for n in range(TESTED["OLDEST"][1], TESTED["NEWEST_TESTED"][1] + 1)
]
DIST = pathlib.Path(".nox", "dist")
# The tests that rest on what TensorFlow does not promise.
INTERNALS = [
    "tests/stream/test_sliced_input.py",
    "tests/stream/test_static.py",
    "tests/stream/test_shuffle.py::OrderTest",
    "tests/stream/test_tensorflow_1.py",
    "tests/table/test_bad_files.py",
    "tests/table/test_epochs.py",
    "tests/shared/test_checkpoints.py::RestoreTest",
    "tests/shared/test_stored_formats.py",
    "tests/shared/test_distribute.py::DistributeTest::test_each_shape_of_the_manual",
]

nox.options.default_venv_backend = "uv|virtualenv"


@nox.session
def wheel(session: nox.Session) -> None:
    """Builds the source distribution, and from it the wheel."""
    session.install("build")
    shutil.rmtree(DIST, ignore_errors=True)
    session.run("python", "-m", "build", "--outdir", DIST)


def _run_tests(session: nox.Session, *arguments: str) -> None:
    session.env["TF_SLIDING_CACHE"] = str(pathlib.Path(session.create_tmp()).resolve())
    # -P keeps the checkout's copy of the package off the path.
    session.run("python", "-P", "-m", "tf_sliding", "build")
    session.run("pytest", *arguments, *session.posargs)


def _install_wheel(session: nox.Session, release: str) -> None:
    """Installs the wheel, which compiles once unless it was built for `release`."""
    (built,) = DIST.glob("*.whl")
    # These releases need NumPy 1, which the newest PyArrow refuses at import.
    pins = ["pyarrow<22"] if release in ("2.16", "2.17") else []
    session.install(f"tensorflow=={release}.*", f"{built}[test]", *pins)


@nox.session(requires=["wheel"])
@nox.parametrize("release", RELEASES, ids=RELEASES)
def tests(session: nox.Session, release: str) -> None:
    """Runs the whole suite beside one TensorFlow."""
    _install_wheel(session, release)
    _run_tests(session)


@nox.session(requires=["wheel"], default=False)
@nox.parametrize("release", RELEASES, ids=RELEASES)
def internals(session: nox.Session, release: str) -> None:
    """Runs only the tests that another TensorFlow is most likely to break."""
    _install_wheel(session, release)
    _run_tests(session, *INTERNALS)


@nox.session(requires=["wheel"], python=["3.12", "3.13"])
def pythons(session: nox.Session) -> None:
    """Runs the whole suite on a later Python, beside the newest TensorFlow."""
    _install_wheel(session, RELEASES[-1])
    _run_tests(session)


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


@nox.session(venv_backend="virtualenv")
def frameworks(session: nox.Session) -> None:
    """Runs the tests that need another framework."""
    session.install("-e", ".[test]", "torch==2.13.0", "jax")
    session.run("python", "-c", "import jax, torch")
    files = ["tests/package/test_docs.py", "tests/shared/test_distribute.py"]
    session.run("pytest", "-n", "0", *files, "-k", "torch or jax")
