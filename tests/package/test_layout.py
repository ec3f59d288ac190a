"""Dependencies point one way, as CONTRIBUTING.md says."""

import re

import tensorflow as tf

from support import ROOT

SOURCES = (".h", ".cc", ".py")
# Each line may use only the lines below it, and nothing else on its own line.
CC_LAYERS = [
    ["ops"],
    ["kernels/stream", "kernels/table", "kernels/patch"],
    ["kernels/order", "kernels/files"],
    ["kernels/element", "kernels/unpublished"],
    ["kernels/common"],
    ["core"],
]
PYTHON_LAYERS = [
    ["_stream", "_table", "_patches", "_conversion"],
    ["_files", "_time", "_stitching"],
    ["_columns"],
    ["_selection"],
]


class LayoutTest(tf.test.TestCase):
    def assert_layered(self, root, layers, pattern):
        folders = {folder for layer in layers for folder in layer}
        for depth, layer in enumerate(layers):
            below = {folder for lower in layers[depth + 1 :] for folder in lower}
            for folder in layer:
                barred = pattern.format("|".join(folders - below - {folder}) or "$^")
                paths = [p for p in (root / folder).rglob("*") if p.suffix in SOURCES]
                self.assertNotEmpty(paths, folder)
                for path in paths:
                    self.assertNotRegex(path.read_text(), barred, path)

    def test_no_folder_reaches_up_or_across(self):
        self.assert_layered(ROOT / "cc", CC_LAYERS, '#include "cc/({})/')
        self.assert_layered(
            ROOT / "tf_sliding", PYTHON_LAYERS, r"from tf_sliding\b.*\b({})\b"
        )

    def test_the_core_needs_only_the_standard_library(self):
        for path in (ROOT / "cc" / "core").iterdir():
            self.assertNotRegex(path.read_text(), '#include "(?!cc/core/)', path)

    def test_platforms_differ_in_one_file_of_each_language(self):
        signs = r"__x86_64__|__aarch64__|__APPLE__|__linux__|sys\.platform|/proc/"
        paths = [*(ROOT / "cc").rglob("*.*"), *(ROOT / "tf_sliding").rglob("*.py")]
        self.assertCountEqual(
            [path.name for path in paths if re.search(signs, path.read_text())],
            ["platform.h", "_platform.py"],
        )
