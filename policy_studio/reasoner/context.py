"""What all evaluations over one set of facts share: the facts, the clock, indexes, and the allowance of work."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import cache
from typing import Any

from policy_studio.logic import limits
from policy_studio.logic.errors import LimitError
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom, Constraint, KeyedSelection, Selection, SiteName
from policy_studio.logic.rules import Question, Rule
from policy_studio.logic.terms import Condition, Variable
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.indexes import GroundAtoms, Narrowing, narrowing_of
from policy_studio.reasoner.sites import Site, SiteKey, sites_of_question


class UniversalNegation(Selection):
    """A universal negation: a derived statement is false of every record but these members.

    Unlike other selections it is no premise, since a closing step proves it.
    """

    __slots__ = ()

    @classmethod
    def of(cls, kind: str, pattern: Atom, exceptions: Iterable[str]) -> UniversalNegation:
        """Return the negation of a pattern, which is an atom with None for a record of this kind."""
        predicate, arguments = pattern
        return cls(kind, (Constraint(predicate, arguments, True),), tuple(exceptions))

    @property
    def pattern(self) -> Atom:
        (constraint,) = self.where
        return constraint.predicate, constraint.arguments


class Context(ABC):
    """The setting in which terms are evaluated: that of a model, or that of a certificate which is being explained."""

    def __init__(self, facts: Facts, now: datetime | None) -> None:
        self.plan = facts.plan
        self.facts = facts
        self.now = now
        self.groundings: dict[str, GroundAtoms] = {}  # A predicate is here only once its grounding is finished.
        self._derived = 0  # This counts the atoms in the groundings.
        self._narrowings: dict[tuple[int, str, tuple[str, ...]], Narrowing] = {}
        self._allowance: float = limits.WORK_BASE + limits.WORK_PER_FACT * facts.count
        self._work_left: float = self._allowance
        self.has_keyed_selections = False  # Otherwise every variable ranges over a selection by inputs.
        self._question_sites: dict[SiteKey, Site] = {}
        self.can_be_unreliable = cache(self._can_be_unreliable)

    @abstractmethod
    def universal_negation(self, kind: str, pattern: Atom) -> UniversalNegation | None:
        """Return the only records of which the pattern could hold, or None if those are not known."""

    @abstractmethod
    def is_unreliable(self, atom: Atom, rules: Iterable[Rule]) -> bool:
        """Return True if an unreadable or a contested atom leaves one of these rules undecided for the atom."""

    @abstractmethod
    def keyed_selection(self, site: Site, key_text: str, bindings: Mapping[str, Any]) -> KeyedSelection | None:
        """Return the site's members for the key that these bindings give, or None to have them selected by inputs."""

    def admit(self, question: Question) -> None:
        """Take in the question's own predicates and sites."""
        self.plan.admit(question.new_predicates)
        self._question_sites |= sites_of_question(question)

    def site_of(self, variable: Variable, condition: Condition) -> Site | None:
        """Return the site at which the variable ranges under the condition, if selections are keyed."""
        if not self.has_keyed_selections:
            return None
        key = id(condition), variable.name
        return self.plan.sites.get(key) or self._question_sites.get(key)

    def site_named(self, name: SiteName) -> Site:
        return next(site for site in (*self.plan.sites.values(), *self._question_sites.values()) if site.name == name)

    @contextmanager
    def selecting_by_inputs(self) -> Iterator[None]:
        """Have every variable range over a selection by inputs meanwhile."""
        was_keyed, self.has_keyed_selections = self.has_keyed_selections, False
        try:
            yield
        finally:
            self.has_keyed_selections = was_keyed

    def can_be_contested(self, key: str) -> bool:
        has_facts = self.plan.predicates[key].is_input or bool(self.facts.by_predicate[key])
        return self.plan.can_be_contested(key, has_facts=has_facts)

    def _can_be_unreliable(self, key: str) -> bool:
        """Return True if something that the predicate reads could be unreadable or contested."""
        needed = reachable(self.plan.needs[key], self.plan.needs)
        return self.facts.any_unreadable or any(map(self.can_be_contested, needed))

    def narrowing(self, variable: Variable, condition: Condition, bound: Iterable[str]) -> Narrowing:
        """Return the parts of the condition that narrow the variable's range, once the named variables are bound."""
        bound_names = tuple(bound)
        key = id(condition), variable.name, bound_names
        if key not in self._narrowings:
            self._narrowings[key] = narrowing_of(self.plan, variable, condition, bound_names)
        return self._narrowings[key]

    def counts_in(self, calendar_name: str, day: date, *, passing: bool = False) -> bool | None:
        """Return whether the day is one of the calendar's, or None if that needs a year which a list does not cover.

        A shift that is `passing` the day needs its year covered even if the day of the week alone leaves it out.
        """
        self.spend(1)
        calendar = self.plan.book.calendars[calendar_name]
        recurring = self.plan.book.recurring_days
        lists = [self.facts.days(name) for name in calendar.lists if name not in recurring]
        is_covered = all(day.year in years for _, years in lists)
        if passing and not is_covered:
            return None
        if day.weekday() in calendar.weekdays or any(day in days for days, _ in lists):
            return False
        if any(entry.falls_on(day) for name in calendar.lists for entry in recurring.get(name, ())):
            return False
        return True if is_covered else None

    def spend(self, work: int) -> None:
        """Take units of work from the allowance, and raise LimitError once it is used up."""
        self._work_left -= work
        if self._work_left < 0:
            raise LimitError(
                f"This takes more than {self._allowance:,} units of work, which is the limit for this much data. Most "
                "likely a rule combines every record with every other. Tie its records to one another, as in “the "
                "holding's company is the party”."
            )

    def lift_limit(self) -> None:
        """Allow any amount of work, as for the proof of a decision that has already been made."""
        self._allowance = self._work_left = float("inf")

    def renew_allowance(self) -> None:
        self._work_left = self._allowance

    def count_derived(self, key: str, count: int) -> None:
        """Record that so many more facts were derived, and raise LimitError if that makes too many."""
        self.check_derived(key, count)
        self._derived += count

    def check_derived(self, key: str, count: int) -> None:
        """Raise LimitError if so many more derived facts would be too many."""
        if self._derived + count > limits.DERIVED_FACTS:
            raise LimitError(
                f"The rules about “{key}” derive more than {limits.DERIVED_FACTS:,} facts, which is the limit. "
                "Narrow their conditions, or split the data."
            )


class CertificateContext(Context):
    """The setting of a checked certificate, which has no model behind it and knows only what its steps show."""

    def __init__(
        self,
        facts: Facts,
        now: datetime | None,
        exceptions: Mapping[Atom, Sequence[str]],
        selections: Iterable[KeyedSelection],
    ) -> None:
        """`exceptions` gives the `except` list of each pattern that the certificate negates universally."""
        super().__init__(facts, now)
        self._exceptions = exceptions
        self._selections = {(selection.site, selection.key_text): selection for selection in selections}
        self.has_keyed_selections = bool(self._selections)

    def keyed_selection(self, site: Site, key_text: str, bindings: Mapping[str, Any]) -> KeyedSelection | None:
        return self._selections.get((site.name, key_text))

    def universal_negation(self, kind: str, pattern: Atom) -> UniversalNegation | None:
        if pattern not in self._exceptions:
            return None
        return UniversalNegation.of(kind, pattern, self._exceptions[pattern])

    def is_unreliable(self, atom: Atom, rules: Iterable[Rule]) -> bool:
        """Return False, since the checker has already refused any presumption whose rivals are unreliable."""
        return False
