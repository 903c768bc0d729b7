"""Which conjuncts of a condition a join can look up: equalities, ranges, and "another"."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Final, NamedTuple

from policy_studio.logic.operators import OrderOperator
from policy_studio.logic.terms import Comparison, Condition, Expression, Not, Operation, Variable, free_variables
from policy_studio.logic.values import DATE, NUMBER
from policy_studio.reasoner.semantics.dates import MICROSECONDS

_MIRRORED: Final[dict[str, OrderOperator]] = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Lookup(NamedTuple):
    """The test `inner operator outer`, of which one side reads only the member, and the other does not read it."""

    inner: Expression
    operator: OrderOperator
    outer: Expression


@dataclass(eq=False)
class JoinKeys:
    """The conjuncts of a join's condition, by the use that can be made of each."""

    member_tests: list[Condition] = field(default_factory=list)
    outer_tests: list[Condition] = field(default_factory=list)
    equalities: list[Lookup] = field(default_factory=list)
    ranges: dict[str, list[Lookup]] = field(default_factory=dict)  # Those on one inner term go together.
    excluded: Expression | None = None  # The member must not be this record.
    is_rearranged: bool = False  # Some lookup was solved for its inner term, and is equivalent only on exact values.
    has_shift: bool = False  # Solving one brought in a shift, which may be unknown where its operands are not.
    has_others: bool = False  # Some conjunct can only be tested pair by pair.


def join_keys(parts: Iterable[Condition], inner_names: frozenset[str]) -> JoinKeys:
    """Sort the conjuncts of a join that binds the variables with these names."""

    def is_inner(term: Expression | Condition) -> bool:
        names = {variable.name for variable in free_variables(term)}
        return bool(names) and names <= inner_names

    def is_outer(term: Expression | Condition) -> bool:
        return inner_names.isdisjoint(variable.name for variable in free_variables(term))

    keys, solver = JoinKeys(), _Rearranging(is_inner, is_outer)
    for part in chain.from_iterable(map(_halves, parts)):
        if is_outer(part):
            keys.outer_tests.append(part)
        elif is_inner(part):
            keys.member_tests.append(part)
        elif lookups := solver.lookups(part):
            assert isinstance(part, Comparison)
            keys.is_rearranged |= lookups[0].inner not in part.arguments
            keys.has_shift |= lookups[0].inner not in part.arguments and _is_shift(lookups[0].outer)
            for lookup in lookups:
                same_sort = (
                    keys.equalities if lookup.operator == "=" else keys.ranges.setdefault(repr(lookup.inner), [])
                )
                same_sort.append(lookup)
        elif keys.excluded is None and (record := _other_than(part, solver)):
            keys.excluded = record
        else:
            keys.has_others = True
    return keys


def _is_shift(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.operator in ("after", "before")


def _halves(part: Condition) -> list[Condition]:
    """Return a `between` as its two comparisons, and any other condition as it is."""
    if not isinstance(part, Comparison) or part.operator != "between":
        return [part]
    subject, low, high = part.arguments
    return [Comparison(">=", (subject, low)), Comparison("<=", (subject, high))]


def _other_than(part: Condition, solver: _Rearranging) -> Expression | None:
    """Return the record that the conjunct says the member is not, if that is all that it says."""
    match solver.lookups(part.condition) if isinstance(part, Not) else []:
        case [Lookup(Variable(), "=", outer)]:
            return outer
    return None


class _Rearranging(NamedTuple):
    """Solves a comparison for the part of it that reads the member."""

    is_inner: Callable[[Expression], bool]
    is_outer: Callable[[Expression], bool]

    def lookups(self, part: Condition) -> list[Lookup]:
        """Return lookups that together say what the conjunct does of exact values, or none if there are no such."""
        if not isinstance(part, Comparison) or part.operator not in _MIRRORED:
            return []
        left, right = part.arguments
        mirrored = _MIRRORED[part.operator]
        if self.is_outer(right):
            return list(self._solved(left, _MIRRORED[mirrored], right))
        return list(self._solved(right, mirrored, left)) if self.is_outer(left) else []

    def _solved(self, term: Expression, operator: OrderOperator, bound: Expression) -> Iterator[Lookup]:
        if self.is_inner(term):
            yield Lookup(term, operator, bound)
            return
        if not isinstance(term, Operation) or len(term.arguments) != 2:
            return
        first, second = term.arguments
        inner, other = (first, second) if self.is_outer(second) else (second, first)
        if not self.is_inner(inner) or not self.is_outer(other):
            return
        mirrored = _MIRRORED[operator]
        if term.operator == "plus":
            yield Lookup(inner, operator, Operation("minus", (bound, other), NUMBER))
        elif term.operator == "minus" and inner is first:
            yield Lookup(inner, operator, Operation("plus", (other, bound), NUMBER))
        elif term.operator == "minus":
            yield Lookup(inner, mirrored, Operation("minus", (other, bound), NUMBER))
        elif term.operator == "difference" and operator in ("<", "<="):
            yield Lookup(inner, operator, Operation("plus", (other, bound), NUMBER))
            yield Lookup(inner, mirrored, Operation("minus", (other, bound), NUMBER))
        elif term.operator == "measure" and term.unit in MICROSECONDS and inner is first:
            yield Lookup(inner, mirrored, Operation("before", (bound, other), DATE, term.unit))
        elif term.operator == "measure" and term.unit in MICROSECONDS:
            yield Lookup(inner, operator, Operation("after", (bound, other), DATE, term.unit))
