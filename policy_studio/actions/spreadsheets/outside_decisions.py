"""A table of decisions that were made elsewhere or are expected, and the answers in it as people write them."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Final, NamedTuple

from policy_studio.actions.policy import DataLike
from policy_studio.evidence import limits
from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.texts import TRUTHS
from policy_studio.evidence.content import Content
from policy_studio.evidence.files import read_pieces
from policy_studio.evidence.formats.detection import is_workbook, text_grids, workbook_grids
from policy_studio.evidence.formats.encodings import decode_file
from policy_studio.evidence.grids import Cell, Fault, Grid, Row
from policy_studio.evidence.names import narrow, shown
from policy_studio.evidence.options import DataPaths, ReadingOptions
from policy_studio.evidence.spill import SpillStore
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
    """One row of a table of decisions, as it is written."""

    row: int
    question: str
    answer: Cell
    cited: str
    as_of: Cell
    fault: str  # why the row cannot be read


class OutsideDecisions:
    """A file with the columns `question` and `answer`, and optionally `cited` and `as of`."""

    def __init__(self, path: Path, book: Rulebook, data: DataLike) -> None:
        """Read the file with the options that came with `data`. Raise InputError if it has no such table."""
        options = data.options if isinstance(data, DataPaths) else ReadingOptions()
        self._book = book
        self._reader = ColumnReader(options, Zone(book.zone), {})
        self._grid, position, headings = _find_table(_grids(path, book, options), path)
        self.has_citations = "cited" in headings
        rows = (row for row in self._grid.rows[position + 1 :] if _headings(row) != headings and not _is_fence(row))
        self.decisions = [_decision(row, headings, self._grid.counted) for row in rows]
        self._columns: dict[tuple[str, Type], dict[Cell, object]] = {}

    def moment(self, decision: OutsideDecision) -> str:
        """Return a row's `as of` in the ISO form, or "" if it has none. Raise InputError if it is no moment."""
        if not decision.as_of:
            return ""
        cells = [other.as_of for other in self.decisions]
        wanted = TIME if ":" in str(decision.as_of) else DATE
        return plain_text(self._read("as of", cells, decision.as_of, wanted))  # type: ignore[arg-type]

    def answer(self, decision: OutsideDecision, query: Query) -> Answer:
        """Return a row's answer. Raise InputError if it is no answer to that sort of question."""
        text = " ".join(narrow(plain_forms(str(decision.answer))).split()).strip("*`").removesuffix(".")
        wanted = English(self._book.predicates).type_of(query.value) if isinstance(query, What) else None
        is_choice = wanted is not None and Text(text) in map(Text, wanted.choices)
        if text.casefold() in _OPEN_ANSWERS and not is_choice:
            return _OPEN_ANSWERS[text.casefold()]
        if isinstance(query, Whether):
            if text.casefold() not in TRUTHS:
                raise InputError(f"The answer {shown(text)} is not True, False, Unknown or Conflict.")
            return TRUE_ANSWER if TRUTHS[text.casefold()] else FALSE_ANSWER
        if wanted is None:
            return Answer("names", names=_names(text))
        if text.casefold() == "none" and not is_choice:
            return Answer("value", None)
        if wanted.base in ("text", "record"):
            return Answer("value", text.strip('"'))
        cells = [other.answer for other in self.decisions]
        return Answer("value", self._read("answer", cells, decision.answer, wanted))  # type: ignore[arg-type]

    def _read(self, heading: str, column: Sequence[Cell], cell: Cell, wanted: Type) -> object:
        """Read one cell as a value. The rest of its column shows how dates and decimals are written."""
        if (heading, wanted) not in self._columns:
            self._columns[heading, wanted] = self._reader.read(self._grid, heading, column, wanted).values
        if isinstance(value := self._columns[heading, wanted].get(cell, Fault("It is blank.")), Fault):
            raise InputError(f"The column “{heading}”: {value.cause}")
        return value


def agree(given: Answer, answer: Answer) -> bool:
    """Return whether a written answer is the policy's answer."""
    if given.kind != answer.kind:
        return False
    if answer.kind == "names":
        return set(given.names) == set(answer.names)
    # Text compares without regard to case, and times as instants. A recurring decimal is right to 15 places.
    return answer.value == given.value or (not isinstance(answer.value, datetime) and str(answer) == str(given))


def _grids(path: Path, book: Rulebook, options: ReadingOptions) -> list[Grid]:
    content = Content(read_pieces(path, limits.TABLE_BYTES), SpillStore())
    if is_workbook(content):
        return workbook_grids(content, path.name)
    text = decode_file(content, path.name, options.encoding, book.text)
    return text_grids(text, path.name, lambda heading: bool(_column(heading)))


def _column(heading: str) -> str:
    """Return the column that a heading names, or "" if it names none."""
    return _COLUMNS.get("".join(filter(str.isalpha, narrow(heading).casefold())), "")


def _headings(row: Row) -> list[str]:
    return [_column(str(cell)) for cell in row.cells]


def _find_table(grids: Sequence[Grid], path: Path) -> tuple[Grid, int, list[str]]:
    """Return the one sheet that holds decisions, the index of its row of headings, and the columns that they name."""
    found = []
    for grid in grids:
        first_rows = grid.rows[: limits.TITLE_ROWS + 1]
        index = next((index for index, row in enumerate(first_rows) if _is_heading_row(row)), None)
        if index is not None and not grid.hidden:
            found.append((grid, index))
    if not found:
        raise InputError(f"{path} needs a row of headings with “question” and “answer”, and “cited” for the reasons.")
    if len(found) > 1:
        first, second, *_ = (grid.label for grid, _ in found)
        raise InputError(f"{first} and {second} both hold decisions. Review one at a time.")
    grid, index = found[0]
    headings = _headings(grid.rows[index])
    for heading in headings:
        if heading and headings.count(heading) > 1:
            raise InputError(f"{path} has two columns for “{heading}”. Remove or rename one.")
    return grid, index, headings


def _is_fence(row: Row) -> bool:
    """Return whether a row is a Markdown code fence, in which a language model wraps its table."""
    return "".join(map(str, row.cells)).strip() == "```"


def _is_heading_row(row: Row) -> bool:
    return {"question", "answer"} <= set(_headings(row))


def _decision(row: Row, headings: Sequence[str], counted: bool) -> OutsideDecision:
    """Read one row. `counted` says that a cell beyond the last heading is a fault."""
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
    """Read a list of names, written as JSON or as English."""
    with suppress(ValueError, RecursionError):
        if isinstance(names := json.loads(text), list):
            return tuple(map(str, names))
    parts = (part.strip(" \"'[]") for part in re.split(r"[,;]|\band\b", text))
    return () if text.casefold() in ("none", "nobody", "nothing") else tuple(filter(None, parts))
