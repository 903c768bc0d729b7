"""The first page: a new policy, the samples, recent files, and work that a crash left behind."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QPushButton, QScrollArea, QWidget

from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.recovery import UnsavedWork, abandoned_drafts
from policy_studio.gui.samples import Sample, samples
from policy_studio.gui.services import Services
from policy_studio.gui.theme.switching import icon
from policy_studio.gui.widgets.basics import Elided, Symbol, button, column, frame, label, row, tip, tool
from policy_studio.gui.widgets.dialogs import ask_user
from policy_studio.gui.workspace import UNTITLED
from policy_studio.locations import resource

_COLUMNS: Final = 3
_WIDEST: Final = 1080
_SAMPLES: Final = {
    "access": ("key-outline", "Who may hold which roles"),
    "cash-reports": ("cash-multiple", "Daily totals in several currencies"),
    "expenses": ("wallet-outline", "Limits, receipts and approvals"),
    "flights": ("airplane", "Compensation for delays in the EU"),
    "moderation": ("forum-outline", "Removals, strikes and appeals"),
    "sanctions": ("bank-outline", "Ownership and the 50 percent rule"),
    "short-stays": ("passport", "90 days in any 180, with reasons"),
    "suppliers": ("truck-outline", "Onboarding, in plain sentences"),
}


def _tile(symbol: str, title: str, text: str, pressed: Callable[[], object], tone: str = "accent") -> QPushButton:
    """Return a large button with a symbol, a title and a line of text."""
    made = button("", pressed, kind="tile")
    made.setAccessibleName(title)
    made.setAccessibleDescription(text)
    made.setToolTip(tip(text))
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    words = column(None, Elided(title, "strong"), Elided(text, tone="muted"), None, spacing=1)
    made.setLayout(row(Symbol(26, icon(symbol, tone)), (words, 1), margins=(14, 0, 12, 0), spacing=12))
    made.setFixedHeight(2 * made.fontMetrics().height() + 28)
    return made


def _section(title: str, tiles: list[QWidget], columns: int = _COLUMNS) -> list[QWidget | QLayout]:
    """Return a titled grid of tiles, or nothing if there are none."""
    grid = QGridLayout()
    grid.setSpacing(10)
    # Blanks fill the last line, or a lone tile would be wider.
    blanks = [QWidget() for _ in range(-len(tiles) % columns if tiles else 0)]
    for place, tile in enumerate([*tiles, *blanks]):
        grid.addWidget(tile, *divmod(place, columns))
    for place in range(columns):
        grid.setColumnStretch(place, 1)
    return [column(label(title, "caption"), grid)] if tiles else []


class StartPage(QScrollArea):
    """A page of tiles, which is filled anew each time that it is shown."""

    open_wanted = Signal()
    report_wanted = Signal()
    manual_wanted = Signal()
    file_chosen = Signal(object)

    def __init__(self, services: Services, files: PolicyFiles) -> None:
        super().__init__()
        self._preferences, self._files = services.preferences, files
        self._wide = True
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._fill()
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        was, self._wide = self._wide, self.width() >= _WIDEST
        if was != self._wide and self.widget():
            self._fill()

    def _fill(self) -> None:
        begin: list[QWidget] = [
            _tile("file-plus-outline", "New policy", "Write rules in plain English", self._files.new),
            _tile(
                "table-arrow-right",
                "Start from a spreadsheet",
                "Its columns become terms",
                self._files.choose_spreadsheets,
            ),
            _tile("folder-open-outline", "Open", "A policy or a decision log", self.open_wanted.emit),
            _tile("shield-search", "Verify a report", "A PDF, JSON or audit pack", self.report_wanted.emit),
        ]
        shipped = list(map(self._sample, samples()))
        recent = [self._recent(path) for path in self._preferences.recent_files()[: 2 * _COLUMNS]]
        promise = "Write policies in English, decide cases with checked proofs, and audit every decision."
        title = column(label("Policy Studio", "title"), label(promise, tone="muted", wrap=True), spacing=2)
        manual = button("Tutorial and manual", self.manual_wanted.emit, "school-outline")
        sections = (
            row(Symbol(56, QIcon(str(resource("icons", "policy-studio.svg")))), (title, 1), manual, spacing=16),
            *_section("UNSAVED WORK THAT CAN BE RECOVERED", list(map(self._draft, abandoned_drafts()))),
            *_section("BEGIN", begin, len(begin) if self._wide else 2),
            *_section("RECENT", recent),
            *_section("SAMPLES, EACH OPENED AS YOUR OWN COPY", shipped),
            label(
                "You can also drop a policy, a spreadsheet, a log or a report anywhere on this window.",
                tone="muted",
                wrap=True,
            ),
        )
        page = frame("", column(None, *sections, None, None, margins=24, spacing=20))
        page.setMaximumWidth(_WIDEST)
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(frame("", row(None, (page, 100), None)))

    def _sample(self, sample: Sample) -> QWidget:
        symbol, text = _SAMPLES.get(sample.policy.stem, ("file-document-outline", sample.title))
        return _tile(
            symbol, sample.policy.stem.replace("-", " ").capitalize(), text, partial(self._files.open_sample, sample)
        )

    def _recent(self, path: Path) -> QWidget:
        symbol = "file-document-outline" if path.suffix == ".policy" else "book-outline"
        return _tile(symbol, path.name, str(path.parent), partial(self.file_chosen.emit, path), "muted")

    def _draft(self, draft: UnsavedWork) -> QWidget:
        name = draft.inputs.path.name if draft.inputs.path else UNTITLED
        when = datetime.fromtimestamp(draft.file.stat().st_mtime).strftime("Typed %Y-%m-%d, %H:%M")

        def discard() -> None:
            draft.discard()
            self._fill()

        def confirm() -> None:
            text = f"The unsaved changes to {name} will be lost for good."
            ask_user(self, "Discard this work?", text, {"Discard": discard, "Keep it": None})

        tile = _tile("backup-restore", f"Recover {name}", when, partial(self._files.recover, draft), "doubt")
        return frame("", row((tile, 1), tool(f"Discard {name}", confirm, "delete-outline"), spacing=2))
