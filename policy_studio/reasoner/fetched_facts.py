"""The facts of a run whose records are fetched as they are needed, and of which some may have been erased."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any, TypeAlias

from policy_studio.logic.errors import NeedsErased
from policy_studio.logic.records import DAY_LIST, Atom, Constraint, Evidence, Record, Selection
from policy_studio.logic.values import Value
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.stratification import Plan

# It returns the record of this kind and name, or None if that was erased.
Fetch: TypeAlias = Callable[[str, str], Record | None]


class _FetchedRecords(Mapping[str, Any]):
    """The records of one kind. They can be looked up by name, but not listed."""

    def __init__(self, load: Callable[[str], Record | None]) -> None:
        self._load = cache(load)

    def __getitem__(self, name: str) -> Record:
        if (record := self._load(name)) is None:
            raise KeyError(name)
        return record

    def __iter__(self) -> Iterator[str]:
        raise TypeError("Records that are fetched by name cannot be listed.")

    def __len__(self) -> int:
        raise TypeError("Records that are fetched by name cannot be counted.")


class FetchedFacts(Facts):
    """Facts in which every atom about an erased record is unreadable, so that no rule or default decides it."""

    def __init__(self, plan: Plan, scope: Evidence, fetch: Fetch) -> None:
        """`scope` says which kinds were given and which are complete. Its records are not used."""
        super().__init__(plan, Evidence({}, scope.complete))
        self._fetch = fetch
        self._records = {kind: _FetchedRecords(partial(self._load, kind)) for kind in scope.records}
        self.evidence = Evidence(self._records, scope.complete)
        self.names.update((kind, records) for kind, records in self._records.items() if kind in self.names)
        self.any_unreadable = True

    def _load(self, kind: str, name: str) -> Record | None:
        if (record := self._fetch(kind, name)) is not None and kind in self.names:
            self.add_facts(record.facts)
        return record

    def holder(self, atom: Atom) -> Record | None:
        key, arguments = atom
        kinds = self.plan.predicates[key].argument_kinds
        return self._records[kinds[0]].get(str(arguments[0])) if kinds and kinds[0] in self._records else None

    def marks(self, atom: Atom) -> Record | None:
        return self.holder(atom)

    def stated(self, atom: Atom) -> tuple[Value, ...]:
        self.holder(atom)  # This takes in its facts.
        return () if self.is_erased(atom) else super().stated(atom)

    def is_erased(self, atom: Atom) -> bool:
        key, arguments = atom
        named = zip(self.plan.predicates[key].argument_kinds, arguments, strict=True)
        return any(kind in self._records and name not in self._records[kind] for kind, name in named)

    def unreadable(self, atom: Atom) -> bool:
        return self.is_erased(atom) or super().unreadable(atom)

    def is_missing(self, atom: Atom) -> bool:
        return self.is_erased(atom) or super().is_missing(atom)

    def is_doubtful(self, kind: str, name: Value) -> bool:
        if kind not in self._records or not isinstance(name, str):
            return False
        record = self._records[kind].get(name)
        return record is None or record.doubtful

    def days(self, day_list: str) -> tuple[frozenset[Value], frozenset[int]]:
        """An erased list covers no year."""
        is_erased = DAY_LIST in self._records and day_list not in self._records[DAY_LIST]
        return (frozenset(), frozenset()) if is_erased else super().days(day_list)

    def select(self, kind: str, where: tuple[Constraint, ...]) -> Selection:
        """Raise NeedsErased. Sites have keyed selections, so a proof asks this only to show that a record is absent."""
        raise NeedsErased
