"""All that follows from a run's records, worked out a stratum at a time.

A predicate that is about one record or none is solved for its whole table. Any other is solved for just the arguments
at which it is read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from policy_studio.checker.batch.frames.columns import Column, Frame, each, tuples_of
from policy_studio.checker.batch.frames.packed import is_exact
from policy_studio.checker.batch.frames.records import Arguments, Records, is_tabled
from policy_studio.checker.batch.joins.binders import BinderEvaluator
from policy_studio.checker.batch.joins.selector import LoggedMembers
from policy_studio.checker.batch.rules.components import levels
from policy_studio.checker.batch.rules.conclusions import Conclusions
from policy_studio.checker.batch.rules.duties import duty_verdicts, is_duty_with_permission
from policy_studio.checker.batch.rules.heads import atom_frame
from policy_studio.checker.batch.rules.lemmas import Lemmas, with_lemmas
from policy_studio.checker.batch.rules.loops import Loop, require_solvable
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.sites import Sites
from policy_studio.checker.kernel.terms import DATE, Predicate


class Model(BinderEvaluator):
    """It adds to the evaluator what is known of atoms."""

    def __init__(
        self, policy: Policy, sites: Sites, records: Records, logged: LoggedMembers | None, lemmas: Lemmas | None
    ) -> None:
        super().__init__(policy, sites, records, logged)
        self._lemmas = lemmas
        self.needed: dict[
            Predicate, None
        ] = {}  # Each stands after all that it reads, but for those of its own stratum.
        self.conclusions = cache(lambda predicate: Conclusions(self, predicate))
        self._tabled: dict[Predicate, Column] = {}
        self._untabled: dict[Predicate, dict[Arguments, Any]] = defaultdict(dict)
        self._loop: Loop | None = None

    def prepare(self, predicates: Iterable[Predicate]) -> None:
        """Solve the tabled predicates that these need, from the bottom up, so that no chain of rules nests calls."""
        new = [predicate for predicate in predicates if predicate not in self.needed]
        numbers = {predicate: number for number, predicate in enumerate(new)}
        reads = []
        for predicate in new:  # The list grows as it is walked.
            unmet = [other for other in self.policy.reads(predicate) if other not in self.needed]
            for other in unmet:
                if other not in numbers:
                    numbers[other] = len(new)
                    new.append(other)
            reads.append([numbers[other] for other in unmet])
        order = [new[number] for level in levels(reads) for component in level for number in component]
        for stratum in dict.fromkeys(map(self.policy.stratum_of, order)):
            if stratum.is_recursive and not is_duty_with_permission(self.policy, stratum):
                require_solvable(self.policy, stratum)
        for predicate in filter(is_tabled, order):
            self._column(predicate)
        self.needed |= dict.fromkeys(order)

    def atoms(self, term: terms.Holds | terms.Read, frame: Frame, negated: bool = False) -> Column:
        arguments = [self.values(argument, frame) for argument in term.arguments]
        if not is_tabled(term.predicate):
            return self._untabled_atoms(term, Column.of(tuples_of(arguments, frame.size)))
        known = self._column(term.predicate, negated)
        if not arguments:
            return Column.constant(known.at(0), frame.size)
        table, ((names, codes),) = self.records.table(term.predicate.argument_kinds[0]), arguments
        if names is table.names:
            return known.take(codes)
        rows: list[Any] = list(map(table.rows.get, names))
        if None not in rows:
            return known.take(rows).take(codes)
        about_no_atom = cache(lambda name: self.about_no_atom(term, [name]))
        found = [about_no_atom(name) if row is None else known.at(row) for name, row in zip(names, rows, strict=True)]
        return Column(found, codes)

    # Predicates about one record or none

    def table_frame(self, predicate: Predicate) -> Frame:
        """Return the frame of all the atoms of a tabled predicate."""
        names = [Column.unshared(self.records.table(kind).names) for kind in predicate.argument_kinds]
        return atom_frame(names, self.records.stated_column(predicate))

    def _column(self, predicate: Predicate, negated: bool = False) -> Column:
        if self._loop is not None and predicate in self._loop.read:
            return Column.unshared((self._loop.read_negated if negated else self._loop.read)[predicate])
        if predicate not in self._tabled:
            stratum = self.policy.stratum_of(predicate)
            self._tabled |= self._solved({member: self.table_frame(member) for member in stratum.predicates})
        return self._tabled[predicate]

    def _solved(self, atoms: dict[Predicate, Frame]) -> dict[Predicate, Column]:
        """Return the verdicts on the atoms of one stratum."""
        solved = self._by_rules(atoms)
        if self._lemmas is None:
            return solved
        return {own: with_lemmas(own, atoms[own], verdicts, self._lemmas) for own, verdicts in solved.items()}

    def _by_rules(self, atoms: dict[Predicate, Frame]) -> dict[Predicate, Column]:
        stratum = self.policy.stratum_of(next(iter(atoms)))
        conclusions = {predicate: self.conclusions(predicate) for predicate in atoms}
        if not stratum.is_recursive:
            return {predicate: conclusions[predicate].verdicts(frame) for predicate, frame in atoms.items()}
        if is_duty_with_permission(self.policy, stratum):
            return duty_verdicts(conclusions, atoms)
        self._loop = Loop(self, conclusions, atoms)
        try:
            return self._loop.solved()
        finally:
            self._loop = None

    # Other predicates

    def are_atoms(self, predicate: Predicate, arguments: Sequence[Arguments]) -> list[Arguments]:
        """Return those of the arguments that make an atom: each is a date, or names a record that is here."""
        for position, kind in enumerate(predicate.argument_kinds):
            fits = is_exact if kind == DATE else self.records.table(kind).rows.__contains__
            arguments = [own for own in arguments if fits(own[position])]
        return list(arguments)

    def frame_at(self, predicate: Predicate, arguments: Sequence[Arguments]) -> Frame:
        """Return the frame of the atoms with these arguments, of which there are some."""
        stated = Column.of([self.records.stated(predicate, own) for own in arguments])
        return atom_frame([Column.of(column) for column in zip(*arguments, strict=True)], stated)

    def _untabled_atoms(self, term: terms.Holds | terms.Read, arguments: Column) -> Column:
        known = self._untabled[term.predicate]
        if new := self.are_atoms(term.predicate, [own for own in arguments.values if own not in known]):
            members = self.policy.stratum_of(term.predicate).predicates
            for member, verdicts in self._solved({member: self.frame_at(member, new) for member in members}).items():
                self._untabled[member].update(zip(new, verdicts.listed(), strict=True))
        return each(lambda own: known[own] if own in known else self.about_no_atom(term, own), arguments)
