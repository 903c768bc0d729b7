"""The spreadsheet of `decide --out`: a table for each kind of subject, or one with a row for each question."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Final, NamedTuple

from policy_studio.actions.decision import Decision
from policy_studio.actions.destinations import OUTCOMES, check_destination
from policy_studio.actions.log.standing_answers import OverriddenCase
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.spill import SpillStore
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.inflection import plural
from policy_studio.language.prose import capitalised
from policy_studio.logic.answers import Answer
from policy_studio.logic.chunked import Chunk, Chunked
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.rules import Outcome
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import ALWAYS
from policy_studio.reports.spreadsheet import Entry, OutputSheet, require_room, write_sheets
from policy_studio.runs.blocks import Block
from policy_studio.runs.questions import OutcomeQuestions, Subject

_CELL_BYTES: Final = 150  # This is about what a decision takes in memory, beside the letters of its reason.
_OVERRIDDEN_BY: Final = "overridden by"
_SECOND_LOOK: Final = "second look"


class _Answers(NamedTuple):
    """Decisions as the spreadsheet shows them, one below another."""

    entries: Sequence[Entry]
    reasons: Sequence[str]
    numbers: Sequence[int]  # of the decisions


class _Page(NamedTuple):
    """Consecutive rows that have the same outcomes."""

    subjects: Sequence[Subject]
    outcomes: dict[str, _Answers]  # by heading


class _Sheet:
    """The outcomes that are about the same kinds of thing, with a row for each subject."""

    def __init__(self, kinds: tuple[str, ...], outcomes: Iterable[OutcomeQuestions]) -> None:
        self.kinds = kinds
        self.title = " by ".join([plural(kinds[0]), *kinds[1:]]) if kinds else "general"
        self.headings: dict[Outcome, str] = {}
        for asked in outcomes:
            heading, times = asked.name, 1
            while heading in self.headings.values():  # Two outcomes can have one short name.
                times += 1
                heading = f"{asked.name} ({times})"
            self.headings[asked.outcome] = heading
        self.pages: list[Chunk] = []
        self.order: Mapping[str, int] = {}  # It has the row of each record, if the subjects are those of one table.

    def written(self, title: str, reviewed: Mapping[int, OverriddenCase]) -> OutputSheet:
        """Return it for writing. The columns about overrides come last, so that a first override moves no other."""
        headings = [*self.kinds] or ["record"]
        for outcome in self.headings.values():
            headings += [outcome, f"{outcome}: reason"]
        marks = self._marked_outcomes(reviewed)
        headings += [f"{outcome}: {mark}" for outcome, mark in marks]
        pages = self._joined() if any(outcome.is_chosen for outcome in self.headings) else self.pages
        rows = Chunked(Chunk(page.size, partial(self._rows, page, reviewed, marks)) for page in pages)
        return OutputSheet(title, headings, rows)

    def _joined(self) -> list[Chunk]:
        """Return pages that have each subject once, since outcomes that choose differently are decided apart."""
        if len({tuple(page.fetch().outcomes) for page in self.pages}) < 2:
            return self.pages
        cells: dict[Subject, dict[str, tuple[Entry, str, int]]] = defaultdict(dict)
        for page in (stored.fetch() for stored in self.pages):
            for heading, answers in page.outcomes.items():
                for subject, cell in zip(page.subjects, zip(*answers, strict=True), strict=True):
                    cells[subject][heading] = cell
        subjects = sorted(cells, key=lambda subject: self.order.get(subject[0], 0)) if self.order else list(cells)
        joined = _Page(subjects, {})
        for outcome, heading in self.headings.items():
            unasked = "", "" if outcome.scope == ALWAYS else "Out of scope.", 0
            joined.outcomes[heading] = _Answers(
                *zip(*(cells[it].get(heading, unasked) for it in subjects), strict=True)
            )
        return [Chunk(len(subjects), lambda: joined)]

    def _marked_outcomes(self, reviewed: Mapping[int, OverriddenCase]) -> list[tuple[str, str]]:
        """Return the outcome and the mark of each column about overrides that has something in it."""
        if not reviewed:
            return []
        cases: dict[str, list[OverriddenCase]] = defaultdict(list)
        for page in self.pages:
            for outcome, answers in page.fetch().outcomes.items():
                cases[outcome] += filter(None, map(reviewed.get, answers.numbers))
        return [(outcome, mark) for outcome in self.headings.values() for mark in _marks_needed(cases[outcome])]

    def _rows(
        self, stored: Chunk, reviewed: Mapping[int, OverriddenCase], marks: Sequence[tuple[str, str]]
    ) -> list[tuple[Entry, ...]]:
        """Return the rows of one page."""
        page: _Page = stored.fetch()
        empty = [""] * stored.size
        columns: list[Sequence[Entry]] = list(zip(*page.subjects, strict=True)) or [empty]
        for outcome in self.headings.values():
            columns += _standing(page.outcomes[outcome], reviewed) if outcome in page.outcomes else (empty, empty)
        for outcome, mark in marks:
            columns.append(_marked(page.outcomes[outcome], reviewed, mark) if outcome in page.outcomes else empty)
        return list(zip(*columns, strict=True))


class OutcomeTable:
    """Collects decisions as they are made, spilling them to disk in pages, and then writes the spreadsheet."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        """Raise InputError if the path may not be written over. Call this before anything is recorded."""
        self._path, self._inputs = path, list(inputs)
        check_destination(path, OUTCOMES, self._inputs)
        self._questions: list[tuple[str, Entry, str, int]] = []  # Each has its answer, its reason and its number.
        self._sheets: dict[tuple[str, ...], _Sheet] = {}
        self._scratch = SpillStore()
        self.further_files: list[Path] = []  # A CSV file holds one table, so each further one goes beside it.

    def expect(self, policy: ReadPolicy) -> None:
        """Make ready for the policy's outcomes. Raise InputError if a further file may not be written over."""
        by_kinds = defaultdict(list)
        for outcome in policy.book.outcomes:
            by_kinds[tuple(variable.kind for variable in outcome.variables)].append(OutcomeQuestions(policy, outcome))
        self._sheets = {kinds: _Sheet(kinds, outcomes) for kinds, outcomes in by_kinds.items()}
        if self._path.suffix.lower() == ".csv":
            endings = (re.sub(r"\W+", "-", sheet.title) for sheet in islice(self._sheets.values(), 1, None))
            self.further_files = [self._path.with_stem(f"{self._path.stem}-{ending}") for ending in endings]
        for path in self.further_files:
            check_destination(path, OUTCOMES, self._inputs)

    def require_room(self, rows: int) -> None:
        """Raise LimitError if the file's format cannot hold so many records or questions."""
        require_room(self._path, rows)

    def add_block(self, block: Block, first_number: int, tables: Mapping[str, RecordTable]) -> None:
        """Add a block with its reasons. `write` will know its decisions by the numbers from the first on."""
        sheet, width, size = self._sheets[block.kinds], len(block.outcomes), len(block.subjects)
        page, numbers = _Page(block.subjects, {}), range(first_number, first_number + width * size)
        for at, asked in enumerate(block.outcomes):
            entries = list(map(_entry, block.answers[at], block.texts[at]))
            page.outcomes[sheet.headings[asked.outcome]] = _Answers(entries, block.reasons[at], numbers[at::width])
        if len(block.kinds) == 1 and block.kinds[0] in tables:
            sheet.order = tables[block.kinds[0]].rows
        letters = sum(map(len, chain(*block.reasons)))
        sheet.pages.append(Chunk(size, self._scratch.keep(page, letters + _CELL_BYTES * len(numbers))))

    def add_question(self, decision: Decision, number: int) -> None:
        """Add the decision of a question that was asked, under the number by which `write` will know it."""
        entry = _entry(decision.answer, str(decision.answer))
        self._questions.append((decision.question, entry, decision.reason(), number))

    def write(self, problems: Sequence[DataProblem] = (), reviewed: Mapping[int, OverriddenCase] | None = None) -> None:
        """Write the standing answers. `reviewed` holds, by number, the decisions of cases that a person overrode.

        A refused row has no decision, so a workbook lists the data's problems on a sheet of their own.
        """
        sheets = [self._by_question(reviewed or {})] if self._questions else []
        for sheet in self._sheets.values():
            sheets.append(sheet.written(capitalised(sheet.title) if sheets else "Decisions", reviewed or {}))
        if problems:
            rows = [_problem_row(problem) for problem in problems]
            sheets.append(OutputSheet("Data problems", ("file", "row", "column", "effect", "cause"), rows))
        with collector_paused():
            write_sheets(self._path, sheets)
            for path, further in zip(self.further_files, sheets[1:], strict=False):
                write_sheets(path, [further])

    def _by_question(self, reviewed: Mapping[int, OverriddenCase]) -> OutputSheet:
        """Return the sheet that has a row for each question."""
        questions, *answered = zip(*self._questions, strict=True)
        marks, answers = _marks_needed(reviewed.values()), _Answers(*answered)
        columns = [questions, *_standing(answers, reviewed), *(_marked(answers, reviewed, mark) for mark in marks)]
        return OutputSheet("Decisions", ["question", "answer", "reason", *marks], list(zip(*columns, strict=True)))


def _entry(answer: Answer, text: str) -> Entry:
    """Return the answer, which has this text, as its cell holds it."""
    return Decimal(text) if type(answer.value) in (int, Fraction) else text


def _problem_row(problem: DataProblem) -> tuple[Entry, ...]:
    effect = "refused" if problem.severity == "error" else "warning"
    return problem.file, Decimal(problem.row) if problem.row else "", problem.column, effect, problem.message


def _standing(answers: _Answers, reviewed: Mapping[int, OverriddenCase]) -> tuple[Sequence[Entry], Sequence[Entry]]:
    """Return the answers that stand, and their reasons."""
    entries, reasons = list(answers.entries), list(answers.reasons)
    for row, case in enumerate(map(reviewed.get, answers.numbers) if reviewed else ()):
        if case and not case.has_lapsed:
            given = case.override.answer
            text = given if isinstance(given, str) else str(Answer("names", names=tuple(given)))
            entries[row], reasons[row] = Decimal(text) if case.is_number else text, case.remark
    return entries, reasons


def _marked(answers: _Answers, reviewed: Mapping[int, OverriddenCase], mark: str) -> list[Entry]:
    """Return one of the columns about overrides."""
    return [_marks(reviewed.get(number)).get(mark, "") for number in answers.numbers]


def _marks(case: OverriddenCase | None) -> dict[str, str]:
    """Return what the columns about overrides say of a case, by their headings."""
    if case is None:
        return {}
    return {_SECOND_LOOK: case.remark} if case.has_lapsed else {_OVERRIDDEN_BY: case.override.by.actor}


def _marks_needed(cases: Iterable[OverriddenCase]) -> list[str]:
    """Return the headings of the columns about overrides that these cases fill."""
    used = {mark for case in cases for mark in _marks(case)}
    return [mark for mark in (_OVERRIDDEN_BY, _SECOND_LOOK) if mark in used]
