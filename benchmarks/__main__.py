"""Measures the figures of docs/speed.md and the README."""

import argparse
import dataclasses
import io
import os
import pathlib
import platform
import tempfile
import time

import cpuinfo
import tensorflow as tf

from benchmarks import chart, memory, report, sections, timing


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="only prove that it runs")
    mode.add_argument("--write", action="store_true", help="update pages and chart")
    parser.add_argument("--only", nargs="+", choices=sections.ALL, default=sections.ALL)
    parser.add_argument(
        "--stores", type=pathlib.Path, help="a folder that keeps the lazy arrays"
    )
    return parser.parse_args()


def _runs(name: str, is_quick: bool, stores: pathlib.Path) -> list[report.Pages]:
    """Runs a section, and prints each run's own figures."""
    if is_quick:
        efforts = [timing.QUICK]
    elif name in sections.REPEATED:
        later = dataclasses.replace(timing.BRIEF, checks=False)
        efforts = [timing.BRIEF, *[later] * (sections.RUNS - 1)]
    else:
        efforts = [timing.Effort()]
    runs = []
    for effort in efforts:
        began = time.perf_counter()
        job = name, dataclasses.replace(effort, stores=stores)
        runs.append(
            sections.measure(*job)
            if is_quick
            else memory.in_new_process(sections.measure, *job)
        )
        seconds = time.perf_counter() - began
        report.show(f"{name}, run {len(runs)}, {seconds:.0f} s", runs[-1:])
    return runs


def _machine() -> report.Pages:
    processor, pages = cpuinfo.get_cpu_info(), report.Pages()
    pages.text(
        "machine",
        f"The ranges are from {len(os.sched_getaffinity(0))} cores of "
        f"{processor['brand_raw']} (family {processor.get('family', 'unknown')}), with "
        f"TensorFlow {tf.__version__} and Python {platform.python_version()}.",
    )
    return pages


def main() -> None:
    arguments = _arguments()
    if arguments.quick:
        print("A quick run on little data: these figures mean nothing.")
    machine = _machine()
    report.show("machine", [machine])
    measured = set(machine.results)
    with tempfile.TemporaryDirectory() as temporary:
        stores = arguments.stores or pathlib.Path(temporary)
        for name in arguments.only:
            runs = _runs(name, arguments.quick, stores)
            measured.update(runs[0].results)
            if len(runs) > 1:
                report.show(f"{name}, all runs", runs)
            if arguments.write:
                report.write(runs)
                if name in sections.REPEATED:
                    report.write([machine])
            if runs[0].rates:
                target = chart.PATH if arguments.write else io.BytesIO()
                chart.draw([run.rates for run in runs]).savefig(target, dpi=110)
    if set(arguments.only) == set(sections.ALL):
        report.check_all_measured(measured)


if __name__ == "__main__":
    main()
