"""Checking and replaying the decisions of runs that were split by rows. A partition may go to another machine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from policy_studio.audit.database import UNREADABLE, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import dumps
from policy_studio.audit.stored.partitions import stored_partitions
from policy_studio.audit.stored.runs import StoredRuns, has_rule_traces, written_evidence
from policy_studio.audit.stored.steps import StoredProofs
from policy_studio.checker.batch import partition_invariants as invariants
from policy_studio.checker.batch.partition_invariants import ABOUT, ANSWER, ID, KIND, NAME, PROOF, QUESTION, BadDecision
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import encode_query
from policy_studio.logic.rules import Outcome, Question, What, Whether
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.reasoner.relational.partitioning import has_rule_trace, splits
from policy_studio.runs import partition
from policy_studio.runs.questions import named_in
from policy_studio.runs.verify.partition_audit import (
    AuditedPartition,
    KindPart,
    LoggedPartition,
    OutcomeDecisions,
    PartitionAudit,
)
from policy_studio.runs.verify.rechecking import RunRecheck


def logged_partitions(log: Log, ids: Sequence[int] | None, *, checks_proofs: bool) -> Iterator[LoggedPartition]:
    """Yield the split runs' decisions, or those with these ids, a partition at a time.

    The log must have been found untampered, as the entries are not hashed again.
    """
    runs = StoredRuns(log)
    outcomes = max((len(run["lines"]) for run in log.events["run"].values() if run.get("lines")), default=1)
    for stored in stored_partitions(
        log, runs, ids, partition.most_traced_decisions(outcomes), partition.PARTITION_PROOFS
    ):
        run, day_lists = runs.start(stored.run), runs.day_lists(stored.run)
        entries = dumps([leaf.data for leaf in day_lists])
        positions = [leaf.position for leaf in day_lists]
        setting = partition.RunSetting(log.policy_text(run["policy"]), run, entries, positions)
        yield LoggedPartition(setting, stored, checks_proofs)


def audit_partition(logged: LoggedPartition) -> AuditedPartition:
    """Audit one partition, up to its first problem. Any process can do so."""
    audit = _RuleTraceAudit(logged) if has_rule_traces(logged.setting.run) else _StepAudit(logged)
    try:
        with collector_paused():
            audit.run()
    except BadDecision as rejection:
        audit.found.problem = f"Decision {rejection.id}: its proof is not valid. {rejection}"
    except Rejected as rejection:
        audit.found.problem = f"{audit.place}: its proof is not valid. {rejection}"
    except InputError as error:
        audit.found.problem = f"{audit.place}: it cannot be decided again. {error}"
    except UNREADABLE as error:
        audit.found.problem = f"{audit.place}: {malformed(error)}."
    return audit.found


class _RuleTraceAudit(PartitionAudit):
    """Each proof is a rule trace: the position of its record, and then the rules that fired for each predicate."""

    def cited_positions(self, decisions: list[Any]) -> list[Any]:
        return [entry[PROOF][0] for entry in decisions]

    def can_prove(self, outcome: Outcome) -> bool:
        return has_rule_trace(self.reasoner.plan, outcome)

    def audit(self, part: KindPart, by_outcome: dict[int, OutcomeDecisions]) -> None:
        traces = self.reasoner.rule_traces(part.table)
        every_row = range(len(part.table))
        claims = []
        for number, decisions in by_outcome.items():
            outcome = self.reasoner.outcomes[number].outcome
            self.compare(decisions, traces.answer_texts(outcome.query))
            _, *lines = zip(*map(itemgetter(PROOF), decisions.entries), strict=True)
            # Given a range, the checker need not pick the rows out of its columns.
            rows = every_row if decisions.rows == list(every_row) else decisions.rows
            answers = list(map(itemgetter(ANSWER), decisions.entries))
            claims.append((*self.reasoner.trace_layout(outcome), rows, lines, answers))
            self.found.steps += len(lines) * len(answers)
        if self.logged.checks_proofs and (fault := self.reasoner.check_traces(part.entries, claims)):
            decisions = list(by_outcome.values())[fault.claim]
            raise BadDecision(decisions.entries[fault.place], fault.problem)


class _StepClaim(NamedTuple):
    """A decision whose proof is in steps, with what that must prove."""

    decision: DecisionEntry
    query: Whether | What
    record_name: str


class _StepAudit(PartitionAudit):
    """The checker is handed the partition's records and no selection, so no step that needs another record can pass."""

    def cited_positions(self, decisions: list[Any]) -> list[Any]:
        records = zip(self.records, self.logged.stored.positions, strict=True)
        position_of = {(entry[KIND], entry[NAME]): position for entry, position in records}
        cited = []
        for entry in decisions:
            self.place = f"Decision {entry[ID]}"
            invariants.require_steps(entry)
            about = entry[ABOUT] or named_in(self.reasoner.policy.question(entry[QUESTION]))
            cited.append(position_of.get((about[0][0], about[0][1])) if about else None)
        return cited

    def can_prove(self, outcome: Outcome) -> bool:
        return splits(self.reasoner.plan, outcome)

    def audit(self, part: KindPart, by_outcome: dict[int, OutcomeDecisions]) -> None:
        session = self.reasoner.session(part.table)
        claims = []
        for number, decisions in by_outcome.items():
            asked = self.reasoner.outcomes[number]
            self.compare(decisions, texts_of(partition.answers_for(part.table, session, asked)))
            for entry, row in zip(decisions.entries, decisions.rows, strict=True):
                decision = DecisionEntry(*entry[1:])
                claims.append(_StepClaim(decision, asked.query_about(decision.about), part.table.names[row]))
        if self.logged.checks_proofs:
            self._check_proofs(part, sorted(claims, key=lambda claim: claim.decision.id))

    def _check_proofs(self, part: KindPart, claims: list[_StepClaim]) -> None:
        run = self.logged.setting.run
        given = part.entries if part.table.kind in run["given"] else []
        evidence = written_evidence([*given, *self.reasoner.day_lists], run)
        checker = RunChecker(self.reasoner.encoded, evidence, run["as_of"], whole=False)
        proofs = StoredProofs(self._block_at, self.logged.stored.phrases)
        recheck = RunRecheck(checker, run, proofs)
        for decision, query, name in claims:
            self.place = f"Decision {decision.id}"
            recheck.accept(decision, encode_query(Question("", query)))
            if given:
                blocks = map(proofs.block, proofs.new_blocks(decision.proof, ()))
                cited = (position for block in blocks for position in block.records)
                invariants.require_own_record_cited(self.found.records[part.table.kind][name], cited)
        self.found.steps += checker.valid_steps

    def _block_at(self, position: int) -> bytes:
        blocks = self.logged.stored.blocks
        require(position in blocks, f"Entry {position} is needed as “steps”, but it is blank or something else.")
        return blocks[position]
