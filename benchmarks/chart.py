"""Draws the rates that `peers` measured."""

import pathlib

import matplotlib.figure

from benchmarks import peers, report

OURS, PEER, LIMIT = "#e8710a", "#5f6368", "#c4c7cb"
BARS = {
    "idiom": ("window().flat_map()", PEER),
    "keras, shuffled": ("Keras helper, shuffled", PEER),
    "raw": ("TensorFlow's old kernel", PEER),
    "gather, shuffled": ("tf.gather, shuffled", PEER),
    "rows, batched": ("tf_sliding, rows", OURS),
    "table, shuffled": ("tf_sliding, table, shuffled", OURS),
    "chunks, batched": ("tf_sliding, chunks", OURS),
    "copy": ("NumPy copy, no pipeline", LIMIT),
}


def draw(rates: dict[str, dict[str, float]], path: pathlib.Path) -> None:
    figure = matplotlib.figure.Figure(figsize=(11, 3.2), layout="constrained")
    labels, colours = zip(*BARS.values(), strict=True)
    for axes, name in zip(figure.subplots(1, 4, sharey=True), peers.MAIN, strict=True):
        values = [rates[name][each] / 1000 for each in BARS]
        bars = axes.barh(labels, values, color=colours, log=True)
        axes.bar_label(bars, [report.number(v) for v in values], padding=2, fontsize=8)
        axes.set(title=name, xlim=(min(values) / 3, max(values) * 15))
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("thousands of windows a second (log scale)", fontsize=10)
    figure.savefig(path, dpi=110)
