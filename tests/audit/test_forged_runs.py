"""Someone who holds every key can sign any run, but `verify` works it out again and finds what was forged."""

import shutil

import pytest

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.actions.log.verify import verify_log
from policy_studio.audit.checks import integrity
from policy_studio.audit.database import DamagedLog
from policy_studio.audit.keys import actor_named
from policy_studio.audit.writer import writing
from policy_studio.runs import record_entries
from policy_studio.runs.recorder import RunRecorder
from policy_studio.runs.verify.replay import replay
from tests.audit.support import (
    CLAIMS,
    FARES,
    ORDERS,
    claims,
    fares,
    meddle,
    orders,
    position_of,
    query,
    rewrite,
    sign_again,
    take_the_fallback,
)
from tests.audit.test_split_runs import LIMIT, NAMED, REGION, SPLIT_CLAIMS
from tests.formats.format1 import change, entry

NOT_DUE = "no decision with its heading and records is due"
DAYS = "kind = 'record' AND json_extract(payload, '$[1]') = 'list of days'"


def record(name):
    return f"kind = 'record' AND json_extract(payload, '$[2]') = '{name}'"


def findings(log):
    return " ".join(verify_log(log).problems)


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(record_entries, "PARTITION_ROWS", 9)


@pytest.fixture(params=["sets", "steps"])
def either_way(request, monkeypatch):
    if request.param == "steps":
        take_the_fallback(monkeypatch)


@pytest.fixture
def fares_log(tmp_path):
    record_run(Policy.from_text(FARES), tmp_path / "log", fares(tmp_path, 60))
    return tmp_path / "log"


def claims_log(folder, text=CLAIMS):
    record_run(Policy.from_text(text), folder / "log", claims(folder, 20))
    return folder / "log"


OF_FARES = {
    "a changed answer": ("decision = 7", change(5, to="False"), "Decision 7: its answer does not follow"),
    "a changed value": ("decision = 8", change(5, to="2.26"), "it is 2.25 by the rules, and not 2.26"),
    "an Unknown for what is provable": ("decision = 7", change(5, to="Unknown"), "and not Unknown"),
    "an answer in other letters": ("decision = 7", change(5, to="TRUE"), "and not TRUE"),
    "another question": ("decision = 7", change(4, to="Is T5 cheap?"), "Decision 7: The question: its words do not"),
    "another subject": ("decision = 7", change(8, to=[["ticket", "T5"]]), "Decision 7: The question"),
    "no subject": ("decision = 7", change(8, to=[]), f"Decision 7: {NOT_DUE}"),
    "a stored proof": ("decision = 7", change(6, to=3), f"Decision 7: {NOT_DUE}"),
    "a longer entry": ("decision = 7", lambda data: data.append(0), f"Decision 7: {NOT_DUE}"),
    "a changed fact": (record("T4"), change(5, 1, to="400"), "Decision 7: its answer does not follow"),
    "a fact that is no number": (record("T4"), change(5, 1, to="4e0"), "number is malformed"),
    "a number for a yes or no": (record("T4"), change(5, 2, to=0), "must be true or false"),
    "a second name": (record("T4"), lambda data: data.append({"name": "T5"}), "its kind or its name twice"),
    "a refused row": (record("T4"), lambda data: data.append({"refused": True}), f"Decision 7: {NOT_DUE}"),
    "a complete field": (record("T4"), lambda data: data.append({"complete": ["a ticket is cheap"]}), "a relation"),
    "a namesake in another partition": (record("T4"), change(2, to="T50"), "its run has another of that name"),
    "changed rules": ("kind = 'rules'", change(1, "rules", 1, "outcome", to=False), "not those that its text states"),
    "a dropped rule": ("kind = 'rules'", change(1, "rules", to=lambda it: it[:-1]), "not those that its text states"),
    "no rules": ("kind = 'run'", change(1, "rules", to=0), "is needed as “rules”"),
    "a record outside the run": ("kind = 'run'", change(1, "records", 0, 1, to=3), f"Decision 7: {NOT_DUE}"),
    "another way of checking": ("kind = 'run'", change(1, "proofs", to="trust"), "does not say how it was checked"),
    "a run passed off as format 1": ("kind = 'run'", lambda data: data[1].pop("proofs"), "as its format says"),
}


@pytest.mark.parametrize("name", OF_FARES)
def test_a_forged_run_of_separate_records_is_found(fares_log, name):
    condition, forge, finding = OF_FARES[name]
    rewrite(fares_log, condition, forge)
    assert finding in findings(fares_log)


OF_CLAIMS = {
    "a dropped holiday": (DAYS, change(6, "facts", to=lambda days: days[:1])),
    "a hidden list of days": (DAYS, change(1, to="region")),
    "a duty without its conflict": ("decision = 9", change(5, to="True")),
    "a fact of the policy ignored": ("decision = 5", change(5, to="True")),
    "a changed constant": (f"decision = {LIMIT}", change(5, to="7")),
    "another record for a named one": (f"decision = {NAMED}", change(4, to="May C6 be paid?")),
    "a record that nothing names": (f"decision = {REGION}", change(4, to="Is West dear?")),
    "a record's answer for another's": (f"decision = {REGION + 1}", change(5, to="True")),
    "another's heading": ("decision = 1", change(7, to="deadline")),
    "no heading": ("decision = 2", change(7, to="")),
    "a heading of another kind": (f"decision = {LIMIT}", change(7, to="large")),
}


@pytest.mark.usefixtures("either_way")
def test_forged_runs_of_several_kinds_are_found(tmp_path):
    honest = claims_log(tmp_path)
    assert findings(honest) == ""
    for name, (condition, forge) in OF_CLAIMS.items():
        rewrite(log := shutil.copyfile(honest, tmp_path / "forged"), condition, forge)
        place = condition.replace("decision =", "Decision") if condition.startswith("decision") else ""
        assert findings(log).startswith(place) and findings(log), name


@pytest.mark.usefixtures("either_way")
def test_a_decision_cannot_stand_twice_in_place_of_another(tmp_path):
    honest = claims_log(tmp_path)
    for first, again in [(1, 3), (2, 39), (LIMIT, NAMED), (NAMED, 45), (REGION, REGION + 1)]:
        log = shutil.copyfile(honest, tmp_path / "forged")
        rewrite(log, f"decision = {again}", change(slice(4, None), to=entry(log, first)[4:]))
        (problem,) = verify_log(log).problems
        assert problem.startswith(f"Decision {again}: ")


def test_decisions_cannot_change_places(fares_log):
    first, second = entry(fares_log, 1), entry(fares_log, 3)
    rewrite(fares_log, "decision = 1", change(slice(4, None), to=second[4:]))
    rewrite(fares_log, "decision = 3", change(slice(4, None), to=first[4:]))
    assert NOT_DUE in findings(fares_log)


@pytest.mark.usefixtures("either_way")
def test_a_policy_may_ask_for_one_outcome_twice(tmp_path):
    log = claims_log(tmp_path, CLAIMS + "Decide the limit.\nDecide the deadline of a claim (the late one).")
    assert (verify_log(log).problems, verify_log(log).decisions) == ((), 68)


def forging_selections(monkeypatch, folder, forge):
    """Record a run whose selections were changed before they were logged."""
    add = RunRecorder._add_selections

    def add_forged(recorder, batch):
        forge(recorder._decided.selections)
        add(recorder, batch)

    monkeypatch.setattr(RunRecorder, "_add_selections", add_forged)
    record_run(Policy.from_text(ORDERS), folder / "log", orders(folder))
    return folder / "log"


def at_key(key, to):
    def forge(selections):
        (name,) = (name for name in selections.members if name[1] == key)
        if to is None:
            del selections.members[name]
        else:
            selections.members[name] = to(selections.members[name])

    return forge


def one_more(selections):
    site, _ = next(iter(selections.members))
    selections.members[site, '["Nobody"]'] = []


WRONG = "does not list the records that the rules select"
OF_SELECTIONS = {
    "a dropped member": (at_key('["B1"]', lambda members: members[1:]), WRONG),
    "an added member": (at_key('["B1"]', lambda members: [*members, "O2"]), WRONG),
    "a member twice": (at_key('["B1"]', lambda members: [*members, members[0]]), ""),
    "a missing selection": (at_key('["B1"]', None), "is missing"),
    "a missing empty selection": (at_key('["c"]', None), "is missing"),
    "an extra selection": (one_more, "is one that the rules do not ask for"),
    "a false witness": (at_key('["a"]', lambda _: "X3"), WRONG),
    "a witness where there is none": (at_key('["c"]', lambda _: "X1"), WRONG),
    "a witness for a total": (at_key('["B1"]', lambda members: members[0]), WRONG),
    "no member in place of a witness": (at_key('["a"]', lambda _: []), WRONG),
    "a part that is not logged": (at_key('["B1"]', lambda _: [{"part": "0" * 32}]), ""),
}


@pytest.mark.parametrize("name", OF_SELECTIONS)
def test_a_forged_selection_is_found(tmp_path, monkeypatch, name):
    forge, finding = OF_SELECTIONS[name]
    (problem,) = verify_log(forging_selections(monkeypatch, tmp_path, forge)).problems
    assert finding in problem


@pytest.mark.parametrize(
    ("forge", "finding"),
    [
        (lambda them: them.insert(0, them.pop(0)._replace(members=())), "a selection leaves out"),
        (lambda them: them.append(them[0]), "a selection stands twice"),
        (lambda them: them.remove(next(it for it in them if not it.where)), "it lacks the selection of every"),
    ],
)
def test_a_forged_selection_of_the_fallback_is_found(tmp_path, monkeypatch, forge, finding):
    take_the_fallback(monkeypatch)
    assert finding in findings(forging_selections(monkeypatch, tmp_path, forge))


def test_a_selection_cannot_be_slipped_in_later(tmp_path, monkeypatch):
    log = forging_selections(monkeypatch, tmp_path, lambda _: None)
    ((payload,),) = query(log, "SELECT payload FROM leaves WHERE kind = 'selection' AND payload LIKE '%\"B1\"%'")
    with writing(log, actor_named(None), create=False) as writer, writer.transaction() as (_, batch):
        batch.add("selection", payload.replace('"O1",', "").encode())
    assert "a selection that was added after its run's" in findings(log)


def test_an_erasure_does_not_cover_a_dropped_member(tmp_path, monkeypatch):
    log = forging_selections(monkeypatch, tmp_path, lambda _: None)
    log_changes.erase(log, "O2", "Asked")
    assert findings(log) == ""
    meddle(log, """UPDATE leaves SET payload = replace(payload, '"O1",', '') WHERE kind = 'selection'""")
    sign_again(log)
    assert findings(log)


UNREAD = {
    "a twin": (change(slice(1, None), to=["claim", "C1", None, None, ["99"]]), "its run has another of that name"),
    "a fact about another": (
        lambda data: data.append({"facts": [{"statement": ["a claim is fraudulent", "C1"], "outcome": True}]}),
        "is about something else",
    ),
    "no kind that was given": (change(slice(1, None), to=["planet", "Mars", None, None, []]), "was not given"),
}


@pytest.mark.parametrize("name", UNREAD)
@pytest.mark.usefixtures("either_way")
def test_a_record_that_no_decision_reads_cannot_contradict_the_others(tmp_path, name):
    log = claims_log(tmp_path, SPLIT_CLAIMS.replace("Decide whether a voucher is large.", ""))
    log_changes.erase(log, "C9", "Asked")
    forge, finding = UNREAD[name]
    rewrite(log, record("V1"), forge)
    assert finding in findings(log)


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


@pytest.mark.parametrize("condition", [record("T30"), "decision = 100"])
def test_a_change_amid_many_entries_of_one_kind_is_found(fares_log, monkeypatch, condition):
    monkeypatch.setattr(integrity, "_CHUNK_ROWS", 10)
    position, honest = position_of(fares_log, condition), fares_log.read_bytes()
    assert findings(fares_log) == ""
    for name, setting in MEDDLING.items():
        fares_log.write_bytes(honest)
        meddle(fares_log, f"UPDATE leaves SET {setting} WHERE position = {position}")
        assert f"Entry {position}" in findings(fares_log), name


@pytest.mark.parametrize(("item", "finding"), [(1, "out of order"), (2, "had not started"), (3, "its time")])
def test_a_signed_decision_that_is_unlike_its_neighbours_is_found(fares_log, monkeypatch, item, finding):
    monkeypatch.setattr(integrity, "_CHUNK_ROWS", 10)
    rewrite(fares_log, "decision = 100", change(item, to=lambda number: number + 1))
    assert finding in verify_log(fares_log).problems[0]


@pytest.mark.usefixtures("either_way")
def test_a_cell_that_is_no_number_is_a_finding_and_is_not_computed(tmp_path):
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 5))
    for cell in ("four", "1/0", "1e999999999"):
        rewrite(log, record("T4"), change(5, 1, to=cell))
        assert "malformed" in verify_log(log).problems[0], cell
        with pytest.raises(DamagedLog, match="malformed"):
            replay(log)


@pytest.mark.parametrize(
    ("name", "is_read_back"),
    [("k-4", True), ("k'4", True), ("k\u20134", False), ("\u212a-4", False), (" k-4", False), ("k\n4", False)],
)
@pytest.mark.usefixtures("either_way")
def test_a_question_must_mean_its_own_record_and_no_look_alike(tmp_path, name, is_read_back):
    """In a question, a long dash is a hyphen and the Kelvin sign is a K."""
    record_run(Policy.from_text(FARES), log := tmp_path / "log", fares(tmp_path, 5))
    rewrite(log, record("T4"), change(2, to=name))
    for number in (7, 8):
        rewrite(log, f"decision = {number}", change(4, to=lambda text: text.replace("T4", f'the ticket "{name}"')))
        rewrite(log, f"decision = {number}", change(8, to=[["ticket", name]]))
    assert findings(log)[:12] == ("" if is_read_back else "Decision 7: ")


def test_a_record_cannot_be_hidden_inside_its_neighbours(fares_log):
    """Side by side, these three read as the honest records. Alone, T4 costs $400, and is still logged as cheap."""
    first = position_of(fares_log, record("T4")) - 1
    (before,), (own,), (after,) = query(fares_log, "SELECT payload FROM leaves WHERE position >= ? LIMIT 3", first)
    forged = f'{before},{own[:-1]},{{"x":[0', own.replace('"4.25"', '"400"'), f'["record",0]]}}],{after}'
    update = "UPDATE leaves SET payload = ? WHERE position = ?"
    meddle(fares_log, *((update, (payload, position)) for position, payload in enumerate(forged, first)))
    sign_again(fares_log)
    assert findings(fares_log)


def test_replay_reports_a_changed_answer(fares_log):
    assert (replay(fares_log).replayed, replay(fares_log, [7, 100]).replayed, replay(fares_log).mismatches) == (
        120,
        2,
        [],
    )
    rewrite(fares_log, "decision = 99", change(5, to="Conflict"))
    for ids in (None, [99]):
        assert [(it.id, it.recorded, it.replayed) for it in replay(fares_log, ids).mismatches] == [
            (99, "Conflict", "False")
        ]
