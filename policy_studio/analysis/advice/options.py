"""Reduce the solutions that a search found to the few options that are worth showing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from policy_studio.analysis.advice.breakpoint_scan import ScanPiece
from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.what_if_runs import ORDERED, MovableInput, OutOfWork, WhatIfRuns
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom
from policy_studio.logic.values import Unknown, Value


@dataclass(frozen=True, slots=True)
class InputChange:
    """A new value for one input."""

    atom: Atom
    value: Value  # This is the value nearest to the present one, and the reasoner has confirmed it.
    also: tuple[Value, ...] = ()  # These other choices or records do as well.
    span: Unknown | None = None  # Every value within these bounds does as well.
    other_than: tuple[Value, ...] = ()  # Any text but these does as well.
    example: bool = False  # Other values would settle it too, each with an answer of its own.


@dataclass(frozen=True, slots=True)
class Option:
    """Some changes that together give this answer."""

    changes: tuple[InputChange, ...]
    answer: Answer


def options_of(runs: WhatIfRuns, cases: Sequence[tuple[Supposed, Answer]]) -> Iterator[Option]:
    """Yield the distinct options. One input of each is widened to all that would do as well, while the others stay."""
    seen: set[object] = set()
    for supposed, answer in cases:
        free = max(supposed, key=lambda atom: (runs.base_of(atom) in ORDERED, bool(runs.base_of(atom))))
        follows = any(map(runs.answer_follows, supposed))
        valued = frozenset(atom if runs.base_of(atom) else (atom, value) for atom, value in supposed.items())
        if (key := (valued, None if follows else answer)) in seen:
            continue
        seen.add(key)
        others = {atom: value for atom, value in supposed.items() if atom != free}
        widened = [] if follows or not runs.base_of(free) else _widened(runs, others, free, answer)
        for change in widened or [InputChange(free, supposed[free])]:
            changes = (*(InputChange(atom, value) for atom, value in others.items()), change)
            yield Option(tuple(replace(c, example=runs.answer_follows(c.atom)) for c in changes), answer)


def _widened(runs: WhatIfRuns, others: Supposed, atom: Atom, answer: Answer) -> list[InputChange]:
    """Return the changes to this atom that give the answer while the other suppositions stay."""

    def confirmed(piece: ScanPiece) -> bool:
        values = [piece.value]
        if piece.span:
            bounds = filter(None, (piece.span.low, piece.span.high))
            values += [value for value, strict in bounds if not strict]
        return all(runs.confirms({**others, atom: value}, answer) for value in values)

    try:
        offers = (piece for piece in runs.scan(others, MovableInput(atom)).offers if piece.answer == answer)
        possible = (runs.possible.trimmed(atom, one) for one in offers if runs.possible.allows(atom, one.value))
        pieces = list(filter(confirmed, possible))
    except (OutOfWork, LimitError):
        return []
    nothing = [InputChange(atom, None) for piece in pieces if piece.value is None]
    pieces = [piece for piece in pieces if piece.value is not None]
    if runs.base_of(atom) in ORDERED:
        spans = [piece for piece in pieces if piece.span]
        return [InputChange(atom, piece.value, span=piece.span) for piece in (spans[:3] or pieces[:1])] + nothing
    values = [piece.value for piece in pieces]
    excluded = tuple(text for piece in pieces for text in piece.other_than if text not in values)
    return [InputChange(atom, value, tuple(values[1:]), other_than=excluded) for value in values[:1]] + nothing
