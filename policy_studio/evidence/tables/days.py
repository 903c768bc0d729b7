"""A table of the days of a list, such as bank holidays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.grids import Cell, Grid, is_filled
from policy_studio.evidence.layout.body import read_body
from policy_studio.evidence.layout.heading_rows import heading_texts
from policy_studio.evidence.layout.shape import TableShape
from policy_studio.evidence.model import ColumnAccount, DataProblem, OptionNeeded, TableAccount
from policy_studio.evidence.record_builder import RecordBuilder
from policy_studio.evidence.tables.body_columns import UNSPLIT, TableColumns
from policy_studio.language.inflection import plural
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Fact, Source
from policy_studio.logic.rules import MIXED_LIST
from policy_studio.logic.values import DATE


def read_days(
    grid: Grid, name: str, reader: ColumnReader, builder: RecordBuilder
) -> tuple[TableAccount, list[DataProblem]]:
    """Add the days of a list to the builder, and return the table's account and warnings.

    A list counts as complete for its years, so one bad row makes the whole table unusable.
    """
    if name in builder.book.recurring_days:
        raise InputError(f"{grid.label}: {MIXED_LIST.format(name)}")
    dated = Counter(column for row in grid.rows for column, cell in enumerate(row.cells) if looks_like_date(cell))
    if len(dated) > 1 or (not dated and len(grid.rows) > 1):
        raise InputError(f"{grid.label} should list the {plural(name)} in one column of dates, like 2026-12-25.")
    if not dated:
        return TableAccount(grid.label, name, 0, 0), []
    [column] = dated
    # A misspelt first day must not pass for a heading, so the days start at the first cell that opens with a digit.
    first = next(at for at, row in enumerate(grid.rows) if _starts_days(row.cells[column : column + 1]))
    headings = heading_texts(grid.rows[first - 1].cells) if first else []
    headings += [""] * (len(grid.rows[first].cells) - len(headings))
    body = read_body(grid, first - 1, TableShape(headings, {column}))
    rows = body.rows
    columns = TableColumns(reader, grid, rows, lambda _: ())
    days, _ = columns.read(column, headings[column], DATE)
    problems = [*body.problems, *columns.problems]
    for row in sorted((*body.broken, *rows), key=lambda row: row.number):
        if row.fault or not any(map(is_filled, row.cells[column : column + 1])):
            cause = UNSPLIT.format(row.fault) if row.fault else "The row has no date."
            problems.append(DataProblem("error", cause, grid.label, row.number))
    if errors := [problem for problem in problems if problem.severity == "error"]:
        refusal = OptionNeeded if errors[0].kind == "needs option" else InputError
        raise refusal(f"{errors[0]} Without that row the list of {plural(name)} cannot be used.")
    for row, day in zip(rows, days, strict=True):
        builder.add_fact(Fact(name, (day,), True, Source(grid.label, "row", row.number)))
    account = ColumnAccount(headings[column], name, columns.spellings[column])
    return TableAccount(grid.label, name, len(rows), 0, (account,)), problems


def _starts_days(cells: Sequence[Cell]) -> bool:
    return any(not isinstance(cell, str) or looks_like_date(cell) or cell.strip()[:1].isdigit() for cell in cells)
