"""Deciding for the record: each answer is checked and then logged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from policy_studio import __version__
from policy_studio.actions.decision import Decision
from policy_studio.actions.log.read import as_logged
from policy_studio.actions.log.standing_answers import OverriddenCase, override_of
from policy_studio.actions.policy import DataLike, Moment, Policy, PolicyRun
from policy_studio.audit.history import History
from policy_studio.audit.keys import actor_named
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.standing import policy_overrides
from policy_studio.audit.writer import Writer, writing
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.options import corrections_path
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.runs.blocks import Block, by_subject
from policy_studio.runs.decide import DecidedRun, decide_questions, decide_run
from policy_studio.runs.earlier.choice import Lookback, Outdated
from policy_studio.runs.recorder import RunRecorder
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
    warnings: tuple[str, ...]  # about the questions, or the records that give an outcome no subject
    policy: str  # the SHA-256 of its text
    approved: bool  # before the run started
    earlier_records: int  # how many it read from earlier runs
    reviewed: Mapping[int, OverriddenCase]  # by id, the decisions of cases that a person has overridden
    out_of_scope: int = 0  # decisions that were not made, since an outcome's condition fails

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


class Commit(NamedTuple):
    """The decisions that one transaction has logged."""

    ids: range
    decided: DecidedRun[Decision]
    block: Block | None  # It is None in a run of questions.

    def numbered(self) -> Iterator[tuple[int, Decision]]:
        """Return each decision with its id."""
        return zip(self.ids, self.decided.decisions(self.block) if self.block else self.decided.asked, strict=True)

    def answers(self) -> Iterable[Answer]:
        return by_subject(self.block.answers) if self.block else [decision.answer for decision in self.decided.asked]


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
    if table and not questions:
        table.expect(policy.read)
    first: dict[int, Decision] = {}

    def keep(commit: Commit) -> None:
        first.update(islice(commit.numbered(), _MOST_KEPT - len(first)))
        if table and commit.block:
            table.add_block(commit.block, commit.ids.start, commit.decided.records.tables)
        elif table:
            for number, decision in commit.numbered():
                table.add_question(decision, number)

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
        on_commit=keep,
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
    on_commit: Callable[[Commit], None] | None = None,
    on_decision: Callable[[int, Decision], None] | None = None,
    with_reasons: bool = False,
    executor: Executor = THIS_PROCESS,
) -> RunSummary:
    """Decide every outcome of every record, or else the questions. The log is created if need be.

    `earlier` says whether to use or ignore the records of earlier runs. Where they would change an answer and neither
    it nor the policy's settings say, ChoiceNeeded is raised and nothing is recorded.

    `before_start` gets the number of records or questions before the log is touched, and may refuse by raising.
    Every decision is checked before any is logged. Once they are on disk, where they stay if anything fails later,
    `on_commit` gets them together and `on_decision` each with its id.
    Say `with_reasons` if those will ask for reasons, so that the executor can find them.
    """

    def tell(commit: Commit) -> None:
        if on_commit:
            on_commit(commit)
        if on_decision:
            for number, decision in commit.numbered():
                on_decision(number, decision)

    log = Path(log)
    today = as_logged(policy, log).run(data, as_of, questions)
    while True:
        lookback = Lookback(today, log, questions, earlier)
        lookback.require_choice()
        recording = _Recording(lookback, questions, progress)
        if before_start:
            before_start(recording.subjects)
        decided = recording.decide(executor, with_reasons=with_reasons)
        # A run is outdated only before its first entry is added, so it can start afresh.
        with suppress(Outdated), writing(log, actor_named(actor), create=True) as writer, collector_paused():
            return recording.write(decided, writer, tell)


class _Recording:
    """A run that is to be decided and then logged. Each of the two counts for half of its progress."""

    def __init__(self, lookback: Lookback[PolicyRun], questions: Sequence[str], progress: Progress | None) -> None:
        self._lookback = lookback
        self._run = lookback.run()
        self._questions = questions
        self._progress = progress
        self.subjects, self._planned = (len(questions), len(questions)) if questions else self._run.counts()

    def _report(self, checked: int, logged: int) -> None:
        if self._progress:
            self._progress((checked + logged) // 2, self._planned)

    def decide(self, executor: Executor, *, with_reasons: bool) -> DecidedRun[Decision]:
        sources = self._lookback.used.sources if self._lookback.used else ()
        if self._questions:
            return decide_questions(self._run, self._questions, sources)
        return decide_run(
            self._run,
            executor,
            with_reasons=with_reasons,
            progress=lambda done, _: self._report(done, 0),
            first_sources=sources,
        )

    def write(self, decided: DecidedRun[Decision], writer: Writer, on_commit: Callable[[Commit], None]) -> RunSummary:
        """Commit the run's evidence and then its decisions, block by block, and return the summary."""
        run, used = self._run, self._lookback.used
        recorder = RunRecorder(writer, decided, run.data)
        recorder.start(run.policy.name, self._planned, __version__, self._fields(), self._lookback.require_current)
        version, numbered = recorder.entry["policy"], recorder.entry["numbered_rows"]
        overrides = policy_overrides(Log(writer.db, writer.path), version, run.policy.name, numbered)
        answers, reviewed = Counter[str](), dict[int, OverriddenCase]()
        for commit in self._commits(decided, recorder):
            answers.update(map(attrgetter("kind"), commit.answers()))
            if overrides:
                cases = (override_of(overrides, run, decision, number) for number, decision in commit.numbered())
                reviewed |= {case.standing.decision: case for case in cases if case}
            on_commit(commit)
            self._report(self._planned, len(recorder.ids))
        for case in reviewed.values():
            answers[case.policys_answer.kind] -= 1
            answers[case.kind] += 1
        logged = History(Log(writer.db, writer.path)).runs[recorder.position]
        out_of_scope, ungrouped = (0, []) if self._questions else run.passed_over()
        return RunSummary(
            logged.number,
            _compact(recorder.ids),
            dict(+answers),
            run.data.refused_rows,
            run.data.problems,
            (*self._warnings(decided), *ungrouped),
            logged.policy.sha256,
            approved=logged.approval is not None,
            earlier_records=len(used.taken) if used else 0,
            reviewed=reviewed,
            out_of_scope=out_of_scope,
        )

    def _fields(self) -> Json:
        """Return the fields of the run's event that only some runs have."""
        used = self._lookback.used
        fields = {
            "asked": bool(self._questions),
            "typed": any(problem.kind == "typed" for problem in self._run.data.problems),
            "earlier_choice": self._lookback.choice,
            "earlier_incomplete": sorted(used.incomplete) if used else [],
        }
        return {name: value for name, value in fields.items() if value}

    def _commits(self, decided: DecidedRun[Decision], recorder: RunRecorder) -> Iterator[Commit]:
        """Log the decisions, and yield those of each transaction. A run without any has one that only ends it."""
        try:
            if self._questions or not self._planned:
                yield Commit(recorder.commit(decided.asked_entries), decided, None)
            for block in decided.blocks():
                yield Commit(recorder.commit(block.entries()), decided, block)
        except LogError as error:
            kept = f"{len(recorder.ids):,} of its {self._planned:,} decisions"
            raise LogError(f"{error} The run was cut short, with {kept} recorded.") from None

    def _warnings(self, decided: DecidedRun[Decision]) -> tuple[str, ...]:
        """Return the warnings about the questions, each once, without those about the data."""
        about_data = set(map(str, self._run.data.problems))
        warnings = (text for decision in decided.asked for text in decision.warnings if text not in about_data)
        return tuple(dict.fromkeys(warnings))


def _compact(ids: Sequence[int]) -> Sequence[int]:
    """Return the ids as a range if they have no gaps, which they have only if someone else was writing too."""
    if ids and ids[-1] - ids[0] < len(ids):
        return range(ids[0], ids[-1] + 1)
    return tuple(ids)
