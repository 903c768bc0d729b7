"""The first page: a new policy, the samples, recent files, and work that a crash left behind."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QPushButton, QScrollArea, QWidget

from policy_studio.gui.look.theme import icon
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.recovery import Draft, abandoned_drafts
from policy_studio.gui.samples import samples
from policy_studio.gui.services import Services
from policy_studio.gui.widgets.basics import Elided, Symbol, button, column, frame, label, row, tip, tool
from policy_studio.gui.widgets.dialogs import ask_user
from policy_studio.gui.workspace import UNTITLED

_COLUMNS: Final = 3
_SAMPLE_ICONS: Final = {
    "access": "key-outline",
    "expenses": "wallet-outline",
    "flights": "airplane",
    "moderation": "forum-outline",
    "sanctions": "bank-outline",
    "suppliers": "truck-outline",
}


def _tile(symbol: str, title: str, text: str, pressed: Callable[[], object], tone: str = "accent") -> QPushButton:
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
    grid = QGridLayout()
    grid.setSpacing(10)
    blanks = [QWidget() for _ in range(-len(tiles) % columns if tiles else 0)]  # or a lone tile would be wider
    for place, tile in enumerate([*tiles, *blanks]):
        grid.addWidget(tile, *divmod(place, columns))
    for place in range(columns):
        grid.setColumnStretch(place, 1)
    return [column(label(title, "caption"), grid)] if tiles else []


class StartPage(QScrollArea):
    open_wanted = Signal()
    report_wanted = Signal()
    file_chosen = Signal(object)

    def __init__(self, services: Services, files: PolicyFiles) -> None:
        super().__init__()
        self._preferences, self._files = services.preferences, files
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._fill()
        super().showEvent(event)

    def _fill(self) -> None:
        begin: list[QWidget] = [
            _tile("file-plus-outline", "New policy", "Write rules in plain English", self._files.new),
            _tile(
                "table-arrow-right",
                "Start from a spreadsheet",
                "Draft the vocabulary from its columns",
                self._files.choose_spreadsheets,
            ),
            _tile("folder-open-outline", "Open", "A policy or a decision log", self.open_wanted.emit),
            _tile("shield-search", "Verify a report", "A PDF, JSON or audit pack", self.report_wanted.emit),
        ]
        shipped: list[QWidget] = [
            _tile(
                _SAMPLE_ICONS.get(sample.policy.stem, "file-document-outline"),
                sample.policy.stem.capitalize(),
                sample.title,
                partial(self._files.open_sample, sample),
            )
            for sample in samples()
        ]
        recent = [self._recent(path) for path in self._preferences.recent_files()[: 2 * _COLUMNS]]
        promise = "Write policies in English, decide cases with checked proofs, and audit every decision."
        sections = (
            column(label("Policy Studio", "title"), label(promise, tone="muted", wrap=True), spacing=2),
            *_section("UNSAVED WORK THAT CAN BE RECOVERED", list(map(self._draft, abandoned_drafts()))),
            *_section("BEGIN", begin, 2),
            *_section("RECENT", recent),
            *_section("SAMPLES, EACH OPENED AS YOUR OWN COPY", shipped),
            label(
                "You can also drop a policy, a spreadsheet, a log or a report anywhere on this window.",
                tone="muted",
                wrap=True,
            ),
        )
        page = frame("", column(None, *sections, None, None, margins=24, spacing=20))
        page.setMaximumWidth(1080)
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(frame("", row(None, (page, 100), None)))

    def _recent(self, path: Path) -> QWidget:
        symbol = "file-document-outline" if path.suffix == ".policy" else "book-outline"
        return _tile(symbol, path.name, str(path.parent), partial(self.file_chosen.emit, path), "muted")

    def _draft(self, draft: Draft) -> QWidget:
        name = draft.inputs.path.name if draft.inputs.path else UNTITLED
        when = datetime.fromtimestamp(draft.file.stat().st_mtime).strftime("Last typed on %Y-%m-%d at %H:%M")

        def discard() -> None:
            draft.discard()
            self._fill()

        def confirm() -> None:
            text = f"The unsaved changes to {name} will be lost for good."
            ask_user(self, "Discard this work?", text, {"Discard": discard, "Keep it": None})

        tile = _tile("backup-restore", f"Recover {name}", when, partial(self._files.recover, draft), "doubt")
        return frame("", row((tile, 1), tool(f"Discard {name}", confirm, "delete-outline"), spacing=2))
