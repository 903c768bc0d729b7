import json
import pickle
import subprocess
import sys
from datetime import date

import pytest

from policy_studio import InputError, Policy, PolicyError, verify
from policy_studio.locations import resource

CHAIN = "Al is tall. Tall people are seen. Seen people are known. Known people are famous."
EXPENSES = resource("samples", "expenses")


def test_the_main_calls():
    decision = Policy.from_text(CHAIN).ask("Is Al famous?", data=None, as_of=None, max_depth=None)
    assert (str(decision.answer), decision.depth, decision.missing) == ("True", 3, [])
    certificate = decision.certificate()
    assert json.loads(json.dumps(certificate)) == certificate
    assert verify(certificate).valid and verify(json.dumps(certificate)).valid
    assert (certificate["policy"]["text"], certificate["question"], certificate["answer"]) == (
        CHAIN,
        "Is Al famous?",
        "True",
    )


def test_changing_a_certificate_changes_no_later_one():
    decision = Policy.from_text(CHAIN).ask("Is Al famous?")
    first = decision.certificate()
    untouched = json.dumps(first)
    first["policy"]["rules"].clear()
    first["steps"][0]["statement"].append("x")
    first["conclusion"]["query"].clear()
    assert not verify(first).valid
    assert json.dumps(decision.certificate()) == untouched


@pytest.mark.parametrize("junk", [None, 5, [], {}, "", "{", {"format": "1"}, {"format": 2}, b"\xff"])
def test_what_is_no_certificate_is_invalid_and_raises_nothing(junk):
    assert verify(junk).problems


@pytest.mark.parametrize(("budget", "expected"), [(2, "Unknown"), (3, "True")])
def test_a_depth_budget(budget, expected):
    assert Policy.from_text(CHAIN).ask("Is Al famous?", max_depth=budget).answer == expected


def test_an_answer_past_the_budget_says_so_and_has_no_certificate():
    decision = Policy.from_text(CHAIN).ask("Is Al famous?", max_depth=1)
    assert "depth budget of 1" in decision.warnings[0]
    with pytest.raises(InputError, match="no certificate"):
        decision.certificate()


def test_an_answer_is_never_taken_for_true_by_an_if():
    with pytest.raises(TypeError, match="Unknown or Conflict"):
        bool(Policy.from_text(CHAIN).ask("Is Al rich?").answer)


def test_a_policy_with_an_error_decides_nothing():
    with pytest.raises(PolicyError) as raised:
        Policy.from_text("Al is tall.\nAl is very shy.")
    (problem,) = pickle.loads(pickle.dumps(raised.value)).problems
    assert (problem.severity, problem.line, problem.column) == ("error", 2, 7)


def test_decide_gives_every_outcome_of_every_record():
    decisions = list(
        Policy.load(EXPENSES / "expenses.policy").decide(data=str(EXPENSES / "data"), as_of=date(2026, 6, 1))
    )
    assert [decision.question for decision in decisions[:2]] == ["Is C1 payable?", "What is the excess of C1?"]
    assert len(decisions) == 2 * (len((EXPENSES / "data" / "claims.csv").read_text().splitlines()) - 1)


def test_plain_outcomes_are_for_the_members_of_a_class():
    policy = Policy.from_text(
        'Decide whether a bird can fly. Pip is a bird. "O\'Neil, jr" is a bird. Al is tall. Birds can fly.'
    )
    decisions = list(policy.decide())
    assert [decision.question for decision in decisions] == ['Can "O\'Neil, jr" fly?', "Can Pip fly?"]
    assert all(verify(decision.certificate()).valid for decision in decisions)


def test_the_clock_is_recorded_only_where_it_is_read():
    text = "A pass has an end (a date). P1's end is 2000-01-01. A pass is over exactly when its end is before today."
    assert Policy.from_text(text).ask("Is P1 over?").certificate()["as_of"] > "2025"
    assert Policy.from_text(CHAIN).ask("Is Al tall?").certificate()["as_of"] is None
    with pytest.raises(InputError, match="as-of time"):
        Policy.from_text(text).ask("Is P1 over?", as_of="next week")


def test_asking_loads_neither_qt_nor_any_solver_or_report_library():
    program = (
        "import sys; from policy_studio import Policy, PolicyError, verify;"
        "verify(Policy.from_text('Al is tall.').ask('Is Al tall?').certificate());"
        "print([name for name in ('PySide6', 'z3', 'typst', 'pypdf', 'sqlite_utils', 'networkx') if name in "
        "sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_name_with_quotation_marks_is_answered_where_two_kinds_share_the_predicate(tmp_path):
    policy = Policy.from_text("A pipe has a size (a number). A rod has a size (a number).")
    (table := tmp_path / "pipes.csv").write_text('pipe,size\n"Main ""north"" 1",3\n')
    decision = policy.ask('What is the size of "Main ""north"" 1"?', data=table)
    assert str(decision.answer) == "3"
    assert verify(decision.certificate()).valid
