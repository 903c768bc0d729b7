"""The exact encoding, over a world whose records can be listed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.evaluator import ANONYMOUS, Choice, Premises, SymbolicEvaluator
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, either, equal, is_fixed
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.loops import Loop
from policy_studio.analysis.smt.ranges import DayRange
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.analysis.smt.totals import Contribution, total_of
from policy_studio.analysis.smt.values import Amount, Truth, blank, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, World
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import DATE_KIND, Aggregate, Condition, Variable
from policy_studio.reasoner.stratification import Plan

_MOST_TARGETS: Final = 500  # This many records may be the target of a reference that is left to the solver.


class FiniteEncoding(SmtEncoding):
    """Expands each quantifier over the world's records, and encodes the well-founded model of each cycle."""

    def __init__(self, plan: Plan, world: World) -> None:
        super().__init__(plan, world)
        self._loops = {predicates: Loop(self, predicates) for predicates in set(self.loops.values())}
        self._unwatched: list[tuple[str, Arguments]] = []
        self._depth = 0

    def choices(
        self,
        evaluator: SymbolicEvaluator,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        purpose: Rule | Aggregate | None = None,
    ) -> Iterator[Choice]:
        if not variables:
            yield Choice(bindings)
            return
        variable, *rest = variables
        for record, exists, sure in self._options(evaluator, variable, condition, bindings):
            self.world.deadline.left()
            for choice in self.choices(evaluator, rest, condition, {**bindings, variable.name: record}):
                yield Choice(choice.bindings, all_of(exists, choice.exists), sure and choice.sure)

    def _options(
        self, evaluator: SymbolicEvaluator, variable: Variable, condition: Condition, bindings: Bindings
    ) -> Iterator[tuple[Amount, Formula, bool]]:
        """Yield all that the variable may stand for, each with when it exists and whether it can be a witness."""
        if variable.kind == DATE_KIND:
            span = DayRange(evaluator, variable, condition, bindings)
            yield from ((exactly(day), span.has_days, True) for day in span.days())
            has_others = span.is_anonymous
        else:
            listed = self.world.candidates(variable, condition, bindings, lambda term: evaluator.value(term, bindings))
            yield from ((exactly(number), exists, not doubtful) for number, exists, doubtful in listed)
            has_others = not self.world.complete(self.plan.book, variable.kind)
        if has_others is not False:
            yield ANONYMOUS, has_others, False

    def total(self, evaluator: SymbolicEvaluator, total: Aggregate, bindings: Bindings) -> Amount:
        members = []
        for choice in self.choices(evaluator, (total.member,), total.condition, bindings):
            truth = choice.restricted(evaluator.truth(total.condition, choice.bindings))
            if truth.fails is not True:
                many = choice.bindings[total.member.name] is ANONYMOUS
                members.append(Contribution(truth, evaluator.value(total.amount, choice.bindings), many))
        return total_of(total.operator, members, timed=total.type.base == "time")

    def read(self, premises: Premises, key: str, arguments: Arguments) -> Any:
        """Look the atom up. An argument that is left to the solver becomes a choice among all records of its kind."""
        predicate = self.plan.predicates[key]
        for place, (kind, argument) in enumerate(zip(predicate.argument_kinds, arguments, strict=True)):
            if kind != DATE_KIND and not is_fixed(argument):
                if len(records := self.world.records(kind)) > _MOST_TARGETS:
                    raise OutOfReach(f"a reference could be to any of {len(records):,} records")
                found: Any = blank(False) if predicate.type else Truth(False, False)
                for position, (number, _, _) in enumerate(records):
                    known = self.read(premises, key, (*arguments[:place], number, *arguments[place + 1 :]))
                    found = _chosen(equal(argument, number), known, found) if position else known
                return found
        return premises(key, arguments)

    def _judged(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        if key in self.loops:
            return self._loops[self.loops[key]].verdict(key, arguments)
        return self.evaluate_rules(self.evaluator, key, arguments).verdict()

    def verdict(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        self._depth += 1
        found = super().verdict(key, arguments)
        # The other half of a deontic pair may read this one, so clashes wait until nothing is half encoded.
        while self._depth == 1 and self._unwatched:
            key, arguments = self._unwatched.pop()
            conflict = any_of(super().verdict(key, arguments).conflict, self.deontic_clash(key, arguments))
            conflict = any_of(conflict, self.may_yet_clash(key, arguments))
            self.world.constraints[key].mark_inexact(
                all_of(self.world.exists(self.plan.predicates[key].argument_kinds, arguments), conflict)
            )
        self._depth -= 1
        return found

    def adopt(self, key: str, arguments: Arguments, verdict: SymbolicVerdict) -> None:
        super().adopt(key, arguments, verdict)
        if key in self.recursive_strata:
            self._unwatched.append((key, arguments))


def _chosen(condition: Any, then: Any, otherwise: Any) -> Any:
    """Return the if-then-else of two Truths or of two Amounts."""
    if isinstance(then, Amount):
        return chosen(condition, then, otherwise)
    return Truth(either(condition, then.holds, otherwise.holds), either(condition, then.fails, otherwise.fails))
