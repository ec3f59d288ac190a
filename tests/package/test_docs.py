"""The Python blocks of the manual run, and its reference is up to date."""

import contextlib
import doctest
import importlib.util
import re
import runpy
import subprocess
import sys
import tempfile

import tensorflow as tf
from absl.testing import parameterized

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
FRAMEWORKS = ROOT / "docs" / "frameworks.md"


def blocks_of(page):
    return re.findall(r"^```(python|pycon)\n(.*?)^```", page.read_text(), re.M | re.S)


def framework_of(code):
    return re.match(r"import (\w+)", code)[1]


class DocsTest(tf.test.TestCase, parameterized.TestCase):
    @parameterized.named_parameters(
        (framework_of(code), code) for _, code in blocks_of(FRAMEWORKS)
    )
    def test_another_framework(self, code):
        if not importlib.util.find_spec(framework := framework_of(code)):
            self.skipTest(f"{framework} is not installed: run `nox -s frameworks`.")
        # In a new process, as the order of the imports matters.
        result = subprocess.run(
            [sys.executable, "-P", "-c", code],
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stderr)

    @parameterized.named_parameters(
        (page.stem, page) for page in PAGES if blocks_of(page) and page != FRAMEWORKS
    )
    def test_code_blocks(self, page):
        self.enterContext(
            contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        )
        names = {"__name__": page.stem}
        self.addCleanup(names.clear)
        for language, code in blocks_of(page):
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
            for target, part in re.findall(
                r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()
            ):
                path = page.parent / (target or page.name)
                self.assertTrue(path.exists(), f"{page}: {target}")
                titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if part else []
                slugs = [
                    re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles
                ]
                self.assertIn(part, [*slugs, ""], page)
