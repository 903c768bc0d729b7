"""Contested atoms: an outcome is proved, but a rule that would contradict it is only waiting for a missing fact.

Such an atom reads as Unknown, since giving the fact could put it in conflict. A rule that is undecided for any other
reason, such as a gap in the policy, can never come to apply, and contests nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final, TypeAlias

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Aggregate, Comparison, Operation, Statement
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.priorities import agree
from policy_studio.reasoner.semantics.trace import (
    Judgment,
    Node,
    RuleInstance,
    Trial,
    Trials,
    is_undecided,
    undecided_choices,
)
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import FAILS, TRUE

# An undecided atom, with the outcome that a condition asks of it. None asks for a value, or for either outcome.
Need: TypeAlias = tuple[Atom | None, bool | None]
# What is needed is no atom: further records, whether a row or a cell counts, the clock, or a year's listed days.
NOT_GIVEN: Final[Need] = None, None


def is_decided(context: Context, atom: Atom, known: Any) -> bool:
    """Return True if `known` is an exact value, or an outcome of a statement."""
    if context.plan.predicates[atom[0]].type:
        return not isinstance(known, Unknown)
    return bool(known)


def challengers(context: Context, judgment: Judgment) -> list[Rule]:
    """Return the rules that could still put the atom in conflict. The judgment proves something, but no conflict."""
    atom = judgment.atom
    live = [instance for instance in _live(context, atom, judgment.trials) if instance.rule.mode != "presumption"]
    if not is_decided(context, atom, judgment.known):
        # One rule gives its bounds, and any other could give a value outside them.
        return [instance.rule for instance in live] if len(live) > 1 else []
    proved = judgment.known if context.plan.predicates[atom[0]].type else bool(judgment.known & TRUE)
    return [instance.rule for instance in live if not agree(instance.outcome, proved)]


def contesting_rules(context: Context, judgment: Judgment) -> list[Rule]:
    """Return the challengers that contest the atom if they await a missing fact. The judgment is no conflict."""
    key = judgment.atom[0]
    if not context.can_be_contested(key) or judgment.known == context.plan.blank(key):
        return []
    if any(instance.rule.mode == "presumption" for instance in judgment.applied):
        return []
    return list(dict.fromkeys(challengers(context, judgment)))


def awaiting_rules(
    context: Context, known: Knowledge, judgment: Judgment, awaits: Callable[[Need], bool]
) -> list[Rule]:
    """Return the rules that contest the atom. `awaits` tells whether a missing fact could meet a need."""
    rules = contesting_rules(context, judgment)
    trials = Tracer(context, known).try_rules(judgment.atom) if rules else {}
    return [rule for rule in rules if any(map(awaits, _needs_of_rule(context, rule, trials)))]


def needs_for(context: Context, known: Knowledge, atom: Atom, wanted: bool | None) -> list[Need]:
    """Return what an undecided atom needs to get the wanted outcome, or with None, to get any."""
    trials = Tracer(context, known).try_rules(atom)
    live = dict.fromkeys(instance.rule for instance in _live(context, atom, trials))
    rules = [rule for rule in live if wanted is None or rule.outcome is wanted]
    needs = [need for rule in rules for need in _needs_of_rule(context, rule, trials)]
    if wanted is not True and context.plan.closed_world_covers(atom[0]):
        needs += _either_way(context, (trial for trial in trials.values() if trial.rule.outcome is True))
    return needs


def _live(context: Context, atom: Atom, trials: Trials) -> list[RuleInstance]:
    """Return the instances that could still apply: they do not fail, and no superior rule holds."""
    holding = {number for number, trial in trials.items() if trial.holds}
    is_stated = bool(context.facts.stated(atom))
    return [
        instance
        for number, trial in trials.items()
        for instance in trial.instances
        if not instance.truth & FAILS
        and holding.isdisjoint(context.plan.superiors[number])
        and not (is_stated and trial.rule.mode == "otherwise")
    ]


def _needs_of_rule(context: Context, rule: Rule, trials: Trials) -> Iterator[Need]:
    """Yield what keeps a live rule from applying: its own undecided parts, and those of the rules in its way."""
    yield from _needs_in(context, trials[rule.number].node, either_way=False)
    in_its_way = trials.keys() - {rule.number} if rule.mode == "presumption" else context.plan.superiors[rule.number]
    yield from _either_way(context, (trial for number, trial in trials.items() if number in in_its_way))


def _either_way(context: Context, trials: Iterable[Trial]) -> Iterator[Need]:
    """Yield the needs of these rules, for which either outcome of a statement would do."""
    for trial in trials:
        yield from _needs_in(context, trial.node, either_way=True)


def _needs_in(context: Context, node: Node | None, *, either_way: bool) -> Iterator[Need]:
    """Yield the needs of the node's undecided parts."""
    if node is None or not is_undecided(node):
        return
    for child in node.children:
        # An aggregate's member counts whether it goes in or out.
        yield from _needs_in(context, child, either_way=either_way or isinstance(node.term, Aggregate))
    if node.atom is not None:
        asks_one_side = isinstance(node.term, Statement) and not either_way
        wanted = not node.negated if asks_one_side else None
        yield node.atom, wanted
    if node.cell is not None or _has_uncertain_record(context, node) or _lacks_days_or_clock(context, node):
        yield NOT_GIVEN


def _has_uncertain_record(context: Context, node: Node) -> bool:
    """Return True if the node is undecided for the anonymous individual, or for a row that may be no record."""
    return any(name is UNKNOWN or context.facts.is_doubtful(kind, name) for kind, name in undecided_choices(node))


def _lacks_days_or_clock(context: Context, node: Node) -> bool:
    """Return True if the undecided node reads the clock, or a calendar whose lists do not cover its year."""
    term = node.term
    if isinstance(term, Operation) and term.operator in ("now", "today"):
        return True
    if not isinstance(term, (Comparison, Operation)):
        return False
    calendar = context.plan.book.calendars.get(term.calendar if isinstance(term, Comparison) else term.unit)
    from_unknowns = any(isinstance(child.result, Unknown) for child in node.children)
    return calendar is not None and bool(calendar.lists) and not from_unknowns
