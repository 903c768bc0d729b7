"""A selection that is confirmed from columns is refused just where it would be against all of the records."""

import math
import random
from collections import Counter
from datetime import date

import pytest

from policy_studio.logic.errors import CheckFailed
from policy_studio.reasoner.relational import solver
from policy_studio.runs import checked_run
from policy_studio.runs.checked_run import CheckedRun
from tests.properties.bulk_policies import join_case, path_case
from tests.properties.declared_policies import declared_case
from tests.properties.harness import generated
from tests.properties.test_fast_paths import in_columns

ANY_QUERY = {}


def forgeries(selection, names):
    members = selection.members
    yield from (selection._replace(members=members[:at] + members[at + 1 :]) for at in range(len(members)))
    others = [name for name in (*names, "Nobody") if name not in members]
    yield from (selection._replace(members=(*members, name)) for name in others)


@pytest.mark.parametrize("generator", [declared_case, join_case, path_case])
def test_a_forged_selection_is_refused(generator, monkeypatch):
    monkeypatch.setattr(solver, "FEWEST_FACTS", 0)
    monkeypatch.setattr(checked_run, "_MOST_PIECEMEAL", math.inf)
    seen = Counter()
    for seed, case, policy in generated(generator, 6):
        run, rng = policy.run(in_columns(policy, case), date.fromordinal(case.today)), random.Random(seed)
        run.checked = CheckedRun(run.session)  # as in the fallback, with input selections
        for question in rng.sample(list(case.questions), min(len(case.questions), 10)):
            run.ask(question).conclusion()
        graph = run.session.graph
        selections, graph.steps = graph.selections, []
        seen["by columns"] += bool(selections) and run.checked._shown is not None
        for at in rng.sample(range(len(selections)), min(len(selections), 4)):
            for forged in forgeries(selections[at], run.session.model.facts.names[selections[at].kind]):
                checked = CheckedRun(run.session)
                graph.selections = selections[:at]
                checked.catch_up("", ANY_QUERY)
                graph.selections.append(forged)
                with pytest.raises(CheckFailed, match="a selection"):
                    checked.catch_up("", ANY_QUERY)
                seen["refused"] += 1
    assert seen["by columns"] and seen["refused"]
