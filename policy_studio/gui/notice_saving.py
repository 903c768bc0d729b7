"""Previewing a notice for the person affected, choosing what to add to it, and saving it."""

from __future__ import annotations

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFrame, QTextBrowser, QWidget

from policy_studio.actions.notice_drafts import NoticeDraft
from policy_studio.gui.jobs import advising
from policy_studio.gui.jobs.advising import NoticeDrafts
from policy_studio.gui.services import Services
from policy_studio.gui.widgets.basics import button, card, column, label, row
from policy_studio.gui.widgets.dialogs import choose_target
from policy_studio.reports.document import Part, strings_in


class NoticeDialog(QDialog):
    """A preview of the words that will be saved. Every notice starts with nothing added."""

    def __init__(self, parent: QWidget, drafts: NoticeDrafts) -> None:
        super().__init__(parent)
        self.setWindowTitle("Notice for the person affected")
        self.setAccessibleName(self.windowTitle())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._drafts = drafts
        self._page = QTextBrowser()
        self._page.setAccessibleName("Preview")
        self._page.setFrameShape(QFrame.Shape.NoFrame)
        self._page.document().setDocumentMargin(16)
        self._amounts = self._choice("Suggest changes to amounts and dates")
        self._others = self._choice("Show what rests on other records' fields")
        self._warnings = label(tone="doubt", wrap=True)
        save = button("Save…", self.accept, kind="primary")
        save.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), save)
        self.setLayout(column((card(self._page), 1), self._amounts, self._others, self._warnings, buttons, margins=16))
        self.resize(720, min(720, parent.window().height()))
        self._show_chosen()

    def chosen(self) -> NoticeDraft:
        return self._drafts[self._amounts.isChecked(), self._others.isChecked()]

    def _choice(self, text: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setAccessibleName(text)
        box.toggled.connect(self._show_chosen)
        return box

    def _show_chosen(self) -> None:
        draft, scrolled = self.chosen(), self._page.verticalScrollBar().value()
        self._page.setHtml("".join(map(_markup, draft.parts)))
        self._page.verticalScrollBar().setValue(scrolled)
        self._warnings.setText("\n".join(draft.warnings))
        self._warnings.setVisible(bool(draft.warnings))


def _markup(part: Part) -> str:
    """Return one part of the notice as escaped HTML."""
    texts = [html.escape(text) for text in strings_in(part.text)]
    match part.kind:
        case "masthead":
            return f"<h2>{texts[0]}</h2><p>{texts[1]}</p>"
        case "outcome":
            return f"<h3>{texts[0]}<br>{texts[1]}</h3>"
        case "subheading":
            return f"<h4>{texts[0]}</h4>"
        case "points":
            return f"<ul style='margin: 0'>{''.join(f'<li>{text}</li>' for text in texts)}</ul>"
        case "quotation":
            return f"<blockquote style='white-space: pre-wrap'><i>{texts[0]}</i><br>{texts[1]}</blockquote>"
        case "fields":
            pairs = zip(texts[::2], texts[1::2], strict=True)
            return f"<p>{'<br>'.join(f'{name}: <b>{value}</b>' for name, value in pairs)}</p>"
        case _:
            return f"<p>{' '.join(texts)}</p>"


def save_notice(parent: QWidget, services: Services, suggested: Path, job: Callable[[], NoticeDrafts]) -> None:
    """Draft the notice with `job`, show its preview, and then ask where it is to go."""

    def write(draft: NoticeDraft, out: Path) -> None:
        done = partial(services.notice.offer_file, path=out)
        services.run_batch("Writing the notice", partial(advising.write_notice, draft, out), done)

    def show(drafts: NoticeDrafts) -> None:
        def ask_where() -> None:
            choose_target(parent, "Save the notice", suggested, "PDF notices", partial(write, dialog.chosen()))

        dialog = NoticeDialog(parent, drafts)
        dialog.accepted.connect(ask_where)
        dialog.open()

    services.run_batch("Drafting the notice", job, show)


def save_logged_notice(parent: QWidget, services: Services, log: Path, number: int) -> None:
    save_notice(parent, services, log.with_name(f"notice-{number}.pdf"), partial(advising.logged_notice, log, number))
