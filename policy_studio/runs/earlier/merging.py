"""Adding to today's evidence the latest state of each earlier record that it lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from policy_studio.evidence.model import Data, DataProblem
from policy_studio.language.inflection import plural
from policy_studio.logic.field_columns import joined
from policy_studio.logic.records import Evidence, Fact, Record, names_in
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.tables import Field, RecordTable, as_table
from policy_studio.logic.values import Value
from policy_studio.runs.earlier.runs import EarlierRun, by_label, digest_of, earlier_source, run_of_source
from policy_studio.runs.earlier.tables import LaterTables, Remainder, RunTable

RecordKey: TypeAlias = tuple[str, str]  # a record's kind and name
Argument: TypeAlias = tuple[str, int, RecordKey]  # a relation, an argument position, and the record there


@dataclass(frozen=True, slots=True)
class Merged:
    """Today's data with the earlier records in it."""

    data: Data
    added: Mapping[str, Collection[str]]  # by kind, the records that today's data does not even refer to
    sources: tuple[tuple[str, str], ...]  # the label and unit of each earlier table or file, oldest first
    taken: frozenset[RecordKey]  # every record whose fields come from an earlier run
    incomplete: frozenset[str]  # kinds that only an earlier run leaves incomplete
    warnings: tuple[str, ...]  # why some of the earlier records may or may not count


class Merger:
    """Takes the earlier runs from the newest to the oldest, so that the latest state of each record wins."""

    def __init__(self, book: Rulebook, today: Data, ranged: Collection[str]) -> None:
        """The rules range over the kinds in `ranged`. A record of another kind matters only if one refers to it."""
        self._book, self._today, self._ranged = book, today, ranged
        self._own = {kind: _todays_table(book, today.evidence, kind) for kind in book.kinds}
        self._relations_given = frozenset(table.holds for table in today.tables)
        self._later = LaterTables()
        self._found: dict[RecordKey, Record] = {}  # without their pairs
        self._pairs: dict[RecordKey, list[Fact]] = defaultdict(list)  # by a record that, if it is read, brings them in
        self._unsure_pairs: dict[RecordKey, set[str]] = defaultdict(set)  # by subject, relations that may lack a pair
        self._listed_arguments: set[Argument] = set()  # those for which a later run lists pairs
        self._incomplete: set[str] = set()
        self._warnings: list[str] = []
        self._later.add(list(self._todays_tables()))
        self._note_arguments(record for table in self._own.values() for record in table.apart.values())

    def _todays_tables(self) -> Iterator[RunTable]:
        files = {file.name: file.sha256 for file in self._today.files}
        numbered = {table.file for table in self._today.tables if not table.has_ids}
        for kind, table in self._own.items():
            for label, records in by_label(table.values()).items():
                yield RunTable(kind, label, digest_of(label, files), records, has_ids=label not in numbered)

    def add(self, run: EarlierRun) -> None:
        """Take the next older run, and keep those of its records and pairs that no later run has replaced."""
        tables = list(run.tables())
        renamed = {
            (table.kind, record.name): f"{record.name} (run {run.number})"
            for table in tables
            for record in table.records
            if not table.has_id(record) or self._is_todays_row_name(record)
        }
        renamer = _Renamer(self._book, run.number, renamed)
        found: list[Record] = []
        for table in tables:
            remainder = self._later.remainder(table)
            found += map(renamer.record, remainder.records)
            if table.kind in self._ranged:
                self._note_warnings(table, remainder)
        for record in reversed(found):
            fields = tuple(fact for fact in record.facts if len(fact.arguments) == 1)
            # Without today's table of a relation, nothing says which of today's records it holds for.
            complete = record.complete & self._relations_given
            self._found[record.kind, record.name] = replace(record, facts=fields, complete=complete)
        if any(len(predicate.argument_kinds) > 1 for predicate in self._book.predicates.values()):
            records = [renamer.record(record) for records in run.records.values() for record in records]
            self._note_unsure_pairs(records, found)
            self._note_pairs(records)
            self._note_arguments(records)
        self._later.add(tables)

    def _is_todays_row_name(self, record: Record) -> bool:
        """Return whether today's data lists a record of this name, which it made up for a row without an id."""
        if record.name in self._later.ids[record.kind]:
            return False
        namesake = self._own[record.kind].get(record.name)
        return namesake is not None and namesake.source is not None

    def _note_warnings(self, table: RunTable, remainder: Remainder) -> None:
        place, records = f"{table.label} of run {table.run}", plural(table.kind)
        if remainder.may_lack_rows:
            self._incomplete.add(table.kind)
            self._warnings.append(
                f"A row of {place} could not be split into cells, so there may be other {records}. "
                "Mend that file and decide it again."
            )
        if other := remainder.resembles:
            other_place = f"{other.label} of run {other.run}" if other.run else other.label
            self._warnings.append(
                f"{other_place} has rows like those of {place}. Without ids they cannot be told apart, so the earlier "
                f"{records} may or may not count. Give each {table.kind} an id of its own."
            )
        if table.of_lost_kind and remainder.records:
            self._warnings.append(
                f"{place} holds records of a kind that this version lacks, so they may or may not be {records}. "
                "Decide that file again under this version."
            )

    def _arguments_of(self, fact: Fact) -> list[Argument]:
        """Return the arguments of a pair. A field has none."""
        names = names_in(fact, self._book.predicates.get(fact.predicate)) if len(fact.arguments) > 1 else ()
        return [(fact.predicate, at, key) for at, key in enumerate(names)]

    def _note_arguments(self, records: Iterable[Record]) -> None:
        self._listed_arguments.update(
            argument for record in records for fact in record.facts for argument in self._arguments_of(fact)
        )

    def _note_pairs(self, records: Iterable[Record]) -> None:
        """Keep each pair with any of its records that no later run lists, or lists such pairs for."""
        for fact in (fact for record in records for fact in record.facts):
            for argument in self._arguments_of(fact):
                _, _, (kind, name) = argument
                if name not in self._later.ids[kind] and argument not in self._listed_arguments:
                    self._pairs[kind, name].append(fact)

    def _note_unsure_pairs(self, records: Sequence[Record], found: Sequence[Record]) -> None:
        """Note the pairs that an earlier run left open about its own records, which today's tables do not settle."""
        for key in self._relations_given & self._book.predicates.keys():
            subject_kind, *others = self._book.predicates[key].argument_kinds
            ranged_arguments = (
                (key, index, (kind, record.name))
                for index, kind in enumerate(others, 1)
                for record in found
                if record.kind == kind and kind in self._ranged
            )
            if not self._listed_arguments.issuperset(ranged_arguments):
                subjects = [record for record in records if record.kind == subject_kind]
                sure = {record.name for record in subjects if key in record.complete}
                names = {record.name for record in subjects} if sure else set(self._own[subject_kind])
                for name in names - sure:
                    self._unsure_pairs[subject_kind, name].add(key)

    def merged(self) -> Merged | None:
        """Return today's data with the earlier records in it, or None if the earlier runs add nothing."""
        needed, pairs = self._needed()
        changed: dict[str, dict[str, Record]] = defaultdict(dict)
        for kind, name in dict.fromkeys([*needed, *pairs, *(key for key in self._unsure_pairs if self._is_own(key))]):
            record = self._record(kind, name, pairs.get((kind, name), ()))
            if record != self._own[kind].get(name):
                changed[kind][name] = record
        evidence = self._today.evidence
        incomplete = evidence.complete & self._incomplete
        if not changed and not incomplete:
            return None
        tables = {kind: _with_records(self._own[kind], records) for kind, records in changed.items()}
        notes = tuple(DataProblem("warning", warning) for warning in self._warnings)
        data = replace(
            self._today,
            evidence=Evidence({**evidence.records, **tables}, evidence.complete - incomplete),
            problems=(*self._today.problems, *notes),
        )
        added = {kind: records.keys() - self._own[kind].rows.keys() for kind, records in changed.items()}
        taken = [key for key in needed if key in self._found]
        sources = sorted(filter(None, (self._found[key].source for key in taken)), key=run_of_source)
        labels = tuple(dict.fromkeys((source.file, source.unit) for source in sources))
        return Merged(data, added, labels, frozenset(taken), incomplete, tuple(self._warnings))

    def _is_own(self, key: RecordKey) -> bool:
        kind, name = key
        return name in self._own[kind]

    def _needed(self) -> tuple[list[RecordKey], dict[RecordKey, list[Fact]]]:
        """Return the earlier records that a rule can reach, oldest first, with all that they name, and their pairs."""
        needed = [key for key in reversed(self._found) if key[0] in self._ranged or self._is_own(key)]
        seen, pairs = set(needed), defaultdict[RecordKey, list[Fact]](list)
        for key in needed:  # The list grows as it is read.
            if key not in self._found:
                continue
            for fact in (*self._found[key].facts, *self._pairs.get(key, ())):
                names = list(names_in(fact, self._book.predicates.get(fact.predicate)))
                if len(fact.arguments) > 1:
                    pairs[names[0]].append(fact)
                for name in names:
                    if name not in seen and not self._is_own(name):
                        seen.add(name)
                        needed.append(name)
        return needed, pairs

    def _record(self, kind: str, name: str, pairs: Iterable[Fact]) -> Record:
        """Return what today's data says of a record, laid over what the earlier runs say."""
        today = self._own[kind].get(name) or Record(kind, name)
        record = self._found.get((kind, name), today)
        if record is not today:
            stated = {fact.predicate for fact in today.facts}
            record = replace(
                record,
                facts=(*(fact for fact in record.facts if fact.predicate not in stated), *today.facts),
                complete=record.complete | (today.complete & stated),
                unreadable=(record.unreadable - stated) | today.unreadable,
                # A record that today's data refers to gets its decisions, as it would without the earlier runs.
                refused=record.refused and not self._is_own((kind, name)),
            )
        atoms = {(fact.predicate, fact.arguments) for fact in record.facts}
        new_pairs = {atom: fact for fact in pairs if (atom := (fact.predicate, fact.arguments)) not in atoms}
        unreadable = record.unreadable.union(self._unsure_pairs.get((kind, name), ()))
        facts = (*record.facts, *new_pairs.values())
        return replace(record, facts=facts, complete=record.complete - unreadable, unreadable=unreadable)


class _Renamer:
    """Gives the records of one earlier run the names and sources that they have in a later one."""

    def __init__(self, book: Rulebook, run: int, renamed: Mapping[RecordKey, str]) -> None:
        self._book, self._run, self._renamed = book, run, renamed

    def record(self, record: Record) -> Record:
        return replace(
            record,
            name=self._renamed.get((record.kind, record.name), record.name),
            facts=tuple(map(self._fact, record.facts)),
            source=record.source and earlier_source(record.source, self._run),
        )

    def _fact(self, fact: Fact) -> Fact:
        arguments, outcome = fact.arguments, fact.outcome
        if self._renamed and (predicate := self._book.predicates.get(fact.predicate)):
            arguments = tuple(map(self._name, predicate.argument_kinds, arguments))
            if predicate.type and predicate.type.base == "record":
                outcome = self._name(predicate.type.unit, outcome)
        return Fact(fact.predicate, arguments, outcome, earlier_source(fact.source, self._run))

    def _name(self, kind: str, value: Value) -> Value:
        return self._renamed.get((kind, value), value) if isinstance(value, str) else value


def _todays_table(book: Rulebook, evidence: Evidence, kind: str) -> RecordTable:
    """Return today's records of a kind. A kind that was not given has the records that the policy names."""
    if kind in evidence.records:
        return as_table(kind, evidence.records[kind])
    return as_table(kind, {name: Record(kind, name) for name in book.names.get(kind, ())})


def _with_records(table: RecordTable, records: Mapping[str, Record]) -> RecordTable:
    """Return the table with these records in place of its own or after them, in its columns where they fit."""
    added = [record for name, record in records.items() if name not in table]
    has_rows = len(table.files) == len(table)  # Otherwise all of its records stand apart.
    rows = {record.name: cells for record in added if has_rows and (cells := _cells_of(record, table)) is not None}
    apart = {**table.apart, **{name: record for name, record in records.items() if name not in rows}}
    fields = {
        key: Field(joined([column, [rows.get(record.name, {}).get(key) for record in added]]), optional)
        for key, (column, optional) in table.fields.items()
    }
    sources = [(record.source.file, record.source.number) if record.source else ("", 0) for record in added]
    return replace(
        table,
        names=[*table.names, *(record.name for record in added)],
        apart=apart,
        fields=fields,
        files=[*table.files, *(file for file, _ in sources)] if has_rows else (),
        numbers=[*table.numbers, *(number for _, number in sources)] if has_rows else (),
    )


def _cells_of(record: Record, table: RecordTable) -> dict[str, Value] | None:
    """Return the record as a row of the table's columns, or None if there is more to say of it."""
    marks = record.complete, record.unreadable, record.refused, record.doubtful
    if not record.source or record.source.unit != "row":
        return None
    cells = {fact.predicate: fact.outcome for fact in record.facts if fact.source == record.source}
    fits = (
        marks == (table.complete, table.unreadable, False, False)
        and len(cells) == len(record.facts)
        and cells.keys() <= table.fields.keys()
        and all(
            key in cells if field.optional else cells.get(key, 0) is not None for key, field in table.fields.items()
        )
    )
    return cells if fits else None
