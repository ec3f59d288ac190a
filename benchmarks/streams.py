"""`shuffle_rows` and `open_keys`, beside a table, the stock shuffle and sorted rows."""

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from benchmarks import memory, paths, peers, report, timing
from benchmarks.timing import BATCH, Contender, Effort
from benchmarks.workloads import MAIN, WORKLOADS, Workload

Dataset = tf.data.Dataset
KEYS, CHUNK_ROWS, HELD_ROWS, WIDTH = 100, 4096, 100_000, 240


def _shuffles(w: Workload) -> dict[str, Contender]:
    return {
        "ours": w.contender(paths.chunks(w, peers.SHUFFLE_BUFFER).batch(BATCH)),
        "shuffled table": w.contender(paths.shuffled_table(w).batch(BATCH)),
        "stock shuffle": w.contender(peers.stock_shuffle(w)),
    }


def _run_shuffles(effort: Effort, pages: report.Pages) -> None:
    rates = []
    for full in map(WORKLOADS.get, MAIN):
        sample = _shuffles(full.with_windows(BATCH + 44))
        timing.check_equal(sample, shuffled=True)
        rates.append(
            timing.rates(_shuffles(full) if effort.scale == 1 else sample, effort)
        )
    lines = [
        [peer, *(r["ours"] / r[peer] for r in rates)] for peer in list(rates[0])[1:]
    ]
    pages.table("stream shuffle", ["against", *MAIN], lines)


def _peak_bytes(chunked: bool, stock: bool) -> int:
    def job(rows: int) -> None:
        shape = [CHUNK_ROWS, WIDTH] if chunked else [WIDTH]
        source = Dataset.range(4 * rows // (CHUNK_ROWS if chunked else 1))
        source = source.map(lambda i: tf.fill(shape, tf.cast(i, tf.float32)))
        slide = tfs.sliding_window_batch(
            8, chunked=chunked, shuffle_rows=None if stock else rows
        )
        windows = source.apply(slide)
        timing.drain((windows.shuffle(rows) if stock else windows).batch(BATCH))()

    job(1024)  # Starts the runtime.
    return memory.peak_of(lambda: job(HELD_ROWS))


def _run_memory(effort: Effort, pages: report.Pages) -> None:
    cases = {
        "`shuffle_rows`, rows": (False, False),
        "`shuffle_rows`, chunks": (True, False),
        "stock shuffle": (True, True),
    }
    lines = []
    for name, case in cases.items() if effort.scale == 1 else ():
        peak = memory.in_new_process(_peak_bytes, *case)
        lines.append([name, peak / 2**20, peak / (HELD_ROWS * WIDTH * 4)])
    pages.table("shuffle memory", ["shuffle", "peak MiB", "times the rows held"], lines)


def _keyed(
    w: Workload, keys: np.ndarray, rows: np.ndarray, chunked: bool, open_keys: int
) -> Contender:
    columns = {"key": keys[rows], "x": w.data[rows]}
    # `take` hides the tensors, so that the rows come one by one.
    source = Dataset.from_tensor_slices(columns).take(w.rows)
    source = source.batch(CHUNK_ROWS).cache() if chunked else source
    slide = tfs.windows(
        tfs.at("x", range(w.size)), key="key", open_keys=open_keys, chunked=chunked
    )
    return Contender(
        source.apply(slide).batch(BATCH), w.rows - KEYS * (w.size - 1), BATCH
    )


def _run_open_keys(effort: Effort, pages: report.Pages) -> None:
    def contenders(w: Workload, chunked: bool) -> dict[str, Contender]:
        keys = np.arange(w.rows) % KEYS
        return {
            "in turns": _keyed(w, keys, np.arange(w.rows), chunked, KEYS),
            "grouped": _keyed(w, keys, keys.argsort(kind="stable"), chunked, 1),
        }

    full, lines = WORKLOADS["sensors"], []
    sample = full.with_windows(KEYS * (full.size + 3))
    for form, chunked in {"rows": False, "chunks": True}.items():
        timing.check_equal(contenders(sample, chunked), shuffled=True)
        rates = timing.rates(
            contenders(full if effort.scale == 1 else sample, chunked), effort
        )
        lines.append(
            [form, rates["in turns"] / 1000, rates["in turns"] / rates["grouped"]]
        )
    pages.table(
        "open keys",
        ["input", "thousands of windows a second", "share of the grouped rows' speed"],
        lines,
    )


def run(effort: Effort, pages: report.Pages) -> None:
    _run_shuffles(effort, pages)
    _run_memory(effort, pages)
    _run_open_keys(effort, pages)
