"""All that differs for a certificate of format 1, which is checked under the meaning that it had.

Eight places ask `policy.is_format_1`:

- `KeyedSelections.add`: there is no keyed selection.
- `Evidence._require_may_withhold`: every record is whole.
- `Policy.has_contests`: no atom is contested.
- `Round.record`: no suspect is cleared.
- `completion._check_reading`: every reading has the cited steps that are not tentative.
- `RuleEvaluator._obstacle_to_presumption`: a rival whose condition holds, but that proves nothing, is no obstacle.
- `steps._is_set_rivalled`: an unfounded set is not tentative merely for being circular.
- `steps.check_universal_negation`: it may cite its own stratum.

In place of the last two safeguards, format 1 has `wholly_tentative_strata`. That left one shape of proof that passed
with two different answers, and that is now refused. It takes a stratum that recurs through a value, a fact in the data
against what the stratum's rules prove, and a conflict that rests on itself. An atom that depends on the conflict could
be certified both as Conflict and as what its other premises prove. `steps.check_completion` refuses the first of these
certificates, whose readings oscillate, and `has_self_defeating_fact` finds the second.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.model import Fact, Rule
from policy_studio.checker.kernel.policy import Policy, Stratum
from policy_studio.checker.kernel.premises import Background, Premises
from policy_studio.checker.kernel.priorities import RuleEvaluator, known_from_facts
from policy_studio.checker.kernel.terms import Atom
from policy_studio.checker.kernel.truth import Known

NOT_VOUCHED_FOR: Final = (
    "it can no longer be vouched for. A fact in the data sets off a conflict that rests on itself, in a loop of rules "
    "with a value, and there format 1 lets two different answers pass. Decide the case again"
)


def wholly_tentative_strata(policy: Policy) -> set[Stratum]:
    """Return the strata in which format 1 lets no step stand without a completion.

    They recur through a value, by which a conflict can spread, and the policy itself has a fact or a rival in them.
    """
    if not policy.is_format_1:
        return set()
    predicates = {fact.atom.predicate for fact in policy.book.facts}
    predicates |= {rule.predicate for rule in policy.book.rules if policy.is_rivalled(rule)}
    return {stratum for stratum in map(policy.stratum_of, predicates) if stratum.recurs_through_value}


def is_exposed(policy: Policy, stratum: Stratum) -> bool:
    """Return True if a conflict could spread through the stratum while some of its steps stand without a completion."""
    return policy.is_format_1 and stratum.recurs_through_value and stratum not in wholly_tentative_strata(policy)


def has_self_defeating_fact(policy: Policy, evidence: Evidence, used: set[Stratum], facts: Iterable[Fact]) -> bool:
    """Return True if, in an exposed stratum that the steps use, one of the facts itself makes a rule contradict it."""
    exposed = {stratum for stratum in used if is_exposed(policy, stratum)}
    for atom, outcome, _ in facts:
        if policy.stratum_of(atom.predicate) not in exposed or not atom.predicate.is_statement:
            continue
        with_it, without_it = _FactsAlone(policy, evidence, None), _FactsAlone(policy, evidence, atom)
        for rule in policy.rules_about(atom.predicate):
            is_against = rule.mode == "plain" and rule.outcome is not outcome
            if is_against and with_it.meet_condition(rule, atom) and not without_it.meet_condition(rule, atom):
                return True
    return False


class _FactsAlone(Premises):
    """The facts that are shown, but for those of one atom, and nothing that a rule derives."""

    def __init__(self, policy: Policy, evidence: Evidence, left_out: Atom | None) -> None:
        self._policy, self._evidence, self._left_out = policy, evidence, left_out

    def look_up(self, atom: Atom) -> tuple[Known, bool]:
        if atom == self._left_out:
            return atom.predicate.blank, False
        return known_from_facts(self._policy, self._evidence, atom), True

    def meet_condition(self, rule: Rule, atom: Atom) -> bool:
        """Return True if these facts make the rule's condition hold for the atom."""
        try:
            instances, _ = RuleEvaluator(Background(self._policy, self._evidence, None), self).instances(rule, atom)
        except Rejected:  # It reads a record that is not shown.
            return False
        return any(truth.holds for truth, _ in instances)
