"""A table of questions with the answers that they should get."""

from __future__ import annotations

from pathlib import Path
from typing import Final, NamedTuple

from policy_studio.evidence.files import read_bytes
from policy_studio.evidence.formats.detection import is_workbook, text_grids, workbook_grids
from policy_studio.evidence.formats.encodings import decode_table
from policy_studio.evidence.grids import Fault, Row
from policy_studio.logic.errors import InputError

_HEADINGS: Final = ("question", "answer", "asof")


class ExpectedAnswer(NamedTuple):
    row: int
    question: str
    answer: str
    as_of: str


def _heading(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def read_expected(path: Path) -> list[ExpectedAnswer]:
    content = read_bytes(path)
    if is_workbook(content):
        grids = workbook_grids(content, path.name)
    else:
        grids = text_grids(
            decode_table(content, path.name, "", "").text, path.name, lambda text: _heading(text) in _HEADINGS
        )
    for grid in grids:
        for position, row in enumerate(grid.rows):
            headings = [_heading(str(cell)) for cell in row.cells]
            if "question" in headings and "answer" in headings:
                return [_expected(below, headings, grid.counted, path) for below in grid.rows[position + 1 :]]
    raise InputError(f"{path} needs the columns “question” and “answer”, and may have “as of”.")


def _expected(row: Row, headings: list[str], counted: bool, path: Path) -> ExpectedAnswer:
    cells = dict(zip(headings, row.cells, strict=False))
    wanted = [cells.get(heading, "") for heading in _HEADINGS]
    fault = row.fault or next((cell.cause for cell in wanted if isinstance(cell, Fault)), "")
    if counted and len(row.cells) > len(headings):
        fault = "It has more cells than there are headings. Put a cell that holds a comma in double quotes."
    if fault or not all(wanted[:2]):
        raise InputError(f"{path}, row {row.number}: {fault or 'It needs both a question and an answer.'}")
    question, answer, as_of = (str(cell).strip() for cell in wanted)
    return ExpectedAnswer(row.number, question, answer, as_of)
