"""Measures the figures of docs/speed.md and the README."""

import argparse
import os
import platform

import cpuinfo
import keras
import tensorflow as tf

from benchmarks import (
    calendars,
    choosing,
    comparison,
    conversion,
    csv_files,
    features,
    files,
    lazy,
    options,
    patches,
    python_loop,
    report,
    scaling,
    stitching,
    streams,
    timing,
    training,
)

SECTIONS = {
    "comparison": comparison,
    "python": python_loop,
    "features": features,
    "training": training,
    "scaling": scaling,
    "calendars": calendars,
    "choosing": choosing,
    "options": options,
    "stitching": stitching,
    "patches": patches,
    "lazy": lazy,
    "files": files,
    "conversion": conversion,
    "csv": csv_files,
    "streams": streams,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="only prove that it runs")
    mode.add_argument("--write", action="store_true", help="update pages and chart")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    arguments = parser.parse_args()

    if arguments.quick:
        print("A quick run on little data: these figures mean nothing.")
    effort = timing.QUICK if arguments.quick else timing.Effort()
    pages = report.Pages(arguments.write)
    machine = (
        f"TensorFlow {tf.__version__}, Keras {keras.__version__} and "
        f"Python {platform.python_version()}, on {len(os.sched_getaffinity(0))} cores "
        f"of {_processor()}"
    )
    for name in arguments.only:
        SECTIONS[name].run(effort, pages)
        pages.machine(name, machine)
    if set(arguments.only) == set(SECTIONS):
        pages.check_all_measured()


def _processor() -> str:
    found = cpuinfo.get_cpu_info()
    return f"{found['brand_raw']} (family {found.get('family', 'unknown')})"


if __name__ == "__main__":
    main()
