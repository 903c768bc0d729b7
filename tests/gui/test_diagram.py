"""The proof diagram, its layout, and the row that a fact comes from."""

import json
import random
from itertools import combinations

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QImage
from PySide6.QtTest import QTest

from policy_studio import verify
from policy_studio.gui.answers.proof_diagram import DiagramGraph
from policy_studio.gui.answers.proof_rows import ProofRows
from policy_studio.gui.diagram.drawing import Box, Drawing
from policy_studio.gui.jobs import proofs
from policy_studio.gui.jobs.inputs import Inputs
from tests.gui.test_views import everything


@pytest.mark.parametrize("sideways", [False, True])
def test_no_boxes_overlap_and_arrows_run_one_way_except_round_a_loop(qapp, sideways):
    rng = random.Random(1)
    for loops in [False, True] * 15:
        count = rng.randint(1, 14)
        edges = list({(rng.randrange(count), rng.randrange(count)) for _ in range(2 * count)})
        edges = [(upper, lower) for upper, lower in edges if loops or upper < lower]
        drawing = Drawing([Box("word " * rng.randint(1, 30)) for _ in range(count)], edges, QFont(), sideways=sideways)
        assert not any(first.intersects(second) for first, second in combinations(drawing.places, 2))
        assert set(drawing.arrows) == set(edges)
        for upper, lower in (map(drawing.places.__getitem__, edge) for edge in ([] if loops else edges)):
            assert upper.right() < lower.left() if sideways else upper.bottom() < lower.top()


def test_the_diagram_has_the_tree_s_lines_and_a_shared_step_once(expenses):
    inputs = Inputs(0, expenses.read_text(), expenses, (expenses.parent / "data",), "")
    for question in ("Is C3 payable?", "Is C4 payable?", "Is C12 payable?"):
        explanation = proofs.ask(inputs, question).explanation
        graph = DiagramGraph(explanation)
        graph.open_from(sorted(graph.closed), everything=True)
        assert not graph.closed
        assert {box.text for box in graph.boxes()} == {row.text for row in everything(ProofRows(explanation).roots())}
        steps = [row.subject.step.number for row in graph.rows if row.subject.step]
        assert len(steps) == len(set(steps))


def test_the_diagram_is_walked_opened_zoomed_and_saved(user, expenses, tmp_path):
    user.open(expenses)
    user.ask("Is C4 payable?", "False")
    user.tab("Diagram")
    diagram, view = user.find("Proof diagram"), user.window.write.questions.view
    boxes = len(diagram.drawing.boxes)
    for key in (*[Qt.Key.Key_Down] * 4, Qt.Key.Key_Return):
        QTest.keyClick(diagram, key)
    assert "The excess of C4 is $60." in diagram.accessibleDescription()
    assert len(diagram.drawing.boxes) > boxes
    user.click("Open all")

    amount = next(n for n, box in enumerate(diagram.drawing.boxes) if box.text == "The amount of C4 is $260.")
    user.click("Fit the whole diagram")
    place = diagram.mapFromScene(diagram.drawing.places[amount].center())
    QTest.mouseClick(diagram.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert view.source.text() == "Read from claims.csv, row 5."
    assert user.find("Row of the data").currentIndex().data() == "$260"
    assert user.cells("Row of the data", 0) == ["C4"]
    scale = diagram.transform().m11()
    user.click("Zoom in")
    assert diagram.transform().m11() > scale

    for name in ("proof.png", "proof.svg", "proof.pdf", "proof.doc"):
        user.click("Save as a picture")
        user.name_file(tmp_path / name)
        user.sees("Message", name)
    assert "should end in" in user.window.notice.text()
    assert QImage(str(tmp_path / "proof.png")).width() > diagram.drawing.area.width()
    assert "Trial, not recorded" in (tmp_path / "proof.svg").read_text()
    assert "C4 is not payable." in " ".join(PdfReader(tmp_path / "proof.pdf").pages[0].extract_text().split())

    user.click("Save the certificate")
    user.name_file(tmp_path / "c4.json")
    user.sees("Message", "c4.json")
    assert verify(json.loads((tmp_path / "c4.json").read_text())).valid
