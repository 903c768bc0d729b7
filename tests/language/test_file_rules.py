import logging

import lark
import pytest

from policy_studio import InputError, Policy
from policy_studio.language.compiler import compile_policy
from policy_studio.language.syntax.grammar import generate
from policy_studio.language.syntax.parser import read_tables
from tests.language.helpers import VOCABULARY, answer, only_problem, problems

RULE = """A claim is fine exactly when all of these are true:
- the claim's category is "meal"
- any of these is true:
  - the claim is receipted
  - the claim's amount is at most $25.
"""
CASE = "C1 is a claim. C1's category is \"meal\". C1's amount is $20.\n"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace('"meal"', "“meal”").replace("'", "’"),
        lambda text: text.replace("- ", "•\t"),
        lambda text: text.replace("- ", "* "),
        lambda text: text.replace("- ", "– "),
        lambda text: text.replace(" is ", "\u00a0is\u00a0"),
        lambda text: text.replace("  - ", "\t- "),
        lambda text: text.replace('"meal"\n-', '"meal";\n> a note may stand anywhere\n-'),
        lambda text: text.replace("A claim is fine exactly when", "a CLAIM is fine\nExactly When"),
    ],
)
def test_text_as_word_and_windows_leave_it(saved):
    assert answer(saved(VOCABULARY + RULE + CASE), "Is C1 fine?") == "True"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_that_say_what_they_are(tmp_path, encoding):
    (path := tmp_path / "p.policy").write_text("Zoë is here.", encoding=encoding)
    assert Policy.load(path).ask("Is Zoë here?").answer == "True"


def test_an_accent_is_one_letter_however_it_is_typed():
    assert answer("Zoe\u0308 is here.", "Is Zoë here?") == "True"


def test_a_file_that_is_no_text_is_refused(tmp_path):
    (path := tmp_path / "p.policy").write_bytes(b"PK\x03\x04 a Word document")
    with pytest.raises(InputError, match="not a text file"):
        Policy.load(path)


def test_a_note_directly_above_a_rule_is_its_citation():
    text = "> Act, s. 3\n> second line\n[Tall] Tall people are seen.\n\n> not a citation\n\nSeen people are known.\n"
    first, second = compile_policy(text).book.rules
    assert (first.origin.label, first.origin.citation, first.origin.line) == ("Tall", "Act, s. 3 second line", 3)
    assert second.origin.citation == ""


def test_a_full_stop_in_a_label_a_number_or_quotes_ends_nothing():
    text = VOCABULARY + "[Art. 5.1] A claim is fine if its amount is $1.50. " + 'The amount of "A. B." is $1.5.'
    assert answer(text, 'Is "A. B." fine?') == "True"


def test_an_examples_facts_hold_only_there():
    text = "Tall people are seen.\n## Example: one\nOlga is tall.\nExpect that Olga is seen.\n## More\nPiet is tall."
    assert answer(text, "Which people are seen?") == '["Piet"]'


@pytest.mark.parametrize(
    ("text", "words", "advice"),
    [
        ("Olga is tall\n\nPiet is calm.", "tall", "full stop"),
        ("Olga is tall\n# Heading\nPiet is calm.", "tall", "full stop"),
        ("[A] Olga is tall.\n[a] Piet is calm.", "[a]", "already used at line 1"),
        ("Expect that Olga is tall.", "Expect that", "belongs in an example"),
        ("## Example\nTall people are seen.\nExpect that Olga is seen.", "Tall people are seen.", "Only facts"),
        ("Olga is tall.\n| a | b |", "| a | b |", "needs a sentence above it"),
        ("Olga is ta\u00adll.", "\u00ad", "invisible character U+00AD"),
        ("Olga is tall. .", ".", "no sentence here"),
        (
            VOCABULARY
            + "A claim is fine if all of these are true:\n- the claim is receipted.\n- the claim has a stamp.",
            "the claim has a stamp.",
            "Only the last bullet",
        ),
        (VOCABULARY + "A claim is fine if any of these is true:.", "any of these is true:", "no bullets"),
        (
            VOCABULARY + "A claim is fine if the claim is receipted\n- the claim has a stamp.",
            "the claim has a stamp",
            "need an opening",
        ),
        (
            VOCABULARY + "A claim is fine if at least 3 of these are true:\n- the claim is receipted.",
            "at least 3 of these are true:",
            "1 bullet",
        ),
    ],
)
def test_refusal(text, words, advice):
    pointed, message = only_problem(text)
    assert (pointed, advice in message) == (words, True), message


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("x" * 5_000_001, "5,000,000 characters"),
        ("Olga is " + "tall " * 1_000 + ".", "1,000 words"),
        (VOCABULARY + "The fee is " + "(" * 200 + "$1" + ")" * 200 + ".", "nest at most"),
        (VOCABULARY + "The fee is $" + "9" * 101 + ".", "100 digits"),
        (
            VOCABULARY
            + "A claim is fine if "
            + "".join(f"all of these are true:\n{' ' * n}- " for n in range(40))
            + "it is receipted.",
            "nest at most",
        ),
    ],
    ids=["characters", "words", "parentheses", "digits", "bullets"],
)
def test_limits(text, advice):
    assert advice in problems(text)[0].message


def test_highlighting_comes_from_the_parse():
    text = VOCABULARY + "[Big] A claim is big if the claim's amount is more than $25."
    spans = [
        (text[start:end], role)
        for start, end, role in sorted(compile_policy(text).source.spans)
        if start >= len(VOCABULARY)
    ]
    assert spans[:4] == [("[Big]", "label"), ("A claim", "variable"), ("is", "keyword"), ("big", "term")]
    assert spans[-2:] == [("more than", "keyword"), ("$25", "literal")]


@pytest.mark.parametrize(("dialect", "meant"), [("plain", set()), ("typed", {"JOIN"})])
def test_the_grammar_hides_no_reading_in_a_conflict(dialect, meant, caplog):
    """Lark would settle a shift/reduce conflict silently. Only an inline `where` is meant to have one."""
    with caplog.at_level(logging.DEBUG, lark.logger.name):
        generate.parser_of(dialect)
    conflicts = {record.args[0] for record in caplog.records if record.msg.startswith("Shift/Reduce")}
    assert conflicts == meant


@pytest.mark.parametrize("dialect", generate.STARTS)
def test_the_parse_tables_are_those_of_the_grammar(dialect):
    stale = read_tables(dialect) != generate.tables_text(dialect)
    assert not stale, "run: python -m policy_studio.language.syntax.grammar.generate"


def test_a_plain_reference_is_coloured_as_a_variable_and_an_individual_as_a_name():
    text = "The cat is red. If a supplier sees the cat then the supplier is red."
    roles = {text[start:end]: role for start, end, role in compile_policy(text).source.spans}
    assert (roles["the supplier"], roles["the cat"]) == ("variable", "name")
