"""From the cases that a search found to the few options that are worth showing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from policy_studio.analysis.advice.breakpoint_scan import Piece
from policy_studio.analysis.advice.search import ORDERED
from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.what_if_runs import Lever, OutOfWork, Trials
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.records import Atom
from policy_studio.logic.values import Unknown, Value


@dataclass(frozen=True, slots=True)
class Change:
    atom: Atom
    value: Value  # the one nearest to the present, which the reasoner has confirmed
    also: tuple[Value, ...] = ()  # other choices or records that do as well
    span: Unknown | None = None  # every value within these bounds does
    other_than: tuple[Value, ...] = ()  # any text but these does
    example: bool = False  # other values would settle it too, each with an answer of its own


@dataclass(frozen=True, slots=True)
class Option:
    changes: tuple[Change, ...]
    answer: Answer


def options_of(trials: Trials, cases: Sequence[tuple[Supposed, Answer]]) -> Iterator[Option]:
    """One input of each case is widened to all that would do as well, while the others stay."""
    seen: set[object] = set()
    for supposed, answer in cases:
        free = max(supposed, key=lambda atom: (trials.base_of(atom) in ORDERED, bool(trials.base_of(atom))))
        follows = any(map(trials.answer_follows, supposed))
        valued = frozenset(atom if trials.base_of(atom) else (atom, value) for atom, value in supposed.items())
        if (key := (valued, None if follows else answer)) in seen:
            continue
        seen.add(key)
        others = {atom: value for atom, value in supposed.items() if atom != free}
        widened = [] if follows or not trials.base_of(free) else _widened(trials, others, free, answer)
        for change in widened or [Change(free, supposed[free])]:
            changes = (*(Change(atom, value) for atom, value in others.items()), change)
            yield Option(tuple(replace(c, example=trials.answer_follows(c.atom)) for c in changes), answer)


def _widened(trials: Trials, others: Supposed, atom: Atom, answer: Answer) -> list[Change]:
    def confirmed(piece: Piece) -> bool:
        ends = (end[0] for end in (piece.span.low, piece.span.high) if end and not end[1]) if piece.span else ()
        return all(trials.confirms({**others, atom: value}, answer) for value in (piece.value, *ends))

    try:
        offers = (piece for piece in trials.sweep(others, Lever(atom)).offers if piece.answer == answer)
        possible = (trials.possible.trimmed(atom, one) for one in offers if trials.possible.allows(atom, one.value))
        pieces = list(filter(confirmed, possible))
    except (OutOfWork, LimitError):
        return []
    nothing = [Change(atom, None) for piece in pieces if piece.value is None]
    pieces = [piece for piece in pieces if piece.value is not None]
    if trials.base_of(atom) in ORDERED:
        spans = [piece for piece in pieces if piece.span]
        return [Change(atom, piece.value, span=piece.span) for piece in (spans[:3] or pieces[:1])] + nothing
    values = [piece.value for piece in pieces]
    excluded = tuple(text for piece in pieces for text in piece.other_than if text not in values)
    return [Change(atom, value, tuple(values[1:]), other_than=excluded) for value in values[:1]] + nothing
