"""Memory, extreme arguments and the kernel's log, each in a process of its own."""

import re
import subprocess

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
        peaks = run_child("memory.py", "streams", fresh=True)
        self.assertLen(peaks, 10)
        for name, mebibytes in peaks.items():
            self.assertLess(mebibytes, 80, name)

    @only_on_linux
    def test_a_table_over_2_gib_is_held_once_and_enters_no_graph(self):
        found = run_child("memory.py", "table", fresh=True)
        rows = 2**21 + 1000
        self.assertEqual(
            (found["first"], found["last"]), ([999, 1000], [rows - 2, rows - 1])
        )
        self.assertBetween(found["peak"], 2048, 2048 + 200)
        for place in ("serialised", "in a graph"):
            self.assertRegex(found[place], r"takes 21\d{8} bytes.*2 GiB")

    def test_a_key_that_returns_is_logged_once(self):
        log = subprocess.run(
            child_command("returning_keys.py"),
            env=child_environment(TF_CPP_MIN_LOG_LEVEL="0"),
            capture_output=True, text=True, check=True,
        ).stderr  # fmt: skip
        self.assertEqual(
            re.findall(r"^case .*|more than open_keys=\d+", log, re.M),
            [
                "case enough open keys",
                "case one key too many",
                "more than open_keys=2",
                "case far too many",
                "more than open_keys=4",
                "case each turn starts anew",
                "case keys are reused",
            ],
        )
