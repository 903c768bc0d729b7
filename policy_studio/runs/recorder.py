"""Writing a run: its evidence, then its decisions a transaction at a time, then its end."""

from __future__ import annotations

import operator
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain, compress, count
from typing import Final, NamedTuple

from policy_studio.audit.approvals import ensure_policy
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import as_ranges, dumps
from policy_studio.audit.stored.records import RecordPacker
from policy_studio.audit.stored.steps import phrases_for
from policy_studio.audit.writer import Batch, Writer
from policy_studio.checker.batch.run_invariants import positions_in
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import Data, DataProblem
from policy_studio.logic import json_codec
from policy_studio.logic.json_codec import Json
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.session import Session
from policy_studio.runs.step_packing import PackedDecision, ProvedDecision, StepPacker

# Every receipt carries its run's list of ranges, so reusing earlier records must not splinter it.
_MOST_RANGES: Final = 64


class EarlierRecords(NamedTuple):
    """Those of a run's records that it takes from earlier runs and does not decide."""

    names: Mapping[str, Collection[str]]  # by kind
    sources: Sequence[tuple[str, str]]  # each a label and a unit, oldest first


class RunRecorder:
    """Adds one run to a log. Call `start`, and then one of the three ways to commit until the last decision."""

    def __init__(self, writer: Writer, session: Session, data: Data, earlier: EarlierRecords | None = None) -> None:
        self._earlier = earlier or EarlierRecords({}, ())
        self._writer = writer
        self._session = session
        self._data = data
        self._phrases = phrases_for(session.encoded_policy).encode()
        self._tables: dict[str, RecordTable] = {}
        self.payloads: dict[str, Sequence[bytes]] = {}  # by kind and row, the records' entries
        self.positions: dict[str, Sequence[int]] = {}  # and where they are in the log
        self.entry: Json = {}
        self._steps = StepPacker(session.graph, self._phrases, self._position_of)
        self._seen = 0  # the size of the log after our last transaction
        self.position = 0
        self.ids = array("q")

    def start(self, policy_name: str, planned: int, program: str, further: Json, check: Callable[[Log], None]) -> None:
        """Log the evidence and the run's event. `further` holds the fields that only some runs have.

        `check` is given the log once no one else can change it. If it raises an exception, nothing is added.
        """
        session, policy = self._session, self._session.encoded_policy
        packer = RecordPacker(session.evidence, policy, (), self._earlier.sources)
        self._tables = packer.tables
        self.payloads = {kind: packer.packed(table) for kind, table in packer.tables.items()}
        self.entry = run = {
            "program": program,
            "policy": policy["sha256"],
            "name": policy_name,
            "planned": planned,
            "files": [[file.name, file.sha256] for file in self._data.files],
            "numbered": [table.file for table in self._data.tables if not table.has_ids],
            "numbered_rows": numbered_rows(self._data),
            "corrections": self._data.corrections,
            **reading_fields(session, packer),
            **further,
        }
        with self._writer.transaction() as (log, batch):
            check(log)
            ensure_policy(log, batch, policy["text"], policy_name)
            phrases = dumps(["phrases", self._phrases.decode()])
            run["phrases"] = _stored_phrases(log, run, phrases) or batch.add("phrases", phrases)
            stored = _stored_records(log, self._likeliest_run(log), self._tables, self.payloads)
            self.positions = {kind: _add_records(batch, own, stored.get(kind)) for kind, own in self.payloads.items()}
            ranges = {"records": as_ranges(chain(*self.positions.values()))}
            taken = [self._position_of(kind, name) for kind, names in self._earlier.names.items() for name in names]
            if taken:
                ranges["earlier"] = as_ranges(sorted(taken))
            self.position = batch.add_event("run", run | ranges)
            for problem in self._data.problems:
                batch.add("message", dumps(["message", self.position, _message(problem)]))
        self._seen = batch.size

    def _likeliest_run(self, log: Log) -> Json | None:
        """Return the logged run that is likeliest to hold the same record entries as this one."""
        run, others = self.entry, list(reversed(log.events["run"].values()))
        alike = [other for other in others if other["sources"] == run["sources"]]
        if not alike and self._earlier.sources:
            alike = [other for other in others if other.get("name") == run["name"]]
        return max(alike, key=lambda other: other["files"] == run["files"], default=None)

    def commit(self, decisions: Sequence[ProvedDecision], *, last: bool) -> range:
        """Log decisions whose proofs are in the session's graph. Return their ids, once they are safely on disk."""

        def add(batch: Batch) -> None:
            for decision in decisions:
                steps = self._steps.new_steps(decision.conclusion)
                for index in self._steps.new_selections(steps, decision.conclusion):
                    selection = json_codec.encode_selection(self._session.graph.selections[index])
                    self._steps.selections[index] = batch.add(
                        "selection", dumps(["selection", self.position, selection])
                    )
                self._add_packed(batch, self._steps.packed(decision, steps, batch.size))

        return self._commit(add, len(decisions), last=last)

    def commit_packed(self, decisions: Sequence[PackedDecision], *, last: bool) -> range:
        """Log decisions that were packed as if nothing stood between them, and that cite no other steps."""

        def add(batch: Batch) -> None:
            for decision in decisions:
                self._add_packed(batch, decision)

        return self._commit(add, len(decisions), last=last)

    def commit_traced(self, entries: Sequence[bytes], *, last: bool) -> range:
        """Log decisions whose rule traces the checker has passed. Each is a JSON array from its question on."""

        def add(batch: Batch) -> None:
            # Each entry is spliced in without its opening bracket, which spares parsing it and writing it again.
            form = b'["decision",%%d,%d,%d,%%b' % (self.position, batch.seconds)
            numbered = enumerate(entries, batch.decisions + 1)
            batch.add_all("decision", [form % (number, entry[1:]) for number, entry in numbered])

        return self._commit(add, len(entries), last=last)

    def _commit(self, add: Callable[[Batch], None], count: int, *, last: bool) -> range:
        """Have `add` add so many decisions in one transaction, and return their ids. The last ones end the run."""
        with self._writer.transaction() as (log, batch):
            self._stop_if_erased(log)
            add(batch)
            if last:
                tables = [
                    [table.file, table.holds, table.received, table.accepted, table.refused]
                    for table in self._data.tables
                ]
                batch.add_event("run end", {"run": self.position, "tables": tables, "decisions": len(self.ids) + count})
        self._seen = batch.size
        ids = range(batch.decisions - count + 1, batch.decisions + 1)
        self.ids.extend(ids)
        return ids

    def _stop_if_erased(self, log: Log) -> None:
        """Raise LogError if one of the run's entries was just erased. Going on would write it back, or build on it."""
        for erasure in log.events_from(self._seen)["erasure"].values():
            ours = self._steps.positions().union(*self.positions.values())
            if any(not ours.isdisjoint(positions_in(ranges)) for ranges in erasure["entries"].values()):
                raise LogError(f"{log.path}: {erasure['actor']} has just erased one of this run's records.")

    def _position_of(self, kind: str, name: str) -> int:
        return self.positions[kind][self._tables[kind].rows[name]]

    def _add_packed(self, batch: Batch, decision: PackedDecision) -> None:
        blocks = [batch.add("steps", block) for block in decision.blocks]
        entry = DecisionEntry(
            id=batch.decisions + 1,
            run=self.position,
            seconds=batch.seconds,
            question=decision.question,
            answer=decision.answer,
            proof=blocks[decision.proof],
            outcome=decision.outcome,
            about=decision.about,
        )
        batch.add("decision", dumps(["decision", *entry]))


def reading_fields(session: Session, packer: RecordPacker) -> Json:
    """Return the fields of a run's event by which its records are read back. Pack the records first."""
    return {
        "format": session.encoded_policy.get("format", "1"),
        "offsets": session.encoded_policy["offsets"],
        "as_of": session.encoded_now,
        **json_codec.encode_scope(session.evidence),
        **packer.layout,
    }


def numbered_rows(data: Data) -> dict[str, int]:
    """Return, by kind, how many rows are named after their places because their tables have no ids."""
    rows: Counter[str] = Counter()
    for table in data.tables:
        if not table.has_ids:
            rows[table.holds] += table.received
    return dict(rows)


def _stored_phrases(log: Log, run: Json, phrases: bytes) -> int | None:
    """Return the position of these phrases, if the last run of the same version stored them."""
    same_policy = (
        other["phrases"] for other in reversed(log.events["run"].values()) if other["policy"] == run["policy"]
    )
    position = next(same_policy, None)
    return position if position and log.leaf(position, "phrases").payload == phrases else None


def _message(problem: DataProblem) -> Json:
    place = {"file": problem.file, "row": problem.row, "column": problem.column}
    return {"severity": problem.severity, "message": problem.message, **place, "records": problem.records}


def _stored_records(
    log: Log, likeliest: Json | None, tables: dict[str, RecordTable], payloads: dict[str, Sequence[bytes]]
) -> dict[str, array[int]]:
    """Return, by kind and row, where an earlier run stored the same entry byte for byte, or else 0.

    Nothing is reused if the run's records would then lie in too many ranges.
    """
    if likeliest is None:
        return {}
    stored = {kind: array("q", [0]) * len(table) for kind, table in tables.items()}
    for leaf in log.in_ranges(likeliest["records"]):
        if not leaf.payload:
            continue
        _, kind, name, *_ = leaf.data
        row = tables[kind].rows.get(name) if kind in tables else None
        if row is not None and payloads[kind][row] == leaf.payload:
            stored[kind][row] = leaf.position
    fresh = count(log.size)
    ranges = as_ranges(position or next(fresh) for position in chain(*stored.values()))
    return stored if len(ranges) <= _MOST_RANGES else {}


def _add_records(batch: Batch, payloads: Sequence[bytes], earlier: Sequence[int] | None) -> Sequence[int]:
    """Add the records that have no earlier position, and return the position of every one."""
    if not earlier:
        return batch.add_all("record", payloads)
    new = iter(batch.add_all("record", compress(payloads, map(operator.not_, earlier))))
    return array("q", (position or next(new) for position in earlier))
