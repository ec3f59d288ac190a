"""Tries extreme arguments under a memory cap, and prints how each ended."""

import json
import pathlib
import re
import resource

import numpy as np
import tensorflow as tf

import tf_sliding as tfs
from support.elements import Dataset
from tf_sliding import at, mask
from tf_sliding._runtime import loader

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
    return as_dataset(loader.ops().slide_dataset, arguments | changes)


def raw_table(**changes):
    arguments = {
        "table": [np.arange(10)], "anchors": [0, 5], "run_ends": [5, 10],
        "read_components": [0], "read_offsets": [[[0, 2, 1]]],
        "pad_modes": ["none"], "pad_values": [], "seed": 0, "epoch_source": [],
        "batch_size": 1, "drop_short_batch": False,
        "output_types": [tf.int64], "output_shapes": [None],
    }  # fmt: skip
    return as_dataset(loader.ops().slide_table_dataset, arguments | changes)


def raw_second_table(**changes):
    arguments = {
        "components": [np.arange(10)], "anchors": [0, 5], "run_ends": [5, 10],
        "history": np.empty(0, np.uint8), "file_paths": [], "file_sizes": [],
        "file_checksums": [], "pieces": [], "group_ends": [2], "group_weights": [],
        "cumulative_weights": [], "endless_start": 0, "row_strides": [],
        "table_ends": [],
        "read_components": [0], "read_offsets": [[[0, 2, 1]]],
        "pad_modes": ["none"], "pad_values": [], "seed": 0, "epoch_source": [],
        "batch_size": 1, "drop_short_batch": False,
        "output_types": [tf.int64], "output_shapes": [None],
    }  # fmt: skip
    return as_dataset(loader.ops().slide_table_dataset_v2, arguments | changes)


def as_dataset(op, arguments):
    specs = tuple(tf.TensorSpec(None, dtype) for dtype in arguments["output_types"])
    return tf.data.experimental.from_variant(op(**arguments), specs)


def lying_rows(value, dtype):
    """Returns rows that are not of the type that their dataset declares."""
    function = tf.function(lambda _: tf.constant(value))
    variant = tf.raw_ops.MapDataset(
        input_dataset=tf.data.experimental.to_variant(Dataset.range(3)),
        f=function.get_concrete_function(tf.TensorSpec([], tf.int64)),
        other_arguments=[], output_types=[dtype], output_shapes=[[]],
    )  # fmt: skip
    return tf.data.experimental.from_variant(variant, tf.TensorSpec([], dtype))


def table(select, **arguments):
    return tfs.from_table(np.arange(10), select, **arguments)


def padded(rows, count):
    return rows.apply(tfs.windows(at(..., range(count), pad="edge")))


def invalid(cause):
    return f"InvalidArgumentError: .*{re.escape(cause)}"


def exhausted(cause):
    return f"ResourceExhaustedError: .*{re.escape(cause)}"


TEXT, FRAME = (
    Dataset.from_tensors(b"x" * 2**20),
    Dataset.from_tensors(tf.zeros([2**18])),
)
# Each case: the number of elements, or the error and cause, that it must end in.
CASES = {
    "largest size": (0, lambda: ROWS.apply(slide(SPAN))),
    "largest size, short": (10, lambda: ROWS.apply(slide(SPAN, drop_remainder=False))),
    "size past the limit": (
        invalid("window_size is 2147483648"),
        lambda: ROWS.apply(slide(SPAN + 1)),
    ),
    "size and stride overflow": (
        invalid("window_stride is 4"),
        lambda: ROWS.apply(slide(2**62, window_stride=4)),
    ),
    "size past int64": (invalid("must fit an int64"), lambda: ROWS.apply(slide(2**70))),
    "largest stride": (
        invalid("window_stride is 9223372036854775807"),
        lambda: ROWS.apply(slide(2, window_stride=MOST)),
    ),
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
        invalid("Shape [9223372036854775807,4] is too large"),
        lambda: ROWS.apply(slide(4)).batch(MOST, True),
    ),
    "farthest offset": (
        10,
        lambda: ROWS.apply(tfs.windows(at(..., [0, SPAN - 1], pad=0))),
    ),
    "farthest offset, table": (
        10,
        lambda: table(at(..., 1 - SPAN, pad="edge")).where(
            anchors=[True] * 10, targets=[True] * 10
        ),
    ),
    "huge padding": (
        exhausted("tensor of shape [2147483647]"),
        lambda: padded(ROWS, SPAN),
    ),
    "huge padding of frames": (
        exhausted("float tensor of shape [1,2147483647,262144]"),
        lambda: padded(FRAME, SPAN).batch(2**20),
    ),
    "huge padding of text": (
        exhausted("while building sliding windows"),
        lambda: padded(TEXT, 10**4),
    ),
    "huge padding, table": (
        exhausted("tensor of shape [2147483647]"),
        lambda: table(at(..., range(SPAN), pad=0)),
    ),
    "huge mask": (
        exhausted("bool tensor of shape [10,2147483647]"),
        lambda: table(mask(range(SPAN))).batch(10),
    ),
    "huge window of one frame": (
        exhausted("tensor of shape [100000,262144]"),
        lambda: FRAME.repeat().apply(slide(10**5)),
    ),
    "endless batch": (
        exhausted("Out of memory for a float tensor"),
        lambda: FRAME.repeat().apply(slide(1, 2)).batch(MOST),
    ),
    "endless fill": (
        exhausted("Out of memory for a float tensor"),
        lambda: Dataset.from_tensors(tf.zeros([1000])).repeat().apply(slide(SPAN)),
    ),
    "too many axes": (
        exhausted("No tensor can have the shape"),
        lambda: raw_stream(
            Dataset.from_tensors(tf.zeros([1] * 253, tf.int64)).repeat(2), batched=True
        ),
    ),
    "raw stream": (9, raw_stream),
    "raw table": (2, raw_table),
}
SHARED_MISFITS = [
    ("read_components names component 1", {"read_components": [1]}),
    ("read_components names component -1", {"read_components": [-1]}),
    ("read_components must have rank 0 or 1", {"read_components": [[[0]]]}),
    (
        "Cannot stack component 0",
        {"read_components": [[0, 0]], "output_types": [tf.string]},
    ),
    ("read_offsets must have shape [] or [n,3]", {"read_offsets": [[0, 1, 2]]}),
    ("read_offsets must hold 1 to", {"read_offsets": [[[0, 0, 1]]]}),
    ("read_offsets must hold 1 to", {"read_offsets": [[[-MOST - 1, 2, MOST]]]}),
    ("read_offsets must hold 1 to", {"read_offsets": [np.zeros((0, 3), np.int64)]}),
    ("the modes [] and 0 values", {"pad_modes": []}),
    ("the modes [value] and 0 values", {"pad_modes": ["value"]}),
    ("padded with a string tensor", {"pad_modes": ["value"], "pad_values": ["text"]}),
    (
        "padded with a int64 tensor of shape [0]",
        {"pad_modes": ["value"], "pad_values": [np.zeros(0, np.int64)]},
    ),
    (
        "A pad of shape [3] does not fit",
        {"pad_modes": ["value"], "pad_values": [np.zeros(3, np.int64)]},
    ),
    ("output_types is [string]", {"output_types": [tf.string]}),
    (
        "there are 2 outputs",
        {"output_types": [tf.int64] * 2, "output_shapes": [None] * 2},
    ),
    ("2 output_shapes", {"output_shapes": [None] * 2}),
    ("batch_size must be 1 unless", {"batch_size": 2}),
    ("batch_size must be a scalar", {"batch_size": [1]}),
    ("greater than zero. Got -1", {"batch_size": -1, "batched": True}),
]
STREAM_MISFITS = [
    (
        "Cannot convert int64 to string",
        {"converts": [True], "output_types": [tf.string]},
    ),
    ("converts needs an entry for each of 1", {"converts": [True, True]}),
    ("pad_sides needs an entry for each of 1", {"pad_sides": ["both"] * 2}),
    ("needs a time and whole windows. Got 1", {"lookback": "1"}),
    ("at least 0, and needs", {"lookback": "nan", "time_component": 0}),
    ("open_keys is 0", {"open_keys": 0}),
    ("open_keys is 2", {"open_keys": 2}),
    ("static_components names component 1", {"static_components": [1]}),
    ("need chunks that are runs", {"static_components": [0]}),
    (
        "need chunks that are runs",
        {"static_components": [0], "input_elements": "runs", "read_offsets": [0]},
    ),
    ("must be 1 with reads, got 2", {"window_size": 2}),
    ("window_shift must be a scalar", {"window_shift": [1, 1]}),
    ("key_components names component 4", {"key_components": [4]}),
    ("time_component names component -2", {"time_component": -2}),
    ("start_component cannot name component 0", {"start_component": 0}),
    (
        "max_gap must be a scalar of at least 0, got nan",
        {"time_component": 0, "max_gap": np.float64("nan")},
    ),
    ("max_gap must be a scalar", {"max_gap": np.zeros(0)}),
    ("A chunk needs an axis of rows", {"input_elements": "chunks"}),
    ("chunk_rows is out of range: -2", {"input_elements": "runs", "chunk_rows": -2}),
    (
        "chunks of 3 rows, but gave one of 2",
        {"rows": ROWS.batch(2), "input_elements": "chunks", "chunk_rows": 3},
    ),
    (
        "`time` must be one value in each row",
        {"rows": ROWS.batch(2), "time_component": 0},
    ),
    (
        "time_component cannot name component 0",
        {
            "rows": Dataset.from_tensors("a"),
            "time_component": 0,
            "output_types": [tf.string],
        },
    ),
    (
        "as string, but gave int8",
        {"rows": lying_rows(np.int8(1), tf.string), "output_types": [tf.string]},
    ),
    ("drop_remainder must be true", {"drop_remainder": False}),
]
SECOND_TABLE_MISFITS = [
    ("history needs a number for each of 10", {"history": np.zeros(3, np.uint16)}),
    ("anchor_overshoot must be", {"anchor_step": 2, "anchor_overshoot": 2}),
    ("anchor_overshoot must be", {"anchor_step": 2, "anchor_overshoot": -(2**63)}),
    ("every must be positive", {"every": 0}),
    ("every must be positive", {"every": 2}),
    ("lanes must be from 0", {"lanes": -1}),
    ("a last output of booleans", {"lanes": 1}),
    ("group_weights must be 1 numbers", {"draws": 1, "group_weights": [0]}),
    ("group_weights must be 1 numbers", {"draws": 1, "group_weights": [1, 2]}),
    ("Got -1 and 2", {"endless_step": 1, "endless_start": -1}),
    ("Got 0 and 0", {"endless_step": 1, "shuffle": True, "every": 3}),
]
TABLE_MISFITS = [
    ("Anchor 4 is", {"anchors": [4]}),
    ("Anchor 9 is", {"anchors": [9]}),
    ("Anchor -1 is", {"anchors": [-1]}),
    ("Anchor 9223372036854775807 is", {"anchors": [MOST]}),
    ("Anchor 0 is", {"anchors": [1, 0]}),
    ("anchors must be a vector", {"anchors": [[0]]}),
    ("has 10 rows, but the last run ends at 11", {"run_ends": [5, 11]}),
    ("got 5 after 10", {"run_ends": [10, 5]}),
    ("got 5 after 5", {"run_ends": [5, 5, 10]}),
    ("Anchor 0 is", {"run_ends": np.zeros(0, np.int64)}),
    ("A chunk needs an axis of rows", {"table": [np.int64(1)]}),
    ("but the rows have 0", {"table": []}),
    ("got the step -1 and 2", {"anchor_step": -1}),
    ("each of 2 runs, got the step 1 and 1", {"anchor_step": 1, "anchors": [0]}),
    ("Anchor 4 has a window that begins", {"anchor_step": 1, "anchors": [0, 4]}),
    ("first_epoch must be from 0", {"first_epoch": -1}),
    ("draws must be from 0", {"draws": -1}),
    ("group_ends must increase", {"draws": 1}),
    ("names entry 1, but table has 1", {"draws": 1, "group_ends_entry": 1}),
    *(
        (
            cause,
            {
                "draws": 1,
                "table": [np.arange(10), *map(np.array, vectors)],
                "group_ends_entry": 1,
                "ticket_ends_entry": 2 if vectors[1:] else -1,
            },
        )
        for cause, *vectors in [
            ("must be a vector of int64", [2.0]),
            ("total weight, 2", [3]),
            ("total weight, 2", [1, 1, 2]),
            ("total weight, 0", [0], [0, 0]),
            ("cumulative weights must be 2", [1], [1]),
            ("cumulative weights must be 2", [1], [2, 1]),
        ]
    ),
    ("Anchor 0 is out of order", {"anchors": [0, 0]}),
    ("must be stacked beforehand", {"read_components": [[0]]}),
    (
        "epoch_source must be one SlideTableDataset",
        {"epoch_source": [tf.data.experimental.to_variant(ROWS)]},
    ),
]
for raw, misfits in [
    (raw_stream, SHARED_MISFITS + STREAM_MISFITS),
    (raw_table, SHARED_MISFITS + TABLE_MISFITS),
    (raw_second_table, SECOND_TABLE_MISFITS),
]:
    for cause, changes in misfits:
        CASES[f"{raw.__name__} {changes}"] = (
            invalid(cause),
            lambda r=raw, c=changes: r(**c),
        )


def outcome(make):
    options = tf.data.Options()
    options.autotune.enabled = False
    try:
        return sum(1 for _ in make().with_options(options))
    except tf.errors.OpError as error:
        return f"{type(error).__name__}: {error.message.split('}} ', 1)[-1]}"


outcome(raw_stream)  # Starts the runtime's threads, before memory is scarce.
status = pathlib.Path("/proc/self/status").read_text()
cap = int(re.search(r"VmSize:\s*(\d+)", status)[1]) * 1024 + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
results = {}
for name, (expected, make) in CASES.items():
    print(name, flush=True)
    results[name] = (outcome(make), expected)
print(json.dumps(results))
