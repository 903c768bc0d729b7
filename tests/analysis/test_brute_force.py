"""Analysis against trying cases one by one. `tests/properties/harness.py` tells how to try more seeds."""

import random
import re
from collections import Counter
from dataclasses import replace

from policy_studio import Policy
from policy_studio.actions.analyze import analyze
from policy_studio.actions.compare import compare
from policy_studio.actions.test import run_examples
from tests.analysis.small_policies import brute_force, line_of, run_over_every_case, small_policy
from tests.properties.declared_policies import declared_case, input_atoms, possible_outcomes
from tests.properties.harness import generated, run_of, seeds


def examples_hold(policy, findings):
    """Each case reads back as an example. That of a broken guarantee expects the guarantee, and so fails."""
    report = run_examples(Policy.from_text("\n\n".join([policy.text, *(each.case.example for each in findings)])))
    return [result.passed for result in report.results] == [each.kind != "broken guarantee" for each in findings]


def test_findings_are_those_of_trying_every_case():
    seen = Counter()
    for seed in seeds(8):
        policy = Policy.from_text(small_policy(seed))
        expected, analysis = brute_force(policy), analyze(policy, seconds=600)
        found = {kind: [each for each in analysis.findings if each.kind == kind] for kind in expected}
        assert not analysis.unsettled, seed
        assert {frozenset(each.lines) for each in found.get("conflict", ())} == expected["conflict"], seed
        assert {each.lines[0] for each in found["dead rule"]} == expected["dead rule"], seed
        broken = {each.sentences[0].line for each in analysis.findings if each.kind == "broken guarantee"}
        assert broken == expected["broken guarantee"], seed
        gaps = {check.subject for check in analysis.checks if (check.about, check.status) == ("gap", "found")}
        assert gaps == expected["gap"] and bool(gaps) == bool(found["gap"]), seed
        assert examples_hold(policy, analysis.findings), seed
        seen.update(each.kind for each in analysis.findings)
        seen.update(check.status for check in analysis.guarantees)
    assert set(seen) == {"conflict", "gap", "dead rule", "broken guarantee", "proved", "found"}


def edited(text, seed):
    """One small change to a rule, and its line. Some change nothing."""
    chance, lines = random.Random(seed), text.split("\n")
    swaps = [
        ("at least", "more than"),
        (" and the claim is", " or the claim is"),
        ("is not ", "is "),
        (" 3", " 4"),
        ("gold", "iron"),
    ]
    swaps += [("is signed", "is urgent"), ("| no |", "| any |")]
    if seed % 3 == 0 and re.search(r"^(?!Guarantee).* is (more than|at least)", text, re.MULTILINE):
        swaps = [("is more than", "is not at most"), ("is at least", "is not less than")]
    options = [
        (number, line[: match.start()] + new + line[match.end() :])
        for number, line in enumerate(lines)
        if number > 2 and not line.startswith(("Guarantee", "Decide"))
        for old, new in swaps
        for match in re.finditer(re.escape(old), line)
        if match.start() > line.rfind("]") and (" or " not in new or len(re.findall(" and (?!1|2)", line)) == 1)
    ]
    number, line = chance.choice(options)
    return "\n".join([*lines[:number], line, *lines[number + 1 :]]), number + 1


def test_versions_are_equivalent_exactly_when_no_case_tells_them_apart():
    seen = set()
    for seed in seeds(7):
        text, line = edited(small_policy(seed), seed)
        old, new = Policy.from_text(small_policy(seed)), Policy.from_text(text)
        result = compare(old, new, run_over_every_case(new, blanks=True).data, seconds=600)
        assert {change.outcome for change in result.changed} == {
            each.outcome.removeprefix("a claim is ").removeprefix("the ").removesuffix(" of a claim")
            for each in result.differences
        }, seed
        assert result.equivalent is (not result.changed), seed
        causes = {each.cause for each in (*result.changed, *result.differences)}
        assert all([sentence.line for sentence in cause.new] == [line] for cause in causes), (seed, causes)
        seen.add(result.equivalent)
    assert seen == {True, False}


def test_no_fully_known_case_goes_against_what_is_ruled_out():
    """With totals, loops, dates and calendars, where the cases are too many to list."""
    seen = Counter()
    for seed, written, policy in generated(declared_case, 2):
        analysis = analyze(policy, records=2, seconds=60)
        assert examples_hold(policy, analysis.findings), seed
        seen.update(check.status for check in analysis.checks)
        ruled_out = {
            (check.about, check.subject)
            for check in analysis.checks
            if check.status in ("proved", "no case") and "except" not in check.detail
        }
        dead = {each.lines[0] for each in analysis.findings if each.kind == "dead rule"}
        records, chance = {kind: names[:2] for kind, names in written.records.items()}, random.Random(seed)
        for _ in range(15):
            case = replace(written, records=records, incomplete=set(), doubtful=set(), unreadable=set())
            case.facts = {cell: [chance.choice(possible_outcomes(case, cell[0]))] for cell in input_atoms(case)}
            run = run_of(policy, case)
            for text in (text for text in written.questions if not re.search(r"Which|[PH]3", text)):
                query = policy.read.question(text).query
                asked, answer = getattr(query, "value", None) or query.condition, run.ask(text).answer
                about = {"Conflict": "conflict", "Unknown": "gap"}.get(answer.kind)
                assert (about, asked.predicate) not in ruled_out, (seed, text)
                verdict = run.session.model.judge.judge(
                    (asked.predicate, tuple(each.value for each in asked.arguments))
                )
                assert dead.isdisjoint(
                    line_of(each.rule) for each in verdict.applied if each.rule.sentence > 0 and not each.rule.implied
                ), seed
    assert seen["proved"] and seen["found"]
