"""Help with writing: completion, what a sentence reads as, a term's uses and name, pasted cells, and examples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QTabWidget

from policy_studio.gui.background import Result
from policy_studio.gui.editor.editor import Editor
from policy_studio.gui.jobs import editing
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import shortened
from policy_studio.gui.widgets.dialogs import fill_in
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace
from policy_studio.gui.write.reads_as_panel import ReadsAsPanel
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.language.editing.completion import Completion

_EXAMPLE_TITLE: Final = "say what this case shows"
_NO_TERM: Final = "Put the cursor on a term and press Shift+F12 to list where it is used."


class Assistant(QObject):
    """The editor's commands that need the policy to be read, which a child does."""

    def __init__(self, services: Services, workspace: Workspace, editor: Editor, tabs: QTabWidget) -> None:
        super().__init__(editor)
        self._workspace, self._editor, self._tabs, self._notice = workspace, editor, tabs, services.notice
        self._completing, self._saying, self._command = (services.task("editing") for _ in range(3))
        self.reads_as, self.uses = ReadsAsPanel(editor), RowTree("Uses", _NO_TERM, wrap=False)
        tabs.insertTab(2, self.reads_as, "Reads as")
        tabs.setTabVisible(tabs.addTab(self.uses, "Uses"), False)
        self._pause = QTimer(self, singleShot=True, interval=80)
        self._pause.timeout.connect(self._say_back)
        tabs.currentChanged.connect(lambda: self._pause.start())
        editor.cursorPositionChanged.connect(self._moved)
        editor.edited.connect(self._edited)
        editor.completion_wanted.connect(self._complete)
        editor.cells_pasted.connect(self._make_table)
        editor.term_commands = {
            "Go to definition": self.go_to_definition,
            "Find uses": self.find_uses,
            "Rename…": self.rename,
        }
        self.uses.chosen.connect(lambda use: editor.select(use.start, use.end) if use else None)
        self.uses.entered.connect(lambda: editor.setFocus())

    def settled(self) -> bool:
        """Return whether none of its jobs is running."""
        return not any(task.running for task in (self._completing, self._saying, self._command))

    def suggest(self) -> None:
        self._editor.setFocus()
        self._complete(asked=True)

    def show_reads_as(self) -> None:
        self._tabs.setCurrentWidget(self.reads_as)

    def go_to_definition(self, key: str = "") -> None:
        def go(term: editing.TermUses) -> None:
            use = next((use for use in term.uses if use.start >= term.definition), None)
            start, end = (use.start, use.end) if use else (term.definition, term.definition)
            self._editor.select(start, end)
            if not key:
                self._editor.setFocus()

        self._with_term(go, key)

    def find_uses(self) -> None:
        self._with_term(self._show_uses)

    def rename(self) -> None:
        self._with_term(self._ask_for_name)

    def add_example(self) -> None:
        def add(text: str) -> None:
            self._editor.append_text(text)
            self._editor.find(_EXAMPLE_TITLE, QTextDocument.FindFlag.FindBackward)
            self._editor.centerCursor()
            self._editor.setFocus()
            self._notice.say(
                marks.INFORMATION, "It expects what the policy answers now. Change it to the case that you mean."
            )

        line = self._editor.textCursor().blockNumber() + 1
        self._run(partial(editing.example, self._workspace.inputs(), line, _EXAMPLE_TITLE), add)

    def _run(self, call: Callable[[], Result], done: Callable[[Result], object]) -> None:
        """Run a command's job. An edit drops it, since its positions would no longer be true."""
        self._command.start(call, done, self._refused)

    def _refused(self, failure: Failed) -> None:
        self._notice.say(marks.WARNING if failure.cause == "input" else marks.of_failure(failure), failure.message)

    def _moved(self) -> None:
        self._completing.drop()
        self._pause.start()

    def _edited(self) -> None:
        for task in (self._completing, self._saying, self._command):
            task.drop()
        if self._tabs.isTabVisible(place := self._tabs.indexOf(self.uses)):
            self._tabs.setCurrentIndex(0 if self._tabs.currentIndex() == place else self._tabs.currentIndex())
            self._tabs.setTabVisible(place, False)
        self._pause.start()

    def _complete(self, asked: bool) -> None:
        def show(completion: Completion) -> None:
            if self._editor.window().focusWidget() is self._editor:
                self._editor.suggestions.offer(completion, asked=asked)
            if asked and not completion.offers:
                self._editor.hint("Nothing that the policy knows can come next here.")

        call = self._workspace.on_text(editing.completion, self._editor.textCursor().position())
        self._completing.start(call, show, self._refused)

    def _say_back(self) -> None:
        if self._tabs.currentWidget() is self.reads_as:
            call = self._workspace.on_text(editing.reads_as, self._editor.textCursor().position())
            self._saying.start(call, self.reads_as.show_sentence, self._refused)
        else:
            self.reads_as.clear()

    def _with_term(self, then: Callable[[editing.TermUses], object], key: str = "") -> None:
        """Find the term with this key, or else the one under the cursor, and pass it to `then`."""
        self._run(self._workspace.on_text(editing.term, key or self._editor.textCursor().selectionStart()), then)

    def _show_uses(self, term: editing.TermUses) -> None:
        place = self._tabs.indexOf(self.uses)
        self.uses.show_rows(
            paged(term.uses, lambda use: TreeRow(f"Line {use.line}: {use.text}", subject=use), "Uses", 0)
        )
        self._tabs.setTabText(place, f"“{shortened(term.name, 24)}” ({len(term.uses):,})".replace("&", "&&"))
        self._tabs.setTabVisible(place, True)
        self._tabs.setCurrentIndex(place)
        self._editor.mark_spans([(use.start, use.end) for use in term.uses])
        self.uses.setFocus()

    def _ask_for_name(self, term: editing.TermUses) -> None:
        def renamed(name: str, edits: Sequence[editing.Edit]) -> None:
            self._editor.replace(edits)
            said = f"“{term.name}” is now “{name}” in {counted(len(term.uses), 'place')}. The policy means the same."
            if term.names_data:
                said += " Data is matched by name: rename it there too, or match it up under Cases."
            self._notice.say(marks.HOLDS, said)

        def rename(name: str) -> None:
            self._run(self._workspace.on_text(editing.renaming, term.key, name), partial(renamed, name))

        text = (
            f"It is written in {counted(len(term.uses), 'place')}. Plurals, verb endings and “a” or “an” follow. "
            "Headings and notes stay as they are."
        )
        fill_in(self._editor, f"Rename “{shortened(term.name, 40)}”", text, {"New name": term.name}, "Rename", rename)

    def _make_table(self, start: int, end: int) -> None:
        """Turn pasted cells into a table. They are already there as they came, so Undo brings them back."""

        def put(table: str | None) -> None:
            if table:
                self._editor.replace([(start, end, table)])

        self._run(self._workspace.on_text(editing.table, start, end), put)
