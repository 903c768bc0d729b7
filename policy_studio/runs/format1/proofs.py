"""The stored proofs of a format-1 run: each decision's certificate, and the rules and records that it uses."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import Final

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.stored.disclosed import included
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.checker.kernel.certificate import check
from policy_studio.checker.receipts.entries import DecisionEntry, unpacked_record
from policy_studio.logic.graphs import premises_first, reachable
from policy_studio.logic.json_codec import Json, encode_query
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.rules import Question, query_term
from policy_studio.logic.terms import Comparison, Operation, predicates_in, walk
from policy_studio.reasoner.session import Session
from policy_studio.runs.format1.blocks import Address, StoredSteps
from policy_studio.runs.logged_runs import LoggedProof, LoggedRuns, step_applies

_RECORDS_OF_KIND: Final = "position >= ? AND position < ? AND kind = 'record' AND json_extract(payload, '$[1]') = ?"
_SCANNED_AT_ONCE: Final = 20_000  # A writer cannot commit while a query runs.


def has_rule_trace(decision: DecisionEntry) -> bool:
    """Return True if its proof is its record's position and then lines of rules, and not the position of steps."""
    return isinstance(decision.proof, list)


class StoredProofs:
    """Reads the proofs of the format-1 run at one position."""

    def __init__(self, log: Log, runs: LoggedRuns, position: int) -> None:
        self._log, self._runs, self._position = log, runs, position
        self._run = runs.start(position)
        self._applies: dict[frozenset[int], dict[Address, bool]] = defaultdict(dict)  # by the rules searched for
        self._uses: dict[str, dict[int, bool]] = defaultdict(dict)  # by the name searched for, then by block

    @cached_property
    def steps(self) -> StoredSteps:
        return StoredSteps(self._log, self._run)

    @cached_property
    def day_lists(self) -> list[Leaf]:
        """Those of the run's records that are lists of days, and are not erased."""
        rows: list[Json] = []
        for first, count in self._run["records"] if DAY_LIST in self._run["given"] else ():
            for start in range(first, first + count, _SCANNED_AT_ONCE):
                end = min(start + _SCANNED_AT_ONCE, first + count)
                rows += self._log.leaves.rows_where(_RECORDS_OF_KIND, [start, end, DAY_LIST], select="position")
        return [self._log.leaf(row["position"], "record") for row in rows]

    def traced_records(self, decision: DecisionEntry) -> list[Leaf]:
        """Return the record that a rule trace cites, and the lists of days that its rules read without citing them."""
        own = [] if decision.proof[0] is None else [self._log.leaf(decision.proof[0], "record")]
        if DAY_LIST not in self._run["given"]:
            return own
        plan, question = self._runs.plan(self._position), self._runs.policy(self._position).question(decision.question)
        needed = reachable(predicates_in(query_term(question.query)), plan.needs)
        parts = [part for key in needed for rule in plan.rules.get(key, ()) for part in walk(*rule.terms)]
        named = {part.unit for part in parts if isinstance(part, Operation)}
        named |= {part.calendar for part in parts if isinstance(part, Comparison)}
        read = {days for name, calendar in plan.book.calendars.items() if name in named for days in calendar.lists}
        return [*own, *(leaf for leaf in self.day_lists if leaf.record_name in read)] if read else own

    def proof(self, decision: DecisionEntry, question: Question) -> LoggedProof:
        """Return the decision's certificate, with the checker's verdict on it."""
        read = self._written_out if has_rule_trace(decision) else self._stored
        steps, conclusion, records, selections = read(decision)
        shown = [unpacked_record(record.data, self._run) for record in records]
        listed = [selection.data[2] for selection in selections]
        certificate = self._runs.certificate(decision, shown, listed, steps, conclusion)
        problem = check(certificate).problem
        if conclusion["query"] != encode_query(question):
            problem = "The question: its words do not mean the query that was answered."
        return LoggedProof(certificate, [included(self._log, leaf) for leaf in (*records, *selections)], problem)

    def _stored(self, decision: DecisionEntry) -> tuple[list[Json], Json, list[Leaf], list[Leaf]]:
        conclusion = self.steps.conclusion_of(decision.proof)
        numbers: dict[Address, int] = {}
        steps = list(self.steps.new_steps(conclusion, numbers))
        blocks = list(map(self.steps.block, dict.fromkeys(position for position, _ in (*numbers, conclusion))))
        records = dict.fromkeys(position for block in blocks for position in block.records)
        selections = dict.fromkeys(position for block in blocks for position in block.selections)
        return (
            steps,
            self.steps.step(conclusion, numbers),
            [self._log.leaf(position, "record") for position in records],
            [self._log.leaf(position, "selection") for position in selections],
        )

    def _written_out(self, decision: DecisionEntry) -> tuple[list[Json], Json, list[Leaf], list[Leaf]]:
        """Have the reasoner write a rule trace out as steps. It is not trusted: they must prove the logged answer."""
        policy, leaves = self._runs.policy(self._position), self.traced_records(decision)
        evidence = unpacked_evidence([leaf.data for leaf in leaves], self._run, policy.book.predicates)
        session = Session(self._runs.plan(self._position), evidence, as_of_time(self._run))
        question = policy.question(decision.question)
        answer = session.answer(question)
        made = session.certificate(question, answer, session.conclude(question, answer))
        used = {record["name"] for record in made["evidence"]["records"] if record["kind"] == DAY_LIST}
        records = [leaf for leaf in leaves if leaf.position == decision.proof[0] or leaf.record_name in used]
        return made["steps"], made["conclusion"], records, []

    def applies_rule(self, decision: DecisionEntry, rules: frozenset[int]) -> bool:
        if has_rule_trace(decision):
            fired = (line if isinstance(line, list) else [line] for line in decision.proof[1:])
            return not all(map(rules.isdisjoint, fired))
        book, applies = self._runs.policy(self._position).book, self._applies[rules]
        conclusion = self.steps.conclusion_of(decision.proof)
        for address in premises_first([conclusion], self.steps.uses, applies):
            is_own = step_applies(self.steps.stored_step(address), rules, book)
            applies[address] = is_own or any(applies[used] for used in self.steps.uses(address))
        return applies[conclusion]

    def uses_record(self, decision: DecisionEntry, name: str) -> bool:
        if has_rule_trace(decision):
            return any(leaf.record_name.casefold() == name for leaf in self.traced_records(decision))
        uses = self._uses[name]
        for position in self.steps.new_blocks(decision.proof, uses):
            block = self.steps.block(position)
            names = (self._log.leaf(record, "record").record_name.casefold() for record in block.records)
            uses[position] = any(uses[used] for used in block.blocks) or name in names
        return uses[decision.proof]
