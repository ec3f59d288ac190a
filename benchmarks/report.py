"""Prints results as Markdown, and puts them in their places in the manual."""

import io
import pathlib
import re
import textwrap
from collections.abc import Sequence

import matplotlib.figure

ROOT = pathlib.Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "lazy.md", ROOT / "docs" / "speed.md"]


def number(value: float) -> str:
    if value >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def interval(values: Sequence[float]) -> str:
    """Returns the range of `values` in figures that can be remembered."""
    return " to ".join(f"{float(f'{x:.2g}'):g}" for x in (min(values), max(values)))


class Pages:
    """Prints results, and fills `<!-- measured: NAME -->` to `<!-- end -->`.

    A result that has no such place only guards against slowdowns.
    """

    def __init__(self, write: bool) -> None:
        self._write = write
        self._measured: set[str] = set()

    def table(
        self, name: str, header: Sequence[str], lines: Sequence[Sequence[str | float]]
    ) -> None:
        cells = [[x if isinstance(x, str) else number(x) for x in y] for y in lines]
        rows = (header, ["---"] * len(header), *cells)
        self._place(name, "\n".join(f"| {' | '.join(row)} |" for row in rows))

    def text(self, name: str, text: str) -> None:
        self._place(name, textwrap.fill(text, 100, break_on_hyphens=False))

    def machine(self, section: str, machine: str) -> None:
        """Notes where one section was measured, and keeps the others' machines."""
        known = PAGES[-1].read_text().partition("<!-- measured: machine -->")[2]
        lines = re.findall(
            r"^\| (`.*`) \| (.*) \|$", known.partition("<!-- end")[0], re.M
        )
        by_section = {name: old for names, old in lines for name in names.split(", ")}
        by_machine: dict[str, list[str]] = {}
        for name, each in (by_section | {f"`{section}`": machine}).items():
            by_machine.setdefault(each, []).append(name)
        rows = [[", ".join(names), each] for each, names in by_machine.items()]
        self.table("machine", ["benchmarks", "measured with"], rows)

    def chart(self, figure: matplotlib.figure.Figure) -> None:
        target = ROOT / "docs" / "speed.png" if self._write else io.BytesIO()
        figure.savefig(target, dpi=110)

    def check_all_measured(self) -> None:
        """Fails if a page has a figure that no benchmark gave."""
        text = "".join(page.read_text() for page in PAGES)
        if stale := set(re.findall("<!-- measured: (.*) -->", text)) - self._measured:
            raise LookupError(f"No benchmark measures {sorted(stale)}.")

    def _place(self, name: str, content: str) -> None:
        print(f"\n### {name}\n\n{content}", flush=True)
        opening = f"<!-- measured: {name} -->\n"
        pages = [page for page in PAGES if opening in page.read_text()]
        self._measured.add(name)
        for page in pages if self._write else []:
            before, _, rest = page.read_text().partition(opening)
            after = re.sub(r"\A.*?(?=<!-- end -->)", "", rest, count=1, flags=re.S)
            page.write_text(f"{before}{opening}\n{content}\n\n{after}")
