"""Putting logged steps before the independent checker again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from policy_studio.audit.stored.steps import Address, StoredProofs
from policy_studio.checker.batch.run_invariants import own_selection, require_own_records, require_same_query
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.json_codec import Json


class RunRecheck:
    """Gives the checker each of a run's steps once, however many decisions share it."""

    def __init__(
        self, checker: RunChecker, run: Json, proofs: StoredProofs, selection_at: Callable[[int], Any] | None = None
    ) -> None:
        """`selection_at` returns an entry's data. A checker that has only a partition's records must not get it."""
        self._checker = checker
        self._run = run
        self._proofs = proofs
        self._selection_at = selection_at
        self._blocks: set[int] = set()
        self._selections: set[int] = set()
        self._numbers: dict[Address, int] = {}

    def accept(self, decision: DecisionEntry, query: Json) -> None:
        """Raise Rejected unless the decision's proof gives its answer to `query`, which is what its question means."""
        self._checker.query(query)
        for position in self._proofs.new_blocks(decision.proof, self._blocks):
            self._admit_evidence_of(position, decision.run)
        last = self._proofs.conclusion_of(decision.proof)
        for step in self._proofs.new_steps(last, self._numbers):
            self._checker.step(step)
        conclusion = self._proofs.step(last, self._numbers)
        require_same_query(conclusion, query)
        self._checker.answer(conclusion, decision.answer)

    def _admit_evidence_of(self, position: int, run_position: int) -> None:
        """Check the records that the block at this position cites, and give the checker its new selections."""
        block = self._proofs.block(position)
        require_own_records(position, block.records, self._run)
        for selection in block.selections:
            if selection in self._selections:
                continue
            if self._selection_at is None:
                raise Rejected(f"Entry {position} cites a selection, in a run that decides each record by itself.")
            self._checker.selection(own_selection(position, self._selection_at(selection), run_position))
            self._selections.add(selection)
        self._blocks.add(position)
