"""How fast `sample` draws, and what `where` and `last` cost beside a table's set-up.

Draws are from the sensors workload, in series of 1,000 rows. The filters run on a
table of 10,000,000 rows, 1,000 keys and four fields.
"""

import numpy as np

import tf_sliding as tfs
from benchmarks import report, scaling, timing
from benchmarks.timing import BATCH, Contender, Effort
from benchmarks.workloads import WORKLOADS


def _run_samples(effort: Effort, pages: report.Pages) -> None:
    w = WORKLOADS["sensors"]
    w = w.with_windows(w.windows * effort.scale)
    table = {"x": w.data, "key": np.arange(w.rows) * (w.rows // 1000) // w.rows}
    windows = tfs.from_table(table, tfs.at("x", range(w.size)), key="key")
    count, weights = len(windows), np.random.default_rng(0).exponential(size=w.rows)
    orders = {
        "shuffled": windows.shuffled(),
        "`sample`": windows.sample(count),
        "with `per_series`": windows.sample(count, per_series=True),
        "with `weights`": windows.sample(count, weights=weights),
        "with both": windows.sample(count, per_series=True, weights=weights),
    }
    rates = timing.rates(
        {
            name: Contender(each.batch(BATCH), count, BATCH)
            for name, each in orders.items()
        },
        effort,
    )
    shuffled = rates.pop("shuffled")
    lines = [[name, rate / shuffled] for name, rate in rates.items()]
    pages.table("samples", ["order", "share of the shuffled table's speed"], lines)


def _run_filters(effort: Effort, pages: report.Pages) -> None:
    rows = int(10**7 * effort.scale)
    frame = scaling.make_frame(rows, 1000)
    select = (tfs.at(scaling.FIELDS, range(-23, 1)), tfs.at("a", range(1, 9)))

    def build() -> tfs.TableWindows:
        return tfs.from_table(frame, select, key="key", time="time", max_gap="1h")

    windows = build()
    early = frame["time"] < frame["time"].quantile(0.8)
    scattered = frame["a"] < 0.9
    seconds = timing.median_seconds(
        {
            "`from_table`": build,
            "`where(targets=)`, the first 80% of each series": lambda: windows.where(
                targets=early
            ),
            "`where(targets=)`, a random 90% of the rows": lambda: windows.where(
                targets=scattered
            ),
            "`where(rows=)`, the first 80% of each series": lambda: windows.where(
                rows=early
            ),
            "`where(rows=)`, a random 90% of the rows": lambda: windows.where(
                rows=scattered
            ),
            "`last(3, shift=8)`": lambda: windows.last(3, shift=8),
            "`last(None, shift=8)`": lambda: windows.last(None, shift=8),
        },
        effort,
    )
    lines = [
        [name, 1000 * s, s / seconds["`from_table`"]] for name, s in seconds.items()
    ]
    pages.table("filters", ["call", "ms", "share of the set-up"], lines)


def run(effort: Effort, pages: report.Pages) -> None:
    _run_samples(effort, pages)
    _run_filters(effort, pages)
