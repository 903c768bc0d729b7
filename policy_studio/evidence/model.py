"""What reading the data gives: the evidence, and an account of every file and row."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from policy_studio.logic.records import Evidence


@dataclass(frozen=True, slots=True)
class DataProblem:
    severity: Literal["error", "warning"]  # an error refuses its row
    message: str
    file: str = ""
    row: int = 0
    column: str = ""
    records: tuple[tuple[str, str], ...] = ()  # those whose name or cells it quotes, by kind and name
    # "needs option": the message advises an option of the command line. "typed": it is about a fact that a user typed.
    kind: Literal["data", "needs option", "typed"] = "data"

    def __str__(self) -> str:
        parts = [self.file, f"row {self.row}" if self.row else "", f"column “{self.column}”" if self.column else ""]
        place = ", ".join(filter(None, parts))
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True, slots=True)
class DataFile:
    name: str
    sha256: str


@dataclass(frozen=True, slots=True)
class ColumnAccount:
    """How a column was read."""

    heading: str
    holds: str  # a field's noun or a predicate; or the options' RECORD_NAME or IGNORED
    spelling: str = ""  # what was settled for it: "day-first", "decimal comma"


@dataclass(frozen=True, slots=True)
class TableAccount:
    """Rows received = accepted + refused."""

    file: str
    holds: str  # a kind, or a relation's predicate
    accepted: int
    refused: int
    columns: tuple[ColumnAccount, ...] = ()
    has_ids: bool = True  # False if no column names the records, so that they are Claim1, Claim2, …

    @property
    def received(self) -> int:
        return self.accepted + self.refused


@dataclass(frozen=True, slots=True)
class Data:
    evidence: Evidence = field(default_factory=Evidence)
    files: tuple[DataFile, ...] = ()
    tables: tuple[TableAccount, ...] = ()
    problems: tuple[DataProblem, ...] = ()
    # The options that settled how columns were read, as plain JSON data, to be logged with the run.
    corrections: dict[str, object] = field(default_factory=dict)

    @property
    def refused_rows(self) -> int:
        return sum(table.refused for table in self.tables)
