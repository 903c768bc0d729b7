"""How each table and column of the data was read, and what else it could be read as."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Final

from policy_studio.actions.policy import DataLike, Moment, Policy
from policy_studio.evidence import limits
from policy_studio.evidence.grids import Fault, Grid, is_filled
from policy_studio.evidence.layout.heading_rows import heading_texts
from policy_studio.evidence.layout.headings import HeaderFinder, TableHeader
from policy_studio.evidence.model import Data, DataFile, DataProblem, OptionNeeded, TableAccount
from policy_studio.evidence.options import IGNORED, RECORD_NAME, ReadingOptions, load_corrections
from policy_studio.evidence.schema import Schema, column_name
from policy_studio.evidence.sources import Sources
from policy_studio.language.inflection import plural
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND

_MOST_PROBLEMS: Final = 10_000
_MOST_QUESTIONS: Final = 500
_SAMPLES: Final = 3
_ROWS_SAMPLED: Final = 200


@dataclass(frozen=True, slots=True)
class ColumnSurvey:
    """How one column was read, and which settings could change that."""

    heading: str
    samples: tuple[str, ...]  # its first different cells, as they are written
    holds: str  # empty if the table was not read
    spelling: str
    settings: tuple[str, ...]  # those of a column's corrections that bear on it: "dates", "decimal", "percent"
    unmatched: bool = False  # it is left out because it matches nothing, not because the user said so


@dataclass(frozen=True, slots=True)
class TableSurvey:
    """How one table was read."""

    label: str
    holds: str  # empty if it is ignored
    account: TableAccount | None  # None if it was not read
    columns: tuple[ColumnSurvey, ...]
    fields: tuple[str, ...]  # what a column of it can be said to hold


@dataclass(frozen=True, slots=True)
class DataSurvey:
    """How all the data was read, with the corrections that are in force."""

    tables: tuple[TableSurvey, ...]
    holdings: tuple[str, ...]  # what a table can be said to hold
    corrections: ReadingOptions
    problems: tuple[DataProblem, ...]  # These are only the first ones.
    failure: str  # why none of the data could be read
    failure_needs_option: bool  # A setting for reading, such as the encoding, could mend that.


@dataclass(frozen=True, slots=True)
class DataSummary:
    """What was read from the data, and the first of the questions that deciding it would answer."""

    files: tuple[DataFile, ...]
    tables: tuple[TableAccount, ...]
    problems: tuple[DataProblem, ...]  # These are only the first ones.
    problem_count: int
    questions: tuple[str, ...]


def summarise_data(policy: Policy, data: DataLike, as_of: Moment) -> DataSummary:
    """Read the data, and return its summary. Raise InputError if it does not fit the policy."""
    run = policy.run(data, as_of)
    subjects = run.subjects() if policy.read.book.outcomes else {}
    asked = (outcome.about(records) for records, outcomes in subjects.items() for outcome in outcomes)
    questions = tuple(question.text for question in islice(asked, _MOST_QUESTIONS))
    read = run.data
    return DataSummary(read.files, read.tables, read.problems[:_MOST_PROBLEMS], len(read.problems), questions)


def survey_data(policy: Policy, paths: Sequence[Path]) -> DataSurvey:
    """Return how each table is read.

    Tables that do not fit the policy are listed too, so that they can be corrected.
    """
    schema = Schema(policy.read.book)
    options, data = ReadingOptions(), Data()
    failure: InputError | None = None
    try:
        options = load_corrections(policy.path)
        data = policy.load_data(paths)
    except InputError as error:
        failure = error
    accounts, tables = {account.file: account for account in data.tables}, []
    try:
        for source in Sources(schema, options.encoding).read(paths):
            for grid in source.grids:
                if grid.rows:
                    tables.append(_table(schema, grid, source.stem, options, accounts.get(grid.label)))
    except InputError as error:
        failure = failure or error
    holdings = (
        *map(plural, schema.kinds),
        *(predicate.key for predicate in schema.relations),
        *schema.book.days,
        IGNORED,
    )
    problems = data.problems[:_MOST_PROBLEMS]
    return DataSurvey(tuple(tables), holdings, options, problems, str(failure or ""), isinstance(failure, OptionNeeded))


def _table(schema: Schema, grid: Grid, stem: str, options: ReadingOptions, account: TableAccount | None) -> TableSurvey:
    """Survey one table. `account` is None if the table was not read."""
    said = options.table(grid.label).holds
    named = schema.named(said) if said else schema.named(grid.sheet) or schema.named(stem)
    if account:
        holds = account.holds
    elif named:
        holds = named[0].key
    else:
        holds = ""
    fields = {column_name(predicate): predicate for predicate in schema.fields.get(holds, ())}
    read = {column.heading: column for column in account.columns} if account else {}
    columns = []
    header = _header(schema, grid, options, holds)
    at, headings = (header.at, header.headings) if header else _likely_headings(grid, set(read) - {""})
    for heading, samples in _samples(grid, at, headings):
        found = read.get(heading)
        if found:
            meant = found.holds
        elif account:
            meant = IGNORED
        else:
            meant = options.column(grid.label, heading).field
        settings = ("dates",) if holds in schema.book.days else _settings(fields.get(meant), meant)
        unmatched = header is not None and heading in header.unmatched
        columns.append(ColumnSurvey(heading, samples, meant, found.spelling if found else "", settings, unmatched))
    shown = plural(holds) if holds in schema.kinds else holds
    return TableSurvey(grid.label, shown, account, tuple(columns), (*fields, RECORD_NAME, IGNORED) if holds else ())


def _header(schema: Schema, grid: Grid, options: ReadingOptions, holds: str) -> TableHeader | None:
    """Return the headings as they are read, if the table holds a kind and has headings that fit it."""
    try:
        return HeaderFinder(schema, options).of_kind(grid, holds) if holds in schema.kinds else None
    except InputError:
        return None


def _likely_headings(grid: Grid, known: set[str]) -> tuple[int, Sequence[str]]:
    """Return the index and the texts of the row that was read as headings, or else of the first of the widest rows."""
    rows = [heading_texts(row.cells) for row in grid.rows[: 1 if grid.keyed else limits.TITLE_ROWS + 1]]
    fitting = (at for at, headings in enumerate(rows) if known and known <= set(headings))
    at = next(fitting, max(range(len(rows)), key=lambda place: sum(map(bool, rows[place]))))
    return at, rows[at]


def _samples(grid: Grid, at: int, headings: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each heading with the first different cells below it."""
    below = grid.rows[at + 1 : at + 1 + _ROWS_SAMPLED]
    for place, heading in enumerate(headings):
        cells = (row.cells[place] for row in below if place < len(row.cells))
        texts = dict.fromkeys(str(cell)[:40] for cell in cells if not isinstance(cell, Fault) and is_filled(cell))
        if heading:
            yield heading, tuple(islice(texts, _SAMPLES))


def _settings(field: Predicate | None, holds: str) -> tuple[str, ...]:
    """Return the names of the settings that bear on a column which holds this."""
    wanted = field.type if field else None
    if wanted is None:
        return ("dates",) if holds == DATE_KIND else ()
    if wanted.base == "number":
        return ("decimal", "percent") if wanted.percent else ("decimal",)
    return ("dates",) if wanted.base in ("date", "time") else ()
