"""Auditing one logged partition: which outcome of which record each decision is, and whether replay agrees with it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.partitions import StoredPartition
from policy_studio.checker.batch import partition_invariants as invariants
from policy_studio.checker.batch.partition_invariants import (
    ANSWER,
    ID,
    KIND,
    QUESTION,
    DecidedRecords,
    KindDecisions,
    RowOutcome,
)
from policy_studio.logic.rules import Outcome
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.reasoner.relational.partitioning import subject_of
from policy_studio.runs.partition import PartitionReasoner, RunSetting, unlogged_entries
from policy_studio.runs.questions import named_in, survive_reading


@dataclass(frozen=True, slots=True)
class LoggedPartition:
    """A partition as the log holds it, with all that it takes to audit it in another process."""

    setting: RunSetting
    stored: StoredPartition
    checks_proofs: bool  # Otherwise it is only replayed.


@dataclass(slots=True)
class AuditedPartition:
    """What auditing a partition found, and what its run's audit needs to know of it."""

    run: int
    problem: str = ""
    decisions: int = 0  # that were replayed
    steps: int = 0  # or lines of rule traces
    mismatches: list[tuple[int, str, Any, Any]] = field(default_factory=list)  # id, question, recorded, replayed
    records: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind, the position of each name
    decided: list[DecidedRecords] = field(default_factory=list)


class KindPart(NamedTuple):
    """A partition's records of one kind, with the decisions about them."""

    table: RecordTable  # the records as the reasoner takes them
    entries: list[Any]  # and as the checker does
    decided: KindDecisions


class OutcomeDecisions(NamedTuple):
    """A part's decisions of one outcome."""

    entries: list[Any]
    rows: list[int]  # of each one's record


class PartitionAudit(ABC):
    """The audit of one partition. A subclass knows one form of proof."""

    reasoner: PartitionReasoner
    records: list[Any]  # the entries of the records that the partition cites

    def __init__(self, logged: LoggedPartition) -> None:
        self.logged = logged
        self.found = AuditedPartition(logged.stored.run)
        self.place = f"Entry {logged.stored.run} (run)"  # what is being read, for a finding to name

    @abstractmethod
    def cited_positions(self, decisions: list[Any]) -> list[Any]:
        """Return the position of the record that each decision is about, or None if it cites none."""

    @abstractmethod
    def can_prove(self, outcome: Outcome) -> bool:
        """Return True if a proof of this form can decide the outcome."""

    @abstractmethod
    def audit(self, part: KindPart, by_outcome: dict[int, OutcomeDecisions]) -> None:
        """Replay the part's decisions and, if that is asked for, check their proofs."""

    def run(self) -> None:
        """Fill in `found`. Whatever is raised is about `place`, unless it names a decision."""
        decisions = loads(self.logged.stored.decisions)
        self.place = whole_partition = f"Decisions {decisions[0][ID]} to {decisions[-1][ID]}"
        self.reasoner = PartitionReasoner(self.logged.setting)
        self.records = loads(self.logged.stored.records)
        invariants.require_decision_form(decisions)
        cited = self.cited_positions(decisions)
        self.place = whole_partition
        invariants.require_positions(cited)
        for part in [*self._logged_parts(decisions, cited), *self._unlogged_parts(decisions, cited)]:
            by_outcome = self._by_outcome(part)
            self.place = whole_partition
            self.audit(part, by_outcome)
        self.found.decisions = len(decisions)

    def compare(self, decisions: OutcomeDecisions, answers: Sequence[str]) -> None:
        """Note each decision whose answer is not the one that replay gives for its row."""
        replayed = list(map(answers.__getitem__, decisions.rows))
        if replayed == list(map(itemgetter(ANSWER), decisions.entries)):
            return
        for entry, answer in zip(decisions.entries, replayed, strict=True):
            if entry[ANSWER] != answer:
                self.found.mismatches.append((entry[ID], entry[QUESTION], entry[ANSWER], answer))

    def _logged_parts(self, decisions: list[Any], cited: list[Any]) -> Iterator[KindPart]:
        tables = self.reasoner.unpacked(self.records).records
        by_kind: dict[str, dict[int, Any]] = defaultdict(dict)
        for position, entry in zip(self.logged.stored.positions, self.records, strict=True):
            by_kind[entry[KIND]][position] = entry
        for kind, records in by_kind.items():
            table = as_table(kind, tables[kind])
            self.found.records[kind] = dict(zip(table.names, records, strict=True))
            decided = invariants.about_logged_records(self.logged.setting.run, records, decisions, cited)
            yield KindPart(table, list(records.values()), decided)

    def _unlogged_parts(self, decisions: list[Any], cited: list[Any]) -> Iterator[KindPart]:
        """Yield the parts whose proofs cite no record: they are about none, or about one that only the policy names."""
        if None not in cited:
            return
        by_kind: dict[str, list[tuple[Any, str]]] = defaultdict(list)
        for entry, position in zip(decisions, cited, strict=True):
            if position is None:
                self.place = f"Decision {entry[ID]}"
                named = named_in(self.reasoner.policy.question(entry[QUESTION]))
                kind, name = named[0] if named else ("", "")
                by_kind[kind].append((entry, name))
        for kind, uncited in by_kind.items():
            table = RecordTable(kind, self.reasoner.policy.book.names.get(kind, ()) if kind else [""], {})
            decided = invariants.about_unlogged_records(self.logged.setting.run, kind, table.names, uncited)
            yield KindPart(table, unlogged_entries(table), decided)

    def _by_outcome(self, part: KindPart) -> dict[int, OutcomeDecisions]:
        """Sort the part's decisions by outcome, and note the records that each outcome is decided for."""
        decided, all_asked = part.decided, self.reasoner.outcomes

        def asks(decision: Any, number: int, row: int) -> bool:
            self.place = f"Decision {decision[ID]}"
            (about,) = all_asked[number].logged_records([decided.names[row]])
            return self.reasoner.policy.reads_as(decision[QUESTION], all_asked[number].query_about(about))

        outcomes = self._row_outcomes(part.table)
        by_outcome = {}
        for number, indexes in invariants.group_by_outcome(decided, outcomes, asks).items():
            invariants.require_due(decided, outcomes[number], indexes)
            entries = [decided.decisions[index] for index in indexes]
            rows = [decided.rows[index] for index in indexes]
            by_outcome[number] = OutcomeDecisions(entries, rows)
            times_due = sum(map(all_asked[number].asks_as, all_asked))
            ids, numbers = list(map(itemgetter(ID), entries)), list(map(decided.numbers.__getitem__, rows))
            self.found.decided.append(DecidedRecords(number, times_due, ids, numbers))
        return by_outcome

    def _row_outcomes(self, table: RecordTable) -> dict[int, RowOutcome]:
        """Describe for the checker, by index, the outcomes that this form of proof can decide for the table's rows."""
        shapes = self.reasoner.outcomes[0].shapes(table.names)
        # If a name changes when it is read, our own words for its question could mean another record.
        known_by_words = not table.kind or survive_reading(table.names)
        outcomes = {}
        for number, asked in enumerate(self.reasoner.outcomes):
            subject = subject_of(asked.outcome)
            if subject is None or subject.kind != table.kind or not self.can_prove(asked.outcome):
                continue
            if subject.name is not None and subject.name not in table:
                continue
            outcomes[number] = RowOutcome(
                asked.name,
                has_variable=bool(asked.outcome.variables),
                only_row=None if subject.name is None else table.rows[subject.name],
                questions=asked.texts(table.names, shapes) if known_by_words else None,
            )
        return outcomes
