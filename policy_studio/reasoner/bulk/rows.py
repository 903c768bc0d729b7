"""Policies whose records never read one another. Their work splits by rows, and each proof is a short working."""

from __future__ import annotations

from typing import Final, NamedTuple

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_PLACE, Outcome, Rule
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import Comparison, Constant, Operation, Read, Some, Statement, Total, Variable, walk
from policy_studio.reasoner.bulk.answers import asked_term
from policy_studio.reasoner.bulk.ties import is_only_tied
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.plan import Plan

# With fewer records to decide, the proofs are logged step by step, as they are shown.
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
    match asked_term(outcome.query).arguments:
        case (Variable(kind=kind),):
            return Subject(kind)
        case (Constant(value=str(name), type=sort),):
            return Subject(sort.unit, name)
        case ():
            return Subject()
    return None


def splits(plan: Plan, outcome: Outcome) -> bool:
    """Whether each record's answer follows from its own cells alone."""
    needed = reachable([asked_term(outcome.query).wording], plan.needs)
    return not plan.book.plain and bool(subject_of(outcome)) and all(_reads_own_cells(plan, key) for key in needed)


def stands_alone(plan: Plan) -> bool:
    """Whether every question about a record can be answered without the others."""
    return not plan.book.plain and all(_reads_own_cells(plan, key) for key in plan.rules)


def shares_of(facts: Facts) -> list[Share]:
    """In the order of the decisions. There are none unless every outcome splits, and there are enough records."""
    groups: dict[str, list[Share]] = {}
    for at, outcome in enumerate(facts.plan.book.outcomes):
        if not (subject := subject_of(outcome)) or not splits(facts.plan, outcome):
            return []
        if not outcome.variables:
            groups.setdefault("", []).append(Share(subject, [at]))
        elif facts.names[subject.kind]:
            groups.setdefault(subject.kind, [Share(subject, [])])[0].outcomes.append(at)
    shares = [share for group in groups.values() for share in group]
    if not all(_is_read_whole(facts.tables[kind], name) for (kind, name), _ in shares if kind in facts.tables):
        return []
    return shares if sum(len(facts.names[kind]) for kind in groups if kind) >= FEWEST_ROWS else []


def table_of(facts: Facts, kind: str) -> RecordTable:
    """A kind that was not given has the records that the policy names. No kind has one row."""
    return facts.tables.get(kind) or RecordTable(kind, list(facts.names[kind]) if kind else [""], {})


def _is_read_whole(table: RecordTable, name: str | None) -> bool:
    """Each record that gets a decision is. A refused row gets one only by name."""
    if table.unreadable:
        return False
    if name is not None:
        record = table.apart.get(name)
        return name in table and not (record and (record.unreadable or record.doubtful or record.refused))
    return not any((record.unreadable or record.doubtful) and not record.refused for record in table.apart.values())


def _reads_own_cells(plan: Plan, key: str) -> bool:
    def is_own(rule: Rule) -> bool:
        parts = [part for term in rule.terms for part in walk(term)]
        reads = (part for part in parts if isinstance(part, Read | Statement))
        ranges = rule.further or any(isinstance(part, Some | Total) for part in parts)
        return not ranges and all(read.arguments in ((), rule.arguments) for read in reads)

    places = plan.wordings[key].places
    simple = len(places) < 2 and DATE_PLACE not in places and is_only_tied(plan, plan.strata[key])
    return simple and all(map(is_own, plan.rules.get(key, ())))


def line_order(plan: Plan, key: str) -> list[str]:
    """The wordings with rules that this one needs, itself included, each after those that it reads."""
    needed = (other for other in reachable([key], plan.needs) if other in plan.rules)
    return sorted(needed, key=lambda other: (plan.strata[other].number, other))


def day_lists_read(plan: Plan, key: str) -> set[str]:
    """By the rules of this wording, and of those that it needs."""
    rules = (rule for needed in line_order(plan, key) for rule in plan.rules[needed])
    parts = [part for rule in rules for term in rule.terms for part in walk(term)]
    named = {part.unit for part in parts if isinstance(part, Operation)}
    named |= {part.calendar for part in parts if isinstance(part, Comparison)}
    return {day_list for name, calendar in plan.book.calendars.items() if name in named for day_list in calendar.lists}
