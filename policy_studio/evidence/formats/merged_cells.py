"""The cells that lie under a merged one, in Excel's two formats."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from policy_studio.evidence.formats.addresses import Area
from policy_studio.evidence.grids import MERGED, Budget, Row, is_filled
from policy_studio.evidence.rows import RowBlock, Rows, cell_at


def mark_merged(rows: Rows, ranges: Iterable[Area], budget: Budget) -> Rows:
    """Return the rows with MERGED in each cell that lies under a merged one, since such a cell is not a blank."""
    starting: dict[int, list[Area]] = defaultdict(list)
    for area in ranges:
        starting[area.top].append(area)
    reaching: list[Area] = []  # the ranges that cover the row in hand, and whose first cell is filled

    def marked(row: Row) -> Row:
        reaching[:] = [area for area in reaching if area.bottom >= row.number]
        own = [area for area in starting.get(row.number, ()) if is_filled(cell_at(row, area.left))]
        cells = list(row.cells)
        for area in (*reaching, *own):
            # The first cell of a range holds its value.
            start = area.left + 1 if area.top == row.number else area.left
            end = area.right + 1
            budget.spend(1, end)
            cells += [""] * (end - len(cells))
            cells[start:end] = [MERGED] * (end - start)
        reaching.extend(own)
        return row._replace(cells=cells)

    def touches(block: RowBlock) -> bool:
        return bool(reaching) or not starting.keys().isdisjoint(block.numbers)

    return rows.changed(touches, lambda block: map(marked, block.rows()))
