"""Which runs that split by rows can have workings for proofs, and the lines of those."""

from __future__ import annotations

from collections.abc import Iterable

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import DATE_PLACE, Outcome
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import Comparison, Operation, walk
from policy_studio.reasoner.bulk.answers import asked_term
from policy_studio.reasoner.bulk.rows import Share, splits
from policy_studio.reasoner.bulk.ties import is_only_tied
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.plan import Plan


def has_lines(plan: Plan, outcome: Outcome) -> bool:
    """A line is one cell, and reads only those before it. So a wording has no date, and is in no loop."""
    needed = reachable([asked_term(outcome.query).wording], plan.needs)
    in_order = (DATE_PLACE not in plan.wordings[key].places and is_only_tied(plan, plan.strata[key]) for key in needed)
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
