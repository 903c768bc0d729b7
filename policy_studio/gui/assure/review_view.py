"""Decisions that were made elsewhere: how many are right, and how many are proved by what they cite."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final

from policy_studio.evidence.suffixes import TABLE_SUFFIXES
from policy_studio.gui.background_view import BackgroundView
from policy_studio.gui.jobs import advising
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.watching import FileWatch
from policy_studio.gui.widgets.basics import Badge, Elided, button, card, column, frame, label, row, shortened
from policy_studio.gui.widgets.dialogs import choose_file, choose_target, file_filter
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace

if TYPE_CHECKING:
    from policy_studio.actions.review import Review, ReviewedDecision

_TABLES: Final = file_filter("Tables", TABLE_SUFFIXES)
_VERDICT_MARKS: Final = (marks.FAILS, marks.WARNING, marks.UNKNOWN, marks.HOLDS)
_WHAT_IT_IS: Final = (
    "Choose a table of decisions by a person, an older system or a language model, with the columns question, answer "
    "and cited. Each is decided again with the attached data, and the rules that it cites are put to the test."
)


class ReviewView(BackgroundView):
    """The two rates, over the decisions grouped by their verdicts."""

    def __init__(self, services: Services, workspace: Workspace, folder: Callable[[], Path]) -> None:
        super().__init__("clipboard-check-outline", services.task("comparing"), workspace)
        self._services, self._folder, self._watch = services, folder, FileWatch(self)
        self._file: Path | None = None
        self._found: Review | None = None
        self.right, self.valid = Badge("Right answers", large=True), Badge("Valid reasons", large=True)
        self._notes, self._name = label(tone="muted", wrap=True), Elided(tone="muted")
        self.decisions = RowTree("Reviewed decisions")
        choose = button("Choose decisions…", self._choose, "file-table-outline")
        self._save = button("Save the review…", self._save_as, "export")
        self.parts.insertLayout(0, row(choose, (self._name, 1), self._save, margins=(4, 0, 4, 0)))
        rates = column(row((self.right, 1), (self.valid, 1), spacing=12), self._notes, margins=12)
        self.pages.addWidget(card(frame("rule", rates), (self.decisions, 1)))
        self.pages.currentChanged.connect(lambda page: self._save.setEnabled(page == 1))
        self._save.setEnabled(False)
        self.decisions.entered.connect(self.go_to_line)
        self._watch.changed.connect(self.file_changed)

    def subject(self) -> object:
        return self.workspace.revision, self._file

    def work(self) -> None:
        if self._file is None:
            self.say("Review decisions that were made elsewhere", _WHAT_IT_IS)
            return
        self._watch.watch([self._file])
        name = self._file.name
        self._name.setText(f"{name}. Typed facts are left out here." if self.workspace.typed else name)
        call = partial(advising.review, replace(self.workspace.inputs(), typed=()), self._file)
        self.start("Reviewing", "Each decision is made again, and its proof is checked.", call, self._show)

    def _choose(self) -> None:
        choose_file(self, "Choose the decisions to review", self._folder(), _TABLES, self._review)

    def _review(self, file: Path) -> None:
        self._file = file
        self.work_again()

    def _show(self, found: Review) -> None:
        def mark(count: int) -> marks.Mark:
            return marks.HOLDS if 0 < count == found.reviewed else marks.WARNING

        self._found = found
        self.right.show_state(mark(found.right), f"Right answers: {found.proportion(found.right)}")
        if found.valid is None:
            self.valid.show_state(marks.UNCHECKED, "Reasons not judged: no column “cited”")
        else:
            self.valid.show_state(mark(found.valid), f"Valid reasons: {found.proportion(found.valid)}")
        meaning = "Reasons are valid where the whole policy gives that answer by a proof that applies only cited rules."
        self._notes.setText(" ".join([meaning, *found.remarks()]))
        groups = {
            verdict: [decision for decision in found.decisions if decision.verdict == verdict]
            for verdict in dict.fromkeys(decision.verdict for decision in sorted(found.decisions, key=_rank))
        }
        rows = [
            TreeRow(
                f"{verdict.capitalize()} ({len(some):,})", _mark(some[0]),
                children=partial(paged, some, _decision_row, "Decisions"), opened=True, strong=True,
            )
            for verdict, some in groups.items()
        ]  # fmt: skip
        warnings = paged(found.warnings, lambda text: TreeRow(text, marks.WARNING), "Warnings")
        self.decisions.show_rows([*warnings, *rows], "The file holds no decisions.")

    def _save_as(self) -> None:
        def write(found: Review, file: Path, out: Path) -> None:
            call = partial(advising.save_review, found, out, (file, *self.workspace.data))
            self._services.run_batch("Saving", call, lambda _: self._services.notice.offer_file(f"Wrote {out}.", out))

        if self._found and self._file:
            suggested = self._file.with_name(f"{self._file.stem}-reviewed.xlsx")
            then = partial(write, self._found, self._file)
            choose_target(self, "Save the review", suggested, "Spreadsheets", then, others=[".csv"])


def _rank(decision: ReviewedDecision) -> int:
    """Return the place of a decision's verdict in the list, which starts with the worst."""
    return _VERDICT_MARKS.index(_mark(decision))


def _mark(decision: ReviewedDecision) -> marks.Mark:
    if decision.right is None:
        return marks.UNKNOWN
    if not decision.right:
        return marks.FAILS
    return marks.WARNING if decision.valid is False else marks.HOLDS


def _decision_row(decision: ReviewedDecision) -> TreeRow:
    cited = f"Cited: {shortened(' '.join(decision.cited.split()), 200)}" if decision.cited else ""
    line = decision.uncited[0].line if decision.uncited else 0
    note = "\n".join(filter(None, (cited, decision.comment)))
    return TreeRow(f"Row {decision.row:,}: {decision.question}  {decision.given}", None, note, line)
