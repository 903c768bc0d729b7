"""One run of a policy over its evidence: the strata in order, each to its well-founded model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import Atom, Evidence
from policy_studio.logic.rules import DATE_PLACE, Rule
from policy_studio.reasoner.context import Sweep
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.fixpoint.contests import Need
from policy_studio.reasoner.fixpoint.grounding import Discovery
from policy_studio.reasoner.fixpoint.partial_model import AtomResult, PartialModel
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.rounds import Rounds
from policy_studio.reasoner.fixpoint.universal_negation import Sweeps
from policy_studio.reasoner.relational import solver
from policy_studio.reasoner.relational.solver import UNSOLVED, Bulk
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import undecided_reads
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.stratification import Plan, Stratum


class Run(PartialModel):
    def __init__(self, plan: Plan, evidence: Evidence, now: datetime | None, *, in_bulk: bool = False) -> None:
        """`in_bulk` has it take the fast paths however few the facts."""
        super().__init__(Facts(plan, evidence), now)
        self.rounds: dict[Stratum, Rounds] = {}
        self._known: dict[Atom, Any] = {}
        self.half_done = False  # a loop was cut short after other strata had come to rely on it
        self.judge = Judge(self, self.known)
        self.sweeps = Sweeps(self, self.known)
        self.bulk = Bulk(self, self.judge) if in_bulk or self.facts.count >= solver.FEWEST_FACTS else None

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

    def reason_on_demand(self) -> None:
        """Have each atom judged only when it is read. No rule that is reached may range over records."""
        self.rounds = {stratum: Rounds(self, stratum) for stratum in set(self.plan.strata.values())}

    def _solve(self, stratum: Stratum) -> None:
        if self.bulk is None or not self.bulk.solve(stratum):
            self._solve_atom_by_atom(stratum)
            return
        # Its reading stays empty until a proof needs an atom.
        self.rounds[stratum] = Rounds(self, stratum)
        for key in stratum.predicates:
            if (joined := self.bulk.joined.get(key)) and len(joined.true.tables) > 1:
                self.groundings[key] = joined.listing()

    def _solve_atom_by_atom(self, stratum: Stratum) -> None:
        discovery = Discovery(self, stratum, self.judge)
        discovery.run()
        self.groundings.update(discovery.groundings)
        atoms = discovery.found
        for key in stratum.predicates:
            places = self.plan.predicates[key].argument_kinds
            # A value with a date or a second record is worked out when it is first read.
            if key in self.plan.rules and key not in self.groundings and len(places) < 2 and DATE_PLACE not in places:
                atoms += [(key, (name,)) for name in self.facts.names[places[0]]] if places else [(key, ())]
        self.rounds[stratum] = Rounds(self, stratum)
        try:
            self.rounds[stratum].extend(atoms)
        except BaseException:
            del self.rounds[stratum]  # half a model must never be read
            raise

    def _extend_loop(self, stratum: Stratum, atoms: Sequence[Atom]) -> None:
        try:
            self.rounds[stratum].extend(atoms)
        except BaseException:
            self.half_done = True
            raise

    def stable_readings(self, stratum: Stratum) -> list[Reading]:
        """A proof may have put further atoms to just one of them."""
        if stratum.loop and not self.rounds[stratum].are_stable:
            self._extend_loop(stratum, [])
        return self.rounds[stratum].readings

    def reading_of(self, atom: Atom) -> Reading:
        """The last reading of the atom's stratum, which is the one that counts."""
        stratum = self.plan.strata[atom[0]]
        rounds = self.rounds[stratum]
        if stratum.loop and atom not in rounds.last.table and not rounds.last.is_unsupported(atom):
            self._extend_loop(stratum, [atom])
        return rounds.last

    def include_all(self) -> None:
        """Have the general reasoner go over what the fast paths found."""
        for stratum, rounds in self.rounds.items() if self.bulk else ():
            assert self.bulk
            rounds.extend([atom for key in stratum.predicates for atom in self.bulk.atoms(key)])

    def include(self, atom: Atom) -> None:
        self.reading_of(atom)

    def in_conflict(self, atom: Atom) -> bool:
        if self.bulk and atom[0] in self.bulk.joined:
            return False
        reading = self.reading_of(atom)
        return reading.in_conflict(atom) or reading.suspects(atom)

    def is_contested(self, atom: Atom) -> bool:
        return self.can_be_contested(atom[0]) and self.reading_of(atom).is_contested(atom)

    def awaits(self, need: Need) -> bool:
        return need[0] is None or self.reading_of(need[0]).awaits(need)

    def results(self, atoms: Sequence[Atom]) -> list[AtomResult]:
        if atoms:
            self._extend_loop(self.plan.strata[atoms[0][0]], atoms)
        return [
            AtomResult(self.known(it), self.reading_of(it).applied.get(it, ()), self.in_conflict(it)) for it in atoms
        ]

    def known(self, atom: Atom) -> Any:
        """The atom as a premise for higher strata."""
        if (known := self._known.get(atom, UNSOLVED)) is not UNSOLVED:
            return known
        if self.bulk and (known := self.bulk.known(atom)) is not UNSOLVED:
            return known
        reading = self.reading_of(atom)
        known = reading.final(atom)
        if atom in reading.conflicts or reading.suspects(atom) or reading.is_contested(atom):
            known = reading.blank(atom)
        if not reading.stratum.loop:  # a loop may yet be read again
            self._known[atom] = known
        return known

    def universal_negation(self, kind: str, pattern: Atom) -> Sweep | None:
        return self.sweeps.of(pattern)

    def turns_on(self, atom: Atom, rules: Iterable[Rule] | None = None) -> list[Atom]:
        """The undecided atoms that its rules read where it matters."""
        tracer = Tracer(self, self.known)
        wanted = None if rules is None else set(rules)
        trials = [tracer.try_rule(r, bound) for r, bound in tracer.rules_for(atom) if wanted is None or r in wanted]
        return [read for trial in trials if trial.node for read in undecided_reads(trial.node)]

    def is_unreliable(self, atom: Atom, rules: Iterable[Rule]) -> bool:
        pending = self.turns_on(atom, rules)
        seen = set(pending)
        while pending:
            current = pending.pop()
            if self.facts.unreadable(current) or self.is_contested(current):
                return True
            if not self.in_conflict(current):
                new = set(self.turns_on(current)) - seen
                seen |= new
                pending += new
        return False
