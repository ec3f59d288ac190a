"""The Python blocks of the manual run, and its reference is up to date."""

import contextlib
import doctest
import importlib.util
import re
import runpy
import tempfile

import tensorflow as tf
from absl.testing import parameterized

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks_of(page):
    return re.findall(r"^```(python|pycon)\n(.*?)^```", page.read_text(), re.M | re.S)


def framework_of(code):
    """Returns the framework that a block needs and that is no dependency."""
    found = re.search(r"^import (torch|jax)\b", code, re.M)
    return found and found[1]


class DocsTest(tf.test.TestCase, parameterized.TestCase):
    @parameterized.named_parameters(
        (f"{page.stem} {framework or ''}".strip(), page, framework)
        for page in PAGES
        for framework in dict.fromkeys(framework_of(c) for _, c in blocks_of(page))
    )
    def test_code_blocks(self, page, framework):
        if framework and not importlib.util.find_spec(framework):
            self.skipTest(f"{framework} is not installed: run `nox -s frameworks`.")
        self.enterContext(
            contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        )
        names = {"__name__": page.stem}
        self.addCleanup(names.clear)
        for language, code in blocks_of(page):
            if framework_of(code) not in (None, framework):
                continue
            if language == "python":
                exec(compile(code, str(page), "exec"), names)
                continue
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            report = []
            result = doctest.DocTestRunner().run(
                test, out=report.append, clear_globs=False
            )
            self.assertEqual(result.failed, 0, "".join(report))
            names.update(test.globs)

    def test_the_reference_is_that_of_the_docstrings(self):
        tool = runpy.run_path(str(ROOT / "docs" / "build_reference.py"))
        self.assertEqual(tool["PAGE"].read_text(), tool["render"]())

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")
