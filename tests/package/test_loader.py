"""Finding, compiling and loading the library. A stand-in does the compiling."""

import os
import pathlib
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from unittest import mock

import tensorflow as tf

from support import ROOT
from tf_sliding._build import compiling
from tf_sliding._runtime import loader

COMPILER = ROOT / "tests" / "support" / "children" / "compiler.sh"
USE = """
import tensorflow as tf, tf_sliding as tfs
print(len(tf.data.Dataset.range(5).apply(tfs.sliding_window_batch(2))))
"""


class LoaderTest(tf.test.TestCase):
    def setUp(self):
        """Sets up a checkout with changed sources, under a path with spaces."""
        super().setUp()
        self.good = loader.ensure_library().path
        self.root = pathlib.Path(
            self.enterContext(tempfile.TemporaryDirectory()), "a b $(c)"
        )
        package = self.root / "tf_sliding"
        shutil.copytree(
            loader._PACKAGE_DIR, package, ignore=shutil.ignore_patterns("cc", "_lib")
        )
        shutil.copytree(loader.source_dir(), self.root / "cc")
        (package / "_lib").mkdir()
        shutil.copyfile(self.good, package / "_lib" / "tf_sliding-2.15.9-0.so")
        self.log = self.root / "links"
        self.log.touch()
        variables = {
            "CXX": shlex.join(map(str, ["sh", COMPILER, self.good, self.log])),
            "TF_SLIDING_CACHE": str(self.root / "the cache"),
            "TF_SLIDING_LIBRARY": "",
        }
        self.enterContext(mock.patch.dict(os.environ, variables))
        self.enter_context(
            mock.patch.multiple(
                loader, _PACKAGE_DIR=package, _BUNDLED_DIR=package / "_lib"
            )
        )

    def links(self):
        return len(self.log.read_text().splitlines())

    def start(self, *arguments, **variables):
        return subprocess.Popen(
            [sys.executable, *arguments],
            cwd=self.root,
            env={**os.environ, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def test_four_processes_compile_once(self):
        processes = [self.start("-c", USE, LINK_SECONDS="3") for _ in range(4)]
        outputs, logs = zip(
            *(process.communicate() for process in processes), strict=True
        )
        self.assertEqual(outputs, ("4\n",) * 4, logs)
        self.assertEqual(
            (self.links(), "".join(logs).count("tf_sliding: compiling")), (1, 1)
        )

    def test_importing_and_info_compile_nothing_and_build_does(self):
        before, _ = self.start("-m", "tf_sliding", "info").communicate()
        self.assertRegex(before, "built for: +2.15.9(.|\n)*loaded: +nothing")
        self.assertIn(f"in {self.root.resolve() / 'tf_sliding'}\n", before)
        self.assertEqual(self.links(), 0)
        path, _ = self.start("-m", "tf_sliding", "build").communicate()
        self.assertEqual(pathlib.Path(path.strip()).parent, loader.cache_dir())
        after, _ = self.start("-m", "tf_sliding", "info").communicate()
        self.assertIn(f"{path.strip()} (from the cache)", after)

    def test_a_killed_compile_leaves_nothing_in_the_way(self):
        with self.start("-c", USE, LINK_SECONDS="300") as process:
            while not self.links() and process.poll() is None:
                time.sleep(0.05)
            os.killpg(process.pid, signal.SIGKILL)
        self.assertEqual(
            loader.ensure_library().path.read_bytes(), self.good.read_bytes()
        )
        self.assertEqual(self.links(), 2)
        self.assertEmpty(
            [path for path in loader.cache_dir().iterdir() if path.is_dir()]
        )

    def test_a_truncated_library_is_compiled_again(self):
        path = loader.ensure_library().path
        for links, size in enumerate([0, 100, path.stat().st_size - 1], start=2):
            os.truncate(path, size)
            self.assertEqual(
                loader.ensure_library().path.read_bytes(), self.good.read_bytes()
            )
            self.assertEqual(self.links(), links)

    def test_a_library_in_the_package_needs_no_compiler_until_sources_change(self):
        bundled = loader._BUNDLED_DIR / compiling.library_name(loader.source_dir())
        shutil.copyfile(self.good, bundled)
        self.assertEqual((loader.ensure_library().path, self.links()), (bundled, 0))
        with (self.root / "cc" / "core" / "crc32.h").open("a") as source:
            source.write("\n")
        self.assertEqual(loader.ensure_library().path.parent, loader.cache_dir())

    def test_an_edit_compiles_only_the_units_that_it_reaches(self):
        log = pathlib.Path(f"{self.log}.units")
        loader.ensure_library()
        for edited, reached, spared in [
            ("kernels/stream/open_keys.cc", "open_keys.cc", "table_plan.cc"),
            ("kernels/table/runs.h", "table_plan.cc", "open_keys.cc"),
            # By way of other headers.
            ("core/geometry/range_index.h", "slide_dataset_op.cc", "selection.cc"),
        ]:
            log.write_text("")
            with (self.root / "cc" / edited).open("a") as source:
                source.write("\n")
            loader.ensure_library()
            self.assertIn(reached, log.read_text())
            self.assertNotIn(spared, log.read_text())

    def test_only_a_newer_release_reads_slices_the_ordinary_way(self):
        flag = "TF_SLIDING_UNTESTED_TENSORFLOW"
        source = loader.source_dir() / "kernels" / "unpublished" / "sliced_input.cc"
        self.assertIn(f"#ifdef {flag}", source.read_text())
        for release, is_newer in [
            ("2.16.2", False),
            ("2.22.9", False),
            ("2.99.0", True),
        ]:
            with mock.patch.object(tf, "__version__", release):
                self.assertEqual(f"-D{flag}" in compiling.flags().compile, is_newer)

    def test_sources_at_any_depth_are_compiled_and_change_the_name(self):
        sources = loader.source_dir()
        before = compiling.library_name(sources)
        deep = sources / "kernels" / "table" / "deeper" / "added.cc"
        deep.parent.mkdir()
        deep.touch()
        self.assertIn(deep, compiling.source_files(sources))
        added = compiling.library_name(sources)
        deep.rename(sources / "kernels" / "stream" / "added.cc")
        self.assertLen({before, added, compiling.library_name(sources)}, 3)

    def test_the_name_depends_on_the_build_of_tensorflow(self):
        names = {compiling.library_name(loader.source_dir())}
        for patch in (
            mock.patch.object(tf, "__version__", "2.17.99"),
            mock.patch.object(tf.version, "GIT_VERSION", "another"),
            mock.patch.object(
                tf.sysconfig,
                "get_compile_flags",
                lambda: ["-D_GLIBCXX_USE_CXX11_ABI=0"],
            ),
            mock.patch("platform.machine", lambda: "another"),
        ):
            with patch:
                names.add(compiling.library_name(loader.source_dir()))
        self.assertLen(names, 5)

    def test_a_read_only_cache(self):
        # Permissions do not bind root, so the refusal itself is staged.
        refusing = mock.patch(
            "filelock.FileLock.acquire", side_effect=PermissionError(13, "Read-only")
        )
        with (
            refusing,
            self.assertRaisesRegex(RuntimeError, "cannot write.*TF_SLIDING_CACHE"),
        ):
            loader.ensure_library()
        filled = loader.ensure_library()
        with refusing:
            self.assertEqual(loader.ensure_library(), filled)
        os.environ["TF_SLIDING_CACHE"] = str(self.log / "under a file")
        with self.assertRaisesRegex(RuntimeError, "cannot write.*TF_SLIDING_CACHE"):
            loader.ensure_library()

    def test_no_compiler(self):
        os.environ["CXX"] = "no-such-compiler"
        releases = f"for TensorFlow 2.15.9.*TensorFlow {tf.__version__}"
        message = f"{releases}.*Install one.*python -m tf_sliding build"
        with self.assertRaisesRegex(RuntimeError, message):
            loader.ensure_library()

    def test_a_failed_compile_gives_its_cause_and_cure_first(self):
        for output, advice in [
            (
                "a.h:1:1: fatal error: absl/status/status.h: No such file",
                "`absl`. Install",
            ),
            (
                "ld: undefined reference to `google::protobuf::Arena'\nld: error: 1",
                "`google`. Install",
            ),
            ("c++: fatal error: Killed signal terminated program", "memory.* Give it"),
            ("fatal error: error writing to a.s: No space left on device", "Make room"),
            ("c++: error: unrecognized option '--std=c++17'", r"C\+\+17.* CXX"),
        ]:
            os.environ["CXX"] = shlex.join(
                ["sh", "-c", 'echo "$0" >&2; exit 1', output]
            )
            with self.assertRaises(RuntimeError) as caught:
                loader.ensure_library()
            self.assertRegex(str(caught.exception).splitlines()[0], advice)
            self.assertEndsWith(str(caught.exception).rstrip(), f"\n{output}")

    def test_unsupported_releases(self):
        os.environ["CXX"] = "false"
        for release, message in [
            ("2.15.1", "does not support"),
            ("3.0.0", "does not support"),
            ("2.99.0", "newer than any"),
        ]:
            with (
                mock.patch.object(tf, "__version__", release),
                self.assertRaisesRegex(
                    RuntimeError, f"{message}.*pip install 'tensorflow>=2.16,<"
                ),
            ):
                loader.ensure_library()

    def test_a_named_library_is_used_only_if_it_fits(self):
        named = self.root / "named.so"
        os.environ["TF_SLIDING_LIBRARY"] = str(named)
        good = self.good.read_bytes()
        stamp = f"for TensorFlow {tf.__version__}\0".encode()
        with self.assertRaisesRegex(RuntimeError, "named.so, which cannot be read"):
            loader.ensure_library()
        for content, cause in [
            (good[:-1], "is cut short"),
            (b"text", "is not a whole tf_sliding library"),
            (b"MZ" + good[2:], "another operating system"),
            (
                good.replace(stamp, stamp.replace(b" 2.", b" 1.")),
                "was built for TensorFlow 1.",
            ),
        ]:
            named.write_bytes(content)
            with self.assertRaisesRegex(RuntimeError, cause):
                loader.ensure_library()
        named.write_bytes(good)
        self.assertEqual(
            (self.start("-c", USE).communicate()[0], self.links()), ("4\n", 0)
        )

    def test_on_windows_the_install_stops_and_points_to_wsl(self):
        # Only the file that asks is told, as the standard library would believe it.
        shutil.copy(ROOT / "setup.py", self.root)
        module = self.root / "tf_sliding" / "_build" / "systems.py"
        module.write_text(module.read_text().replace("sys.platform", "'win32'"))
        with self.start("setup.py", "--version") as process:
            self.assertRegex(process.communicate()[1], "^error: .* Windows .* WSL")
        self.assertEqual(process.returncode, 1)
