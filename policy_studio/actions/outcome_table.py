"""The spreadsheet of `decide --out`: one row a record, or one row a question."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple, TypeAlias

from policy_studio.actions.decision import Decision
from policy_studio.actions.destinations import OUTCOMES, check_destination
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.scratch import Scratch
from policy_studio.logic.stretches import Stretch, Stretches
from policy_studio.reports.spreadsheet import Entry, Sheet, write_sheets

Records: TypeAlias = tuple[tuple[str, str], ...]

_PAGE_RECORDS: Final = 2_000
_ROW_BYTES: Final = 1_000


class _Answered(NamedTuple):
    records: Records
    outcomes: dict[str, tuple[Entry, str]]  # by heading: the answer and its reason


class OutcomeTable:
    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        """Make it before deciding, so that a bad path is refused before anything is recorded."""
        check_destination(path, OUTCOMES, inputs)
        self._path = path
        self._questions: list[tuple[Entry, ...]] = []
        self._outcomes: dict[str, None] = {}
        self._kinds: set[tuple[str, ...]] = set()
        self._scratch = Scratch()
        self._pages: list[Stretch] = []
        self._page: list[_Answered] = []

    def add(self, decision: Decision, reason: str | None = None) -> None:
        """A record's decisions come together."""
        answer = decision.answer
        entry = Decimal(str(answer)) if isinstance(answer.value, int | Fraction) else str(answer)
        reason = decision.reason() if reason is None else reason
        if not decision.outcome:
            self._questions.append((decision.question, entry, reason))
            return
        if not self._page or self._page[-1].records != decision.records:
            if len(self._page) >= _PAGE_RECORDS:
                self._end_page()
            self._page.append(_Answered(decision.records, {}))
            self._kinds.add(tuple(kind for kind, _ in decision.records))
        known, heading, times = self._page[-1].outcomes, decision.outcome, 1
        while heading in known:  # two outcomes can have one short name
            times += 1
            heading = f"{decision.outcome} ({times})"
        known[heading] = entry, reason
        self._outcomes[heading] = None

    def _end_page(self) -> None:
        page, self._page = self._page, []
        self._pages.append(Stretch(len(page), self._scratch.keep(page, _ROW_BYTES * len(page) * len(self._outcomes))))

    def write(self, problems: Sequence[DataProblem] = ()) -> None:
        """A refused row has no decision, so a workbook lists the data's problems on a sheet of their own."""
        if self._questions:
            sheets = [Sheet("Decisions", ("question", "answer", "reason"), self._questions)]
        else:
            sheets = [self._by_record()]
        if problems:
            rows: list[tuple[Entry, ...]] = [
                (
                    p.file,
                    Decimal(p.row) if p.row else "",
                    p.column,
                    "refused" if p.severity == "error" else "warning",
                    p.message,
                )
                for p in problems
            ]
            sheets.append(Sheet("Data problems", ("file", "row", "column", "effect", "cause"), rows))
        write_sheets(self._path, sheets)

    def _by_record(self) -> Sheet:
        """With outcomes about several kinds, a last column tells apart records that share a name."""
        self._end_page()
        headings = [*next(iter(self._kinds))] if len(self._kinds) == 1 else []
        headings = headings or ["record"]
        for outcome in self._outcomes:
            headings += [outcome, f"{outcome}: reason"]
        rows = Stretches(Stretch(page.size, partial(self._rows, page)) for page in self._pages)
        return Sheet("Decisions", [*headings, "kind"] if len(self._kinds) > 1 else headings, rows)

    def _rows(self, page: Stretch) -> list[list[Entry]]:
        mixed, rows = len(self._kinds) > 1, []
        for records, known in page.fetch():
            names = [name for _, name in records]
            row: list[Entry] = [", ".join(names)] if mixed or not names else [*names]
            for outcome in self._outcomes:
                row += known.get(outcome, ("", ""))
            rows.append([*row, ", ".join(kind for kind, _ in records)] if mixed else row)
        return rows
