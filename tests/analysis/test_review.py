import csv
import random
from itertools import product

import pytest

from policy_studio import Policy
from policy_studio.actions.review import review
from policy_studio.analysis.advice import situation
from policy_studio.analysis.review.citations import Citations
from policy_studio.analysis.review.cited_proofs import CitedProofs
from policy_studio.locations import resource
from tests.properties.harness import generated
from tests.properties.naive import Naive
from tests.properties.naive_terms import CLOSED
from tests.properties.plain_policies import plain_case
from tests.support import command

EXPENSES = resource("samples") / "expenses"
CITABLE = """\
Al is tall. Al is shy.
[Art. 5(3)] Tall people are seen.
> Handbook 4(b): the quiet ones.
[Late] Shy people are late.
Despite [Late], if someone is tall and seen then they are not late.
[2.1] Round, shy people are calm.
Shy people are calm.
"""


def table(tmp_path, rows, headings=("question", "answer", "cited")):
    with (path := tmp_path / "decisions.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([headings, *rows])
    return path


def verdicts(tmp_path, text, question, answer, *citations):
    found = review(Policy.from_text(text), table(tmp_path, [(question, answer, cited) for cited in citations]))
    assert all(decision.right for decision in found.decisions)
    return [decision.valid for decision in found.decisions]


def test_any_proof_counts_and_not_only_the_one_that_is_shown(tmp_path):
    text = "Al is tall. [A] Tall people are seen. [B] Tall people are loud. [C] Loud people are seen."
    assert verdicts(tmp_path, text, "Is Al seen?", "True", "A", "B; C", "C", "B", "") == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_a_rule_that_is_overridden_proves_nothing_though_it_would_alone(tmp_path):
    text = """Al is tall. Al is shy. Al is rich. [A] Tall people are seen. [B] Despite [A], shy people are not seen.
    [C] Despite [B], rich people are seen. [D] Rich people are known. [E] Otherwise Al is not known."""
    assert verdicts(tmp_path, text, "Is Al seen?", "True", "A", "C", "A, B") == [False, True, False]
    found = review(Policy.from_text(text), table(tmp_path, [("Is Al known?", "False", "E")]))
    assert (found.right, found.valid) == (0, 0)


def test_what_shows_an_exception_to_fail_must_be_cited_but_not_the_exception(tmp_path):
    text = """Al is tall. Al is loud. [A] Tall people are seen. [B] Despite [A], shy people are not seen.
    [C] Loud people are not shy."""
    assert verdicts(tmp_path, text, "Is Al seen?", "yes", "A", "A, B", "A, C") == [False, False, True]


def test_the_closed_world_does_not_close_what_an_uncited_rule_proves(tmp_path):
    text = """Al is tall. [A] If someone is not shy then they are seen. [B] Tall people are shy.
    [C] Tall people are seen. Whatever cannot be shown is false."""
    assert verdicts(tmp_path, text, "Is Al seen?", "True", "A", "C") == [False, True]


def test_a_presumption_that_an_uncited_rule_rebuts_is_no_reason(tmp_path):
    text = """Al is tall. [P] Unless shown otherwise, tall people are not shy. [B] Tall people are shy.
    [A] If someone is not shy then they are seen. [C] Tall people are loud. [D] Loud people are seen.
    [F] If someone is not shy then they are not seen. [G] Tall people are seen."""
    assert verdicts(tmp_path, text, "Is Al seen?", "True", "P, A", "P, F, C, D") == [False, True]


def test_a_premise_in_conflict_is_no_reason_and_a_conflict_needs_both_sides(tmp_path):
    text = """Al is tall. [A] Tall people are shy. [B] Tall people are not shy. [C] Shy people are seen.
    [D] Tall people are seen."""
    assert verdicts(tmp_path, text, "Is Al seen?", "True", "A, C", "D") == [False, True]
    assert verdicts(tmp_path, text, "Is Al shy?", "Conflict", "A", "A, B") == [False, True]


def provable(naive, cited):
    """The outcomes that cited rules derive, step by step, each of which the whole policy agrees with."""
    found = set()

    def shown(condition, bound, side):
        if condition[0] == "not":
            return shown(condition[1], bound, not side)
        if condition[0] == "count":
            count = sum(shown(part, bound, side) for part in condition[2])
            return count >= condition[1] if side else count > len(condition[2]) - condition[1]
        return (naive.atom(condition, bound), side) in found

    def all_fail(cell, opposes):
        return all(shown(rule.condition, bound, False) for rule, bound, _ in naive.instances(cell) if opposes(rule))

    def derived(cell, side):
        applying = (
            rule
            for rule, bound, _ in naive.instances(cell)
            if rule.outcome == side and rule.sentence in cited and shown(rule.condition, bound, True)
        )
        return (
            side in naive.stated(cell)
            or any(
                all_fail(cell, lambda r, rule=rule: r in naive.above(rule) and r.outcome != side) for rule in applying
            )
            or (not side and CLOSED in naive.known(cell) and all_fail(cell, lambda rule: rule.outcome))
        )

    outcomes = [(cell, side) for key in naive.case.predicates for cell in naive.atoms(key) for side in (True, False)]
    true = [(cell, side) for cell, side in outcomes if naive.known(cell) & ({True} if side else {False, CLOSED})]
    while new := {outcome for outcome in true if outcome not in found and derived(*outcome)}:
        found |= new
    return found


def test_validity_agrees_with_a_naive_search_for_proofs(monkeypatch):
    monkeypatch.setattr(situation, "_SMALL", 0)  # so that records are narrowed, as with much data
    seen = set()
    for seed, case, policy in generated(plain_case, 20):
        naive, rng, run = Naive(case), random.Random(seed), policy.run()
        presumed = [rule.predicate for rule in case.rules if rule.mode == "presumption"]
        if (
            "must pay" in case.predicates
            or len(presumed) > len(set(presumed))
            or any(key in needs for key, needs in naive.needs.items())
        ):
            continue
        proofs, rules = CitedProofs(run.session), policy.read.book.rules
        theirs = sorted({rule.sentence for rule in case.rules})
        ours = dict(zip(sorted({rule.sentence for rule in rules}), theirs, strict=True))
        for share in (0.4, 0.7):
            cited = {sentence for sentence in theirs if rng.random() < share}
            numbers = frozenset(rule.number for rule in rules if ours[rule.sentence] in cited)
            found = provable(naive, cited)
            for text, (form, term, *_) in case.questions.items():
                if form == "whether" and (answer := naive.answer((form, term))) in ("True", "False"):
                    outcome = (
                        naive.atom(term[1] if term[0] == "not" else term, {}),
                        (answer == "True") != (term[0] == "not"),
                    )
                    assert run.ask(text).answer == answer
                    uncited = proofs.uncited(policy.read.question(text).query, numbers)
                    assert (not uncited) == (outcome in found), (seed, text, cited)
                    assert not proofs.uncited(policy.read.question(text).query, numbers | uncited)
                    seen.add(not uncited)
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("cited", "lines", "unrecognised"),
    [
        ("[Late]", [4], ()),
        ("late; art 5(3)", [2, 4], ()),
        ("[Late], [2.1] and [Art. 5(3)]", [2, 4, 6], ()),
        ("Section 2.1 and the Late rule", [4, 6], ()),
        ("Refused under Late.", [4], ("Refused under",)),
        ("because Al is late today", [], ("because Al is late today",)),
        ("Handbook 4(b)", [4], ()),
        ("line 2", [2], ()),
        ("Lines 2, 4 and 6-7", [2, 4, 6, 7], ()),
        ("L2; my.policy:7", [2, 7], ()),
        ("2,7", [2, 7], ()),
        ("2, 2.1", [2, 6], ()),
        ("it costs $1,002", [], ("it costs $1,002",)),
        ("line 99", [], ("line 99",)),
        ("triple1 rule1 rule5", [2, 7], ()),
        ('["Late", "line 7"]', [4, 7], ()),
        ("“Shy people are calm.”", [7], ()),
        ("round, shy people are calm", [6], ()),
        ("Tall, shy people are calm.", [], ("Tall, shy people are calm",)),
        ("Shy people are calm and rich.", [], ("Shy people are calm and rich",)),
        ("Al is tall. Tall people are seen. Shy people are calm.", [2, 7], ()),
        ("Tall people are seen, Shy people are calm", [2, 7], ()),
        ("Despite [Late], if someone is tall and seen then they are not late.", [5], ()),
        ("If someone is tall and seen then they are not late", [5], ()),
        ("If someone is tall…", [5], ()),
        ("Despite [Late], nobody is late.", [], ("Despite", "nobody is late")),
        ("[Lost]", [], ("Lost",)),
        ("n/a", [], ()),
    ],
)
def test_citations_as_they_are_written(cited, lines, unrecognised):
    book = Policy.from_text(CITABLE).read.book
    found = Citations(book).read(cited)
    assert (sorted({book.rules[number - 1].origin.line for number in found.rules}), found.unrecognised) == (
        lines,
        unrecognised,
    )


def test_a_number_is_a_label_where_labels_are_numbers():
    book = Policy.from_text("[2] Tall people are seen.\n[7] Shy people are calm.").read.book
    assert [Citations(book).read(text).rules for text in ("2", "rule 7", "1", "line 2")] == [{1}, {2}, set(), {2}]


def test_a_line_of_a_table_cites_that_row_alone():
    book = Policy.load(EXPENSES / "expenses.policy").read.book
    rows = [rule for rule in book.rules if rule.row_line]
    citations = Citations(book)
    assert citations.read(f"line {rows[1].row_line}").rules == {rows[1].number}
    for whole in (f"line {rows[0].origin.line}", "The hotel limit of an employee is given by this table:"):
        assert citations.read(whole).rules == {rule.number for rule in rows}


def test_the_two_rates_are_reported_apart(tmp_path):
    rows = [
        ("Is C11 payable?", "No", "Hold"),
        ("Is C11 payable?", "false", "[Late]"),
        ("Is C2 payable?", "True", "Standard"),
        ("What is the excess of C2?", "$0.30", "2.1, 2.2"),
        ("Is C10 payable?", "Unknown", ""),
        ("Is C99 payable?", "True", "Standard"),
        ("Is C1 payable?", "perhaps", "Standard"),
    ]
    arguments = ("review", EXPENSES / "expenses.policy", table(tmp_path, rows), "--data", EXPENSES / "data")
    result = command(*arguments, "--json", "--out", tmp_path / "out.csv")
    counts = [result.json[key] for key in ("reviewed", "right_answers", "valid_reasons", "not_reviewed")]
    assert (result.status, counts) == (1, [5, 4, 3, 2])
    assert [(row["right"], row["valid"]) for row in result.json["decisions"]] == [
        *((True, True), (True, False), (False, False), (True, True), (True, True), (None, None), (None, None))
    ]
    assert "also needs [Hold]" in result.json["decisions"][1]["comment"]
    assert len((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()) == 8
    text = command(*arguments).out
    assert "Right answers: 4 of 5 (80%).\nValid reasons: 3 of 5 (60%)." in text
    assert "Row 7: not reviewed." in text


def test_without_citations_only_answers_are_judged(tmp_path):
    (policy := tmp_path / "p.policy").write_text(CITABLE)
    rows = [("Who is tall?", "Al"), ("Al is seen.", "TRUE")]
    result = command("review", policy, table(tmp_path, rows, ("Question", "Answer")), "--json")
    assert (result.status, result.json["right_answer_rate"], result.json["valid_reason_rate"]) == (0, 1, None)


def test_each_row_may_have_its_own_date(tmp_path):
    text = "A bill has a due date (a date). B1's due date is 2026-03-15.\n"
    text += "[Due] A bill is overdue exactly when the bill's due date is before today."
    rows = [
        ("Is B1 overdue?", answer, "Due", day) for answer, day in product(["yes"], ["14/03/2026", "01/04/2026", ""])
    ]
    found = review(
        Policy.from_text(text), table(tmp_path, rows, ("question", "answer", "cited", "as of")), None, "2026-03-16"
    )
    assert [decision.right for decision in found.decisions] == [False, True, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "is empty"), ("a,b\n1,2\n", "needs a row of headings"), ("question,answer,answer\n", "two columns")],
)
def test_an_unusable_file_is_refused(tmp_path, content, message):
    (path := tmp_path / "decisions.csv").write_text(content)
    result = command("review", EXPENSES / "expenses.policy", path)
    assert (result.status, message in result.err) == (2, True)


def test_the_review_is_never_written_over_its_decisions(tmp_path):
    path = table(tmp_path, [])
    assert "one of the inputs" in command("review", EXPENSES / "expenses.policy", path, "--out", path).err
