"""What a table's records look like, and the rows that look otherwise."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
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


class NonRecord(NamedTuple):
    """A row that is or may be no record. Unless that is certain, the row is refused, and may or may not count."""

    description: str  # the start of the message about it
    certain: bool = True


@dataclass(frozen=True, slots=True)
class TableShape:
    """What the columns are for, as far as it tells data from the rest."""

    headings: Sequence[str]
    used: set[int]  # the columns that are read
    types: Mapping[int, Type] = field(default_factory=dict)
    names: int | None = None  # the column of ids
    words: frozenset[str] = frozenset()  # what a footer's label may add to "Total": the kind, and the fields
    meaning: Callable[[str], str] = lambda _: ""  # the field that a heading names, if any

    @property
    def headed(self) -> set[int]:
        """The columns that are read, or have a heading."""
        return self.used | {column for column, heading in enumerate(self.headings) if heading}

    @property
    def numbers(self) -> dict[int, Type]:
        """The columns that the policy declares to hold numbers, with their types."""
        return {column: wanted for column, wanted in self.types.items() if wanted.base == "number"}


class Profile:
    """What the first rows of a table show of its records. The attributes are sets of columns."""

    numeric: set[int]  # most of their cells are numbers
    figures: set[int]  # they could be added up: the policy declares them numbers, or they are numeric and not read
    texts: list[int]  # all others, from the left
    usual: set[int]  # a third of the rows fill them; no more is asked, as every other row may be a subtotal
    usual_texts: set[int]
    regular: set[int]  # nine rows in ten fill them
    optional: set[int]  # usual texts that records leave blank too, so that a blank there is no sign of a total
    main_figure: int | None  # the one usual column of figures that is looked at where one must do

    def __init__(self, rows: Rows, shape: TableShape) -> None:
        self.shape = shape
        headed = sorted(shape.headed)
        sample = _sample_of_records(rows, shape)
        cells = {column: [cell_at(row, column) for row in sample] for column in headed}
        filled = {column: list(filter(is_filled, cells[column])) for column in headed}

        self.numeric = {column for column in headed if _mostly(is_number, filled[column])}
        self.figures = shape.numbers.keys() | (self.numeric - shape.used)
        self.texts = [column for column in headed if column not in self.figures]
        self.usual = {column for column in headed if filled[column] and 3 * len(filled[column]) >= len(sample)}
        self.usual_texts = self.usual - self.figures
        self.regular = {column for column in self.usual if 10 * len(filled[column]) >= 9 * len(sample)}

        usual_figures = self.figures & self.usual
        self.main_figure = min((usual_figures & shape.numbers.keys()) or usual_figures, default=None)
        amounts = () if self.main_figure is None else amounts_of(cells[self.main_figure], point_likely=True)
        self.optional = {column for column in self.usual_texts if _records_leave_blank(cells[column], amounts)}

        # In these columns the records' cells have a form, so that plain words there are out of place.
        self._forms = dict.fromkeys(self.figures, _WITH_DIGIT)
        for column in self.texts:
            if form := _common_form(filled[column]):
                self._forms[column] = form

    @property
    def has_coded_ids(self) -> bool:
        """True if the records have ids such as C17, which no label resembles."""
        return self.shape.names in self._forms

    def has_coded_id(self, row: Row) -> bool:
        """Return True if the records have coded ids, and this row has one too."""
        column = self.shape.names
        if column is None or not self.has_coded_ids or column >= len(row.cells):
            return False
        return not is_blank(row.cells[column]) and not self.is_out_of_place(column, row.cells[column])

    def is_out_of_place(self, column: int, cell: Cell) -> bool:
        """Return True if the cell is words in a column of codes, dates or numbers, or none of its column's choices."""
        if not isinstance(cell, str) or is_blank(cell) or isinstance(cell_text(cell), Fault):
            return False
        if (wanted := self.shape.types.get(column)) and wanted.choices:
            return not self.is_choice(column, cell)
        return column in self._forms and not self._forms[column].fullmatch(cell)

    def is_choice(self, column: int, cell: Cell) -> bool:
        """Return True if the cell is one of the words that the policy declares for its column."""
        wanted = self.shape.types.get(column)
        return wanted is not None and tidy(str(cell)).casefold() in map(str.casefold, wanted.choices)

    def unusual_rows(self, rows: Rows) -> dict[int, Row]:
        """Return the rows that may be no records, by index. The first and last always may.

        For speed, only a few columns are looked at, and in each block only their distinct cells.
        """
        required, searched = self._telling_columns()
        found: dict[int, Row] = {}
        start = 0
        for block in rows.blocks:
            size = len(block.numbers)
            offsets = {index - start for index in (0, len(rows) - 1) if start <= index < start + size}
            for column in required | searched:
                cells = block.column(column)
                if unusual := self._unusual_cells(column, set(cells), column in required):
                    offsets.update(compress(range(size), map(unusual.__contains__, cells)))
            if offsets:
                whole = block.rows()
                found |= {start + offset: whole[offset] for offset in sorted(offsets) if not whole[offset].fault}
            start += size
        return found

    def _telling_columns(self) -> tuple[set[int], set[int]]:
        """Return the columns that every record fills, and those in which a label or a heading is searched for."""
        ids = set() if self.shape.names is None else {self.shape.names}
        searched = set(self.texts[:_LABEL_COLUMNS])
        if self.has_coded_ids:
            return ids, searched  # A row with an id of the usual form is a record, whatever else it lacks.
        main_figure = set() if self.main_figure is None else {self.main_figure}
        required = ids | (self.usual_texts - self.optional)
        return required or main_figure, searched | main_figure

    def _unusual_cells(self, column: int, cells: set[Cell], required: bool) -> set[Cell]:
        """Return the cells that are empty though `required`, are out of place, repeat a heading or may be a label."""
        form = self._forms.get(column)
        if form and all_codes(cells):
            return cells & {"0"} if required else set()
        unusual: set[Cell] = set()
        texts = [cell for cell in cells if isinstance(cell, str)]
        if required:
            unusual.update(filter(is_empty_result, cells.difference(texts)))
            unusual.update(compress(texts, map(_EMPTY_RESULT.fullmatch, texts)))
        if form:
            texts = list(filterfalse(_CODE.fullmatch, texts))
            unusual.update(text for text in filterfalse(form.fullmatch, texts) if text.strip())
        telling = {heading.casefold() for heading in self.shape.headings if heading}
        if required:
            telling |= PLACEHOLDERS
        plain = [text.strip().casefold() for text in texts]
        unusual.update(compress(texts, map(telling.__contains__, plain)))
        if may_hold_label("\n".join(plain)):  # One search of all the cells spares most blocks a search of each.
            unusual.update(compress(texts, map(may_hold_label, plain)))
        return unusual


def _sample_of_records(rows: Rows, shape: TableShape) -> list[Row]:
    """Return the first rows without the plain subtotals and leftovers of formulas, which may outnumber the records."""
    sample = [row for row in rows[:SAMPLE_ROWS] if not row.fault and _has_content(row, shape)]
    return [row for row in sample if not _has_label(row)] or sample


def _common_form(filled: Sequence[Cell]) -> re.Pattern[str] | None:
    """Return the pattern of most of a column's cells: a code such as C17, any text with a digit, or none."""
    texts = list(map(str, filled[:_CELLS_JUDGED]))
    for form in (_CODE, _WITH_DIGIT):
        if _mostly(form.fullmatch, texts):
            return form
    return None


def _has_content(row: Row, shape: TableShape) -> bool:
    return not all(is_empty_result(cell_at(row, column)) for column in shape.used)


def _has_label(row: Row) -> bool:
    first_cells = islice(filter(is_filled, row.cells), _LABEL_COLUMNS)
    return may_hold_label(" ".join(map(str, first_cells)).casefold())


def _records_leave_blank(cells: Sequence[Cell], amounts: Amounts) -> bool:
    """Return True if many rows have a blank here and are no subtotals, which are seldom less than the row above."""
    blanks = [index for index, cell in enumerate(cells) if index and not (cell and is_filled(cell))]
    smaller = sum(not amounts or abs(amounts[index]) < abs(amounts[index - 1]) for index in blanks)
    return len(blanks) >= _MANY_BLANKS and 3 * smaller > len(blanks)


def _mostly(test: Callable[[Any], object], cells: Sequence[Cell]) -> bool:
    """Return True if more than half of the first cells pass the test."""
    cells = cells[:_CELLS_JUDGED]
    passed = sum(1 for cell in cells if test(cell))
    return 2 * passed > len(cells)


def is_blank(cell: Cell) -> bool:
    """Return True if the cell is empty, or holds a dash or N/A in place of a value."""
    if not isinstance(cell, str):
        return cell == MERGED
    text = tidy(cell)
    return not text or text.casefold() in PLACEHOLDERS


def is_number(cell: Cell) -> bool:
    """Return True if the cell is spelt as a number, and not as a code such as INV17."""
    return looks_like_number(cell) and not (isinstance(cell, str) and _CODE_START.fullmatch(cell))


def is_empty_result(cell: Cell) -> bool:
    """Return True if a formula would show this where the cells that it reads are empty."""
    text = cell_text(cell)
    if isinstance(text, Fault):
        return cell != UNCALCULATED  # An error such as #DIV/0! is one, but nothing is known of a missing result.
    return bool(_EMPTY_RESULT.fullmatch(text))
