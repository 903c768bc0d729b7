"""Ask the solver what would settle or change an answer, with some atoms of a run's own records left free."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from policy_studio.analysis.smt.fixed_world import FixedEncoding, FixedWorld
from policy_studio.analysis.smt.formulas import (
    Formula,
    all_of,
    any_of,
    negated,
    same_truth,
)
from policy_studio.analysis.smt.inputs import CENTS, preferences_for
from policy_studio.analysis.smt.minimize import readable_model, refuse_unwritable
from policy_studio.analysis.smt.side_constraints import INEXACT, SideConstraints, gathered
from policy_studio.analysis.smt.solving import Deadline, OutOfReach, Preference, Solver, SolverModel, encoding_limits
from policy_studio.analysis.smt.values import agree
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import What, Whether, query_term
from policy_studio.logic.terms import Not, Read, Statement
from policy_studio.logic.values import Type, Value
from policy_studio.reasoner.session import Session


@dataclass(frozen=True, slots=True)
class FreeAtom:
    """The unknowns of an atom that is left to the solver."""

    stated: Formula
    outcome: Any  # This is a formula for a statement, and an Amount for a value.
    type: Type | None
    world: FixedWorld

    def equals(self, value: Value) -> Formula:
        if self.type is None:
            return all_of(self.stated, same_truth(self.outcome, bool(value)))
        return all_of(self.stated, agree(self.outcome, self.world.encoded(value, self.type)))

    def value_in(self, model: SolverModel) -> Value:
        return self.world.decoded(model, self.outcome, self.type) if self.type else model.holds(self.outcome)


@dataclass(frozen=True, slots=True)
class Answers:
    """Holds, for each possible answer, the formula that says that the question has it."""

    true: Formula
    false: Formula
    conflict: Formula
    decided: Formula
    has_value: Callable[[Value], Formula]

    @property
    def unknown(self) -> Formula:
        return negated(any_of(self.decided, self.conflict))

    def equals(self, answer: Answer) -> Formula:
        if answer.kind == "value":
            return self.has_value(answer.value)
        return {"True": self.true, "False": self.false, "Conflict": self.conflict, "Unknown": self.unknown}[answer.kind]


class FixedCase:
    """A session's case in which the solver may choose the outcomes of some atoms."""

    def __init__(self, session: Session, free: Iterable[Atom], blanks: bool = False, seconds: float = 5) -> None:
        """Let each free atom range over all that the data reader accepts. With `blanks` it may also stay unstated."""
        deadline, plan = Deadline(seconds), session.model.plan
        self._world = world = FixedWorld(session, free, blanks, deadline)
        self._encoding = FixedEncoding(plan, world)
        self._solver = Solver(deadline)
        self.atoms = {atom: FreeAtom(*fact, plan.predicates[atom[0]].type, world) for atom, fact in world.free.items()}

    def answer(self, query: Whether | What) -> Answers:
        """Encode the question, and return the formulas for its possible answers."""
        with encoding_limits():
            return self._answers(query)

    def _answers(self, query: Whether | What) -> Answers:
        evaluator = self._encoding.evaluator
        subject = query_term(query)
        if isinstance(subject, Not):
            subject = subject.condition
        conflict = False
        if isinstance(subject, Read | Statement):
            places = [evaluator.value(argument, {}) for argument in subject.arguments]
            if (named := all_of(*(place.exact for place in places))) is not False:
                conflict = all_of(
                    named, self._encoding.conflict(subject.predicate, tuple(place.at for place in places))
                )
        if isinstance(query, Whether):
            truth = evaluator.truth(query.condition, {})
            return Answers(truth.holds, truth.fails, conflict, any_of(*truth), lambda value: False)
        amount, value_type = evaluator.value(query.value, {}), evaluator.type_of(query.value)
        return Answers(
            False, False, conflict, amount.decided, lambda value: agree(amount, self._world.encoded(value, value_type))
        )

    def _side_constraints(self) -> tuple[SideConstraints, Formula]:
        """Assert the side constraints. Return them, with the formula that says that the encoding is inexact."""
        constraints = gathered(self._world.constraints.values())
        self._solver.require(constraints.required)
        return constraints, any_of(*constraints.inexact)

    def solve(self, *formulas: Formula) -> dict[Atom, Value] | None:
        """Return the stated atoms of a case in which the formulas hold, or None if it is proved that there is none."""
        constraints, inexact = self._side_constraints()
        model = readable_model(
            self._solver, [*formulas, negated(inexact)], constraints, lambda: self._preferences(constraints)
        )
        if model is None:
            if self._solver.model(inexact):
                raise OutOfReach(INEXACT)
            return None
        found = {atom: free.value_in(model) for atom, free in self.atoms.items() if model.holds(free.stated)}
        refuse_unwritable(found.values())
        return found

    def _preferences(self, constraints: SideConstraints) -> Iterable[Preference]:
        yield from (Preference(CENTS, negated(limit.formula)) for limit in constraints.limits)
        yield from (
            preference
            for free in self.atoms.values()
            if free.type
            for preference in preferences_for(free.outcome, free.type)
        )
