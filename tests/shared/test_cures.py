"""Each cure that a message suggests is run on the input that drew it.

The code comes from the message itself. One test checks that no message is left out.
"""

import ast
import contextlib
import pathlib
import re

import tf_sliding as tfs
from shared.cures import (
    choosing,
    files,
    patches,
    selections,
    stitching,
    streams,
    tables,
)

# Text in the source that looks like a call, an index or a keyword argument.
CODE = re.compile(r"[a-z]\(|[a-z]\[|[a-z]=")
# Such text that only repeats what the user passed, or is no message.
NO_CURES = re.compile(
    r"`?(max_gap|open_keys|pad|shuffle_rows)=|part\(index=|, count=|.*Got stride="
    r"| and window_shift=|`select` must be a nest.*|\\d.*|\.\*\\.*|(?s:SELECT .*)"
)
# Their cures are shell commands, which tests/package/test_loader.py covers.
BUILD_MODULES = ("__main__.py", "compiling.py", "loader.py", "systems.py")


def texts_with_code():
    for path in pathlib.Path(tfs.__path__[0]).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes if path.name not in BUILD_MODULES else ():
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and node not in docstrings:
                for text in node.value.split("{}"):
                    if CODE.search(text) and not NO_CURES.fullmatch(text):
                        yield text


class CuresTest(
    choosing.ChoosingCures,
    files.FileCures,
    patches.PatchCures,
    selections.SelectionCures,
    stitching.StitchingCures,
    streams.StreamCures,
    tables.TableCures,
):
    def test_every_cure_works_and_none_is_left_out(self):
        self.enterContext(contextlib.chdir(self.folder))
        self.messages = []
        for name in dir(self):
            if name.startswith("cure_"):
                with self.subTest(name):
                    getattr(self, name)()
        drawn = "\n".join(self.messages)
        self.assertEmpty([text for text in texts_with_code() if text not in drawn])
