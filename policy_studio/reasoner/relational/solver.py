"""Choosing how a stratum can be solved a set at a time, and reading what was found."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import count
from typing import Any, Final

from policy_studio.logic.graphs import components_in_order, reachable
from policy_studio.logic.records import Atom
from policy_studio.logic.terms import DATE_KIND, Term, predicates_in
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.deontic import is_only_deontic
from policy_studio.reasoner.relational.evaluator import SetEvaluator
from policy_studio.reasoner.relational.frames import Frame
from policy_studio.reasoner.relational.ground_program import GroundProgram
from policy_studio.reasoner.relational.loops import LoopSolver
from policy_studio.reasoner.relational.premises import Joined, Unjoinable
from policy_studio.reasoner.relational.seminaive import SeminaiveSolver
from policy_studio.reasoner.relational.solved_column import AnsweredAtoms, Solved
from policy_studio.reasoner.relational.vectors import Same, at, compacted, picked
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.sites import Site
from policy_studio.reasoner.stratification import Stratum

# With fewer facts than this, solving an atom at a time is as quick.
FEWEST_FACTS: Final = 500
UNSOLVED: Final = object()


class RelationalSolver:
    """Solves a stratum by the set evaluator or, if it is recursive, as a ground program.

    Recursive relations, with the relations beneath them and the rules that read them, go by semi-naive joins.
    """

    def __init__(self, model: PartialModel, judge: Judge) -> None:
        self._model = model
        self._judge = judge
        self._plan = model.plan
        self.evaluator = SetEvaluator(model, judge)
        self.joined: dict[str, Joined] = {}

    def columns(self, kind: str) -> Columns | None:
        """Return the columns of the kind's table, or None if the kind has no records."""
        table = None if kind == DATE_KIND else self.evaluator.table(kind)
        return Columns(self.evaluator, table) if table else None

    def solve(self, stratum: Stratum) -> bool:
        """Solve the stratum a set at a time. Return False if its rules are not supported."""
        keys = stratum.predicates
        if self._plan.book.plain or keys[0] not in self._plan.rules:
            return False
        is_relational = not self._listed_relations.isdisjoint({*keys}.union(*map(self._plan.needs.__getitem__, keys)))
        is_deontic = bool(stratum.recursive) and is_only_deontic(self._plan, stratum)
        if (is_relational or (stratum.recursive and not is_deontic)) and self._solve_by_joins(stratum):
            return True
        if is_relational:
            return False
        if all(map(self._is_of_one_record, keys)) and (is_deontic or not stratum.recursive):
            for key in keys:
                if table := self.evaluator.table(self._plan.predicates[key].argument_kinds[0]):
                    self.evaluator.solve(key, table)
            return True
        if stratum.recursive:
            return not is_deontic and self._solve_loop(stratum)
        self.evaluator.on_demand[keys[0]] = AnsweredAtoms()
        return True

    def _is_of_one_record(self, key: str) -> bool:
        kinds = self._plan.predicates[key].argument_kinds
        return len(kinds) == 1 and kinds != (DATE_KIND,)

    @cached_property
    def _listed_relations(self) -> set[str]:
        """The predicates of several arguments that need themselves through such alone, and the relations they need."""
        plan = self._plan
        wide = {key: plan.needs[key] for key in plan.rules if plan.predicates[key].argument_kinds}
        wide = {key: needs for key, needs in wide.items() if not self._is_of_one_record(key)}
        in_loops = {key: needs for key, needs in wide.items() if plan.strata[key].recursive}
        groups = (group for group in components_in_order(in_loops) if len(group) > 1 or group[0] in wide[group[0]])
        recursive = {key for group in groups for key in group}
        return recursive | {key for key in reachable(recursive, wide) if key in wide and not plan.predicates[key].type}

    def _solve_by_joins(self, stratum: Stratum) -> bool:
        if self._judge.facts.evidence.is_partition:  # These joins need every record that is named.
            return False
        try:
            found = SeminaiveSolver(self._judge, self.columns, self.joined, stratum).solve()
        except Unjoinable:
            return False
        self.joined |= found
        for key, joined in found.items():
            if len(joined.true.tables) == 1:
                self.evaluator.vectors[key] = joined.vector()
        return True

    def _solve_loop(self, stratum: Stratum) -> bool:
        try:
            program = GroundProgram(self.evaluator, stratum.recursive)
            known = LoopSolver(self._model, program).solve()
        except Unjoinable:
            return False
        for key, numbers in program.numbers.items():
            own = picked(known, numbers.values())
            if not self._is_of_one_record(key):
                self.evaluator.loop_atoms[key] = AnsweredAtoms(dict(zip(numbers, count())), own)
            elif own:
                vector = compacted(own) if self._plan.predicates[key].type else bytes(own)
                self.evaluator.solved[key] = Solved(vector, range(len(own)))
        return True

    def can_evaluate(self, term: Term) -> bool:
        """Return True unless the term reads a relation that only semi-naive joins and the fixpoint can look up."""
        return not self._plan.book.plain and self._listed_relations.isdisjoint(predicates_in(term))

    def members(self, site: Site, bindings: Mapping[str, Any]) -> list[str]:
        """Return the site's members for one choice of the variables outside it."""
        frame = Frame(1, {name: Same(value) for name, value in bindings.items() if name != site.variable.name})
        _, rows = self.evaluator.selector.members(site.variable, site.settled, frame)
        return picked(self.evaluator.table(site.variable.kind).names, rows)

    def atoms(self, key: str) -> list[Atom]:
        """Return the atoms that the fixpoint would have judged, if the predicate was solved here."""
        evaluator = self.evaluator
        if key in self.joined:
            table, *others = self.joined[key].true.tables
            return [(key, row) for row in (self.joined[key].grounding() if others else zip(table))]
        if key in evaluator.solved:
            return [(key, (name,)) for name in evaluator.table(self._plan.predicates[key].argument_kinds[0])]
        return [(key, arguments) for arguments in evaluator.on_demand.get(key, AnsweredAtoms()).rows]

    def _row_of(self, atom: Atom) -> int | None:
        """Return the atom's row, if its predicate was solved for a table that has its record."""
        key, names = atom
        if key not in self.evaluator.solved:
            return None
        return self._judge.facts.names[self._plan.predicates[key].argument_kinds[0]].get(names[0])

    def known(self, atom: Atom) -> Any:
        """Return what is known of the atom as a premise, or UNSOLVED if it was not solved here."""
        key, names = atom
        if (row := self._row_of(atom)) is not None:
            return at(self.evaluator.solved[key].known, row)
        if key in self.joined:
            return self.joined[key].known(names)
        answered = self.evaluator.on_demand.get(key) or self.evaluator.loop_atoms.get(key)
        return at(answered.known, answered.rows[names]) if answered and names in answered.rows else UNSOLVED

    def in_conflict(self, atom: Atom) -> bool | None:
        """Return whether the atom is in conflict, or None if it was not solved here."""
        if (row := self._row_of(atom)) is not None:
            return row in self.evaluator.solved[atom[0]].conflicts
        return None if self.known(atom) is UNSOLVED else atom in self.evaluator.conflicts
