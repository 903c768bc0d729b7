"""The list of the text's problems, with a button for the chosen one's quick fix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from policy_studio.gui.editor.editor import Editor, fix_title, is_fixable
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import button, column, row, tip
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged

if TYPE_CHECKING:
    from policy_studio.language.diagnostics import Problem


def _row(problem: Problem) -> TreeRow:
    return TreeRow(f"Line {problem.line}: {problem.message}", marks.OF_SEVERITY[problem.severity], subject=problem)


class ProblemsPanel(QWidget):
    """The Problems tab."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._fixable: Problem | None = None
        self.list = RowTree("Problems", "No problems. They appear here as you type.")
        self._fix = button("Quick fix", self._apply, "auto-fix")
        self._fix.setToolTip(tip("Or press Ctrl+. on its line"))
        self._fix.hide()
        self.list.chosen.connect(self._choose)
        self.list.entered.connect(lambda: editor.setFocus())
        self.setLayout(column((self.list, 1), row(self._fix, None, margins=(10, 0, 10, 6)), spacing=2))

    def show_problems(self, problems: Sequence[Problem]) -> None:
        rows = paged(problems, _row, "Problems", open_at=0)
        self.list.setRootIsDecorated(len(rows) < len(problems))
        self.list.show_rows(rows)
        self._offer(next((problem for problem in problems if is_fixable(problem)), None))

    def withdraw_fix(self) -> None:
        self._fix.setEnabled(False)

    def _choose(self, problem: Problem | None) -> None:
        if problem:
            self._editor.go_to_problem(problem)
            self._offer(problem if is_fixable(problem) else None)

    def _offer(self, problem: Problem | None) -> None:
        self._fixable = problem
        self._fix.setVisible(problem is not None)
        self._fix.setEnabled(True)
        if problem:
            self._fix.setText(f"Line {problem.line}: {fix_title(problem)}".replace("&", "&&"))

    def _apply(self) -> None:
        if self._fixable:
            self._editor.apply_fix(self._fixable)
