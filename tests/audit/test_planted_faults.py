"""Whatever the set reasoner gets wrong, the set checker finds it before anything is logged."""

import pytest

from policy_studio import CheckFailed, Policy
from policy_studio.actions.decide import record_run
from policy_studio.logic.answers import CONFLICT_ANSWER
from policy_studio.logic.records import KeyedSelection
from policy_studio.reasoner import model
from policy_studio.reasoner.relational import folds, judging, selecting, vector_ops, vectors
from policy_studio.reasoner.session import Session
from policy_studio.runs import record_entries
from tests.audit.support import FARES, ORDERS, fares, orders
from tests.support import checked_decisions

_ANSWERS = Session.answers


def wrong_in_the_last_row(session, kind, query):
    answers = _ANSWERS(session, kind, query)
    return [*answers[:-1], CONFLICT_ANSWER] if "T60" in session.model.facts.names[kind] else answers


def twice(add_exact):
    return lambda fold, segments, amounts: [add_exact(fold, segments, amounts) for _ in range(2)]


FAULTS = {
    "a comparison": (FARES, vector_ops, "_ORDERS", vector_ops._ORDERS | {"<=": vector_ops._ORDERS["<"]}),
    "a sum": (FARES, vector_ops, "_SUMS", vector_ops._SUMS | {"minus": vector_ops._SUMS["plus"]}),
    "a junction": (FARES, vectors, "_both", vectors._either),
    "a priority": (FARES, judging.Judging, "_winner", lambda self, live: list(self._rules)[-1]),
    "one answer of the last partition": (FARES, Session, "answers", wrong_in_the_last_row),
    "members counted twice": (ORDERS, folds._Sums, "add_exact", twice(folds._Sums.add_exact)),
    "a join that finds nothing": (ORDERS, selecting.Selector, "candidates", lambda *_: []),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_in_the_set_reasoner_is_never_logged(tmp_path, monkeypatch, name):
    text, *fault = FAULTS[name]
    data = fares(tmp_path, 60) if text == FARES else orders(tmp_path)
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 20)
    monkeypatch.setattr(*fault)
    with pytest.raises(CheckFailed, match="by the rules, and not"):
        record_run(Policy.from_text(text), tmp_path / "log", data)
    assert not (tmp_path / "log").exists()


def test_a_wrong_answer_to_a_question_is_never_logged(tmp_path, monkeypatch):
    monkeypatch.setattr(Session, "answer", lambda *_: CONFLICT_ANSWER)
    with pytest.raises(CheckFailed, match="Is O1 excessive"):
        record_run(Policy.from_text(ORDERS), tmp_path / "log", orders(tmp_path), questions=["Is O1 excessive?"])
    assert not (tmp_path / "log").exists()


def test_a_proof_cannot_cite_a_selection_that_the_set_checker_did_not_make(tmp_path, monkeypatch):
    run = Policy.from_text(ORDERS).run(orders(tmp_path))
    first, *_ = checked_decisions(run)
    monkeypatch.setattr(model, "KeyedSelection", lambda *given: KeyedSelection(*given[:3], given[3][:-1]))
    with pytest.raises(CheckFailed, match="not the one that the set checker made"):
        first.conclusion()
