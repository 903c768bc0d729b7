"""Represent what is known of a condition or a value as formulas. This is the counterpart of `logic.values`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Final, NamedTuple

from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    choose,
    either,
    equal,
    implies,
    less,
    negated,
    same_truth,
)


class Truth(NamedTuple):
    """When a condition holds and when it fails. Where it does neither, it is undecided."""

    holds: Formula
    fails: Formula

    @property
    def swapped(self) -> Truth:
        return Truth(self.fails, self.holds)

    @property
    def undecided(self) -> Formula:
        return negated(any_of(*self))


class End(NamedTuple):
    """A lower or an upper bound."""

    present: Formula
    at: Numeric = 0
    strict: Formula = False


NO_END: Final = End(False)


class Amount(NamedTuple):
    """A value of any type. Dates are day numbers, times microseconds, and texts and records are numbered."""

    exact: Formula
    at: Numeric = 0
    offset: Numeric = 0  # Only a time has one.
    none: Formula = False
    # The rest means something only where it is neither exact nor none.
    maybe_none: Formula = False
    low: End = NO_END
    high: End = NO_END

    @property
    def decided(self) -> Formula:
        return any_of(self.exact, self.none)

    @property
    def unknown(self) -> Formula:
        return negated(self.decided)

    @property
    def possibly_none(self) -> Formula:
        """The formula that says that the value is unknown, and may be none."""
        return False if self.maybe_none is False else all_of(self.unknown, self.maybe_none)

    @property
    def unbounded(self) -> bool:
        return self.low.present is False and self.high.present is False

    @property
    def span(self) -> SymbolicBounds:
        """The bounds of the value, if it is not none. Those of an exact value meet."""
        exactly = End(True, self.at)
        return SymbolicBounds(chosen_end(self.exact, exactly, self.low), chosen_end(self.exact, exactly, self.high))


class SymbolicBounds(NamedTuple):
    """A lower and an upper bound, either of which may be absent."""

    low: End = NO_END
    high: End = NO_END


NONE: Final = Amount(False, none=True)


def exactly(at: Numeric, offset: Numeric = 0) -> Amount:
    return Amount(True, at, offset)


def blank(maybe_none: Formula) -> Amount:
    """Return an unknown value without bounds."""
    return Amount(False, maybe_none=maybe_none)


def chosen_end(condition: Formula, then: End, otherwise: End) -> End:
    """Return the if-then-else of two bounds."""
    if then.present is False:
        return otherwise._replace(present=all_of(negated(condition), otherwise.present))
    if otherwise.present is False:
        return then._replace(present=all_of(condition, then.present))
    return End(
        either(condition, then.present, otherwise.present),
        choose(condition, then.at, otherwise.at),
        either(condition, then.strict, otherwise.strict),
    )


def chosen(condition: Formula, then: Amount, otherwise: Amount) -> Amount:
    """Return the if-then-else of two values."""
    if isinstance(condition, bool):
        return then if condition else otherwise
    # A figure that can never be read is left out.
    if then.exact is False:
        figures: Formula = False
    elif otherwise.exact is False:
        figures = True
    else:
        figures = condition
    return Amount(
        either(condition, then.exact, otherwise.exact),
        choose(figures, then.at, otherwise.at),
        choose(figures, then.offset, otherwise.offset),
        either(condition, then.none, otherwise.none),
        either(condition, then.maybe_none, otherwise.maybe_none),
        chosen_end(condition, then.low, otherwise.low),
        chosen_end(condition, then.high, otherwise.high),
    )


def below(high: End, low: End) -> Formula:
    """Return the formula that says that everything up to `high` is less than everything from `low`."""
    if high.present is False or low.present is False:
        return False
    strict = any_of(high.strict, low.strict)
    touching = False if strict is False else all_of(strict, equal(high.at, low.at))
    return all_of(high.present, low.present, any_of(less(high.at, low.at), touching))


def _further_in(first: End, second: End, *, upper: bool) -> Formula:
    """Return the formula that says that the first bound is the tighter one."""
    beyond = less(first.at, second.at) if upper else less(second.at, first.at)
    return beyond if first.strict is False else any_of(beyond, all_of(first.strict, equal(first.at, second.at)))


def tighter(first: End, second: End, *, upper: bool) -> End:
    """Return the bound that follows if both bounds hold."""
    if first.present is False or second.present is False:
        return second if first.present is False else first
    wins = all_of(first.present, implies(second.present, _further_in(first, second, upper=upper)))
    return chosen_end(wins, first, second)


def looser(first: End, second: End, *, upper: bool) -> End:
    """Return the bound that follows if either bound holds."""
    if (present := all_of(first.present, second.present)) is False:
        return NO_END
    return chosen_end(_further_in(first, second, upper=upper), second, first)._replace(present=present)


def within(span: SymbolicBounds, maybe_none: Formula) -> Amount:
    """Return an unknown value within the bounds. It is exact if they meet and it cannot be none."""
    low, high = span
    if low.present is False or high.present is False:
        return Amount(False, maybe_none=maybe_none, low=low, high=high)
    meet = all_of(low.present, high.present, equal(low.at, high.at), negated(any_of(low.strict, high.strict)))
    return Amount(all_of(meet, negated(maybe_none)), low.at, 0, False, maybe_none, low, high)


def agree(first: Amount, second: Amount) -> Formula:
    """Return the formula that says that both values are known, and are the same."""
    same = all_of(first.exact, second.exact, equal(first.at, second.at), equal(first.offset, second.offset))
    return any_of(same, all_of(first.none, second.none))


def indistinguishable(first: Amount, second: Amount) -> Formula:
    """Return the formula that says that no rule could tell the values apart, even by their bounds."""

    def same_end(one: End, other: End) -> Formula:
        same = all_of(equal(one.at, other.at), same_truth(one.strict, other.strict))
        return all_of(same_truth(one.present, other.present), implies(one.present, same))

    same_none = same_truth(first.maybe_none, second.maybe_none)
    open_alike = all_of(same_none, same_end(first.low, second.low), same_end(first.high, second.high))
    return any_of(agree(first, second), all_of(first.unknown, second.unknown, open_alike))


def combined(outcomes: Sequence[tuple[Formula, Amount]], optional: bool) -> tuple[Amount, Formula]:
    """Return what is known of a value from the outcomes that apply, and the formula that says that they clash."""
    outcomes = [(applies, outcome) for applies, outcome in outcomes if applies is not False]
    exact = [(all_of(applies, outcome.exact), outcome) for applies, outcome in outcomes if outcome.exact is not False]
    first = exact[-1][1] if exact else NONE
    at, offset = first.at, first.offset
    for applies, outcome in reversed(exact[:-1]):
        at, offset = choose(applies, outcome.at, at), choose(applies, outcome.offset, offset)
    any_exact = any_of(*(applies for applies, _ in exact))
    differ = [all_of(applies, negated(all_of(equal(o.at, at), equal(o.offset, offset)))) for applies, o in exact[1:]]

    bounded = [(all_of(applies, outcome.unknown), outcome) for applies, outcome in outcomes if not outcome.unbounded]
    lows = [chosen_end(applies, outcome.low, NO_END) for applies, outcome in bounded]
    highs = [chosen_end(applies, outcome.high, NO_END) for applies, outcome in bounded]
    low = reduce(lambda one, other: tighter(one, other, upper=False), lows, NO_END)
    high = reduce(lambda one, other: tighter(one, other, upper=True), highs, NO_END)
    outside = any_of(below(End(any_exact, at), low), below(high, End(any_exact, at)))

    allows_none = optional and all_of(*(implies(applies, any_of(o.none, o.possibly_none)) for applies, o in outcomes))
    only_none = any_of(below(high, low), *(all_of(applies, outcome.none) for applies, outcome in outcomes))
    clash = any_of(*differ, outside, all_of(only_none, negated(allows_none)))
    known = chosen(
        any_exact, exactly(at, offset), chosen(only_none, NONE, within(SymbolicBounds(low, high), allows_none))
    )
    return known, clash
