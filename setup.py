"""Adds the compiled library and its C++ sources to the package."""

import pathlib
import runpy
import shutil

import setuptools
from setuptools.command import bdist_wheel, build_ext

ROOT = pathlib.Path(__file__).resolve().parent


class BuildLibrary(build_ext.build_ext):
    """Builds a TensorFlow op library in place of a Python extension."""

    def run(self) -> None:
        """Compiles the library, and in a wheel puts the sources beside it."""
        tools = runpy.run_path(str(ROOT / "tf_sliding" / "_compile.py"))
        sources = ROOT / "cc"
        package = (ROOT if self.inplace else ROOT / self.build_lib) / "tf_sliding"
        shutil.rmtree(package / "_lib", ignore_errors=True)
        (package / "_lib").mkdir(parents=True)
        library = package / "_lib" / tools["library_name"](sources)
        try:
            tools["compile_library"](sources, library)
        except tools["CompileError"] as error:
            raise SystemExit(f"error: {error}") from error
        if self.inplace:
            return
        shutil.rmtree(package / "cc", ignore_errors=True)
        for path in tools["source_files"](sources):
            copy = package / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


class PlatformWheel(bdist_wheel.bdist_wheel):
    """Tags the wheel for any Python 3, as the library does not link to one."""

    def get_tag(self) -> tuple[str, str, str]:
        """Returns the Python, ABI and platform tags."""
        return "py3", "none", super().get_tag()[2]


setuptools.setup(
    ext_modules=[setuptools.Extension("tf_sliding._lib", sources=[])],
    cmdclass={"build_ext": BuildLibrary, "bdist_wheel": PlatformWheel},
    # `build` would collide with Bazel's `BUILD` on a case-insensitive disk.
    options={"build": {"build_base": ".build"}},
)
