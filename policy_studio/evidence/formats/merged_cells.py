"""The cells that lie under a merged one, in Excel's two formats."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat

from policy_studio.evidence.formats.addresses import Area
from policy_studio.evidence.grids import MERGED, Budget, Row, is_filled
from policy_studio.evidence.rows import RowBlock, Rows


def mark_merged(rows: Rows, ranges: Iterable[Area], budget: Budget) -> Rows:
    """Return the rows with MERGED in each cell that lies under a merged one, since such a cell is not a blank."""
    starting = defaultdict(list)
    for top, *rest in ranges:
        starting[top].append(rest)
    reaching: list[list[int]] = []  # the ranges that cover the row in hand, and whose first cell is filled

    def marked(row: Row) -> Row:
        reaching[:] = [merged for merged in reaching if merged[0] >= row.number]
        own = [it for it in starting.get(row.number, ()) if any(map(is_filled, row.cells[it[1] : it[1] + 1]))]
        cells = list(row.cells)
        for first, (_, left, right) in [*zip(repeat(False), reaching), *zip(repeat(True), own)]:
            budget.spend(1, right + 1)
            cells += [""] * (right + 1 - len(cells))
            cells[left + first : right + 1] = [MERGED] * (right + 1 - left - first)
        reaching.extend(own)
        return row._replace(cells=cells)

    def touches(block: RowBlock) -> bool:
        return bool(reaching) or not starting.keys().isdisjoint(block.numbers)

    return rows.changed(touches, lambda block: map(marked, block.rows()))
