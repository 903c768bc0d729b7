"""What follows about one atom, from its facts and from the instances of its rules.

This restates `kernel/priorities.py` and `kernel/contests.py` for instances that are already known, and whose gaps are
causes. Since a table can have thousands of rules, a set of rules is an integer with a bit for each position.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from policy_studio.checker.batch.frames.packed import ERASED, Inexact, Packed, packed
from policy_studio.checker.batch.frames.records import Stated, as_facts, outcomes_of
from policy_studio.checker.batch.frames.truths import (
    CONTESTED,
    FAILS,
    HIDDEN,
    HOLDS,
    IN_CONFLICT,
    UNEXAMINED,
    WAITS,
    WAITS_TO_FAIL,
    WAITS_TO_HOLD,
    byte_of,
)
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.terms import Predicate
from policy_studio.checker.kernel.truth import (
    CLOSED,
    Known,
    ProvedOutcomes,
    combine,
    is_conflict,
    is_undecided,
    known_from,
)
from policy_studio.checker.kernel.values import Outcome, Unknown, agree, within


class Instance(NamedTuple):
    """A rule for one choice of its existentials, where its condition does not simply fail."""

    position: int  # This is the rule's position among those about its predicate.
    rule: Rule
    truth: int  # The causes of an unknown outcome are added to it.
    outcome: Outcome


class Default(NamedTuple):
    """An `otherwise` rule whose condition holds, or the closed world if `rule` is None."""

    rule: Rule | None
    outcome: bool


class Trial:
    """One atom, with all that speaks for and against each outcome of it."""

    def __init__(self, policy: Policy, predicate: Predicate, stated: Stated, instances: Sequence[Instance]) -> None:
        self._policy, self._predicate, self._instances = policy, predicate, instances
        self._facts = outcomes_of(stated, predicate)
        self._is_unreadable = as_facts(stated).is_unreadable
        self._is_closable = policy.closed_world_covers(predicate)

    # What is proved

    @cached_property
    def proved(self) -> Known:
        """What the facts, the rules and the closed world make of the atom. It may be a conflict."""
        predicate, known = self._predicate, self._predicate.blank
        is_blank_field = not predicate.is_statement and self._policy.is_pure_input(predicate) and not self._facts
        if is_blank_field and not self._is_unreadable:
            declared = predicate.declared_range
            return within(declared.low, declared.high, declared.may_be_none)
        for outcome in (*self._facts, *(instance.outcome for instance in self._instances if self._applies(instance))):
            known = combine(known, known_from(outcome))
        return combine(known, CLOSED) if self._is_closable and not self.is_opposed(None, False) else known

    def _applies(self, instance: Instance) -> bool:
        if not instance.truth & HOLDS or self.is_opposed(instance.rule, instance.outcome):
            return False
        return instance.rule.mode != "presumption" or self._may_be_presumed(instance)

    def is_opposed(self, rule: Rule | None, outcome: Outcome) -> bool:
        """Return True if something above the rule, or above the closed world, neither fails nor agrees with it."""
        if (rule is None or rule.mode == "otherwise") and not all(agree(outcome, fact) for fact in self._facts):
            return True
        if rule is None:
            above = (other for other in self._instances if other.rule.mode != "contradiction")
        else:
            above = (other for other in self._instances if self._policy.is_above(other.rule, rule))
        return any(not other.truth & FAILS and not agree(outcome, other.outcome) for other in above)

    def _may_be_presumed(self, presumption: Instance) -> bool:
        if self._facts or self._is_unreadable:
            return False
        for other in self._instances:
            is_stronger = other.rule.mode in ("plain", "otherwise") or other.rule.number < presumption.rule.number
            if is_stronger and not self._policy.is_above(presumption.rule, other.rule):
                disagrees = other.truth & HOLDS and not agree(presumption.outcome, other.outcome)
                if disagrees or other.truth & HIDDEN or self._applies(other):
                    return False
        return True

    def open_defaults(self) -> list[Default]:
        """Return the defaults of a statement whose own conditions hold."""
        holding = (it.rule for it in self._instances if it.truth & HOLDS and it.rule.mode == "otherwise")
        return [Default(rule, rule.outcome is True) for rule in holding] + [Default(None, False)] * self._is_closable

    # What could still be proved

    def _positions_with(self, bits: int) -> int:
        return sum({1 << instance.position for instance in self._instances if instance.truth & bits})

    @cached_property
    def _live(self) -> list[Instance]:
        holding = self._positions_with(HOLDS)
        return [
            instance
            for instance in self._instances
            if not instance.truth & FAILS
            and not self._policy.positions_above(instance.rule) & holding
            and not (instance.rule.mode == "otherwise" and self._facts)
        ]

    def challengers(self) -> list[Instance]:
        """Return the instances that could still put the atom in conflict, given that something is proved of it."""
        live = [instance for instance in self._live if instance.rule.mode != "presumption"]
        if is_undecided(self.proved):
            return live if len(live) > 1 else []
        outcome = self.proved.affirmed if isinstance(self.proved, ProvedOutcomes) else self.proved
        return [instance for instance in live if not agree(instance.outcome, outcome)]

    def _waiting(self, instances: Iterable[Instance]) -> list[Rule]:
        """Return the rules of those instances that wait for a missing fact, or have a rule in their way that does."""
        to_hold, either_way = self._positions_with(WAITS_TO_HOLD), self._positions_with(WAITS)
        waiting = []
        for position, rule, _, _ in instances if either_way else ():
            in_its_way = ~(1 << position) if rule.mode == "presumption" else self._policy.positions_above(rule)
            if to_hold >> position & 1 or either_way & in_its_way:
                waiting.append(rule)
        return waiting

    def is_contested(self) -> bool:
        if is_conflict(self.proved) or not self._positions_with(WAITS) or self.proved == self._predicate.blank:
            return False
        is_presumed = any(it.rule.mode == "presumption" and self._applies(it) for it in self._instances)
        return not is_presumed and bool(self._waiting(self.challengers()))

    def causes(self, *, in_conflict: bool) -> int:
        """Return the causes that the atom has wherever it reads as unknown, unless it is contested."""
        causes = HIDDEN if self._is_unreadable else 0
        if self._predicate.is_input and not self._facts:
            causes |= WAITS
        if not is_undecided(self.proved):
            return causes
        if not in_conflict and self._positions_with(HIDDEN):
            causes |= HIDDEN
        for rule in self._waiting(self._live):
            causes |= WAITS_TO_HOLD if rule.outcome is True else WAITS_TO_FAIL if rule.outcome is False else WAITS
        if self._is_closable and any(it.outcome is True and it.truth & WAITS for it in self._instances):
            causes |= WAITS_TO_FAIL  # If that rule came to fail, the closed world might deny the atom.
        return causes

    # What others read

    @property
    def is_unexamined(self) -> bool:
        return any(instance.truth & UNEXAMINED for instance in self._instances)

    def verdict(self) -> int | Packed:
        """Return the truth byte or the value of an atom that does not read itself, with its marks."""
        return self.as_read(in_conflict=is_conflict(self.proved), is_contested=self.is_contested())

    def as_read(self, *, in_conflict: bool, is_contested: bool) -> int | Packed:
        """Return the atom's truth byte or value, with its marks. One that is in conflict or contested is unknown."""
        if self.is_unexamined:
            return UNEXAMINED if self._predicate.is_statement else ERASED
        known = self._predicate.blank if in_conflict or is_contested else self.proved
        if not is_undecided(known):
            return byte_of(known.truth()) if isinstance(known, ProvedOutcomes) else packed(known)
        causes = self.causes(in_conflict=in_conflict) | IN_CONFLICT * in_conflict
        if is_contested:
            causes |= CONTESTED | WAITS | HIDDEN
        return Inexact(known, causes) if isinstance(known, Unknown) else causes
