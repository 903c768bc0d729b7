"""The advice in a notice of a large run comes from a slice of its records, and holds of all of them."""

import random

import pytest

from policy_studio.actions import notice
from policy_studio.actions.decide import record_run
from policy_studio.analysis.advice.situation import Situation
from tests.properties.harness import seeds
from tests.properties.keyed_policies import FEATURES, policy_with, random_data


@pytest.mark.parametrize("seed", seeds(6))
def test_the_whole_run_bears_out_the_advice_from_a_slice(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(notice, "MOST_READ_WHOLE", 0)
    monkeypatch.setattr(notice, "require_untampered", lambda _: pytest.fail("the run was read whole"))
    rng = random.Random(seed)
    policy = policy_with(*dict.fromkeys(["daily total", *rng.sample(list(FEATURES), 2)]))
    data = random_data(policy, seed, rng.choice([0, 0.05]))
    record_run(policy, log := tmp_path / "log.db", data, actor="amara")
    run = policy.run(data)
    whole = Situation(run.session)
    for number in rng.sample(range(1, run.counts()[1] + 1), 2):
        case = notice.logged_case(log, number)
        for suggestion in case.advice().suggestions:
            supposed = {change.atom: change.value for change in suggestion.changes}
            assert whole.supposing(supposed).answer(case.question.query) == suggestion.answer, suggestion.text
