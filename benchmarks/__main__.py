"""Prints the tables of docs/speed.md."""

import argparse
import os
import pathlib
import platform

import tensorflow as tf

from benchmarks import chart, features, peers, scaling, timing, training

SECTIONS = {
    "peers": peers,
    "features": features,
    "training": training,
    "scaling": scaling,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only prove that it runs")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--chart", type=pathlib.Path, help="draw `peers` to this file")
    arguments = parser.parse_args()
    if arguments.chart and "peers" not in arguments.only:
        parser.error("--chart needs the section `peers`")

    print(
        f"TensorFlow {tf.__version__}, Python {platform.python_version()}, "
        f"{os.cpu_count()} cores of {platform.machine()}."
    )
    if arguments.quick:
        print("A quick run on little data: these figures mean nothing.")
    effort = timing.QUICK if arguments.quick else timing.Effort()
    results = {name: SECTIONS[name].run(effort) for name in arguments.only}
    if arguments.chart:
        chart.draw(results["peers"], arguments.chart)


if __name__ == "__main__":
    main()
