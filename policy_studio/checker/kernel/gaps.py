"""What an evaluation did not know. Every evaluation returns its gaps beside its result.

There are two kinds of gap, and the difference is what keeps "Unknown" honest:

- Something is *unexamined* if the cited steps are silent about it. It reads as unknown, which can never make a
  condition hold or fail wrongly. But the claim that nothing more follows may not rest on it, or a forger could have
  any answer be Unknown by not looking.
- A *need* is something undecided that the result turns on, whether or not it was examined. Contests and presumptions
  follow the needs to find out why a rule is undecided.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple, TypeVar

from policy_studio.checker.kernel.errors import Rejected, describe
from policy_studio.checker.kernel.terms import Atom

_Result = TypeVar("_Result")


class Need(NamedTuple):
    """An undecided atom, with the outcome that a condition asks of it. None asks for a value, or for either outcome."""

    atom: Atom | None
    outcome: bool | None = None


# What is needed is no atom: further records, whether a row or a cell counts, the clock, or a year's listed days.
NOT_GIVEN: Final = Need(None)


class Gaps(NamedTuple):
    unexamined: Atom | str | None = None  # Only the first is kept, since one is enough to reject.
    needs: tuple[Need, ...] = ()

    def without_needs(self) -> Gaps:
        """Return the gaps of a result that is decided, and so turns on nothing."""
        if not self.needs:
            return self
        return NO_GAPS if self.unexamined is None else Gaps(self.unexamined)


NO_GAPS: Final = Gaps()
LACKS_DATA: Final = Gaps(needs=(NOT_GIVEN,))


def both(one: Gaps, other: Gaps) -> Gaps:
    """Return the gaps of a result that rests on two others."""
    if other is NO_GAPS:
        return one
    if one is NO_GAPS:
        return other
    return Gaps(one.unexamined or other.unexamined, one.needs + other.needs)


def all_of(parts: Iterable[Gaps]) -> Gaps:
    """Return the gaps of a result that rests on many others, with each need once."""
    unexamined = None
    needs: list[Need] = []
    for part in parts:
        unexamined = unexamined or part.unexamined
        needs += part.needs
    if unexamined is None and not needs:
        return NO_GAPS
    return Gaps(unexamined, tuple(dict.fromkeys(needs)))


def either_way(needs: Iterable[Need]) -> tuple[Need, ...]:
    """Return the needs of something that matters whichever way it is decided."""
    return tuple(Need(need.atom) for need in needs)


def require_examined(atom: Atom, gaps: Gaps) -> None:
    """Reject a claim about all that follows for the atom, if it was reached without looking at something."""
    if gaps.unexamined is not None:
        raise Rejected(f"{describe(atom)} turns on {describe(gaps.unexamined)}, which is not examined")


def examined(atom: Atom, evaluation: tuple[_Result, Gaps]) -> _Result:
    """Return the result of an evaluation about the atom. Raise Rejected if it left anything unexamined."""
    result, gaps = evaluation
    require_examined(atom, gaps)
    return result
