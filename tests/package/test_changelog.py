"""Runs the code in each row of the changelog, on data that the old call mishandled."""

import contextlib
import re

import tensorflow as tf
from absl.testing import parameterized

from support import ROOT
from support.upgrades import CASES, Upgrade

_LINES = re.findall(r"^\|(.*)\|$", (ROOT / "CHANGELOG.md").read_text(), re.M)
HEADER, _, *ROWS = [[cell.strip() for cell in line.split("|")] for line in _LINES]


def code_in(cell):
    return re.findall("`(.*?)`", cell)


class ChangelogTest(Upgrade, parameterized.TestCase):
    def test_each_row_has_one_case(self):
        self.assertEqual(HEADER, ["old call", "what to write now", "why"])
        for old, _, _ in ROWS:
            self.assertLen([words for words in CASES if words in old], 1, old)

    @parameterized.named_parameters(
        (case.__name__, words, case) for words, case in CASES.items()
    )
    def test_row(self, words, case):
        ((old, new, _),) = [row for row in ROWS if words in row[0]]
        self.old, self.ran = code_in(old), []
        tf.random.set_seed(None)
        self.addCleanup(tf.random.set_seed, None)
        with contextlib.chdir(self.folder):
            # A bare name is no call, so it need only be part of one.
            case(self, *(code for code in code_in(new) if not code.isidentifier()))
        for code in code_in(new):
            self.assertRegex("\n".join(self.ran), rf"(?<!\w){re.escape(code)}(?!\w)")
