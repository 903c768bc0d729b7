"""A large table whose records never read one another is logged with workings, and is as hard to forge."""

import pytest

from policy_studio import CheckFailed, Policy, verify
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.read import logged_decision
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.checks import integrity
from policy_studio.audit.database import DamagedLog
from policy_studio.reasoner.relational import judging, partitioning, vector_ops, vectors
from policy_studio.runs import partition
from policy_studio.runs.verify.replay import replay
from tests.audit.support import FARES, fares, meddle, position_of, query, rewrite, sign_again
from tests.support import command


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(partition, "PARTITION_ROWS", 90)


@pytest.fixture
def log(tmp_path):
    record_run(Policy.from_text(FARES), tmp_path / "log", fares(tmp_path))
    assert query(tmp_path / "log", "SELECT count(*) FROM leaves WHERE kind = 'steps'") == [(0,)]
    return tmp_path / "log"


def test_it_gives_the_answers_and_reasons_that_full_proofs_give(tmp_path, monkeypatch):
    data, policy = fares(tmp_path, 210), tmp_path / "fares.policy"
    policy.write_text(FARES)
    with data.open("a") as file:
        file.write('Acme Ltd,1,2.50,no\nacct-007,3,9,yes\n"say ""no""",3,,\nBad,x,1,no\nT9,1,1,no\n')
    (tmp_path / "more.txt").write_text("The price of T3 is $1. T4 is cheap.")
    written = []
    for name, fewest in (("worked", 0), ("stepwise", 10**6)):
        monkeypatch.setattr(partitioning, "FEWEST_ROWS", fewest)
        out, log = tmp_path / f"{name}.csv", tmp_path / name
        made = command("decide", policy, "--data", data, "--data", tmp_path / "more.txt", "--log", log, "--out", out)
        assert made.status == 1
        assert "3 rows were refused" in made.out
        assert verify_log(log).problems == ()
        assert bool(query(log, "SELECT 1 FROM leaves WHERE kind = 'steps'")) == bool(fewest)
        written.append((out.read_bytes(), query(log, "SELECT answer FROM decisions")))
    assert written[0] == written[1]
    assert {"True", "False", "Unknown", "Conflict"} < {answer for (answer,) in written[0][1]}


def test_a_working_is_exported_as_a_whole_certificate(log, tmp_path):
    certificate = logged_decision(log, 8).certificate
    assert (certificate["question"], certificate["answer"]) == ("What is the refund of T4?", "2.25")
    assert verify(certificate).valid
    assert [record["name"] for record in certificate["evidence"]["records"]] == ["T4"]
    assert command("export", log, 7, 8, "--out", tmp_path / "report.json").status == 0
    assert command("verify", tmp_path / "report.json").status == 0


def change(*path, to):
    def changed(data):
        for key in path[:-1]:
            data = data[key]
        data[path[-1]] = to(data[path[-1]]) if callable(to) else to

    return changed


T4 = "kind = 'record' AND json_extract(payload, '$[2]') = 'T4'"
FORGERIES = {
    "a changed answer": ("decision = 7", change(5, to="False"), "Decision 7: its proof is not valid"),
    "a changed value": ("decision = 8", change(5, to="2.26"), "its lines give the answer 2.25, not 2.26"),
    "an Unknown for what is provable": ("decision = 7", change(5, to="Unknown"), "not Unknown"),
    "another rule": ("decision = 7", change(6, -1, to=lambda rule: rule + 1), "the rules that apply to"),
    "a hidden rule": ("decision = 7", change(6, -1, to=[]), "the rules that apply to"),
    "a dropped line": ("decision = 7", change(6, to=lambda lines: lines[:-1]), "malformed"),
    "another question": ("decision = 7", change(4, to="Is T5 cheap?"), "its words do not mean"),
    "another subject": ("decision = 7", change(8, to=[["ticket", "T5"]]), "another record"),
    "no record": ("decision = 7", change(6, 0, to=0), "Decision 7: its record is blank, or is something else"),
    "steps for a working": ("decision = 7", change(6, to=3), "Decision 7: its record is blank"),
    "a changed fact": (T4, change(5, 1, to="400"), "Decision 7: its proof is not valid"),
    "a fact that is no number": (T4, change(5, 1, to="4e0"), "number is malformed"),
    "an unreadable cell": (T4, lambda data: data.append({"unreadable": ["the price of a ticket"]}), "not read whole"),
    "a number for a yes or no": (T4, change(5, 2, to=0), "must be true or false"),
    "a second name": (T4, lambda data: data.append({"name": "T5"}), "its kind or its name twice"),
    "a field of its own": (T4, lambda data: data.append({"colour": "red"}), "has a field that it may not"),
    "a refused row": (T4, lambda data: data.append({"refused": True}), "T4 is refused"),
    "a complete field": (T4, lambda data: data.append({"complete": ["a ticket is cheap"]}), "only a relation"),
    "a longer entry": ("decision = 7", lambda data: data.append(0), "not in the form of a decision"),
    "a position with a point": ("decision = 8", change(6, 0, to=float), "not in the form of a decision"),
    "a circular order": (
        "kind = 'run'",
        change(1, "lines", to=lambda it: {k: v[::-1] for k, v in it.items()}),
        "earlier",
    ),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_key_holders_forgery_is_found(log, name):
    condition, forge, finding = FORGERIES[name]
    rewrite(log, condition, forge)
    assert finding in " ".join(verify_log(log).problems)


MEDDLING = {
    "a salt": "salt = zeroblob(16)",
    "a long salt": "salt = CAST(salt || '[' AS BLOB), payload = substr(payload, 2)",
    "a payload": "payload = payload || ' '",
    "a blob": "payload = CAST(payload AS BLOB)",
    "a blank": "payload = NULL, salt = NULL",
    "a hint": "hash = zeroblob(4)",
    "a kind": "kind = 'message'",
    "a number": "decision = 9999",
    "a position": "position = -1",
}


@pytest.mark.parametrize("condition", ["kind = 'record' AND payload LIKE '%\"T100\"%'", "decision = 100"])
def test_a_change_amid_many_entries_of_one_kind_is_found(log, monkeypatch, condition):
    monkeypatch.setattr(integrity, "_CHUNK_ROWS", 10)
    position, honest = position_of(log, condition), log.read_bytes()
    assert verify_log(log).problems == ()
    for name, setting in MEDDLING.items():
        log.write_bytes(honest)
        meddle(log, f"UPDATE leaves SET {setting} WHERE position = {position}")
        assert f"Entry {position}" in " ".join(verify_log(log).problems), name


@pytest.mark.parametrize(("item", "finding"), [(1, "out of order"), (2, "had not started"), (3, "its time")])
def test_a_signed_decision_that_is_unlike_its_neighbours_is_found(log, monkeypatch, item, finding):
    monkeypatch.setattr(integrity, "_CHUNK_ROWS", 10)
    rewrite(log, "decision = 100", change(item, to=lambda number: number + 1))
    assert finding in verify_log(log).problems[0]


def test_a_record_that_stands_twice_is_found_across_pages(log):
    rewrite(log, T4, change(2, to="T200"))
    for number, question in ((7, "Is T200 cheap?"), (8, "What is the refund of T200?")):
        rewrite(log, f"decision = {number}", change(4, to=question))
        rewrite(log, f"decision = {number}", change(8, to=[["ticket", "T200"]]))
    assert "its run has another of that name" in " ".join(verify_log(log).problems)


@pytest.mark.parametrize("fewest", [0, 10**6], ids=["workings", "steps"])
def test_a_cell_that_is_no_number_is_a_finding_and_is_not_computed(tmp_path, monkeypatch, fewest):
    monkeypatch.setattr(partitioning, "FEWEST_ROWS", fewest)
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 5))
    for cell in ("four", "1/0", "1e999999999"):
        rewrite(log, T4, change(5, 1, to=cell))
        assert "malformed" in verify_log(log).problems[0], cell
        with pytest.raises(DamagedLog, match="malformed"):
            replay(log)


@pytest.mark.parametrize(
    ("name", "is_read_back"),
    [("k-4", True), ("k'4", True), ("k\u20134", False), ("\u212a-4", False), (" k-4", False), ("k\n4", False)],
)
def test_a_question_must_mean_its_own_record_and_no_look_alike(tmp_path, monkeypatch, name, is_read_back):
    """In a question, a long dash is a hyphen and the Kelvin sign is a K."""
    monkeypatch.setattr(partitioning, "FEWEST_ROWS", 0)
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 5))
    rewrite(log, T4, change(2, to=name))
    for number in (7, 8):
        rewrite(log, f"decision = {number}", change(4, to=lambda text: text.replace("T4", f'the ticket "{name}"')))
        rewrite(log, f"decision = {number}", change(8, to=[["ticket", name]]))
    finding = "Decision 7: its proof is not valid. The question: its words do not mean the query that was answered."
    assert verify_log(log).problems == (() if is_read_back else (finding,))


def test_a_record_cannot_be_hidden_inside_its_neighbours(log):
    """Side by side, these three read as the honest records. Alone, T4 costs $400, and is still logged as cheap."""
    first = position_of(log, T4) - 1
    (before,), (own,), (after,) = query(log, "SELECT payload FROM leaves WHERE position >= ? LIMIT 3", first)
    forged = f'{before},{own[:-1]},{{"x":[0', own.replace('"4.25"', '"400"'), f'["record",0]]}}],{after}'
    update = "UPDATE leaves SET payload = ? WHERE position = ?"
    meddle(log, *((update, (payload, position)) for position, payload in enumerate(forged, first)))
    sign_again(log)
    assert verify_log(log).problems == ("Decision 5: its record is blank, or is something else.",)


def test_text_is_spelt_alike_however_large_the_table(tmp_path):
    policy = Policy.from_text(
        "A parcel has an origin (text) and a label (text).\n"
        "[Usual] The zone of a parcel is its origin.\n"
        "Despite [Usual], the zone of a parcel is its label.\n"
        "Decide the zone of a parcel."
    )
    for count in (1, 200):
        lines = "".join(f"P{n},US,us\nQ{n},US,eu\n" for n in range(count))
        (tmp_path / "parcels.csv").write_text(f"parcel,origin,label\n{lines}")
        assert [str(it.answer) for it in policy.decide(tmp_path / "parcels.csv")] == ["US", "eu"] * count


def test_replay_reports_a_changed_answer(log):
    assert (replay(log).replayed, replay(log, [7, 400]).replayed, replay(log).mismatches) == (500, 2, [])
    rewrite(log, "decision = 7", change(5, to="False"))
    assert [(it.id, it.recorded, it.replayed) for it in replay(log).mismatches] == [(7, "False", "True")]


FAULTS = {
    "a comparison": (vector_ops, "_ORDERS", vector_ops._ORDERS | {"<=": vector_ops._ORDERS["<"]}),
    "a sum": (vector_ops, "_SUMS", vector_ops._SUMS | {"minus": vector_ops._SUMS["plus"]}),
    "a junction": (vectors, "_both", vectors._either),
    "a priority": (judging.Judging, "_winner", lambda self, live: list(self._rules)[-1]),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_in_the_fast_path_is_never_logged(tmp_path, monkeypatch, name):
    monkeypatch.setattr(*FAULTS[name])
    with pytest.raises(CheckFailed, match="The working"):
        record_run(Policy.from_text(FARES), tmp_path / "log", fares(tmp_path))
    assert query(tmp_path / "log", "SELECT * FROM decisions") == []


def test_an_erasure_takes_the_record_and_its_workings_and_no_more(tmp_path):
    data, log = fares(tmp_path), tmp_path / "log"
    with data.open("a") as file:
        file.write("Zorblax,1,987654.32,no\n")
    record_run(Policy.from_text(FARES), log, data)
    record_run(Policy.from_text(FARES), log, data, questions=["Is Zorblax cheap?", "Is T1 cheap?"])
    log_changes.erase(log, "Zorblax", "Asked")
    assert b"Zorblax" not in log.read_bytes()
    assert b"987654" not in log.read_bytes()
    found = verify_log(log)
    assert (found.problems, found.decisions, found.erased_decisions) == ((), 501, 3)


def test_the_log_is_searched_by_rule_and_by_evidence(log):
    def ids(*options):
        return [row["id"] for row in command("log", "list", log, *options, "--json").json["decisions"]]

    assert ids("--evidence", "t4") == [7, 8]
    assert ids("--rule", "Premium", "--limit", 2) == [9, 10]
