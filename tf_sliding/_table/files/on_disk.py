"""Readies tables on disk for the op."""

import bisect
import dataclasses
import warnings
from typing import Any

from tf_sliding._selection.reads import Read, Selection
from tf_sliding._table import notices, op, packing, runs, survey
from tf_sliding._table.choice import Choice
from tf_sliding._table.files import opening
from tf_sliding._table.files.catalogue import Catalogue
from tf_sliding._table.files.opening import FileTable
from tf_sliding._table.files.scan import Scan
from tf_sliding._table.per_row import PerRow
from tf_sliding._table.table import Table


def prepare(
    files: Any, select: Any, boundaries: runs.Boundaries, *, shift: int, dropna: Any
) -> Table:
    """Returns the windows in file order."""
    tables = opening.list_tables(files)
    # The types of a table with no rows are an accident.
    first = next((t for t in map(FileTable, tables) if t.num_rows), None)
    first = first or FileTable(tables[0])
    selection = Selection(select, first.fields, lambda field: field.value.row_spec())
    specs = {f: f.value.row_spec() for read in selection.reads for f in read.fields}

    def components_of(read: Read) -> list[int] | list[list[int]]:
        components = [list(specs).index(field) for field in read.fields]
        return [components] if read.stacked else components

    reads = selection.op_arguments(components_of)
    catalogue = Catalogue(specs, survey.fields_to_drop(dropna, first.fields, selection))
    scan = Scan(first.fields, boundaries)
    first_rows = []
    for table in map(FileTable, tables):
        table.use_like(first, [*specs, *scan.fields])
        first_rows.append(scan.num_rows)
        if table.num_rows:
            catalogue.add(table, scan.num_rows)
            scan.add(table)

    layout = scan.layout()
    choice = Choice.of_all(layout, selection, shift)
    if missing := catalogue.missing(scan.num_rows):
        choice = choice.without_incomplete(
            survey.mark_incomplete(missing, selection, layout)
        )

    def describe(row: int) -> str:
        index = bisect.bisect_right(first_rows, row) - 1
        return scan.describe(FileTable(tables[index]), row - first_rows[index])

    if scan.split_key:
        warnings.warn(
            f"{scan.split_key}. Windows never span files, so those across them are "
            "lost. To keep them, write each key's rows to one file.",
            stacklevel=3,
        )
    scan.gaps.warn_of_doubts()
    notices.warn_of_absent_series(choice, selection, describe)
    components, file_arguments = catalogue.arguments()
    (run_ends,) = packing.as_tensors([layout.run_ends])
    rows = op.RowArguments(components, run_ends, reads, file_arguments)
    prepared = Table.of(
        rows, selection.element_spec, choice, PerRow(layout.order, None)
    )
    return dataclasses.replace(prepared, split_key=scan.split_key)
