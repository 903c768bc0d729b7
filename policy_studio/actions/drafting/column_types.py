"""The type that a column's cells suggest. The data's own reader judges each guess, so what is drafted reads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.dates import looks_like_date
from policy_studio.evidence.cells.numbers import looks_like_number
from policy_studio.evidence.cells.references import ListedNames, cell_text
from policy_studio.evidence.cells.texts import TRUTHS
from policy_studio.evidence.cells.units import mark_fits
from policy_studio.evidence.grids import Cell, Fault, Figure, Grid
from policy_studio.evidence.options import ReadingOptions
from policy_studio.language.literals import CURRENCY_SIGNS
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.logic.values import DATE, NUMBER, TEXT, TIME, Type

_MOST_CHOICES: Final = 10
_LONGEST_CHOICE: Final = 30
_SAMPLE: Final = 500
_PERCENT: Final = Type("number", percent=True)
_CURRENCIES: Final = (
    *CURRENCY_SIGNS,
    *"CHF CAD AUD NZD SGD HKD CNY SEK NOK DKK PLN CZK HUF BRL MXN ZAR AED SAR TRY ILS KRW RUB NGN PHP THB UAH".split(),
)
_HEADING_UNIT: Final = re.compile(r"(.+?)[\s_]*(?:[(\[]\s*(?:in )?(.+?)\s*[)\]]|(%)|[\s_](?:in[\s_])?([A-Za-z]{3}))")
_CODE: Final = re.compile(r"0[0-9]+|[0-9]{12,}|\+[0-9 ]{7,}")  # a postcode, an account or a telephone number
_NUMBERED: Final = re.compile(r"[^\W\d_]+[-_/]?[0-9]+")


class TypeGuess(NamedTuple):
    """The type to declare for a column. A type of None is yes or no."""

    type: Type | None
    obstacle: Fault | None = None  # why it is text, though most of it looks like something else
    readable: bool = True


def heading_unit(heading: str) -> tuple[str, str]:
    """Split a heading such as `Amount (USD)` into its name and its unit, which is "" if it has none."""
    found = _HEADING_UNIT.fullmatch(heading.strip())
    if found is None or (found[4] and found[4].upper() not in _CURRENCIES):
        return heading, ""
    return found[1], found[2] or found[3] or found[4]


def guess_type(grid: Grid, heading: str, cells: Sequence[Cell], names: Mapping[str, ListedNames]) -> TypeGuess:
    """Return the likeliest type under which every cell reads.

    `names` are those of the records that the column could refer to, by kind.
    """
    reader = ColumnReader(ReadingOptions(), Zone(), names)

    def fault(wanted: Type | None) -> Fault | None:
        values = reader.read(grid, heading, cells, wanted).values.values()
        faults = (value for value in values if isinstance(value, Fault))
        # Which mark is the decimal one may yet be settled by the table's other columns.
        may_be_settled = wanted is not None and wanted.base == "number" and not wanted.percent
        return next((found for found in faults if not (found.ambiguous and may_be_settled)), None)

    if broken := fault(TEXT):
        return TypeGuess(TEXT, broken, readable=False)
    filled = [cell for cell in cells if cell_text(cell)]
    obstacle = None
    for wanted in likely_types(heading, filled, names):
        if (found := fault(wanted)) is None:
            return TypeGuess(wanted)
        obstacle = obstacle or found
    if obstacle:
        return TypeGuess(TEXT, obstacle)
    texts = Counter(" ".join(str(cell_text(cell)).split()) for cell in filled)
    # Of the spellings that differ only in case, the commonest comes last and so is kept.
    spellings = {text.casefold(): text for text, _ in reversed(texts.most_common())}
    choices = tuple(sorted(spellings.values(), key=str.casefold))
    few = 1 < len(choices) <= min(_MOST_CHOICES, len(filled) // 2) and max(map(len, choices)) <= _LONGEST_CHOICE
    # A policy cannot quote a text that starts or ends with a comma or a semicolon.
    quotable = all(choice == choice.strip(",;") for choice in choices)
    one_of = Type("text", choices=choices)
    return TypeGuess(one_of if few and quotable and not fault(one_of) else TEXT)


def likely_types(heading: str, filled: Sequence[Cell], names: Mapping[str, ListedNames]) -> Iterator[Type | None]:
    """Yield the types that most of the cells look like, the likeliest first."""
    sample = filled[:: len(filled) // _SAMPLE + 1]
    texts = [str(cell_text(cell)) for cell in sample]

    def mostly(count: int) -> bool:
        return 2 * count > len(sample)

    numeric = mostly(sum(looks_like_number(cell) and not _NUMBERED.fullmatch(str(cell).strip()) for cell in sample))
    for kind, listed in names.items():
        # Small numbers are among any table's ids by chance.
        if mostly(sum(text in listed.names for text in texts)) and (not numeric or kind in heading.casefold()):
            yield Type("record", kind)
    asks = re.match(r"(is|has)(\b|_|(?-i:[A-Z]))|.*\?$", heading, re.IGNORECASE)
    if mostly(sum(text.casefold() in TRUTHS for text in texts)) and (asks or not numeric):
        yield None
    elif mostly(sum(map(looks_like_date, sample))) or (numeric and re.search(r"(?<![a-z])date\b", heading.lower())):
        timed = any(re.search(r"[0-9]:[0-9]", text) and not re.search(r"[T ]0?0:00(:00)?$", text) for text in texts)
        yield from (TIME, DATE) if timed else (DATE,)
    elif numeric and not any(map(_CODE.fullmatch, texts)):
        yield _number_type(heading, sample)


def _number_type(heading: str, cells: Sequence[Cell]) -> Type:
    """Return the type of a column of numbers, with the unit of its heading or else of most of its cells."""
    beside = (
        cell.look.mark
        if isinstance(cell, Figure)
        else re.sub(r"[-+()0-9.,'\s]|(?<=[0-9])[eE](?=[-+0-9])", "", str(cell_text(cell)))
        for cell in cells
    )
    marks = [heading_unit(heading)[1], *(mark for mark, _ in Counter(beside).most_common())]
    mark = next(filter(None, marks), "")
    known = (_PERCENT, *(Type("number", code, money=True) for code in _CURRENCIES))
    if found := next((wanted for wanted in known if mark and mark_fits(mark, wanted)), None):
        return found
    return Type("number", mark) if mark.isalpha() else NUMBER
