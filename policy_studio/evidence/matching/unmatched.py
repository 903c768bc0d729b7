"""What follows from a column or a table that was given but not read.

It may hold an input under another name, so no presumption may settle an input that seems to be missing.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from policy_studio.evidence.matching.tables import TableMatcher
from policy_studio.evidence.model import DataProblem
from policy_studio.evidence.names import shown
from policy_studio.evidence.options import CORRECTIONS_SUFFIX
from policy_studio.evidence.record_builder import RecordBuilder
from policy_studio.evidence.schema import Schema, column_name
from policy_studio.evidence.tables.kinds import KindTable
from policy_studio.language.inflection import plural
from policy_studio.language.prose import listed
from policy_studio.logic.rules import Predicate

_WHERE: Final = f"under Cases → Columns or in the policy's {CORRECTIONS_SUFFIX} file"


def withhold_for_columns(table: KindTable, schema: Schema) -> None:
    """Keep presumptions off the fields that have no column, if the table has a column that matches nothing."""
    header = table.header
    missing = [field for field in schema.fields[table.kind] if field not in header.fields.values()]
    withheld = [field for field in missing if field.key in schema.under_presumptions]
    unheaded = [column for column in table.unheaded if column not in header.ignored]
    if not withheld or not (header.unmatched or unheaded):
        return
    table.withheld = frozenset(field.key for field in withheld)
    columns = listed([*map(shown, header.unmatched), *(f"column {column + 1}" for column in unheaded)], "or", most=10)
    remedy = f"Match or ignore each such column, {_WHERE}." if header.unmatched else ""
    remedy += " Give each column a heading, or remove it." if unheaded else ""
    message = f"{_not_presumed(withheld)}, since {columns} may hold it under another name. {remedy.strip()}"
    table.problems.append(DataProblem("warning", message, table.grid.label))


def withhold_for_tables(matcher: TableMatcher, schema: Schema, builder: RecordBuilder) -> Iterator[DataProblem]:
    """Keep presumptions off the kinds and relations that have no table, if some table fits nothing.

    Yield the warnings.
    """
    kinds, relations = {header.kind for _, header in matcher.kinds}, [it for _, it in matcher.relations]
    missing = [field for kind in schema.kinds if kind not in kinds for field in schema.fields[kind]]
    missing += [relation for relation in schema.relations if relation not in relations]
    withheld = [predicate for predicate in missing if predicate.key in schema.under_presumptions]
    if not withheld:
        return
    for label in matcher.unfitting:
        builder.unreadable_everywhere.update(predicate.key for predicate in withheld)
        message = f"{_not_presumed(withheld)}, since this table may hold it. Say what it holds, or ignore it, {_WHERE}."
        yield DataProblem("warning", message, label)


def leave_open(label: str, name: str, schema: Schema, builder: RecordBuilder) -> Iterator[DataProblem]:
    """Keep a kind or relation from being complete if something unread is named after it, as `claims March` is.

    Yield the warnings.
    """
    for holding in schema.named_with_period(name):
        if holding.sort == "kind":
            builder.incomplete_kinds.add(holding.key)
            yield DataProblem("warning", f"By its name, there may be other {plural(holding.key)} in it.", label)
        elif holding.sort == "relation":
            builder.unreadable_everywhere.add(holding.key)
            yield DataProblem("warning", f"By its name, there may be other pairs for “{holding.key}” in it.", label)


def _not_presumed(predicates: list[Predicate]) -> str:
    return "Nothing is presumed that turns on " + listed([f"“{column_name(it)}”" for it in predicates], "or", most=10)
