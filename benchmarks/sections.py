"""Lists the sections, each of which is some functions `run(effort, pages)`.

They are given by name, so that a run's process imports only what it measures.
"""

import pkgutil

import tf_sliding as tfs
from benchmarks import report
from benchmarks.timing import Effort

RUNS = 5
# Published as ranges over `RUNS` runs. One section fills each place in a page.
REPEATED = {
    "comparison": ["comparison.run"],
    "python": ["python_loop.run"],
    "files": ["files.run", "csv_files.run"],
    "patches": ["patches.run", "stitching.run"],
    "lazy": ["lazy.run"],
    "opening": ["calendars.run_checks", "scaling.run_tenfold"],
}
# Published as the figures of one run, since they are slow or hardly vary.
SINGLE = {
    "conversion": ["conversion.run"],
    "memory": ["lazy.run_memory", "patches.run_memory", "stitching.run_memory"],
    "mixing": ["lazy.run_mixing"],
}
# Only printed, to guard against slowdowns.
GUARDS = {
    "training": ["training.run"],
    "tokens": ["files.run_tokens"],
    "features": ["features.run"],
    "options": ["options.run"],
    "choosing": ["choosing.run"],
    "calendars": ["calendars.run"],
    "scaling": ["scaling.run", "files.run_many", "csv_files.run_wide"],
    "streams": ["streams.run"],
}
ALL = REPEATED | SINGLE | GUARDS


def measure(name: str, effort: Effort) -> report.Pages:
    """Returns the figures of one run of a section."""
    tfs.load()  # Or else the first turn would pay for it.
    pages = report.Pages()
    for function in ALL[name]:
        pkgutil.resolve_name(f"benchmarks.{function}")(effort, pages)
    return pages
