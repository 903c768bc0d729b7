"""Encode calculations and comparisons, both on exact values and on the bounds of unknown ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Final, Literal, TypeAlias, assert_never

import z3

from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    as_real,
    at_most,
    choose,
    divided,
    equal,
    floor,
    implies,
    is_fixed,
    is_whole,
    less,
    magnitude,
    minus,
    negated,
    plus,
    times,
)
from policy_studio.analysis.smt.side_constraints import Approximation, SideConstraints
from policy_studio.analysis.smt.values import (
    NO_END,
    NONE,
    Amount,
    End,
    SymbolicBounds,
    Truth,
    below,
    blank,
    chosen,
    chosen_end,
    looser,
    tighter,
    within,
)
from policy_studio.logic.operators import (
    ArithmeticOperator,
    ExtremeOperator,
    OrderOperator,
    RoundingOperator,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.semantics.arithmetic import calculate

BinaryOperator: TypeAlias = ArithmeticOperator | ExtremeOperator | RoundingOperator

ZERO: Final = End(True, 0)
_HIGHEST_WRITTEN_OUT: Final = 6  # A power with a fixed exponent up to this one is written out as a product.
_POWER: Final = z3.Function("power", z3.RealSort(), z3.RealSort(), z3.RealSort())
_TOO_LARGE: Final = z3.Function("too large", z3.RealSort(), z3.RealSort(), z3.BoolSort())


def lifted(arguments: Sequence[Amount], result: Amount, span: Callable[[], SymbolicBounds] = SymbolicBounds) -> Amount:
    """Lift an operation to arguments that may be unknown or none.

    `result` is its value on exact arguments, and `span` gives its bounds on the others.
    """
    all_exact = all_of(*(argument.exact for argument in arguments))
    if all_exact is True:
        return result
    if all(argument.decided is True for argument in arguments):
        return chosen(all_exact, result, NONE)
    maybe_none = any_of(*(argument.possibly_none for argument in arguments))
    open_result = chosen(any_of(*(argument.none for argument in arguments)), NONE, within(span(), maybe_none))
    return chosen(all_exact, result, open_result)


def calculated(
    operator: BinaryOperator, first: Amount, second: Amount, constraints: SideConstraints, *, timed: bool
) -> Amount:
    """Return the result of an arithmetic operator. `timed` says that the operands are times."""
    if operator == "power":
        return lifted((first, second), _power(first.at, second.at, all_of(first.exact, second.exact), constraints))
    exact, bounded = _forms_of(operator)
    # These are the only operators that can give bounds when neither operand has any.
    if operator == "times":
        makes_bounds = not any(_is_nonzero_constant(factor) for factor in (first, second))
    else:
        makes_bounds = operator in ("greater", "lesser", "difference")
    if first.unbounded and second.unbounded and (timed or not makes_bounds):
        return lifted((first, second), exact(first, second))
    exact_time = timed and any_of(first.exact, second.exact)  # An exact time gives no bounds.
    return lifted(
        (first, second),
        exact(first, second),
        lambda: chosen_span(exact_time, SymbolicBounds(), bounded(first.span, second.span)),
    )


def _is_nonzero_constant(amount: Amount) -> bool:
    return is_fixed(amount.at) and amount.at != 0 and amount.exact is True


def added(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    """Return the bounds of a sum."""

    def add(one: End, other: End) -> End:
        present = all_of(one.present, other.present)
        return NO_END if present is False else End(present, plus(one.at, other.at), any_of(one.strict, other.strict))

    return SymbolicBounds(add(first.low, second.low), add(first.high, second.high))


def greater(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    """Return the bounds of the greater of two values."""
    return SymbolicBounds(tighter(first.low, second.low, upper=False), looser(first.high, second.high, upper=True))


def lesser(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    """Return the bounds of the lesser of two values."""
    return SymbolicBounds(looser(first.low, second.low, upper=False), tighter(first.high, second.high, upper=True))


def chosen_span(condition: Formula, then: SymbolicBounds, otherwise: SymbolicBounds) -> SymbolicBounds:
    """Return the if-then-else of two spans."""
    return SymbolicBounds(
        chosen_end(condition, then.low, otherwise.low), chosen_end(condition, then.high, otherwise.high)
    )


def _point(span: SymbolicBounds) -> Formula:
    """Return the formula that says that the bounds meet in one value."""
    return within(span, False).exact


def _scaled(span: SymbolicBounds, scale: Callable[[Numeric], Numeric], factor: Numeric) -> SymbolicBounds:
    """Apply `scale` to both ends, and swap them where the factor is negative."""
    low, high = (end._replace(at=scale(end.at)) if end.present is not False else end for end in span)
    return chosen_span(less(factor, 0), SymbolicBounds(high, low), SymbolicBounds(low, high))


def _subtracted(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    return added(first, _scaled(second, partial(times, -1), -1))


def _multiplied(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    """Return the bounds of a product, which has some only where one factor is a single value."""

    def by(factor: Numeric, span: SymbolicBounds) -> SymbolicBounds:
        return chosen_span(equal(factor, 0), SymbolicBounds(ZERO, ZERO), _scaled(span, partial(times, factor), factor))

    by_second = chosen_span(_point(second), by(second.low.at, first), SymbolicBounds())
    return by_second if _point(second) is True else chosen_span(_point(first), by(first.low.at, second), by_second)


def _divided(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    divisor = second.low.at
    usable = all_of(_point(second), negated(equal(divisor, 0)))
    return chosen_span(usable, _scaled(first, lambda end: divided(end, divisor), divisor), SymbolicBounds())


def _apart(first: SymbolicBounds, second: SymbolicBounds) -> SymbolicBounds:
    """Return the bounds of the absolute difference."""
    return greater(greater(_subtracted(first, second), _subtracted(second, first)), SymbolicBounds(ZERO, ZERO))


def _ceiling(number: Numeric) -> Numeric:
    return times(-1, floor(times(-1, number)))


def _nearest(number: Numeric) -> Numeric:
    """Round to the nearest whole number, with halves going away from zero."""
    half = Fraction(1, 2)
    return choose(less(number, 0), _ceiling(minus(number, half)), floor(plus(number, half)))


_Exact = Callable[[Amount, Amount], Amount]
_Bounded = Callable[[SymbolicBounds, SymbolicBounds], SymbolicBounds]


def _rounding(to_whole: Callable[[Numeric], Numeric]) -> tuple[_Exact, _Bounded]:
    """Return the exact form and the bounded form of rounding to a multiple of a step."""

    def rounded(number: Numeric, step: Numeric) -> Numeric:
        return times(to_whole(divided(number, step)), step)

    def bounded(span: SymbolicBounds, steps: SymbolicBounds) -> SymbolicBounds:
        usable = all_of(_point(steps), less(0, steps.low.at))
        return SymbolicBounds(*(End(all_of(usable, end.present), rounded(end.at, steps.low.at)) for end in span))

    return (lambda number, step: Amount(less(0, step.at), rounded(number.at, step.at))), bounded


def _picked(second_wins: Formula, first: Amount, second: Amount) -> Amount:
    return Amount(True, choose(second_wins, second.at, first.at), choose(second_wins, second.offset, first.offset))


def _forms_of(operator: BinaryOperator) -> tuple[_Exact, _Bounded]:
    """Return the operator's form on exact values, and its form on bounds."""
    assert operator != "power", "A power needs side constraints, so `calculated` encodes it itself."
    match operator:
        case "plus":
            return lambda a, b: Amount(True, plus(a.at, b.at)), added
        case "minus":
            return lambda a, b: Amount(True, minus(a.at, b.at)), _subtracted
        case "times":
            return lambda a, b: Amount(True, times(a.at, b.at)), _multiplied
        case "divided by":
            return lambda a, b: Amount(negated(equal(b.at, 0)), divided(a.at, b.at)), _divided
        case "greater":
            return lambda a, b: _picked(less(a.at, b.at), a, b), greater
        case "lesser":
            return lambda a, b: _picked(less(b.at, a.at), a, b), lesser
        case "difference":
            return lambda a, b: Amount(True, magnitude(minus(a.at, b.at))), _apart
        case "rounded up":
            return _rounding(_ceiling)
        case "rounded down":
            return _rounding(floor)
        case "rounded nearest":
            return _rounding(_nearest)
        case _:
            assert_never(operator)


def _exact_power(base: Numeric, exponent: Numeric) -> Amount:
    result = calculate("power", (base, exponent))
    return blank(False) if isinstance(result, Unknown) else Amount(True, result)


def _power(base: Numeric, exponent: Numeric, reached: Formula, constraints: SideConstraints) -> Amount:
    """Return a power. `reached` says that its operands are exact, so that it is really calculated."""
    if is_fixed(base) and is_fixed(exponent):
        return _exact_power(base, exponent)
    defined = all_of(is_whole(exponent), negated(all_of(equal(base, 0), less(exponent, 0))))
    if is_fixed(exponent) and abs(exponent) <= _HIGHEST_WRITTEN_OUT:
        product = reduce(times, [base] * abs(int(exponent)), 1)
        return Amount(defined, product if exponent >= 0 else divided(1, product))
    # No solver decides powers, so this is an uninterpreted function with some of their laws.
    # The search refines it with the true value at each point that a model uses.
    result, too_large = _POWER(as_real(base), as_real(exponent)), _TOO_LARGE(as_real(base), as_real(exponent))
    rising, falling = less(0, exponent), less(exponent, 0)
    above_one, fraction = less(1, base), all_of(less(0, base), less(base, 1))
    laws = (
        implies(any_of(equal(exponent, 0), equal(base, 1)), equal(result, 1)),
        implies(equal(exponent, 1), equal(result, base)),
        implies(all_of(rising, equal(base, 0)), equal(result, 0)),
        implies(less(0, base), less(0, result)),
        implies(less(base, 0), negated(equal(result, 0))),
        implies(all_of(above_one, rising), at_most(base, result)),
        implies(all_of(above_one, falling), less(result, 1)),
        implies(all_of(fraction, rising), at_most(result, base)),
        implies(all_of(fraction, falling), less(1, result)),
    )
    constraints.require(implies(defined, all_of(*laws)))
    constraints.limit(all_of(reached, defined, too_large), "a power has over 30,000 digits")

    def truth(base: Numeric, exponent: Numeric) -> Formula:
        exact = _exact_power(base, exponent)
        return all_of(negated(too_large), equal(result, exact.at)) if exact.exact else too_large

    obstacle = "it turns on the exact value of a power"
    constraints.approximations.append(Approximation(all_of(reached, defined), (base, exponent), truth, obstacle))
    return Amount(all_of(defined, negated(too_large)), result)


def compared(operator: OrderOperator | Literal["between", "one of", "has"], arguments: Sequence[Amount]) -> Truth:
    """Return the truth of a comparison, whose first argument is the subject."""
    subject, *others = arguments
    if operator == "has":
        return Truth(negated(any_of(subject.none, subject.possibly_none)), subject.none)
    if operator == "between":
        low, high = _compared(">=", subject, others[0]), _compared("<=", subject, others[1])
        return Truth(all_of(low.holds, high.holds), any_of(low.fails, high.fails))
    if operator == "one of":
        options = [_compared("=", subject, option) for option in others]
        return Truth(any_of(*(option.holds for option in options)), all_of(*(option.fails for option in options)))
    return _compared(operator, subject, others[0])


def _compared(operator: OrderOperator, left: Amount, right: Amount) -> Truth:
    if operator == ">":
        return _compared("<", right, left)
    if operator == ">=":
        return _compared("<=", right, left)
    none, both_exact = any_of(left.none, right.none), all_of(left.exact, right.exact)
    if left.unbounded and right.unbounded:
        holds = {"=": equal, "<": less, "<=": at_most}[operator](left.at, right.at)
        return Truth(all_of(both_exact, holds), any_of(none, all_of(both_exact, negated(holds))))
    first, second = left.span, right.span
    if operator == "=":
        apart = any_of(below(first.high, second.low), below(second.high, first.low))
        return Truth(all_of(both_exact, equal(left.at, right.at)), any_of(none, apart))
    holds_if, fails_if = (below, _not_above) if operator == "<" else (_not_above, below)
    surely_something = negated(any_of(none, left.possibly_none, right.possibly_none))
    return Truth(
        all_of(surely_something, holds_if(first.high, second.low)), any_of(none, fails_if(second.high, first.low))
    )


def _not_above(high: End, low: End) -> Formula:
    return all_of(high.present, low.present, at_most(high.at, low.at))
