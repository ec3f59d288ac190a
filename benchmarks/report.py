"""Forms Markdown from the figures of some runs, and puts it in the manual.

A place in the manual reaches from `<!-- measured: NAME -->` to `<!-- end -->`. It may
name several results of one section, with commas between them. Results that have no
such place are only printed.
"""

import dataclasses
import decimal
import pathlib
import re
import textwrap
from collections.abc import Sequence

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "lazy.md", ROOT / "docs" / "speed.md"]
PLACE = re.compile(r"(<!-- measured: ([^\n]*) -->\n).*?(<!-- end -->)", re.S)

# One number, or one for each workload that a range is to span.
Figure = float | list[float]


def number(value: float) -> str:
    if value >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def interval(figures: Sequence[Figure]) -> str:
    """Returns the range in two digits, rounded outward so that it holds every run."""
    low, high = np.min(figures), np.max(figures)
    if low == high:
        return number(low)
    ends = (
        decimal.Context(2, rounding).create_decimal(f"{value:.9e}")
        for value, rounding in [(low, decimal.ROUND_DOWN), (high, decimal.ROUND_UP)]
    )
    return " to ".join(f"{end:,f}" for end in ends)


@dataclasses.dataclass
class Result:
    """A table or a paragraph, with a `{name}` for each of its figures."""

    template: str
    figures: dict[str, Figure]
    is_table: bool = False


class Pages:
    """What one run of a section found.

    Pass figures as numbers, never inside a string, so that they can become ranges.
    """

    def __init__(self) -> None:
        self.results: dict[str, Result] = {}
        # For the chart: windows a second, by workload and contender.
        self.rates: dict[str, dict[str, float]] = {}

    def text(self, name: str, template: str, /, **figures: Figure) -> None:
        """Reports a paragraph, as in `text("gain", "It takes {ms} ms.", ms=2)`."""
        self.results[name] = Result(template, figures)

    def table(
        self, name: str, header: Sequence[str], lines: Sequence[Sequence[str | Figure]]
    ) -> None:
        """Reports a table, or more lines of one that was begun."""
        top = f"{_line(header)}\n{_line(['---'] * len(header))}"
        result = self.results.setdefault(name, Result(top, {}, is_table=True))

        def cell(value: str | Figure) -> str:
            if isinstance(value, str):
                return value
            result.figures[key := f"cell{len(result.figures)}"] = value
            return f"{{{key}}}"

        for line in lines:
            result.template += f"\n{_line([cell(value) for value in line])}"

    def ratio(self, name: str, job: str, against: str, gain: Figure) -> None:
        """Reports one line of a table: `job` is `gain` times as fast as `against`."""
        self.table(name, ["job", "against", "times as fast"], [[job, against, gain]])


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _markdown(name: str, runs: Sequence[Pages]) -> str:
    first = runs[0].results[name]
    ranges = {
        key: interval([run.results[name].figures[key] for run in runs])
        for key in first.figures
    }
    text = first.template.format_map(ranges)
    return text if first.is_table else textwrap.fill(text, 120, break_on_hyphens=False)


def show(title: str, runs: Sequence[Pages]) -> None:
    print(f"\n## {title}", flush=True)
    for name in runs[0].results:
        print(f"\n### {name}\n\n{_markdown(name, runs)}", flush=True)


def write(runs: Sequence[Pages]) -> None:
    def fill(place: re.Match[str]) -> str:
        opening, names, closing = place[1], place[2].split(", "), place[3]
        if names[0] not in runs[0].results:
            return place[0]
        blocks = "\n\n".join(_markdown(name, runs) for name in names)
        return f"{opening}\n{blocks}\n\n{closing}"

    for page in PAGES:
        page.write_text(PLACE.sub(fill, page.read_text()))


def check_all_measured(measured: set[str]) -> None:
    """Fails if a page has a place that no benchmark fills."""
    places = PLACE.finditer("".join(page.read_text() for page in PAGES))
    if stale := {name for place in places for name in place[2].split(", ")} - measured:
        raise LookupError(f"No benchmark measures {sorted(stale)}.")
