"""Odd file systems and a lack of memory, by way of a preloaded library."""

import pathlib
import subprocess
import tempfile

import tensorflow as tf

from support import ROOT
from support.processes import only_on_linux, run_child


@only_on_linux
class SystemFaultsTest(tf.test.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        source = ROOT / "tests" / "support" / "children" / "faults.c"
        library = folder / "faults.so"
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
        cls.results = run_child("faults.py", folder, LD_PRELOAD=str(library))

    def test_files_with_one_inode_number_and_no_shared_maps(self):
        self.assertEqual(self.results["odd file system"], [0, 1, 7])

    def test_each_allocation_may_fail_in_a_start_a_save_and_a_restore(self):
        exhausted = ["ResourceExhaustedError"]
        for name in ("table", "stream"):
            self.assertEqual(
                self.results[name],
                {"start": exhausted, "save": exhausted, "restore": exhausted},
                name,
            )
