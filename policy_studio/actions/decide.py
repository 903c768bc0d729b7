"""Deciding for the record: each answer is proved, checked and then logged."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from policy_studio import __version__
from policy_studio.actions.decision import Decision
from policy_studio.actions.log.read import as_logged
from policy_studio.actions.log.standing_answers import Reviewed, review_of
from policy_studio.actions.policy import DataLike, Moment, Policy
from policy_studio.actions.what_if import TYPED_NOTE
from policy_studio.audit.history import History
from policy_studio.audit.keys import actor_named
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.standing import PolicyOverrides, policy_overrides
from policy_studio.audit.writer import Writer, writing
from policy_studio.evidence.model import DataProblem
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.runs.decide import plan_decisions
from policy_studio.runs.earlier.choice import Lookback, Outdated
from policy_studio.runs.recorder import EarlierRecords, RunRecorder
from policy_studio.workers.executors import THIS_PROCESS, Executor


@dataclass(frozen=True, slots=True)
class RunSummary:
    run: int
    ids: Sequence[int]
    answers: dict[str, int]  # those that stand, by kind: True, False, Unknown, Conflict, value, names
    refused_rows: int
    problems: tuple[DataProblem, ...]
    warnings: tuple[str, ...]  # about the questions
    policy: str  # the SHA-256 of its text
    approved: bool  # before the run started
    earlier_records: int  # how many it read from earlier runs
    reviewed: Mapping[int, Reviewed]  # by id, the decisions of cases that a person has overridden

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
    earlier: str = "",
    actor: str | None = None,
    progress: Progress | None = None,
    before_start: Callable[[int], None] | None = None,
    on_decision: Callable[[int, Decision], None] | None = None,
    with_reasons: bool = False,
    executor: Executor = THIS_PROCESS,
) -> RunSummary:
    """Decide every outcome of every record, or else the questions. The log is created if need be.

    `earlier` says whether to use or ignore the records of earlier runs. Where they would change an answer and neither
    it nor the policy's settings say, ChoiceNeeded is raised and nothing is recorded.

    `before_start` gets the number of records or questions before the log is touched, and may refuse by raising.
    `on_decision` gets each id and decision once it is committed. If anything fails, what was committed stays.
    Say `with_reasons` if it will ask each for its reason, so that the executor can find them.
    """
    log = Path(log)
    today = as_logged(policy, log).run(data, as_of, questions)
    while True:
        lookback = Lookback(today, log, questions, earlier)
        lookback.require_choice()
        recording = _Recording(lookback, questions, executor, with_reasons=with_reasons)
        if before_start:
            before_start(recording.subjects)
        # A run is outdated only before its first entry is added, so it can start afresh.
        with suppress(Outdated), writing(log, actor_named(actor), create=True) as writer, collector_paused():
            return recording.write(writer, progress, on_decision)


class _Recording:
    """A run that is ready to be logged. Every question is answered first, so that a bad one records nothing."""

    def __init__(
        self, lookback: Lookback[PolicyRun], questions: Sequence[str], executor: Executor, *, with_reasons: bool
    ) -> None:
        self._lookback = lookback
        self._run = lookback.run()
        self._plan = plan_decisions(self._run, questions, executor, with_reasons=with_reasons)
        self.subjects, self._planned = self._plan.subjects, self._plan.planned

    def write(
        self, writer: Writer, progress: Progress | None, on_decision: Callable[[int, Decision], None] | None
    ) -> RunSummary:
        run, used = self._run, self._lookback.used
        earlier = EarlierRecords(used.added, used.sources) if used else None
        recorder = RunRecorder(writer, run.session, run.data, earlier)
        recorder.start(run.policy.name, self._planned, __version__, self._fields(), self._lookback.require_current)
        version, numbered = recorder.entry["policy"], recorder.entry["numbered_rows"]
        overrides = policy_overrides(Log(writer.db, writer.path), version, run.policy.name, numbered)
        answers, reviewed = Counter[str](), dict[int, Reviewed]()
        for group, commit in self._plan.groups(recorder):
            try:
                ids = commit()
            except LogError as error:
                kept = f"{len(recorder.ids):,} of its {self._planned:,} decisions"
                raise LogError(f"{error} The run was cut short, with {kept} recorded.") from None
            answers.update([decision.answer.kind for decision in group])
            if overrides:
                reviewed |= self._reviewed(overrides, ids, group)
            if on_decision:
                for number, decision in zip(ids, group, strict=True):
                    on_decision(number, decision)
            if progress:
                progress(len(recorder.ids), self._planned)
            gc.collect(0)  # only what this group made: all that is older is here to stay
        for case in reviewed.values():
            answers[case.policys_answer.kind] -= 1
            answers[case.kind] += 1
        logged = History(Log(writer.db, writer.path)).runs[recorder.position]
        return RunSummary(
            logged.number,
            _compact(recorder.ids),
            dict(+answers),
            run.data.refused_rows,
            run.data.problems,
            self._warnings(),
            logged.policy.sha256,
            approved=logged.approval is not None,
            earlier_records=len(used.taken) if used else 0,
            reviewed=reviewed,
        )

    def _fields(self) -> Json:
        """Return the fields of the run's event that only some runs have."""
        used = self._lookback.used
        fields = {
            "asked": bool(self._plan.asked),
            "typed": any(problem.message.startswith(TYPED_NOTE) for problem in self._run.data.problems),
            "earlier_choice": self._lookback.choice,
            "earlier_incomplete": sorted(used.incomplete) if used else [],
        }
        return {name: value for name, value in fields.items() if value} | self._plan.event_fields

    def _reviewed(self, overrides: PolicyOverrides, ids: range, group: Sequence[Decision]) -> dict[int, Reviewed]:
        """Return, by id, those of the decisions whose cases a person has overridden."""
        cases = (review_of(overrides, self._run, decision, number) for number, decision in zip(ids, group, strict=True))
        return {case.standing.decision: case for case in cases if case}

    def _warnings(self) -> tuple[str, ...]:
        about_data = set(map(str, self._run.data.problems))
        warnings = (text for decision in self._plan.asked for text in decision.warnings if text not in about_data)
        return tuple(dict.fromkeys(warnings))


def _compact(ids: Sequence[int]) -> Sequence[int]:
    """They have gaps only if someone else was writing too."""
    return range(ids[0], ids[-1] + 1) if ids and ids[-1] - ids[0] < len(ids) else tuple(ids)
