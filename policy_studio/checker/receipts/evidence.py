"""Checking that a certificate's records and selections are those that its run logged."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Final

from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.scalars import read_strings
from policy_studio.checker.kernel.withholding import partial_record
from policy_studio.checker.receipts.disclosure import DisclosedRecord, Disclosure
from policy_studio.checker.receipts.entries import in_ranges, unpacked_record
from policy_studio.checker.receipts.record_lines import Cut, entry_of, kind_in
from policy_studio.checker.receipts.selections import constrained_predicates, flattened, whole_kind

_IN_ORDER: Final = json.JSONEncoder(sort_keys=True)
_NOT_LOGGED: Final = "the certificate's {} is not the one that was logged"
_LEFT_OUT: Final = "the certificate leaves out the {} that was logged"


def require_same_evidence(evidence: Json, disclosure: Disclosure) -> None:
    """Require that the certificate's records and selections are just those disclosed, and that they are the run's."""
    run, own = disclosure.run, disclosure.own
    for record in own.records:
        is_of_run = in_ranges(record.position, run.details["records"])
        require(is_of_run, f"entry {record.position} is a record of another run")
    for entry in (*own.selections, *own.parts):
        require(entry.run == run.position, f"entry {entry.position} is a selection of another run")
    shown = {(record["kind"], record["name"]): record for record in evidence["records"]}
    logged = [_as_shown(record, run.details, shown) for record in own.records]
    _require_same_items(map(_with_facts_in_order, evidence["records"]), map(_with_facts_in_order, logged))
    if "proofs" in run.details:
        _require_same_selections(evidence, shown, disclosure)
    else:  # A run of format 1 logged each selection as a certificate writes it.
        require(not own.parts, "its run has no parts")
        _require_same_items(evidence["selections"], [written for (written,) in (it.fields for it in own.selections)])


def canonical(data: Json) -> str:
    """Return a text by which to compare data. Python's own comparison takes True for 1, and a certificate must not."""
    return _IN_ORDER.encode(data)


def _require_same_items(shown: Iterable[Json], logged: Iterable[Json]) -> None:
    shown_by_text = {canonical(item): item for item in shown}
    logged_by_text = {canonical(item): item for item in logged}
    for text, item in shown_by_text.items():
        require(text in logged_by_text, _NOT_LOGGED, _name(item))
    for text, item in logged_by_text.items():
        require(text in shown_by_text, _LEFT_OUT, _name(item))


def _name(item: Json) -> str:
    return f"record of {item['name']}" if "name" in item else f"selection of {item['kind']} records"


# Records


def _as_shown(entry: DisclosedRecord, run: Json, shown: dict[tuple[str, str], Json]) -> Json:
    """Return the logged record, less what the certificate withholds of it. All the rest must be in the receipt."""
    first, *others = entry.lines
    assert first is not None, "the first line told that this is a record"
    cut = Cut.of(run, kind_in(first)) if "cut" in run else None
    require(cut is not None or not others, f"entry {entry.position} has lines that its run does not give it")
    record = unpacked_record(load_json(first) if cut is None else entry_of(entry.lines, cut), run)
    in_certificate = shown.get((record["kind"], record["name"]), {"disclosed": []})
    needed: Iterable[int] = range(len(entry.lines))
    if "disclosed" in in_certificate:
        disclosed = read_strings(in_certificate["disclosed"])
        record, needed = partial_record(record, disclosed), () if cut is None else cut.lines_of(disclosed)
    is_proved = all(entry.lines[number] is not None for number in needed)
    require(is_proved, "it withholds a cell of {} that the certificate claims to show", record["name"])
    return record


def _with_facts_in_order(record: Json) -> Json:
    return record | {"facts": sorted(map(canonical, record["facts"]))}


# Selections


def _require_same_selections(evidence: Json, shown: dict[tuple[str, str], Json], disclosure: Disclosure) -> None:
    logged = _logged_members(disclosure)
    used = set()
    for selection in evidence["selections"]:
        kind, members = selection["kind"], set(read_strings(selection["members"]))
        key = _key_of(selection)
        if key in logged:
            require(members == logged[key], _NOT_LOGGED, _name(selection))
        elif "site" in selection:
            raise Rejected(_NOT_LOGGED.format(_name(selection)))
        elif kind in evidence["given"]:  # The policy itself names all records of any other kind.
            key = _key_of(whole_kind(kind))
            require(key in logged and members <= logged[key], _NOT_LOGGED, _name(selection))
            _require_cells_shown(selection, logged[key], shown)
        used.add(key)
    require(logged.keys() <= used, _LEFT_OUT, "selection")


def _logged_members(disclosure: Disclosure) -> dict[str, set[str]]:
    """Return the members of each selection that the receipt holds, by the text of its site and its key."""
    parts = {digest: members for _, _, (digest, members) in disclosure.own.parts}
    require(len(parts) == len(disclosure.own.parts), "it holds two parts with one digest")
    cited = set()

    def part(digest: str) -> Json:
        cited.add(digest)
        return parts.get(digest)

    logged = {}
    for position, _, (site, key, members) in disclosure.own.selections:
        # A witness says that one record meets a condition, and nothing of the others.
        require(not isinstance(members, str), f"entry {position} is a witness, which is no selection")
        if (names := flattened(members, part)) is None:
            raise Rejected(f"it lacks a part of the selection in entry {position}")
        text = _key_of(key if site is None else {"site": site, "key": key})
        require(text not in logged, "it holds two selections with one key")
        logged[text] = set(names)
    require(cited == parts.keys(), "it holds a part of none of its selections")
    return logged


def _key_of(selection: Json) -> str:
    """Return a text that is equal for two selections just if they select alike, whatever their members."""
    if "site" in selection:
        return canonical({"site": selection["site"], "key": selection["key"]})
    return canonical({"kind": selection["kind"], "where": sorted(map(canonical, selection["where"]))})


def _require_cells_shown(selection: Json, everyone: set[str], shown: dict[tuple[str, str], Json]) -> None:
    """Require every record of the kind, with the cells that select it. The step checker then confirms the members."""
    constrained = constrained_predicates(selection)
    for name in sorted(everyone):
        record = shown.get((selection["kind"], name))
        is_shown = record is not None and constrained.issubset(record.get("disclosed", constrained))
        require(is_shown, "a selection was not logged, and the certificate does not show whether {} is in it", name)
