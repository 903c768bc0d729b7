"""Policies whose records never read one another, so that their work splits by rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_PLACE, Outcome, Rule
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import Constant, Expression, Read, Some, Statement, Total, Variable, walk
from policy_studio.reasoner.bulk.answers import asked_term
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.plan import Plan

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
    return bool(subject_of(outcome)) and _stand_alone(plan, reachable([asked_term(outcome.query).wording], plan.needs))


def split_alike(old: Plan, new: Plan) -> bool:
    """Whether either version's outcomes can be put to both, and traced through both, one record at a time."""
    plans = old, new
    needs = {key: {*old.needs.get(key, ()), *new.needs.get(key, ())} for key in {*old.needs, *new.needs}}
    asked = {asked_term(outcome.query).wording for plan in plans for outcome in plan.book.outcomes}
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

    def records_in(wording: str, arguments: Iterable[Expression]) -> list[Expression]:
        return [it for place, it in zip(plan.wordings[wording].places, arguments, strict=True) if place != DATE_PLACE]

    def is_own(rule: Rule) -> bool:
        parts, own = list(walk(*rule.terms)), records_in(key, rule.arguments)
        reads = (part for part in parts if isinstance(part, Read | Statement))
        ranges = rule.further or any(isinstance(part, Some | Total) for part in parts)
        return not ranges and all(records_in(read.wording, read.arguments) in ([], own) for read in reads)

    about = sum(place != DATE_PLACE for place in plan.wordings[key].places)
    return about < 2 and all(map(is_own, plan.rules.get(key, ())))
