"""Which rows of a table a policy's `Refuse the row` sentences refuse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Final

from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import RowRefusal, Rulebook
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan

_ROWS_AT_ONCE: Final = 50_000


def refused_rows(book: Rulebook, table: RecordTable) -> Iterator[tuple[int, RowRefusal]]:
    """Yield each row with each sentence whose conditions hold of it. No two of the rows may have one name."""
    refusals = [refusal for refusal in book.refusals if refusal.variable.kind == table.kind]
    # A row is judged as it was read, so no rule, presumption or fact of the policy has a say.
    plan = Plan(replace(book, rules=(), facts=()))
    for start in range(0, len(table) if refusals else 0, _ROWS_AT_ONCE):
        rows = range(start, min(start + _ROWS_AT_ONCE, len(table)))
        part = table.partition(rows)
        session = Session(plan, Evidence({table.kind: part}), None, in_bulk=True)
        for refusal in refusals:
            truths = session.evaluated(refusal.condition, [refusal.variable], list(zip(part.names)))
            yield from ((row, refusal) for row in compress(rows, (truth is True for truth in truths)))
