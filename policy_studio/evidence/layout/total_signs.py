"""The signs of a total that one row shows by itself: its label, its blanks and what the workbook says of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from policy_studio.evidence.grids import Cell, MarkedTotal, Row
from policy_studio.evidence.layout.shape import Profile, is_blank, is_number
from policy_studio.evidence.layout.total_labels import Label, read_label
from policy_studio.evidence.names import shown

_MOST_WORDS: Final = 3  # cells with words in a total without a label, such as its region and month


@dataclass(frozen=True, slots=True)
class Candidate:
    """A row that differs from the records in some way."""

    row: Row
    label: Label | None
    title: str  # the cell by which a message names it
    words: Mapping[int, Cell]  # its cells that are neither numbers nor its label
    has_figures: bool
    lacks: frozenset[int]  # the columns without numbers that records fill, and it does not
    out_of_place: bool  # it has words where records have a code, a date or a number
    has_id: bool  # one of the usual form
    lacks_id: bool
    mark: MarkedTotal | None

    @property
    def is_labelled(self) -> bool:
        return self.label is not None and self.label.sort != "hint"

    @property
    def is_unlike_records(self) -> bool:
        return bool(self.lacks) or self.out_of_place


def as_candidate(row: Row, profile: Profile, mark: MarkedTotal | None) -> Candidate | None:
    """Return None for a row in which nothing speaks for a total."""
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
    candidate = Candidate(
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
    """In a column of words, a total may have a count."""
    if column in profile.texts:
        return column not in profile.numeric and str(cell).strip().isdigit() and len(str(cell)) < 8
    return is_number(cell)
