"""Classify how a value moves as one input does, between the breakpoints at which some comparison turns."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import assert_never, get_args

from policy_studio.logic.graphs import reachable
from policy_studio.logic.operators import TextOperator
from policy_studio.logic.rules import Rulebook
from policy_studio.logic.terms import (
    Aggregate,
    Comparison,
    Constant,
    Expression,
    Given,
    Operation,
    Read,
    Statement,
    Term,
    Variable,
    predicates_in,
    walk,
)


class Monotonicity(enum.IntEnum):
    """How a value depends on an input, from the simplest way to the most general. Only CONSTANT is falsy."""

    CONSTANT = 0
    LINEAR = 1
    MONOTONIC = 2
    ANY = 3


class MonotonicityAnalysis:
    """Classifies the expressions of a policy by how they depend on one input."""

    def __init__(self, book: Rulebook, key: str) -> None:
        """Follow the input whose predicate is `key`."""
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
        self._known: dict[str, Monotonicity] = {}

    def of(self, expression: Expression) -> Monotonicity:
        """Return how the expression depends on the input."""
        match expression:
            case Variable() | Constant():
                return Monotonicity.CONSTANT
            case Read():
                if any(map(self.of, expression.arguments)):
                    return Monotonicity.ANY
                return self._of_predicate(expression.predicate)
            case Operation():
                return self._of_operation(expression)
            case Aggregate():
                return self._of_total(expression)
            case _:
                assert_never(expression)

    def _of_total(self, total: Aggregate) -> Monotonicity:
        amount = self.of(total.amount)
        if amount == Monotonicity.CONSTANT:
            return Monotonicity.CONSTANT
        if amount != Monotonicity.LINEAR:
            return Monotonicity.ANY
        match total.operator:
            case "total" | "number" | "average":
                return Monotonicity.LINEAR
            case "highest" | "lowest":
                is_the_input = isinstance(total.amount, Read) and total.amount.predicate == self._key
                return Monotonicity.MONOTONIC if is_the_input else Monotonicity.ANY
            case "different":
                return Monotonicity.ANY
            case _:
                assert_never(total.operator)

    def of_sum(self, parts: Sequence[Expression]) -> Monotonicity:
        """Classify a sum, or the difference that a comparison tests."""
        moving = [monotonicity for monotonicity in map(self.of, parts) if monotonicity]
        greatest = max(moving, default=Monotonicity.CONSTANT)
        return greatest if len(moving) < 2 or greatest == Monotonicity.LINEAR else Monotonicity.ANY

    def is_looked_up(self, terms: Sequence[Term]) -> bool:
        """Return True if the input decides what is looked up: an atom, a calendar's day, a part of a text or a repeat.

        No order of values tells the result of such a look-up.
        """
        return any(self.of(key) for part in walk(*terms) for key in _keys_of_lookup(part))

    def _of_predicate(self, key: str) -> Monotonicity:
        if key not in self._moved:
            return Monotonicity.CONSTANT
        if key not in self._known:
            self._known[key] = Monotonicity.ANY  # A predicate that depends on itself finds this.
            own = Monotonicity.LINEAR if key == self._key else Monotonicity.CONSTANT
            self._known[key] = max([own, *map(self.of, self._outcomes.get(key, ()))])
        return self._known[key]

    def _of_operation(self, operation: Operation) -> Monotonicity:
        of_arguments = [self.of(argument) for argument in operation.arguments]
        moving = [each for each in of_arguments if each != Monotonicity.CONSTANT]
        if not moving:
            return Monotonicity.CONSTANT
        # Apart from sums, an operation is followed only through a single argument that moves.
        followed = moving[0] if len(moving) == 1 else Monotonicity.ANY
        in_steps = max(followed, Monotonicity.MONOTONIC)
        by_months = operation.unit in ("month", "year")
        match operation.operator:
            case "plus" | "minus" | "greater" | "lesser" | "difference":
                return self.of_sum(operation.arguments)
            case "times":
                return followed
            case "divided by":
                return followed if of_arguments[0] else Monotonicity.ANY
            case "rounded up" | "rounded down" | "rounded nearest":
                return in_steps if of_arguments[0] else Monotonicity.ANY
            case "year" | "date":
                return in_steps
            case "measure":
                return self._by_months(in_steps) if by_months else self.of_sum(operation.arguments)
            case "after" | "before":
                _, of_moment = of_arguments
                if not of_moment or operation.unit in self._book.calendars:
                    return Monotonicity.ANY
                return self._by_months(in_steps) if by_months else followed
            case "power" | "month" | "time of day" | "now" | "today":
                return Monotonicity.ANY
            case _:
                assert_never(operation.operator)

    def _by_months(self, on_dates: Monotonicity) -> Monotonicity:
        """Classify month arithmetic. Dates keep their order, but near a month's end a later time can land earlier."""
        input_type = self._book.predicates[self._key].type
        return on_dates if input_type is not None and input_type.base == "date" else Monotonicity.ANY


def _keys_of_lookup(term: Term) -> Sequence[Expression]:
    """Return the values by which the term itself looks something up, if it does."""
    if isinstance(term, Read | Statement | Given):
        return term.arguments
    if isinstance(term, Comparison) and (term.calendar or term.operator in get_args(TextOperator)):
        return term.arguments
    return [term.amount] if isinstance(term, Aggregate) and term.operator == "different" else []
