"""A table of the pairs for which a predicate holds. The pairs that it leaves out are false."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Final

from policy_studio.evidence import limits
from policy_studio.evidence.cells.column_reader import ColumnReader
from policy_studio.evidence.cells.references import read_name
from policy_studio.evidence.grids import Cell, Fault, Grid, filled_cells, is_filled
from policy_studio.evidence.layout.body import likeness, read_body
from policy_studio.evidence.layout.heading_rows import heading_texts
from policy_studio.evidence.layout.shape import TableShape
from policy_studio.evidence.model import ColumnAccount, DataProblem, TableAccount
from policy_studio.evidence.names import folded, shown
from policy_studio.evidence.options import IGNORED, RECORD_NAME
from policy_studio.evidence.record_builder import RecordBuilder
from policy_studio.evidence.schema import names_argument_kind, phrase
from policy_studio.evidence.tables.body_columns import UNSPLIT, TableColumns
from policy_studio.language.inflection import base_form, with_article
from policy_studio.language.prose import listed
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Evidence, Fact, Source
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import DATE, Type

_SAMPLE_ROWS: Final = 1_000


def named_header(grid: Grid, predicate: Predicate) -> int | None:
    """Return the index of the row whose headings name the kinds of the relation's arguments, or None."""
    for at, row in enumerate(grid.possible_heading_rows()):
        headings = heading_texts(row.cells)
        if sum(map(bool, headings)) > 1 and all(
            any(names_argument_kind(h, kind) for h in headings) for kind in predicate.argument_kinds
        ):
            return at
    return None


class RelationTable:
    """A table with one column for each argument of a predicate."""

    def __init__(self, grid: Grid, predicate: Predicate, reader: ColumnReader) -> None:
        self._grid = grid
        self._predicate = predicate
        self._reader = reader
        self.problems: list[DataProblem] = []
        self._guessed_headings: list[str] = []  # the cells of a first row that may have been a pair

    def read(self, builder: RecordBuilder) -> TableAccount:
        """Add the pairs to the builder, and return the table's account."""
        grid, predicate = self._grid, self._predicate
        builder.complete_relations.add(predicate.key)
        if grid.keyed and not grid.rows:
            return TableAccount(grid.label, predicate.key, 0, 0)
        at, headings, order = self._layout()
        body = read_body(grid, at, TableShape(headings, set(order)))
        rows = body.rows.without(set(body.in_doubt))
        columns = TableColumns(self._reader, grid, rows, lambda _: ())
        types = [DATE if kind == DATE_KIND else Type("record", kind) for kind in predicate.argument_kinds]
        read = (columns.read(column, headings[column], wanted) for column, wanted in zip(order, types, strict=True))
        values: list[list[Any]] = [[faults.get(at, it) for at, it in enumerate(found)] for found, faults in read]
        self.problems += [*body.problems, *columns.problems]
        if body.is_cut:
            builder.unreadable_everywhere.add(predicate.key)
        accepted = 0
        for number, arguments in zip(columns.numbers, zip(*values, strict=True), strict=True):
            if None in arguments:
                message = "It is blank, so the pair is not known. Fill it in, or remove the row."
                self.problems.append(
                    DataProblem("error", message, grid.label, number, headings[order[arguments.index(None)]])
                )
            if not any(argument is None or isinstance(argument, Fault) for argument in arguments):
                self._add(builder, Fact(predicate.key, arguments, True, Source(grid.label, "row", number)))
                accepted += 1
            elif isinstance(arguments[0], str):
                builder.record(predicate.argument_kinds[0], arguments[0]).unreadable |= {predicate.key}
            else:
                builder.unreadable_everywhere.add(predicate.key)
        unsplit = {row.number: f"{UNSPLIT.format(row.fault)} So there may be other pairs." for row in body.broken}
        for number, message in (unsplit | body.in_doubt).items():
            builder.unreadable_everywhere.add(predicate.key)
            self.problems.append(DataProblem("error", message, grid.label, number))
        accounts = (
            ColumnAccount(headings[column], kind, columns.spellings[column])
            for column, kind in zip(order, predicate.argument_kinds, strict=True)
        )
        return TableAccount(
            grid.label, predicate.key, accepted, len(body.rows) + len(body.broken) - accepted, tuple(accounts)
        )

    def require_headings(self, evidence: Evidence) -> None:
        """Raise InputError if a supposed heading turns out to be the name of a record that other data refers to."""
        for name in self._guessed_headings:
            for kind in self._predicate.argument_kinds:
                if name in evidence.records.get(kind, ()):
                    raise InputError(
                        f"{self._grid.label} seems to have no row of headings, since {shown(name)} is "
                        f"{with_article(kind)}. Add one above the pairs."
                    )

    def _add(self, builder: RecordBuilder, fact: Fact) -> None:
        (subject_kind, subject), *others = zip(self._predicate.argument_kinds, fact.arguments, strict=True)
        builder.record(subject_kind, str(subject)).facts.append(fact)
        for kind, name in others:
            if isinstance(name, str):
                builder.record(kind, name)

    def _layout(self) -> tuple[int, list[str], list[int]]:
        """Return the index of the headings (-1 without any), the headings, and the column of each argument."""
        grid, kinds = self._grid, self._predicate.argument_kinds
        at = named_header(grid, self._predicate)
        certain = at is not None or grid.keyed
        if at is None:
            at = self._first_full_row()
        cells = grid.rows[at].cells if at is not None else ()
        headings = heading_texts(cells)
        meant = [self._reader.options.column(grid.label, heading).field for heading in headings]
        order = [column for column, cell in enumerate(cells) if is_filled(cell) and meant[column] != IGNORED]
        if at is None or len(order) != len(kinds):
            raise InputError(
                f"{grid.label} should list where “{self._predicate.key}”, in {len(kinds)} columns: "
                f"{listed([f'“{kind}”' for kind in kinds])}. It has {len(order) or 'fewer'}. Keep only the rows for "
                f"which that holds, and remove any other column or mark it {IGNORED} in the column corrections."
            )
        if not certain and self._is_data(at, order):
            if at > 0:
                raise InputError(f"{grid.label} has no row of headings. Add one above row {grid.rows[at].number}.")
            return -1, [""] * len(cells), order
        if not certain:
            self._warn_of_guessed_headings(at, order)
        return at, headings, self._ordered(order, headings, meant)

    def _first_full_row(self) -> int | None:
        """Return the index of the first row that could be the headings or a pair, or None.

        Details of the export have two cells as well, but a colon in the first or a blank row below them.
        """
        rows, width = self._grid.rows[: limits.TITLE_ROWS + 2], len(self._predicate.argument_kinds)
        full = []
        for at, row in enumerate(rows):
            cells = list(filled_cells(row).values())
            if len(cells) >= width and not str(cells[0]).rstrip().endswith(":"):
                full.append(at)
        after_gap = next((at for at in full[1:] if rows[at].number > rows[at - 1].number + 1), None)
        if after_gap is None or self._grid.keyed:
            return full[0] if full else None
        order = list(filled_cells(rows[after_gap]))
        return full[0] if any(self._is_data(at, order) for at in full if at <= after_gap) else after_gap

    def _is_data(self, at: int, order: Sequence[int]) -> bool:
        """Return True if the row looks like a pair. If it were taken for headings, that pair would be false."""
        first, *rest = self._names(at, order)
        below = {likeness(name) for row in rest for name in row}
        return any(name and (self._is_listed(name) or likeness(name) in below) for name in first)

    def _names(self, at: int, order: Sequence[int]) -> list[list[str]]:
        return [[_name(row.cells, column) for column in order] for row in self._grid.rows[at : at + _SAMPLE_ROWS]]

    def _is_listed(self, name: str) -> bool:
        kinds = (self._reader.names[kind] for kind in self._predicate.argument_kinds if kind != DATE_KIND)
        return any(name in kind.names or kind.mistaken_for(name) for kind in kinds)

    def _warn_of_guessed_headings(self, at: int, order: Sequence[int]) -> None:
        """Warn that the first row was taken for headings, unless that is certain.

        Where every name below is a listed one, a row of other words can only be headings.
        """
        first, *rest = self._names(at, order)
        if not rest or not all(self._is_listed(name) for row in rest for name in row):
            self._guessed_headings = first
            message = f"{listed([*map(shown, first)])} are taken as headings. If they are a pair, add headings above."
            self.problems.append(DataProblem("warning", message, self._grid.label, self._grid.rows[at].number))

    def _ordered(self, order: list[int], headings: Sequence[str], meant: Sequence[str]) -> list[int]:
        """Return the column of each argument.

        Columns follow the predicate's order, unless their headings or a correction say otherwise.
        """
        kinds = self._predicate.argument_kinds
        if subject := [column for column in order if meant[column] == RECORD_NAME][:1]:
            return subject + [column for column in order if column not in subject]
        if len(kinds) == 2 and kinds[0] != kinds[1]:
            swapped = names_argument_kind(headings[order[0]], kinds[1]) or names_argument_kind(
                headings[order[1]], kinds[0]
            )
            return order[::-1] if swapped else order
        if len(set(kinds)) == len(kinds):
            by_name = [[column for column in order if names_argument_kind(headings[column], kind)] for kind in kinds]
            return [found[0] for found in by_name] if all(by_name) else order
        if (
            len(kinds) == 2
            and _names_second(headings[order[0]], kinds[0])
            and not _names_second(headings[order[1]], kinds[0])
        ):
            return order[::-1]
        self._refuse_reversed(order, headings)
        return order

    def _refuse_reversed(self, order: Sequence[int], headings: Sequence[str]) -> None:
        """Raise InputError where the headings put the subject second, as `employee,manager` does for "manages"."""
        stem = re.escape(base_form(phrase(self._predicate).split()[0]).removesuffix("e"))
        first, second = folded(headings[order[0]]), folded(headings[order[1]])
        doer = re.compile(rf"{stem}.?(er|or|edby)s?(id|name)?")
        doer_is_second = doer.fullmatch(second) and not doer.fullmatch(first)
        object_is_first = re.match(rf"{stem}.?(ed|ee)(?!.*by)", first)
        if doer_is_second or object_is_first:
            raise InputError(
                f"In {self._grid.label} the first column is the one who {phrase(self._predicate)}, but the "
                f"headings {shown(headings[order[0]])} and {shown(headings[order[1]])} say otherwise. "
                "Swap the columns, or rename them."
            )


def _names_second(heading: str, kind: str) -> bool:
    """Return True for a heading such as `other employee` or `employee 2`."""
    noun = re.escape(folded(kind))
    return bool(re.fullmatch(rf"(the)?((an)?other|second)({noun}(s|id|name)?)?|{noun}[2b]", folded(heading)))


def _name(cells: Sequence[Cell], column: int) -> str:
    name = read_name(cells[column]) if column < len(cells) else ""
    return name if isinstance(name, str) else ""
