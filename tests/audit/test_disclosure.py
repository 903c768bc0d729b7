"""What a report shows of other records, and what a forger can do with a receipt that withholds."""

import io
import json
import zipfile
from copy import deepcopy
from hashlib import sha256

import pytest
from pypdf import PdfReader

from policy_studio import Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.export import export
from policy_studio.audit.log import Log, reading
from policy_studio.audit.stored.disclosed import disclose, included
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.reports import pack
from policy_studio.reports.printed import PrintedReport
from tests.audit.support import query, text_of
from tests.checker.payroll import COST_OF_ANN, DIAGNOSIS, PAYROLL, SALARY, TEAM, payroll, record_of
from tests.support import command, logged_decision

OTHERS_SECRETS = ("BULIMIA", "DIABETES", "Dan")


@pytest.fixture
def log(tmp_path):
    policy, table = payroll(tmp_path)
    record_run(policy, tmp_path / "log", table, actor="Asha")
    return tmp_path / "log"


def id_of(log, question):
    return query(log, "SELECT max(id) FROM decisions WHERE question = ?", question)[0][0]


def report(log, question=COST_OF_ANN, number=None):
    logged = logged_decision(log, number or id_of(log, question))
    certificate, receipt = json.loads(json.dumps([logged.certificate, logged.receipt]))
    assert verify(certificate).valid and check_receipt(certificate, receipt).valid
    return certificate, receipt


def entry_of(receipt, start):
    return next(entry for entry in receipt["entries"] if text_of(entry).startswith(start))


def lines_of(receipt, name):
    return entry_of(receipt, f'["record","employee","{name}"')["lines"]


def line_number(receipt, predicate):
    return 1 + json.loads(entry_of(receipt, '["run"')["payload"])[1]["fields"]["employee"].index(predicate)


def problem(certificate, receipt):
    verdict = check_receipt(certificate, receipt)
    assert not verdict.included
    return verdict.problems[0]


def logged_entry(log, find):
    """An entry of the log's first run, with its true path."""
    with reading(log) as opened:
        return included(opened, find(opened, min(opened.events["run"])))


# What is shown


@pytest.mark.parametrize("ending", ["json", "pdf", "zip"])
def test_a_comparison_of_salaries_does_not_disclose_anyone_elses_diagnosis(log, ending):
    ids = [id_of(log, COST_OF_ANN), id_of(log, "Is Ann outearned?")]
    out = export(log, ids, log.with_name(f"report.{ending}")).path
    files = {out.name: out.read_bytes()}
    if ending == "zip":
        with zipfile.ZipFile(out) as archive:
            files = {name: archive.read(name) for name in archive.namelist() if name != pack.CHECKER}
    text = "".join(map(readable, files.values()))
    assert "ASTHMA" in text and "Bob" in text
    assert not [secret for secret in OTHERS_SECRETS if secret in text]
    assert command("verify", out).status == 0


def readable(data):
    if not data.startswith(b"%PDF-"):
        return data.decode()
    return PrintedReport(data).attachment().decode() + "".join(
        page.extract_text() for page in PdfReader(io.BytesIO(data)).pages
    )


def test_a_receipt_does_not_tell_a_blank_cell_from_a_filled_one_or_a_yes_from_a_no(log):
    _, receipt = report(log)
    bob, cat = lines_of(receipt, "Bob"), lines_of(receipt, "Cat")
    assert list(map(type, bob)) == list(map(type, cat))
    hashes = [line for line in bob + cat if isinstance(line, str)]
    assert len(set(hashes)) == len(hashes) == 6  # though both have the same mentor
    salts = [b"", *(bytes.fromhex(line["salt"]) for line in bob + cat if isinstance(line, dict))]
    guesses = [cell + ending for cell in (b"true", b"false", b"null", b'"Ann"') for ending in (b",", b"]")]
    assert not {sha256(salt + guess).hexdigest() for salt in salts for guess in guesses} & set(hashes)
    assert "salt" not in entry_of(receipt, '["record","employee","Bob"')


def test_the_run_does_not_tell_which_words_some_record_has(tmp_path):
    policy = Policy.from_text(
        "If someone is big and they like Ann then Ann is happy.\nIf someone is ill then they rest."
    )
    layouts = []
    for number, secrets in enumerate(["", "Bob is ill. Bob is diabetic. Bob owes Ann."]):
        (facts := tmp_path / f"{number}.txt").write_text(f"Bob is big. Bob likes Ann. {secrets}")
        record_run(policy, log := tmp_path / f"{number}.log", facts, questions=["Is Ann happy?"])
        certificate, receipt = report(log, number=1)
        assert "diabetic" not in json.dumps([certificate, receipt]) and "owe" not in json.dumps(receipt)
        run = json.loads(entry_of(receipt, '["run"')["payload"])[1]
        layouts.append(
            (run["fields"], run["cut"], list(map(type, entry_of(receipt, '["record","thing","Bob"')["lines"])))
        )
    assert layouts[0] == layouts[1]


def test_a_question_about_a_word_of_the_data_discloses_no_other_such_word(tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Bob is diabetic. Bob is bankrupt. Ann is adopted.")
    record_run(
        Policy.from_text("If someone is big then they are red."),
        log := tmp_path / "log",
        facts,
        questions=["Who is diabetic?"],
    )
    certificate, receipt = report(log, number=1)
    assert certificate["answer"] == ["Bob"]
    assert "bankrupt" not in json.dumps([certificate, receipt]) and "adopted" not in json.dumps([certificate, receipt])


# Forged cells


def test_a_withheld_cell_passed_off_as_blank(log):
    certificate, receipt = report(log)
    record_of(certificate, "Bob")["disclosed"].insert(0, DIAGNOSIS)
    assert verify(certificate).valid
    assert "withholds a cell of Bob that the certificate claims to show" in problem(certificate, receipt)
    del record_of(certificate, "Bob")["disclosed"]
    assert "withholds a cell of Bob" in problem(certificate, receipt)


def test_a_shown_cell_passed_off_as_blank(log):
    certificate, receipt = report(log)
    bob = record_of(certificate, "Bob")
    bob["facts"] = [fact for fact in bob["facts"] if fact["statement"][0] != SALARY]
    assert "record of Bob is not the one that was logged" in problem(certificate, receipt)
    line = lines_of(receipt, "Bob")[at := line_number(receipt, SALARY)]
    lines_of(receipt, "Bob")[at] = sha256(bytes.fromhex(line["salt"]) + line["text"].encode()).hexdigest()
    assert "withholds a cell of Bob" in problem(certificate, receipt)


def test_a_cell_moved_to_another_field_or_record(log):
    certificate, honest = report(log)
    team, salary = line_number(honest, TEAM), line_number(honest, SALARY)
    bob = lines_of(receipt := deepcopy(honest), "Bob")
    bob[team], bob[salary] = bob[salary], bob[team]
    assert "is not in the log" in problem(certificate, receipt)
    lines_of(receipt := deepcopy(honest), "Bob")[salary] = lines_of(honest, "Cat")[salary]
    assert "is not in the log" in problem(certificate, receipt)


def test_the_start_of_a_cell_passed_off_as_salt(log):
    certificate, receipt = report(log)
    line = lines_of(receipt, "Bob")[line_number(receipt, SALARY)]
    line |= {"salt": line["salt"] + line["text"][0].encode().hex(), "text": line["text"][1:]}
    assert "salt is malformed" in problem(certificate, receipt)


@pytest.mark.parametrize(
    ("number", "because"), [(0, "its first is never withheld"), (-1, "not cut as the format says")]
)
def test_a_records_name_or_its_doubt_withheld(log, number, because):
    certificate, receipt = report(log)
    line = (lines := lines_of(receipt, "Bob"))[number]
    lines[number] = sha256(bytes.fromhex(line["salt"]) + line["text"].encode()).hexdigest()
    assert because in problem(certificate, receipt)


# Forged selections


def test_a_member_dropped(log):
    certificate, receipt = report(log)
    certificate["evidence"]["selections"][0]["members"].remove("Cat")
    assert "selection of employee records is not the one that was logged" in problem(certificate, receipt)
    selection = entry_of(receipt, '["selection"')
    selection["payload"] = selection["payload"].replace(',"Cat"', "")
    assert "is not in the log" in problem(certificate, receipt)


def test_another_keys_selection(log):
    certificate, receipt = report(log)
    (selection,) = certificate["evidence"]["selections"]
    selection["members"] = ["Dan"]
    receipt["entries"].remove(entry_of(receipt, '["selection"'))
    site = tuple(selection["site"])
    receipt["entries"].append(logged_entry(log, lambda opened, run: opened.find_selection(run, site, '["legal"]')))
    assert "selection of employee records is not the one that was logged" in problem(certificate, receipt)


def test_another_runs_selection(log, tmp_path):
    policy, table = payroll(tmp_path)
    record_run(policy, log, table, earlier="ignore", actor="Asha")
    certificate, receipt = report(log)
    site = tuple(certificate["evidence"]["selections"][0]["site"])
    receipt["entries"].remove(entry_of(receipt, '["selection"'))
    receipt["entries"].append(logged_entry(log, lambda opened, run: opened.find_selection(run, site, '["sales"]')))
    assert "is a selection of another run" in problem(certificate, receipt)


def test_a_witness_passed_off_as_a_selection(log):
    certificate, receipt = report(log, "Is Ann outearned?")
    witness = logged_entry(log, lambda opened, run: opened.find_selection(run, (2, 0), '["sales","100"]'))
    _, _, site, key, name = json.loads(witness["payload"])
    assert name == "Bob" and not certificate["evidence"]["selections"]
    certificate["evidence"]["selections"] = [{"kind": "employee", "site": site, "key": key, "members": [name]}]
    receipt["entries"].append(witness)
    assert "is a witness, which is no selection" in problem(certificate, receipt)


def test_a_long_selection_needs_each_of_its_parts(tmp_path):
    rules = """A payment has a day (a date) and an amount (a number).
    The running total of a payment is the total amount of all payments (the earlier payment)
    where the earlier payment's day is on or before the payment's day. Decide the running total of a payment."""
    rows = (f"P{n},{2000 + n // 12}-{n % 12 + 1:02}-01,1\n" for n in range(300))
    (table := tmp_path / "payments.csv").write_text("payment,day,amount\n" + "".join(rows))
    record_run(Policy.from_text(rules), log := tmp_path / "log", table)
    certificate, receipt = report(log, "What is the running total of P199?")
    assert certificate["answer"] == "200" and "P200" not in json.dumps(receipt)
    part = entry_of(receipt, '["part"')
    assert "two parts with one digest" in problem(certificate, receipt | {"entries": [*receipt["entries"], part]})
    receipt["entries"].remove(part)
    assert "it lacks a part of the selection" in problem(certificate, receipt)


# An input selection that was not logged

# A relation that recurs makes the set checker decline, so the run logs input selections.
CHAIN_OF_COMMAND = """
An employee guides another employee if the other employee has a mentor and the other employee's mentor is the employee.
An employee guides another employee if the employee guides an employee (the middle employee)
and the middle employee guides the other employee.
Otherwise an employee does not guide an employee (the second employee).
An employee is senior exactly when there is an employee (the junior) where the employee guides the junior.
Decide whether an employee is senior.
"""


@pytest.fixture
def unlogged(tmp_path, monkeypatch):
    """A report whose input selection its run did not log, as when a later version finds another proof."""
    _, table = payroll(tmp_path)
    record_run(Policy.from_text(PAYROLL + CHAIN_OF_COMMAND), log := tmp_path / "log", table)
    certificate, receipt = report(log)
    assert certificate["evidence"]["selections"][0]["where"]
    find = Log.find_selection
    monkeypatch.setattr(Log, "find_selection", lambda *given: find(*given) if '"where":[]' in given[-1] else None)
    with reading(log) as opened:
        certificate, entries = disclose(opened, min(opened.events["run"]), certificate, [("employee", "Ann")])
    acts = [entry for entry in receipt["entries"] if not text_of(entry).startswith(('["record"', '["selection"'))]
    return certificate, receipt | {"entries": acts + entries}


def test_it_is_tied_to_its_whole_kind_by_the_cells_that_it_tests(unlogged):
    certificate, receipt = unlogged
    assert verify(certificate).valid and check_receipt(certificate, receipt).valid
    assert record_of(certificate, "Dan")["disclosed"] == [TEAM] and "DIABETES" not in json.dumps(unlogged)


def test_a_record_of_its_kind_or_a_cell_that_it_tests_left_out(unlogged):
    certificate, receipt = unlogged
    record_of(certificate, "Dan").update(disclosed=[], facts=[])
    assert "does not show whether Dan is in it" in problem(certificate, receipt)
    certificate["evidence"]["records"].remove(record_of(certificate, "Dan"))
    receipt["entries"].remove(entry_of(receipt, '["record","employee","Dan"'))
    assert "does not show whether Dan is in it" in problem(certificate, receipt)


def test_a_member_that_is_not_of_its_kind(unlogged):
    certificate, receipt = unlogged
    certificate["evidence"]["selections"][0]["members"].append("Zed")
    assert "selection of employee records is not the one that was logged" in problem(certificate, receipt)


def test_a_keyed_selection_that_was_not_logged_is_never_disclosed(log, monkeypatch):
    certificate, _ = report(log)
    monkeypatch.setattr(Log, "find_selection", lambda *_: None)
    with reading(log) as opened, pytest.raises(Rejected, match="lacks a selection of employee records"):
        disclose(opened, min(opened.events["run"]), certificate, [])
