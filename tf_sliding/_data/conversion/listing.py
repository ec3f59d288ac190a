"""Finds the files of a `source`, their formats, and their Hive partitions."""

import dataclasses
import os
import pathlib
import re
import urllib.parse
import warnings
from typing import Any

_SIGNATURES = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow"}
_SUFFIXES = {".parquet": "parquet", ".arrow": "arrow", ".feather": "arrow"}
_CSV_NAME = re.compile(r".*\.[ct]sv(\.gz|\.zst)?", re.IGNORECASE)
# What writers put beside their data, as Spark and Hugging Face do.
_NO_DATA = re.compile(r"[._].*|.*\.(json|md|ya?ml)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclasses.dataclass(frozen=True)
class SourceFile:
    """One file, and the values that its folders give to some columns."""

    path: pathlib.Path
    kind: str  # "parquet", "arrow" or "csv".
    partition: dict[str, Any] = dataclasses.field(default_factory=dict)


def find(source: Any, target: pathlib.Path) -> list[SourceFile]:
    """Returns the files in the order in which they are read."""
    files = []
    for each in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(each, str | bytes | os.PathLike):
            raise TypeError(
                "`source` must be a path or a list of paths, but holds a "
                f"{type(each).__name__}."
            )
        path = pathlib.Path(os.fsdecode(each))
        found = (
            _in_folder(path)
            if path.is_dir()
            else [SourceFile(path, _kind(path) or "csv")]
        )
        places = (path, *(file.path for file in found))
        if any(target.resolve().is_relative_to(place.resolve()) for place in places):
            raise ValueError(
                f"{target} is the source {path}, or lies in it. Write the new file "
                "elsewhere."
            )
        files += found
    if not files:
        raise ValueError(f"`source` has no Parquet, CSV or Arrow file: {source!r}.")
    _make_numbers(files)
    return files


def _kind(path: pathlib.Path) -> str | None:
    with path.open("rb") as file:
        beginning = file.read(8)
    for signature, kind in _SIGNATURES.items():
        if beginning.startswith(signature):
            return kind
    return "csv" if _CSV_NAME.fullmatch(path.name) else _SUFFIXES.get(path.suffix)


def _in_folder(folder: pathlib.Path) -> list[SourceFile]:
    files, others = [], []
    walk = os.walk(folder, onerror=_raise, followlinks=True)
    for path in sorted(
        pathlib.Path(root, name) for root, _, names in walk for name in names
    ):
        *parents, name = path.relative_to(folder).parts
        plain = (each for each in parents if "=" not in each)
        if any(map(_NO_DATA.fullmatch, (*plain, name))):
            continue
        pairs = (
            map(urllib.parse.unquote, p.split("=", 1)) for p in parents if "=" in p
        )
        partition = {k: None if v == _NULL_PARTITION else v for k, v in pairs}
        if kind := _kind(path):
            files.append(SourceFile(path, kind, partition))
        else:
            others.append(path)
    if others:
        warnings.warn(
            f"{len(others)} files in {folder} are left out, such as {others[0]}, as "
            "they "
            "are not Parquet, CSV or Arrow files. To read one as CSV, name it in a "
            "list.",
            stacklevel=5,
        )
    return files


def _raise(error: OSError) -> None:
    raise error


def _make_numbers(files: list[SourceFile]) -> None:
    """Makes integers of a partition's values, unless that would join "7" and "07"."""
    for name in {name for file in files for name in file.partition}:
        texts = {file.partition.get(name) for file in files} - {None}
        are_whole = all(re.fullmatch(r"-?[0-9]{1,18}", str(text)) for text in texts)
        if are_whole and len({int(str(text)) for text in texts}) == len(texts):
            for file in files:
                if file.partition.get(name) is not None:
                    file.partition[name] = int(file.partition[name])
