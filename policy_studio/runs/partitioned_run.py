"""A run whose records never read one another, so that its tables are decided a partition at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, cycle
from typing import Any, Generic, NamedTuple, TypeVar

from policy_studio.audit.payloads import array_of
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.rules import asked_term
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.relational.partitioning import OutcomeGroup, have_rule_traces, table_of, trace_order
from policy_studio.reasoner.rule_traces import RuleTraces
from policy_studio.reasoner.session import Session
from policy_studio.runs import partition
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.decision import DecisionT, OutcomeBatch, batch_decisions
from policy_studio.runs.partition import Partition, RunSetting
from policy_studio.runs.partition_proofs import decide_with_steps, decide_with_traces
from policy_studio.runs.policy import CompiledPolicy
from policy_studio.runs.questions import OutcomeQuestions, accepted_rows
from policy_studio.workers.executors import Executor

Item = TypeVar("Item")


class _GroupTable(NamedTuple):
    """A group of outcomes with the table that it is decided over."""

    group: OutcomeGroup
    table: RecordTable
    mask: bytes  # 1 for each row that gets the group's decisions


class PartitionedRun(Generic[DecisionT]):
    """Cuts a run's tables into partitions, and puts the decisions of those together again in order."""

    def __init__(
        self,
        policy: CompiledPolicy,
        checked: CheckedRun,
        decision_class: type[DecisionT],
        groups: Sequence[OutcomeGroup],
    ) -> None:
        self._policy = policy
        self._checked = checked
        self._decision_class = decision_class
        self._asked = [OutcomeQuestions(policy.read, outcome) for outcome in policy.read.book.outcomes]
        facts = checked.session.model.facts
        self._tables: list[_GroupTable] = []
        for group in groups:
            table = table_of(facts, group.subject.kind)
            self._tables.append(_GroupTable(group, table, _row_mask(group, table)))
        self.kinds = {group.subject.kind for group in groups}
        self.planned = sum(mask.count(1) * len(group.outcomes) for group, _, mask in self._tables)
        self.has_rule_traces = have_rule_traces(facts, groups)

    @property
    def subjects(self) -> int:
        """The number of records that get decisions. Outcomes that are about no record count as one."""
        records = sum(mask.count(1) for group, _, mask in self._tables if self._has_variable(group))
        all_have_variables = all(self._has_variable(group) for group, _, _ in self._tables)
        return records if all_have_variables else records + 1

    def _has_variable(self, group: OutcomeGroup) -> bool:
        return bool(self._asked[group.outcomes[0]].outcome.variables)

    @property
    def event_fields(self) -> Json:
        """The fields of the run's event that say how its proofs are stored."""
        if not self.has_rule_traces:
            return {"by_record": True}
        predicates = (asked_term(asked.outcome.query).predicate for asked in self._asked)
        return {"lines": {predicate: trace_order(self._policy.plan, predicate) for predicate in predicates}}

    def decided(
        self,
        event: Json,
        positions: Mapping[str, Sequence[int]],
        payloads: Mapping[str, Sequence[bytes]],
        *,
        executor: Executor,
        with_reasons: bool,
    ) -> Iterator[tuple[Sequence[DecisionT], list[Any]]]:
        """Yield each partition's checked decisions, with their entries for the log.

        `event` is the run's, and `positions` and `payloads` are those of its records' entries, by kind and row.
        """
        day_lists = array_of(payloads.get(DAY_LIST, ()))
        setting = RunSetting(self._policy.text, event, day_lists, list(positions.get(DAY_LIST, ())))

        def partition_of(group: OutcomeGroup, table: RecordTable, rows: Sequence[int]) -> Partition:
            is_logged = table.kind in payloads
            cited = _picked(positions[table.kind], rows) if is_logged else [None] * len(rows)
            entries = _picked(payloads[table.kind], rows) if is_logged and self.has_rule_traces else ()
            return Partition(setting, group.outcomes, table.partition(rows), cited, array_of(entries), with_reasons)

        decide = decide_with_traces if self.has_rule_traces else decide_with_steps
        results = executor.map(decide, (partition_of(*cut) for cut in self._cuts()))
        for (group, table, rows), decided in zip(self._cuts(), results, strict=True):
            batches = self._batches(group)
            names = [name for name in _picked(table.names, rows) for _ in batches]
            decisions = list(map(self._decision_class.of_batch, cycle(batches), names, decided.answers))
            for decision, reason in zip(decisions, decided.reasons, strict=False):
                decision.set_reason(reason)
            yield decisions, decided.entries

    def answered(self) -> Iterator[DecisionT]:
        """Yield every decision with its answer alone. Its proof is made if it is asked for."""
        for group, table, rows in self._cuts():
            part, batches = table.partition(rows), self._batches(group)
            answers = self._answers(part, [batch.asked for batch in batches])
            outcomes = list(zip(batches, answers, strict=True))
            yield from batch_decisions(self._decision_class, part.names, b"\1" * len(part), outcomes)

    def _answers(self, table: RecordTable, outcomes: Sequence[OutcomeQuestions]) -> list[list[Answer]]:
        """Return, for each outcome, the answer for each row of a partition."""
        plan, now = self._policy.plan, self._checked.session.now
        evidence = partition.narrowed(self._checked.session.evidence, table)
        if self.has_rule_traces:
            traces = RuleTraces(plan, table, evidence, now)
            return [traces.answers(asked.outcome.query) for asked in outcomes]
        session = Session(plan, evidence, now)
        return [partition.answers_for(table, session, asked) for asked in outcomes]

    def _batches(self, group: OutcomeGroup) -> list[OutcomeBatch]:
        return [OutcomeBatch(self._checked, group.subject.kind, self._asked[index]) for index in group.outcomes]

    def _cuts(self) -> Iterator[tuple[OutcomeGroup, RecordTable, Sequence[int]]]:
        """Yield the outcomes, the table and the rows of each partition."""
        for group, table, mask in self._tables:
            outcomes = len(group.outcomes)
            decisions = (
                partition.most_traced_decisions(outcomes) if self.has_rule_traces else partition.PARTITION_PROOFS
            )
            for rows in _masked_chunks(mask, max(decisions // outcomes, 1)):
                yield group, table, rows


def _masked_chunks(mask: bytes, size: int) -> Iterator[Sequence[int]]:
    """Cut the mask into chunks of this size, and yield the rows that have a 1 in each chunk that has any."""
    for start in range(0, len(mask), size):
        chunk = mask[start : start + size]
        rows = range(start, start + len(chunk))
        if 0 not in chunk:
            yield rows
        elif 1 in chunk:
            yield list(compress(rows, chunk))


def _row_mask(group: OutcomeGroup, table: RecordTable) -> bytes:
    """Return a 1 for each row that gets the group's decisions. The mask may end at the last such row."""
    if group.subject.name is None:
        return accepted_rows(table)
    return b"\0" * table.rows[group.subject.name] + b"\1"


def _picked(items: Sequence[Item], rows: Sequence[int]) -> Sequence[Item]:
    """Return the items at these ascending rows. It takes one slice, since the items may not be in memory."""
    span = items[rows[0] : rows[-1] + 1]
    return span if len(span) == len(rows) else [span[row - rows[0]] for row in rows]
