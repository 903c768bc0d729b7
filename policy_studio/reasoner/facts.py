"""The facts of the policy and of the evidence, indexed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import DAY_LIST, Atom, Constraint, Evidence, Fact, Record, Selection
from policy_studio.logic.rules import DATE_PLACE
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.logic.values import Value, identical
from policy_studio.reasoner.stratification import Plan

_UNLISTED: Final = (False,)


class Facts:
    def __init__(self, plan: Plan, evidence: Evidence) -> None:
        self.plan = plan
        self.evidence = evidence
        book = plan.book
        self.tables = {kind: as_table(kind, evidence.records[kind]) for kind in book.kinds if kind in evidence.records}
        self.names: dict[str, Mapping[Any, int]] = {
            kind: (self.tables.get(kind) or RecordTable(kind, book.names.get(kind, ()), {})).rows for kind in book.kinds
        }
        self._columns = {key: table for table in self.tables.values() for key in table.fields}
        records = [record for table in self.tables.values() for record in table.apart.values()]
        self.tabled = {key for table in self.tables.values() for key in table.complete}  # relations with every pair
        self.any_unreadable = any(record.unreadable for record in records)
        self.any_unreadable |= any(table.unreadable for table in self.tables.values())
        self.doubtful = {(record.kind, record.name) for record in records if record.doubtful}
        # The facts that no table's column holds.
        self.by_predicate: dict[str, dict[tuple[Value, ...], tuple[Value, ...]]] = defaultdict(dict)
        self.count = sum(len(table) * (1 + len(table.fields)) for table in self.tables.values())
        for facts in (book.facts, *(record.facts for record in records)):
            self.count += len(facts)
            for predicate, arguments, outcome, _ in facts:
                stated = self.by_predicate[predicate].get(arguments, ())
                if not stated or not any(identical(outcome, other) for other in stated):
                    self.by_predicate[predicate][arguments] = (*stated, outcome)
        self._days: dict[str, tuple[frozenset[Value], frozenset[int]]] = {}
        self._buckets: dict[tuple[str, int], dict[tuple[tuple[Value, ...], Value], list[str]]] = {}
        self._by_cell: dict[str, Mapping[Value, list[str]]] = {}
        self._blanks: dict[str, list[str]] = {}
        self._loose: dict[str, list[str]] = {}
        self._selections: dict[tuple[str, tuple[Constraint, ...]], Selection] = {}
        self._policy_facts: dict[Atom, list[Fact]] = defaultdict(list)
        for fact in book.facts:
            self._policy_facts[fact.predicate, fact.arguments].append(fact)

    def holder(self, cell: Atom) -> Record | None:
        """The record of the evidence that would hold facts about the cell."""
        places = self.plan.predicates[cell[0]].argument_kinds
        return self.tables[places[0]].get(str(cell[1][0])) if places and places[0] in self.tables else None

    def _marks(self, cell: Atom) -> Record | RecordTable | None:
        """What says which of the subject's relations are complete, and which of its cells unreadable."""
        places = self.plan.predicates[cell[0]].argument_kinds
        return self.tables[places[0]].marks(cell[1][0]) if places and places[0] in self.tables else None

    def _is_complete(self, cell: Atom) -> bool:
        return (marks := self._marks(cell)) is not None and cell[0] in marks.complete

    def stated(self, cell: Atom) -> tuple[Value, ...]:
        """The different outcomes that facts give it."""
        key, arguments = cell
        outcomes = self.by_predicate[key].get(arguments, ())
        if key in self._columns:
            own = self._columns[key].cell(key, arguments[0])
            return outcomes if own and any(identical(own[0], other) for other in outcomes) else outcomes + own
        return _UNLISTED if not outcomes and len(arguments) > 1 and self._is_complete(cell) else outcomes

    def fact(self, cell: Atom, outcome: Value) -> Fact | None:
        """Who says so. None for a pair that a complete relation leaves out."""
        record = self.holder(cell)
        facts = (*self._policy_facts.get(cell, ()), *(record.facts if record else ()))
        return next((fact for fact in facts if fact[:2] == cell and identical(fact.outcome, outcome)), None)

    def unreadable(self, cell: Atom) -> bool:
        return self.any_unreadable and (marks := self._marks(cell)) is not None and cell[0] in marks.unreadable

    def is_missing(self, cell: Atom) -> bool:
        """Return True for an input that no fact gives."""
        return self.plan.predicates[cell[0]].is_input and not self.stated(cell)

    def exists(self, kind: str, name: Value) -> bool:
        return kind == DATE_PLACE or name in self.names[kind]

    def complete(self, kind: str) -> bool:
        return self.plan.book.plain or kind in self.evidence.complete

    def days(self, day_list: str) -> tuple[frozenset[Value], frozenset[int]]:
        """The listed days, and the years for which the list is complete."""
        if day_list not in self._days:
            record = self.evidence.records.get(DAY_LIST, {}).get(day_list)
            days = self.plan.book.days[day_list] | {fact.arguments[0] for fact in (record.facts if record else ())}
            self._days[day_list] = days, frozenset(day.year for day in days)  # type: ignore[union-attr]
        return self._days[day_list]

    def select(self, kind: str, where: tuple[Constraint, ...]) -> Selection:
        if len(where) > 1:  # the same constraints in another order are the same selection
            where = tuple(sorted(set(where), key=lambda item: (item.predicate, repr(item).casefold())))
        if (kind, where) not in self._selections:
            members: Sequence[str] = tuple(self.names[kind]) if not where else self._matching(kind, where)
            self._selections[kind, where] = Selection(kind, where, tuple(members))
        return self._selections[kind, where]

    def _matching(self, kind: str, where: tuple[Constraint, ...]) -> list[str]:
        listed, unsettled = min((self._candidates(kind, item) for item in where), key=lambda two: sum(map(len, two)))
        found = (name for name in {*listed, *unsettled} if all(self._may_meet(name, item) for item in where))
        return sorted(found, key=self.names[kind].__getitem__)

    def _may_meet(self, name: str, constraint: Constraint) -> bool:
        cell = constraint.predicate, tuple(name if argument is None else argument for argument in constraint.arguments)
        stated = self.stated(cell)
        return len(stated) != 1 or stated[0] == constraint.outcome

    def asserted(self, kind: str, pattern: Atom) -> Selection:
        """The records of which a fact affirms a statement that is no input."""
        where = (Constraint(*pattern, True),)
        return self._selections.setdefault((kind, where), Selection(kind, where, tuple(self._listed(*where))))

    def _listed(self, constraint: Constraint) -> Sequence[str]:
        predicate, arguments, outcome = constraint
        hole = arguments.index(None)
        if (predicate, hole) not in self._buckets:
            buckets = self._buckets[predicate, hole] = defaultdict(list)
            for places, outcomes in self.by_predicate[predicate].items():
                for stated in outcomes:
                    buckets[(*places[:hole], None, *places[hole + 1 :]), stated].append(str(places[hole]))
        listed = self._buckets[predicate, hole].get((arguments, outcome), ())
        if predicate not in self._columns:
            return listed
        in_column = self._names_by_cell(predicate).get(outcome, ())
        return [*listed, *in_column] if listed else in_column

    def _names_by_cell(self, predicate: str) -> Mapping[Value, list[str]]:
        """Of the records that are not apart. Under None are the blanks, of an optional field only."""
        if predicate not in self._by_cell:
            table, names = self._columns[predicate], defaultdict(list)
            cells, optional = table.fields[predicate]
            with collector_paused():
                for name, value in zip(table.names, cells, strict=True):
                    if name not in table.apart:
                        names[value].append(name)
            self._blanks[predicate] = [] if optional else names.pop(None, [])
            self._by_cell[predicate] = names
        return self._by_cell[predicate]

    def _candidates(self, kind: str, constraint: Constraint) -> tuple[Sequence[str], Sequence[str]]:
        listed, (predicate, arguments, _) = self._listed(constraint), constraint
        if arguments[0] is None:
            return listed, self.unsettled(predicate)
        return listed, () if self._is_complete((predicate, arguments)) else self.select(kind, ()).members

    def unsettled(self, predicate: str) -> list[str]:
        """The subjects whose field is not known, or whose pairs are not all listed."""
        if predicate not in self._loose:
            places = self.plan.predicates[predicate].argument_kinds
            if len(places) == 1:
                suspects = self._not_plainly_given(predicate) if predicate in self._columns else self.names[places[0]]
                loose = [name for name in suspects if len(self.stated((predicate, (name,)))) != 1]
            else:
                loose = [name for name in self.names[places[0]] if not self._is_complete((predicate, (name,)))]
            self._loose[predicate] = loose
        return self._loose[predicate]

    def _not_plainly_given(self, predicate: str) -> Iterable[str]:
        """Those of which the predicate's column is blank, or does not say all."""
        table = self._columns[predicate]
        self._names_by_cell(predicate)
        restated = (name for (name,) in self.by_predicate[predicate] if isinstance(name, str) and name in table)
        return dict.fromkeys([*self._blanks[predicate], *table.apart, *restated])
