"""A short, slow model of windows, and random cases to compare with it."""

import dataclasses

import numpy as np
from hypothesis import strategies as st

import tf_sliding as tfs

ZEROS = {"id": 0, "pair": [0.0, 0.0], "text": b"", "wide": [0] * 600}


@dataclasses.dataclass
class Case:
    rows: list  # Of dicts.
    reads: list  # Of (field, offsets, pad). A mask has no field.
    arguments: dict
    dtypes: dict = dataclasses.field(default_factory=dict)  # By the read's number.

    def columns(self):
        dtypes = {"pair": np.float32, "text": object, "start": bool, "name": object}
        shapes = {"pair": (2,), "wide": (600,)}
        return {
            name: np.array(
                [row[name] for row in self.rows], dtypes.get(name, np.int64)
            ).reshape(len(self.rows), *shapes.get(name, ()))
            for name in (*ZEROS, "key", "name", "time", "start")
        }

    def select(self):
        return [
            tfs.at(field, offsets, pad=pad, dtype=self.dtypes.get(i))
            if field
            else tfs.mask(offsets)
            for i, (field, offsets, pad) in enumerate(self.reads)
        ]

    def runs(self, cuts=()):
        """Returns the runs. One also starts at each row whose id is in `cuts`."""
        runs = []
        for row in self.rows:
            if not runs or row["id"] in cuts or self._starts_run(runs[-1][-1], row):
                runs.append([])
            runs[-1].append(row)
        return runs

    def anchors(self, run):
        needed = [0]
        for field, offsets, pad in self.reads:
            needed += [o for o in as_list(offsets) if field and pad_at(pad, o) is None]
        fitting = range(-min(needed), len(run) - max(needed))
        anchors = {*fitting[:: self.arguments["shift"]]}
        if self.arguments.get("cover"):
            anchors |= {*fitting[-1:]}
        return [a for a in sorted(anchors) if self.visible(run, a)[1] >= -min(needed)]

    def visible(self, run, anchor):
        """Returns the run less the rows that are too old, and the anchor in that."""
        if "lookback" not in self.arguments:
            return run, anchor
        oldest = run[anchor]["time"] - self.arguments["lookback"]
        young = [row for row in run if row["time"] >= oldest]
        return young, anchor - (len(run) - len(young))

    def window(self, run, anchor):
        return tuple(_read(*self.visible(run, anchor), *read) for read in self.reads)

    def ids_read(self, run, anchor, at=lambda offset: True):
        """Returns the ids of the rows that a window reads at some of its offsets."""
        return [
            found
            for field, offsets, pad in self.reads
            for o in filter(at, as_list(offsets) if field else [])
            if (
                found := _read(
                    *self.visible(run, anchor),
                    "id",
                    o,
                    "edge" if pad_at(pad, o) == "edge" else 0,
                )
            )
        ]

    def windows(self, cuts=()):
        return [
            self.window(run, a) for run in self.runs(cuts) for a in self.anchors(run)
        ]

    def _starts_run(self, before, row):
        given = self.arguments.get
        return (
            any(before[key] != row[key] for key in given("key") or [])
            or (given("start") and row["start"])
            or (given("max_gap") and row["time"] - before["time"] > given("max_gap"))
        )


def as_list(offsets):
    return [offsets] if isinstance(offsets, int) else list(offsets)


def pad_at(pad, offset):
    return pad[offset > 0] if isinstance(pad, tuple) else pad


def _read(run, anchor, field, offsets, pad):
    if not isinstance(offsets, int):
        return [_read(run, anchor, field, offset, pad) for offset in offsets]
    if isinstance(field, list):
        return [_read(run, anchor, each, offsets, pad) for each in field]
    index, pad = anchor + offsets, pad_at(pad, offsets)
    inside = 0 <= index < len(run)
    if not field:
        return inside
    if inside or pad == "edge":
        return run[min(max(index, 0), len(run) - 1)][field]
    return pad or {**ZEROS, "name": b"", "time": 0}[field]


def batches(windows, size, drop_remainder=False):
    groups = [windows[i : i + size] for i in range(0, len(windows), size)]
    return [
        tuple(map(list, zip(*group, strict=True)))
        for group in groups
        if len(group) == size or not drop_remainder
    ]


_offset = st.integers(-4, 4)
OFFSETS = st.one_of(
    _offset,
    st.lists(_offset, min_size=1, max_size=4),
    st.builds(
        lambda a, n, s: range(a, a + n * s, s),
        _offset,
        st.integers(1, 4),
        st.sampled_from([1, 1, 2, -1, -2]),
    ),
)
_pads = st.sampled_from([None, None, 0, "edge"])
_reads = st.one_of(
    st.tuples(
        st.sampled_from([*ZEROS, ["id", "time"], ["text", "name"]]), OFFSETS, _pads
    ),
    st.tuples(st.just("id"), OFFSETS, st.sampled_from([None, -7])),
    st.tuples(st.none(), OFFSETS, st.none()),
)


@st.composite
def cases(draw):
    """Draws rows that are sorted by key and time, and what to select of them."""
    rows, key, name, time = [], 0, 0, 0
    events = st.sampled_from(
        ["none"] * 9 + ["key", "name", "gap", "small gap", "start"]
    )
    count = draw(st.integers(0, 30))
    for i, event in enumerate(draw(st.lists(events, min_size=count, max_size=count))):
        key += event == "key"
        name += event == "name"
        time += {"gap": 3, "small gap": 2}.get(event, 1)
        rows.append(
            {
                "id": i + 1,
                "pair": [i + 0.5, -i - 0.5],
                "text": b"row %d " % i * 9,
                "wide": list(range(i, i + 600)),
                "key": key,
                "name": b"name %02d" % name,
                "time": time,
                "start": event == "start",
            }
        )
    arguments = {"shift": draw(st.sampled_from([1, 1, 2, 3, 4, 9]))}
    arguments["key"] = draw(st.sampled_from([None, ["key"], ["name"], ["key", "name"]]))
    arguments["start"] = draw(st.sampled_from([None, "start"]))
    if draw(st.booleans()):
        arguments |= {"time": "time", "max_gap": draw(st.sampled_from([np.inf, 1, 2]))}
    reads = draw(st.lists(_reads, min_size=1, max_size=3))
    return Case(rows, reads, arguments)


@st.composite
def cases_in_turns(draw):
    """Draws rows in order of time, whose keys take turns."""
    case = draw(cases())
    for row in case.rows:
        row["key"] = draw(st.sampled_from([0, 0, 0, 1, 1, 2, 3]))
    case.arguments["key"] = case.arguments["key"] or ["key"]
    if case.arguments.get("max_gap"):
        case.arguments["max_gap"] *= 3
    return case


@st.composite
def with_limits(draw, cases):
    """Adds a lookback, pads at one end and types to a case."""
    case = draw(cases)
    if draw(st.integers(0, 3)):
        case.arguments |= {"time": "time", "lookback": draw(st.integers(0, 5))}
    for i, (field, offsets, pad) in enumerate(case.reads):
        pad = draw(st.sampled_from([pad, (pad, None), (None, pad)]))
        case.reads[i] = (field, offsets, pad)
        if field in ("id", "wide", ["id", "time"]):
            case.dtypes[i] = draw(st.sampled_from([None, "int16", "float32"]))
    return case
