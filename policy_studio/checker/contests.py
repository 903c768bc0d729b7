"""Contested cells: an outcome is proved, but a rule that would contradict it is only waiting for a missing fact.

Such a cell reads as unknown, since giving the fact could put it in conflict. A rule that is undecided for any other
reason, such as a gap in the policy, can never come to apply, and contests nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from policy_studio.checker.calculation import NO, YES
from policy_studio.checker.conditions import CLOSED, NOT_GIVEN, Need, either_way
from policy_studio.checker.rejection import Cell, Json
from policy_studio.checker.rules import Rules, agree
from policy_studio.checker.values import Span


def challengers(view: Rules, cell: Cell, known: Any) -> list[Json]:
    """Return the rules that could still put the cell in conflict. Something is `known` of it, but no conflict."""
    rules = [rule for rule in view.policy.rules[cell[0]] if rule["mode"] != "presumption"]
    if not _is_decided(view, cell, known):
        # One rule gives its bounds, and any other could give a value outside them.
        live = _live(view, cell, rules)
        return [rule for rule, _ in live] if len(live) > 1 else []
    proved = bool(known & YES) if view.policy.sort(cell[0]) == "yes/no" else known
    others = [rule for rule in rules if rule["outcome"] is not proved]
    return [rule for rule, outcome in _live(view, cell, others) if not agree(outcome, proved)]


def contested(view: Rules, proved: dict[Cell, Any], awaited: set[Need]) -> set[Cell]:
    """Return the cells with a challenger that awaits a missing fact. `awaited` is what `awaiting` gave."""
    found = set()
    for cell, known in proved.items() if view.policy.has_contests else ():
        if known == view.policy.blank(cell[0]):
            continue
        needs = [need for rule in challengers(view, cell, known) for need in _needs(view, cell, rule)]
        if not awaited.isdisjoint(needs) or any(_is_awaited_below(view, need, proved) for need in needs):
            presumptions = [rule for rule in view.policy.rules[cell[0]] if rule["mode"] == "presumption"]
            if not any(list(view.outcomes(rule, cell)) for rule in presumptions):
                found.add(cell)
    return found


def awaiting(view: Rules, proved: dict[Cell, Any], held: Collection[Cell]) -> set[Need]:
    """Return the outcomes of these cells that a missing fact could bring about. The `held` cells are contested."""
    found: set[Need] = set()
    needed_by: dict[Need, list[Need]] = defaultdict(list)
    for cell, known in proved.items() if view.policy.has_contests else ():
        if cell in held or ("input" in view.policy.wordings[cell[0]] and not view.evidence.stated(cell)):
            found.update(every_side(cell))
        elif not _is_decided(view, cell, known):
            for outcome, need in _ways(view, cell):
                needed_by[need] += [(cell, outcome), (cell, None)]
    pending = [need for need in needed_by if need in found or _is_awaited_below(view, need, proved)]
    while pending:
        new = set(needed_by.pop(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def every_side(cell: Cell) -> list[Need]:
    return [(cell, True), (cell, False), (cell, None)]


def _is_awaited_below(view: Rules, need: Need, own_cells: Collection[Cell]) -> bool:
    """Return True if the need is for something that was not given, or if an earlier step found it to await a fact."""
    return need == NOT_GIVEN or (need[0] not in own_cells and need in view.open_cells.awaited)


def _is_decided(view: Rules, cell: Cell, known: Any) -> bool:
    if view.policy.sort(cell[0]) == "yes/no":
        return bool(known & (YES | NO | CLOSED))
    return not isinstance(known, Span)


def _live(view: Rules, cell: Cell, rules: list[Json]) -> list[tuple[Json, Any]]:
    """Return each rule with each outcome that it could still give: it does not fail, and nothing above it holds."""
    found = []
    for rule in rules:
        outcomes = [outcome for truth, outcome in view.tried(rule, cell) if not truth & NO]
        if not outcomes or (rule["mode"] == "otherwise" and view.evidence.stated(cell)):
            continue
        higher = [other for other in view.policy.rules[cell[0]] if view.policy.is_above(other, rule)]
        if not any(truth & YES for other in higher for truth, _ in view.tried(other, cell)):
            found += [(rule, outcome) for outcome in outcomes]
    return found


def _ways(view: Rules, cell: Cell) -> list[tuple[bool | None, Need]]:
    """Return the outcomes that an undecided cell could still get, each with each need. A value's outcome is None."""
    rules = view.policy.rules[cell[0]]
    live = {rule["rule"]: rule for rule, _ in _live(view, cell, rules)}
    found: list[tuple[bool | None, Need]] = []
    for rule in live.values():
        outcome = rule["outcome"] if isinstance(rule["outcome"], bool) else None
        found += [(outcome, need) for need in _needs(view, cell, rule)]
    if view.policy.closes(cell[0]):
        affirming = [rule for rule in rules if rule["outcome"] is True]
        found += [(False, need) for rule in affirming for need in either_way(view.needs(rule, cell))]
    return found


def _needs(view: Rules, cell: Cell, rule: Json) -> list[Need]:
    """Return what keeps a live rule from applying: its own undecided parts, and those of the rules in its way."""
    found = list(view.needs(rule, cell))
    for other in view.policy.rules[cell[0]]:
        if view.policy.is_above(other, rule) or (rule["mode"] == "presumption" and other is not rule):
            found += either_way(view.needs(other, cell))
    return found
