"""The jobs that give advice, draft notices and review outside decisions. The window imports this module."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from policy_studio.actions.notice_drafts import NoticeDraft
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.workers.serving import report_progress

if TYPE_CHECKING:
    from policy_studio.actions.notice_case import NoticeCase
    from policy_studio.actions.review import Review
    from policy_studio.logic.records import Atom

# By whether changes to amounts are suggested, and whether other records are shown.
NoticeDrafts: TypeAlias = dict[tuple[bool, bool], NoticeDraft]


class SuggestedChange(NamedTuple):
    """One suggested change to the facts."""

    text: str
    answer: str  # its kind
    typed: tuple[tuple[Atom, str], ...]  # what to type to try it; nothing if it cannot be typed


class Advised(NamedTuple):
    """The advice on an answer."""

    title: str
    note: str
    offers: tuple[SuggestedChange, ...]


def advise(inputs: Inputs, question: str) -> Advised:
    """Return the changes to the facts that would settle the answer, or give another."""
    from policy_studio.actions.what_if import texts_to_type

    run = inputs.run([question])
    advice, book = run.ask(question).advice(), run.policy.read.book
    offers = []
    for suggestion in advice.suggestions:
        typed = texts_to_type(book, [(change.atom, change.value) for change in suggestion.changes])
        offers.append(SuggestedChange(suggestion.text, suggestion.answer.kind, typed))
    return Advised(advice.title, advice.note, tuple(offers))


def trial_notice(inputs: Inputs, question: str) -> NoticeDrafts:
    return _drafts(inputs.run([question]).ask(question).notice_case())


def logged_notice(log: Path, number: int) -> NoticeDrafts:
    from policy_studio.actions.notice import logged_case

    return _drafts(logged_case(log, number))


def _drafts(case: NoticeCase) -> NoticeDrafts:
    """Draft the notice for every choice at once, so that the preview follows a click with no wait."""
    from policy_studio.analysis.advice.notice_text import Additions

    choices = product((False, True), repeat=2)
    return {(amounts, others): case.draft(Additions(amounts, others)) for amounts, others in choices}


def write_notice(draft: NoticeDraft, out: Path) -> str:
    """Write the notice, and return what to tell the user."""
    return " ".join(draft.write(out).lines())


def review(inputs: Inputs, decisions: Path) -> Review:
    from policy_studio.actions import review as reviewing

    policy, data = inputs.loaded()
    return reviewing.review(policy, decisions, data, inputs.as_of or None, report_progress)


def save_review(found: Review, out: Path, inputs: tuple[Path, ...]) -> None:
    from policy_studio.actions.review import ReviewFile

    ReviewFile(out, inputs).write(found)
