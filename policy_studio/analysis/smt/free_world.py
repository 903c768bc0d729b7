"""The free world, which is every case at once: the number of records and all inputs are left to the solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count, product
from typing import Any

from policy_studio.analysis.smt import inputs
from policy_studio.analysis.smt.calendars import AnyDays, Days
from policy_studio.analysis.smt.dates import is_a_day
from policy_studio.analysis.smt.domains import Domain
from policy_studio.analysis.smt.formulas import (
    Formula,
    all_of,
    any_of,
    at_most,
    equal,
    implies,
    is_fixed,
    less,
    negated,
    same_truth,
)
from policy_studio.analysis.smt.inputs import free_figure, free_truth, free_value, preferences_for
from policy_studio.analysis.smt.side_constraints import SideConstraints
from policy_studio.analysis.smt.solving import Deadline, OutOfReach, Preference
from policy_studio.analysis.smt.values import Amount
from policy_studio.analysis.smt.world import Arguments, CandidateRecord, FreeInput, GuardedOutcome, World
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import Predicate, Rulebook
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import TIME, Type

CLOCK = Predicate("now", (), (), type=TIME)


class FreeWorld(World):
    """All the cases of a domain. They are fully known, but that the inputs in `blanks` may go unstated."""

    def __init__(self, domain: Domain, size: int | None, deadline: Deadline, *, blanks: Collection[str] = ()) -> None:
        """Allow up to `size` records of each kind beside those that the policy names, or any number for None."""
        super().__init__(domain.names, deadline)
        self.domain = domain
        self.size = size
        self._blanks = blanks
        self.counts = {kind: free_figure(f"number of {kind}", Type("number", whole=True)).at for kind in domain.kinds}
        self._facts: dict[tuple[int, str], list[Fact]] = defaultdict(list)
        for book in domain.books:
            for fact in {fact[:3]: fact for fact in book.facts}.values():
                self._facts[id(book), fact.predicate].append(fact)
        for kind, number in self.counts.items():
            named = len(self.names[kind])
            self.current.require(at_most(named, number), size is None or at_most(number, named + size))
        for predicate in domain.inputs.values():
            if predicate.type and predicate.type.base == "record" and not predicate.optional:
                # A required reference needs a record to point at.
                holders, targets = self.counts[predicate.argument_kinds[0]], self.counts[predicate.type.unit]
                self.current.require(implies(less(0, holders), less(0, targets)))

    def records(self, kind: str) -> Sequence[CandidateRecord]:
        assert self.size is not None
        return [
            CandidateRecord(number, self.exists([kind], (number,)))
            for number in range(len(self.names[kind]) + self.size)
        ]

    def exists(self, kinds: Sequence[str], arguments: Arguments) -> Formula:
        def one(kind: str, number: Any) -> Formula:
            if kind == DATE_KIND:
                return is_a_day(number)
            named = is_fixed(number) and 0 <= number < len(self.names[kind])
            return named or all_of(at_most(0, number), less(number, self.counts[kind]))

        return all_of(*map(one, kinds, arguments))

    def subjects(self, kinds: Sequence[str]) -> Iterator[Arguments]:
        """Yield the arguments that a question could be about.

        Records without names are interchangeable, so the first few will do.
        """
        options: list[Sequence[Any]] = []
        for place, kind in enumerate(kinds):
            earlier = kinds[:place].count(kind)
            choices = 0 if kind == DATE_KIND else len(self.names[kind]) + min(earlier + 1, self.size or 2)
            if choices == 1 or (choices and self.size is not None):
                options.append(range(choices))
            else:
                options.append([free_figure(f"subject {kind} {earlier}", argument_type(kind)).at])
        return product(*options)

    def complete(self, book: Rulebook, kind: str) -> bool:
        return kind not in book.open_kinds

    def may_lack_facts(self, book: Rulebook) -> bool:
        return bool(self._blanks or book.open_kinds)

    def clock(self) -> Amount:
        now = free_figure(CLOCK.key, TIME)
        self.current.require(self.is_value(now, TIME))
        self.current.inputs.append(FreeInput(CLOCK, (), GuardedOutcome(True, now)))
        return now

    def days(self, book: Rulebook, calendar: str) -> Days:
        lists: dict[str, Any] = dict(book.days)
        if self.size is None and lists.keys() & book.calendars[calendar].lists:
            return AnyDays(book.calendars[calendar], lists, book.recurring_days)
        lists |= {name: {day} for name, day in self.domain.added_days.items()}
        return Days(book.calendars[calendar], lists, book.recurring_days)

    # Facts

    def facts(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> list[GuardedOutcome]:
        found = self._policy_facts(book, predicate, arguments)
        if self.domain.reads(book, predicate.key) and (fact := self._case_fact(predicate.key, arguments)):
            self.current.inputs.append(fact)
            found.append(fact.fact)
        return [fact for fact in found if fact.stated is not False]

    def fills_in(self, predicate: Predicate, arguments: Arguments) -> GuardedOutcome | None:
        fact = self._case_fact(predicate.key, arguments) if predicate.key in self.domain.optional_facts else None
        return fact.fact if fact else None

    def _policy_facts(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> list[GuardedOutcome]:
        found = []
        for fact in self._facts[id(book), predicate.key]:
            if (about_it := self.is_about(predicate, fact.arguments, arguments)) is not False:
                found.append(
                    GuardedOutcome(
                        about_it, self.encoded(fact.outcome, predicate.type) if predicate.type else fact.outcome
                    )
                )
        return found

    def _case_fact(self, key: str, arguments: Arguments) -> FreeInput | None:
        """Return the fact that a case may state of the atom. A case says nothing of what every version states."""
        domain = self.domain
        if (predicate := domain.inputs.get(key) or domain.optional_facts.get(key)) is None:
            return None
        if key in domain.incompatible:
            raise OutOfReach(f"no value of “{key}” suits both versions")
        versions = [self._policy_facts(book, predicate, arguments) for book in domain.books if domain.reads(book, key)]
        stated = negated(all_of(*(any_of(*(fact.stated for fact in facts)) for facts in versions)))
        # In an optional field a blank is none.
        if key in domain.optional_facts or (key in self._blanks and not predicate.optional):
            stated = all_of(stated, free_truth(f"stated {key}", arguments))
        if predicate.type is None:
            return FreeInput(predicate, arguments, GuardedOutcome(stated, free_truth(key, arguments)))
        amount = free_value(key, predicate.type, predicate.optional, arguments)
        self.current.require(self.accepted(amount, predicate))
        if predicate.type.base == "record":
            refers = all_of(self.exists(predicate.argument_kinds, arguments), amount.exact)
            self.current.require(implies(refers, self.exists([predicate.type.unit], (amount.at,))))
        return FreeInput(predicate, arguments, GuardedOutcome(stated, amount))

    # Cases

    def unnamed(self, kinds: Sequence[str], arguments: Arguments) -> Formula:
        """Return the formula that says that the policy names none of these records, which makes a better example."""
        return all_of(
            *(at_most(len(self.names.get(kind, ())), number) for kind, number in zip(kinds, arguments, strict=True))
        )

    def preferences(self, constraints: SideConstraints) -> Iterator[Preference]:
        """Yield the preferences that make a case easy to read: few records, no blanks, and typical or round values."""
        for kind, number in self.counts.items():
            named = len(self.names[kind])
            yield Preference(inputs.WRITABLE, at_most(number, named + inputs.MOST_RECORDS))
            yield from (
                Preference(inputs.FEW_RECORDS + 1 / (2 + most), at_most(number, named + most)) for most in range(6)
            )
        for predicate, _, (stated, outcome) in constraints.inputs:
            typical = self.domain.typical.get(predicate.key)
            if predicate.key in self._blanks:
                yield Preference(inputs.SENSIBLE, stated)
            if predicate.key in self.domain.optional_facts:
                yield Preference(inputs.SENSIBLE, negated(stated))
            elif predicate.type is None:
                yield Preference(inputs.TYPICAL, same_truth(outcome, bool(typical)))
            else:
                yield from preferences_for(outcome, predicate.type)
                if typical is not None:
                    yield Preference(inputs.TYPICAL, equal(outcome.at, self.encoded(typical, predicate.type).at))
                elif predicate.type.base == "text" and not predicate.type.choices:
                    yield Preference(inputs.ROUND, equal(outcome.at, -1))
        yield from (Preference(inputs.ROUND, negated(test)) for test in self.texts.formulas())

    def name(self, kind: str, number: int) -> str:
        """Return the record's name in the policy, or make up one such as `Claim1` that clashes with no other."""
        named = self.names[kind]
        if number < len(named):
            return named[number]
        taken = {"".join(name.casefold().split()) for names in self.names.values() for name in names}
        stem = "".join(word[0].upper() + word[1:] for word in kind.replace("-", " ").split())
        free = (name for serial in count(1) if (name := f"{stem}{serial}").casefold() not in taken)
        return next(name for position, name in enumerate(free, len(named)) if position == number)
