"""Deciding for the record: each answer is proved, checked and then logged."""

from __future__ import annotations

import gc
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Final, TypeAlias

from policy_studio import __version__
from policy_studio.actions.decision import Decision
from policy_studio.actions.paged_runs import PagedRun
from policy_studio.actions.policy import DataLike, Moment, Policy
from policy_studio.actions.questions import named_in
from policy_studio.audit.actors import actor_named
from policy_studio.audit.history import History
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.recorder import RunRecorder
from policy_studio.audit.step_packing import CheckedDecision
from policy_studio.audit.writer import writing
from policy_studio.evidence.model import DataProblem
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.progress import Progress
from policy_studio.reasoner.bulk.rows import shares_of
from policy_studio.workers.executors import THIS_PROCESS, Executor

# Checked decisions, and the call that commits them and gives their ids.
_Group: TypeAlias = tuple[Sequence[Decision], Callable[[], range]]
_Named: TypeAlias = tuple[Decision, tuple[tuple[str, str], ...]]

# A commit waits for the disk, so decisions share one, but none waits long to be recorded.
_MOST_IN_A_COMMIT: Final = 500
_LONGEST_WAIT_SECONDS: Final = 1.0


@dataclass(frozen=True, slots=True)
class RunSummary:
    run: int
    ids: Sequence[int]
    answers: dict[str, int]  # by kind: True, False, Unknown, Conflict, value, names
    refused_rows: int
    problems: tuple[DataProblem, ...]
    warnings: tuple[str, ...]  # about the questions
    policy: str  # the SHA-256 of its text
    approved: bool  # before the run started

    @property
    def decisions(self) -> int:
        return len(self.ids)


def record_run(
    policy: Policy,
    log: Path,
    data: DataLike = None,
    as_of: Moment = None,
    *,
    questions: Sequence[str] = (),
    actor: str | None = None,
    progress: Progress | None = None,
    on_decision: Callable[[int, Decision], None] | None = None,
    with_reasons: bool = False,
    executor: Executor = THIS_PROCESS,
) -> RunSummary:
    """Decide every outcome of every record, or else the questions. The log is created if need be.

    `on_decision` gets each id and decision once it is committed. If anything fails, what was committed stays.
    Say `with_reasons` if it will ask each for its reason, so that the executor can find them.
    """
    run = policy.run(data, as_of, questions)
    # Every question is answered before the log is touched, so that a bad one records nothing.
    asked = [(decision, named_in(policy.read.question(decision.question))) for decision in map(run.ask, questions)]
    shares = [] if asked else shares_of(run.session.run.facts)
    rows = PagedRun(run, shares, executor, with_reasons=with_reasons) if shares else None
    planned = rows.planned if rows else len(asked) or sum(map(len, run.subjects().values()))
    decisions: Iterable[_Named] = asked or (() if rows else ((found, found.records) for found in run.decide()))
    answers: Counter[str] = Counter()
    with writing(Path(log), actor_named(actor), create=True) as writer, collector_paused():
        recorder = RunRecorder(writer, run.session, run.data)
        further = {"asked": True} if asked else rows.split if rows else {}
        recorder.start(policy.path.name if policy.path else "", planned, __version__, further)
        for group, commit in _paged_groups(rows, recorder) if rows else _checked_groups(decisions, recorder):
            try:
                ids = commit()
            except LogError as error:
                kept = f"{len(recorder.ids):,} of its {planned:,} decisions"
                raise LogError(f"{error} The run was cut short, with {kept} recorded.") from None
            answers.update([decision.answer.kind for decision in group])
            if on_decision:
                for number, decision in zip(ids, group, strict=True):
                    on_decision(number, decision)
            if progress:
                progress(len(recorder.ids), planned)
            gc.collect(0)  # only what this group made: all that is older is here to stay
        logged = History(Log(writer.db, writer.path)).runs[recorder.position]
    about_data = set(map(str, run.data.problems))
    warnings = dict.fromkeys(text for decision, _ in asked for text in decision.warnings if text not in about_data)
    return RunSummary(
        logged.number,
        _compact(recorder.ids),
        dict(answers),
        run.data.refused_rows,
        run.data.problems,
        tuple(warnings),
        logged.policy.sha256,
        approved=logged.approval is not None,
    )


def _compact(ids: Sequence[int]) -> Sequence[int]:
    """They have gaps only if someone else was writing too."""
    return range(ids[0], ids[-1] + 1) if ids and ids[-1] - ids[0] < len(ids) else tuple(ids)


def _paged_groups(rows: PagedRun, recorder: RunRecorder) -> Iterator[_Group]:
    left, commit = rows.planned, recorder.commit_worked if rows.has_workings else recorder.commit_packed
    if not left:
        yield (), partial(commit, (), last=True)
    for decisions, entries in rows.decided(recorder.entry, recorder.positions, recorder.payloads):
        left -= len(decisions)
        yield decisions, partial(commit, entries, last=not left)


def _checked_groups(decisions: Iterable[_Named], recorder: RunRecorder) -> Iterator[_Group]:
    """The proofs are made here, outside the log's lock."""
    group, checked = list[Decision](), list[CheckedDecision]()
    due = time.monotonic() + _LONGEST_WAIT_SECONDS
    for decision, about in decisions:
        if len(group) >= _MOST_IN_A_COMMIT or (group and time.monotonic() > due):
            yield group, partial(recorder.commit, checked, last=False)
            group, checked, due = [], [], time.monotonic() + _LONGEST_WAIT_SECONDS
        group.append(decision)
        checked.append(
            CheckedDecision(decision.question, decision.answer.json, decision.conclusion(), decision.outcome, about)
        )
    yield group, partial(recorder.commit, checked, last=True)
