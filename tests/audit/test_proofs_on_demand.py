"""A logged decision's proof is made when it is asked for, from only the entries that it needs."""

import pytest

from policy_studio import Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.show import show_decision
from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Log, reading
from policy_studio.logic import limits
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.on_demand.logged_evidence import LoggedEvidence
from tests.audit.support import (
    EXPENSE_DATA,
    EXPENSES,
    SUPPLIER_DATA,
    SUPPLIERS,
    meddle,
    ownership_chain,
    query,
    rewrite,
    sign_again,
)
from tests.support import command, logged_decision

TOTALS = """\
A payment has a payer (text), an amount (a whole number) and a day (a whole number).
The sum of a payment is the total amount of all payments (the other) where the other's payer is the payment's payer and the other's day is at most the payment's day.
Decide the sum of a payment.
"""  # noqa: E501


def payments(folder, *rows):
    (folder / "payments.csv").write_text("\n".join(["payment,payer,amount,day", *rows]))
    record_run(Policy.from_text(TOTALS), folder / "log", folder / "payments.csv")
    return folder / "log"


def members_of(log, number):
    (selection,) = logged_decision(log, number).certificate["evidence"]["selections"]
    return selection["members"]


def test_members_are_in_the_order_of_their_rows_though_an_earlier_run_logged_some(tmp_path):
    log = payments(tmp_path, "P1,a,1,9", "P2,a,2,3", "P3,a,4,5")
    assert members_of(log, 1) == ["P1", "P2", "P3"]
    payments(tmp_path, "P1,a,8,9", "P2,a,2,3", "P3,a,4,5")
    assert members_of(log, 4) == ["P1", "P2", "P3"]


def test_showing_a_decision_reads_no_more_of_a_larger_log(tmp_path, monkeypatch):
    """The count is of SQLite's instructions, so a scan inside a query shows too."""
    open_log, work = Log.__init__, {}

    def counting(log, db, path):
        work.setdefault(path, [])
        db.conn.set_progress_handler(lambda: work[path].append(1), 10)
        open_log(log, db, path)

    logs = []
    for count in (100, 3000):
        (folder := tmp_path / str(count)).mkdir()
        logs.append(payments(folder, *(f"P{n},p{n // 2},1,1" for n in range(count))))
    monkeypatch.setattr(Log, "__init__", counting)
    for log in logs:
        assert show_decision(log, 7).problems == ()
        assert command("export", log, 7, "--out", log.with_name("report.json")).status == 0
    small, large = map(len, work.values())
    assert 0 < large < 2 * small


def test_a_decision_has_the_same_certificate_alone_as_in_a_batch(tmp_path):
    record_run(Policy.load(EXPENSES), log := tmp_path / "log", EXPENSE_DATA)
    for item in logged_decisions(log):
        assert (item.problem, verify(item.certificate).problems) == (None, ())
        assert item.certificate == logged_decision(log, item.row.id).certificate


def test_no_proof_is_refused_for_its_size(tmp_path, monkeypatch):
    folder, log = ownership_chain(tmp_path, 1500), tmp_path / "log"
    record_run(Policy.load(folder / "chain.policy"), log, folder / "data")
    record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA)
    monkeypatch.setattr(limits, "WORK_BASE", 0)
    monkeypatch.setattr(limits, "WORK_PER_FACT", 0)
    last_link, in_steps = logged_decisions(log, [1500, 1501])
    assert (last_link.problem, in_steps.problem) == (None, None)
    assert len(last_link.certificate["evidence"]["records"]) == 1500


def test_an_answer_that_the_proof_does_not_give_is_neither_shown_nor_exported(tmp_path):
    log = payments(tmp_path, "P1,a,1,9", "P2,a,2,3")
    rewrite(log, "decision = 1", lambda entry: entry.__setitem__(5, "4"))
    assert "the steps give the answer 3, not 4" in show_decision(log, 1).problems[0]
    assert command("export", log, 1, "--out", tmp_path / "report.json").status == 2


def test_a_decision_whose_selection_is_missing_is_not_shown(tmp_path):
    log = payments(tmp_path, "P1,a,1,9")
    meddle(log, "UPDATE leaves SET payload = replace(payload, '\"a\"', '\"b\"') WHERE kind = 'selection'")
    sign_again(log)
    assert "needs a record or a selection that the log does not hold" in show_decision(log, 1).problems[0]


def test_a_record_that_was_changed_without_the_keys_is_found_by_whoever_reads_it(tmp_path):
    log = payments(tmp_path, "P1,a,1,9", "P2,b,2,3")
    meddle(log, "UPDATE leaves SET payload = replace(payload, '\"b\"', '\"c\"') WHERE kind = 'record'")
    sign_again(log, sign=False)
    ((run,),) = query(log, "SELECT position FROM leaves WHERE kind = 'run'")
    with reading(log) as opened, pytest.raises(DamagedLog, match="not as it was signed"):
        evidence = LoggedEvidence(opened, LoggedRuns(opened), run)
        evidence.record("payment", "P2")
        evidence.require_signed()
