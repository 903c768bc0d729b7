"""Deciding and checking one partition, with rule traces or with proofs in steps. Both raise CheckFailed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, repeat
from typing import TypeVar

from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.stored.steps import phrases_for
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.rules import Question
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.partition import DecidedPartition, Partition, PartitionReasoner, unlogged_entries
from policy_studio.runs.reasons import PartitionReasons
from policy_studio.runs.step_packing import ProvedDecision, StepPacker

Item = TypeVar("Item")


def decide_with_traces(partition: Partition) -> DecidedPartition:
    """Decide each row with a rule trace. Each entry is a decision's from its question on, as a JSON array."""
    reasoner = PartitionReasoner(partition.setting)
    names = partition.table.names
    traces = reasoner.rule_traces(partition.table)
    outcomes = [reasoner.outcomes[index] for index in partition.outcomes]
    fired_rules = cache(traces.fired_rules)
    answers, entries, claims = [], [], []
    with collector_paused():
        about, shapes = outcomes[0].logged_records(names), outcomes[0].shapes(names)
        for asked in outcomes:
            query, predicates = reasoner.trace_layout(asked.outcome)
            answers.append(traces.answers(asked.outcome.query))
            lines = list(map(fired_rules, predicates))
            answer_texts = texts_of(answers[-1])
            claims.append((query, predicates, range(len(names)), lines, answer_texts))
            proofs = zip(partition.positions, *lines, strict=True)
            entries.append(map(dumps, zip(asked.texts(names, shapes), answer_texts, proofs, repeat(asked.name), about)))
        try:
            fault = reasoner.check_traces(loads(partition.entries) or unlogged_entries(partition.table), claims)
        except Rejected as rejection:
            raise CheckFailed(outcomes[0].texts(names[:1])[0], str(rejection)) from None
        if fault:
            raise CheckFailed(outcomes[fault.claim].texts([names[fault.place]])[0], fault.problem)
        decided = DecidedPartition(_by_record(answers), _by_record(entries), [])
    if partition.with_reasons:
        decided.reasons.extend(_by_record(list(map(PartitionReasons(traces).of, outcomes, answers))))
    return decided


def _by_record(by_outcome: Sequence[Iterable[Item]]) -> list[Item]:
    """Interleave the outcomes' items, so that those of each record come together."""
    return list(chain.from_iterable(zip(*by_outcome, strict=True)))


def decide_with_steps(partition: Partition) -> DecidedPartition:
    """Decide each row with a proof in steps. Each entry is a PackedDecision."""
    reasoner, table = PartitionReasoner(partition.setting), partition.table
    positions = _record_positions(partition, reasoner)
    outcomes = [reasoner.outcomes[index] for index in partition.outcomes]
    decided = DecidedPartition([], [], [])
    entry_count = 0
    with collector_paused():
        checked = CheckedRun(reasoner.session(table))
        phrases = phrases_for(reasoner.encoded).encode()
        packer = StepPacker(checked.session.graph, phrases, lambda kind, name: positions[kind, name])
        shapes = outcomes[0].shapes(table.names)
        questions = [asked.texts(table.names, shapes) for asked in outcomes]
        for name, *texts in zip(table.names, *questions, strict=True):
            for asked, text in zip(outcomes, texts, strict=True):
                about = ((table.kind, name),) if asked.outcome.variables else ()
                decision = CheckedDecision(checked, Question(text, asked.query_about(about)))
                conclusion = decision.conclusion()
                proved = ProvedDecision(text, decision.answer.json, conclusion, asked.name, about)
                packed = packer.packed(proved, packer.new_steps(conclusion), entry_count)
                entry_count += len(packed.blocks) + 1
                decided.entries.append(packed)
                decided.answers.append(decision.answer)
                if partition.with_reasons:
                    decided.reasons.append(decision.reason())
    return decided


def _record_positions(partition: Partition, reasoner: PartitionReasoner) -> dict[tuple[str, str], int]:
    """Return where the log holds each record that the partition's proofs may cite, by kind and name."""
    day_lists = zip(reasoner.day_lists, partition.setting.day_list_positions, strict=True)
    positions = {(DAY_LIST, name): position for (_, _, name, *_), position in day_lists}
    for name, position in zip(partition.table.names, partition.positions, strict=True):
        if position is not None:
            positions[partition.table.kind, name] = position
    return positions
