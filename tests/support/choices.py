"""Random ways to choose among a table's windows, and a plain model of them."""

import functools
import itertools
import random

import numpy as np
from hypothesis import strategies as st

from support import model
from support.tables import quietly, warnings_of

steps = st.one_of(
    st.tuples(st.just("where"), st.booleans(), st.booleans()),
    st.tuples(st.just("rows"), st.none() | model.OFFSETS, st.none()),
    st.tuples(st.just("last"), st.sampled_from([None, 1, 2, 3]), st.integers(1, 3)),
    st.tuples(st.just("part"), st.integers(0, 2), st.integers(1, 3)),
)


class PlainChoice:
    """The windows that are left, each as its series, its run and its anchor."""

    def __init__(self, case):
        self.case = case
        self.windows, series = [], 0
        keys, before = case.arguments["key"] or [], None
        for run in case.runs():
            series += bool(
                (before and any(before[key] != run[0][key] for key in keys))
                or (case.arguments["start"] and run[0]["start"])
            )
            self.windows += [(series, run, anchor) for anchor in case.anchors(run)]
            before = run[-1]

    def ids(self):
        return [run[anchor]["id"] for _, run, anchor in self.windows]

    def targets(self, run, anchor):
        ids = self.case.ids_read(run, anchor, lambda offset: offset > 0)
        if any(min(each) == 0 and any(each) for each in self.offsets()):
            ids = [run[anchor]["id"], *ids]
        return ids or [run[anchor]["id"]]

    def offsets(self):
        return [model.as_list(read[1]) for read in self.case.reads if read[0]]

    def only_looks_back(self):
        found = self.offsets()
        return found and all(min(each) < 0 and max(each) <= 0 for each in found)

    def where(self, no_anchor, no_target):
        self.windows = [
            (series, run, anchor)
            for series, run, anchor in self.windows
            if run[anchor]["id"] not in no_anchor
            and no_target.isdisjoint(self.targets(run, anchor))
        ]

    def tested(self, run, anchor, offsets):
        if offsets is None:
            return self.case.ids_read(run, anchor) or [run[anchor]["id"]]
        offsets = model.as_list(offsets)
        young, place = self.case.visible(run, anchor)
        ids = [young[place + o]["id"] for o in offsets if 0 <= place + o < len(young)]
        ids += self.case.ids_read(run, anchor, offsets.__contains__)
        return ids or [run[anchor]["id"]]

    def where_rows(self, barred, offsets):
        self.windows = [
            w for w in self.windows if barred.isdisjoint(self.tested(*w[1:], offsets))
        ]

    def last(self, n, shift):
        kept = []
        for _, group in itertools.groupby(self.windows, lambda window: window[0]):
            windows = list(group)
            ids = [run[anchor]["id"] for _, run, anchor in windows]
            aligned = [
                w
                for w, i in zip(windows, ids, strict=True)
                if (ids[-1] - i) % shift == 0
            ]
            kept += aligned[-n:] if n else aligned
        self.windows = kept


def _chosen(case, cover, chain, seed):
    case.arguments["cover"] = cover
    rng = random.Random(seed)
    columns = case.columns()
    if case.arguments.get("time") and not case.arguments["start"]:
        rows = np.random.default_rng(seed).permutation(len(case.rows))
        columns = {name: values[rows] for name, values in columns.items()}
    ids = columns["id"]
    windows = quietly(columns, case.select(), **case.arguments)
    plain = PlainChoice(case)
    plain.whole = windows
    plain.is_part = any(method == "part" for method, _, _ in chain)
    for method, a, b in chain:
        if method == "where":
            a = a or (b and plain.only_looks_back())
            barred = [
                {i for i in ids if used and rng.random() < 0.2} for used in (a, b)
            ]
            flags = [~np.isin(ids, list(each)) for each in barred]
            windows = windows.where(
                anchors=flags[0] if a else None, targets=flags[1] if b else None
            )
            plain.where(*barred)
        elif method == "rows":
            barred = {i for i in ids if rng.random() < 0.15}
            windows = windows.where(rows=~np.isin(ids, list(barred)), offsets=a)
            plain.where_rows(barred, a)
        elif method == "last":
            with warnings_of():
                windows = windows.last(a, shift=b)
            plain.last(a, b)
        else:
            windows = windows.part(index=a % b, count=b)
            plain.windows = plain.windows[a % b :: b]
    return windows, plain, ids


def chosen():
    """Draws a call that gives some windows, their model, and the table's ids."""
    cases = model.cases() | model.with_limits(model.cases())
    parts = st.tuples(
        cases, st.booleans(), st.lists(steps, max_size=3), st.integers(0, 999)
    )
    return parts.map(lambda arguments: functools.partial(_chosen, *arguments))
