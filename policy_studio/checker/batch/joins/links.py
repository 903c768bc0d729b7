"""Sorting a condition's conjuncts by how an index can use them.

A term is *inner* if its only variable is the one that ranges, and *outer* if it does not have that variable. A *link*
is a conjunct that compares an inner term with outer ones.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from policy_studio.checker.kernel.dates import MICROSECONDS_IN
from policy_studio.checker.kernel.terms import (
    Comparison,
    Condition,
    Expression,
    Measure,
    Not,
    Operation,
    Term,
    free_variables,
)

_MIRRORED: Final = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Equality(NamedTuple):
    inner: Expression
    outer: Expression


class Limit(NamedTuple):
    """The link `inner <operator> base + factor * offset`. Dates and times count in microseconds."""

    inner: Expression
    operator: str
    base: Expression
    offset: Expression | None = None
    factor: int = 0

    @property
    def outer(self) -> tuple[Expression, ...]:
        return (self.base,) if self.offset is None else (self.base, self.offset)


@dataclass(slots=True)
class Conjuncts:
    """A condition is the conjunction of all of these."""

    inner: list[Condition]
    outer: list[Condition]
    equalities: list[Equality]
    limits: list[Limit]  # These all have one inner term, since a list can be sorted in only one way.
    inequalities: list[Equality]  # These do not hold, as in "another claim".
    rest: list[Condition]  # No index helps with these.
    limited_terms: list[Expression]  # It could be sorted by any of these. Those with the most limits come first.


def sort_conjuncts(variable: str, conjuncts: Sequence[Condition], *, sorted_by: int | None = 0) -> Conjuncts:
    """`sorted_by` is the place, among the limited terms, of the one whose limits are to be used. None uses none."""
    finder = _LinkFinder(variable)
    found = Conjuncts([], [], [], [], [], [], [])
    limited: list[tuple[Condition, list[Limit]]] = []
    for part in conjuncts:
        free = free_variables(part)
        if variable not in free:
            found.outer.append(part)
        elif free == {variable}:
            found.inner.append(part)
        elif equality := finder.equality(part):
            found.equalities.append(equality)
        elif isinstance(part, Not) and (it := finder.equality(part.condition)):
            found.inequalities.append(it)
        elif sorted_by is not None and (limits := finder.limits(part)):
            limited.append((part, limits))
        else:
            found.rest.append(part)
    # A term that is limited at both ends is likely to leave the fewest records.
    counts = Counter(limit.inner for _, limits in limited for limit in limits)
    found.limited_terms = [term for term, _ in counts.most_common()]
    for part, limits in limited:
        if all(limit.inner == found.limited_terms[sorted_by or 0] for limit in limits):
            found.limits += limits
        else:
            found.rest.append(part)
    return found


class _LinkFinder:
    def __init__(self, variable: str) -> None:
        self._variable = variable

    def _are_linked(self, inner: Term, *outer: Term) -> bool:
        is_inner = free_variables(inner) == {self._variable}
        return is_inner and all(self._variable not in free_variables(term) for term in outer)

    def equality(self, part: Condition) -> Equality | None:
        if isinstance(part, Comparison) and part.operator == "=":
            for inner, outer in (part.operands, part.operands[::-1]):
                if self._are_linked(inner, outer):
                    return Equality(inner, outer)
        return None

    def limits(self, part: Condition) -> list[Limit]:
        """Return limits that together say just what the conjunct does of exact values, or else none."""
        if isinstance(part, Comparison) and part.operator == "between":
            value, low, high = part.operands
            lower, upper = self.limits(Comparison(">=", (value, low))), self.limits(Comparison("<=", (value, high)))
            return lower + upper if lower and upper else []
        if isinstance(part, Comparison) and part.operator in _MIRRORED:
            left, right = part.operands
            mirrored = _MIRRORED[part.operator]
            return list(self._solved(left, part.operator, right)) or list(self._solved(right, mirrored, left))
        return []

    def _solved(self, term: Expression, operator: str, bound: Expression) -> Iterator[Limit]:
        """Yield the limits that `term <operator> bound` puts on an inner term, where the bound is outer."""
        if self._are_linked(term, bound):
            yield Limit(term, operator, bound)
        elif isinstance(term, Measure) and term.unit in MICROSECONDS_IN:
            yield from self._of_subtraction(term.end, term.start, operator, bound, MICROSECONDS_IN[term.unit])
        elif isinstance(term, Operation) and term.operator == "minus":
            yield from self._of_subtraction(term.operands[0], term.operands[1], operator, bound, 1)
        elif isinstance(term, Operation) and term.operator == "difference" and operator in ("<", "<="):
            for one, other in (term.operands, term.operands[::-1]):
                yield from self._of_subtraction(one, other, operator, bound, 1)

    def _of_subtraction(
        self, one: Expression, other: Expression, operator: str, bound: Expression, unit: int
    ) -> Iterator[Limit]:
        """Yield the limit that says `one - other <operator> unit * bound`."""
        if self._are_linked(one, other, bound):
            yield Limit(one, operator, other, bound, unit)
        elif self._are_linked(other, one, bound):
            yield Limit(other, _MIRRORED[operator], one, bound, -unit)
