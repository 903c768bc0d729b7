"""What a table's records look like, and the rows that look otherwise."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, filterfalse, islice
from typing import Any, Final, NamedTuple

from policy_studio.evidence.cells.numbers import looks_like_number
from policy_studio.evidence.cells.references import PLACEHOLDERS, all_codes, cell_text
from policy_studio.evidence.grids import MERGED, UNCALCULATED, Cell, Fault, Row, is_filled
from policy_studio.evidence.layout.sums import Amounts, amounts_of
from policy_studio.evidence.layout.total_labels import may_hold_label
from policy_studio.evidence.names import tidy
from policy_studio.evidence.rows import Rows, cell_at
from policy_studio.logic.values import Type

SAMPLE_ROWS: Final = 1_000
RULED_LINE: Final = re.compile(r"[-=_+|: ]{3,}|```\w*")

# A total's label stands in one of the first columns that hold no numbers.
_LABEL_COLUMNS: Final = 3
_CELLS_JUDGED: Final = 100
_MANY_BLANKS: Final = 12
_CODE: Final = re.compile(r"\s*[^\s\d]*+\d\S*\s*")
_WITH_DIGIT: Final = re.compile(r"\D*+\d.*", re.DOTALL)
_CODE_START: Final = re.compile(r"\s*[^\W\d_]{2,}[-_/]?\d+\s*")
# What a formula shows while the cells that it reads are empty: zero, a dash, FALSE or the day before the first date.
_EMPTY_RESULT: Final = re.compile(
    r"(?:[A-Z]{3} )?[^\w]*(?:0+(?:[.,]0+)?)?[^\w]*(?: [A-Z]{3})?|FALSE|FALSCH|FAUX|FALSO"
    r"|1899-12-3[01].*|1900-01-00.*|0?[01][/.]0?[01][/.]1900|0?0:00(?::00)?"
)


class Oddity(NamedTuple):
    """Why a row is no record. Unless that is certain, the row is refused, and may or may not count."""

    what: str
    certain: bool = True


@dataclass(frozen=True, slots=True)
class Shape:
    """What the columns are for, as far as it tells data from the rest."""

    headings: Sequence[str]
    used: set[int]
    types: Mapping[int, Type] = field(default_factory=dict)
    names: int | None = None
    words: frozenset[str] = frozenset()  # what a footer's label may add to "Total": the kind, and the fields
    meaning: Callable[[str], str] = lambda _: ""  # the field that a heading names, if any

    @property
    def numbers(self) -> dict[int, Type]:
        return {column: wanted for column, wanted in self.types.items() if wanted.base == "number"}


class Profile:
    """What the first rows of a table show of its records. Nearly all of them fill the `regular` columns."""

    def __init__(self, rows: Rows, shape: Shape) -> None:
        self.shape = shape
        headed = sorted(shape.used | {column for column, heading in enumerate(shape.headings) if heading})
        # Subtotals, and rows that hold only the results of formulas, may outnumber the records.
        sample = [row for row in rows[:SAMPLE_ROWS] if not row.fault and _has_content(row, shape)]
        sample = [row for row in sample if not _has_label(row)] or sample
        cells = {column: [cell_at(row, column) for row in sample] for column in headed}
        filled = {column: list(filter(is_filled, cells[column])) for column in headed}
        self.numeric = {column for column in headed if _mostly(is_number, filled[column])}
        self.figures = shape.numbers.keys() | (self.numeric - shape.used)
        self.texts = [column for column in headed if column not in self.figures]
        # Subtotals without a label may be every other row, so a column is usual if a third of the rows fill it.
        self.usual = {column for column in headed if filled[column] and 3 * len(filled[column]) >= len(sample)}
        self.usual_texts = self.usual - self.figures
        self.regular = {column for column in self.usual if 10 * len(filled[column]) >= 9 * len(sample)}
        self.first_figure = sorted(self.figures & self.usual, key=lambda at: (at not in shape.numbers, at))[:1]
        amounts = amounts_of(cells[self.first_figure[0]], point_likely=True) if self.first_figure else ()
        self.optional = {column for column in self.usual_texts if _records_leave_blank(cells[column], amounts)}
        self._forms = dict.fromkeys(self.figures, _WITH_DIGIT)
        for column in self.texts:
            texts = list(map(str, filled[column][:_CELLS_JUDGED]))
            if form := next((form for form in (_CODE, _WITH_DIGIT) if _mostly(form.fullmatch, texts)), None):
                self._forms[column] = form

    @property
    def has_coded_ids(self) -> bool:
        """Whether the records have ids such as C17, which no label resembles."""
        return self.shape.names in self._forms

    def has_coded_id(self, row: Row) -> bool:
        column = self.shape.names
        if column is None or not self.has_coded_ids or column >= len(row.cells):
            return False
        return not is_blank(row.cells[column]) and not self.is_out_of_place(column, row.cells[column])

    def is_out_of_place(self, column: int, cell: Cell) -> bool:
        """Whether the cell is words in a column of codes, dates or numbers, or none of its column's choices."""
        if not isinstance(cell, str) or is_blank(cell) or isinstance(cell_text(cell), Fault):
            return False
        if (wanted := self.shape.types.get(column)) and wanted.choices:
            return not self.is_choice(column, cell)
        return column in self._forms and not self._forms[column].fullmatch(cell)

    def is_choice(self, column: int, cell: Cell) -> bool:
        wanted = self.shape.types.get(column)
        return wanted is not None and tidy(str(cell)).casefold() in map(str.casefold, wanted.choices)

    def unusual_rows(self, rows: Rows) -> dict[int, Row]:
        """Return the rows that may be no records, by their place. Only a few columns are looked at, for speed."""
        names = set() if self.shape.names is None else {self.shape.names}
        searched = set(self.texts[:_LABEL_COLUMNS])
        if self.has_coded_ids:
            required = names  # a row with an id of the usual form is a record, whatever else it lacks
        else:
            required = names.union(self.usual_texts - self.optional) or set(self.first_figure)
            searched.update(self.first_figure)
        found: dict[int, Row] = {}
        start = 0
        for page in rows.pages:
            places = {place - start for place in (0, len(rows) - 1) if 0 <= place - start < len(page.numbers)}
            for column in required | searched:
                cells = page.column(column)
                if unusual := set(self._unusual_cells(column, set(cells), column in required)):
                    places.update(compress(range(len(cells)), map(unusual.__contains__, cells)))
            whole = page.rows() if places else []
            found |= {start + place: whole[place] for place in sorted(places) if not whole[place].fault}
            start += len(page.numbers)
        return found

    def _unusual_cells(self, column: int, cells: set[Cell], required: bool) -> Iterator[Cell]:
        if column in self._forms and all_codes(cells):
            yield from cells & {"0"} if required else ()
            return
        texts = [cell for cell in cells if isinstance(cell, str)]
        if required:
            yield from filter(is_empty_result, cells.difference(texts))
            yield from filter(_EMPTY_RESULT.fullmatch, texts)
        if column in self._forms:
            texts = list(filterfalse(_CODE.fullmatch, texts))
            yield from filter(str.strip, filterfalse(self._forms[column].fullmatch, texts))
        telling = {heading.casefold() for heading in self.shape.headings if heading}.union(
            PLACEHOLDERS if required else ()
        )
        plain = [text.strip().casefold() for text in texts]
        yield from compress(texts, map(telling.__contains__, plain))
        if may_hold_label("\n".join(plain)):
            yield from compress(texts, map(may_hold_label, plain))


def _has_content(row: Row, shape: Shape) -> bool:
    return not all(is_empty_result(cell_at(row, column)) for column in shape.used)


def _has_label(row: Row) -> bool:
    return may_hold_label(" ".join(map(str, islice(filter(is_filled, row.cells), _LABEL_COLUMNS))).casefold())


def _records_leave_blank(cells: Sequence[Cell], amounts: Amounts) -> bool:
    """Whether many rows have a blank here, and those are no subtotals, which are seldom less than the row above."""
    blanks = [place for place, cell in enumerate(cells) if place and not (cell and is_filled(cell))]
    smaller = sum(not amounts or abs(amounts[place]) < abs(amounts[place - 1]) for place in blanks)
    return len(blanks) >= _MANY_BLANKS and 3 * smaller > len(blanks)


def _mostly(test: Callable[[Any], object], cells: Sequence[Cell]) -> bool:
    cells = cells[:_CELLS_JUDGED]
    return 2 * sum(map(bool, map(test, cells))) > len(cells)


def is_blank(cell: Cell) -> bool:
    """Whether the cell is empty, or holds a dash or N/A in place of a value."""
    if not isinstance(cell, str):
        return cell == MERGED
    return not (text := tidy(cell)) or text.casefold() in PLACEHOLDERS


def is_number(cell: Cell) -> bool:
    """Whether the cell is spelt as a number, and not as a code such as INV17."""
    return looks_like_number(cell) and not (isinstance(cell, str) and _CODE_START.fullmatch(cell))


def is_empty_result(cell: Cell) -> bool:
    """Whether a formula would show this where the cells that it reads are empty."""
    text = cell_text(cell)
    return cell != UNCALCULATED if isinstance(text, Fault) else bool(_EMPTY_RESULT.fullmatch(text))
