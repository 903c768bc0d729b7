"""Policies whose records never read one another. Their work splits by rows, and each proof is a short working."""

from __future__ import annotations

from typing import Any, Final

from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.terms import Read, Statement, Variable, walk
from policy_studio.reasoner.bulk.answers import about_each_record, asked_term
from policy_studio.reasoner.bulk.columns import Line, is_columnar, line_of
from policy_studio.reasoner.plan import Plan
from policy_studio.reasoner.run import Run

# A smaller table's proofs are logged step by step, as they are shown.
FEWEST_ROWS: Final = 200


def line_order(plan: Plan, key: str) -> list[str]:
    """The wordings with rules that this one needs, itself included, each after those that it reads."""
    needed = (other for other in reachable([key], plan.needs) if other in plan.rules)
    return sorted(needed, key=lambda other: plan.strata[other].number)


def row_kind(run: Run) -> str | None:
    """The kind that every outcome is about, if each record is decided by its own cells alone."""
    plan, outcomes = run.plan, run.plan.book.outcomes
    if plan.book.plain or not all(map(about_each_record, outcomes)) or DAY_LIST in run.facts.evidence.records:
        return None
    kinds = {outcome.variables[0].kind for outcome in outcomes}
    table = run.facts.tables.get(kinds.pop()) if len(kinds) == 1 else None
    if table is None or len(table) < FEWEST_ROWS or not table.fields or table.unreadable:
        return None
    if any((record.unreadable or record.doubtful) and not record.refused for record in table.apart.values()):
        return None
    asked = [asked_term(outcome.query).wording for outcome in outcomes]
    needed, stated = reachable(asked, plan.needs), {fact.wording for fact in plan.book.facts}
    own = all(plan.wordings[key].places in ((), (table.kind,)) and _reads_own_cells(plan, key) for key in needed)
    return table.kind if own and needed.isdisjoint(stated) else None


def _reads_own_cells(plan: Plan, key: str) -> bool:
    parts = (part for rule in plan.rules.get(key, ()) for term in rule.terms for part in walk(term))
    arguments = (argument for part in parts if isinstance(part, Read | Statement) for argument in part.arguments)
    return is_columnar(plan, key) and all(isinstance(argument, Variable) for argument in arguments)


def lines_by_row(run: Run, kind: str, key: str) -> list[Line]:
    """The wording's line in the working of each record. The run has answered for it."""
    columns: Any = run.bulk and run.bulk.columns(kind)
    if run.plan.wordings[key].places:
        return list(columns.solved[key].lines())
    return [line_of(run.plan, run.judge.judge((key, ())))] * len(columns.table)
