"""Recognises the columns that hold dates, though no `time` names them."""

import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

from tf_sliding._data.columns.column import Column
from tf_sliding._data.times import times

# Text counts as dates if this many of its first values are.
_TEXTS_TO_TEST = 100
_T = TypeVar("_T")


def among(
    fields: Iterable[_T], read_head: Callable[[_T, int], Column], num_rows: int
) -> list[_T]:
    """Returns the date columns, with text last. `read_head` reads some first rows."""
    dates, texts = [], []
    for field in fields:
        try:
            head = _first_values(functools.partial(read_head, field), num_rows)
        except Exception:
            # Each library refuses in its own way, and the column may not be in use.
            continue
        if head.values.size != len(head.values):
            continue
        if head.values.dtype.kind == "M":
            dates.append(field)
        elif head.labels and all(
            _is_date_with_hyphens(head.labels[code]) for code in head.values.flat
        ):
            texts.append(field)
    return dates + texts


def _first_values(read_head: Callable[[int], Column], num_rows: int) -> Column:
    count = _TEXTS_TO_TEST
    while True:
        head = read_head(count)
        values = head.values if head.missing is None else head.values[~head.missing]
        if head.labels is None or len(values) >= _TEXTS_TO_TEST or count >= num_rows:
            return Column(head.name, values[:_TEXTS_TO_TEST], labels=head.labels)
        count *= 16


def _is_date_with_hyphens(text: object) -> bool:
    # Without them, any number of eight digits might pass.
    if not isinstance(text, str | bytes) or text[4:5] not in ("-", b"-"):
        return False
    return times.parse_iso(text) is not None
