"""Finding a table's row of headings, and from it the kind of its records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from policy_studio.evidence.grids import Grid, filled_cells
from policy_studio.evidence.layout.heading_rows import (
    heading_texts,
    is_row_of_units,
    two_row_headings,
    units_above,
    with_units,
)
from policy_studio.evidence.layout.shape import TableShape
from policy_studio.evidence.layout.unit_cells import is_scale, is_unit, unit_in_title
from policy_studio.evidence.model import ColumnAccount, DataProblem
from policy_studio.evidence.names import folded, shown
from policy_studio.evidence.options import IGNORED, RECORD_NAME, ReadingOptions
from policy_studio.evidence.schema import Schema, column_name
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.language.inflection import plural, regular_plural, with_article
from policy_studio.language.prose import listed
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Predicate


@dataclass(frozen=True, slots=True)
class TableHeader:
    """A table's headings, matched to the fields of one kind."""

    kind: str
    at: int  # the index of its last row among the grid's rows
    headings: Sequence[str]
    fields: dict[int, Predicate]  # by column
    names: int | None  # the column that names the records
    ignored: frozenset[int]  # the columns that the user has chosen to leave out
    meaning: Callable[[str], str] = field(compare=False)  # what any heading would stand for in this table, if anything

    @property
    def shape(self) -> TableShape:
        types = {column: predicate.type for column, predicate in self.fields.items() if predicate.type}
        nouns = self.kind, plural(self.kind), regular_plural(self.kind)
        words = frozenset({*nouns, *map(column_name, self.fields.values())})
        return TableShape(self.headings, self.matched, types, self.names, words, self.meaning)

    @property
    def unmatched(self) -> list[str]:
        """The headings that match nothing, and that the user has not chosen to leave out."""
        settled = self.matched | self.ignored
        return [heading for column, heading in enumerate(self.headings) if heading and column not in settled]

    @property
    def matched(self) -> set[int]:
        """The columns that hold a field or name the records."""
        return set(self.fields) if self.names is None else {*self.fields, self.names}

    def accounts(self, spellings: dict[int, str]) -> Iterator[ColumnAccount]:
        """Yield how each headed column was read."""
        for column, heading in enumerate(self.headings):
            if column in self.fields:
                yield ColumnAccount(heading, column_name(self.fields[column]), spellings.get(column, ""))
            elif heading:
                yield ColumnAccount(heading, RECORD_NAME if column == self.names else IGNORED)


class HeaderFinder:
    """Finds the header of a grid, under the user's corrections."""

    def __init__(self, schema: Schema, options: ReadingOptions) -> None:
        self._schema = schema
        self._options = options

    def of_kind(self, grid: Grid, kind: str) -> TableHeader:
        """Return the header of a table that is known to hold this kind, or raise InputError."""
        header = self._best(grid, kind)
        if header is None and grid.keyed and not any(row.cells for row in grid.rows):
            return self._header(grid, kind, 0, [])
        if header is None:
            wanted = [f"“{name}”" for name in (kind, *map(column_name, self._schema.fields[kind]))]
            raise InputError(
                f"{grid.label} should hold {plural(kind)}, but has no row of headings for them. "
                f"Head its columns {listed(wanted, most=12)}."
            )
        return self._checked(grid, self._with_units(grid, header))

    def by_columns(self, grid: Grid, likely: Sequence[str]) -> TableHeader | None:
        """Return the header of the one kind that a table's columns fit, or None.

        `likely` are the kinds that its name or its file's name mentions.
        """
        found = [header for kind in self._schema.kinds if (header := self._best(grid, kind))]
        fitting = [header for header in found if self._fits(header, header.kind in likely)]
        best = [header for header in fitting if not any(header.matched < other.matched for other in fitting)]
        best = [header for header in best if header.kind in likely] or best
        if len(best) > 1:
            kinds = [plural(header.kind) for header in best]
            raise InputError(
                f"The columns of {grid.label} fit {listed(kinds)} alike. Name the file or sheet after what it holds, "
                f"such as “{kinds[0]}”."
            )
        return self._checked(grid, self._with_units(grid, best[0])) if best else None

    def _fits(self, header: TableHeader, likely: bool) -> bool:
        """Return True if enough columns match.

        A summary or a lookup sheet shares a column or two with a kind, and must not be taken for its records.
        """
        coverage = len(header.fields) / max(len(self._schema.fields[header.kind]), 1)
        if header.names is None:
            return coverage > 1 / 2
        if folded(header.headings[header.names]) == "id":
            return coverage > 0 and (
                likely or coverage >= 1 / 2 or len(header.matched) == sum(map(bool, header.headings))
            )
        return coverage > 0 or (not self._schema.fields[header.kind] and (likely or len(header.headings) == 1))

    def _best(self, grid: Grid, kind: str) -> TableHeader | None:
        """Return the row, or pair of rows, near the top that matches the most of a kind's fields, or None."""
        rows = grid.possible_heading_rows()
        headers = [self._header(grid, kind, at, heading_texts(row.cells)) for at, row in enumerate(rows)]
        # These come last, so that two rows are taken together only where they match more than any one does.
        for at, (upper, lower) in enumerate(pairwise(rows), 1):
            if headings := two_row_headings(upper, lower, lambda heading: bool(self._meaning(grid, kind, heading))):
                headers.append(self._header(grid, kind, at, headings))

        def merit(header: TableHeader) -> tuple[int, int]:
            # A title such as "Claims" matches a column as well as the headings may, but is narrower.
            matches = len({*map(id, header.fields.values())}) + (header.names is not None)
            return matches, min(sum(map(bool, header.headings)), 2)

        return max((header for header in headers if header.matched), key=merit, default=None)

    def _with_units(self, grid: Grid, header: TableHeader) -> TableHeader:
        """Return the header with the units from a title, or from the row above or below, added to its headings."""
        if grid.keyed:
            return header
        at, headings, numbers = header.at, header.headings, header.shape.numbers
        is_adjacent = at > 0 and grid.rows[at - 1].number + 1 == grid.rows[at].number
        above = units_above(grid.rows[at - 1], len(headings)) if is_adjacent else {}
        # The lower of two rows of headings may have the units of the columns that the upper one names.
        lower = enumerate(heading_texts(grid.rows[at].cells))
        own = {column: text for column, text in lower if is_unit(text) and text not in header.headings[column]}
        headings, given = with_units(headings, above | own, numbers), {*above, *own}
        named = {column for column, heading in enumerate(headings) if heading} - numbers.keys()
        if header.names is not None:
            named &= {header.names}
        if at + 1 < len(grid.rows) and is_row_of_units(below := grid.rows[at + 1], numbers, named):
            at, headings = at + 1, with_units(headings, filled_cells(below), numbers)
            given |= filled_cells(below).keys()
        titles = (" ".join(heading_texts(row.cells)) for row in grid.rows[: header.at])
        if unit := next(filter(None, map(unit_in_title, titles)), ""):
            # A column's own currency comes before the title's, but says nothing against "in thousands".
            given.update(column for column in numbers if is_unit(headings[column].split()[-1]))
            money = [column for column in numbers if numbers[column].money and (is_scale(unit) or column not in given)]
            headings = with_units(headings, dict.fromkeys(money, unit), numbers)
        return self._header(grid, header.kind, at, list(headings))

    def _meaning(self, grid: Grid, kind: str, heading: str) -> str:
        """Return a key for what a heading stands for in this table, or "" if it stands for nothing."""
        meant = self._options.column(grid.label, heading).field
        if meant in (IGNORED, RECORD_NAME):
            return meant if meant == RECORD_NAME else f"{IGNORED} {folded(heading)}"
        if predicate := self._schema.field(kind, meant or heading):
            return predicate.key
        return RECORD_NAME if self._schema.name_rank(kind, heading) else ""

    def _header(self, grid: Grid, kind: str, at: int, headings: list[str]) -> TableHeader:
        fields, ranks, ignored = {}, {}, set()
        corrected = bool(self._options.table(grid.label).columns)
        for column, heading in enumerate(headings):
            meant = self._options.column(grid.label, heading).field if corrected else ""
            if meant == IGNORED:
                ignored.add(column)
            elif meant == RECORD_NAME:
                ranks[column] = len(headings) + 10  # The user's choice outranks any heading.
            elif heading:
                if predicate := self._schema.field(kind, meant or heading):
                    fields[column] = predicate
                if not meant and (rank := self._schema.name_rank(kind, heading)):
                    ranks[column] = rank
        names = max(ranks, key=ranks.__getitem__, default=None)
        return TableHeader(kind, at, headings, fields, names, frozenset(ignored), partial(self._meaning, grid, kind))

    def _checked(self, grid: Grid, header: TableHeader) -> TableHeader:
        """Return the header. Raise InputError if a correction names no field, or two columns hold the same."""
        first: dict[tuple[bool, str], int] = {}  # by whether it names the records, and what it holds
        for column, heading in enumerate(header.headings):
            meant = self._options.column(grid.label, heading).field
            if meant not in ("", IGNORED, RECORD_NAME) and column not in header.fields:
                raise InputError(
                    f"The corrections for {grid.label} read {shown(heading)} as {shown(meant)}, which is no field of "
                    f"{with_article(header.kind)}."
                )
            names = header.names is not None and heading.casefold() == header.headings[header.names].casefold()
            if column in header.fields:
                holds = column_name(header.fields[column])
            elif names:
                holds = header.kind
            else:
                continue
            if holds and first.setdefault((names, holds), column) != column:
                raise InputError(
                    f"{grid.label}: columns {first[names, holds] + 1} and {column + 1} both hold “{holds}”. "
                    "Remove or rename one of them."
                )
        return header

    def mismatches(self, grid: Grid, header: TableHeader) -> Iterator[DataProblem]:
        """Yield a warning for each column that matches nothing, and for the fields that have no column."""
        missing = [column_name(it) for it in self._schema.fields[header.kind] if it not in header.fields.values()]
        for heading in header.unmatched:
            message = f"It matches no field of {with_article(header.kind)}, and is ignored."
            yield DataProblem(
                "warning", message + did_you_mean(closest(heading[:100], missing)), grid.label, 0, heading[:100]
            )
        if missing and header.headings:
            names, these = listed([f"“{name}”" for name in missing]), "it is" if len(missing) == 1 else "they are"
            yield DataProblem(
                "warning", f"There is no column for {names}, so {these} unknown in every row.", grid.label
            )
        if header.unmatched and header.names is None:
            message = f"No column is headed “{header.kind}” or “id”, so the records are named by row."
            yield DataProblem("warning", message, grid.label)
