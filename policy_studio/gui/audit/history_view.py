"""What a log holds besides decisions: policy versions with their approvals, runs, and erasures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from policy_studio.audit.model import PARTIAL_RUN, Act, LoggedErasure, PolicyVersion, RunInfo
from policy_studio.gui.jobs.results import DataMessage, LogOverview, shown_time
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Elided, button, column, frame, row
from policy_studio.gui.widgets.rows import TreeRow, paged
from policy_studio.language.inflection import counted


def signed(act: Act) -> str:
    """Return who signed an act, with which key and when."""
    return f"{act.actor} (key {act.fingerprint}) at {shown_time(act.time)} UTC"


def version_name(version: PolicyVersion) -> str:
    return f"{version.name or 'Policy'}, version {version.sha256[:12]}"


def history_rows(survey: LogOverview) -> list[TreeRow]:
    """Return the versions, the runs and the erasures, the newest first. A row's subject is its version or its run."""
    state, messages = survey
    return [
        *_part("Policy versions", paged(state.policies[::-1], _version_row, "Versions")),
        *_part("Runs", paged(state.runs[::-1], lambda run: _run_row(run, messages.get(run.number, ())), "Runs")),
        *_part("Erasures", paged(state.erasures[::-1], _erasure_row, "Erasures")),
    ]


def _part(title: str, rows: list[TreeRow]) -> list[TreeRow]:
    return [TreeRow(title, strong=True), *rows] if rows else []


def _version_row(version: PolicyVersion) -> TreeRow:
    lines = [f"Approved by {signed(item.by)}: {item.meaning}" for item in version.approvals] or ["Not approved."]
    mark = marks.Mark("file-sign", "good", "approved") if version.approvals else marks.Mark("file-outline", "muted")
    return TreeRow(version_name(version), mark, "\n".join([f"Logged by {signed(version.author)}.", *lines]), version)


def _run_row(run: RunInfo, messages: Sequence[DataMessage]) -> TreeRow:
    refused = sum(table.refused for table in run.tables)
    notes = [
        f"By {signed(run.by)}.",
        "Its policy was approved beforehand." if run.approval else "No approval came before it.",
    ]
    title = f"Run {run.number:,}: {counted(run.planned, 'decision')}"
    if refused:
        notes.append(f"{counted(refused, 'row')} refused.")
    if run.partial:
        notes.append(PARTIAL_RUN)
    if not run.finished:
        notes.append("It was cut short, or is still going on.")
        title += " planned"
    mark = marks.Mark("playlist-check", "muted") if run.finished and not refused else marks.WARNING
    return TreeRow(title, mark, " ".join(notes), run, lambda: list(_run_details(run, messages)))


def _run_details(run: RunInfo, messages: Sequence[DataMessage]) -> Iterator[TreeRow]:
    note = partial(TreeRow, mark=marks.NOTE, subject=run)
    as_of = f", as of {run.as_of}" if run.as_of else ""
    yield note(f"{version_name(run.policy)}, in Policy Studio {run.program}{as_of}")
    for table in run.tables:
        yield note(f"{table.file}: {table.received:,} received, {table.accepted:,} accepted, {table.refused:,} refused")
    for file in run.files:
        yield note(file.name, note=f"SHA-256 {file.sha256}")
    yield from paged(messages, lambda one: TreeRow(one.text, marks.OF_SEVERITY[one.severity], subject=run), "Messages")


def _erasure_row(erasure: LoggedErasure) -> TreeRow:
    note = f"By {signed(erasure.by)}. Entries blanked: {erasure.entries:,}."
    return TreeRow(erasure.reason, marks.Mark("eraser", "muted"), note)


class VersionView(QWidget):
    """A view of a version's whole text, so that nobody approves what they have not seen."""

    approval_wanted = Signal(object)
    decisions_wanted = Signal(object)  # those of a version, or of a run

    def __init__(self) -> None:
        super().__init__()
        self._subject: PolicyVersion | RunInfo | None = None
        self._name, self._text = Elided(kind="strong"), QPlainTextEdit()
        self._text.setAccessibleName("Text of the version")
        self._text.setReadOnly(True)
        self._text.setTabChangesFocus(True)
        self._approve = button("Approve…", lambda: self.approval_wanted.emit(self.version()), "file-sign")
        listed = button("Show its decisions", lambda: self.decisions_wanted.emit(self._subject), "filter-outline")
        head = frame("rule", column(self._name, row(listed, self._approve, None), margins=12))
        self.setLayout(column(head, column(self._text, margins=(8, 4, 0, 4)), spacing=0))

    def version(self) -> PolicyVersion:
        assert self._subject
        return self._subject.policy if isinstance(self._subject, RunInfo) else self._subject

    def begin(self, subject: PolicyVersion | RunInfo) -> None:
        self._subject = subject
        run = f"Run {subject.number:,} of " if isinstance(subject, RunInfo) else ""
        self._name.setText(run + version_name(self.version()))
        self.show_text("Reading…", whole=False)

    def show_text(self, text: str, *, whole: bool = True) -> None:
        """Show the text. Approving is possible only if it is the `whole` text, and not a message."""
        self._text.setPlainText(text)
        self._approve.setEnabled(whole)
