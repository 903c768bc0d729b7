"""Putting a table of cases into words, as the sheet that the window shows."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Final, TypeVar

from policy_studio.actions.case_table import CaseCell, CaseTable, FieldColumn, OutcomeColumn, TrialAnswers, WhatIf
from policy_studio.actions.log.standing_answers import OverriddenCase
from policy_studio.actions.spreadsheets.cell_status import (
    FREE_TEXT,
    GIVEN,
    LAPSED,
    MISSING,
    OUT_OF_SCOPE,
    OVERRIDDEN,
    PENDING,
    REFUSED,
    TYPED,
    UNREADABLE,
)
from policy_studio.actions.what_if import cell_text, choices_for
from policy_studio.evidence.schema import column_name
from policy_studio.gui.jobs.sheet import CaseSheet, Records, SheetColumn
from policy_studio.language.inflection import plural
from policy_studio.language.prose import capitalised
from policy_studio.logic.records import THING
from policy_studio.logic.values import Type

Item = TypeVar("Item")

_RECORD: Final = Type("record")
_SORTING_SCALE: Final = 10**6
_STATUS_ORDER: Final = (
    "True", "False", "value", GIVEN, FREE_TEXT, OVERRIDDEN, LAPSED, "Unknown", "Conflict", UNREADABLE, REFUSED, MISSING,
    OUT_OF_SCOPE, PENDING,
)  # fmt: skip
_STATUS_WORDS: Final = {
    LAPSED: "needs a second look",
    MISSING: "",
    PENDING: "…",
    UNREADABLE: "unreadable",
    REFUSED: "row refused",
}
_NUMBERED: Final = re.compile(r"(.*?)([0-9]{0,18})", re.DOTALL)


class SheetBuilder:
    """Makes the sheets of one table. It keeps its columns, so that a what-if changes only some of their cells."""

    def __init__(self, table: CaseTable, fields: Sequence[FieldColumn]) -> None:
        self.table = table
        nouns = ["record" if kind == THING else kind for kind in table.kinds]
        names = tuple(
            _Column(SheetColumn(noun), [(GIVEN, row[position][1]) for row in table.rows], _RECORD).shown
            for position, noun in enumerate(nouns)
        )
        self._fields = [_field_column(field) for field in fields]
        self._outcomes: list[_Column] = []
        self._answers: TrialAnswers | None = None
        title = capitalised(" and ".join(map(plural, nouns)) or "the policy")
        waiting = (_outcome_column(outcome, [(PENDING, None)] * len(table.rows)) for outcome in table.outcomes)
        self._pending = CaseSheet(
            title, table.kinds, len(table.rows), names, _shown(waiting), fields=_shown(self._fields)
        )

    def pending(self, what_if: WhatIf | None = None) -> CaseSheet:
        """Return the sheet with its outcomes still to be decided, and with the typed facts of any what-if."""
        if what_if is None:
            return self._pending
        subjects, fields = what_if.fields(self.table)
        changes = (self._by_row(zip(subjects, field.cells, strict=True)) for field in fields)
        return replace(self._pending, fields=tuple(map(_Column.changed, self._fields, changes)))

    def decided(self, pending: CaseSheet, answers: TrialAnswers, again: TrialAnswers | None = None) -> CaseSheet:
        """Fill in the sheet's outcomes. `again` has those that were decided again, with typed facts."""
        table = self.table
        if answers is not self._answers:
            self._outcomes = [
                _outcome_column(outcome, answers.cells(outcome, table.rows)) for outcome in table.outcomes
            ]
            self._answers = answers
        outcomes, overrides = [], []
        for outcome, column in zip(table.outcomes, self._outcomes, strict=True):
            old, cases = answers.standing[outcome.position], answers.overridden[outcome.position]
            new = again.standing[outcome.position] if again else {}
            if again:
                cases = {it: case for it, case in cases.items() if it not in new} | again.overridden[outcome.position]
            changes = self._by_row((records, cell) for records, cell in new.items() if cell != old.get(records))
            by_row = self._by_row(cases.items())
            before = {row: column.shown.text(row) for row in changes}
            remarks = {row: case.remark for row, case in by_row.items()}
            outcomes.append(replace(column.changed(changes), before=before, remarks=remarks))
            if by_row:
                overrides.append(_override_column(outcomes[-1], by_row, len(table.rows)))
        return replace(pending, outcomes=tuple(outcomes), overrides=tuple(overrides))

    def _by_row(self, items: Iterable[tuple[Records, Item]]) -> dict[int, Item]:
        return {self._rows[records]: item for records, item in items if records in self._rows}

    @cached_property
    def _rows(self) -> dict[Records, int]:
        return {records: row for row, records in enumerate(self.table.rows)}


class _Column:
    """Cells of one type, encoded as a dictionary of the different ones, in sorted order, and a code for each row."""

    def __init__(self, headed: SheetColumn, cells: Sequence[CaseCell], wanted: Type | None) -> None:
        """`headed` has all that is to be shown but for the cells."""
        numbers: dict[CaseCell, int] = {}
        # Hashing a fraction is slow, so each cell is hashed once, and known by its number from then on.
        number_of_row = [numbers.setdefault(cell, len(numbers)) for cell in cells]
        different = list(numbers)
        order = sorted(range(len(different)), key=lambda number: _sort_key(different[number]))
        code_of = {number: code for code, number in enumerate(order)}
        self._wanted, self._different = wanted, [different[number] for number in order]
        self._with_cents = self._have_cents(different)
        self.shown = replace(
            headed,
            heading=capitalised(headed.heading),
            texts=tuple(map(self._text, self._different)),
            statuses=tuple(status for status, _ in self._different),
            codes=array("I", map(code_of.__getitem__, number_of_row)),
            counts=dict(Counter(status for status, _ in cells)),
            numeric=bool(wanted and wanted.base == "number"),
        )

    def changed(self, changes: Mapping[int, CaseCell]) -> SheetColumn:
        """Return the column with other cells in some rows."""
        shown = self.shown
        changes = {row: cell for row, cell in changes.items() if cell != self._different[shown.codes[row]]}
        if not changes:
            return shown
        if self._have_cents(changes.values()) and not self._with_cents:
            cells = [changes.get(row, self._different[code]) for row, code in enumerate(shown.codes)]
            return _Column(shown, cells, self._wanted).shown

        # Each new cell is put in its sorted place, which moves up the codes after it. The old cells all stay.
        places_of = {cell: bisect_left(self._different, _sort_key(cell), key=_sort_key) for cell in changes.values()}
        new = sorted(
            (cell for cell, at in places_of.items() if cell not in self._different[at : at + 1]), key=_sort_key
        )
        places = [places_of[cell] for cell in new]
        moved = [code + bisect_right(places, code) for code in range(len(self._different))]
        codes = array("I", map(moved.__getitem__, shown.codes))
        texts, statuses, code_of = list(shown.texts), list(shown.statuses), {}
        for earlier, (cell, place) in enumerate(zip(new, places, strict=True)):
            code_of[cell] = place + earlier
            texts.insert(code_of[cell], self._text(cell))
            statuses.insert(code_of[cell], cell[0])
        for row, cell in changes.items():
            codes[row] = code_of[cell] if cell in code_of else moved[places_of[cell]]
        counts = Counter(shown.counts) + Counter(status for status, _ in changes.values())
        counts -= Counter(map(shown.status, changes))
        return replace(shown, texts=tuple(texts), statuses=tuple(statuses), codes=codes, counts=dict(counts))

    def _have_cents(self, cells: Iterable[CaseCell]) -> bool:
        return bool(self._wanted and self._wanted.money) and any(isinstance(value, Fraction) for _, value in cells)

    def _text(self, cell: CaseCell) -> str:
        """Return a cell's text. If any sum of money in the column has cents, all show them."""
        status, value = cell
        if status in (FREE_TEXT, OVERRIDDEN):
            return str(value)
        if status not in (GIVEN, TYPED, "value"):
            return _STATUS_WORDS.get(status, status)
        text = cell_text(value, self._wanted)
        return f"{text}.00" if self._with_cents and isinstance(value, int) else text


def _shown(columns: Iterable[_Column]) -> tuple[SheetColumn, ...]:
    return tuple(column.shown for column in columns)


def _outcome_column(outcome: OutcomeColumn, cells: Sequence[CaseCell]) -> _Column:
    return _Column(SheetColumn(outcome.name, outcome=outcome.position), cells, outcome.type)


def _field_column(field: FieldColumn) -> _Column:
    predicate = field.predicate
    heading = " ".join([column_name(predicate), *field.others])
    headed = SheetColumn(heading, predicate=predicate.key, others=field.others, choices=choices_for(predicate))
    return _Column(headed, field.cells, predicate.type)


def _override_column(outcome: SheetColumn, cases: Mapping[int, OverriddenCase], size: int) -> SheetColumn:
    """Return the column that says whose answer an outcome is, where it is a person's."""
    cells: list[CaseCell] = [(MISSING, None)] * size
    for row, case in cases.items():
        cells[row] = (LAPSED, None) if case.has_lapsed else (OVERRIDDEN, case.override.by.actor)
    return _Column(SheetColumn(f"{outcome.heading}: overridden by", remarks=outcome.remarks), cells, _RECORD).shown


def _sort_key(cell: CaseCell) -> tuple[Any, ...]:
    """Order cells by their status and then by their value, with C2 before C10."""
    status, value = cell
    if isinstance(value, str) and (parts := _NUMBERED.fullmatch(value)):
        stem, number = parts.groups()
        value = stem.casefold(), int(number or -1), str(value)
    elif isinstance(value, int | Fraction):  # Whole numbers compare far more quickly, and seldom tie.
        value = value.numerator * _SORTING_SCALE // value.denominator, value
    is_typed = status == TYPED
    return _STATUS_ORDER.index(GIVEN if is_typed else status), value is None, 0 if value is None else value, is_typed
