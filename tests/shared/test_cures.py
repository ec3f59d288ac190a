"""Each cure that a message suggests is run on the input that drew it.

The code comes from the message, or from the manual's recipe that it names.
"""

import ast
import contextlib
import re

import tensorflow as tf
from absl.testing import parameterized

from shared.cures import (
    base,
    choosing,
    files,
    patches,
    selections,
    stitching,
    streams,
    tables,
)
from support import ROOT

CASES = {
    name.removeprefix("cure_"): case
    for module in (choosing, files, patches, selections, stitching, streams, tables)
    for name, case in vars(module).items()
    if name.startswith("cure_")
}
# Text that looks like a call, an index or a keyword argument.
CODE = re.compile(r"[a-z]\(|[a-z]\[|[a-z]=")
# Text that tells the user to do something with a name of ours.
ADVICE = re.compile(r"\b(Pass|Use|Call|Give|Select|Apply|Raise|, (pass|use))\b[^.]*`")
# Such text that only repeats what the user passed, or is no message.
NO_CURES = re.compile(
    r"`?(max_gap|open_keys|pad|shuffle_rows)=|part\(index=|, count=|.*Got stride="
    r"| and window_shift=|`select` must be a nest.*|\\d.*|\.\*\\.*|(?s:SELECT .*)"
)
# Their cures are shell commands, which tests/package/test_loader.py covers.
BUILD_MODULES = ("__main__.py", "compiling.py", "loader.py", "systems.py")
# Messages that need workers, a log or gigabytes: words of each, the test in this folder
# that draws it, and what that test looks for.
ELSEWHERE = [
    ("state is limited to 2 GiB", "test_checkpoints.py", "bytes.*2 GiB"),
    ("Raise `open_keys`", "test_limits.py", "more than open_keys="),
    ("shuffled with no seed", "test_distribute.py", "shuffled with no seed"),
    ("are dealt out among workers", "test_distribute.py", '"global seeds, cured"'),
    ("service rebuilds a dataset", "test_epoch_rules.py", "`repeat`.*`epoch=`"),
]


def python_cures():
    for path in (ROOT / "tf_sliding").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes if path.name not in BUILD_MODULES else ():
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and node not in docstrings:
                for text in node.value.split("{}"):
                    if ADVICE.search(text) or (
                        CODE.search(text) and not NO_CURES.fullmatch(text)
                    ):
                        yield text


def cc_cures():
    literal = r'"(?:[^"\\\n]|\\.)*"'
    for path in [*ROOT.glob("cc/kernels/**/*.*"), *ROOT.glob("cc/core/**/*.*")]:
        source = re.sub(r"^\s*//.*", "", path.read_text(), flags=re.M)
        for adjacent in re.findall(rf"(?:{literal}\s*)+", source):
            text = "".join(part[1:-1] for part in re.findall(literal, adjacent))
            # The keys of a checkpoint look like code too, but are in no sentence.
            if ADVICE.search(text) or (
                CODE.search(text) and re.search(r"\. |\w\.$", text) and " " in text
            ):
                yield text


class CuresTest(base.Cures, parameterized.TestCase):
    # By case, so that the last test need not run again those that have run.
    drawn = {}  # noqa: RUF012

    def run_case(self, name):
        self.messages = self.drawn[name] = []
        tf.random.set_seed(None)
        with contextlib.chdir(self.folder):
            CASES[name](self)

    @parameterized.named_parameters((name, name) for name in CASES)
    def test_cure(self, name):
        self.run_case(name)

    def test_no_cure_is_left_out(self):
        for name in CASES:
            if name not in self.drawn:
                self.run_case(name)
        drawn = "\n".join(text for texts in self.drawn.values() for text in texts)
        cures = [*python_cures(), *cc_cures(), *base.RECIPES.values()]
        left = [text for text in cures if text not in drawn]
        for words, test, sought in ELSEWHERE:
            self.assertIn(sought, (ROOT / "tests" / "shared" / test).read_text())
            others = [text for text in left if words not in text]
            self.assertLess(len(others), len(left), f"No message has: {words}")
            left = others
        self.assertEmpty(left)
