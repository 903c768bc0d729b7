import pytest

from policy_studio import Policy
from policy_studio.locations import resource
from tests.language.helpers import CLOSED, VOCABULARY

RULES = """
> Section 2: one day's meals are added up.
[Meals] The meal total of an employee is the total amount of all claims where
the claim's claimant is the employee and the claim is receipted.
[Standard] A claim is payable if the claim's claimant's meal total is at most $75 or the claim has a stamp.
[Late] Despite [Standard], a claim is not payable if the claim's spend date is before 60 days before today.
Otherwise a claim is not payable.
Unless shown otherwise, a claim does not have a stamp.
The share of a claim is its amount divided by its term.
"""
FACTS = """
There are no other claims.
C1's claimant is Ann. C1's amount is $40.10. C1 is receipted. C1's spend date is 2026-03-01. C1's term is 0.
C2's claimant is Ann. C2's amount is $35.20. C2 is receipted. C2's spend date is 2026-03-01.
C3's claimant is Bo. C3's amount is $5. C3 is receipted. C3's spend date is 2025-01-01.
C4's claimant is Cy. C4 is receipted. C4's spend date is 2026-03-01. C4 has a stamp.
C5's claimant is Di. C5's amount is $90. C5's spend date is 2026-03-01.
"""


def explained(question, text=VOCABULARY + RULES + FACTS):
    return Policy.from_text(text).ask(question, as_of="2026-03-10").explanation()


def test_a_false_names_the_condition_that_failed_with_its_figures():
    assert explained("Is C1 payable?").reasons[0] == (
        "C1 is not payable, by the default at line 28: [Standard] does not apply because "
        "C1's claimant's meal total ($75.30) is more than $75 and C1 does not have a stamp."
    )


def test_a_false_names_the_exception_that_won():
    assert explained("Is C3 payable?").reasons[0] == (
        "C3 is not payable, by [Late], despite [Standard]: "
        "C3's spend date (2025-01-01) is before 60 days before today (2026-03-10) (that is, 2026-01-09)."
    )


def test_a_total_lists_its_members_with_its_label_and_citation():
    (step,) = [step for step in explained("What is the meal total of Ann?").steps if step.kind == "total"]
    assert [line.text for line in step.details] == ["C1 counts with $40.10.", "C2 counts with $35.20."]
    assert (step.origin.label, step.origin.citation) == ("Meals", "Section 2: one day's meals are added up.")


def test_presumptions_selections_and_the_clock_are_premises():
    assert explained("Is C1 payable?").premises == (
        "C1 does not have a stamp: presumed at line 29.",
        "The claims whose claimant is or may be Ann are exactly C1 and C2.",
        "The decision is made as of 2026-03-10T00:00+00:00.",
    )


@pytest.mark.parametrize(
    ("question", "missing", "reason"),
    [
        (
            "What is the meal total of Di?",
            ["C5 is receipted."],
            "It turns on what is not given: whether C5 is receipted.",
        ),
        ("What is the meal total of Cy?", ["the amount of C4"], "It turns on what is not given: the amount of C4."),
        (
            "What is the share of C1?",
            [],
            "C1's amount ($40.10) divided by C1's term (0) has no result: it is a division by zero.",
        ),
        ("What is 9 business days after 2026-12-24?", [], "it enters a year for which no bank holiday is listed"),
    ],
)
def test_an_unknown_says_why(question, missing, reason):
    explanation = explained(question)
    assert (explanation.kind, list(explanation.missing)) == ("Unknown", missing)
    assert reason in explanation.reasons[0]


def test_an_unknown_leaves_out_what_cannot_matter():
    text = VOCABULARY + (
        "A claim is fine if it is receipted and its term is 1. A claim is fine if it has a stamp and its amount is $1. "
        "C1's term is 2. C1 has a stamp."
    )
    assert Policy.from_text(text).ask("Is C1 fine?").missing == ["the amount of C1"]


@pytest.mark.parametrize(
    ("text", "question", "reason"),
    [
        (
            VOCABULARY + "The fee of a claim is $1 if its term is 1. C1's term is 2.",
            "What is the fee of C1?",
            "The policy has a gap",
        ),
        (VOCABULARY + "The count is the number of claims.", "What is the count?", "There may be other claims."),
        (VOCABULARY + "A claim is odd exactly when it is not odd. C1 is a claim.", "Is C1 odd?", "depend on itself"),
        (
            "Al is tall. Al is not tall. Tall people are seen.",
            "Is Al seen?",
            "whether Al is tall, which is in conflict",
        ),
        ("Al is tall.", "Is Al seen?", "No fact or rule proves it"),
    ],
)
def test_other_causes_of_an_unknown(text, question, reason):
    assert reason in explained(question, text).reasons[0]


def test_plain_sentences_ask_for_the_side_that_a_rule_needs():
    text = "Al is tall. If someone is tall and not shy then they are seen. Calm people are shy."
    assert Policy.from_text(text).ask("Is Al seen?").missing == ["Al is not shy."]


def test_a_conflict_shows_both_proofs():
    explanation = explained(
        "Is Al seen?", "Al is tall. Al is shy. [T] Tall people are seen. [S] Shy people are not seen."
    )
    assert explanation.reasons[1:] == ("Al is seen, by [T]: Al is tall.", "Al is not seen, by [S]: Al is shy.")


def test_the_closed_world_is_a_premise():
    assert "Whatever cannot be shown is false (line 1)." in explained("Is Al shy?", "Al is tall." + CLOSED).premises


@pytest.mark.parametrize("sample", sorted(resource("samples").iterdir()), ids=lambda path: path.name)
def test_the_quick_reason_is_the_certificates_own(sample):
    for decision in Policy.load(sample / f"{sample.name}.policy").decide(sample / "data", "2026-06-01"):
        assert decision.reason().startswith(decision.explanation().reasons[0])


def test_a_name_that_starts_with_an_article_keeps_its_capital():
    policy = Policy.from_text("""
A vendor has an APR (a percentage). A vendor may or may not be audited.
"The Works" is a vendor. "The Works" is audited. The APR of "The Works" is 9%.
A vendor is dear if the vendor is audited and the APR of the vendor is more than 5%.""")
    reason = policy.ask('Is "The Works" dear?').reason()
    assert "The Works is audited" in reason
    assert "the Works" not in reason
