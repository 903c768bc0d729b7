"""Following all that rules may read for some atoms, with no short cut, and without evaluating the rules themselves."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import chain

from policy_studio.checker.batch.frames.columns import Frame
from policy_studio.checker.batch.frames.truths import not_failing
from policy_studio.checker.batch.joins.binders import BinderEvaluator
from policy_studio.checker.batch.joins.days import Ranges
from policy_studio.checker.batch.rules.heads import Head
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.sites import loop_of, settled_part
from policy_studio.checker.kernel.terms import Binder, Term


class Walk(ABC):
    """It visits terms, each with the frame of the bindings at which it may be read."""

    def __init__(self, evaluator: BinderEvaluator) -> None:
        self._evaluator = evaluator

    @abstractmethod
    def _matters(self, term: Term) -> bool:
        """Return False if there is nothing to find in the term."""

    @abstractmethod
    def _at_atom(self, term: terms.Holds | terms.Read, frame: Frame) -> None: ...

    def _at_binder(self, variable: Binder, parts: Sequence[Term], frame: Frame) -> None:
        """Visit the terms within a binder, for each member and for the anonymous individual."""
        if parts := list(filter(self._matters, parts)):
            for choices in self._evaluator.choices([variable], frame):
                for part in parts if choices.existence is not None else ():
                    self.visit(part, choices.frame)

    def _at_range(self, variable: Binder, condition: terms.Condition, amounts: Sequence[Term], frame: Frame) -> None:
        """Visit the ends of a range, and the terms within it for each day, or for the one that stands for them."""
        for end in terms.range_of(variable, condition):
            self.visit(end, frame)
        ranges = Ranges(self._evaluator, variable, condition, frame)
        if parts := list(filter(self._matters, [*ranges.tests, *amounts])):
            for days in chain((shared.frame for shared in ranges.shared(parts)), [ranges.unknown()[1]]):
                for part in parts:
                    self.visit(part, days)

    def visit(self, term: Term, frame: Frame) -> None:
        if not frame.size or not self._matters(term):
            return
        if isinstance(term, terms.Some) and term.variable.kind == terms.DATE:
            self._at_range(term.variable, term.condition, [], frame)
        elif isinstance(term, terms.Aggregate) and term.member.kind == terms.DATE:
            self._at_range(term.member, term.condition, [term.amount], frame)
        elif isinstance(term, terms.Some):
            self._at_binder(term.variable, list(terms.conjuncts(term.condition)), frame)
        elif isinstance(term, terms.Aggregate):
            self._at_binder(term.member, [*terms.conjuncts(term.condition), term.amount], frame)
        else:
            for child in terms.children(term):
                self.visit(child, frame)
            if isinstance(term, terms.Holds | terms.Read):
                self._at_atom(term, frame)

    def visit_rule(self, head: Head, atoms: Frame) -> None:
        """Visit every part of the rule's condition, and its value wherever the settled part of that does not fail."""
        rule, evaluator = head.rule, self._evaluator
        value = None if isinstance(rule.outcome, bool) or not self._matters(rule.outcome) else rule.outcome
        if value is None and not self._matters(head.condition):
            return
        frame = head.bound(atoms)
        frame = frame.only(head.spoken_of(evaluator, frame))
        self.visit(head.condition, frame)
        if value is None:
            return
        settled = settled_part(rule.condition, loop_of(evaluator.policy, rule.predicate))
        frames: Iterable[Frame] = [frame]
        if rule.existentials:
            frames = (it.frame for it in evaluator.choices(rule.existentials, frame) if it.existence is not None)
        for chosen in frames:
            self.visit(value, chosen.only(not_failing(evaluator.all_hold(settled, chosen))))
