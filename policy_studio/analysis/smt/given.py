"""A run's own records with some atoms left to the solver, for asking what would settle or change an answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from policy_studio.analysis.minimize import readable_model, refuse_unwritable
from policy_studio.analysis.smt.fixed_world import GivenEncoding, GivenWorld
from policy_studio.analysis.smt.formulas import (
    Formula,
    all_of,
    any_of,
    negated,
    same_truth,
)
from policy_studio.analysis.smt.inputs import CENTS, wishes_for
from policy_studio.analysis.smt.side_constraints import IN_DOUBT, Notes, gathered
from policy_studio.analysis.smt.solving import Deadline, Model, OutOfReach, Solver, Wish, encoding_limits
from policy_studio.analysis.smt.values import agree
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import What, Whether, query_term
from policy_studio.logic.terms import Not, Read, Statement
from policy_studio.logic.values import Type, Value
from policy_studio.reasoner.session import Session


@dataclass(frozen=True, slots=True)
class FreeAtom:
    stated: Formula
    outcome: Any  # a formula for a statement, an Amount for a value
    type: Type | None
    world: GivenWorld

    def equals(self, value: Value) -> Formula:
        if self.type is None:
            return all_of(self.stated, same_truth(self.outcome, bool(value)))
        return all_of(self.stated, agree(self.outcome, self.world.encoded(value, self.type)))

    def value_in(self, model: Model) -> Value:
        return self.world.decoded(model, self.outcome, self.type) if self.type else model.holds(self.outcome)


@dataclass(frozen=True, slots=True)
class Answers:
    """For each answer, the formula that says that the question has it."""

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


class GivenCase:
    def __init__(self, session: Session, free: Iterable[Atom], blanks: bool = False, seconds: float = 5) -> None:
        """A free atom ranges over all that the reader accepts, and with `blanks` may also stay unstated."""
        deadline, plan = Deadline(seconds), session.run.plan
        self._world = world = GivenWorld(session, free, blanks, deadline)
        self._encoding = GivenEncoding(plan, world)
        self._solver = Solver(deadline)
        self.atoms = {atom: FreeAtom(*fact, plan.predicates[atom[0]].type, world) for atom, fact in world.free.items()}

    def answer(self, query: Whether | What) -> Answers:
        with encoding_limits():
            return self._answers(query)

    def _answers(self, query: Whether | What) -> Answers:
        evaluator = self._encoding.evaluator
        subject = query_term(query)
        subject, conflict = subject.condition if isinstance(subject, Not) else subject, False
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

    def _notes(self) -> tuple[Notes, Formula]:
        notes = gathered(self._world.notes.values())
        self._solver.require(notes.required)
        return notes, any_of(*notes.doubts)

    def solve(self, *formulas: Formula) -> dict[Atom, Value] | None:
        """The stated atoms of a case in which the formulas hold. None if it is proved that there is none."""
        notes, doubted = self._notes()
        model = readable_model(self._solver, [*formulas, negated(doubted)], notes, lambda: self._wishes(notes))
        if model is None:
            if self._solver.model(doubted):
                raise OutOfReach(IN_DOUBT)
            return None
        found = {atom: free.value_in(model) for atom, free in self.atoms.items() if model.holds(free.stated)}
        refuse_unwritable(found.values())
        return found

    def _wishes(self, notes: Notes) -> Iterable[Wish]:
        yield from (Wish(CENTS, negated(limit.formula)) for limit in notes.limits)
        yield from (wish for free in self.atoms.values() if free.type for wish in wishes_for(free.outcome, free.type))
