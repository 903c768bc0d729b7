"""When a rule applies: its condition holds, and nothing with priority over it stands in its way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import TypeAlias

from policy_studio.checker.kernel.connectives import ALL, tally
from policy_studio.checker.kernel.errors import describe
from policy_studio.checker.kernel.evaluator import Evaluator
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.gaps import NO_GAPS, Gaps, Need, all_of, both
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.premises import Background, Premises
from policy_studio.checker.kernel.terms import Atom, Constant, Variable
from policy_studio.checker.kernel.truth import FAILS, UNDECIDED, Known, Truth, combine, known_from
from policy_studio.checker.kernel.values import CLASH, Outcome, Unknown, Value, agree, meet, within

# This is a rule for one atom and one choice of its existentials: the truth of its condition, and its outcome.
Instance: TypeAlias = tuple[Truth, Outcome]


class RuleEvaluator(Evaluator):
    """It says what the rules make of an atom, from one step's premises."""

    def __init__(self, background: Background, premises: Premises) -> None:
        super().__init__(background, premises)
        self._recomputed: Set[Atom] = frozenset()
        self._instances: dict[tuple[Rule, Atom], tuple[list[Instance], Gaps]] = {}

    def assuming(self, defaults: Mapping[Atom, Truth], recomputed: Set[Atom]) -> RuleEvaluator:
        """Return an evaluator that assumes these defaults, and computes these values afresh under them."""
        evaluator = RuleEvaluator(self.background, self.premises)
        evaluator.assumed, evaluator._recomputed = defaults, recomputed
        return evaluator

    def read(self, atom: Atom, wanted: bool | None = None) -> tuple[Known, Gaps]:
        if self._recomputed and atom in self._recomputed:
            return self.concluded(atom, self.policy.rules_about(atom.predicate))
        return super().read(atom, wanted)

    # One rule by itself

    def bind(self, rule: Rule, atom: Atom) -> dict[str, Value] | None:
        """Return the bindings under which the rule speaks of the atom, or None if it does not.

        Its variables range only over what exists, so it says nothing of a name that only the question brings.
        """
        bindings = match_conclusion(rule, atom)
        if bindings:
            for term, kind, argument in zip(rule.arguments, atom.predicate.argument_kinds, atom.arguments, strict=True):
                if isinstance(term, Variable) and not self.evidence.exists(kind, argument):
                    return None
        return bindings

    def instances(self, rule: Rule, atom: Atom) -> tuple[list[Instance], Gaps]:
        """Return the rule's instances for the atom, but for those that simply fail. Priorities play no part yet."""
        found = self._instances.get((rule, atom))
        if found is None:
            found = self._instances[rule, atom] = self._find_instances(rule, atom)
        return found

    def _find_instances(self, rule: Rule, atom: Atom) -> tuple[list[Instance], Gaps]:
        bindings = self.bind(rule, atom)
        if bindings is None:
            return [], NO_GAPS
        choices = self.choices(rule.existentials, rule.condition, bindings)
        if isinstance(rule.outcome, bool):  # Every choice gives the same outcome, so they count as one instance.
            truth, gaps = tally(((truth, gaps) for _, truth, gaps in choices), 1, ALL)
            gaps = gaps if truth is UNDECIDED else gaps.without_needs()
            return [] if truth is FAILS else [(truth, rule.outcome)], gaps
        instances: list[Instance] = []
        all_gaps = []
        for chosen, truth, gaps in choices:
            all_gaps.append(gaps)
            if truth is not FAILS:
                value, gaps = self.value(rule.outcome, chosen)
                instances.append((truth, value))
                all_gaps.append(gaps)
        return instances, all_of(all_gaps)

    # One rule against the others

    def obstacle(self, atom: Atom, rule: Rule | None, outcome: Outcome) -> tuple[str | None, Gaps]:
        """Return what keeps a rule whose condition holds from giving this outcome, or None if nothing does.

        Every rule above it must be *shown* to fail or to agree. One that is merely undecided stands in its way.
        A `rule` of None is the closed world, which is below every rule that a sentence states.
        """
        is_default = rule is None or rule.mode == "otherwise"
        if is_default and not all(agree(outcome, fact) for fact in self.evidence.stated(atom)):
            return "a fact says otherwise", NO_GAPS
        if rule is None:
            above = [other for other in self.policy.rules_about(atom.predicate) if other.mode != "contradiction"]
        else:
            above = self.policy.rules_above(rule)
        gaps = NO_GAPS
        for other in above:
            if other.outcome is outcome:  # Both affirm the statement, or both deny it.
                continue
            instances, more_gaps = self.instances(other, atom)
            gaps = both(gaps, more_gaps)
            for truth, other_outcome in instances:
                if not truth.fails and not agree(outcome, other_outcome):
                    return f"the rule at line {other.line} is not shown to fail", gaps
        if rule is None or rule.mode != "presumption":
            return None, gaps
        obstacle, more_gaps = self._obstacle_to_presumption(atom, rule, outcome)
        return obstacle, both(gaps, more_gaps)

    def _obstacle_to_presumption(self, atom: Atom, rule: Rule, outcome: Outcome) -> tuple[str | None, Gaps]:
        """Return why a presumption does not apply, or None. It applies only where nothing is shown otherwise.

        That is a claim about all that follows, so its rivals must be examined.
        """
        rivals = [
            other
            for other in self.policy.rules_about(atom.predicate)
            if (other.mode in ("plain", "otherwise") or other.number < rule.number)
            and not self.policy.is_above(rule, other)
        ]
        shown, gaps = self.concluded(atom, rivals)
        if gaps.unexamined is not None:
            return f"it is presumed without examining {describe(gaps.unexamined)}", gaps
        if shown != atom.predicate.blank and not _fits_bounds(outcome, shown):
            return "it is presumed, but something is proved", gaps
        if not self.policy.is_format_1:
            for other in rivals:
                instances, _ = self.instances(other, atom)
                if any(truth.holds and not agree(outcome, other_outcome) for truth, other_outcome in instances):
                    return f"it is presumed, but the conditions of the rule at line {other.line} hold", gaps
        return self._hidden_evidence(atom, gaps.needs), gaps

    def _hidden_evidence(self, presumed: Atom, needs: Iterable[Need]) -> str | None:
        """Return why a presumption's rivals might be undecided for want of evidence that does exist, or None."""
        why_undecided = self.background.why_undecided
        pending = [presumed, *(need.atom for need in needs if need.atom is not None)]
        seen = set()
        while pending:
            atom = pending.pop()
            if atom in seen:
                continue
            seen.add(atom)
            if self.evidence.is_unreadable(atom):
                return "it is presumed, but turns on a cell that could not be read"
            if atom != presumed:
                if atom in why_undecided.contested:
                    return "it is presumed, but turns on a cell that is contested"
                pending += why_undecided.turns_on.get(atom, ())
        return None

    # All of the rules together

    def outcomes(self, rule: Rule, atom: Atom) -> tuple[list[Outcome], Gaps]:
        """Return the outcomes that the rule gives the atom, wherever it applies."""
        instances, gaps = self.instances(rule, atom)
        outcomes = []
        for truth, outcome in instances:
            if truth.holds:
                obstacle, more_gaps = self.obstacle(atom, rule, outcome)
                gaps = both(gaps, more_gaps)
                if obstacle is None:
                    outcomes.append(outcome)
        return outcomes, gaps

    def concluded(self, atom: Atom, rules: Iterable[Rule]) -> tuple[Known, Gaps]:
        """Return what the facts and these rules make of the atom."""
        known, all_gaps = known_from_facts(self.policy, self.evidence, atom), []
        for rule in rules:
            outcomes, gaps = self.outcomes(rule, atom)
            all_gaps.append(gaps)
            for outcome in outcomes:
                known = combine(known, known_from(outcome))
        return known, all_of(all_gaps)


def known_from_facts(policy: Policy, evidence: Evidence, atom: Atom) -> Known:
    """Return what the facts make of the atom. A pure input with none has its declared range, unless unreadable."""
    predicate, stated = atom.predicate, evidence.stated(atom)
    if not stated and not predicate.is_statement and policy.is_pure_input(predicate):
        declared = predicate.declared_range
        if not evidence.is_unreadable(atom):
            return within(declared.low, declared.high, declared.may_be_none)
    known = predicate.blank
    for outcome in stated:
        known = combine(known, known_from(outcome))
    return known


def match_conclusion(rule: Rule, atom: Atom) -> dict[str, Value] | None:
    """Return the bindings that make the rule's conclusion this atom, or None. A pattern's open place is skipped."""
    if rule.predicate is not atom.predicate:
        return None
    bindings: dict[str, Value] = {}
    for term, argument in zip(rule.arguments, atom.arguments, strict=True):
        if argument is None:
            continue
        expected = term.value if isinstance(term, Constant) else bindings.setdefault(term.name, argument)
        if argument != expected:
            return None
    return bindings


def _fits_bounds(outcome: Outcome, shown: Known) -> bool:
    """Return True if only bounds are shown, and the outcome is a clash or is exact and within them."""
    if not isinstance(shown, Unknown) or isinstance(outcome, Unknown | bool):
        return False
    return outcome is CLASH or meet(shown, outcome) is not CLASH
