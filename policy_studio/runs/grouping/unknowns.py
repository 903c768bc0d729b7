"""Narrowing a cohort to the rows whose answers are Unknown for the same causes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import assert_never

from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    ALWAYS,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Variable,
)
from policy_studio.reasoner.proof.missing_facts import FIRST_OPEN_MEMBERS, MOST_OPEN_MEMBERS
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED
from policy_studio.runs.grouping.cohort import Cohort, Scope, Unshared
from policy_studio.runs.grouping.following import Atoms, Follower
from policy_studio.runs.grouping.rule_shapes import RuleShapes
from policy_studio.runs.grouping.term_columns import IS_BOUNDED, IS_UNKNOWN, TermColumns, state_of


class UnknownFollower(Follower):
    """Goes wherever `unknown_causes` could, which is through all that is undecided."""

    def __init__(self, cohort: Cohort, terms: TermColumns, shapes: RuleShapes) -> None:
        super().__init__(cohort, terms, shapes)
        self._seen: set[Atoms] = set()
        self._is_abridged = False  # Some undecided members were passed over.
        self._has_challengers = False  # Several rules could contest an atom.

    def follow(self, term: Term, scope: Scope) -> None:
        """Follow a term that is undecided in every row."""
        match term:
            case Not():
                self.follow(term.condition, scope)
            case AtLeast():
                for part in self.have_truth(term.parts, scope, UNDECIDED):
                    self.follow(part, scope)
            case Some():
                self._members(term.variable, term.condition, None, scope)
            case Aggregate():
                self._members(term.member, term.condition, term.amount, scope)
            case Statement() | Read():
                if not self._follow_unknown(term.arguments, scope) and (atoms := self.atoms(term, scope)):
                    self._atoms(atoms)
            case Comparison() | Operation():
                if not self._follow_unknown(term.arguments, scope):
                    self._calculation(term, scope)
            case Given():
                if not self._follow_unknown(term.arguments, scope) and (cells := self.atoms(term, scope)):
                    self.cohort.agree(lambda: map(self.facts.unreadable, self.each(cells)))
            case Variable() | Constant():
                pass
            case _:
                assert_never(term)

    def _follow_unknown(self, expressions: Sequence[Expression], scope: Scope) -> bool:
        """Follow those of the expressions that are unknown, and return True if any is."""
        computed = (part for part in expressions if not isinstance(part, Variable | Constant))
        unknown = [part for part in computed if self.state(part, scope) & IS_UNKNOWN]
        for part in unknown:
            self.follow(part, scope)
        return bool(unknown)

    def _calculation(self, term: Comparison | Operation, scope: Scope) -> None:
        """Follow a term that has no result though its arguments are known. The reason quotes it."""
        self.show_figures(term, scope)
        if term.operator == "divided by":
            values = (self.terms.values(self.cohort, argument, scope) for argument in term.arguments)
            self.cohort.agree(lambda: [(first == 0, second == 0) for first, second in zip(*values, strict=True)])

    def _members(self, variable: Variable, condition: Condition, amount: Expression | None, scope: Scope) -> None:
        """Follow the members that are undecided, or whose amount is unknown. The others leave no trace."""
        for chosen, truth in self._open_choices(variable, condition, amount, scope):
            if truth == UNDECIDED:
                self._choice(condition, chosen)
            if amount is not None and truth != FAILS:
                self._follow_unknown([amount], chosen)

    def _open_choices(
        self, variable: Variable, condition: Condition, amount: Expression | None, scope: Scope
    ) -> Iterator[tuple[Scope, int]]:
        """Yield the choices that an abridged search looks into, each with the condition's truth."""
        members = self.cohort.kept(lambda: self.terms.open_members(self.cohort, variable, condition, amount, scope))
        if self.have_more(members, MOST_OPEN_MEMBERS):
            members, self._is_abridged = [names[:FIRST_OPEN_MEMBERS] for names in members], True
            self._require_every_contest_seen()
        for chosen in self.among(variable, members, scope):
            is_undecided = amount is None and self.is_named(variable, chosen)
            yield chosen, UNDECIDED if is_undecided else self.truth_of_choice([variable], condition, chosen)

    def _require_every_contest_seen(self) -> None:
        """Raise Unshared where a member that was passed over could decide which of several rules contest an atom."""
        if self._is_abridged and self._has_challengers:
            raise Unshared

    def try_rule(self, rule: Rule, scope: Scope) -> Iterator[tuple[Scope, int]]:
        if len(rule.existentials) == 1 and self.truth(self.shapes.quantified(rule), scope) == UNDECIDED:
            return self._open_choices(rule.existentials[0], rule.condition, None, scope)
        return super().try_rule(rule, scope)

    def _choice(self, condition: Condition, scope: Scope) -> None:
        """Follow an undecided choice of records. Its condition may hold, if it is of the anonymous individual."""
        if all(self.is_named(variable, scope) for variable in scope) or self.truth(condition, scope) == UNDECIDED:
            self.follow(condition, scope)
        elif condition != ALWAYS:
            raise Unshared

    def _atoms(self, atoms: Atoms) -> None:
        if atoms in self._seen:
            return
        self._seen.add(atoms)
        cohort, facts = self.cohort, self.facts
        if len(cohort.rows) == 1 and atoms.key in self.shapes.in_loops:
            raise Unshared  # The way round a loop is long, and no other row has taken it.
        if cohort.agree(lambda: self.terms.conflicts(atoms.key, self.each(atoms), len(cohort.rows))):
            return
        cohort.agree(
            lambda: map(facts.unreadable, self.each(atoms)) if facts.any_unreadable else [False] * len(cohort.rows)
        )
        if atoms.key not in self.plan.rules:
            return
        can_be_contested = cohort.note(self.terms.keyed.can_be_contested(atoms.key))
        instances = self.instances(atoms)
        outcomes = self.outcomes(instances, atoms)
        holding = [state_of(it) for it, instance in zip(outcomes, instances, strict=True) if instance.truth == HOLDS]
        if len(holding) > 1 and any(state & IS_BOUNDED for state in holding):
            raise Unshared  # What the rules come to then depends on the bounds themselves.
        if can_be_contested and (holding or self.stated(atoms)):
            undecided = {instance.rule for instance in instances if instance.truth == UNDECIDED}
            is_valued = self.plan.predicates[atoms.key].type is not None
            self._has_challengers |= len(undecided) > 1 or (is_valued and any(rule.existentials for rule in undecided))
            self._require_every_contest_seen()
        if self.plan.predicates[atoms.key].type:
            self.state(*self.own_value(atoms))
        for (rule, scope, truth), outcome in zip(instances, outcomes, strict=True):
            if truth == UNDECIDED:
                (self._choice if rule.existentials else self.follow)(rule.condition, scope)
            if not isinstance(rule.outcome, bool) and state_of(outcome) & IS_UNKNOWN:
                self.follow(rule.outcome, scope)
