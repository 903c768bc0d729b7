"""A reason that is filled in for a row is the one that the row's own proof gives."""

import random
from collections import Counter
from dataclasses import replace
from datetime import date
from fractions import Fraction
from itertools import chain, starmap

import pytest

from policy_studio.logic.records import DAY_LIST, Evidence
from policy_studio.logic.rules import asked_term
from policy_studio.runs import record_entries
from policy_studio.runs.decide import decide_run
from policy_studio.runs.grouping.rule_shapes import RuleShapes
from policy_studio.runs.reasons import PartitionReasons
from tests.properties.harness import generated
from tests.properties.join_policies import joining_case
from tests.properties.regulation_policies import regulation_case
from tests.properties.split_policies import arithmetic_case, own_loop_case, split_case, split_evidence
from tests.properties.test_fast_paths import packed


def with_copies(evidence, random):
    """Two further sets of records, which refer to one another as the first do. A few cells differ or are blank."""

    def copied(record, suffix):
        def renamed(value):
            return value + suffix if type(value) is str else value

        def varied(fact):
            is_changed = type(fact.outcome) in (int, Fraction) and random.random() < 0.15
            outcome = random.randint(1, 9) if is_changed else renamed(fact.outcome)
            return fact._replace(arguments=tuple(map(renamed, fact.arguments)), outcome=outcome)

        facts = tuple(varied(fact) for fact in record.facts if random.random() > 0.03)
        return replace(record, name=record.name + suffix, facts=facts)

    records = {kind: dict(own) for kind, own in evidence.records.items()}
    for kind in sorted(records.keys() - {DAY_LIST}):
        originals = evidence.records[kind].values()
        records[kind] |= {record.name + suffix: copied(record, suffix) for suffix in "ab" for record in originals}
    return Evidence(records, evidence.complete)


def reasons_of(run, *, with_reasons):
    """By the predicate that is asked about and the records, each answer's kind and reason."""
    decided = decide_run(run, with_reasons=with_reasons)
    return {
        (asked_term(asked.outcome.query).predicate, decision.question): (decision.answer.kind, decision.reason())
        for block in decided.blocks()
        for asked, decision in zip(block.outcomes * len(block.subjects), decided.decisions(block), strict=True)
    }


def row_by_row(monkeypatch):
    """Make every row a group of its own, which shares no template."""
    together = PartitionReasons.of

    def singly(self, asked, cases, answers):
        found = {}
        for row, answer in answers.items():
            self._templates.clear()
            found |= together(self, asked, cases, {row: answer})
        return found

    monkeypatch.setattr(PartitionReasons, "of", singly)


@pytest.mark.parametrize(
    "counts",
    [{split_case: 3, arithmetic_case: 2, own_loop_case: 2}, {joining_case: 5}, {regulation_case: 3}],
    ids=["own cells", "joins", "regulations"],
)
def test_a_filled_in_reason_is_that_of_the_rows_own_proof(counts, monkeypatch):
    shared, fill = Counter(), PartitionReasons._shared

    def counted(self, case, kind, cohort, subjects):
        texts = fill(self, case, kind, cohort, subjects)
        shared[kind == "Unknown"] += (len(cohort.rows) - 1) * (texts is not None)
        return texts

    monkeypatch.setattr(PartitionReasons, "_shared", counted)
    for seed, case, policy in chain(*starmap(generated, counts.items())):
        monkeypatch.setattr(record_entries, "PARTITION_ROWS", 12 if seed % 2 else 100)
        book, in_loops = policy.read.book, RuleShapes(policy.plan).in_loops
        data = packed(book, with_copies(split_evidence(book, case), random.Random(seed)))
        run = policy.run(data, date.fromordinal(case.today))
        filled, expected = reasons_of(run, with_reasons=True), reasons_of(run, with_reasons=False)
        # A proof in a loop says what was known when it reached the row, and the table what is known in the end.
        if looped := [key for key, (kind, _) in expected.items() if key[0] in in_loops and kind != "Unknown"]:
            with monkeypatch.context() as patch:
                row_by_row(patch)
                alone = reasons_of(run, with_reasons=True)
            expected |= {key: alone[key] for key in looped}
        assert filled == expected, seed
    assert shared[False] > 0
    assert shared[True] > 0
