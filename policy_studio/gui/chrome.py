"""The bars above and below the pages."""

from __future__ import annotations

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QStackedWidget, QStatusBar, QWidget

from policy_studio.gui.services import Services
from policy_studio.gui.widgets.basics import Badge, Elided, button, label, row, tip
from policy_studio.gui.workspace import Workspace


class HeaderBar(QFrame):
    """The tabs of the pages, with the policy's name and health."""

    def __init__(self, pages: QStackedWidget, workspace: Workspace, *tools: QWidget) -> None:
        """Build the bar. `tools` act on the policy, and are shown while one is open."""
        super().__init__()
        self.setProperty("kind", "header")
        self._pages, self._workspace = pages, workspace
        self._tabs = row(spacing=0)
        self._buttons: dict[QWidget, QPushButton] = {}
        self._name, self.health = Elided(kind="strong"), Badge("Problems in the policy")
        self._policy = QWidget()
        self._policy.setLayout(row(self._name, self.health, *tools, margins=(0, 4, 0, 4), spacing=8))
        self.setLayout(row(self._tabs, None, self._policy, margins=(10, 0, 10, 1)))
        pages.currentChanged.connect(self._mark_current)
        workspace.file_changed.connect(self._follow)
        self._follow()

    def add_page(self, title: str, page: QWidget) -> None:
        tab = self._buttons[page] = button(title, lambda: self.go_to(page), kind="page")
        tab.setCheckable(True)
        self._tabs.addWidget(tab)
        self._pages.addWidget(page)

    def offer(self, page: QWidget, offered: bool = True) -> None:
        """Show or hide a page's tab. A page has one only once there is something on it."""
        self._buttons[page].setVisible(offered)

    def go_to(self, page: QWidget) -> None:
        if not self._buttons[page].isHidden():
            self._pages.setCurrentWidget(page)
            page.setFocus()
        self._mark_current()

    def _mark_current(self) -> None:
        """Tick the current page's tab. A button group is not used, since the Tab key would reach only one of it."""
        for page, tab in self._buttons.items():
            tab.setChecked(page is self._pages.currentWidget())

    def _follow(self) -> None:
        workspace = self._workspace
        self._policy.setVisible(workspace.is_open)
        self._name.setText(f"{workspace.name} (not saved)" if workspace.modified else workspace.name)
        self._name.setToolTip(tip(str(workspace.path or "")))


class StatusBar(QStatusBar):
    """The bar that shows work which goes on for more than a moment, and lets it be cancelled."""

    def __init__(self, services: Services, workspace: Workspace) -> None:
        super().__init__()
        self._services = services
        self.setSizeGripEnabled(False)
        self._doing, self._progress, log = label("Ready", tone="muted"), QProgressBar(), Elided(tone="muted")
        self._progress.setAccessibleName("Progress")
        self._progress.setTextVisible(False)
        self._progress.setFixedWidth(180)
        self._cancel = button("Cancel", self.cancel, kind="quiet")
        self._cancel.setStyleSheet("padding: 0 8px")
        parts = QWidget()
        parts.setLayout(row(self._doing, self._progress, self._cancel, None, log, margins=(10, 0, 10, 0), spacing=10))
        parts.setFixedHeight(self.fontMetrics().height() + 4)
        self.addWidget(parts, 1)
        self._moment = QTimer(self, singleShot=True, interval=150)
        self._moment.timeout.connect(self._show)
        services.work_changed.connect(self._follow)
        workspace.file_changed.connect(
            lambda: log.setText(f"Decisions are recorded in {workspace.log}" if workspace.log else "")
        )
        self._show()

    def cancel(self) -> None:
        if task := self._services.shown_task():
            task.cancel()

    def _follow(self) -> None:
        if not self._cancel.isHidden():
            self._show()
        elif not self._moment.isActive():
            self._moment.start()

    def _show(self) -> None:
        task = self._services.shown_task()
        self._progress.setVisible(task is not None)
        self._cancel.setVisible(task is not None)
        if task is None:
            self._doing.setText("Ready")
            return
        done, total = task.progress.done, task.progress.total
        self._doing.setText(f"{task.title}: {100 * done // total}%" if total else f"{task.title}…")
        self._progress.setRange(0, 1000 if total else 0)
        self._progress.setValue(1000 * done // total if total else 0)
