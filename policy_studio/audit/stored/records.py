"""Records to and from their entries. What records share is written once, in their run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat, zip_longest
from typing import Any, Final, TypeAlias

from policy_studio.audit.payloads import dumps
from policy_studio.checker.batch.partition_invariants import FURTHER_FIELDS, KIND, NAME
from policy_studio.checker.receipts.entries import NO_FACT, unpacked_record
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.chunked import Chunk, Chunked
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

_CHUNK_ROWS: Final = 10_000
# These are the indexes of a record entry's items after its name.
_SOURCE: Final = 3
_NUMBER: Final = 4
_CELLS: Final = 5


class RecordPacker:
    """Packs a run's records into entries. It is the inverse of the checker's `unpacked_record`."""

    def __init__(
        self, evidence: Evidence, predicates: Iterable[str], first_sources: Iterable[tuple[str, str]] = ()
    ) -> None:
        """A source that keeps its number from run to run lets the entries of its records be reused."""
        # Only the policy's own words go in the run, which is never erased and which every receipt discloses.
        self._public = set(predicates)
        self._scratch = SpillStore()
        self._sources = {source: number for number, source in enumerate(first_sources)}
        self.tables = {kind: as_table(kind, records) for kind, records in evidence.records.items()}
        self._fields = {kind: {key: at for at, key in enumerate(table.fields)} for kind, table in self.tables.items()}

    @property
    def layout(self) -> Json:
        """The fields of the run's event that list what its records' entries share."""
        fields = {kind: list(places) for kind, places in self._fields.items()}
        return {"sources": [list(source) for source in self._sources], "fields": fields}

    def packed(self, table: RecordTable) -> Sequence[bytes]:
        """Return an entry for each row. Those of a large table wait in a temporary file, and are best read in order."""
        rows, parts = range(len(table)), []
        for start in rows[::_CHUNK_ROWS]:
            chunk = self._packed_chunk(table.partition(rows[start : start + _CHUNK_ROWS]))
            parts.append(Chunk(len(chunk), self._scratch.keep(chunk, sum(map(len, chunk)))))
        return Chunked(parts)

    def _packed_chunk(self, table: RecordTable) -> list[bytes]:
        if table.complete or table.unreadable or not table.fields:
            return [self._packed_record(encode_record(record)) for record in table.values()]
        sources = {file: self._source(file, "row") for file in dict.fromkeys(table.files) if file}
        cells = zip(*map(_encoded_cells, table.fields.values()), strict=True)
        rows = zip(
            repeat("record"), repeat(table.kind), table.names, map(sources.get, table.files), table.numbers, cells
        )
        payloads = list(map(dumps, rows))
        for name, record in table.apart.items():
            payloads[table.rows[name]] = self._packed_record(encode_record(record))
        return payloads

    def _source(self, file: str, unit: str) -> int:
        """Return the number of a source in the run's list, to which it is added if need be."""
        return self._sources.setdefault((file, unit), len(self._sources))

    def _packed_record(self, record: Json) -> bytes:
        """Return the entry of an encoded record. A simple fact becomes a cell, and any other is written in full."""
        further = {key: value for key, value in record.items() if key not in ("kind", "name", "source", "facts")}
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
                further.setdefault("facts", []).append(fact)
        items = [cells.get(field, NO_FACT) for field in range(max(cells, default=-1) + 1)]
        entry = ["record", kind, name, source, number, items]
        return dumps([*entry, further] if further else entry)


def _encoded_cells(field: Field) -> list[Any]:
    """Return a column's cells as entries hold them."""
    cells, blank = field.cells, None if field.optional else NO_FACT
    if not isinstance(cells, Decimals):
        # Values are told apart by identity, since texts that differ in case are equal.
        distinct = dict(zip(map(id, cells), cells, strict=True))
        known = {key: blank if value is None else encode_outcome(value) for key, value in distinct.items()}
        return list(map(known.__getitem__, map(id, cells)))
    written: list[Any] = list(map(str, cells.counts)) if cells.scale == 1 else _decimal_texts(cells)
    for row in rows_marked(cells.blank):
        written[row] = blank
    return written


def _decimal_texts(column: Decimals) -> list[str]:
    """Return each number as a decimal without trailing zeros. This runs for every cell, so it is one expression."""
    scale = column.scale
    places = len(str(scale)) - 1
    form = f"%s%d.%0{places}d"  # the sign, the whole part and the fraction
    return [
        (form % ("-" if count < 0 else "", *divmod(abs(count), scale))).rstrip("0").rstrip(".")
        for count in column.counts
    ]


def unpacked_evidence(entries: Iterable[Entry], run: Json, predicates: Predicates) -> Evidence:
    """Return the evidence that these record entries of a run hold, with a table for each kind that was given."""
    by_kind: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_kind[entry[KIND]].append(entry)
    tables = {kind: _table(kind, by_kind.pop(kind, []), run, predicates) for kind in run["given"]}
    if by_kind:
        raise ValueError(f"no {min(by_kind)} was given")
    return Evidence(tables, frozenset(run["complete"]))


def _table(kind: str, entries: list[Entry], run: Json, predicates: Predicates) -> RecordTable:
    """Return the entries as columns. A record that is more than a row of cells stands apart from those."""
    files = {at: file for at, (file, unit) in enumerate(run["sources"]) if unit == "row"}
    irregular = {row for row, entry in enumerate(entries) if len(entry) > FURTHER_FIELDS or entry[_SOURCE] not in files}
    fields = {}
    columns = (
        zip_longest(*(entry[_CELLS] for entry in entries), fillvalue=NO_FACT) if len(irregular) < len(entries) else ()
    )
    for key, cells in zip(run["fields"][kind], columns, strict=False):
        if optional := None in cells:  # A column cannot hold both none and unknown.
            irregular.update(row for row, cell in enumerate(cells) if cell == NO_FACT)
        fields[key] = Field(_column(cells, predicates[key], optional=optional), optional)
    apart = {
        entries[row][NAME]: decode_record(unpacked_record(entries[row], run), predicates) for row in sorted(irregular)
    }
    names, row_files = [entry[NAME] for entry in entries], [files.get(entry[_SOURCE], "") for entry in entries]
    return RecordTable(kind, names, apart, fields, row_files, [entry[_NUMBER] for entry in entries])


def _column(cells: Sequence[Any], predicate: Predicate, *, optional: bool) -> Column:
    numeric = predicate.type is not None and predicate.type.base == "number"
    if numeric and (plain := plain_decimals([cell or "" for cell in cells] if optional else cells)):
        return plain
    values = {cell: None if cell == NO_FACT else decode_value(cell, predicate.type) for cell in set(cells)}
    return list(map(values.__getitem__, cells))
