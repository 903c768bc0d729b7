"""Cutting a decision's certificate and receipt from the log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from policy_studio.audit.history import History
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import DecisionRow, LogError, LoggedDecision
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.audit.stored.steps import Address
from policy_studio.checker.receipts.entries import DecisionEntry, unpacked_record
from policy_studio.checker.receipts.receipt import RECEIPT_FORMAT
from policy_studio.logic.json_codec import Json
from policy_studio.reasoner.session import Session
from policy_studio.runs.logged_runs import LoggedRuns


def departure(log: Log, kept: Json) -> str | None:
    """How the log fails to continue a checkpoint that someone kept."""
    taken = f"your checkpoint of {kept['time']}"
    if kept["log"] != log.head["log"]:
        return f"This is not the log of {taken}: it is another one, or it was rebuilt from the start."
    if kept["size"] > log.size:
        return f"Entries {log.size} to {kept['size'] - 1} were cut off: {taken} covers them, and the log lacks them."
    if log.tree.root(0, kept["size"]).hex() != kept["root"]:
        return f"Entries 0 to {kept['size'] - 1} were rewritten: they are not those that {taken} covers."
    return None


class _Proof(NamedTuple):
    steps: list[Json]
    conclusion: Json
    records: list[Leaf]
    selections: list[Leaf]


class Cutter:
    def __init__(self, log: Log, kept: Json | None = None) -> None:
        self._log = log
        self._history = History(log)
        self._runs = LoggedRuns(log)
        self._signature = cache(self._signature_ending_at)
        self._anchor: Json = {}
        if kept is not None:
            if finding := departure(log, kept):
                raise LogError(f"{log.path}: {finding}")
            self._anchor = {"anchor": {"size": kept["size"], "consistency": self._consistency(kept["size"])}}

    def cut(self, leaves: Sequence[Leaf]) -> Iterator[LoggedDecision]:
        """Yield each decision with its certificate and its receipt."""
        return map(self._cut_one, leaves, self._history.rows(leaves))

    def _cut_one(self, leaf: Leaf, row: DecisionRow) -> LoggedDecision:
        log, entry = self._log, leaf.as_decision
        run, info = self._runs.start(entry.run), self._history.runs[entry.run]
        steps, conclusion, records, selections = self._spelt_out(entry) if entry.has_working else self._stored(entry)
        certificate = {
            "format": run["format"],
            "policy": self._runs.encoded_policy(entry.run),
            "question": entry.question,
            "answer": entry.answer,
            "as_of": run["as_of"],
            "evidence": {
                "given": list(run["given"]),
                "complete": list(run["complete"]),
                "records": [unpacked_record(record.data, run) for record in records],
                "selections": [selection.data[2] for selection in selections],
            },
            "steps": steps,
            "conclusion": conclusion,
        }
        acts = [leaf, *(log.leaf(override.position, "override") for override in row.overrides)]
        acts += [log.leaf(info.approval.position, "approval")] if info.approval else []
        own = [*acts, log.leaf(entry.run, "run"), *records, *selections]
        receipt = self._receipt(own, self._entries_of_case(entry))
        return LoggedDecision(row, info, certificate, receipt)

    def _stored(self, entry: DecisionEntry) -> _Proof:
        log, proofs = self._log, self._runs.proofs(entry.run)
        conclusion, numbers = proofs.conclusion_of(entry.proof), dict[Address, int]()
        steps = [step for _, step in proofs.new_steps(conclusion, numbers)]
        blocks = [proofs.block(position) for position in dict.fromkeys(at for at, _ in (*numbers, conclusion))]
        records = [log.leaf(at, "record") for at in dict.fromkeys(at for block in blocks for at in block.records)]
        selections = [log.leaf(at, "selection") for at in dict.fromkeys(at for b in blocks for at in b.selections)]
        return _Proof(steps, proofs.step(conclusion, numbers), records, selections)

    def _spelt_out(self, entry: DecisionEntry) -> _Proof:
        """The reasoner writes a working out as steps. It is not trusted: they must prove the logged answer."""
        run, policy = self._runs.start(entry.run), self._runs.policy(entry.run)
        own = [] if entry.proof[0] is None else [self._log.leaf(entry.proof[0], "record")]
        days = self._runs.day_lists_behind(entry)
        evidence = unpacked_evidence([leaf.data for leaf in (*own, *days)], run, policy.book.predicates)
        session = Session(self._runs.plan(entry.run), evidence, as_of_time(run))
        question = policy.question(entry.question)
        answer = session.answer(question)
        made = session.certificate(question, answer, session.conclude(question, answer))
        used = [[record["kind"], record["name"]] for record in made["evidence"]["records"]]
        return _Proof(made["steps"], made["conclusion"], [*own, *(it for it in days if it.data[1:3] in used)], [])

    def _entries_of_case(self, entry: DecisionEntry) -> list[Leaf]:
        """Return the entries from which the checker can work out the standing answer of the decision's case."""
        log, standings = self._log, self._history.standings
        cases, decisions = standings.cases, standings.decisions_of_case(entry)
        overridden = [decision for decision in decisions if decision.id in cases.overrides][-1:]
        others = {decision.id: decision for decision in (*overridden, decisions[-1]) if decision.id != entry.id}
        positions = {cases.overrides[decision.id][-1] for decision in overridden}
        if decisions[-1].id in cases.unsettled:
            positions.add(cases.unsettled[decisions[-1].id][0])
        for other in others.values():
            positions |= {log.decision(other.id).position, *cases.links(entry, other)}
        return [leaf for position in sorted(positions) for leaf in log.between(position, position + 1)]

    def _receipt(self, own: Sequence[Leaf], of_case: Sequence[Leaf]) -> Json:
        log = self._log
        further = [leaf for leaf in of_case if leaf not in own]
        acts = (leaf for leaf in (*own, *further) if leaf.kind in ("decision", "override", "approval", "erasure"))
        sizes = sorted({log.checkpoint_over(leaf.position)["size"] for leaf in acts} - {log.size})
        return {
            "receipt": RECEIPT_FORMAT,
            "checkpoint": log.head,
            "entries": list(map(self._included, own)),
            "case": list(map(self._included, further)),
            "signatures": [self._signature(size) for size in sizes],
        } | self._anchor

    def _included(self, leaf: Leaf) -> Json:
        return {
            "position": leaf.position,
            "salt": leaf.salt.hex(),
            "payload": leaf.payload.decode(),
            "path": [sibling.hex() for sibling in self._log.tree.inclusion(leaf.position, self._log.size)],
        }

    def _signature_ending_at(self, size: int) -> Json:
        return {"checkpoint": self._log.checkpoint_over(size - 1), "consistency": self._consistency(size)}

    def _consistency(self, size: int) -> list[str]:
        return [item.hex() for item in self._log.tree.consistency(size, self._log.size)]
