"""Each path against its peers and the limit.

Opaque rows are `from_tensor_slices(x).take(len(x))`, and the one chunk is the whole
array. The bound of opaque rows is the time of their input alone plus that of the bare
copy. Large rows can pass it, since other threads copy while the rest of the batch is
read.
"""

from collections.abc import Callable

import tensorflow as tf

from benchmarks import bare, paths, peers, report, timing
from benchmarks.timing import BATCH, Contender, Effort, Entry
from benchmarks.workloads import MAIN, WORKLOADS, Workload

IN_ORDER: dict[str, Callable[[Workload], Entry]] = {
    "opaque rows, unbatched": lambda w: w.contender(
        paths.opaque_rows(w), batched=False
    ),
    "idiom, unbatched": lambda w: w.contender(peers.idiom(w), batched=False),
    "raw, unbatched": lambda w: w.contender(peers.raw(w), batched=False),
    "sliced rows": lambda w: w.contender(paths.rows(w).batch(BATCH)),
    "opaque rows": lambda w: w.contender(paths.opaque_rows(w).batch(BATCH)),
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
# These take as long for each window however many there are, so they get fewer: still
# enough to hide the cost of starting a pass.
SLOW: dict[str, Callable[[Workload], float]] = {
    "idiom, unbatched": lambda w: 2**18 / w.size,
    "Keras": lambda _: 8 * BATCH,
    "raw, unbatched": lambda w: max(w.windows / 10, 4096),
    "stock batch": lambda w: max(w.windows / 10, 4096),
}
BOUND = "their bound"
OLD_KERNEL = ("opaque rows, unbatched", "raw, unbatched")
MAIN_PAIRS = [
    ("shuffled table", "Keras"),
    ("shuffled table", "gather"),
    ("shuffled table", "bare, shuffled"),
    ("shuffled table, 32", "gather, 32"),
    ("shuffled table, 32", "bare, 32"),
    ("chunks", "bare"),
    ("chunks", "stock batch"),
    ("opaque rows", BOUND),
    OLD_KERNEL,
    ("opaque rows, unbatched", "idiom, unbatched"),
]
ONLY_IN_CHART = ("sliced rows",)
VIDEO = ("video, shift 1", "video, shift 6")
OTHER_PAIRS = {name: [OLD_KERNEL] for name in VIDEO} | {"audio": [("chunks", "frame")]}


def measure(name: str, names: list[str], effort: Effort) -> dict[str, float]:
    """Returns the rates of some contenders on a workload."""
    full = WORKLOADS[name]
    # Enough for a whole batch and a short one, and few enough to hold at once.
    sample = full.with_windows(min(BATCH + 44, full.windows // 5))
    for makers in (IN_ORDER, SHUFFLED) if effort.checks else ():
        entries = {each: makers[each](sample) for each in names if each in makers}
        oracle = {"idiom, unbatched": IN_ORDER["idiom, unbatched"](sample)}
        timing.check_equal(oracle | entries, shuffled=makers is SHUFFLED)
    workload = full if effort.scale == 1 else sample

    def entry(name: str) -> Entry:
        fewer = name in SLOW and SLOW[name](workload) < workload.windows
        return (IN_ORDER | SHUFFLED)[name](
            workload.with_windows(SLOW[name](workload)) if fewer else workload
        )

    entries = {each: entry(each) for each in names if each != BOUND}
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
    main = [*MAIN_PAIRS, ONLY_IN_CHART]
    rates = {
        name: measure(name, list(dict.fromkeys(sum(pairs, ()))), effort)
        for name, pairs in (dict.fromkeys(MAIN, main) | OTHER_PAIRS).items()
    }

    def ratios(ours: str, peer: str, names: tuple[str, ...] = MAIN) -> list[float]:
        return [rates[name][ours] / rates[name][peer] for name in names]

    pages.table(
        "peers",
        ["path", "against", *MAIN],
        [[*pair, *ratios(*pair)] for pair in MAIN_PAIRS],
    )
    pages.text(
        "video and audio",
        "Video frames as opaque rows come {first} times as fast as from the old kernel "
        "at shift 1, and {second} times at shift 6. Audio in chunks comes {audio} "
        "times as fast as from `tf.signal.frame`.",
        first=ratios(*OLD_KERNEL, VIDEO)[0],
        second=ratios(*OLD_KERNEL, VIDEO)[1],
        audio=ratios("chunks", "frame", ("audio",))[0],
    )
    pages.table(
        "rates",
        ["contender", *MAIN],
        [[x, *(rates[name][x] / 1000 for name in MAIN)] for x in rates[MAIN[0]]],
    )
    pages.rates = rates
    pages.text(
        "headline",
        "**Inside TensorFlow,** where `fit` reads them, shuffled batches come {gains} "
        "times as fast as from a tuned `tf.gather`.",
        gains=ratios("shuffled table", "gather")
        + ratios("shuffled table, 32", "gather, 32"),
    )
    pages.text(
        "stream headline",
        "**Over a stream of rows,** windows come {gains} times as fast as from "
        "TensorFlow's old kernel. That kernel is far ahead of the "
        "`window().flat_map()` that TensorFlow recommends.",
        gains=ratios(*OLD_KERNEL, (*MAIN, *VIDEO)),
    )
