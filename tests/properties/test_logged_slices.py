"""The advice in a notice of a large run comes from a slice of its records, and holds of all of them."""

import random

import pytest

from policy_studio.actions import notice
from policy_studio.actions.decide import record_run
from policy_studio.analysis.advice.situation import Situation
from tests.properties.harness import seeds
from tests.properties.keyed_policies import FEATURES, policy_with, random_data


@pytest.mark.parametrize("seed", seeds(4))
def test_the_whole_run_bears_out_the_advice_from_a_slice(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(notice, "MOST_READ_WHOLE", 0)
    monkeypatch.setattr(notice, "require_untampered", lambda _: pytest.fail("the run was read whole"))
    rng = random.Random(seed)
    policy = policy_with(*dict.fromkeys(["daily total", *rng.sample(list(FEATURES), 2)]))
    data = random_data(policy, seed, rng.choice([0, 0.05]))
    record_run(policy, log := tmp_path / "log.db", data, actor="amara")
    run = policy.run(data)
    whole = Situation(run.session)
    decisions = dict(enumerate(run.decide(), 1))
    # To move an excessive claim to another day looks like a remedy wherever that day's claims were not read.
    excessive = [number for number, it in decisions.items() if (it.outcome, it.answer.kind) == ("excessive", "True")]
    for number in [*excessive[:3], rng.choice(list(decisions))]:
        case = notice.logged_case(log, number)
        for suggestion in case.advice().suggestions:
            supposed = {change.atom: change.value for change in suggestion.changes}
            assert whole.supposing(supposed).answer(case.question.query) == suggestion.answer, suggestion.text
