"""A log's decisions as a table, fetched a page at a time as they come into view."""

from __future__ import annotations

from functools import partial
from typing import Final

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer, Signal

from policy_studio.audit.model import DecisionRow
from policy_studio.gui.background import Task
from policy_studio.gui.jobs.lazy_modules import log
from policy_studio.gui.jobs.results import PAGE_SIZE, DecisionSelection, ShownPage, shown_time
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import icon
from policy_studio.gui.widgets.basics import tip
from policy_studio.gui.widgets.rows import Index
from policy_studio.workers.messages import Failed

HEADINGS: Final = ("No.", "Question", "Answer", "Standing", "Recorded (UTC)", "By")
_ANSWER: Final = HEADINGS.index("Answer")
_ROOT: Final = QModelIndex()


def _cells(row: DecisionRow, answer: str) -> tuple[str, ...]:
    """Return a decision's cells, in the order of the headings."""
    if row.erased:
        return str(row.id), "(erased)", *[""] * (len(HEADINGS) - 2)
    person = f"overridden by {row.result.override.by.actor}" if row.result and row.result.override else ""
    standing = "; ".join(filter(None, [row.status, person])) if row.superseded_by else person or row.status
    return str(row.id), row.question, answer, standing, shown_time(row.time)[:16], row.actor


class LogModel(QAbstractTableModel):
    """The listed decisions. A row whose page has not arrived shows "…", and asks for it."""

    listed = Signal()
    failed = Signal(object)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._task = task
        self.listing: DecisionSelection | None = None  # of the rows that are shown
        self._total = 0
        self._pages: dict[int, ShownPage] = {}
        self._wanted = 0
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self._fetch_wanted)

    def load(self, listing: DecisionSelection, title: str = "") -> None:
        self._task.start(partial(log.page, listing, 0), partial(self._replace, listing), self._fail, title)

    def clear(self) -> None:
        self._task.drop()
        self._reset(None, ShownPage((), (), 0))

    def decision(self, place: int) -> DecisionRow | None:
        """Return the decision in a row, or None if its page has not arrived."""
        number, within = divmod(place, PAGE_SIZE)
        rows = self._pages[number].rows if number in self._pages else ()
        return rows[within] if within < len(rows) else None

    def row_of(self, decision: int) -> int | None:
        """Return the row of the decision with this id, if it is on a page that has arrived."""
        for number, page in self._pages.items():
            for within, row in enumerate(page.rows):
                if row.id == decision:
                    return number * PAGE_SIZE + within
        return None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._total

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return HEADINGS[section] if shown else None

    def data(self, index: Index, role: int = 0) -> object:
        if (row := self.decision(index.row())) is None:
            self._wanted = index.row() // PAGE_SIZE
            self._soon.start()
            return "…" if role == Qt.ItemDataRole.DisplayRole else None
        number, within = divmod(index.row(), PAGE_SIZE)
        text = _cells(row, self._pages[number].answers[within])[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return text
        if role == Qt.ItemDataRole.ToolTipRole:
            override = row.result.override if row.result and index.column() == _ANSWER else None
            return tip(f"The policy's answer is {row.answer_text}. Overridden: {override.reason}" if override else text)
        if role == Qt.ItemDataRole.DecorationRole and index.column() == _ANSWER and row.result:
            mark = marks.of_answer(row.result.answer if isinstance(row.result.answer, str) else "names")
            return icon(mark.icon, "muted" if row.superseded_by else mark.tone)
        return None

    def _reset(self, listing: DecisionSelection | None, first: ShownPage) -> None:
        self.beginResetModel()
        self.listing, self._total, self._pages, self._wanted = listing, first.total, {0: first}, 0
        self.endResetModel()

    def _replace(self, listing: DecisionSelection, first: ShownPage) -> None:
        self._reset(listing, first)
        self.listed.emit()

    def _fetch_wanted(self) -> None:
        if self.listing and self._wanted not in self._pages and not self._task.running:
            call = partial(log.page, self.listing, self._wanted)
            self._task.start(call, partial(self._add, self._wanted), self._fail)

    def _add(self, number: int, page: ShownPage) -> None:
        if self.listing and page.total != self._total:  # The log grew, and so every page has shifted.
            self.load(self.listing)
            return
        self._pages[number] = page
        # All rows are announced, so that any which are in view and still missing are asked for again.
        self.dataChanged.emit(self.index(0, 0), self.index(self._total - 1, len(HEADINGS) - 1))

    def _fail(self, failure: Failed) -> None:
        self.clear()
        self.failed.emit(failure)
