"""Measures the memory that a job takes, in a process of its own."""

import concurrent.futures
import multiprocessing
import pathlib
import re
from collections.abc import Callable
from typing import TypeVar

from benchmarks import report

Result = TypeVar("Result")


def resident_bytes(field: str) -> int:
    status = pathlib.Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])


def peak_of(job: Callable[[], object]) -> int:
    """Returns how far a job raises this process's resident memory."""
    pathlib.Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident_bytes("VmRSS")
    job()
    return resident_bytes("VmHWM") - before


def add_line(pages: report.Pages, job: str, num_bytes: int) -> None:
    pages.table("memory", ["job", "MiB, in one run"], [[job, num_bytes / 2**20]])


def in_new_process(function: Callable[..., Result], *arguments: object) -> Result:
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()
