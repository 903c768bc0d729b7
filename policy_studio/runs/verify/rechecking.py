"""Putting logged steps before the independent checker again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from policy_studio.audit.stored.steps import Address, StoredProofs
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges
from policy_studio.logic.json_codec import Json


class RunRecheck:
    """Each step is checked once, however many decisions share it. Everything here raises Rejected."""

    def __init__(
        self, checker: RunChecker, run: Json, proofs: StoredProofs, selection_at: Callable[[int], Any] | None = None
    ) -> None:
        """`selection_at` gives an entry's data. A checker that was handed only a page of the records gets none."""
        self._checker, self._run, self._proofs, self._selection_at = checker, run, proofs, selection_at
        self._blocks: set[int] = set()
        self._selections: set[int] = set()
        self._numbers: dict[Address, int] = {}

    def accept(self, decision: DecisionEntry, query: Json) -> None:
        """`query` is what the words of its question mean."""
        self._checker.query(query)
        for position in self._proofs.new_blocks(decision.proof, self._blocks):
            self._admit_evidence_of(position, decision.run)
        last = self._proofs.conclusion_of(decision.proof)
        for _, step in self._proofs.new_steps(last, self._numbers):
            self._checker.step(step)
        conclusion = self._proofs.step(last, self._numbers)
        require(conclusion["query"] == query, "The question: its words do not mean the query that was answered.")
        self._checker.answer(conclusion, decision.answer)

    def _admit_evidence_of(self, position: int, run_position: int) -> None:
        block = self._proofs.block(position)
        ours = all(in_ranges(record, self._run["records"]) for record in block.records)
        require(ours, f"Entry {position} cites a record of another run.")
        for selection in (at for at in block.selections if at not in self._selections):
            if self._selection_at is None:
                raise Rejected(f"Entry {position} cites a selection, in a run that decides each record by itself.")
            _, run, written = self._selection_at(selection)
            require(run == run_position, f"Entry {position} cites a selection of another run.")
            self._checker.selection(written)
            self._selections.add(selection)
        self._blocks.add(position)
