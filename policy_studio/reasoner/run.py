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
from policy_studio.reasoner.context import Context, Sweep
from policy_studio.reasoner.discovery import Discovery
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.judge import Judge
from policy_studio.reasoner.plan import Plan, Stratum
from policy_studio.reasoner.reading import Reading
from policy_studio.reasoner.support import undecided_reads
from policy_studio.reasoner.sweeps import Sweeps
from policy_studio.reasoner.tracer import Tracer


class Run(Context):
    def __init__(self, plan: Plan, evidence: Evidence, now: datetime | None, *, in_bulk: bool = False) -> None:
        """`in_bulk` has it take the fast paths however few the facts."""
        super().__init__(Facts(plan, evidence), now)
        self.readings: dict[Stratum, list[Reading]] = {}
        self._known: dict[Cell, Any] = {}
        self._stable_at: dict[Stratum, int] = {}  # how many cells a loop's readings held when they were last stable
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
            if stratum not in due and stratum not in self.readings:
                due[stratum] = None
                pending += [needed for key in stratum.wordings for needed in self.plan.needs[key]]
        if due:
            with collector_paused():
                for stratum in sorted(due, key=lambda stratum: stratum.number):
                    self._solve(stratum)

    def _solve(self, stratum: Stratum) -> None:
        if self.bulk is None or not self.bulk.solve(stratum):
            self._solve_cell_by_cell(stratum)
            return
        # Its reading stays empty until a proof needs a cell.
        self.readings[stratum] = [Reading(self, stratum, self.known)]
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
        self.readings[stratum] = [Reading(self, stratum, self.known)]
        try:
            self._extend(stratum, cells)
        except BaseException:
            del self.readings[stratum]  # half a model must never be read
            raise

    def _extend(self, stratum: Stratum, cells: Sequence[Cell]) -> None:
        readings = self.readings[stratum]
        for reading in readings:
            reading.extend(cells)
        while stratum.loop and (readings[0].conflicts or len(readings) > 1):
            if len({len(reading.table) for reading in readings}) > 1:
                everything = [cell for reading in readings for cell in reading.table]
                for reading in readings:
                    reading.extend(everything)
            elif _conflicts_are_stable([set(), *(reading.conflicts for reading in readings)]):
                break
            else:
                readings.append(Reading(self, stratum, self.known, readings[-1]))
        if stratum.loop:
            self._stable_at[stratum] = _cells_in(readings)

    def _extend_loop(self, stratum: Stratum, cells: Sequence[Cell]) -> None:
        try:
            self._extend(stratum, cells)
        except BaseException:
            self.half_done = True
            raise

    def stable_readings(self, stratum: Stratum) -> list[Reading]:
        """A proof may have put further cells to just one of them."""
        readings = self.readings[stratum]
        if stratum.loop and self._stable_at.get(stratum) != _cells_in(readings):
            self._extend_loop(stratum, [])
        return readings

    def reading_of(self, cell: Cell) -> Reading:
        """The last reading of the cell's stratum, which is the one that counts."""
        stratum = self.plan.strata[cell[0]]
        readings = self.readings[stratum]
        if stratum.loop and cell not in readings[-1].table and not readings[-1].is_unlisted(cell):
            self._extend_loop(stratum, [cell])
        return readings[-1]

    def take_up_all(self) -> None:
        """Have the general reasoner go over what the fast paths found."""
        for stratum in self.readings if self.bulk else ():
            assert self.bulk
            self._extend(stratum, [cell for key in stratum.wordings for cell in self.bulk.cells(key)])

    def take_up(self, cell: Cell) -> None:
        self.reading_of(cell)

    def in_conflict(self, cell: Cell) -> bool:
        if self.bulk and cell[0] in self.bulk.joined:
            return False
        reading = self.reading_of(cell)
        return reading.in_conflict(cell) or reading.set_aside(cell)

    def known(self, cell: Cell) -> Any:
        """The cell as a premise for higher strata."""
        if (known := self._known.get(cell, UNSOLVED)) is not UNSOLVED:
            return known
        if self.bulk and (known := self.bulk.known(cell)) is not UNSOLVED:
            return known
        reading = self.reading_of(cell)
        known = reading.final(cell)
        known = reading.blank(cell) if cell in reading.conflicts or reading.set_aside(cell) else known
        if not reading.stratum.loop:  # a loop may yet be read again
            self._known[cell] = known
        return known

    def sweep(self, kind: str, pattern: Cell) -> Sweep | None:
        return self.sweeps.of(pattern)

    def turns_on(self, cell: Cell, rules: Iterable[Rule] | None = None) -> list[tuple[Cell, bool]]:
        """The undecided cells that its rules read where it matters, each with the outcome asked of it."""
        tracer = Tracer(self, self.known)
        wanted = None if rules is None else set(rules)
        trials = [tracer.try_rule(r, bound) for r, bound in tracer.rules_for(cell) if wanted is None or r in wanted]
        return [read for trial in trials if trial.node for read in undecided_reads(trial.node)]

    def rests_on_unreadable(self, cell: Cell, rules: Iterable[Rule]) -> bool:
        pending = [read for read, _ in self.turns_on(cell, rules)]
        seen = set(pending)
        while pending:
            if self.facts.unreadable(current := pending.pop()):
                return True
            if not self.in_conflict(current):
                new = {read for read, _ in self.turns_on(current)} - seen
                seen |= new
                pending += new
        return False


def _cells_in(readings: Sequence[Reading]) -> int:
    return sum(len(reading.table) for reading in readings)


def _conflicts_are_stable(sets: Sequence[set[Cell]]) -> bool:
    """Each reading sets aside the conflicts of the one before, so their number swings about its limit.

    Where a conflict rests on itself they swing for ever, and the larger set counts.
    """
    return sets[-1] == sets[-2] or (len(sets) % 2 == 1 and sets[-1] == sets[-3])
