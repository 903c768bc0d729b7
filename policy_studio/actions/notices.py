"""Writing the notice for the person affected, of a trial or of a logged decision."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from policy_studio.actions.destinations import NOTICE, check_destination
from policy_studio.actions.log_showing import show_decision
from policy_studio.actions.replay import RunReplay
from policy_studio.analysis.advice.advice import Advice, advise
from policy_studio.analysis.advice.telling import Teller
from policy_studio.audit.integrity import require_untampered
from policy_studio.audit.log import reading
from policy_studio.audit.model import LogError, Override
from policy_studio.audit.stored_runs import StoredRuns
from policy_studio.evidence.files import replacing
from policy_studio.language.english import name_text, value_text
from policy_studio.language.reading import ReadPolicy
from policy_studio.logic.encoding import Json, text_hash
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.reports.notice import Notice, notice_pdf
from policy_studio.reports.phrases import title_of


@dataclass(frozen=True, slots=True)
class WrittenNotice:
    path: Path
    record: tuple[str, str]  # the kind and name of the one record whose fields it holds
    warnings: tuple[str, ...]

    def as_json(self) -> Json:
        return {"path": str(self.path), "kind": self.record[0], "record": self.record[1], "warnings": self.warnings}

    def lines(self) -> list[str]:
        about = name_text(self.record[1], plain=self.record[0] == THING)
        wrote = f"Wrote {self.path}: a notice about {about}, with no other record's fields. Read it before you send it."
        return [wrote, *(f"warning: {warning}" for warning in self.warnings)]


def trial_notice(session: Session, question: Question, advice: Advice, out: Path) -> WrittenNotice:
    """The caller has had the answer checked."""
    check_destination(out, NOTICE)
    return _write(Teller(session, question), session, question, advice, "a trial, not a recorded decision", out)


def logged_notice(log: Path, number: int, out: Path) -> WrittenNotice:
    """From the log alone, never from today's files."""
    check_destination(out, NOTICE, [log])
    shown = show_decision(log, number)
    if shown.problems:
        raise LogError(f"Decision {number} of {log} fails its check, so no notice is written. {shown.problems[0]}")
    if shown.logged is None:
        raise LogError(f"Decision {number} of {log} was erased.")
    row = shown.row
    policy, session = _logged_run(log, shown.logged.run.position)
    question = policy.question(row.question)
    teller = Teller(session, question)
    if session.answer(question) != row.answer:
        raise LogError(
            f"Deciding decision {number} again from the log gives another answer, so no notice is written. "
            "A record that it turns on may have been erased: replay the log."
        )
    standing = f"decision {number:,}, recorded on {row.time[:10]}"
    override = row.overrides[-1] if row.overrides else None
    return _write(teller, session, question, advise(session, question.query), standing, out, override)


def _logged_run(log: Path, position: int) -> tuple[ReadPolicy, Session]:
    """What would change a decision can turn on records that its receipt does not cover, so all is checked."""
    with reading(log, snapshot=True) as opened:
        require_untampered(opened)
        again = RunReplay(StoredRuns(opened), position)
    return again.policy, again.session


def _write(
    teller: Teller,
    session: Session,
    question: Question,
    advice: Advice,
    standing: str,
    out: Path,
    override: Override | None = None,
) -> WrittenNotice:
    told, text = teller.tell(advice), session.book.text
    as_of = f", as of {value_text(session.now, None)}" if session.now else ""
    notice = Notice(
        title_of(text),
        standing,
        f"Policy version {text_hash(text)[:12]}{as_of}",
        question.text,
        session.answer(question).kind,
        told.answer,
        [reason.text for reason in told.reasons],
        list({rule.origin: rule for reason in told.reasons for rule in reason.rules}.values()),
        advice.title,
        told.changes,
        told.facts,
        (override.answer, override.reason) if override else None,
    )
    printed = notice_pdf(notice)
    with replacing(out) as draft:
        draft.write_bytes(printed.pdf)
    warnings = ["It quotes the reason for the override as it was typed, which may speak of others."] * bool(override)
    warnings += ["For want of a font, some characters are printed as their code points."] * bool(printed.spelt_out)
    return WrittenNotice(out, told.record, tuple(warnings))
