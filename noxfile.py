"""Runs the tests beside each supported TensorFlow, from one wheel."""

import pathlib
import shutil

import nox

RELEASES = [f"2.{minor}" for minor in range(16, 23)]
DIST = pathlib.Path(".nox", "dist")

nox.options.default_venv_backend = "uv|virtualenv"


@nox.session
def wheel(session: nox.Session) -> None:
    """Builds the source distribution, and from it the wheel."""
    session.install("build")
    shutil.rmtree(DIST, ignore_errors=True)
    session.run("python", "-m", "build", "--outdir", DIST)


@nox.session(requires=["wheel"])
@nox.parametrize("release", RELEASES, ids=RELEASES)
def tests(session: nox.Session, release: str) -> None:
    """Tests the installed wheel, which compiles once unless built for `release`."""
    (built,) = DIST.glob("*.whl")
    # These releases need NumPy 1, which the newest PyArrow refuses at import.
    pins = ["pyarrow<22"] if release in ("2.16", "2.17") else []
    session.install(f"tensorflow=={release}.*", f"{built}[test]", *pins)
    session.env["TF_SLIDING_CACHE"] = str(pathlib.Path(session.create_tmp()).resolve())
    # -P keeps the checkout's copy of the package off the path.
    session.run("python", "-P", "-m", "tf_sliding", "build")
    session.run("pytest", *session.posargs)


@nox.session
def sanitizers(session: nox.Session) -> None:
    """Runs every test that reaches the kernels against a sanitized library."""
    session.install("-e", ".[test]")
    folders = [f"tests/{name}" for name in ("stream", "table", "shared")]
    # A sanitizer's own memory defeats the caps and measures of this one.
    others = "--ignore=tests/shared/test_limits.py"
    session.run(".ci/sanitize", session.create_tmp(), *folders, others, external=True)


@nox.session(venv_backend="virtualenv")
def frameworks(session: nox.Session) -> None:
    """Runs the tests that need another framework."""
    session.install("-e", ".[test]", "torch==2.13.0", "jax")
    session.run("python", "-c", "import jax, torch")
    files = ["tests/package/test_docs.py", "tests/shared/test_distribute.py"]
    session.run("pytest", "-n", "0", *files, "-k", "torch or jax")
