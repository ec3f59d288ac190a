"""`from_files`: windows of tables on disk, which are never loaded."""

import os
import pathlib
from typing import Any

import numpy as np

from tf_sliding._data.columns.column import Array, blocks, no_value
from tf_sliding._data.fields import Field
from tf_sliding._data.files import foreign, hugging_face, opening
from tf_sliding._data.files.columns import FileColumns
from tf_sliding._data.files.opening import FileTable
from tf_sliding._data.files.stored import FileList, StoredField
from tf_sliding._indexed.orders import Order
from tf_sliding._runtime import op_inputs, tf_private
from tf_sliding._select.reads import Read, Selection
from tf_sliding._table import missing, notices
from tf_sliding._table.choice.choice import TableChoice
from tf_sliding._table.per_file import PerFile
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.runs.in_files import FileRuns
from tf_sliding._table.runs.layout import Boundaries, Layout
from tf_sliding._table.table import prepare
from tf_sliding._table.windows import TableWindows


@tf_private.not_converted
def from_files(
    files: Any,
    select: Any,
    *,
    shift: int = 1,
    cover: bool | str = False,
    key: Any = None,
    time: Any = None,
    max_gap: Any = None,
    lookback: Any = None,
    start: Any = None,
    allow_ties: bool = False,
    dropna: bool | list[Any] = False,
    join: bool | None = None,
    per_file: Any = None,
    name: str | None = None,
) -> TableWindows:
    """Makes the windows of `from_table` from memory-mapped files of any size.

    Windows come in file order, and rows are never sorted. Opening reads only the
    headers and the fields that decide where windows lie.

    >>> np.save("tokens.npy", np.arange(5, dtype=np.uint16))
    >>> dataset = tfs.from_files("tokens.npy", tfs.at(..., range(3)))
    >>> next(iter(dataset.batch(8))).numpy().tolist()
    [[0, 1, 2], [1, 2, 3], [2, 3, 4]]

    Args:
      files: One table, or a list of tables with the same fields. A table is the path of
        an `.npy` file, a WAV file, or an uncompressed Arrow file or stream; a
        `np.memmap` or any view of one; or a dict from field names to such paths or
        memmaps of one length. Positions count through the list. A folder from Hugging
        Face's `save_to_disk` stands for its shards, which are joined by default.
      select: Any nest of `at`, `mask` and `static`. `at` takes numbers, booleans or
        times of a fixed shape.
      shift: As for `windows`.
      cover: As for `from_table`.
      key: A field, or a list of them, which may be text. The rows of one key must lie
        together.
      time: As for `from_table`. It must increase within a key.
      max_gap: As for `from_table`.
      lookback: As for `from_table`.
      start: As for `windows`.
      allow_ties: As for `windows`.
      dropna: As for `from_table`. Without it, the values are not searched for NaN, so
        there is no warning. A null in a selected Arrow field needs it.
      join: With `True`, the tables are consecutive parts of one, so windows cross from
        one into the next. With `False`, each begins a series; if several then have one
        key, `last` and `per_series` are refused. `None` is `False`, but raises if a
        key or the times seem to go on in another table.
      per_file: A dict from names to one value for each table: a number, text or an
        array of a fixed shape. `static` selects such a value, and `...` leaves it out.
      name: A name for the tf.data operation.

    Raises:
      ValueError: If a file cannot be mapped, if the files disagree, or as for
        `from_table`.
      OSError: If a file is missing or cannot be read.
      tf.errors.OpError: While iterating, if a file has changed.
    """
    if isinstance(files, str | bytes | os.PathLike) and (
        shards := hugging_face.shards(pathlib.Path(os.fsdecode(files)))
    ):
        files, join = shards, True if join is None else join
    boundaries = Boundaries(key, time, max_gap, start, allow_ties, lookback, join)
    if join and per_file is not None:
        raise ValueError(
            "`per_file` cannot go with joined files, since a window may span several. "
            "Write its values as a column."
        )
    storage = _FileStorage(files, select, dropna, per_file)
    return TableWindows(prepare(storage, boundaries, shift, cover), Order(), name)


class _FileStorage:
    """A `Storage` that tells the op where the selected fields lie in each table."""

    def __init__(self, files: Any, select: Any, dropna: Any, per_file: Any) -> None:
        self._tables = tables = opening.list_tables(files)
        self._runs = FileRuns(tables)
        fields = self._runs.fields
        statics = None if per_file is None else PerFile(per_file, len(tables), fields)
        self.selection = selection = Selection(
            select,
            fields,
            lambda field: field.value.row_spec(),
            static_spec_of=statics.spec_of if statics else None,
            static_fields=statics.fields if statics else None,
            holds_times=lambda field: field.value.holds_times(),
        )
        # The op's components are the selected fields, and then the static reads.
        selected = (f for r in selection.reads if not r.is_static for f in r.fields)
        self._specs = {field: field.value.row_spec() for field in selected}
        self._static_reads = [read for read in selection.reads if read.is_static]
        self._statics = list(map(statics.pack, self._static_reads)) if statics else []
        self._components = {field: i for i, field in enumerate(self._specs)}
        self._reads = selection.op_arguments(self._components_of)
        self._dropna = missing.fields_to_drop(dropna, fields, selection)
        self._files = FileList()
        self._pieces: list[int] = []
        self._strides: list[int] = []
        # The field, the first row and the marks of each block that has a hole.
        self._holes: list[tuple[Field, int, Array]] = []
        self._reordered: pathlib.Path | None = None

    def scan(self, boundaries: Boundaries) -> tuple[Layout, dict[Field, Array]]:
        layout = self._runs.find(boundaries, self._add)
        holes: dict[Field, Array] = {}
        for field, first_row, marks in self._holes:
            if field not in holes:
                holes[field] = np.zeros(layout.sorting.num_rows, bool)
            holes[field][first_row : first_row + len(marks)] = marks
        return layout, holes

    def report(self, choice: TableChoice) -> None:
        notices.warn_of_absent_series(choice, self.selection, self._runs.describe)

    def pack(self, layout: Layout) -> tuple[list[Any], dict[str, Any], PerRow]:
        components = [
            np.empty((0, *spec.shape), spec.dtype.as_numpy_dtype)
            for spec in self._specs.values()
        ]
        ends = [*self._runs.first_rows[1:], layout.sorting.num_rows]
        vectors = (self._pieces, self._strides, ends if self._statics else [])
        pieces, strides, table_ends = op_inputs.as_tensors(
            [np.array(each, np.int64) for each in vectors]
        )
        statics = [len(components) + i for i in range(len(self._statics))]
        arguments = self._reads | {
            **self._files.op_arguments(),
            "pieces": pieces,
            "row_strides": strides,
            "table_ends": table_ends,
            "static_components": statics,
        }
        columns = FileColumns(self._tables, self._runs.first.stored)
        per_row = PerRow(layout.sorting, None, columns, self._reordered)
        return [*components, *self._statics], arguments, per_row

    def _components_of(self, read: Read) -> list[int] | list[list[int]]:
        if read.is_static:
            return [len(self._specs) + self._static_reads.index(read)]
        components = [self._components[field] for field in read.fields]
        return [components] if read.stacked else components

    def _add(self, table: FileTable, first_row: int) -> None:
        """Notes the pieces and the holes of a table, while it is open."""
        table.use_like(self._runs.first, self._specs)
        reordered = (s.file.path for s in table.stored.values() if s.was_reordered)
        self._reordered = self._reordered or next(reordered, None)
        if not table.num_rows:
            return
        for component, (field, spec) in enumerate(self._specs.items()):
            stored = table.stored[field.path]
            if stored.row_spec() != spec:
                raise _differs(stored, field.value)
            if stored.kind() != field.value.kind():
                raise ValueError(
                    f"Column {stored.name} holds {stored.kind()} in "
                    f"{stored.file.path}, but {field.value.kind()} in "
                    f"{field.value.file.path}. Write it with one type."
                )
            if field in self._dropna:
                self._find_holes(field, stored, first_row)
            elif (row := stored.first_null()) is not None:
                raise no_value(
                    f"{stored.name} of {stored.file.path}",
                    row,
                    "A null, which is how pandas writes NaN, cannot be copied: fill "
                    "it, or pass dropna=True. If the column holds floats, this turns "
                    f"its nulls into NaN: {foreign.CONVERT}",
                )
            file = self._files.number_of(stored.file)
            for *numbers, strides in stored.pieces():
                first_stride = len(self._strides) if strides else -1
                self._pieces += (component, file, *numbers, first_stride)
                self._strides += strides

    def _find_holes(self, field: Field, stored: StoredField, first_row: int) -> None:
        row_size = self._specs[field].shape.num_elements()
        for rows in blocks(range(stored.num_rows), row_size // 16):
            if (marks := stored.missing(slice(rows.start, rows.stop))) is not None:
                self._holes.append((field, first_row + rows.start, marks))


def _differs(field: StoredField, first: StoredField) -> ValueError:
    spec, wanted = field.row_spec(), first.row_spec()
    cure = "Write it with one type."
    if spec.shape != wanted.shape:
        cure = (
            "The first axis of a file counts its rows. All other axes must agree, such "
            "as the channels of WAV files. If time is another axis of an array, pass "
            "it with that axis first: np.moveaxis(np.load(path, 'r'), axis, 0)"
        )
    return ValueError(
        f"Column {field.name} has rows that are {spec.dtype.name} of shape "
        f"{spec.shape} in {field.file.path}, but {wanted.dtype.name} of shape "
        f"{wanted.shape} in {first.file.path}. {cure}"
    )
