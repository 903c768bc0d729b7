"""Finding what the notice of a logged decision is drafted from."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path

from policy_studio.actions.log.policies import with_unit
from policy_studio.actions.log.read import decision_row
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.notice_case import NoticeCase
from policy_studio.analysis.advice.advice import advise
from policy_studio.audit.checks.integrity import require_untampered
from policy_studio.audit.log import reading
from policy_studio.audit.model import LogError
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.printer import English
from policy_studio.logic.rules import What
from policy_studio.reasoner.session import Session
from policy_studio.reports.notice import PersonsAnswer
from policy_studio.runs.verify.replay import RunReplay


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
        answer_type = English(policy.book.predicates).type_of(query.value) if isinstance(query, What) else None
        override = PersonsAnswer(with_unit(standing.override.answer_text, answer_type), standing.override.reason)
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
    """Return a run's policy and session, from a log that is checked in full.

    What would change a decision can turn on records that its receipt does not cover.
    """
    with reading(log, snapshot=True) as opened:
        require_untampered(opened)
        again = RunReplay(StoredRuns(opened), position)
    return again.policy, again.session
