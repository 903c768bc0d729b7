"""Define the parts of a report, as plain data. No text in them is markup."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

ABSENT: Final = "–"


@dataclass(frozen=True, slots=True)
class SectionHeading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str


@dataclass(frozen=True, slots=True)
class ResultTable:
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
    """A chart of proportions, from 0 to 1. A series leaves out the places where it has no figure."""

    title: str
    axis: str
    series: Mapping[str, Mapping[Any, float]]  # Numbered places give lines, and named ones give bars.


@dataclass(frozen=True, slots=True)
class Charts:
    """A row of charts, side by side."""

    charts: Sequence[Chart]


Block: TypeAlias = SectionHeading | Paragraph | ResultTable | Charts


def figure(proportion: float | None, places: int = 3) -> str:
    """Return a proportion as text, with enough places that only an exact 0 or 1 is shown as that."""
    if proportion is None:
        return ABSENT
    text = f"{proportion:.{places}f}"
    return figure(proportion, places + 1) if float(text) in (0, 1) and float(text) != proportion else text
