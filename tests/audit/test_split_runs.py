"""A run splits with several kinds, lists of days, duties, facts in its policy and outcomes that have no variable."""

import pytest

from policy_studio import Policy, verify
from policy_studio.actions.compare import compare
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.analysis.equivalence import Equivalence
from policy_studio.audit.payloads import loads
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.reasoner.relational import partitioning
from policy_studio.runs import partition
from policy_studio.runs.compare import on_log
from policy_studio.runs.verify.replay import replay
from policy_studio.workers.executors import THIS_PROCESS
from tests.audit.support import CLAIMS, claims, meddle, position_of, query, rewrite, sign_again
from tests.audit.test_workings import change
from tests.support import command

# Twenty claims have two decisions each. Then come these.
LIMIT, NAMED, VOUCHER, REGION = 41, 42, 43, 46
DAYS = "kind = 'record' AND json_extract(payload, '$[1]') = 'list of days'"


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(partition, "PARTITION_ROWS", 9)
    monkeypatch.setattr(partitioning, "FEWEST_ROWS", 20)


def decided(folder, text=CLAIMS):
    record_run(Policy.from_text(text), folder / "log", claims(folder, 20))
    return folder / "log"


@pytest.fixture
def log(tmp_path):
    log = decided(tmp_path)
    assert not query(log, "SELECT 1 FROM leaves WHERE kind = 'steps'")
    return log


def entry(log, number):
    return loads(query(log, "SELECT payload FROM leaves WHERE decision = ?", number)[0][0].encode())


def test_it_gives_the_decisions_and_reasons_of_a_whole_run(tmp_path, monkeypatch):
    data, policy, written = claims(tmp_path, 20), tmp_path / "claims.policy", []
    policy.write_text(CLAIMS)
    for name, fewest in (("worked", 0), ("stepwise", 10**6)):
        monkeypatch.setattr(partitioning, "FEWEST_ROWS", fewest)
        out, log = tmp_path / f"{name}.csv", tmp_path / name
        assert command("decide", policy, "--data", data, "--log", log, "--out", out).status == 0
        assert verify_log(log).problems == ()
        assert (replay(log).replayed, replay(log, [LIMIT, 2, REGION]).replayed) == (47, 3)
        assert bool(query(log, "SELECT 1 FROM leaves WHERE kind = 'steps'")) == bool(fewest)
        written.append((out.read_bytes(), [entry(log, n)[4:6] + entry(log, n)[7:] for n in range(1, 48)]))
    assert written[0] == written[1]
    assert {"True", "False", "Unknown", "Conflict", "2026-12-29"} < {answer for _, answer, *_ in written[0][1]}


def test_two_versions_are_compared_by_pages_as_they_are_whole(tmp_path, monkeypatch):
    old = CLAIMS + "Decide whether C5 may be paid."
    new = old.replace("is $6", "is $3").replace("2 business", "3 business").replace("3%", "6%")
    new = new.replace("Otherwise a claim may", "C4 must not be paid.\nOtherwise a claim may")
    log, data, pieces = decided(tmp_path, old), tmp_path / "claims", []

    class Noting:
        def map(self, function, given):
            return (pieces.append(function.__name__) or function(piece) for piece in given)

    def changes(executor):
        found = (compare(old, new, executor=executor, **it) for it in ({"data": data}, {"log": log}))
        return [(it.compared, it.changed) for it in found]

    monkeypatch.setattr(Equivalence, "find", lambda *_: ([], []))
    by_pages = changes(Noting())
    assert set(pieces) == {"compare_partition"}
    monkeypatch.setattr(partitioning, "FEWEST_ROWS", 10**6)
    monkeypatch.setattr(on_log, "split_alike", lambda *plans: False)
    assert by_pages == changes(THIS_PROCESS)
    for compared, changed in by_pages:
        assert compared == 48
        assert {"What is the limit?", "May C4 be paid?", "Is North dear?"} < {change.question for change in changed}


def test_a_report_holds_the_records_that_it_uses_and_no_others(log):
    shown = []
    for item in logged_decisions(log, [1, 2, LIMIT, NAMED, VOUCHER + 1, REGION]):
        assert verify(item.certificate).problems == ()
        assert check_receipt(item.certificate, item.receipt).problems == ()
        shown.append([record["name"] for record in item.certificate["evidence"]["records"]])
    assert shown == [["C1"], ["C1", "bank holiday"], [], ["C4"], ["C4"], []]


def test_an_erasure_takes_the_decisions_that_name_or_read_the_record(log):
    assert log_changes.erase(log, "C4", "Asked", kind="claim").decisions == (7, 8, NAMED)
    assert log_changes.erase(log, "North", "Asked").decisions == (REGION,)
    assert log_changes.erase(log, "bank holiday", "Asked").decisions == (2, 4, 6, *range(10, 41, 2))
    assert (verify_log(log).problems, replay(log).replayed) == ((), 24)
    assert all(verify(item.certificate).valid for item in logged_decisions(log, [1, LIMIT, VOUCHER + 1]))


def test_the_log_is_searched_by_evidence(log):
    def ids(name):
        return [row["id"] for row in command("log", "list", log, "--evidence", name, "--json").json["decisions"]]

    assert ids("C4") == [7, 8, NAMED, VOUCHER + 1]
    assert ids("bank holiday") == list(range(2, 41, 2))


FORGERIES = {
    "a dropped holiday": (DAYS, change(6, "facts", to=lambda days: days[:1]), "its lines give the answer"),
    "a hidden list of days": (DAYS, change(1, to="region"), "it needs a list of days"),
    "a duty without its conflict": ("decision = 9", change(5, to="True"), "the answer Conflict, not True"),
    "a fact of the policy ignored": ("decision = 5", change(5, to="True"), "the answer Unknown, not True"),
    "a changed constant": (f"decision = {LIMIT}", change(5, to="7"), "the answer 6, not 7"),
    "a record left uncited": ("decision = 1", change(6, 0, to=None), "Decision 1: its proof is not valid. It cites no"),
    "a named record left uncited": (f"decision = {NAMED}", change(6, 0, to=None), "It cites no record"),
    "another record for a named one": (f"decision = {NAMED}", change(6, 0, to=lambda at: at + 2), "do not mean"),
    "a record that nothing names": (f"decision = {REGION}", change(4, to="Is West dear?"), "It cites no record"),
    "a record's answer for another's": (f"decision = {REGION + 1}", change(5, to="True"), "Unknown, not True"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_key_holders_forgery_is_found(log, name):
    condition, forge, finding = FORGERIES[name]
    rewrite(log, condition, forge)
    assert finding in " ".join(verify_log(log).problems)


def test_a_list_of_days_is_read_however_its_json_is_spelt(log):
    respelt = "replace(payload, '\"list of days\"', ' \"list of d\\u0061ys\"')"
    meddle(log, f"UPDATE leaves SET payload = {respelt} WHERE {DAYS}")
    sign_again(log)
    assert verify_log(log).problems == ()


def test_a_record_of_another_kind_is_no_stand_in(log):
    voucher = position_of(log, "kind = 'record' AND payload LIKE '%\"voucher\",\"C4\"%'")
    rewrite(log, "decision = 7", change(6, 0, to=voucher))
    assert "Decision 7: its proof is not valid. The question" in " ".join(verify_log(log).problems)


@pytest.mark.parametrize("fewest", [0, 10**6], ids=["workings", "steps"])
class TestHeadingsAndRepeats:
    @pytest.fixture(autouse=True)
    def either_way(self, small_pages, monkeypatch, fewest):
        monkeypatch.setattr(partitioning, "FEWEST_ROWS", fewest)

    @pytest.mark.parametrize(("number", "heading"), [(1, "deadline"), (1, "approved"), (2, ""), (LIMIT, "large")])
    def test_a_heading_must_be_that_of_the_question(self, tmp_path, number, heading):
        rewrite(log := decided(tmp_path), f"decision = {number}", change(7, to=heading))
        (problem,) = verify_log(log).problems
        assert problem.startswith(f"Decision {number}: ")
        assert "heading is not" in problem

    @pytest.mark.parametrize(("first", "again"), [(1, 3), (2, 39), (LIMIT, NAMED), (NAMED, 45), (REGION, REGION + 1)])
    def test_a_decision_cannot_stand_twice_in_place_of_another(self, tmp_path, first, again):
        copied = entry(log := decided(tmp_path), first)
        rewrite(log, f"decision = {again}", change(slice(4, None), to=copied[4:]))
        assert verify_log(log).problems == (
            f"Decision {again}: its run has already decided this outcome of this record.",
        )

    def test_a_policy_may_ask_for_one_outcome_twice(self, tmp_path):
        log = decided(tmp_path, CLAIMS + "Decide the limit.\nDecide the deadline of a claim (the late one).")
        assert (verify_log(log).problems, verify_log(log).decisions) == ((), 68)
