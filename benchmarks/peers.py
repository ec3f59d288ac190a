"""Each path against its peers, with the targets."""

import dataclasses
from collections.abc import Callable

from benchmarks import report, timing, workloads
from benchmarks.timing import BATCH, Contender, Effort
from benchmarks.workloads import WORKLOADS, Workload

CONTENDERS: dict[str, Callable[[Workload], Contender]] = {
    "rows": lambda w: w.contender(workloads.rows(w), batched=False),
    "idiom": lambda w: w.contender(workloads.idiom(w), batched=False),
    "raw": lambda w: w.contender(workloads.raw(w), batched=False),
    "rows, batched": lambda w: w.contender(workloads.rows(w).batch(BATCH)),
    "raw, batched": lambda w: w.contender(workloads.raw(w).batch(BATCH)),
    "chunks, batched": lambda w: w.contender(workloads.chunks(w).batch(BATCH)),
    "copy": workloads.copy,
    "frame, unbatch, batch": lambda w: w.contender(
        workloads.frames(w).unbatch().batch(BATCH)
    ),
    "frame, rebatch": lambda w: w.contender(workloads.frames(w).rebatch(BATCH)),
    "table, shuffled": lambda w: w.contender(workloads.shuffled_table(w).batch(BATCH)),
    "keras, shuffled": lambda w: w.contender(workloads.keras_shuffled(w)),
    "gather, shuffled": lambda w: w.contender(workloads.gather_shuffled(w)),
    "copy, shuffled": lambda w: workloads.copy(w, shuffled=True),
}
MAIN = ("scalar", "sensors", "wide", "long")


@dataclasses.dataclass(frozen=True)
class Line:
    ours: str
    peer: str
    targets: dict[str, float]


def _main_line(ours: str, peer: str, *targets: float) -> Line:
    return Line(ours, peer, dict(zip(MAIN, targets, strict=True)))


MAIN_LINES = [
    _main_line("rows", "idiom", 60, 100, 35, 300),
    _main_line("rows", "raw", 3, 7, 3, 35),
    _main_line("rows, batched", "raw, batched", 5, 15, 5, 50),
    _main_line("chunks, batched", "copy", 0.9, 0.9, 0.9, 0.9),
    _main_line("table, shuffled", "keras, shuffled", 1000, 300, 12, 60),
    _main_line("table, shuffled", "gather, shuffled", 4, 2, 1, 2),
    _main_line("table, shuffled", "copy, shuffled", 0.8, 0.8, 0.8, 0.8),
]
OTHER_LINES = [
    Line("rows", "raw", {"video, shift 1": 1, "video, shift 6": 1}),
    Line("chunks, batched", "raw, batched", {"audio": 1000}),
    Line("chunks, batched", "frame, unbatch, batch", {"audio": 5}),
    Line("chunks, batched", "frame, rebatch", {"audio": 5}),
]


def measure(name: str, effort: Effort) -> dict[str, float]:
    lines = [line for line in MAIN_LINES + OTHER_LINES if name in line.targets]
    names = dict.fromkeys(each for line in lines for each in (line.ours, line.peer))
    full = WORKLOADS[name]
    # Enough for a whole batch and a short one, and few enough to hold at once.
    sample = full.with_windows(min(BATCH + 44, full.windows // 5))
    built = {each: CONTENDERS[each](sample) for each in names}
    timing.check_equal({k: c for k, c in built.items() if "shuffled" not in k})
    timing.check_equal(
        {k: c for k, c in built.items() if "shuffled" in k or k == "rows"},
        shuffled=True,
    )
    workload = full if effort.scale == 1 else sample
    contenders = {each: CONTENDERS[each](workload) for each in names}
    # What TensorFlow takes to hand over single rows, with no windows made.
    contenders["the input rows alone"] = Contender(workload.stream(), workload.rows)
    return timing.rates(contenders, effort)


def run(effort: Effort) -> dict[str, dict[str, float]]:
    rates = {name: measure(name, effort) for name in WORKLOADS}

    def cell(line: Line, name: str) -> str:
        ratio = rates[name][line.ours] / rates[name][line.peer]
        return report.against(ratio, line.targets[name])

    report.table(
        "Times as fast as each peer (and the target)",
        ["path", "against", *MAIN],
        [[x.ours, x.peer, *(cell(x, name) for name in MAIN)] for x in MAIN_LINES],
    )
    report.table(
        "Video and audio",
        ["workload", "path", "against", "times as fast"],
        [
            [name, x.ours, x.peer, cell(x, name)]
            for x in OTHER_LINES
            for name in x.targets
        ],
    )
    report.table(
        "Thousands of windows a second",
        ["contender", *MAIN],
        [
            [each, *(report.number(rates[name][each] / 1000) for name in MAIN)]
            for each in rates[MAIN[0]]
        ],
    )
    return rates
