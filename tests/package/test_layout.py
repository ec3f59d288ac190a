"""Dependencies point one way, as CONTRIBUTING.md says."""

import re

import tensorflow as tf

from support import ROOT

# For each folder, what its files must not name.
BARRED = {
    "cc/core": r'#include "(?!cc/core/)',
    "cc/kernels/shared": r'#include "cc/kernels/(stream|table)/',
    "cc/kernels/stream": r'#include "cc/kernels/table/',
    "cc/kernels/table": r'#include "cc/kernels/stream/',
    "tf_sliding/_selection": r"^from tf_sliding\b.*\b_(stream|table)\b",
    "tf_sliding/_stream": r"^from tf_sliding\b.*\b_table\b",
    "tf_sliding/_table": r"^from tf_sliding\b.*\b_stream\b",
}


class LayoutTest(tf.test.TestCase):
    def test_no_folder_reaches_up_or_across(self):
        for folder, barred in BARRED.items():
            paths = [
                p
                for p in (ROOT / folder).rglob("*")
                if p.suffix in (".h", ".cc", ".py")
            ]
            self.assertNotEmpty(paths, folder)
            for path in paths:
                self.assertNotRegex(path.read_text(), re.compile(barred, re.M), path)
