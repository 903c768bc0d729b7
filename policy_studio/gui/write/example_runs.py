"""The Examples and Data tabs, which follow the text as it is typed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QTabWidget

from policy_studio.gui.jobs.lazy_modules import trying
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.actions.survey_data import DataSummary
    from policy_studio.actions.test import TestReport, TestResult
    from policy_studio.evidence.model import DataProblem, TableAccount

_MILLISECONDS_AFTER_READING: Final = 250


_CORRECT: Final = "Double-click, or press Enter, to correct how the data is read."


_OF_PASSING: Final = {True: marks.HOLDS._replace(word="passed"), False: marks.FAILS._replace(word="failed")}


def _result_row(result: TestResult) -> TreeRow:
    return TreeRow(" ".join(result.text.split()), _OF_PASSING[result.passed], result.found, result.line)


def _example_rows(results: Iterable[TestResult]) -> list[TreeRow]:
    """Return a row for each example. Those that fail come first, and are open."""
    rows = []
    for title, group in groupby(results, lambda result: result.title):
        own = sorted(group, key=lambda result: result.passed)
        passed = own[0].passed
        rows.append(TreeRow(title, _OF_PASSING[passed], "", own[0].line, partial(paged, own, _result_row), not passed))
    return paged(sorted(rows, key=lambda made: not made.opened), lambda made: made, "Examples", open_at=0)


def _problem_row(problem: DataProblem) -> TreeRow:
    """Return a problem's row. Where its message names an option of the commands, say where that is in the window."""
    note = "Here, double-click this line and choose the notation." if problem.kind == "needs option" else ""
    return TreeRow(str(problem), marks.OF_SEVERITY[problem.severity], note, problem.file)


def _table_row(table: TableAccount) -> TreeRow:
    def columns() -> list[TreeRow]:
        return [
            TreeRow(f"{item.heading} → {item.holds}", marks.NOTE, item.spelling, table.file, tip=_CORRECT)
            for item in table.columns
        ]

    text = f"{table.file} ({table.holds}): {counted(table.accepted, 'row')} accepted, {table.refused:,} refused"
    mark = marks.WARNING if table.refused else marks.HOLDS
    return TreeRow(text, mark, "", table.file, columns if table.columns else None, tip=_CORRECT)


class ExampleRuns(QObject):
    """Runs the examples and reads the data, shortly after each reading of the text that has no errors."""

    line_chosen = Signal(int)
    questions_found = Signal(object)
    table_chosen = Signal(str)
    unexercised = Signal(object)  # the lines of rules that no example exercises

    def __init__(self, services: Services, workspace: Workspace, tabs: QTabWidget) -> None:
        super().__init__(tabs)
        self._workspace, self._tabs = workspace, tabs
        self._examples_task, self._data_task = services.task("trying"), services.task("trying")
        self.examples, self.data = RowTree("Examples"), RowTree("How the data was read")
        self.examples.chosen.connect(lambda line: self.line_chosen.emit(line) if line else None)
        self.data.entered.connect(lambda table: self.table_chosen.emit(table or ""))
        tabs.addTab(self.examples, "Examples")
        tabs.addTab(self.data, "Data")
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_READING)
        self._pause.timeout.connect(self._start)
        workspace.revised.connect(partial(self._withdraw, "Reading…"))

    def run(self) -> None:
        self._pause.start()

    def hold(self) -> None:
        """Empty both tabs, while the text has errors."""
        self._withdraw("This waits until the policy has no errors.")

    def _withdraw(self, why: str) -> None:
        self._pause.stop()
        self._examples_task.drop()
        self._data_task.drop()
        self.unexercised.emit(())
        self._show(self.examples, "Examples", [], why)
        self._show(self.data, "Data", [], why)

    def _show(self, tree: RowTree, title: str, rows: list[TreeRow], hint: str = "") -> None:
        tree.show_rows(rows, hint)
        self._tabs.setTabText(self._tabs.indexOf(tree), title)

    def _start(self) -> None:
        inputs = self._workspace.inputs()
        self._examples_task.start(partial(trying.examples, inputs), self._show_examples, self._examples_failed)
        self._data_task.start(partial(trying.data_summary, inputs), self._show_data, self._data_failed)

    def _show_examples(self, report: TestReport) -> None:
        if not report.results:
            self._show(
                self.examples,
                "Examples",
                [],
                "None yet. Under a heading such as “## Example: …”, give some facts and write “Expect that …”.",
            )
            return
        idle = report.unexercised
        rows = _example_rows(report.results)
        if idle:
            listed = partial(
                paged,
                idle,
                lambda rule: TreeRow(f"Line {rule.line}: {rule.text}", marks.UNEXERCISED, subject=rule.line),
                "Rules",
            )
            rows.append(
                TreeRow(
                    f"No example exercises {len(idle):,} of the {counted(len(report.rules), 'rule')}",
                    marks.UNEXERCISED,
                    children=listed,
                )
            )
        title = f"Examples ({report.failed:,} failed)" if report.failed else f"Examples ({report.passed:,} passed)"
        self._show(self.examples, title, rows)
        self.unexercised.emit({rule.line for rule in idle})

    def _examples_failed(self, failure: Failed) -> None:
        self._show(self.examples, "Examples (not run)", [TreeRow(failure.message, marks.ERROR)])

    def _show_data(self, summary: DataSummary) -> None:
        tabled = [table.file for table in summary.tables]
        others = [file.name for file in summary.files if not any(name.startswith(file.name) for name in tabled)]
        rows = [
            *map(_table_row, summary.tables),
            *(TreeRow(f"{name}: read", marks.HOLDS) for name in others),
            *paged(summary.problems, _problem_row, "Problems"),
        ]
        if unlisted := summary.problem_count - len(summary.problems):
            rows.append(TreeRow(f"And {unlisted:,} more."))
        title = f"Data ({counted(summary.problem_count, 'problem')})" if summary.problem_count else "Data"
        self._show(
            self.data, title, rows, "No data is attached, so questions are answered from the policy's own facts."
        )
        self.questions_found.emit(summary.questions)

    def _data_failed(self, failure: Failed) -> None:
        rows = paged(failure.message.splitlines(), lambda line: TreeRow(line, marks.ERROR, tip=_CORRECT), "Messages")
        self._show(self.data, "Data (cannot be read)", rows)
        self.questions_found.emit(())
