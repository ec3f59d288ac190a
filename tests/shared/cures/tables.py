"""Cures for the rows, series and gaps of a table."""

import math
import re

import deltalake
import numpy as np
import pandas as pd
import polars as pl
import tensorflow as tf

import tf_sliding as tfs
from shared.cures.base import FRAME, PAIRS, argument, found, last_code, value_of
from support.elements import Dataset
from tf_sliding import at


def cure_series_that_span_files(test):
    months = [pd.DataFrame({"k": 0, "t": [t + 1, t], "v": [t + 1, t]}) for t in (2, 0)]
    series = {"key": "k", "time": "t"}
    for paths, cause in [
        ([test.written(month.to_parquet) for month in months], "is Parquet"),
        ([test.written(month.to_csv) for month in months], "like text"),
        ([test.written(month.to_feather) for month in months], "is compressed"),
        ([test.feather(month) for month in months], "must increase"),
        ([test.feather(month[::-1]) for month in months], "cannot be joined"),
    ]:
        message = test.drawn_by(cause, tfs.from_files, paths, PAIRS, **series)
        joined = value_of(
            found(r"tfs\.convert_to_arrow\(paths.*?\)", message),
            paths=paths,
            **series,
        )
        test.assert_gives(
            [[0, 1], [1, 2], [2, 3]], tfs.from_files, joined, PAIRS, **series
        )
        joined.unlink()
    holed = test.feather(pd.DataFrame({"v": [1, None]}))
    test.assert_converts(holed, "A null", [1, np.nan], "v")


def cure_a_delta_table(test):
    folder, path = test.folder / "delta", test.new_path(".arrow")
    for frame in (-FRAME, FRAME):
        deltalake.write_deltalake(folder, frame, mode="overwrite")
    message = test.drawn_by("Delta table", tfs.convert_to_arrow, folder, path)
    reader = value_of(last_code(message), deltalake=deltalake, path=folder)
    tfs.convert_to_arrow(reader, path)
    test.assert_gives(FRAME["v"], tfs.from_files, path, at("v", 0))


def cure_files_that_go_on(test):
    files = [test.records({"t": np.array([t, t + 1])}) for t in (0, 2)]
    pairs = at("t", [0, 1])
    message = test.drawn_by("go on", tfs.from_files, files, pairs, time="t")
    for index, expected in enumerate([[[0, 1], [2, 3]], [[0, 1], [1, 2], [2, 3]]]):
        join = argument("join", message, index)
        test.assert_gives(expected, tfs.from_files, files, pairs, time="t", **join)


def cure_uneven_steps(test):
    days = pd.bdate_range("2024-01-01", periods=12).delete(5)
    frame = pd.DataFrame({"t": days, "v": range(11)})
    message = test.drawn_by("not equal", tfs.from_table, frame, PAIRS, time="t")
    pairs = [[row, row + 1] for row in range(10)]
    gaps = re.findall(r"max_gap=('\w+'|math\.inf)", message)
    for gap, kept in zip(gaps, [pairs[:4] + pairs[5:], pairs, pairs], strict=True):
        given = {"time": "t", "max_gap": value_of(gap, math=math)}
        test.assert_gives(kept, tfs.from_table, frame, PAIRS, **given)


def cure_a_forgotten_time(test):
    days = pd.date_range("2024", periods=3)[::-1]
    for frame in (FRAME.assign(t=days), FRAME.set_index(days)):
        message = test.drawn_by("No `time`", tfs.from_table, frame, at("v", 0))
        if naming := re.search(r"table\.rename_axis\(.*?\)", message):
            frame = value_of(naming[0], table=frame)
        for index, rows in enumerate([FRAME["v"], FRAME["v"][::-1]]):
            time = argument("time", message, index)
            test.assert_gives(rows, tfs.from_table, frame, at("v", 0), **time)


def cure_flags_for_a_sorted_copy(test):
    frame = FRAME.assign(time=pd.to_datetime(["2025", "2024", "2023"]))
    source, path = test.written(frame.to_parquet), test.new_path(".arrow")
    tfs.convert_to_arrow(source, path, time="time")
    windows, flags = tfs.from_files(path, at("v", 0)), np.array([0, 1, 1], bool)
    message = test.drawn_by("sorted the rows", windows.where, anchors=flags)
    for code in re.findall(r"=(lambda.*?)\.(?: |$)", message):
        function = value_of(code, flags=flags)
        test.assert_gives([1.5, 0.5], windows.where, anchors=function)


def cure_a_list_of_records(test):
    records = FRAME.to_dict("records")
    message = test.drawn_by("no field 'v'", tfs.from_table, records, at("v", 0))
    table = value_of(last_code(message), table=records)
    test.assert_gives(FRAME["v"], tfs.from_table, table, at("v", 0))


def cure_missing_values_and_ties(test):
    holed = pd.DataFrame({"v": [1, None, 3]})
    times = test.npy(np.array([1, "NaT", 3], "M8[ns]"))
    for make, table, cause in [
        (tfs.from_table, holed, "stay NaN"),
        (tfs.from_table, holed.astype("Int64"), "has no NaN"),
        (tfs.from_files, test.feather(holed), "A null"),
        (tfs.from_files, {"v": times}, "missing time"),
    ]:
        message = test.drawn_by(cause, make, table, at("v", 0))
        test.assert_gives(
            [1, 3], make, table, at("v", 0), **argument("dropna", message, 0)
        )
    message = test.drawn_by("stay NaN", tfs.from_table, holed, at("v", 0))
    test.assert_gives(
        holed["v"], tfs.from_table, holed, at("v", 0), **argument("dropna", message)
    )

    def stream(table, select, **arguments):
        return Dataset.from_tensor_slices(table).apply(tfs.windows(select, **arguments))

    tied = {"t": np.array([1, 1]), "v": np.array([7, 8])}
    for make, table in [
        (tfs.from_table, tied),
        (tfs.from_files, test.arrow(tied)),
        (stream, tied),
    ]:
        message = test.drawn_by("must increase", make, table, PAIRS, time="t")
        cure = argument("allow_ties", message)
        test.assert_gives([[7, 8]], make, table, PAIRS, time="t", **cure)


def cure_gaps(test):
    def pairs(times, max_gap):
        table = {"t": times, "v": range(len(times))}
        return tfs.from_table(table, PAIRS, time="t", max_gap=max_gap)

    every_pair = [[i, i + 1] for i in range(9)]
    tenths = (np.arange(10, dtype=np.float32) / 10).tolist()
    message = test.drawn_by("less than 5%", pairs, tenths, 0.1)
    test.assert_gives(every_pair, pairs, tenths, **argument("max_gap", message))
    for zone in ("America/New_York", "Asia/Tokyo"):
        local = pd.Series(pd.bdate_range("2024-10-28", periods=10, tz=zone))
        for times in (local.dt.tz_convert("UTC"), local.dt.tz_convert(None)):
            code = found(r"pandas\..*?zone\)", test.drawn_by("zone", pairs, times, "B"))
            times = value_of(code, table={"t": times}, zone=zone)
            test.assert_gives(every_pair, pairs, times, "B")
    days = pd.date_range("2024", periods=10)
    message = test.drawn_by("weekends", pairs, days, "B")
    test.assert_gives(every_pair, pairs, days, **argument("max_gap", message))


def cure_a_list_of_series(test):
    series = [[1, 2, 3], [7, 8]]
    for table, field in [(series, ...), (pd.DataFrame({"v": series}), "v")]:
        message = test.drawn_by("whole series", tfs.from_table, table, at(field, 0))
        joined = test.run_recipe("list of series", message, series=series)["table"]
        test.assert_gives(
            [[1, 2], [2, 3], [7, 8]],
            tfs.from_table,
            joined,
            at("value", [0, 1]),
            **argument("key", message),
        )


def cure_a_lazy_table(test):
    lazy = pl.from_pandas(FRAME).lazy()
    call = found(
        r"\w+\(\)", test.drawn_by("in memory", tfs.from_table, lazy, at("v", 0))
    )
    test.assert_gives(
        FRAME["v"], tfs.from_table, value_of(f"lazy.{call}", lazy=lazy), at("v", 0)
    )


def cure_an_index_with_no_name(test):
    dated = FRAME.set_index(pd.date_range("2024", periods=3)[::-1])
    message = test.drawn_by("no field", tfs.from_table, dated, at("v", 0), time="t")
    named = value_of(found(r"table\..*?\)", message), table=dated)
    test.assert_gives(
        FRAME["v"][::-1],
        tfs.from_table,
        named,
        at("v", 0),
        **argument("time", message),
    )


def cure_columns_in_other_orders(test):
    table = {"u": FRAME["v"], "v": FRAME["v"][::-1]}
    message = test.drawn_by("another order", tfs.from_table, table, at("v", 0))
    aligned = value_of(found(r"pd\..*\)", message), table=table)
    test.assert_gives(FRAME["v"], tfs.from_table, aligned, at("v", 0))


def cure_streams_that_are_taken_for_tables(test):
    rows, select = Dataset.range(3), at(..., [0, 1])
    code = found(
        r"dataset\..*\)",
        test.drawn_by("is a tf.data", tfs.from_table, rows, select),
    )
    test.assert_gives([[0, 1], [1, 2]], value_of, code, dataset=rows, select=select)

    for table, select in [
        (tf.range(3), at(..., [0, 1])),
        ({"v": tf.range(3)}, PAIRS),
    ]:
        traced = tf.function(lambda table, select=select: tfs.from_table(table, select))
        code = last_code(test.drawn_by("symbolic tensor", traced, table).strip())
        cured = tf.function(
            lambda t, c=code, s=select: value_of(c, table=t).apply(tfs.windows(s)),
            autograph=False,
        )
        test.assert_gives([[0, 1], [1, 2]], cured, table)
