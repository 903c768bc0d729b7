"""A checked answer, and the drafting of its notice for the person affected."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from policy_studio.actions.notice_drafts import NoticeDraft
from policy_studio.analysis.advice.advice import Advice
from policy_studio.analysis.advice.notice_text import Additions, NoticeWriter
from policy_studio.language.literals import value_text
from policy_studio.logic.json_codec import text_hash
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.reports.notice import DecisionNotice, PersonsAnswer, notice_page
from policy_studio.reports.phrases import title_of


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
        """Return the finished page, with the warnings that the officer should read before sending it."""
        session, text = self.session, self.session.book.text
        writer = NoticeWriter(session, self.question, additions)
        content = writer.content(advice := self.advice())
        as_of = f", as of {value_text(session.now, None)}" if session.now else ""
        notice = DecisionNotice(
            policy=title_of(text),
            source=self.source,
            reference=f"Policy version {text_hash(text)[:12]}{as_of}",
            question=self.question.text,
            answer=content.answer,
            reasons=[reason.text for reason in content.reasons],
            rules=list({rule.origin: rule for reason in content.reasons for rule in reason.rules}.values()),
            changes_title=advice.title,
            changes=content.changes,
            facts=content.facts,
            override=self.override,
            superseding=self.superseding,
        )
        parts, printed = notice_page(notice)
        warnings = list(self.warnings)
        if content.answer is None:
            warnings.append("The policy's answer is left out, because it rests on other records' fields.")
        if advice.untried:
            warnings.append(
                f"Only the records that the decision needs were read from its large run. {advice.untried} "
                "A notice from the policy and its data tries those too."
            )
        if self.override:
            warnings.append("It quotes the reason for the override as it was typed. Check that it may be sent.")
        if printed.spelt_out:
            warnings.append("For want of a font, some characters are printed as their code points.")
        return NoticeDraft(parts, printed.pdf, content.record, additions.show_other_records, tuple(warnings))
