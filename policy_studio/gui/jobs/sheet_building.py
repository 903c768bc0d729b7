"""Putting a table of cases into words, as the sheet that the window shows."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Final

from policy_studio.actions.case_table import CaseCell, CaseTable, FieldColumn, OutcomeColumn, TrialAnswers
from policy_studio.actions.log.standing_answers import OverriddenCase
from policy_studio.actions.spreadsheets.cell_status import (
    FREE_TEXT,
    GIVEN,
    LAPSED,
    MISSING,
    OVERRIDDEN,
    PENDING,
    REFUSED,
    TYPED,
    UNREADABLE,
)
from policy_studio.actions.what_if import cell_text, choices_for
from policy_studio.evidence.schema import column_name
from policy_studio.gui.jobs.sheet import CaseSheet, SheetColumn
from policy_studio.language.inflection import plural
from policy_studio.language.printer import capitalised
from policy_studio.logic.records import THING
from policy_studio.logic.values import Type, Value

_SORTING_SCALE: Final = 10**6
_STATUS_ORDER: Final = (
    "True", "False", "value", GIVEN, FREE_TEXT, OVERRIDDEN, LAPSED, "Unknown", "Conflict", UNREADABLE, REFUSED, MISSING,
    PENDING,
)  # fmt: skip
_STATUS_WORDS: Final = {
    LAPSED: "needs a second look",
    MISSING: "",
    PENDING: "…",
    UNREADABLE: "unreadable",
    REFUSED: "row refused",
}
_NUMBERED: Final = re.compile(r"(.*?)([0-9]{0,18})", re.DOTALL)


def pending_sheet(table: CaseTable, fields: Sequence[FieldColumn]) -> CaseSheet:
    """Return the sheet of a table whose outcomes are still to be decided."""
    nouns = ["record" if kind == THING else kind for kind in table.kinds]
    names = []
    for position, noun in enumerate(nouns):
        records = (row[position] for row in table.rows)
        names.append(_column(noun, [(GIVEN, name) for _, name in records], str))
    outcomes = tuple(_outcome_column(outcome, [(PENDING, None)] * len(table.rows)) for outcome in table.outcomes)
    title = capitalised(" and ".join(map(plural, nouns)) or "the policy")
    return CaseSheet(title, table.kinds, len(table.rows), tuple(names), outcomes, tuple(map(_field_column, fields)))


def decided_sheet(
    pending: CaseSheet, table: CaseTable, answers: TrialAnswers, untyped: TrialAnswers | None
) -> CaseSheet:
    """Fill in a sheet's outcomes. Where facts were typed, `untyped` holds the answers without them."""
    outcomes, overrides = [], []
    for outcome in table.outcomes:
        cells = answers.cells(outcome, table.rows)
        cases = answers.overridden_rows(outcome, table.rows)
        before = _changed_texts(outcome, untyped.cells(outcome, table.rows), cells) if untyped else {}
        remarks = {row: case.remark for row, case in cases.items()}
        column = replace(_outcome_column(outcome, cells), before=before, remarks=remarks)
        outcomes.append(column)
        if cases:
            overrides.append(_override_column(column, cases, len(table.rows)))
    return replace(pending, outcomes=tuple(outcomes), overrides=tuple(overrides))


def _changed_texts(outcome: OutcomeColumn, old: Sequence[CaseCell], new: Sequence[CaseCell]) -> dict[int, str]:
    """Return, by row, the old text of each cell that has changed."""
    changed = [row for row, cell in enumerate(new) if cell != old[row]]
    before = _outcome_column(outcome, [old[row] for row in changed])
    return {row: before.text(index) for index, row in enumerate(changed)}


def _outcome_column(outcome: OutcomeColumn, cells: Sequence[CaseCell]) -> SheetColumn:
    return replace(_value_column(outcome.name, cells, outcome.type), outcome=outcome.position)


def _field_column(field: FieldColumn) -> SheetColumn:
    predicate = field.predicate
    column = _value_column(" ".join([column_name(predicate), *field.others]), field.cells, predicate.type)
    return replace(column, predicate=predicate.key, others=field.others, choices=choices_for(predicate))


def _override_column(outcome: SheetColumn, cases: Mapping[int, OverriddenCase], size: int) -> SheetColumn:
    """Return the column that says whose answer an outcome is, where it is a person's."""
    cells: list[CaseCell] = [(MISSING, None)] * size
    for row, case in cases.items():
        cells[row] = (LAPSED, None) if case.has_lapsed else (OVERRIDDEN, case.override.by.actor)
    return replace(_column(f"{outcome.heading}: overridden by", cells, str), remarks=outcome.remarks)


def _value_column(heading: str, cells: Sequence[CaseCell], wanted: Type | None) -> SheetColumn:
    """Return a column of values of one type. If any sum of money has cents, all show them."""
    with_cents = bool(wanted and wanted.money) and any(isinstance(value, Fraction) for _, value in cells)

    def written(value: Value) -> str:
        text = cell_text(value, wanted)
        return f"{text}.00" if with_cents and isinstance(value, int) else text

    return replace(_column(heading, cells, written), numeric=bool(wanted and wanted.base == "number"))


def _column(heading: str, cells: Sequence[CaseCell], written: Callable[[Any], str]) -> SheetColumn:
    """Encode the cells as a dictionary of the different ones, in sorted order, and a code for each row."""
    numbers: dict[CaseCell, int] = {}
    # Hashing a fraction is slow, so each cell is hashed once, and known by its number from then on.
    number_of_row = [numbers.setdefault(cell, len(numbers)) for cell in cells]
    different = list(numbers)
    order = sorted(range(len(different)), key=lambda number: _sort_key(different[number]))
    code_of = {number: code for code, number in enumerate(order)}
    ordered = [different[number] for number in order]
    return SheetColumn(
        heading=capitalised(heading),
        texts=tuple(_text(cell, written) for cell in ordered),
        statuses=tuple(status for status, _ in ordered),
        codes=array("I", map(code_of.__getitem__, number_of_row)),
        counts=dict(Counter(status for status, _ in cells)),
    )


def _text(cell: CaseCell, written: Callable[[Any], str]) -> str:
    status, value = cell
    if status in (FREE_TEXT, OVERRIDDEN):
        return str(value)
    return written(value) if status in (GIVEN, TYPED, "value") else _STATUS_WORDS.get(status, status)


def _sort_key(cell: CaseCell) -> tuple[Any, ...]:
    """Order cells by their status and then by their value, with C2 before C10."""
    status, value = cell
    if isinstance(value, str) and (parts := _NUMBERED.fullmatch(value)):
        stem, number = parts.groups()
        value = stem.casefold(), int(number or -1), str(value)
    elif isinstance(value, int | Fraction):  # Whole numbers compare far more quickly, and seldom tie.
        value = value.numerator * _SORTING_SCALE // value.denominator, value
    return _STATUS_ORDER.index(GIVEN if status == TYPED else status), value is None, 0 if value is None else value
