"""The data, the systems and the measures of the experiment on proofs."""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from policy_studio import InputError, verify
from policy_studio.lab.proofs import corruption
from policy_studio.lab.proofs.classifiers import Classifier
from policy_studio.lab.proofs.distractors import with_distractors
from policy_studio.lab.proofs.generator import generate
from policy_studio.lab.proofs.measures import score
from policy_studio.lab.proofs.questions import LabelledQuestion, from_files, read_questions
from policy_studio.lab.proofs.reasoning import answer_from, answers_within, prove
from policy_studio.lab.report.blocks import figure
from tests.support import SHARED, needs_shared

THEORY = ("Bob is big.", "Anne is red.", "Big people are kind.", "Kind people are not cold.", "Red people are nice.")
COLD = LabelledQuestion(THEORY, "Bob is cold.", "False", 2)
NICE = LabelledQuestion(THEORY, "Bob is nice.", "Unknown")
CLOSED = LabelledQuestion(
    ("Bob is big.", "If someone is not red then they are kind."), "Bob is kind.", "True", closed_world=True
)


class TestGenerator:
    def test_it_is_balanced_seeded_and_shares_no_theory(self):
        data = generate(180, 90)
        assert data == generate(180, 90)
        cells = Counter((question.label, question.depth) for question in data.train)
        assert (len(cells), set(cells.values()), len(data.test)) == (18, {10}, 90)
        assert len({frozenset(question.theory) for question in (*data.train, *data.test)}) == 270

    def test_a_not_in_the_question_does_not_give_the_label_away(self):
        negative = Counter(question.label for question in generate(900, 0).train if " not " in question.text)
        assert len(negative) == 3 and all(120 < count < 180 for count in negative.values())

    def test_it_loads_nothing_of_the_reasoner(self):
        code = "import sys, policy_studio.lab.proofs.generator; print(*sys.modules)"
        loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        assert "lab.proofs.generator" in loaded
        assert "policy_studio.reasoner" not in loaded and "policy_studio.language" not in loaded

    def test_the_reasoner_finds_its_labels_at_just_its_depths(self):
        for question in generate(0, 54).test:
            expected = [question.label if budget >= question.depth else "Unknown" for budget in range(6)]
            assert answers_within(question, range(6)) == expected, question


class TestFiles:
    def test_training_leaves_out_a_tested_theory_in_any_order(self, theories):
        test = theories("test.jsonl", ("Bob is big. Anne is red.", ("Bob is big.", "True")))
        train = theories(
            "train.jsonl",
            ("Anne is red.  Bob is big.", ("Anne is red.", "True"), ("Bob is red.", "Unknown")),
            ("Gary is big.", ("Gary is big.", "True"), ("Gary is red.", "Unknown")),
        )
        data = from_files(train, test, 360)
        assert ([question.text for question in data.train], data.shared_with_test) == (
            ["Gary is big.", "Gary is red."],
            2,
        )
        with pytest.raises(InputError, match="nothing to train on"):
            from_files(test, test, 360)
        with pytest.raises(InputError, match="two different answers"):
            from_files(test, theories("other.jsonl", ("Erin is big.", ("Erin is big.", "True"))), 360)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"theory": " "}, "line 2: “theory” must be text"),
            ({"theory": "Bob is \ud800."}, "line 2: “theory” must be text"),
            ({"world": None}, 'line 2: “world” must be one of "open", "closed"'),
            ({"questions": ["Bob is big."]}, "line 2: “questions” must be a list of objects"),
            ({"questions": [{"text": "Bob is big.", "answer": True}]}, "line 2, question 1: “answer” must be one of"),
            ({"questions": [{"answer": "True"}]}, "line 2, question 1: “text” must be text"),
            ({"questions": [{"text": "Bob is big.", "answer": "True", "depth": "1"}]}, "“depth” must be a whole"),
            ({"questions": []}, "has no questions"),
        ],
    )
    def test_a_bad_member_is_named_with_its_line(self, tmp_path, change, message):
        good = {"theory": "Bob is big.", "world": "open", "questions": [{"text": "Bob is big.", "answer": "True"}]}
        (path := tmp_path / "t.jsonl").write_text("\r\n" + json.dumps(good | change), encoding="utf-8-sig")
        with pytest.raises(InputError, match=message):
            read_questions(path)

    def test_a_theory_is_read_with_its_world_depth_and_dispute(self, tmp_path):
        asked = {"text": "Bob is big.", "answer": "False", "depth": 3.0, "disputed": "It is stated."}
        theory = {"theory": "Bob is big.\nAnne is red.", "world": "closed", "questions": [asked]}
        (path := tmp_path / "t.jsonl").write_text(json.dumps(theory), encoding="utf-8")
        assert read_questions(path) == [
            LabelledQuestion(("Bob is big.", "Anne is red."), "Bob is big.", "False", 3, True, True)
        ]

    @pytest.mark.parametrize(("text", "message"), [("{\n}", "line 1: this is not JSON"), ("[]", "must be an object")])
    def test_other_json_is_refused(self, tmp_path, text, message):
        (path := tmp_path / "t.jsonl").write_text(text, encoding="utf-8")
        with pytest.raises(InputError, match=message):
            read_questions(path)

    @needs_shared
    def test_the_proofwriter_split(self):
        folder = SHARED / "data" / "reasoning"
        data = from_files(folder / "proofwriter-owa-d5.jsonl", folder / "proofwriter-balanced.jsonl", 360)
        assert (len(data.train), len(data.test)) == (360, 171) and data.shared_with_test
        assert {question.theory for question in data.train}.isdisjoint(question.theory for question in data.test)


class TestReasoner:
    def test_a_proof_cites_what_it_needs_and_no_more(self):
        proof = prove(COLD)
        assert proof.cited == ("Bob is big.", "Big people are kind.", "Kind people are not cold.")
        assert proof.text == (
            "Bob is big. Big people are kind. So: Bob is kind. Kind people are not cold. So: Bob is not cold."
        )
        assert (proof.answer, answer_from(proof.cited, COLD), answer_from(proof.cited[1:], COLD)) == (
            "False",
            "False",
            "Unknown",
        )

    def test_citing_nothing_gives_unknown(self):
        assert (prove(NICE).cited, answer_from((), NICE), answer_from((), COLD)) == ((), "Unknown", "Unknown")

    def test_the_world_may_be_closed(self):
        assert (prove(CLOSED).answer, prove(replace(CLOSED, closed_world=False)).answer) == ("True", "Unknown")

    @pytest.mark.parametrize(
        "question", [replace(COLD, theory=("That guy Bob sure is usually nice.",)), replace(COLD, text="Who, me?")]
    )
    def test_what_cannot_be_read_is_refused(self, question):
        assert (prove(question).answer, answers_within(question, [0, 1])) == ("Refused", ["Refused"] * 2)


def test_retrieval_takes_the_four_nearest_sentences():
    classifier = Classifier([" ".join(THEORY)] * 2, [COLD, NICE])
    assert classifier.retrieve(replace(COLD, text="Anne is red."))[0] == "Anne is red."
    assert "Kind people are not cold." not in (nearest := classifier.retrieve(replace(COLD, text="Anne is big red.")))
    assert len(nearest) == 4


def test_distractors_lengthen_a_theory_and_keep_its_answer():
    questions = [CLOSED, *generate(0, 18).test]
    lengthened = with_distractors(questions, 40)
    assert lengthened == with_distractors(questions, 40)
    for before, after in zip(questions, lengthened, strict=True):
        assert len(set(after.theory) - set(before.theory)) == 40
        assert answers_within(after, [None]) == [before.label]


class TestCorruption:
    def test_a_flipped_proof_fails_at_the_step_that_lies(self):
        clean = prove(COLD)
        forged = corruption.flipped(clean)
        assert forged.answer == "True" and forged.text.endswith("Kind people are not cold. So: Bob is cold.")
        assert verify(forged.certificate).bad_step == len(clean.certificate["steps"])
        assert verify(clean.certificate).valid

    def test_an_unknown_is_not_flipped(self):
        assert corruption.flipped(proof := prove(NICE)) == proof

    def test_a_randomised_proof_keeps_its_question_and_takes_the_steps_of_another(self):
        cold, nice, refused = prove(COLD), prove(NICE), prove(replace(COLD, text="Who, me?"))
        first, second, third = corruption.randomised([cold, nice, refused])
        assert (first.text, second.text, third) == (nice.text, cold.text, refused)
        assert (first.certificate["question"], first.certificate["answer"]) == ("Bob is cold.", "Unknown")
        assert not verify(first.certificate).valid and not verify(second.certificate).valid


def test_scores_of_a_worked_example():
    labels = [("True", 0), ("True", 1), ("False", 1), ("Unknown", None)]
    questions = [LabelledQuestion((), "", label, depth) for label, depth in labels]
    answers = ["True", "Unknown", "True", "Refused"]
    found = score(questions, answers, ["True", "Unknown", "Unknown", "Refused"], 0.008)
    assert (found.accuracy, found.accuracy_by_depth, found.wrong_true_or_false) == (0.25, {0: 1, 1: 0}, 1)
    assert (found.macro_f1, found.cpu_ms_a_query) == pytest.approx((0.5 / 3, 2))
    assert (found.verifiable, found.verifiable_true_or_false, found.verifiable_unknown) == (0.5, 0.5, 1)
    assert found.correct_and_verifiable == 0.25
    assert score(questions, answers, None, 0).verifiable is None


def test_nearly_all_is_never_shown_as_all():
    assert list(map(figure, [1, 0.99996, 0.0002, 0.5, None])) == ["1.000", "0.99996", "0.0002", "0.500", "–"]
