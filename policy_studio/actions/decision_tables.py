"""A table of decisions that were made elsewhere or are expected, and the answers in it as people write them."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Final, NamedTuple

from policy_studio.evidence import limits
from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.texts import TRUTHS
from policy_studio.evidence.content import Content
from policy_studio.evidence.files import read_pieces
from policy_studio.evidence.formats.detection import is_workbook, text_grids, workbook_grids
from policy_studio.evidence.formats.encodings import table_text
from policy_studio.evidence.grids import Cell, Fault, Grid, Row
from policy_studio.evidence.names import narrow, shown
from policy_studio.evidence.options import ReadingOptions
from policy_studio.evidence.spill import Scratch
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import plain_forms
from policy_studio.logic.answers import CONFLICT_ANSWER, FALSE_ANSWER, TRUE_ANSWER, UNKNOWN_ANSWER, Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Query, Rulebook, What, Whether
from policy_studio.logic.values import DATE, TIME, Text, Type, plain_text

_COLUMNS: Final = {
    **dict.fromkeys(("question", "questions"), "question"),
    **dict.fromkeys(("answer", "answers"), "answer"),
    **dict.fromkeys(("cited", "cites", "citation", "citations", "citedrules", "rulescited"), "cited"),
    "asof": "as of",
}
_OPEN_ANSWERS: Final = {
    **dict.fromkeys(("unknown", "uncertain", "undetermined", "undecided", "cannot be determined"), UNKNOWN_ANSWER),
    "conflict": CONFLICT_ANSWER,
}


class OutsideDecision(NamedTuple):
    row: int
    question: str
    answer: Cell
    cited: str
    as_of: Cell
    fault: str  # why the row cannot be read


class DecisionTable:
    def __init__(self, path: Path, book: Rulebook, options: ReadingOptions) -> None:
        self._book = book
        self._reader = ColumnReader(options, Zone(book.zone), {})
        self._grid, position, headings = _headed(_grids(path, book, options), path)
        self.has_citations = "cited" in headings
        rows = (row for row in self._grid.rows[position + 1 :] if _headings(row) != headings and not _is_fence(row))
        self.decisions = [_decision(row, headings, self._grid.counted) for row in rows]
        self._columns: dict[tuple[str, Type], dict[Cell, object]] = {}

    def moment(self, decision: OutsideDecision) -> str:
        """Its `as of`, in the ISO form. Raises InputError."""
        cells = [other.as_of for other in self.decisions]
        return plain_text(self._read("as of", cells, decision.as_of, TIME if ":" in str(decision.as_of) else DATE))  # type: ignore[arg-type]

    def answer(self, decision: OutsideDecision, query: Query) -> Answer:
        """Raises InputError if it is no answer to that sort of question."""
        text = " ".join(narrow(plain_forms(str(decision.answer))).split()).strip("*`").removesuffix(".")
        held = English(self._book.predicates).type_of(query.value) if isinstance(query, What) else None
        is_choice = held is not None and Text(text) in map(Text, held.choices)
        if text.casefold() in _OPEN_ANSWERS and not is_choice:
            return _OPEN_ANSWERS[text.casefold()]
        if isinstance(query, Whether):
            if text.casefold() not in TRUTHS:
                raise InputError(f"The answer {shown(text)} is not True, False, Unknown or Conflict.")
            return TRUE_ANSWER if TRUTHS[text.casefold()] else FALSE_ANSWER
        if held is None:
            return Answer("names", names=_names(text))
        if text.casefold() == "none" and not is_choice:
            return Answer("value", None)
        if held.base in ("text", "record"):
            return Answer("value", text.strip('"'))
        cells = [other.answer for other in self.decisions]
        return Answer("value", self._read("answer", cells, decision.answer, held))  # type: ignore[arg-type]

    def _read(self, heading: str, column: Sequence[Cell], cell: Cell, held: Type) -> object:
        """The rest of the column shows how it writes dates and decimals."""
        if (heading, held) not in self._columns:
            self._columns[heading, held] = self._reader.read(self._grid, heading, column, held).values
        if isinstance(value := self._columns[heading, held].get(cell, Fault("It is blank.")), Fault):
            raise InputError(f"The column “{heading}”: {value.cause}")
        return value


def agree(given: Answer, answer: Answer) -> bool:
    if given.kind != answer.kind:
        return False
    if answer.kind == "names":
        return set(given.names) == set(answer.names)
    # Text compares without regard to case, and times as instants. A recurring decimal is right to 15 places.
    return answer.value == given.value or (not isinstance(answer.value, datetime) and str(answer) == str(given))


def _grids(path: Path, book: Rulebook, options: ReadingOptions) -> list[Grid]:
    content = Content(read_pieces(path, limits.TABLE_BYTES), Scratch())
    if is_workbook(content):
        return workbook_grids(content, path.name)
    text = table_text(content, path.name, options.encoding, book.text)
    return text_grids(text, path.name, lambda heading: bool(_column(heading)))


def _column(heading: str) -> str:
    return _COLUMNS.get("".join(filter(str.isalpha, narrow(heading).casefold())), "")


def _headings(row: Row) -> list[str]:
    return [_column(str(cell)) for cell in row.cells]


def _headed(grids: Sequence[Grid], path: Path) -> tuple[Grid, int, list[str]]:
    starts = (
        next(
            ((grid, at, _headings(row)) for at, row in enumerate(grid.rows[: limits.TITLE_ROWS + 1]) if _is_head(row)),
            None,
        )
        for grid in grids
        if not grid.hidden
    )
    found = list(filter(None, starts))
    if not found:
        raise InputError(f"{path} needs a row of headings with “question” and “answer”, and “cited” for the reasons.")
    if len(found) > 1:
        raise InputError(f"{found[0][0].label} and {found[1][0].label} both hold decisions. Review one at a time.")
    if twice := next((heading for heading in found[0][2] if heading and found[0][2].count(heading) > 1), None):
        raise InputError(f"{path} has two columns for “{twice}”. Remove or rename one.")
    return found[0]


def _is_fence(row: Row) -> bool:
    """A language model wraps its table in these."""
    return "".join(map(str, row.cells)).strip() == "```"


def _is_head(row: Row) -> bool:
    return {"question", "answer"} <= set(_headings(row))


def _decision(row: Row, headings: Sequence[str], counted: bool) -> OutsideDecision:
    cells = dict(zip(headings, row.cells, strict=False))
    wanted = [cells.get(heading, "") for heading in ("question", "answer", "cited", "as of")]
    fault = f"It cannot be split into cells, since {row.fault}." if row.fault else ""
    fault = fault or next((cell.cause for cell in wanted if isinstance(cell, Fault)), "")
    if counted and any(str(cell).strip() for cell in row.cells[len(headings) :]):
        fault = "It has more cells than there are headings. Put a cell that holds the separator in double quotes."
    question, answer, cited, as_of = (
        "" if isinstance(cell, Fault) or not str(cell).strip() else cell for cell in wanted
    )
    if not fault and not (question and answer):
        fault = "It needs both a question and an answer."
    return OutsideDecision(
        row.number, " ".join(str(question).split()).strip("*`"), answer, str(cited).strip(), as_of, fault
    )


def _names(text: str) -> tuple[str, ...]:
    with suppress(ValueError, RecursionError):
        if isinstance(names := json.loads(text), list):
            return tuple(map(str, names))
    parts = (part.strip(" \"'[]") for part in re.split(r"[,;]|\band\b", text))
    return () if text.casefold() in ("none", "nobody", "nothing") else tuple(filter(None, parts))
