"""What an edit changes: among the decisions at hand, and over all possible cases."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu

from policy_studio.analysis.results import Cause, Change, Group, VersionComparison
from policy_studio.gui.assure.bars import Bars, title_of
from policy_studio.gui.assure.case_cards import CaseCard, CaseCards
from policy_studio.gui.background_view import BackgroundView
from policy_studio.gui.jobs.lazy_modules import assuring
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.watching import FileWatch
from policy_studio.gui.widgets.basics import Badge, card, column, frame, label, row, shortened, split
from policy_studio.gui.widgets.choosers import add_choices, add_options, menu_button, retitle
from policy_studio.gui.widgets.dialogs import choose_file
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted

_OVER: Final = {
    "data": "the attached data",
    "log": "the recorded decisions",
    "both": "the recorded decisions, with the attached data",
}
_DIFFERS: Final = marks.Mark("swap-horizontal", "accent")


class ChangesView(BackgroundView):
    """Compares the open text with the saved file or with another version."""

    example_wanted = Signal(str)

    def __init__(self, services: Services, workspace: Workspace, files: PolicyFiles) -> None:
        super().__init__("compare-horizontal", services.task("comparing"), workspace)
        self._files, self._watch = files, FileWatch(self)
        self._other: Path | None = None  # None for the saved file
        self._over = "data"
        self.headline, self.bars = Badge("Decisions that change", large=True), Bars()
        self.verdict, self._reach = Badge("Over all possible cases", large=True), label(wrap=True)
        self.changes, self.cards = RowTree("Changes"), CaseCards("Cases that tell the versions apart")
        self._old, self._source = menu_button("", "", self._fill_old), menu_button("", "", self._fill_over)
        self._old.setAccessibleName("Version to compare with")
        self._source.setAccessibleName("Decisions to compare")
        self._note = label(tone="muted")
        choices = label("Compare the text with"), self._old, label("over"), self._source, None, self._note
        self.parts.insertLayout(0, row(*choices, margins=(4, 0, 4, 0)))
        left = card(frame("rule", column(self.headline, self.bars, margins=12, spacing=12)), (self.changes, 1))
        right = card(frame("rule", column(self.verdict, self._reach, margins=12)), (self.cards, 1))
        self.pages.addWidget(split(Qt.Orientation.Horizontal, (left, 700), (right, 550)))
        self.changes.entered.connect(self.go_to_line)
        self.cards.line_chosen.connect(self.line_chosen)
        self.cards.example_wanted.connect(self.example_wanted)
        self._watch.changed.connect(self.file_changed)
        files.opened.connect(partial(self._compare_with, None))

    def subject(self) -> object:
        workspace = self.workspace
        sources = replace(workspace.standing_inputs(), revision=0, typed=(), actor="")
        return sources, self._other or workspace.saved, self._over, workspace.log, bool(workspace.typed)

    def work(self) -> None:
        workspace, logged = self.workspace, self._over != "data"
        log = workspace.log if logged else None
        self._watch.watch(filter(None, (self._other, log)))
        retitle(self._old, shortened(self._other.name, 40) if self._other else "the saved file")
        retitle(self._source, _OVER[self._over])
        self._note.setText("Typed facts are left out here." if workspace.typed else "")
        if logged and not (log and log.exists()):
            self.say("Nothing is recorded yet", "Record some decisions first, or compare over the attached data.")
        elif not (self._other or workspace.saved):
            self.say("There is no saved version yet", "Save the policy. What each later edit flips is then shown here.")
        elif not (self._other or workspace.modified or logged):
            text = "Edit the policy, and before you save it, see here which decisions would change and why."
            self.say("The text is as it was saved", text)
        else:
            old = self._other or workspace.saved
            call = partial(assuring.compare_versions, workspace.inputs(), old, with_data=self._over != "log", log=log)
            text = "Both versions decide each case. Then all possible cases are searched for a difference."
            self.start("Comparing", text, call, self._show)

    def _show(self, found: VersionComparison) -> None:
        count, decisions = sum(group.count for group in found.groups), counted(found.compared, "decision")
        if count:
            self.headline.show_state(_DIFFERS, f"{count:,} of {decisions} would change")
        elif found.compared:
            self.headline.show_state(marks.HOLDS, f"No change among {decisions}")
        else:
            self.headline.show_state(marks.INFORMATION, "There are no decisions to compare")
        self.bars.show_groups(found.groups)
        by_cause: dict[Cause, list[Change]] = defaultdict(list)
        for change in found.changed:
            by_cause[change.cause].append(change)
        rows = paged(found.groups, lambda group: _group_row(group, by_cause[group.cause], len(found.groups) < 4))
        nothing = "" if found.compared else "Attach data to see which of its decisions change."
        self.changes.show_rows([*paged(found.warnings, lambda text: TreeRow(text, marks.WARNING)), *rows], nothing)
        verdicts = {
            True: (marks.VALID, "The versions are equivalent"),
            False: (_DIFFERS, "Some possible cases differ"),
            None: (marks.UNKNOWN, "Not settled for all possible cases"),
        }
        self.verdict.show_state(*verdicts[found.equivalent])
        self._reach.setText(shortened(found.verdict, 400))
        cards = [
            CaseCard(
                _DIFFERS, shortened(one.outcome, 36), title_of(one.cause), one.cause.new, one.case,
                f"{one.before} → {one.after}",
            )
            for one in found.differences
        ]  # fmt: skip
        self.cards.show_cards(cards, self.workspace.text)

    def _fill_old(self, menu: QMenu) -> None:
        choose = partial(choose_file, self, "Compare with", self._files.folder(), "Policies (*.policy);;All files (*)")
        choices = {"The saved file": partial(self._compare_with, None)}
        add_choices(menu, choices | {"Another version…": partial(choose, self._compare_with)})

    def _fill_over(self, menu: QMenu) -> None:
        add_options(menu, {key: words.capitalize() for key, words in _OVER.items()}, self._over, self._compare_over)

    def _compare_with(self, other: Path | None) -> None:
        self._other = other
        self.follow()

    def _compare_over(self, over: str) -> None:
        self._over = over
        self.follow()


def _group_row(group: Group, changes: list[Change], opened: bool) -> TreeRow:
    """Return the row of one cause, under which are the decisions that it changes."""

    def change_row(change: Change) -> TreeRow:
        note = f"Recorded as decision {change.decision:,}" if change.decision else ""
        return TreeRow(
            f"{change.question}  {change.before} → {change.after}", marks.of_answer(change.after), note, line
        )

    def children() -> list[TreeRow]:
        unlisted = group.count - len(changes)
        rows = paged(changes, change_row, "Changes")
        return [*rows, TreeRow(f"And {unlisted:,} more.")] if unlisted > 0 else rows

    cause = group.cause
    line = cause.new[0].line if cause.new else 0
    moves = "; ".join(f"{count:,} × {move}" for move, count in group.moves[:4])
    if len(group.moves) > 4:
        moves += "; …"
    was = shortened(" ".join(" ".join(sentence.text.split()) for sentence in cause.old), 240) if cause.new else ""
    note = f"It was: {was}\n{moves}" if was else moves
    return TreeRow(shortened(title_of(cause), 300), None, note, line, children, opened, strong=True)
