"""A receipt binds a certificate to the log. Each forgery here is named after its defect."""

import copy
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import policy_studio.checker
from policy_studio import Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import latest_checkpoint
from policy_studio.audit.model import LogError
from policy_studio.checker.receipts.receipt import check_receipt
from tests.audit.support import EXPENSE_DATA, EXPENSES, query, rewrite, text_of
from tests.support import logged_decision

QUESTIONS = ["What is the excess of C2?", "Is C5 payable?"]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Decisions 1 and 2 are on the true data, and 3 and 4 on data that lacks the claim C3."""
    folder, policy = tmp_path_factory.mktemp("receipts"), Policy.load(EXPENSES)
    log, kept = folder / "log", {}
    claims = shutil.copytree(EXPENSE_DATA, folder / "fewer") / "claims.csv"
    claims.write_text("".join(line for line in claims.read_text().splitlines(True) if not line.startswith("C3,")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICY_STUDIO_HOME", str(tmp_path_factory.getbasetemp() / "settings"))
        log_changes.submit(log, policy, actor="Asha")
        log_changes.approve(log, policy, "Fit for use", actor="Ben")
        kept["before"] = latest_checkpoint(log)
        record_run(policy, log, EXPENSE_DATA, questions=QUESTIONS, actor="Cleo")
        record_run(policy, log, claims.parent, questions=QUESTIONS, earlier="ignore", actor="Cleo")
        log_changes.submit(log, Policy.from_text("Bob is red."), actor="Asha")  # No receipt holds this checkpoint.
        kept["after"] = latest_checkpoint(log)
        log_changes.override(log, 1, "0", "A rounding matter", actor="Dee")
        log_changes.override(log, 2, "False", "Not this one", actor="Ben")
    return log, kept


def report(story, number=1, kept=None):
    logged = logged_decision(story[0], number, checkpoint=kept)
    return json.loads(json.dumps(logged.certificate)), json.loads(json.dumps(logged.receipt))


def entry(receipt, kind):
    return next(item for item in receipt["entries"] if text_of(item).startswith(f'["{kind}"'))


def test_it_says_who_did_what(story):
    verdict = check_receipt(*report(story))
    assert (verdict.problems, verdict.included, verdict.signed, verdict.anchored) == ((), True, True, False)
    assert (verdict.decision, verdict.recorded.actor, verdict.approval.text) == (1, "Cleo", "Fit for use")
    assert [(item.actor, item.answer) for item in verdict.overrides] == [("Dee", "0")]
    assert [name for name, _ in verdict.files] == ["claims.csv", "employees.csv"]


def test_it_discloses_no_other_record(story):
    certificate, receipt = report(story, 2)
    shown = {record["name"] for record in certificate["evidence"]["records"]}
    assert shown == {"C5", "E2"}
    assert not any(f'\\"{name}\\"' in json.dumps(receipt) for name in ("C1", "C2", "C4", "C6", "E1", "E3"))


def test_a_member_of_a_total_removed_from_evidence_and_steps_alike(story):
    (honest, receipt), (forged, _) = report(story, 1), report(story, 3)
    assert verify(forged).valid and forged["answer"] != honest["answer"]
    assert "differ on the answer" in check_receipt(forged, receipt).problems[0]
    # Where the member makes no difference to the answer, the selection still gives it away.
    forged["answer"] = honest["answer"]
    assert "leaves out the record of C3" in check_receipt(forged, receipt).problems[0]
    receipt["entries"] = [item for item in receipt["entries"] if not text_of(item).startswith('["record","claim","C3"')]
    assert "selection of claim records is not the one that was logged" in check_receipt(forged, receipt).problems[0]
    receipt["entries"].remove(entry(receipt, "selection"))
    receipt["entries"].append(entry(report(story, 3)[1], "selection"))
    assert "selection of another run" in check_receipt(forged, receipt).problems[0]


CERTIFICATE_DEFECTS = {
    "question": lambda c: c.update(question="What is the excess of C3?"),
    "answer": lambda c: c.update(answer="0"),
    "policy": lambda c: c["policy"].update(text=c["policy"]["text"] + "\n"),
    "time zone offsets": lambda c: c["policy"].update(offsets={"2026-01-01T00:00:00": "2026-01-01T00:00:00+01:00"}),
    "as-of time": lambda c: c.update(as_of="2020-01-01T00:00:00+00:00"),
    "were given": lambda c: c["evidence"]["given"].pop(),
    "were complete": lambda c: c["evidence"]["complete"].append("other"),
    "is not the one": lambda c: c["evidence"]["records"][0]["facts"].pop(),
    "leaves out the record": lambda c: c["evidence"]["records"].pop(),
    "record of C99": lambda c: c["evidence"]["records"].append({"kind": "claim", "name": "C99", "facts": []}),
    "leaves out the selection": lambda c: c["evidence"]["selections"].clear(),
}


@pytest.mark.parametrize("expected", CERTIFICATE_DEFECTS)
def test_a_changed_certificate(story, expected):
    certificate, receipt = report(story)
    CERTIFICATE_DEFECTS[expected](certificate)
    verdict = check_receipt(certificate, receipt)
    assert expected in verdict.problems[0] and not verdict.included and verdict.decision is None


def test_a_changed_receipt(story):
    certificate, original = report(story)
    other_override = entry(report(story, 2)[1], "override")
    defects = [
        ("is not in the log", lambda r: entry(r, "override").update(payload=entry(r, "override")["payload"] + " ")),
        ("is not in the log", lambda r: entry(r, "record").update(position=entry(r, "record")["position"] + 1)),
        ("is not in the log", lambda r: r["checkpoint"].update(root="0" * 64)),
        ("salt is malformed", lambda r: entry(r, "run").update(salt="00")),
        ("one decision and one run", lambda r: r["entries"].remove(entry(r, "run"))),
        ("of another decision", lambda r: r["entries"].append(other_override)),
        ("signature does not hold", lambda r: r["checkpoint"].update(actor="Eve")),
        ("signature does not hold", lambda r: r["signatures"][0]["checkpoint"].update(time="2020-01-01T00:00:00Z")),
        ("not of the same log", lambda r: r["signatures"][0]["consistency"].reverse()),
        ("is not signed by Cleo", lambda r: r["signatures"].pop(1)),
        ("format is '3'", lambda r: r.update(receipt="3")),
    ]
    for expected, change in defects:
        change(receipt := copy.deepcopy(original))
        assert expected in check_receipt(certificate, receipt).problems[0]


def test_any_part_of_the_wrong_shape_is_a_problem_and_never_an_exception(story):
    certificate, receipt = report(story, kept=story[1]["after"])
    parts = [receipt, receipt["checkpoint"], receipt["entries"][0], receipt["signatures"][0], receipt["anchor"]]
    for part in parts:
        for key, value in list(part.items()):
            for wrong in (None, True, -1, "x", [[]], {}):
                part[key] = wrong
                verdict = check_receipt(certificate, receipt, story[1]["after"])
                assert verdict.problems or not verdict.anchored, (key, wrong)
            part[key] = value
    assert not check_receipt(None, None).valid


def test_anchoring(story):
    log, kept = story

    def anchoring(exported_with, checked_with):
        verdict = check_receipt(*report(story, kept=exported_with), checked_with)
        assert verdict.valid and verdict.anchored == verdict.anchoring.startswith("Anchored")
        return verdict.anchoring

    assert anchoring(None, latest_checkpoint(log)).endswith("covers the decision.")
    assert anchoring(kept["after"], kept["after"]).endswith("covers the decision, but not a later override.")
    assert "Export it again" in anchoring(None, kept["after"])
    assert "recorded after your checkpoint" in anchoring(kept["before"], kept["before"])


def test_a_report_from_a_rewritten_log_fails_against_a_kept_checkpoint(story, tmp_path):
    log, kept = shutil.copyfile(story[0], tmp_path / "log"), story[1]["after"]
    rewrite(log, "kind = 'approval'", lambda event: event[1].update(meaning="Anything goes"))
    with pytest.raises(LogError, match="rewritten"):
        logged_decision(log, 1, checkpoint=kept)
    ((root,),) = query(log, "SELECT root FROM checkpoints WHERE size = ?", kept["size"])
    forged = logged_decision(log, 1, checkpoint=kept | {"root": root})
    assert check_receipt(forged.certificate, forged.receipt).valid
    assert "so it was rewritten" in check_receipt(forged.certificate, forged.receipt, kept).problems[0]


def test_it_needs_only_the_standard_library(story, tmp_path):
    shutil.copytree(Path(policy_studio.checker.__file__).parent, tmp_path / "policy_studio" / "checker")
    program = (
        "import json, sys; sys.path.insert(0, sys.argv[1]);"
        "from policy_studio.checker.receipts.receipt import check_receipt;"
        "print(check_receipt(*json.load(sys.stdin)).signed)"
    )
    call = [sys.executable, "-I", "-S", "-c", program, tmp_path]
    assert subprocess.run(call, input=json.dumps(report(story)), capture_output=True, text=True).stdout == "True\n"
