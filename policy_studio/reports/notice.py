"""Lay out the one-page notice for the person whom a decision affects. It has no attachment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from policy_studio.logic.rules import Rule
from policy_studio.reports.document import Document, DocumentSection, Part
from policy_studio.reports.phrases import clipped
from policy_studio.reports.printed import PrintedReport
from policy_studio.reports.proof_pages import quotation_of
from policy_studio.reports.typesetting import Typeset, typeset

_GLOSSES: Final = {
    "True": ("holds", "Yes"),
    "False": ("fails", "No"),
    "Unknown": ("unknown", "Not decided"),
    "Conflict": ("conflict", "Not decided"),
    None: ("note", "Not shown in this notice"),
}
_SCOPE: Final = (
    "The answer follows from the policy and the facts that were given, and an independent checker confirmed that. "
    "If a fact is wrong, tell whoever sent you this notice."
)


class _Room(NamedTuple):
    """How many of each are printed, and how long each may be."""

    reasons: int
    rules: int
    changes: int
    facts: int
    characters: int


# Each is tried in turn, until all fits on one page.
_ROOMS: Final = (
    _Room(5, 2, 6, 14, 900),
    _Room(4, 1, 5, 14, 700),
    _Room(3, 1, 4, 10, 500),
    _Room(3, 1, 3, 0, 400),
    _Room(2, 0, 2, 0, 240),
    _Room(1, 0, 1, 0, 80),
)


class PersonsAnswer(NamedTuple):
    """The answer with which a person overrode the policy's, with its unit, and their reason."""

    answer: str
    reason: str


@dataclass(frozen=True, slots=True)
class DecisionNotice:
    """All that a notice could print, if it had room."""

    policy: str  # This is its title.
    source: str  # This says which decision it is, or that it is a trial.
    reference: str  # This gives the policy's version, and the time that it was decided as of.
    question: str
    answer: str | None  # This is the policy's answer with its unit, or None if it is withheld.
    reasons: Sequence[str]
    rules: Sequence[Rule]
    changes_title: str
    changes: Sequence[str]
    facts: Sequence[tuple[str, str]]
    override: PersonsAnswer | None = None
    superseding: str = ""  # This is a sentence on the earlier decision that this one takes the place of.


def notice_page(notice: DecisionNotice) -> tuple[list[Part], Typeset]:
    """Return as much of the notice as fits on one page, and that page as a PDF."""
    for room in _ROOMS:
        parts = list(_parts(notice, room))
        printed = typeset(
            Document("Notice of a decision", [DocumentSection(parts)], clipped(notice.reference, 110)), None
        )
        if PrintedReport(printed.pdf).page_count() == 1:
            break
    return parts, printed


def _glossed(answer: str | None) -> tuple[str, str]:
    """Return the answer's symbol and its words."""
    return _GLOSSES.get(answer, ("value", str(answer)))


def _parts(notice: DecisionNotice, room: _Room) -> Iterator[Part]:
    def short(text: str) -> str:
        return clipped(" ".join(text.split()), room.characters)

    def some(texts: Sequence[str], most: int) -> Part:
        return Part("points", [short(text) for text in texts[:most]])

    yield Part("masthead", ("Notice of a decision", short(f"{notice.policy} · {notice.source}"), ""))
    if notice.superseding:
        yield Part("paragraph", notice.superseding)
    status, answer = _glossed(notice.override.answer if notice.override else notice.answer)
    yield Part("outcome", (short(notice.question), short(answer)), status)
    if notice.override:
        points = [f"Their reason: “{notice.override.reason}”"]
        if notice.answer is not None:
            _, policys_answer = _glossed(notice.answer)
            points.append(f"The policy's own answer was: {policys_answer}.")
        yield Part("subheading", "A person made this decision")
        yield some(points, len(points))
    yield Part("subheading", "The reasons for the policy's answer" if notice.override else "The main reasons")
    yield some(notice.reasons, room.reasons)
    if notice.rules[: room.rules]:
        yield Part("subheading", "What the policy says")
    for rule in notice.rules[: room.rules]:
        words, citation = quotation_of(rule.origin)
        yield Part("quotation", ((clipped(words, room.characters), ()), short(citation)))
    if notice.changes and not notice.override:
        yield Part("subheading", notice.changes_title)
        yield some(notice.changes, room.changes)
    if facts := notice.facts[: room.facts]:
        yield Part("subheading", "The facts given" if len(facts) == len(notice.facts) else "Some of the facts given")
        yield Part("fields", [(clipped(name, 80), clipped(" ".join(value.split()), 80)) for name, value in facts])
    yield Part("remark", _SCOPE.replace("The answer", "The policy's answer") if notice.override else _SCOPE)
