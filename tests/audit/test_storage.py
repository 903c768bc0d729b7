"""What is stored gives back the certificate that was checked, and takes little room."""

import json
import pickle
import subprocess
import sys

import pytest

from policy_studio import Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log.read import log_state, logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.checker.kernel.withholding import withhold
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.locations import resource
from policy_studio.reasoner.session import Session
from tests.audit.support import EXPENSE_DATA, EXPENSES, SUPPLIER_DATA, SUPPLIERS, ownership_chain, query
from tests.support import SHARED, needs_shared


def unordered(certificate):
    records = [record | {"facts": sorted(record["facts"], key=str)} for record in certificate["evidence"]["records"]]
    evidence = certificate["evidence"] | {"records": records}
    parts = {
        part: sorted(json.dumps(item, sort_keys=True) for item in evidence[part]) for part in ("records", "selections")
    }
    return certificate | {"evidence": evidence | parts}


@pytest.mark.parametrize("sample", sorted(path.name for path in resource("samples").iterdir()))
def test_each_certificate_is_rebuilt_without_the_reasoner(sample, tmp_path, monkeypatch):
    folder, log, made = resource("samples", sample), tmp_path / "log", {}
    record_run(
        Policy.load(folder / f"{sample}.policy"), log, folder / "data", "2026-03-10", on_decision=made.__setitem__
    )
    assert verify_log(log).problems == ()
    monkeypatch.delattr(Session, "__init__")
    rebuilt = list(logged_decisions(log))
    assert [item.row.id for item in rebuilt] == list(made) != []
    for item in rebuilt:
        direct = made[item.row.id]
        assert unordered(withhold(item.certificate, direct.records)) == unordered(direct.certificate())
        assert check_receipt(item.certificate, item.receipt).problems == ()


def test_odd_text_is_stored_as_it_is(tmp_path):
    names = ['A "quoted" name', "back\\slash", "名前", "x'); DROP TABLE leaves; --", "kind", "1.0", "uses"]
    table = tmp_path / "données 表.json"
    table.write_text(json.dumps([{"person": name, "age": 30} for name in names]))
    text = "A person has an age (a whole number).\nA person is adult if the person's age is at least 18.\n"
    log = tmp_path / "a log?#%20.db"
    record_run(Policy.from_text(text + "Decide whether a person is adult."), log, table, actor="Zoë 李")
    assert verify_log(log).problems == ()
    for name, item in zip(names, logged_decisions(log), strict=True):
        assert (item.row.about, item.row.actor) == ((("person", name),), "Zoë 李")
        assert verify(item.certificate).valid and check_receipt(item.certificate, item.receipt).valid


def test_the_view_shows_decisions_to_any_sqlite_tool(log):
    rows = query(log, "SELECT id, actor, question, answer, erased FROM decisions ORDER BY id")
    assert rows[2:4] == [(3, "Cleo", "Is Cobalt Cloud approved?", "True", 0), (4, None, None, None, 1)]
    first = next(iter(list(logged_decisions(log, [1])))).row
    assert query(log, "SELECT time, policy FROM decisions WHERE id = 1") == [(first.time, first.policy)]


def test_results_can_cross_to_another_process(log):
    results = [
        log_state(log),
        verify_log(log),
        *logged_decisions(log),
        record_run(Policy.load(SUPPLIERS), log, SUPPLIER_DATA),
    ]
    assert pickle.loads(pickle.dumps(results)) == results


def test_runs_share_the_policy_and_unchanged_evidence(tmp_path):
    log, policy = tmp_path / "log", Policy.load(EXPENSES)
    counts = "SELECT kind, count(*) FROM leaves WHERE kind IN ('policy', 'phrases', 'record') GROUP BY kind"
    record_run(policy, log, EXPENSE_DATA, questions=["Is C1 payable?"])
    first = dict(query(log, counts))
    record_run(policy, log, EXPENSE_DATA, questions=["Is C2 payable?"])
    assert dict(query(log, counts)) == first
    (tmp_path / "data").mkdir()
    for file in EXPENSE_DATA.iterdir():
        (tmp_path / "data" / file.name).write_text(file.read_text().replace("C1,E1,meal,75.00", "C1,E1,meal,99.00"))
    record_run(policy, log, tmp_path / "data", questions=["Is C1 payable?"])
    assert dict(query(log, counts)) == first | {"record": first["record"] + 1}
    assert query(log, "SELECT answer FROM decisions WHERE id != 2") == [("True",), ("False",)]
    assert verify_log(log).problems == ()


def test_a_chain_grows_in_proportion_to_its_decisions(tmp_path):
    sizes = {}
    for length in (100, 400):
        folder = ownership_chain(tmp_path / str(length), length)
        assert record_run(Policy.load(folder / "chain.policy"), folder / "log", folder / "data").answers == {
            "True": length
        }
        (sizes[length],) = query(folder / "log", "SELECT sum(length(payload)) FROM leaves")[0]
    assert sizes[400] < 4.4 * sizes[100]
    (deepest,) = logged_decisions(folder / "log", [400])
    assert len(deepest.certificate["evidence"]["records"]) == 400 and verify(deepest.certificate).valid


@needs_shared
def test_a_loans_decision_takes_under_a_thousand_bytes(tmp_path):
    subprocess.run([sys.executable, SHARED / "bench" / "workloads.py", "loans", tmp_path, "300"], check=True)
    summary = record_run(Policy.load(tmp_path / "loans.policy"), tmp_path / "log", tmp_path / "data")
    assert summary.answers == json.loads((tmp_path / "expected.json").read_text())
    assert (tmp_path / "log").stat().st_size < 1000 * summary.decisions
