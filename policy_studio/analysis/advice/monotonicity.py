"""How a value can move as one input does, between the points at which some comparison turns."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.terms import (
    Comparison,
    Expression,
    Operation,
    Read,
    Statement,
    Term,
    Total,
    predicates_in,
    walk,
)


class Shape(enum.IntEnum):
    LEVEL = 0
    STRAIGHT = 1  # along a line
    ONE_WAY = 2  # it never turns back
    ANY = 3


class Shapes:
    def __init__(self, book: Rulebook, key: str) -> None:
        """`key` is the predicate of the input that moves."""
        self._book = book
        self._key = key
        self._outcomes: dict[str, list[Expression]] = {}
        for rule in book.rules:
            if not isinstance(rule.outcome, bool):
                self._outcomes.setdefault(rule.predicate, []).append(rule.outcome)
        users: dict[str, list[str]] = {}
        for user, outcomes in self._outcomes.items():
            for read in (read for outcome in outcomes for read in predicates_in(outcome)):
                users.setdefault(read, []).append(user)
        self._moved = reachable([key], users)
        self._known: dict[str, Shape] = {}

    def of(self, expression: Expression) -> Shape:
        if isinstance(expression, Read):
            return Shape.ANY if any(map(self.of, expression.arguments)) else self._of_predicate(expression.predicate)
        if isinstance(expression, Total):
            amount = self.of(expression.amount)
            if expression.operator not in ("highest", "lowest"):
                return amount if amount <= Shape.STRAIGHT else Shape.ANY
            is_the_input = isinstance(expression.amount, Read) and expression.amount.predicate == self._key
            return Shape.ONE_WAY if amount == Shape.STRAIGHT and is_the_input else amount and Shape.ANY
        return self._of_operation(expression) if isinstance(expression, Operation) else Shape.LEVEL

    def of_sum(self, parts: Sequence[Expression]) -> Shape:
        """Of a sum, or of the difference that a comparison tests."""
        moving = [shape for shape in map(self.of, parts) if shape]
        greatest = max(moving, default=Shape.LEVEL)
        return greatest if len(moving) < 2 or greatest == Shape.STRAIGHT else Shape.ANY

    def is_looked_up(self, terms: Sequence[Term]) -> bool:
        """Whether the input decides which atom or which day of a calendar is read, where no order tells the result."""
        parts = (part for term in terms for part in walk(term))
        lookups = (p for p in parts if isinstance(p, Read | Statement) or (isinstance(p, Comparison) and p.calendar))
        return any(self.of(argument) for lookup in lookups for argument in lookup.arguments)

    def _of_predicate(self, key: str) -> Shape:
        if key not in self._moved:
            return Shape.LEVEL
        if key not in self._known:
            self._known[key] = Shape.ANY  # what it is found to be if it needs itself
            own = Shape.STRAIGHT if key == self._key else Shape.LEVEL
            self._known[key] = max([own, *map(self.of, self._outcomes.get(key, ()))])
        return self._known[key]

    def _of_operation(self, operation: Operation) -> Shape:
        operator, arguments = operation.operator, operation.arguments
        shapes = [self.of(argument) for argument in arguments]
        if not any(shapes):
            return Shape.LEVEL
        by_months = operation.unit in ("month", "year")
        if operator in ("plus", "minus", "greater", "lesser", "difference") or (
            operator == "measure" and not by_months
        ):
            return self.of_sum(arguments)
        if sum(map(bool, shapes)) > 1:
            return Shape.ANY
        shape = max(shapes)
        if operator == "times" or (operator == "divided by" and shapes[0]):
            return shape
        if operator in ("year", "date") or (operator.startswith("rounded") and shapes[0]):
            return max(shape, Shape.ONE_WAY)
        shifts = operator in ("after", "before") and shapes[1] and operation.unit not in self._book.calendars
        if shifts and not by_months:
            return shape
        # Near a month's end, a later time can land earlier.
        moving = self._book.predicates[self._key].type
        on_dates = moving is not None and moving.base == "date"
        return max(shape, Shape.ONE_WAY) if on_dates and (shifts or operator == "measure") else Shape.ANY
