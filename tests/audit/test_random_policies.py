"""Loops, conflicts and totals that nobody wrote by hand go through the log, and through an erasure."""

import random
from datetime import date

from policy_studio import verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.evidence.model import Data
from tests.properties.declared_policies import declared_case
from tests.properties.harness import evidence_of, generated
from tests.properties.plain_policies import plain_case


def assert_all_holds(log, seed):
    assert verify_log(log).problems == (), seed
    for item in logged_decisions(log):
        assert verify(item.certificate).problems == (), seed
        assert check_receipt(item.certificate, item.receipt).problems == (), seed


def sample_of(case, seed):
    return random.Random(seed).sample(list(case.questions), min(len(case.questions), 15))


def test_plain_policies(tmp_path):
    for seed, case, policy in generated(plain_case, 4):
        record_run(policy, tmp_path / str(seed), questions=sample_of(case, seed))
        assert_all_holds(tmp_path / str(seed), seed)


def test_declared_policies_before_and_after_an_erasure(tmp_path):
    for seed, case, policy in generated(declared_case, 3):
        log, data = tmp_path / str(seed), Data(evidence_of(policy.read.book, case))
        record_run(policy, log, data, date.fromordinal(case.today), questions=sample_of(case, seed))
        assert_all_holds(log, seed)
        kind, name = random.Random(seed).choice([(kind, name) for kind in case.records for name in case.records[kind]])
        change.erase(log, name, "Asked", kind=kind)
        assert_all_holds(log, seed)
