"""The fewest suppositions that lead to a wanted answer, and whether any lead to different ones."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple, TypeAlias

from policy_studio.analysis.advice.situation import NO_OTHERS, Supposed
from policy_studio.analysis.advice.trials import Key, Lever, OutOfWork, Trials, key_of
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Cell

ORDERED: Final = ("number", "date", "time")

_MOST_SUPPOSED: Final = 25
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
            if thorough and not found:
                self._ruled_out = max(self._ruled_out, size if onward else math.inf)
            if found or not onward:
                return
            # Even to see where each line could lead takes work.
            lines = list(onward.values())
            level = sorted(((line, self._levers(line)) for line in lines[: _LOOKED_AT * width]), key=_distance)
            level = [(line, levers) for line, levers in level if any(lever.cell not in line for lever in levers)]
            thorough &= len(level) <= width and len(lines) <= _LOOKED_AT * width
            del level[width:]

    def _steps(self, supposed: Supposed, levers: list[Lever]) -> Iterator[Supposed]:
        # What is quick to try comes first, in case the work runs out.
        for lever in sorted(levers, key=lambda lever: self._trials.base_of(lever.cell) in ORDERED):
            if lever.cell not in supposed:
                present = self._trials.stated(lever.cell)
                pieces = self._trials.sweep(supposed, lever).pieces
                yield from ({**supposed, lever.cell: piece.value} for piece in pieces if [piece.value] != present)

    def _levers(self, supposed: Supposed) -> list[Lever]:
        return (self._trials.open_levers if self._settling else self._trials.proof_levers)(supposed)

    def _pared(self, found: list[Case]) -> list[Case]:
        """Without the suppositions that turn out not to be needed."""
        pared = []
        with suppress(OutOfWork, LimitError):
            for supposed, answer in found:
                needed = supposed
                for cell in supposed:
                    fewer = {other: value for other, value in needed.items() if other != cell}
                    needed = fewer if self._trials.confirms(fewer, answer) else needed
                pared.append((needed, answer))
        least = min((len(supposed) for supposed, _ in pared or found), default=0)
        return [case for case in pared or found if len(case[0]) == least]


def _distance(line: tuple[Supposed, list[Lever]]) -> tuple[int, int]:
    """A supposition that the answer still rests on has got nowhere."""
    supposed, levers = line
    return sum(lever.cell in supposed for lever in levers), len(levers)


def inevitable(trials: Trials, answer: Answer) -> list[Cell]:
    """The missing inputs, if every way of filling them in gives this answer. Otherwise, or if in doubt, none.

    A case that is decided early is still filled in to the end, since a further fact could bring a conflict.
    """
    split: dict[Cell, None] = {}

    def missing(supposed: Supposed) -> list[Cell]:
        cells = (lever.cell for lever in trials.open_levers(supposed))
        return [cell for cell in cells if not (trials.whole.book.plain and trials.is_concluded(cell))]

    def holds(supposed: Supposed, cells: list[Cell]) -> bool:
        if not cells:
            if (found := trials.tried(supposed)).kind != "Unknown":
                return found == answer and trials.confirms(supposed, answer)
            more = [cell for cell in missing(supposed) if cell not in supposed]
            return bool(more) and holds(supposed, more)
        for cell in sorted(cells, key=lambda cell: trials.base_of(cell) in ORDERED):
            if cell[0] == NO_OTHERS or trials.answer_follows(cell):
                return False
            if (sweep := trials.sweep(supposed, Lever(cell))).exhaustive:
                split[cell] = None
                rest = [other for other in cells if other != cell]
                doubtful_first = sorted(sweep.pieces, key=lambda piece: piece.answer == answer)
                return all(holds({**supposed, cell: piece.value}, rest) for piece in doubtful_first)
        return False

    trials.renew_allowance()
    try:
        cells = missing({})
        return list(split) if 0 < len(cells) <= _MOST_SUPPOSED and holds({}, cells) else []
    except (OutOfWork, LimitError):
        return []
