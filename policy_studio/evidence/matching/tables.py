"""Finding what each table holds: by its name, by a correction, or by its columns."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final

from policy_studio.evidence.grids import Grid
from policy_studio.evidence.layout.headings import HeaderFinder, TableHeader
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.names import shown
from policy_studio.evidence.options import IGNORED, ReadingOptions
from policy_studio.evidence.schema import Holding, Schema, phrase
from policy_studio.evidence.sources import SourceFile
from policy_studio.evidence.tables.relations import named_header
from policy_studio.language.inflection import plural
from policy_studio.language.prose import listed
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Predicate

_SUMMARY: Final = re.compile(r"summar|total|pivot|overview|\bby\b|\bper\b", re.IGNORECASE)


class TableMatcher:
    """Sorts the grids of all files into tables of kinds, relations and lists of days."""

    def __init__(self, schema: Schema, options: ReadingOptions) -> None:
        self._schema = schema
        self._options = options
        self._finder = HeaderFinder(schema, options)
        self.kinds: list[tuple[Grid, TableHeader]] = []
        self.relations: list[tuple[Grid, Predicate]] = []
        self.day_lists: list[tuple[Grid, str]] = []
        self.problems: list[DataProblem] = []
        self.unfitting: dict[str, str] = {}  # by label, the name of each visible table that fits nothing
        self._unplaced: list[str] = []
        self._guessed: set[str] = set()

    def place(self, source: SourceFile) -> None:
        """Match each grid of a file. Raise InputError if the file is empty, or should fit the policy and does not."""
        grids = [grid for grid in source.grids if grid.rows or grid.keyed or self._schema.named(grid.sheet)]
        visible = [grid for grid in grids if not grid.hidden]
        placed = [self._place(grid, source.stem, alone=len(visible) == 1 and not grid.hidden) for grid in grids]
        if not grids:
            raise InputError(f"{source.file.name} is empty. A table without records still needs its row of headings.")
        if not any(placed) and (source.asked_for or self._schema.named(source.stem)):
            raise self._fits_nothing(source.file.name)

    def _place(self, grid: Grid, stem: str, alone: bool) -> bool:
        """Match one grid, and return False if it fits nothing.

        A file's name speaks for a sheet only if it has no other.
        """
        schema, corrected = self._schema, self._options.table(grid.label).holds
        if corrected == IGNORED:
            return True
        if corrected and not schema.named(corrected):
            raise InputError(f"The corrections say that {grid.label} holds {shown(corrected)}, which the policy lacks.")
        holdings = schema.named(corrected or grid.sheet)
        if not holdings and alone:
            holdings = schema.named(stem)
        if holdings:
            self._add(grid, holdings)
            return True
        likely = schema.mentioned(grid.sheet) or schema.mentioned(stem)
        if not grid.hidden and (header := self._finder.by_columns(grid, likely)):
            self._guessed.add(grid.label)
            self._add_kind(grid, header)
            return True
        cause = "The sheet is hidden" if grid.hidden else "Neither its name nor its columns fit the policy"
        self.problems.append(DataProblem("warning", f"{cause}, so it is ignored.", grid.label))
        self._unplaced.append(grid.label)
        if not grid.hidden and grid.rows:
            self.unfitting[grid.label] = stem if alone and not schema.mentioned(grid.sheet) else grid.sheet
        return False

    def _add(self, grid: Grid, holdings: list[Holding]) -> None:
        predicates = self._schema.book.predicates
        if len(holdings) > 1:
            fitting = [
                h for h in holdings if h.sort == "relation" and named_header(grid, predicates[h.key]) is not None
            ]
            if len(fitting) != 1:
                options = listed([f"“{holding.key}”" for holding in holdings], "or")
                raise InputError(f"{grid.label} may hold {options}. Name it after one of these in full.")
            holdings = fitting
        [holding] = holdings
        if holding.sort == "kind":
            self._add_kind(grid, self._finder.of_kind(grid, holding.key))
        elif holding.sort == "relation":
            self.relations.append((grid, predicates[holding.key]))
        else:
            self.day_lists.append((grid, holding.key))

    def _add_kind(self, grid: Grid, header: TableHeader) -> None:
        self.problems += self._finder.mismatches(grid, header)
        for other, other_header in self.kinds:
            # Rows without ids would count twice, and nothing would show it.
            copied = header.names is None and other_header.kind == header.kind and len(grid.rows) > header.at + 1
            if copied and other.rows == grid.rows:
                raise InputError(f"{grid.label} is a copy of {other.label}. Give only one of them.")
        self.kinds.append((grid, header))

    def finish(self, any_sentences: bool) -> None:
        """Check the tables against one another, once all are matched.

        Raise InputError if none of the data can be used.
        """
        if self._unplaced and not (any_sentences or self.kinds or self.relations or self.day_lists):
            raise self._fits_nothing(self._unplaced[0])
        named = {header.kind: grid.label for grid, header in self.kinds if grid.label not in self._guessed}
        for grid, header in self.kinds:
            if grid.label in self._guessed and header.names is None:
                self._refuse_summary(grid, header)
            if grid.label in self._guessed and header.kind in named:
                message = (
                    f"Its columns fit {plural(header.kind)}, so its rows are added to those of {named[header.kind]}."
                )
                self.problems.append(DataProblem("warning", message, grid.label))

    def _refuse_summary(self, grid: Grid, header: TableHeader) -> None:
        """Raise InputError if the table may be a summary of another.

        A summary has some of the columns of the table that it sums up, and no ids that would show the overlap.
        """
        name = grid.sheet or Path(grid.label).stem
        if self._schema.named_with_period(name):
            return
        fields = {predicate.key for predicate in header.fields.values()}
        for other, fuller in self.kinds:
            if other is grid or fuller.kind != header.kind or not fields <= {it.key for it in fuller.fields.values()}:
                continue
            if len(fuller.matched) > len(header.matched) or _SUMMARY.search(name):
                kinds = plural(header.kind)
                raise InputError(
                    f"{grid.label} may hold further {kinds}, or a summary of those in {other.label}. Name it "
                    f"“{kinds} 2” if they are further {kinds}. Otherwise ignore it, under Cases → Columns."
                )

    def _fits_nothing(self, label: str) -> InputError:
        schema = self._schema
        if not schema.kinds:
            return InputError(
                f"{label} is a table, but the policy declares no kind of record. Declare one, as in “A claim has an "
                "amount (money in USD).”, or give the facts as sentences in a .txt file."
            )
        names = [f"“{name}”" for name in (*map(plural, schema.kinds), *map(phrase, schema.relations))]
        return InputError(
            f"Neither the name nor the columns of {label} fit the policy. Name the file or sheet "
            f"{listed(names, 'or', 12)}, and head each column with a field's name."
        )
