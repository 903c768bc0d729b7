"""What reading the data gives: the evidence, and an account of every file and row."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Evidence


class OptionNeeded(InputError):
    """A file cannot be read until the user gives a reading option, which the message names."""


@dataclass(frozen=True, slots=True)
class DataProblem:
    """A message about the data, with the file, row and column that it is about."""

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
    """A file that was read, by its label and the hash of its bytes."""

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
    """How a table was read. Its rows received are those accepted plus those refused."""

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
    """All that was read for a run: the evidence, and an account of where it came from."""

    evidence: Evidence = field(default_factory=Evidence)
    files: tuple[DataFile, ...] = ()
    tables: tuple[TableAccount, ...] = ()
    problems: tuple[DataProblem, ...] = ()
    # The options that settled how columns were read, as plain JSON data, to be logged with the run.
    corrections: dict[str, object] = field(default_factory=dict)

    @property
    def refused_rows(self) -> int:
        return sum(table.refused for table in self.tables)
