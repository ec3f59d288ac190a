"""A case for each row of the changelog.

A case's parameters are the pieces of code in the row's middle cell. `test.old` lists
those in its first cell.
"""

import decimal
import importlib.util
import math
import pathlib
import warnings

import deltalake
import duckdb
import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import tensorflow as tf
import xarray
import zarr

import tf_sliding as tfs
from shared.cures.base import MODULES, PAIRS, Cures
from shared.test_epoch_rules import rebatched
from support import saved_state
from support.elements import Dataset, outcomes, read
from support.processes import in_a_fork
from tf_sliding import at

# By words of the row's first cell.
CASES = {}
NAMES = MODULES | {name: getattr(tfs, name) for name in tfs.__all__}
NAMES |= {"deltalake": deltalake, "duckdb": duckdb, "math": math, "xarray": xarray}
# The first two epochs of six windows by seed, as 0.1.0 gave them.
ORDERS = {
    0: [[2, 4, 3, 5, 0, 1], [2, 4, 5, 1, 0, 3]],
    1: [[2, 3, 0, 4, 1, 5], [5, 2, 0, 1, 4, 3]],
    2: [[1, 2, 3, 5, 4, 0], [4, 3, 0, 1, 5, 2]],
    7: [[2, 5, 3, 4, 1, 0], [1, 2, 5, 3, 4, 0]],
}
# Likewise, its first two epochs of four draws with no seed.
DRAWS = [[3, 5, 4, 5], [0, 2, 3, 4]]


class Upgrade(Cures):
    """What a case is given. `ran` gathers the code that it ran without an error."""

    def setUp(self):
        super().setUp()
        self.messages, self.names = [], NAMES | {"select": PAIRS, "path": "new.arrow"}

    def given(self, **names):
        self.names |= names

    def execute(self, code):
        self.ran.append(code)
        exec(code, self.names)

    def result(self, code):
        """Returns the value of an expression, as Python values."""
        self.ran.append(code)
        with warnings.catch_warnings(action="error", category=UserWarning):
            return _plain(eval(code, self.names))

    def gives(self, expected, code):
        np.testing.assert_equal(self.result(code), _plain(expected), code)

    def refuses(self, cause, code):
        self.drawn_by(cause, lambda: [_plain(eval(code, self.names))] * 0)


def _plain(value):
    if isinstance(value, Dataset):
        return read(value)
    if isinstance(value, str | pathlib.Path):
        return pyarrow.feather.read_table(value).to_pydict()
    return value.tolist() if isinstance(value, np.ndarray) else value


def row(words):
    return lambda case: CASES.setdefault(words, case)


def adding(call, argument):
    return f"{call[:-1]}{'' if call.endswith('()') else ', '}{argument})"


def with_first(call, argument):
    """Returns a call with another first argument."""
    function, arguments = call.split("(", 1)
    return f"{function}({argument},{arguments.split(',', 1)[1]}"


def written(name, content):
    (path := pathlib.Path(name)).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        pyarrow.parquet.write_table(pa.table(content), path)
    return path


def by_day(*days):
    return pd.DataFrame({"day": np.array(days, "M8[D]").astype("M8[s]"), "v": days})


def six():
    return tfs.from_table(np.arange(6), at(..., 0))


# Tables and files


@row("shuffle=True")
def shuffle_as_an_argument(test, new):
    test.given(table=np.arange(6), select=at(..., 0))
    test.refuses("shuffle", test.old[0])
    test.gives(np.ravel(ORDERS[1]), f"{new}.repeat(2)")


@row("period=flags")
def flags_as_arguments(test, anchors, period, dropna):
    test.given(table={"v": np.arange(5)}, flags=np.array([0, 1, 1, 0, 0], bool))
    test.refuses("anchors", test.old[0])
    test.refuses("period", test.old[0].replace("anchors=flags", test.old[1]))
    test.gives([[1, 2], [2, 3]], anchors)
    test.gives([[1, 2]], period)
    test.given(table=pd.DataFrame({"v": pd.array([None, 1, 2, 3, 4])}))
    test.refuses(dropna, anchors)
    test.gives([[1, 2], [2, 3]], anchors.replace("select", f"select, {dropna}"))


def _as_a_table_and_a_file(test, frame):
    test.given(table=frame, file=test.feather(frame))
    return test.old[0], test.old[0].replace("from_table(table", "from_files(file")


@row('time="day")`, with steps')
def unequal_steps(test, gap, no_gap):
    for old in _as_a_table_and_a_file(test, by_day(0, 1, 3, 4)):
        test.refuses("not equal", old)
        test.gives([[0, 1], [3, 4]], adding(old, gap))
        test.gives([[0, 1], [1, 3], [3, 4]], adding(old, no_gap))


@row("has date columns")
def a_forgotten_time(test, time, no_time):
    for old in _as_a_table_and_a_file(test, by_day(2, 1, 0)):
        test.refuses("time=", old)
        test.gives([[2, 1], [1, 0]], adding(old, no_time))
    test.gives([[0, 1], [1, 2]], adding(test.old[0], time))


@row("goes on in the next file")
def a_series_in_two_files(test, joined, apart):
    test.given(months=[test.feather(by_day(0, 1)), test.feather(by_day(2, 3))])
    test.refuses("join=", test.old[0])
    test.gives([[0, 1], [1, 2], [2, 3]], adding(test.old[0], joined))
    test.gives([[0, 1], [2, 3]], adding(test.old[0], apart))


@row("has sorted")
def flags_for_a_sorted_file(test, *functions):
    days = pd.date_range("2023-12-29", periods=4)
    source = written("a.parquet", {"day": days[::-1], "v": [3, 2, 1, 0]})
    path = tfs.convert_to_arrow(source, "new.arrow", time="day")
    test.given(windows=tfs.from_files(path, at("v", 0)), flags=days.year == 2024, n=3)
    for old, expected in zip(test.old[:2], [[3], [3, 3, 3]], strict=True):
        test.refuses("lambda", old)
        for function in functions:
            test.gives(expected, old.replace("flags", function))


@row("begins at offset 0")
def targets_from_offset_0(test, as_before):
    rows = np.arange(8)
    windows = tfs.from_table(rows, at(..., range(6)))
    test.given(windows=windows, flags=(rows > 0) & (rows < 7))
    test.gives([rows[1:7].tolist()], test.old[0])
    test.gives([rows[:6].tolist(), rows[1:7].tolist()], as_before)


@row("no positive one")
def no_targets(test, new, as_before):
    rows = np.arange(4)
    test.given(windows=tfs.from_table(rows, at(..., [-1, 0])), flags=rows >= 2)
    test.refuses("no targets", test.old[0])
    test.gives([[2, 3]], new)
    test.gives([[1, 2], [2, 3]], as_before)


@row("written to or replaced")
def a_changed_file(test, windows, tiles):
    path, select = test.npy([1, 2]), at(..., [0, 1])
    test.given(path=path, select=select, size=(2,))
    test.given(opened=[tfs.from_files(path, select), tfs.patches(path, (2,))])
    test.npy([3, 4]).replace(path)
    for index, new in enumerate([windows, tiles]):
        test.refuses("replaced", f"opened[{index}]")
        test.gives([[3, 4]], new)


@row("no end mark")
def odd_arrow_streams(test, convert, listed):
    first, second, path = (test.new_path(".arrow") for _ in range(3))
    for each, table in [(first, {"v": [0, 1]}), (second, {"v": [2, 3]})]:
        with pa.ipc.new_stream(each, pa.table(table).schema) as writer:
            writer.write_table(pa.table(table))
    test.given(first=first, second=second, path=path)
    path.write_bytes(first.read_bytes()[:-8])
    test.refuses("end mark", test.old[0])
    test.gives([[0, 1]], with_first(test.old[0], convert))
    path.write_bytes(first.read_bytes() + second.read_bytes())
    test.refuses("stream", test.old[0])
    test.gives([[0, 1], [2, 3]], listed)


@row("float64 cannot hold")
def stacked_ids(test, apart, rounded):
    test.given(table={"id": [2**53 + 1], "price": [0.5]}, offsets=[0])
    test.refuses("of its own", f"from_table(table, {test.old[0]})")
    test.gives([([2**53 + 1], [0.5])], f"from_table(table, {apart})")
    test.gives([[[2**53, 0.5]]], f"from_table(table, {adding(test.old[0], rounded)})")


# Conversion


@row("a key such as")
def text_in_a_csv_file(test, reader):
    test.given(source=written("a.csv", "k,a,b\n1.1,T,yes\n1.10,F,no\n"))
    test.gives({"k": ["1.1", "1.10"], "a": ["T", "F"], "b": ["yes", "no"]}, test.old[0])
    guessed = {"k": [1.1, 1.1], "a": [True, False], "b": [True, False]}
    test.gives(guessed, with_first(test.old[0], reader))


@row("with no header")
def a_csv_file_with_no_header(test, reader):
    test.given(source=written("a.csv", "7,1\n8,2\n"))
    test.refuses("no header", test.old[0])
    test.gives({"column0": [7, 8], "column1": [1, 2]}, with_first(test.old[0], reader))


@row("only separators")
def rows_of_separators(test):
    test.given(source=written("a.csv", "a,b\n1,2\n,\n,\n"))
    test.gives({"a": [1], "b": [2]}, test.old[0])


@row("part.10")
def numbered_files(test, listed):
    for number in (2, 10):
        written(f"parts/part.{number}.parquet", {"v": [number]})
        written(f"hive/m={number}/a.parquet", {"v": [number]})
    test.given(folder=pathlib.Path("parts"))
    test.refuses("comes before", test.old[0])
    test.gives({"v": [2, 10]}, listed)
    test.given(folder=pathlib.Path("hive"))
    test.gives({"v": [2, 10], "m": [2, 10]}, test.old[0])


@row("Delta table")
def folders_with_more_than_the_rows(test, delta, split, listed):
    import datasets  # It takes a second, which the other cases need not wait for.

    for values in ([0], [1]):
        deltalake.write_deltalake("delta", pa.table({"v": values}), mode="overwrite")
    train, other = (datasets.Dataset.from_dict({"v": [v]}) for v in (1, 0))
    datasets.DatasetDict(train=train, test=other).save_to_disk("saved")
    written("both/a.parquet", {"v": [1]})
    written("both/b.jsonl", '{"v": 0}\n')
    for folder, cause, new in [
        ("delta", "Delta", delta),
        ("saved", "splits", split),
        ("both", "b.jsonl", listed),
    ]:
        test.given(folder=pathlib.Path(folder))
        test.refuses(cause, test.old[0])
        test.gives({"v": [1]}, with_first(test.old[0], new))


@row("id=007")
def zeros_in_a_hive_key(test):
    test.given(folder=written("hive/id=007/a.parquet", {"v": [1]}).parents[1])
    test.gives({"v": [1], "id": ["007"]}, test.old[0])


@row("more digits than float64")
def long_decimal_times(test):
    nanoseconds = [1_700_000_000 * 10**9 + n for n in (2, 1)]
    seconds = [decimal.Decimal(n).scaleb(-9) for n in nanoseconds]
    test.given(source=written("a.parquet", {"t": seconds}), written=written)
    test.refuses("becomes float64", test.old[0])
    for kind, times, expected in [
        ("int64", nanoseconds, sorted(nanoseconds)),
        ("float64", seconds, [1.7e9] * 2),
    ]:
        test.given(times=times)
        test.execute(
            f"source = written('b.parquet', dict(t=np.array(times, '{kind}')))"
        )
        test.gives({"t": expected}, test.old[0])


# Stitching


def _as_windows_and_patches(test, length, **arguments):
    """Returns the old call for pairs of rows, and its twin for patches."""
    rows = np.arange(length)
    test.given(windows=tfs.from_table(rows, at(..., [0, 1]), **arguments))
    test.given(tiles=tfs.patches(rows, (2,), **arguments), offsets=[0, 1])
    return test.old[0], test.old[0].replace("windows", "tiles").replace(", offsets", "")


@row("of integers or booleans")
def stitched_classes(test, nearest, mean):
    test.given(outputs=np.array([[0, 0], [2, 2]]))
    for old in _as_windows_and_patches(test, 3):
        test.refuses("class numbers", old)
        test.gives([0, 0, 2], adding(old, nearest))
        test.gives([0, 1, 2], adding(old, mean))


@row("passed over the end")
def an_uncovered_end(test, cover, fill):
    test.given(outputs=np.array([[0.0, 1], [2, 3]]))
    for old in _as_windows_and_patches(test, 5, shift=2):
        test.refuses("passes over", old)
        test.gives([0, 1, 2, 3, np.nan], adding(old, fill))
    test.execute(f"covered = dict({cover})")
    test.given(outputs=np.array([[0.0, 1], [2, 3], [3, 4]]))
    for old in _as_windows_and_patches(test, 5, shift=2, **test.names["covered"]):
        test.gives([0, 1, 2, 3, 4], old)


@row("overlaps the outputs")
def an_out_that_overlaps(test, new):
    outputs = np.array([[0.0, 1], [3, 4]])
    test.given(outputs=outputs, out=outputs.ravel()[:3])
    for old in _as_windows_and_patches(test, 3):
        test.refuses("overlap|share", old)
        test.gives([0, 2, 4], old.replace("=out", f"={new}"))


@row("exceeds int64")
def a_sum_that_overflows(test, floats):
    test.given(outputs=np.full((2, 2), 2**62))
    for old in _as_windows_and_patches(test, 3):
        test.refuses("add up", old)
        test.gives([2.0**62, 2.0**63, 2.0**62], with_first(old, floats))


@row("only some of the axes")
def outputs_with_channels_first(test, moved, repeated):
    image = np.arange(8.0).reshape(4, 2)
    test.given(tiles=tfs.patches(image, (2, 2), shift=2), size=(2, 2))
    test.given(outputs=image.reshape(2, 1, 2, 2))
    test.refuses("shape", test.old[0])
    test.gives(image[..., None], test.old[0].replace("outputs", moved))
    test.given(outputs=image[::2, None])
    test.refuses("shape", test.old[0])
    test.gives(image[[0, 0, 2, 2]], test.old[0].replace("outputs", repeated))


# Streams


@row("on a stream with steps")
def unequal_steps_in_a_stream(test, gap, no_gap):
    test.given(
        rows=Dataset.from_tensor_slices(dict.fromkeys("tv", (np.r_[0, 1, 3, 4])))
    )
    test.refuses(gap, f"rows.apply({test.old[0]})")
    test.gives([[0, 1], [3, 4]], f"rows.apply({adding(test.old[0], gap)})")
    test.gives([[0, 1], [1, 3], [3, 4]], f"rows.apply({adding(test.old[0], no_gap)})")


@row("a key returns")
def keys_that_take_turns(test, many, one):
    test.given(rows=Dataset.from_tensor_slices({"k": [0, 0, 1, 0], "v": [0, 1, 2, 3]}))
    test.refuses("open_keys", f"rows.apply({test.old[0]})")
    test.gives([[0, 1], [1, 3]], f"rows.apply({adding(test.old[0], many)})")
    test.gives([[0, 1]], f"rows.apply({adding(test.old[0], one)})")


# Orders


@row("mixed.skip")
def a_skip(test, split, split_rows, epoch):
    test.given(windows=six(), rows=Dataset.range(6), flags=np.arange(6) >= 2, k=2)
    test.given(mixed=six().shuffled())
    test.refuses("`skip`", test.old[0])
    stream = f"{split_rows}.apply(tfs.windows(at(..., 0), shuffle_rows=6))"
    for new in (split, stream):
        test.assertCountEqual(test.result(new), [2, 3, 4, 5])
    test.execute(f"mixed = windows.shuffled({epoch})")
    test.gives(ORDERS[0][0][2:], test.old[0])


@row("mixed.shard")
def several_shards(test, part, epoch):
    test.given(windows=six(), mixed=six().shuffled(), n=2)
    shards = f"[list(map(int, {test.old[0]})) for i in range(n)]"
    test.refuses("`part", shards)
    for i in range(2):
        test.given(i=i)
        test.assertCountEqual(test.result(part), range(i, 6, 2))
    test.execute(f"mixed = windows.shuffled({epoch})")
    test.gives([ORDERS[0][0][::2], ORDERS[0][1][1::2]], shards)


@row("mixed.map(inputs)")
def a_zip(test, mapped, seeded, epoch):
    test.given(windows=six(), mixed=six().shuffled())
    test.given(inputs=tf.identity, labels=tf.negative)
    test.refuses("one `map`", test.old[0])
    test.assertCountEqual(test.result(mapped), [(v, -v) for v in range(6)])
    test.gives(list(zip(ORDERS[1][0], ORDERS[2][0], strict=True)), seeded)
    test.execute(f"mixed = windows.shuffled({epoch})")
    test.gives([(a, -b) for a, b in zip(*ORDERS[0], strict=True)], test.old[0])


@row("A second")
def a_second_call(test, epoch):
    for old, first in zip(test.old, [ORDERS[0][0], DRAWS[0]], strict=True):
        test.given(windows=six(), n=4)
        test.gives(first, old)
        test.assertNotEqual(test.result(old), first)
        test.gives(first, adding(old, epoch))


@row("a global seed is set")
def a_global_seed(test, seed):
    tf.random.set_seed(7)
    test.given(windows=six())
    for dealt in ("shard(2, 0)", "endless().part(index=0, count=2).take(3)"):
        test.refuses(seed, f"windows.shuffled().{dealt}")
        test.gives(ORDERS[7][0][::2], f"windows.shuffled({seed}).{dealt}")


@row("through the tf.data service")
def draws_through_the_service(test, repeat, endless, epoch):
    service = tf.data.experimental.service
    dispatcher = service.DispatchServer()
    test.addCleanup(dispatcher.stop)
    address = dispatcher.target.split("://")[1]
    test.addCleanup(service.WorkerServer(service.WorkerConfig(address)).stop)
    test.given(served=service.distribute("parallel_epochs", dispatcher.target), n=4)
    for old in test.old[:2]:
        test.given(windows=six())
        test.refuses("`repeat`", f"{old}.apply(served)")
    for call in (repeat, endless):
        test.given(windows=six())
        test.gives(np.ravel(DRAWS), f"{test.old[0]}.{call}.apply(served).take(8)")
    test.given(e=1)
    test.gives(DRAWS[1], f"{adding(test.old[0], epoch)}.apply(served)")


@row("experimental_distribute_dataset")
def windows_for_two_replicas(test, batches):
    test.given(windows=tfs.from_table({"v": range(3)}, PAIRS), n=2, rebatched=rebatched)
    test.refuses("`batch`", "rebatched(windows)")
    test.gives([[[0, 1]], [[1, 2]]], f"rebatched({batches})")


def _loaded(test, windows, **arguments):
    if not importlib.util.find_spec("torch"):
        test.skipTest("PyTorch is not installed.")
    from torch.utils import data

    class Batches(data.IterableDataset):
        def __iter__(self):
            return windows.numpy_batches(6)

    loader = data.DataLoader(Batches(), batch_size=None, **arguments)
    return [batch.tolist() for _ in range(2) for batch in loader]


@row("was forked")
def a_fork_as_in_torch(test, no_workers, part):
    test.given(windows=six(), i=1, n=2, e=3)
    test.execute(f"mixed = {test.old[0]}")
    test.assertIn("forked", in_a_fork(lambda: test.result("mixed")))
    test.assertCountEqual(in_a_fork(lambda: test.result(part)), [1, 3, 5])
    test.gives(in_a_fork(lambda: test.result(part)), part)
    with test.subTest(no_workers):
        test.given(loaded=_loaded, test=test)
        test.gives(ORDERS[0], f"loaded(test, mixed, {no_workers})")


# Patches


@row("with a tuple")
def a_tuple_of_arrays(test, fields, items):
    test.given(image=np.array([1, 2]), label=np.array([3, 4]), size=(2,))
    test.refuses("is a tuple", test.old[0])
    test.gives([{"image": [1, 2], "label": [3, 4]}], fields)
    test.gives([[1, 2], [3, 4]], items)


@row("masked values")
def masked_values(test, filled):
    file = test.enterContext(netCDF4.Dataset(test.new_path(".nc"), "w"))
    file.createDimension("x", 2)
    for kind in ("f4", "i2"):
        variable = file.createVariable(kind, kind, "x", fill_value=-32767)
        variable[0] = 1
        test.given(variable=variable, size=(2,))
        test.gives([[1, -32767]], filled)
    test.refuses("has no NaN", test.old[0])
    test.given(variable=file["f4"])
    test.gives([[1, np.nan]], test.old[0])


@row("`DataArray`s")
def data_arrays(test, by_dimension, aligned, cut, values):
    grid = xarray.DataArray([[1, 2], [3, 4]], dims=("y", "x"))
    test.given(arrays=[grid, grid.T], size=(1, 2))
    test.refuses("dict by dimension", test.old[0])
    test.gives([[[1, 2]], [[3, 4]]] * 2, test.old[0].replace("size", by_dimension))
    as_before = with_first(test.old[0], f"[{values} for array in arrays]")
    test.gives([[[1, 2]], [[3, 4]], [[1, 3]], [[2, 4]]], as_before)

    arrays = [xarray.DataArray(x, {"x": x}) for x in ([0, 1, 2], [1, 2, 3])]
    test.given(arrays=arrays, size=(2,))
    test.refuses("coordinates", with_first(test.old[0], "dict(zip('ab', arrays))"))
    fields = with_first(test.old[0], f"dict(zip('ab', {aligned}))")
    test.gives([{"a": [1, 2], "b": [1, 2]}], fields)

    days = by_day(0, 1, 5, 6)
    array = xarray.DataArray(days["v"].values, {"time": days["day"].values})
    test.given(array=array, arrays=[array], hole=2)
    test.refuses("not equal", test.old[0])
    test.gives([[0, 1], [5, 6]], with_first(test.old[0], cut))
    test.gives([[0, 1], [1, 5], [5, 6]], as_before)


@row("weights=w")
def weights_off_centre(test, find, keep, as_before):
    # The image is lower than a patch, so the centres lie in its last row.
    image, size = np.arange(12).reshape(2, 6), (5, 3)
    w = np.array([[9, 0, 0, 0, 0, 0], [0, 0, 1, 0, 3, 0]])
    test.given(tiles=tfs.patches(image, size, pad=0), size=size, w=w, n=40)
    corners = ".map(lambda patch: patch[0, 0])"
    test.assertEqual(set(test.result(test.old[0] + corners)), {0, 1, 3})
    test.execute(f"{find}; {keep}")
    test.gives([[0, 0, 0, 0, 0, 0], [0, 0, 1, 0, 3, 0]], "kept")
    tf.random.set_seed(1)
    test.given(tiles=tfs.patches(image, size, pad=0), n=12)
    test.gives([1] * 2 + [3] * 10, as_before + corners)  # As 0.1.0 drew them.


@row("over 2 GiB")
def a_large_lazy_array(test, resumed, part, memory):
    # A small `memory` stands for the default, so that the array can be small too.
    array = zarr.create_array(test.new_path(""), data=np.arange(6), chunks=(1,))
    test.given(array=array, size=(1,), k=4, i=1, n=2, saved_state=saved_state)
    test.execute(f"tiles = {adding(test.old[0], 'memory=32')}")
    test.refuses("read in blocks", "saved_state.save(iter(tiles))")
    order = test.result("tiles.shuffled()")
    test.assertCountEqual(order, [[v] for v in range(6)])
    test.gives(order[4:], f"{resumed}.take(2)")
    test.gives([[3], [4], [5]], part)
    test.execute(f"whole = {adding(test.old[0], memory)}.shuffled(epoch=0)")
    iterator = iter(test.names["whole"])
    next(iterator)
    restored = saved_state.restore(test.names["whole"], saved_state.save(iterator))
    test.assertEqual(outcomes(restored), [[v] for v in ORDERS[0][0][1:]])
