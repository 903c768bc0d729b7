"""z3's connectives and arithmetic, over terms that may also be Python's own truth values and numbers.

What is already known is worked out here and never reaches the solver, which keeps the formulas small.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import z3

from policy_studio.logic.values import exact_number, exact_text, simplest

Formula: TypeAlias = Any  # This is a bool or a z3 Bool.
Numeric: TypeAlias = Any  # This is an int, a Fraction, or a z3 Int or Real.


def is_fixed(term: Any) -> bool:
    """Return True for a Python constant, and False for a z3 term."""
    return not isinstance(term, z3.AstRef)


def identity(term: Any) -> object:
    """Return a hashable key for the term, which is good for as long as the term is kept alive."""
    return term if is_fixed(term) else (term.get_id(),)


def to_z3(term: Any) -> Any:
    return _literal(term) if is_fixed(term) else term


@lru_cache(maxsize=10_000, typed=True)
def _literal(value: bool | int | Fraction) -> Any:
    if isinstance(value, bool):
        return z3.BoolVal(value)
    return z3.IntVal(exact_text(value)) if value.denominator == 1 else z3.RealVal(exact_text(value))


def from_z3(literal: Any) -> bool | int | Fraction | None:
    """Return a z3 literal as a Python value, or None for an irrational number."""
    if z3.is_bool(literal):
        return bool(z3.is_true(literal))
    return exact_number(literal.as_string()) if z3.is_int_value(literal) or z3.is_rational_value(literal) else None


# Truth


def negated(formula: Formula) -> Formula:
    if isinstance(formula, bool):
        return not formula
    return z3.BoolRef(z3.Z3_mk_not(formula.ctx_ref(), formula.ast), formula.ctx)


def all_of(*formulas: Formula) -> Formula:
    return _joined(formulas, z3.Z3_mk_and, decisive=False)


def any_of(*formulas: Formula) -> Formula:
    return _joined(formulas, z3.Z3_mk_or, decisive=True)


def _joined(formulas: Sequence[Formula], make: Callable[..., Any], *, decisive: bool) -> Formula:
    """Build a conjunction or a disjunction. `decisive` is the constant that settles it alone."""
    open_parts = []
    for formula in formulas:
        if formula is decisive:
            return decisive
        if not isinstance(formula, bool):
            open_parts.append(formula)
    if len(open_parts) < 2:
        return open_parts[0] if open_parts else not decisive
    # z3.And checks and coerces every argument, which takes ten times as long.
    context, parts = open_parts[0].ctx, (z3.Ast * len(open_parts))(*[part.ast for part in open_parts])
    return z3.BoolRef(make(context.ref(), len(open_parts), parts), context)


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return any_of(negated(premise), conclusion)


def at_least(count: int, formulas: Iterable[Formula]) -> Formula:
    parts = list(formulas)
    count -= sum(part is True for part in parts)
    parts = [part for part in parts if not isinstance(part, bool)]
    if count <= 0 or count > len(parts):
        return count <= 0
    if count == 1:
        return any_of(*parts)
    if count == len(parts):
        return all_of(*parts)
    return z3.AtLeast(*parts, count)


def either(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    """Return the if-then-else of two formulas."""
    if isinstance(condition, bool) or then is otherwise:
        return then if condition is True else otherwise
    return any_of(all_of(condition, then), all_of(negated(condition), otherwise))


def same_truth(first: Formula, second: Formula) -> Formula:
    return True if identity(first) == identity(second) else either(first, second, negated(second))


# Numbers


def choose(condition: Formula, then: Numeric, otherwise: Numeric) -> Numeric:
    """Return the if-then-else of two numbers."""
    if isinstance(condition, bool) or identity(then) == identity(otherwise):
        return then if condition is True else otherwise
    return z3.If(condition, to_z3(then), to_z3(otherwise))


def _applied(operation: Callable[[Any, Any], Any], first: Numeric, second: Numeric) -> Any:
    if is_fixed(first) and is_fixed(second):
        result = operation(first, second)
        return simplest(result) if isinstance(result, Fraction) else result
    return operation(to_z3(first), to_z3(second))


def equal(first: Numeric, second: Numeric) -> Formula:
    return True if identity(first) == identity(second) else _applied(operator.eq, first, second)


def less(first: Numeric, second: Numeric) -> Formula:
    return _applied(operator.lt, first, second)


def at_most(first: Numeric, second: Numeric) -> Formula:
    return _applied(operator.le, first, second)


def between(low: Numeric, number: Numeric, high: Numeric) -> Formula:
    return all_of(at_most(low, number), at_most(number, high))


def plus(*numbers: Numeric) -> Numeric:
    fixed = simplest(sum(number for number in numbers if is_fixed(number)))
    parts = [number for number in numbers if not is_fixed(number)]
    if not parts:
        return fixed
    if fixed:
        parts.append(to_z3(fixed))
    return z3.Sum(parts) if len(parts) > 1 else parts[0]


def minus(first: Numeric, second: Numeric) -> Numeric:
    return plus(first, times(-1, second))


def times(first: Numeric, second: Numeric) -> Numeric:
    if is_fixed(second):
        first, second = second, first
    if is_fixed(first) and first in (0, 1):
        return second if first else 0
    return _applied(operator.mul, first, second)


def divided(first: Numeric, second: Numeric) -> Numeric:
    """Return the exact quotient. Where the divisor is zero the result means nothing."""
    if is_fixed(second):
        return times(first, simplest(1 / Fraction(second))) if second else 0
    return as_real(first) / as_real(second)


def as_real(number: Numeric) -> Any:
    term = to_z3(number)
    return z3.ToReal(term) if term.is_int() else term


def floor(number: Numeric) -> Numeric:
    if is_fixed(number):
        return math.floor(number)
    return number if number.is_int() else z3.ToInt(number)


def is_whole(number: Numeric) -> Formula:
    if is_fixed(number):
        return number.denominator == 1
    return number.is_int() or z3.IsInt(number)


def quotient(whole: Numeric, divisor: int) -> Numeric:
    """Divide a whole number, rounding down."""
    return whole // divisor if is_fixed(whole) else whole / divisor


def remainder(whole: Numeric, divisor: int) -> Numeric:
    return whole % divisor


def magnitude(number: Numeric) -> Numeric:
    return choose(less(number, 0), times(-1, number), number)
