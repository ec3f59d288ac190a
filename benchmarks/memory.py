"""Measures the memory that a job takes, in a process of its own."""

import concurrent.futures
import multiprocessing
import pathlib
import re
from collections.abc import Callable


def resident_bytes(field: str) -> int:
    status = pathlib.Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])


def peak_of(job: Callable[[], object]) -> int:
    """Returns how far a job raises this process's resident memory."""
    pathlib.Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident_bytes("VmRSS")
    job()
    return resident_bytes("VmHWM") - before


def in_new_process(function: Callable[..., int], *arguments: object) -> int:
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()
