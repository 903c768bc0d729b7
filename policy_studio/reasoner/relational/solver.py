"""Choosing how a stratum can be solved a set at a time, and reading what was found."""

from __future__ import annotations

from typing import Any, Final

from policy_studio.logic.records import Atom
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.columnar_rules import is_columnar
from policy_studio.reasoner.relational.premises import Joined, Unjoinable
from policy_studio.reasoner.relational.seminaive import SeminaiveSolver
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.stratification import Stratum

# With fewer facts than this, solving an atom at a time is as quick.
FEWEST_FACTS: Final = 500
UNSOLVED: Final = object()


class RelationalSolver:
    """Solves predicates about one record by columns, and relations by joins, where their rules allow it."""

    def __init__(self, model: PartialModel, judge: Judge) -> None:
        self._model = model
        self._judge = judge
        self._plan = model.plan
        self._columns: dict[str, Columns] = {}
        self._by_columns: dict[str, Columns] = {}  # The keys are predicates.
        self.joined: dict[str, Joined] = {}

    def columns(self, kind: str) -> Columns | None:
        """Return the columns of the kind's table, or None if the kind has no records given."""
        if kind not in self._columns and (table := self._judge.facts.tables.get(kind)):
            self._columns[kind] = Columns(self._model, self._judge, table)
        return self._columns.get(kind)

    def solve(self, stratum: Stratum) -> bool:
        """Solve the stratum a set at a time. Return False if its rules are not supported."""
        key = stratum.predicates[0]
        kinds = self._plan.predicates[key].argument_kinds
        columns = self.columns(kinds[0]) if kinds and key in self._plan.rules else None
        if columns is None or self._plan.book.plain:
            return False
        if is_columnar(self._plan, key) and columns.table.fields:
            columns.solve(key)
            self._by_columns[key] = columns
            return True
        if self._judge.facts.evidence.is_partition:  # Joins need every record that is named.
            return False
        try:
            found = SeminaiveSolver(self._judge, self.columns, self.joined, stratum).solve()
        except Unjoinable:
            return False
        self.joined |= found
        for key, joined in found.items():
            if len(joined.true.tables) == 1:
                self._columns[joined.true.tables[0].kind].vectors[key] = joined.vector()
        return True

    def atoms(self, key: str) -> list[Atom]:
        """Return the atoms that the fixpoint would have judged, if the predicate was solved here."""
        if key in self.joined:
            table, *others = self.joined[key].true.tables
            return [(key, row) for row in (self.joined[key].grounding() if others else zip(table))]
        return [(key, (name,)) for name in self._by_columns[key].table] if key in self._by_columns else []

    def known(self, atom: Atom) -> Any:
        """Return what is known of the atom as a premise, or UNSOLVED if it was not solved here."""
        key, names = atom
        if columns := self._by_columns.get(key):
            row = columns.table.rows.get(names[0])  # type: ignore[arg-type]
            return UNSOLVED if row is None else columns.solved[key].known[row]
        return self.joined[key].known(names) if key in self.joined else UNSOLVED
