"""Holds one table in many ways, and reads its pairs of rows."""

import contextlib
import warnings

import pandas as pd
import polars as pl
import pyarrow as pa

import tf_sliding as tfs
from support.elements import read
from tf_sliding import at


def in_every_library(frame):
    """Yields the frame as each library, and each kind of pandas, holds it."""
    arrow = pa.Table.from_pandas(frame, preserve_index=False)
    yield frame
    yield frame.convert_dtypes()
    yield arrow.to_pandas(types_mapper=pd.ArrowDtype)
    yield pa.concat_tables([arrow[:1], arrow[1:]])
    yield pl.from_arrow(arrow)
    yield {name: frame[name] for name in frame}
    yield arrow.to_pydict()


def pairs(table, max_gap="1h", key="k"):
    return read(
        tfs.from_table(table, at("v", [0, 1]), key=key, time="t", max_gap=max_gap)
    )


@contextlib.contextmanager
def warnings_of():
    """Yields a list that holds, afterwards, the text of each `UserWarning`."""
    messages = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield messages
    messages += [str(w.message) for w in caught if w.category is UserWarning]


def quietly(*args, **kwargs):
    with warnings.catch_warnings(action="ignore"):
        return tfs.from_table(*args, **kwargs)
