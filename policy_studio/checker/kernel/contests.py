"""Contested atoms: an outcome is proved, but a rule that would contradict it is only waiting for a missing fact.

Such an atom reads as unknown, since giving the fact could put it in conflict. A rule that is undecided for any other
reason, such as a gap in the policy, can never come to apply, and contests nothing.

Take "payable if approved" and "not payable if small". An approved claim is contested while "small" waits for a blank
amount. It is not contested if the amount is known and merely no rule speaks of it.

Only a completion asks these questions, so whatever they look at must be examined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from policy_studio.checker.kernel.gaps import NOT_GIVEN, Need, either_way, examined, require_examined
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.priorities import Instance, RuleEvaluator
from policy_studio.checker.kernel.terms import Atom
from policy_studio.checker.kernel.truth import Known, ProvedOutcomes, is_undecided
from policy_studio.checker.kernel.values import Outcome, agree


def challengers(evaluator: RuleEvaluator, atom: Atom, known: Known) -> list[Rule]:
    """Return the rules that could still put the atom in conflict. Something is `known` of it, but no conflict."""
    rules = [rule for rule in evaluator.policy.rules_about(atom.predicate) if rule.mode != "presumption"]
    if is_undecided(known):
        # One rule gives its bounds, and any other could give a value outside them.
        live = _live(evaluator, atom, rules)
        return [rule for rule, _ in live] if len(live) > 1 else []
    proved = known.affirmed if isinstance(known, ProvedOutcomes) else known
    others = [rule for rule in rules if rule.outcome is not proved]
    return [rule for rule, outcome in _live(evaluator, atom, others) if not agree(outcome, proved)]


def contested_atoms(evaluator: RuleEvaluator, proved: Mapping[Atom, Known], awaited: set[Need]) -> set[Atom]:
    """Return the atoms with a challenger that waits for a missing fact. `awaited` is what `awaited_outcomes` gave."""
    found = set()
    for atom, known in proved.items():
        if known == atom.predicate.blank:
            continue
        needs = [need for rule in challengers(evaluator, atom, known) for need in _needs(evaluator, atom, rule)]
        is_waiting = any(need in awaited or _is_awaited_below(evaluator, need, proved) for need in needs)
        if is_waiting and not _is_presumed(evaluator, atom):
            found.add(atom)
    return found


def awaited_outcomes(evaluator: RuleEvaluator, proved: Mapping[Atom, Known], contested: Collection[Atom]) -> set[Need]:
    """Return the outcomes of these atoms that a missing fact could bring about.

    Those are the outcomes of an input that no fact gives and of a contested atom, and then whatever needs one of them.
    """
    found: set[Need] = set()
    needed_by: dict[Need, list[Need]] = defaultdict(list)
    for atom, known in proved.items():
        if atom in contested or (atom.predicate.is_input and not evaluator.evidence.stated(atom)):
            found.update(every_outcome(atom))
        elif is_undecided(known):
            for outcome, need in _ways_to_decide(evaluator, atom):
                needed_by[need] += [Need(atom, outcome), Need(atom)]
    pending = [need for need in needed_by if need in found or _is_awaited_below(evaluator, need, proved)]
    while pending:
        new = set(needed_by.pop(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def every_outcome(atom: Atom) -> list[Need]:
    """Return all that a condition can ask of the atom."""
    return [Need(atom, True), Need(atom, False), Need(atom)]


def _is_awaited_below(evaluator: RuleEvaluator, need: Need, own_atoms: Collection[Atom]) -> bool:
    """Return True if the need is for something that was not given, or if an earlier step found it to await a fact."""
    if need == NOT_GIVEN:
        return True
    return need.atom not in own_atoms and need in evaluator.background.why_undecided.awaited


def _is_presumed(evaluator: RuleEvaluator, atom: Atom) -> bool:
    """Return True if a presumption applies to the atom. It is meant to stand while facts are missing."""
    presumptions = [rule for rule in evaluator.policy.rules_about(atom.predicate) if rule.mode == "presumption"]
    return any(examined(atom, evaluator.outcomes(rule, atom)) for rule in presumptions)


def _live(evaluator: RuleEvaluator, atom: Atom, rules: Iterable[Rule]) -> list[tuple[Rule, Outcome]]:
    """Return each rule with each outcome that it could still give: it does not fail, and nothing above it holds."""
    found = []
    for rule in rules:
        outcomes = [outcome for truth, outcome in _instances(evaluator, atom, rule) if not truth.fails]
        if not outcomes or (rule.mode == "otherwise" and evaluator.evidence.stated(atom)):
            continue
        above = evaluator.policy.rules_above(rule)
        if not any(truth.holds for other in above for truth, _ in _instances(evaluator, atom, other)):
            found += [(rule, outcome) for outcome in outcomes]
    return found


def _ways_to_decide(evaluator: RuleEvaluator, atom: Atom) -> list[tuple[bool | None, Need]]:
    """Return the outcomes that an undecided atom could still get, each with each need. A value's outcome is None."""
    rules = evaluator.policy.rules_about(atom.predicate)
    found: list[tuple[bool | None, Need]] = []
    for rule in dict.fromkeys(rule for rule, _ in _live(evaluator, atom, rules)):
        outcome = rule.outcome if isinstance(rule.outcome, bool) else None
        found += [(outcome, need) for need in _needs(evaluator, atom, rule)]
    if evaluator.policy.closed_world_covers(atom.predicate):
        for rule in rules:
            if rule.outcome is True:  # If it came to fail, the closed world might deny the atom.
                found += [(False, need) for need in either_way(_own_needs(evaluator, atom, rule))]
    return found


def _needs(evaluator: RuleEvaluator, atom: Atom, rule: Rule) -> list[Need]:
    """Return what keeps a live rule from applying: its own undecided parts, and those of the rules in its way."""
    found = list(_own_needs(evaluator, atom, rule))
    for other in evaluator.policy.rules_about(atom.predicate):
        if evaluator.policy.is_above(other, rule) or (rule.mode == "presumption" and other is not rule):
            found += either_way(_own_needs(evaluator, atom, other))
    return found


def _own_needs(evaluator: RuleEvaluator, atom: Atom, rule: Rule) -> tuple[Need, ...]:
    """Return what the rule's undecided condition, and its unknown value, turn on."""
    _, gaps = evaluator.instances(rule, atom)
    require_examined(atom, gaps)
    return gaps.needs


def _instances(evaluator: RuleEvaluator, atom: Atom, rule: Rule) -> list[Instance]:
    return examined(atom, evaluator.instances(rule, atom))
