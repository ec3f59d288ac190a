"""Small pipelines that between them hold every kind of iterator state."""

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset, in_chunks, stock_batch
from tf_sliding import at, mask

slide = tfs.sliding_window_batch

KEYED = {
    "k": np.array([b"a" * 50] * 5 + [b"b"] + [b"c"] * 6, object),
    "t": np.array([1, 2, 3, 7, 8, 1, 1, 2, 3, 4, 5, 6]) / 10,
    "v": np.arange(12),
}
PADDED = (at("v", [-2, 0], pad=-1), at(["t", "v"], [1, 2], pad="edge"), mask([-1, 2]))
RUNS = {"key": "k", "time": "t", "max_gap": 0.1}


def _table():
    return tfs.from_table(KEYED, PADDED, **RUNS).shuffled(1, epoch=0)


def chosen():
    windows = tfs.from_table(KEYED, PADDED, **RUNS)
    return windows.where(targets=KEYED["v"] != 3).last(4)


def sampled():
    windows = tfs.from_table(KEYED, PADDED, **RUNS).part(index=1, count=2)
    return windows.sample(9, per_series=True, weights=KEYED["v"], seed=2, epoch=5)


def mixed():
    windows = tfs.from_table(KEYED, PADDED, **RUNS)
    return windows.sample(5, per_series={"a" * 50: 1, "b": 0, "c": 3}, seed=2)


def endless():
    windows = tfs.from_table(KEYED, PADDED, **RUNS).shuffled(1, epoch=2, every=3)
    return windows.endless(start=10**15).part(index=1, count=2).batch(3).take(5)


def lanes():
    return tfs.from_table(KEYED, PADDED, **RUNS).lanes(3).repeat(2)


def tiles():
    scans = [
        {"x": x, "y": x > 4} for x in (KEYED["v"].reshape(3, 4), np.array([[1, 2, 3]]))
    ]
    return tfs.patches(
        scans, (2, 2), shift=(1, 2), cover=True, pad=0, dtype={"x": "float32"}
    )


def drawn_tiles():
    weights = [np.arange(12).reshape(3, 4), np.ones((1, 3))]
    # The changelog's way to the draws of 0.1.0, which read weights only at centres.
    for item, given in enumerate(weights):
        corners = tiles().positions()[tiles().positions()[:, 0] == item, 1:]
        centres = tuple(np.minimum(corners + 1, np.subtract(given.shape, 1)).T)
        weights[item] = np.zeros_like(given)
        weights[item][centres] = given[centres]
    draws = (
        tiles()
        .part(index=1, count=2)
        .sample(4, per_item=[2, 1], weights=weights, seed=1)
    )
    return draws.endless(start=3).batch(3).take(4)


def in_turns(chunked=False, **arguments):
    rows = KEYED | {
        "k": np.array([b"a", b"b", b"a", b"c" * 50] * 3),
        "t": np.arange(12.0),
    }
    rows["k"][8] = b"d"
    source = in_chunks(rows, [7]) if chunked else Dataset.from_tensor_slices(rows)
    runs = RUNS | {"max_gap": 3, "open_keys": 3, "chunked": chunked, "seed": 1}
    return source.apply(tfs.windows(PADDED, **runs | arguments))


def labelled(**arguments):
    clips = Dataset.zip(in_chunks(KEYED, [7]), Dataset.from_tensor_slices(["x", "y"]))
    select = (at((0, "v"), [0, 1], pad="edge"), tfs.static(1))
    return clips.apply(
        tfs.windows(select, key=(0, "k"), chunked="runs", seed=1, **arguments)
    )


def recent(chunked=False, **arguments):
    """Has a lookback that pads some windows and drops others, and converts."""
    select = (
        at(["v", "t"], [-3, -2, 0], pad=("edge", None), dtype="float32"),
        at("v", [-1, 1], pad=(None, -1), dtype="int8"),
    )
    runs = {"key": "k", "time": "t", "lookback": 0.2} | arguments
    if chunked == "table":
        return tfs.from_table(KEYED, select, **runs)
    source = in_chunks(KEYED, [7]) if chunked else Dataset.from_tensor_slices(KEYED)
    return source.apply(tfs.windows(select, chunked=chunked, **runs))


def _vectors(count, width):
    return Dataset.range(count).map(lambda i: tf.fill([width], i))


def _encoded():
    return Dataset.range(7).map(
        lambda i: (tf.SparseTensor([[i]], [i], [9]), tf.ragged.range([i, 1]))
    )


def _sums(windows):
    return windows.map(lambda window: tf.reduce_sum(window, axis=-1))


ALL = {
    "rows": lambda: Dataset.range(12).apply(slide(3, 2, window_stride=2)),
    "sliced rows": lambda: (
        Dataset.from_tensor_slices(np.arange(130))
        .apply(slide(30, 11))
        .batch(2)
        .repeat(2)
    ),
    "gaps between windows": lambda: Dataset.range(16).apply(slide(2, 5)),
    "short windows": lambda: Dataset.range(7).apply(slide(4, 2, drop_remainder=False)),
    "large rows": lambda: _sums(_vectors(12, 600).apply(slide(2, 2, window_stride=4))),
    "changing shapes": lambda: (
        Dataset.range(8).map(lambda i: tf.fill([i // 4 + 1], i)).apply(slide(2, 2))
    ),
    "chunks": lambda: in_chunks(np.arange(12), [5, 0, 1]).apply(slide(3, chunked=True)),
    "large chunks": lambda: _sums(
        _vectors(12, 600).batch(5).apply(slide(3, 2, chunked=True))
    ),
    "chunks as runs": lambda: (
        Dataset.range(11).batch(4).apply(slide(2, chunked="runs"))
    ),
    "fused batches": lambda: Dataset.range(14).apply(slide(4)).batch(3),
    "padded runs": lambda: Dataset.from_tensor_slices(KEYED).apply(
        tfs.windows(PADDED, **RUNS)
    ),
    "padded runs in chunks": lambda: (
        in_chunks(KEYED, [7]).apply(tfs.windows(PADDED, chunked=True, **RUNS)).batch(2)
    ),
    "long strings": lambda: Dataset.from_tensor_slices(
        [b"%d" % i * n for i, n in enumerate([40, 5000, 41, 42, 43])]
    ).apply(slide(3)),
    "sparse and ragged rows": lambda: _encoded().apply(slide(3)),
    "sparse and ragged chunks": lambda: (
        _encoded().batch(4).apply(slide(2, chunked=True))
    ),
    "windows of windows": lambda: Dataset.range(9).apply(slide(2)).apply(slide(3, 2)),
    "inside flat_map": lambda: Dataset.range(3, 6).flat_map(
        lambda n: Dataset.range(n).apply(slide(3))
    ),
    "inside interleave": lambda: Dataset.range(3, 6).interleave(
        lambda n: Dataset.range(n).apply(slide(2)), 2
    ),
    "zipped": lambda: Dataset.zip(
        Dataset.range(8).apply(slide(2)), Dataset.range(20).apply(slide(3, 2))
    ),
    "sharded": lambda: Dataset.range(12).apply(slide(2)).shard(3, 1),
    # Enough rows for several pages, and batches whose memory is pooled.
    "prefetched": lambda: _sums(
        _vectors(400, 400).apply(slide(30, 10)).batch(4).prefetch(3)
    ),
    "shuffled stream": lambda: (
        Dataset.range(13).apply(slide(3, shuffle_rows=5, seed=1)).batch(2).repeat(2)
    ),
    "shuffled under a stock batch": lambda: stock_batch(
        _encoded().apply(slide(2, shuffle_rows=4, seed=1)), 4
    ).repeat(3),
    "shuffled inside interleave": lambda: Dataset.range(3, 6).interleave(
        lambda n: Dataset.range(n).apply(slide(2, shuffle_rows=3, seed=n)), 2
    ),
    "open keys": in_turns,
    "open keys, shuffled chunks": lambda: in_turns(True, shuffle_rows=5).batch(2),
    "lookback": recent,
    "lookback, shuffled keys": lambda: recent(
        True, open_keys=2, shuffle_rows=5, seed=1
    ).batch(2),
    "lookback, covered table": lambda: recent("table", shift=3, cover=True).shuffled(1),
    "static": labelled,
    "static, shuffled": lambda: labelled(shuffle_rows=4),
    "table": _table,
    "table across epochs": lambda: _table().batch(5).repeat(3).prefetch(2),
    "tables zipped": lambda: Dataset.zip(*[_table().batch(7).repeat(2)] * 2),
    "chosen": lambda: chosen().shuffled(1, epoch=3).batch(3).repeat(2),
    "sampled": lambda: stock_batch(sampled(), 4).repeat(2),
    "mixed": lambda: mixed().batch(2).repeat(2),
    "endless": endless,
    "lanes": lanes,
    "patches": lambda: tiles().shuffled(1).batch(4).repeat(2),
    "drawn patches": drawn_tiles,
    "table sharded": lambda: _table().repeat(2).shard(5, 2),
}
