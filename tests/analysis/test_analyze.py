"""`analyze` on policies with known faults, and what it says where it cannot prove."""

import pickle

import pytest

from policy_studio.actions.analyze import analyze
from policy_studio.locations import resource
from tests.support import SHARED, command, needs_shared

EXPENSES = resource("samples") / "expenses" / "expenses.policy"
CLAIM = "A claim has an amount (money in USD, at least $0). A claim may or may not be receipted.\n"
DEPOSITS = """\
A person is a kind of record. A deposit has an owner (a person) and an amount (money in USD, at least $0).
The tally of a person is the number of deposits where the deposit's owner is the person.
"""
OWNERS = """\
A party may or may not be listed. A party may or may not own another party.
A party is blocked if the party is listed.
A party is blocked if there is a party (the owner) where the owner owns the party and the owner is blocked.
"""


def analysed(text, **options):
    return analyze(text, **{"seconds": 600} | options)


def found(text, **options):
    return [(finding.kind, finding.lines) for finding in analysed(text, **options).findings]


def asked(tmp_path, policy, finding, question=None):
    """What `ask` makes of the finding's case."""
    (facts := tmp_path / "case.txt").write_text("\n".join(finding["case"]), encoding="utf-8")
    clock = ["--as-of", finding["as_of"]] if finding["as_of"] else []
    return command("ask", policy, question or finding["question"], "--data", facts, *clock, "--json").json["answer"]


def test_both_guarantees_of_expenses_are_proved():
    result = command("analyze", EXPENSES, "--json", "--seconds", 600)
    assert (result.status, result.json["findings"]) == (0, [])
    assert [each["status"] for each in result.json["guarantees"]] == ["proved", "proved"]


def test_without_its_rule_a_guarantee_has_a_breaking_case(tmp_path):
    lines = [line for line in EXPENSES.read_text(encoding="utf-8").split("\n") if not line.startswith("[Hold]")]
    (policy := tmp_path / "draft.policy").write_text("\n".join(lines), encoding="utf-8")
    result = command("analyze", policy, "--json", "--seconds", 600)
    (finding,) = result.json["findings"]
    assert (result.status, finding["kind"]) == (1, "broken guarantee")
    assert any("Guarantee" in lines[line - 1] and "investigation" in lines[line - 1] for line in finding["lines"])
    assert asked(tmp_path, policy, finding) == "True"
    assert asked(tmp_path, policy, finding, "Is Claim1's claimant under investigation?") == "True"
    assert "✗ Line" in command("analyze", policy).out


@needs_shared
def test_the_published_lending_model_has_no_grade_for_a_score_of_130(tmp_path):
    faulty, mended = (SHARED / "policies" / "lending" / name for name in ("with-gap.policy.txt", "lending.policy"))
    grade, instalment = command("analyze", faulty, "--json", "--seconds", 600).json["findings"]
    assert asked(tmp_path, faulty, grade, "What is the application score of Applicant1?") == "130"
    assert asked(tmp_path, faulty, grade) == "Unknown"
    # Both versions divide by zero for a loan without interest.
    assert "division by zero" in instalment["message"]
    assert [each["lines"] for each in command("analyze", mended, "--json", "--seconds", 600).json["findings"]] == [
        instalment["lines"]
    ]


def test_a_gap_between_two_cents_is_found_and_a_case_in_cents_is_preferred():
    table = "The fee of a claim is given by this table:\n| amount | fee |\n|-|-|\n"
    table += "| at most $10 | $1 |\n| at least {} | $2 |"
    for start, amount in (("$10.01", "$10.00"), ("$10.02", "$10.01.")):
        (gap,) = analysed(CLAIM + table.format(start)).findings
        assert gap.kind == "gap" and f"The amount of Claim1 is {amount}" in " ".join(gap.case.facts)


def test_a_presumption_is_not_dead_for_being_needless_in_a_fully_known_case():
    assert found(CLAIM + "Unless shown otherwise, a claim is not receipted.") == []
    impossible = "Unless shown otherwise, a claim is receipted if the claim's amount is less than $0."
    assert found(CLAIM + impossible) == [("dead rule", [2])]


def test_a_rule_that_only_a_presumption_feeds_is_not_said_never_to_apply():
    rules = """The band of a claim is 1 if the claim's amount is at least $0 and the claim is receipted.
    Otherwise the band of a claim is 2. Unless shown otherwise, the band of a claim is 3.
    A claim is held if the claim's band is 3."""
    (finding,) = analysed(CLAIM + rules).findings
    assert finding.lines == [4] and "With blanks it might" in finding.message


def test_a_dead_rule_says_what_stops_it():
    rules = """[A] A claim is fine if the claim's amount is more than $50.
    Despite [A], a claim is not fine if the claim's amount is more than $20.
    A claim is odd if the claim is receipted and the claim is fine."""
    overridden, starved = (finding.message for finding in analysed(CLAIM + rules).findings)
    assert "line 3" in overridden and "no case shows that the claim is fine" in starved


@pytest.mark.parametrize("world", ["", "Whatever cannot be shown is false."])
def test_a_duty_and_a_ban_are_one_conflict(world):
    rules = "A claim must be paid if the claim is receipted.\nA claim must not be paid if its amount is more than $5.\n"
    analysis = analysed(CLAIM + rules + world)
    assert [(each.kind, each.lines) for each in analysis.findings] == [("conflict", [2, 3])] and not analysis.unsettled


def test_a_total_is_searched_up_to_a_stated_size_and_not_called_proved(tmp_path):
    (policy := tmp_path / "p.policy").write_text(DEPOSITS + "Guarantee that the tally of a person is at most 3.")
    few = command("analyze", policy, "--records", 3, "--json")
    assert few.status == 0 and few.json["guarantees"][0]["detail"] == "no case with up to 3 records of each kind"
    (finding,) = command("analyze", policy, "--json").json["findings"]
    assert asked(tmp_path, policy, finding) == "4"


def test_a_rule_that_needs_many_records_is_not_called_dead():
    analysis = analysed(DEPOSITS + "A person is busy if the person's tally is at least 50.")
    assert not analysis.findings and [check.status for check in analysis.unsettled] == ["no case"]


def test_recursion_has_its_well_founded_meaning():
    rules = OWNERS + "Otherwise a party is not blocked. Decide whether a party is blocked.\n"
    circle = "Guarantee that a party is not blocked if there is no party (the suspect) where the suspect is listed."
    analysis = analysed(rules + circle, records=2)
    assert not analysis.findings and analysis.guarantees[0].status == "no case"
    assert (
        found(rules + "Guarantee that a party is not blocked if the party is not listed.")[0][0] == "broken guarantee"
    )
    liar = """A party is odd exactly when there is a party (the owner) where the owner owns the party
    and the owner is not odd."""
    assert found(f"{OWNERS}{liar} Decide whether a party is odd.", records=2) == [("gap", [4])]


def test_a_conflict_in_a_loop_is_found_and_leaves_the_rest_unproved():
    analysis = analysed(
        OWNERS + "A party is not blocked if the party owns the party. Decide whether a party is blocked.", records=1
    )
    assert ("conflict", [2, 4]) in [(each.kind, each.lines) for each in analysis.findings]
    assert not any(check.status == "proved" for check in analysis.checks if check.about != "dead rule")


def test_what_holds_only_within_the_calendar_is_not_plainly_proved():
    (check,) = analysed(
        "A request has a day (a date). The deadline of a request is 1 month after the request's day.\n"
        "Guarantee that the deadline of a request is after the request's day."
    ).guarantees
    assert (check.status, check.detail) == (
        "proved within limits",
        "proved, except where a date falls outside the years 1 to 9999",
    )


def test_a_short_month_breaks_a_guarantee():
    (finding,) = analysed(
        "A request has a day (a date).\n"
        "The wait of a request is the number of days from its day to 1 month after its day.\n"
        "Guarantee that the wait of a request is at least 29."
    ).findings
    assert finding.answer == "28"


def test_plain_sentences_are_analysed_over_whatever_their_conditions_use():
    text = """Every penguin is a bird.
    Birds can fly.
    Heavy birds cannot fly.
    If someone is red then they are blue. If someone is blue then they are red.
    A supplier is blocked exactly when the supplier is listed.
    Guarantee that a supplier is blocked exactly when the supplier is listed."""
    analysis = analysed(text)
    assert [(each.kind, each.lines) for each in analysis.findings] == [("conflict", [2, 3])]
    assert analysis.guarantees[0].status == "proved"


def test_a_number_that_no_decimal_writes_is_no_case():
    analysis = analysed(CLAIM + "Guarantee that a claim is receipted if the claim's amount times 3 is $1.")
    assert not analysis.findings and "no decimal" in analysis.unsettled[0].detail


def test_out_of_time_is_not_analysed_and_never_proved():
    steps = []
    analysis = analyze(EXPENSES.read_text(encoding="utf-8"), seconds=0, progress=lambda *step: steps.append(step))
    assert {check.detail for check in analysis.checks} == {"not analysed: time ran out"}
    assert steps[-1] == (len(analysis.checks),) * 2 and pickle.loads(pickle.dumps(analysis)) == analysis


def test_a_policy_with_an_error_is_refused(tmp_path):
    (policy := tmp_path / "p.policy").write_text(CLAIM + "A claim is fine if the claim is recipted.")
    result = command("analyze", policy)
    assert result.status == 2 and "receipted" in result.err
