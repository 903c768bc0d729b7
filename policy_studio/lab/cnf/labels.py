"""Label cases by the solver that proves guarantees, and confirm each label by truth table."""

from __future__ import annotations

import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod

import z3

from policy_studio.analysis.smt.solving import entails
from policy_studio.lab.cnf.formulas import FORMULAS, Formula, Sequent, entails_by_table
from policy_studio.lab.metering import Meter, Stopwatch


@dataclass(frozen=True, slots=True)
class TheoremCount:
    """How many of all the cases with this many axioms are theorems."""

    axioms: int
    cases: int
    theorems_by_solver: int
    theorems_by_table: int


@dataclass(frozen=True, slots=True)
class Labelling:
    """How the solver labelled one set of cases."""

    cases: int
    theorems: int
    confirmed_by_table: int
    cpu_seconds: float


def entails_by_solver(case: Sequent) -> bool:
    with _holding_ctrl_c():
        return entails(map(_term, case.axioms), _term(case.conjecture))


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Hold Ctrl+C until the block ends. In one of z3's destructors, Python would print the interruption and go on."""
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _z3_ignoring_ctrl_c() -> Iterator[None]:
    """Keep z3 from taking Ctrl+C for itself, since it loses it in a check that is too short to cancel."""
    setting = z3.get_param("ctrl_c")
    z3.set_param("ctrl_c", False)
    try:
        yield
    finally:
        z3.set_param("ctrl_c", setting)


@cache
def _term(formula: Formula) -> z3.BoolRef:
    return z3.And([z3.Or([_literal(literal) for literal in clause]) for clause in formula])


def _literal(literal: str) -> z3.BoolRef:
    return z3.Not(z3.Bool(literal[1:])) if literal.startswith("¬") else z3.Bool(literal)


@_z3_ignoring_ctrl_c()
def label(cases: Sequence[Sequent], meter: Meter) -> tuple[list[bool], Labelling]:
    """Ask the solver about every case. Return its labels, and how many of them the truth table confirms."""
    with Stopwatch() as watch:
        labels = [entails_by_solver(case) for case in meter.over(cases)]
    confirmed = sum(found == entails_by_table(case) for found, case in zip(labels, cases, strict=True))
    return labels, Labelling(len(cases), sum(labels), confirmed, watch.seconds)


@_z3_ignoring_ctrl_c()
def theorem_counts() -> list[TheoremCount]:
    """Count the theorems among all cases over the 420 formulas, by the solver and by truth table."""
    counts = zip(_count_theorems(entails_by_solver), _count_theorems(entails_by_table), strict=True)
    return [TheoremCount(axioms, len(FORMULAS) ** (axioms + 1), *count) for axioms, count in enumerate(counts, 1)]


def _count_theorems(decides: Callable[[Sequent], bool]) -> list[int]:
    """Count the theorems with one axiom, and with two. Of formulas that entail each other, one stands for all."""
    classes: Counter[Formula] = Counter()
    for formula in FORMULAS:
        equivalents = (
            one for one in classes if decides(Sequent((one,), formula)) and decides(Sequent((formula,), one))
        )
        classes[next(equivalents, formula)] += 1
    return [
        sum(
            prod(classes[formula] for formula in formulas)
            for formulas in product(classes, repeat=axioms + 1)
            if decides(Sequent(formulas[:-1], formulas[-1]))
        )
        for axioms in (1, 2)
    ]
