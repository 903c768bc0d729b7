"""The spreadsheet of `decide --out`: one row a record, or one row a question."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple, TypeAlias

from policy_studio.actions.decision import Decision
from policy_studio.actions.destinations import OUTCOMES, check_destination
from policy_studio.actions.log.standing_answers import OverriddenCase
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.answers import Answer
from policy_studio.logic.chunked import Chunk, Chunked
from policy_studio.reports.spreadsheet import Entry, OutputSheet, require_room, write_sheets

Records: TypeAlias = tuple[tuple[str, str], ...]

_PAGE_RECORDS: Final = 2_000
_ROW_BYTES: Final = 1_000
_OVERRIDDEN_BY: Final = "overridden by"
_SECOND_LOOK: Final = "second look"


class _Answer(NamedTuple):
    """A decision as the spreadsheet shows it."""

    entry: Entry
    reason: str
    number: int  # of its decision


class _Answered(NamedTuple):
    """The answers about one record, or one tuple of records."""

    records: Records
    outcomes: dict[str, _Answer]  # by heading


class OutcomeTable:
    """Collects decisions as they are made, spilling them to disk in pages, and then writes the spreadsheet."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        """Raise InputError if the path may not be written over. Call this before anything is recorded."""
        check_destination(path, OUTCOMES, inputs)
        self._path = path
        self._questions: list[tuple[str, _Answer]] = []
        self._outcomes: dict[str, None] = {}
        self._kinds: set[tuple[str, ...]] = set()
        self._scratch = SpillStore()
        self._pages: list[Chunk] = []
        self._page: list[_Answered] = []

    def require_room(self, rows: int) -> None:
        """Raise LimitError if the file's format cannot hold so many records or questions."""
        require_room(self._path, rows)

    def add(self, decision: Decision, reason: str | None = None, *, number: int = 0) -> None:
        """Add a decision under the number by which `write` will know it. A record's decisions come together."""
        value = decision.answer.value
        entry = Decimal(str(decision.answer)) if isinstance(value, int | Fraction) else str(decision.answer)
        answer = _Answer(entry, decision.reason() if reason is None else reason, number)
        if not decision.outcome:
            self._questions.append((decision.question, answer))
            return
        if not self._page or self._page[-1].records != decision.records:
            if len(self._page) >= _PAGE_RECORDS:
                self._end_page()
            self._page.append(_Answered(decision.records, {}))
            self._kinds.add(tuple(kind for kind, _ in decision.records))
        known, heading, times = self._page[-1].outcomes, decision.outcome, 1
        while heading in known:  # Two outcomes can have one short name.
            times += 1
            heading = f"{decision.outcome} ({times})"
        known[heading] = answer
        self._outcomes[heading] = None

    def _end_page(self) -> None:
        page, self._page = self._page, []
        self._pages.append(Chunk(len(page), self._scratch.keep(page, _ROW_BYTES * len(page) * len(self._outcomes))))

    def write(self, problems: Sequence[DataProblem] = (), reviewed: Mapping[int, OverriddenCase] | None = None) -> None:
        """Write the standing answers. `reviewed` holds, by number, the decisions of cases that a person overrode.

        A refused row has no decision, so a workbook lists the data's problems on a sheet of their own.
        """
        sheets = [self._by_question(reviewed or {}) if self._questions else self._by_record(reviewed or {})]
        if problems:
            rows = [_problem_row(problem) for problem in problems]
            sheets.append(OutputSheet("Data problems", ("file", "row", "column", "effect", "cause"), rows))
        write_sheets(self._path, sheets)

    def _by_question(self, reviewed: Mapping[int, OverriddenCase]) -> OutputSheet:
        """Return the sheet that has a row for each question."""
        marks = _marks_needed(reviewed.values())
        rows = []
        for question, answer in self._questions:
            case = reviewed.get(answer.number)
            rows.append([question, *_standing(answer, case), *(_marks(case).get(mark, "") for mark in marks)])
        return OutputSheet("Decisions", ["question", "answer", "reason", *marks], rows)

    def _by_record(self, reviewed: Mapping[int, OverriddenCase]) -> OutputSheet:
        """Return the sheet that has a row for each record.

        With outcomes about several kinds, a column tells apart records that share a name. The columns about overrides
        come last, so that no other column moves when a person first overrides a case.
        """
        self._end_page()
        headings = [*next(iter(self._kinds))] if len(self._kinds) == 1 else []
        headings = headings or ["record"]
        for outcome in self._outcomes:
            headings += [outcome, f"{outcome}: reason"]
        if len(self._kinds) > 1:
            headings.append("kind")
        marks = self._marked_outcomes(reviewed)
        headings += [f"{outcome}: {mark}" for outcome, mark in marks]
        rows = Chunked(Chunk(page.size, partial(self._rows, page, reviewed, marks)) for page in self._pages)
        return OutputSheet("Decisions", headings, rows)

    def _marked_outcomes(self, reviewed: Mapping[int, OverriddenCase]) -> list[tuple[str, str]]:
        """Return the outcome and the mark of each column about overrides that has something in it."""
        if not reviewed:
            return []
        cases = defaultdict(list)
        for page in self._pages:
            for _, known in page.fetch():
                for outcome, answer in known.items():
                    if answer.number in reviewed:
                        cases[outcome].append(reviewed[answer.number])
        return [(outcome, mark) for outcome in self._outcomes for mark in _marks_needed(cases[outcome])]

    def _rows(
        self, page: Chunk, reviewed: Mapping[int, OverriddenCase], marks: Sequence[tuple[str, str]]
    ) -> list[list[Entry]]:
        """Return the rows of one page."""
        mixed, rows = len(self._kinds) > 1, []
        for records, known in page.fetch():
            names = [name for _, name in records]
            cases = {outcome: reviewed.get(answer.number) for outcome, answer in known.items()} if reviewed else {}
            row: list[Entry] = [", ".join(names)] if mixed or not names else [*names]
            for outcome in self._outcomes:
                row += _standing(known[outcome], cases.get(outcome)) if outcome in known else ("", "")
            if mixed:
                row.append(", ".join(kind for kind, _ in records))
            rows.append([*row, *(_marks(cases.get(outcome)).get(mark, "") for outcome, mark in marks)])
        return rows


def _problem_row(problem: DataProblem) -> tuple[Entry, ...]:
    effect = "refused" if problem.severity == "error" else "warning"
    return problem.file, Decimal(problem.row) if problem.row else "", problem.column, effect, problem.message


def _standing(answer: _Answer, case: OverriddenCase | None) -> tuple[Entry, str]:
    """Return the answer that stands, with its reason."""
    if case is None or case.has_lapsed:
        return answer.entry, answer.reason
    given = case.override.answer
    text = given if isinstance(given, str) else str(Answer("names", names=tuple(given)))
    return Decimal(text) if case.is_number else text, case.remark


def _marks(case: OverriddenCase | None) -> dict[str, str]:
    """Return what the columns about overrides say of a case, by their headings."""
    if case is None:
        return {}
    return {_SECOND_LOOK: case.remark} if case.has_lapsed else {_OVERRIDDEN_BY: case.override.by.actor}


def _marks_needed(cases: Iterable[OverriddenCase]) -> list[str]:
    """Return the headings of the columns about overrides that these cases fill."""
    used = {mark for case in cases for mark in _marks(case)}
    return [mark for mark in (_OVERRIDDEN_BY, _SECOND_LOOK) if mark in used]
