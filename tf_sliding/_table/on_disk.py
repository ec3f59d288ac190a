"""Readies tables on disk for the op."""

import dataclasses
import functools
import pathlib
from typing import Any

import numpy as np

from tf_sliding._data.files import opening
from tf_sliding._data.files.columns import FileColumns
from tf_sliding._data.files.opening import FileTable
from tf_sliding._runtime import op_inputs
from tf_sliding._select.reads import Read, Selection
from tf_sliding._table import missing, notices, op
from tf_sliding._table.choice.choice import Choice
from tf_sliding._table.per_file import PerFile
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.pieces import PieceList
from tf_sliding._table.runs.in_files import FileRuns
from tf_sliding._table.runs.layout import Boundaries
from tf_sliding._table.table import Table


def prepare(
    files: Any,
    select: Any,
    boundaries: Boundaries,
    *,
    shift: int,
    cover: bool,
    dropna: Any,
    per_file: Any,
) -> Table:
    """Returns the windows in file order."""
    tables = opening.list_tables(files)
    if boundaries.join and per_file is not None:
        raise ValueError(
            "`per_file` cannot go with joined files, since a window may span several. "
            "Write its values as a column."
        )
    runs = FileRuns(tables)
    first = runs.first
    statics = None if per_file is None else PerFile(per_file, len(tables), first.fields)
    selection = Selection(
        select,
        first.fields,
        lambda field: field.value.row_spec(),
        static_spec_of=statics.spec_of if statics else None,
        static_fields=statics.fields if statics else None,
        holds_times=lambda field: field.value.holds_times(),
    )
    specs = {
        f: f.value.row_spec()
        for read in selection.reads
        if not read.is_static
        for f in read.fields
    }
    static_reads = [read for read in selection.reads if read.is_static]

    def components_of(read: Read) -> list[int] | list[list[int]]:
        if read.is_static:
            return [len(specs) + static_reads.index(read)]
        components = [list(specs).index(field) for field in read.fields]
        return [components] if read.stacked else components

    reads = selection.op_arguments(components_of)
    pieces = PieceList(specs, missing.fields_to_drop(dropna, first.fields, selection))
    reordered: list[pathlib.Path] = []

    def visit(table: FileTable, first_row: int) -> None:
        table.use_like(first, specs)
        reordered.extend(s.file.path for s in table.stored.values() if s.was_reordered)
        if table.num_rows:
            pieces.add(table, first_row)

    layout, split_key = runs.find(boundaries, visit)
    num_rows = layout.sorting.num_rows
    choice = Choice.of_all(layout, selection, shift, cover)
    if holes := pieces.missing(num_rows):
        choice = choice.without_incomplete(
            missing.mark_incomplete(holes, selection, layout)
        )
    describe = functools.partial(runs.describe, boundaries.key)
    notices.warn_of_absent_series(choice, selection, describe)
    components, file_arguments = pieces.arguments()
    if statics and static_reads:
        file_arguments = dataclasses.replace(
            file_arguments,
            static_components=list(range(len(specs), len(specs) + len(static_reads))),
            table_ends=op_inputs.as_tensors(
                [np.array([*runs.first_rows[1:], num_rows])]
            )[0],
        )
        components += map(statics.pack, static_reads)
    rows = op.RowArguments.of(components, layout, reads, file_arguments)
    columns = FileColumns(tables, first.stored)
    per_row = PerRow(layout.sorting, None, columns, next(iter(reordered), None))
    prepared = Table.of(rows, selection.element_spec, choice, per_row, shift)
    return dataclasses.replace(prepared, split_key=split_key)
