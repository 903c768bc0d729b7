"""Putting the stored proofs of a format-1 run before the independent checker again."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Final

from policy_studio.audit.log import Log
from policy_studio.audit.stored.records import Entry
from policy_studio.audit.stored.runs import written_evidence
from policy_studio.checker.batch.format1_traces import TraceChecker
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import require
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges, unpacked_record
from policy_studio.logic.json_codec import Json
from policy_studio.runs.format1.blocks import Address
from policy_studio.runs.format1.proofs import StoredProofs, has_rule_trace
from policy_studio.runs.logged_runs import LoggedRuns

_RECORDS_AT_ONCE: Final = 5_000


class Format1Check:
    """Checks the proofs of the run at one position. Whatever is wrong raises Rejected or DamagedLog.

    A run that was proved whole has one checker, which takes each step once. In any other, each decision is checked
    with only the records that it cites, as a lone certificate is. The caller confirms that no two share a name.
    """

    def __init__(self, log: Log, runs: LoggedRuns, position: int) -> None:
        self._log, self._position = log, position
        self._run, self._policy = runs.start(position), runs.encoded_policy(position)
        self._proofs = StoredProofs(log, runs, position)
        self._traces: TraceChecker | None = None
        self._cited: set[int] | None = None  # the records that the checker has, unless it has them all
        if "lines" in self._run:
            day_lists = [unpacked_record(leaf.data, self._run) for leaf in self._proofs.day_lists]
            self._traces = TraceChecker(self._policy, self._run, day_lists)
        if self._traces or self._run.get("by_record") is True:
            self._require_separate_records()
            self._start_with_records(set())
        else:
            evidence, is_whole = runs.written_evidence(position)
            self._start(RunChecker(self._policy, evidence, self._run["as_of"], whole=is_whole))

    def _start(self, checker: RunChecker) -> None:
        self._checker = checker
        self._blocks: set[int] = set()
        self._selections: set[int] = set()
        self._numbers: dict[Address, int] = {}

    def _start_with_records(self, positions: set[int]) -> None:
        self._cited = positions
        self._start(self._checker_of(self._own_record(position) for position in sorted(positions)))

    def _checker_of(self, entries: Iterable[Entry]) -> RunChecker:
        return RunChecker(self._policy, written_evidence(entries, self._run), self._run["as_of"], whole=False)

    def _own_record(self, position: int) -> Entry:
        require(type(position) is int and in_ranges(position, self._run["records"]), "It cites no record of its run.")
        return list(self._log.leaf(position, "record").data)

    def _require_separate_records(self) -> None:
        """Have the checker read every record. One that speaks of another could contradict those that are cited."""
        entries = (leaf.data for leaf in self._log.in_ranges(self._run["records"]) if leaf.payload)
        while chunk := list(islice(entries, _RECORDS_AT_ONCE)):
            self._checker_of(chunk)

    def accept(self, decision: DecisionEntry, query: Json) -> None:
        """Raise Rejected unless the decision's proof gives its answer to `query`, which is what its question means."""
        require(has_rule_trace(decision) == (self._traces is not None), "Its proof is not in the form of its run's.")
        if self._traces is None:
            self._accept_steps(decision, query)
            return
        position, *lines = decision.proof
        record = None if position is None else unpacked_record(self._own_record(position), self._run)
        self._traces.check(record, query, lines, decision.answer)

    def _accept_steps(self, decision: DecisionEntry, query: Json) -> None:
        steps = self._proofs.steps
        if self._cited is not None:
            cited = {record for at in steps.new_blocks(decision.proof, ()) for record in steps.block(at).records}
            if cited != self._cited:
                self._start_with_records(cited)
        self._checker.query(query)
        for position in steps.new_blocks(decision.proof, self._blocks):
            self._admit_evidence_of(position)
        last = steps.conclusion_of(decision.proof)
        for step in steps.new_steps(last, self._numbers):
            self._checker.step(step)
        conclusion = steps.step(last, self._numbers)
        require(conclusion["query"] == query, "The question: its words do not mean the query that was answered.")
        self._checker.answer(conclusion, decision.answer)

    def _admit_evidence_of(self, position: int) -> None:
        """Check the records that the block at this position cites, and give the checker its new selections."""
        block, entry = self._proofs.steps.block(position), f"Entry {position}"
        are_own = all(in_ranges(record, self._run["records"]) for record in block.records)
        require(are_own, f"{entry} cites a record of another run.")
        for cited in block.selections:
            # Only a checker that has all of the records can confirm a selection.
            require(self._cited is None, f"{entry} cites a selection, in a run that decides each record by itself.")
            if cited not in self._selections:
                _, run, selection = self._log.leaf(cited, "selection").data
                require(run == self._position, f"{entry} cites a selection of another run.")
                self._checker.selection(selection)
                self._selections.add(cited)
        self._blocks.add(position)
