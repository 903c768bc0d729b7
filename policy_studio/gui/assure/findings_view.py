"""What the analysis finds over all possible cases, and how far its assurances reach."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu

from policy_studio.analysis.results import DEFAULT_SECONDS, Analysis, SolverCheck
from policy_studio.gui.assure.case_cards import CaseCard, CaseCards
from policy_studio.gui.background_view import BackgroundView
from policy_studio.gui.jobs.lazy_modules import assuring
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Badge, caption, card, column, footer, frame, label, split
from policy_studio.gui.widgets.choosers import add_options, menu_button
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted

_MARKS: Final = {
    "conflict": marks.CONFLICT,
    "gap": marks.UNKNOWN,
    "dead rule": marks.Mark("minus-circle", "muted"),
    "broken guarantee": marks.INVALID,
}
# Only what is proved gets a tick.
_OF_STATUS: Final = {
    "proved": marks.VALID._replace(word="proved"),
    "found": marks.FAILS,
    "not analysed": marks.WARNING,
}
_PARTLY: Final = marks.Mark("circle-half-full", "doubt", "partly settled")
_SUBJECTS: Final = {"conflict": "Conflicts", "gap": "Gaps", "dead rule": "Rules that never apply"}


def check_row(check: SolverCheck) -> TreeRow:
    mark = _OF_STATUS.get(check.status, _PARTLY)
    return TreeRow(" ".join(check.subject.split()), mark, f"Line {check.line}: {check.detail}", check.line)


class FindingsView(BackgroundView):
    """The findings as cards, beside a list of what was checked."""

    example_wanted = Signal(str)

    def __init__(self, services: Services, workspace: Workspace) -> None:
        super().__init__("magnify-scan", services.task("assuring"), workspace)
        self._records, self._seconds = 0, DEFAULT_SECONDS  # with 0, the analysis chooses
        self.headline, self.cards = Badge("Result of the analysis", large=True), CaseCards("Findings of the analysis")
        self.checks, self._reach = RowTree("What was checked"), label(tone="muted")
        left = card(frame("rule", column(self.headline, margins=12)), (self.cards, 1))
        reach = footer(self._reach, None, menu_button("Search further", "", self._fill, "quiet"))
        right = card(caption("What was checked"), (self.checks, 1), reach)
        self.pages.addWidget(split(Qt.Orientation.Horizontal, (left, 790), (right, 460)))
        self.cards.line_chosen.connect(self.line_chosen)
        self.cards.example_wanted.connect(self.example_wanted)
        self.checks.entered.connect(self.go_to_line)

    def work(self) -> None:
        call = partial(assuring.analyse, self.workspace.inputs(), self._records or None, self._seconds)
        text = "Every possible case is searched for conflicts, gaps, rules that never apply and broken guarantees."
        self.start("Analysing", text, call, self._show)

    def _show(self, analysis: Analysis) -> None:
        findings, unsettled = analysis.findings, len(analysis.unsettled)
        if findings:
            self.headline.show_state(marks.WARNING, counted(len(findings), "finding"))
        elif unsettled:
            self.headline.show_state(_PARTLY, f"No findings, but {counted(unsettled, 'check')} cannot cover every case")
        elif analysis.checks:
            self.headline.show_state(marks.VALID, "No findings in any possible case")
        else:
            self.headline.show_state(marks.INFORMATION, "There is nothing to analyse yet")
        cards = [
            CaseCard(
                _MARKS[found.kind], found.kind.capitalize(), found.message, found.sentences, found.case, found.answer
            )
            for found in findings
        ]
        nothing = (
            "Where two rules conflict, a case has no answer, a rule can never apply or a guarantee is broken, it is "
            "listed here with a case that shows it. The analysis covers cases in which every fact is known."
        )
        self.cards.show_cards(cards, self.workspace.text, nothing)
        self.checks.show_rows(_check_rows(analysis), "Write some rules first.")
        self._reach.setText(f"It searches for up to {counted(self._seconds // 60, 'minute')}.")

    def _fill(self, menu: QMenu) -> None:
        def choose(name: str, value: str) -> None:
            setattr(self, name, int(value))
            self.work_again()

        records = {str(most): f"Totals and loops of up to {most} records" for most in (4, 6, 8, 12)}
        seconds = {str(most): f"For up to {counted(most // 60, 'minute')}" for most in (DEFAULT_SECONDS, 300, 1_800)}
        add_options(
            menu, {"0": "The usual number of records"} | records, str(self._records), partial(choose, "_records")
        )
        add_options(menu, seconds, str(self._seconds), partial(choose, "_seconds"))


def _check_rows(analysis: Analysis) -> list[TreeRow]:
    """Return a row for each guarantee, and one for each kind of search."""
    none = TreeRow("None is stated. Write one as “Guarantee that … if …”, and it is proved or broken here.", marks.NOTE)
    rows = [TreeRow("Guarantees", strong=True), *(paged(analysis.guarantees, check_row, "Guarantees") or [none])]
    others = {title: [check for check in analysis.checks if check.about == about] for about, title in _SUBJECTS.items()}
    return [*rows, *(_summed(title, checks) for title, checks in others.items() if checks)] if analysis.checks else []


def _summed(title: str, checks: Sequence[SolverCheck]) -> TreeRow:
    """Return one row that sums up some checks. Under it, those that are not proved come first."""
    found, proved = (sum(check.status == status for check in checks) for status in ("found", "proved"))
    counts = {"found": found, "ruled out": proved, "not fully settled": len(checks) - found - proved}
    note = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    if found:
        mark = marks.FAILS
    elif proved == len(checks):
        mark = _OF_STATUS["proved"]
    else:
        mark = _PARTLY
    listed = partial(paged, sorted(checks, key=lambda check: check.status == "proved"), check_row, "Checks")
    return TreeRow(title, mark, note, children=listed, opened=mark == _PARTLY and len(checks) <= 12, strong=True)
