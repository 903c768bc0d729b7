"""The audit pack, and its checker under a Python that has nothing installed."""

import io
import json
import subprocess
import sys
import zipfile

import pytest

from policy_studio.actions.log.read import write_checkpoint
from policy_studio.actions.verify_report import verify_report
from policy_studio.checker.kernel.certificate import check
from policy_studio.logic.json_codec import text_hash
from tests.reports.support import (
    SPENDING,
    SPENDING_TABLES,
    TRUE,
    exported,
    json_report,
    logged,
    retype,
    rewritten,
    suppliers_log,
    verdict_of,
)  # fmt: skip
from tests.support import command


@pytest.fixture(scope="module")
def pack(log, tmp_path_factory):
    return exported(log, [TRUE], tmp_path_factory.mktemp("pack") / "pack.zip")


@pytest.fixture
def unzipped(pack, tmp_path):
    with zipfile.ZipFile(pack) as archive:
        archive.extractall(tmp_path / "unzipped")
    return tmp_path / "unzipped"


@pytest.fixture(scope="module")
def checker(pack, tmp_path_factory):
    """Taken out of its zip, so that Python compiles it once for all tests."""
    with zipfile.ZipFile(pack) as outer, zipfile.ZipFile(io.BytesIO(outer.read("checker.pyz"))) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("checker"))
    return folder


def stand_alone(checker, *arguments):
    call = [sys.executable, "-I", "-S", str(checker), *map(str, arguments)]
    done = subprocess.run(call, capture_output=True, encoding="utf-8", errors="replace")
    assert "Traceback" not in done.stderr, done.stderr
    return done


def repacked(pack, **replaced):
    with zipfile.ZipFile(pack) as archive:
        files = {name: archive.read(name) for name in archive.namelist()} | replaced
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            if content is not None:
                archive.writestr(name, content)
    return buffer.getvalue()


def test_the_pack_verifies_with_nothing_installed(pack, unzipped):
    assert verify_report(pack).problems == ()
    done = stand_alone(unzipped / "checker.pyz")
    assert done.returncode == 0
    assert "Is Brightwell Payroll approved?  Verified answer: True" in done.stdout


def test_its_checker_tells_a_fault_in_json_as_verify_does(checker, tmp_path):
    done = stand_alone(checker, tmp_path / "absent", "--json")
    failure, ours = json.loads(done.stdout), command("verify", tmp_path / "absent", "--json").json
    assert (done.returncode, failure.keys(), failure["problems"][0].keys()) == (
        2,
        ours.keys(),
        ours["problems"][0].keys(),
    )


def test_its_checker_carries_no_reasoner_but_the_licences(unzipped):
    with zipfile.ZipFile(unzipped / "checker.pyz") as archive:
        names = archive.namelist()
    assert {"pypdf/LICENSE", "policy_studio/checker/kernel/steps.py"} <= set(names)
    assert not [name for name in names if "reasoner" in name or name.endswith(".pyc")]


def test_its_checker_reads_a_declared_recursive_policy_with_a_zone(checker, tmp_path):
    text = SPENDING + (
        "Times are in Europe/Berlin.\nThe deadline is 2026-03-01T09:00.\n"
        "An employee is trusted if the employee is vetted.\n"
        "An employee is vetted if the employee is trusted or the employee is within budget.\n"
        "Unless shown otherwise, an employee is not late.\nAn employee is late if now is after the deadline.\n"
    )
    log = logged(tmp_path, text, SPENDING_TABLES, ["Is E2 trusted?", "Is E1 late?", "What is the spend of E1?"])
    write_checkpoint(log, kept := tmp_path / "kept.json")
    done = stand_alone(checker, exported(log, [], tmp_path / "p.zip", checkpoint=kept), "--checkpoint", kept, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["problems"], found["results"][2]["answer"]) == (0, [], "1250.5")
    assert [item["passed"] for item in found["checks"] if item["name"] == "Anchored"] == [True]


def test_its_checker_reads_the_english_again(log, checker, tmp_path):
    certificate = json_report(log, [TRUE], tmp_path)
    for key in ("receipt", "reasons", "verification"):
        del certificate[key]
    policy = certificate["policy"]
    policy["text"] = policy["text"].replace("and is audited, then", "and is not audited, then")
    policy["sha256"] = text_hash(policy["text"])
    assert check(certificate).problem is None
    (forged := tmp_path / "forged.json").write_text(json.dumps(certificate))
    done = stand_alone(checker, forged)
    assert done.returncode == 1
    assert "its text does not mean the rules that were checked" in done.stdout


def test_its_checker_reads_the_pdf(checker, unzipped):
    pdf = unzipped / "report.pdf"
    pdf.write_bytes(rewritten(pdf, lambda writer: retype(writer.pages[0], "True", "False")))
    done = stand_alone(checker, unzipped)
    assert (done.returncode, "Page 1 reads" in done.stdout) == (1, True)


def test_its_checker_names_a_file_that_it_cannot_read(checker):
    done = stand_alone(checker, "absent.zip")
    assert (done.returncode, "absent.zip cannot be read" in done.stderr) == (2, True)


def test_an_altered_pack_fails(pack, unzipped, tmp_path):
    write_checkpoint(suppliers_log(tmp_path), foreign := tmp_path / "foreign.json")
    report = (unzipped / "report.json").read_bytes()
    for replaced, named in (
        ({"report.json": report.replace(b'"answer": "True"', b'"answer": "False"')}, "not the one that is attached"),
        ({"checkpoint.json": foreign.read_bytes()}, "not the checkpoint of its receipts"),
        ({"report.pdf": None}, "lacks report.pdf"),
        ({"report.pdf": b"hello"}, "damaged"),
        ({"summary.pdf": b"%PDF-"}, "summary.pdf"),
    ):
        assert named in " ".join(verdict_of(repacked(pack, **replaced), tmp_path).problems)
    assert "damaged" in verdict_of(pack.read_bytes()[:-50], tmp_path).problems[0]


def test_verify_never_runs_a_packs_code(pack, tmp_path):
    mark = tmp_path / "it-ran"
    with zipfile.ZipFile(code := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", f"open({str(mark)!r}, 'w').close()")
    verdict = verdict_of(repacked(pack, **{"checker.pyz": code.getvalue()}), tmp_path)
    assert not mark.exists()
    assert "The pack's own checker was not examined" in verdict.notes[0]
