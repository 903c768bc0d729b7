"""The one way to make a run's checked decisions, whether it is reasoned whole or partition by partition.

`plan_decisions` chooses how. Its caller sees only counts, and groups of decisions that are ready to be committed.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Final, Generic, NamedTuple

from policy_studio.audit.stored.records import RecordPacker
from policy_studio.checker.receipts.cases import Records
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST
from policy_studio.runs.decision import DecisionT
from policy_studio.runs.partitioned_run import PartitionedRun
from policy_studio.runs.questions import in_outcome_words
from policy_studio.runs.recorder import RunRecorder, reading_fields
from policy_studio.runs.run import BaseRun
from policy_studio.runs.step_packing import ProvedDecision
from policy_studio.workers.executors import THIS_PROCESS, Executor

# A commit waits for the disk, so decisions share one, but none waits long to be recorded.
_MOST_IN_A_COMMIT: Final = 500
_LONGEST_WAIT_SECONDS: Final = 1.0


class CommitGroup(NamedTuple, Generic[DecisionT]):
    """Checked decisions, with the call that commits them in one transaction and returns their ids."""

    decisions: Sequence[DecisionT]
    commit: Callable[[], range]


class DecisionPlan(ABC, Generic[DecisionT]):
    """The decisions that a run is to make. Making them raises CheckFailed if the checker rejects one."""

    asked: Sequence[DecisionT] = ()  # In a run of questions, these are their decisions.

    @property
    @abstractmethod
    def subjects(self) -> int:
        """The number of records or questions that get decisions. Outcomes that are about no record count as one."""

    @property
    @abstractmethod
    def planned(self) -> int:
        """The number of decisions."""

    @property
    def event_fields(self) -> Json:
        """The fields of the run's event that say how its proofs are stored."""
        return {}

    @abstractmethod
    def groups(self, recorder: RunRecorder) -> Iterator[CommitGroup[DecisionT]]:
        """Yield the checked decisions for a recorder that has started the run. The last commit ends the run."""

    @abstractmethod
    def checked(self) -> Iterator[DecisionT]:
        """Yield the same decisions, checked in the same way, for a trial that is not logged."""


def plan_decisions(
    run: BaseRun[DecisionT],
    questions: Sequence[str] = (),
    executor: Executor = THIS_PROCESS,
    *,
    with_reasons: bool = False,
) -> DecisionPlan[DecisionT]:
    """Plan to decide the questions or, without any, every outcome of every record.

    Say `with_reasons` if each decision will be asked for its reason, so that the executor can find those too.
    """
    if questions:
        return _Questions(run, questions)
    if partitioned := run.partitioned():
        return _ByPartition(run, partitioned, executor, with_reasons=with_reasons)
    return _Whole(run)


def checked_decisions(run: BaseRun[DecisionT]) -> Iterator[DecisionT]:
    """Yield every outcome's decision, checked as it would be for the log. Raises CheckFailed."""
    yield from plan_decisions(run).checked()


class _Questions(DecisionPlan[DecisionT]):
    """Every question is answered at once, so that a bad one is refused before anything is recorded."""

    def __init__(self, run: BaseRun[DecisionT], questions: Sequence[str]) -> None:
        self._cases: list[tuple[DecisionT, str, Records]] = []
        for question in map(run.parse, questions):
            worded, about = in_outcome_words(run.policy.read, question)
            self._cases.append((run.ask(question), worded.text, about))
        self.asked = [decision for decision, _, _ in self._cases]

    @property
    def subjects(self) -> int:
        return len(self.asked)

    @property
    def planned(self) -> int:
        return len(self.asked)

    def groups(self, recorder: RunRecorder) -> Iterator[CommitGroup[DecisionT]]:
        return _proved_groups(self._cases, recorder)

    def checked(self) -> Iterator[DecisionT]:
        return _proved(self.asked)


class _Whole(DecisionPlan[DecisionT]):
    """One session reasons over all of the records, and the decisions share its proof graph."""

    def __init__(self, run: BaseRun[DecisionT]) -> None:
        self._run = run

    @cached_property
    def _outcomes_per_subject(self) -> list[int]:
        return list(map(len, self._run.subjects().values()))

    @property
    def subjects(self) -> int:
        return len(self._outcomes_per_subject)

    @cached_property
    def planned(self) -> int:
        return sum(self._outcomes_per_subject)

    def groups(self, recorder: RunRecorder) -> Iterator[CommitGroup[DecisionT]]:
        cases = ((decision, decision.question, decision.records) for decision in self._run.decide())
        return _proved_groups(cases, recorder)

    def checked(self) -> Iterator[DecisionT]:
        return _proved(self._run.decide())


class _ByPartition(DecisionPlan[DecisionT]):
    """The executor decides and checks each partition, and each is committed in one transaction."""

    def __init__(
        self, run: BaseRun[DecisionT], partitioned: PartitionedRun[DecisionT], executor: Executor, *, with_reasons: bool
    ) -> None:
        self._session = run.session
        self._partitioned = partitioned
        self._decided = partial(partitioned.decided, executor=executor, with_reasons=with_reasons)

    @property
    def subjects(self) -> int:
        return self._partitioned.subjects

    @property
    def planned(self) -> int:
        return self._partitioned.planned

    @property
    def event_fields(self) -> Json:
        return self._partitioned.event_fields

    def groups(self, recorder: RunRecorder) -> Iterator[CommitGroup[DecisionT]]:
        commit = recorder.commit_traced if self._partitioned.has_rule_traces else recorder.commit_packed
        left = self.planned
        if not left:
            yield CommitGroup((), partial(commit, (), last=True))
        for decisions, entries in self._decided(recorder.entry, recorder.positions, recorder.payloads):
            left -= len(decisions)
            yield CommitGroup(decisions, partial(commit, entries, last=not left))

    def checked(self) -> Iterator[DecisionT]:
        # The checker reads records as the log holds them, so they are packed here too, at made-up positions.
        packer = RecordPacker(self._session.evidence, self._session.encoded_policy, ())
        needed = {DAY_LIST, *self._partitioned.kinds}
        payloads = {kind: packer.packed(table) for kind, table in packer.tables.items() if kind in needed}
        positions = {kind: range(len(entries)) for kind, entries in payloads.items()}
        event = reading_fields(self._session, packer) | self.event_fields
        for decisions, _ in self._decided(event, positions, payloads):
            yield from decisions


def _proved(decisions: Iterable[DecisionT]) -> Iterator[DecisionT]:
    for decision in decisions:
        decision.conclusion()
        yield decision


def _proved_groups(
    cases: Iterable[tuple[DecisionT, str, Records]], recorder: RunRecorder
) -> Iterator[CommitGroup[DecisionT]]:
    """Prove and check the decisions, outside the log's lock, and yield them in groups.

    Each comes with its question as it is to be logged, and with the records that it is about.
    """
    group: list[DecisionT] = []
    proved: list[ProvedDecision] = []
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    for decision, question, about in cases:
        if len(group) >= _MOST_IN_A_COMMIT or (group and time.monotonic() > deadline):
            yield CommitGroup(group, partial(recorder.commit, proved, last=False))
            group, proved = [], []
            deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        group.append(decision)
        proved.append(ProvedDecision(question, decision.answer.json, decision.conclusion(), decision.outcome, about))
    yield CommitGroup(group, partial(recorder.commit, proved, last=True))
