"""Contested atoms: an outcome is proved, but a rule that would contradict it is only waiting for a missing fact.

Such an atom reads as unknown, since giving the fact could put it in conflict. A rule that is undecided for any other
reason, such as a gap in the policy, can never come to apply, and contests nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from policy_studio.checker.kernel.arithmetic import NO, YES
from policy_studio.checker.kernel.errors import Atom, Json
from policy_studio.checker.kernel.evaluator import CLOSED, NOT_GIVEN, Need, either_way
from policy_studio.checker.kernel.priorities import Rules, agree
from policy_studio.checker.kernel.values import Span


def challengers(view: Rules, atom: Atom, known: Any) -> list[Json]:
    """Return the rules that could still put the atom in conflict. Something is `known` of it, but no conflict."""
    rules = [rule for rule in view.policy.rules[atom[0]] if rule["mode"] != "presumption"]
    if not _is_decided(view, atom, known):
        # One rule gives its bounds, and any other could give a value outside them.
        live = _live(view, atom, rules)
        return [rule for rule, _ in live] if len(live) > 1 else []
    proved = bool(known & YES) if view.policy.sort(atom[0]) == "yes/no" else known
    others = [rule for rule in rules if rule["outcome"] is not proved]
    return [rule for rule, outcome in _live(view, atom, others) if not agree(outcome, proved)]


def contested(view: Rules, proved: dict[Atom, Any], awaited: set[Need]) -> set[Atom]:
    """Return the atoms with a challenger that awaits a missing fact. `awaited` is what `awaiting` gave."""
    found = set()
    for atom, known in proved.items() if view.policy.has_contests else ():
        if known == view.policy.blank(atom[0]):
            continue
        needs = [need for rule in challengers(view, atom, known) for need in _needs(view, atom, rule)]
        if not awaited.isdisjoint(needs) or any(_is_awaited_below(view, need, proved) for need in needs):
            presumptions = [rule for rule in view.policy.rules[atom[0]] if rule["mode"] == "presumption"]
            if not any(list(view.outcomes(rule, atom)) for rule in presumptions):
                found.add(atom)
    return found


def awaiting(view: Rules, proved: dict[Atom, Any], held: Collection[Atom]) -> set[Need]:
    """Return the outcomes of these atoms that a missing fact could bring about. The `held` atoms are contested."""
    found: set[Need] = set()
    needed_by: dict[Need, list[Need]] = defaultdict(list)
    for atom, known in proved.items() if view.policy.has_contests else ():
        if atom in held or ("input" in view.policy.predicates[atom[0]] and not view.evidence.stated(atom)):
            found.update(every_side(atom))
        elif not _is_decided(view, atom, known):
            for outcome, need in _ways(view, atom):
                needed_by[need] += [(atom, outcome), (atom, None)]
    pending = [need for need in needed_by if need in found or _is_awaited_below(view, need, proved)]
    while pending:
        new = set(needed_by.pop(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def every_side(atom: Atom) -> list[Need]:
    return [(atom, True), (atom, False), (atom, None)]


def _is_awaited_below(view: Rules, need: Need, own_atoms: Collection[Atom]) -> bool:
    """Return True if the need is for something that was not given, or if an earlier step found it to await a fact."""
    return need == NOT_GIVEN or (need[0] not in own_atoms and need in view.open_atoms.awaited)


def _is_decided(view: Rules, atom: Atom, known: Any) -> bool:
    if view.policy.sort(atom[0]) == "yes/no":
        return bool(known & (YES | NO | CLOSED))
    return not isinstance(known, Span)


def _live(view: Rules, atom: Atom, rules: list[Json]) -> list[tuple[Json, Any]]:
    """Return each rule with each outcome that it could still give: it does not fail, and nothing above it holds."""
    found = []
    for rule in rules:
        outcomes = [outcome for truth, outcome in view.tried(rule, atom) if not truth & NO]
        if not outcomes or (rule["mode"] == "otherwise" and view.evidence.stated(atom)):
            continue
        higher = [other for other in view.policy.rules[atom[0]] if view.policy.is_above(other, rule)]
        if not any(truth & YES for other in higher for truth, _ in view.tried(other, atom)):
            found += [(rule, outcome) for outcome in outcomes]
    return found


def _ways(view: Rules, atom: Atom) -> list[tuple[bool | None, Need]]:
    """Return the outcomes that an undecided atom could still get, each with each need. A value's outcome is None."""
    rules = view.policy.rules[atom[0]]
    live = {rule["rule"]: rule for rule, _ in _live(view, atom, rules)}
    found: list[tuple[bool | None, Need]] = []
    for rule in live.values():
        outcome = rule["outcome"] if isinstance(rule["outcome"], bool) else None
        found += [(outcome, need) for need in _needs(view, atom, rule)]
    if view.policy.closes(atom[0]):
        affirming = [rule for rule in rules if rule["outcome"] is True]
        found += [(False, need) for rule in affirming for need in either_way(view.needs(rule, atom))]
    return found


def _needs(view: Rules, atom: Atom, rule: Json) -> list[Need]:
    """Return what keeps a live rule from applying: its own undecided parts, and those of the rules in its way."""
    found = list(view.needs(rule, atom))
    for other in view.policy.rules[atom[0]]:
        if view.policy.is_above(other, rule) or (rule["mode"] == "presumption" and other is not rule):
            found += either_way(view.needs(other, atom))
    return found
