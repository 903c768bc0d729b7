"""Evaluating a condition or an expression from the steps that are cited, and from nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date, datetime
from functools import partial
from types import NoneType
from typing import Any, Final, TypeAlias

from policy_studio.checker.kernel import arithmetic
from policy_studio.checker.kernel.arithmetic import NO, YES
from policy_studio.checker.kernel.errors import Atom, Json
from policy_studio.checker.kernel.evidence import Constraint, Evidence
from policy_studio.checker.kernel.policy import LITERALS, Policy, predicates_read
from policy_studio.checker.kernel.values import ANYTHING, CLASH, Clash, Span, read_span, read_value

# With YES and NO, the bits of what is known of a statement: the closed world's NO, which is no side of a conflict.
CLOSED: Final = 4

# Stands for whatever records there are, where no selection says which. ANYTHING stands for one that was not given.
UNSEEN: Final = Span()

Bindings: TypeAlias = dict[str, Any]

# An undecided atom, with the outcome that a condition asks of it. None asks for a value, or for either outcome.
Need: TypeAlias = tuple[Atom | None, bool | None]
# What is needed is no atom: further records, whether a row is a record, the clock, or a year's listed days.
NOT_GIVEN: Final[Need] = None, None


def either_way(needs: list[Need]) -> list[Need]:
    return [(atom, None) for atom, _ in needs]


def flip(truth: int) -> int:
    return (0, NO, YES, YES | NO)[truth]


def conjuncts(condition: Json) -> Iterator[Json]:
    if condition[0] == "at least" and condition[1] == len(condition) - 2:
        for part in condition[2:]:
            yield from conjuncts(part)
    else:
        yield condition


def _variables(term: Json) -> Iterator[str]:
    if isinstance(term, list) and term[0] == "variable":
        yield term[1]
    elif isinstance(term, list):
        for part in term[1:]:
            yield from _variables(part)


class Conditions:
    def __init__(self, policy: Policy, evidence: Evidence, now: datetime | None, loop: str | None) -> None:
        self.policy, self.evidence, self.now, self.loop = policy, evidence, now, loop
        self.known: dict[Atom, Any] = {}
        self.exact: set[Atom] = set()  # atoms of which nothing more can be known
        self.settled: Callable[[Atom], dict[Atom, Any] | None] = lambda _: None  # the cited step that settles it
        self.swept: dict[Atom, dict[str, None]] = {}  # by pattern, the only records of which it could hold
        self.assumed: dict[Atom, int] = {}  # a closing set's default outcomes
        self.witnesses: dict[str, dict[str, None]] = {}  # by kind, each name once
        # What was left unexamined where it could matter. "Nothing more follows" needs this to stay empty.
        self.unexamined: list[Atom | str] = []
        self.undecided: list[Need] = []  # what the result turns on

    def read(self, atom: Atom, wanted: bool | None = None) -> Any:
        settled = self.settled(atom)
        known = (settled or self.known).get(atom, self.policy.blank(atom[0]))
        if not settled and atom not in self.exact:
            self.unexamined.append(atom)
        if isinstance(known, Span) or (self.policy.sort(atom[0]) == "yes/no" and known == 0):
            self.undecided.append((atom, wanted))
            if atom[0] in self.policy.value_loops and self.policy.loop(atom[0]) == self.loop:
                return self.policy.blank(atom[0])  # values that need one another pass on no bounds
        return known

    def truth(self, condition: Json, bindings: Bindings, negated: bool = False) -> int:
        """YES if the condition (or, if `negated`, its opposite) holds, NO if it fails."""
        start = len(self.undecided)
        form = condition[0]
        if form == "not":
            return self.truth(condition[1], bindings, not negated)
        if form == "at least":
            parts = condition[2:]
            needed = len(parts) + 1 - condition[1] if negated else condition[1]
            truth = self.tally((self.truth(part, bindings, negated) for part in parts), needed, len(parts) - needed + 1)
        elif form == "some":
            truths = (truth for _, truth in self.choices([condition[1]], condition[2], bindings, negated))
            truth = self.tally(truths, None, 1) if negated else self.tally(truths, 1, None)
        elif form == "holds":
            truth = self._statement(condition[1], [self.value(term, bindings) for term in condition[2:]], negated)
        else:
            truth = self._comparison(condition, bindings)
            truth = flip(truth) if negated else truth
        if truth:
            del self.undecided[start:]
        return truth

    def tally(self, truths: Iterator[int], to_hold: int | None, to_fail: int | None) -> int:
        """Kleene's logic, where None means all. Parts that settle it for good excuse the rest from examination."""
        start = before = len(self.unexamined)
        seen, sure = [], {YES: 0, NO: 0}
        for truth in truths:
            seen.append(truth)
            if truth in sure and len(self.unexamined) == before:
                sure[truth] += 1
                if sure[truth] == (to_hold if truth == YES else to_fail):
                    del self.unexamined[start:]
                    return truth
            before = len(self.unexamined)
        both = seen.count(YES | NO)
        holds = seen.count(YES) + both >= (len(seen) if to_hold is None else to_hold)
        fails = seen.count(NO) + both >= (len(seen) if to_fail is None else to_fail)
        return (YES if holds else 0) | (NO if fails else 0)

    def _statement(self, predicate: str, arguments: list[Any], negated: bool) -> int:
        truth = self._about_nothing(arguments)
        if truth is not None:
            return flip(truth) if negated else truth
        atom = predicate, tuple(arguments)
        bits = self.read(atom, not negated)
        truth = bits & (YES | NO) | (NO if bits & CLOSED else 0)
        # A closing set's assumption may make a premise fail. It never makes one hold.
        against = self.assumed.get(atom, 0) & (YES if negated else NO)
        return int(flip(truth) if negated else truth) | (NO if against else 0)

    @staticmethod
    def _about_nothing(arguments: list[Any]) -> int | None:
        sorts = set(map(type, arguments))
        return YES | NO if Clash in sorts else NO if NoneType in sorts else 0 if Span in sorts else None

    def _comparison(self, condition: Json, bindings: Bindings) -> int:
        if condition[0] != "calendar":
            return arithmetic.compare(condition[0], [self.value(term, bindings) for term in condition[1:]])
        moment = self.value(condition[2], bindings)
        if (truth := self._about_nothing([moment])) is not None:
            return truth
        counts = self._counts(condition[1], date(moment.year, moment.month, moment.day), passing=False)
        if counts is None:
            self.undecided.append(NOT_GIVEN)
            return 0
        return YES if counts else NO

    def _counts(self, calendar_name: str, day: date, *, passing: bool = True) -> bool | None:
        calendar = self.policy.written["calendars"][calendar_name]
        lists = [found for name in calendar["lists"] if (found := self.evidence.day_list(name))]
        if len(lists) < len(calendar["lists"]):
            self.unexamined.append(f"the days of “{calendar_name}”")
            return None
        excepted = day.weekday() in calendar["weekdays"] or any(day in days for days, _ in lists)
        if all(day.year in years for _, years in lists):
            return not excepted
        return False if excepted and not passing else None

    def choices(
        self,
        variables: Json,
        condition: Json,
        bindings: Bindings,
        negated: bool = False,
        *,
        certain: bool = True,
        listing: bool = False,
    ) -> Iterator[tuple[Bindings, int]]:
        """The condition's truth for each choice of records. One that may not exist is no witness.

        Unless the records are wanted for `listing`, those that a closing step has swept aside are skipped.
        """
        if not variables:
            truth = self.truth(condition, bindings, negated)
            if not certain:
                truth &= YES if negated else NO
                self.undecided += [] if truth else [NOT_GIVEN]
            yield bindings, truth
            return
        (variable, kind), rest = variables[0], variables[1:]
        selection = self.evidence.selected(kind, self._constraints(variable, condition, bindings))
        for part in conjuncts(condition) if self.swept and not listing else ():
            if (pattern := self.pattern(part, variable, bindings)) and pattern in self.swept:
                selection = {name: None for name in self.swept[pattern] if selection is None or name in selection}
        for name in self.witnesses.get(kind, ()) if selection is None else selection:
            sure = certain and self.evidence.certain(kind, name)
            for chosen, truth in self.choices(rest, condition, {**bindings, variable: name}, negated, certain=sure):
                if not self.evidence.present(kind, name) and not truth & (YES if negated else NO):
                    self.unexamined.append(f"the record of {name}")
                yield chosen, truth
        if selection is None:
            self.unexamined.append(f"which {kind} records there are")
            yield {**bindings, **{name: UNSEEN for name, _ in variables}}, 0
        elif not self.evidence.complete(kind):
            yield from self.choices(rest, condition, {**bindings, variable: ANYTHING}, negated, certain=False)

    @staticmethod
    def pattern(condition: Json, variable: str, bindings: Bindings) -> Atom | None:
        """The statement with None for the variable, if the variable stands in it once and the rest are names."""
        if condition[0] != "holds" or condition[2:].count(["variable", variable]) != 1:
            return None
        names = bindings | {variable: None}
        row = [
            names.get(t[1], UNSEEN) if t[0] == "variable" else t[1] if t[0] == "record" else UNSEEN
            for t in condition[2:]
        ]
        return (condition[1], tuple(row)) if sum(not isinstance(name, str) for name in row) == 1 else None

    def _constraints(self, variable: str, condition: Json, bindings: Bindings) -> frozenset[Constraint]:
        """What the condition asks of the record's inputs. It fails for any record that cannot meet these."""
        hole, marks = ["variable", variable], (len(self.unexamined), len(self.undecided))

        def at_hand(term: Json) -> Any:
            ready = set(_variables(term)) <= set(bindings) and all(map(self.policy.only_input, predicates_read(term)))
            return self.value(term, bindings) if ready else ANYTHING

        found: set[Constraint] = set()
        for form, *terms in conjuncts(condition):
            for one, other in (terms, terms[::-1]) if form == "=" else ():
                is_field = one[0] == "read" and one[2:] == [hole] and self.policy.only_input(one[1])
                if is_field and not isinstance(outcome := at_hand(other), Span):
                    found.add(((one[1], (None,)), outcome))
            relates = form == "holds" and self.policy.only_input(terms[0]) and len(terms) > 2 and terms.count(hole) == 1
            if relates and self._about_nothing([at_hand(term) for term in terms[1:] if term != hole]) is None:
                found.add(((terms[0], tuple(None if term == hole else at_hand(term) for term in terms[1:])), True))
        del self.unexamined[marks[0] :], self.undecided[marks[1] :]
        return frozenset(found)

    def value(self, expression: Json, bindings: Bindings) -> Any:
        if expression[0] == "variable":
            if bindings[expression[1]] is UNSEEN:
                self.unexamined.append("which records there are")
            return bindings[expression[1]]
        start = len(self.undecided)
        result = self._value(expression[0], expression[1:], bindings)
        if not isinstance(result, Span):
            del self.undecided[start:]
        return result

    def _value(self, form: str, terms: Json, bindings: Bindings) -> Any:
        if form == "read":
            return self._field(terms[0], terms[1:], bindings)
        if form == "none" or (form in LITERALS and isinstance(terms[0], str)):
            return read_value(terms[0], form) if terms else None
        if form in ("now", "today"):
            if self.now is None:
                self.undecided.append(NOT_GIVEN)
                return ANYTHING
            return self.now if form == "now" else self.now.date()
        if form == "over":
            return self.total(terms, bindings)[0]
        if form in arithmetic.OPERATIONS:
            return arithmetic.apply([self.value(term, bindings) for term in terms], *arithmetic.OPERATIONS[form])
        word, arguments = terms[0], [self.value(term, bindings) for term in terms[1:]]
        if form == "measure":
            return arithmetic.apply(arguments, partial(arithmetic.measure, word))
        shift = partial(arithmetic.shift, word)
        if calendar := self.policy.written["calendars"].get(word):
            shift = partial(arithmetic.walk_calendar, partial(self._counts, word))
        sign = {"after": 1, "before": -1}[form]
        result = arithmetic.apply(arguments, lambda amount, moment: shift(sign * amount, moment))
        from_unknowns = any(isinstance(argument, Span) for argument in arguments)
        if calendar and calendar["lists"] and isinstance(result, Span) and not from_unknowns:
            self.undecided.append(NOT_GIVEN)
        return result

    def _field(self, predicate: str, terms: Json, bindings: Bindings) -> Any:
        start = len(self.unexamined)
        arguments = [self.value(term, bindings) for term in terms]
        truth = self._about_nothing(arguments)
        if truth != 0:
            return self.read((predicate, tuple(arguments))) if truth is None else None if truth == NO else CLASH
        # A reference that is merely left out might lead to an unreadable atom, which has no bounds.
        missing = len(self.unexamined) == start and all(
            map(self.policy.only_input, predicates_read(["read", predicate, *terms]))
        )
        span = self.declared(predicate) if missing else self.policy.blank(predicate)
        return Span(span.low, span.high, span.or_none or any(getattr(a, "or_none", False) for a in arguments))

    def declared(self, predicate: str) -> Span:
        """What its declaration says of an input that is not given."""
        written = self.policy.predicates[predicate]
        span = read_span(written.get("range", {}) if self.policy.only_input(predicate) else {}, written["type"])
        return Span(span.low, span.high, "optional" in written)

    def total(self, terms: Json, bindings: Bindings) -> tuple[Any, dict[str, list[str]]]:
        """The result, and each record as in, out or undecided."""
        operator, member, condition, amount = terms
        members, start = [], len(self.undecided)
        account: dict[str, list[str]] = {"in": [], "out": [], "undecided": []}
        for chosen, truth in self.choices([member], condition, bindings, listing=True):
            unlisted = isinstance(chosen[member[0]], Span)
            if not unlisted:
                account["in" if truth & YES else "out" if truth else "undecided"].append(chosen[member[0]])
            if truth != NO:
                members.append((truth, self.value(amount, chosen), unlisted))
        self.undecided[start:] = either_way(self.undecided[start:])  # a member counts whether it goes in or out
        return arithmetic.aggregate(operator, members), account
