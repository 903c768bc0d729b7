"""What may be told to the person whom a decision is about: nothing that is a field of another record."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from fractions import Fraction

from policy_studio.analysis.advice.reach import Reach
from policy_studio.analysis.advice.situation import NO_OTHERS, Situation
from policy_studio.logic.records import Cell
from policy_studio.logic.terms import Constant, Read, Some, Statement, Term, Total, free_variables, walk
from policy_studio.logic.values import Value


class Discretion:
    def __init__(self, situation: Situation, asked: Cell, term: Term) -> None:
        self._situation = situation
        self.subject = situation.subject(asked)
        reach = Reach(situation, term)
        records = reach.records if reach.closed else ((k, n) for k in situation.book.kinds for n in situation.names(k))
        others = (fact for named in records if named != self.subject for fact in situation.facts_of(*named))
        in_the_open = [fact.outcome for fact in situation.facts_of(*self.subject)]
        parts = (part for rule in situation.book.rules for term in rule.terms for part in walk(term))
        in_the_open += [part.value for part in parts if isinstance(part, Constant)]
        self._open = {value for value in in_the_open if not isinstance(value, bool)}
        self._private = {fact.outcome for fact in others if not isinstance(fact.outcome, bool)} - self._open - {None}

    def is_own(self, cell: Cell) -> bool:
        return cell[0] != NO_OTHERS and bool(cell[1]) and self._situation.subject(cell) == self.subject

    def reads_only_own(self, term: Term) -> bool:
        """Whether it speaks of nothing but the subject, and of the policy's own figures."""
        if free_variables(term) or any(isinstance(part, Some | Total) for part in walk(term)):
            return False
        reads = (part for part in walk(term) if isinstance(part, Read | Statement) and part.arguments)
        return all(
            isinstance(first := read.arguments[0], Constant) and self.is_own((read.wording, (first.value,)))
            for read in reads
        )

    def may_show(self, value: Value) -> bool:
        """A computed figure can be another record's field, or the very next value to it."""
        return value in self._open or not any(_is_next_to(value, private) for private in self._private)


def _is_next_to(value: Value, other: Value) -> bool:
    if isinstance(value, int | Fraction) and isinstance(other, int | Fraction):
        step = 1 if isinstance(value, int) and isinstance(other, int) else Fraction(1, 100)
        return -step <= value - other <= step
    if isinstance(value, date) and isinstance(other, date):
        days = (one.date() if isinstance(one, datetime) else one for one in (value, other))
        return abs(next(days) - next(days)) <= timedelta(1)
    return value == other
