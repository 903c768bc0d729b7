"""Number texts, and encode the tests that look inside them.

To the solver a text is only its number. A test such as `contains` is an uninterpreted function that is right for the
texts that were met, and obeys some laws for all others. That allows all that real texts give, so what it rules out is
proved. For any other number a text is made up to suit the model, and the reasoner has the last word on it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Final, NamedTuple

import z3

from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    equal,
    identity,
    implies,
    is_fixed,
    negated,
    same_truth,
    to_z3,
)
from policy_studio.analysis.smt.side_constraints import Approximation, SideConstraints
from policy_studio.analysis.smt.solving import OutOfReach, SolverModel
from policy_studio.logic.lists import items_of, list_of
from policy_studio.logic.operators import TextOperator
from policy_studio.logic.values import Text, Type
from policy_studio.reasoner.semantics.arithmetic import compare
from policy_studio.reasoner.semantics.truth import HOLDS

_MOST_TABULATED: Final = 2_000  # With more pairs of texts than this, a test is put right only where a model uses it.
_UNSETTLED: Final = "it turns on what a text or a list contains"


class _Test(NamedTuple):
    operator: TextOperator
    text: Numeric
    sought: Numeric

    @property
    def holds(self) -> Formula:
        function = z3.Function(f"text {self.operator}", z3.IntSort(), z3.IntSort(), z3.BoolSort())
        return function(to_z3(self.text), to_z3(self.sought))


class Texts:
    """The texts of one world, and the tests that were made of those that are left to the solver."""

    def __init__(self, laws: SideConstraints) -> None:
        """The laws of the tests go into `laws`, which every question must assert."""
        self._laws = laws
        self._met: list[Text] = []
        self._numbers: dict[Text, int] = {}
        self._tests: dict[object, dict[object, _Test]] = defaultdict(dict)  # The outer key is the tested text.
        self._tabulated: set[_Test] = set()

    def number(self, text: str) -> int:
        if (key := Text(text)) not in self._numbers:
            self._numbers[key] = len(self._met)
            self._met.append(key)
        return self._numbers[key]

    def tested(
        self, operator: TextOperator, text: Numeric, sought: Numeric, reached: Formula, constraints: SideConstraints
    ) -> Formula:
        """Return the formula that says that the test holds. `reached` says that both of its sides are exact."""
        if reached is False:
            return False
        if self._is_met(text) and self._is_met(sought):
            return _passes(operator, self._met[text], self._met[sought])
        test = _Test(operator, text, sought)
        self._add(test)
        self._tabulate(test)

        def truth(text: int, sought: int) -> Formula:
            are_met = self._is_met(text) and self._is_met(sought)
            return not are_met or same_truth(test.holds, _passes(operator, self._met[text], self._met[sought]))

        constraints.approximations.append(Approximation(reached, (text, sought), truth, _UNSETTLED))
        return test.holds

    def has_an_item(self, items: Numeric, choices: Sequence[str], constraints: SideConstraints) -> Formula:
        """Return the formula that says that the list includes at least one of its choices."""
        numbers = [self.number(choice) for choice in choices]
        return any_of(*(self.tested("includes", items, number, True, constraints) for number in numbers))

    def is_one_of(self, text: Numeric, choices: Sequence[str]) -> Formula:
        return any_of(*(equal(text, self.number(choice)) for choice in choices))

    def formulas(self) -> Iterator[Formula]:
        """Yield the formula of each test that is left to the solver."""
        return (test.holds for own in self._tests.values() for test in own.values())

    def _is_met(self, number: Numeric) -> bool:
        return is_fixed(number) and 0 <= number < len(self._met)

    def _add(self, test: _Test) -> None:
        """Note the test, with the laws that tie it to the other tests of the same text."""
        others, key = self._tests[identity(test.text)], (test.operator, identity(test.sought))
        if key not in others and test.operator != "includes":
            self._laws.require(implies(equal(test.text, test.sought), test.holds))
            for other in others.values():
                if other.operator != "includes" and self._is_met(test.sought) and self._is_met(other.sought):
                    self._laws.require(self._law(test, other))
        others[key] = test

    def _law(self, one: _Test, other: _Test) -> Formula:
        """Return what holds between two tests that look for known texts in the same text."""
        implications = [
            implies(first.holds, second.holds)
            for first, second in ((one, other), (other, one))
            if second.operator in ("contains", first.operator)
            and _passes(second.operator, self._met[first.sought], self._met[second.sought])
        ]
        if not implications and one.operator == other.operator != "contains":
            return negated(all_of(one.holds, other.holds))  # A text has only one start, and one end.
        return all_of(*implications)

    def _tabulate(self, test: _Test) -> None:
        """Require the test's real result for each text that was met and that its sides could be."""
        texts, sought = ([side] if self._is_met(side) else range(len(self._met)) for side in (test.text, test.sought))
        if len(texts) * len(sought) <= _MOST_TABULATED:
            for pair in product(texts, sought):
                if (point := _Test(test.operator, *pair)) not in self._tabulated:
                    self._tabulated.add(point)
                    real = _passes(point.operator, self._met[point.text], self._met[point.sought])
                    self._laws.require(point.holds if real else negated(point.holds))

    def decoded(self, model: SolverModel, number: int, value_type: Type) -> Text:
        """Return the text or the list that has this number in the model."""
        if not value_type.is_list:
            return self._text(model, number, frozenset())
        if self._is_met(number):
            items = items_of(self._met[number])
        else:
            tests = (test for test in self._tests_of(model, number) if test.operator == "includes")
            sought = (int(model.number(test.sought)) for test in tests if model.holds(test.holds))
            items = [self._text(model, each, frozenset()) for each in sought] or [self._unlike_any(number)]
        if not items or (value_type.choices and not all(item in value_type.choices for item in items)):
            raise OutOfReach(_UNSETTLED)
        return list_of(items)

    def _tests_of(self, model: SolverModel, number: int) -> Iterator[_Test]:
        return (test for own in self._tests.values() for test in own.values() if model.number(test.text) == number)

    def _text(self, model: SolverModel, number: int, being_made: frozenset[int]) -> Text:
        """Return the text with this number, or make up one on which the tests come out as in the model."""
        if self._is_met(number):
            return self._met[number]
        results: list[tuple[TextOperator, Text, bool]] = []
        within = being_made | {number}
        for test in self._tests_of(model, number):
            if test.operator != "includes" and (sought := int(model.number(test.sought))) not in within:
                results.append((test.operator, self._text(model, sought, within), model.holds(test.holds)))

        def found(wanted: TextOperator) -> list[str]:
            return [text for operator, text, holds in results if holds and operator == wanted]

        start, end = (max(found(operator), key=len, default="") for operator in ("starts with", "ends with"))
        inside = [text for text in dict.fromkeys(found("contains")) if text not in start and text not in end]
        # The filler keeps the text apart from all others, but may itself have what the text must lack.
        plain = self._unlike_any(number)
        fillers = [plain, *(mark * (1 + _serial(number)) for mark in "x0#")]
        options = [Text(" ".join(filter(None, [start, *inside, filler, end]))) for filler in fillers]
        suited = (text for text in options if all(_passes(how, text, part) == holds for how, part, holds in results))
        return next(suited, options[0])

    def _unlike_any(self, number: int) -> Text:
        """Return a text for the number that differs from every text that was met."""
        text = Text(f"other {_serial(number)}")
        while text in self._numbers:
            text = Text(f"an{text}")
        return text


def _serial(number: int) -> int:
    """Return a count from 0 that no other whole number has."""
    return 2 * number if number >= 0 else -2 * number - 1


def _passes(operator: TextOperator, text: Text, sought: Text) -> bool:
    return compare(operator, (text, sought)) == HOLDS
