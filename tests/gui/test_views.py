"""The views of large proofs and logs, and the colours."""

from itertools import product

import pytest
from PySide6.QtGui import QColor

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.offline.certificates import Verification
from policy_studio.gui.answers.checker_rows import checker_rows
from policy_studio.gui.answers.proof_rows import ProofRows
from policy_studio.gui.jobs import proofs
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.results import PAGE_SIZE
from policy_studio.gui.theme.colours import DARK, LIGHT
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged


def everything(rows):
    for row in rows:
        yield row
        yield from everything(row.children() if row.children else ())


@pytest.mark.parametrize("count", [0, 100, 101, 10_001])
def test_paging_keeps_every_item_in_order(count):
    rows = paged(range(count), lambda number: TreeRow("", subject=number))
    assert len(rows) <= 100
    assert [row.subject for row in everything(rows) if not row.children] == list(range(count))


def test_a_bad_step_deep_in_a_long_proof_is_reached_without_building_the_rest(qtbot):
    verification = Verification(("Step 9,050 is wrong.",), 10_000, 9_049, 9_050)
    checked = proofs.CheckedAnswer("", None, verification, ("A claim.",) * 10_000, verification.problems)
    qtbot.addWidget(tree := RowTree("Checker"))
    tree.show_rows(checker_rows(checked))
    tree.go_to(9_050)
    assert tree.currentItem().text(0) == "Step 9,050 is wrong."
    assert len(list(tree.built())) == 200


def test_a_shared_part_of_a_proof_is_worked_out_once():
    text = (
        "Bob is young. Young people are blue. Blue people are red. Blue people are big. "
        "If someone is red and big then they are kind."
    )
    explanation = proofs.ask(Inputs(0, text, None, (), ""), "Is Bob kind?").explanation
    shared = [row for row in everything(ProofRows(explanation).roots()) if row.text == "Bob is blue."]
    assert [(bool(row.children), row.subject.repeated) for row in shared] == [(True, False), (False, True)]


def test_an_answer_whose_check_fails_is_not_shown(monkeypatch):
    monkeypatch.setattr("policy_studio.actions.decision.verify", lambda _: Verification(("Step 1 is wrong.",)))
    checked = proofs.ask(Inputs(0, "Bob is blue.", None, (), ""), "Is Bob blue?")
    assert checked.explanation is None
    assert "Step 1 is wrong." in checked.problems[0]


def test_the_log_fetches_pages_as_they_come_into_view(user, tmp_path):
    count = PAGE_SIZE + 30
    (table := tmp_path / "bills.csv").write_text("bill,amount\n" + "".join(f"B{n},{n}\n" for n in range(1, count + 1)))
    policy = Policy.from_text("A bill has an amount (a number). Decide the amount of a bill.")
    record_run(policy, tmp_path / "log.db", table)
    user.open(tmp_path / "log.db")
    model = user.window.audit.model
    user.until(lambda: model.rowCount() == count)
    assert model.decision(count - 1) is None
    user.click_cell("Decisions", count - 1, 1)
    user.until(lambda: user.window.audit.view.checked)
    assert user.window.audit.view.checked.question == "What is the amount of B1?"


def luminance(name):
    parts = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(name).getRgbF()[:3]]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]


@pytest.mark.parametrize("colours", [LIGHT, DARK], ids=["light", "dark"])
def test_text_has_enough_contrast(colours):
    tones = ("accent", "muted", "good", "bad", "doubt", "clash")
    pairs = [
        *product((*tones, "text", "term", "literal"), ("window", "surface", "accent_soft")),
        *((tone, f"{tone}_soft") for tone in tones),
        ("on_accent", "accent"),
    ]
    for pair in pairs:
        darker, lighter = sorted(luminance(colours[name]) for name in pair)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


def test_the_window_fits_a_full_hd_screen_at_double_scale(user, expenses):
    user.open(expenses)
    for page in ("Cases", "Assure", "Audit"):
        user.click(page)
    user.until(lambda: user.window.audit.isVisible())
    least = user.window.minimumSizeHint()
    assert least.width() <= 960 and least.height() <= 520
