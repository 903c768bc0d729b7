"""A run gives the same decisions whole, split or by the fallback, with several kinds, lists of days and duties."""

import pytest

from policy_studio import InputError, Policy, verify
from policy_studio.actions.compare import compare
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import logged_decisions
from policy_studio.actions.log.show import show_decision
from policy_studio.actions.log.verify import verify_log
from policy_studio.analysis.equivalence import Equivalence
from policy_studio.checker.receipts.receipt import check_receipt
from policy_studio.runs import collation, record_entries
from policy_studio.runs.verify.replay import replay
from tests.audit.support import CLAIMS, FARES, ORDERS, claims, fares, orders, proofs_of, query, take_the_fallback
from tests.support import checked_decisions, command

# Twenty claims have two decisions each. Then come these.
LIMIT, NAMED, VOUCHER, REGION = 41, 42, 43, 46
# An outcome that names its record keeps a run whole.
SPLIT_CLAIMS = CLAIMS.replace("Decide whether C4 may be paid.\n", "")
VARIANTS = {
    "as it is": ("", {}),
    "a named record": ("Decide whether C4 may be paid.", {}),
    "a date": (
        "The age of a claim on a date is the number of days from the claim's filing date to the date.\n"
        "A claim is old exactly when the age of the claim on 2026-12-31 is more than 6.\n"
        "Decide whether a claim is old. Decide the age of a claim on 2027-01-01.",
        {},
    ),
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
    "two variables": (
        "A voucher covers a claim exactly when the voucher's worth is at least the claim's amount.\n"
        "Decide whether a voucher covers a claim.",
        {},
    ),
}


@pytest.fixture
def log(tmp_path):
    record_run(Policy.from_text(CLAIMS), tmp_path / "log", claims(tmp_path, 20))
    assert proofs_of(tmp_path / "log") == ["sets"]
    return tmp_path / "log"


def split_small(patch):
    patch.setattr(record_entries, "PARTITION_ROWS", 9)
    patch.setattr(collation, "BLOCK_SUBJECTS", 7)


def in_each_way(folder, patch, text, *data):
    """Yield the spreadsheet and the decisions of the run when it is whole, when it is split, and by the fallback."""
    (policy := folder / "a.policy").write_text(text)
    for number, arrange in enumerate((lambda _: None, split_small, take_the_fallback)):
        arrange(patch)
        out, log, given = (
            folder / f"{number}.csv",
            folder / str(number),
            [it for path in data for it in ("--data", path)],
        )
        ids = command("decide", policy, *given, "--log", log, "--out", out, "--json").json["ids"]
        assert proofs_of(log) == ["steps" if arrange is take_the_fallback else "sets"]
        assert (verify_log(log).problems, replay(log).replayed, replay(log, [41, 2]).replayed) == ((), len(ids), 2)
        tried = [(it.question, str(it.answer)) for it in checked_decisions(Policy.load(policy).run(data))]
        assert tried == query(log, "SELECT question, answer FROM decisions")
        yield (
            out.read_text(),
            query(log, "SELECT payload ->> 4, payload ->> 5, payload ->> 7, payload ->> 8 FROM leaves WHERE decision"),
        )


@pytest.mark.parametrize("name", VARIANTS)
def test_each_way_gives_the_same_decisions_and_reasons(tmp_path, monkeypatch, name):
    (sentences, files), data = VARIANTS[name], claims(tmp_path, 20)
    for file, text in files.items():
        (data / file).write_text(text)
    whole, split, proved = in_each_way(tmp_path, monkeypatch, SPLIT_CLAIMS + sentences, data)
    assert whole == split == proved
    assert {"True", "False", "Unknown", "Conflict", "2026-12-29"} < {answer for _, answer, *_ in whole[1]}


def test_untidy_rows_and_further_facts_are_decided_alike(tmp_path, monkeypatch):
    data = fares(tmp_path, 30)
    with data.open("a") as file:
        file.write('Acme Ltd,1,2.50,no\nacct-007,3,9,yes\n"say ""no""",3,,\nBad,x,1,no\nT9,1,1,no\n')
    (tmp_path / "more.txt").write_text("The price of T3 is $1. T4 is cheap.")
    whole, split, proved = in_each_way(tmp_path, monkeypatch, FARES, data, tmp_path / "more.txt")
    assert whole == split == proved


def test_totals_are_decided_alike(tmp_path, monkeypatch):
    whole, split, proved = in_each_way(tmp_path, monkeypatch, ORDERS, orders(tmp_path))
    assert whole == split == proved


def test_a_conflict_in_a_loop_in_the_last_partition_sends_the_whole_run_to_the_fallback(tmp_path, monkeypatch):
    split_small(monkeypatch)
    policy = Policy.from_text(
        "A ticket has a zone (a whole number).\n"
        "A ticket is cheap if the ticket's zone is at least 1. A ticket is reduced if the ticket is cheap.\n"
        "A ticket is not cheap if the ticket is reduced and the ticket's zone is 30.\n"
        "Decide whether a ticket is cheap."
    )
    for count in (29, 30):
        (tmp_path / "tickets.csv").write_text("ticket,zone\n" + "".join(f"T{n},{n}\n" for n in range(1, count + 1)))
        summary = record_run(policy, tmp_path / "log", tmp_path / "tickets.csv")
    assert (summary.answers, proofs_of(tmp_path / "log")) == ({"True": 29, "Conflict": 1}, ["sets", "steps"])
    assert verify_log(tmp_path / "log").problems == ()


def test_two_versions_are_compared_by_partitions_as_they_are_whole(tmp_path, monkeypatch):
    new = SPLIT_CLAIMS.replace("is $6", "is $3").replace("2 business", "3 business").replace("3%", "6%")
    new = new.replace("Otherwise a claim may", "C5 must not be paid.\nOtherwise a claim may")
    log, data, tasks = tmp_path / "log", claims(tmp_path, 20), []
    record_run(Policy.from_text(SPLIT_CLAIMS), log, data)

    class Noting:
        def map(self, function, given):
            return (tasks.append(function.__name__) or function(task) for task in given)

    def changes():
        found = (compare(SPLIT_CLAIMS, new, executor=Noting(), **it) for it in ({"data": data}, {"log": log}))
        return [(it.compared, it.changed) for it in found]

    monkeypatch.setattr(Equivalence, "find", lambda *_: ([], []))
    whole = changes()
    tasks.clear()
    split_small(monkeypatch)
    assert (changes(), set(tasks)) == (whole, {"_compare_partition"})
    for compared, changed in whole:
        assert compared == 46
        assert {"What is the limit?", "Must C4 be paid?", "Is North dear?"} < {change.question for change in changed}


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


def test_an_erasure_from_a_split_run_takes_the_record_and_its_decisions_and_no_more(tmp_path, monkeypatch):
    split_small(monkeypatch)
    data, log = fares(tmp_path, 30), tmp_path / "log"
    with data.open("a") as file:
        file.write("Zorblax,1,987654.32,no\n")
    record_run(Policy.from_text(FARES), log, data)
    record_run(Policy.from_text(FARES), log, data, questions=["Is Zorblax cheap?", "Is T1 cheap?"])
    log_changes.erase(log, "Zorblax", "Asked")
    assert b"Zorblax" not in log.read_bytes()
    assert b"987654" not in log.read_bytes()
    found = verify_log(log)
    assert (found.problems, found.decisions, found.erased_decisions) == ((), 61, 3)


def test_the_log_is_searched_by_evidence(log):
    def ids(name):
        return [row["id"] for row in command("log", "list", log, "--evidence", name, "--json").json["decisions"]]

    assert ids("C4") == [7, 8, NAMED, VOUCHER + 1]
    assert ids("bank holiday") == list(range(2, 41, 2))


def test_another_writer_may_come_between_blocks(tmp_path, monkeypatch):
    split_small(monkeypatch)
    log = tmp_path / "log"

    def meanwhile(commit):
        log_changes.override(log, commit.ids[0], "Unknown", "Seen again")

    record_run(Policy.from_text(ORDERS), log, orders(tmp_path, 12), on_commit=meanwhile)
    assert (verify_log(log).problems, verify_log(log).decisions) == ((), 24)


def test_a_yes_or_no_and_a_value_are_overridden(tmp_path):
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 5))
    with pytest.raises(InputError, match="takes True, False or Unknown"):
        log_changes.override(log, 7, "3", "Seen")
    for number, given, standing in ((7, "no", "False"), (8, "3", "3")):
        assert [it.answer for it in log_changes.override(log, number, given, "Seen").overrides] == [standing]
        assert show_decision(log, number).problems == ()
    assert verify_log(log).problems == ()


def test_text_is_spelt_alike_however_large_the_table(tmp_path):
    policy = Policy.from_text(
        "A parcel has an origin (text) and a label (text).\n"
        "[Usual] The zone of a parcel is its origin.\n"
        "Despite [Usual], the zone of a parcel is its label.\n"
        "Decide the zone of a parcel."
    )
    for count in (1, 200):
        lines = "".join(f"P{n},US,us\nQ{n},US,eu\n" for n in range(count))
        (data := tmp_path / "parcels.csv").write_text(f"parcel,origin,label\n{lines}")
        assert [str(it.answer) for it in policy.decide(data)] == ["US", "eu"] * count
        record_run(policy, log := tmp_path / str(count), data)
        assert query(log, "SELECT answer FROM decisions") == [("US",), ("eu",)] * count
        assert verify_log(log).problems == ()
