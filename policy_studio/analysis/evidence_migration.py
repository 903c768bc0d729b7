"""Migrate logged evidence to another version of the policy, and lay corrected data over it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from policy_studio.analysis.case_text import is_among_choices
from policy_studio.logic.records import DAY_LIST, Evidence, Fact, Record, names_in
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.tables import as_table
from policy_studio.logic.terms import predicates_mentioned
from policy_studio.logic.values import CLASH, combined
from policy_studio.reasoner.refused_rows import refused_rows


def carried(evidence: Evidence, source: Rulebook, target: Rulebook) -> Evidence:
    """Return the evidence as the target version would have read it.

    A fact that the target has no place for is left out, and one that it would refuse is unreadable.
    """
    changed = {
        key
        for key, predicate in source.predicates.items()
        if not source.plain
        and (key not in target.predicates or replace(target.predicates[key], line=predicate.line) != predicate)
    }
    records = {
        kind: {name: _carried(record, changed, source, target) for name, record in named.items()} if changed else named
        for kind, named in evidence.records.items()
        if kind in target.kinds
    }
    if DAY_LIST in evidence.records:
        records[DAY_LIST] = {name: days for name, days in evidence.records[DAY_LIST].items() if name in target.days}
    complete = (evidence.complete | target.closed_kinds) - target.open_kinds
    moved = _with_names(replace(evidence, records=records, complete=complete), target)
    return _with_rows_refused(moved, source, target)


def _with_rows_refused(evidence: Evidence, source: Rulebook, target: Rulebook) -> Evidence:
    """Refuse the rows that only the target's `Refuse the row` sentences do, and make the cells they name unreadable."""
    judged = [refusal.condition for refusal in source.refusals]
    book = replace(target, refusals=tuple(it for it in target.refusals if it.condition not in judged))
    records = dict(evidence.records)
    for kind in {refusal.variable.kind for refusal in book.refusals} & records.keys():
        table, refused = as_table(kind, records[kind]), dict[str, Record]()
        for row, refusal in refused_rows(book, table):
            record = refused.get(table.names[row]) or table[table.names[row]]
            if record.source:
                refused[record.name] = _refused(record, set(predicates_mentioned(refusal.condition)))
        records[kind] = table.changed(apart={**table.apart, **refused})
    return replace(evidence, records=records)


def _refused(record: Record, bad: set[str]) -> Record:
    facts = tuple(fact for fact in record.facts if fact.predicate not in bad)
    return replace(record, facts=facts, unreadable=record.unreadable | bad, refused=True)


def _carried(record: Record, changed: set[str], source: Rulebook, target: Rulebook) -> Record:
    def has_place(key: str) -> bool:
        if key not in changed:
            return True
        if key not in target.predicates:
            return False
        return target.predicates[key].is_input or not source.predicates[key].is_input

    facts = [fact for fact in record.facts if has_place(fact.predicate)]
    facts = [fact for fact in facts if fact.outcome is not None or target.predicates[fact.predicate].optional]
    bad = {fact.predicate for fact in facts if fact.predicate in changed and not _accepted(fact, source, target)}
    return replace(
        record,
        facts=tuple(fact for fact in facts if fact.predicate not in bad),
        complete=frozenset(filter(has_place, record.complete)),
        unreadable=frozenset(filter(has_place, record.unreadable)) | bad,
        refused=record.refused or bool(bad),
    )


def _accepted(fact: Fact, source: Rulebook, target: Rulebook) -> bool:
    """Return True if the target version would accept the fact's value."""
    predicate, was, value = target.predicates[fact.predicate], source.predicates[fact.predicate].type, fact.outcome
    if predicate.type is None or was is None or value is None:
        return True
    return (
        (was.base, was.unit) == (predicate.type.base, predicate.type.unit)
        and (not predicate.is_input or is_among_choices(value, predicate.type))
        and (not predicate.type.whole or getattr(value, "denominator", 1) == 1)
        and combined(value, predicate.declared) is not CLASH
    )


def _with_names(evidence: Evidence, book: Rulebook, facts: Iterable[Fact] = ()) -> Evidence:
    """Give a record to each name in the policy or the facts, if only one of which nothing is known."""
    named = {pair for fact in facts for pair in names_in(fact, book.predicates.get(fact.predicate))}
    named |= {(kind, name) for kind, names in {**book.names, DAY_LIST: book.days}.items() for name in names}
    records = dict(evidence.records)
    for kind in records:
        if lacking := sorted(name for own, name in named if own == kind and name not in records[kind]):
            records[kind] = {**records[kind], **{name: Record(kind, name) for name in lacking}}
    return replace(evidence, records=records)


def corrected(logged: Evidence, corrections: Evidence, tables: Collection[str], book: Rulebook) -> Evidence:
    """Return the logged evidence with the corrections laid over it.

    A table takes the place of its kind's logged table, unless they share no record. A sentence takes the place of one
    fact.
    """
    records, complete = dict(logged.records), set(logged.complete)
    for kind, given in corrections.records.items():
        old = logged.records.get(kind, {})
        if kind == DAY_LIST:
            records[kind] = {**old, **{name: days for name, days in given.items() if days.facts}}
        elif kind not in tables:
            records[kind] = {**old, **{name: _merged(old.get(name), new, whole=False) for name, new in given.items()}}
        elif not old or any(name in old and record.source for name, record in given.items()):
            records[kind] = {name: _merged(old.get(name), new, whole=True) for name, new in given.items()}
            complete = complete | {kind} if kind in corrections.complete else complete - {kind}
    facts = (fact for kind in book.kinds for record in records.get(kind, {}).values() for fact in record.facts)
    return _with_names(Evidence(records, frozenset(complete)), book, facts)


def _merged(old: Record | None, new: Record, *, whole: bool) -> Record:
    """Lay a corrected record over the logged one.

    `whole` says that the new record has all of its fields, so that a blank there is a correction too.
    """
    if old is None:
        return new
    atoms, relations = {fact[:2] for fact in new.facts}, new.complete | new.unreadable
    kept = [fact for fact in old.facts if fact[:2] not in atoms and fact.predicate not in relations]
    kept = [fact for fact in kept if not whole or len(fact.arguments) > 1]
    mended = {fact.predicate for fact in new.facts} | relations
    unreadable = new.unreadable if whole else old.unreadable - mended | new.unreadable
    own = new if whole else old
    return replace(
        own, facts=(*kept, *new.facts), complete=old.complete - relations | new.complete, unreadable=unreadable
    )
