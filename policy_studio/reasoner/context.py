"""What every evaluation in one run shares."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.logic import limits
from policy_studio.logic.errors import LimitError
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom, Constraint, Selection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Variable
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.fixpoint.indexes import Listed, Narrowing, narrowing_of

# An undecided atom, with the outcome that a condition asks of it. None asks for a value, or for either outcome.
Need: TypeAlias = tuple[Atom | None, bool | None]
# What is needed is no atom: further records, whether a row is a record, the clock, or a year's listed days.
NOT_GIVEN: Final[Need] = None, None


class Sweep(Selection):
    """The only records of which a derived statement could hold. It is no premise: a closing step shows it."""

    __slots__ = ()


class Standing(NamedTuple):
    """How an atom ends up."""

    known: Any  # as a premise
    applied: Collection[int]  # the numbers of the rules that apply
    in_conflict: bool


class Context:
    def __init__(self, facts: Facts, now: datetime | None) -> None:
        self.plan = facts.plan
        self.facts = facts
        self.now = now
        self.listings: dict[str, Listed] = {}  # only those that are finished
        self.swept: dict[Atom, Sequence[str]] = {}  # what a certificate's sweeps show, when it is being explained
        self._derived = 0  # how many statements the listings hold
        self._narrowings: dict[tuple[int, str, tuple[str, ...]], Narrowing] = {}
        self._allowance = limits.WORK_BASE + limits.WORK_PER_FACT * facts.count
        self._work_left = self._allowance
        self.can_be_contested = cache(self._can_be_contested)
        self.may_rest_on_doubt = cache(self._may_rest_on_doubt)

    def _can_be_contested(self, key: str) -> bool:
        has_facts = self.plan.predicates[key].is_input or bool(self.facts.by_predicate[key])
        return self.plan.can_be_contested(key, has_facts=has_facts)

    def _may_rest_on_doubt(self, key: str) -> bool:
        """Return True if something that the predicate reads could be unreadable or contested."""
        needed = reachable(self.plan.needs[key], self.plan.needs)
        return self.facts.any_unreadable or any(map(self.can_be_contested, needed))

    def narrowing(self, variable: Variable, condition: Condition, bound: Iterable[str]) -> Narrowing:
        key = id(condition), variable.name, tuple(bound)
        if key not in self._narrowings:
            self._narrowings[key] = narrowing_of(self.plan, variable, condition, key[2])
        return self._narrowings[key]

    def counts_in(self, calendar_name: str, day: date, *, passing: bool = False) -> bool | None:
        """Whether the day is one of the calendar's. A shift that is `passing` needs its year listed, weekend or not."""
        self.spend(1)
        calendar = self.plan.book.calendars[calendar_name]
        lists = [self.facts.days(name) for name in calendar.lists]
        covered = all(day.year in years for _, years in lists)
        if (covered or not passing) and (day.weekday() in calendar.weekdays or any(day in days for days, _ in lists)):
            return False
        return True if covered else None

    def take_up(self, atom: Atom) -> None:
        """Have an atom of a loop judged in every reading, if it is new."""

    def rests_on_doubt(self, atom: Atom, rules: Iterable[Rule]) -> bool:
        """Return True if an unreadable or a contested atom leaves one of these rules undecided. Only a run can tell."""
        return False

    def awaits(self, need: Need) -> bool:
        """Return True if a missing fact could meet the need, which is of a solved stratum. Only a run can tell."""
        return False

    def standings(self, atoms: Sequence[Atom]) -> list[Standing]:
        """Return how these atoms of one stratum end up when each is reasoned singly. Only a run can tell."""
        raise NotImplementedError

    def sweep(self, kind: str, pattern: Atom) -> Sweep | None:
        """The pattern is an atom with None for the record."""
        return Sweep(kind, (Constraint(*pattern, True),), tuple(self.swept[pattern])) if pattern in self.swept else None

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise LimitError(
                f"This takes more than {self._allowance:,} units of work, which is the limit for this much data. Most "
                "likely a rule combines every record with every other. Tie its records to one another, as in “the "
                "holding's company is the party”."
            )

    def count_derived(self, key: str, count: int, *, for_good: bool = True) -> None:
        if self._derived + count > limits.DERIVED_FACTS:
            raise LimitError(
                f"The rules about “{key}” derive more than {limits.DERIVED_FACTS:,} facts, which is the limit. "
                "Narrow their conditions, or split the data."
            )
        self._derived += count if for_good else 0

    def renew_allowance(self) -> None:
        self._work_left = self._allowance
