"""Finding what the notice of a logged decision is drafted from."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, partial
from pathlib import Path
from typing import Final

from policy_studio.actions.log.policies import with_unit
from policy_studio.actions.log.read import decision_row
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.notice_case import NoticeCase
from policy_studio.analysis.advice.advice import advise
from policy_studio.analysis.advice.join_inputs import join_inputs
from policy_studio.audit.checks.integrity import require_untampered
from policy_studio.audit.log import reading
from policy_studio.audit.model import DecisionRow, LogError
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.printer import English
from policy_studio.logic.rules import Question, What, query_term
from policy_studio.reasoner.session import Session
from policy_studio.reports.notice import PersonsAnswer
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.slicing.logged_slices import closed_slice
from policy_studio.runs.verify.replay import RunReplay

# A run of up to so many records is read whole, so that advice can try every input.
MOST_READ_WHOLE: Final = 5_000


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
    policy, question, session, fixed = _logged_run(log, shown.logged.run.position, row)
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
        cache(partial(advise, session, question.query, fixed)),
        f"decision {latest:,}, recorded on {row.time[:10]}",
        override,
        superseded and f"{superseded}. This notice gives the answer that now stands.",
        tuple(warnings),
    )


def _logged_run(log: Path, position: int, row: DecisionRow) -> tuple[ReadPolicy, Question, Session, Collection[str]]:
    """Return a decision's policy and question, a session that answers it, and the inputs that advice must leave alone.

    What would change a decision can turn on records that its receipt does not cover. So each record that is read here
    is checked against the log's signed head, and if all of a run's are read, then the whole log is checked.
    """
    with reading(log) as opened:
        runs = LoggedRuns(opened)
        policy, run = runs.policy(position), runs.start(position)
        question = policy.question(row.question, lambda name: {kind for kind, own in row.about if own == name})
        is_large = run.get("proofs") == "sets" and sum(count for _, count in run["records"]) > MOST_READ_WHOLE
        if is_large and (session := closed_slice(opened, runs, position, question)):
            return policy, question, session, join_inputs(runs.plan(position), query_term(question.query))
    # Checking it all takes long, so that is done on a copy, which holds up no writer.
    with reading(log, snapshot=True) as opened:
        require_untampered(opened)
        return policy, question, RunReplay(LoggedRuns(opened), position).session, ()
