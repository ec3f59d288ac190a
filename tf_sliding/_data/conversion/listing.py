"""Finds the files of a `source`, their formats, and their Hive partitions."""

import dataclasses
import os
import pathlib
import re
import urllib.parse
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tf_sliding._data.conversion import engine
from tf_sliding._data.files import hugging_face
from tf_sliding._runtime import warning

_SIGNATURES = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow"}
_SUFFIXES = {".parquet": "parquet", ".arrow": "arrow", ".feather": "arrow"}
_CSV_NAME = re.compile(r".*\.[ct]sv(\.gz|\.zst)?", re.IGNORECASE)
_OTHER_TABLE = re.compile(r".*\.(orc|avro|jsonl|ndjson|xlsx?|[ct]sv\.\w+)", re.I)
# What writers put beside their data, such as Spark's `_SUCCESS` and `_temporary`.
_NO_DATA = re.compile(r"\..*|_[^.=]*|[^=]*\.(json|md|ya?ml)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclasses.dataclass(frozen=True)
class SourceFile:
    """One file, and the values that its folders give to some columns."""

    path: pathlib.Path
    kind: str  # "parquet", "arrow" or "csv".
    name: str  # For messages.
    partition: dict[str, Any] = dataclasses.field(default_factory=dict)


def find(
    source: Any, target: pathlib.Path, scratch: pathlib.Path, keys: list[Any], time: Any
) -> list[SourceFile]:
    """Returns the files in order. An Arrow stream becomes a file in `scratch`."""
    files: list[SourceFile] = []
    for each in source if isinstance(source, list | tuple) else [source]:
        if hasattr(each, "__arrow_c_stream__"):
            # A stream can be read only once, and types depend on all rows.
            batches = pa.RecordBatchReader.from_stream(each)
            path = scratch / f"stream-{len(files)}"
            engine.store(path, batches.schema, batches)
            files.append(SourceFile(path, "arrow", f"the {type(each).__name__}"))
            continue
        if not isinstance(each, str | bytes | os.PathLike):
            raise TypeError(
                "`source` must be a path, an object with `__arrow_c_stream__` or a "
                f"list of them, but holds a {type(each).__name__}."
            )
        path = pathlib.Path(os.fsdecode(each))
        if target.resolve().is_relative_to(path.resolve()):
            raise ValueError(
                f"{target} is the source {path}, or lies in it. Write the new file "
                "elsewhere."
            )
        if path.is_dir():
            files += _in_folder(path, needs_order=time is None)
        else:
            files.append(SourceFile(path, _kind(path) or "csv", str(path)))
    if not files:
        raise ValueError(f"`source` has no Parquet, CSV or Arrow file: {source!r}.")
    if target.exists() and any(target.samefile(file.path) for file in files):
        raise ValueError(f"{target} is a source. Write the new file elsewhere.")
    for name in {name for file in files for name in file.partition}:
        _make_numbers([file.partition for file in files], name, name in keys)
    return files


def _kind(path: pathlib.Path) -> str | None:
    with path.open("rb") as file:
        beginning = file.read(8)
    if _CSV_NAME.fullmatch(path.name):
        return "csv"
    kinds = (kind for start, kind in _SIGNATURES.items() if beginning.startswith(start))
    return next(kinds, _SUFFIXES.get(path.suffix))


def _in_folder(folder: pathlib.Path, needs_order: bool) -> Iterator[SourceFile]:
    root = folder.resolve()
    names = [path.relative_to(folder) for path in _walk(folder, needs_order)]
    listed, others = {root / name for name in names}, []
    for name in names:
        path = folder / name
        if (real := path.resolve()) != root / name and real in listed:
            continue  # A link to another of the files.
        pairs = (
            map(urllib.parse.unquote, part.split("=", 1))
            for part in name.parent.parts
            if "=" in part
        )
        partition = {k: None if v == _NULL_PARTITION else v for k, v in pairs}
        if kind := _kind(path):
            yield SourceFile(path, kind, str(path), partition)
        elif _OTHER_TABLE.fullmatch(path.name):
            raise ValueError(
                f"{path} is not Parquet, CSV or Arrow, so its rows would be lost. Pass "
                "a list of the other files, with a table read from this one."
            )
        else:
            others.append(path)
    if others:
        warning.warn(
            f"{len(others)} files in {folder} are left out, such as {others[0]}, as "
            "they are not Parquet, CSV or Arrow. To read one as CSV, name it in a list."
        )


def _walk(folder: pathlib.Path, needs_order: bool) -> Iterator[pathlib.Path]:
    if (shards := hugging_face.shards(folder)) is not None:
        yield from shards
        return
    if (folder / "_delta_log").is_dir():
        raise ValueError(
            f"{folder} is a Delta table, whose files also hold deleted rows. Pass its "
            "reader as `source`: deltalake.DeltaTable(path).scan()"
        )
    names = [
        path.name for path in folder.iterdir() if not _NO_DATA.fullmatch(path.name)
    ]
    names.sort(key=_place)
    latest: dict[tuple[str, ...], tuple[list[int], str]] = {}
    for name in names:
        parts = re.split(r"([0-9]+)", name)
        letters, numbers = tuple(parts[::2]), list(map(int, parts[1::2]))
        earlier, other = latest.get(letters, (numbers, name))
        latest[letters] = numbers, name
        if needs_order and "=" not in name and numbers < earlier:
            raise ValueError(
                f"In {folder}, {other!r} comes before {name!r} as text, but after it "
                "by number. Pass a list of the files in the order of their rows."
            )
        path = folder / name
        yield from _walk(path, needs_order) if path.is_dir() else [path]


def _place(name: str) -> tuple[str, float, str]:
    """Orders names as text, but the numbers of Hive folders by their values."""
    hive = re.fullmatch(r"(.*=)(-?[0-9]+(\.[0-9]+)?)", name)
    if not hive:
        return urllib.parse.unquote(name), 0, name
    return hive[1], float(hive[2]), name


def _make_numbers(partitions: list[dict[str, Any]], name: str, is_key: bool) -> None:
    """Makes integers, unless that joins "7" and "07" or changes how a key is spelt."""
    filled = [each for each in partitions if each.get(name) is not None]
    texts = {each[name] for each in filled}
    whole = r"0|-?[1-9][0-9]{0,17}" if is_key else r"-?[0-9]{1,18}"
    if len({int(text) for text in texts if re.fullmatch(whole, text)}) == len(texts):
        for each in filled:
            each[name] = int(each[name])
