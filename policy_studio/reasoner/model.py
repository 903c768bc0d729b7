"""The well-founded model of a policy over its evidence, solved a stratum at a time as questions need it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import Any, TypeAlias

from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import Atom, KeyedSelection, SiteName
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import DATE_KIND
from policy_studio.reasoner.context import UniversalNegation
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.fixpoint.contests import Need
from policy_studio.reasoner.fixpoint.grounding import Grounder
from policy_studio.reasoner.fixpoint.partial_model import AtomResult, PartialModel
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.rounds import Rounds
from policy_studio.reasoner.fixpoint.universal_negation import UniversalNegations
from policy_studio.reasoner.relational import solver
from policy_studio.reasoner.relational.solver import UNSOLVED, RelationalSolver
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import undecided_nodes, undecided_reads
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.sites import Site
from policy_studio.reasoner.stratification import Stratum

# It returns the members of a site for a key's text, or one witness among them, or None if they were erased.
SelectionSource: TypeAlias = Callable[[SiteName, str], Sequence[str] | None]


class Model(PartialModel):
    """What is known of every atom. Call `prepare` for a predicate before reading its atoms."""

    def __init__(self, facts: Facts, now: datetime | None, *, in_bulk: bool = False) -> None:
        """With `in_bulk`, the relational solver is used however few the facts are."""
        super().__init__(facts, now)
        self.rounds: dict[Stratum, Rounds] = {}
        self._known: dict[Atom, Any] = {}
        self.selection_source: SelectionSource | None = None
        self._selections: dict[tuple[SiteName | Site, str], KeyedSelection] = {}
        self.is_cut_short = False  # A recursive stratum was left half solved after others came to rely on it.
        self.judge = Judge(self, self.known)
        self.negations = UniversalNegations(self, self.known)
        self.relational = (
            RelationalSolver(self, self.judge) if in_bulk or self.facts.count >= solver.FEWEST_FACTS else None
        )
        self.has_keyed_selections = self.relational is not None

    def prepare(self, predicates: Iterable[str]) -> None:
        """Chain forward through every stratum that these predicates need."""
        due: dict[Stratum, None] = {}
        pending = list(predicates)
        while pending:
            stratum = self.plan.strata[pending.pop()]
            if stratum not in due and stratum not in self.rounds:
                due[stratum] = None
                pending += [needed for key in stratum.predicates for needed in self.plan.needs[key]]
        if due:
            with collector_paused():
                for stratum in sorted(due, key=lambda stratum: stratum.number):
                    self._solve(stratum)

    def reason_on_demand(self, source: SelectionSource | None = None) -> None:
        """Have each atom judged only when it is read, with the members of each site taken from the source.

        The selections bound the work, so there is no limit to it.
        """
        self.relational, self.selection_source, self.has_keyed_selections = None, source, source is not None
        self._allowance = math.inf
        self.renew_allowance()
        self.rounds = {stratum: Rounds(self, stratum) for stratum in set(self.plan.strata.values())}

    def proving(self) -> AbstractContextManager[None]:
        """Return the setting for a proof. It may cite keyed selections only from a source, never from our joins."""
        return nullcontext() if self.selection_source else self.selecting_by_inputs()

    def _solve(self, stratum: Stratum) -> None:
        """Solve the stratum a set at a time if that can be done, and otherwise an atom at a time."""
        # If it is solved by sets, its reading stays empty but for the atoms that need a closer look, or a proof.
        self.rounds[stratum] = Rounds(self, stratum)
        try:
            if self.relational is None or not self.relational.solve(stratum):
                self._solve_atom_by_atom(stratum)
                return
        except BaseException:
            del self.rounds[stratum]  # Half a model must never be read.
            raise
        for key in stratum.predicates:
            if (joined := self.relational.joined.get(key)) and len(joined.true.tables) > 1:
                self.groundings[key] = joined.grounding()

    def _solve_atom_by_atom(self, stratum: Stratum) -> None:
        grounder = Grounder(self, stratum, self.judge)
        grounder.run()
        self.groundings.update(grounder.groundings)
        atoms = grounder.found
        for key in stratum.predicates:
            kinds = self.plan.predicates[key].argument_kinds
            # A value with a date or a second record is worked out when it is first read.
            if key not in self.plan.rules or key in self.groundings or len(kinds) > 1 or DATE_KIND in kinds:
                continue
            if kinds:
                atoms += [(key, (name,)) for name in self.facts.names[kinds[0]]]
            else:
                atoms.append((key, ()))
        self.rounds[stratum].extend(atoms)

    def _extend(self, stratum: Stratum, atoms: Sequence[Atom]) -> None:
        """Judge more atoms of a stratum on which higher ones may already rely."""
        try:
            self.rounds[stratum].extend(atoms)
        except BaseException:
            self.is_cut_short = True
            raise

    def stable_readings(self, stratum: Stratum) -> list[Reading]:
        """Return the stratum's readings, first bringing them level if a proof has added atoms to just one."""
        if stratum.recursive and not self.rounds[stratum].are_stable:
            self._extend(stratum, [])
        return self.rounds[stratum].readings

    def reading_of(self, atom: Atom) -> Reading:
        """Return the last reading of the atom's stratum, which is the one that counts."""
        stratum = self.plan.strata[atom[0]]
        rounds = self.rounds[stratum]
        if stratum.recursive and atom not in rounds.last.table and not rounds.last.is_unsupported(atom):
            self._extend(stratum, [atom])
        return rounds.last

    def include_all(self) -> None:
        """Have every atom that the relational solver found judged singly too, so that each can be proved."""
        if self.relational is None:
            return
        for stratum, rounds in self.rounds.items():
            rounds.extend([atom for key in stratum.predicates for atom in self.relational.atoms(key)])

    def include(self, atom: Atom) -> None:
        self.reading_of(atom)

    def in_conflict(self, atom: Atom) -> bool:
        """Return True if the atom has both outcomes, or two values."""
        if self.relational and (found := self.relational.in_conflict(atom)) is not None:
            return found
        reading = self.reading_of(atom)
        return reading.in_conflict(atom) or reading.suspects(atom)

    def is_contested(self, atom: Atom) -> bool:
        """Return True if something is proved of the atom, but a rule against it awaits a missing fact."""
        return self.can_be_contested(atom[0]) and self.reading_of(atom).is_contested(atom)

    def awaits(self, need: Need) -> bool:
        atom, _ = need
        return atom is None or self.reading_of(atom).awaits(need)

    def results(self, atoms: Sequence[Atom]) -> list[AtomResult]:
        if atoms:
            self._extend(self.plan.strata[atoms[0][0]], atoms)
        return [
            AtomResult(self.known(atom), self.reading_of(atom).applied.get(atom, ()), self.in_conflict(atom))
            for atom in atoms
        ]

    def known(self, atom: Atom) -> Any:
        if (known := self._known.get(atom, UNSOLVED)) is not UNSOLVED:
            return known
        if self.relational and (known := self.relational.known(atom)) is not UNSOLVED:
            return known
        reading = self.reading_of(atom)
        known = reading.final(atom)
        if atom in reading.conflicts or reading.suspects(atom) or reading.is_contested(atom):
            known = reading.blank(atom)
        if not reading.stratum.recursive:  # A recursive stratum may yet be read again.
            self._known[atom] = known
        return known

    def keyed_selection(self, site: Site, key_text: str, bindings: Mapping[str, Any]) -> KeyedSelection | None:
        # A source knows a site by its name. Otherwise questions that have no words would share their names.
        identity = site.name if self.selection_source else site, key_text
        if identity not in self._selections:
            if self.selection_source:
                members = self.selection_source(site.name, key_text)
            elif self.relational and self.relational.can_evaluate(site.settled):
                members = self.relational.members(site, bindings)
            else:
                return None
            selection = KeyedSelection(site.variable.kind, site.name, key_text, tuple(members or ()), members is None)
            self._selections[identity] = selection
        return self._selections[identity]

    def universal_negation(self, kind: str, pattern: Atom) -> UniversalNegation | None:
        return self.negations.of(pattern)

    def _undecided_premises(self, atom: Atom, rules: Iterable[Rule] | None = None) -> list[Atom]:
        """Return the undecided atoms that could matter to the atom's rules, or to just these of them."""
        tracer = Tracer(self, self.known)
        wanted = None if rules is None else set(rules)
        found: list[Atom] = []
        for rule, bindings in tracer.rules_for(atom):
            if (wanted is None or rule in wanted) and (node := tracer.try_rule(rule, bindings).node):
                found += undecided_reads(node)
                found += (part.cell for part in undecided_nodes(node) if part.cell and self.facts.unreadable(part.cell))
        return found

    def is_unreliable(self, atom: Atom, rules: Iterable[Rule]) -> bool:
        pending = self._undecided_premises(atom, rules)
        seen = set(pending)
        while pending:
            current = pending.pop()
            if self.facts.unreadable(current) or self.is_contested(current):
                return True
            if not self.in_conflict(current):
                new = set(self._undecided_premises(current)) - seen
                seen |= new
                pending += new
        return False
