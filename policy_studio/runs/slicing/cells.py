"""What a run's pure inputs may be, looked up by record or by value, before and after some of them are changed."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import Atom, Evidence
from policy_studio.logic.values import UNKNOWN, Unknown, Value
from policy_studio.reasoner.facts import Facts

Possible: TypeAlias = Value | Unknown  # The only unknown value that is used is UNKNOWN, without bounds.
_Index: TypeAlias = Mapping[Possible, Collection[Possible]]


class CellIndex:
    """The indexes of one run's facts. Each is built when it is first needed, and serves every what-if on the run."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._holders: dict[str, _Index] = {}
        self._partners: dict[tuple[str, int], _Index] = {}

    def holders(self, field: str) -> _Index:
        """Return, for each value, the records whose field may have it."""
        if field not in self._holders:
            with collector_paused():
                self._holders[field] = self._index_field(field)
        return self._holders[field]

    def _index_field(self, field: str) -> _Index:
        (kind,) = self.facts.plan.predicates[field].argument_kinds
        index: dict[Possible, list[Possible]] = defaultdict(list)
        irregular: Iterable[Value] = self.facts.names[kind]
        if (table := self.facts.tables.get(kind)) and field in table.fields:
            cells, optional = table.fields[field]
            for name, cell in zip(table.names, cells, strict=True):
                if name not in table.apart:
                    index[cell].append(name)
            if not optional:
                index[UNKNOWN] = index.pop(None, [])
            irregular = [*table.apart, *(holder for (holder,) in self.facts.by_predicate[field])]
        for holder in irregular:
            index[_value_of(self.facts, (field, (holder,)))].append(holder)
        return index

    def partners(self, relation: str, position: int) -> _Index:
        """Return, for each record in one place of a relation of two, those that a fact puts in the other place."""
        if (relation, position) not in self._partners:
            index: dict[Possible, list[Possible]] = defaultdict(list)
            for pair, outcomes in self.facts.by_predicate[relation].items():
                if True in outcomes:
                    index[pair[position]].append(pair[1 - position])
            self._partners[relation, position] = index
        return self._partners[relation, position]


class Cells:
    """A run's facts, in which each changed atom may have either its old outcome or its new one."""

    def __init__(self, index: CellIndex, after: Facts, changed: Iterable[Atom]) -> None:
        self.facts = index.facts
        self._index, self._after = index, after
        self.changed: dict[str, set[tuple[Value, ...]]] = defaultdict(set)  # This has their arguments, by predicate.
        for predicate, arguments in changed:
            self.changed[predicate].add(arguments)

    def values(self, field: str, name: Possible) -> set[Possible]:
        """Return what the record's field may be."""
        if name is None or isinstance(name, Unknown):
            return {name}
        atom = field, (name,)
        if (name,) in self.changed.get(field, ()):
            return {_value_of(self.facts, atom), _value_of(self._after, atom)}
        return {_value_of(self.facts, atom)}

    def holders(self, field: str, values: Collection[Possible]) -> set[Possible]:
        """Return the records whose field may have one of the values."""
        index = self._index.holders(field)
        found = {name for value in values for name in index.get(value, ())}
        changed = (name for (name,) in self.changed.get(field, ()))
        return found.union(name for name in changed if not self.values(field, name).isdisjoint(values))

    def partners(self, relation: str, position: int, names: Collection[Possible]) -> set[Possible] | None:
        """Return the records that may stand in the relation with one of these in this position, or None for any."""
        unlisted = self.facts.unsettled(relation)  # The pairs of these first arguments are not all listed.
        if position == 0 and any(name in names for name in unlisted):
            return None
        index = self._index.partners(relation, position)
        found = {partner for name in names for partner in index.get(name, ())}
        found.update(pair[1 - position] for pair in self.changed.get(relation, ()) if pair[position] in names)
        return found.union(unlisted) if position == 1 else found


def changed_atoms(before: Evidence, after: Evidence) -> set[Atom] | None:
    """Return the atoms whose facts differ, or None unless `after` is `before` with some records' cells replaced."""
    if before.complete != after.complete or before.records.keys() != after.records.keys():
        return None
    changed: set[Atom] = set()
    for kind, records in after.records.items():
        old_records = before.records[kind]
        if records is old_records:
            continue
        if not isinstance(records, ChainMap) or len(records.maps) != 2 or records.maps[1] is not old_records:
            return None
        for name, new in records.maps[0].items():
            old = old_records.get(name)
            if old is None or (old.complete, old.refused, old.doubtful) != (new.complete, new.refused, new.doubtful):
                return None
            atoms = {(fact.predicate, fact.arguments) for fact in {*old.facts} ^ {*new.facts}}
            if any((predicate, (name,)) not in atoms for predicate in old.unreadable ^ new.unreadable):
                return None
            changed |= atoms
    return changed


def _value_of(facts: Facts, atom: Atom) -> Possible:
    stated = facts.stated(atom)
    return stated[0] if len(stated) == 1 else UNKNOWN
