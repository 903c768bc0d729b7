"""The formulas say what the reasoner says. `tests/properties/harness.py` tells how to try more seeds."""

import random
from collections import Counter
from itertools import product

import pytest

from policy_studio.analysis.formulas import negated
from policy_studio.analysis.given import GivenCase
from policy_studio.analysis.solving import OutOfReach
from policy_studio.logic.rules import Which
from tests.properties.declared_policies import declared_case
from tests.properties.harness import generated, run_of
from tests.properties.plain_policies import plain_case


def pinned(session, seed):
    """The run with most of its cells handed to the solver, and formulas that put their facts back."""
    facts, chance = session.run.facts, random.Random(seed).random
    cells = [
        (key, row)
        for key, wording in session.book.wordings.items()
        if wording.is_input or session.book.plain
        for row in product(*(facts.names[kind] for kind in wording.places))
        if len(facts.stated((key, row))) < 2 and chance() < 0.9
    ]
    case = GivenCase(session, cells, blanks=True, seconds=120)
    pins = [
        free.equals(*facts.stated(cell)) if facts.stated(cell) else negated(free.stated)
        for cell, free in case.cells.items()
    ]
    return case, pins


@pytest.mark.parametrize(("generator", "usual"), [(plain_case, 12), (declared_case, 6)])
def test_given_its_facts_a_question_has_the_reasoners_answer_and_no_other(generator, usual):
    seen = Counter()
    for seed, written, policy in generated(generator, usual):
        run = run_of(policy, written)
        decisions = [(policy.read.question(text).query, run.ask(text).answer) for text in written.questions]
        case, pins = pinned(run.session, seed)
        try:
            asked = [(case.answer(query), answer) for query, answer in decisions if not isinstance(query, Which)]
        except OutOfReach as reason:
            assert "could not be read" in str(reason), seed
            continue
        solver, doubted = case._solver, case._notes()[1]
        if solver.model(*pins, doubted):
            # A doubt is raised only by a real conflict, and never in vain.
            assert any(answer == "Conflict" for _, answer in decisions), seed
            seen["doubted"] += 1
            continue
        assert solver.model(*pins), seed
        for (answers, answer), text in zip(asked, written.questions, strict=False):
            assert solver.model(*pins, negated(answers.equals(answer))) is None, (seed, text, answer)
            seen[answer.kind] += 1
    assert {"True", "False", "Unknown"} <= set(seen)
