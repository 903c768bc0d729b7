"""From the paths that a user gives to the evidence of a run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.references import ListedNames, all_codes
from policy_studio.evidence.grids import Fault
from policy_studio.evidence.matching.near_names import require_listed_spellings
from policy_studio.evidence.matching.tables import TableMatcher
from policy_studio.evidence.matching.unmatched import leave_open, withhold_for_columns, withhold_for_tables
from policy_studio.evidence.model import Data, DataProblem, OptionNeeded, TableAccount
from policy_studio.evidence.names import shown
from policy_studio.evidence.options import ReadingOptions
from policy_studio.evidence.record_builder import RecordBuilder
from policy_studio.evidence.schema import Schema
from policy_studio.evidence.sources import Sources
from policy_studio.evidence.spill import SpillStore
from policy_studio.evidence.tables.days import read_days
from policy_studio.evidence.tables.duplicates import SharedIds
from policy_studio.evidence.tables.kinds import KindTable, RowJudge
from policy_studio.evidence.tables.relations import RelationTable
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.inflection import plural
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.lowering.dialect import StatedFacts
from policy_studio.language.syntax.lexer import squeezed
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import Evidence, Source, names_in
from policy_studio.logic.rules import Rulebook

# With more, the values go to a temporary file, from which a run takes a partition at a time.
HELD_CELLS: Final = 2_000_000


def load_data(
    policy: ReadPolicy, paths: Sequence[Path], options: ReadingOptions | None = None, judge: RowJudge | None = None
) -> Data:
    """Read the files and folders as the policy's evidence.

    Bad rows are reported in the result; an unusable file raises InputError. A policy that refuses rows needs a `judge`.
    """
    if not paths:
        return Data(RecordBuilder(policy.book).finish())
    with collector_paused():
        return _load(policy, paths, options or ReadingOptions(), judge)


def _load(policy: ReadPolicy, paths: Sequence[Path], options: ReadingOptions, judge: RowJudge | None) -> Data:
    book = policy.book
    schema, builder = Schema(book), RecordBuilder(book)
    sources, matcher = Sources(schema, options.encoding), TableMatcher(schema, options)

    # Read the files, and find what each table holds.
    files, stated = [], {}
    for source in sources.read(paths):
        files.append(source.file)
        if source.sentences is None:
            matcher.place(source)
        else:
            stated[source.file.name] = policy.statements(source.sentences, source.file.name)
    matcher.finish(any_sentences=bool(stated))
    problems = [*sources.problems, *matcher.problems]

    # Find the rows and names of all records, since a reference is judged against every name.
    numbered: Counter[str] = Counter()
    tables = [KindTable(grid, header, numbered) for grid, header in matcher.kinds]
    for table in tables:
        withhold_for_columns(table, schema)
    problems += withhold_for_tables(matcher, schema, builder)
    for label, name in (sources.unread | matcher.unfitting).items():
        problems += leave_open(label, name, schema, builder)
    names = _listed_names(tables, stated)
    if not book.plain:
        require_listed_spellings(book, names)

    # Read the cells, and then the sentences.
    known = {kind: ListedNames(kind, [*book.names.get(kind, ()), *names[kind]]) for kind in book.kinds}
    reader = ColumnReader(options, Zone(book.zone), known, book)
    shared = SharedIds(schema, builder, ((table.kind, table.names()) for table in tables))
    accounts: list[TableAccount] = []
    store = SpillStore() if sum(table.cell_count for table in tables) > HELD_CELLS else None
    for table in tables:
        accounts.append(table.read(reader, builder, shared, store, judge))
        problems += table.problems
    relations = [RelationTable(grid, predicate, reader) for grid, predicate in matcher.relations]
    for relation in relations:
        accounts.append(relation.read(builder))
        problems += relation.problems
    for grid, name in matcher.day_lists:
        account, found = read_days(grid, name, reader, builder)
        accounts.append(account)
        problems += found
    for name, statements in stated.items():
        if not book.plain:
            _check_references(book, statements, reader)
        listed = ((kind, record, Source(name, "line", line)) for kind, record, line in statements.listed)
        builder.add_sentences(statements.facts, listed)
        builder.complete_kinds |= statements.closed_kinds
    problems += shared.finish()

    evidence = builder.finish()
    for relation in relations:
        relation.require_headings(evidence)
    order = {account.file: place for place, account in enumerate(accounts)}
    problems.sort(key=lambda problem: (order.get(problem.file, -1), problem.row))
    problems += builder.problems
    if not book.plain:
        problems += _lookalikes(evidence)
    return Data(evidence, tuple(files), tuple(accounts), tuple(problems), options.as_json())


def _listed_names(tables: Sequence[KindTable], stated: dict[str, StatedFacts]) -> dict[str, list[str]]:
    """Return the names of the records that the data lists, by kind."""
    names: dict[str, list[str]] = defaultdict(list)
    for table in tables:
        names[table.kind] += table.names()
    for statements in stated.values():
        for kind, name, _ in statements.listed:
            names[kind].append(name)
    return names


def _check_references(book: Rulebook, statements: StatedFacts, reader: ColumnReader) -> None:
    """Raise InputError if a sentence refers to a record by a near or a garbled spelling of a listed name."""
    for fact in statements.facts:
        if fact.predicate not in book.predicates:
            continue
        for kind, name in names_in(fact, book.predicates[fact.predicate]):
            if kind not in reader.names or name in reader.names[kind].names:
                continue
            found = reader.names[kind].reference(name)
            if isinstance(found, Fault) and found.needs_option:
                raise OptionNeeded(f"{fact.source}: {found.cause}")
            if reader.names[kind].mistaken_for(name):
                raise InputError(f"{fact.source}: {found if isinstance(found, str) else found.cause}")


def _lookalikes(evidence: Evidence) -> Iterator[DataProblem]:
    """Yield a warning for each two records whose names differ only in case or spacing."""
    for kind, records in evidence.records.items():
        if all_codes(records):
            continue
        first: dict[str, str] = {}
        for name in records:
            if (other := first.setdefault(squeezed(name), name)) != name:
                record = records[name]
                message = (
                    f"{shown(other)} and {shown(name)} differ only in letter case or spacing, and are read as two "
                    f"{plural(kind)}."
                )
                file, row = (record.source.file, record.source.number) if record.source else ("", 0)
                yield DataProblem("warning", message, file, row, "", ((kind, other), (kind, name)))
