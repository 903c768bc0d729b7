"""Judging a policy's `Refuse the row` sentences, on facts that sentences state or that a person types."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from policy_studio.evidence.record_builder import example_evidence
from policy_studio.language.compiler import Compiled
from policy_studio.language.diagnostics import Problem
from policy_studio.language.literals import name_text
from policy_studio.language.syntax.source import SourceText, TextSpan
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Evidence, Fact, Record
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.refused_rows import refused_rows


def _refused_records(book: Rulebook, kind: str, records: Sequence[Record]) -> Iterator[tuple[Record, str]]:
    """Yield each record that a sentence refuses, with the message that says so."""
    table = RecordTable(kind, [record.name for record in records], {record.name: record for record in records})
    for row, refusal in refused_rows(book, table) if book.refusals else ():
        yield records[row], f"The facts about {name_text(records[row].name)} are refused by {refusal.quoted}"


def require_unrefused(book: Rulebook, kind: str, records: Sequence[Record]) -> None:
    """Raise InputError if a sentence refuses one of these records, whose facts a person has stated or typed."""
    for record, message in _refused_records(book, kind, records):
        source = next((fact.source for fact in record.facts if fact.source.unit == "line"), None)
        raise InputError(f"{source}: {message}" if source and source.file else message)


def require_sentences_unrefused(book: Rulebook, evidence: Evidence) -> None:
    """Raise InputError if a sentence refuses a record of which a sentence, in the data or the policy, states a fact."""
    for kind in {refusal.variable.kind for refusal in book.refusals} & evidence.records.keys():
        records, own = evidence.records[kind], _by_subject(book, kind, book.facts)
        apart = records.apart if isinstance(records, RecordTable) else records
        stated = [name for name, it in apart.items() if any(fact.source.unit != "row" for fact in it.facts)]
        judged = (records[name] for name in dict.fromkeys([*stated, *own]) if name in records)
        require_unrefused(book, kind, [replace(it, facts=(*it.facts, *own.get(it.name, ()))) for it in judged])


def refused_facts(book: Rulebook) -> Iterator[Problem]:
    """Yield an error for each record that a sentence refuses by the policy's own facts, or by an example's."""
    for kind in dict.fromkeys(refusal.variable.kind for refusal in book.refusals):
        own = _by_subject(book, kind, book.facts)
        # The data may yet say more of a record that the policy names, so nothing else counts as blank.
        unsaid = frozenset(book.predicates)
        groups = [[Record(kind, name, tuple(facts), unreadable=unsaid) for name, facts in own.items()]]
        for evidence in (example_evidence(book, example) for example in book.examples):
            records = (it for it in evidence.records.get(kind, {}).values() if it.source)
            groups.append([replace(it, facts=(*it.facts, *own.get(it.name, ()))) for it in records])
        for record, message in (found for records in groups for found in _refused_records(book, kind, records)):
            line = next((fact.source.number for fact in record.facts), record.source.number if record.source else 1)
            lines = SourceText(book.text).lines
            start = lines.starts[line - 1]
            end = start + len(book.text[start:].partition("\n")[0])
            yield lines.problem(TextSpan(start, end, "note"), message, "error")


def with_refused_facts(compiled: Compiled) -> Compiled:
    """Return what was compiled, with the errors that only the reasoner can find."""
    if compiled.book is None or not (errors := list(refused_facts(compiled.book))):
        return compiled
    problems = sorted([*compiled.problems, *errors], key=lambda problem: problem.start)
    return compiled._replace(book=None, problems=tuple(problems))


def _by_subject(book: Rulebook, kind: str, facts: Iterable[Fact]) -> dict[str, list[Fact]]:
    found = defaultdict(list)
    for fact in facts:
        if fact.predicate in book.predicates and book.predicates[fact.predicate].argument_kinds == (kind,):
            found[str(fact.arguments[0])].append(fact)
    return found
