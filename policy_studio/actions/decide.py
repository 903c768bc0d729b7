"""Deciding for the record: each answer is proved, checked and then logged."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final

from policy_studio import __version__
from policy_studio.actions.decision import Decision
from policy_studio.actions.log.read import as_logged
from policy_studio.actions.log.standing_answers import OverriddenCase, override_of
from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.audit.history import History
from policy_studio.audit.keys import actor_named
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.standing import PolicyOverrides, policy_overrides
from policy_studio.audit.writer import Writer, writing
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.options import corrections_path
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.runs.decide import plan_decisions
from policy_studio.runs.earlier.choice import Lookback, Outdated
from policy_studio.runs.recorder import EarlierRecords, RunRecorder
from policy_studio.workers.executors import THIS_PROCESS, Executor

if TYPE_CHECKING:
    from policy_studio.actions.spreadsheets.outcome_table import OutcomeTable

_MOST_KEPT: Final = 30


@dataclass(frozen=True, slots=True)
class RunSummary:
    """What a recorded run decided, and what a user must know about it."""

    run: int
    ids: Sequence[int]
    answers: dict[str, int]  # those that stand, by kind: True, False, Unknown, Conflict, value, names
    refused_rows: int
    problems: tuple[DataProblem, ...]
    warnings: tuple[str, ...]  # about the questions
    policy: str  # the SHA-256 of its text
    approved: bool  # before the run started
    earlier_records: int  # how many it read from earlier runs
    reviewed: Mapping[int, OverriddenCase]  # by id, the decisions of cases that a person has overridden

    @property
    def decisions(self) -> int:
        return len(self.ids)

    @property
    def overridden(self) -> list[OverriddenCase]:
        """The cases for which a person's answer stands."""
        return [case for case in self.reviewed.values() if not case.has_lapsed]

    @property
    def second_look(self) -> list[OverriddenCase]:
        """The cases whose overrides have lapsed, since the policy's answer has changed."""
        return [case for case in self.reviewed.values() if case.has_lapsed]


@dataclass(frozen=True, slots=True)
class RecordedRun:
    """A recorded run with its first decisions, and with the spreadsheet of its outcomes if one was asked for."""

    summary: RunSummary
    first_decisions: Mapping[int, Decision]  # They are keyed by id.
    table: OutcomeTable | None

    def write_table(self) -> None:
        """Write the spreadsheet, if there is one. It is a step of its own, so that the summary need not wait for it."""
        if self.table is None:
            return
        try:
            self.table.write(self.summary.problems, self.summary.reviewed)
        except InputError as error:
            raise InputError(f"{error} The decisions are recorded all the same, as run {self.summary.run}.") from None


def outcome_table_at(out: Path, policy: Path | None, data: Sequence[Path], log: Path | None) -> OutcomeTable:
    """Return an empty spreadsheet of outcomes. Raise InputError if `out` is an input, or may not be written over."""
    from policy_studio.actions.spreadsheets.outcome_table import OutcomeTable  # Its libraries are slow to load.

    settings = policy and corrections_path(policy)
    return OutcomeTable(out, [*filter(None, [policy, settings, log]), *data])


def decide(
    policy: Policy,
    log: Path,
    data: Sequence[Path],
    as_of: Moment = None,
    *,
    out: Path | None = None,
    questions: Sequence[str] = (),
    earlier: str = "",
    actor: str | None = None,
    progress: Progress | None = None,
    executor: Executor = THIS_PROCESS,
) -> RecordedRun:
    """Record a run as `record_run` does, keeping its first decisions and filling the spreadsheet that goes to `out`."""
    table = outcome_table_at(out, policy.path, data, log) if out else None
    first: dict[int, Decision] = {}

    def keep(number: int, decision: Decision) -> None:
        if len(first) < _MOST_KEPT:
            first[number] = decision
        if table:
            table.add(decision, number=number)

    summary = record_run(
        policy,
        log,
        data,
        as_of,
        questions=questions,
        earlier=earlier,
        actor=actor,
        progress=progress,
        before_start=table.require_room if table else None,
        on_decision=keep,
        with_reasons=table is not None,
        executor=executor,
    )
    return RecordedRun(summary, first, table)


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
        """Commit the run's event and then its decisions, group by group, and return the summary."""
        run, used = self._run, self._lookback.used
        earlier = EarlierRecords(used.added, used.sources) if used else None
        recorder = RunRecorder(writer, run.session, run.data, earlier)
        recorder.start(run.policy.name, self._planned, __version__, self._fields(), self._lookback.require_current)
        version, numbered = recorder.entry["policy"], recorder.entry["numbered_rows"]
        overrides = policy_overrides(Log(writer.db, writer.path), version, run.policy.name, numbered)
        answers, reviewed = Counter[str](), dict[int, OverriddenCase]()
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
            gc.collect(0)  # Only what this group made is collected: all that is older is here to stay.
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
            "typed": any(problem.kind == "typed" for problem in self._run.data.problems),
            "earlier_choice": self._lookback.choice,
            "earlier_incomplete": sorted(used.incomplete) if used else [],
        }
        return {name: value for name, value in fields.items() if value} | self._plan.event_fields

    def _reviewed(self, overrides: PolicyOverrides, ids: range, group: Sequence[Decision]) -> dict[int, OverriddenCase]:
        """Return, by id, those of the decisions whose cases a person has overridden."""
        cases = (
            override_of(overrides, self._run, decision, number) for number, decision in zip(ids, group, strict=True)
        )
        return {case.standing.decision: case for case in cases if case}

    def _warnings(self) -> tuple[str, ...]:
        """Return the warnings about the questions, each once, without those about the data."""
        about_data = set(map(str, self._run.data.problems))
        warnings = (text for decision in self._plan.asked for text in decision.warnings if text not in about_data)
        return tuple(dict.fromkeys(warnings))


def _compact(ids: Sequence[int]) -> Sequence[int]:
    """Return the ids as a range if they have no gaps, which they have only if someone else was writing too."""
    if ids and ids[-1] - ids[0] < len(ids):
        return range(ids[0], ids[-1] + 1)
    return tuple(ids)
