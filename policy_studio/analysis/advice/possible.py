"""Limit the numbers that it makes sense to suggest for a field, where the policy declares no range for it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from policy_studio.analysis.advice.breakpoint_scan import ScanPiece
from policy_studio.analysis.advice.situation import Situation
from policy_studio.logic.records import Atom
from policy_studio.logic.terms import Comparison, Constant, Read, walk
from policy_studio.logic.values import Number, Value


class PossibleValues:
    """A number is not taken below zero, nor a percentage above 100%, unless it is there now or the policy says so.

    This limits only what is suggested. A claim about every possible value still covers the whole declared range.
    """

    def __init__(self, situation: Situation) -> None:
        self._situation = situation

    def limits(self, atom: Atom) -> tuple[Number | None, Number | None]:
        """Return the least and the greatest number to suggest, or None where there is no such limit."""
        predicate = self._situation.plan.predicates.get(atom[0])
        if not (predicate and predicate.type and predicate.type.base == "number"):
            return None, None
        known = [
            *self._situation.stated(atom),
            *(end[0] for end in (predicate.declared.low, predicate.declared.high) if end),
        ]
        numbers = [number for number in known if isinstance(number, int | Fraction)]
        # A rule that tests for “less than $0” expects such a value, so one step past its figure is allowed.
        step, compared = 1 if predicate.type.whole else Fraction(1, 100), self._compared_figures[atom[0]]
        low = min([0, *(figure - step for figure in compared if figure <= 0)])
        high = max([1, *(figure + step for figure in compared if figure >= 1)])
        return (
            None if any(number < 0 for number in numbers) else low,
            None if any(number > 1 for number in numbers) or not predicate.type.percent else high,
        )

    def allows(self, atom: Atom, value: Value) -> bool:
        if not isinstance(value, int | Fraction):
            return True
        low, high = self.limits(atom)
        return (low is None or low <= value) and (high is None or value <= high)

    def trimmed(self, atom: Atom, piece: ScanPiece) -> ScanPiece:
        """Return the piece with any impossible end of its range moved to the last possible value."""
        span, (low, high) = piece.span, self.limits(atom)
        if span and span.low and not self.allows(atom, span.low[0]):
            span = replace(span, low=(low, 0))
        if span and span.high and not self.allows(atom, span.high[0]):
            span = replace(span, high=(high, 0))
        return piece._replace(span=span)

    @cached_property
    def _compared_figures(self) -> dict[str, list[Number]]:
        """The figures that the policy's rules compare each field itself with, by field."""
        figures: dict[str, list[Number]] = defaultdict(list)
        for part in walk(*(term for rule in self._situation.book.rules for term in rule.terms)):
            if isinstance(part, Comparison):
                values = [side.value for side in part.arguments if isinstance(side, Constant)]
                for field in (side.predicate for side in part.arguments if isinstance(side, Read)):
                    figures[field] += [value for value in values if isinstance(value, int | Fraction)]
        return figures
