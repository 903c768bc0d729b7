"""Turning any model into one that is right in its guesses, can be written down, and is easy to read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Final

from policy_studio.analysis.smt.formulas import Formula, all_of, equal, implies
from policy_studio.analysis.smt.inputs import CORRECT, WRITABLE
from policy_studio.analysis.smt.side_constraints import Notes
from policy_studio.analysis.smt.solving import UNWRITABLE, Model, OutOfReach, Solver, Wish
from policy_studio.logic.values import Value, decimal_places

_ROUNDS: Final = 12


def readable_model(
    solver: Solver, formulas: Sequence[Formula], notes: Notes, wishes: Callable[[], Iterable[Wish]]
) -> Model | None:
    """None if it is proved that there is none."""
    pins: list[Wish] = []
    for attempt in range(_ROUNDS):
        if attempt == _ROUNDS // 2:
            solver.require(guess.definition for guess in notes.guesses if guess.definition is not None)
        try:
            model = solver.model(*formulas)
        except OutOfReach:
            # Among round figures there is less to search.
            if (model := solver.preferred(formulas, [*pins, *wishes()])) is None:
                raise
        if model is None:
            return None
        wished = [*pins, *wishes()]
        model = solver.preferred(formulas, [wish for wish in wished if wish.rank != WRITABLE]) or model
        if not all(model.holds(wish.formula) for wish in wished if wish.rank == WRITABLE):
            model = solver.preferred(formulas, wished) or model
        if not (pins := _corrected(solver, notes, model)):
            return model
    raise OutOfReach("it turns on the exact value of a power")


def refuse_unwritable(values: Iterable[Value]) -> None:
    if any(isinstance(value, Fraction) and decimal_places(value) is None for value in values):
        raise OutOfReach(UNWRITABLE)


def _corrected(solver: Solver, notes: Notes, model: Model) -> list[Wish]:
    """Teach the solver each guess that the model has wrong. The wishes keep to what it now knows."""
    pins, wrong = [], False
    for guess in notes.guesses:
        if model.holds(guess.reached):
            values = [model.number(argument) for argument in guess.arguments]
            here, truth = all_of(*map(equal, guess.arguments, values)), guess.truth(*values)
            wrong |= not model.holds(truth)
            solver.require([implies(here, truth)])
            pins.append(Wish(CORRECT, here))
    return pins if wrong else []
