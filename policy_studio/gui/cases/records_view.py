"""The grid of records and outcomes, with its search, its filter and its counts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QAbstractItemView, QFrame, QMenu, QTabBar

from policy_studio.actions.spreadsheets.cell_status import LAPSED, MISSING, OVERRIDDEN, PENDING, TYPED, UNREADABLE
from policy_studio.gui.cases.model import CasesModel, CellEditor, StatusFilter
from policy_studio.gui.cases.tally_bar import TallyBar, counts_of
from policy_studio.gui.jobs.sheet import NO_SHEET, CaseSheet, Records, SheetColumn
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import icon
from policy_studio.gui.widgets.basics import Elided, button, column, field, footer, frame, row, shortened
from policy_studio.gui.widgets.choosers import add_choices, menu_button
from policy_studio.gui.widgets.tables import grid
from policy_studio.language.inflection import counted

_ROWS_MEASURED: Final = 60
_WIDEST: Final = 260
_FIELD_STATUSES: Final = {
    MISSING: "not given",
    UNREADABLE: "unreadable",
    TYPED: "typed",
    OVERRIDDEN: OVERRIDDEN,
    LAPSED: LAPSED,
}


class RecordsView(QFrame):
    """A tab for each sheet, over one grid."""

    moved = Signal()  # another cell is the current one, or none is

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._sheets: Sequence[CaseSheet] = ()
        self._waiting: Sequence[CaseSheet] | None = None  # held back while a cell is being edited
        self._kept: tuple[Records, int, int] | None = None  # with their row and the column
        self._idle = ""  # what stands in place of the counts
        self.model, self.tally, self._tabs = CasesModel(self), TallyBar(), QTabBar()
        self.table, self.search = grid("Cases", self.model), field("Search the cases", "Search", "magnify")
        self.summary, self._all = Elided(tone="muted"), button("Show all", self._show_all, kind="quiet")
        self._advice = Elided("Edit a cell to try a what-if.", tone="muted")
        self._lay_out()
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(lambda: self._narrow(self.model.wanted))
        self.search.textEdited.connect(lambda: self._pause.start())
        self._tabs.currentChanged.connect(self._turn_to)
        self.tally.chosen.connect(self._narrow)
        self.model.modelAboutToBeReset.connect(self._keep_place)
        self.model.modelReset.connect(self._find_place)
        self.table.selectionModel().currentChanged.connect(self._follow)
        self.table.itemDelegate().closeEditor.connect(self._show_waiting, Qt.ConnectionType.QueuedConnection)

    def _lay_out(self) -> None:
        self._tabs.setAccessibleName("Kinds of record")
        self._tabs.setDrawBase(False)
        self._tabs.setExpanding(False)
        self.search.setFixedWidth(190)
        self.table.setItemDelegate(CellEditor(self.table))
        header = self.table.horizontalHeader()
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        tools = row(self.search, menu_button("Filter", "filter-outline", self._fill), margins=(0, 6, 0, 6), spacing=6)
        head = frame("rule", row((self._tabs, 1), tools, margins=(6, 0, 12, 0)))
        foot = footer(self.summary, self._all, None, self._advice)
        counts = column(self.tally, margins=(12, 8, 12, 2))
        self.setLayout(column(head, counts, (self.table, 1), foot, margins=1, spacing=0))

    def show_sheets(self, sheets: Sequence[CaseSheet]) -> None:
        """Show these sheets, staying on the same tab. While a cell is being edited they are held back."""
        if self.table.state() == QAbstractItemView.State.EditingState:
            self._waiting = sheets
            return
        self._sheets, self._waiting = sheets, None
        titles = [sheet.title for sheet in sheets]
        place = titles.index(self.model.sheet.title) if self.model.sheet.title in titles else 0
        self._tabs.blockSignals(True)
        while self._tabs.count():
            self._tabs.removeTab(0)
        for sheet in sheets:
            changed = any(outcome.before for outcome in sheet.outcomes)
            symbol = icon(marks.TYPED.icon, marks.TYPED.tone) if changed else QIcon()
            self._tabs.addTab(symbol, f"{shortened(sheet.title, 30).replace('&', '&&')}  {sheet.size:,}")
        self._tabs.setCurrentIndex(place)
        self._tabs.blockSignals(False)
        fresh = not self.model.sheet.size
        self._load(sheets[place] if sheets else NO_SHEET)
        if fresh and self.model.shown:
            self.table.setCurrentIndex(self.model.index(0, 0))

    def withdraw_outcomes(self, why: str) -> None:
        """Take the outcomes away. The fields stay, so that several can be edited in a row."""
        self._waiting, self._idle = None, why
        self.model.withdraw_outcomes()
        self._show_counts()

    def reset(self) -> None:
        self.table.reset()
        self.show_sheets(())
        self._show_all()

    def chosen(self) -> tuple[Records, SheetColumn | None] | None:
        """Return the current row's records, with the outcome that is current or else its first."""
        index = self.table.currentIndex()
        if not index.isValid():
            return None
        return self.model.sheet.records(self.model.shown[index.row()]), self._outcome()

    def _outcome(self) -> SheetColumn | None:
        sheet, wanted = self.model.sheet, self.model.wanted
        place = self.table.currentIndex().column() - len(sheet.names)
        if 0 <= place < len(sheet.outcomes):
            return sheet.outcomes[place]
        filtered = (outcome for outcome in sheet.outcomes if wanted and outcome.heading == wanted.heading)
        return next(filtered, sheet.outcomes[0] if sheet.outcomes else None)

    def _show_waiting(self) -> None:
        if self._waiting is not None:
            self.show_sheets(self._waiting)

    def _turn_to(self, place: int) -> None:
        current = self.model.current
        self._load(self._sheets[place])
        if not current:
            self.withdraw_outcomes(self._idle)

    def _load(self, sheet: CaseSheet) -> None:
        """Show one sheet, and fit its columns to their texts."""
        alike = [column.heading for column in sheet.columns] == [column.heading for column in self.model.columns]
        if not alike:
            self.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        self.model.load(sheet)
        self._advice.setVisible(bool(sheet.fields))
        metrics, header = self.table.fontMetrics(), self.table.horizontalHeader()
        for place, shown in enumerate(sheet.columns):
            # The longest numbers are among the first and the last in sorted order.
            texts = (*shown.texts[:_ROWS_MEASURED], *shown.texts[-_ROWS_MEASURED:])
            marked = shown.outcome is not None or not shown.counts.keys().isdisjoint(
                (TYPED, UNREADABLE, OVERRIDDEN, LAPSED)
            )
            widest = max(map(metrics.horizontalAdvance, texts)) + (52 if marked else 26)
            needed = min(max(widest, round(metrics.horizontalAdvance(shown.heading) * 1.1) + 34), _WIDEST)
            header.resizeSection(place, max(needed, header.sectionSize(place)) if alike else needed)

    def _keep_place(self) -> None:
        index = self.table.currentIndex()
        row = self.model.shown[index.row()] if index.isValid() else None
        self._kept = None if row is None else (self.model.sheet.records(row), row, index.column())

    def _find_place(self) -> None:
        """Select the same record again after sorting, filtering or deciding again."""
        if self._kept:
            (records, row, place), sheet = self._kept, self.model.sheet
            if row < sheet.size and sheet.records(row) == records and row in self.model.shown:
                column = min(place, len(sheet.columns) - 1)
                self.table.setCurrentIndex(self.model.index(self.model.shown.index(row), column))
        self._follow()

    def _follow(self) -> None:
        self._show_counts()
        self.moved.emit()

    def _show_counts(self) -> None:
        model, outcome = self.model, self._outcome()
        if outcome is None:
            self.tally.show_counts("No “Decide” sentence is about these.", {}, None)
        elif PENDING in outcome.counts or not model.current:
            self.tally.show_counts(self._idle, {}, None)
        else:
            self.tally.show_counts(outcome.heading, counts_of(outcome), model.wanted)
        shown, everything = len(model.shown), counted(model.sheet.size, "row")
        wanted = model.wanted
        which = f" · {wanted.heading}: {_FIELD_STATUSES.get(wanted.status, wanted.status)}" if wanted else ""
        self.summary.setText((everything if shown == model.sheet.size else f"{shown:,} of {everything}") + which)
        self._all.setVisible(bool(model.wanted or self.search.text()))

    def _fill(self, menu: QMenu) -> None:
        def offer(shown: SheetColumn, counts: dict[str, str]) -> dict[str, partial[None]]:
            heading = shown.heading
            return {
                f"{heading}: {words}": partial(self._narrow, StatusFilter(heading, s)) for s, words in counts.items()
            }

        add_choices(menu, {"Every row": self._show_all})
        if self.model.current:
            for outcome in self.model.sheet.outcomes:
                add_choices(menu, offer(outcome, counts_of(outcome)))
        gaps: dict[str, partial[None]] = {}
        for shown in (*self.model.sheet.overrides, *self.model.sheet.fields):
            counts = shown.counts
            gaps |= offer(shown, {s: f"{counts[s]:,} {words}" for s, words in _FIELD_STATUSES.items() if s in counts})
        add_choices(menu, gaps)

    def _show_all(self) -> None:
        self.search.clear()
        self._narrow(None)

    def _narrow(self, wanted: StatusFilter | None) -> None:
        self.model.narrow(self.search.text(), wanted)
