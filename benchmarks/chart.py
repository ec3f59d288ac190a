"""Draws the median rates of the runs of `comparison`."""

import statistics

import matplotlib.figure

from benchmarks import report
from benchmarks.workloads import MAIN

PATH = report.ROOT / "docs" / "speed.png"
OURS, PEER, LIMIT = "#e8710a", "#5f6368", "#c4c7cb"
BARS = {
    "idiom, unbatched": ("window().flat_map()", PEER),
    "Keras": ("Keras helper, shuffled", PEER),
    "raw, unbatched": ("TensorFlow's old kernel", PEER),
    "gather": ("tf.gather, shuffled", PEER),
    "opaque rows": ("tf_sliding, opaque rows", OURS),
    "shuffled table": ("tf_sliding, table, shuffled", OURS),
    "sliced rows": ("tf_sliding, from_tensor_slices", OURS),
    "chunks": ("tf_sliding, chunks", OURS),
    "bare": ("bare C++ copy, the limit", LIMIT),
}


def draw(runs: list[dict[str, dict[str, float]]]) -> matplotlib.figure.Figure:
    figure = matplotlib.figure.Figure(figsize=(11, 3.2), layout="constrained")
    labels, colours = zip(*BARS.values(), strict=True)
    for axes, name in zip(figure.subplots(1, 4, sharey=True), MAIN, strict=True):
        values = [statistics.median(run[name][x] for run in runs) / 1000 for x in BARS]
        bars = axes.barh(labels, values, color=colours, log=True)
        axes.bar_label(bars, [report.number(v) for v in values], padding=2, fontsize=8)
        axes.set(title=name, xlim=(min(values) / 3, max(values) * 15))
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("thousands of windows a second (log scale)", fontsize=10)
    return figure
