"""Which runs that split by rows can have workings for proofs, and the lines of those."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_PLACE, Outcome, Rule
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import (
    Comparison,
    Constant,
    Expression,
    Operation,
    Read,
    Some,
    Statement,
    Total,
    Variable,
    walk,
)
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.answers import asked_term
from policy_studio.reasoner.relational.deontic import is_only_tied
from policy_studio.reasoner.stratification import Plan


def has_lines(plan: Plan, outcome: Outcome) -> bool:
    """A line is one cell, and reads only those before it. So a predicate has no date, and is in no loop."""
    needed = reachable([asked_term(outcome.query).predicate], plan.needs)
    in_order = (
        DATE_PLACE not in plan.predicates[key].argument_kinds and is_only_tied(plan, plan.strata[key]) for key in needed
    )
    return splits(plan, outcome) and all(in_order)


def have_workings(facts: Facts, shares: Iterable[Share]) -> bool:
    return all(
        (kind not in facts.tables or _is_read_whole(facts.tables[kind], name))
        and all(has_lines(facts.plan, facts.plan.book.outcomes[at]) for at in outcomes)
        for (kind, name), outcomes in shares
    )


def _is_read_whole(table: RecordTable, name: str | None) -> bool:
    """Each record that gets a decision is. A refused row gets one only by name."""
    if table.unreadable:
        return False
    if name is not None:
        record = table.apart.get(name)
        return not (record and (record.unreadable or record.doubtful or record.refused))
    return not any((record.unreadable or record.doubtful) and not record.refused for record in table.apart.values())


def line_order(plan: Plan, key: str) -> list[str]:
    """The predicates with rules that this one needs, itself included, each after those that it reads."""
    needed = (other for other in reachable([key], plan.needs) if other in plan.rules)
    return sorted(needed, key=lambda other: (plan.strata[other].number, other))


def day_lists_read(plan: Plan, key: str) -> set[str]:
    """By the rules of this predicate, and of those that it needs."""
    rules = (rule for needed in line_order(plan, key) for rule in plan.rules[needed])
    parts = [part for rule in rules for term in rule.terms for part in walk(term)]
    named = {part.unit for part in parts if isinstance(part, Operation)}
    named |= {part.calendar for part in parts if isinstance(part, Comparison)}
    return {day_list for name, calendar in plan.book.calendars.items() if name in named for day_list in calendar.lists}


# With fewer records to decide, the run is reasoned whole.
FEWEST_ROWS: Final = 200


class Subject(NamedTuple):
    """What an outcome is about: each record of a kind, the one that it names, or with no kind, none."""

    kind: str = ""
    name: str | None = None


class Share(NamedTuple):
    """Outcomes that are decided together, record by record."""

    subject: Subject
    outcomes: list[int]  # their places among the policy's


def subject_of(outcome: Outcome) -> Subject | None:
    match [it for it in asked_term(outcome.query).arguments if not isinstance(it, Constant) or it.type.base != "date"]:
        case [Variable(kind=kind)]:
            return Subject(kind)
        case [Constant(value=str(name), type=sort)]:
            return Subject(sort.unit, name)
        case []:
            return Subject()
    return None


def splits(plan: Plan, outcome: Outcome) -> bool:
    """Whether each record's answer follows from its own facts alone."""
    return bool(subject_of(outcome)) and _stand_alone(
        plan, reachable([asked_term(outcome.query).predicate], plan.needs)
    )


def split_alike(old: Plan, new: Plan) -> bool:
    """Whether either version's outcomes can be put to both, and traced through both, one record at a time."""
    plans = old, new
    needs = {key: {*old.needs.get(key, ()), *new.needs.get(key, ())} for key in {*old.needs, *new.needs}}
    asked = {asked_term(outcome.query).predicate for plan in plans for outcome in plan.book.outcomes}
    # Words that one version lacks could mean anything in it.
    needed = set(reachable(asked, needs) if asked <= old.needs.keys() & new.needs.keys() else needs)
    return all(_stand_alone(plan, needed & {*asked, *plan.rules} & plan.needs.keys()) for plan in plans)


def shares_of(facts: Facts) -> list[Share]:
    """In the order of the decisions. There are none unless every outcome splits, and there are enough records."""
    groups: dict[str, list[Share]] = {}
    for at, outcome in enumerate(facts.plan.book.outcomes):
        if not (subject := subject_of(outcome)) or not splits(facts.plan, outcome):
            return []
        if subject.name is not None and subject.name not in facts.names[subject.kind]:
            return []
        if not outcome.variables:
            groups.setdefault("", []).append(Share(subject, [at]))
        elif facts.names[subject.kind]:
            groups.setdefault(subject.kind, [Share(subject, [])])[0].outcomes.append(at)
    shares = [share for group in groups.values() for share in group]
    return shares if sum(len(facts.names[kind]) for kind in groups if kind) >= FEWEST_ROWS else []


def table_of(facts: Facts, kind: str) -> RecordTable:
    """A kind that was not given has the records that the policy names. No kind has one row."""
    return facts.tables.get(kind) or RecordTable(kind, list(facts.names[kind]) if kind else [""], {})


def _stand_alone(plan: Plan, keys: Iterable[str]) -> bool:
    return not plan.book.plain and all(_reads_own_record(plan, key) for key in keys)


def _reads_own_record(plan: Plan, key: str) -> bool:
    """It is about one record at most, and its rules speak of no other."""

    def records_in(predicate: str, arguments: Iterable[Expression]) -> list[Expression]:
        return [
            it
            for place, it in zip(plan.predicates[predicate].argument_kinds, arguments, strict=True)
            if place != DATE_PLACE
        ]

    def is_own(rule: Rule) -> bool:
        parts, own = list(walk(*rule.terms)), records_in(key, rule.arguments)
        reads = (part for part in parts if isinstance(part, Read | Statement))
        ranges = rule.further or any(isinstance(part, Some | Total) for part in parts)
        return not ranges and all(records_in(read.predicate, read.arguments) in ([], own) for read in reads)

    about = sum(place != DATE_PLACE for place in plan.predicates[key].argument_kinds)
    return about < 2 and all(map(is_own, plan.rules.get(key, ())))
