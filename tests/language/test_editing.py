"""Completion, saying a sentence back, renaming, and pasted cells."""

import re
from functools import lru_cache

import pytest

from policy_studio import InputError, Policy
from policy_studio.actions.test import run_examples
from policy_studio.language.compiler import compile_policy
from policy_studio.language.editing.completion import complete
from policy_studio.language.editing.glossary import Glossary
from policy_studio.language.editing.paraphrase import paraphrase, sentence_at
from policy_studio.language.editing.pasted_cells import table_from_cells
from policy_studio.language.editing.renaming import renaming
from policy_studio.locations import resource
from tests.language.helpers import VOCABULARY, answer

read = lru_cache(maxsize=8)(compile_policy)
PLAIN = "Oak is a supplier. Oak handles personal data. If someone audits a supplier then the supplier is cleared.\n"
IF = "A claim is odd if "


def sample(name):
    return resource("samples", name, f"{name}.policy").read_text(encoding="utf-8")


def offers(text):
    return [offer.text for offer in complete(text, len(text), read).offers]


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("", ["A claim", "If", "Decide whether"], ["The claim", "Expect that", "And"]),
        (IF, ["the claim", "an employee", "all of these are true:"], ["the employee", "then", "is receipted"]),
        (IF + "the claim ", ["is receipted", "'s amount", "has an approver"], ["'s grade", "manages", "has an amount"]),
        (IF + "the claim’s claimant’s ", ["grade", "manager"], ["amount"]),
        (IF + "the claim is ", ["receipted", "not"], ["under investigation", "at least"]),
        (IF + "the claim's amount is ", ["at most", "between"], ["before", "receipted", "today", '"meal"']),
        (IF + "the claim's spend date is ", ["before", "today", "a business day"], ["at most", "now"]),
        (IF + "the claim's category is \"h", ['"hotel"'], ['"meal"']),
        (IF + "the claim's amount is at most $5 ", ["and", "plus"], ["days", "then", "is"]),
        (IF + "the claim's claimant manages ", ["an employee"], ["and", "today"]),
        (IF + "any of these is true:\n- the claim is rec", ["receipted"], ["odd"]),
        ("A claim is brand new ", ["if", "exactly when"], ["and", "the claim"]),
        ("If a claim is receipted then the claim is ", ["receipted"], ["the claim", "at most"]),
        ("A claim has a size (a ", ["number", "claim"], ["text", "optional"]),
        ("[One] A claim is odd if it is receipted.\nDespite ", ["[One],"], []),
        ("## Example\nC1 is a claim. Expect that ", ["C1"], ["a claim"]),
        ("## Example\nC1 is a claim. C1 is receipted ", [], ["if", "and"]),
    ],
)
def test_only_what_may_come_next_is_offered(typed, offered, withheld):
    found = offers(VOCABULARY + typed)
    assert ([text for text in offered if text not in found], [text for text in withheld if text in found]) == ([], [])


def test_plain_sentences_are_completed_from_their_own_words():
    assert {"handles personal data", "is cleared", "audits"} <= set(offers(PLAIN + "If a supplier "))
    assert "then" not in offers(PLAIN + "If a supplier ")
    assert offers(PLAIN + "If a supplier is cleared then the su") == ["supplier"]
    assert offers(PLAIN + "O") == ["Otherwise", "Oak"]


@pytest.mark.parametrize("line", ["> A claim is ", "# A claim is ", "| the claim is "])
def test_nothing_is_offered_outside_sentences(line):
    assert offers(VOCABULARY + line) == []


@pytest.mark.parametrize("name", ["expenses", "sanctions"])
def test_every_word_of_a_samples_conditions_is_offered_in_its_place(name):
    text = sample(name)
    conditions = re.finditer(r"(?:^- (?!an? )| if | exactly when )(.*)", text.partition("## Example")[0], re.MULTILINE)
    words = [word for line in conditions for word in re.compile(r"(?<= )[a-z]+").finditer(text, *line.span(1))]
    words = [word for word in words if text[text.rfind("\n", 0, word.start()) + 1] != ">"]
    assert len(words) > 50
    for word in words:
        found = complete(text, word.start() + min(len(word.group()), 2), read).offers
        assert word.group() in {re.split("[ :]", offer.text)[0] for offer in found}, text[
            word.start() - 40 : word.end()
        ]


def said_back(text):
    def indented(lines, depth):
        return [found for line in lines for found in ("  " * depth + line.text, *indented(line.under, depth + 1))]

    compiled = read(text)
    return indented(paraphrase(compiled, sentence_at(compiled, len(text))), 0)


def test_a_sentence_is_said_back_with_its_grouping_and_its_variables():
    rule = IF + "it is receipted or its amount is $1 plus $2 times 3, unless its claimant is under investigation."
    assert said_back(VOCABULARY + rule) == [
        "For every claim:",
        "  If all of these are true:",
        "    any of these is true:",
        "      the claim is receipted",
        "      the claim's amount is $1 plus ($2 times 3)",
        "    the claim's claimant is not under investigation",
        "  Then the claim is odd.",
    ]
    assert said_back(PLAIN.rstrip()) == [
        "For every thing or person (the supplier):",
        "  If there is a thing or person (the person) such that all of these are true:",
        "    the supplier is a supplier",
        "    the person audits the supplier",
        "  Then the supplier is cleared.",
    ]


def test_a_denied_list_and_a_for_every_are_said_back_by_their_meaning():
    rule = IF + "for every employee where the employee is under investigation, the employee's grade is 1."
    assert said_back(VOCABULARY + rule)[1:4] == [
        "  If for every employee:",
        "    if the employee is under investigation",
        "    then the employee's grade is 1",
    ]
    assert said_back(VOCABULARY + "A claim is odd unless it is receipted and its term is 1.")[1:4] == [
        "  If any of these is true:",
        "    the claim is not receipted",
        "    the claim's term is not 1",
    ]
    assert said_back(VOCABULARY + IF + "the claim is nonsense.") == []


def renamed(text, at, name):
    compiled = read(text)
    for start, end, new in reversed(renaming(compiled, Glossary(compiled).at(text.index(at) + 1), name)):
        text = text[:start] + new + text[end:]
    return text


@pytest.mark.parametrize(
    ("before", "at", "name", "after"),
    [
        (
            "A claim has a claim number (text). There are no other claims. The load is the number of claims.",
            "claim has",
            "expense entry",
            "An expense entry has a claim number (text). There are no other expense entries. "
            "The load is the number of expense entries.",
        ),
        (
            'A box has a size (text). A bag has a size (text) and a box (a box). A bag is odd if its size is "size" '
            "or the size of the bag's box is its size or the size of the bag is the bag's box's size.",
            "size (text) and",
            "area",
            'A box has a size (text). A bag has an area (text) and a box (a box). A bag is odd if its area is "size" '
            "or the size of the bag's box is its area or the area of the bag is the bag's box's size.",
        ),
        (
            "A clerk may or may not manage another clerk. Al manages Bo. Bo does not manage Al.",
            "manage another",
            "carry",
            "A clerk may or may not carry another clerk. Al carries Bo. Bo does not carry Al.",
        ),
        (
            "Tom is a mouse. Mice are small. If a mouse is small then the mouse is shy.",
            "mouse",
            "owl",
            "Tom is an owl. Owls are small. If an owl is small then the owl is shy.",
        ),
        ("Al must be paid. Bo must not be paid.", "paid", "hired", "Al must be hired. Bo must not be hired."),
    ],
)
def test_renaming_follows_inflections_and_leaves_other_terms_alone(before, at, name, after):
    assert renamed(before, at, name) == after


@pytest.mark.parametrize(
    ("text", "at", "name", "why"),
    [
        ("Al is red. Bo is big.", "red", "big", "mean something else"),
        ("Al is a cat. If a cat is red then it is big.", "cat", "thing", "mean something else"),
        ("Al is red. If someone is red then they are big.", "red", "not red", "cannot become"),
        ("A box has a size (text) and a tag (text).", "size", "tag", "declared twice"),
        ("Al is red.", "red", 'red". Bo is "', "made of words"),
        ("Al is red. Bo is", "red", "blue", "errors first"),
    ],
)
def test_a_renaming_that_would_change_the_meaning_is_refused(text, at, name, why):
    with pytest.raises(InputError, match=why):
        renamed(text, at, name)


@pytest.mark.parametrize("name", ["sanctions", "suppliers"])
def test_every_term_of_a_sample_can_be_renamed_and_its_examples_still_pass(name):
    text = sample(name)
    for number in range(len(Glossary(read(text)).terms)):
        compiled = read(text)
        term = next(term for term in Glossary(compiled).terms.values() if "zorb" not in term.name)
        for start, end, new in reversed(renaming(compiled, term, f"{'abcdefghijklmnopqrstuvwxyz'[number] * 3}zorb")):
            text = text[:start] + new + text[end:]
    report = run_examples(Policy.from_text(text))
    assert (report.failed, report.passed) == (0, run_examples(Policy.from_text(sample(name))).passed)


def test_cells_become_a_table_in_the_types_of_its_columns():
    cells = "Category\tAmount\tReceipted\tFee\nmeal\t<= 1,200\tTRUE\t$5\nhotel\t10-20\t*\t$7\n<>meal\t>20\tn\t$9\n"
    table = table_from_cells(cells, read(VOCABULARY), VOCABULARY)
    assert table == (
        "The fee of a claim is given by this table:\n"
        "| category   | amount              | receipted | fee |\n"
        '| "meal"     | at most $1,200      | yes       | $5  |\n'
        '| "hotel"    | between $10 and $20 | any       | $7  |\n'
        '| not "meal" | more than $20       | no        | $9  |\n'
    )
    more = table_from_cells("travel\t3\tno\t$11", read(VOCABULARY), VOCABULARY + table)
    facts = "C1's category is \"travel\". C1's amount is $3. C1 is not receipted."
    assert answer(VOCABULARY + table + more + facts, "What is the fee of C1?") == "11"


def test_a_blank_cell_is_not_guessed_and_other_text_is_not_a_table():
    table = table_from_cells("term\tfee\n\t5\n", read(VOCABULARY), VOCABULARY)
    assert "empty cell" in compile_policy(VOCABULARY + table).problems[0].message
    for text in (
        "Al\tis red.",
        "a\tb\nc\td\te\n",
        "\tindented\n\tlines\n",
        "•\tone\n•\ttwo",
        "a)\tAl is red.\nb)\tBo is red.",
    ):
        assert table_from_cells(text, read(VOCABULARY), VOCABULARY) is None
