"""Builds the library against TensorFlow's macOS wheel, and tests the loader on it.

`nox -s macos` runs this file on Linux. Nothing that it builds is run.
"""

import os
import pathlib
import subprocess
import tempfile
from unittest import mock

import tensorflow as tf

from tf_sliding._build import systems
from tf_sliding._runtime import loader


class MacosLibraryTest(tf.test.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        package = pathlib.Path(os.environ["MACOS_SITE"], "tensorflow")
        cls.folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for patch in (
            mock.patch.object(systems, "host", lambda: systems.MACOS),
            mock.patch.object(tf.sysconfig, "get_lib", lambda: package),
            mock.patch.object(tf.sysconfig, "get_include", lambda: package / "include"),
            mock.patch.dict(os.environ, TF_SLIDING_CACHE=str(cls.folder)),
        ):
            cls.enterClassContext(patch)
        cls.library = loader.ensure_library().path

    def test_it_is_for_arm_and_needs_tensorflow_and_exports_what_python_calls(self):
        def listing(*options):
            command = ["llvm-objdump", "--macho", *options, self.library]
            return subprocess.check_output(command, text=True)

        self.assertRegex(listing("--private-header"), "ARM64.* DYLIB .*NOUNDEFS")
        self.assertIn(
            "@rpath/libtensorflow_framework.2.dylib", listing("--dylibs-used")
        )
        for name in ("_TfSlidingFetch", "_TfSlidingSortCodes", "_TfSlidingStitch"):
            self.assertIn(name, listing("--exports-trie"))

    def test_the_loader_finds_it_again(self):
        self.assertEqual(loader.find_library().path, self.library)

    def test_the_loader_refuses_what_does_not_fit(self):
        named, good = self.folder / "named.so", self.library.read_bytes()
        stamp = f"for TensorFlow {tf.__version__}\0".encode()
        self.enterContext(mock.patch.dict(os.environ, TF_SLIDING_LIBRARY=str(named)))
        for content, cause in [
            (good[:-1], "is cut short"),
            (good[:20] + b"\0" * 12 + b"tf_sliding library " + stamp, "is cut short"),
            (good[:100], "is not a whole"),
            (good.replace(stamp, stamp.replace(b" 2.", b" 1.")), "TensorFlow 1."),
            (systems.LINUX.magic + good[4:], "another operating system"),
        ]:
            named.write_bytes(content)
            with self.assertRaisesRegex(RuntimeError, cause):
                loader.find_library()
        named.write_bytes(good)
        self.assertEqual(loader.find_library().path, named.resolve())
