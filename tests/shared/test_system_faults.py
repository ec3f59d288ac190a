"""Odd file systems, a cold disk and a lack of memory, by way of a preloaded library."""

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

    def announced(self, case):
        return [i for i, (_, rows) in enumerate(self.results["disk"][case]) if rows]

    def test_a_cold_disk_is_told_just_the_rows_of_each_shuffled_window(self):
        # The first window comes before any wait.
        read, announced = zip(*self.results["disk"]["cold"][1:], strict=True)
        self.assertLen(read, 199)
        self.assertEqual(announced, read)

    def test_a_warm_disk_is_told_nothing(self):
        self.assertEmpty(self.announced("warm"))

    def test_a_late_wait_is_noticed_and_in_time_forgotten(self):
        announced = self.announced("one wait")
        self.assertBetween(announced[0], 41, 41 + 32)
        self.assertEqual(announced, list(range(announced[0], announced[0] + 64)))

    def test_windows_in_order_are_left_to_the_system(self):
        self.assertEmpty(self.announced("in order"))

    def test_the_rows_between_distant_offsets_are_not_fetched(self):
        self.assertEmpty(self.announced("sparse"))

    def test_each_allocation_may_fail_in_a_start_a_save_and_a_restore(self):
        exhausted = ["ResourceExhaustedError"]
        for name in ("table", "stream"):
            self.assertEqual(
                self.results[name],
                {"start": exhausted, "save": exhausted, "restore": exhausted},
                name,
            )
