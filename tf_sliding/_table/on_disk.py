"""Readies tables on disk for the op."""

import bisect
import dataclasses
import warnings
from typing import Any

import numpy as np

from tf_sliding import _tensors
from tf_sliding._files import foreign, opening
from tf_sliding._files.opening import FileTable
from tf_sliding._selection.reads import Read, Selection
from tf_sliding._table import missing, notices, op
from tf_sliding._table.choice.choice import Choice
from tf_sliding._table.per_file import PerFile
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.pieces import PieceList
from tf_sliding._table.runs.in_files import FileScan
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
    # The types of a table with no rows are an accident.
    opened = enumerate(map(FileTable, tables))
    index, first = next((x for x in opened if x[1].num_rows), None) or (
        0,
        FileTable(tables[0]),
    )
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
    scan = FileScan(first.fields, boundaries)
    first_rows = []
    for table in (first if i == index else FileTable(t) for i, t in enumerate(tables)):
        table.use_like(first, [*specs, *scan.fields])
        first_rows.append(scan.num_rows)
        if table.num_rows:
            pieces.add(table, scan.num_rows)
        scan.add(table)

    layout = scan.layout()
    choice = Choice.of_all(layout, selection, shift, cover)
    if holes := pieces.missing(scan.num_rows):
        choice = choice.without_incomplete(
            missing.mark_incomplete(holes, selection, layout)
        )

    def describe(row: int) -> str:
        holder = bisect.bisect_right(first_rows, row) - 1
        return scan.describe(FileTable(tables[holder]), row - first_rows[holder])

    if scan.split_key:
        warnings.warn(
            f"{scan.split_key}. Windows never span files, so those across them are "
            f"lost. To keep them, write each key's rows to one file. {foreign.JOIN}",
            stacklevel=3,
        )
    notices.warn_of_absent_series(choice, selection, describe)
    components, file_arguments = pieces.arguments()
    if statics and static_reads:
        file_arguments = dataclasses.replace(
            file_arguments,
            static_components=list(range(len(specs), len(specs) + len(static_reads))),
            table_ends=_tensors.as_tensors(
                [np.array([*first_rows[1:], scan.num_rows])]
            )[0],
        )
        components += map(statics.pack, static_reads)
    rows = op.RowArguments.of(components, layout, reads, file_arguments)
    prepared = Table.of(
        rows, selection.element_spec, choice, PerRow(layout.sorting, None), shift
    )
    return dataclasses.replace(prepared, split_key=scan.split_key)
