"""A run that no working can prove still goes by pages, with proofs in steps, and is as hard to forge."""

import pytest

from policy_studio import CheckFailed, Policy, verify
from policy_studio.actions import export
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.log import reading
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored import partitions
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.audit.stored.steps import packed_block
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.reasoner.relational import partitioning
from policy_studio.reasoner.semantics import evaluator
from policy_studio.runs import partition
from policy_studio.runs.decide import checked_decisions
from policy_studio.runs.verify.replay import replay
from tests.audit.support import CLAIMS, claims, meddle, position_of, query, rewrite, sign_again
from tests.audit.test_split_runs import DAYS, entry
from tests.audit.test_workings import change
from tests.support import command

AGED = """\
The age of a claim on a date is the number of days from the claim's filing date to the date.
A claim is old exactly when the age of the claim on 2026-12-31 is more than 6.
Decide whether a claim is old.
Decide the age of C7 on 2027-01-01.
"""
NO_WORKINGS = {
    "a date": (AGED, {}),
    "a loop": (
        "A claim is risky if the claim is fraudulent. A claim is held if the claim is risky.\n"
        "A claim is risky if the claim is held. Otherwise a claim is not held. Decide whether a claim is held.",
        {},
    ),
    "a duty that reads its permission": (
        "A claim may be filed exactly when the claim is not fraudulent.\n"
        "A claim must be filed if the claim may be filed. Decide whether a claim must be filed.",
        {},
    ),
    "a pair that could be anyone's": (
        "A claim may or may not repeat another claim.",
        {"repeats.csv": "claim,other claim\nC1,C2\n,C3\n"},
    ),
    "a refused row by name": (
        "Decide whether V9 is large.",
        {"vouchers.csv": "voucher,worth\nV1,5\nV2,7\nV9,much\n"},
    ),
}
# Twenty claims have three decisions each. Then come these.
LIMIT, NAMED, DATED, VOUCHER, REGION = 61, 62, 63, 64, 67
C4 = "kind = 'record' AND payload LIKE '%\"claim\",\"C4\"%'"


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(partition, "PARTITION_PROOFS", 10)
    monkeypatch.setattr(partitioning, "FEWEST_ROWS", 20)


def goes_by_record(log):
    return query(log, "SELECT payload ->> '$[1].by_record' FROM leaves WHERE kind = 'run'") == [(1,)]


@pytest.fixture
def log(tmp_path):
    record_run(Policy.from_text(CLAIMS + AGED), tmp_path / "log", claims(tmp_path, 20))
    assert goes_by_record(tmp_path / "log")
    return tmp_path / "log"


@pytest.mark.parametrize("name", NO_WORKINGS)
def test_it_gives_the_decisions_reasons_and_evidence_of_a_whole_run(tmp_path, monkeypatch, name):
    (sentences, files), data, policy, written = NO_WORKINGS[name], claims(tmp_path, 20), tmp_path / "a.policy", []
    policy.write_text(CLAIMS + sentences)
    for file, text in files.items():
        (data / file).write_text(text)
    for fewest in (0, 10**6):
        monkeypatch.setattr(partitioning, "FEWEST_ROWS", fewest)
        out, log = tmp_path / f"{fewest}.csv", tmp_path / str(fewest)
        ids = command("decide", policy, "--data", data, "--log", log, "--out", out, "--json").json["ids"]
        assert goes_by_record(log) == (not fewest)
        assert (verify_log(log).problems, replay(log).replayed, replay(log, [41, 2]).replayed) == ((), len(ids), 2)
        evidence = [it.certificate["evidence"] for it in logged_decisions(log, ids)]
        tried = [(it.question, str(it.answer)) for it in checked_decisions(Policy.load(policy).run(data))]
        assert tried == query(log, "SELECT question, answer FROM decisions")
        written.append((out.read_bytes(), [entry(log, n)[7:] for n in ids], evidence))
    assert written[0] == written[1]


def test_a_page_is_read_back_with_only_what_it_cites(log):
    with reading(log) as opened:
        found = list(partitions.stored_partitions(opened, StoredRuns(opened), None, 1000, 9))
        assert [len(page.positions) for page in found] == [3, 3, 3, 3, 3, 3, 4, 3]
        (page,) = partitions.stored_partitions(opened, StoredRuns(opened), [11], 1000, 9)
    assert page.positions == [position_of(log, C4)]


def test_a_report_holds_the_records_that_it_uses_and_no_others(log):
    shown = []
    for item in logged_decisions(log, [1, 2, 6, LIMIT, NAMED, DATED, VOUCHER + 1, REGION]):
        assert verify(item.certificate).problems == check_receipt(item.certificate, item.receipt).problems == ()
        shown.append([record["name"] for record in item.certificate["evidence"]["records"]])
    assert shown == [["C1"], ["C1", "bank holiday"], ["C2"], [], ["C4"], ["C7"], ["C4"], []]


def test_an_export_replays_its_decisions_however_large_the_run(log, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_REPLAY_BASE", 0)
    export.export(log, [12], tmp_path / "report.json")
    assert loads((tmp_path / "report.json").read_bytes())["verification"]["replayed"] is True


def test_an_erasure_leaves_the_rest_of_its_page_whole(log):
    assert log_changes.erase(log, "C4", "Asked", kind="claim").decisions == (10, 11, 12, NAMED)
    assert log_changes.erase(log, "bank holiday", "Asked").decisions == (2, 5, 8, *range(14, 61, 3))
    assert (verify_log(log).problems, replay(log).replayed, replay(log).mismatches) == ((), 45, [])
    assert all(verify(item.certificate).valid for item in logged_decisions(log, [13, 15, LIMIT, VOUCHER + 1]))


def test_another_writer_may_come_between_pages(tmp_path):
    policy, log = Policy.from_text(CLAIMS + AGED), tmp_path / "log"

    def meanwhile(number, _):
        if number % 9 == 0:
            log_changes.override(log, number, "Conflict", "Seen again")

    record_run(policy, log, claims(tmp_path, 20), on_decision=meanwhile)
    assert (verify_log(log).problems, verify_log(log).decisions) == ((), 68)


def test_a_wrong_answer_from_the_reasoner_is_not_logged(tmp_path, monkeypatch):
    compare = evaluator.compare
    monkeypatch.setattr(evaluator, "compare", lambda it, *known: compare(it.replace(">", "<"), *known))
    with pytest.raises(CheckFailed, match="Is C1 old"):
        record_run(Policy.from_text(CLAIMS + AGED), tmp_path / "log", claims(tmp_path, 20))
    assert not query(tmp_path / "log", "SELECT 1 FROM decisions")


def test_a_proof_that_ranges_over_records_is_never_made_from_a_page(tmp_path, monkeypatch):
    monkeypatch.setattr(partitioning, "_reads_own_record", lambda *_: True)
    counting = "The count of a claim is the number of claims (the rival) where the rival is fraudulent.\n"
    with pytest.raises(CheckFailed, match="cannot confirm a selection"):
        policy = Policy.from_text(CLAIMS + AGED + counting + "Decide the count of a claim.")
        record_run(policy, tmp_path / "log", claims(tmp_path, 20))


FORGERIES = {
    "a changed answer": ("decision = 12", change(5, to="False"), "Decision 12: its proof is not valid. The answer"),
    "another question": ("decision = 12", change(4, to="Is C5 old?"), "its words do not mean"),
    "another subject": ("decision = 12", change(8, to=[["claim", "C5"]]), "its words do not mean"),
    "no subject": ("decision = 12", change(8, to=[]), "It names another record"),
    "another heading": ("decision = 12", change(7, to="deadline"), "heading is not"),
    "another's proof": ("decision = 12", change(6, to=lambda at: at - 2), "its words do not mean"),
    "a record for a proof": ("decision = 12", change(6, to=5), "Entry 5 is needed as “steps”"),
    "a working for steps": ("decision = 12", change(6, to=[5, 1]), "Decision 12: its proof is not valid. It is not in"),
    "a longer entry": ("decision = 12", lambda data: data.append(0), "not in the form of a decision"),
    "a changed fact": (C4, change(5, 1, to="2026-12-01"), "Decision 11: its proof is not valid. Step"),
    "a second name": (C4, lambda data: data.append({"name": "C5"}), "its kind or its name twice"),
    "a dropped holiday": (DAYS, change(6, "facts", to=lambda days: days[:1]), "gives another outcome"),
    "a hidden list of days": (DAYS, change(1, to="region"), "Decision"),
    "a record that nothing names": (f"decision = {REGION}", change(4, to="Is West dear?"), "It cites no record"),
    "another date": (f"decision = {DATED}", change(4, to="What is the age of C7 on 2027-01-02?"), "do not mean"),
    "a record outside the run": ("kind = 'run'", change(1, "records", 0, 1, to=3), "of another run"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_key_holders_forgery_is_found(log, name):
    condition, forge, finding = FORGERIES[name]
    rewrite(log, condition, forge)
    assert finding in " ".join(verify_log(log).problems)


def with_block(log, number, changed, *, and_those_beneath=False):
    """Changes the block that ends in the decision's conclusion."""
    (_, _, run, _, _, _, last, *_), updates = entry(log, number), []
    with reading(log) as opened:
        runs = StoredRuns(opened)
        for position in runs.proofs(run).new_blocks(last, ()) if and_those_beneath else [last]:
            changed(block := runs.proofs(run).block(position))
            updates.append((packed_block(block, "", runs.phrases(run)), position))
    meddle(log, *(("UPDATE leaves SET payload = ? WHERE position = ?", values) for values in updates))
    sign_again(log)


@pytest.mark.parametrize(
    ("changed", "finding"),
    [
        (lambda block: block.selections.append(3), "cites a selection, in a run that decides each record by itself"),
        (lambda block: block.records.append(1), "a record that it cites is blank, or is something else"),
        (lambda block: block.blocks.append(10**6), "Decision 12: it is malformed"),
        (lambda block: block.blocks.append(-(10**6)), "is needed as “steps”"),
        (lambda block: block.records.append([1]), "Decision 12: it is malformed"),
        (lambda block: block.steps[-2].update(outcome=False), "Decision 12: its proof is not valid. Step"),
    ],
)
def test_a_forged_block_is_found(log, changed, finding):
    with_block(log, 12, changed)
    assert finding in " ".join(verify_log(log).problems)


def test_a_decision_cannot_lean_on_the_record_that_its_neighbour_cites(log):
    with_block(log, 10, lambda block: block.records.clear(), and_those_beneath=True)
    assert verify_log(log).problems == ("Decision 10: its proof is not valid. It cites no record.",)


def as_record(*entry):
    return change(slice(1, None), to=list(entry))


UNCITED = {
    "a twin": (as_record("claim", "C1", None, None, ["99"]), "its run has another of that name"),
    "a fact about another": (
        lambda data: data.append({"facts": [{"statement": ["a claim is fraudulent", "C1"], "outcome": True}]}),
        "is about something else",
    ),
    "days that were not given": (as_record("list of days", "bank holiday", None, None, []), "no kind that was given"),
    "no kind at all": (as_record("planet", "Mars", None, None, []), "malformed"),
}


@pytest.mark.parametrize("name", UNCITED)
@pytest.mark.parametrize("more", ["", AGED], ids=["workings", "steps"])
def test_a_record_that_no_decision_cites_cannot_contradict_the_others(tmp_path, more, name):
    data, log, (forge, finding) = claims(tmp_path, 20), tmp_path / "log", UNCITED[name]
    (data / "bank holidays.csv").unlink()
    text = CLAIMS.replace("Decide whether a voucher is large.", "2026-01-01 is a bank holiday.") + more
    record_run(Policy.from_text(text), log, data)
    rewrite(log, "kind = 'run'", change(1, "fields", "list of days", to=[]))
    assert verify_log(log).problems == ()
    rewrite(log, "kind = 'record' AND payload LIKE '%\"V1\"%'", forge)
    assert finding in " ".join(verify_log(log).problems)


def test_a_decision_cannot_stand_twice_on_different_pages(log):
    rewrite(log, "decision = 60", change(slice(4, None), to=entry(log, 3)[4:]))
    assert verify_log(log).problems == ("Decision 60: its run has already decided this outcome of this record.",)


def test_a_run_whose_records_read_one_another_cannot_pass_for_one_that_splits(tmp_path):
    counting = "The count of a claim is the number of claims (the rival) where the rival is fraudulent.\n"
    policy = Policy.from_text(CLAIMS + counting + "Decide the count of a claim.")
    record_run(policy, log := tmp_path / "log", claims(tmp_path, 20))
    rewrite(log, "kind = 'run'", change(1, "by_record", to=True))
    assert "Decision 3: its proof is not valid" in " ".join(verify_log(log).problems)


def test_an_uncited_twin_is_found_in_a_run_that_an_erasure_has_shortened(tmp_path):
    data, log = claims(tmp_path, 20), tmp_path / "log"
    record_run(Policy.from_text(CLAIMS.replace("Decide whether a voucher is large.", "") + AGED), log, data)
    log_changes.erase(log, "C9", "Asked")
    rewrite(log, "kind = 'record' AND payload LIKE '%\"V1\"%'", UNCITED["a twin"][0])
    assert "its run has another of that name" in " ".join(verify_log(log).problems)
