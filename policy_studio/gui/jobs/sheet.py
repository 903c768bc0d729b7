"""Records with their fields and outcomes, held by column so that 100,000 rows cross between processes quickly."""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

Records: TypeAlias = tuple[tuple[str, str], ...]  # each by kind and name


@dataclass(frozen=True, slots=True)
class SheetColumn:
    """One column of a sheet. Each different cell is held once, and a row holds only its code."""

    heading: str
    texts: tuple[str, ...] = ()  # each different cell once, in the order that sorts them
    statuses: tuple[str, ...] = ()  # of each text: one of `cell_status`, or a kind of answer
    codes: array[int] = field(default_factory=lambda: array("I"))  # by row, the index of its text
    counts: Mapping[str, int] = field(default_factory=dict)  # of the rows, by status
    numeric: bool = False
    outcome: int | None = None  # its position among the policy's outcomes
    before: Mapping[int, str] = field(default_factory=dict)  # by row, an outcome that typed facts have changed
    remarks: Mapping[int, str] = field(default_factory=dict)  # by row, how an override bears on an outcome
    predicate: str = ""  # of a field
    others: tuple[str, ...] = ()  # the names that its statement has besides the record's
    choices: tuple[str, ...] = ()

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def status(self, row: int) -> str:
        return self.statuses[self.codes[row]]


@dataclass(frozen=True, slots=True)
class CaseSheet:
    """The rows about one kind of record, or one tuple of kinds."""

    title: str
    kinds: tuple[str, ...]
    size: int
    names: tuple[SheetColumn, ...]  # one for each kind
    outcomes: tuple[SheetColumn, ...]
    fields: tuple[SheetColumn, ...]
    overrides: tuple[SheetColumn, ...] = ()  # one for each outcome of which a person has overridden a case

    @property
    def columns(self) -> tuple[SheetColumn, ...]:
        return *self.names, *self.outcomes, *self.overrides, *self.fields

    def records(self, row: int) -> Records:
        """Return the kind and name of each record that a row is about."""
        return tuple((kind, names.text(row)) for kind, names in zip(self.kinds, self.names, strict=True))


class CaseSheets(NamedTuple):
    """All the sheets of a trial."""

    sheets: tuple[CaseSheet, ...]
    refused_rows: int
    as_of: str  # the moment that they were decided for, if that matters


NO_SHEET: Final = CaseSheet("", (), 0, (), (), ())
