"""Memory, extreme arguments and the kernel's log, each in a process of its own."""

import itertools
import re
import subprocess

import numpy as np
import tensorflow as tf

from support.processes import child_command, child_environment, only_on_linux, run_child


class LimitsTest(tf.test.TestCase):
    @only_on_linux
    def test_extremes_and_misfits_end_cleanly_under_a_memory_cap(self):
        results = run_child("limits.py")
        self.assertGreater(len(results), 80)
        for name, (found, expected) in results.items():
            with self.subTest(name):
                if isinstance(expected, int):
                    self.assertEqual(found, expected)
                else:
                    self.assertRegex(str(found), expected)

    @only_on_linux
    def test_a_stream_holds_only_what_its_windows_need(self):
        peaks = run_child("memory.py", "streams")
        self.assertLen(peaks, 10)
        for name, mebibytes in peaks.items():
            self.assertLess(mebibytes, 80, name)

    @only_on_linux
    def test_a_table_over_2_gib_is_held_once_and_enters_no_graph(self):
        found = run_child("memory.py", "table")
        rows = 2**21 + 1000
        self.assertEqual(
            (found["first"], found["last"]), ([999, 1000], [rows - 2, rows - 1])
        )
        self.assertBetween(found["peak"], 2048, 2048 + 200)
        for place in ("serialised", "in a graph"):
            self.assertRegex(found[place], r"takes 21\d{8} bytes.*2 GiB")

    def test_short_runs_are_logged_once(self):
        log = subprocess.run(
            child_command("short_runs.py"),
            env=child_environment(TF_CPP_MIN_LOG_LEVEL="0"),
            capture_output=True, text=True, check=True,
        ).stderr  # fmt: skip
        keys = np.random.default_rng(0).integers(0, 3, 4000)
        lengths = [len(list(run)) for _, run in itertools.groupby(keys)]
        short = sum(length < 4 for length in lengths[:1000])
        found = re.findall(
            r"^case .*|\d+ of the last .* the longest had \d+(?=.*open_keys)"
            r"|more than open_keys=\d+",
            log,
            re.M,
        )
        self.assertEqual(
            [re.findall(r"\d+", line) or line for line in found],
            [
                "case in turns",
                ["999", "1000", "4", "2"],
                "case at random",
                [str(short), "1000", "4", "3"],
                "case a few short",
                "case all short",
                ["2", "2", "4", "3"],
                "case some long",
                "case enough open keys",
                "case one key too many",
                ["2"],
            ],
        )
