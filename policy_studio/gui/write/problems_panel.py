"""The list of the text's problems, each with its quick fixes, and a button for the chosen one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final

from PySide6.QtWidgets import QWidget

from policy_studio.gui.editor.editor import Editor
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import button, column, row, shortened, tip
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.language.diagnostics import Fix, Problem

_FIX: Final = marks.Mark("auto-fix", "accent", "fix")
_LONGEST_BUTTON: Final = 60


def _row(problem: Problem) -> TreeRow:
    """Return a problem's row. Its fixes stand under it if the button cannot show them all in full."""
    is_listed = len(problem.fixes) > 1 or any(len(fix.title) > _LONGEST_BUTTON for fix in problem.fixes)
    fixes = partial(_fix_rows, problem) if is_listed else None
    text, mark = f"Line {problem.line}: {problem.message}", marks.OF_SEVERITY[problem.severity]
    return TreeRow(text, mark, subject=(problem, None), children=fixes, opened=True)


def _fix_rows(problem: Problem) -> list[TreeRow]:
    return [TreeRow(fix.title, _FIX, subject=(problem, fix), tip="Double-click to apply") for fix in problem.fixes]


class ProblemsPanel(QWidget):
    """The Problems tab."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._offered: Fix | None = None
        self.list = RowTree("Problems", "No problems. They appear here as you type.")
        self._fix = button("Quick fix", self._apply, "auto-fix")
        self._fix.setToolTip(tip("Or press Ctrl+. on its line"))
        self._fix.hide()
        self.list.chosen.connect(self._choose)
        self.list.entered.connect(self._enter)
        self.setLayout(column((self.list, 1), row(self._fix, None, margins=(10, 0, 10, 6)), spacing=2))

    def show_problems(self, problems: Sequence[Problem]) -> None:
        rows = paged(problems, _row, "Problems", open_at=0)
        self.list.setRootIsDecorated(len(rows) < len(problems))
        self.list.show_rows(rows)
        self._offer(next((problem for problem in problems if problem.fixes), None), None)

    def withdraw_fix(self) -> None:
        self._fix.setEnabled(False)

    def _choose(self, chosen: tuple[Problem, Fix | None] | None) -> None:
        if chosen:
            self._editor.go_to_problem(chosen[0])
            self._offer(*chosen)

    def _enter(self, chosen: tuple[Problem, Fix | None] | None) -> None:
        if chosen and chosen[1]:
            self._editor.apply_fix(chosen[1])
        self._editor.setFocus()

    def _offer(self, problem: Problem | None, fix: Fix | None) -> None:
        """Show the fix on the button. Among several, none is taken for the user's choice."""
        self._offered = fix or (problem.fixes[0] if problem and len(problem.fixes) == 1 else None)
        self._fix.setVisible(self._offered is not None)
        self._fix.setEnabled(True)
        if problem and self._offered:
            title = shortened(self._offered.title, _LONGEST_BUTTON)
            self._fix.setText(f"Line {problem.line}: {title}".replace("&", "&&"))

    def _apply(self) -> None:
        if self._offered:
            self._editor.apply_fix(self._offered)
