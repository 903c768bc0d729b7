"""The policy's kinds and terms. It is worked out only while it can be seen."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from typing import Final

from PySide6.QtGui import QShowEvent

from policy_studio.gui.jobs import editing
from policy_studio.gui.services import Services
from policy_studio.gui.theme.marks import Mark
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace

_MARKS: Final = {True: Mark("table-column", "muted", "input"), False: Mark("arrow-right-thin", "term", "concluded")}


def _row(term: editing.VocabularyEntry) -> TreeRow:
    tip = f"{term.key}\n{'An input' if term.is_input else 'Not an input'}: {term.note}"
    return TreeRow(term.name, _MARKS[term.is_input], subject=term.key, tip=tip)


class TermsList(RowTree):
    """The Vocabulary tab."""

    def __init__(self, services: Services, workspace: Workspace) -> None:
        super().__init__("Vocabulary", "Kinds of record and their terms are listed here.", wrap=False)
        self._workspace, self._notice, self._task = workspace, services.notice, services.task("editing")
        self._listed: list[editing.VocabularyEntry] = []

    def refresh(self) -> None:
        self._task.drop()
        if self.isVisible():
            self._task.start(self._workspace.on_text(editing.vocabulary), self._show, self._notice.fail)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def _show(self, listed: list[editing.VocabularyEntry]) -> None:
        if listed == self._listed:
            return
        self._listed, rows = listed, []
        for kind, group in groupby(listed, lambda term: term.kind):
            terms = [term for term in group if term.key != kind]
            under = partial(paged, terms, _row, "Terms", 0)
            if kind:
                rows.append(TreeRow(kind, subject=kind, children=under if terms else None, opened=True, strong=True))
            elif rows:
                rows.append(TreeRow("Others", children=under, opened=True, strong=True))
            else:
                rows += under()
        scrolled = self.verticalScrollBar().value()
        self.show_rows(rows)
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
