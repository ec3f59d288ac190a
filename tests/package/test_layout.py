"""Dependencies point one way, as CONTRIBUTING.md says."""

import re

import tensorflow as tf

from support import ROOT

CC, PYTHON = ROOT / "cc", ROOT / "tf_sliding"
# Each line may use only the lines below it, and nothing else on its own line.
CC_LAYERS = [
    ["ops"],
    ["kernels/stream", "kernels/table", "kernels/patch"],
    ["kernels/indexed", "kernels/files"],
    ["kernels/element", "kernels/unpublished"],
    ["kernels/common"],
    ["core/copying", "core/orders"],
    ["core/geometry"],
    ["core"],
]
PYTHON_LAYERS = [
    ["__main__.py", "__init__.py"],
    ["sliding.py"],
    ["_stream", "_table", "_patches"],
    ["_indexed"],
    ["_select"],
    ["_data/conversion"],
    ["_data/files", "_data/times"],
    ["_data/columns"],
    ["_data"],
    ["_runtime"],
    ["_build"],
]


def included(text):
    return re.findall(r'#include "cc/(.*)"', text)


def imported(text):
    for module, names in re.findall(
        r"from tf_sliding\.?(\S*) import (\(.*?\)|[^\n]*)", text, re.S
    ):
        for name in re.findall(r"\w+", names):
            yield f"{module.replace('.', '/')}/{name}".lstrip("/")


class LayoutTest(tf.test.TestCase):
    def assert_layered(self, root, paths, layers, used_by):
        depths = {name: depth for depth, layer in enumerate(layers) for name in layer}

        def room_of(name):
            rooms = [r for r in depths if re.match(rf"{r.removesuffix('.py')}\b", name)]
            self.assertNotEmpty(rooms, f"{name} has no place in the layout.")
            return max(rooms, key=len)

        rooms = {path: room_of(path.relative_to(root).as_posix()) for path in paths}
        self.assertCountEqual(set(rooms.values()), depths)
        for path, room in rooms.items():
            for name in set(used_by(path.read_text())) - {"__version__"}:
                used = room_of(name)
                self.assertTrue(
                    used == room or depths[used] > depths[room], (path, name)
                )

    def test_no_cc_file_reaches_up_or_across(self):
        paths = [p for p in CC.rglob("*.*") if not p.is_relative_to(CC / "tests")]
        self.assert_layered(CC, paths, CC_LAYERS, included)

    def test_no_module_is_loose_or_reaches_up_or_across(self):
        self.assert_layered(PYTHON, PYTHON.rglob("*.py"), PYTHON_LAYERS, imported)

    def test_the_core_needs_only_the_standard_library(self):
        for path in (CC / "core").rglob("*.*"):
            self.assertNotRegex(path.read_text(), '#include "(?!cc/core/)', path)

    def test_platforms_differ_in_one_file_of_each_language(self):
        signs = r"__x86_64__|__aarch64__|__APPLE__|__linux__|sys\.platform|/proc/"
        paths = [*CC.rglob("*.*"), *PYTHON.rglob("*.py")]
        self.assertCountEqual(
            [path.name for path in paths if re.search(signs, path.read_text())],
            ["platform.h", "systems.py"],
        )
