"""Records to and from their entries. What records share is written once, in their run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat, zip_longest
from typing import Any, Final, TypeAlias

from policy_studio.audit.payloads import dumps
from policy_studio.checker.receipts.entries import NO_FACT, unpacked_record
from policy_studio.evidence.spill import Scratch
from policy_studio.logic.chunked import Stretch, Stretches
from policy_studio.logic.field_columns import Column, Decimals, plain_decimals, rows_marked
from policy_studio.logic.json_codec import (
    Json,
    Predicates,
    decode_record,
    decode_value,
    encode_outcome,
    encode_record,
)
from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import Predicate
from policy_studio.logic.tables import Field, RecordTable, as_table

Entry: TypeAlias = list[Any]

_PAGE_ROWS: Final = 10_000


class RecordPacker:
    """The inverse of the checker's `unpacked_record`."""

    def __init__(
        self, evidence: Evidence, predicates: Iterable[str], first_sources: Iterable[tuple[str, str]] = ()
    ) -> None:
        """A source that keeps its number from run to run lets the entries of its records be reused."""
        # Only the policy's own words go in the run, which is never erased and which every receipt discloses.
        self._public = set(predicates)
        self._scratch = Scratch()
        self._sources = {source: number for number, source in enumerate(first_sources)}
        self.tables = {kind: as_table(kind, records) for kind, records in evidence.records.items()}
        self._fields = {kind: {key: at for at, key in enumerate(table.fields)} for kind, table in self.tables.items()}

    @property
    def layout(self) -> Json:
        fields = {kind: list(places) for kind, places in self._fields.items()}
        return {"sources": [list(source) for source in self._sources], "fields": fields}

    def packed(self, table: RecordTable) -> Sequence[bytes]:
        """One for each row. Those of a large table wait in a temporary file, and are best read in order."""
        rows, parts = range(len(table)), []
        for start in rows[::_PAGE_ROWS]:
            page = self._packed_page(table.page(rows[start : start + _PAGE_ROWS]))
            parts.append(Stretch(len(page), self._scratch.keep(page, sum(map(len, page)))))
        return Stretches(parts)

    def _packed_page(self, page: RecordTable) -> list[bytes]:
        if page.complete or page.unreadable or not page.fields:
            return [self._packed_record(encode_record(record)) for record in page.values()]
        sources = {file: self._source(file, "row") for file in dict.fromkeys(page.files) if file}
        cells = zip(*map(_written, page.fields.values()), strict=True)
        rows = zip(repeat("record"), repeat(page.kind), page.names, map(sources.get, page.files), page.numbers, cells)
        payloads = list(map(dumps, rows))
        for name, record in page.apart.items():
            payloads[page.rows[name]] = self._packed_record(encode_record(record))
        return payloads

    def _source(self, file: str, unit: str) -> int:
        return self._sources.setdefault((file, unit), len(self._sources))

    def _packed_record(self, record: Json) -> bytes:
        extras = {key: value for key, value in record.items() if key not in ("kind", "name", "source", "facts")}
        kind, name, source, number = record["kind"], record["name"], None, None
        if "source" in record:
            file, unit, number = record["source"]
            source = self._source(file, unit)
        cells: dict[int, Any] = {}
        fields = self._fields[kind]
        for fact in record["facts"]:
            predicate, *arguments = fact["statement"]
            simple = len(fact) == 2 and arguments == [name] and predicate in self._public and fact["outcome"] != NO_FACT
            if simple and (field := fields.setdefault(predicate, len(fields))) not in cells:
                cells[field] = fact["outcome"]
            else:
                extras.setdefault("facts", []).append(fact)
        items = [cells.get(field, NO_FACT) for field in range(max(cells, default=-1) + 1)]
        return dumps(["record", kind, name, source, number, items, *([extras] if extras else [])])


def _written(field: Field) -> list[Any]:
    cells, blank = field.cells, None if field.optional else NO_FACT
    if not isinstance(cells, Decimals):
        # By identity, since text that differs in case is equal.
        distinct = dict(zip(map(id, cells), cells, strict=True))
        known = {key: blank if value is None else encode_outcome(value) for key, value in distinct.items()}
        return list(map(known.__getitem__, map(id, cells)))
    written: list[Any] = list(map(str, cells.counts)) if cells.scale == 1 else _decimal_texts(cells)
    for row in rows_marked(cells.blank):
        written[row] = blank
    return written


def _decimal_texts(column: Decimals) -> list[str]:
    scale, form = column.scale, f"%s%d.%0{len(str(column.scale)) - 1}d"
    return [(form % ("-" * (count < 0), *divmod(abs(count), scale))).rstrip("0").rstrip(".") for count in column.counts]


def unpacked_evidence(entries: Iterable[Entry], run: Json, predicates: Predicates) -> Evidence:
    by_kind: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_kind[entry[1]].append(entry)
    tables = {kind: _table(kind, by_kind.pop(kind, []), run, predicates) for kind in run["given"]}
    if by_kind:
        raise ValueError(f"no {min(by_kind)} was given")
    return Evidence(tables, frozenset(run["complete"]))


def _table(kind: str, entries: list[Entry], run: Json, predicates: Predicates) -> RecordTable:
    files = {at: file for at, (file, unit) in enumerate(run["sources"]) if unit == "row"}
    odd = {row for row, entry in enumerate(entries) if len(entry) > 6 or entry[3] not in files}
    fields = {}
    columns = zip_longest(*(entry[5] for entry in entries), fillvalue=NO_FACT) if len(odd) < len(entries) else ()
    for key, cells in zip(run["fields"][kind], columns, strict=False):
        if optional := None in cells:  # a column cannot hold both none and unknown
            odd.update(row for row, cell in enumerate(cells) if cell == NO_FACT)
        fields[key] = Field(_column(cells, predicates[key], optional=optional), optional)
    apart = {entries[row][2]: decode_record(unpacked_record(entries[row], run), predicates) for row in sorted(odd)}
    names, places = [entry[2] for entry in entries], [files.get(entry[3], "") for entry in entries]
    return RecordTable(kind, names, apart, fields, places, [entry[4] for entry in entries])


def _column(cells: Sequence[Any], predicate: Predicate, *, optional: bool) -> Column:
    numeric = predicate.type is not None and predicate.type.base == "number"
    if numeric and (plain := plain_decimals([cell or "" for cell in cells] if optional else cells)):
        return plain
    values = {cell: None if cell == NO_FACT else decode_value(cell, predicate.type) for cell in set(cells)}
    return list(map(values.__getitem__, cells))
