"""After random records are erased from a random run, all that is left verifies and exports, and no more is lost."""

import random
from dataclasses import replace
from datetime import date

import pytest

from policy_studio import verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.erased_record import strings_in
from policy_studio.audit.payloads import loads
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.evidence.model import Data
from policy_studio.logic.records import DAY_LIST, Fact, Record
from tests.audit.support import query
from tests.properties.declared_policies import declared_case
from tests.properties.harness import ROW, evidence_of, generated
from tests.properties.join_policies import joining_case
from tests.properties.regulation_policies import regulation_case


def data_of(policy, case):
    """Each list of days is given as data too, so that it can be erased."""
    book = policy.read.book
    evidence = evidence_of(book, case)
    lists = {
        name: Record(DAY_LIST, name, tuple(Fact(name, (day,), True, ROW) for day in sorted(days)))
        for name, days in book.days.items()
    }
    return Data(replace(evidence, records={**evidence.records, DAY_LIST: lists}) if lists else evidence)


def exported(log):
    """By id, each decision's answer, the records that its report shows, and all that its proof or question is about."""
    found = {}
    for item in logged_decisions(log):
        assert (item.problem, verify(item.certificate).problems) == (None, ()), item.row.question
        assert check_receipt(item.certificate, item.receipt).problems == ()
        evidence = item.certificate["evidence"]
        shown = {record["name"] for record in evidence["records"]}
        shown.update(name for selection in evidence["selections"] for name in selection["members"])
        parts = (part for step in item.certificate["steps"] for part in (step, *step.get("statements", ())))
        used = shown.union((name for _, name in item.row.about), *(part.get("statement", ()) for part in parts))
        found[item.row.id] = item.certificate["answer"], shown, used
    return found


def names_held(log, *kinds):
    rows = (query(log, "SELECT payload FROM leaves WHERE kind = ? AND payload IS NOT NULL", kind) for kind in kinds)
    return {text for found in rows for (payload,) in found for text in strings_in(loads(payload.encode())[2:])}


def erase_some(log, policy, case, seed):
    data, as_of = data_of(policy, case), date.fromordinal(case.today)
    if policy.read.book.outcomes:
        record_run(policy, log, data, as_of=as_of)
    record_run(policy, log, data, as_of=as_of, questions=list(case.questions))
    records = [(kind, name) for kind, names in data.evidence.records.items() for name in names]
    before = exported(log)
    for kind, name in random.Random(seed).sample(records, min(3, len(records))):
        erasure = change.erase(log, name, "Asked", kind=kind)
        assert verify_log(log).problems == (), name
        after = exported(log)
        assert after.keys() == before.keys() - set(erasure.decisions)
        for number, (answer, _, used) in before.items():
            if number in after:
                assert after[number][0] == answer, (name, number)
                assert name not in after[number][1], (name, number)
            else:
                assert name in used, f"Decision {number} did not need {name}."
        is_held = name in names_held(log, "record") or name in case.text
        assert is_held or name not in names_held(log, "selection", "part")
        before = after


@pytest.mark.parametrize(("generator", "usual"), [(joining_case, 8), (declared_case, 3), (regulation_case, 2)])
def test_an_erasure_takes_only_the_decisions_that_need_the_record(tmp_path, generator, usual):
    for seed, case, policy in generated(generator, usual):
        try:
            erase_some(tmp_path / f"{seed}.log", policy, case, seed)
        except Exception as failure:
            failure.add_note(f"seed {seed}\n{case.text}")
            raise
