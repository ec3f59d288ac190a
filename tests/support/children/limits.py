"""Tries extreme arguments under a memory cap, and prints how each ended."""

import json
import pathlib
import re
import resource

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset
from tf_sliding import _loader, at, mask

slide = tfs.sliding_window_batch
MOST, SPAN = 2**63 - 1, 2**31 - 1
ROWS = Dataset.range(10)
INF = np.float64("inf")


def raw_stream(rows=ROWS, **changes):
    arguments = {
        "input_dataset": tf.data.experimental.to_variant(rows),
        "window_size": 1, "window_shift": 1, "window_stride": 1,
        "read_components": [0], "read_offsets": [[[0, 2, 1]]],
        "pad_modes": ["none"], "pad_values": [], "max_gap": INF,
        "batch_size": 1, "drop_short_batch": False,
        "output_types": [tf.int64], "output_shapes": [None],
    }  # fmt: skip
    return as_dataset(_loader.ops().slide_dataset, arguments | changes)


def raw_table(**changes):
    arguments = {
        "table": [np.arange(10)], "anchors": [0, 5], "run_ends": [5, 10],
        "read_components": [0], "read_offsets": [[[0, 2, 1]]],
        "pad_modes": ["none"], "pad_values": [], "seed": 0, "epoch_source": [],
        "batch_size": 1, "drop_short_batch": False,
        "output_types": [tf.int64], "output_shapes": [None],
    }  # fmt: skip
    return as_dataset(_loader.ops().slide_table_dataset, arguments | changes)


def as_dataset(op, arguments):
    specs = tuple(tf.TensorSpec(None, dtype) for dtype in arguments["output_types"])
    return tf.data.experimental.from_variant(op(**arguments), specs)


def lying_rows(value, dtype):
    """Returns rows that are not of the type that their dataset declares."""
    variant = tf.raw_ops.RepeatDataset(
        input_dataset=tf.data.experimental.to_variant(Dataset.from_tensors(value)),
        count=3, output_types=[dtype], output_shapes=[[]],
    )  # fmt: skip
    return tf.data.experimental.from_variant(variant, tf.TensorSpec([], dtype))


def table(select, **arguments):
    return tfs.from_table(np.arange(10), select, **arguments)


def padded(rows, count):
    return rows.apply(tfs.windows(at(..., range(count), pad="edge")))


INVALID, EXHAUSTED = "InvalidArgumentError", "ResourceExhaustedError"
TEXT, FRAME = (
    Dataset.from_tensors(b"x" * 2**20),
    Dataset.from_tensors(tf.zeros([2**18])),
)
# Each case: the number of elements, or the error, that it must end in.
CASES = {
    "largest size": (0, lambda: ROWS.apply(slide(SPAN))),
    "largest size, short": (10, lambda: ROWS.apply(slide(SPAN, drop_remainder=False))),
    "size past the limit": (INVALID, lambda: ROWS.apply(slide(SPAN + 1))),
    "size and stride overflow": (
        INVALID,
        lambda: ROWS.apply(slide(2**62, window_stride=4)),
    ),
    "size past int64": (INVALID, lambda: ROWS.apply(slide(2**70))),
    "largest stride": (INVALID, lambda: ROWS.apply(slide(2, window_stride=MOST))),
    "largest stride, one row": (10, lambda: ROWS.apply(slide(1, window_stride=MOST))),
    "largest shift": (1, lambda: ROWS.apply(slide(2, MOST))),
    "largest shift, padded": (
        1,
        lambda: ROWS.apply(tfs.windows((at(..., -3), at(..., 9, pad=0)), shift=2**70)),
    ),
    "largest shift, table": (1, lambda: table(at(..., -3), shift=2**70)),
    "largest batch": (1, lambda: ROWS.apply(slide(2)).batch(MOST)),
    "largest batch, table": (1, lambda: table(at(..., 0)).batch(MOST)),
    "large batch, dropped": (0, lambda: ROWS.apply(slide(2)).batch(2**40, True)),
    "large batch, dropped, table": (0, lambda: table(at(..., 0)).batch(2**40, True)),
    "batch whose shape overflows": (
        INVALID,
        lambda: ROWS.apply(slide(4)).batch(MOST, True),
    ),
    "farthest offset": (
        10,
        lambda: ROWS.apply(tfs.windows(at(..., [0, SPAN - 1], pad=0))),
    ),
    "farthest offset, table": (
        10,
        lambda: table(at(..., 1 - SPAN, pad="edge"), period=[True] * 10),
    ),
    "huge padding": (EXHAUSTED, lambda: padded(ROWS, SPAN)),
    "huge padding of frames": (EXHAUSTED, lambda: padded(FRAME, SPAN).batch(2**20)),
    "huge padding of text": (EXHAUSTED, lambda: padded(TEXT, 10**6)),
    "huge padding, table": (EXHAUSTED, lambda: table(at(..., range(SPAN), pad=0))),
    "huge mask": (EXHAUSTED, lambda: table(mask(range(SPAN))).batch(10)),
    "huge window of one frame": (EXHAUSTED, lambda: FRAME.repeat().apply(slide(10**5))),
    "endless batch": (EXHAUSTED, lambda: FRAME.repeat().apply(slide(1, 2)).batch(MOST)),
    "endless fill": (
        EXHAUSTED,
        lambda: Dataset.from_tensors(tf.zeros([1000])).repeat().apply(slide(SPAN)),
    ),
    "too many axes": (
        EXHAUSTED,
        lambda: raw_stream(
            Dataset.from_tensors(tf.zeros([1] * 253, tf.int64)).repeat(2), batched=True
        ),
    ),
    "raw stream": (9, raw_stream),
    "raw table": (2, raw_table),
}
SHARED_MISFITS = [
    {"read_components": [1]},
    {"read_components": [-1]},
    {"read_components": [[[0]]]},
    {"read_components": [[0, 0]], "output_types": [tf.string]},
    {"read_offsets": [[0, 1, 2]]},
    {"read_offsets": [[[0, 0, 1]]]},
    {"read_offsets": [[[-MOST - 1, 2, MOST]]]},
    {"read_offsets": [np.zeros((0, 3), np.int64)]},
    {"pad_modes": []},
    {"pad_modes": ["value"]},
    {"pad_modes": ["value"], "pad_values": ["text"]},
    {"pad_modes": ["value"], "pad_values": [np.zeros(0, np.int64)]},
    {"pad_modes": ["value"], "pad_values": [np.zeros(3, np.int64)]},
    {"output_types": [tf.string]},
    {"output_types": [tf.int64] * 2, "output_shapes": [None] * 2},
    {"output_shapes": [None] * 2},
    {"batch_size": 2},
    {"batch_size": [1]},
    {"batch_size": -1, "batched": True},
]
STREAM_MISFITS = [
    {"window_size": 2},
    {"window_shift": [1, 1]},
    {"key_components": [4]},
    {"time_component": -2},
    {"start_component": 0},
    {"time_component": 0, "max_gap": np.float64("nan")},
    {"max_gap": np.zeros(0)},
    {"input_elements": "chunks"},
    {"input_elements": "runs", "chunk_rows": -2},
    {"rows": ROWS.batch(2), "input_elements": "chunks", "chunk_rows": 3},
    {"rows": ROWS.batch(2), "time_component": 0},
    {
        "rows": Dataset.from_tensors("a"),
        "time_component": 0,
        "output_types": [tf.string],
    },
    {"rows": lying_rows(np.int8(1), tf.string), "output_types": [tf.string]},
    {"drop_remainder": False},
]
TABLE_MISFITS = [
    {"anchors": [4]},
    {"anchors": [9]},
    {"anchors": [-1]},
    {"anchors": [MOST]},
    {"anchors": [1, 0]},
    {"anchors": [[0]]},
    {"run_ends": [5, 11]},
    {"run_ends": [10, 5]},
    {"run_ends": np.zeros(0, np.int64)},
    {"table": [np.int64(1)]},
    {"table": []},
    {"read_components": [[0]]},
    {"epoch_source": [tf.data.experimental.to_variant(ROWS)]},
]
for raw, misfits in {raw_stream: STREAM_MISFITS, raw_table: TABLE_MISFITS}.items():
    for changes in SHARED_MISFITS + misfits:
        CASES[f"{raw.__name__} {changes}"] = (INVALID, lambda r=raw, c=changes: r(**c))


def outcome(make):
    options = tf.data.Options()
    options.autotune.enabled = False
    try:
        return sum(1 for _ in make().with_options(options))
    except tf.errors.OpError as error:
        return type(error).__name__


outcome(raw_stream)  # Starts the runtime's threads, before memory is scarce.
status = pathlib.Path("/proc/self/status").read_text()
cap = int(re.search(r"VmSize:\s*(\d+)", status)[1]) * 1024 + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
results = {}
for name, (expected, make) in CASES.items():
    print(name, flush=True)
    results[name] = (outcome(make), expected)
print(json.dumps(results))
