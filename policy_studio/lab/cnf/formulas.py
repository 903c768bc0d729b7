"""Define formulas in conjunctive normal form over `a` and `b`, and decide entailment by truth table."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Final, NamedTuple, TypeAlias

Clause: TypeAlias = tuple[str, ...]
Formula: TypeAlias = tuple[Clause, ...]

# This is each literal's column of the truth table, with one bit for each row.
_COLUMNS: Final = {"a": 0b1100, "¬a": 0b0011, "b": 0b1010, "¬b": 0b0101}
_EVERY_ROW: Final = 0b1111

LITERALS: Final = tuple(_COLUMNS)
CLAUSES: Final[tuple[Clause, ...]] = (*product(LITERALS), *product(LITERALS, repeat=2))
FORMULAS: Final[tuple[Formula, ...]] = (*product(CLAUSES), *product(CLAUSES, repeat=2))
SYMBOLS: Final = (*LITERALS, "∨", "∧", ",", "⊢")


class Sequent(NamedTuple):
    """The question of whether some axioms entail a conjecture."""

    axioms: tuple[Formula, ...]
    conjecture: Formula

    def symbols(self) -> list[str]:
        """Return the case as the network reads it. “Or” binds tighter than “and”, so there are no brackets."""
        axioms = " , ".join(map(written, self.axioms))
        return f"{axioms} ⊢ {written(self.conjecture)}".split()

    def __str__(self) -> str:
        return ", ".join(map(_bracketed, self.axioms)) + f" ⊢ {_bracketed(self.conjecture)}"


@cache
def written(formula: Formula) -> str:
    return " ∧ ".join(" ∨ ".join(clause) for clause in formula)


def _bracketed(formula: Formula) -> str:
    return " ∧ ".join(f"({' ∨ '.join(clause)})" if len(clause) > 1 else clause[0] for clause in formula)


@cache
def true_rows(formula: Formula) -> int:
    """Return the rows of the truth table in which the formula is true, as bits."""
    rows = _EVERY_ROW
    for clause in formula:
        satisfied = 0
        for literal in clause:
            satisfied |= _COLUMNS[literal]
        rows &= satisfied
    return rows


def entails_by_table(case: Sequent) -> bool:
    rows = _EVERY_ROW
    for axiom in case.axioms:
        rows &= true_rows(axiom)
    counterexamples = rows & ~true_rows(case.conjecture)
    return counterexamples == 0
