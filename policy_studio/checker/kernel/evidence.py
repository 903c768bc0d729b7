"""The facts that a certificate may rest on, and the checking of its selections against them.

A lone certificate shows only the records that its steps need. So that leaving one out can hide nothing, asking for the
facts of a record that is not shown is a rejection, and never the answer that there are none. So is asking for a cell
that a record withholds.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import Final, NamedTuple

from policy_studio.checker.kernel.errors import Rejected, describe, require
from policy_studio.checker.kernel.keyed_selections import KeyedSelections
from policy_studio.checker.kernel.model import (
    DAY_LIST,
    NO_MARKS,
    Constraint,
    Fact,
    KeyedSelection,
    Marks,
    Record,
    RecurringDay,
    Selection,
)
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.terms import DATE, Atom, Predicate, filled_with, open_kind, opened_at
from policy_studio.checker.kernel.values import Outcome, Value, same

_DOES_NOT_BELONG: Final = "a selection includes {}, which does not belong in it"


class DayList(NamedTuple):
    """The days of a list, such as the bank holidays. Unless they recur, it says nothing of a year that has none."""

    days: frozenset[date]
    years: frozenset[int]
    recurring: tuple[RecurringDay, ...] = ()

    @staticmethod
    def of(days: frozenset[date]) -> DayList:
        return DayList(days, frozenset(day.year for day in days))


class Evidence:
    """The policy's own facts, with the records and selections that have been accepted so far."""

    def __init__(self, policy: Policy, given: Iterable[str], complete: Iterable[str], *, whole: bool) -> None:
        """The run had records of the `given` kinds, and all that there are of the `complete` ones.

        With `whole`, every record of the run will be added, so that selections are confirmed in full.
        """
        self._policy = policy
        self._whole = whole
        self._given = set(given)
        self._complete = set(complete) - policy.book.open_kinds  # The policy's word outweighs the evidence's.
        self._shown: dict[tuple[str, Value], Marks] = {}  # The key is a record's kind and its name.
        self._stated: dict[Atom, list[Outcome]] = {}
        # By kind, these are the records that are shown or referred to. A dict is a set that keeps its order.
        self._named: dict[str, dict[str, None]] = defaultdict(dict)
        self._day_lists = {name: DayList.of(days) for name, days in policy.book.days.items()}
        self._selections: dict[tuple[str, frozenset[Constraint]], dict[str, None]] = {}
        self.keyed = KeyedSelections(policy)
        self._stated_to_meet: dict[Constraint, list[str]] | None = None
        self._not_fixed: dict[Predicate, list[str]] = {}
        for kind, names in policy.book.names.items():
            self._named[kind] = dict.fromkeys(names)
        for fact in policy.book.facts:
            self._add_fact(fact)

    # Taking in records

    def add_record(self, record: Record) -> None:
        kind, name = record.kind, record.name
        require(kind in self._given, "the record {} is of no kind that was given", name)
        require((kind, name) not in self._shown, "the record {} stands twice", name)
        self._shown[kind, name] = record.marks
        if kind == DAY_LIST:
            require(name not in self._policy.book.recurring, "“{}” recurs, and so takes no dates", name)
            self._day_lists[name] = DayList.of(self._day_lists[name].days.union(record.days))
            return
        self._add_name(kind, name)
        for predicate in record.marks.complete:
            require(predicate.is_statement and len(predicate.argument_kinds) > 1, "only a relation is complete")
        for fact in record.facts:
            self._add_fact(fact)
            require(subject_of(fact.atom) == (kind, name), "a fact of {} is about something else", name)
        if record.marks.disclosed is not None:
            self._require_may_withhold(record, record.marks.disclosed)

    def _require_may_withhold(self, record: Record, disclosed: frozenset[str]) -> None:
        require(not self._policy.is_format_1, "in format 1 no record can withhold a cell, but {} does", record.name)
        require(not self._whole, "the record {} is not whole", record.name)
        told = {fact.atom.predicate for fact in record.facts} | record.marks.complete
        names = {predicate.name for predicate in told} | record.marks.unreadable
        require(names <= disclosed, "the record {} speaks of a cell that it withholds", record.name)

    def _add_fact(self, fact: Fact) -> None:
        predicate, outcome = fact.atom.predicate, fact.outcome
        if outcome is None and not predicate.is_optional:
            raise Rejected(f"“{predicate}” cannot be none")
        stated = self._stated.setdefault(fact.atom, [])
        if not stated or not any(same(outcome, other) for other in stated):
            stated.append(outcome)
        for kind, argument in zip(predicate.argument_kinds, fact.atom.arguments, strict=True):
            if isinstance(argument, str):
                self._add_name(kind, argument)
        if predicate.value_kind is not None and isinstance(outcome, str):
            self._add_name(predicate.value_kind, outcome)

    def _add_name(self, kind: str, name: str) -> None:
        if kind not in self._given and name not in self._named[kind]:
            raise Rejected(f"{name} is referred to, but no {kind} was given")
        self._named[kind][name] = None

    def require_every_record(self) -> None:
        """Reject evidence that is said to be whole, but refers to a record that it does not hold."""
        for kind, names in self._named.items():
            has_all = all(self._is_at_hand(kind, name) for name in names)
            require(has_all, f"a {kind} that is referred to has no record")

    # What the records say

    def _is_at_hand(self, kind: str, name: Value) -> bool:
        """Return True if the run's record of this name is here, or the run had no records of the kind."""
        return kind not in self._given or (kind, name) in self._shown

    def exists(self, kind: str, name: Value) -> bool:
        """Return whether there is such a record. Raise Rejected if the evidence does not tell."""
        if kind == DATE:
            return True
        if self._whole or self._is_at_hand(kind, name):
            return name in self._named[kind]
        everyone = self.selected(kind, frozenset())
        if everyone is None or name in everyone:
            raise Rejected(f"the record of {name} is missing from the evidence")
        return False

    def is_shown(self, kind: str, name: str) -> bool:
        """Return True if the record exists and is here, though it may withhold some cells."""
        return self._is_at_hand(kind, name) and name in self._named[kind]

    def is_certain(self, kind: str, name: str) -> bool:
        """Return True if the record is shown, and is not in doubt as a record of its own."""
        return self.is_shown(kind, name) and not self._shown.get((kind, name), NO_MARKS).is_doubtful

    def is_complete(self, kind: str) -> bool:
        """Return True if there are no records of the kind but those of the run."""
        return self._policy.book.is_plain or kind in self._complete

    def stated(self, atom: Atom) -> Sequence[Outcome]:
        """Return every outcome that a fact gives the atom. A complete relation denies the pairs that it leaves out."""
        marks = self._marks_of(atom)
        if atom in self._stated:
            return self._stated[atom]
        return [False] if atom.predicate in marks.complete else []

    def shows_facts_of(self, atom: Atom) -> bool:
        """Return True if the facts of the atom can be asked for."""
        subject = subject_of(atom)
        if subject is None or not self._is_hidden(*subject, atom.predicate):
            return True
        everyone = None if self._is_at_hand(*subject) else self.selected(subject[0], frozenset())
        return everyone is not None and subject[1] not in everyone

    def is_unreadable(self, atom: Atom) -> bool:
        """Return True if the spreadsheet had something for the atom that could not be read."""
        return atom.predicate.name in self._marks_of(atom).unreadable

    def _marks_of(self, atom: Atom) -> Marks:
        """Return the marks of the record that holds the atom's facts. Raise Rejected if those are not shown."""
        subject = subject_of(atom)
        if subject is None or not self.exists(*subject):
            return NO_MARKS
        marks = self._shown.get(subject, NO_MARKS)
        if marks.withholds(atom.predicate):
            raise Rejected(f"it needs {describe(atom)}, which is withheld")
        return marks

    def day_list(self, name: str) -> DayList | None:
        """Return the list, or None if the run may have added days to it that are not shown."""
        if name in self._policy.book.recurring:
            return DayList(frozenset(), frozenset(), self._policy.book.recurring[name])
        return self._day_lists[name] if self._is_at_hand(DAY_LIST, name) else None

    # Selections

    def selected(self, kind: str, where: frozenset[Constraint]) -> Collection[str] | None:
        """Return the members of the selection with just these constraints, in order, or None if there is none."""
        return self._selections.get((kind, where))

    def add_selection(self, selection: Selection | KeyedSelection) -> None:
        """Accept a selection, as far as the records that are here can confirm it."""
        kind, members = selection.kind, dict.fromkeys(selection.members)
        require(len(members) == len(selection.members), f"a selection of {kind} records lists one twice")
        for name in members:
            if self._whole or self._is_at_hand(kind, name):
                require(name in self._named[kind], _DOES_NOT_BELONG, name)
        if isinstance(selection, KeyedSelection):
            self.keyed.add(selection)
        else:
            self._add_input_selection(kind, selection.where, members)

    def _add_input_selection(self, kind: str, where: frozenset[Constraint], members: dict[str, None]) -> None:
        """Accept a selection if, of the records that are here, its members are just those that may meet it."""
        require((kind, where) not in self._selections, "a selection stands twice")
        for pattern, _ in where:
            require(open_kind(pattern) == kind, "a selection picks records by {}, which is of another kind", pattern)
        for name in self._candidates(kind, where):
            is_left_out = name not in members and self._may_meet(kind, name, where, if_hidden=False)
            require(not is_left_out, "a selection leaves out {}", name)
        for name in members:
            if self._whole or self._is_at_hand(kind, name):
                require(self._may_meet(kind, name, where, if_hidden=True), _DOES_NOT_BELONG, name)
        self._selections[kind, where] = members

    def _may_meet(self, kind: str, name: str, where: frozenset[Constraint], *, if_hidden: bool) -> bool:
        """Return True if the record belongs in a selection with these constraints.

        A pure input may have any outcome unless exactly one is stated. Anything else is selected by its facts alone.
        `if_hidden` says whether a constraint counts as met where the record, or its cell, is not shown.
        """
        for pattern, outcome in where:
            atom = filled_with(pattern, name)
            if pattern.arguments[0] is None and self._is_hidden(kind, name, pattern.predicate):
                # What is not shown is taken on trust, so only the policy's own facts count.
                is_met = if_hidden or outcome in self._stated.get(atom, ())
            else:
                stated = self.stated(atom)
                is_met = outcome in stated or (self._policy.is_pure_input(atom.predicate) and len(stated) != 1)
            if not is_met:
                return False
        return True

    def _is_hidden(self, kind: str, name: Value, predicate: Predicate) -> bool:
        return not self._is_at_hand(kind, name) or self._shown.get((kind, name), NO_MARKS).withholds(predicate)

    def _candidates(self, kind: str, where: frozenset[Constraint]) -> Iterable[str]:
        """Return a list that holds every record that may meet the constraints, and is short so as to save time."""
        options: list[tuple[list[str], list[str]]] = []  # Each has those stated to meet one, and others that may.
        for constraint in where:
            pattern, stated_to_meet = constraint.pattern, self._index().get(constraint, [])
            if not self._policy.is_pure_input(pattern.predicate):
                options.append((stated_to_meet, []))
            elif pattern.arguments[0] is None:
                options.append((stated_to_meet, self._records_not_fixed(pattern.predicate)))
            elif pattern.predicate in self._marks_of(pattern).complete:
                options.append((stated_to_meet, []))
        if not options:
            return list(self._named[kind])
        stated_to_meet, others = min(options, key=lambda lists: sum(map(len, lists)))
        return stated_to_meet + others

    def _index(self) -> dict[Constraint, list[str]]:
        """Return, for each constraint, the records that a fact states to meet it. It is built once."""
        if self._stated_to_meet is None:
            self._stated_to_meet = defaultdict(list)
            for atom, outcomes in self._stated.items():
                for position, name in enumerate(atom.arguments):
                    if isinstance(name, str):
                        for outcome in outcomes:
                            self._stated_to_meet[Constraint(opened_at(atom, position), outcome)].append(name)
        return self._stated_to_meet

    def _records_not_fixed(self, predicate: Predicate) -> list[str]:
        """Return the records whose facts may leave the outcome of one of their atoms of this pure input open."""
        if predicate not in self._not_fixed:
            kind = predicate.argument_kinds[0]
            self._not_fixed[predicate] = [
                name
                for name in self._named[kind]
                if len(self._stated.get(Atom(predicate, (name,)), ())) != 1
                and predicate not in self._shown.get((kind, name), NO_MARKS).complete
            ]
        return self._not_fixed[predicate]


def subject_of(atom: Atom) -> tuple[str, Value] | None:
    """Return the kind and the name of the record that holds the atom's facts, which is its first argument."""
    kinds = atom.predicate.argument_kinds
    if not kinds or kinds[0] == DATE:
        return None
    return kinds[0], atom.arguments[0]
