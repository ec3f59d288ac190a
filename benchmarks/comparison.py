"""Each path against its peers and the limit."""

from collections.abc import Callable

import tensorflow as tf

from benchmarks import bare, chart, paths, peers, report, timing
from benchmarks.timing import BATCH, Contender, Effort, Entry
from benchmarks.workloads import MAIN, WORKLOADS, Workload

IN_ORDER: dict[str, Callable[[Workload], Entry]] = {
    "sliced rows, unbatched": lambda w: w.contender(paths.rows(w), batched=False),
    "opaque rows, unbatched": lambda w: w.contender(
        paths.opaque_rows(w), batched=False
    ),
    "idiom, unbatched": lambda w: w.contender(peers.idiom(w), batched=False),
    "raw, unbatched": lambda w: w.contender(peers.raw(w), batched=False),
    "sliced rows": lambda w: w.contender(paths.rows(w).batch(BATCH)),
    "opaque rows": lambda w: w.contender(paths.opaque_rows(w).batch(BATCH)),
    "raw": lambda w: w.contender(peers.raw(w).batch(BATCH)),
    "chunks": lambda w: w.contender(paths.chunks(w).batch(BATCH)),
    "stock batch": lambda w: w.contender(tf.data.Dataset.batch(paths.chunks(w), BATCH)),
    "frame": lambda w: w.contender(peers.frames(w).rebatch(BATCH)),
    "bare": bare.contenders,
}
SHUFFLED: dict[str, Callable[[Workload], Entry]] = {
    "shuffled table": lambda w: w.contender(paths.shuffled_table(w).batch(BATCH)),
    "shuffled table, 32": lambda w: Contender(
        paths.shuffled_table(w).batch(32), w.windows, 32
    ),
    "Keras": peers.keras_shuffled,
    "gather": peers.gather_shuffled,
    "gather, 32": lambda w: peers.gather_shuffled(w, 32),
    "bare, 32": lambda w: bare.contenders(w, shuffled=True, size=32),
    "bare, shuffled": lambda w: bare.contenders(w, shuffled=True),
}
# These take as long for each window however many there are, and would take minutes.
SLOW = ("idiom, unbatched", "raw, unbatched", "raw", "Keras")
BOUND = "their bound"
MAIN_PAIRS = [
    ("sliced rows, unbatched", "idiom, unbatched"),
    ("sliced rows", "raw"),
    ("sliced rows", "chunks"),
    ("opaque rows, unbatched", "idiom, unbatched"),
    ("opaque rows, unbatched", "raw, unbatched"),
    ("opaque rows", BOUND),
    ("chunks", "stock batch"),
    ("chunks", "bare"),
    ("shuffled table", "Keras"),
    ("shuffled table", "gather"),
    ("shuffled table", "bare, shuffled"),
    ("shuffled table, 32", "gather, 32"),
    ("shuffled table, 32", "bare, 32"),
]
OTHER_PAIRS = {
    **{
        f"video, shift {shift}": [
            (f"{kind} rows, unbatched", "raw, unbatched")
            for kind in ("sliced", "opaque")
        ]
        for shift in (1, 6)
    },
    "audio": [("chunks", "raw"), ("chunks", "frame"), ("chunks", "bare")],
}


def measure(name: str, names: list[str], effort: Effort) -> dict[str, float]:
    """Returns the rates of some contenders on a workload."""
    full = WORKLOADS[name]
    # Enough for a whole batch and a short one, and few enough to hold at once.
    sample = full.with_windows(min(BATCH + 44, full.windows // 5))
    for makers in (IN_ORDER, SHUFFLED):
        entries = {each: makers[each](sample) for each in names if each in makers}
        oracle = {"idiom": IN_ORDER["idiom, unbatched"](sample)}
        timing.check_equal(oracle | entries, shuffled=makers is SHUFFLED)
    workload = full if effort.scale == 1 else sample
    fewer = workload.with_windows(
        min(workload.windows, max(workload.windows / 10, 4096))
    )
    entries = {
        each: (IN_ORDER | SHUFFLED)[each](fewer if each in SLOW else workload)
        for each in names
        if each != BOUND
    }
    if BOUND not in names:
        return timing.rates(entries, effort)
    # What TensorFlow takes to hand over the rows, with no windows made.
    rows = workload.opaque_stream()
    one_pass = timing.skip_all(rows)
    entries["opaque input alone"] = Contender(
        rows, workload.windows, run_passes=lambda n: [one_pass() for _ in range(n)]
    )
    rates = timing.rates(entries, effort)
    return rates | {BOUND: 1 / (1 / rates["opaque input alone"] + 1 / rates["bare"])}


def run(effort: Effort, pages: report.Pages) -> None:
    rates = {
        name: measure(name, list(dict.fromkeys(sum(pairs, ()))), effort)
        for name, pairs in (dict.fromkeys(MAIN, MAIN_PAIRS) | OTHER_PAIRS).items()
    }

    def ratios(ours: str, peer: str, names: tuple[str, ...] = MAIN) -> list[float]:
        return [rates[name][ours] / rates[name][peer] for name in names]

    pages.table(
        "peers",
        ["path", "against", *MAIN],
        [[*pair, *ratios(*pair)] for pair in MAIN_PAIRS],
    )
    pages.table(
        "video and audio",
        ["workload", "path", "against", "times as fast"],
        [
            [name, *pair, *ratios(*pair, (name,))]
            for name, pairs in OTHER_PAIRS.items()
            for pair in pairs
        ],
    )
    pages.table(
        "rates",
        ["contender", *MAIN],
        [[x, *(rates[name][x] / 1000 for name in MAIN)] for x in rates[MAIN[0]]],
    )

    under_fit = ratios("shuffled table", "gather")
    under_fit += ratios("shuffled table, 32", "gather, 32")
    pages.text(
        "headline",
        f"**Under Keras's `fit`,** shuffled batches come {report.interval(under_fit)} "
        "times as fast as from a tuned `tf.gather`.",
    )
    with_video = (*MAIN, *(name for name in OTHER_PAIRS if "video" in name))
    streamed = ratios("opaque rows, unbatched", "raw, unbatched", with_video)
    pages.text(
        "stream headline",
        f"**Over a stream of rows,** windows come {report.interval(streamed)} times as "
        "fast as from TensorFlow's old kernel. That kernel is far ahead of the "
        "`window().flat_map()` that TensorFlow recommends.",
    )
    pages.chart(chart.draw(rates))
