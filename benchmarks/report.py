"""Prints results as Markdown tables."""

from collections.abc import Sequence


def number(value: float) -> str:
    if value >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def against(ratio: float, target: float, at_most: bool = False) -> str:
    """Returns a ratio with its target, and says so if it is missed."""
    met = ratio <= target if at_most else ratio >= target
    bound = f"{'≤' if at_most else '≥'} {target:g}"
    return (
        f"{number(ratio)} ({bound})"
        if met
        else f"**{number(ratio)} ({bound}, missed)**"
    )


def table(title: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for cells in (header, ["---"] * len(header), *lines):
        print("| " + " | ".join(cells) + " |", flush=True)
