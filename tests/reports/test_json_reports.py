"""JSON reports: what they hold, and that no altered one verifies."""

import json
import shutil

import pytest

from policy_studio import InputError, Policy, verify
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import read_checkpoint, write_checkpoint
from policy_studio.actions.verify_report import certificates_in, verify_report
from policy_studio.reports.document import text_digest
from tests.reports.support import (
    CONFLICT,
    FALSE,
    SPENDING,
    SPENDING_TABLES,
    SUPPLIERS,
    TRUE,
    UNKNOWN,
    exported,
    json_report,
    logged,
    suppliers_log,
    verdict_of,
)  # fmt: skip


def check(verdict, name):
    return next(check for check in verdict.checks if check.name == name)


@pytest.mark.parametrize(
    ("number", "answer"), [(TRUE, "True"), (FALSE, "False"), (UNKNOWN, "Unknown"), (CONFLICT, "Conflict")]
)
def test_a_report_is_the_certificate_with_its_receipt_and_words(log, tmp_path, number, answer):
    report = json_report(log, [number], tmp_path)
    asked = Policy.load(SUPPLIERS / "suppliers.policy").ask(report["question"], SUPPLIERS / "data")
    assert set(report) == {*asked.certificate(), "receipt", "reasons", "verification", "standing", "superseded_by"}
    assert (report["answer"], report["reasons"]) == (answer, list(asked.explanation().reasons))
    assert verify(report).valid
    verdict = verdict_of(report, tmp_path)
    assert (verdict.kind, verdict.problems) == ("report", ())
    assert [(decision.id, decision.answer) for decision in verdict.decisions] == [(number, answer)]
    assert check(verdict, "Anchored").passed is None
    assert "amara" in check(verdict, "Signed").text


FORGERIES = {
    "the answer": (lambda report: report.update(answer="False"), "the steps give the answer True"),
    "a step": (lambda report: report["steps"].pop(3), "Step 4"),
    "a fact's row": (lambda report: report["evidence"]["records"][0].update(source=["x.txt", "line", 1]), "logged"),
    "the reasons": (lambda report: report.update(reasons=["It is not approved."]), "reasons"),
    "the signer": (lambda report: report["verification"]["checks"][3].update(text="By the board."), "verification"),
    "the approval": (lambda report: report["verification"]["checks"][4].update(passed=True), "verification"),
    "no receipt": (lambda report: report.pop("receipt"), "receipt is missing"),
    "an empty receipt": (lambda report: report.update(receipt={}), "receipt"),
    "no verification": (lambda report: report.pop("verification"), "malformed"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_an_altered_report_fails(log, tmp_path, forgery):
    change, named = FORGERIES[forgery]
    change(report := json_report(log, [TRUE], tmp_path))
    verdict = verdict_of(report, tmp_path)
    assert not verdict.valid
    assert named in " ".join(verdict.problems)
    assert verdict.lines()[0] == "The report is NOT valid."


def test_a_claimed_answer_that_fails_is_never_printed_as_verified(log, tmp_path):
    report = json_report(log, [TRUE], tmp_path) | {"answer": "False"}
    assert "Verified answer" not in "\n".join(verdict_of(report, tmp_path).lines())


def test_reasons_in_other_words_are_not_vouched_for(log, tmp_path):
    """As when another release wrote them, or someone rewrote them along with their digest."""
    report = json_report(log, [TRUE], tmp_path)
    assert check(verdict_of(report, tmp_path), "Explanation").passed
    report["reasons"] = ["It passed."]
    report["verification"]["reasons_sha256"] = text_digest("It passed.")
    verdict = verdict_of(report, tmp_path)
    assert verdict.valid
    assert check(verdict, "Explanation").text.startswith("Not vouched for")


def test_a_member_left_out_of_a_total_fails_against_the_receipt(tmp_path):
    question = "Is E1 within budget?"
    report = json_report(logged(tmp_path, SPENDING, SPENDING_TABLES, [question]), [1], tmp_path)
    claims = tmp_path / "claims.csv"
    claims.write_text("".join(row for row in claims.read_text().splitlines(True) if not row.startswith("C2")))
    thinner = (
        Policy.from_text(SPENDING).ask(question, [claims, tmp_path / "employees.csv"], report["as_of"]).certificate()
    )
    assert (report["answer"], thinner["answer"]) == ("False", "True")
    assert verdict_of(thinner, tmp_path).valid
    verdict = verdict_of(report | thinner, tmp_path)
    assert (check(verdict, "Proof").passed, check(verdict, "In the log").passed) == (True, False)


def test_a_member_that_changes_no_answer_cannot_be_left_out_either(tmp_path):
    question, tables = "Is E1 within budget?", SPENDING_TABLES | {}
    tables["claims.csv"] += "C4,E1,1,5%,\n"
    report = json_report(logged(tmp_path, SPENDING, tables, [question]), [1], tmp_path)
    (tmp_path / "claims.csv").write_text(SPENDING_TABLES["claims.csv"])
    thinner = (
        Policy.from_text(SPENDING).ask(question, [tmp_path / name for name in tables], report["as_of"]).certificate()
    )
    assert thinner["answer"] == report["answer"]
    assert "C4" in verdict_of(report | thinner, tmp_path).problems[0]


def test_a_lone_certificate_lists_its_selections_as_taken_on_trust(tmp_path):
    logged(tmp_path, SPENDING, SPENDING_TABLES)
    data = [tmp_path / name for name in SPENDING_TABLES]
    verdict = verdict_of(Policy.from_text(SPENDING).ask("Is E1 within budget?", data).certificate(), tmp_path)
    assert (verdict.kind, verdict.valid, check(verdict, "In the log").passed) == ("certificate", True, None)
    assert "taken on trust" in verdict.notes[0]
    assert verdict.notes[1].endswith("are exactly: C1, C2.")


def test_a_batch_holds_each_policy_once(log, tmp_path):
    path = exported(log, [], tmp_path / "all.json")
    assert len(json.loads(path.read_bytes())["policies"]) == 1
    assert [verify(report).valid for report in certificates_in(path)] == [True] * 5
    verdict = verify_report(path)
    assert (verdict.problems, [decision.id for decision in verdict.decisions]) == ((), [1, 2, 3, 4, 5])


BATCH_FORGERIES = {
    "one answer": (lambda batch: batch["reports"][3].update(answer="True"), "Report 4 of the batch"),
    "one twice": (lambda batch: batch["reports"].append(batch["reports"][-1]), "twice"),
    "one dropped": (lambda batch: batch["reports"].pop(), "not those that were exported"),
    "none": (lambda batch: batch.update(reports=[]), "malformed"),
    "a stray answer": (lambda batch: batch.update(answer="True"), "wrong keys"),
    "no such policy": (lambda batch: batch["reports"][0].update(policy=-1), "names none"),
}


@pytest.mark.parametrize("forgery", BATCH_FORGERIES)
def test_an_altered_batch_fails(log, tmp_path, forgery):
    change, named = BATCH_FORGERIES[forgery]
    change(batch := json_report(log, [], tmp_path))
    assert named in " ".join(verdict_of(batch, tmp_path).problems)


def test_a_batch_cannot_mix_logs(log, tmp_path):
    batch = json_report(log, [], tmp_path)
    batch["reports"][1] = json_report(suppliers_log(tmp_path), [], tmp_path)["reports"][1]
    assert "one log" in verdict_of(batch, tmp_path).problems[0]


@pytest.mark.parametrize("content", [b'{"answer": "True", "answer": "False"}', b'{"format": "1", "ste', b"{}"])
def test_json_that_is_no_certificate_is_not_valid(tmp_path, content):
    assert not verdict_of(content, tmp_path).valid


@pytest.mark.parametrize("content", [b"", b"Bob is blue.", b"\x89PNG"])
def test_a_file_of_another_kind_is_unusable(tmp_path, content):
    with pytest.raises(InputError, match="is not a certificate, a report or an audit pack"):
        verdict_of(content, tmp_path)


def test_a_report_is_anchored_only_by_a_checkpoint_that_it_was_exported_against(tmp_path):
    log, kept = suppliers_log(tmp_path), tmp_path / "kept.json"
    log_changes.override(log, FALSE, "True", "Signed since.", actor="bo")
    write_checkpoint(log, kept)
    suppliers_log(tmp_path)
    anchored = {
        name: check(
            verify_report(exported(log, [number], tmp_path / "r.json", **given), read_checkpoint(kept)), "Anchored"
        )
        for name, number, given in (
            ("covered", 1, {"checkpoint": kept}),
            ("later", 6, {"checkpoint": kept}),
            ("no proof", 1, {}),
        )
    }
    assert {name: found.passed for name, found in anchored.items()} == {
        "covered": True,
        "later": None,
        "no proof": None,
    }


def test_a_report_from_a_forked_log_fails_against_the_kept_checkpoint(tmp_path):
    log, fork, kept = suppliers_log(tmp_path), tmp_path / "fork.db", tmp_path / "kept.json"
    shutil.copy(log, fork)
    log_changes.override(log, FALSE, "True", "Signed since.", actor="bo")
    log_changes.override(fork, FALSE, "Unknown", "Another story.", actor="bo")
    write_checkpoint(log, kept)
    assert not verify_report(exported(fork, [FALSE], tmp_path / "r.json"), read_checkpoint(kept)).valid
    with pytest.raises(InputError):
        exported(fork, [FALSE], tmp_path / "never.json", checkpoint=kept)
    assert not (tmp_path / "never.json").exists()
