"""The outline of the policy, and the data that it is asked about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QTabWidget

from policy_studio.evidence.suffixes import DATA_SUFFIXES
from policy_studio.gui.jobs.highlighting import Landmark
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.services import Services
from policy_studio.gui.theme.marks import Mark
from policy_studio.gui.widgets.basics import column, field, frame, label, row, tip, tool
from policy_studio.gui.widgets.dialogs import choose_files, choose_folder, file_filter
from policy_studio.gui.widgets.rows import RowTree, TreeRow
from policy_studio.gui.workspace import Workspace
from policy_studio.gui.write.terms_list import TermsList

_MOST_IN_OUTLINE: Final = 300
_FOLDER: Final = Mark("folder-outline", "accent", "folder")
_FILE: Final = Mark("file-table-outline", "accent", "file")
_MARKS: Final = {"rule": Mark("circle-small", "muted", "rule"), "example": Mark("flask-outline", "muted", "example")}


class Sidebar(QFrame):
    """The outline and the vocabulary, over the attached data and the as-of date."""

    def __init__(self, services: Services, workspace: Workspace, files: PolicyFiles) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._workspace, self._files = workspace, files
        self._landmarks: Sequence[Landmark] = ()
        self.outline = RowTree("Outline", "Headings and labelled rules are listed here.", branches=False, wrap=False)
        hint = "None attached. Add spreadsheets or a folder, or drop them here."
        self.data = RowTree("Attached data", hint, branches=False, wrap=False)
        self.data.setFixedHeight(4 * self.fontMetrics().height() + 14)
        QShortcut(QKeySequence.StandardKey.Delete, self.data, self._detach, context=Qt.ShortcutContext.WidgetShortcut)
        self._remove = tool("Detach the selected data", self._detach, "close")
        self._as_of = field("As-of date", "Today", "calendar-blank-outline")
        self._as_of.setToolTip(tip("What “today” and “now” mean: 2026-03-10, 10 March 2026 or 2026-03-10T09:00."))
        self._as_of.textEdited.connect(workspace.set_as_of)
        add = tool("Attach data files", self.attach_files, "file-plus-outline")
        add_folder = tool("Attach a data folder", self.attach_folder, "folder-plus-outline")
        heading = row(label("DATA", "caption"), None, add, add_folder, self._remove, margins=(10, 6, 6, 2), spacing=0)
        as_of = column(label("AS OF", "caption"), self._as_of, margins=(10, 4, 10, 10), spacing=4)
        below = frame("foot", column(heading, self.data, as_of, spacing=0))
        self.terms, lists = TermsList(services, workspace), QTabWidget()
        lists.setAccessibleName("Contents of the policy")
        lists.setUsesScrollButtons(False)
        lists.addTab(self.outline, "Outline")
        lists.addTab(self.terms, "Vocabulary")
        self.setLayout(column((lists, 1), below, margins=1, spacing=0))
        workspace.attachments_changed.connect(self._show_data)

    def show_outline(self, landmarks: Sequence[Landmark]) -> None:
        """Show the outline. A row's subject is its index in it, so that new lines above it change nothing here."""
        if len(landmarks) > _MOST_IN_OUTLINE:
            landmarks = [landmark for landmark in landmarks if landmark.kind != "rule"][:_MOST_IN_OUTLINE]
        before, self._landmarks = self._landmarks, landmarks
        if [(mark.title, mark.kind) for mark in before] != [(mark.title, mark.kind) for mark in landmarks]:
            rows = (TreeRow(mark.title, _MARKS.get(mark.kind), strong=mark.kind == "heading") for mark in landmarks)
            self.outline.show_rows([replace(shown, subject=place) for place, shown in enumerate(rows)])

    def line_of(self, place: int) -> int:
        return self._landmarks[place].line

    def attach_files(self) -> None:
        kinds = file_filter("Tables and facts", DATA_SUFFIXES)
        choose_files(self, "Attach data", self._files.folder(), kinds, self._workspace.attach)

    def attach_folder(self) -> None:
        choose_folder(self, "Attach a folder of data", self._files.folder(), self._workspace.attach)

    def _detach(self) -> None:
        if (item := self.data.currentItem()) and isinstance(path := self.data.row_of(item).subject, Path):
            self._workspace.detach(path)

    def _show_data(self) -> None:
        paths = self._workspace.data
        self.data.show_rows([TreeRow(p.name, _FOLDER if p.is_dir() else _FILE, subject=p, tip=str(p)) for p in paths])
        self.data.go_to(paths[-1] if paths else None)
        self._remove.setEnabled(bool(paths))
        if self._as_of.text().strip() != self._workspace.as_of:
            self._as_of.setText(self._workspace.as_of)
