"""Evaluating a term for every row of a frame at once.

This has the cases of `kernel/evaluator.py`. Each operation is the kernel's own, behind a short cut from `ratios.py`.
What atoms and binders come to is left to the subclasses in `joins/` and `rules/`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Final, Generic, TypeAlias, TypeVar, assert_never

from policy_studio.checker.batch.frames import ratios, truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each
from policy_studio.checker.batch.frames.packed import ERASED, Inexact, Packed, causes_of, is_exact, packed, unpacked
from policy_studio.checker.batch.frames.records import Records
from policy_studio.checker.batch.frames.truths import FAILS, HIDDEN, HOLDS, UNEXAMINED, WAITS, Truths
from policy_studio.checker.kernel import arithmetic, dates, terms
from policy_studio.checker.kernel.connectives import truth_about_inexact
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.terms import Condition, Expression, Term
from policy_studio.checker.kernel.truth import UNDECIDED, Truth
from policy_studio.checker.kernel.values import ANYTHING, Unknown, Value, may_be_none

_Result = TypeVar("_Result")
# These are the terms that are a function of their operands alone.
_Computed: TypeAlias = terms.Comparison | terms.InCalendar | terms.Given | terms.Operation | terms.Shift | terms.Measure

# In a smaller frame, to look up an earlier result takes longer than to work it out.
_FEWEST_ROWS_TO_KEEP: Final = 64


class PerTerm(Generic[_Result]):
    """A function of a term, with its results kept by the term's identity. To hash a term means walking all of it."""

    def __init__(self, function: Callable[..., _Result]) -> None:
        self._function = function
        self._results: dict[int, tuple[Term, _Result]] = {}  # Each term is kept too, so that its id is not reused.

    def __call__(self, term: Term) -> _Result:
        if id(term) not in self._results:
            self._results[id(term)] = term, self._function(term)
        return self._results[id(term)][1]


class FrameEvaluator(ABC):
    """It gives the truths of a condition, or the `Packed` values of an expression, for the rows of a frame."""

    def __init__(self, policy: Policy, records: Records) -> None:
        self.policy = policy
        self.records = records
        self.free_variables = PerTerm(terms.free_variables)
        self.predicates_read = PerTerm(terms.predicates_read)
        self._function_of = PerTerm(self._make_function)

    @abstractmethod
    def atoms(self, term: terms.Holds | terms.Read, frame: Frame, negated: bool = False) -> Column:
        """Return the truth byte or the value of the atom that the term reads in each row, with its marks."""

    @abstractmethod
    def _some(self, term: terms.Some, frame: Frame, negated: bool) -> Truths: ...

    @abstractmethod
    def _aggregate(self, term: terms.Aggregate, frame: Frame) -> Column: ...

    def truths(self, condition: Condition, frame: Frame, negated: bool = False) -> Truths:
        """Return the condition's own truths. `negated` says that it stands under "not", which matters in a loop."""
        if not frame.size:
            return b""
        if narrowed := self._narrowed(condition, frame):
            smaller, codes = narrowed
            return Column(self.truths(condition, smaller, negated), codes).as_bytes()
        match condition:
            case terms.Holds():
                return self.atoms(condition, frame, negated).as_bytes().translate(truths.TIDY)
            case terms.Comparison() | terms.InCalendar() | terms.Given():
                return self._computed(condition, frame).as_bytes()
            case terms.AtLeast():
                parts = [self.truths(part, frame, negated) for part in condition.parts]
                return truths.at_least(condition.count, parts, frame.size)
            case terms.Not():
                return self.truths(condition.condition, frame, not negated).translate(truths.OPPOSITE)
            case terms.Some():
                return self._some(condition, frame, negated)
            case _:
                assert_never(condition)

    def all_hold(self, conditions: Sequence[Condition], frame: Frame) -> Truths:
        """Return the truths of the conjunction."""
        return truths.all_of([self.truths(condition, frame) for condition in conditions], frame.size)

    def values(self, expression: Expression, frame: Frame) -> Column:
        if not frame.size:
            return Column.unshared([])
        match expression:
            case terms.Variable():
                return frame.columns[expression.name]
            case terms.Constant():
                return Column.constant(packed(expression.value), frame.size)
            case terms.Clock():
                return Column.constant(packed(dates.clock_value(expression, self.records.now), WAITS), frame.size)
        if narrowed := self._narrowed(expression, frame):
            smaller, codes = narrowed
            return self.values(expression, smaller).take(codes)
        match expression:
            case terms.Read():
                return self.atoms(expression, frame)
            case terms.Operation() | terms.Shift() | terms.Measure():
                return self._computed(expression, frame)
            case terms.Aggregate():
                return self._aggregate(expression, frame)
            case _:
                assert_never(expression)

    def _narrowed(self, term: Term, frame: Frame) -> tuple[Frame, Sequence[int]] | None:
        """Return a smaller frame that has all the cases of the term, with each row's place in it, if there is one."""
        free = self.free_variables(term)
        if frame.size == 1 or len(free) > 1:
            return None
        for variable in free:
            values, codes = frame.columns[variable]
            return (Frame.over(variable, values), codes) if len(values) < frame.size else None
        return Frame(1, {}), bytes(frame.size)

    def _computed(self, term: _Computed, frame: Frame) -> Column:
        is_kept = frame.size >= _FEWEST_ROWS_TO_KEEP
        if is_kept and term in frame.results:
            return frame.results[term]
        result = each(self._function_of(term), *[self.values(operand, frame) for operand in _operands(term)])
        if is_kept:
            frame.results[term] = result
        return result

    # One row

    def _make_function(self, term: _Computed) -> Callable[..., object]:
        """Return the function that gives the term's truth byte or value from its operands' values."""
        match term:
            case terms.Comparison():
                compare = partial(arithmetic.compare, term.operator)
                return ratios.quick_comparison(term.operator, lambda *it: _truth(compare(_unpacked(it)), causes_of(it)))
            case terms.Operation():
                return ratios.quick_operation(term.operator, partial(_applied, arithmetic.OPERATIONS[term.operator]))
            case terms.Measure():
                measure = arithmetic.Operator(partial(dates.measure, term.unit))
                return ratios.quick_measure(term.unit, partial(_applied, measure))
            case terms.Shift():
                return ratios.remembering(partial(self._shifted, term))
            case terms.InCalendar():
                return ratios.remembering(partial(self._in_calendar, term.calendar))
            case terms.Given():
                return partial(self._given, term.predicate)
            case _:
                assert_never(term)

    def _shifted(self, shift: terms.Shift, *operands: Packed) -> Packed:
        try:
            value = dates.shift_value(shift, _unpacked(operands), self.records.counts_in_shift)
        except dates.DaysNotShown:
            if self.records.after_erasure:
                return ERASED
            raise
        lacks_year = isinstance(shift.unit, terms.Calendar) and shift.unit.lists and all(map(is_exact, operands))
        return packed(value, WAITS if lacks_year else causes_of(operands))

    def _in_calendar(self, calendar: terms.Calendar, day: Packed) -> int:
        try:
            truth = dates.is_in_calendar(self.records.days, calendar, unpacked(day))
        except dates.DaysNotShown:
            if self.records.after_erasure:
                return UNEXAMINED
            raise
        return _truth(truth, WAITS if is_exact(day) else causes_of([day]))

    def _given(self, predicate: terms.Predicate, *arguments: Packed) -> int:
        if not all(map(is_exact, arguments)):
            return _truth(truth_about_inexact(_unpacked(arguments)) or UNDECIDED, causes_of(arguments))
        places = list(zip(predicate.argument_kinds, arguments, strict=True))
        if any(self.records.is_erased(kind, name) for kind, name in places):
            return UNEXAMINED
        tables = [(self.records.table(kind), name) for kind, name in places if kind != terms.DATE]
        is_certain = all(table.existence[table.rows[name]] == HOLDS for table, name in tables)
        written, is_unreadable = self.records.facts_of(predicate, arguments)
        if is_certain and any(cell is not None for cell in written):
            return HOLDS
        if is_unreadable:
            return WAITS | HIDDEN
        return FAILS if is_certain else WAITS

    def about_no_atom(self, term: terms.Holds | terms.Read, arguments: Sequence[Packed]) -> int | Packed:
        """Return the truth byte or the value of a term that has an argument which is none, unknown or erased."""
        causes = causes_of(arguments)
        for kind, argument in zip(term.predicate.argument_kinds, arguments, strict=True):
            if is_exact(argument) and self.records.is_erased(kind, argument):
                causes |= UNEXAMINED
        if causes & UNEXAMINED:
            return UNEXAMINED if isinstance(term, terms.Holds) else ERASED
        if isinstance(term, terms.Holds):
            return FAILS if None in arguments else causes
        if None in arguments:
            return None
        is_not_given = all(map(self.policy.is_pure_input, self.predicates_read(term)))
        bounds = term.predicate.declared_range if is_not_given else ANYTHING
        or_none = term.predicate.is_optional or any(map(may_be_none, _unpacked(arguments)))
        return Inexact(Unknown(bounds.low, bounds.high, or_none), causes)


def _operands(term: _Computed) -> Sequence[Expression]:
    match term:
        case terms.Comparison() | terms.Operation():
            return term.operands
        case terms.Shift():
            return term.amount, term.start
        case terms.Measure():
            return term.start, term.end
        case terms.InCalendar():
            return (term.day,)
        case terms.Given():
            return term.arguments
        case _:
            assert_never(term)


def _unpacked(values: Sequence[Packed]) -> list[Value]:
    return list(map(unpacked, values))


def _applied(operator: arithmetic.Operator, *operands: Packed) -> Packed:
    return packed(arithmetic.apply(_unpacked(operands), *operator), causes_of(operands))


def _truth(truth: Truth, causes: int) -> int:
    """Return the byte of a test whose operands had these causes. What turns on an erased operand is not decided."""
    return UNEXAMINED if causes & UNEXAMINED else truths.byte_of(truth) or causes
