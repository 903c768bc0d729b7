"""Writing a run: its evidence, then its decisions a transaction at a time, then its end."""

from __future__ import annotations

import operator
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count
from typing import Final

from policy_studio.audit.acts import ensure_policy
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import as_ranges, dumps, positions_in
from policy_studio.audit.proofs import (
    Address,
    Block,
    packed_block,
    phrases_for,
    premises_first,
    reference,
    with_references,
)
from policy_studio.audit.record_packing import RecordPacker, run_setting
from policy_studio.audit.writer import Batch, Writer
from policy_studio.checker.entries import DecisionEntry
from policy_studio.evidence.model import Data, DataProblem
from policy_studio.logic import encoding
from policy_studio.logic.encoding import Json
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.graph import Step
from policy_studio.reasoner.session import Conclusion, Session

# Every receipt carries its run's list of ranges, so reusing earlier records must not splinter it.
_MOST_RANGES: Final = 64


@dataclass(frozen=True, slots=True)
class CheckedDecision:
    """One whose conclusion the checker has passed."""

    question: str
    answer: str | list[str]
    conclusion: Conclusion
    outcome: str
    about: tuple[tuple[str, str], ...]


@dataclass(slots=True)
class _Draft:
    """A block that the decision in hand may still add steps to."""

    position: int
    records: tuple[tuple[str, str], ...]
    selections: tuple[int, ...]
    blocks: frozenset[int]
    steps: list[Json] = field(default_factory=list)

    def covers(self, part: Step | Conclusion, used: frozenset[int]) -> bool:
        return (
            used - {self.position} <= self.blocks
            and set(part.records).issubset(self.records)
            and set(part.selections).issubset(self.selections)
        )


class RunRecorder:
    def __init__(self, writer: Writer, session: Session, data: Data) -> None:
        self._writer = writer
        self._session = session
        self._data = data
        self._phrases = phrases_for(session.encoded_policy).encode()
        self._tables: dict[str, RecordTable] = {}
        self.payloads: dict[str, Sequence[bytes]] = {}  # by kind and row, the records' entries
        self.positions: dict[str, Sequence[int]] = {}  # and where they are in the log
        self.entry: Json = {}
        self._selections: dict[int, int] = {}
        self._addresses: dict[int, Address] = {}
        self._seen = 0  # the size of the log after our last transaction
        self.position = 0
        self.ids = array("q")

    def start(self, policy_name: str, planned: int, program: str, lines: Json) -> None:
        """`lines` are the wordings of its workings' lines, by the wording that is asked about."""
        session, policy = self._session, self._session.encoded_policy
        packer = RecordPacker(session.evidence, policy["wordings"])
        self._tables = packer.tables
        self.payloads = {kind: packer.packed(table) for kind, table in packer.tables.items()}
        self.entry = run = {
            "program": program,
            "format": encoding.FORMAT,
            "policy": policy["sha256"],
            "planned": planned,
            "files": [[file.name, file.sha256] for file in self._data.files],
            "corrections": self._data.corrections,
            **run_setting(session, packer, lines),
        }
        with self._writer.transaction() as (log, batch):
            ensure_policy(log, batch, policy["text"], policy_name)
            phrases = dumps(["phrases", self._phrases.decode()])
            run["phrases"] = _stored_phrases(log, run, phrases) or batch.add("phrases", phrases)
            earlier = _stored_records(log, run, self._tables, self.payloads)
            self.positions = {kind: _add_records(batch, own, earlier.get(kind)) for kind, own in self.payloads.items()}
            self.position = batch.add_event("run", run | {"records": as_ranges(chain(*self.positions.values()))})
            for problem in self._data.problems:
                batch.add("message", dumps(["message", self.position, _message(problem)]))
        self._seen = batch.size

    def commit(self, decisions: Sequence[CheckedDecision], *, last: bool) -> range:
        """Gives their ids, once they are safely on disk."""

        def add(batch: Batch) -> None:
            for decision in decisions:
                proof = self._add_proof(batch, decision)
                entry = DecisionEntry(
                    batch.decisions + 1, self.position, batch.seconds, decision.question, decision.answer, proof,
                    decision.outcome, decision.about,
                )  # fmt: skip
                batch.add("decision", dumps(["decision", *entry]))

        return self._commit(add, len(decisions), last=last)

    def commit_worked(self, entries: Sequence[bytes], *, last: bool) -> range:
        """Each is a JSON array of a decision's entry from its question on, whose working the checker has passed."""

        def add(batch: Batch) -> None:
            start = b'["decision",%%d,%d,%d,%%b' % (self.position, batch.seconds)
            batch.add_all("decision", [start % (n, entry[1:]) for n, entry in enumerate(entries, batch.decisions + 1)])

        return self._commit(add, len(entries), last=last)

    def _commit(self, add: Callable[[Batch], None], count: int, *, last: bool) -> range:
        with self._writer.transaction() as (log, batch):
            self._stop_if_erased(log)
            add(batch)
            if last:
                tables = [[t.file, t.holds, t.received, t.accepted, t.refused] for t in self._data.tables]
                batch.add_event("run end", {"run": self.position, "tables": tables, "decisions": len(self.ids) + count})
        self._seen = batch.size
        ids = range(batch.decisions - count + 1, batch.decisions + 1)
        self.ids.extend(ids)
        return ids

    def _stop_if_erased(self, log: Log) -> None:
        """Going on would write back, or build on, what was just erased."""
        for erasure in log.events_from(self._seen)["erasure"].values():
            ours = {
                *chain(*self.positions.values()),
                *self._selections.values(),
                *(at for at, _ in self._addresses.values()),
            }
            if any(not ours.isdisjoint(positions_in(ranges)) for ranges in erasure["entries"].values()):
                raise LogError(f"{log.path}: {erasure['actor']} has just erased one of this run's records.")

    def _add_proof(self, batch: Batch, decision: CheckedDecision) -> int:
        """Stores the steps that no earlier decision needed. Gives the block that ends in the conclusion."""
        graph, conclusion = self._session.graph, decision.conclusion
        new = premises_first(conclusion.body["uses"], lambda number: graph[number].body["uses"], self._addresses)
        for at in chain(*(graph[number].selections for number in new), conclusion.selections):
            if at not in self._selections:
                selection = encoding.encode_selection(graph.selections[at])
                self._selections[at] = batch.add("selection", dumps(["selection", self.position, selection]))
        drafts = _Drafts(batch.size, self._addresses)
        for number in new:
            self._addresses[number] = drafts.place(graph[number])
        # The query may name a record that the proof does not need. Steps that others share must not keep that name.
        proof, _ = drafts.place(conclusion, naming=decision.about)
        for draft in drafts.by_position.values():
            records = [self.positions[kind][self._tables[kind].rows[name]] for kind, name in draft.records]
            block = Block(records, [self._selections[at] for at in draft.selections], sorted(draft.blocks), draft.steps)
            batch.add("steps", packed_block(block, draft.records[0][1] if draft.records else "", self._phrases))
        return proof


class _Drafts:
    """Sorts one decision's new steps into blocks, which will take the next positions in the log."""

    def __init__(self, start: int, addresses: dict[int, Address]) -> None:
        self.by_position: dict[int, _Draft] = {}
        self._by_needs: dict[object, _Draft] = {}
        self._start = start
        self._addresses = addresses

    def place(self, part: Step | Conclusion, naming: Iterable[tuple[str, str]] = ()) -> Address:
        used = frozenset(self._addresses[number][0] for number in part.body["uses"])
        needs = frozenset(part.records), frozenset(part.selections), used
        draft = self.by_position.get(max(used, default=-1))
        if draft is None or not draft.covers(part, used):
            draft = self._by_needs.get(needs)
        if draft is None or not set(naming).issubset(draft.records):
            draft = _Draft(self._start + len(self.by_position), part.records, part.selections, used)
            self.by_position[draft.position] = self._by_needs[needs] = draft
        address = draft.position, len(draft.steps)
        draft.steps.append(with_references(part.body, lambda number: reference(address, self._addresses[number])))
        return address


def _stored_phrases(log: Log, run: Json, phrases: bytes) -> int | None:
    same_policy = (
        other["phrases"] for other in reversed(log.events["run"].values()) if other["policy"] == run["policy"]
    )
    position = next(same_policy, None)
    return position if position and log.leaf(position, "phrases").payload == phrases else None


def _message(problem: DataProblem) -> Json:
    place = {"file": problem.file, "row": problem.row, "column": problem.column}
    return {"severity": problem.severity, "message": problem.message, **place, "records": problem.records}


def _stored_records(
    log: Log, run: Json, tables: dict[str, RecordTable], payloads: dict[str, Sequence[bytes]]
) -> dict[str, array[int]]:
    """By kind and row, where an earlier run stored the same entry, byte for byte; or 0."""
    alike = [other for other in reversed(log.events["run"].values()) if other["sources"] == run["sources"]]
    if not alike:
        return {}
    likeliest = max(alike, key=lambda other: other["files"] == run["files"])
    leaves = (leaf for first, size in likeliest["records"] for leaf in log.between(first, first + size))
    stored = {kind: array("q", [0]) * len(table) for kind, table in tables.items()}
    for leaf in filter(operator.attrgetter("payload"), leaves):
        _, kind, name, *_ = leaf.data
        row = tables[kind].rows.get(name) if kind in tables else None
        if row is not None and payloads[kind][row] == leaf.payload:
            stored[kind][row] = leaf.position
    fresh = count(log.size)
    return stored if len(as_ranges(it or next(fresh) for it in chain(*stored.values()))) <= _MOST_RANGES else {}


def _add_records(batch: Batch, payloads: Sequence[bytes], earlier: Sequence[int] | None) -> Sequence[int]:
    if not earlier:
        return batch.add_all("record", payloads)
    new = iter(batch.add_all("record", compress(payloads, map(operator.not_, earlier))))
    return array("q", (position or next(new) for position in earlier))
