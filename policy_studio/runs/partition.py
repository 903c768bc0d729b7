"""One partition of a table whose records never read one another. Another process or machine may work on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, NamedTuple

from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.checker.batch.rule_traces import WorkingFault, check_workings
from policy_studio.language.stored_policy import reread
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.records import DAY_LIST, Evidence
from policy_studio.logic.rules import Outcome, Question, asked_term
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.relational.answers import about_each_record
from policy_studio.reasoner.rule_traces import RuleTraces
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.questions import OutcomeQuestions

PARTITION_ROWS: Final = 10_000
PARTITION_PROOFS: Final = 500  # A proof in steps takes far more time and memory than a rule trace.
_MOST_OUTCOMES: Final = 4  # With more outcomes, a partition has fewer rows.


class RunSetting(NamedTuple):
    """What the partitions of a run share."""

    policy_text: str
    run: Json  # the run's event
    day_lists: bytes  # the entries of its lists of days, in one JSON array
    day_list_positions: Sequence[int]  # where those are in the log


@dataclass(frozen=True, slots=True)
class Partition:
    """Rows that are to be decided, with all that it takes to decide them."""

    setting: RunSetting
    outcomes: Sequence[int]  # their indexes among the policy's
    table: RecordTable  # each of its rows gets decisions
    positions: Sequence[int | None]  # of its records in the log
    entries: bytes  # for rule traces, those records as they were logged, in one JSON array
    with_reasons: bool


class DecidedPartition(NamedTuple):
    """A partition's checked decisions. Each list goes record by record, and within that outcome by outcome."""

    answers: list[Answer]
    entries: list[Any]  # as the recorder takes them
    reasons: list[str]  # empty unless they were asked for


class PartitionReasoner:
    """Answers for a partition from its own records, as a run over all of the records would."""

    def __init__(self, setting: RunSetting) -> None:
        self._run = run = setting.run
        self.policy, self.encoded = reread(setting.policy_text, tuple(run["offsets"].items()), run["format"])
        self.outcomes = [OutcomeQuestions(self.policy, outcome) for outcome in self.policy.book.outcomes]
        self.plan = Plan(self.policy.book)
        self.day_lists = loads(setting.day_lists)

    def unpacked(self, entries: list[Any]) -> Evidence:
        """Return these record entries as evidence that is known to be only a part of the run's."""
        return replace(unpacked_evidence(entries, self._run, self.policy.book.predicates), is_partition=True)

    def rule_traces(self, table: RecordTable) -> RuleTraces:
        return RuleTraces(self.plan, table, self._evidence_for(table), as_of_time(self._run))

    def session(self, table: RecordTable) -> Session:
        return Session(self.plan, self._evidence_for(table), as_of_time(self._run))

    def _evidence_for(self, table: RecordTable) -> Evidence:
        return narrowed(self.unpacked(self.day_lists), table)

    def trace_layout(self, outcome: Outcome) -> tuple[Json, list[str]]:
        """Return the outcome's encoded query, and the predicate of each line in its rule traces."""
        return encode_query(Question("", outcome.query)), self._run["lines"][asked_term(outcome.query).predicate]

    def check_traces(self, records: list[Any], claims: Sequence[Any]) -> WorkingFault | None:
        """Give the checker these record entries and rule traces, and return the first fault that it finds."""
        return check_workings(self.encoded, self._run, records, self.day_lists, claims)


def answers_for(table: RecordTable, session: Session, asked: OutcomeQuestions) -> list[Answer]:
    """Return an outcome's answer for each row of a partition, whatever its rules. The session is the partition's."""
    outcome = asked.outcome
    if not outcome.variables:
        return [session.answer(Question("", outcome.query))] * len(table)
    if about_each_record(outcome) and (answers := session.answers(table.kind, outcome.query)):
        return answers
    return [session.answer(Question("", asked.query_about(about))) for about in asked.logged_records(table.names)]


def most_traced_decisions(outcomes: int) -> int:
    """Return how many decisions with rule traces a partition holds, for a policy with this many outcomes."""
    return PARTITION_ROWS * min(outcomes, _MOST_OUTCOMES)


def narrowed(evidence: Evidence, table: RecordTable) -> Evidence:
    """Return the evidence with no records but the lists of days, and the table's if their kind was given."""
    records = {kind: own if kind == DAY_LIST else {} for kind, own in evidence.records.items()}
    if table.kind in records:
        records[table.kind] = table
    return Evidence(records, evidence.complete, is_partition=True)


def unlogged_entries(table: RecordTable) -> list[Any]:
    """Return an entry without cells for each of these records, which only the policy names."""
    if not table.kind:
        return []
    return [["record", table.kind, name, None, None, []] for name in table.names]
