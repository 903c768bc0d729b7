"""Which decimal marks a table's cells show, for the cells that do not show their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from policy_studio.evidence.cells.numbers import decimal_mark, looks_like_number
from policy_studio.evidence.cells.spelling import TableMarks
from policy_studio.evidence.rows import Rows
from policy_studio.logic.values import Type


class DecimalMarks:
    """Counts the decimal marks of a table's columns, each only when asked, since most tables leave no doubt."""

    def __init__(self, rows: Rows, declared: Mapping[int, Type | None], names: int | None) -> None:
        """Prepare to count.

        `declared` gives the type of each column that holds a field, and `names` is the column of ids.
        """
        self._rows = rows
        self._numbers = {column for column, held in declared.items() if held and held.base == "number"}
        width = max((block.width for block in rows.blocks), default=0)
        self._unread = set(range(width)) - declared.keys() - {names}
        self._counts: dict[int, Counter[str]] = {}

    def around(self, column: int) -> TableMarks:
        """Return what the table shows of how this column's numbers are meant."""
        others = frozenset(mark for other in self._numbers - {column} for mark in self._count(other))
        unread = frozenset(mark for other in self._unread - {column} for mark in self._count(other))
        counts = self._count(column)
        commonest = {mark for mark, count in counts.items() if count == max(counts.values())}
        usual = commonest if len(commonest) == 1 else others
        return TableMarks(min(usual) if len(usual) == 1 else "", others, unread)

    def _count(self, column: int) -> Counter[str]:
        """Count the cells that can be read with one mark only. A column that is mostly words has none."""
        if column not in self._counts:
            marks, numbers, words = Counter[str](), 0, 0
            for block in self._rows.blocks:
                for cell, times in Counter(block.cells(column)).items():
                    if isinstance(cell, str) and looks_like_number(cell):
                        numbers += times
                        marks[decimal_mark(cell)] += times
                    elif isinstance(cell, str) and cell.strip():
                        words += times
            del marks[""]
            self._counts[column] = Counter() if column in self._unread and words > numbers else marks
        return self._counts[column]
