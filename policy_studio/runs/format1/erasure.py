"""What goes with an erased record in the runs of format 1: every stored proof that rests on it."""

from __future__ import annotations

from functools import cache

from policy_studio.audit.erased_record import ErasedRecords, strings_in
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.stored.runs import is_format_1
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.records import DAY_LIST
from policy_studio.runs.format1.blocks import StoredSteps
from policy_studio.runs.format1.proofs import StoredProofs, has_rule_trace
from policy_studio.runs.logged_runs import LoggedRuns


class Format1Erasure:
    """Finds the decisions that rest on the records or name them.

    Steps and selections go too when no decision is left that needs them, since they may hold the records' values.
    """

    def __init__(self, log: Log, runs: LoggedRuns, erased: ErasedRecords) -> None:
        self.doomed: list[Leaf] = []
        self.is_named_in_steps = False  # A proof that stays has the first record's name.
        self._erased = erased
        old_runs = {position for position, run in log.events["run"].items() if is_format_1(run)}
        if not old_runs:
            return
        selections = [leaf for leaf in log.live("selection") if leaf.data[1] in old_runs]
        # By position, this says whether a record, a selection or a block rests on an erased record.
        self._rests_on_them = dict.fromkeys(erased.leaves, True)
        for leaf in selections:
            _, run, selection = leaf.data
            members = ((selection["kind"], name) for name in selection["members"])
            self._rests_on_them[leaf.position] = erased.any_among(members, run)
        self._needed: set[int] = set()
        proofs_of = cache(lambda run: StoredProofs(log, runs, run))
        for leaf in log.live("decision"):
            if (decision := leaf.as_decision).run in old_runs:
                proofs = proofs_of(decision.run)
                if erased.any_among(decision.about, decision.run) or self._needs_them(decision, proofs):
                    self.doomed.append(leaf)
                elif not has_rule_trace(decision):
                    self._keep_steps(decision, proofs.steps)
        for leaves in (selections, log.live("steps")):
            self.doomed += (leaf for leaf in leaves if leaf.position not in self._needed)

    def _needs_them(self, decision: DecisionEntry, proofs: StoredProofs) -> bool:
        if has_rule_trace(decision):
            cited = [decision.proof[0]]
            if any(record.kind == DAY_LIST for record in self._erased.records):
                cited = [leaf.position for leaf in proofs.traced_records(decision)]
            return any(map(self._rests_on_them.get, cited))
        for position in proofs.steps.new_blocks(decision.proof, self._rests_on_them):
            block = proofs.steps.block(position)
            cited = [*block.records, *block.selections, *block.blocks]
            self._rests_on_them[position] = any(map(self._rests_on_them.get, cited))
        return self._rests_on_them[decision.proof]

    def _keep_steps(self, decision: DecisionEntry, steps: StoredSteps) -> None:
        for position in steps.new_blocks(decision.proof, self._needed):
            block = steps.block(position)
            self._needed.update([position, *block.selections])
            self.is_named_in_steps |= self._erased.records[0].name in strings_in(block.steps)
