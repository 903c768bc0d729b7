"""Typed facts: taking them in, and the bar that shows them for as long as they are in force."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QMenu

from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Elided, Symbol, button, label, row, shortened, tip
from policy_studio.gui.widgets.choosers import add_choices, menu_button
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.actions.what_if import TypedFact
    from policy_studio.logic.records import Atom

Refused = Callable[[Failed], object]


class WhatIf(QFrame):
    """The bar that lists the typed facts, and lets them be taken back."""

    def __init__(self, services: Services, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("kind", "notice")
        self.setProperty("tone", marks.TYPED.tone)
        self.setAccessibleName("Typed facts")
        self._workspace, self._task = workspace, services.task("asking")
        self._in_force = True
        # The texts wait in a queue, so that quick typing loses none.
        self._waiting: deque[tuple[Atom, str, Refused]] = deque()
        symbol, self._facts, self._note = Symbol(18), Elided(), label(tone="muted")
        symbol.show_mark(marks.TYPED)
        self._one = menu_button("Take back", "", self._fill, "quiet")
        everything = button("Take back all", workspace.take_back, "undo-variant", "quiet")
        title = label("What if", "strong", marks.TYPED.tone)
        self.setLayout(row(symbol, title, (self._facts, 1), self._note, self._one, everything, margins=(16, 2, 10, 2)))
        workspace.typed_changed.connect(self._show)
        workspace.loaded.connect(self._forget_waiting)
        self.hide()

    def supply(self, atom: Atom, text: str, refused: Refused) -> None:
        """Take in a text that was typed for an atom. The fact is in force once a child has read it."""
        self._waiting.append((atom, text, refused))
        self._read_next()

    def show_where(self, in_force: bool) -> None:
        """Say whether typed facts bear on the current page. They do not reach an analysis, a log or a report."""
        self._in_force = in_force
        self._show()

    def text(self) -> str:
        return self._facts.text()

    def _read_next(self) -> None:
        if self._waiting and not self._task.running:
            atom, text, refused = self._waiting.popleft()
            call = partial(self._workspace.inputs().typed_fact, atom, text)
            self._task.start(call, self._accept, partial(self._refuse, refused), "Reading what you typed")

    def _accept(self, fact: TypedFact) -> None:
        self._workspace.add_typed(fact)
        self._read_next()

    def _refuse(self, refused: Refused, failure: Failed) -> None:
        refused(failure)
        self._read_next()

    def _forget_waiting(self) -> None:
        self._waiting.clear()
        self._task.drop()

    def _show(self) -> None:
        said = [fact.sentence for fact in reversed(self._workspace.typed)]
        self._facts.setText(shortened(" ".join(said), 400))
        self._facts.setToolTip(tip(shortened("\n".join(said), 2_000)))
        self._note.setText(f"{counted(len(said), 'typed fact')}. No file is changed.")
        self.setAccessibleDescription(self._facts.text())
        self._one.setVisible(len(said) > 1)
        self.setVisible(bool(said) and self._in_force)

    def _fill(self, menu: QMenu) -> None:
        for fact in reversed(self._workspace.typed):
            add_choices(menu, {shortened(fact.sentence, 80): partial(self._workspace.take_back, fact.atom)})
