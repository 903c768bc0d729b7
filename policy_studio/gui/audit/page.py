"""Audit: a log's decisions, each with its proof. Looking at a log never changes it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QStackedWidget, QTabBar, QWidget

from policy_studio.audit.model import DecisionRow, Filter, PolicyVersion, RunInfo
from policy_studio.gui.answers.answer_view import AnswerView
from policy_studio.gui.audit.filter_bar import FilterBar
from policy_studio.gui.audit.history_view import VersionView, history_rows, signed
from policy_studio.gui.audit.log_actions import FORMATS, LogActions, choose_checkpoint
from policy_studio.gui.audit.log_model import LogModel
from policy_studio.gui.audit.verdict_view import VerdictView
from policy_studio.gui.jobs.lazy_modules import auditing, log_policies
from policy_studio.gui.jobs.lazy_modules import log as log_jobs
from policy_studio.gui.jobs.results import DecisionSelection, LogEntry, LogOverview, VerdictSummary, shown_time
from policy_studio.gui.notice_saving import save_logged_notice
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.watching import FileWatch
from policy_studio.gui.widgets.basics import Badge, Elided, Hint, button, card, column, footer, frame, row, split, tip
from policy_studio.gui.widgets.choosers import add_choices, menu_button
from policy_studio.gui.widgets.rows import RowTree, TreeRow
from policy_studio.gui.widgets.tables import grid
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed


class AuditPage(QWidget):
    """The list of decisions or the log's history on the left, and a proof, a verdict or a version on the right."""

    open_wanted = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._task = services, services.task("browsing")
        self.log: Path | None = None
        self._version = 0  # of the file: a verdict on an older one is not shown as its state
        self._up_to_date = True
        self._wanted = 0  # the decision to select once it is listed
        self._entry: LogEntry | None = None  # whose proof is shown
        self._watch, self._actions = FileWatch(self), LogActions(self, services)
        self.model, self.filters = LogModel(services.task("browsing")), FilterBar(services.notice)
        self.table, self.state, self._name = (
            grid("Decisions", self.model),
            Badge("State of the log"),
            Elided(kind="strong"),
        )
        self.view = AnswerView(
            Hint("file-tree-outline", "Select a decision", "Its proof is checked again, and shown here."), services
        )
        self.verdict, self._detail, self._pages = VerdictView(), QStackedWidget(), QStackedWidget()
        self.history, self.version = RowTree("History of the log"), VersionView()
        self._surveying, self._signer = services.task("browsing"), Elided(tone="muted")
        self._lock, self._tabs, self._lists = Badge("Access to the log"), QTabBar(), QStackedWidget()
        self._empty = Hint("book-outline", "", "")
        self._lay_out()
        self.model.listed.connect(self._listed)
        self.model.failed.connect(self._unreadable)
        self.model.dataChanged.connect(self._show_selected)
        self.table.selectionModel().selectionChanged.connect(self._show_selected)
        self.table.clicked.connect(lambda: self._detail.setCurrentWidget(self.view))
        self.filters.changed.connect(partial(self._list, "Searching the log"))
        self._watch.changed.connect(self._file_changed)
        self._actions.written.connect(self._watch.look)
        self._actions.replayed.connect(self._show_verdict)
        self._actions.unlocked.connect(self._lock.hide)
        self._tabs.currentChanged.connect(self._turn_to)
        self.history.chosen.connect(self._show_version)
        self.version.approval_wanted.connect(self._approve)
        self.version.decisions_wanted.connect(self._show_decisions_of)
        self.open(None)

    def _lay_out(self) -> None:
        header, letter = self.table.horizontalHeader(), self.fontMetrics().horizontalAdvance("0")
        for place, letters in enumerate((6, 0, 12, 17, 16, 8)):
            header.resizeSection(place, letters * letter + 16)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self._tools = (
            button("Verify", self.verify, "shield-check-outline", "primary"),
            menu_button("Replay", "replay", self._fill_replay),
            menu_button("Export", "export-variant", self._fill_export),
            menu_button("More", "", self._fill_more),
        )
        for page in (self.view, self.verdict, self.version):
            self._detail.addWidget(page)
        self._lock.show_state(marks.Mark("lock-outline", "muted"), "Read-only")
        self._tabs.setAccessibleName("Parts of the log")
        self._tabs.setDrawBase(False)
        self._tabs.setExpanding(False)
        self._tabs.setUsesScrollButtons(False)  # In a narrow window the search box gives way.
        for title, listed in {"Decisions": self.table, "History": self.history}.items():
            self._tabs.addTab(title)
            self._lists.addWidget(listed)
        head = frame("rule", row((self._tabs, 1), self.filters, margins=(6, 0, 12, 0)))
        foot = footer(self.filters.account, None, self._signer)
        halves = (card(head, (self._lists, 1), foot), 760), (card(self._detail), 490)
        self._browser = split(Qt.Orientation.Horizontal, *halves)
        self._pages.addWidget(card(self._empty))
        self._pages.addWidget(self._browser)
        opener = button("Open a log…", self.open_wanted.emit, "folder-open-outline")
        top = row(self._name, self.state, self._lock, None, opener, *self._tools, margins=(4, 0, 0, 0))
        self.setLayout(column(top, (self._pages, 1), margins=10))

    def open(self, log: Path | None, decision: int = 0, *, own: bool = False) -> None:
        """Show a log, with a decision selected if one is given.

        Any log but the open policy's `own` is read-only at first.
        """
        self._actions.read_only = not own and (log != self.log or self._actions.read_only)
        self._lock.setVisible(bool(log) and self._actions.read_only)
        self._wanted = decision
        if log and log == self.log and not decision:
            return
        self.filters.reset()
        self._tabs.setCurrentIndex(0)
        if log is None or log != self.log:
            self.log, self._actions.checkpoint = log, None
            self._name.setText(log.name if log else "No log is open")
            self._name.setToolTip(tip(str(log or "")))
            self._watch.watch([log] if log else [])
            self.model.clear()
            self.filters.summary.setText("Reading the log…")
            self._file_changed()
        elif not self._watch.look():
            self._list()

    def verify(self, checkpoint: Path | None = None) -> None:
        """Verify the log, against a checkpoint if one is given.

        A verdict on a log that has changed since is not shown.
        """

        def done(log: Path, verdict: VerdictSummary) -> None:
            self._watch.look()
            if version != self._version:
                self._services.notice.say(
                    marks.WARNING, "The log changed while it was being verified. Verify it again."
                )
                return
            verified = "Verified against a checkpoint" if checkpoint else "Verified, not anchored"
            self.state.show_state(marks.OF_CHECK[verdict.passed], verified if verdict.passed else "Not valid")
            self._actions.checkpoint = checkpoint if verdict.passed else None
            self._show_verdict(log, verdict)

        if log := self.log:
            self._watch.look()
            version = self._version
            self._services.run_batch(
                "Verifying the log", partial(auditing.verify_log, log, checkpoint), partial(done, log)
            )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._watch.look() and not self._up_to_date:
            self._list()

    def _file_changed(self) -> None:
        self._version += 1
        self._entry = None
        self._task.drop()
        self._surveying.drop()
        self._signer.clear()
        self.history.show_rows([], "Reading the log…")
        self.view.show_idle()
        self._detail.setCurrentWidget(self.view)
        self.state.show_state(marks.UNCHECKED, "Not verified")
        self._list()

    def _list(self, title: str = "") -> None:
        """List the decisions that the filters choose. While the page is hidden, that waits until it is shown."""
        exists = bool(self.log and self.log.exists())
        for part in (self.state, *self._tools):
            part.setVisible(exists)
        self._up_to_date = self.isVisible()
        if self.log and exists:
            if not self._wanted and (selected := self._selected()):
                self._wanted = selected.id
            self._pages.setCurrentWidget(self._browser)
            if self._up_to_date:
                self.model.load(self.filters.listing(self.log), title or "Reading the log")
                if not self._signer.text():
                    self._surveying.start(partial(log_jobs.survey, self.log), self._show_history, self._no_history)
        else:
            self.model.clear()
            advice = "Ask a question and press Record, or record all outcomes. Or open a log that you were given."
            self._show_empty("Nothing is recorded yet", advice)

    def _show_empty(self, title: str, text: str) -> None:
        self._empty.say(title, text)
        self._pages.setCurrentIndex(0)

    def _unreadable(self, failure: Failed) -> None:
        """Report a failure to list.

        The page stays, since the filter may be at fault, and Verify says more of a damaged log.
        """
        if self.log:
            self.filters.describe(self.filters.listing(self.log), "Nothing is listed")
        self._services.notice.fail(failure)
        self._show_selected()

    def _listed(self) -> None:
        assert self.model.listing
        total = self.model.rowCount()
        self.filters.describe(self.model.listing, counted(total, "decision") if total else "No decision is found")
        place, self._wanted = self.model.row_of(self._wanted), 0
        if place is not None:
            self.table.selectRow(place)
        self._show_selected()

    def _show_history(self, survey: LogOverview) -> None:
        state = survey.state
        self.history.show_rows(history_rows(survey), "The log is empty.")
        self._signer.setText(f"Last signed by {state.signed.actor}, {shown_time(state.signed.time)[:16]} UTC")
        self._signer.setToolTip(tip(f"{signed(state.signed)}. Only Verify shows that the log is as it says."))
        if self._tabs.currentIndex():
            self.history.go_to(next(reversed(state.policies), None))
        elif not state.decisions:
            self._tabs.setCurrentIndex(1)

    def _no_history(self, failure: Failed) -> None:
        self.history.show_rows([TreeRow(failure.message, marks.of_failure(failure))])

    def _turn_to(self, place: int) -> None:
        self._lists.setCurrentIndex(place)
        self.filters.setEnabled(not place)
        self._entry = None
        self._detail.setCurrentWidget(self.view)
        self.view.show_idle()
        if not place:
            self._show_selected()
        elif first := next((item for item in self.history.built() if self.history.row_of(item).subject), None):
            self.history.setCurrentItem(first)
            self._show_version(self.history.row_of(first).subject)

    def _show_version(self, subject: object) -> None:
        if self.log and isinstance(subject, PolicyVersion | RunInfo):
            self.version.begin(subject)
            self._detail.setCurrentWidget(self.version)
            call = partial(log_policies.policy_text, self.log, self.version.version().sha256)
            self._task.start(call, self.version.show_text, lambda why: self.version.show_text(why.message, whole=False))

    def _approve(self, version: PolicyVersion) -> None:
        assert self.log
        self._actions.changing(self.log, partial(self._actions.approve, self.log, version))

    def _show_decisions_of(self, subject: PolicyVersion | RunInfo) -> None:
        self._tabs.setCurrentIndex(0)
        self.filters.show_only(
            Filter(run=subject.number) if isinstance(subject, RunInfo) else Filter(policy=subject.sha256[:12])
        )

    def _selected(self) -> DecisionRow | None:
        rows = self.table.selectionModel().selectedRows()
        return self.model.decision(rows[0].row()) if rows and not self._tabs.currentIndex() else None

    def _show_selected(self) -> None:
        selected = self._selected()
        entry = LogEntry(self.log, selected.id) if self.log and selected else None
        if entry == self._entry or self._tabs.currentIndex():
            return
        self._entry = entry
        self._task.drop()
        if not (entry and selected):
            self.view.show_idle()
            return
        self._detail.setCurrentWidget(self.view)
        if selected.erased:
            self.view.show_message(marks.INFORMATION, f"Decision {selected.id:,} was erased. Only its number is left.")
            return
        self.view.show_message(marks.WAITING, "Checking the proof…")
        done = partial(self.view.show_checked, standing=f"Decision {selected.id:,}")
        self._task.start(partial(log_jobs.show, entry), done, self.view.show_failure)

    def _show_verdict(self, log: Path, verdict: VerdictSummary) -> None:
        if log == self.log:
            self.verdict.show_verdict(verdict)
            self._pages.setCurrentWidget(self._browser)
            self._detail.setCurrentWidget(self.verdict)
        if log != self.log or not self.isVisible():
            self._services.notice.say(marks.OF_CHECK[verdict.passed], f"{log.name}: {verdict.headline}.")

    def _scopes(self) -> dict[str, LogEntry | DecisionSelection | None]:
        """Return what can be replayed or exported, by its words: the selected decision, then all that are listed."""
        selected, total = self._selected(), self.model.rowCount()
        entry = self._entry if selected and not selected.erased else None
        one = f"decision {entry.id:,}" if entry else "the selected decision"
        return {one: entry, f"all {total:,} listed": self.model.listing if total else None}

    def _fill_replay(self, menu: QMenu) -> None:
        scopes = self._scopes().items()
        add_choices(
            menu,
            {f"Replay {words}": partial(self._actions.replay, chosen) if chosen else None for words, chosen in scopes},
        )

    def _fill_export(self, menu: QMenu) -> None:
        for words, chosen in self._scopes().items():
            export = self._actions.export
            add_choices(
                menu,
                {
                    f"{name} of {words}…": partial(export, chosen, suffix) if chosen else None
                    for suffix, name in FORMATS.items()
                },
            )
        entry = next(iter(self._scopes().values()))
        notice = partial(save_logged_notice, self, self._services, *entry) if isinstance(entry, LogEntry) else None
        add_choices(menu, {"Notice for the person affected…": notice})

    def _fill_more(self, menu: QMenu) -> None:
        log, actions, selected = self.log, self._actions, self._selected()
        assert log
        live = selected if selected and not selected.erased else None
        checkpoints = {
            "Verify against a checkpoint…": partial(choose_checkpoint, self, log.parent, self.verify),
            "Save a checkpoint…": partial(actions.keep_checkpoint, log),
        }
        override = partial(actions.changing, log, partial(actions.override, log, live)) if live else None
        changes = {
            "Override the selected decision…": override,
            "Approve a policy version…": partial(self._tabs.setCurrentIndex, 1),
            "Erase a record…": partial(actions.changing, log, partial(actions.erase, log, live)),
        }
        add_choices(menu, checkpoints)
        add_choices(menu, changes)
