"""Cutting a decision's certificate and receipt from the log."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Final

from policy_studio.audit.history import History
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import DecisionRow, LogError, LoggedDecision
from policy_studio.audit.stored.disclosed import included
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.checker.receipts.receipt import RECEIPT_FORMAT
from policy_studio.logic.json_codec import Json
from policy_studio.runs.logged_proofs import LoggedProofs

_PAGE: Final = 1_000  # decisions, whose cases are read together


def departure(log: Log, kept: Json) -> str | None:
    """Return how the log fails to continue a checkpoint that someone kept, or None if it does continue it."""
    taken = f"your checkpoint of {kept['time']}"
    if kept["log"] != log.head["log"]:
        return f"This is not the log of {taken}: it is another one, or it was rebuilt from the start."
    if kept["size"] > log.size:
        return f"Entries {log.size} to {kept['size'] - 1} were cut off: {taken} covers them, and the log lacks them."
    if log.tree.root(0, kept["size"]).hex() != kept["root"]:
        return f"Entries 0 to {kept['size'] - 1} were rewritten: they are not those that {taken} covers."
    return None


class ReceiptCutter:
    """Cuts certificates and receipts from one log."""

    def __init__(self, log: Log, kept: Json | None = None) -> None:
        """With a checkpoint that someone kept, each receipt also proves that the log continues it."""
        self._log = log
        self._history = History(log)
        self._proofs = LoggedProofs(log)
        self._included = lru_cache(maxsize=64)(partial(included, log))  # A batch repeats its runs and approvals.
        self._signature = cache(self._signature_ending_at)
        self._anchor: Json = {}
        if kept is not None:
            if finding := departure(log, kept):
                raise LogError(f"{log.path}: {finding}")
            self._anchor = {"anchor": {"size": kept["size"], "consistency": self._consistency(kept["size"])}}

    def cut(self, leaves: Iterable[Leaf]) -> Iterator[LoggedDecision]:
        """Yield each decision with its certificate and its receipt."""
        rest = iter(leaves)
        while page := list(islice(rest, _PAGE)):
            yield from map(self._cut_one, page, self._history.rows(page))
            self._history.standings.forget()

    def _cut_one(self, leaf: Leaf, row: DecisionRow) -> LoggedDecision:
        log, entry = self._log, leaf.as_decision
        info, question = self._history.runs[entry.run], self._proofs.question(entry)
        proof = self._proofs.proof(entry, question)
        acts = [leaf, *(log.leaf(override.position, "override") for override in row.overrides)]
        if info.approval:
            acts.append(log.leaf(info.approval.position, "approval"))
        own = [*acts, log.leaf(entry.run, "run")]
        receipt = self._receipt(own, proof.entries, self._entries_of_case(entry))
        return LoggedDecision(row, info, question, proof.certificate, receipt, proof.problem)

    def _entries_of_case(self, entry: DecisionEntry) -> list[Leaf]:
        """Return the entries from which the checker can work out the standing answer of the decision's case."""
        log, standings = self._log, self._history.standings
        cases, decisions = standings.cases, standings.decisions_of_case(entry)
        last_overridden = [decision for decision in decisions if decision.id in cases.overrides][-1:]
        others = {decision.id: decision for decision in (*last_overridden, decisions[-1]) if decision.id != entry.id}
        positions = {cases.overrides[decision.id][-1] for decision in last_overridden}
        if decisions[-1].id in cases.unsettled:
            erasure, _ = cases.unsettled[decisions[-1].id]
            positions.add(erasure)
        for other in others.values():
            positions |= {log.decision(other.id).position, *cases.links(entry, other)}
        return [leaf for position in sorted(positions) for leaf in log.between(position, position + 1)]

    def _receipt(self, own: Sequence[Leaf], evidence: list[Json], of_case: Sequence[Leaf]) -> Json:
        log = self._log
        further = [leaf for leaf in of_case if leaf not in own]
        acts = (leaf for leaf in (*own, *further) if leaf.kind in ("decision", "override", "approval", "erasure"))
        sizes = sorted({log.checkpoint_over(leaf.position)["size"] for leaf in acts} - {log.size})
        return {
            "receipt": RECEIPT_FORMAT,
            "checkpoint": log.head,
            "entries": [*map(self._included, own), *evidence],
            "case": list(map(self._included, further)),
            "signatures": [self._signature(size) for size in sizes],
        } | self._anchor

    def _signature_ending_at(self, size: int) -> Json:
        """Return the checkpoint at this size, with the proof that the log's last one continues it."""
        return {"checkpoint": self._log.checkpoint_over(size - 1), "consistency": self._consistency(size)}

    def _consistency(self, size: int) -> list[str]:
        return [item.hex() for item in self._log.tree.consistency(size, self._log.size)]
