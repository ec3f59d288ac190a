"""Reads periods in a process in which pandas has registered no Arrow types."""

import json
import sys

import tf_sliding as tfs
from support.elements import read

# isort: split
# PyPI's PyArrow would load a C++ library that is too old for conda's TensorFlow.
import polars as pl
import pyarrow as pa

path, *names = sys.argv[1:]
table = pa.ipc.open_file(path).read_all()
assert table.schema.field(names[0]).type == pa.int64()
found = {}
for name in names:
    select = tfs.at(name, 0)
    found[name] = [
        read(tfs.from_files(path, select, time=False)),
        read(tfs.from_table(table, select, time=False)),
        read(tfs.from_table(pl.read_ipc(path, columns=[name]), select, time=False)),
    ]
pairs = tfs.at("v", [0, 1])
found["pairs"] = [
    read(make(source, pairs, time=time, max_gap="1M"))
    for make, source in [(tfs.from_files, path), (tfs.from_table, table)]
    for time in ("M", "categories")
]
assert pa.ipc.open_file(path).schema.field(names[0]).type == pa.int64()
print(json.dumps(found))
