"""The window: its pages, and the ways between them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QMargins
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from policy_studio.gui.background import Lanes
from policy_studio.gui.chrome import HeaderBar, StatusBar
from policy_studio.gui.file_kinds import kind_of_file
from policy_studio.gui.menus import build_menus
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.recorder import Recorder
from policy_studio.gui.recovery import abandoned_drafts
from policy_studio.gui.services import Services
from policy_studio.gui.start_page import StartPage
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import theme
from policy_studio.gui.widgets.basics import button, column, frame, tool
from policy_studio.gui.widgets.dialogs import ask_user, choose_file
from policy_studio.gui.widgets.lazy import Lazy
from policy_studio.gui.widgets.tab_order import move_focus
from policy_studio.gui.workspace import Workspace
from policy_studio.gui.write.page import WritePage
from policy_studio.locations import resource
from policy_studio.workers.messages import failure_of

if TYPE_CHECKING:
    from policy_studio.gui.assure.page import AssurePage
    from policy_studio.gui.audit.page import AuditPage
    from policy_studio.gui.audit.report_page import ReportPage
    from policy_studio.gui.cases.page import CasesPage

_FRAME: Final = QMargins(0, 20, 0, 0)  # the least that a title bar takes


class MainWindow(QMainWindow):
    """The window. Every page but Start and Write is built when it is first shown."""

    def __init__(self, lanes: Lanes) -> None:
        look = theme()
        super().__init__()
        self._may_close = False
        self._policy_log: Path | None = None
        self.services, self.workspace = Services(lanes, self), Workspace(self)
        self.notice = self.services.notice
        self.files = PolicyFiles(self, self.services, self.workspace)
        self.recorder = Recorder(self, self.services, self.workspace, self.files)
        self.start = StartPage(self.services, self.files)
        self.write = WritePage(self.services, self.workspace, self.files, self.recorder)
        self._cases, self._audit, self._report = Lazy(self._make_cases), Lazy(self._make_audit), Lazy(self._make_report)
        self._assure = Lazy(self._make_assure)
        self.pages: dict[str, QWidget] = {
            "Start": self.start,
            "Write": self.write,
            "Cases": self._cases,
            "Assure": self._assure,
            "Audit": self._audit,
            "Report": self._report,
        }
        self._lay_out()
        build_menus(self)
        self.start.open_wanted.connect(self.choose_file)
        self.start.report_wanted.connect(self.choose_report)
        self.start.file_chosen.connect(self.open)
        self.files.opened.connect(partial(self._go_to, self.write))
        self.files.opened.connect(partial(self.header.offer, self._cases))
        self.files.opened.connect(partial(self.header.offer, self._assure))
        self.write.health_changed.connect(self.header.health.show_state)
        self.recorder.show_in_log.connect(self._show_entry)
        self.workspace.file_changed.connect(self._follow_policy)
        self.write.trials.table_chosen.connect(self._show_columns)
        self._follow_policy()
        # This comes last, or each part would be styled again whenever it gets a parent.
        look.choose(self.services.preferences.appearance())

    @property
    def cases(self) -> CasesPage:
        return self._cases.get()

    @property
    def assure(self) -> AssurePage:
        return self._assure.get()

    @property
    def audit(self) -> AuditPage:
        return self._audit.get()

    @property
    def report(self) -> ReportPage:
        return self._report.get()

    def _make_cases(self) -> CasesPage:
        from policy_studio.gui.cases.page import CasesPage

        page = CasesPage(self.services, self.workspace, self.files, self.recorder)
        page.data_wanted.connect(self.write.sidebar.attach_files)
        page.line_chosen.connect(self._show_line)
        return page

    def _make_assure(self) -> AssurePage:
        from policy_studio.gui.assure.page import AssurePage

        page = AssurePage(self.services, self.workspace, self.files)
        page.line_chosen.connect(self._show_line)
        page.example_wanted.connect(self.write.editor.append_text)
        return page

    def _make_audit(self) -> AuditPage:
        from policy_studio.gui.audit.page import AuditPage

        page = AuditPage(self.services)
        page.open_wanted.connect(self._choose_log)
        page.open(self._policy_log, own=True)
        return page

    def _make_report(self) -> ReportPage:
        from policy_studio.gui.audit.report_page import ReportPage

        return ReportPage(self.services)

    def _lay_out(self) -> None:
        stack = QStackedWidget()
        save = tool("Save", self.files.save, "content-save-outline")
        record_all = button("Record all outcomes", self.recorder.record_outcomes, "book-plus-multiple-outline")
        self.header = HeaderBar(stack, self.workspace, save, record_all)
        self.status = StatusBar(self.services, self.workspace)
        for title, page in self.pages.items():
            self.header.add_page(title, page)
            self.header.offer(page, page in (self.start, self._audit))
        self.setCentralWidget(frame("", column(self.header, self.recorder.what_if, self.notice, (stack, 1), spacing=0)))
        stack.currentChanged.connect(
            lambda: self.recorder.what_if.show_where(stack.currentWidget() in (self.write, self._cases))
        )
        stack.currentChanged.connect(self.notice.leave_page)
        self.setStatusBar(self.status)
        self.setWindowIcon(QIcon(str(resource("icons", "policy-studio.svg"))))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.services.preferences.geometry()):
            self.resize(1280, 720)

    def show_within_screen(self) -> None:
        """Show the window, maximised if it would overhang the screen and so hide the status bar with Cancel."""
        framed, room = self.size().grownBy(_FRAME), self.screen().availableSize()
        if framed.boundedTo(room) == framed:
            self.show()
        else:
            self.showMaximized()

    def begin(self, file: Path | None, log: Path | None = None) -> None:
        """Open what the command line named, and offer any work that a crash left behind."""
        if file:
            self.open(file, log)
        elif log:
            self.open(log)
        if (file or log) and abandoned_drafts() and not self.notice.text():
            offer = {"Show it": partial(self.header.go_to, self.start)}
            self.notice.say(marks.WARNING, "There is unsaved work from a window that did not close properly.", offer)

    def open(self, path: Path, log: Path | None = None, *, dropped: bool = False) -> None:
        """Open a policy, a log or a report on its page, or attach data."""
        path = path.absolute()
        try:
            kind = kind_of_file(path, dropped=dropped)
        except OSError as error:
            self.notice.fail(failure_of(error))
            return
        if kind == "policy":
            self.files.open(path, log)
        elif kind == "log":
            self.services.preferences.add_recent(path)
            self._show_entry((path, 0))
        elif kind == "report":
            self._open_report(path)
        elif self.workspace.is_open:
            self.workspace.attach([path])
            self.notice.say(marks.INFORMATION, f"{path.name} is attached as data.")
        else:
            offer = {"Start a policy from it": partial(self.files.start_from, [path])}
            self.notice.say(marks.WARNING, f"{path.name} holds data. Open a policy first, and then attach it.", offer)

    def choose_file(self) -> None:
        kinds = "Policies, logs and reports (*.policy *.db *.sqlite *.log *.pdf *.json *.zip);;All files (*)"
        choose_file(self, "Open", self.files.folder(), kinds, self.open)

    def choose_report(self) -> None:
        kinds = "Reports and certificates (*.pdf *.json *.zip);;All files (*)"
        choose_file(self, "Verify a report", self.files.folder(), kinds, self._open_report)

    def report_fault(self, error: BaseException) -> None:
        """Report an exception that nothing else caught."""
        self.notice.fail(failure_of(error))

    def _choose_log(self) -> None:
        choose_file(self, "Open a log", self.files.folder(), "Logs (*.db *.sqlite *.log);;All files (*)", self.open)

    def _go_to(self, page: QWidget) -> None:
        self.header.offer(page)
        self.header.go_to(page)

    def _open_report(self, path: Path) -> None:
        self.notice.hide()
        self.report.open(path)
        self._go_to(self._report)

    def _show_entry(self, entry: tuple[Path, int]) -> None:
        self.audit.open(*entry, own=entry[0] == self._policy_log)
        self._go_to(self._audit)

    def _show_line(self, line: int) -> None:
        self._go_to(self.write)
        self.write.editor.go_to_line(line)

    def _show_columns(self, table: str) -> None:
        self.cases.show_columns(table)
        self._go_to(self._cases)

    def _follow_policy(self) -> None:
        workspace = self.workspace
        self.setWindowTitle(f"{workspace.name}[*] – Policy Studio" if workspace.is_open else "Policy Studio")
        self.setWindowModified(workspace.modified)
        if workspace.log != self._policy_log:
            self._policy_log = workspace.log
            if self._audit.made:
                self.audit.open(workspace.log, own=True)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards=forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_files_in(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        # A policy is opened first, so that data which is dropped with it is attached to it.
        for path in sorted(_files_in(event), key=lambda path: path.suffix != ".policy"):
            self.open(path, dropped=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        batch, leave = self.services.batch, partial(self.files.leave, self._close_for_good)
        if self._may_close or not (batch.running or self.workspace.modified):
            self.files.recovery.forget()
            self.services.preferences.keep_geometry(self.saveGeometry())
            for task in self.services.tasks:
                task.drop(grace=0)
            return
        event.ignore()
        if batch.running:
            text = f"“{batch.title}” is still going on. Whatever is already recorded stays in the log."
            ask_user(self, "Stop and close?", text, {"Stop and close": leave, "Keep working": None})
        else:
            leave()

    def _close_for_good(self) -> None:
        self._may_close = True
        self.close()


def _files_in(event: QDropEvent) -> Sequence[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
