"""Drafting the notice for the person affected, of a trial or of a logged decision."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from policy_studio.actions.log.policies import with_unit
from policy_studio.actions.log.read import decision_row
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.notice_drafts import NoticeDraft
from policy_studio.analysis.advice.advice import Advice, advise
from policy_studio.analysis.advice.notice_text import Additions, Teller
from policy_studio.audit.integrity import require_untampered
from policy_studio.audit.log import reading
from policy_studio.audit.model import LogError
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.printer import English, value_text
from policy_studio.logic.json_codec import text_hash
from policy_studio.logic.rules import Question, What
from policy_studio.reasoner.session import Session
from policy_studio.reports.notice import Notice, PersonsAnswer, notice_page
from policy_studio.reports.phrases import title_of
from policy_studio.runs.verify.replay import RunReplay


@dataclass(frozen=True, slots=True)
class NoticeCase:
    """A checked answer, from which notices with different additions can be drafted."""

    session: Session
    question: Question
    advice: Callable[[], Advice]
    source: str = "a trial, not a recorded decision"
    override: PersonsAnswer | None = None
    superseding: str = ""
    warnings: tuple[str, ...] = ()

    def draft(self, additions: Additions) -> NoticeDraft:
        session, text = self.session, self.session.book.text
        teller = Teller(session, self.question, additions)
        told = teller.tell(advice := self.advice())
        as_of = f", as of {value_text(session.now, None)}" if session.now else ""
        notice = Notice(
            policy=title_of(text),
            source=self.source,
            reference=f"Policy version {text_hash(text)[:12]}{as_of}",
            question=self.question.text,
            answer=told.answer,
            reasons=[reason.text for reason in told.reasons],
            rules=list({rule.origin: rule for reason in told.reasons for rule in reason.rules}.values()),
            changes_title=advice.title,
            changes=told.changes,
            facts=told.facts,
            override=self.override,
            superseding=self.superseding,
        )
        parts, printed = notice_page(notice)
        warnings = list(self.warnings)
        if told.answer is None:
            warnings.append("The policy's answer is left out, because it rests on other records' fields.")
        if self.override:
            warnings.append("It quotes the reason for the override as it was typed. Check that it may be sent.")
        if printed.spelt_out:
            warnings.append("For want of a font, some characters are printed as their code points.")
        return NoticeDraft(parts, printed.pdf, told.record, additions.show_other_records, tuple(warnings))


def logged_case(log: Path, number: int) -> NoticeCase:
    """Return the answer that now stands for a decision's case, from the log alone and never from today's files."""
    latest = decision_row(log, number).superseded_by or number
    superseded = f"Decision {number:,} is superseded by decision {latest:,}" if latest != number else ""
    shown = show_decision(log, latest)
    if shown.problems:
        raise LogError(f"Decision {latest} of {log} fails its check, so no notice is written. {shown.problems[0]}")
    row, standing = shown.row, shown.row.standing
    if shown.logged is None:
        raise LogError(f"{superseded}, which was erased." if superseded else f"Decision {number} of {log} was erased.")
    if standing is None or standing.answer is None:
        raise LogError(f"The answer that stands for decision {number} of {log} was erased, so no notice is written.")
    policy, session = _logged_run(log, shown.logged.run.position)
    question = policy.question(row.question, lambda name: {kind for kind, own in row.about if own == name})
    if session.answer(question).json != row.answer:
        raise LogError(
            f"Deciding decision {latest} again from the log gives another answer, so no notice is written. "
            "A record that it turns on may have been erased: replay the log."
        )
    override = None
    if standing.override:
        query = question.query
        held = English(policy.book.predicates).type_of(query.value) if isinstance(query, What) else None
        override = PersonsAnswer(with_unit(standing.override.answer_text, held), standing.override.reason)
    warnings = [f"{superseded}, so the notice is of that one."] if superseded else []
    if standing.lapsed:
        warnings.append("A person overrode an earlier answer, and the policy's has since changed. Take a second look.")
    return NoticeCase(
        session,
        question,
        cache(partial(advise, session, question.query)),
        f"decision {latest:,}, recorded on {row.time[:10]}",
        override,
        superseded and f"{superseded}. This notice gives the answer that now stands.",
        tuple(warnings),
    )


def _logged_run(log: Path, position: int) -> tuple[ReadPolicy, Session]:
    """What would change a decision can turn on records that its receipt does not cover, so all is checked."""
    with reading(log, snapshot=True) as opened:
        require_untampered(opened)
        again = RunReplay(StoredRuns(opened), position)
    return again.policy, again.session
