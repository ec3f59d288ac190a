"""What an option costs, as a share of the speed of the same job without it."""

import dataclasses
import functools
import math
import pathlib
import tempfile
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from benchmarks import report, timing
from benchmarks.timing import BATCH, Contender, Effort
from benchmarks.workloads import WORKLOADS

CONTEXT = 1024
# A job, what it is set against, and the two contenders.
Pair = tuple[str, str, Contender, Contender]


def _batched(windows: tf.data.Dataset, size: int = BATCH) -> Contender:
    return Contender(windows.batch(size), len(windows), size)


def _tokens(effort: Effort, folder: pathlib.Path) -> Iterator[Pair]:
    count = int(2**26 * effort.scale)
    path = folder / "tokens.npy"
    np.save(path, np.random.default_rng(0).integers(2**16, size=count, dtype=np.uint16))

    def blocks(dtype: str | None = None) -> tfs.TableWindows:
        select = tfs.at(..., range(CONTEXT), dtype=dtype)
        return tfs.from_files(path, select, shift=CONTEXT).shuffled()

    pair = _batched(blocks("int32"), 32), _batched(blocks(), 32)
    timing.check_equal(dict(enumerate(pair)))
    yield '`dtype="int32"`, tokens in batches of 32', "no `dtype`", *pair
    moving = tfs.from_files(path, tfs.at(..., range(CONTEXT))).shuffled(every=CONTEXT)
    yield "`every=1024`, tokens", "`shift=1024`", _batched(moving), _batched(blocks())


def _sensors(effort: Effort) -> Iterator[Pair]:
    w = WORKLOADS["sensors"]
    w = w.with_windows(w.windows * effort.scale)
    # A pause every two windows' length, which half of the windows reach back to.
    rows = np.arange(w.rows)
    table = {"x": w.data, "time": rows + rows // (2 * w.size) * w.size}
    select = tfs.at("x", range(1 - w.size, 1), pad=0)
    yield (
        "a `lookback` that cuts half of the padded windows, sensors",
        "no `lookback`",
        *(
            _batched(tfs.from_table(table, select, time="time", **limit).shuffled())
            for limit in ({"lookback": w.size}, {"max_gap": math.inf})
        ),
    )


def _orders(effort: Effort) -> Iterator[Pair]:
    w = WORKLOADS["sensors"]
    w = w.with_windows(w.windows * effort.scale)
    windows = tfs.from_table(w.data, tfs.at(..., range(w.size)))
    shuffled, steps = _batched(windows.shuffled()), w.windows // BATCH
    sequence = windows.shuffled().endless(start=10**15).part(index=1, count=4)
    for job, batches in [
        ("`endless(start).part()`, sensors", sequence.batch(BATCH).take(steps)),
        ("`lanes(256)`, sensors", windows.lanes(BATCH)),
    ]:
        yield (
            job,
            "the shuffled table",
            Contender(batches, steps * BATCH, BATCH),
            shuffled,
        )


def _run_start(effort: Effort, pages: report.Pages) -> None:
    windows = tfs.from_table(np.arange(10**5), tfs.at(..., range(32))).shuffled()

    def first_batch(start: int) -> object:
        next(iterator := iter(windows.endless(start=start).batch(BATCH)))
        return iterator

    near, far = timing.median_seconds(
        {start: functools.partial(first_batch, start) for start in (0, 10**15)},
        dataclasses.replace(effort, turns=5 * effort.turns),
    ).values()
    pages.text(
        "endless start",
        f"The first batch of `endless` takes {1000 * near:.1f} ms from `start=0`, and "
        f"{1000 * far:.1f} ms from `start=10**15`.",
    )


def run(effort: Effort, pages: report.Pages) -> None:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for job, base, *pair in (
            *_tokens(effort, pathlib.Path(folder)),
            *_sensors(effort),
            *_orders(effort),
        ):
            with_it, without = timing.rates(dict(enumerate(pair)), effort).values()
            lines.append([job, base, with_it / without])
    pages.table("options", ["job", "against", "share of its speed"], lines)
    _run_start(effort, pages)
