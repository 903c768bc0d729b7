"""Finding partitions that serve two versions of a policy at once."""

from __future__ import annotations

from collections.abc import Iterator

from policy_studio.checker.kernel.errors import Rejected
from policy_studio.logic.graphs import reachable
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.rules import Question, What, Whether, asked_term
from policy_studio.logic.terms import DATE_KIND, Read, Statement, Variable
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.partition import Partition
from policy_studio.runs.record_entries import RecordEntries


def shared_partitions(old: RecordEntries, new: RecordEntries) -> list[Partition] | None:
    """Return the partitions into which both versions cut the same rows, or None if they do not split alike."""
    old_plan, new_plan = old.setting.plan, new.setting.plan
    try:
        ours = old.split(_queries_for(old_plan, new_plan))
        theirs = new.split(_queries_for(new_plan, old_plan)) if len(ours) > 1 else []
    except Rejected:  # The records were read for the other version, whose cells this one cannot take for keys.
        return None
    cuts = [[(partition.rows, partition.shares) for partition in side] for side in (ours, theirs)]
    return ours if cuts[0] == cuts[1] else None


def _queries_for(plan: Plan, other: Plan) -> Iterator[Json]:
    """Yield a query for each predicate that only the other version needs, since a change is traced through both."""
    for key in (_needed(other) - _needed(plan)) & plan.rules.keys():
        predicate = plan.predicates[key]
        if len(predicate.argument_kinds) < 2 and DATE_KIND not in predicate.argument_kinds:
            variables = tuple(Variable(kind, kind) for kind in predicate.argument_kinds)
            query = What(Read(key, variables)) if predicate.type else Whether(Statement(key, variables))
            yield encode_query(Question("", query))


def _needed(plan: Plan) -> set[str]:
    return set(reachable([asked_term(outcome.query).predicate for outcome in plan.book.outcomes], plan.needs))
