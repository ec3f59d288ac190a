"""What runs, lists, padding, strings and sparse rows cost beside the plain call.

The tables "runs" and "selections" are shares of the plain call's speed. In the first,
the input has a key, a time and values. The second is on the sensors workload. Chunks
have 4,096 rows, and rows that are not numbers come in windows of 32.
"""

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from benchmarks import report, timing
from benchmarks.timing import BATCH, Contender, Effort
from benchmarks.workloads import MAIN, WORKLOADS, Workload

Dataset = tf.data.Dataset
CHUNK_ROWS = 4096


def _batched(windows: Dataset) -> Contender:
    batches = windows.batch(BATCH)
    count = batches.reduce(
        tf.constant(0, tf.int64),
        lambda n, batch: n + tf.shape(tf.nest.flatten(batch)[0], tf.int64)[0],
    )
    return Contender(batches, int(count), BATCH)


def _source(columns: object, chunked: bool) -> Dataset:
    rows = Dataset.from_tensor_slices(columns)
    # Cached, so that the line measures the windows and not `batch`. `take` makes
    # rows opaque.
    return rows.batch(CHUNK_ROWS).cache() if chunked else rows.take(len(rows))


def _keyed_ratios(w: Workload, chunked: bool, effort: Effort) -> tuple[float, float]:
    """Returns the keyed call's speed over that of two plain calls."""
    times = np.arange(w.rows)
    columns = {"key": times * 4 // w.rows, "time": times, "x": w.data}
    source, horizon = _source(columns, chunked), w.size // 4
    select = (
        tfs.at("x", range(horizon + 1 - w.size, 1)),
        tfs.at("x", range(1, horizon + 1)),
    )
    keyed = tfs.windows(select, key="key", time="time", max_gap=1, chunked=chunked)
    plain = tfs.sliding_window_batch(w.size, chunked=chunked)
    first_inputs, first_targets = next(iter(source.apply(keyed)))
    np.testing.assert_array_equal(
        tf.concat([first_inputs, first_targets], 0), w.data[: w.size]
    )
    rates = timing.rates(
        {
            "keyed": _batched(source.apply(keyed)),
            "plain": _batched(source.apply(plain)),
            "values": _batched(_source(w.data, chunked).apply(plain)),
        },
        effort,
    )
    return rates["keyed"] / rates["plain"], rates["keyed"] / rates["values"]


def _run_keyed(effort: Effort, pages: report.Pages) -> None:
    lines = []
    for form, chunked in {"opaque rows": False, "chunks": True}.items():
        ratios = []
        for name in MAIN:
            full = WORKLOADS[name]
            w = full.with_windows(max(full.windows * effort.scale, 4 * full.size))
            ratios.append(_keyed_ratios(w, chunked, effort))
        lines.append([form, "the same input", *(r[0] for r in ratios)])
        lines.append([form, "the values alone", *(r[1] for r in ratios)])
    pages.table(
        "runs",
        ["input", "plain call over", *MAIN],
        lines,
    )


def _run_selections(effort: Effort, pages: report.Pages) -> None:
    w = WORKLOADS["sensors"]
    w = w.with_windows(w.windows * effort.scale)
    names = [f"x{i}" for i in range(w.row[0])]
    fields = dict(zip(names, w.data.T, strict=True))
    keyed = {"x": w.data, "key": np.arange(w.rows) // 1000}
    past = range(1 - w.size, 1)
    scattered = np.random.default_rng(0).permutation(past)
    cases = {
        "plain": (w.data, tfs.at(..., past), None),
        "a list of 14 fields": (fields, tfs.at(names, past), None),
        "a list, one field promoted": (
            fields | {"x0": np.ones(w.rows, np.int16)},
            tfs.at(names, past),
            None,
        ),
        "stride 2": (w.data, tfs.at(..., range(2 - 2 * w.size, 1, 2)), None),
        "offsets in random order": (w.data, tfs.at(..., scattered), None),
        "zero padding, runs of 1,000": (keyed, tfs.at("x", past, pad=0), "key"),
        "edge padding, runs of 1,000": (keyed, tfs.at("x", past, pad="edge"), "key"),
        "zero padding and a mask": (
            keyed,
            (tfs.at("x", past, pad=0), tfs.mask(past)),
            "key",
        ),
    }
    by_form = {}
    for form in ("sliced rows", "opaque rows", "chunks", "table, shuffled"):
        contenders = {}
        for case, (columns, select, key) in cases.items():
            if form.startswith("table"):
                windows = tfs.from_table(columns, select, key=key).shuffled()
            else:
                slide = tfs.windows(select, key=key, chunked=form == "chunks")
                source = (
                    Dataset.from_tensor_slices(columns)
                    if form == "sliced rows"
                    else _source(columns, form == "chunks")
                )
                windows = source.apply(slide)
            contenders[case] = _batched(windows)
        by_form[form] = timing.rates(contenders, effort)
    pages.table(
        "selections",
        ["selection", *by_form],
        [
            [case, *(report.number(r[case] / r["plain"]) for r in by_form.values())]
            for case in list(cases)[1:]
        ],
    )


def _run_objects(effort: Effort, pages: report.Pages) -> None:
    size, count = 32, int(20_000 * effort.scale)
    numbers = Dataset.range(count)
    sources = {
        "strings of 8 bytes": numbers.map(lambda i: tf.strings.as_string(i, width=8)),
        "strings of 100 bytes": numbers.map(
            lambda i: tf.strings.as_string(i, width=100)
        ),
        "sparse rows": numbers.map(lambda i: tf.SparseTensor([[i % 9]], [i], [9])),
        "ragged rows": numbers.map(lambda i: tf.ragged.range([i % 3, 2])),
    }
    lines = []
    for name, source in sources.items():
        rows = source.cache()
        timing.drain(rows)()
        ours = rows.apply(tfs.sliding_window_batch(size))
        idiom = rows.window(size, 1, drop_remainder=True).flat_map(
            lambda w: w.batch(size)
        )
        for pair in Dataset.zip(ours, idiom).take(40):
            found, wanted = (tf.nest.flatten(x, expand_composites=True) for x in pair)
            np.testing.assert_equal(
                [x.numpy() for x in found], [x.numpy() for x in wanted]
            )
        rates = timing.rates(
            {
                "ours": Contender(ours, count - size + 1),
                "idiom": Contender(idiom, count - size + 1),
            },
            effort,
        )
        lines.append(
            [
                name,
                report.number(rates["ours"] / 1000),
                report.number(rates["ours"] / rates["idiom"]),
            ]
        )
    pages.table(
        "other types",
        ["rows", "thousands of windows a second", "times as fast as the idiom"],
        lines,
    )


def run(effort: Effort, pages: report.Pages) -> None:
    _run_keyed(effort, pages)
    _run_selections(effort, pages)
    _run_objects(effort, pages)
