"""`from_files` beside a table in memory and the memmap loop, warm and cold.

A cold turn first drops the file from the page cache. `from_files` then asks the system
for a whole batch's windows at once.
"""

import functools
import gc
import os
import pathlib
import statistics
import tempfile
from collections.abc import Callable

import numpy as np
import pyarrow as pa

import tf_sliding as tfs
from benchmarks import memory, paths, peers, report, timing
from benchmarks.timing import BATCH, Contender, Effort
from benchmarks.workloads import MAIN, WORKLOADS, Workload

TOKENS, CONTEXT = 2**31, 1024  # 4 GiB.


def _write_arrow(path: pathlib.Path, columns: dict[str, object]) -> pathlib.Path:
    table = pa.table(columns)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, 2**16)
    return path


def _contenders(w: Workload, folder: pathlib.Path) -> dict[str, Contender]:
    stem = folder / f"{w.size} {w.rows}"
    np.save(f"{stem}.npy", w.data)
    flat = w.data.reshape(w.rows, -1)
    rows = (
        pa.FixedSizeListArray.from_arrays(flat.ravel(), flat.shape[1])
        if w.row
        else w.data
    )
    columns = {str(i): column for i, column in enumerate(flat.T)}
    sources = {
        "`.npy`": (f"{stem}.npy", ...),
        "Arrow, one column": (_write_arrow(stem.with_suffix(".one"), {"x": rows}), "x"),
        "Arrow, a list of columns": (
            _write_arrow(stem.with_suffix(".list"), columns),
            list(columns) if w.row else "0",
        ),
    }
    windows = {"table": paths.shuffled_table(w)} | {
        name: tfs.from_files(path, tfs.at(field, range(w.size))).shuffled()
        for name, (path, field) in sources.items()
    }
    return {name: w.contender(each.batch(BATCH)) for name, each in windows.items()}


def _checked_rates(
    workload: str,
    contenders: Callable[[Workload], dict[str, Contender]],
    effort: Effort,
) -> dict[str, float]:
    """Times contenders, once they have given equal windows on a small sample."""
    full = WORKLOADS[workload]
    timing.check_equal(sample := contenders(full.with_windows(BATCH + 44)))
    return timing.rates(contenders(full) if effort.scale == 1 else sample, effort)


def _run_forms(effort: Effort, pages: report.Pages, folder: pathlib.Path) -> None:
    contenders = functools.partial(_contenders, folder=folder)
    rates = [_checked_rates(name, contenders, effort) for name in MAIN]
    lines = [
        [name, *(r[name] / r["table"] for r in rates)] for name in list(rates[0])[1:]
    ]
    pages.table("files", ["file", *MAIN], lines)


def _run_channels(effort: Effort, pages: report.Pages, folder: pathlib.Path) -> None:
    def contenders(w: Workload) -> dict[str, Contender]:
        np.save(time_first := folder / f"time {w.rows}.npy", w.data)
        np.save(channels := folder / f"channels {w.rows}.npy", w.data.T.copy())
        sources = {"channels": np.load(channels, "r").T, "time": time_first}
        return {
            name: w.contender(
                tfs.from_files(each, tfs.at(..., range(w.size))).shuffled().batch(BATCH)
            )
            for name, each in sources.items()
        }

    rates = _checked_rates("long", contenders, effort)
    pages.ratio(
        "channels first",
        "16 channels first, long, shuffled",
        "time first",
        rates["channels"] / rates["time"],
    )


def _run_join(effort: Effort, pages: report.Pages, folder: pathlib.Path) -> None:
    def contenders(w: Workload) -> dict[str, Contender]:
        made = {}
        for count in (1, 100):
            files = [folder / f"{w.rows} {i} of {count}.npy" for i in range(count)]
            for path, rows in zip(files, np.array_split(w.data, count), strict=True):
                np.save(path, rows)
            windows = tfs.from_files(files, tfs.at(..., range(w.size)), join=True)
            made[str(count)] = w.contender(windows.shuffled().batch(BATCH))
        return made

    rates = _checked_rates("sensors", contenders, effort)
    pages.ratio(
        "file jobs",
        "`join=True` over 100 files, sensors, shuffled",
        "one file",
        rates["100"] / rates["1"],
    )


def _run_short_epochs(
    effort: Effort, pages: report.Pages, folder: pathlib.Path
) -> None:
    files = [folder / f"{i}.npy" for i in range(int(2000 * effort.scale))]
    for path in files:
        np.save(path, np.ones(1000, np.float32))
    windows = tfs.from_files(files, tfs.at(..., range(32)))
    steps = int(4096 * effort.scale)
    draws = {
        "short": windows.sample(64).endless(),
        "long": windows.sample(steps * BATCH),
    }
    contenders = {
        name: Contender(each.batch(BATCH).take(steps), steps * BATCH, BATCH)
        for name, each in draws.items()
    }
    short, long = timing.rates(contenders, effort).values()
    job = "`sample(64).endless()` over 2,000 files"
    pages.ratio("file jobs", job, "one long epoch", short / long)


def _sampled(path: pathlib.Path, count: int, seed: int = 0) -> Contender:
    tokens = np.memmap(path, np.uint16, "r")
    windows = tfs.from_files(tokens, tfs.at(..., range(CONTEXT)))
    draws = windows.sample(count, seed=seed)
    return Contender(functools.partial(draws.numpy_batches, BATCH), count, BATCH)


def _loop(tokens: np.memmap, count: int, seed: int = 0) -> list[Contender]:
    rng = np.random.default_rng(seed)
    return peers.memmap_loop(
        tokens, CONTEXT, lambda: rng.integers(len(tokens) - CONTEXT, size=count)
    )


def _warm_rates(path: pathlib.Path, count: int, effort: Effort) -> list[float]:
    tokens = np.memmap(path, np.uint16, "r")
    contenders = {"ours": _sampled(path, count), "loop": _loop(tokens, count)}
    # Each touches every page of its own map, as a long job soon has.
    pages = tfs.from_files(tokens, tfs.at(..., 0), shift=CONTEXT).batch(2**30)
    np.testing.assert_array_equal(next(iter(pages)), tokens[::CONTEXT])
    return list(timing.rates(contenders, effort).values())


def _cold_rate(
    path: pathlib.Path, make: Callable[[int], Contender], effort: Effort
) -> float:
    rates = []
    for turn in range(effort.turns):
        gc.collect()  # Pages that are mapped stay in the cache.
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        contender = make(turn)
        rates.append(contender.windows / timing.seconds_of(contender.prepare(1)))
        del contender
    return statistics.median(rates)


def _anonymous_bytes(path: pathlib.Path) -> int:
    timing.drain(tfs.from_table([0], tfs.at(..., 0)))()  # Starts the runtime.
    before = memory.resident_bytes("RssAnon")
    windows = tfs.from_files(
        np.memmap(path, np.uint16, "r"), tfs.at(..., range(CONTEXT))
    )
    batches = windows.shuffled().batch(BATCH).take(2000)
    return max(memory.resident_bytes("RssAnon") for _ in batches) - before


def _run_tokens(effort: Effort, pages: report.Pages, folder: pathlib.Path) -> None:
    path, rng = folder / "tokens.bin", np.random.default_rng(0)
    with path.open("wb") as file:
        for _ in range(64):
            rng.integers(
                2**16, size=int(TOKENS * effort.scale**2) // 64, dtype=np.uint16
            ).tofile(file)
        os.fsync(file.fileno())
    count = int(2**17 * effort.scale)
    cached = _warm_rates(path, count, effort)
    anonymous = (
        memory.in_new_process(_anonymous_bytes, path) if effort.scale == 1 else 0
    )
    count //= 8
    cold = [
        _cold_rate(path, functools.partial(_sampled, path, count), effort),
        _cold_rate(
            path,
            lambda seed: _loop(np.memmap(path, np.uint16, "r"), count, seed)[-1],
            effort,
        ),
    ]
    pages.text(
        "tokens",
        "In one run, a Python loop drew windows from 4 GiB of tokens {warm} times as "
        "fast as by stacking slices of a memmap, and {cold} times with a cold page "
        "cache. Shuffling that file at shift 1 took {mebibytes} MiB of anonymous "
        "memory.",
        warm=cached[0] / cached[1],
        cold=cold[0] / cold[1],
        mebibytes=anonymous / 2**20,
    )


def _run_many(effort: Effort, pages: report.Pages, folder: pathlib.Path) -> None:
    files = [folder / f"{i}.npy" for i in range(int(10_000 * effort.scale))]
    for path in files:
        np.save(path, np.ones(1000, np.float32))

    def epoch(some: list[pathlib.Path]) -> object:
        return timing.drain(
            tfs.from_files(some, tfs.at(..., range(32))).shuffled().batch(BATCH)
        )()

    few, all_of_them = timing.median_seconds(
        {
            n: functools.partial(epoch, files[:n])
            for n in (len(files) // 10, len(files))
        },
        effort,
    ).values()
    pages.text(
        "many files",
        f"To open {len(files):,} files of 1,000 scalars and shuffle one epoch takes "
        f"{all_of_them:.1f} s, or {all_of_them / few:.1f} times as long as a tenth of "
        "them.",
    )


def _in_folders(effort: Effort, pages: report.Pages, *parts: Callable) -> None:
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            part(effort, pages, pathlib.Path(folder))


def run(effort: Effort, pages: report.Pages) -> None:
    _in_folders(effort, pages, _run_forms, _run_join, _run_short_epochs, _run_channels)


def run_tokens(effort: Effort, pages: report.Pages) -> None:
    _in_folders(effort, pages, _run_tokens)


def run_many(effort: Effort, pages: report.Pages) -> None:
    _in_folders(effort, pages, _run_many)
