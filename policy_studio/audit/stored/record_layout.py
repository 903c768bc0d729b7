"""Laying out a run's records: which predicates are fields, and which kinds are cut into lines."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from policy_studio.checker.kernel import model, terms
from policy_studio.checker.kernel.reader import Reader
from policy_studio.checker.receipts.entries import NO_FACT
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST, Fact, Record
from policy_studio.logic.tables import RecordTable


class KindLayout(NamedTuple):
    """What the entries of one kind's records share."""

    fields: tuple[str, ...]  # These predicates have a cell each.
    further: tuple[str | None, ...]  # More may be said of these. None stands for any that the run may not name.
    is_cut: bool


def layouts_of(tables: Mapping[str, RecordTable], policy: Json, queries: Iterable[Json]) -> dict[str, KindLayout]:
    """Return the layout of each kind of record in a run that answers these queries."""
    reader = Reader(policy)
    # Only the policy's words go in the run, which is never erased and which every receipt discloses. So do those that a
    # question asks of everyone, since they tell nothing of any one record.
    public = {predicate.name: predicate for predicate in reader.rulebook.predicates}
    cited = {binder.kind for rule in reader.rulebook.rules for binder in rule.existentials}
    for rule in reader.rulebook.rules:
        for term in (rule.condition, rule.outcome):
            cited.update(() if isinstance(term, bool) else _kinds_cited(term, (terms.Variable,)))
    for written in queries:
        reader.admit(written.get("wordings", {}))
        term = _term_of(reader.query(written))
        cited.update(
            _kinds_cited(term, (terms.Variable, terms.Constant))
        )  # The records that it names are its subjects.
        for read in terms.subterms(term):
            if isinstance(read, terms.Holds) and any(isinstance(each, terms.Variable) for each in read.arguments):
                public[read.predicate.name] = read.predicate
    is_plain = reader.rulebook.is_plain
    return {
        kind: _layout(table, public, is_cut=kind != DAY_LIST and (is_plain or kind in cited), is_plain=is_plain)
        for kind, table in tables.items()
    }


def _term_of(query: model.Query) -> terms.Term:
    if isinstance(query, model.Which):
        return terms.Some(query.variable, query.condition)
    return query.condition if isinstance(query, model.Whether) else query.expression


def _kinds_cited(term: terms.Term, subjects: tuple[type, ...]) -> Iterator[str]:
    """Yield the kinds that the term ranges over, and those of its arguments that are not of these types of term."""
    for each in terms.subterms(term):
        if isinstance(each, terms.Some):
            yield each.variable.kind
        elif isinstance(each, terms.Aggregate):
            yield each.member.kind
        elif isinstance(each, terms.Read | terms.Holds | terms.Given):
            places = zip(each.predicate.argument_kinds, each.arguments, strict=True)
            yield from (kind for kind, argument in places if not isinstance(argument, subjects))


def _layout(table: RecordTable, public: Mapping[str, terms.Predicate], *, is_cut: bool, is_plain: bool) -> KindLayout:
    fields = dict.fromkeys(table.fields)
    further = dict.fromkeys(sorted(table.complete | table.unreadable))
    if is_cut:
        # All that data can give has a line even if no record has it, or the run would tell that some record does.
        for name, predicate in public.items():
            if predicate.argument_kinds[:1] == (table.kind,) and (is_plain or predicate.is_input):
                (fields if len(predicate.argument_kinds) == 1 else further)[name] = None
    for record in table.apart.values():
        cells, others = cells_and_others(record, public)
        fields.update(dict.fromkeys(cells))
        further.update(
            dict.fromkeys([*(fact.predicate for fact in others), *sorted(record.complete | record.unreadable)])
        )
    named = [name for name in further if name in public]
    has_private = len(named) < len(further) or (is_cut and is_plain)
    return KindLayout(tuple(fields), (*named, None) if has_private else tuple(named), is_cut)


def cells_and_others(record: Record, fields: Container[str]) -> tuple[dict[str, Fact], list[Fact]]:
    """Return the record's facts that a bare cell of one of these fields can state, by predicate, and the others."""
    cells: dict[str, Fact] = {}
    others = []
    for fact in record.facts:
        is_bare = fact.arguments == (record.name,) and fact.source == record.source and fact.outcome != NO_FACT
        if is_bare and fact.predicate in fields and fact.predicate not in cells:
            cells[fact.predicate] = fact
        else:
            others.append(fact)
    return cells, others
