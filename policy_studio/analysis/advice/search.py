"""The fewest suppositions that settle an answer, or change it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple, TypeAlias

from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.what_if_runs import Key, Lever, OutOfWork, Trials, key_of
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError

ORDERED: Final = ("number", "date", "time")

_MOST_SUPPOSED: Final = 25
_MOST_FOUND: Final = 60
_MOST_FOR_SOLVER: Final = 60  # inputs
# How many lines of search are kept at each size. The narrow search gets deep where the wide one runs out of work.
_WIDTHS: Final = (150, 3)
_LOOKED_AT: Final = 20  # lines, for each that is kept

Case: TypeAlias = tuple[Supposed, Answer]


class Found(NamedTuple):
    cases: list[Case]
    thorough: bool  # nothing smaller was passed over for want of work


def is_decided(answer: Answer) -> bool:
    return answer.kind not in ("Unknown", "Conflict")


class Search:
    """Breadth first, so that the first size at which anything is found is the least."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._settling = not is_decided(trials.answer)
        self._ruled_out: float = 0  # no set of this size or less will do

    def _is_wanted(self, answer: Answer) -> bool:
        return is_decided(answer) and answer != self._trials.answer

    def smallest(self) -> Found:
        """One figure may matter only once another has moved, as with a product. The solver looks for such changes."""
        trials, found = self._trials, self._one_at_a_time()
        size = len(found.cases[0][0]) if found.cases else _MOST_SUPPOSED
        atoms = trials.stated_inputs() if size > 2 and not self._settling else []
        if sum(trials.base_of(atom) in ORDERED for atom in atoms) > 1 and len(atoms) <= _MOST_FOR_SOLVER:
            from policy_studio.analysis.advice.jointly import changed_together

            with suppress(OutOfWork, LimitError):
                supposed = changed_together(trials, atoms, size - 1)
                if supposed and self._is_wanted(answer := trials.tried(supposed)) and trials.confirms(supposed, answer):
                    return Found([(supposed, answer)], found.thorough)
        return found

    def _one_at_a_time(self) -> Found:
        for width in _WIDTHS:
            self._trials.renew_allowance()
            found: list[Case] = []
            with suppress(OutOfWork, LimitError):
                self._widen(width, found)
            self._trials.renew_allowance()
            if found or self._ruled_out == math.inf:
                cases = found if not found or len(found[0][0]) <= self._ruled_out + 1 else self._pared(found)
                return Found(cases, not cases or len(cases[0][0]) <= self._ruled_out + 1)
        return Found([], False)

    def _widen(self, width: int, found: list[Case]) -> None:
        trials, thorough = self._trials, True
        level: list[tuple[Supposed, list[Lever]]] = [({}, self._levers({}))]
        for size in range(1, _MOST_SUPPOSED + 1):
            onward: dict[Key, Supposed] = {}
            for supposed in (step for earlier, levers in level for step in self._steps(earlier, levers)):
                if onward.setdefault(key_of(supposed), supposed) is supposed:
                    answer = trials.tried(supposed)
                    if self._is_wanted(answer) and trials.confirms(supposed, answer):
                        found.append((supposed, answer))
                if len(found) == _MOST_FOUND:
                    return
            if thorough and not found:
                self._ruled_out = max(self._ruled_out, size if onward else math.inf)
            if found or not onward:
                return
            # Even to see where each line could lead takes work.
            lines = list(onward.values())
            level = [(line, self._levers(line)) for line in lines[: _LOOKED_AT * width]]
            if self._settling and width < _WIDTHS[0]:
                # Likely values are filled in one by one. An extreme can seem to get further, and divide by zero.
                level, thorough = [(line, levers[:1]) for line, levers in level], False
            else:
                level.sort(key=_distance)
            level = [(line, left) for line, levers in level if (left := [lv for lv in levers if lv.atom not in line])]
            thorough &= len(level) <= width and len(lines) <= _LOOKED_AT * width
            del level[width:]

    def _steps(self, supposed: Supposed, levers: list[Lever]) -> Iterator[Supposed]:
        # What is quick to try comes first, in case the work runs out.
        for lever in sorted(levers, key=lambda lever: self._trials.base_of(lever.atom) in ORDERED):
            present = self._trials.stated(lever.atom)
            pieces = self._trials.sweep(supposed, lever).pieces
            values = (piece.value for piece in pieces if self._trials.possible.allows(lever.atom, piece.value))
            yield from ({**supposed, lever.atom: value} for value in values if [value] != present)

    def _levers(self, supposed: Supposed) -> list[Lever]:
        return (self._trials.open_levers if self._settling else self._trials.proof_levers)(supposed)

    def _pared(self, found: list[Case]) -> list[Case]:
        """Without the suppositions that turn out not to be needed."""
        pared = []
        with suppress(OutOfWork, LimitError):
            for supposed, answer in found:
                needed = supposed
                for atom in supposed:
                    fewer = {other: value for other, value in needed.items() if other != atom}
                    needed = fewer if self._trials.confirms(fewer, answer) else needed
                pared.append((needed, answer))
        least = min((len(supposed) for supposed, _ in pared or found), default=0)
        return [case for case in pared or found if len(case[0]) == least]


def _distance(line: tuple[Supposed, list[Lever]]) -> tuple[int, int]:
    """A supposition that the answer still rests on has got nowhere."""
    supposed, levers = line
    return sum(lever.atom in supposed for lever in levers), len(levers)
