"""Putting a logged run before the independent checker again."""

from __future__ import annotations

from policy_studio.audit.log import Log
from policy_studio.audit.proofs import Address
from policy_studio.audit.stored_runs import StoredRuns
from policy_studio.checker.certificate import RunChecker
from policy_studio.checker.entries import DecisionEntry, in_ranges
from policy_studio.checker.rejection import require
from policy_studio.logic.encoding import Json


class RunRecheck:
    """Each step is checked once, however many decisions share it. Everything here raises Rejected."""

    def __init__(self, log: Log, runs: StoredRuns, position: int, evidence: Json, *, whole: bool) -> None:
        self._log = log
        self._position = position
        self._run = runs.start(position)
        self._proofs = runs.proofs(position)
        self._checker = RunChecker(runs.policy(position)[1], evidence, self._run["as_of"], whole=whole)
        self._blocks: set[int] = set()
        self._selections: set[int] = set()
        self._numbers: dict[Address, int] = {}

    @property
    def valid_steps(self) -> int:
        return self._checker.valid_steps

    def accept(self, decision: DecisionEntry, query: Json) -> None:
        """`query` is what the words of its question mean."""
        self._checker.query(query)
        for position in self._proofs.new_blocks(decision.proof, self._blocks):
            self._admit_evidence_of(position)
        last = self._proofs.conclusion_of(decision.proof)
        for _, step in self._proofs.new_steps(last, self._numbers):
            self._checker.step(step)
        conclusion = self._proofs.step(last, self._numbers)
        require(conclusion["query"] == query, "The question: its words do not mean the query that was answered.")
        self._checker.answer(conclusion, decision.answer)

    def _admit_evidence_of(self, position: int) -> None:
        block = self._proofs.block(position)
        ours = all(in_ranges(record, self._run["records"]) for record in block.records)
        require(ours, f"Entry {position} cites a record of another run.")
        for selection in (at for at in block.selections if at not in self._selections):
            _, run, written = self._log.leaf(selection, "selection").data
            require(run == self._position, f"Entry {position} cites a selection of another run.")
            self._checker.selection(written)
            self._selections.add(selection)
        self._blocks.add(position)
