"""Cases: every outcome of every record, as a trial, each with its proof."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QStackedWidget, QWidget

from policy_studio.gui.answers.answer_view import AnswerView
from policy_studio.gui.cases.model import NO_CASES, CasesModel
from policy_studio.gui.jobs.cases import Cases, decide_all, prove
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.look import marks
from policy_studio.gui.services import Services
from policy_studio.gui.widgets.basics import (
    ANSWER_WORDS,
    Badge,
    Elided,
    Hint,
    button,
    column,
    counted,
    field,
    frame,
    label,
    row,
    shortened,
    split,
    tally,
)
from policy_studio.gui.widgets.tables import add_choices, grid, menu_button
from policy_studio.gui.workspace import Workspace
from policy_studio.workers.messages import Failed


class CasesPage(QWidget):
    def __init__(self, services: Services, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._deciding, self._proving = services.task("cases"), services.task("cases")
        self._inputs: Inputs | None = None  # those that are decided, or being decided
        self._wanted: tuple[int, str] | None = None
        self.model = CasesModel(self)
        self.table, self.search = grid("Cases", self.model), field("Search the cases", "Search by name", "magnify")
        self.view = AnswerView(
            Hint("file-tree-outline", "Select an outcome", "Its reasons and its proof are shown here."), services
        )
        self.summary, self._shown, self._refused = (
            label(tone="muted", wrap=True),
            Elided(kind="strong"),
            Badge("Refused rows"),
        )
        self.hint, self._pages = Hint("table-large", "", ""), QStackedWidget()
        self._lay_out()
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self._decide_if_seen)
        self.search.textEdited.connect(lambda: self._narrow(self._wanted))
        self.table.selectionModel().currentChanged.connect(self._prove)
        self.model.modelReset.connect(self._prove)
        workspace.revised.connect(self._revised)

    def _lay_out(self) -> None:
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setMinimumSectionSize(130)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        trial = Badge("Standing of these answers")
        trial.show_state(marks.Mark("flask-outline", "muted"), "Trial, not recorded")
        tools = row((self.search, 1), menu_button("Filter", "filter-outline", self._fill), spacing=6)
        above = column(tools, self.summary, margins=(12, 12, 12, 4), spacing=6)
        listed = frame("card", column(above, (self.table, 1), margins=1, spacing=0))
        self._pages.addWidget(frame("card", column(self.hint)))
        self._pages.addWidget(
            split(Qt.Orientation.Horizontal, (listed, 720), (frame("card", column(self.view, margins=1)), 530))
        )
        again = button("Decide again", self.decide, "refresh")
        top = row(self._shown, trial, self._refused, None, again, margins=(4, 0, 0, 0))
        self.setLayout(column(top, (self._pages, 1), margins=10))

    def decide(self) -> None:
        inputs = self._workspace.inputs()
        self._show_hint("Deciding the cases…", "Each answer is proved and checked before it is shown.")
        self._inputs = inputs
        self._deciding.start(partial(decide_all, inputs), self._show, self._failed, "Deciding the cases")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._decide_if_seen()

    def _decide_if_seen(self) -> None:
        if self.isVisible() and self._inputs is None:
            self.decide()

    def _revised(self) -> None:
        if self._inputs:
            self._inputs = None
            self._deciding.drop()
            self._show_hint("Out of date", "The policy or its data changed.")
            self._pause.start()

    def _show_hint(self, title: str, text: str) -> None:
        self.model.load(NO_CASES)
        self.hint.title.setText(title)
        self.hint.text.setText(shortened(text, 900))
        self._shown.setText("Cases")
        self._refused.hide()
        self._pages.setCurrentIndex(0)

    def _failed(self, failure: Failed) -> None:
        self._show_hint("The cases are not decided", failure.message)

    def _show(self, cases: Cases) -> None:
        if not cases.cases:
            self._show_hint("There are no cases", "Attach data on the Write page, or drop spreadsheets on this window.")
        else:
            self.table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self.model.load(cases)
            parts = (
                f"{heading}: {', '.join(tally(self.model.counts(place)).values())}"
                for place, heading in enumerate(cases.headings[1:])
            )
            self.summary.setText(shortened("   ·   ".join(parts), 500))
            self._narrow(None)
            self._pages.setCurrentIndex(1)
        self._refused.show_state(
            marks.WARNING, f"{counted(cases.refused_rows, 'row')} refused: see Data on the Write page"
        )
        self._refused.setVisible(bool(cases.refused_rows))

    def _fill(self, menu: QMenu) -> None:
        add_choices(menu, {"Every answer": partial(self._narrow, None)})
        for place, heading in enumerate(self.model.cases.headings[1:]):
            counts = tally(self.model.counts(place)).items()
            add_choices(menu, {f"{heading}: {words}": partial(self._narrow, (place, kind)) for kind, words in counts})

    def _narrow(self, wanted: tuple[int, str] | None) -> None:
        self._wanted, cases = wanted, self.model.cases
        self.model.narrow(self.search.text(), wanted)
        shown, everything = len(self.model.shown), counted(len(cases.cases), "case")
        which = f" ({cases.headings[wanted[0] + 1]}: {ANSWER_WORDS[wanted[1]]})" if wanted else ""
        self._shown.setText((everything if shown == len(cases.cases) else f"{shown:,} of {everything}") + which)

    def _prove(self) -> None:
        self._proving.drop()
        index = self.table.currentIndex()
        if not (self._inputs and index.isValid()):
            self.view.show_idle()
            return
        case = self.model.shown[index.row()]
        decided = [place for place, number in enumerate(self.model.cases.cases[case][1]) if number is not None]
        call = partial(prove, self._inputs, case, index.column() - 1 if index.column() - 1 in decided else decided[0])
        self.view.show_message(marks.WAITING, "Checking the proof…")
        done = partial(self.view.show_checked, standing="Trial, not recorded")
        self._proving.start(call, done, self.view.show_failure)
