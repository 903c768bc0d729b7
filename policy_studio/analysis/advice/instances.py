"""Ground the rules about one atom, by putting its records in place of their variables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from policy_studio.analysis.advice.situation import Situation, constant, entries
from policy_studio.logic.priority import superior_rules
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Condition,
    Expression,
    Some,
    Term,
    Variable,
    all_of,
    conjuncts,
    free_variables,
    substituted,
)


class GroundRule(NamedTuple):
    """A rule as it speaks of one atom."""

    rule: Rule
    condition: Condition  # It has no free variable, so the reasoner can be asked about it.
    outcome: bool | Expression

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.condition,) if isinstance(self.outcome, bool) else (self.condition, self.outcome)


def instances_of(situation: Situation, atom: Atom) -> Iterator[GroundRule]:
    """Yield each rule that could conclude the atom."""
    for rule in situation.book.rules:
        if rule.predicate != atom[0]:
            continue
        places = list(zip(rule.arguments, atom[1], strict=True))
        if all(isinstance(place, Variable) or place.value == value for place, value in places):
            bound = {place: constant(value, place.kind) for place, value in places if isinstance(place, Variable)}
            outcome = rule.outcome if isinstance(rule.outcome, bool) else substituted(rule.outcome, bound)
            yield GroundRule(rule, _closed(substituted(rule.condition, bound)), outcome)


def applied_instance(situation: Situation, atom: Atom) -> GroundRule | None:
    """Return the rule by which the atom's proof concludes it, or None if no rule does."""
    query = situation.about(atom)
    if situation.answer(query).kind in ("Unknown", "Conflict"):
        return None
    applying = (entry for entry in entries(situation.proof(query)) if entry.get("rule"))
    number = next((entry["rule"] for entry in applying if situation.atom_in(entry) == atom), None)
    return next((instance for instance in instances_of(situation, atom) if instance.rule.number == number), None)


def rivals_of(situation: Situation, atom: Atom, instance: GroundRule) -> list[GroundRule]:
    """Return the rules that could stand in this one's way: those with another outcome that it is not above."""
    above = superior_rules([rule for rule in situation.book.rules if rule.predicate == atom[0]])
    differing = (other for other in instances_of(situation, atom) if other.outcome != instance.outcome)
    return [other for other in differing if instance.rule.number not in above[other.rule.number]]


def _closed(condition: Condition) -> Condition:
    """Gather the conditions on existential variables under `there is`, and leave the others as they are."""
    existentials = sorted(free_variables(condition), key=lambda variable: variable.name)
    if not existentials:
        return condition
    quantified = all_of(*(part for part in conjuncts(condition) if free_variables(part)))
    for variable in existentials:
        quantified = Some(variable, quantified)
    return all_of(*(part for part in conjuncts(condition) if not free_variables(part)), quantified)
