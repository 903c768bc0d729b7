"""Sentences that have a reading, but not the one that a person would take. Each is an error, except under format 1."""

import pytest

from policy_studio import Policy, PolicyError
from policy_studio.language.compiler import compile_policy, read_policy
from policy_studio.language.diagnostics import edited
from policy_studio.language.incremental import Memory
from policy_studio.language.typed.figures import with_clear_decimals
from tests.language.helpers import CLOSED, answer, problems, replacement
from tests.support import SHARED, needs_shared

SUPPLIERS = "Suppliers are approved unless they are blocked. Elm is blocked. Oak is a supplier." + CLOSED + "\n"
GIFTS = "Employees may accept gifts. Ann is an employee. Ann is an auditor.\n"
DEFAULT = "Unless shown otherwise, everyone may accept gifts.\n"
CLAIMS = """\
An employee has a role (one of "clerk", "auditor") and a manager (an employee).
An employee may or may not be suspended. An employee may or may not be a contractor.
A claim has a claimant (an employee), an amount (money in EUR, at least €0), a tip (money in EUR, optional),
a country (text), a spend date (a date), a rate (a percentage), a distance (a number of km), a score (a number)
and a guest count (a whole number).
A claim may or may not be approved. A claim may or may not be receipted. A claim may or may not have a stamp.
A business day is any day except a Saturday, a Sunday or a bank holiday.
Decide whether a claim is payable.
A claim is payable if the claim is approved.
"""
STAFF = CLAIMS + "An employee may accept gifts if the employee is not suspended.\n"
RISK = CLAIMS + 'The risk of a claim is "high" if the claim is not receipted. Otherwise the risk of a claim is "low".\n'
COST = CLAIMS + "The cost of a claim is its amount plus its tip if the claim has a tip or the claim has no tip.\n"
ODD = "A claim is odd if "


def refusal(text):
    """The one error, which format 1 does not know."""
    assert read_policy(text, format="1").book.format == "1"
    (problem,) = problems(text)
    return problem


def fixed(text):
    problem = refusal(text)
    return edited(text, problem.fixes[0].edits)


# Each has a policy, a sentence, the words that are pointed at, and the fix for them.
FIXED = [
    *(
        (SUPPLIERS, f"Oak {phrase}.", phrase, "is blocked")
        for phrase in (
            *("is currently blocked", "is now blocked", "has been blocked", "is blokced"),
            *("is bloked", "is bllocked", "will be blocked", "remains blocked", "is blocked now", "is being blocked"),
            "gets blocked",
        )
    ),
    (SUPPLIERS, "Oak is not yet blocked.", "is not yet blocked", "is not blocked"),
    (SUPPLIERS, "Foreign things are currently blocked.", "are currently blocked", "are blocked"),
    ("Suppliers are paid unless they are currently blocked.", "Oak is blocked.", "is blocked", "is currently blocked"),
    ("Suppliers are approved.", "Oak is not currently approved.", "is not currently approved", "is not approved"),
    ("Suppliers are approved.", "Oak cannot be approved.", "cannot be approved", "is not approved"),
    (GIFTS, "No auditor shall accept gifts.", "shall accept gifts", "may accept gifts"),
    (SUPPLIERS, "No bank is blokced.", "is blokced", "is blocked"),
    *(
        (GIFTS, f"Auditors {phrase} gifts.", f"{phrase} gifts", "must not accept gifts")
        for phrase in (
            *("shall not accept", "cannot accept", "should not accept", "are not allowed to accept", "will not accept"),
            *("are not permitted to accept", "are forbidden to accept", "are prohibited from accepting"),
            "can't accept",
        )
    ),
    ("Employees must sign in.", "Guests do not have to sign in.", "do not have to sign in", "need not sign in"),
    ("Employees must sign in.", "Guests shall sign in.", "shall sign in", "must sign in"),
    (STAFF, "An employee cannot accept gifts if it is a contractor.", "cannot accept gifts", "must not accept gifts"),
    *(
        (CLAIMS, f"A claim {phrase} if it is not receipted.", phrase, "is not payable")
        for phrase in ("will not be payable", "shall not be payable", "cannot be payable", "is unpayable")
    ),
    (CLAIMS, "A claim is still payable if it is receipted.", "is still payable", "is payable"),
    (
        CLAIMS,
        "A claim is not payable until receipted.",
        "is not payable until receipted",
        "is not payable unless the claim is receipted",
    ),
    (
        CLAIMS,
        "A claim is not payable without a stamp.",
        "is not payable without a stamp",
        "is not payable unless the claim has a stamp",
    ),
    (DEFAULT + "Ann is staff.", "Staff must not accept gifts.", "Staff", "Everyone who is staff"),
    (DEFAULT + "Ann is an employee.", "The employee must not accept gifts.", "The employee", "Every employee"),
    (DEFAULT + "Ann is an employee.", "The employees must not accept gifts.", "The employees", "Every employee"),
    (DEFAULT + "Ann is an employee.", "Employee must not accept gifts.", "Employee", "Every employee"),
    (DEFAULT + "Ann is a staff member.", "Staff must not accept gifts.", "Staff", "Every staff member"),
    (CLAIMS, "A claim is not payable if an employee is suspended.", "an employee", "its claimant"),
    (CLAIMS, "A claim is odd if it is approved or an employee is suspended.", "an employee", "its claimant"),
    (CLAIMS, ODD + 'its country is not one of "Iran," or "Cuba".', '"Iran,"', '"Iran"'),
    (CLAIMS, 'If a claim\'s country is "Iran," then it is odd.', '"Iran,"', '"Iran"'),
    (CLAIMS, ODD + 'its country is one of "Iran, Cuba".', '"Iran, Cuba"', '"Iran", "Cuba"'),
    (SUPPLIERS, '"Oak," is blocked.', '"Oak,"', '"Oak"'),
    (RISK, ODD + 'its risk is not "hihg".', '"hihg"', '"high"'),
    (RISK + ODD + 'its risk is "high".', 'The risk of a claim is "hihg" if it has a stamp.', '"hihg"', '"high"'),
    *(
        (
            CLAIMS + definition,
            f"{ODD}its {field} is between {low} and {high}.",
            f"{low} and {high}",
            f"{high} and {low}",
        )
        for definition, field, low, high in (
            ("", "spend date", "today", "90 days before today"),
            ("", "spend date", "30 days before today", "3 months before today"),
            ("", "spend date", "1 year after today", "11 months after today"),
            ("", "spend date", "5 business days after today", "today"),
            ("The window is 90.", "spend date", "today", "(the window) days before today"),
            ("The cutoff is 2 weeks before today.", "spend date", "today", "the cutoff"),
            ("The floor is €5. The ceiling is €90.", "amount", "the ceiling", "the floor"),
            ("", "score", "its guest count plus 1", "its guest count minus 1"),
            ("", "score", "110% of its guest count", "90% of its guest count"),
        )
    ),
    (CLAIMS, "The stress of a claim is its rate plus 2.", "2", "2%"),
    (CLAIMS, "The stress of a claim is its rate minus 0.5.", "0.5", "0.5%"),
    (CLAIMS, "The stress of a claim is its rate rounded to the nearest 1.", "1", "1%"),
    (CLAIMS, "The stress of a claim is the greater of its rate and 5.", "5", "5%"),
    (CLAIMS, ODD + "its rate plus 1% is more than 36.", "36", "36%"),
    (CLAIMS, "C1's rate is 36.", "36", "36%"),
    (CLAIMS, ODD + "its rate times 12 is more than 36.", "36", "36%"),
    (CLAIMS + "The yearly rate of a claim is 12 times its rate.", ODD + "its yearly rate is at most 36.", "36", "36%"),
    (
        DEFAULT + "Ann is staff. Ann is senior.",
        "Senior Staff must not accept gifts.",
        "Senior Staff",
        "Everyone who is senior and is staff",
    ),
    (DEFAULT + "Ann is a clerk.", "Junior Clerk must not accept gifts.", "Junior Clerk", "Every junior clerk"),
    (CLAIMS, "A loan has a margin (a percentage, at most 100).", "100", "100%"),
    *(
        (CLAIMS, f"\n{heading}", heading, fix)
        for heading, fix in (
            (
                "## Exception: A claim is not payable if it is approved.",
                "## Exception\nA claim is not payable if it is approved.",
            ),
            ("# A claim is not payable if it is approved", "A claim is not payable if it is approved."),
            ("## 3.2 Otherwise a claim is not payable.", "## 3.2\nOtherwise a claim is not payable."),
            ("## Zone - Times are in Europe/Berlin.", "## Zone\nTimes are in Europe/Berlin."),
        )
    ),
    (GIFTS, "# Auditors must not accept gifts", "# Auditors must not accept gifts", "Auditors must not accept gifts."),
    ("Banks lend money.\n", "# Oak lends money.", "# Oak lends money.", "Oak lends money."),
    (CLAIMS, "# The limit is €5.", "# The limit is €5.", "The limit is €5."),
    (GIFTS, "# Whatever cannot be shown is false.", "# Whatever cannot be shown is false.", CLOSED.strip()),
]


@pytest.mark.parametrize(("policy", "sentence", "words", "fix"), FIXED, ids=[case[1] for case in FIXED])
def test_it_is_an_error_whose_fix_mends_it(policy, sentence, words, fix):
    text = f"{policy} {sentence}"
    problem = refusal(text)
    assert (text[problem.start : problem.end], replacement(problem)) == (words, fix)
    assert problems(fixed(text)) == []


# Where only the author can know the right sentence, the message offers it and there is no fix.
ADVISED = [
    (CLAIMS, "A claim is only payable if it is receipted.", "write “is not payable unless …”"),
    (CLAIMS, "A claim is not payable even if it is approved.", "Write “is not payable”, and put the rest"),
    (CLAIMS, "A claim is not payable without a receipt.", "Write “is not payable unless …”"),
    (CLAIMS, "A claim is not payable in full if it has a stamp.", "it extends “is payable”"),
    (GIFTS, "Auditors must not accept gifts without approval.", "Write “must not accept gifts unless …”"),
    (GIFTS, "Auditors must not acept gifts.", "Write “must not accept gifts”"),
    ("Suppliers are paid unless they are high-risk.", "Oak is high risk.", "Write “is high-risk”"),
    ("Suppliers are paid unless they are bloked.", "Oak is blocked.", "or correct the other"),
    (SUPPLIERS, "Oak is permanently blocked.", "Write “is blocked”"),
    ("If someone should sign then they are warned.", "Guests need not sign.", "changes the verb of “should sign”"),
    (SUPPLIERS, "Oak is blocked by Elm.", "it extends “is blocked”"),
    (SUPPLIERS, "If someone is blokced then they are flagged.", "nearly spells “is blocked”"),
    (SUPPLIERS, "The supplier is blocked.", "Write “Every supplier”"),
    (STAFF, "Auditor must not accept gifts.", "would be the name of one employee"),
    (STAFF, "Senior Auditors must not accept gifts.", "would be the name of one employee"),
    ("Guests are admitted unless they are banned.", "Ann is banned from the site.", "it extends “is banned”"),
    (CLAIMS + "The cap is 30 plus 6.", ODD + "its rate is at most the cap.", "“the cap” would be 3600%. Write “36%”"),
    (CLAIMS, ODD + "its rate is at most 36 divided by 12.", "would be 300%. Write “3%”"),
    (CLAIMS, ODD + "it has an amount and its score is more than 5.", "never none"),
    (CLAIMS, ODD + "it has an amount or its amount is more than €5.", "never none"),
    (STAFF, "Nobody may accept gifts.", "would be the name of one employee"),
    (
        CLAIMS + "Decide the fee of a claim. The fee of a claim is €1.",
        "The late fee of a claim is €9.",
        "not the same value as “the fee of a claim”",
    ),
    (CLAIMS, "If an employee is suspended then every claim is not payable.", "“there is an employee where …”"),
    (CLAIMS, "A claim is odd if an employee is suspended and the employee is a contractor.", "“its claimant”"),
    (CLAIMS, ODD + "an employee is suspended or its claimant is the employee.", "Nothing ties “an employee”"),
    (GIFTS, "Auditors must not knowingly accept gifts.", "it extends “may accept gifts”"),
    (CLAIMS, ODD + "its score is more than 10.000.", "Write “10,000”"),
    (CLAIMS, "An employee is busy if a claim is approved.", "Add a condition that relates the two"),
    (CLAIMS, ODD + "its amount is more than €1.000.", "Write “1,000”, or “1”"),
    (CLAIMS, ODD + "its amount is more than 12.345 EUR.", "Write “12,345”, or “12.3450”"),
    (CLAIMS, ODD + "its distance is more than 2.500 km.", "Write “2,500”, or “2.5”"),
    (CLAIMS, ODD + "its guest count is more than 1.000.", "Write “1,000”"),
    (CLAIMS, "A gift has a value (money in USD, at most $10.000).", "Write “10,000”"),
    (CLAIMS, ODD + "it has no amount.", "not optional, so it is never none"),
    (CLAIMS, ODD + "it has an amount.", "not optional, so it is never none"),
    (CLAIMS, ODD + "its amount is none.", "not optional, so it is never none"),
    (RISK, ODD + "it has no risk.", "“Otherwise a claim has no risk.”"),
    (COST, ODD + "its cost is not more than €100.", "can be none, since it is worked out from the tip"),
    (COST, "The tax of a claim is 10% of its cost.", "can be none"),
    (COST, "The spend is the total cost of all claims.", "can be none"),
    (CLAIMS + "The cap is 36.", ODD + "its rate is at most the cap.", "“the cap” would be 3600%. Write “36%”"),
    (CLAIMS + "The margin is 2.", "The stress of a claim is its rate plus the margin.", "would be 200%"),
    (CLAIMS, "The stress of a claim is its score plus 10%.", "“its score plus 10% of its score”"),
    (CLAIMS, "The stress of a claim is 200 plus 10%.", "“200 plus 10% of 200”"),
    (CLAIMS, "A date is a bank holiday if the month of the date is 12.", "“2026-12-25 is a bank holiday.”"),
    (CLAIMS, "A date is not a business day if the month of the date is 8.", "does not read rules about its days"),
    (
        CLAIMS,
        ODD + "any of these is true:\n- it is approved\n- it is receipted, unless it has a stamp.",
        "the last bullet or with the whole list",
    ),
]


@pytest.mark.parametrize(("policy", "sentence", "advice"), ADVISED, ids=[case[1] for case in ADVISED])
def test_it_is_an_error_that_says_what_to_write(policy, sentence, advice):
    problem = refusal(f"{policy} {sentence}")
    assert advice in problem.message
    assert problem.start > len(policy) and not problem.fixes


RIGHT = [
    (SUPPLIERS, "Oak is clocked. Oak is unblocked. Oak must be blocked. Oak is owned by a supplier."),
    (SUPPLIERS, "Oak is currently blocked. If someone is currently blocked then they are flagged."),
    (SUPPLIERS, "Elm is blocked by Oak."),
    ("Suppliers are dropped if they are permanently blocked.", "Oak is temporarily blocked."),
    ("Suppliers are dropped if they are permanently blocked.", "Oak is blocked."),
    ("If someone is cold then they are sad.", "Bob is old."),
    (GIFTS, "Managers may accept gifts from suppliers. Ann accepts gifts. Auditors need not accept gifts."),
    ("If someone can drive and is licensed then they may drive.", "Ann can drive."),
    ("Everyone may vote.", "Managers should vote."),
    ("Every trial is logged. Every trail is marked.", "Ash is a trail."),
    ("Bob is frank.", "Frank is tall. Frank is a clerk."),
    (DEFAULT + "Ann is staff.", '"Staff" must not accept gifts.'),
    (DEFAULT + "Ann is an employee.", "The director must not accept gifts."),
    ("Tom is a cat. Big things are slow.", "The cat is big."),
    (GIFTS, "\n# Travel expenses\n## Who may accept gifts\n## Gifts are regulated\n> Auditors must not accept gifts."),
    (GIFTS, "\n## Auditors must not accept gifts\nAuditors must not accept gifts."),
    (CLAIMS, "\n## When a claim is payable\n## If a claim is late\n## What happens if a claim is not payable?"),
    (CLAIMS, "\n## Example: a claim is payable if it is approved.\nC1 is approved. Expect that C1 is payable."),
    (CLAIMS, "A claim is payable in advance if it has a stamp. Decide whether a claim is payable in advance."),
    (CLAIMS, "A claim is payable in advance if it is payable and has a stamp."),
    (CLAIMS, "A claim must be approved if it has a stamp. The net amount of a claim is its amount minus €1."),
    (CLAIMS, ODD + "there is an employee where the employee is suspended."),
    (
        CLAIMS,
        "\n# Claims that are not payable\n## A claim, if it is late\n## Rule 3 (claims are payable)\n## Claim limits.",
    ),
    (CLAIMS, "\n# A claim is not payable\n## Stamps\nA claim is not payable if it has a stamp."),
    (
        CLAIMS,
        ODD + "all of these are true:\n- an employee is suspended\n"
        "- its claimant is the employee or the claim's claimant's manager is the employee.",
    ),
    (CLAIMS, ODD + "any employee is suspended."),
    (CLAIMS, ODD + "an employee is suspended and its claimant's manager is the employee."),
    (CLAIMS, "An employee is covered if another employee is not suspended."),
    (STAFF, "Ann must not accept gifts."),
    (CLAIMS, ODD + 'its country is one of "Korea, Republic of", "Cuba".'),
    (CLAIMS, ODD + "its amount is more than €1,000.50 or its amount is €0.125 or its score is 1.050."),
    (CLAIMS, "The fuel price is $3.499. The fine is KWD 1.500."),
    (CLAIMS, ODD + "its spend date is between 90 days before today and today."),
    (CLAIMS, ODD + "its spend date is between 1 month before today and 30 days before today."),
    (CLAIMS, ODD + "its amount is between €0 and its amount plus €1 or its score is between 5 and its guest count."),
    (CLAIMS, "The growth of a claim is (1 plus its rate) to the power of 2 minus 1."),
    (CLAIMS, "The rest of a claim is 1 minus its rate. The stress of a claim is its rate plus 0.02."),
    (CLAIMS, "The factor of a claim is its rate plus 1. A claim is odd if 1 plus its rate is more than 2."),
    (CLAIMS, "The share of a claim is (its amount divided by €50) plus 5%."),
    (CLAIMS, "The cap is 0.36. A claim is odd if its rate rounded to the nearest 0.25% is at most the cap."),
    (CLAIMS, ODD + "it has an amount and its amount is more than €5."),
    (CLAIMS, ODD + "its claimant is not suspended and the claim has a claimant."),
    (CLAIMS, ODD + "its rate times 100 is more than 150 or its rate times 40 is more than 36."),
    (CLAIMS, ODD + "its rate plus 25 divided by 100 is more than 1 divided by 3."),
    (DEFAULT + "Ann is a baker.", "Mary Baker must not accept gifts."),
    (GIFTS, "\n## What happens if auditors accept gifts\n## What to do when employees accept gifts"),
    (COST, ODD + "it has a cost and its cost is more than €100."),
    (COST, ODD + "it has a tip and its cost is more than €100."),
    (
        CLAIMS + "The cost of a claim is its amount plus its tip if it has a tip. Otherwise the cost of a claim is €0.",
        ODD + "its cost is not more than €100.",
    ),
    (
        CLAIMS + ODD + "its cost is not more than €100.",
        "The cost of a claim is given by the first matching row of this table:\n| has a tip | cost |\n"
        "| no | its amount |\n| any | its amount plus its tip |",
    ),
]


@pytest.mark.parametrize(("policy", "sentence"), RIGHT, ids=[case[1] for case in RIGHT])
def test_what_is_right_is_not_refused(policy, sentence):
    assert problems(f"{policy} {sentence}") == []


@pytest.mark.parametrize(
    ("text", "question", "before", "after"),
    [
        (SUPPLIERS + "Oak is currently blocked.", "Is Oak approved?", "True", "False"),
        (GIFTS + "Auditors shall not accept gifts.", "May Ann accept gifts?", "True", "Conflict"),
        (DEFAULT + "Staff must not accept gifts. Ann is staff.", "May Ann accept gifts?", "True", "False"),
        (
            CLAIMS + "Decide the stress of a claim. C1's rate is 5%. The stress of a claim is its rate plus 2.",
            "What is the stress of C1?",
            "2.05",
            "0.07",
        ),
    ],
)
def test_the_fix_gives_the_answer_that_was_meant_and_format_1_keeps_its_own(text, question, before, after):
    assert str(Policy(read_policy(text, format="1")).ask(question).answer) == before
    assert answer(fixed(text), question) == after


FACTS = [
    (SUPPLIERS, "Ash is currently blocked.", "Write “is blocked”"),
    (SUPPLIERS, "Ash is blokced.", "Write “is blocked”"),
    (GIFTS, "Ann cannot accept gifts.", "Write “must not accept gifts”"),
    (DEFAULT + "Staff must not accept gifts.", "Ann is staff.", "Write “Everyone who is staff”"),
    (DEFAULT + "The employee must not accept gifts.", "Ann is an employee.", "Write “Every employee”"),
    (CLAIMS, "C1's amount is €1.000.", "Write “1,000”"),
    (CLAIMS, 'C1\'s country is "Iran,".', "inside the quotation marks"),
    (CLAIMS, "C1's rate is 36.", "Write “36%”"),
    (RISK + ODD + 'its risk is "high".', 'C1\'s risk is "hihg".', 'Write “"high"”'),
]


@pytest.mark.parametrize(("policy", "fact", "advice"), FACTS, ids=[case[1] for case in FACTS])
def test_facts_in_files_and_in_examples(policy, fact, advice):
    assert len(read_policy(policy, format="1").statements(fact, "more.facts").facts) == 1
    with pytest.raises(PolicyError, match=advice):
        read_policy(policy).statements(fact, "more.facts")
    assert advice in refusal(f"{policy}\n## Example\n{fact}").message


@pytest.mark.parametrize(
    ("policy", "question", "advice"),
    [
        (CLAIMS, "Does C1 have an amount?", "never none"),
        (CLAIMS, "Is C1's amount more than €1.000?", "Write “1,000”"),
        (CLAIMS, "Is C1's spend date between today and 9 days before today?", "Nothing is between"),
        (RISK, 'Is C1\'s risk not "hihg"?', "is never"),
        (SUPPLIERS, "Is Elm currently blocked?", "Ask with “is blocked”"),
        (GIFTS + CLOSED, "Can Ann accept gifts?", "Ask with “may accept gifts”"),
    ],
)
def test_questions(policy, question, advice):
    assert read_policy(policy, format="1").question(question).text == question
    with pytest.raises(PolicyError, match=advice):
        read_policy(policy).question(question)


@pytest.mark.parametrize("heading", ["A claim is not payable when it is approved", "Approved claims are not payable."])
def test_a_heading_need_not_be_a_valid_rule_to_read_as_one(heading):
    assert "reads as a whole rule" in refusal(f"{CLAIMS}## 4.2 {heading}").message


def test_a_sentence_that_the_product_writes_is_not_ambiguous():
    written = with_clear_decimals("C1's amount is €1.125. C1's country is \"1.125\".")
    assert [str(fact.outcome) for fact in read_policy(CLAIMS).statements(written, "case").facts] == ["9/8", "1.125"]


def test_the_editor_remembers_objections_with_their_places():
    text = (
        RISK
        + ODD
        + 'its risk is "hihg" or its rate plus 2 is 5%. A claim is still payable if an employee is suspended.'
    )
    memory = Memory()
    compile_policy(text, memory=memory)
    moved = "> A note.\n" + text
    assert len(problems(moved)) == 4
    assert compile_policy(moved, memory=memory).problems == compile_policy(moved).problems


ORDERS = "A vendor may or may not be sanctioned. An order may or may not be late. An order has an amount (money in USD)"


@pytest.mark.parametrize(
    ("fields", "sentence", "fix"),
    [
        (" and a seller (a vendor)", "If an order is late then the vendor is flagged.", "the order's seller"),
        (" and a seller (a vendor) and a maker (a vendor)", "An order is refused if the vendor is sanctioned.", None),
        ("", "An order is refused if the vendor is sanctioned.", None),
        ("", "If the vendor is sanctioned then an order is refused.", None),
        ("", "An order is refused if the other order is late.", None),
        ("", "The order is refused if it is late.", "An order"),
        ("", "An order is refused if a vendor is unsanctioned.", None),
        ("", "The cost of an order is its amount plus 10%.", None),
        ("", "An order is refused if its amount is more than 1.000.", None),
        (" and a country (text)", 'An order is refused if its country is "Iran."', None),
        (' and a state (one of "active", "closed")', 'An order is refused if its state is "inactive".', None),
    ],
)
def test_no_fix_changes_what_was_meant(fields, sentence, fix):
    assert replacement(problems(f"{ORDERS}{fields}. {sentence}")[0]) == fix


@needs_shared
def test_the_shared_sentences_are_refused_today_and_read_under_format_1():
    folders = [found.parent for found in (SHARED / "cases" / "sentences").glob("*/EXPECT.txt")]
    # Whether a name is misspelt depends on the data.
    texts = [
        (it / f"{it.name}.policy").read_text(encoding="utf-8") for it in folders if not it.name.startswith("name-")
    ]
    assert texts
    for text in texts:
        assert refusal(text).message
