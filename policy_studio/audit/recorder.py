"""Writing a run: its evidence, then its decisions a transaction at a time, then its end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Final

from policy_studio.audit.acts import ensure_policy
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import RecordPacker, as_ranges, dumps, positions_in
from policy_studio.audit.proofs import (
    Address,
    Block,
    packed_block,
    phrases_for,
    premises_first,
    reference,
    with_references,
)
from policy_studio.audit.writer import Batch, Writer
from policy_studio.checker.entries import DecisionEntry
from policy_studio.evidence.model import Data
from policy_studio.logic import encoding
from policy_studio.logic.encoding import Json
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
        self._records: dict[tuple[str, str], int] = {}
        self._selections: dict[int, int] = {}
        self._addresses: dict[int, Address] = {}
        self._seen = 0  # the size of the log after our last transaction
        self.position = 0
        self.ids: list[int] = []

    def start(self, policy_name: str, planned: int, program: str) -> None:
        session, policy = self._session, self._session.encoded_policy
        packer = RecordPacker(session.evidence, policy["wordings"])
        payloads = {
            (kind, name): packer.packed(encoding.encode_record(record))
            for kind, records in session.evidence.records.items()
            for name, record in records.items()
        }
        run = {
            "program": program,
            "format": encoding.FORMAT,
            "policy": policy["sha256"],
            "offsets": policy["offsets"],
            "as_of": session.encoded_now,
            "planned": planned,
            "files": [[file.name, file.sha256] for file in self._data.files],
            "corrections": self._data.corrections,
            **encoding.encode_scope(session.evidence),
            **packer.layout,
        }
        with self._writer.transaction() as (log, batch):
            ensure_policy(log, batch, policy["text"], policy_name)
            phrases = dumps(["phrases", self._phrases.decode()])
            earlier = _reusable(log, run, list(payloads.values()))
            run["phrases"] = earlier.get(phrases) or batch.add("phrases", phrases)
            self._records = {key: earlier.get(item) or batch.add("record", item) for key, item in payloads.items()}
            self.position = batch.add_event("run", run | {"records": as_ranges(self._records.values())})
            for problem in self._data.problems:
                batch.add("message", dumps(["message", self.position, asdict(problem)]))
        self._seen = batch.size

    def commit(self, decisions: Sequence[CheckedDecision], *, last: bool) -> range:
        """Gives their ids, once they are safely on disk."""
        with self._writer.transaction() as (log, batch):
            self._stop_if_erased(log)
            for decision in decisions:
                proof = self._add_proof(batch, decision)
                entry = DecisionEntry(
                    batch.decisions + 1, self.position, batch.seconds, decision.question, decision.answer, proof,
                    decision.outcome, decision.about,
                )  # fmt: skip
                batch.add("decision", dumps(["decision", *entry]))
            if last:
                tables = [[t.file, t.holds, t.received, t.accepted, t.refused] for t in self._data.tables]
                total = len(self.ids) + len(decisions)
                batch.add_event("run end", {"run": self.position, "tables": tables, "decisions": total})
        self._seen = batch.size
        ids = range(batch.decisions - len(decisions) + 1, batch.decisions + 1)
        self.ids += ids
        return ids

    def _stop_if_erased(self, log: Log) -> None:
        """Going on would write back, or build on, what was just erased."""
        for erasure in log.events_from(self._seen)["erasure"].values():
            ours = {*self._records.values(), *self._selections.values(), *(at for at, _ in self._addresses.values())}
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
            records = [self._records[key] for key in draft.records]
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


def _reusable(log: Log, run: Json, records: list[bytes]) -> dict[bytes, int]:
    """The positions of entries that an earlier run stored and that this one would store again, byte for byte."""
    runs = list(log.events["run"].values())[::-1]
    found = {}
    if same_policy := next((other for other in runs if other["policy"] == run["policy"]), None):
        found[log.leaf(same_policy["phrases"], "phrases").payload] = same_policy["phrases"]
    alike = [other for other in runs if other["sources"] == run["sources"]]
    stored: dict[bytes, int] = {}
    likeliest: Json = max(alike, key=lambda other: other["files"] == run["files"], default={"records": []})
    for first, count in likeliest["records"]:
        stored |= {leaf.payload: leaf.position for leaf in log.between(first, first + count)}
    fresh = iter(range(log.size, log.size + len(records)))
    if len(as_ranges(stored.get(payload) or next(fresh) for payload in records)) <= _MOST_RANGES:
        found |= stored
    return found
