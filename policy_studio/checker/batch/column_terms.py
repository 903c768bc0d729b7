"""Evaluating a term for every row of a page at once.

This has the cases of `kernel/evaluator.py`, less those that range over records. Each operation is the kernel's own,
behind a short cut from `ratios.py`. Every atom that is read has been worked out, so nothing is unexamined.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final, TypeVar, assert_never

from policy_studio.checker.batch import ratios, truth_columns
from policy_studio.checker.batch.columns import Column, each
from policy_studio.checker.batch.page import RecordPage
from policy_studio.checker.batch.ratios import Packed, packed, unpacked
from policy_studio.checker.batch.truth_columns import FAILS_BYTE, Truths, byte_of
from policy_studio.checker.kernel import arithmetic, dates, terms
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.kernel.terms import Condition, Expression, Predicate
from policy_studio.checker.kernel.truth import FAILS, Truth, as_value
from policy_studio.checker.kernel.values import Value

_Result = TypeVar("_Result")

_RANGES_OVER_RECORDS: Final = "a rule ranges over other records"


@dataclass(frozen=True, slots=True)
class ColumnEvaluator:
    """It evaluates the terms of one rule, or of one query."""

    page: RecordPage
    subject: Sequence[Expression]  # These arguments stand for the row's own record.
    known_of: Callable[[Predicate], Column]  # It gives what is known of a predicate, or refuses to.
    compared: dict[Condition, Truths]  # A page's evaluators share this, since a table's rows repeat their comparisons.

    def truths(self, condition: Condition) -> Truths:
        """Return the truth of the condition for each row."""
        match condition:
            case terms.Holds():
                return each(lambda proved: byte_of(proved.truth()), self._read(condition)).as_bytes()
            case terms.Not():
                return truth_columns.opposite(self.truths(condition.condition))
            case terms.AtLeast():
                parts = [self.truths(part) for part in condition.parts]
                return truth_columns.at_least(condition.count, parts, self.page.size)
            case terms.Comparison(operator="between", operands=(value, low, high)):
                halves = terms.Comparison(">=", (value, low)), terms.Comparison("<=", (value, high))
                return self.truths(terms.AtLeast(2, halves))
            case terms.Comparison():
                slowly = _on_packed(lambda operands: byte_of(arithmetic.compare(condition.operator, operands)))
                return self._test(condition, ratios.quick_comparison(condition.operator, slowly), condition.operands)
            case terms.InCalendar():
                is_in = partial(dates.is_in_calendar, self.page.evidence, condition.calendar)
                slowly = _on_packed(lambda operands: byte_of(is_in(*operands)))
                return self._test(condition, ratios.remembering(slowly), [condition.day])
            case terms.Some():
                raise Rejected(_RANGES_OVER_RECORDS)
            case _:
                assert_never(condition)

    def _test(self, condition: Condition, test: Callable[..., int], operands: Sequence[Expression]) -> Truths:
        # The operands are evaluated even if the result is at hand, since that confirms that this rule may read them.
        columns = [self.values(operand) for operand in operands]
        if condition not in self.compared:
            self.compared[condition] = each(test, *columns).as_bytes()
        return self.compared[condition]

    def values(self, expression: Expression, wanted: Truths | None = None) -> Column:
        """Return the column of the expression's `Packed` values. Any value will do for a row where `wanted` fails."""
        match expression:
            case terms.Variable():
                return Column.unshared(self.page.names)
            case terms.Constant():
                return Column.constant(packed(expression.value), self.page.size)
            case terms.Clock():
                return Column.constant(dates.clock_value(expression, self.page.now), self.page.size)
            case terms.Read():
                return self._read(expression)
            case terms.Operation():
                operator = arithmetic.OPERATIONS[expression.operator]
                slowly = _on_packed(lambda operands: packed(arithmetic.apply(operands, *operator)))
                columns = [self.values(operand, wanted) for operand in expression.operands]
                if expression.operator == "power":
                    base, exponent = columns
                    columns = [base, _only_where_wanted(exponent, wanted)]
                return each(ratios.quick_operation(expression.operator, slowly), *columns)
            case terms.Shift():
                slowly = _on_packed(lambda operands: dates.shift_value(expression, operands, self.page.counts_in_shift))
                amount, start = self.values(expression.amount, wanted), self.values(expression.start, wanted)
                return each(ratios.remembering(slowly), amount, _only_where_wanted(start, wanted))
            case terms.Measure():
                measure = partial(dates.measure, expression.unit)
                slowly = _on_packed(lambda operands: packed(arithmetic.apply(operands, measure)))
                start, end = self.values(expression.start, wanted), self.values(expression.end, wanted)
                return each(ratios.quick_measure(expression.unit, slowly), start, end)
            case terms.Aggregate():
                raise Rejected(_RANGES_OVER_RECORDS)
            case _:
                assert_never(expression)

    def _read(self, term: terms.Holds | terms.Read) -> Column:
        is_own = not term.arguments or term.arguments == tuple(self.subject)
        require(is_own, f"“{term.predicate}” is read of another record")
        return self.known_of(term.predicate)


def _on_packed(function: Callable[[list[Value]], _Result]) -> Callable[..., _Result]:
    """Return a function of values as columns hold them, from one of a list of values as the kernel takes them."""
    return lambda *values: function([as_value(unpacked(value)) for value in values])


def _only_where_wanted(column: Column, wanted: Truths | None) -> Column:
    """Return the column with none in the rows where the rule fails. A power or a shift of none takes no time."""
    if wanted is None or FAILS_BYTE not in wanted:
        return column

    def mask(truth: Truth, value: Packed) -> Packed:
        return None if truth is FAILS else value

    return each(mask, truth_columns.as_column(wanted), column)
