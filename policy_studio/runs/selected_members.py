"""The set checker's selections as a proof on demand reads them: each one's members in the order of their rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from policy_studio.checker.batch.asked import Selections
from policy_studio.logic.records import SiteName
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.facts import Facts


class SelectedMembers:
    """A source of members for a proof on demand. Long selections share parts, and each part is opened only once."""

    def __init__(self, selections: Selections, facts: Facts) -> None:
        self._selections = selections
        self._facts = facts
        self._kinds = {site.name: site.variable.kind for site in facts.plan.sites.values()}
        self._tables: dict[str, RecordTable] = dict(facts.tables)
        self._opened: dict[tuple[str, str], list[int]] = {}  # By kind and digest, it has a part's rows in order.

    def __call__(self, site: SiteName, key_text: str) -> Sequence[str] | None:
        """Return the members, or the one witness, or None for a selection that was not asked."""
        members = self._selections.members.get((site, key_text))
        if isinstance(members, str):
            return [members]
        if members is None or dict not in map(type, members):
            return members
        kind = self._kinds[site]
        if kind not in self._tables:
            self._tables[kind] = RecordTable(kind, list(self._facts.names[kind]), {})
        return _Merged(self._tables[kind].names, self._pieces(kind, members))

    def _pieces(self, kind: str, members: Sequence[Any]) -> list[list[int]]:
        """Return the rows of the names in a list of members, and those of each part that it cites."""
        rows = self._facts.names[kind]
        pieces = [sorted([rows[name] for name in members if isinstance(name, str)])]
        for digest in (item["part"] for item in members if not isinstance(item, str)):
            if (kind, digest) not in self._opened:
                self._opened[kind, digest] = sorted(chain(*self._pieces(kind, self._selections.parts[digest])))
            pieces.append(self._opened[kind, digest])
        return pieces


class _Merged(Sequence[str]):
    """The names in several sorted lists of rows. A reason needs only their number and the first few."""

    def __init__(self, names: Sequence[str], pieces: Sequence[Sequence[int]]) -> None:
        self._names = names
        self._pieces = pieces
        self._size = sum(map(len, pieces))

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        names: Sequence[str] = self[:]
        return iter(names)

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self[:][at]
        start, stop, _ = at.indices(self._size)
        rows = sorted(chain(*[piece[:stop] for piece in self._pieces]))
        return [self._names[row] for row in rows[start:stop]]
