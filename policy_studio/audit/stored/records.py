"""Records to and from their entries. What records share is written once, in their run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat, zip_longest
from typing import Any, Final, TypeAlias

from policy_studio.audit.payloads import dumps, dumps_each
from policy_studio.audit.stored.record_layout import KindLayout, cells_and_others, layouts_of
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
from policy_studio.logic.records import Evidence, Record
from policy_studio.logic.rules import Predicate
from policy_studio.logic.tables import Field, RecordTable, as_table

Entry: TypeAlias = list[Any]

_CHUNK_ROWS: Final = 10_000
# These are the indexes of a record entry's items.
_KIND: Final = 1
_NAME: Final = 2
_SOURCE: Final = 3
_NUMBER: Final = 4
_CELLS: Final = 5
_FURTHER_FIELDS: Final = 6


class RecordPacker:
    """Packs a run's records into entries. It is the inverse of the checker's `unpacked_record`."""

    def __init__(
        self, evidence: Evidence, policy: Json, queries: Iterable[Json], first_sources: Iterable[tuple[str, str]] = ()
    ) -> None:
        """The policy and the run's queries, both encoded, tell which kinds the proof of another record can cite.

        A source that keeps its number from run to run lets the entries of its records be reused.
        """
        self._scratch = SpillStore()
        self._sources = {source: number for number, source in enumerate(first_sources)}
        self.tables = {kind: as_table(kind, records) for kind, records in evidence.records.items()}
        self._layouts = layouts_of(self.tables, policy, queries)

    @property
    def layout(self) -> Json:
        """The fields of the run's event that list what its records' entries share."""
        return {
            "sources": [list(source) for source in self._sources],
            "fields": {kind: list(layout.fields) for kind, layout in self._layouts.items()},
            "cut": {kind: list(layout.further) for kind, layout in self._layouts.items() if layout.is_cut},
        }

    def packed(self, table: RecordTable) -> Sequence[bytes]:
        """Return an entry for each row. Those of a large table wait in a temporary file, and are best read in order."""
        chunks = (part.fetch() for part in self._chunks(table))
        return Chunked(Chunk(len(chunk), self._scratch.keep(chunk, sum(map(len, chunk)))) for chunk in chunks)

    def packed_when_read(self, table: RecordTable) -> Sequence[bytes]:
        """Return the same entries for a reader that may need none. Each is packed whenever it is read."""
        for file in filter(None, dict.fromkeys(table.files)):
            self._source(file, "row")
        for source in filter(None, (record.source for record in table.apart.values())):
            self._source(source.file, source.unit)
        return Chunked(self._chunks(table))

    def _chunks(self, table: RecordTable) -> Iterator[Chunk]:
        def pack(rows: range) -> list[bytes]:
            return self._packed_chunk(table.partition(rows))

        for start in range(0, len(table), _CHUNK_ROWS):
            rows = range(start, min(start + _CHUNK_ROWS, len(table)))
            yield Chunk(len(rows), partial(pack, rows))

    def _packed_chunk(self, table: RecordTable) -> list[bytes]:
        layout = self._layouts[table.kind]
        form = _entry_form(table.kind, layout)
        if len(table.apart) == len(table):
            return [self._packed_record(record, layout, form) for record in table.values()]
        sources = {file: dumps(self._source(file, "row")) for file in dict.fromkeys(table.files) if file}
        blanks = [dumps(NO_FACT)] * len(table)
        cells = (
            dumps_each(_encoded_cells(table.fields[key])) if key in table.fields else blanks for key in layout.fields
        )
        ending = _ending(Record(table.kind, "", (), None, table.complete, table.unreadable), layout)
        row_sources = map(sources.get, table.files, repeat(b"null"))
        rows = zip(dumps_each(table.names), row_sources, dumps_each(table.numbers), *cells, repeat(ending))
        payloads = list(map(form.__mod__, rows))
        for name, record in table.apart.items():
            payloads[table.rows[name]] = self._packed_record(record, layout, form)
        return payloads

    def _source(self, file: str, unit: str) -> int:
        """Return the number of a source in the run's list, to which it is added if need be."""
        return self._sources.setdefault((file, unit), len(self._sources))

    def _packed_record(self, record: Record, layout: KindLayout, form: bytes) -> bytes:
        """Return the entry of a record. A simple fact becomes a cell, and any other is written in full."""
        source, number = None, None
        if record.source is not None:
            file, unit, number = record.source
            source = self._source(file, unit)
        facts, others = cells_and_others(record, layout.fields)
        cells = (encode_outcome(facts[key].outcome) if key in facts else NO_FACT for key in layout.fields)
        values = dumps_each([record.name, source, number, *cells])
        return form % (*values, _ending(replace(record, facts=tuple(others)), layout))


def _entry_form(kind: str, layout: KindLayout) -> bytes:
    """Return the format string of an entry. It takes the name, the source, the number, each cell, and the ending."""
    cell = b"\n%b" if layout.is_cut else b"%b"
    start = b'["record",%b,' % dumps(kind)
    return start.replace(b"%", b"%%") + b"%b,\t%b,%b,[" + b",".join([cell] * len(layout.fields)) + b"]%b"


def _ending(rest: Record, layout: KindLayout) -> bytes:
    """Return what follows an entry's cells. `rest` is the record without the facts that those state."""
    written = encode_record(rest)
    further: dict[str | None, Json] = {predicate: {} for predicate in layout.further}
    for member in ("complete", "unreadable", "facts"):
        for item in written.get(member, ()):
            predicate = item["statement"][0] if member == "facts" else item
            further[predicate if predicate in further else None].setdefault(member, []).append(item)
    last = {mark: True for mark in ("refused", "doubtful") if mark in written}
    before = b"\n" if layout.is_cut else b""
    return b"".join(before + (b"," + dumps(piece) if piece else b"") for piece in (*further.values(), last)) + b"]"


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
        by_kind[entry[_KIND]].append(entry)
    tables = {kind: _table(kind, by_kind.pop(kind, []), run, predicates) for kind in run["given"]}
    if by_kind:
        raise ValueError(f"no {min(by_kind)} was given")
    return Evidence(tables, frozenset(run["complete"]))


def _table(kind: str, entries: list[Entry], run: Json, predicates: Predicates) -> RecordTable:
    """Return the entries as columns. A record that is more than a row of cells stands apart from those."""
    files = {at: file for at, (file, unit) in enumerate(run["sources"]) if unit == "row"}
    irregular = {
        row for row, entry in enumerate(entries) if len(entry) > _FURTHER_FIELDS or entry[_SOURCE] not in files
    }
    fields = {}
    columns = (
        zip_longest(*(entry[_CELLS] for entry in entries), fillvalue=NO_FACT) if len(irregular) < len(entries) else ()
    )
    for key, cells in zip(run["fields"][kind], columns, strict=False):
        if optional := None in cells:  # A column cannot hold both none and unknown.
            irregular.update(row for row, cell in enumerate(cells) if cell == NO_FACT)
        fields[key] = Field(_column(cells, predicates[key], optional=optional), optional)
    apart = {
        entries[row][_NAME]: decode_record(unpacked_record(entries[row], run), predicates) for row in sorted(irregular)
    }
    names, row_files = [entry[_NAME] for entry in entries], [files.get(entry[_SOURCE], "") for entry in entries]
    return RecordTable(kind, names, apart, fields, row_files, [entry[_NUMBER] or 0 for entry in entries])


def _column(cells: Sequence[Any], predicate: Predicate, *, optional: bool) -> Column:
    numeric = predicate.type is not None and predicate.type.base == "number"
    if numeric and (plain := plain_decimals([cell or "" for cell in cells] if optional else cells)):
        return plain
    values = {cell: None if cell == NO_FACT else decode_value(cell, predicate.type) for cell in set(cells)}
    return list(map(values.__getitem__, cells))
