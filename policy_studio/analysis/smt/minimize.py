"""Refine a model until its approximations are right, and it can be written down and is easy to read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Final

from policy_studio.analysis.smt.formulas import Formula, all_of, equal, implies
from policy_studio.analysis.smt.inputs import CORRECT, WRITABLE
from policy_studio.analysis.smt.side_constraints import Approximation, SideConstraints
from policy_studio.analysis.smt.solving import UNWRITABLE, OutOfReach, Preference, Solver, SolverModel
from policy_studio.logic.values import Value, decimal_places

_ROUNDS: Final = 12


def readable_model(
    solver: Solver,
    formulas: Sequence[Formula],
    constraints: SideConstraints,
    preferences: Callable[[], Iterable[Preference]],
) -> SolverModel | None:
    """Return a refined and readable model of the formulas, or None if it is proved that there is none."""
    wrong: list[Approximation] = []
    pins: list[Preference] = []
    for attempt in range(_ROUNDS):
        if attempt == _ROUNDS // 2:
            solver.require(
                approximation.definition
                for approximation in constraints.approximations
                if approximation.definition is not None
            )
        try:
            model = solver.model(*formulas)
        except OutOfReach:
            # Among round figures there is less to search.
            if (model := solver.preferred(formulas, [*pins, *preferences()])) is None:
                raise
        if model is None:
            return None
        wanted = [*pins, *preferences()]
        model = (
            solver.preferred(formulas, [preference for preference in wanted if preference.rank != WRITABLE]) or model
        )
        if not all(model.holds(preference.formula) for preference in wanted if preference.rank == WRITABLE):
            model = solver.preferred(formulas, wanted) or model
        wrong, pins = _corrected(solver, constraints, model)
        if not wrong:
            return model
    raise OutOfReach(wrong[0].obstacle)


def refuse_unwritable(values: Iterable[Value]) -> None:
    """Raise OutOfReach if a value is a fraction that no decimal writes."""
    if any(isinstance(value, Fraction) and decimal_places(value) is None for value in values):
        raise OutOfReach(UNWRITABLE)


def _corrected(
    solver: Solver, constraints: SideConstraints, model: SolverModel
) -> tuple[list[Approximation], list[Preference]]:
    """Assert the true value of each approximated call that the model reaches.

    Return the calls that the model had wrong, and preferences that keep to the points that the solver now knows.
    """
    pins, wrong = [], []
    for approximation in constraints.approximations:
        if model.holds(approximation.reached):
            values = [model.number(argument) for argument in approximation.arguments]
            at_point, truth = all_of(*map(equal, approximation.arguments, values)), approximation.truth(*values)
            if not model.holds(truth):
                wrong.append(approximation)
            solver.require([implies(at_point, truth)])
            pins.append(Preference(CORRECT, at_point))
    return wrong, pins
