"""Draw balanced samples of cases: those that the network learns from, and those of shapes that it never sees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from random import Random
from typing import Final, NamedTuple

from policy_studio.lab.cnf.formulas import CLAUSES, FORMULAS, LITERALS, Formula, Sequent, entails_by_table

SEED: Final = 0
FULL_SIZE: Final = 229_216
_ONE_AXIOM_THEOREMS: Final = 52_368  # The full sample takes them all.


class SequentShape(NamedTuple):
    """The size of the cases in a sample."""

    axioms: int
    clauses: int | None = None  # Every formula has this many. None draws from the 420 formulas.
    literals: int | None = None  # Every clause has this many. None draws from the 20 clauses.


UNSEEN_SHAPES: Final = {
    "three axioms": SequentShape(3),
    "three clauses a formula": SequentShape(2, clauses=3),
    "four clauses a formula": SequentShape(2, clauses=4),
    "three literals a clause": SequentShape(2, clauses=2, literals=3),
}


def train_and_test(size: int) -> tuple[list[Sequent], list[Sequent]]:
    """Return a sample, split 80/20. One-axiom and two-axiom cases are balanced apart, so that their length gives
    nothing away.
    """
    random = Random(SEED)
    one_axiom = [Sequent((axiom,), conjecture) for axiom, conjecture in product(FORMULAS, repeat=2)]
    random.shuffle(one_axiom)
    short = _ONE_AXIOM_THEOREMS * size // FULL_SIZE
    cases = _balanced(one_axiom, short) + _balanced(_distinct_cases(SequentShape(2), random), size // 2 - short)
    random.shuffle(cases)
    cut = len(cases) * 4 // 5
    return cases[:cut], cases[cut:]


def unseen(size: int) -> dict[str, list[Sequent]]:
    return {name: _balanced(_distinct_cases(shape, Random(SEED)), size // 2) for name, shape in UNSEEN_SHAPES.items()}


def _balanced(cases: Iterable[Sequent], each: int) -> list[Sequent]:
    """Return the first `each` theorems and the first `each` other cases."""
    found: dict[bool, list[Sequent]] = {True: [], False: []}
    for case in cases:
        if len(alike := found[entails_by_table(case)]) < each:
            alike.append(case)
        if len(found[True]) == len(found[False]) == each:
            break
    return found[True] + found[False]


def _distinct_cases(shape: SequentShape, random: Random) -> Iterator[Sequent]:
    seen: set[Sequent] = set()
    while True:
        case = Sequent(tuple(_formula(shape, random) for _ in range(shape.axioms)), _formula(shape, random))
        if case not in seen:
            seen.add(case)
            yield case


def _formula(shape: SequentShape, random: Random) -> Formula:
    if shape.clauses is None:
        return random.choice(FORMULAS)
    if shape.literals is None:
        return tuple(random.choices(CLAUSES, k=shape.clauses))
    return tuple(tuple(random.choices(LITERALS, k=shape.literals)) for _ in range(shape.clauses))
