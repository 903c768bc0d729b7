"""The facts of the policy and of the evidence, with the indexes by which records are selected."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import DAY_LIST, Atom, Constraint, Evidence, Fact, Record, Selection
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import Value, identical
from policy_studio.reasoner.stratification import Plan

# A complete relation states this of each pair that it leaves out.
_LEFT_OUT: Final = (False,)


class Facts:
    """All that is stated in one run. Its indexes are built when they are first needed."""

    def __init__(self, plan: Plan, evidence: Evidence) -> None:
        self.plan = plan
        self.evidence = evidence
        book = plan.book
        self.tables = {kind: as_table(kind, evidence.records[kind]) for kind in book.kinds if kind in evidence.records}
        # By kind, this has the row of each record that exists.
        self.names: dict[str, Mapping[Any, int]] = {
            kind: (self.tables.get(kind) or RecordTable(kind, book.names.get(kind, ()), {})).rows for kind in book.kinds
        }
        self._columns = {key: table for table in self.tables.values() for key in table.fields}
        records = [record for table in self.tables.values() for record in table.apart.values()]
        self.complete_relations = {key for table in self.tables.values() for key in table.complete}
        self.any_unreadable = any(record.unreadable for record in records)
        self.any_unreadable |= any(table.unreadable for table in self.tables.values())
        self.doubtful = {(record.kind, record.name) for record in records if record.doubtful}
        # These are the facts that no table's column holds.
        self.by_predicate: dict[str, dict[tuple[Value, ...], tuple[Value, ...]]] = defaultdict(dict)
        self.count = sum(len(table) * (1 + len(table.fields)) for table in self.tables.values())
        for facts in (book.facts, *(record.facts for record in records)):
            self.count += len(facts)
            self.add_facts(facts)
        self._days: dict[str, tuple[frozenset[Value], frozenset[int]]] = {}
        self._buckets: dict[tuple[str, int], dict[tuple[tuple[Value, ...], Value], list[str]]] = {}
        self._by_value: dict[str, Mapping[Value, list[str]]] = {}
        self._blanks: dict[str, list[str]] = {}
        self._unsettled: dict[str, list[str]] = {}
        self._selections: dict[tuple[str, tuple[Constraint, ...]], Selection] = {}
        self._policy_facts: dict[Atom, list[Fact]] = defaultdict(list)
        for fact in book.facts:
            self._policy_facts[fact.predicate, fact.arguments].append(fact)

    def add_facts(self, facts: Iterable[Fact]) -> None:
        for predicate, arguments, outcome, _ in facts:
            stated = self.by_predicate[predicate].get(arguments, ())
            if not stated or not any(identical(outcome, other) for other in stated):
                self.by_predicate[predicate][arguments] = (*stated, outcome)

    def holder(self, atom: Atom) -> Record | None:
        """Return the record of the evidence that would hold facts about the atom, which is its first argument's."""
        key, arguments = atom
        table = self._subject_table(key)
        return None if table is None else table.get(str(arguments[0]))

    def _subject_table(self, key: str) -> RecordTable | None:
        kinds = self.plan.predicates[key].argument_kinds
        return self.tables.get(kinds[0]) if kinds else None

    def marks(self, atom: Atom) -> Record | RecordTable | None:
        """Return what says which of the subject's relations are complete, and which of its cells are unreadable."""
        key, arguments = atom
        table = self._subject_table(key)
        return None if table is None else table.marks(arguments[0])

    def _is_complete(self, atom: Atom) -> bool:
        return (marks := self.marks(atom)) is not None and atom[0] in marks.complete

    def stated(self, atom: Atom) -> tuple[Value, ...]:
        """Return the different outcomes that facts give the atom."""
        key, arguments = atom
        outcomes = self.by_predicate[key].get(arguments, ())
        if key in self._columns:
            own = self._columns[key].cell(key, arguments[0])
            if own and any(identical(own[0], other) for other in outcomes):
                return outcomes
            return outcomes + own
        if not outcomes and len(arguments) > 1 and self._is_complete(atom):
            return _LEFT_OUT
        return outcomes

    def fact(self, atom: Atom, outcome: Value) -> Fact | None:
        """Return a fact that gives the atom this outcome, or None for a pair that a complete relation leaves out."""
        record = self.holder(atom)
        for fact in (*self._policy_facts.get(atom, ()), *(record.facts if record else ())):
            if (fact.predicate, fact.arguments) == atom and identical(fact.outcome, outcome):
                return fact
        return None

    def unreadable(self, atom: Atom) -> bool:
        """Return True if the atom's cell could not be read."""
        return self.any_unreadable and (marks := self.marks(atom)) is not None and atom[0] in marks.unreadable

    def is_missing(self, atom: Atom) -> bool:
        """Return True for an input that no fact gives."""
        return self.plan.predicates[atom[0]].is_input and not self.stated(atom)

    def is_given(self, atom: Atom) -> bool | None:
        """Return whether a fact gives the input an outcome other than none, or None if the evidence does not tell."""
        key, arguments = atom
        for kind, name in zip(self.plan.predicates[key].argument_kinds, arguments, strict=True):
            if not self.exists(kind, name) or self.is_doubtful(kind, name):
                return None
        if any(outcome is not None for outcome in self.stated(atom)):
            return True
        return None if self.unreadable(atom) else False

    def is_erased(self, atom: Atom) -> bool:
        """Return True if the atom is about a record that was erased from a log."""
        return False

    def is_doubtful(self, kind: str, name: Value) -> bool:
        """Return True for a row that may not be a record of its own."""
        return (kind, name) in self.doubtful

    def exists(self, kind: str, name: Value) -> bool:
        """Return True if the kind has a record of this name. Every date exists."""
        return kind == DATE_KIND or name in self.names[kind]

    def complete(self, kind: str) -> bool:
        """Return True if the kind has no records but those that are given. A range has all of its dates."""
        return self.plan.book.plain or kind == DATE_KIND or kind in self.evidence.complete

    def days(self, day_list: str) -> tuple[frozenset[Value], frozenset[int]]:
        """Return the days in a list, and the years that it covers."""
        if day_list not in self._days:
            record = self.evidence.records.get(DAY_LIST, {}).get(day_list)
            days = self.plan.book.days[day_list] | {fact.arguments[0] for fact in (record.facts if record else ())}
            self._days[day_list] = days, frozenset(day.year for day in days)  # type: ignore[union-attr]
        return self._days[day_list]

    def select(self, kind: str, where: tuple[Constraint, ...]) -> Selection:
        """Return the records that meet, or may meet, all the constraints. Equal requests get the same object."""
        if len(where) > 1:  # The same constraints in another order are the same selection.
            where = tuple(sorted(set(where), key=lambda item: (item.predicate, repr(item).casefold())))
        if (kind, where) not in self._selections:
            members: Sequence[str] = tuple(self.names[kind]) if not where else self._matching(kind, where)
            self._selections[kind, where] = Selection(kind, where, tuple(members))
        return self._selections[kind, where]

    def _matching(self, kind: str, where: tuple[Constraint, ...]) -> list[str]:
        """Return the members in the order of their rows, looking only at the narrowest constraint's candidates."""
        options = (self._candidates(kind, constraint) for constraint in where)
        listed, unsettled = min(options, key=lambda option: sum(map(len, option)))
        found = (name for name in {*listed, *unsettled} if all(self._may_meet(name, item) for item in where))
        return sorted(found, key=self.names[kind].__getitem__)

    def _may_meet(self, name: str, constraint: Constraint) -> bool:
        atom = constraint.predicate, tuple(name if argument is None else argument for argument in constraint.arguments)
        stated = self.stated(atom)
        return len(stated) != 1 or stated[0] == constraint.outcome

    def asserted(self, kind: str, pattern: Atom) -> Selection:
        """Return the records of which a fact affirms the pattern, whose predicate is no input."""
        where = (Constraint(*pattern, True),)
        return self._selections.setdefault((kind, where), Selection(kind, where, tuple(self._stated_of(*where))))

    def _stated_of(self, constraint: Constraint) -> Sequence[str]:
        """Return the records of which a fact states the constraint."""
        predicate, arguments, outcome = constraint
        open_position = arguments.index(None)
        if (predicate, open_position) not in self._buckets:
            buckets = self._buckets[predicate, open_position] = defaultdict(list)
            for names, outcomes in self.by_predicate[predicate].items():
                pattern = (*names[:open_position], None, *names[open_position + 1 :])
                for stated in outcomes:
                    buckets[pattern, stated].append(str(names[open_position]))
        listed = self._buckets[predicate, open_position].get((arguments, outcome), ())
        if predicate not in self._columns:
            return listed
        in_column = self._names_by_value(predicate).get(outcome, ())
        return [*listed, *in_column] if listed else in_column

    def _names_by_value(self, predicate: str) -> Mapping[Value, list[str]]:
        """Return the records that are not apart, by their value. An optional field's blanks are under None."""
        if predicate not in self._by_value:
            table, names = self._columns[predicate], defaultdict(list)
            cells, optional = table.fields[predicate]
            with collector_paused():
                for name, value in zip(table.names, cells, strict=True):
                    if name not in table.apart:
                        names[value].append(name)
            self._blanks[predicate] = [] if optional else names.pop(None, [])
            self._by_value[predicate] = names
        return self._by_value[predicate]

    def _candidates(self, kind: str, constraint: Constraint) -> tuple[Sequence[str], Sequence[str]]:
        """Return the records that are stated to meet the constraint, and those for which that is not settled."""
        predicate, arguments, _ = constraint
        listed = self._stated_of(constraint)
        if arguments[0] is None:
            return listed, self.unsettled(predicate)
        if self._is_complete((predicate, arguments)):
            return listed, ()
        return listed, self.select(kind, ()).members

    def unsettled(self, predicate: str) -> list[str]:
        """Return the subjects whose field is not known, or whose pairs are not all listed."""
        if predicate not in self._unsettled:
            kinds = self.plan.predicates[predicate].argument_kinds
            if len(kinds) == 1:
                subjects = self._not_plainly_given(predicate) if predicate in self._columns else self.names[kinds[0]]
                found = [name for name in subjects if len(self.stated((predicate, (name,)))) != 1]
            else:
                found = [name for name in self.names[kinds[0]] if not self._is_complete((predicate, (name,)))]
            self._unsettled[predicate] = found
        return self._unsettled[predicate]

    def _not_plainly_given(self, predicate: str) -> Iterable[str]:
        """Return the subjects of which the predicate's column is blank, or does not say all."""
        table = self._columns[predicate]
        self._names_by_value(predicate)  # This also finds the blanks.
        restated = (name for (name,) in self.by_predicate[predicate] if isinstance(name, str) and name in table)
        return dict.fromkeys([*self._blanks[predicate], *table.apart, *restated])
