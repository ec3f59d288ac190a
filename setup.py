"""Adds the compiled library and its C++ sources to the package."""

import pathlib
import platform
import runpy
import shutil
import subprocess
import sys
import tomllib

import setuptools
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from setuptools.command import bdist_wheel, build_ext

ROOT = pathlib.Path(__file__).resolve().parent
TESTED = runpy.run_path(str(ROOT / "tf_sliding" / "_build" / "releases.py"))["TESTED"]
PLATFORM = runpy.run_path(str(ROOT / "tf_sliding" / "_build" / "systems.py"))
try:
    PLATFORM_TAG = PLATFORM["wheel_tag"]()
except RuntimeError as error:
    sys.exit(f"error: {error}")
# pip hides the environment that it installs into by Python's own variables.
HOST_PYTHON = [sys.executable, "-E", "-P"]
LIST_RELEASES = """
import importlib.metadata as metadata
for name in ("tensorflow", "tensorflow_cpu"):
    print(*(found.version for found in metadata.distributions(name=name)))
"""


def host_has_tensorflow() -> bool:
    """Returns whether the Python that runs pip has a tested TensorFlow."""
    releases = subprocess.check_output([*HOST_PYTHON, "-c", LIST_RELEASES], text=True)
    return any(SpecifierSet(TESTED).filter(releases.split()))


def build_requirements() -> list[str]:
    """Returns a TensorFlow to compile against, and a NumPy that it works with."""
    if host_has_tensorflow():
        return []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (numpy,) = (d for d in project["dependencies"] if Requirement(d).name == "numpy")
    # The CPU build is smaller, and fits both.
    name = "tensorflow-cpu" if platform.machine() == "x86_64" else "tensorflow"
    return [name + TESTED, numpy]


class BuildLibrary(build_ext.build_ext):
    """Builds a TensorFlow op library in place of a Python extension."""

    def run(self) -> None:
        """Compiles the library, and in a wheel puts the sources beside it."""
        package = (ROOT if self.inplace else ROOT / self.build_lib) / "tf_sliding"
        shutil.rmtree(package / "_lib", ignore_errors=True)
        (package / "_lib").mkdir(parents=True)
        python = HOST_PYTHON if host_has_tensorflow() else [sys.executable, "-P"]
        script = ROOT / "tf_sliding" / "_build" / "compiling.py"
        arguments = [
            ROOT / "cc",
            package / "_lib",
            "editable" if self.inplace else "wheel",
        ]
        if status := subprocess.call([*python, script, *arguments]):
            raise SystemExit(status)
        if self.inplace:
            return
        shutil.rmtree(package / "cc", ignore_errors=True)
        shutil.copytree(
            ROOT / "cc", package / "cc", ignore=shutil.ignore_patterns("tests")
        )


class PlatformWheel(bdist_wheel.bdist_wheel):
    """Tags the wheel for any Python 3, as the library does not link to one."""

    def get_tag(self) -> tuple[str, str, str]:
        """Returns the Python, ABI and platform tags."""
        return "py3", "none", PLATFORM_TAG


setuptools.setup(
    setup_requires=build_requirements(),
    ext_modules=[setuptools.Extension("tf_sliding._lib", sources=[])],
    cmdclass={"build_ext": BuildLibrary, "bdist_wheel": PlatformWheel},
    # `build` would collide with Bazel's `BUILD` on a case-insensitive disk.
    options={"build": {"build_base": ".build"}},
)
