"""The parts of a report, as plain data. No text in them is markup."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

ABSENT: Final = "–"


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def lines(self) -> Iterator[str]:
        widths = [max(map(len, column)) for column in zip(self.columns, *self.rows, strict=True)]
        yield self.title
        for first, *rest in (self.columns, *self.rows):
            cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
            yield "  ".join(["", first.ljust(widths[0]), *cells])


@dataclass(frozen=True, slots=True)
class Chart:
    """Shares, from 0 to 1. A series leaves out the places where it has no figure."""

    title: str
    axis: str
    series: Mapping[str, Mapping[Any, float]]  # numbered places give lines, named ones bars


@dataclass(frozen=True, slots=True)
class Charts:
    """Side by side."""

    charts: Sequence[Chart]


Block: TypeAlias = Heading | Paragraph | Table | Charts


def figure(share: float | None, places: int = 3) -> str:
    """Only a share that is exactly 0 or 1 is shown as that."""
    if share is None:
        return ABSENT
    text = f"{share:.{places}f}"
    return figure(share, places + 1) if float(text) in (0, 1) and float(text) != share else text
