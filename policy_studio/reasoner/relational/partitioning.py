"""Which runs can be split into partitions of rows, and which of those can have rule traces in place of steps."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_KIND, Outcome, Rule, asked_term
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import (
    Aggregate,
    Comparison,
    Constant,
    Expression,
    Operation,
    Read,
    Some,
    Statement,
    Variable,
    walk,
)
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.deontic import is_only_deontic
from policy_studio.reasoner.stratification import Plan


def has_rule_trace(plan: Plan, outcome: Outcome) -> bool:
    """Return True if the outcome can be proved by a rule trace.

    Each entry of a trace is one atom, and reads only those before it. So no predicate that the outcome needs may have a
    date, or be recursive but by deontic constraints.
    """
    needed = reachable([asked_term(outcome.query).predicate], plan.needs)
    in_order = (
        DATE_KIND not in plan.predicates[key].argument_kinds and is_only_deontic(plan, plan.strata[key])
        for key in needed
    )
    return splits(plan, outcome) and all(in_order)


def have_rule_traces(facts: Facts, groups: Iterable[OutcomeGroup]) -> bool:
    """Return True if every decision of these outcome groups can be proved by a rule trace."""
    return all(
        (kind not in facts.tables or _is_read_whole(facts.tables[kind], name))
        and all(has_rule_trace(facts.plan, facts.plan.book.outcomes[at]) for at in outcomes)
        for (kind, name), outcomes in groups
    )


def _is_read_whole(table: RecordTable, name: str | None) -> bool:
    """Return True if each record that gets a decision was read whole. A refused row gets one only by name."""
    if table.unreadable:
        return False
    if name is not None:
        record = table.apart.get(name)
        return not (record and (record.unreadable or record.doubtful or record.refused))
    return not any((record.unreadable or record.doubtful) and not record.refused for record in table.apart.values())


def trace_order(plan: Plan, key: str) -> list[str]:
    """Return the predicates with rules that this one needs, itself included, each after those that it reads."""
    needed = (other for other in reachable([key], plan.needs) if other in plan.rules)
    return sorted(needed, key=lambda other: (plan.strata[other].number, other))


def day_lists_read(plan: Plan, key: str) -> set[str]:
    """Return the lists of days that are read by the rules of this predicate, and of those that it needs."""
    rules = (rule for needed in trace_order(plan, key) for rule in plan.rules[needed])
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


class OutcomeGroup(NamedTuple):
    """Outcomes that are decided together, record by record."""

    subject: Subject
    outcomes: list[int]  # These are their positions among the policy's outcomes.


def subject_of(outcome: Outcome) -> Subject | None:
    """Return what the outcome is about, or None if that is more than one record."""
    arguments = asked_term(outcome.query).arguments
    match [term for term in arguments if not (isinstance(term, Constant) and term.type.base == "date")]:
        case [Variable(kind=kind)]:
            return Subject(kind)
        case [Constant(value=str(name), type=sort)]:
            return Subject(sort.unit, name)
        case []:
            return Subject()
    return None


def splits(plan: Plan, outcome: Outcome) -> bool:
    """Return True if each record's answer follows from its own facts alone."""
    needed = reachable([asked_term(outcome.query).predicate], plan.needs)
    return subject_of(outcome) is not None and _stand_alone(plan, needed)


def split_alike(old: Plan, new: Plan) -> bool:
    """Return True if either version's outcomes can be put to both, and traced through both, a record at a time."""
    plans = old, new
    needs = {key: {*old.needs.get(key, ()), *new.needs.get(key, ())} for key in {*old.needs, *new.needs}}
    asked = {asked_term(outcome.query).predicate for plan in plans for outcome in plan.book.outcomes}
    # Words that one version lacks could mean anything in it.
    needed = set(reachable(asked, needs) if asked <= old.needs.keys() & new.needs.keys() else needs)
    return all(_stand_alone(plan, needed & {*asked, *plan.rules} & plan.needs.keys()) for plan in plans)


def outcome_groups(facts: Facts) -> list[OutcomeGroup]:
    """Return the outcome groups in the order of their decisions.

    There are none unless every outcome splits by record, and there are enough records.
    """
    by_kind: dict[str, list[OutcomeGroup]] = {}  # Outcomes with no variable are under "".
    for position, outcome in enumerate(facts.plan.book.outcomes):
        subject = subject_of(outcome)
        if subject is None or not splits(facts.plan, outcome):
            return []
        if subject.name is not None and subject.name not in facts.names[subject.kind]:
            return []
        if not outcome.variables:
            by_kind.setdefault("", []).append(OutcomeGroup(subject, [position]))
        elif facts.names[subject.kind]:
            (group,) = by_kind.setdefault(subject.kind, [OutcomeGroup(subject, [])])
            group.outcomes.append(position)
    if sum(len(facts.names[kind]) for kind in by_kind if kind) < FEWEST_ROWS:
        return []
    return [group for groups in by_kind.values() for group in groups]


def table_of(facts: Facts, kind: str) -> RecordTable:
    """Return the kind's table. A kind that was not given has the records that the policy names, and "" has one row."""
    return facts.tables.get(kind) or RecordTable(kind, list(facts.names[kind]) if kind else [""], {})


def _stand_alone(plan: Plan, keys: Iterable[str]) -> bool:
    return not plan.book.plain and all(_reads_own_record(plan, key) for key in keys)


def _reads_own_record(plan: Plan, key: str) -> bool:
    """Return True if the predicate is about one record at most, and its rules speak of no other."""

    def records_in(predicate: str, arguments: Iterable[Expression]) -> list[Expression]:
        kinds = plan.predicates[predicate].argument_kinds
        return [argument for kind, argument in zip(kinds, arguments, strict=True) if kind != DATE_KIND]

    def is_own(rule: Rule) -> bool:
        parts, own = list(walk(*rule.terms)), records_in(key, rule.arguments)
        reads = (part for part in parts if isinstance(part, Read | Statement))
        ranges = rule.existentials or any(isinstance(part, Some | Aggregate) for part in parts)
        return not ranges and all(records_in(read.predicate, read.arguments) in ([], own) for read in reads)

    record_count = sum(kind != DATE_KIND for kind in plan.predicates[key].argument_kinds)
    return record_count < 2 and all(map(is_own, plan.rules.get(key, ())))
