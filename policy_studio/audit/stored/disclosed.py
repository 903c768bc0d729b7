"""Cutting from the log the entries that tie a certificate's evidence to its run, and no more than that takes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.stored.selections import input_selection
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.kernel.sites import json_text
from policy_studio.checker.kernel.withholding import cut_down, needed_evidence
from policy_studio.checker.receipts.entries import unpacked_record
from policy_studio.checker.receipts.merkle import line_hashes, line_salts
from policy_studio.checker.receipts.record_lines import Cut
from policy_studio.checker.receipts.selections import constrained_predicates, flattened, whole_kind
from policy_studio.logic.json_codec import Json


class Disclosed(NamedTuple):
    """What a report shows of a decision's evidence."""

    certificate: Json
    entries: list[Json]  # These are the receipt's entries for its records, its selections and their parts.


def disclose(log: Log, run: int, certificate: Json, subjects: Iterable[tuple[str, str]]) -> Disclosed:
    """Cut a certificate of the run at this position down to its subjects' records and what its proof reads.

    Raise Rejected if the step checker does not pass it, or if it rests on something that the log does not hold.
    """
    needed, evidence = needed_evidence(certificate), certificate["evidence"]
    records = {(record["kind"], record["name"]): record for record in evidence["records"]}
    leaves: dict[int, Leaf] = {}
    for selection in needed.selections:
        kind = selection["kind"]
        if _members(log, run, selection, leaves) is not None:
            continue
        if "site" not in selection and kind not in evidence["given"]:  # The policy itself names all of its records.
            continue
        # An input selection that was not logged is confirmed from the cells of every record of its kind.
        everyone = None if "site" in selection else _members(log, run, whole_kind(kind), leaves)
        if everyone is None:
            raise Rejected(f"The log lacks a selection of {kind} records that the proof cites.")
        for name in everyone:
            needed.cells.setdefault((kind, name), set()).update(constrained_predicates(selection))
            if (kind, name) not in records:
                records[kind, name] = unpacked_record(_record(log, run, kind, name).data, log.events["run"][run])
    cut = cut_down(certificate | {"evidence": evidence | {"records": list(records.values())}}, subjects, needed)
    entries = [_record_entry(log, run, record) for record in cut["evidence"]["records"]]
    return Disclosed(cut, [*entries, *(included(log, leaf) for leaf in leaves.values())])


def included(log: Log, leaf: Leaf) -> Json:
    """Return a whole entry as a receipt has it, with the proof that it is in the log's tree."""
    return _with_path(log, leaf, {"salt": leaf.salt.hex(), "payload": leaf.payload.decode()})


def _with_path(log: Log, leaf: Leaf, shown: Json) -> Json:
    path = [sibling.hex() for sibling in log.tree.inclusion(leaf.position, log.size)]
    return {"position": leaf.position, **shown, "path": path}


def _members(log: Log, run: int, selection: Json, leaves: dict[int, Leaf]) -> list[str] | None:
    """Return the logged members of a selection, and add its entries to `leaves`. Return None if it is not logged."""
    if "site" in selection:
        leaf = log.find_selection(run, tuple(selection["site"]), json_text(selection["key"]))
    else:
        leaf = log.find_selection(run, None, input_selection(selection | {"members": []}).key_text)
    if leaf is None or isinstance(members := leaf.data[-1], str):
        return None
    own = [leaf]

    def part(digest: str) -> Json | None:
        if (found := log.find_part(run, digest)) is None:
            return None
        own.append(found)
        members: Json = found.data[-1]
        return members

    if (names := flattened(members, part)) is not None:
        leaves.update((each.position, each) for each in own)
    return names


def _record(log: Log, run: int, kind: str, name: str) -> Leaf:
    if (leaf := log.find_record(run, kind, name)) is None:
        raise Rejected(f"The log lacks the record of {name}, which the proof cites.")
    return leaf


def _record_entry(log: Log, run: int, record: Json) -> Json:
    """Return the entry of a certificate's record. Of a line that the record withholds, it gives only the hash."""
    leaf, cut = _record(log, run, record["kind"], record["name"]), Cut.of(log.events["run"][run], record["kind"])
    if cut is None or "disclosed" not in record:
        return included(log, leaf)
    texts = leaf.payload.split(b"\n")
    salts = line_salts(leaf.salt, len(texts))
    lines: list[Json | str] = [digest.hex() for digest in line_hashes(salts, texts)]
    for number in cut.lines_of(record["disclosed"]):
        lines[number] = {"salt": salts[number].hex(), "text": texts[number].decode()}
    return _with_path(log, leaf, {"lines": lines})
