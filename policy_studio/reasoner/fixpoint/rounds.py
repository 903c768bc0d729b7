"""Solving a recursive stratum again and again, until its conflicts and its contested atoms are stable."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from policy_studio.logic import limits
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.stratification import Stratum


class Round:
    """Readings that each mask the conflicts of the one before, and all that earlier rounds found contested."""

    def __init__(self, context: PartialModel, stratum: Stratum, earlier: Round | None) -> None:
        self._context = context
        self._stratum = stratum
        self._earlier = earlier
        self.readings = [self._reading_after(None)]
        self._stable_size = 0  # The readings held so many atoms when they were last stable.

    def _reading_after(self, previous: Reading | None) -> Reading:
        contested_earlier = self._earlier.is_contested if self._earlier else None
        return Reading(self._context, self._stratum, previous, contested_earlier)

    def extend(self, atoms: Sequence[Atom]) -> None:
        """Judge these atoms too, in as many readings as that takes."""
        readings = self.readings
        for reading in readings:
            reading.extend(atoms)
        if not self._stratum.recursive or (len(readings) == 1 and not readings[0].conflicts):
            return
        while self.size != self._stable_size:
            if not _are_level(readings):
                everything = [atom for reading in readings for atom in reading.table]
                for reading in readings:
                    reading.extend(everything)
                continue
            size = len(readings[-1].table)
            is_stable = self._is_stable()
            if size == len(readings[-1].table):  # Otherwise the test itself met more atoms.
                if is_stable:
                    self._stable_size = self.size
                else:
                    readings.append(self._reading_after(readings[-1]))

    @property
    def size(self) -> int:
        return sum(len(reading.table) for reading in self.readings)

    def _is_stable(self) -> bool:
        """Return True if another reading would tell nothing new.

        The set of conflicts swings about its limit. Where a conflict rests on itself it swings for ever, so a repeat of
        the reading two before also ends the round.
        """
        last = self.readings[-1]
        suspects = {atom for atom in list(last.previous.conflicts) if last.suspects(atom)} if last.previous else set()
        if last.conflicts == suspects:
            return True
        two_before = self.readings[-3].conflicts if len(self.readings) > 2 else set()
        return last.is_even and last.conflicts == two_before and not any(map(last.clears, suspects))

    def is_contested(self, atom: Atom) -> bool:
        """Return True if this round or an earlier one finds it contested."""
        if not self._context.can_be_contested(atom[0]):
            return False
        while True:
            last = self.readings[-1]
            found = last.was_contested(atom) or last.finds_contested(atom)
            self.extend([])
            if last is self.readings[-1]:
                return found


class Rounds:
    """All the readings of one stratum. The last is the one that counts."""

    def __init__(self, context: PartialModel, stratum: Stratum) -> None:
        self._context = context
        self._stratum = stratum
        self._rounds = [Round(context, stratum, None)]
        self.last = self._rounds[0].readings[0]
        self._stable_size = 0  # The readings held so many atoms when they were last stable.
        self._examined = 0  # So many atoms of the last reading are known to need no further round.

    @property
    def readings(self) -> list[Reading]:
        return [reading for round_ in self._rounds for reading in round_.readings]

    @property
    def are_stable(self) -> bool:
        """Return False if a proof has put further atoms to just one of the readings."""
        return self._stable_size == self._size()

    def _size(self) -> int:
        return sum(round_.size for round_ in self._rounds)

    def extend(self, atoms: Sequence[Atom]) -> None:
        """Judge these atoms too, in as many rounds as that takes."""
        while True:
            for round_ in self._rounds:
                round_.extend(atoms)
            size = self._size()
            atoms = []
            if not _are_level(self.readings):
                atoms = [atom for reading in self.readings for atom in reading.table]
            elif self._finds_more_contested():
                if len(self._rounds) >= limits.ROUNDS:
                    raise LimitError(
                        f"A missing fact leaves a chain of over {limits.ROUNDS} records open to conflict, through the "
                        f"rules about “{self._stratum.predicates[0]}”, which is the limit. Give the fact, or say with "
                        "“Despite” which of those rules wins."
                    )
                self._rounds.append(Round(self._context, self._stratum, self._rounds[-1]))
                self._examined = 0
            elif size == self._size():
                break
        self.last, self._stable_size = self._rounds[-1].readings[-1], size

    def _finds_more_contested(self) -> bool:
        """Return True if the newest round finds an atom contested that no earlier round did.

        Without recursion nothing reads an atom before it is known to be contested, so one round is enough.
        """
        if not any(map(self._context.can_be_contested, self._stratum.recursive)):
            return False
        newest = self._rounds[-1]
        table = newest.readings[-1].table
        fresh = list(islice(reversed(table), len(table) - self._examined))
        self._examined = len(table)
        return any(newest.is_contested(atom) and not newest.readings[0].was_contested(atom) for atom in fresh)


def _are_level(readings: Sequence[Reading]) -> bool:
    """Return True if the readings all hold the same number of atoms."""
    return len({len(reading.table) for reading in readings}) == 1
