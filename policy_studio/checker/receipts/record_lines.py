"""The lines of a record's entry. Where a run cuts a kind, each line is hashed apart, so that a receipt can withhold it.

    ["record","employee","E7",⇥0,8,[       the first line, with the record's name and its source
    "52000",                               a line for each of the kind's fields
    ""]
    ,{"unreadable":["the grade of …"]}     a line, often empty, for each predicate of which more may be said
    ,{"refused":true}]                     the last line

Every record of the kind has the same number of lines, so that number tells nothing. Each line is read by itself, and
may speak only of its own predicate. So what a receipt shows of a predicate is all that the record says of it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import MALFORMED, Json, Rejected, require
from policy_studio.checker.kernel.scalars import read_list, read_object, read_string, read_strings
from policy_studio.checker.receipts.entries import NO_FACT, compact, record_key

_FURTHER_MEMBERS: Final = {"facts", "complete", "unreadable"}
_LAST_MEMBERS: Final = {"refused", "doubtful"}
_NOT_CUT: Final = "a record's lines are not cut as the format says"


class Cut(NamedTuple):
    """How a run cuts the records of one kind."""

    fields: tuple[str, ...]
    further: tuple[str | None, ...]  # None stands for all the predicates that are in neither list.

    @staticmethod
    def of(run: Json, kind: str) -> Cut | None:
        """Return how the run cuts the kind, or None if each of its records is one line."""
        if kind not in run.get("cut", ()):
            return None
        cut = Cut(read_strings(run["fields"][kind]), tuple(read_list(run["cut"][kind])))
        require(all(len(set(predicates)) == len(predicates) for predicates in cut), "its run lists a field twice")
        return cut

    @property
    def line_count(self) -> int:
        return len(self.fields) + len(self.further) + 2

    def lines_of(self, predicates: Iterable[str]) -> set[int]:
        """Return the numbers of the lines that show all that a record says of itself and of these predicates."""
        wanted: set[str | None] = set(predicates)
        if not wanted <= {*self.fields, *self.further}:
            wanted.add(None)
        own = (number for number, predicate in enumerate((*self.fields, *self.further), 1) if predicate in wanted)
        return {0, *own, self.line_count - 1}


def kind_in(first_line: bytes) -> str:
    """Return the kind of the record whose payload starts so. Raise Rejected unless its key is written as it must be."""
    key, tab, _ = first_line.partition(b"\t")
    _, kind, name = _parsed(key.removesuffix(b",") + b"]")
    require(key + tab == record_key(read_string(kind), read_string(name)), "a record's key is malformed")
    return str(kind)


def entry_of(lines: Sequence[bytes | None], cut: Cut) -> Json:
    """Return the entry that these lines make. One that is withheld is None, and adds nothing."""
    first, *middle, last = lines
    if first is None or last is None or len(lines) != cut.line_count:
        raise Rejected(_NOT_CUT)
    *start, cells = _parsed(first + (b"]]" if cut.fields else b"]"))
    require(len(start) == 5 and cells == [], _NOT_CUT)
    for number, line in enumerate(middle[: len(cut.fields)], 1):
        cells.append(NO_FACT if line is None else _cell(line, b"]" if number == len(cut.fields) else b","))
    entry = [*start, cells]
    for predicate, line in zip(cut.further, middle[len(cut.fields) :], strict=True):
        if line:
            entry.append(further := _object(line, _FURTHER_MEMBERS))
            listed = {*cut.fields, *cut.further}
            is_own = (told == predicate if told in listed else predicate is None for told in _predicates_in(further))
            require(all(is_own), "a record's line speaks of another predicate than its own")
    require(last.endswith(b"]"), _NOT_CUT)
    return entry if last == b"]" else [*entry, _object(last[:-1], _LAST_MEMBERS)]


def _parsed(piece: bytes) -> Json:
    try:
        return load_json(piece)
    except Rejected:
        raise Rejected(_NOT_CUT) from None


def _cell(line: bytes, ending: bytes) -> Json:
    require(line.endswith(ending), _NOT_CUT)
    cell = _parsed(line.removesuffix(ending))
    require(cell is None or isinstance(cell, bool | str), _NOT_CUT)
    return cell


def _object(line: bytes, members: set[str]) -> Json:
    require(line.startswith(b","), _NOT_CUT)
    written = read_object(_parsed(line[1:]))
    require(written.keys() <= members, _NOT_CUT)
    return written


def _predicates_in(further: Json) -> list[str]:
    stated = (read_string(fact["statement"][0]) for fact in read_list(further.get("facts", [])))
    return [*stated, *read_strings(further.get("complete", [])), *read_strings(further.get("unreadable", []))]


# Checking all of a run's records


def require_well_cut(payloads: Iterable[bytes], run: Json) -> None:
    """Raise Rejected unless each of these records of the run has its key and its lines as the format says."""
    is_plain_row = _plain_rows(tuple((kind, Cut.of(run, kind)) for kind in run["given"])).fullmatch
    for payload in payloads:
        if is_plain_row(payload):
            continue
        try:
            if (cut := Cut.of(run, kind_in(payload))) is None:
                require(b"\n" not in payload, _NOT_CUT)
            else:
                entry_of(payload.split(b"\n"), cut)
        except MALFORMED:
            raise Rejected(_NOT_CUT) from None


@lru_cache(maxsize=8)
def _plain_rows(cuts: tuple[tuple[str, Cut | None], ...]) -> re.Pattern[bytes]:
    """Return a pattern for the commonest sound payloads, which is many times faster than reading their lines."""
    text = rb'"[^"\\\n]*+"'
    cell = rb"(?:%b|true|false|null)" % text
    forms = []
    for kind, cut in cuts:
        rest = rb"[^\n]*+"
        if cut is not None:
            cells = b",".join([rb"\n" + cell] * len(cut.fields))
            rest = rb"[0-9]++,[0-9]++,\[%b\]%b\n\]" % (cells, rb"\n" * len(cut.further))
        forms.append(re.escape(b'["record",%b,' % compact(kind)) + text + rb",\t" + rest)
    return re.compile(b"|".join(forms) or b"(?!)")
