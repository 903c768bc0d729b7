"""`between` with its later or greater end first, which nothing can satisfy.

Each end is written as a sum of multiples of unknown quantities, so that what the two ends share cancels out.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime
from fractions import Fraction
from typing import Final, TypeAlias

from policy_studio.language.diagnostics import Objection
from policy_studio.language.lowering.scope import Site
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.syntax.lexer import quote, written
from policy_studio.language.syntax.source import TextSpan
from policy_studio.logic.terms import Constant, Expression, Operation, Read, Variable, substituted
from policy_studio.logic.values import Value

# A quantity is an expression (or None for the number 1), counted in a unit of time whose length varies (or "").
Quantity: TypeAlias = tuple[Expression | None, str]
Sum: TypeAlias = dict[Quantity, Fraction]

_DEEPEST: Final = 5  # definitions that are followed, one inside another
_ONE: Final[Quantity] = (None, "")
_UNITS: Final = {
    "minute": (Fraction(1, 1440), ""),
    "hour": (Fraction(1, 24), ""),
    "day": (Fraction(1), ""),
    "week": (Fraction(7), ""),
    "month": (Fraction(1), "month"),
    "year": (Fraction(12), "month"),
}
_DAYS_IN: Final = {"": (1, 1), "month": (28, 31)}  # the fewest and the most


def reversed_ends(site: Site, usage: Usage) -> Iterator[Objection]:
    """Object to a `between` whose first end can be shown never to lie below its second."""
    if site.term.operator != "between":
        return
    first, second = (_as_sum(end, usage, 0) for end in site.term.arguments[1:])
    difference = _added(first, _scaled(second, Fraction(-1)))
    shared = first.keys() & second.keys()
    bounds = [_least(quantity, times, usage, quantity in shared) for quantity, times in difference.items()]
    if bounds and None not in bounds and sum(filter(None, bounds)) >= 0:
        low, high = site.arguments[1:]
        fix = f"{written(high)} and {written(low)}"
        message = f"Nothing is between {quote(low)} and {quote(high)}. Put the earlier or lower end first: “{fix}”."
        yield Objection(TextSpan(low[0].start, high[-1].end, "note"), message, fix)


def constant_value(expression: Expression, usage: Usage) -> Fraction | None:
    """Return the number that the expression always is, if its arithmetic has written figures alone."""
    terms = _as_sum(expression, usage, 0)
    return terms[_ONE] if terms.keys() == {_ONE} else None


def _as_sum(expression: Expression, usage: Usage, depth: int) -> Sum:
    """Return the expression as a linear combination. Whatever is not linear counts as one unknown quantity."""
    if isinstance(expression, Constant) and isinstance(expression.value, date | int | Fraction):
        return {_ONE: _number(expression.value)}
    if isinstance(expression, Read) and depth < _DEEPEST and (defined := _only_definition(expression, usage)):
        return _as_sum(defined, usage, depth + 1)
    if isinstance(expression, Operation) and len(expression.arguments) == 2:
        left, right = (_as_sum(argument, usage, depth) for argument in expression.arguments)
        operator = expression.operator
        if operator in ("plus", "minus"):
            return _added(left, _scaled(right, Fraction(1 if operator == "plus" else -1)))
        if operator in ("after", "before"):
            size, unit = _UNITS.get(expression.unit, (Fraction(1), expression.unit))
            shift = {(counted, unit): times for (counted, _), times in left.items()}
            return _added(right, _scaled(shift, size if operator == "after" else -size))
        if operator == "divided by" and right.keys() == {_ONE} and right[_ONE]:
            return _scaled(left, 1 / right[_ONE])
        for factor, other in ((left, right), (right, left)):
            if operator == "times" and factor.keys() == {_ONE}:
                return _scaled(other, factor[_ONE])
    return {(expression, ""): Fraction(1)}


def _number(value: Value) -> Fraction:
    """Return a number as it is, and a date or a time in days."""
    if isinstance(value, datetime):
        return Fraction(value.timestamp()) / 86_400
    assert isinstance(value, date | int | Fraction)
    return Fraction(value.toordinal() if isinstance(value, date) else value)


def _only_definition(read: Read, usage: Usage) -> Expression | None:
    """Return what the value always is, if one rule without conditions defines it."""
    rules = usage.rules.get(read.predicate, [])
    if len(rules) != 1 or not rules[0].unconditional or not (definitions := usage.definitions(read.predicate)):
        return None
    if not all(isinstance(argument, Variable) for argument in rules[0].arguments):
        return None
    variables = [argument for argument in rules[0].arguments if isinstance(argument, Variable)]
    return substituted(definitions[0], dict(zip(variables, read.arguments, strict=True)))


def _scaled(terms: Sum, factor: Fraction) -> Sum:
    return {quantity: times * factor for quantity, times in terms.items()}


def _added(one: Sum, other: Sum) -> Sum:
    sums = {quantity: one.get(quantity, Fraction(0)) + other.get(quantity, Fraction(0)) for quantity in one | other}
    return {quantity: times for quantity, times in sums.items() if times}


def _least(quantity: Quantity, times: Fraction, usage: Usage, in_both_ends: bool) -> Fraction | None:
    """Return the least that this multiple of the quantity can be, or None if it has no such bound."""
    expression, unit = quantity
    count: Fraction | None = Fraction(1)
    if expression is not None:
        # Whoever writes “between 110% of X and 90% of X” takes X not to be negative.
        count = Fraction(0) if in_both_ends and times > 0 else None
        if isinstance(expression, Read):
            declared = usage.book.predicates[expression.predicate].declared
            end = declared.low if times > 0 else declared.high
            if end:
                count = _number(end[0])
    if count is None:
        return None
    shortest, longest = _DAYS_IN.get(unit, (1, None))  # A calendar's day takes one day or more.
    length = shortest if times * count >= 0 else longest
    return None if length is None else times * count * length
