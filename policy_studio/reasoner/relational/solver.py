"""Choosing the fast path that a stratum can take, and reading what it found."""

from __future__ import annotations

from typing import Any, Final

from policy_studio.logic.records import Atom
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.relational.columnar import Columns, is_columnar
from policy_studio.reasoner.relational.premises import Joined, Unjoinable
from policy_studio.reasoner.relational.seminaive import Joins
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.stratification import Stratum

# With fewer facts than this, the general reasoner is as quick.
FEWEST_FACTS: Final = 500
UNSOLVED: Final = object()


class Bulk:
    def __init__(self, model: PartialModel, judge: Judge) -> None:
        self._model = model
        self._judge = judge
        self._plan = model.plan
        self._columns: dict[str, Columns] = {}
        self._by_columns: dict[str, Columns] = {}  # by predicate
        self.joined: dict[str, Joined] = {}

    def columns(self, kind: str) -> Columns | None:
        if kind not in self._columns and (table := self._judge.facts.tables.get(kind)):
            self._columns[kind] = Columns(self._model, self._judge, table)
        return self._columns.get(kind)

    def solve(self, stratum: Stratum) -> bool:
        """Whether it could."""
        key = stratum.predicates[0]
        places = self._plan.predicates[key].argument_kinds
        columns = self.columns(places[0]) if places and key in self._plan.rules else None
        if columns is None or self._plan.book.plain:
            return False
        if is_columnar(self._plan, key) and columns.table.fields:
            columns.solve(key)
            self._by_columns[key] = columns
            return True
        if self._judge.facts.evidence.is_page:  # joins need every record that is named
            return False
        try:
            found = Joins(self._judge, self.columns, self.joined, stratum).solve()
        except Unjoinable:
            return False
        self.joined |= found
        for key, joined in found.items():
            if len(joined.true.tables) == 1:
                self._columns[joined.true.tables[0].kind].vectors[key] = joined.vector()
        return True

    def atoms(self, key: str) -> list[Atom]:
        """Those that the general reasoner would have judged, if a fast path took the predicate."""
        if key in self.joined:
            table, *others = self.joined[key].true.tables
            return [(key, row) for row in (self.joined[key].listing() if others else zip(table))]
        return [(key, (name,)) for name in self._by_columns[key].table] if key in self._by_columns else []

    def known(self, cell: Atom) -> Any:
        """As a premise; or UNSOLVED."""
        key, names = cell
        if columns := self._by_columns.get(key):
            row = columns.table.rows.get(names[0])  # type: ignore[arg-type]
            return UNSOLVED if row is None else columns.solved[key].known[row]
        return self.joined[key].known(names) if key in self.joined else UNSOLVED
