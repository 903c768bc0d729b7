"""One run of a policy over its evidence: the strata in order, each to its well-founded model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from policy_studio.logic.collector import collector_paused
from policy_studio.logic.records import Cell, Evidence
from policy_studio.logic.rules import DATE_PLACE, Rule
from policy_studio.reasoner.bulk import solver
from policy_studio.reasoner.bulk.solver import UNSOLVED, Bulk
from policy_studio.reasoner.context import Context, Need, Standing, Sweep
from policy_studio.reasoner.discovery import Discovery
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.judge import Judge
from policy_studio.reasoner.plan import Plan, Stratum
from policy_studio.reasoner.reading import Reading
from policy_studio.reasoner.rounds import Rounds
from policy_studio.reasoner.support import undecided_reads
from policy_studio.reasoner.sweeps import Sweeps
from policy_studio.reasoner.tracer import Tracer


class Run(Context):
    def __init__(self, plan: Plan, evidence: Evidence, now: datetime | None, *, in_bulk: bool = False) -> None:
        """`in_bulk` has it take the fast paths however few the facts."""
        super().__init__(Facts(plan, evidence), now)
        self.rounds: dict[Stratum, Rounds] = {}
        self._known: dict[Cell, Any] = {}
        self.half_done = False  # a loop was cut short after other strata had come to rely on it
        self.judge = Judge(self, self.known)
        self.sweeps = Sweeps(self, self.known)
        self.bulk = Bulk(self.judge) if in_bulk or self.facts.count >= solver.FEWEST_FACTS else None

    def prepare(self, wordings: Iterable[str]) -> None:
        """Chain forward through every stratum that these wordings need."""
        due: dict[Stratum, None] = {}
        pending = list(wordings)
        while pending:
            stratum = self.plan.strata[pending.pop()]
            if stratum not in due and stratum not in self.rounds:
                due[stratum] = None
                pending += [needed for key in stratum.wordings for needed in self.plan.needs[key]]
        if due:
            with collector_paused():
                for stratum in sorted(due, key=lambda stratum: stratum.number):
                    self._solve(stratum)

    def reason_on_demand(self) -> None:
        """Have each cell judged only when it is read. No rule that is reached may range over records."""
        self.rounds = {stratum: Rounds(self, stratum, self.known) for stratum in set(self.plan.strata.values())}

    def _solve(self, stratum: Stratum) -> None:
        if self.bulk is None or not self.bulk.solve(stratum):
            self._solve_cell_by_cell(stratum)
            return
        # Its reading stays empty until a proof needs a cell.
        self.rounds[stratum] = Rounds(self, stratum, self.known)
        for key in stratum.wordings:
            if (joined := self.bulk.joined.get(key)) and len(joined.true.tables) > 1:
                self.listings[key] = joined.listing()

    def _solve_cell_by_cell(self, stratum: Stratum) -> None:
        discovery = Discovery(self, stratum, self.judge)
        discovery.run()
        self.listings.update(discovery.listings)
        cells = discovery.found
        for key in stratum.wordings:
            places = self.plan.wordings[key].places
            # A value with a date or a second record is worked out when it is first read.
            if key in self.plan.rules and key not in self.listings and len(places) < 2 and DATE_PLACE not in places:
                cells += [(key, (name,)) for name in self.facts.names[places[0]]] if places else [(key, ())]
        self.rounds[stratum] = Rounds(self, stratum, self.known)
        try:
            self.rounds[stratum].extend(cells)
        except BaseException:
            del self.rounds[stratum]  # half a model must never be read
            raise

    def _extend_loop(self, stratum: Stratum, cells: Sequence[Cell]) -> None:
        try:
            self.rounds[stratum].extend(cells)
        except BaseException:
            self.half_done = True
            raise

    def stable_readings(self, stratum: Stratum) -> list[Reading]:
        """A proof may have put further cells to just one of them."""
        if stratum.loop and not self.rounds[stratum].are_stable:
            self._extend_loop(stratum, [])
        return self.rounds[stratum].readings

    def reading_of(self, cell: Cell) -> Reading:
        """The last reading of the cell's stratum, which is the one that counts."""
        stratum = self.plan.strata[cell[0]]
        rounds = self.rounds[stratum]
        if stratum.loop and cell not in rounds.last.table and not rounds.last.is_unlisted(cell):
            self._extend_loop(stratum, [cell])
        return rounds.last

    def take_up_all(self) -> None:
        """Have the general reasoner go over what the fast paths found."""
        for stratum, rounds in self.rounds.items() if self.bulk else ():
            assert self.bulk
            rounds.extend([cell for key in stratum.wordings for cell in self.bulk.cells(key)])

    def take_up(self, cell: Cell) -> None:
        self.reading_of(cell)

    def in_conflict(self, cell: Cell) -> bool:
        if self.bulk and cell[0] in self.bulk.joined:
            return False
        reading = self.reading_of(cell)
        return reading.in_conflict(cell) or reading.suspects(cell)

    def is_contested(self, cell: Cell) -> bool:
        return self.can_be_contested(cell[0]) and self.reading_of(cell).is_contested(cell)

    def awaits(self, need: Need) -> bool:
        return need[0] is None or self.reading_of(need[0]).awaits(need)

    def standings(self, cells: Sequence[Cell]) -> list[Standing]:
        if cells:
            self._extend_loop(self.plan.strata[cells[0][0]], cells)
        return [Standing(self.known(it), self.reading_of(it).applied.get(it, ()), self.in_conflict(it)) for it in cells]

    def known(self, cell: Cell) -> Any:
        """The cell as a premise for higher strata."""
        if (known := self._known.get(cell, UNSOLVED)) is not UNSOLVED:
            return known
        if self.bulk and (known := self.bulk.known(cell)) is not UNSOLVED:
            return known
        reading = self.reading_of(cell)
        known = reading.final(cell)
        if cell in reading.conflicts or reading.suspects(cell) or reading.is_contested(cell):
            known = reading.blank(cell)
        if not reading.stratum.loop:  # a loop may yet be read again
            self._known[cell] = known
        return known

    def sweep(self, kind: str, pattern: Cell) -> Sweep | None:
        return self.sweeps.of(pattern)

    def turns_on(self, cell: Cell, rules: Iterable[Rule] | None = None) -> list[Cell]:
        """The undecided cells that its rules read where it matters."""
        tracer = Tracer(self, self.known)
        wanted = None if rules is None else set(rules)
        trials = [tracer.try_rule(r, bound) for r, bound in tracer.rules_for(cell) if wanted is None or r in wanted]
        return [read for trial in trials if trial.node for read in undecided_reads(trial.node)]

    def rests_on_doubt(self, cell: Cell, rules: Iterable[Rule]) -> bool:
        pending = self.turns_on(cell, rules)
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
