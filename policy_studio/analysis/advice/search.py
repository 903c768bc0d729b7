"""Search for the fewest suppositions that settle an answer, or change it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple, TypeAlias

from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.what_if_runs import ORDERED, Key, MovableInput, OutOfWork, WhatIfRuns, key_of
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError

_MOST_SUPPOSED: Final = 25
_MOST_FOUND: Final = 60
_MOST_FOR_SOLVER: Final = 60  # The solver is given no more inputs than this.
# This many lines of search are kept at each size. The narrow search gets deep where the wide one runs out of work.
_WIDTHS: Final = (150, 3)
_LOOKED_AT: Final = 20  # This many lines are looked at for each one that is kept.
_SCAN_COSTS: Final = {"number": 1, "date": 2, "time": 3}  # This ranks the types by how many runs a scan takes.

Solution: TypeAlias = tuple[Supposed, Answer]


class Solutions(NamedTuple):
    """The smallest sets of suppositions that were found, each with its answer."""

    cases: list[Solution]
    thorough: bool  # Nothing smaller was passed over for want of work.


def is_decided(answer: Answer) -> bool:
    return answer.kind not in ("Unknown", "Conflict")


class Search:
    """A beam search over sets of suppositions. It is breadth first, so the first size with a solution is the least."""

    def __init__(self, runs: WhatIfRuns) -> None:
        self._runs = runs
        self._settling = not is_decided(runs.answer)
        self._ruled_out: float = 0  # No set of this size or less will do.

    def _is_wanted(self, answer: Answer) -> bool:
        return is_decided(answer) and answer != self._runs.answer

    def smallest(self) -> Solutions:
        """Return the smallest solutions.

        One figure may matter only once another has moved, as with a product, so the solver looks for such changes.
        """
        runs, found = self._runs, self._one_at_a_time()
        size = _size(found.cases) if found.cases else _MOST_SUPPOSED
        atoms = runs.stated_inputs() if size > 2 and not self._settling else []
        if sum(runs.base_of(atom) in ORDERED for atom in atoms) > 1 and len(atoms) <= _MOST_FOR_SOLVER:
            from policy_studio.analysis.advice.jointly import changed_together

            with suppress(OutOfWork, LimitError):
                supposed = changed_together(runs, atoms, size - 1)
                if supposed and self._is_wanted(answer := runs.tried(supposed)) and runs.confirms(supposed, answer):
                    return Solutions([(supposed, answer)], found.thorough)
        return found

    def _one_at_a_time(self) -> Solutions:
        """Search by moving one input at each step, first with a wide beam and then with a narrow one."""
        for width in _WIDTHS:
            self._runs.renew_allowance()
            found: list[Solution] = []
            with suppress(OutOfWork, LimitError):
                self._widen(width, found)
            self._runs.renew_allowance()
            if found or self._ruled_out == math.inf:
                if found and _size(found) > self._ruled_out + 1:
                    found = self._pared(found)
                return Solutions(found, thorough=not found or _size(found) <= self._ruled_out + 1)
        return Solutions([], False)

    def _widen(self, width: int, found: list[Solution]) -> None:
        """Search with a beam of this width. Solutions go into `found`, so that they survive if the work runs out."""
        runs, thorough = self._runs, True
        level: list[tuple[Supposed, list[MovableInput]]] = [({}, self._movables({}))]
        for size in range(1, _MOST_SUPPOSED + 1):
            onward: dict[Key, Supposed] = {}
            for supposed in (step for earlier, movables in level for step in self._steps(earlier, movables)):
                if (key := key_of(supposed)) not in onward:
                    onward[key] = supposed
                    answer = runs.tried(supposed)
                    if self._is_wanted(answer) and runs.confirms(supposed, answer):
                        found.append((supposed, answer))
                if len(found) == _MOST_FOUND:
                    return
            if thorough and not found:
                self._ruled_out = max(self._ruled_out, size if onward else math.inf)
            if found or not onward:
                return
            # Even to see where each line could lead takes work.
            lines = list(onward.values())
            level = [(line, self._movables(line)) for line in lines[: _LOOKED_AT * width]]
            if self._settling and width < _WIDTHS[0]:
                # Likely values are filled in one by one. An extreme can seem to get further, and divide by zero.
                level, thorough = [(line, movables[:1]) for line, movables in level], False
            else:
                level.sort(key=_distance)
            level = [(line, [movable for movable in movables if movable.atom not in line]) for line, movables in level]
            level = [(line, movables) for line, movables in level if movables]
            thorough &= len(level) <= width and len(lines) <= _LOOKED_AT * width
            del level[width:]

    def _steps(self, supposed: Supposed, movables: list[MovableInput]) -> Iterator[Supposed]:
        """Yield the suppositions with one more input moved, to each value that could matter."""
        # What is quick to try comes first, in case the work runs out.
        for movable in sorted(movables, key=lambda movable: _SCAN_COSTS.get(self._runs.base_of(movable.atom), 0)):
            present = self._runs.stated(movable.atom)
            values = self._runs.values_to_try(supposed, movable)
            values = [value for value in values if self._runs.possible.allows(movable.atom, value)]
            yield from ({**supposed, movable.atom: value} for value in values if [value] != present)

    def _movables(self, supposed: Supposed) -> list[MovableInput]:
        if self._settling:
            return self._runs.missing_inputs(supposed)
        return self._runs.proof_inputs(supposed)

    def _pared(self, found: list[Solution]) -> list[Solution]:
        """Drop the suppositions that turn out not to be needed, and return the smallest solutions that are left."""
        pared = []
        with suppress(OutOfWork, LimitError):
            for supposed, answer in found:
                needed = supposed
                for atom in supposed:
                    fewer = {other: value for other, value in needed.items() if other != atom}
                    needed = fewer if self._runs.confirms(fewer, answer) else needed
                pared.append((needed, answer))
        least = min((len(supposed) for supposed, _ in pared or found), default=0)
        return [case for case in pared or found if len(case[0]) == least]


def _size(solutions: list[Solution]) -> int:
    """Return the number of suppositions in each of these solutions, which are all of one size."""
    supposed, _ = solutions[0]
    return len(supposed)


def _distance(line: tuple[Supposed, list[MovableInput]]) -> tuple[int, int]:
    """Estimate how far a line is from a solution. A supposition that the answer still rests on has got nowhere."""
    supposed, movables = line
    return sum(movable.atom in supposed for movable in movables), len(movables)
