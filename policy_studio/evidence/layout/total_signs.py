"""The signs that speak for a row being a total. `total_verdicts` weighs them.

A `TotalCandidate` has those that the row shows by itself. `TotalSigns` adds those that depend on the rows around it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from policy_studio.evidence.grids import Cell, Grid, MarkedTotal, Row
from policy_studio.evidence.layout.shape import Profile, is_blank, is_number
from policy_studio.evidence.layout.sums import Amounts, SummedRows, amounts_of
from policy_studio.evidence.layout.total_labels import Label, letters_of, read_label
from policy_studio.evidence.names import shown
from policy_studio.evidence.rows import Rows, cell_at

_MOST_WORDS: Final = 3  # cells with words in a total without a label, such as its region and month
_MOST_COLUMNS: Final = 4  # that are added up
_GROUP_COLUMNS: Final = 2  # in which the name of a subtotal's group is looked for
_LONGEST_COUNT: Final = 7  # digits


@dataclass(frozen=True, slots=True)
class TotalCandidate:
    """A row that differs from the records in some way, with the signs that it shows by itself."""

    row: Row
    label: Label | None
    title: str  # the cell by which a message names it
    words: Mapping[int, Cell]  # its cells that are neither numbers nor its label
    has_figures: bool
    lacks: frozenset[int]  # the columns without numbers that records fill, and it does not
    out_of_place: bool  # it has words where records have a code, a date or a number
    has_id: bool  # one of the usual form
    lacks_id: bool
    mark: MarkedTotal | None  # what the workbook says of it

    @property
    def is_labelled(self) -> bool:
        """True if it has a word such as "Total" or "Average", and not merely a hint such as "All"."""
        return self.label is not None and self.label.sort != "hint"

    @property
    def has_plain_label(self) -> bool:
        """True if its label says nothing else, as "Grand total" does and "Total meals" does not."""
        return self.label is not None and not self.label.rest

    @property
    def is_unlike_records(self) -> bool:
        """True if it lacks cells that the records have, or has words where they have none."""
        return bool(self.lacks) or self.out_of_place

    @property
    def has_only_blanks_as_signs(self) -> bool:
        """True if nothing but blank cells, other than its id, sets it apart."""
        return not (self.label or self.mark or self.out_of_place or self.lacks_id)


def as_candidate(row: Row, profile: Profile, mark: MarkedTotal | None) -> TotalCandidate | None:
    """Return the signs that a row shows by itself, or None if nothing in it speaks for a total."""
    names = profile.shape.names
    words, labels, has_figures = {}, {}, False
    for column, cell in enumerate(row.cells):
        if is_blank(cell):
            continue
        if _is_figure(profile, column, cell):
            has_figures = True
        elif not profile.is_choice(column, cell) and (label := read_label(str(cell), profile.shape.words)):
            labels[column] = label
        elif column in profile.figures or column in profile.texts:
            words[column] = cell
    filled = {**words, **{column: row.cells[column] for column in labels}}
    candidate = TotalCandidate(
        row,
        label=min(labels.values(), key=lambda label: (label.sort == "hint", len(label.rest)), default=None),
        title=next((shown(filled[column]) for column in labels or words), "This row"),
        words=words,
        has_figures=has_figures,
        lacks=frozenset(profile.usual_texts - filled.keys()),
        out_of_place=any(profile.is_out_of_place(column, cell) for column, cell in filled.items()),
        has_id=names in words and profile.has_coded_id(row),
        lacks_id=names is not None and names not in filled,
        mark=mark,
    )
    differs = candidate.is_unlike_records and not candidate.has_id and len(words) <= _MOST_WORDS
    return candidate if candidate.mark or candidate.label or differs else None


def _is_figure(profile: Profile, column: int, cell: Cell) -> bool:
    """Return True for a number, or for a count that a total has in a column of words."""
    if column in profile.texts:
        return column not in profile.numeric and str(cell).strip().isdigit() and len(str(cell)) <= _LONGEST_COUNT
    return is_number(cell)


class CandidateTable:
    """A table's rows with its candidates for totals. Rows go by their index, and whole columns are read on demand."""

    def __init__(
        self, grid: Grid, rows: Rows, profile: Profile, unusual: Mapping[int, Row], excluded: Collection[int]
    ) -> None:
        """Find the candidates among the `unusual` rows and the marked ones. `excluded` rows are no records anyway."""
        self.grid = grid
        self.rows = rows
        self.profile = profile
        self.excluded = excluded
        self.row_numbers = rows.numbers()
        examined = dict(unusual)
        if grid.totals:
            examined |= {index: rows[index] for index, number in enumerate(self.row_numbers) if number in grid.totals}
        self.candidates: dict[int, TotalCandidate] = {}
        for index, row in examined.items():
            if index not in excluded and (candidate := as_candidate(row, profile, grid.totals.get(row.number))):
                self.candidates[index] = candidate
        self.foot = len(rows)  # No ordinary record stands at this index or below it.
        while self.foot - 1 in self.candidates or self.foot - 1 in excluded:
            self.foot -= 1

    def is_at_top(self, index: int) -> bool:
        """Return True if only excluded rows stand above this one."""
        return all(above in self.excluded for above in range(index))

    def column_amounts(self, column: int) -> Amounts:
        """Return a column's numbers, with 0 for any cell that has none."""
        return amounts_of(self.rows.column(column), self.grid.point_likely)

    @cached_property
    def amounts(self) -> dict[int, Amounts]:
        """The numbers of the first few columns in which a candidate has one, the policy's own columns first."""
        rows = [candidate.row for candidate in self.candidates.values()]
        filled = [column for column in self.profile.figures if any(not is_blank(cell_at(row, column)) for row in rows)]
        declared = self.profile.shape.numbers
        filled.sort(key=lambda column: (column not in declared, column))
        return {column: self.column_amounts(column) for column in filled[:_MOST_COLUMNS]}

    @cached_property
    def largest_amounts(self) -> dict[int, float]:
        """The size of the largest number above the foot, by column."""
        return {column: max(map(abs, amounts[: self.foot]), default=0) for column, amounts in self.amounts.items()}

    @cached_property
    def group_names(self) -> set[str]:
        """The words by which the records are grouped, so that "Total meals" is known to sum some of them."""
        columns = [column for column in self.profile.texts if column in self.profile.usual][:_GROUP_COLUMNS]
        return {letters_of(str(cell)) for column in columns for cell in set(self.rows.column(column))} - {""}


@dataclass(frozen=True)
class TotalSigns:
    """All that is known of one candidate when the reading of the table reaches it."""

    table: CandidateTable
    index: int
    summed: SummedRows | None  # the rows whose sum it is, if any
    neighbour: Row | None  # the nearest record on the side from which the table is read
    is_statistic: bool  # it has the mean or the count of the rows before it
    follows_total: bool  # a total has already ended the table

    @property
    def candidate(self) -> TotalCandidate:
        return self.table.candidates[self.index]

    @cached_property
    def own_words(self) -> list[Cell]:
        """The words that its neighbour does not have too. A subtotal may repeat what its rows have in common."""
        words = self.candidate.words
        if self.neighbour is None:
            return list(words.values())
        return [cell for column, cell in words.items() if cell_at(self.neighbour, column) != cell]

    @property
    def is_at_foot(self) -> bool:
        """True if no ordinary record follows it."""
        return self.index >= self.table.foot

    @property
    def sums_several(self) -> bool:
        """True if it is the sum of two rows or more, and does not merely repeat one."""
        return self.summed is not None and self.summed.addends > 1

    @property
    def sums_whole_table(self) -> bool:
        """True if it stands at one end of the table, and is the sum of all the rest."""
        at_an_end = self.is_at_foot or self.index == 0
        return self.summed is not None and self.summed.start == 0 and self.sums_several and at_an_end

    @property
    def sums_whole_table_beyond_chance(self) -> bool:
        """True if it sums the whole table, and over three rows or more, or in two columns or more."""
        if self.summed is None or not self.sums_whole_table:
            return False
        return self.summed.addends > 2 or self.summed.columns > 1

    @property
    def is_largest(self) -> bool:
        """True if each of its numbers is larger than any record's in that column."""
        own = {column: abs(amounts[self.index]) for column, amounts in self.table.amounts.items()}
        larger = [amount > self.table.largest_amounts[column] for column, amount in own.items() if amount]
        return self.table.foot > 1 and bool(larger) and all(larger)

    @property
    def could_include_row_above(self) -> bool:
        """True if one of its numbers is at least as large as the one above it."""
        if self.index == 0:
            return False
        columns = self.table.amounts.values()
        return any(0 < abs(amounts[self.index - 1]) <= abs(amounts[self.index]) for amounts in columns)

    def neighbour_has_letters(self, letters: str) -> bool:
        """Return True if one of its neighbour's cells has just these letters, as "meal" has those of "Meal total"."""
        return self.neighbour is not None and any(letters_of(str(cell)) == letters for cell in self.neighbour.cells)

    def quotes_neighbour(self, text: str) -> bool:
        """Return True if the text has one of its neighbour's cells among its words, as "meal guztira" has "meal"."""
        if self.neighbour is None:
            return False
        return any(f" {cell} " in f" {text} " for cell in self.neighbour.cells if not is_blank(cell))
