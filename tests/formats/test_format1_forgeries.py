"""A run of format 1 is as hard to forge as it was, whichever form its proofs have."""

import pytest

from policy_studio.actions.log.verify import verify_log
from tests.audit.support import meddle, position_of, query, rewrite, sign_again
from tests.formats.format1 import BY_RECORD, FARES, PEOPLE, TRACES, UNCITED, change, change_block, copy_of, entry

T4 = "kind = 'record' AND json_extract(payload, '$[2]') = 'T4'"
C4 = "kind = 'record' AND payload LIKE '%\"claim\",\"C4\"%'"
V1 = "kind = 'record' AND payload LIKE '%\"V1\"%'"
DAYS = "kind = 'record' AND json_extract(payload, '$[1]') = 'list of days'"
OTHER_WORDS = "its heading is not that of an outcome that its question asks"


def problems(log):
    return " ".join(verify_log(log).problems)


def append(item):
    return lambda data: data.append(item)


FORGERIES = {
    FARES: {
        "a changed answer": ("decision = 7", change(5, to="False"), "Decision 7: its proof is not valid"),
        "a changed value": ("decision = 8", change(5, to="2.26"), "its lines give the answer 2.25, not 2.26"),
        "an Unknown for what is provable": ("decision = 7", change(5, to="Unknown"), "not Unknown"),
        "another rule": ("decision = 7", change(6, -1, to=lambda rule: rule + 1), "the rules that apply to"),
        "a hidden rule": ("decision = 7", change(6, -1, to=[]), "the rules that apply to"),
        "a dropped line": ("decision = 7", change(6, to=lambda lines: lines[:-1]), "too few lines"),
        "another question": ("decision = 7", change(4, to="Is T5 cheap?"), "Decision 7: "),
        "another subject": ("decision = 7", change(8, to=[["ticket", "T5"]]), OTHER_WORDS),
        "no record": ("decision = 7", change(6, 0, to=0), "It cites no record of its run"),
        "steps for a working": ("decision = 7", change(6, to=3), "not in the form of its run's"),
        "a changed fact": (T4, change(5, 1, to="400"), "Decision 7: its proof is not valid"),
        "a fact that is no number": (T4, change(5, 1, to="4e0"), "number is malformed"),
        "a number that is never computed": (T4, change(5, 1, to="1e999999999"), "malformed"),
        "an unreadable cell": (T4, append({"unreadable": ["the price of a ticket"]}), "not read whole"),
        "a number for a yes or no": (T4, change(5, 2, to=0), "must be true or false"),
        "a second name": (T4, append({"name": "T5"}), "its kind or its name twice"),
        "a refused row": (T4, append({"refused": True}), "a record that is refused"),
        "a complete field": (T4, append({"complete": ["a ticket is cheap"]}), "only a relation"),
        "a twin": (T4, change(2, to="T12"), "its run has another of that name"),
        "a longer entry": ("decision = 7", append(0), "malformed"),
        "a position with a point": ("decision = 8", change(6, 0, to=float), "It cites no record of its run"),
        "a circular order": (
            "kind = 'run'",
            change(1, "lines", to=lambda orders: {key: order[::-1] for key, order in orders.items()}),
            "Decision 2: its proof is not valid. The working: no earlier line gives",
        ),
    },
    TRACES: {
        "a dropped holiday": (DAYS, change(6, "facts", to=lambda days: days[:1]), "its lines give the answer"),
        "a hidden list of days": (DAYS, change(1, to="region"), "its proof is not valid"),
        "a duty without its conflict": ("decision = 9", change(5, to="True"), "the answer Conflict, not True"),
        "a fact of the policy ignored": ("decision = 5", change(5, to="True"), "the answer Unknown, not True"),
        "a changed constant": ("decision = 41", change(5, to="7"), "the answer 6, not 7"),
        "a record left uncited": ("decision = 1", change(6, 0, to=None), "the record of C1 is missing"),
        "a named record left uncited": ("decision = 42", change(6, 0, to=None), "the record of C4 is missing"),
        "another record for a named one": ("decision = 42", change(6, 0, to=lambda at: at + 2), "C4 is missing"),
        "a record that nothing names": ("decision = 46", change(4, to="Is West dear?"), "Decision 46: "),
        "a record's answer for another's": ("decision = 47", change(5, to="True"), "Unknown, not True"),
        "another heading": ("decision = 1", change(7, to="deadline"), OTHER_WORDS),
    },
    BY_RECORD: {
        "a changed answer": ("decision = 12", change(5, to="False"), "Decision 12: its proof is not valid. The answer"),
        "another question": ("decision = 12", change(4, to="Is C5 old?"), "Decision 12: "),
        "no subject": ("decision = 12", change(8, to=[]), OTHER_WORDS),
        "another heading": ("decision = 12", change(7, to="deadline"), OTHER_WORDS),
        "another's proof": ("decision = 12", change(6, to=lambda at: at - 2), "its words do not mean"),
        "a record for a proof": ("decision = 12", change(6, to=5), "Entry 5 is needed as “steps”"),
        "a working for steps": ("decision = 12", change(6, to=[5, 1]), "not in the form of its run's"),
        "a changed fact": (C4, change(5, 1, to="2026-12-01"), "Decision 11: its proof is not valid. Step"),
        "a dropped holiday": (DAYS, change(6, "facts", to=lambda days: days[:1]), "gives another outcome"),
        "another date": ("decision = 63", change(4, to="What is the age of C7 on 2027-01-02?"), "Decision 63: "),
        "a record outside the run": ("kind = 'run'", change(1, "records", 0, 1, to=3), "no record of its run"),
    },
    PEOPLE: {
        "a changed answer": ("decision = 1", change(5, to="True"), "Decision 1: its proof is not valid"),
        "a record for a proof": ("decision = 1", change(6, to=5), "its proof is not whole"),
        "a selection that omits a record": (
            "kind = 'record' AND payload LIKE '%\"A1\"%'",
            change(5, to=["pass0"]),
            "leaves out A1",
        ),
        "another run's selection": ("kind = 'selection'", change(1, to=0), "it is of no run"),
        "a run that passes for a split one": ("kind = 'run'", change(1, "by_record", to=True), "cites a selection"),
    },
}


@pytest.mark.parametrize("name", [*FORGERIES, *UNCITED])
def test_an_honest_copy_verifies(tmp_path, name):
    assert verify_log(copy_of(name, tmp_path)).problems == ()


@pytest.mark.parametrize(("name", "case"), [(name, case) for name, cases in FORGERIES.items() for case in cases])
def test_a_key_holders_forgery_is_found(tmp_path, name, case):
    log, (condition, forge, finding) = copy_of(name, tmp_path), FORGERIES[name][case]
    rewrite(log, condition, forge)
    assert finding in problems(log)


@pytest.mark.parametrize(
    ("changed", "finding"),
    [
        (lambda block: block.selections.append(3), "cites a selection, in a run that decides each record by itself"),
        (lambda block: block.records.append(1), "It cites no record of its run"),
        (lambda block: block.blocks.append(10**6), "Decision 12: it is malformed"),
        (lambda block: block.blocks.append(-(10**6)), "Decision 12: its proof is not whole"),
        (lambda block: block.records.append([1]), "Decision 12: it is malformed"),
        (lambda block: block.steps[-2].update(outcome=False), "Decision 12: its proof is not valid. Step"),
    ],
)
def test_a_forged_block_is_found(tmp_path, changed, finding):
    change_block(log := copy_of(BY_RECORD, tmp_path), 12, changed)
    assert finding in problems(log)


def test_a_decision_cannot_lean_on_the_record_that_its_neighbour_cites(tmp_path):
    change_block(log := copy_of(BY_RECORD, tmp_path), 10, lambda block: block.records.clear(), and_those_beneath=True)
    assert "Decision 10: its proof is not valid. Step 1: the record of C4 is missing" in problems(log)


def test_a_record_of_another_kind_is_no_stand_in(tmp_path):
    log = copy_of(TRACES, tmp_path)
    voucher = position_of(log, "kind = 'record' AND payload LIKE '%\"voucher\",\"C4\"%'")
    rewrite(log, "decision = 7", change(6, 0, to=voucher))
    assert "Decision 7: its proof is not valid. The working: the record of C4 is missing" in problems(log)


@pytest.mark.parametrize(("name", "first", "again"), [(TRACES, 2, 39), (TRACES, 41, 42), (BY_RECORD, 3, 60)])
def test_a_decision_cannot_stand_twice_in_place_of_another(tmp_path, name, first, again):
    log = copy_of(name, tmp_path)
    rewrite(log, f"decision = {again}", change(slice(4, None), to=entry(log, first)[4:]))
    assert problems(log) == f"Decision {again}: its run has already decided this outcome of this record."


def as_record(*fields):
    return change(slice(1, None), to=list(fields))


@pytest.mark.parametrize(
    ("forge", "finding"),
    [
        (as_record("claim", "C1", None, None, ["99"]), "its run has another of that name"),
        (append({"facts": [{"statement": ["a claim is fraudulent", "C1"], "outcome": True}]}), "about something else"),
        (as_record("list of days", "bank holiday", None, None, []), "its kind was not given"),
        (as_record("planet", "Mars", None, None, []), "its kind was not given"),
    ],
)
@pytest.mark.parametrize("name", UNCITED)
def test_a_record_that_no_decision_cites_cannot_contradict_the_others(tmp_path, name, forge, finding):
    rewrite(log := copy_of(name, tmp_path), "kind = 'run'", change(1, "fields", "list of days", to=[]))
    rewrite(log, V1, forge)
    assert finding in problems(log)


def test_a_list_of_days_is_read_however_its_json_is_spelt(tmp_path):
    respelt = "replace(payload, '\"list of days\"', ' \"list of d\\u0061ys\"')"
    meddle(log := copy_of(TRACES, tmp_path), f"UPDATE leaves SET payload = {respelt} WHERE {DAYS}")
    sign_again(log)
    assert verify_log(log).problems == ()


@pytest.mark.parametrize("name", ["k\u20134", "\u212a-4", " k-4"])
def test_a_question_must_mean_its_own_record_and_no_look_alike(tmp_path, name):
    """In a question, a long dash is a hyphen and the Kelvin sign is a K."""
    rewrite(log := copy_of(FARES, tmp_path), T4, change(2, to=name))
    for number in (7, 8):
        rewrite(log, f"decision = {number}", change(4, to=lambda text: text.replace("T4", f'the ticket "{name}"')))
        rewrite(log, f"decision = {number}", change(8, to=[["ticket", name]]))
    assert problems(log).startswith("Decision 7: ")


def test_a_record_cannot_be_hidden_inside_its_neighbours(tmp_path):
    """Side by side, these three read as the honest records. Alone, T4 costs $400, and is still logged as cheap."""
    first = position_of(log := copy_of(FARES, tmp_path), T4) - 1
    (before,), (own,), (after,) = query(log, "SELECT payload FROM leaves WHERE position >= ? LIMIT 3", first)
    forged = f'{before},{own[:-1]},{{"x":[0', own.replace('"4.25"', '"400"'), f'["record",0]]}}],{after}'
    update = "UPDATE leaves SET payload = ? WHERE position = ?"
    meddle(log, *((update, (payload, position)) for position, payload in enumerate(forged, first)))
    sign_again(log)
    assert "malformed" in problems(log)
