"""Recognises the columns that hold dates, in whichever way they are spelled."""

import dataclasses
import datetime
import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from tf_sliding._data.columns.column import Column
from tf_sliding._data.fields import Field
from tf_sliding._data.times import times

# The formats of one line never read a text in two ways.
DATES = (
    ["%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"],
    ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"],
    ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"],
    ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"],
)
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
# Text counts as dates if this many of its first values are.
_TEXTS_TO_TEST = 100

# A date column, and one way to read it.
Reading = tuple[Field, times.Parser]


def find(
    fields: Iterable[Field], read_head: Callable[[Field, int], Column], num_rows: int
) -> list[Reading]:
    """Returns the date columns, with text last. `read_head` reads some first rows."""
    dates: list[Reading] = []
    texts: list[Reading] = []
    for field in fields:
        try:
            head = _first_values(functools.partial(read_head, field), num_rows)
        except Exception:
            # Each library refuses in its own way, and the column may not be in use.
            continue
        if head.values.size != len(head.values):
            continue
        if head.values.dtype.kind == "M":
            dates.append((field, times.parse_dates))
        elif head.labels and head.values.size:
            labels = [_text(head.labels[code]) for code in head.values.flat]
            texts += [(field, parse) for parse in _parsers(labels)]
    return dates + texts


def _first_values(read_head: Callable[[int], Column], num_rows: int) -> Column:
    count = _TEXTS_TO_TEST
    while True:
        head = read_head(count)
        values = head.values if head.missing is None else head.values[~head.missing]
        if head.labels is None or len(values) >= _TEXTS_TO_TEST or count >= num_rows:
            return Column(head.name, values[:_TEXTS_TO_TEST], labels=head.labels)
        count *= 16


def _parsers(texts: list[str]) -> list[times.Parser]:
    """Returns a parser for each way to read all of `texts` as dates."""
    # Without the hyphen, any number of eight digits might pass.
    if all(text[4:5] == "-" and times.parse_iso(text) for text in texts):
        return [times.parse_dates]
    # Each format that is tried takes time, so most text is ruled out first.
    if not re.search(r"\b\d{4}\b", texts[0]):
        return []
    clocks = [each for each in CLOCKS if each.count(":") == texts[0].count(":")]
    return [
        functools.partial(_parse_as, date + clock)
        for line in DATES
        for date in line
        for clock in clocks
        if all(_read(text, date + clock) for text in texts)
    ]


def _parse_as(spelling: str, column: Column) -> Column:
    labels = column.labels and [_read(_text(x), spelling) for x in column.labels]
    return times.parse_dates(dataclasses.replace(column, labels=labels))


def _read(text: str, spelling: str) -> datetime.datetime | None:
    try:
        return datetime.datetime.strptime(text, spelling)
    except ValueError:
        return None


def _text(label: Any) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    return label if isinstance(label, str) else ""
