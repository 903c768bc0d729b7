"""What the facts state of a predicate about one record, for every row of its table."""

from __future__ import annotations

from policy_studio.logic.field_columns import Decimals, in_memory
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.relational.vectors import Ratios, Vector, compacted
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.truth import FALSE, TRUE


def stated_vector(judge: Judge, table: RecordTable, key: str) -> Vector:
    """Return what the table's column and the predicate's declaration say of each row that is not exceptional."""
    cells, optional = table.fields.get(key) or ([None] * len(table), False)
    cells = in_memory(cells)
    if judge.plan.predicates[key].type is None:
        return bytes(map({True: TRUE, False: FALSE, None: 0}.__getitem__, cells))  # type: ignore[arg-type]
    missing = None if optional else judge.not_given(key, unreadable=key in table.unreadable)
    if isinstance(cells, Decimals):
        return Ratios.of(cells, missing)
    return compacted(cells if missing is None else [missing if cell is None else cell for cell in cells])


def stated_marks(judge: Judge, table: RecordTable, key: str) -> bytes:
    """Return, for each row, the bits that the column gives a statement, or whether it gives a value."""
    cells, optional = table.fields[key]
    if judge.plan.predicates[key].type is None:
        return bytes(stated_vector(judge, table, key))  # type: ignore[arg-type]
    return bytes([optional or cell is not None for cell in cells])


def exceptional_rows(facts: Facts, table: RecordTable, key: str) -> set[int]:
    """Return the rows of which the table's column, or its lack of one, does not say all."""
    names = [name for (name,) in facts.by_predicate[key]]
    is_unreadable = key in table.unreadable
    has_column = key in table.fields
    names += [name for name, it in table.apart.items() if has_column or is_unreadable != (key in it.unreadable)]
    return {table.rows[name] for name in names if name in table}  # type: ignore[index]
