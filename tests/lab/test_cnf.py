"""Formulas, samples, labels and the network."""

import signal
from collections import Counter
from itertools import product

import pytest

from policy_studio.lab.cnf import experiment, labels, samples
from policy_studio.lab.cnf.formulas import CLAUSES, FORMULAS, Sequent, entails_by_table
from policy_studio.lab.metering import Meter

A, B, NOT_A = (("a",),), (("b",),), (("¬a",),)
A_IMPLIES_B = (("¬a", "b"),)


def test_there_are_20_clauses_and_420_formulas():
    assert (len(set(CLAUSES)), len(set(FORMULAS))) == (20, 420)


@pytest.mark.parametrize("decides", [entails_by_table, labels.entails_by_solver])
@pytest.mark.parametrize(
    ("axioms", "conjecture", "follows"),
    [
        ((A, A_IMPLIES_B), B, True),
        ((B, A_IMPLIES_B), A, False),
        ((A, NOT_A), B, True),
        ((B,), (("a", "¬a"),), True),
        (((("a", "b"),),), A, False),
        (((("a",), ("b",)),), A, True),
    ],
)
def test_known_entailments(decides, axioms, conjecture, follows):
    assert decides(Sequent(axioms, conjecture)) is follows


def test_the_solver_and_the_table_count_the_same_theorems():
    assert labels.theorem_counts() == [
        labels.TheoremCount(1, 176_400, 52_368, 52_368),
        labels.TheoremCount(2, 74_088_000, 42_838_656, 42_838_656),
    ]


def test_counting_case_by_case_gives_what_counting_by_classes_does():
    assert sum(entails_by_table(Sequent((axiom,), goal)) for axiom, goal in product(FORMULAS, repeat=2)) == 52_368


def test_samples_are_distinct_and_balanced_for_each_number_of_axioms():
    train, test = samples.train_and_test(1_000)
    assert (len(train), len(test), len({*train, *test})) == (800, 200, 1_000)
    counts = Counter((len(case.axioms), entails_by_table(case)) for case in train + test)
    assert counts == {(1, True): 228, (1, False): 228, (2, True): 272, (2, False): 272}


def test_unseen_cases_are_balanced_and_lie_outside_what_is_learned():
    known = set(FORMULAS)
    for cases in samples.unseen(40).values():
        assert (len(cases), sum(map(entails_by_table, cases))) == (40, 20)
        assert all(len(case.axioms) > 2 or known.isdisjoint([*case.axioms, case.conjecture]) for case in cases)


def test_the_table_does_not_confirm_a_faulty_solver(monkeypatch):
    cases = samples.unseen(10)["three axioms"]
    assert labels.label(cases, Meter())[1].confirmed_by_table == 10
    monkeypatch.setattr(labels, "entails", lambda axioms, conjecture: True)
    assert labels.label(cases, Meter())[1].confirmed_by_table == 5


def test_ctrl_c_in_a_destructor_of_the_solver_is_not_lost(monkeypatch):
    class Solver:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(labels, "entails", lambda axioms, conjecture: bool(Solver()))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            labels.entails_by_solver(Sequent((A,), A))
    finally:
        signal.signal(signal.SIGINT, before)


def test_guesses_are_scored_by_kind_of_mistake():
    cases = [Sequent((A, A_IMPLIES_B), NOT_A), Sequent((A,), B), Sequent((A,), A), Sequent((B,), B)]
    found = experiment.compare([True, True, False, True], [False, False, True, True], cases)
    assert found == experiment.NetworkScores(0.25, 2, 1, "a ⊢ b")


class TestNetwork:
    @pytest.fixture
    def network(self):
        pytest.importorskip("torch", reason="needs PyTorch, which only the extra lab-network installs")
        from policy_studio.lab.cnf import network

        return network

    @pytest.fixture
    def cases(self):
        """What follows from `a`, which is quick to learn."""
        return [Sequent((A,), goal) for goal in FORMULAS]

    def trained(self, network, cases, epochs):
        model, encoded, answers = network.Network(64), network.Encoded(cases), list(map(entails_by_table, cases))
        for _ in range(epochs):
            model.train_epoch(encoded, answers)
        return model

    def test_it_learns_what_holds_of_other_cases(self, network, cases):
        held_out = cases[::3]
        model = self.trained(network, [case for case in cases if case not in held_out], 80)
        answers = list(map(entails_by_table, held_out))
        assert 0.25 < sum(answers) / len(answers) < 0.75  # so that one answer for all scores less
        assert experiment.compare(model.guesses(network.Encoded(held_out)), answers, held_out).accuracy > 0.8

    def test_neither_training_again_nor_padding_changes_a_guess(self, network, cases):
        first, second = (self.trained(network, cases, 20) for _ in range(2))
        alone = [first.guesses(network.Encoded([case]))[0] for case in cases]
        longest = Sequent((FORMULAS[-1],) * 3, FORMULAS[-1])
        assert set(alone) == {True, False}
        assert second.guesses(network.Encoded([*cases, longest]))[:-1] == alone
