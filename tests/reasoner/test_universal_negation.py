"""A relation is denied of all records but a few in one step, so that proofs do not grow with the square of the data."""

import random
from copy import deepcopy

import pytest

from policy_studio import Policy
from policy_studio.checker.kernel.certificate import check
from policy_studio.reasoner.fixpoint import universal_negation
from tests.checker.forging import assert_rejected, passed_off, settled, with_steps
from tests.properties.harness import seeds

VOCABULARY = """
A firm may or may not be banned.
A holding has an owner (a firm), a target (a firm) and a stake (a percentage).
"""
CONTROLS = """
A firm controls another firm if there is a holding where all of these are true:
- the holding's owner is the firm
- the holding's target is the other firm
- the holding's stake is more than 50%.
"""
DOMINATES = """
A firm dominates another firm if the firm controls the other firm.
A firm dominates a firm (the child) if there is a firm (the parent) where the firm dominates the parent and
the parent controls the child.
"""
DEFAULTS = """
Otherwise a firm does not control a firm (the child).
Otherwise a firm does not dominate a firm (the child).
"""
TAINTED = """
A firm is tainted exactly when there is a firm (the parent) where the parent dominates the firm and
the parent is banned.
Decide whether a firm is tainted.
"""
CONTROL = VOCABULARY + CONTROLS + DOMINATES + DEFAULTS + TAINTED
THROUGH = "A firm dominates another firm if there is a firm (the link) where the firm {} the other firm."
FROM_THE_RIGHT = THROUGH.format("controls the link and the link dominates")
VARIATIONS = [
    "",
    "F1 controls F2. F3 dominates F0. F0 does not control F1.",
    "F2 dominates a firm if the firm is banned.",
    "A firm dominates the firm if the firm is banned.",
    "A firm controls another firm if the other firm controls the firm and the other firm is banned.",
    "A firm dominates another firm if the firm is banned and the other firm is banned.",
    "A firm does not control another firm if the firm is banned and the other firm is banned.",
    "A firm controls another firm if the firm dominates the other firm and the other firm is not tainted.",
    "If a holding's owner is a firm and the holding's target is another firm and the firm is banned "
    "then the firm dominates the other firm.",
    "A firm is safe exactly when for every firm (the child) where the firm controls the child, "
    "the child is not banned. Decide whether a firm is safe.",
    "A firm controls another firm if all of these are true:\n- the firm is banned\n- the other firm is not banned\n"
    "- there is no firm (the rogue) where the rogue is not banned.\n",
    "There may be other firms.",
    "There may be other holdings.",
    FROM_THE_RIGHT,
    FROM_THE_RIGHT + " There may be other firms.",
    FROM_THE_RIGHT + " F3 dominates F0. F1 does not dominate F2.",
    THROUGH.format("dominates the link and the link is not banned and the link dominates"),
    FROM_THE_RIGHT.replace("the firm controls the link", "the link controls the firm"),
]


def tables(folder, banned, holdings):
    firms = (f"F{number},{answer}" for number, answer in enumerate(banned))
    (folder / "firms.csv").write_text("\n".join(["firm,banned", *firms]))
    rows = (f"H{number},{row}" for number, row in enumerate(holdings))
    (folder / "holdings.csv").write_text("\n".join(["holding,owner,target,stake", *rows]))
    return folder


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(universal_negation, "FEWEST_RECORDS", 0)


@pytest.mark.parametrize("variation", VARIATIONS)
def test_universal_negation_changes_no_answer_and_no_lost_exception_passes(tmp_path, monkeypatch, variation):
    for seed in seeds(usual=1):
        rng = random.Random(f"{seed} {variation}")
        defaults = rng.choice([DEFAULTS, "Whatever cannot be shown is false."])
        policy = Policy.from_text(VOCABULARY + CONTROLS + DOMINATES + variation + defaults + TAINTED)
        names = [*(f"F{number}" for number in range(5))] * 8 + [""]
        holdings = [f"{rng.choice(names)},{rng.choice(names)},{rng.choice(['60%', '60%', '9%', ''])}" for _ in range(5)]
        data = policy.load_data(tables(tmp_path, rng.choices(["yes", "no", "no", ""], k=5), holdings))
        monkeypatch.setattr(universal_negation, "FEWEST_RECORDS", 99)
        plainly = [decision.answer for decision in policy.decide(data)]
        monkeypatch.setattr(universal_negation, "FEWEST_RECORDS", 0)
        decisions = list(policy.decide(data))
        assert [decision.answer for decision in decisions] == plainly
        assert all(decision.reason() for decision in decisions)
        for honest in (decision.certificate() for decision in decisions[:3]):
            for at, step in enumerate(honest["steps"]):
                if (step.get("statements") or [{}])[0].get("except"):
                    forged = deepcopy(honest)
                    forged["steps"][at]["statements"][0]["except"].pop()
                    assert check(forged).bad_step == at + 1


BY_TABLE = (
    "A firm may or may not be banned. A firm may or may not control another firm."
    + DOMINATES
    + "Otherwise a firm does not dominate a firm (the child)."
    + TAINTED
)


def pairs(folder, banned, controls):
    firms = (f"F{number},{answer}" for number, answer in enumerate(banned))
    (folder / "firms.csv").write_text("\n".join(["firm,banned", *firms]))
    (folder / "controls.csv").write_text("\n".join(["firm,other firm", *controls]))
    return folder


@pytest.mark.parametrize(
    "variation", ["", "F1 controls F2. F0 does not control F1.", *VARIATIONS[2:5], *VARIATIONS[9:12], FROM_THE_RIGHT]
)
def test_universal_negation_over_a_table_of_pairs_changes_no_answer(tmp_path, monkeypatch, variation):
    policy = Policy.from_text(f"{variation}\n{BY_TABLE}")
    for seed in seeds(usual=2):
        rng = random.Random(f"{seed} {variation}")
        names = [*(f"F{number}" for number in range(6))] * 5 + ["", "f1"]
        controls = [f"{rng.choice(names)},{rng.choice(names)}" for _ in range(5)]
        data = policy.load_data(pairs(tmp_path, rng.choices(["yes", "no", "no", ""], k=5), controls))
        monkeypatch.setattr(universal_negation, "FEWEST_RECORDS", 99)
        plainly = [decision.answer for decision in policy.decide(data)]
        monkeypatch.setattr(universal_negation, "FEWEST_RECORDS", 0)
        assert [decision.certificate()["answer"] for decision in policy.decide(data)] == plainly


def test_a_table_of_pairs_confines_a_negation_to_its_selection(tmp_path, always):
    policy, sizes = Policy.from_text(BY_TABLE), set()
    for count in (5, 100):
        data = pairs(tmp_path, ["no"] * 3 + ["yes"] * count, ["F0,F1", "F1,F2", "F2,F1", "F2,F3"])
        honest = policy.ask("Is F2 tainted?", data).certificate()
        sizes.add((honest["answer"], len(honest["steps"])))
    assert len(sizes) == 1 and honest["answer"] == "False"
    for text in ("There may be other firms. ", "F9 controls a firm if the firm is not banned. "):
        assert check(passed_off(honest, BY_TABLE + text)).problem
    loop = next(step for step in honest["steps"] if step["kind"] == "closing" and len(step["statements"]) > 1)
    for statement in loop["statements"]:
        statement["except"].remove("F0")
    assert_rejected(honest, loop, "could support")


@pytest.mark.parametrize("rule", ["", FROM_THE_RIGHT, THROUGH.format("dominates the link and the link dominates")])
def test_a_proof_does_not_grow_with_the_firms_that_have_no_part_in_it(tmp_path, always, rule):
    policy, sizes = Policy.from_text(rule + CONTROL), set()
    for count in (5, 100):
        holdings = ["F0,F1,60%", "F1,F2,60%", "F2,F1,60%", "F3,F2,9%"]
        decision = policy.ask("Is F2 tainted?", tables(tmp_path, ["no"] * 3 + ["yes"] * count, holdings))
        assert decision.answer == "False"
        sizes.add(len(decision.certificate()["steps"]))
    assert len(sizes) == 1


@pytest.mark.parametrize(
    ("text", "because"),
    [
        (
            CONTROL + "A firm controls another firm if the firm is banned and the other firm is not banned.",
            "could support",
        ),
        (CONTROL + "F2 controls a firm if the firm is not banned.", "could support"),
        (CONTROL + "There may be other holdings.", "could support"),
        (CONTROL + "F2 controls F1.", "a selection leaves out F2"),
        (
            CONTROL.replace("not control a firm (the child).", "not control a firm (the child) if the firm is banned."),
            "no such default",
        ),
    ],
    ids=["another rule", "a rule about one firm", "further holdings", "a fact", "a default with a condition"],
)
def test_a_negation_that_hides_some_support_is_rejected(tmp_path, always, text, because):
    honest = Policy.from_text(CONTROL).ask("Is F1 tainted?", tables(tmp_path, ["no", "no", "yes"], ["F0,F1,60%"]))
    forged = passed_off(honest.certificate(), text)
    first = next(step for step in forged["steps"] if step["kind"] == "closing")
    assert_rejected(forged, None if "selection" in because else first, because)


def test_a_negation_that_ranges_over_its_own_exceptions_cannot_stop_short(tmp_path, always):
    text = CONTROL.replace(
        DOMINATES, "A firm dominates another firm if the firm controls the other firm. " + FROM_THE_RIGHT
    )
    honest = Policy.from_text(text).ask("Is F2 tainted?", tables(tmp_path, ["no"] * 3, ["F0,F1,60%", "F1,F2,60%"]))
    forged = honest.certificate()
    loop = next(it for it in forged["steps"] if it["kind"] == "closing" and "dominates" in str(it["statements"]))
    assert_rejected(passed_off(forged, text + "There may be other firms."), loop, "could support")
    assert loop["statements"][0]["except"] == ["F0", "F1"]
    loop["statements"][0]["except"].remove("F0")
    assert_rejected(forged, loop, "could support")


def test_an_invented_exception_cannot_make_a_false_unknown(always):
    text = CONTROL + "There are no other firms. There are no other holdings. F1 is a firm."
    honest = Policy.from_text(text).ask("Is F1 tainted?").certificate()
    controls, dominates, _ = honest["steps"]
    dominates["statements"][0]["except"] = ["Nobody"]
    cells = [("a firm dominates a firm", "Nobody", "F1"), ("a firm is banned", "Nobody")]
    steps = [controls, dominates, *(settled({cell: {"unknown": {}}}) for cell in cells)]
    steps.append(settled({("a firm is tainted", "F1"): {"unknown": {}}}, uses=[2, 3, 4]))
    assert_rejected(with_steps(honest, steps, "Unknown"), 5, "the record of Nobody")
